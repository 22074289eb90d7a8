// Combines scalar instructions into fewer or cheaper ones, like LLVM's InstCombine.
//
//   %a = iand %x, 255                      %a = iand %x, 255
//   %b = umin %a, 1000             ->      %c = umul_high %a, 0x55555556
//   %c = udiv %b, 3
//
// One forward walk tries these on each instruction, and goes on with whatever they make:
//
//   weft/ranges.h            a value that can be only one number, or only one of its operands
//   weft/rules.h             the tables of rewrite rules
//   selects.h                arithmetic that moves into a select or out of it
//   constant_division.h      multiplications in place of divisions
//
// rewrite_walk.h refuses a rewrite that would make the code larger, so a rule need not ask what
// else uses the instructions that it matches.
#include "opt/arithmetic/constant_division.h"
#include "opt/arithmetic/rewrite_walk.h"
#include "opt/arithmetic/selects.h"

#include <weft/driver.h>
#include <weft/effects.h>
#include <weft/passes.h>
#include <weft/ranges.h>
#include <weft/rules.h>

namespace weft {

namespace {

class Combiner {
public:
  Combiner(Shader &shader, const NativeOps &ops)
      : shader_(shader), walk_(shader, ops, opt::RewriteWalk::Numbering::from_start),
        ranges_(shader) {
    options_.allow_inexact = true;
    options_.user = this;
    options_.is_native = [](void *self, Op op, Type type) {
      return static_cast<Combiner *>(self)->walk_.ops().has(op, type);
    };
    options_.range_of = [](void *self, const Shader &, Value v) {
      return static_cast<Combiner *>(self)->ranges_[v];
    };
    options_.accept = [](void *user, Value root, Value result) {
      auto &self = *static_cast<Combiner *>(user);
      return self.walk_.accept(result, self.shader_.op(root) == Op::fdiv ? division_surcharge : 0);
    };
  }

  bool run() {
    return walk_.run([&](Value v) { visit(v); },
                     [&](Value v) {
                       if (!shader_.is(v, Trait::alu))
                         ranges_.visit(v);
                     });
  }

private:
  // A float division is counted as one op, but hardware takes a reciprocal and a product.
  static constexpr int division_surcharge = 1;

  void visit(Value v) {
    const bool has_new_operands = put_in_known_operands(v);
    if (shader_.op(v) == Op::if_)
      return simplify_condition(v);
    if (takes_buffer_slot(shader_.op(v)) || takes_offset_only(shader_.op(v)))
      return read_offset_past_cast(v);
    if (!shader_.is(v, Trait::alu) || !shader_.type(v).is_scalar() || unify_signedness(v))
      return;
    if (has_new_operands && walk_.offer(walk_.builder().copy(v))) // it may fold now
      return;
    ranges_.visit(v);
    if ((ranges_.is_bounded(v) && walk_.offer(decided_by_ranges(v))) || apply_rules(v))
      return;
    if (is_in(shader_.op(v), OpFamily::division))
      walk_.offer(opt::divide_by_constant(walk_, v, ranges_), opt::most_division_steps);
    else if (!share_reciprocal(v))
      opt::combine_with_selects(walk_, v);
  }

  // Where the back end has a division, lower_alu() does not do this.
  //
  //   x / w;  y / w    ->    r = 1 / w;  x * r;  y * r
  bool share_reciprocal(Value v) {
    if (shader_.op(v) != Op::fdiv || !walk_.ops().has(shader_, v) ||
        !allows_fast_math(shader_, v, FastMath::reciprocal))
      return false;
    if (!divisions_by_) {
      divisions_by_.emplace(shader_);
      for (const Value other : shader_.walk()) {
        if (shader_.op(other) == Op::fdiv)
          ++(*divisions_by_)[shader_.operand(other, 1)];
      }
    }
    const Type type = shader_.type(v);
    const Value one = walk_.builder().real(type, 1);
    const Value dividend = shader_.operand(v, 0);
    const Value divisor = shader_.operand(v, 1);
    if (dividend == one || (*divisions_by_)[divisor] < 2)
      return false;
    const Value reciprocal = walk_.emit(Op::fdiv, type, {one, divisor}, shader_.attrs(v));
    return walk_.offer(walk_.emit(Op::fmul, type, {dividend, reciprocal}, shader_.attrs(v)),
                       division_surcharge);
  }

  // A branch may have shown what an operand is. An integer argument stays, since the other jumps to
  // its param may well pass the same value.
  bool put_in_known_operands(Value v) {
    bool changed = false;
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value operand = shader_.operand(v, i);
      const std::optional<uint64_t> bits = ranges_.constant(operand);
      if (bits && shader_.op(v) != Op::case_ &&
          (!receiver_of(shader_, v) || shader_.type(operand).is_bool())) {
        walk_.set_operand(v, i, shader_.constant(shader_.type(operand), *bits));
        changed = true;
      }
    }
    return changed;
  }

