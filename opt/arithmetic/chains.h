// Trees of one associative op, seen as flat lists of operands.
#pragma once

#include "opt/arithmetic/rewrite_walk.h"
#include "opt/arithmetic/small_list.h"

#include <weft/effects.h>

namespace weft::opt {

// By op: the op that stands for its kind of chain, which for a subtraction is the sum, or none.
inline constexpr std::array<Op, op_number_limit> chain_kinds = [] {
  using enum Op;
  std::array<Op, op_number_limit> kinds = {};
  for (const Op op : {fadd, fmul, iadd, imul, iand, ior, ixor, smin, smax, umin, umax, band, bor})
    kinds[static_cast<size_t>(op)] = op;
  kinds[static_cast<size_t>(fsub)] = fadd;
  kinds[static_cast<size_t>(isub)] = iadd;
  return kinds;
}();
constexpr Op chain_kind(Op op) { return chain_kinds[static_cast<size_t>(op)]; }

// The kind of chain that `v` is a step of. None if `v` may not be regrouped.
inline Op chain_op(const Shader &shader, Value v) {
  const Op kind = chain_kind(shader.op(v));
  const Type type = shader.type(v);
  if (kind == Op::none || !type.is_scalar())
    return Op::none;
  constexpr Set<FastMath> regrouping(FastMath::reassociate, FastMath::no_signed_zero);
  return !type.is_float() || allows_fast_math(shader, v, regrouping) ? kind : Op::none;
}

// Whether `operand` can join the chain of `step`, which may be regrouped.
inline bool continues_chain(const Shader &shader, Value step, Value operand) {
  return chain_kind(shader.op(operand)) == chain_kind(shader.op(step)) &&
         shader.attrs(operand) == shader.attrs(step);
}

// An operand of a chain. Only a sum has negative ones.
struct ChainOperand {
  Value value = {};
  bool is_negative = false;
};

// The operands of the tree at `root`, from left to right. It takes in each instruction of the same
// kind for which `is_inner` holds, as long as there is room.
template <uint32_t capacity, class IsInner>
SmallList<ChainOperand, capacity> flatten(const Shader &shader, Value root, IsInner is_inner) {
  SmallList<ChainOperand, capacity> operands;
  SmallList<ChainOperand, capacity> waiting; // the right operands of the steps above
  for (ChainOperand at = {root};;) {
    const Value v = at.value;
    if (v == root || (operands.has_room(waiting.size() + 2) && continues_chain(shader, root, v) &&
                      is_inner(v))) {
      const bool subtracts = shader.op(v) == Op::fsub || shader.op(v) == Op::isub;
      waiting.push_back({shader.operand(v, 1), at.is_negative != subtracts});
      at.value = shader.operand(v, 0);
      continue;
    }
    operands.push_back(at);
    if (waiting.size() == 0)
      break;
    at = waiting.pop_back();
  }
  return operands;
}

// Builds a `op` b, for a chain like that at `root`. `a` may be none. The promise that a sum does
// not wrap holds only for the old grouping.
inline ChainOperand join_operands(RewriteWalk &walk, Value root, Op op, ChainOperand a,
                                  ChainOperand b) {
  if (!a.value)
    return b;
  const Shader &shader = walk.builder().shader();
  const Type type = shader.type(root);
  const Attrs attrs =
      type.is_float() ? shader.attrs(root) : attr::relaxed(shader.get(root, attr::relaxed));
  if (a.is_negative == b.is_negative)
    return {walk.emit(op, type, {a.value, b.value}, attrs), a.is_negative};
  if (a.is_negative)
    std::swap(a, b);
  return {walk.emit(type.is_float() ? Op::fsub : Op::isub, type, {a.value, b.value}, attrs)};
}

inline Value with_sign(RewriteWalk &walk, Value root, ChainOperand result) {
  const Shader &shader = walk.builder().shader();
  const Type type = shader.type(root);
  if (!result.is_negative)
    return result.value;
  return type.is_float() ? walk.emit(Op::fneg, type, {result.value}, shader.attrs(root))
                         : walk.emit(Op::ineg, type, {result.value});
}

// The instructions whose one user continues their chain in the same region, so that they are not
// its root.
inline ValueMap<bool> find_inner_links(const Shader &shader, const RewriteWalk &walk) {
  ValueMap<bool> is_inner(shader);
  ValueMap<OpenRegions::Id> region_of(shader); // of each step that has one user
  OpenRegions regions(shader.context());
  for (const Value v : shader.walk()) {
    regions.follow(shader, v);
    if (chain_op(shader, v) == Op::none)
      continue;
    for (const Value operand : {shader.operand(v, 0), shader.operand(v, 1)})
      is_inner[operand] =
          region_of[operand] == regions.current() && continues_chain(shader, v, operand);
    region_of[v] = walk.uses(v) == 1 ? regions.current() : 0;
  }
  return is_inner;
}

} // namespace weft::opt
