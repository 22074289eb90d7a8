// A hash table from numbers to small things.
#pragma once

#include "ir/mix.h"

#include <weft/vec.h>

namespace weft {

template <class T> class NumberTable {
public:
  explicit NumberTable(Context &context) : entries_(context) {}

  // A default T where the key is absent.
  T find(uint64_t key) { return entries_.empty() ? T{} : place_of(key).item; }

  // Adds a default T where the key is new. The reference is valid until the next call.
  T &operator[](uint64_t key) {
    if (count_ * 2 >= entries_.size())
      grow();
    Entry &entry = place_of(key);
    if (!entry.used) {
      entry = {key, {}, true};
      ++count_;
    }
    return entry.item;
  }

private:
  struct Entry {
    uint64_t key;
    T item;
    bool used;
  };

  Entry &place_of(uint64_t key) {
    for (uint64_t at =
             mix_in_runs(mix(hash_seed(entries_.context()), key >> 32), static_cast<uint32_t>(key));
         ; at += run_step) {
      Entry &entry = entries_[at & (entries_.size() - 1)];
      if (!entry.used || entry.key == key)
        return entry;
    }
  }

  void grow() {
    const Vec<Entry> old = std::move(entries_);
    entries_.resize_zeroed(old.empty() ? 64 : size_t{old.size()} * 2);
    for (const Entry &entry : old) {
      if (entry.used)
        place_of(entry.key) = entry;
    }
  }

  Vec<Entry> entries_;
  uint32_t count_ = 0;
};

constexpr uint64_t key_of(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

} // namespace weft
