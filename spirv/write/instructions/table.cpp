// Writes the ops that are one SPIR-V instruction, with the bitcasts that SPIR-V's stricter rules on
// signedness call for.
#include "spirv/write/instructions/families.h"

#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

// What SPIR-V asks of the signedness of an op's integers, where the IR asks nothing.
enum class Signs : uint8_t {
  any,
  like_result,       // every operand has the result's type
  first_like_result, // the first has; of `bitfield_insert`, the first two
  all_unsigned,      // the result and the operands
  result_unsigned,
  operands_unsigned,
  selector_unsigned, // the operand after the value
};

Signs signs_of(Op op) {
  switch (op) {
  case Op::bit_reverse:
  case Op::count_leading_zeros:
  case Op::count_trailing_zeros:
  case Op::sadd_sat:
  case Op::uadd_sat:
  case Op::ssub_sat:
  case Op::usub_sat:
  case Op::sabs_diff:
  case Op::uabs_diff:
  case Op::saverage:
  case Op::uaverage:
  case Op::saverage_rounded:
  case Op::uaverage_rounded:
  case Op::smul_32x16:
  case Op::umul_32x16:
  case Op::smid3:
  case Op::umid3:
    return Signs::like_result;
  case Op::bitfield_insert:
  case Op::bitfield_sextract:
  case Op::bitfield_uextract:
    return Signs::first_like_result;
  case Op::udiv:
  case Op::umod:
  case Op::ballot:
  case Op::inverse_ballot:
  case Op::ballot_bit:
  case Op::ballot_lsb:
  case Op::ballot_msb:
  case Op::partition:
  case Op::count_lanes_below:
  case Op::payload_count:
    return Signs::all_unsigned;
  case Op::f2u:
  case Op::u2u:
    return Signs::result_unsigned;
  case Op::set_mesh_outputs:
  case Op::write_packed_indices:
  case Op::execute_callable:
  case Op::report_intersection:
  case Op::acceleration_structure_at:
    return Signs::operands_unsigned;
  case Op::broadcast:
  case Op::quad_broadcast:
  case Op::subgroup_shuffle:
  case Op::subgroup_shuffle_xor:
  case Op::subgroup_shuffle_up:
  case Op::subgroup_shuffle_down:
  case Op::swizzle_quad_lanes:
  case Op::swizzle_masked_lanes:
    return Signs::selector_unsigned;
  default:
    return is_hit_op(op) ? Signs::operands_unsigned : Signs::any;
  }
}

// Adds the operands of `v` as SPIR-V wants them, and returns the type that it wants of the result.
Type add_operands(const Shader &shader, Values &values, Value v, Vec<Id> &list) {
  const Op op = shader.op(v);
  const Signs signs = signs_of(op);
  const Type type = shader.type(v);
  uint32_t index = 0;
  for (const Value operand : shader.operands(v)) {
    const bool is_value = index == 0 || (index == 1 && op == Op::bitfield_insert);
    if (signs == Signs::like_result || (signs == Signs::first_like_result && is_value))
      list.push_back(values.as_type(operand, type));
    else if (signs == Signs::all_unsigned || signs == Signs::operands_unsigned ||
             (signs == Signs::selector_unsigned && !is_value))
      list.push_back(values.as_unsigned(operand));
    else
      list.push_back(values.id(operand));
    ++index;
  }
  return signs == Signs::all_unsigned || signs == Signs::result_unsigned ? unsigned_form(type)
                                                                         : type;
}

} // namespace

void write_from_table(const Shader &shader, Types &types, Code &code, Values &values, Value v,
                      Opcode how) {
  const std::optional<ExtendedOpcode> extended =
      how.form == Form::none ? extended_opcode(shader.op(v)) : std::nullopt;
  if (how.form == Form::none && !extended)
    unsupported("SPIR-V has no such instruction; it is for a driver's back end");
  Vec<Id> list(shader.context());
  if (how.form == Form::subgroup)
    list.push_back(types.u32(spv::ScopeSubgroup));
  const Type result = add_operands(shader, values, v, list);
  if (how.form == Form::intersection)
    list.push_back(types.u32(word(shader.get(v, attr::committed))));
  if (!result)
    return code.emit_void(how.opcode, list);
  const Id value =
      extended ? code.emit_extended(extended->set, extended->number, types.type(result), list)
               : code.emit(how.opcode, result, list);
  values.bind(v, code.bitcast(values.decorate(v, value), result, shader.type(v)));
}

} // namespace weft::spirv::write
