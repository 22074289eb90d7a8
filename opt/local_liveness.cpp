// Liveness of slots, as one interval of program order for each.
//
//   store %t, 1          // %t starts: this store comes before every load of it
//   loop {
//     store %u, 2        // %u starts and ends within a trip, so the loop does not carry it
//     load %u
//     load %t            // the next trip may load %t again, so it ends with the loop
//     store %t, 3
//   }
//
// A construct needs a param for a slot if it stores the slot, the interval starts before the
// construct, and it reaches past the point where the param would stand. An interval is coarser than
// data-flow liveness, but takes linear time. remove_dead_code() drops a param that was not needed.
#include "opt/local_liveness.h"

#include "support/fail.h"

#include <weft/regions.h>

#include <algorithm>

namespace weft::opt {

// One forward walk, which finds the interval of each slot and the extent of each construct.
class LocalLiveness::IntervalBuilder {
public:
  IntervalBuilder(LocalLiveness &result, const LocalSlots &locals)
      : result_(result), shader_(result.shader_), locals_(locals), regions_(shader_.context()),
        states_(shader_.context()), open_(shader_.context(), 1) {
    states_.resize_zeroed(locals.slots().size());
  }

  void run() {
    for (const Event &event : locals_.events()) {
      ++now_;
      if (event.kind != Event::structure)
        visit_access(event);
      else
        visit_structure(event.instruction);
    }
    for (uint32_t slot = 0; slot < states_.size(); ++slot) {
      Time &end = result_.intervals_[slot].end;
      end = std::max(end, result_.constructs_[states_[slot].reloading_loop].end);
    }
  }

private:
  struct SlotState {
    bool is_accessed;
    OpenRegions::Id start_region; // of the store that starts its interval
    uint32_t reloading_loop;      // a loop whose next trip may load it, or 0
  };

  // Each member is an index into constructs_. Outside loops the last two are 0.
  struct OpenConstruct {
    uint32_t construct;
    uint32_t innermost_loop;
    uint32_t outermost_loop;
  };

  // A store to one component keeps the others, so it counts as a load.
  void visit_access(Event event) {
    SlotState &state = states_[event.slot];
    Interval &interval = result_.intervals_[event.slot];
    const bool is_first_access = !std::exchange(state.is_accessed, true);
    if (event.kind == Event::store) {
      if (is_first_access) {
        interval.start = now_;
        state.start_region = regions_.current();
      }
      return;
    }
    if (!regions_.is_open(state.start_region)) // some path reaches this load without that store
      interval.start = 0;
    interval.end = now_;
    if (result_.constructs_[open_.back().innermost_loop].start > interval.start)
      state.reloading_loop = open_.back().outermost_loop;
  }

  void visit_structure(Value v) {
    const Op op = shader_.op(v);
    if (is_construct(op)) {
      enter_construct(v);
    } else if (op == Op::end) {
      regions_.leave();
      result_.constructs_[open_.pop_back().construct].end = now_;
    } else if (is_label(op)) {
      regions_.leave();
      regions_.enter();
    } else if (is_jump(op)) {
      const Value named = shader_.operand(v, 0);
      const bool falls = op == Op::fallthrough;
      Construct &construct =
          result_.constructs_[result_.indices_[falls ? shader_.construct_of(named) : named]];
      construct.passes_values |= falls;
      ++construct.jump_count;
    }
  }

  void enter_construct(Value v) {
    const bool is_loop = shader_.op(v) == Op::loop;
    OpenConstruct open = open_.back();
    open.construct = result_.indices_[v] = result_.constructs_.size();
    if (is_loop) {
      open.innermost_loop = open.construct;
      if (open.outermost_loop == 0)
        open.outermost_loop = open.construct;
    }
    open_.push_back(open);
    result_.constructs_.push_back({.start = now_, .passes_values = is_loop});
    regions_.enter();
  }

  LocalLiveness &result_;
  const Shader &shader_;
  const LocalSlots &locals_;
  OpenRegions regions_;
  Vec<SlotState> states_; // by slot
  Vec<OpenConstruct> open_;
  Time now_ = 0;
};

LocalLiveness::LocalLiveness(const Shader &shader, const LocalSlots &locals)
    : shader_(shader), intervals_(shader.context()), constructs_(shader.context(), 1, {0}),
      indices_(shader), lists_(shader.context()), too_costly_(shader.context()) {
  intervals_.resize_zeroed(locals.slots().size());
  IntervalBuilder(*this, locals).run();
  list_stored_slots(locals);
}

// From the inside out. Of the slots that a construct stores, only those that are live after it
// count as stored by the construct around it, which keeps deep nesting linear.
void LocalLiveness::list_stored_slots(const LocalSlots &locals) {
  Context &context = shader_.context();
  Vec<uint32_t> stored(context);       // by the open constructs, in order
  Vec<uint32_t> first_stored(context); // for each open construct, where its part of that starts
  Vec<uint32_t> listed_for(context, intervals_.size()); // by slot: the last construct to list it
  for (const Event &event : locals.events()) {
    const Op op = shader_.op(event.instruction);
    if (op == Op::store) {
      stored.push_back(event.slot);
    } else if (is_construct(op)) {
      first_stored.push_back(stored.size());
    } else if (op == Op::end) {
      const Value construct = shader_.construct_of(event.instruction);
      const uint32_t first = first_stored.pop_back();
      list_slots_of(indices_[construct], stored.from(first), listed_for);
      stored.truncate(first);
      stored.append(live_out(construct));
    }
  }
}

void LocalLiveness::list_slots_of(uint32_t index, std::span<const uint32_t> stored,
                                  Vec<uint32_t> &listed_for) {
  Construct &construct = constructs_[index];
  construct.first_listed = lists_.size();
  const auto list_those_live_after = [&](Time time) {
    for (const uint32_t slot : stored) {
      const Interval interval = intervals_[slot];
      if (listed_for[slot] != index && interval.start < construct.start && interval.end > time) {
        listed_for[slot] = index;
        lists_.push_back(slot);
      }
    }
    return lists_.size() - construct.first_listed;
  };
  construct.live_out_count = list_those_live_after(construct.end);
  if (construct.passes_values)
    construct.carried_count = list_those_live_after(construct.start);
  constexpr uint64_t free_arguments = 1U << 16;
  constexpr uint64_t arguments_per_event = 16;
  const std::span<const uint32_t> listed = lists_.from(construct.first_listed);
  if (uint64_t{construct.jump_count} * listed.size() >
      free_arguments + arguments_per_event * (construct.end - construct.start))
    too_costly_.append(listed);
  // Each entry becomes at least one param.
  if (const uint32_t limit = shader_.context().limits.instructions; lists_.size() > limit)
    over_limit(limit, "instructions", "instructions");
}

} // namespace weft::opt
