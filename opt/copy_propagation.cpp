// Copy propagation through the instructions that only move components or recast a pointer.
//
// Each component that an instruction moves is traced back through constructs, inserts and shuffles
// to where it was computed. The instruction then reads it from there, or gives way to it.
//
//   %1 = insert %v, %x index=0;  %2 = extract %1 index=0    ->    %x
//   %1 = extract %v index=1;  %2 = extract %v index=0;
//   %3 = construct %1, %2                                   ->    %3 = shuffle %v lanes=[1,0]
#include "opt/copy_propagation.h"

#include <weft/builder.h>
#include <weft/op_properties.h>

namespace weft::opt {

namespace {

constexpr uint32_t most_shuffled_components = 4;

// Where a part comes from: part `index` of the composite `value`, or `value` itself.
struct Origin {
  Value value;
  uint32_t index;
};

// The operands have been simplified already, so a few steps reach the end of any chain that
// matters.
[[gnu::always_inline]] inline Origin trace(Shader &shader, Value composite, uint32_t index) {
  constexpr uint32_t most_steps = 8;
  for (uint32_t step = 0; step < most_steps; ++step) {
    const Op op = shader.op(composite);
    if (op == Op::shuffle) {
      const Value first = shader.operand(composite, 0);
      const uint32_t chosen = shader.get(composite, attr::lanes)[index];
      const uint32_t count = shader.type(first).components();
      composite = chosen < count ? first : shader.operand(composite, 1);
      index = chosen < count ? chosen : chosen - count;
    } else if (op == Op::insert) {
      if (shader.get(composite, attr::index) == index)
        return {shader.operand(composite, 1), 0};
      composite = shader.operand(composite, 0);
    } else if (op == Op::construct || op == Op::composite) {
      return {shader.operand(composite, index), 0};
    } else if (is_constant_or_undef(op)) {
      return {Builder(shader).extract(composite, index), 0};
    } else {
      break;
    }
  }
  return {composite, index};
}

// Rewrites `v`, which keeps its RelaxedPrecision. Returns `v`, or none if it had this form already.
Value change_to(Shader &shader, Value v, Op op, ValueList operands, Attrs attrs = {}) {
  attrs |= attr::relaxed(shader.get(v, attr::relaxed));
  bool is_same = shader.op(v) == op && shader.attrs(v) == attrs &&
                 shader.operands(v).size() == operands.size();
  for (uint32_t i = 0; is_same && i < operands.size(); ++i)
    is_same = shader.operand(v, i) == operands[i];
  if (is_same)
    return {};
  shader.set_attrs(v, attrs);
  shader.set_op(v, op);
  shader.set_operands(v, operands);
  return v;
}

Value propagate_extract(Shader &shader, Value v) {
  const Value composite = shader.operand(v, 0);
  const Origin origin = trace(shader, composite, shader.get(v, attr::index));
  if (shader.type(origin.value) == shader.type(v))
    return origin.value;
  if (origin.value == composite)
    return {};
  shader.set_operand(v, 0, origin.value);
  shader.set(v, attr::index, origin.index);
  return v;
}

// The shuffle that gives the components of a vector, as long as they come from at most two vectors.
struct ShufflePlan {
  Value sources[2];
  ShuffleMask choices;
  bool is_possible = true;
  bool is_in_order = true; // each component keeps its place in the first source

