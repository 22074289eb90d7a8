// Edits that are larger than one instruction: copying code, and changing its structure.
//
// Shader has the small ones (replace, remove, move_before), Builder makes new instructions, and
// weft/fold.h folds them as they are made. Like those, these calls check nothing and throw Error at
// a limit. A range runs from `first` up to `stop`, which is left out, and holds whole constructs.
#pragma once

#include <weft/builder.h>

namespace weft {

// Runs `work(at)`, which keeps `at` on the instruction that it is working on. An Error that it
// throws gets the name and the source line of that instruction.
template <class Work> auto with_error_location(const Shader &shader, Work &&work) {
  Value at;
  try {
    return work(at);
  } catch (Error &error) {
    if (at && error.instruction.empty())
      shader.attach_location(error, at);
    throw;
  }
}

// ---- Copying ----

// Copies ranges of code, with their names and source lines. In a copy, each operand that has been
// mapped or copied is replaced by its counterpart. A jump names its construct by an operand, so
// mapping a construct redirects the jumps to it.
class WEFT_API Cloner {
public:
  explicit Cloner(Shader &shader);

  void map(Value original, Value counterpart) { counterparts_[original] = counterpart; }
  // Maps the params that follow `opener` to `arguments`.
  void map_params(Value opener, Operands arguments);
  // The latest counterpart of `original`, or itself if it has none.
  Value counterpart(Value original) const;

  void clone_range(Value first, Value stop, Value position);

private:
  Value clone(Value original);

  Shader &shader_;
  ValueMap<Value> counterparts_;
  Vec<Value> operands_;
  Vec<Value> structure_; // the constructs and labels of the range that is being copied
};

// ---- Params and arguments ----

// The label or loop whose params get the arguments of `v`. Jumps, loops and cases have one.
inline Value receiver_of(const Shader &shader, Value v) {
  if (shader.is(v, Trait::jump))
    return shader.target_of(v);
  return shader.op(v) == Op::loop || shader.op(v) == Op::case_ ? v : Value{};
}

// Where to put code that computes an operand of `v`: nothing may stand between a switch's cases.
inline Value position_before(const Shader &shader, Value v) {
  return shader.op(v) == Op::case_ ? shader.construct_of(v) : v;
}

// Replaces the params that follow `opener` by `arguments`.
WEFT_API void bind_params(Shader &shader, Value opener, Operands arguments);

// Builds params like those that follow `opener`, and returns them.
WEFT_API Vec<Value> copy_params(Builder &b, Value opener);

// Gives a jump one more argument, after those that it has. The caller adds the param.
WEFT_API void add_argument(Shader &shader, Value jump, Value argument);

// Removes those arguments of a jump, a loop or a case for which `is_kept(index)` is false. It is
// asked about each index once, in order.
template <class IsKept> void filter_arguments(Shader &shader, Value v, IsKept is_kept) {
  const std::span<Value> operands = shader.resolve_operands(v);
  const uint32_t first = shader.first_argument(v);
  uint32_t count = first;
  for (uint32_t i = first; i < operands.size(); ++i) {
    if (is_kept(i - first))
      operands[count++] = operands[i];
  }
  shader.set_operands(v, operands.first(count));
}

// ---- Structure ----

// Nothing outside the range may use its values.
WEFT_API void remove_range(Shader &shader, Value first, Value stop);

// The label that ends the region in which `v` stands.
WEFT_API Value end_of_region(const Shader &shader, Value v);

// One arm of an `if`.
struct Arm {
  Value opener; // the `if`, or its `else`
  Value first;
  Value last; // its terminator
};
inline Arm arm_of(const Shader &shader, Value branch, bool condition) {
  const Value opener = condition ? branch : shader.next_label(branch);
  return {opener, shader.next(opener), shader.previous(shader.next_label(opener))};
}

inline bool is_exit_of(const Shader &shader, Value v, Value construct) {
  return shader.op(v) == Op::exit && shader.operand(v, 0) == construct;
}

// Turns an `if`, a loop or a switch into a block. The caller has removed all its labels but `end`,
// and the params of its one remaining region.
WEFT_API void make_block(Shader &shader, Value construct, Value end);

// Turns a block into a loop that runs once, with the same results. Its exits now leave the loop.
//
//   block @b { A }    ->    loop @b { A } continuing { repeat @b }
WEFT_API void make_loop(Shader &shader, Value block);

// Makes a block of each of a loop's two regions, so that one trip is a plain range of code. Returns
// the end of the second block, whose results are the params of the next trip. The caller puts a
// jump after it, and then calls make_block().
//
//   loop @l { A; continue @l } continuing { B; repeat @l(%n) }
//     ->    loop @l { block @a { A; exit @a }  %next = block @b { B; exit @b(%n) } }
WEFT_API Value straighten_loop(Shader &shader, Value loop);

// Makes a block's code part of the region around it. No jump may name the block, except for an
// `exit` at its very end, whose arguments then replace its results. Without that exit, the rest of
// the outer region cannot be reached and is removed. Returns what follows the block's code.
WEFT_API Value dissolve_block(Shader &shader, Value block);

// Puts a block around an `if`, and gives the block its results. The caller makes the exits of the
// `if` name the block, which it returns.
//
//   %r: T = if %p { A } else { B }    ->    %r: T = block { if %p { A } else { B }  unreachable }
WEFT_API Value wrap_in_block(Shader &shader, Value branch);

// Turns `kill_if %p` into `if %p { kill }`, and the other conditional discards likewise.
WEFT_API void expand_conditional_discard(Shader &shader, Value v);

// Throws Error if constructs nest deeper than Limits::nesting. A pass that adds constructs calls
// this when it is done.
WEFT_API void check_nesting(const Shader &shader);

// ---- Building ----

// if (condition) { result = work(); } else { result = 0; }, where `result` may be void.
template <class Work> Value emit_if(Builder &b, Value condition, Type result, Work &&work) {
  const Value branch = b.begin_if(condition);
  const Value inside = work();
  result ? b.exit(branch, {inside}) : b.exit(branch);
  b.begin_else(branch);
  result ? b.exit(branch, {b.shader().zero(result)}) : b.exit(branch);
  b.end(branch);
  return result ? b.param(result) : Value{};
}

// Turns a variable's initializer into stores of its scalars and vectors. False if it has none.
WEFT_API bool store_initializer(Builder &b, Value variable);

// ---- Storage ----

// Frees the room of removed instructions and unused constants, which counts against the limits, and
// puts the rest into program order. Every Value, ValueMap and analysis of the shader becomes
// invalid.
WEFT_API void compact(Shader &shader);

} // namespace weft
