// A table of algebraic identities that change no bit of a result, and the walk that applies them.
#include "lower/common.h"

#include <weft/driver.h>
#include <weft/fold.h>
#include <weft/numbers.h>

#include <algorithm>

namespace weft {

namespace {

enum class Leaf : uint8_t {
  none,
  value,    // anything
  constant, // any constant
  power,    // a constant power of two, the same in each component
  exponent, // in a result: that power's logarithm
  number,   // this number in each component
  minus_zero,
};

struct Node {
  Op op = Op::none;
  Leaf leaf = Leaf::none;
  int8_t number = 0; // the leaf's name or number, or the op's count of operands
};

// An expression in prefix order.
struct Pattern {
  Node nodes[6] = {};
  uint8_t size = 0;

  constexpr Pattern(Leaf leaf, int number) { add({Op::none, leaf, static_cast<int8_t>(number)}); }
  constexpr Pattern(int number) : Pattern(Leaf::number, number) {}
  template <class... Operands> constexpr Pattern(Op op, Operands... operands) {
    add({op, Leaf::none, sizeof...(operands)});
    for (const Pattern &operand : {Pattern(operands)...}) {
      for (uint8_t i = 0; i < operand.size; ++i)
        add(operand.nodes[i]);
    }
  }
  constexpr void add(Node node) { nodes[size++] = node; }
};

struct Identity {
  Pattern from;
  Pattern to;
  // Arithmetic flushes a denormal, and its absence does not.
  bool needs_denormals = false;
};

using enum Op;
using P = Pattern;
constexpr P a(Leaf::value, 0);
constexpr P b(Leaf::value, 1);
constexpr P c(Leaf::value, 2);
constexpr P k(Leaf::constant, 1);
constexpr P l(Leaf::constant, 2);
constexpr P two_to_n(Leaf::power, 1);
constexpr P n(Leaf::exponent, 1);
constexpr P minus_zero(Leaf::minus_zero, 0);

// Sorted by the op at the root. A commutative op matches either way round.
// clang-format off
constexpr Identity identities[] = {
    {P(select, c, a, a),                 a},
    {P(select, P(bnot, c), a, b),        P(select, c, b, a)},
    {P(fadd, a, minus_zero),             a, true},
    {P(fadd, a, P(fneg, b)),             P(fsub, a, b)},
    {P(fmul, a, 1),                      a, true},
    {P(fmul, a, -1),                     P(fneg, a), true},
    {P(fmul, P(fneg, a), P(fneg, b)),    P(fmul, a, b)},
    {P(fmul, P(fabs, a), P(fabs, a)),    P(fmul, a, a)},
    {P(fsub, a, 0),                      a, true},
    {P(fsub, a, P(fneg, b)),             P(fadd, a, b)},
    {P(fdiv, a, 1),                      a, true},
    {P(fneg, P(fneg, a)),                a},
    {P(iadd, a, 0),                      a},
    {P(iadd, a, P(ineg, b)),             P(isub, a, b)},
    {P(iadd, P(isub, a, b), b),          a},
    {P(iadd, P(iadd, a, k), l),          P(iadd, a, P(iadd, k, l))},
    {P(imul, a, 0),                      0},
    {P(imul, a, 1),                      a},
    {P(imul, a, -1),                     P(ineg, a)},
    {P(imul, P(imul, a, k), l),          P(imul, a, P(imul, k, l))},
    {P(imul, a, two_to_n),               P(shl, a, n)},
    {P(isub, a, 0),                      a},
    {P(isub, a, a),                      0},
    {P(isub, 0, a),                      P(ineg, a)},
    {P(isub, a, P(ineg, b)),             P(iadd, a, b)},
    {P(isub, P(iadd, a, b), a),          b},
    {P(isub, P(iadd, a, b), b),          a},
    {P(ineg, P(ineg, a)),                a},
    {P(sdiv, a, 1),                      a},
    {P(udiv, a, 1),                      a},
    {P(udiv, a, two_to_n),               P(ushr, a, n)},
    {P(umod, a, two_to_n),               P(iand, a, P(isub, two_to_n, 1))},
    {P(iand, a, 0),                      0},
    {P(iand, a, -1),                     a},
    {P(iand, a, a),                      a},
    {P(iand, P(iand, a, k), l),          P(iand, a, P(iand, k, l))},
    {P(ior, a, 0),                       a},
    {P(ior, a, -1),                      -1},
    {P(ior, a, a),                       a},
    {P(ixor, a, 0),                      a},
    {P(ixor, a, -1),                     P(inot, a)},
    {P(ixor, a, a),                      0},
    {P(inot, P(inot, a)),                a},
    {P(shl, a, 0),                       a},
    {P(sshr, a, 0),                      a},
    {P(ushr, a, 0),                      a},
    {P(ieq, a, a),                       1},
    {P(ieq, P(select, c, 1, 0), 0),      P(bnot, c)},
    {P(ine, a, a),                       0},
    {P(ine, P(select, c, 1, 0), 0),      c},
    {P(slt, a, a),                       0},
    {P(ult, a, a),                       0},
    {P(ult, a, 0),                       0},
    {P(ule, 0, a),                       1},
    {P(flt, P(fneg, a), P(fneg, b)),     P(flt, b, a)},
    {P(band, a, 0),                      0},
    {P(band, a, 1),                      a},
    {P(band, a, a),                      a},
    {P(bor, a, 0),                       a},
    {P(bor, a, 1),                       1},
    {P(bor, a, a),                       a},
    {P(beq, a, 1),                       a},
    {P(bne, a, 0),                       a},
    {P(bnot, P(bnot, a)),                a},
    {P(bnot, P(ieq, a, b)),              P(ine, a, b)},
    {P(bnot, P(ine, a, b)),              P(ieq, a, b)},
    {P(bnot, P(slt, a, b)),              P(sle, b, a)},
    {P(bnot, P(sle, a, b)),              P(slt, b, a)},
    {P(bnot, P(ult, a, b)),              P(ule, b, a)},
    {P(bnot, P(ule, a, b)),              P(ult, b, a)},
    {P(bnot, P(feq, a, b)),              P(fneu, a, b)},
    {P(bnot, P(fneu, a, b)),             P(feq, a, b)},
    {P(bnot, P(fltu, a, b)),             P(fle, b, a)},
    {P(bnot, P(fleu, a, b)),             P(flt, b, a)},
    {P(fabs, P(fabs, a)),                P(fabs, a)},
    {P(fabs, P(fneg, a)),                P(fabs, a)},
    {P(floor, P(floor, a)),              P(floor, a)},
    {P(floor, P(ftrunc, a)),             P(ftrunc, a)},
    {P(ftrunc, P(ftrunc, a)),            P(ftrunc, a)},
    {P(ftrunc, P(floor, a)),             P(floor, a)},
    {P(fmin, a, a),                      a, true},
    {P(fmin, P(fmin, a, b), b),          P(fmin, a, b)},
    {P(fmax, a, a),                      a, true},
    {P(fmax, P(fmax, a, b), b),          P(fmax, a, b)},
    {P(iabs, P(iabs, a)),                P(iabs, a)},
    {P(iabs, P(ineg, a)),                P(iabs, a)},
    {P(smin, a, a),                      a},
    {P(smax, a, a),                      a},
    {P(umin, a, a),                      a},
    {P(umin, a, 0),                      0},
    {P(umax, a, a),                      a},
    {P(umax, a, 0),                      a},
    {P(uadd_sat, a, 0),                  a},
    {P(usub_sat, a, 0),                  a},
};
// clang-format on

constexpr Op root_of(const Identity &identity) { return identity.from.nodes[0].op; }
static_assert(std::ranges::is_sorted(identities, {}, root_of));

class Rewriter {
public:
  explicit Rewriter(Shader &shader)
      : shader_(shader), b_(shader), flushes_(shader.has(Mode::denorm_flush_to_zero)) {}

