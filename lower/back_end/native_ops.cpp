// Whether a back end's list of ops covers an instruction, and the list that the passes follow.
#include "lower/back_end/op_list.h"

#include <weft/driver.h>
#include <weft/op_properties.h>

namespace weft {

namespace {

// Whether the op gives one lane another's value, or compares or combines the values of lanes.
bool exchanges_values(Op op) {
  return is_subgroup_op(op) &&
         (op == Op::vote_equal || op == Op::partition || gives_type_of_operand(op));
}

NativeOps with_native_functions(NativeOps ops, const PipelineOptions &options) {
  for (const Op op : driver_options(options).native_functions) {
    if (!is_driver_op(op))
      ops.set({op});
  }
  return ops;
}

constexpr NativeOps list_generic_ops() {
  using enum Op;
  NativeOps ops;
#define WEFT_OP(number, name, ...) ops.set({name}, is_listable(name) ? every<Width> : Set<Width>());
#include <weft/ops.def>
#undef WEFT_OP
  ops.set({kill_if, terminate_if, demote_if}, {});
  ops.set({frcp,
           fsat,
           fscale,
           frem,
           fmod,
           fsign,
           ceil,
           fround,
           fract,
           modf_fraction,
           radians,
           degrees,
           tan,
           asin,
           acos,
           atan,
           atan2,
           sinh,
           cosh,
           tanh,
           asinh,
           acosh,
           atanh,
           exp,
           log,
           pow,
           frexp_significand,
           frexp_exponent,
           ldexp,
           step,
           fclamp,
           nclamp,
           mix,
           smoothstep,
           fmid3,
           normalize,
           reflect,
           refract,
           face_forward,
           length,
           distance,
           cross,
           iabs,
           isign,
           sclamp,
           uclamp,
           smid3,
           umid3,
           smod,
           uadd_carry,
           usub_borrow,
           bitfield_insert,
           bitfield_sextract,
           bitfield_uextract,
           pack_snorm4x8,
           pack_unorm4x8,
           pack_snorm2x16,
           pack_unorm2x16,
           unpack_snorm4x8,
           unpack_unorm4x8,
           unpack_snorm2x16,
           unpack_unorm2x16},
          {});
  return ops;
}

} // namespace

constexpr NativeOps generic_ops = list_generic_ops();

bool NativeOps::has_widths_of(const Shader &shader, Value v) const {
  const Op op = shader.op(v);
  const Set<Width> listed = (*this)[op];
  if (listed.empty())
    return false;
  if (exchanges_values(op) || is_derivative(op) || op == Op::expect)
    return has(op, shader.type(shader.operand(v, 0)));
  if (!shader.is(v, Trait::alu))
    return true;
  const auto fits = [&](Value value) {
    const Type type = shader.type(value);
    return !type.is_plain() || type.is_bool() ||
           listed.has(width_of(op == Op::bitcast ? type.with_kind(Kind::uint) : type));
  };
  for (const Value operand : shader.operands(v)) {
    if (!fits(operand))
      return false;
  }
  return fits(v);
}

const BackEnd &back_end_of(const PipelineOptions &options) {
  static constexpr BackEnd generic;
  return options.target != nullptr ? options.target->back_end : generic;
}

NativeOps back_end_ops(const PipelineOptions &options) {
  const BackEnd &back_end = back_end_of(options);
  NativeOps ops = with_native_functions(back_end.ops, options);
  if (back_end.masks) // on which logic is that of integers
    ops.set({Op::band, Op::bor, Op::bnot, Op::beq, Op::bne});
  return ops;
}

NativeOps native_ops(const PipelineOptions &options) {
  return driver_options(options).follow_back_end ? back_end_ops(options)
                                                 : with_native_functions(generic_ops, options);
}

} // namespace weft
