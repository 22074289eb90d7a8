// Writes the subgroup operations that take extra operands, or whose instruction depends on the
// version.
#include "spirv/write/instructions/families.h"

#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

// A reduction has up to three instructions: on numbers, on booleans, and AMD's legacy one.
spv::Op reduction_opcode(Reduction reduction, bool logical, bool legacy) {
  for (const auto &[opcode, row_reduction] : reductions) {
    const bool is_logical =
        opcode >= spv::OpGroupNonUniformLogicalAnd && opcode <= spv::OpGroupNonUniformLogicalXor;
    const bool is_legacy =
        opcode >= spv::OpGroupIAddNonUniformAMD && opcode <= spv::OpGroupSMaxNonUniformAMD;
    if (row_reduction == reduction && is_logical == logical && is_legacy == legacy)
      return opcode;
  }
  return spv::OpNop;
}

uint32_t group_operation(Op op, bool partitioned) {
  switch (op) {
  case Op::inclusive_scan:
  case Op::ballot_count_inclusive:
    return partitioned ? spv::GroupOperationPartitionedInclusiveScanEXT
                       : spv::GroupOperationInclusiveScan;
  case Op::exclusive_scan:
  case Op::ballot_count_exclusive:
    return partitioned ? spv::GroupOperationPartitionedExclusiveScanEXT
                       : spv::GroupOperationExclusiveScan;
  default:
    return partitioned ? spv::GroupOperationPartitionedReduceEXT : spv::GroupOperationReduce;
  }
}

// The Direction operand of OpGroupNonUniformQuadSwap.
uint32_t quad_swap_direction(Op op) {
  return op == Op::quad_swap_horizontal ? 0 : op == Op::quad_swap_vertical ? 1 : 2;
}

void write_reduction(const Shader &shader, Requirements &requirements, Types &types, Values &values,
                     Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  const Reduction reduction = shader.get(v, attr::reduction);
  const uint32_t cluster = op == Op::reduce ? shader.get(v, attr::cluster) : 0;
  const bool partitioned = operands.size() == 2;
  if (partitioned && cluster != 0)
    unsupported("SPIR-V has no reduction over both clusters and partitions");
  const uint32_t operation = group_operation(op, partitioned);
  const Id scope = types.u32(spv::ScopeSubgroup);
  const Id value = values.id(operands[0]);
  const spv::Op opcode = reduction_opcode(reduction, shader.type(v).is_bool(), false);
  if (partitioned) {
    requirements.require(spv::CapabilityGroupNonUniformPartitionedEXT);
    return values.define(v, opcode, {scope, operation, value, values.as_unsigned(operands[1])});
  }
  if (cluster != 0) {
    requirements.require(spv::CapabilityGroupNonUniformClustered);
    return values.define(
        v, opcode,
        {scope, spv::GroupOperationClusteredReduce, value, types.u32(1U << (cluster - 1))});
  }
  const spv::Op legacy = reduction_opcode(reduction, false, true);
  if (requirements.version() < version_1(3) && legacy != spv::OpNop)
    return values.define(v, legacy, {scope, operation, value});
  requirements.require(spv::CapabilityGroupNonUniformArithmetic);
  values.define(v, opcode, {scope, operation, value});
}

} // namespace

bool write_subgroup_op(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                       Values &values, Value v) {
  const Op op = shader.op(v);
  if (!is_subgroup_op(op))
    return false;
  const Operands operands = shader.operands(v);
  if (requirements.version() < version_1(3) && legacy_opcode(op) != spv::OpNop) {
    write_from_table(shader, types, code, values, v, {legacy_opcode(op), Form::legacy});
    return true;
  }
  switch (op) {
  case Op::reduce:
  case Op::inclusive_scan:
  case Op::exclusive_scan:
    write_reduction(shader, requirements, types, values, v);
    return true;
  case Op::ballot_count:
  case Op::ballot_count_inclusive:
  case Op::ballot_count_exclusive:
    values.define_as(v, unsigned_form(shader.type(v)), spv::OpGroupNonUniformBallotBitCount,
                     {types.u32(spv::ScopeSubgroup), group_operation(op, false),
                      values.as_unsigned(operands[0])});
    return true;
  case Op::quad_swap_horizontal:
  case Op::quad_swap_vertical:
  case Op::quad_swap_diagonal:
    values.define(v, spv::OpGroupNonUniformQuadSwap,
                  {types.u32(spv::ScopeSubgroup), values.id(operands[0]),
                   types.u32(quad_swap_direction(op))});
    return true;
  case Op::subgroup_rotate: {
    const uint32_t cluster = shader.get(v, attr::cluster);
    const Id list[] = {types.u32(spv::ScopeSubgroup), values.id(operands[0]),
                       values.as_unsigned(operands[1]),
                       cluster != 0 ? types.u32(1U << (cluster - 1)) : 0};
    values.define(v, spv::OpGroupNonUniformRotateKHR, {list, list + (cluster != 0 ? 4 : 3)});
    return true;
  }
  case Op::broadcast:
  case Op::quad_broadcast:
    if (shader.is_constant(operands[1]) || requirements.version() >= version_1(5))
      return false;
    // Before 1.5 only the extension's instruction takes a lane that is not a constant.
    if (op == Op::broadcast)
      write_from_table(shader, types, code, values, v, {legacy_opcode(op), Form::legacy});
    else
      requirements.require_version(version_1(5));
    return op == Op::broadcast;
  default:
    return false;
  }
}

} // namespace weft::spirv::write
