// Decides which slots each construct needs params for. local_liveness.cpp has the method.
#pragma once

#include "opt/local_slots.h"

namespace weft::opt {

class LocalLiveness {
public:
  LocalLiveness(const Shader &shader, const LocalSlots &locals);

  // The slots that a construct stores, and that may be loaded after it.
  std::span<const uint32_t> live_out(Value construct) const {
    const Construct &it = constructs_[indices_[construct]];
    return lists_.from(it.first_listed).first(it.live_out_count);
  }
  // The slots that it stores and passes between its regions: from trip to trip of a loop, or from
  // one case of a switch to the next.
  std::span<const uint32_t> carried(Value construct) const {
    const Construct &it = constructs_[indices_[construct]];
    return lists_.from(it.first_listed).first(it.carried_count);
  }

  // The slots of the constructs whose jumps would carry far more arguments than the construct has
  // accesses, as in a large switch whose cases each change one of many variables.
  std::span<const uint32_t> too_costly() const { return too_costly_; }

private:
  // A position in LocalSlots::events(), from 1. The entry point starts at 0.
  using Time = uint32_t;

  // A slot is taken to be live from `start` to `end`.
  struct Interval {
    Time start;
    Time end;
  };

  struct Construct {
    Time start;
    Time end = 0;
    bool passes_values = false; // it is a loop, or a switch that falls through
    uint32_t jump_count = 0;
    // Its part of lists_ has the live-out slots, and then the others that it carries.
    uint32_t first_listed = 0;
    uint32_t live_out_count = 0;
    uint32_t carried_count = 0;
  };

  class IntervalBuilder;

  void list_stored_slots(const LocalSlots &locals);
  void list_slots_of(uint32_t index, std::span<const uint32_t> stored, Vec<uint32_t> &listed_for);

  const Shader &shader_;
  Vec<Interval> intervals_;    // by slot
  Vec<Construct> constructs_;  // in program order; the first stands for the entry point
  ValueMap<uint32_t> indices_; // in constructs_
  Vec<uint32_t> lists_;
  Vec<uint32_t> too_costly_;
};

} // namespace weft::opt