  //   if p { A } else { unreachable }    ->    if true { A } else { unreachable }
  //   if !p { A } else { B }             ->    if p { B } else { A }
  void simplify_condition(Value branch) {
    const Value condition = shader_.operand(branch, 0);
    for (const bool side : {true, false}) {
      if (shader_.op(arm_of(shader_, branch, side).first) == Op::unreachable &&
          !shader_.is_constant(condition))
        return walk_.set_operand(branch, 0, shader_.constant(types::boolean, side ? 0 : 1));
    }
    if (shader_.op(condition) != Op::bnot)
      return;
    walk_.set_operand(branch, 0, shader_.operand(condition, 0));
    const Arm first = arm_of(shader_, branch, true);
    const Arm second = arm_of(shader_, branch, false);
    shader_.move_before(second.opener, second.first, second.last);
    shader_.move_before(shader_.end_of(branch), first.first, first.last);
  }

  Value without_sign_cast(Value v) const {
    const Value from = shader_.op(v) == Op::bitcast ? shader_.operand(v, 0) : v;
    return shader_.type(from).is_integer() && shader_.type(from).is_scalar() ? from : v;
  }

  void read_offset_past_cast(Value access) {
    const uint32_t index = takes_buffer_slot(shader_.op(access)) ? 1 : 0;
    const Value offset =
        shader_.op(access) != Op::buffer_size ? shader_.operand(access, index) : Value{};
    if (offset && without_sign_cast(offset) != offset)
      walk_.set_operand(access, index, without_sign_cast(offset));
  }

  // The op decides signedness, so a cast between signed and unsigned only hides that two values are
  // equal. An instruction reads past such casts. It is unsigned, and so are its constants, if any
  // other operand is. RelaxedPrecision has a range that depends on the sign, and keeps its types.
  bool unify_signedness(Value v) {
    const Operands old = shader_.operands(v);
    if (!is_componentwise(shader_.op(v)) || !shader_.type(old[0]).is_integer() ||
        shader_.get(v, attr::relaxed))
      return false;
    Value operands[4];
    Kind kind = Kind::sint;
    for (uint32_t i = 0; i < old.size(); ++i) {
      operands[i] = without_sign_cast(old[i]);
      if (!shader_.is_constant(operands[i]) && shader_.type(operands[i]).is(Kind::uint))
        kind = Kind::uint;
    }
    const Type type = shader_.type(v);
    const Type unified = type.is_integer() ? type.with_kind(kind) : type;
    bool is_same = unified == type;
    for (uint32_t i = 0; i < old.size(); ++i) {
      const Type given = shader_.type(operands[i]);
      if (shader_.op(operands[i]) == Op::constant && !given.is(kind))
        operands[i] = shader_.constant(given.with_kind(kind), shader_.attrs(operands[i]).bits);
      is_same &= operands[i] == old[i];
    }
    if (is_same)
      return false;
    Builder &b = walk_.builder();
    return walk_.offer(b.bitcast(
        b.emit(shader_.op(v), unified, std::span(operands, old.size()), shader_.attrs(v)), type));
  }

  Value decided_by_ranges(Value v) {
    if (const std::optional<uint64_t> bits = ranges_.constant(v))
      return shader_.constant(shader_.type(v), *bits);
    const Operands operands = shader_.operands(v);
    for (uint32_t i = 0; i < 2 && operands.size() == 2; ++i) {
      if (always_gives(v, operands[i], operands[1 - i]))
        return walk_.builder().bitcast(operands[i], shader_.type(v));
    }
    return {};
  }

  // Whether `v`, whose operands these two are, equals the first of them.
  bool always_gives(Value v, Value chosen, Value other) const {
    const auto is_below = [&](Value a, Value b) {
      const Range low = ranges_[a];
      const Range high = ranges_[b];
      return !low.may_be_nan && !high.may_be_nan && low.highest <= high.lowest &&
             !shader_.has(Mode::denorm_flush_to_zero);
    };
    switch (shader_.op(v)) {
    case Op::iand:
      return shader_.op(other) == Op::constant &&
             (~ranges_[chosen].zero_bits & ~shader_.attrs(other).bits) == 0;
    case Op::smin:
      return ranges_[chosen].max <= ranges_[other].min;
    case Op::smax:
      return ranges_[chosen].min >= ranges_[other].max;
    case Op::umin:
      return ranges_[chosen].unsigned_max <= ranges_[other].unsigned_min;
    case Op::umax:
      return ranges_[chosen].unsigned_min >= ranges_[other].unsigned_max;
    case Op::fmin:
    case Op::nmin:
      return is_below(chosen, other);
    case Op::fmax:
    case Op::nmax:
      return is_below(other, chosen);
    default:
      return false;
    }
  }

  bool apply_rules(Value v) {
    return static_cast<bool>(pattern::apply_first_rule(shader_, v, tables_, options_));
  }

  Shader &shader_;
  opt::RewriteWalk walk_;
  Ranges ranges_;
  std::optional<ValueMap<uint32_t>> divisions_by_; // counted at the first division
  pattern::RewriteOptions options_;
  const pattern::RuleTable tables_[5] = {identity_rules(), algebra_rules(),
                                         integer_combining_rules(), float_combining_rules(),
                                         boolean_combining_rules()};
};

} // namespace

Result<bool> pass::combine_instructions(Shader &shader, const PipelineOptions &options) {
  return Combiner(shader, native_ops(options)).run();
}

} // namespace weft
