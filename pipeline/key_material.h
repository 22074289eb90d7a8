// Collects what a cache key is a hash of, so that no two inputs give the same bytes.
#pragma once

#include "support/checksum.h"

#include <weft/vec.h>

namespace weft {

class KeyMaterial {
public:
  explicit KeyMaterial(Context &context) : bytes_(context) {}

  // Numbers, enumerations, sets, and optional ones.
  template <class... Numbers> void add(const Numbers &...numbers) { (add_one(numbers), ...); }
  template <class T> void add_list(std::span<const T> items) {
    add(items.size());
    for (const T &item : items)
      add(item);
  }
  void add_bytes(const void *bytes, size_t size) { bytes_.append(wide_checksum(bytes, size)); }

  std::span<const uint8_t> bytes() const { return bytes_; }

private:
  template <class T> void add_one(const T &item) {
    const auto number = static_cast<uint64_t>(item);
    std::memcpy(bytes_.extend(sizeof number), &number, sizeof number);
  }
  template <class T> void add_one(const std::optional<T> &item) {
    add(item.has_value(), item.value_or(T{}));
  }

  Vec<uint8_t> bytes_;
};

} // namespace weft
