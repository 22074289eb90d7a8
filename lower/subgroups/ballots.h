// Sets of lanes as one to four words, and the arithmetic on them.
#pragma once

#include "lower/formula.h"

#include <weft/back_end.h>

namespace weft {

// The words that a target's subgroup needs, each a u32. The rest are none.
using Ballot = std::array<Value, 4>;

class Ballots {
public:
  Ballots(Builder &b, const BackEnd &back_end) : b_(b), f_(b), back_end_(back_end) {}

  uint32_t words() const { return back_end_.subgroups.ballot_words; }
  uint32_t most_lanes() const { return size() != 0 ? size() : 32 * words(); }

  Value lane();
  Value lane_count();

  // The lanes in which `condition` holds.
  Ballot where(Value condition);
  Ballot active() { return where(b_.boolean(true)); }
  // The lanes below `count`, which may be as large as the subgroup.
  Ballot below(Value count);
  // The `lanes` lanes, a power of two of them, of which this one is a part.
  Ballot cluster(uint32_t lanes);
  // One of the five built-in masks, from the hardware if it has them.
  Ballot mask(BuiltIn builtin);

  // From SPIR-V's four words, or from any fewer. Bits past the subgroup may be set.
  Ballot from_vector(Value vector);
  // Components `first` and up, as a `type`. Those past the target's words are zero.
  Value to_vector(const Ballot &ballot, Type type, uint32_t first = 0);

  Ballot both(const Ballot &x, const Ballot &y);
  Value is_empty(const Ballot &ballot);
  Value has(const Ballot &ballot, Value lane);
  Value count(const Ballot &ballot);
  // Each gives -1 for an empty set.
  Value lowest(const Ballot &ballot);
  Value highest(const Ballot &ballot);

private:
  uint32_t size() const { return back_end_.subgroups.size; }
  template <class Word> Ballot each(Word word) const {
    Ballot ballot = {};
    for (uint32_t i = 0; i < words(); ++i)
      ballot[i] = word(i);
    return ballot;
  }
  Ballot without(const Ballot &x, const Ballot &y);

  Builder &b_;
  Formula f_;
  const BackEnd &back_end_;
};

} // namespace weft
