// Replaces each scalar operation that the back end lacks by ones that it has.
//
//   %2 = fdiv %0, %1    ->    %3 = frcp %1;  %2 = fmul %0, %3
//
// A lowering may use any op at any width, since what it makes is lowered in turn. So a 64-bit
// division becomes 64-bit products, those become 32-bit high products, and those become plain ones,
// each step only if the back end needs it. A value keeps its type: a lowering takes its operands
// apart and puts its result together again, and simplify() cancels the two where they meet.
//
// What has no lowering stays, for check_ops() to refuse.
#include "lower/alu/lower_alu.h"

#include "lower/lower_each.h"

#include <weft/driver.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/rules.h>

namespace weft {

namespace {

using namespace alu_lowering;

// The three derivatives along one axis, or the three widths.
struct Derivatives {
  Op plain, fine, coarse;
};
constexpr Derivatives along_x = {Op::ddx, Op::ddx_fine, Op::ddx_coarse};
constexpr Derivatives along_y = {Op::ddy, Op::ddy_fine, Op::ddy_coarse};
constexpr Derivatives widths = {Op::fwidth, Op::fwidth_fine, Op::fwidth_coarse};

class AluLowerer {
public:
  AluLowerer(Shader &shader, const PipelineOptions &options)
      : shader_(shader), b_(shader), ops_(back_end_ops(options)),
        address_pairs_(back_end_of(options).memory.address_pairs), pipeline_(options),
        old_bound_(shader.value_bound()), options_(options_for(ops_)) {}

  bool run() {
    const bool has_other_widths = shader_.may_have_width(8 | 16 | 64);
    if (!has_other_widths && !shader_.op_counts().any([&](Op op) { return may_lower(op); }))
      return false;
    const bool resized = has_other_widths && resize_control_flow(shader_, ops_);
    return lower_each(b_, [&](Value v) { return lower(v); }) || resized;
  }

private:
  // In a shader that has only booleans and 32-bit numbers.
  bool may_lower(Op op) const {
    return is_listable(op) && (!ops_.covers(shader_, op) || is_in(op, OpFamily::dot));
  }

  bool lower(Value v) {
    const Op op = shader_.op(v);
    if (takes_global_address(op))
      return split_address(v);
    if (op == Op::u2u || op == Op::s2s)
      return shader_.type(v).is_scalar() && lower_integer_conversion(v);
    if (is_native(v) || !is_listable(op) || is_kept_function(v))
      return false;
    if (op == Op::assume || op == Op::prefetch || op == Op::expect) { // hints
      shader_.replace(v, op == Op::expect ? shader_.operand(v, 0) : Value{});
      return true;
    }
    if (is_componentwise(op) || is_derivative(op) || op == Op::select) {
      if (!shader_.type(v).is_scalar())
        return false;
    } else if (!shader_.is(v, Trait::alu)) {
      return false;
    }
    return lower_arithmetic(v);
  }

  // A caller who skips expand_functions() gets to see the shader's own functions.
  bool is_kept_function(Value v) const {
    return v.id < old_bound_ && !generic_ops.has(shader_.op(v)) &&
           driver_options(pipeline_).follow_back_end &&
           !is_enabled(pipeline_, "expand_functions").value();
  }

  // A native dot product takes packed words. Narrow vectors exist only beside narrow arithmetic.
  bool is_native(Value v) const {
    if (!ops_.has(shader_, v))
      return false;
    const Op op = shader_.op(v);
    if (op != Op::bitcast && !is_in(op, OpFamily::dot))
      return true;
    const Type from = shader_.type(shader_.operand(v, 0));
    const Type vector = from.is_vector() ? from : shader_.type(v);
    return !vector.is_vector() ||
           (op == Op::bitcast &&
            (!is_narrow(vector) || ops_.has(Op::iadd, types::u32.with_width(vector.width()))));
  }

  bool split_address(Value access) {
    const Value address = shader_.operand(access, 0);
    if (!address_pairs_ || shader_.type(address).is_vector())
      return false;
    shader_.set_operand(access, 0, b_.bitcast(address, types::u32.vector(2)));
    return true;
  }

  bool lower_integer_conversion(Value v) {
    const Type from = shader_.type(shader_.operand(v, 0));
    const bool has_it = ops_.has(shader_, v);
    if (is_narrow(from) || is_narrow(shader_.type(v))) {
      const bool keeps_it = has_it && (!is_narrow(from) || ops_.has(Op::iadd, from));
      return !keeps_it && replace(v, lower_narrow_conversion(b_, v, has_it));
    }
    if (from.width() == shader_.type(v).width())
      return !has_it && replace(v, b_.bitcast(shader_.operand(v, 0), shader_.type(v)));
    return !has_it && apply(pair_rules(), v);
  }

  bool lower_arithmetic(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::bitcast)
      return replace(v, lower_packing_bitcast(b_, v));
    if (op == Op::f2f)
      return replace(v, lower_small_float_conversion(b_, v));
    if (op == Op::fma_fused)
      return replace(v, lower_fused_multiply_add(b_, v));
    if (is_in(op, OpFamily::dot))
      return replace(v, lower_integer_dot(b_, v));
    if (replace(v, resize_counts(b_, v)) || apply(narrow_integer_rules(), v) ||
        apply(narrow_float_rules(), v))
      return true;
    // With no arithmetic of its width, the op is widened once, and not each step of its formula.
    if (!has_arithmetic_for(v) && replace(v, widen(b_, v)))
      return true;
    if (is_derivative(op) ? replace(v, lower_derivative(v))
                          : apply(pair_rules(), v) || apply(integer_rules(), v) ||
                                apply(float_rules(), v) || expand(v))
      return true;
    return replace(v, widen(b_, v));
  }

  // These rules ask whether their root is native by its result alone, and it is known not to be.
  bool expand(Value v) {
    return static_cast<bool>(pattern::apply_first_rule(shader_, v, expansion_rules()));
  }

  bool has_arithmetic_for(Value v) const {
    const Type type = shader_.type(shader_.operand(v, shader_.op(v) == Op::select ? 1 : 0));
    return ops_.has(type.is_float() ? Op::fadd : Op::iadd, type);
  }

  // Vulkan lets a plain derivative or a coarse one be fine.
  Value lower_derivative(Value v) {
    const Op op = shader_.op(v);
    const Attrs attrs = shader_.attrs(v);
    const auto derive = [&](Op which) { return b_.alu(which, {shader_.operand(v, 0)}, attrs); };
    for (const auto kind : {&Derivatives::plain, &Derivatives::fine, &Derivatives::coarse}) {
      if (op == widths.*kind)
        return b_.alu(Op::fadd,
                      {b_.alu(Op::fabs, {derive(along_x.*kind)}, attrs),
                       b_.alu(Op::fabs, {derive(along_y.*kind)}, attrs)},
                      attrs);
    }
    for (const Derivatives &axis : {along_x, along_y}) {
      if (op == axis.plain || op == axis.coarse)
        return derive(axis.fine);
    }
    return {};
  }

  bool apply(const pattern::RuleTable &table, Value v) {
    return static_cast<bool>(pattern::apply_first_rule(shader_, v, table, options_));
  }
  bool replace(Value v, Value replacement) { return replace_if_any(shader_, v, replacement); }

  Shader &shader_;
  Builder b_;
  NativeOps ops_;
  bool address_pairs_;
  const PipelineOptions &pipeline_;
  uint32_t old_bound_;
  pattern::RewriteOptions options_;
};

} // namespace

Result<bool> pass::lower_alu(Shader &shader, const PipelineOptions &options) {
  return AluLowerer(shader, options).run();
}

} // namespace weft
