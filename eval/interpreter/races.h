// Finds the accesses that race with those of another lane of their subgroup.
//
// The lanes of a subgroup run in lockstep here, which gives a racy shader one definite result. A
// compiler may keep a value in a register or join two stores, and so give another. Other subgroups
// run only at a barrier, and no such change shows in what they do.
#pragma once

#include "eval/interpreter/environment.h"
#include "eval/interpreter/mask.h"

#include <map>

namespace weft::eval {

class RaceDetector {
public:
  // A place is a scalar: at a byte offset, or at its number where memory has no layout.
  using Place = std::pair<Region, uint64_t>;

  // At a barrier, and when another subgroup takes its turn.
  void synchronize() { writes_.clear(); }
  // A compiler sees an atomic as a write that it knows nothing about.
  void forget(const Place &place) { writes_.erase(place); }

  // Whether another lane has stored what `lane` is about to load.
  bool load_races(const Place &place, uint32_t lane) const {
    const auto found = writes_.find(place);
    return found != writes_.end() && !found->second.lanes.has(lane);
  }

  // Records a store, and returns whether it replaces what another lane stored with another
  // instruction. The lanes of one instruction always take turns in the same order.
  bool store_races(const Place &place, uint32_t lane, Value instruction, uint64_t bits) {
    Write &write = writes_[place];
    const bool races = write.bits != bits && write.instruction != instruction &&
                       !write.lanes.empty() && !write.lanes.has(lane);
    if (write.bits != bits)
      write.lanes = {};
    write.lanes |= Mask::of(lane);
    write.instruction = instruction;
    write.bits = bits;
    return races;
  }

private:
  struct Write {
    Mask lanes; // that have stored these bits
    Value instruction;
    uint64_t bits = 0;
  };

  std::map<Place, Write> writes_;
};

} // namespace weft::eval
