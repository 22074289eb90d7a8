// Finds out which parts of the locals can become SSA values, and where each is stored and needed.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// One scalar, vector or handle in a local or a private variable. A time is an index into
// LocalSlots::events, plus one.
struct Slot {
  Type type;
  Value variable;
  Value current;         // for the walk that renames
  uint32_t first_store;  // its time, where this store comes before every load on every path; else 0
  uint32_t home;         // the region of that store
  uint32_t last_load;    // its time
  uint32_t reloading;    // a loop whose next round may load it, as an index into constructs
  uint32_t pinned_until; // the slots from this one up to that one stay in memory
  uint32_t stamp;
  bool accessed;
  bool pinned;
};

// A load or a store of a slot, a construct, a label or a jump, in program order.
struct Event {
  Value instruction;
  uint32_t subject; // the slot; or of a construct, its index in LocalSlots::constructs
};

struct ConstructSlots {
  uint32_t start; // times
  uint32_t end;
  bool carries; // between its regions: a loop, or a switch that falls through
  // Ranges of LocalSlots::lists: the slots that it stores and that may be loaded after it, and then
  // those that may be loaded only in a later region or round of it.
  uint32_t first;
  uint32_t results_end;
  uint32_t carried_end;
};

class LocalSlots {
public:
  explicit LocalSlots(Shader &shader);

  // The value that a slot has when the entry point starts.
  Value initial_value(uint32_t slot);
  ConstructSlots &construct(Value v) { return constructs[places_[v]]; }
  // Whether `pointer`, which leads into a slot, points at one component of it.
  bool is_component(Value pointer) const { return (places_[pointer] & component_flag) != 0; }

  Vec<Slot> slots; // [0] is none
  Vec<Event> events;
  Vec<ConstructSlots> constructs; // [0] is the entry point
  Vec<uint32_t> lists;
  Vec<Value> derefs; // of the slots' variables
  bool left_some = false;

private:
  static constexpr uint32_t component_flag = 1U << 31;

  struct Open {
    uint32_t construct;
    uint32_t region;
    uint32_t inner_loop; // 0 outside loops
    uint32_t outer_loop;
  };

  void number_variables();
  void scan();
  void visit_deref(Value v);
  void visit_access(Value v);
  void visit_structure(Value v);
  void pin_operands(Value v, uint32_t first);
  void pin(Value pointer);
  void spread_pins();
  void list_stored_slots();
  void list_slots_of(uint32_t index, Vec<uint32_t> &stored, uint32_t first);
  uint32_t first_leaf(Type whole, uint32_t index);
  uint32_t open_region();

  Shader &shader_;
  ValueMap<uint32_t> places_; // of a pointer, its first slot or 0; of a construct, its index
  Vec<Open> open_;
  Vec<bool> region_is_open_;
  Vec<uint32_t> member_leaves_; // by member of any structure: the leaves before it
};

} // namespace weft::opt
