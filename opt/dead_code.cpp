// Dead-code elimination: marks what the shader's effects need, and removes the rest.
//
//   %sum = loop @l (%i = 0, %n = 0) { ... }         loop @l (%i = 0) { ... }
//   store %local, %sum   // never loaded      ->    store %output, 1
//   store %output, 1
//
// Everything is dead until it is shown to be live, so unused cycles through loops go too. The roots
// are the instructions that can_remove() refuses, and terminators such as `return`. Liveness
// spreads from an instruction to its operands and to the construct around it, and along these
// dependences:
//
//   a construct   ->   its labels, and the jumps that name it
//   a param       ->   its construct, and its argument on each incoming edge
//   a local       ->   the stores to it
//
// Marking is one backward walk. Uses follow definitions, so the walk mostly knows on arrival
// whether an instruction is live. If it is not live yet, it becomes a dead candidate. A dependence
// can still revive it later, through a work list. The candidates that are left at the end are
// removed.
//
// A loop without effects is taken to end, and is removed. That does not hold for one that reads
// what another invocation writes: it may be waiting for that write, so it stays.
#include "opt/prefetch.h"

#include <weft/edit.h>
#include <weft/effects.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/value_graph.h>

namespace weft {

namespace {

class DeadCodeEliminator {
public:
  explicit DeadCodeEliminator(Shader &shader)
      : shader_(shader), marks_(shader.context()), dependences_(shader),
        candidates_(shader.context()), edges_with_arguments_(shader.context()),
        work_list_(shader.context()), constructs_(shader.context()), loops_(shader.context()) {
    marks_.resize_zeroed(shader.value_bound());
  }

  bool run() {
    mark();
    return sweep();
  }

private:
  enum class Mark : uint8_t { unvisited, dead_candidate, live };

  bool is_live(Value v) const { return marks_[v.id] == Mark::live; }

  // What an unvisited value needs is marked when the walk arrives at it. For a value that the walk
  // has passed, the work list does that.
  void mark_live(Value v) {
    if (marks_[v.id] == Mark::dead_candidate) [[unlikely]]
      work_list_.push_back(v);
    marks_[v.id] = Mark::live;
  }

  // If `from` is live or becomes so, then so is `to`.
  void add_dependence(Value from, Value to) {
    if (is_live(from))
      mark_live(to);
    else
      dependences_.add_edge(from, to);
  }

  void add_candidate(Value v, Value construct) {
    marks_[v.id] = Mark::dead_candidate;
    candidates_.push_back(v);
    if (!is_live(construct))
      dependences_.add_edge(v, construct);
  }

  // ---- Marking ----

  void mark() {
    for (const Variable &variable : shader_.variables()) {
      if (is_local(shader_.type(variable.value))) {
        marks_[variable.value.id] = Mark::dead_candidate;
        has_locals_ = true;
      }
    }
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      opt::prefetch(shader_, v, -64);
      const Set<Trait> traits = shader_.traits(v);
      if (traits.has(Trait::structure))
        visit_structure(v, traits);
      else
        visit_instruction(v);
      if (!work_list_.empty()) [[unlikely]]
        drain_work_list();
    }
  }

  // First in, first out: neighbouring params then lead to neighbouring arguments, which the
  // processor's cache favours. The list grows while it is read.
  void drain_work_list() {
    for (uint32_t i = 0; i < work_list_.size(); ++i)
      mark_needs_of(work_list_[i]);
    work_list_.clear();
  }

  void mark_operands(Value v) {
    const std::span<const Value> operands = shader_.resolve_operands(v);
    if (operands.empty())
      return;
    // Marking twice does no harm, and spares the usual one or two operands an unpredictable loop.
    mark_live(operands[0]);
    mark_live(operands[operands.size() - 1]);
    for (uint32_t i = 1; i + 1 < operands.size(); ++i)
      mark_live(operands[i]);
  }

  // The arguments of a jump, a loop or a case are live only if their params are.
  void mark_needs_of(Value v) {
    const Op op = shader_.op(v);
    if (!is_jump(op) && op != Op::loop && op != Op::case_)
      mark_operands(v);
    for (const Value dependent : dependences_.successors(v))
      mark_live(dependent);
  }

  void visit_instruction(Value v) {
    if (shader_.is(v, Trait::load) && !loops_.empty() && !is_live(loops_.back()) &&
        may_see_other_invocations(shader_, v))
      mark_live(loops_.back());
    if (is_live(v))
      return keep(v);
    const Value local = local_stored_by(v);
    if (!local && !can_remove(shader_, v))
      return keep(v);
    add_candidate(v, constructs_.back());
    if (local)
      add_dependence(local, v);
  }

