// The subgroup, ray-tracing, cooperative-matrix and other intrinsics that no table describes.
#include "spirv/write/writer.h"

#include "support/fail.h"

#include <weft/op_properties.h>

#include <spirv/unified1/NonSemanticDebugPrintf.h>

namespace weft::spirv::write {

namespace {

// What stood for the subgroup operations before SPIR-V 1.3.
constexpr spv::Op legacy_opcode(Op wanted) {
#define WEFT_SPV_OP(opcode, op, form)                                                              \
  if (Form::form == Form::legacy && Op::op == wanted)                                              \
    return spv::opcode;
#include "spirv/opcodes.def"

#undef WEFT_SPV_OP
  return spv::OpNop;
}

// The table has the core's rows first, bitwise before logical, and then AMD's.
spv::Op reduction_opcode(Reduction reduction, bool logical, bool legacy) {
  for (const auto &[opcode, ours] : reductions) {
    const bool is_logical =
        opcode >= spv::OpGroupNonUniformLogicalAnd && opcode <= spv::OpGroupNonUniformLogicalXor;
    const bool is_legacy =
        opcode >= spv::OpGroupIAddNonUniformAMD && opcode <= spv::OpGroupSMaxNonUniformAMD;
    if (ours == reduction && is_logical == logical && is_legacy == legacy)
      return opcode;
  }
  return spv::OpNop;
}

} // namespace

void Writer::write_reduction(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  const Reduction reduction = shader_.get(v, attr::reduction);
  const uint32_t cluster = op == Op::reduce ? shader_.get(v, attr::cluster) : 0;
  const bool partitioned = operands.size() == 2;
  if (partitioned && cluster != 0)
    unsupported("SPIR-V has no reduction over both clusters and partitions");
  const uint32_t kind = word(op) - word(Op::reduce); // reduce, inclusive, exclusive
  const Id scope = scope_id(Scope::subgroup);
  const Id value = id(operands[0]);
  const spv::Op opcode = reduction_opcode(reduction, shader_.type(v).is_bool(), false);
  if (partitioned) {
    module_.need(spv::CapabilityGroupNonUniformPartitionedEXT);
    return define(
        v, opcode,
        {scope, spv::GroupOperationPartitionedReduceEXT + kind, value, as_unsigned(operands[1])});
  }
  if (cluster != 0) {
    module_.need(spv::CapabilityGroupNonUniformClustered);
    return define(
        v, opcode,
        {scope, spv::GroupOperationClusteredReduce, value, types_.u32(1U << (cluster - 1))});
  }
  const spv::Op legacy = reduction_opcode(reduction, false, true);
  if (module_.version() < version_1(3) && legacy != spv::OpNop)
    return define(v, legacy, {scope, kind, value});
  module_.need(spv::CapabilityGroupNonUniformArithmetic);
  define(v, opcode, {scope, kind, value});
}

bool Writer::write_subgroup(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  if (module_.version() < version_1(3) && legacy_opcode(op) != spv::OpNop) {
    write_mapped(v, {legacy_opcode(op), Form::legacy});
    return true;
  }
  switch (op) {
  case Op::reduce:
  case Op::inclusive_scan:
  case Op::exclusive_scan:
    write_reduction(v);
    return true;
  case Op::ballot_count:
  case Op::ballot_count_inclusive:
  case Op::ballot_count_exclusive: {
    const Type count = shader_.type(v).with_kind(Kind::uint);
    const Id result = emit(
        spv::OpGroupNonUniformBallotBitCount, count,
        {scope_id(Scope::subgroup), word(op) - word(Op::ballot_count), as_unsigned(operands[0])});
    ids_[v] = recast(finish_value(v, result), count, shader_.type(v));
    return true;
  }
  case Op::quad_swap_horizontal:
  case Op::quad_swap_vertical:
  case Op::quad_swap_diagonal:
    define(v, spv::OpGroupNonUniformQuadSwap,
           {scope_id(Scope::subgroup), id(operands[0]),
            types_.u32(word(op) - word(Op::quad_swap_horizontal))});
    return true;
  case Op::subgroup_rotate: {
    const uint32_t cluster = shader_.get(v, attr::cluster);
    const Id list[] = {scope_id(Scope::subgroup), id(operands[0]), as_unsigned(operands[1]),
                       cluster != 0 ? types_.u32(1U << (cluster - 1)) : 0};
    define(v, spv::OpGroupNonUniformRotateKHR, {list, list + (cluster != 0 ? 4 : 3)});
    return true;
  }
  case Op::broadcast:
  case Op::quad_broadcast:
    if (shader_.is_constant(operands[1]) || module_.version() >= version_1(5))
      return false;
    // Until 1.5 only the extension's instruction takes a lane that is not a constant.
    if (op == Op::broadcast)
      write_mapped(v, {legacy_opcode(op), Form::legacy});
    else
      module_.need_version(version_1(5));
    return op == Op::broadcast;
  default:
    return false;
  }
}

// NV ray tracing names a payload by its location.
Id Writer::payload_location(Value pointer) {
  if (shader_.op(pointer) != Op::variable)
    unsupported("NV ray tracing needs a whole variable as its payload");
  return types_.u32(shader_.variable(pointer).decorations.get(Decoration::location));
}

void Writer::need_ray_flags(Value flags) {
  const uint64_t bits = shader_.constant_bits(flags).value_or(0);
  if ((bits & (spv::RayFlagsSkipTrianglesKHRMask | spv::RayFlagsSkipAABBsKHRMask)) != 0)
    module_.need(spv::CapabilityRayTraversalPrimitiveCullingKHR);
}

bool Writer::write_ray_tracing(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  const Opcode how = opcode_of(op);
  if (how.form == Form::columns) {
    const Type column = shader_.type(v);
    const Id whole = op == Op::ray_query_vertex || op == Op::hit_vertex
                         ? module_.intern(spv::OpTypeArray, 0, {type_of(v), types_.u32(3)}).id
                         : types_.type(Type::matrix(column, 4));
    const Id all = is_hit_op(op)
                       ? emit(how.opcode, whole, {id(operands[0])})
                       : emit(how.opcode, whole,
                              {id(operands[0]), types_.u32(word(shader_.get(v, attr::committed)))});
    define(v, spv::OpCompositeExtract, {all, shader_.get(v, attr::index)});
    return true;
  }
  if (shader_.has(Mode::nv_ray_tracing) && (op == Op::trace_ray || op == Op::execute_callable)) {
    Vec<Id> list = ids(operands.first(operands.size() - 1));
    list.push_back(payload_location(operands[operands.size() - 1]));
    emit_void(op == Op::trace_ray ? spv::OpTraceNV : spv::OpExecuteCallableNV, list);
    return true;
  }
  if (op == Op::trace_ray || op == Op::ray_query_initialize)
    need_ray_flags(operands[op == Op::trace_ray ? 1 : 2]);
  if (is_hit_op(op))
    module_.need(spv::CapabilityShaderInvocationReorderEXT);
  return false;
}

bool Writer::write_cooperative_matrix(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  Vec<Id> list(context_);
  switch (op) {
  case Op::cmat_load:
  case Op::cmat_store: {
    list = ids(operands.first(operands.size() - 1));
    list[0] = accessed_pointer(v);
    list.push_back(types_.u32(word(shader_.get(v, attr::column_major))));
    list.push_back(id(operands[operands.size() - 1]));
    memory_operands(v, operands[0], op == Op::cmat_store).append_to(list);
    define(v,
           op == Op::cmat_load ? spv::OpCooperativeMatrixLoadKHR : spv::OpCooperativeMatrixStoreKHR,
           list);
    return true;
  }
  case Op::cmat_multiply_add: {
    list = ids(operands);
    const uint32_t saturates =
        shader_.get(v, attr::saturate)
            ? word(spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask)
            : 0;
    // Set<MatrixSign> has the bits of SPIR-V's mask.
    if (const uint32_t mask = shader_.get(v, attr::signs).bits | saturates)
      list.push_back(mask);
    define(v, spv::OpCooperativeMatrixMulAddKHR, list);
    return true;
  }
  case Op::cmat_length:
    ids_[v] = recast(emit(spv::OpCooperativeMatrixLengthKHR, types::u32, {type_of(operands[0])}),
                     types::u32, shader_.type(v));
    return true;
  case Op::cmat_scale:
    define(v, spv::OpMatrixTimesScalar, ids(operands));
    return true;
  case Op::cmat_apply: {
    const Op operation = shader_.get(v, attr::operation);
    if (operation != Op::bitcast && opcode_of(operation).form != Form::direct)
      unsupported("SPIR-V cannot apply ", op_info(operation).name, " to a cooperative matrix");
    define(v, operation == Op::bitcast ? spv::OpBitcast : opcode_of(operation).opcode,
           ids(operands));
    return true;
  }
  default:
    return false;
  }
}

bool Writer::write_intrinsic(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  if (is_subgroup_op(op))
    return write_subgroup(v);
  if (is_ray_op(op))
    return write_ray_tracing(v);
  switch (op) {
  case Op::emit_vertex:
  case Op::end_primitive:
    if (shader_.get(v, attr::index) == 0)
      return false;
    emit_void(op == Op::emit_vertex ? spv::OpEmitStreamVertex : spv::OpEndStreamPrimitive,
              {types_.u32(shader_.get(v, attr::index))});
    return true;
  case Op::read_color_attachment: {
    Vec<Id> list = ids(operands);
    list[0] = load_descriptor(operands[0], false);
    define(v, spv::OpColorAttachmentReadEXT, list);
    return true;
  }
  case Op::residency:
    ids_[v] = recast(emit(spv::OpCompositeExtract, types::i32, {sparse_result_, 0}), types::i32,
                     shader_.type(v));
    return true;
  case Op::residency_and: { // a code is opaque, so the result is one of the two
    const Id first = as_type(operands[0], shader_.type(v));
    const Id resident = emit(spv::OpImageSparseTexelsResident, types::boolean, {first});
    define(v, spv::OpSelect, {resident, as_type(operands[1], shader_.type(v)), first});
    return true;
  }
  case Op::read_clock: {
    const Type type = shader_.type(v).with_kind(Kind::uint);
    const bool of_device = shader_.get(v, attr::scope) == Scope::device;
    const Id scope = types_.u32(of_device ? spv::ScopeDevice : spv::ScopeSubgroup);
    ids_[v] = recast(emit(spv::OpReadClockKHR, type, {scope}), type, shader_.type(v));
    return true;
  }
  case Op::debug_printf:
    extended(InstructionSet::printf, NonSemanticDebugPrintfDebugPrintf, types_.type({}),
             ids(operands));
    return true;
  default:
    return write_cooperative_matrix(v);
  }
}

} // namespace weft::spirv::write
