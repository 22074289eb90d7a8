// Removes what has no effect, by marking in one backward walk.
//
// Uses follow definitions, so the walk mostly knows on arrival whether an instruction is needed.
// One that it has passed can still turn out to be: a loop's param, a construct or a local that is
// needed also needs the jumps or the stores that feed it. Those go through a work list.
//
// A loop without effects is taken to end, and is removed. That does not hold for one that reads
// what another invocation writes: it may be waiting for that write, so it stays.
#include "ir/internals.h"
#include "opt/operands.h"
#include "opt/steps.h"

#include <weft/op_properties.h>
#include <weft/pointers.h>

namespace weft::opt {

namespace {

// Whether `v` is a load that may find what another invocation has written in the meantime.
bool may_see_other_invocations(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (!is_load(op))
    return false;
  const Storage storage =
      is_addressed(op) ? shader.get(v, attr::storage) : shader.type(shader.operand(v, 0)).storage();
  if (is_local(storage))
    return false;
  return storage == Storage::workgroup || storage == Storage::task_payload ||
         shader.get(v, attr::scope) != Scope::none ||
         effective_access(shader, v).has_any({Access::coherent, Access::non_private});
}

class Sweeper {
public:
  explicit Sweeper(Shader &shader)
      : shader_(shader), states_(shader.context()), nodes_(shader.context()),
        suspects_(shader.context()), work_(shader.context()), operands_(shader.context()),
        loops_(shader.context()) {
    states_.resize_zeroed(shader.value_bound());
    nodes_.extend(shader.value_bound());
  }

  void run() {
    for (const Variable &variable : shader_.variables()) {
      if (is_local(shader_.type(variable.value))) {
        states_[variable.value.id] = passed;
        nodes_[variable.value.id] = {};
      }
    }
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      look_ahead(shader_, v, -64);
      const Set<Trait> traits = shader_.info(shader_.op(v)).traits;
      if (traits.has(Trait::structure))
        visit_structure(v, traits);
      else
        visit(v, traits);
      if (!work_.empty() && shader_.op(v) != Op::param) [[unlikely]]
        work_off();
    }
    sweep();
  }

private:
  // Not a byte, which the compiler would have to take for part of any array.
  using State = uint16_t;
  static constexpr State needed = 1;
  static constexpr State passed = 2;
  static constexpr State trimmed = 4;

  // Filled in only for structure, locals and suspects.
  struct Node {
    Value parent; // the construct around it; of a param, its label
    // Of a label, a loop or a local, the first jump or store to it, and of those the next one. Of a
    // param, its index.
    Value link;
  };

  // Breadth first, and after a whole run of params: neighbours then lead to neighbours.
  void work_off() {
    for (uint32_t i = 0; i < work_.size(); ++i)
      keep(work_[i]);
    work_.clear();
  }

  bool is_needed(Value v) const { return (states_[v.id] & needed) != 0; }

  void need(Value v) {
    State &state = states_[v.id];
    if (state == passed) [[unlikely]]
      work_.push_back(v);
    state |= needed;
  }

  void need_operands(Value v) {
    visit_each(raw_operands(shader_, v), [&](Value &operand) {
      operand = shader_.resolve(operand);
      need(operand);
    });
  }

  void add_feeder(Value target, Value v) {
    nodes_[v.id].link = std::exchange(nodes_[target.id].link, v);
  }

  template <class Visit> void for_feeders(Value target, Visit visit) {
    for (Value v = nodes_[target.id].link; v; v = nodes_[v.id].link)
      visit(v);
  }

  void suspect(Value v) {
    states_[v.id] = passed;
    nodes_[v.id].parent = construct_;
    suspects_.push_back(v);
  }

  void visit(Value v, Set<Trait> traits) {
    if (!loops_.empty() && traits.has(Trait::reads) && !is_needed(loops_.back()) &&
        may_see_other_invocations(shader_, v))
      need(loops_.back());
    if (is_needed(v) || (traits.has_any({Trait::reads, Trait::writes}) && has_effect(v, traits))) {
      states_[v.id] = passed | needed;
      need_operands(v);
      need(construct_);
    } else {
      suspect(v);
    }
  }

  bool has_effect(Value v, Set<Trait> traits) {
    const Op op = shader_.op(v);
    if (op == Op::store && is_local(shader_.type(shader_.operand(v, 0)))) {
      const Value variable = deref_root(shader_, shader_.operand(v, 0));
      if (shader_.op(variable) != Op::variable || is_needed(variable) || is_volatile(shader_, v))
        return true;
      add_feeder(variable, v);
      return false;
    }
    if (traits.has(Trait::writes))
      return true;
    return is_load(op) && is_volatile(shader_, v);
  }