  void add(const Shader &shader, uint32_t component, Origin origin) {
    if (shader.op(origin.value) == Op::extract && shader.type(origin.value).is_scalar())
      origin = {shader.operand(origin.value, 0), shader.get(origin.value, attr::index)};
    const Type type = shader.type(origin.value);
    const uint32_t side = !sources[0] || sources[0] == origin.value ? 0 : 1;
    is_possible &= type.is_vector() && type.components() <= most_shuffled_components &&
                   (!sources[side] || sources[side] == origin.value);
    if (!is_possible)
      return;
    sources[side] = origin.value;
    choices.set(component, origin.index + side * shader.type(sources[0]).components());
    is_in_order &= choices[component] == component;
  }
};

// A vector whose components come from at most two vectors is a shuffle, or one of those vectors.
// Otherwise it is a construct, if all of its components exist as scalars.
Value propagate_components(Shader &shader, Value v) {
  const Type type = shader.type(v);
  const uint32_t count = type.components();
  Value scalars[most_shuffled_components];
  bool all_scalars = true;
  ShufflePlan shuffle;
  for (uint32_t i = 0; i < count; ++i) {
    const Origin origin = trace(shader, v, i);
    scalars[i] = origin.value;
    all_scalars &= shader.type(origin.value).is_scalar();
    shuffle.add(shader, i, origin);
  }
  if (shuffle.is_possible && shuffle.is_in_order && shader.type(shuffle.sources[0]) == type)
    return shuffle.sources[0];
  if (shuffle.is_possible)
    return change_to(shader, v, Op::shuffle, std::span(shuffle.sources, shuffle.sources[1] ? 2 : 1),
                     attr::lanes(shuffle.choices));
  if (all_scalars && shader.op(v) != Op::construct)
    return change_to(shader, v, Op::construct, std::span(scalars, count));
  return {};
}

// Whether `v` shuffles a single vector that trace() cannot see into.
bool is_plain_swizzle(const Shader &shader, Value v) {
  const Op source = shader.op(shader.operand(v, 0));
  return shader.op(v) == Op::shuffle && shader.operands(v).size() == 1 && !is_move(source) &&
         !is_constant_or_undef(source);
}

// `v` is a construct, an insert or a shuffle.
Value propagate_vector(Shader &shader, Value v) {
  const Type type = shader.type(v);
  if (!type.is_vector() || type.components() > most_shuffled_components)
    return {};
  // A construct can only become a shuffle, which takes extracts. This rules out most of them.
  if (shader.op(v) == Op::construct &&
      (shader.op(shader.operand(v, 0)) != Op::extract ||
       shader.op(shader.operand(v, type.components() - 1)) != Op::extract))
    return {};
  // Most shuffles are swizzles, which can only go if they keep the type.
  if (is_plain_swizzle(shader, v) && shader.type(shader.operand(v, 0)) != type)
    return {};
  return propagate_components(shader, v);
}

// A dynamic extract or insert whose index is a constant within the vector is a plain one.
Value propagate_dynamic(Shader &shader, Value v) {
  const Operands operands = shader.operands(v);
  const Value vector = operands[0];
  const std::optional<uint64_t> index = shader.constant_bits(operands[operands.size() - 1]);
  if (!index || *index >= shader.child_count(shader.type(vector)))
    return {};
  const Attrs attrs = attr::index(static_cast<uint32_t>(*index));
  Value simpler;
  if (shader.op(v) == Op::extract_dynamic) {
    change_to(shader, v, Op::extract, {vector}, attrs);
    simpler = propagate_extract(shader, v);
  } else {
    change_to(shader, v, Op::insert, {vector, operands[1]}, attrs);
    simpler = propagate_vector(shader, v);
  }
  return simpler ? simpler : v;
}

// Where `v` undoes an instruction of `inverse`, this is the value that went into that.
Value undone_operand(const Shader &shader, Value v, Op inverse) {
  const Value operand = shader.operand(v, 0);
  if (shader.op(operand) != inverse)
    return {};
  const Value original = shader.operand(operand, 0);
  return shader.type(original) == shader.type(v) ? original : Value{};
}

// Of two casts in a row only the second counts, and a cast to the same type does nothing.
Value propagate_pointer_cast(Shader &shader, Value v) {
  if (const Value pointer = undone_operand(shader, v, Op::address_of))
    return pointer;
  const Value operand = shader.operand(v, 0);
  const Value source = shader.op(operand) == Op::deref_cast ? shader.operand(operand, 0) : operand;
  if (shader.type(source) == shader.type(v))
    return source;
  if (source == operand)
    return {};
  shader.set_operand(v, 0, source);
  // The source may be an address that was taken of a pointer.
  const Value pointer = undone_operand(shader, v, Op::address_of);
  return pointer ? pointer : v;
}

} // namespace

Value propagate_copies(Shader &shader, Value v) {
  switch (shader.op(v)) {
  case Op::extract:
    return propagate_extract(shader, v);
  case Op::construct:
  case Op::insert:
  case Op::shuffle:
    return propagate_vector(shader, v);
  case Op::extract_dynamic:
  case Op::insert_dynamic:
    return propagate_dynamic(shader, v);
  case Op::deref_cast:
    return propagate_pointer_cast(shader, v);
  case Op::address_of:
    return undone_operand(shader, v, Op::deref_cast);
  default:
    return {};
  }
}

} // namespace weft::opt
