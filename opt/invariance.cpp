// Marks as `exact` all the arithmetic that an invariant output depends on.
//
//   %t = fmul %a, %b                     %t = fmul %a, %b exact
//   %u = fadd %t, 1.0               ->   %u = fadd %t, 1.0 exact
//   store %position, %u  // invariant    store %position, %u
//
// Two shaders that compute such an output alike must get the same bits, so neither may contract or
// reassociate it. The pass takes a backward slice from each store to one, over a dependence graph:
// a value depends on its operands, a load on the stores to its variable, and a store or a param on
// the branches that decide whether it is reached.
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/value_graph.h>

#include <algorithm>

namespace weft {

namespace {

// Invariant stands on a variable, or on a member of its block.
bool has_invariant_member(const Shader &shader, Type type) {
  type = shader.without_arrays(type);
  return type.is(Kind::struct_) && std::ranges::any_of(shader.members(type), [](const Member &it) {
           return it.decorations.has(Qualifier::invariant);
         });
}

bool is_invariant_output(const Shader &shader, const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  return pointer.storage() == Storage::output &&
         (variable.decorations.has(Qualifier::invariant) ||
          has_invariant_member(shader, shader.pointee(pointer)));
}

class InvariancePropagator {
public:
  explicit InvariancePropagator(Shader &shader)
      : shader_(shader), dependences_(shader), roots_(shader), open_(shader.context()),
        work_list_(shader.context()) {}

  bool run() {
    for (const Variable &variable : shader_.variables())
      roots_[variable.value] = variable.value;
    for (const Value v : shader_.walk())
      add_dependences(v);
    add_aliasing();

    ValueMap<bool> in_slice(shader_);
    bool changed = false;
    dependences_.propagate(work_list_, [&](Value, Value v) {
      if (has_float_controls(shader_.op(v)) && !shader_.get(v, attr::exact)) {
        shader_.set(v, attr::exact, true);
        changed = true;
      }
      return !std::exchange(in_slice[v], true);
    });
    return changed;
  }

private:
  void add_dependences(Value v) {
    const Op op = shader_.op(v);
    const Operands operands = shader_.operands(v);
    if (shader_.is(v, Trait::deref))
      roots_[v] = std::as_const(roots_)[operands[0]];
    if (!open_.empty())
      add_control_dependences(v);
    if (shader_.is(v, Trait::opens))
      open_.push_back(v);
    for_each_transfer(shader_, open_[0], v, [&](Value from, Value to) { add_use(to, from, true); });
    if (op == Op::end)
      last_closed_ = open_.pop_back();
    if (!shader_.is(v, Trait::structure) || op == Op::if_ || op == Op::switch_) {
      for (uint32_t i = 0; i < operands.size(); ++i)
        add_use(v, operands[i], i != 0 || !(op == Op::store || shader_.is(v, Trait::deref)));
    }
    if (op == Op::call)
      dependences_.add_edge(operands[0], v);
    else if (shader_.is(v, Trait::writes))
      add_write(v);
  }

  // In the graph a variable stands for its contents, on which only a user that may read depends.
  void add_use(Value user, Value operand, bool may_read) {
    if (shader_.op(operand) != Op::variable)
      dependences_.add_edge(user, operand);
    if (may_read && roots_[operand])
      dependences_.add_edge(user, roots_[operand]);
  }

  // A construct depends on the jumps that leave it, and a function on its calls and returns.
  void add_control_dependences(Value v) {
    if (shader_.op(v) == Op::param) {
      const Value before = shader_.previous(v);
      dependences_.add_edge(v, shader_.op(before) == Op::param ? before
                               : shader_.op(before) == Op::end ? last_closed_
                                                               : open_.back());
      return;
    }
    if (shader_.is(v, Trait::structure) || shader_.is(v, Trait::writes))
      dependences_.add_edge(v, open_.back());
    if (shader_.is(v, Trait::jump))
      dependences_.add_edge(construct_named_by(v), v);
    else if (shader_.is(v, Trait::terminator))
      dependences_.add_edge(open_[0], v);
  }

  Value construct_named_by(Value jump) const {
    const Value named = shader_.operand(jump, 0);
    return shader_.op(jump) == Op::fallthrough ? shader_.construct_of(named) : named;
  }

  void add_write(Value v) {
    for (const Value operand : shader_.operands(v)) {
      if (shader_.type(operand).is_pointer())
        dependences_.add_edge(roots_[operand] ? roots_[operand] : unknown_root(operand), v);
    }
    if (writes_invariant_output(v))
      work_list_.push_back(v);
  }

  // Stands for all that is written to one storage through pointers whose variable is out of sight.
  Value unknown_root(Value pointer) {
    Value &root = unknown_roots_[static_cast<size_t>(shader_.type(pointer).storage())];
    if (!root)
      root = pointer;
    dependences_.add_edge(pointer, root);
    return root;
  }

  void add_aliasing() {
    for (const Variable &variable : shader_.variables()) {
      const auto storage = static_cast<size_t>(shader_.type(variable.value).storage());
      if (unknown_roots_[storage])
        dependences_.add_edge(variable.value, unknown_roots_[storage]);
    }
  }

  bool writes_invariant_output(Value v) const {
    const Op op = shader_.op(v);
    if (op == Op::store_output || op == Op::store_builtin_output)
      return shader_.get(v, attr::qualifiers).has(Qualifier::invariant);
    if (op != Op::store)
      return false;
    const Value pointer = shader_.operand(v, 0);
    const Type type = shader_.type(pointer);
    if (type.storage() != Storage::output)
      return false;
    return !roots_[pointer] || declared_qualifiers(shader_, pointer).has(Qualifier::invariant) ||
           has_invariant_member(shader_, shader_.pointee(type));
  }

  Shader &shader_;
  ValueGraph dependences_; // from each value to those that it depends on
  ValueMap<Value> roots_;  // the variable behind each pointer, where that can be seen
  Value unknown_roots_[count_of<Storage>] = {};
  Vec<Value> open_; // the function and the constructs around the walk
  Value last_closed_;
  Vec<Value> work_list_;
};

} // namespace

Result<bool> pass::propagate_invariance(Shader &shader, const PipelineOptions &) {
  return std::ranges::any_of(shader.variables(),
                             [&](const Variable &it) { return is_invariant_output(shader, it); }) &&
         InvariancePropagator(shader).run();
}

} // namespace weft