  void run(Value &at) {
    // No identity undoes another, but a long chain could make one instruction costly.
    constexpr int most_steps = 4;
    for (const Value v : shader_.walk()) {
      at = v;
      Value now = v;
      for (int step = 0; now && step < most_steps; ++step)
        now = rewrite(now);
    }
  }

private:
  // What the leaves stand for, and the attributes that all matched instructions agree on.
  struct Match {
    const Node *next;
    Value leaves[3] = {};
    std::optional<Attrs> controls = {};
    bool relaxed = true;
  };

  // Returns the new instruction that took the place of `v`, if there is one.
  Value rewrite(Value v) {
    if (!shader_.is(v, Trait::alu) || !shader_.type(v).is_plain())
      return {};
    for (const Identity &identity :
         std::ranges::equal_range(identities, shader_.op(v), {}, root_of)) {
      Match match{identity.from.nodes};
      if ((identity.needs_denormals && flushes_) || !matches(match, v))
        continue;
      b_.before(v);
      const uint32_t first_new = shader_.value_bound();
      match.next = identity.to.nodes;
      const Value result = b_.bitcast(build(match, shader_.type(v)), shader_.type(v));
      shader_.replace(v, result);
      return result.id >= first_new ? result : Value{};
    }
    return {};
  }

  // The depth is that of the pattern.
  bool matches(Match &match, Value v) const {
    const Node node = *match.next++;
    if (node.leaf != Leaf::none)
      return matches_leaf(match, node, v);
    if (shader_.op(v) != node.op || !merge_attrs(match, v))
      return false;
    // A select with one condition for a whole vector does not have its condition's shape.
    if (node.op == select &&
        shader_.type(shader_.operand(v, 0)).components() != shader_.type(v).components())
      return false;
    const uint32_t orders = shader_.is(v, Trait::commutative) ? 2 : 1;
    for (uint32_t swap = 0; swap < orders; ++swap) {
      Match trial = match;
      bool all_match = true;
      for (int i = 0; all_match && i < node.number; ++i)
        all_match = matches(trial, shader_.operand(v, static_cast<uint32_t>(i) ^ swap));
      if (all_match) {
        match = trial;
        return true;
      }
    }
    return false;
  }

