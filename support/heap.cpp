// Takes small blocks from malloc(), and on Linux gives each large one pages of its own.
//
// An array that doubles by copying is held twice while it does, and leaves a hole in the heap. With
// its own pages it is only mapped anew, and they go back to the system when it is released.
#include "support/heap.h"

#include <cstddef>
#include <cstdlib>
#include <new>

// AddressSanitizer watches only what malloc() gives.
#if defined(__linux__) && !defined(WEFT_KEEP_NO_BLOCKS)
#include <sys/mman.h>

namespace weft::heap {

namespace {

constexpr size_t least_mapped = size_t{1} << 19;

// Stands before each block.
struct alignas(std::max_align_t) Header {
  size_t mapped_bytes; // 0 for a block from malloc()
};

Header *header_of(void *block) { return static_cast<Header *>(block) - 1; }

void *block_in(void *mapping, size_t size) {
  if (mapping == MAP_FAILED)
    return nullptr;
  madvise(mapping, size, MADV_HUGEPAGE); // a hint, which spares a huge shader most page faults
  return new (mapping) Header{size} + 1;
}

} // namespace

void *allocate(void *, size_t bytes) {
  if (bytes < least_mapped) {
    void *const memory = std::malloc(sizeof(Header) + bytes);
    return memory != nullptr ? new (memory) Header{0} + 1 : nullptr;
  }
  const size_t size = sizeof(Header) + bytes;
  return block_in(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                  size);
}

void release(void *, void *block) {
  Header *const header = header_of(block);
  if (header->mapped_bytes == 0)
    std::free(header);
  else
    munmap(header, header->mapped_bytes);
}

void *stretch(void *block, size_t bytes) {
  Header *const header = header_of(block);
  if (header->mapped_bytes == 0)
    return nullptr;
  const size_t size = sizeof(Header) + bytes;
  return block_in(mremap(header, header->mapped_bytes, size, MREMAP_MAYMOVE), size);
}

} // namespace weft::heap

#else

namespace weft::heap {

void *allocate(void *, size_t bytes) { return std::malloc(bytes); }
void release(void *, void *block) { std::free(block); }
void *stretch(void *block, size_t bytes) { return std::realloc(block, bytes); }

} // namespace weft::heap

#endif
