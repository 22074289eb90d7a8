// Turns locals and private variables into SSA values, in one walk over their loads and stores.
//
//   store %x, 1                     %y = if @a %c { exit @a(2) } else { exit @a(1) }
//   if %c { store %x, 2 }     ->
//   %y = load %x
//
// Each slot has a current value, and an undo log restores it when a region ends. A construct gets
// params only for the slots that it stores and that may still be loaded.
#include "ir/internals.h"
#include "opt/local_slots.h"
#include "opt/steps.h"

#include <weft/builder.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft::opt {

namespace {

class Renamer {
public:
  Renamer(Shader &shader, LocalSlots &locals)
      : shader_(shader), locals_(locals), undo_(shader.context()), marks_(shader.context()),
        operands_(shader.context()) {}

  bool run() {
    bool changed = false;
    for (const Event &event : locals_.events) {
      const Op op = shader_.op(event.instruction);
      if (op != Op::load && op != Op::store) {
        visit_structure(event.instruction, locals_.constructs[event.subject]);
      } else if (!locals_.slots[event.subject].pinned) {
        changed = true;
        if (op == Op::load)
          visit_load(event.instruction, event.subject);
        else
          visit_store(event.instruction, event.subject);
      }
    }
    return changed;
  }

private:
  struct Undo {
    uint32_t slot;
    Value value;
  };

  Value get(uint32_t slot) {
    const Value current = locals_.slots[slot].current;
    return current ? current : locals_.initial_value(slot);
  }

  void set(uint32_t slot, Value v) {
    Value &current = locals_.slots[slot].current;
    if (!marks_.empty())
      undo_.push_back({slot, current});
    current = v;
  }

  void visit_load(Value load, uint32_t slot) {
    const Value pointer = shader_.operand(load, 0);
    if (locals_.is_component(pointer))
      rewrite(load, Op::extract_dynamic, shader_.type(load),
              {get(slot), shader_.operand(pointer, 1)});
    else
      shader_.replace(load, get(slot));
  }

  void visit_store(Value store, uint32_t slot) {
    const Value pointer = shader_.operand(store, 0);
    Value stored = shader_.operand(store, 1);
    if (locals_.is_component(pointer)) {
      rewrite(store, Op::insert_dynamic, locals_.slots[slot].type,
              {get(slot), stored, shader_.operand(pointer, 1)});
      stored = store;
    } else {
      shader_.remove(store);
      if (shader_.op(pointer) == Op::variable)
        name_after(stored, pointer);
    }
    set(slot, stored);
  }

  void rewrite(Value v, Op op, Type type, ValueList operands) {
    shader_.set_op(v, op);
    shader_.set_type(v, type);
    shader_.set_attrs(v, attr::relaxed(shader_.get(v, attr::relaxed)));
    shader_.set_operands(v, operands);
  }

  void name_after(Value v, Value variable) {
    const Name name = shader_.variable(variable).name;
    if (name && !is_global(shader_.op(v)) && !shader_.name(v))
      shader_.set_name(v, name);
  }

  void visit_structure(Value v, const ConstructSlots &construct) {
    const std::span<const uint32_t> list = locals_.lists.from(construct.first);
    const auto results = list.first(construct.results_end - construct.first);
    const auto carried =
        list.first(construct.carries ? construct.carried_end - construct.first : 0);
    const Op op = shader_.op(v);
    if (is_jump(op))
      return pass(v, op == Op::exit ? results : carried);
    if (is_label(op)) {
      for (; undo_.size() > marks_.back(); undo_.pop_back())
        locals_.slots[undo_.back().slot].current = undo_.back().value;
    }
    if (op == Op::end) {
      marks_.pop_back();
      return receive(v, results);
    }
    if (is_construct(op))
      marks_.push_back(undo_.size());
    if (op == Op::loop || op == Op::case_)
      pass(v, carried);
    if (op == Op::loop || op == Op::case_ || op == Op::continuing)
      receive(v, carried);
  }

  void pass(Value v, std::span<const uint32_t> slots) {
    if (slots.empty())
      return;
    operands_.clear();
    operands_.append(shader_.resolve_operands(v));
    for (const uint32_t slot : slots)
      operands_.push_back(get(slot));
    shader_.set_operands(v, operands_);
  }

  void receive(Value opener, std::span<const uint32_t> slots) {
    if (slots.empty())
      return;
    Builder builder(shader_);
    builder.after(opener);
    for (const uint32_t number : slots) {
      const Slot &slot = locals_.slots[number];
      const bool relaxed = shader_.variable(slot.variable).decorations.has(Qualifier::relaxed);
      const Value param = builder.param(slot.type, attr::relaxed(relaxed));
      name_after(param, slot.variable);
      set(number, param);
    }
  }

  Shader &shader_;
  LocalSlots &locals_;
  Vec<Undo> undo_;
  Vec<uint32_t> marks_; // for each open construct, the log's length at its start
  Vec<Value> operands_;
};

// Whether some locals became values while others stayed in memory.
bool promote_once(Shader &shader) {
  LocalSlots locals(shader);
  const bool changed = Renamer(shader, locals).run();
  if (locals.left_some)
    return changed;
  for (const Value deref : locals.derefs)
    shader.remove(deref);
  return false;
}

} // namespace

void promote_locals(Shader &shader) {
  if (std::ranges::none_of(shader.variables(), [&](const Variable &variable) {
        return is_local(shader.type(variable.value));
      }))
    return;
  // An index may have become a constant, or a pointer may no longer pass through a local.
  if (promote_once(shader)) {
    opt::simplify(shader);
    promote_once(shader);
  }
}

} // namespace weft::opt
