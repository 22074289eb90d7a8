// A hash table from words to small things.
#pragma once

#include "ir/checksum.h"
#include "ir/mix.h"

#include <weft/vec.h>

namespace weft {

// It keeps views of the words, which must outlive it.
template <class T> class WordTable {
public:
  explicit WordTable(Context &context) : slots_(context, 16) {}

  const T *find(std::string_view word) const {
    const Slot &slot = slots_[place_of(word)];
    return slot.used ? &slot.item : nullptr;
  }

  // Adds a default T where the word is new. The reference is valid until the next call.
  T &operator[](std::string_view word) {
    if (count_ * 2 >= slots_.size())
      grow();
    Slot &slot = slots_[place_of(word)];
    if (!slot.used) {
      slot = {word, {}, true};
      ++count_;
    }
    return slot.item;
  }

private:
  struct Slot {
    std::string_view word;
    T item = {};
    bool used = false;
  };

  size_t place_of(std::string_view word) const {
    const size_t mask = slots_.size() - 1;
    size_t place = mix(hash_seed(slots_.context()), checksum(word.data(), word.size())) & mask;
    while (slots_[place].used && slots_[place].word != word)
      place = (place + 1) & mask;
    return place;
  }

  void grow() {
    const Vec<Slot> old = std::move(slots_);
    slots_.resize(size_t{old.size()} * 2);
    for (const Slot &slot : old) {
      if (slot.used)
        slots_[place_of(slot.word)] = slot;
    }
  }

  Vec<Slot> slots_;
  uint32_t count_ = 0;
};

} // namespace weft