  void keep(Value v) {
    mark_operands(v);
    mark_live(constructs_.back());
  }

  // The local, if `v` is a store that matters only when something else uses that local.
  Value local_stored_by(Value v) const {
    if (!has_locals_ || shader_.op(v) != Op::store ||
        !is_local(shader_.type(shader_.operand(v, 0))))
      return {};
    const Value root = deref_root(shader_, shader_.operand(v, 0));
    return shader_.op(root) == Op::variable && !is_volatile(shader_, v) ? root : Value{};
  }

  // Params are visited with the label or the construct that they follow.
  void visit_structure(Value v, Set<Trait> traits) {
    if (shader_.op(v) == Op::end)
      enter_construct(v);
    if (traits.has(Trait::opens))
      leave_construct(v);
    else if (traits.has(Trait::label))
      visit_label(v);
    else if (traits.has(Trait::jump))
      visit_jump(v);
    else if (traits.has(Trait::terminator))
      keep(v);
  }

  // A backward walk enters a construct at its end.
  void enter_construct(Value end) {
    const Value construct = shader_.construct_of(end);
    constructs_.push_back(construct);
    if (shader_.op(construct) == Op::loop)
      loops_.push_back(construct);
    // Removing a construct that is never left would let the shader reach the `unreachable`.
    if (shader_.op(construct) == Op::function || shader_.op(shader_.next(end)) == Op::unreachable)
      mark_live(construct);
  }

  void leave_construct(Value construct) {
    const Op op = shader_.op(construct);
    if (op == Op::function) { // its signature stays as it is
      constructs_.pop_back();
      return arrive_at(construct, construct);
    }
    if (op == Op::loop) {
      loops_.pop_back();
      add_argument_dependences(construct);
      visit_params(construct);
    }
    constructs_.pop_back();
    arrive_at(construct, constructs_.back());
  }

  void visit_label(Value label) {
    if (shader_.op(label) == Op::case_)
      add_argument_dependences(label);
    visit_params(label);
    depend_on(constructs_.back(), label);
  }

  // A label or a jump, at which the walk has arrived, is live if its construct is.
  void depend_on(Value construct, Value v) {
    if (is_live(construct)) {
      mark_live(v);
      mark_live(constructs_.back());
    } else {
      add_candidate(v, constructs_.back());
      dependences_.add_edge(construct, v);
    }
  }

  void visit_params(Value opener) {
    for (const Value param : shader_.params(opener))
      arrive_at(param, constructs_.back());
  }

  // For a construct or a param, which may have gained dependences before the walk reached it.
  void arrive_at(Value v, Value construct) {
    if (!is_live(v))
      return add_candidate(v, construct);
    mark_live(construct);
    mark_needs_of(v);
  }

  void visit_jump(Value jump) {
    const Value named = shader_.operand(jump, 0);
    depend_on(shader_.op(named) == Op::case_ ? shader_.construct_of(named) : named, jump);
    add_argument_dependences(jump);
  }

  void add_argument_dependences(Value edge) {
    const Operands arguments = shader_.arguments(edge);
    if (arguments.empty())
      return;
    edges_with_arguments_.push_back(edge);
    Value param = receiver_of(shader_, edge);
    for (const Value argument : arguments) {
      param = shader_.next(param);
      add_dependence(param, argument);
    }
  }

  // ---- Sweeping ----

  bool sweep() {
    for (const Value edge : edges_with_arguments_) {
      if (is_live(edge))
        remove_dead_arguments(edge);
    }
    bool changed = false;
    for (const Value v : candidates_) {
      if (!is_live(v)) {
        shader_.remove(v);
        changed = true;
      }
    }
    if (!has_locals_)
      return changed;
    const size_t variables = shader_.variables().size();
    shader_.remove_variables(
        [&](const Variable &it) { return marks_[it.value.id] == Mark::dead_candidate; });
    return changed || shader_.variables().size() != variables;
  }

  void remove_dead_arguments(Value edge) {
    Value param = receiver_of(shader_, edge);
    filter_arguments(shader_, edge, [&](uint32_t) {
      param = shader_.next(param);
      return is_live(param);
    });
  }

  Shader &shader_;
  Vec<Mark> marks_;        // by value
  ValueGraph dependences_; // from values that were not live at the time
  Vec<Value> candidates_;
  Vec<Value> edges_with_arguments_; // jumps, loops and cases
  Vec<Value> work_list_;            // candidates that have been revived
  Vec<Value> constructs_;           // around the walk, the innermost last
  Vec<Value> loops_;                // likewise
  bool has_locals_ = false;
};

} // namespace

Result<bool> pass::remove_dead_code(Shader &shader, const PipelineOptions &) {
  return DeadCodeEliminator(shader).run();
}

} // namespace weft
