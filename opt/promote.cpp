// Turns locals and private variables into SSA values (mem2reg).
//
//   store %x, 1                     %y = if @a %c { exit @a(2) } else { exit @a(1) }
//   if %c { store %x, 2 }     ->
//   %y = load %x
//
// local_slots.h finds the slots that do not escape, and local_liveness.h the params that each
// construct needs for them. Renaming is then one walk over the loads and stores. Each slot has a
// current value, and an undo log restores it when a region ends.
#include "opt/local_liveness.h"

#include <weft/builder.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft {

namespace {

using opt::Event;
using opt::LocalLiveness;
using opt::LocalSlots;
using opt::Slot;

class Renamer {
public:
  Renamer(Shader &shader, LocalSlots &locals)
      : shader_(shader), locals_(locals), current_(shader.context()), undo_(shader.context()),
        marks_(shader.context()), operands_(shader.context()) {
    current_.resize_zeroed(locals.slots().size());
    if (locals.has_nested_stores())
      liveness_.emplace(shader, locals);
    if (liveness_ && !liveness_->too_costly().empty()) {
      locals.keep_in_memory(liveness_->too_costly());
      liveness_.emplace(shader, locals);
    }
  }

  bool run() {
    bool changed = false;
    for (const Event &event : locals_.events()) {
      if (event.kind == Event::structure) {
        if (liveness_)
          visit_structure(event.instruction);
      } else {
        visit_access(event);
        changed = true;
      }
    }
    return changed;
  }

private:
  struct Undo {
    uint32_t slot;
    Value value;
  };

  Value get(uint32_t slot) { return current_[slot] ? current_[slot] : locals_.initial_value(slot); }

  void set(uint32_t slot, Value v) {
    if (!marks_.empty())
      undo_.push_back({slot, current_[slot]});
    current_[slot] = v;
  }

  void visit_access(Event event) {
    const auto [v, slot, kind] = event;
    if (kind == Event::load)
      return shader_.replace(v, get(slot));
    const Value pointer = shader_.operand(v, 0);
    if (kind == Event::store) {
      const Value stored = shader_.operand(v, 1);
      shader_.remove(v);
      if (shader_.op(pointer) == Op::variable)
        name_after(stored, pointer);
      set(slot, stored);
    } else if (kind == Event::load_component) {
      rewrite(v, Op::extract_dynamic, shader_.type(v), {get(slot), shader_.operand(pointer, 1)});
    } else {
      rewrite(v, Op::insert_dynamic, locals_.slots()[slot].type,
              {get(slot), shader_.operand(v, 1), shader_.operand(pointer, 1)});
      set(slot, v);
    }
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

  void visit_structure(Value v) {
    const Op op = shader_.op(v);
    if (is_jump(op)) {
      const Value named = shader_.operand(v, 0);
      const Value construct = op == Op::fallthrough ? shader_.construct_of(named) : named;
      add_arguments(v, op == Op::exit ? liveness_->live_out(construct)
                                      : liveness_->carried(construct));
    } else if (is_construct(op)) {
      marks_.push_back(undo_.size());
      if (op == Op::loop) {
        add_arguments(v, liveness_->carried(v));
        add_params(v, liveness_->carried(v));
      }
    } else {
      visit_label(v);
    }
  }

  void visit_label(Value label) {
    for (; undo_.size() > marks_.back(); undo_.pop_back())
      current_[undo_.back().slot] = undo_.back().value;
    const Op op = shader_.op(label);
    const Value construct = shader_.construct_of(label);
    if (op == Op::end) {
      marks_.pop_back();
      return add_params(label, liveness_->live_out(construct));
    }
    if (op == Op::case_)
      add_arguments(label, liveness_->carried(construct));
    add_params(label, liveness_->carried(construct));
  }

  void add_arguments(Value v, std::span<const uint32_t> slots) {
    if (slots.empty())
      return;
    operands_.clear();
    operands_.append(shader_.resolve_operands(v));
    for (const uint32_t slot : slots)
      operands_.push_back(get(slot));
    shader_.set_operands(v, operands_);
  }

  void add_params(Value opener, std::span<const uint32_t> slots) {
    if (slots.empty())
      return;
    Builder builder(shader_);
    builder.after(opener);
    for (const uint32_t number : slots) {
      const Slot &slot = locals_.slots()[number];
      const bool relaxed = shader_.variable(slot.variable).decorations.has(Qualifier::relaxed);
      const Value param = builder.param(slot.type, attr::relaxed(relaxed));
      name_after(param, slot.variable);
      set(number, param);
    }
  }

  Shader &shader_;
  LocalSlots &locals_;
  std::optional<LocalLiveness> liveness_; // none where no construct needs a param
  Vec<Value> current_;                    // by slot; none until it is stored
  Vec<Undo> undo_;
  Vec<uint32_t> marks_; // for each open construct, the log's length at its start
  Vec<Value> operands_;
};

// A local that has just become a value may have held the index into another, or its address.
bool may_free_more_slots(const Shader &shader, const LocalSlots &locals) {
  const auto is_constant_now = [&](Value deref) {
    return shader.is_constant(shader.operand(deref, 1));
  };
  const auto held_address = [](const Slot &slot) { return !slot.escapes && is_local(slot.type); };
  return std::ranges::any_of(locals.dynamic_derefs(), is_constant_now) ||
         std::ranges::any_of(locals.slots(), held_address);
}

struct Round {
  bool changed;
  bool is_worth_another;
};

Round promote_once(Shader &shader) {
  LocalSlots locals(shader);
  const bool changed = Renamer(shader, locals).run();
  if (locals.leaves_some_in_memory())
    return {changed, changed && may_free_more_slots(shader, locals)};
  for (const Value deref : locals.derefs())
    shader.remove(deref);
  shader.remove_variables([&](const Variable &it) { return locals.has_slots(it.value); });
  return {locals.slots().size() > 1, false};
}

} // namespace

Result<bool> pass::promote_locals(Shader &shader, const PipelineOptions &) {
  if (!has_locals(shader))
    return false;
  const Round first = promote_once(shader);
  if (first.is_worth_another)
    promote_once(shader);
  return first.changed;
}

} // namespace weft