  bool merge_attrs(Match &match, Value v) const {
    Attrs attrs = float_attrs(shader_, v);
    match.relaxed &= attrs.get(attr::relaxed);
    attrs.set(attr::relaxed, false);
    if (!has_float_controls(shader_.op(v)))
      return true;
    return std::exchange(match.controls, attrs).value_or(attrs) == attrs;
  }

  std::optional<uint64_t> splat_bits(Value v) const {
    const std::optional<uint64_t> first = shader_.constant_bits(v);
    for (uint32_t i = 1; first && i < shader_.type(v).components(); ++i) {
      if (shader_.constant_bits(v, i) != first)
        return std::nullopt;
    }
    return first;
  }

  static uint64_t bits_of(Type type, double number) {
    return type.is_float()
               ? float_bits(type, number)
               : static_cast<uint64_t>(static_cast<int64_t>(number)) & width_mask(type.width());
  }

  bool matches_leaf(Match &match, Node node, Value v) const {
    if (node.leaf != Leaf::value) {
      if (!shader_.is_constant(v))
        return false;
      const std::optional<uint64_t> bits = splat_bits(v);
      if (node.leaf == Leaf::number || node.leaf == Leaf::minus_zero)
        return bits == bits_of(shader_.type(v), node.leaf == Leaf::number ? node.number : -0.0);
      if (node.leaf == Leaf::power && !std::has_single_bit(bits.value_or(0)))
        return false;
    }
    const Value earlier = std::exchange(match.leaves[node.number], v);
    return !earlier || earlier == v;
  }

  // A number, and an op's result, have the type of the whole. The depth is that of the pattern.
  Value build(Match &match, Type type) {
    const Node node = *match.next++;
    if (node.leaf == Leaf::number)
      return shader_.splat(type, bits_of(type, node.number));
    if (node.leaf == Leaf::exponent)
      return b_.integer(type, std::countr_zero(*splat_bits(match.leaves[node.number])));
    if (node.leaf != Leaf::none)
      return match.leaves[node.number];
    Value operands[3];
    for (int i = 0; i < node.number; ++i)
      operands[i] = build(match, type);
    const Attrs attrs = match.controls.value_or(Attrs{}) | attr::relaxed(match.relaxed);
    const Value v = b_.emit(node.op, type, std::span(operands, static_cast<size_t>(node.number)),
                            inherited(node.op, attrs));
    const Value folded = fold_constants(shader_, v, WhenUndefined::keep_instruction);
    if (folded)
      shader_.remove(v);
    return folded ? folded : v;
  }

  Shader &shader_;
  Builder b_;
  bool flushes_;
};

} // namespace

Result<> simplify_algebra(Shader &shader) {
  return run_on_entry_point(shader, [&](Value &at) { Rewriter(shader).run(at); });
}

} // namespace weft
