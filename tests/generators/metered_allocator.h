// An allocator for a Context that measures what is held, and refuses to go past a cap.
#pragma once

#include <weft/context.h>

#include <algorithm>
#include <cstdlib>

namespace weft::generators {

struct MeteredAllocator {
  size_t cap = SIZE_MAX;
  size_t held = 0;
  size_t peak = 0;

  Allocator hooks() { return {this, allocate, release}; }

private:
  struct alignas(16) Header {
    size_t bytes;
  };

  static void *allocate(void *user, size_t bytes) {
    auto &self = *static_cast<MeteredAllocator *>(user);
    void *const block =
        bytes <= self.cap - self.held ? std::malloc(sizeof(Header) + bytes) : nullptr;
    if (block == nullptr)
      return nullptr;
    self.held += bytes;
    self.peak = std::max(self.peak, self.held);
    return new (block) Header{bytes} + 1;
  }

  static void release(void *user, void *block) {
    Header *const header = static_cast<Header *>(block) - 1;
    static_cast<MeteredAllocator *>(user)->held -= header->bytes;
    std::free(header);
  }
};

} // namespace weft::generators
