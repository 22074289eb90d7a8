// Arithmetic and composites, with the bitcasts that SPIR-V's stricter rules on signedness call for.
#include "spirv/write/writer.h"

#include "support/fail.h"

#include <weft/op_properties.h>

#include <array>

namespace weft::spirv::write {

namespace {

constexpr std::array<Opcode, op_number_limit> opcodes = [] {
  std::array<Opcode, op_number_limit> table;
  const auto add = [&](spv::Op opcode, Op op, Form form) {
    Opcode &row = table[static_cast<size_t>(op)];
    if (row.form == Form::none && form != Form::legacy && form != Form::swapped)
      row = {opcode, form};
  };
#define WEFT_SPV_OP(opcode, op, form) add(spv::opcode, Op::op, Form::form);
#include "spirv/opcodes.def"

#undef WEFT_SPV_OP
  return table;
}();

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
    return Signs::all_unsigned;
  case Op::f2u:
  case Op::u2u:
    return Signs::result_unsigned;
  case Op::set_mesh_outputs:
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

Type unsigned_form(Type type) { return type.is_integer() ? type.with_kind(Kind::uint) : type; }

struct Extended {
  InstructionSet set;
  uint32_t number;
};

std::optional<Extended> extended_form(Op op) {
  if (const auto number = to_spirv(glsl_ops, op))
    return Extended{InstructionSet::glsl, word(*number)};
  if (const auto number = to_spirv(amd_gcn_ops, op))
    return Extended{InstructionSet::gcn, word(*number)};
  if (const auto number = to_spirv(amd_ballot_ops, op))
    return Extended{InstructionSet::ballot, word(*number)};
  if (const auto number = to_spirv(amd_vertex_ops, op))
    return Extended{InstructionSet::vertex, word(*number)};
  if (const auto number = to_spirv(amd_trinary_ops, op))
    return Extended{InstructionSet::trinary, word(*number)};
  return std::nullopt;
}

void check_parts(const Shader &shader, Operands parts) {
  for (const Value part : parts) {
    const Type type = shader.type(part);
    if (type.is_pointer() && type.storage() != Storage::physical)
      unsupported("SPIR-V cannot put a descriptor or a logical pointer into a composite");
  }
}

} // namespace

Opcode opcode_of(Op op) { return opcodes[static_cast<size_t>(op)]; }

Id Writer::recast(Id value, Type from, Type to) {
  const Id type = types_.type(to);
  if (types_.type(from) == type)
    return value;
  // spirv-val takes a cast of a pointer for arithmetic on all that it points to.
  for (const Type end : {from, to})
    types_.compute_with(end.is_pointer() ? shader_.pointee(end) : end);
  return emit(spv::OpBitcast, type, {value});
}

Id Writer::as_type(Value v, Type type) {
  const Type own = shader_.type(v);
  if (own == type || !shader_.is(v, Trait::global) || own.components() != type.components())
    return recast(id(v), own, type);
  Vec<Value> parts(context_);
  for (uint32_t i = 0; i < type.components(); ++i)
    parts.push_back(shader_.constant(type.component(), shader_.constant_bits(v, i).value_or(0)));
  return id(type.is_scalar() ? parts[0] : shader_.composite(type, parts));
}

Id Writer::as_unsigned(Value v) {
  const Type type = shader_.type(v);
  return type.is_integer() ? as_type(v, unsigned_form(type)) : id(v);
}

Id Writer::extended(InstructionSet set, uint32_t number, Id type, WordList operands) {
  if (set == InstructionSet::glsl)
    module_.need(Group::glsl, number);
  const Id result = module_.new_id();
  module_.add(Section::code, spv::OpExtInst, {type, result, module_.import(set), number}, operands);
  return result;
}

// Between two types that differ only in layout. Before 1.4 that goes part by part.
Id Writer::relayout(Id value, Type from, Layout from_layout, Type to, Layout to_layout) {
  const Id type = types_.type(to, to_layout);
  if (types_.type(from, from_layout) == type)
    return value;
  if (module_.version() >= version_1(4))
    return emit(spv::OpCopyLogical, type, {value});
  Vec<Id> parts(context_);
  for (uint32_t i = 0; i < shader_.child_count(to); ++i) {
    if (expansion_budget_-- == 0)
      over_limit(context_.limits.instructions, "instructions", "instructions");
    const Type child = shader_.child_type(from, i);
    const Id part = emit(spv::OpCompositeExtract, types_.type(child, from_layout), {value, i});
    parts.push_back(relayout(part, child, from_layout, shader_.child_type(to, i), to_layout));
  }
  return emit(spv::OpCompositeConstruct, type, parts);
}

// Before 1.4, OpSelect needs a condition for each component, and takes no aggregate.
Id Writer::write_select(Type type, Id condition, Type condition_type, Id a, Id b) {
  if (type == types::address)
    type = types::u32.vector(2);
  const bool is_old = module_.version() < version_1(4);
  if (is_old && type.is_vector() && condition_type.is_scalar()) {
    const Vec<Id> copies(context_, type.components(), condition);
    condition = emit(spv::OpCompositeConstruct, types::boolean.vector(type.components()), copies);
  }
  if (!is_old || !type.is_aggregate())
    return emit(spv::OpSelect, type, {condition, a, b});
  Vec<Id> parts(context_);
  for (uint32_t i = 0; i < shader_.child_count(type); ++i) {
    if (expansion_budget_-- == 0)
      over_limit(context_.limits.instructions, "instructions", "instructions");
    const Type child = shader_.child_type(type, i);
    const Id if_true = emit(spv::OpCompositeExtract, child, {a, i});
    const Id if_false = emit(spv::OpCompositeExtract, child, {b, i});
    parts.push_back(write_select(child, condition, condition_type, if_true, if_false));
  }
  return emit(spv::OpCompositeConstruct, type, parts);
}

bool Writer::write_composite(Value v) {
  const Operands operands = shader_.operands(v);
  const Type type = shader_.type(v);
  const Type first = operands.empty() ? Type{} : shader_.type(operands[0]);
  Id result = 0;
  switch (shader_.op(v)) {
  case Op::construct:
  case Op::cmat_splat:
    check_parts(shader_, operands);
    define(v, spv::OpCompositeConstruct, ids(operands));
    return true;
  case Op::extract:
  case Op::cmat_extract:
    define(v, spv::OpCompositeExtract, {id(operands[0]), shader_.get(v, attr::index)});
    return true;
  case Op::insert:
  case Op::cmat_insert:
    check_parts(shader_, operands);
    define(v, spv::OpCompositeInsert,
           {id(operands[1]), id(operands[0]), shader_.get(v, attr::index)});
    return true;
  case Op::shuffle: {
    const Lanes lanes = shader_.get(v, attr::lanes);
    const Id list[] = {
        id(operands[0]), id(operands[operands.size() - 1]), lanes[0], lanes[1], lanes[2], lanes[3]};
    define(v, spv::OpVectorShuffle, {list, list + 2 + type.components()});
    return true;
  }
  case Op::select: {
    check_mergeable(type);
    note_choice(v, operands[1]);
    note_choice(v, operands[2]);
    const Vec<Id> list = ids(operands);
    result = finish_value(v, write_select(type, list[0], first, list[1], list[2]));
    break;
  }
  case Op::copy_logical:
    result = relayout(id(operands[0]), first, Layout::kept, type, Layout::kept);
    break;
  case Op::bitcast:
    result = recast(id(operands[0]), first, type);
    if (result != id(operands[0]))
      finish_value(v, result);
    break;
  default:
    return false;
  }
  ids_[v] = result;
  return true;
}

// The IR has an op for each half of the instructions that give a structure.
void Writer::write_part_of_pair(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  const Type type = shader_.type(v);
  const Type input = shader_.type(operands[0]);
  if (op == Op::modf_fraction) {
    const Id pair = extended(InstructionSet::glsl, GLSLstd450ModfStruct, types_.pair(type, type),
                             {id(operands[0])});
    return define(v, spv::OpCompositeExtract, {pair, 0});
  }
  if (input.is_float()) {
    const Type exponent = types::i32.vector(type.components()); // no other width is allowed
    const Id pair = extended(InstructionSet::glsl, GLSLstd450FrexpStruct,
                             types_.pair(input, exponent), {id(operands[0])});
    if (op == Op::frexp_significand)
      return define(v, spv::OpCompositeExtract, {pair, 0});
    const Id wide = finish_value(v, emit(spv::OpCompositeExtract, exponent, {pair, 1}));
    ids_[v] = convert_texel(wide, exponent, type, Texel::sint);
    return;
  }
  const spv::Op opcode = op == Op::uadd_carry    ? spv::OpIAddCarry
                         : op == Op::usub_borrow ? spv::OpISubBorrow
                         : op == Op::umul_high   ? spv::OpUMulExtended
                                                 : spv::OpSMulExtended;
  const Type part = op == Op::smul_high ? type : unsigned_form(type);
  const Id pair_type = types_.pair(part, part);
  const Id pair = emit(opcode, pair_type, {as_type(operands[0], part), as_type(operands[1], part)});
  ids_[v] = recast(finish_value(v, emit(spv::OpCompositeExtract, part, {pair, 1})), part, type);
}

void Writer::write_integer_dot(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  const Type input = shader_.type(operands[0]);
  const Type first = op == Op::udot ? unsigned_form(input) : input;
  const Type result = op == Op::udot ? unsigned_form(shader_.type(v)) : shader_.type(v);
  Vec<Id> list(context_);
  list.push_back(as_type(operands[0], first));
  list.push_back(as_type(operands[1], op == Op::sudot ? unsigned_form(input) : first));
  if (operands.size() == 3)
    list.push_back(as_type(operands[2], result));
  if (input.is_scalar())
    list.push_back(spv::PackedVectorFormatPackedVectorFormat4x8Bit);
  module_.need(input.is_scalar() ? spv::CapabilityDotProductInput4x8BitPacked
               : input.width() == 8 && input.components() == 4
                   ? spv::CapabilityDotProductInput4x8Bit
                   : spv::CapabilityDotProductInputAll);
  constexpr spv::Op forms[][2] = {{spv::OpSDot, spv::OpSDotAccSat},
                                  {spv::OpUDot, spv::OpUDotAccSat},
                                  {spv::OpSUDot, spv::OpSUDotAccSat}};
  const spv::Op opcode = forms[word(op) - word(Op::sdot)][operands.size() - 2];
  ids_[v] = recast(finish_value(v, emit(opcode, result, list)), result, shader_.type(v));
}

// What is not the one instruction that the tables give.
bool Writer::write_arithmetic(Value v) {
  const Operands operands = shader_.operands(v);
  const Type type = shader_.type(v);
  const Type first = operands.empty() ? Type{} : shader_.type(operands[0]);
  const auto same_as = [&](Value operand) {
    const Id value = as_type(operand, type);
    ids_[v] = value;
    return true;
  };
  switch (shader_.op(v)) {
  case Op::modf_fraction:
  case Op::frexp_significand:
  case Op::frexp_exponent:
  case Op::uadd_carry:
  case Op::usub_borrow:
  case Op::smul_high:
  case Op::umul_high:
    write_part_of_pair(v);
    return true;
  case Op::sdot:
  case Op::udot:
  case Op::sudot:
    write_integer_dot(v);
    return true;
  case Op::fdot:
  case Op::fscale:
    if (first.is(Kind::bfloat) && shader_.op(v) == Op::fdot)
      module_.need(spv::CapabilityBFloat16DotProductKHR);
    if (first.is_scalar())
      define(v, spv::OpFMul, ids(operands));
    return first.is_scalar();
  case Op::any:
  case Op::all:
  case Op::extract_dynamic:
    return first.is_scalar() && same_as(operands[0]);
  case Op::insert_dynamic:
    return first.is_scalar() && same_as(operands[1]);
  case Op::f2f:
    return first == type && same_as(operands[0]);
  case Op::s2s:
  case Op::u2u:
    return first.width() == type.width() && same_as(operands[0]);
  case Op::f2s:
  case Op::f2u:
    if (shader_.get(v, attr::saturate))
      unsupported("Vulkan has no saturating conversion to an integer");
    return false;
  default:
    return false;
  }
}

// Adds the operands of `v` as SPIR-V wants them, and returns the type that it wants of the result.
Type Writer::operands_with_signs(Value v, Vec<Id> &list) {
  const Op op = shader_.op(v);
  const Signs signs = signs_of(op);
  const Type type = shader_.type(v);
  uint32_t index = 0;
  for (const Value operand : shader_.operands(v)) {
    const bool is_value = index == 0 || (index == 1 && op == Op::bitfield_insert);
    if (signs == Signs::like_result || (signs == Signs::first_like_result && is_value))
      list.push_back(as_type(operand, type));
    else if (signs == Signs::all_unsigned || signs == Signs::operands_unsigned ||
             (signs == Signs::selector_unsigned && !is_value))
      list.push_back(as_unsigned(operand));
    else
      list.push_back(id(operand));
    ++index;
  }
  return signs == Signs::all_unsigned || signs == Signs::result_unsigned ? unsigned_form(type)
                                                                         : type;
}

void Writer::write_mapped(Value v, Opcode how) {
  Vec<Id> list(context_);
  if (how.form == Form::subgroup)
    list.push_back(scope_id(Scope::subgroup));
  const Type result = operands_with_signs(v, list);
  if (how.form == Form::intersection)
    list.push_back(types_.u32(word(shader_.get(v, attr::committed))));
  if (!result)
    return emit_void(how.opcode, list);
  Id value = 0;
  if (how.form != Form::none)
    value = emit(how.opcode, result, list);
  else if (const std::optional<Extended> form = extended_form(shader_.op(v)))
    value = extended(form->set, form->number, types_.type(result), list);
  ids_[v] = recast(finish_value(v, value), result, shader_.type(v));
}

void Writer::write_plain(Value v) {
  if (write_composite(v) || write_arithmetic(v))
    return;
  const Op op = shader_.op(v);
  if (opcode_of(op).form == Form::none && !extended_form(op))
    unsupported("SPIR-V has no such instruction; it is for a driver's back end");
  write_mapped(v, opcode_of(op));
}

} // namespace weft::spirv::write
