// Trees of one associative op, seen as flat lists of operands.
#pragma once

#include "opt/arithmetic/rewrite_walk.h"

#include <weft/effects.h>

namespace weft::opt {

// The op that stands for a kind of chain, which for a subtraction is the sum. None if `v` may not
// be regrouped.
inline Op chain_op(const Shader &shader, Value v) {
  using enum Op;
  const Op op = shader.op(v);
  if (!shader.type(v).is_scalar())
    return none;
  if (op == fadd || op == fsub || op == fmul) {
    const bool is_free =
        allows_fast_math(shader, v, {FastMath::reassociate, FastMath::no_signed_zero});
    return !is_free ? none : op == fmul ? fmul : fadd;
  }
  if (op == iadd || op == isub)
    return iadd;
  constexpr Op others[] = {imul, iand, ior, ixor, smin, smax, umin, umax, band, bor};
  return std::ranges::count(others, op) != 0 ? op : none;
}

// An operand of a chain. Only a sum has negative ones.
struct ChainOperand {
  Value value = {};
  bool is_negative = false;
};

// A list with room for `capacity` items.
template <class T, uint32_t capacity> class SmallList {
public:
  uint32_t size() const { return size_; }
  bool has_room(uint32_t count) const { return size_ + count <= capacity; }
  void push_back(const T &item) {
    assert(has_room(1));
    items_[size_++] = item;
  }
  void erase(uint32_t index) {
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
  }
  T &operator[](uint32_t index) { return items_[index]; }
  const T &operator[](uint32_t index) const { return items_[index]; }
  T *begin() { return items_.data(); }
  T *end() { return begin() + size_; }
  const T *begin() const { return items_.data(); }
  const T *end() const { return begin() + size_; }

private:
  std::array<T, capacity> items_;
  uint32_t size_ = 0;
};

// The operands of the tree at `root`, from left to right. It takes in each instruction of the same
// kind for which `is_inner` holds, as long as there is room.
template <uint32_t capacity, class IsInner>
SmallList<ChainOperand, capacity> flatten(const Shader &shader, Value root, IsInner is_inner) {
  const Op op = chain_op(shader, root);
  SmallList<ChainOperand, capacity> operands;
  operands.push_back({root});
  for (uint32_t i = 0; i < operands.size() && operands.has_room(1);) {
    const auto [v, is_negative] = operands[i];
    if (v != root &&
        (chain_op(shader, v) != op || shader.attrs(v) != shader.attrs(root) || !is_inner(v))) {
      ++i;
      continue;
    }
    const bool subtracts = shader.op(v) == Op::fsub || shader.op(v) == Op::isub;
    operands[i].value = shader.operand(v, 0);
    operands.push_back({shader.operand(v, 1), is_negative != subtracts});
    std::rotate(operands.begin() + i + 1, operands.end() - 1, operands.end());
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

// The instructions whose one user continues their chain, so that they are not its root.
inline ValueMap<bool> find_inner_links(const Shader &shader, const RewriteWalk &walk) {
  ValueMap<bool> is_inner(shader);
  for (const Value v : shader.walk()) {
    const Op op = walk.uses(v) != 0 ? chain_op(shader, v) : Op::none;
    for (uint32_t i = 0; i < 2 && op != Op::none; ++i) {
      const Value operand = shader.operand(v, i);
      is_inner[operand] = walk.uses(operand) == 1 && chain_op(shader, operand) == op &&
                          shader.attrs(operand) == shader.attrs(v);
    }
  }
  return is_inner;
}

} // namespace weft::opt
