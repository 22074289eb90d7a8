// A growable array of trivially copyable things, whose storage comes from a Context.
#pragma once

#include <weft/context.h>

#include <cassert>
#include <cstring>
#include <span>

namespace weft {

namespace detail {

struct WEFT_API RawVec {
  Context *context;
  void *items = nullptr;
  uint32_t size = 0;
  uint32_t capacity = 0;

  static constexpr size_t least_bytes = 512; // most arrays then never grow again

  // Makes room for `wanted` items, at least doubling, and returns how many bytes that room has.
  size_t grow(size_t wanted, size_t item_bytes);
};

} // namespace detail

template <class T> class Vec {
public:
  explicit Vec(Context &context) : raw_{&context} {}
  Vec(Context &context, size_t size, T fill = {}) : raw_{&context} { resize(size, fill); }
  Vec(Vec &&other) noexcept : raw_(std::exchange(other.raw_, {other.raw_.context})) {}
  Vec &operator=(Vec &&other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  Vec(const Vec &) = delete;
  Vec &operator=(const Vec &) = delete;
  ~Vec() {
    static_assert(std::is_trivially_copyable_v<T>);
    if (raw_.items != nullptr)
      raw_.context->release(raw_.items, raw_.capacity * sizeof(T));
  }

  Context &context() const { return *raw_.context; }
  uint32_t size() const { return raw_.size; }
  bool empty() const { return raw_.size == 0; }
  T *data() { return static_cast<T *>(raw_.items); }
  const T *data() const { return static_cast<const T *>(raw_.items); }
  T *begin() { return data(); }
  T *end() { return data() + size(); }
  const T *begin() const { return data(); }
  const T *end() const { return data() + size(); }
  T &back() { return (*this)[size() - 1]; }
  const T &back() const { return (*this)[size() - 1]; }
  T &operator[](size_t index) {
    assert(index < size());
    return data()[index];
  }
  const T &operator[](size_t index) const {
    assert(index < size());
    return data()[index];
  }
  std::span<const T> from(size_t start) const { return {data() + start, size() - start}; }

  bool has_room(size_t count) const { return size() + count <= raw_.capacity; }
  void reserve(size_t capacity) {
    if (capacity > raw_.capacity) [[unlikely]]
      grow(capacity);
  }
  // Adds `count` items, which the caller fills in, and returns the first.
  T *extend(size_t count) {
    const size_t start = size();
    reserve(start + count);
    raw_.size = static_cast<uint32_t>(start + count);
    return data() + start;
  }
  void push_back(T item) { *extend(1) = item; }
  // `items` must not lie in this array.
  void append(std::span<const T> items) {
    if (!items.empty())
      std::memcpy(static_cast<void *>(extend(items.size())), items.data(), items.size_bytes());
  }
  T pop_back() {
    assert(!empty());
    return data()[--raw_.size];
  }
  void truncate(size_t size) {
    assert(size <= raw_.size);
    raw_.size = static_cast<uint32_t>(size);
  }
  void clear() { raw_.size = 0; }
  void resize(size_t size, T fill = {}) {
    reserve(size);
    T *const items = data();
    for (size_t i = raw_.size; i < size; ++i)
      items[i] = fill;
    raw_.size = static_cast<uint32_t>(size);
  }
  // As resize(), for a T whose default is all zero bytes.
  void resize_zeroed(size_t size) {
    if (size <= raw_.size)
      return truncate(size);
    const size_t added = size - raw_.size;
    std::memset(static_cast<void *>(extend(added)), 0, added * sizeof(T));
  }

private:
  // The division is by a constant here, which is several times faster.
  [[gnu::noinline]] void grow(size_t wanted) {
    constexpr size_t least_items = detail::RawVec::least_bytes / sizeof(T);
    if (raw_.items == nullptr && wanted <= least_items) { // the usual case, with a known size
      raw_.items = raw_.context->allocate(detail::RawVec::least_bytes);
      raw_.capacity = least_items;
      return;
    }
    raw_.capacity = static_cast<uint32_t>(raw_.grow(wanted, sizeof(T)) / sizeof(T));
  }

  detail::RawVec raw_;
};

} // namespace weft
