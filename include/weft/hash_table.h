// The hash table, and a map on top of it. Both take their storage from a Context.
//
// Nothing iterates over a table, so no result can depend on the order of its slots.
#pragma once

#include <weft/vec.h>

#include <algorithm>

namespace weft {

// The first state of a hash. Input cannot know it, and so cannot choose keys that collide.
inline uint64_t hash_seed(const Context &context) { return reinterpret_cast<uintptr_t>(&context); }

// Adds a word to a hash.
constexpr uint64_t hash_combine(uint64_t state, uint64_t word) {
  const uint64_t product = (state ^ word) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

// Adds the last word to a hash, where that word tends to count up, as an index or an id does. Each
// run of 64 such keys goes to neighbouring slots, so a large table misses the cache once for a run.
inline constexpr uint32_t hash_run_length = 64;
constexpr uint64_t hash_sequential(uint64_t state, uint32_t key) {
  return hash_combine(state, key / hash_run_length) + key % hash_run_length;
}

inline uint64_t hash_key(const Context &context, uint64_t key) {
  return hash_sequential(hash_combine(hash_seed(context), key >> 32), static_cast<uint32_t>(key));
}
WEFT_API uint64_t hash_key(const Context &context, std::string_view key);

// Two 32-bit numbers as one key.
constexpr uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

// A set with open addressing. The caller gives the hash and the test for equality at each lookup,
// so an item can be a mere handle to a key that is stored elsewhere, such as an instruction.
template <class T> class HashTable {
public:
  struct Found {
    T &item;
    bool is_new;
  };

  explicit HashTable(Context &context) : slots_(context) {}

  Context &context() const { return slots_.context(); }
  bool empty() const { return size_ == 0; }

  // Makes room for `count` items. Items stay where they are until there are more than that.
  void reserve(size_t count) {
    if (count * 4 > size_t{slots_.size()} * 3)
      rehash(std::bit_ceil(count + count / 3 + 1));
  }

  // The item with this hash for which `matches(item)` holds, or null.
  template <class Matches> const T *find(uint64_t hash, Matches matches) const {
    if (empty())
      return nullptr;
    const Slot &slot = slots_[probe(tag_of(hash), matches)];
    return slot.tag != 0 ? &slot.item : nullptr;
  }

  // As find(). Where there is no such item it adds one of all zero bytes, which the caller fills
  // in.
  template <class Matches>
  [[gnu::always_inline]] Found find_or_insert(uint64_t hash, Matches matches) {
    if (size_t{size_} * 4 >= size_t{slots_.size()} * 3) [[unlikely]]
      grow();
    Slot &slot = slots_[probe(tag_of(hash), matches)];
    if (slot.tag != 0)
      return {slot.item, false};
    slot.tag = tag_of(hash);
    ++size_;
    return {slot.item, true};
  }

private:
  static constexpr uint32_t probe_step = hash_run_length + 1; // leaves a run, and is odd

  struct Slot {
    uint32_t tag; // part of the hash, or 0 in an empty slot
    T item;
  };

  static uint32_t tag_of(uint64_t hash) { return static_cast<uint32_t>(hash) | 1U << 31; }

  // The slot of the matching item, or the empty one where it would go.
  template <class Matches>
  [[gnu::always_inline]] uint32_t probe(uint32_t tag, Matches matches) const {
    const uint32_t mask = slots_.size() - 1;
    for (uint32_t at = tag & mask;; at = (at + probe_step) & mask) {
      const Slot &slot = slots_[at];
      if (slot.tag == 0 || (slot.tag == tag && matches(slot.item)))
        return at;
    }
  }

  // A small table grows fourfold, since its memory costs less than moving its items.
  [[gnu::noinline]] void grow() {
    const size_t slot_count = slots_.size();
    rehash(slot_count == 0 ? 64 : slot_count * (slot_count < 1024 ? 4 : 2));
  }

  [[gnu::noinline]] void rehash(size_t slot_count) {
    const Vec<Slot> old = std::move(slots_);
    slots_.resize_zeroed(slot_count);
    for (const Slot &slot : old) {
      if (slot.tag != 0)
        slots_[probe(slot.tag, [](const T &) { return false; })] = slot;
    }
  }

  Vec<Slot> slots_; // a power of two of them, at most three quarters full
  uint32_t size_ = 0;
};

// A map from numbers, or from views of strings that outlive it.
template <class Key, class T> class HashMap {
public:
  explicit HashMap(Context &context) : table_(context) {}

  void reserve(size_t count) { table_.reserve(count); }

  // Null where the key is absent.
  const T *find(Key key) const {
    const Entry *const entry = table_.find(hash_key(table_.context(), key), has_key(key));
    return entry != nullptr ? &entry->item : nullptr;
  }
  // A default T where the key is absent.
  T get(Key key) const {
    const T *const item = find(key);
    return item != nullptr ? *item : T{};
  }
  // Adds a default T where the key is new. The reference is valid until the next key is added.
  T &operator[](Key key) {
    const auto [entry, is_new] =
        table_.find_or_insert(hash_key(table_.context(), key), has_key(key));
    if (is_new)
      entry = {key, {}};
    return entry.item;
  }

private:
  struct Entry {
    Key key;
    T item;
  };

  static auto has_key(Key key) {
    return [key](const Entry &entry) { return entry.key == key; };
  }

  HashTable<Entry> table_;
};

} // namespace weft