  void visit_structure(Value v, Set<Trait> traits) {
    const Op op = shader_.op(v);
    if (op == Op::end) {
      enter(v);
    } else if (traits.has(Trait::opens)) {
      if (op == Op::loop)
        loops_.pop_back();
      construct_ = nodes_[shader_.end_of(v).id].parent;
      arrive(v, construct_);
    } else if (op == Op::param) {
      visit_param(v);
    } else if (traits.has(Trait::jump)) {
      visit_jump(v);
    } else if (traits.has(Trait::label)) {
      suspect(v);
    } else {
      visit(v, traits | Trait::writes);
    }
  }

  // The walk meets a construct at its end.
  void enter(Value end) {
    const Value construct = shader_.construct_of(end);
    suspect(end);
    construct_ = construct;
    if (shader_.op(construct) == Op::loop)
      loops_.push_back(construct);
    for (Value label = construct;; label = shader_.next_label(label)) {
      nodes_[label.id].link = {};
      if (label == end)
        break;
    }
    // Without it, what was never reached would be.
    if (shader_.op(construct) == Op::function || shader_.op(shader_.next(end)) == Op::unreachable)
      need(construct);
  }

  void arrive(Value v, Value parent) {
    const bool is_kept = is_needed(v);
    if (!is_kept)
      suspect(v);
    nodes_[v.id].parent = parent;
    states_[v.id] |= passed;
    if (is_kept)
      keep(v);
  }

  void visit_param(Value v) {
    Value opener;
    uint32_t index = 0;
    if (const Value later = shader_.next(v); shader_.op(later) == Op::param) {
      opener = nodes_[later.id].parent;
      index = nodes_[later.id].link.id - 1;
    } else {
      for (opener = shader_.previous(v); shader_.op(opener) == Op::param; ++index)
        opener = shader_.previous(opener);
      if (shader_.op(opener) == Op::end)
        nodes_[opener.id].link = {};
    }
    nodes_[v.id].link = {index};
    if (shader_.op(opener) == Op::function)
      need(v);
    arrive(v, opener);
  }

  void visit_jump(Value v) {
    const Value target = shader_.target_of(v);
    suspect(v);
    add_feeder(target, v);
    Value param = target;
    for (const Value argument : shader_.arguments(v)) {
      param = shader_.next(param);
      if (is_needed(param))
        need(argument);
    }
  }

  Value construct_of(Value opener) const {
    return shader_.is(opener, Trait::opens) ? opener : shader_.construct_of(opener);
  }

  // Marks what `v` needs, now that the walk has reached it and it is needed itself.
  void keep(Value v) {
    const Op op = shader_.op(v);
    const Node node = nodes_[v.id];
    if (op == Op::variable)
      return for_feeders(v, [&](Value store) { need(store); });
    if (op == Op::function)
      return keep_labels(v);
    if (op == Op::param)
      return keep_param(node.parent, node.link.id);
    need(node.parent);
    if (shader_.is(v, Trait::opens)) {
      if (op == Op::if_ || op == Op::switch_)
        need_operands(v);
      keep_labels(v);
    } else if (!shader_.is(v, Trait::jump)) {
      need_operands(v);
    }
  }

  void keep_labels(Value construct) {
    for (Value label = construct;; label = shader_.next_label(label)) {
      states_[label.id] |= needed;
      for_feeders(label, [&](Value jump) { need(jump); });
      if (shader_.op(label) == Op::end)
        return;
    }
  }

  void keep_param(Value opener, uint32_t index) {
    need(construct_of(opener));
    for_feeders(opener, [&](Value jump) { need(shader_.arguments(jump)[index]); });
    if (takes_arguments(opener))
      need(shader_.arguments(opener)[index]);
  }

  bool takes_arguments(Value opener) const {
    return shader_.op(opener) == Op::loop || shader_.op(opener) == Op::case_;
  }

  void sweep() {
    for (const Value v : suspects_) {
      if (!is_needed(v) && shader_.op(v) == Op::param)
        trim_arguments(nodes_[v.id].parent);
    }
    for (const Value v : suspects_) {
      if (!is_needed(v))
        shader_.remove(v);
    }
    shader_.remove_variables(
        [&](const Variable &variable) { return states_[variable.value.id] == passed; });
  }

  void trim_arguments(Value opener) {
    if (states_[opener.id] != (passed | needed))
      return;
    states_[opener.id] |= trimmed;
    const auto trim = [&](Value v) {
      operands_.clear();
      operands_.append(shader_.resolve_operands(v).first(shader_.first_argument(v)));
      Value param = opener;
      for (const Value argument : shader_.arguments(v)) {
        param = shader_.next(param);
        if (is_needed(param))
          operands_.push_back(argument);
      }
      shader_.set_operands(v, operands_);
    };
    for_feeders(opener, trim);
    if (takes_arguments(opener))
      trim(opener);
  }

  Shader &shader_;
  Vec<State> states_;
  Vec<Node> nodes_;
  Vec<Value> suspects_; // not needed when the walk passed them
  Vec<Value> work_;
  Vec<Value> operands_;
  Vec<Value> loops_; // those around the walk
  Value construct_;  // the innermost around the walk
};

} // namespace

void remove_dead_code(Shader &shader) { Sweeper(shader).run(); }

} // namespace weft::opt
