// Small things that several of the driver's passes need.
#pragma once

#include "support/fail.h"
#include <weft/op_properties.h>

#include <weft/builder.h>

namespace weft {

// Runs a pass that can only work on a single function, and names the instruction that it fails on.
// `work` keeps `at` up to date.
template <class Work> Result<> run_on_entry_point(Shader &shader, Work &&work) {
  return attempt([&] {
    if (shader.first() != shader.entry_point())
      unsupported("the driver's passes need calls to be inlined first");
    Value at;
    try {
      work(at);
    } catch (Error &error) {
      if (at && error.instruction.empty())
        shader.attach_location(error, at);
      throw;
    }
  });
}

// Where code that feeds `v` can go: nothing may stand between a switch and its cases.
inline Value position_before(const Shader &shader, Value v) {
  return shader.op(v) == Op::case_ ? shader.construct_of(v) : v;
}

// Jumps, loops and cases pass arguments to the params that follow this. For others it is none.
inline Value receiver_of(const Shader &shader, Value v) {
  if (shader.is(v, Trait::jump))
    return shader.target_of(v);
  return shader.op(v) == Op::loop || shader.op(v) == Op::case_ ? v : Value{};
}

// A sum that is kept apart into what is known now and what only at run time.
struct Sum {
  Value dynamic = {};
  uint64_t constant = 0;

  // Adds index * scale in `type`. An index is signed, whatever its type says.
  void add(Builder &b, Type type, Value index, uint64_t scale);
  Value value(Builder &b, Type type) const;
};

// if (condition) { result = work(); } else { result = 0; }
template <class Work> Value emit_if(Builder &b, Value condition, Type result, Work &&work) {
  const Value branch = b.begin_if(condition);
  const Value inside = work();
  result ? b.exit(branch, {inside}) : b.exit(branch);
  b.begin_else(branch);
  result ? b.exit(branch, {b.shader().zero(result)}) : b.exit(branch);
  b.end(branch);
  return result ? b.param(result) : Value{};
}

// Turns a variable's initializer into stores of its scalars and vectors.
void store_initializer(Builder &b, Value variable);

// The variable behind each pointer, and the variables whose pointers get away.
class PointerRoots {
public:
  explicit PointerRoots(const Shader &shader);

  Value root(Value pointer) const { return roots_[pointer]; }
  // Whether it is reached by anything but members, elements, and loads and stores of plain values.
  bool escapes(Value variable) const { return escapes_[variable]; }

private:
  ValueMap<Value> roots_;
  ValueMap<bool> escapes_;
};

// Those of `relaxed`, `exact` and `fast_math` that an instruction of this op can have.
inline Attrs inherited(Op op, Attrs attrs) {
  const uint64_t controls =
      has_float_controls(op) ? attr::exact.mask() | attr::fast_math.mask() : 0;
  return {attrs.bits & op_info(op).attribute_mask & (attr::relaxed.mask() | controls)};
}
inline Attrs float_attrs(const Shader &shader, Value v) {
  return inherited(shader.op(v), shader.attrs(v));
}

} // namespace weft
