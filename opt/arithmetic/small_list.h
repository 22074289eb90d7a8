// A short list that lives on the stack.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <memory>

namespace weft::opt {

// A list with room for `capacity` items.
template <class T, uint32_t capacity> class SmallList {
public:
  SmallList() {} // NOLINT(modernize-use-equals-default): it leaves the room uninitialized

  uint32_t size() const { return size_; }
  bool has_room(uint32_t count) const { return size_ + count <= capacity; }
  void push_back(const T &item) {
    assert(has_room(1));
    std::construct_at(&items_[size_++], item);
  }
  T &emplace_back() {
    assert(has_room(1));
    return *std::construct_at(&items_[size_++]);
  }
  T pop_back() { return items_[--size_]; }
  void erase(uint32_t index) {
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
  }
  T &operator[](uint32_t index) { return items_[index]; }
  const T &operator[](uint32_t index) const { return items_[index]; }
  T *begin() { return items_; }
  T *end() { return begin() + size_; }
  const T *begin() const { return items_; }
  const T *end() const { return begin() + size_; }

private:
  union {
    T items_[capacity];
  };
  uint32_t size_ = 0;
};

} // namespace weft::opt
