// Divides the locals into slots, and finds out which slots can become SSA values.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// One scalar, vector or handle in a local or a private variable. Slots are numbered from 1.
struct Slot {
  // These two are known only for a slot that is accessed.
  Type type;
  Value variable;
  bool escapes; // it stays in memory
};

// What promotion has to look at: an access to a slot, or a construct, a label or a jump.
struct Event {
  enum Kind : uint32_t { load, store, load_component, store_component, structure };

  Value instruction;
  uint32_t slot; // 0 for structure
  Kind kind;
};

class LocalSlots {
public:
  explicit LocalSlots(Shader &shader);

  // Indexed by a slot's number, so the first is unused.
  std::span<const Slot> slots() const { return slots_; }
  // Of the entry point, in program order. Accesses to slots that escape are left out.
  std::span<const Event> events() const { return events_; }
  // False if no slot is stored inside a construct, so that none needs a param.
  bool has_nested_stores() const { return has_nested_stores_; }

  bool has_slots(Value variable) const { return first_slots_[variable] != 0; }
  // The members and elements of variables that have slots.
  std::span<const Value> derefs() const { return derefs_; }
  // Those of them that index an array by a value that is not a constant.
  std::span<const Value> dynamic_derefs() const { return dynamic_derefs_; }
  // Whether some of those variables, or parts of them, stay in memory.
  bool leaves_some_in_memory() const { return leaves_some_; }

  // Makes these slots escape, and drops their events.
  void keep_in_memory(std::span<const uint32_t> slots);

  // The value that a slot has when the entry point starts.
  Value initial_value(uint32_t slot);

private:
  struct SlotRange {
    uint32_t first;
    uint32_t end;
  };

  void number_variables();
  void scan();
  void visit_deref(Value v);
  void visit_access(Value v);
  void escape_operands(Value v, uint32_t first);
  void escape(Value pointer);
  void mark_escaping_slots();
  uint32_t slots_before(Type whole, uint32_t index);

  Shader &shader_;
  Vec<Slot> slots_;
  Vec<Event> events_;
  Vec<Value> derefs_;
  Vec<Value> dynamic_derefs_;
  ValueMap<uint32_t> first_slots_; // of each pointer's pointee, or 0
  Vec<SlotRange> escaping_;
  Vec<uint32_t> member_offsets_; // by member of any structure: the slots before it
  uint32_t depth_ = 0;           // of the walk, in constructs
  bool has_nested_stores_ = false;
  bool leaves_some_ = false;
};

} // namespace weft::opt
