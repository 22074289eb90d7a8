// The handlers for subgroup operations.
#include "spirv/read/subgroups.h"

#include "spirv/mappings.h"

#include <algorithm>

namespace weft::spirv {

void SubgroupReader::check_subgroup_scope() {
  if (ids_.scope(inst_.word(0)) != Scope::subgroup)
    unsupported("Vulkan allows group operations only at subgroup scope");
}

// A size that is not a power of two is accepted, since it is undefined only if the instruction
// runs.
Attrs SubgroupReader::cluster(uint32_t id) {
  const uint32_t size = std::clamp(ids_.constant32(id), 1U, 1U << 30);
  return attr::cluster(static_cast<uint32_t>(std::bit_width(size)));
}

void SubgroupReader::read_subgroup() {
  check_subgroup_scope();
  values_.emit_result(inst_.op(), inst_.words_from(1));
}

void SubgroupReader::read_reduction() {
  check_subgroup_scope();
  static constexpr Pair<spv::GroupOperation, Op> operations[] = {
      {spv::GroupOperationReduce, Op::reduce},
      {spv::GroupOperationInclusiveScan, Op::inclusive_scan},
      {spv::GroupOperationExclusiveScan, Op::exclusive_scan},
      {spv::GroupOperationClusteredReduce, Op::reduce},
      {spv::GroupOperationPartitionedReduceEXT, Op::reduce},
      {spv::GroupOperationPartitionedInclusiveScanEXT, Op::inclusive_scan},
      {spv::GroupOperationPartitionedExclusiveScanEXT, Op::exclusive_scan},
  };
  const std::optional<Op> op = to_ir(operations, inst_.word(1));
  if (!op)
    unsupported("group operation ", inst_.word(1), " is not supported");
  if (inst_.operand_count != (inst_.word(1) >= spv::GroupOperationClusteredReduce ? 4 : 3))
    malformed("a cluster size or a ballot goes with a clustered or partitioned operation alone");
  Attrs attrs = attr::reduction(to_ir(reductions, inst_.opcode).value_or(Reduction::iadd));
  std::span<const uint32_t> operand_ids = inst_.words_from(2);
  if (inst_.word(1) == spv::GroupOperationClusteredReduce) {
    attrs |= cluster(inst_.word(3));
    operand_ids = operand_ids.first(1);
  }
  const std::span<Value> operands = values_.gather(operand_ids);
  operands[0] = values_.coerce(operands[0], values_.result_type(), "the value");
  values_.define_value(emitter_.emit(*op, values_.result_type(), operands, attrs));
}

void SubgroupReader::read_ballot_count() {
  check_subgroup_scope();
  static constexpr Op ops[] = {Op::ballot_count, Op::ballot_count_inclusive,
                               Op::ballot_count_exclusive};
  if (inst_.word(1) >= std::size(ops))
    malformed("a ballot's bits are counted by a reduction or a scan");
  values_.emit_result(ops[inst_.word(1)], inst_.words_from(2));
}

void SubgroupReader::read_quad_swap() {
  check_subgroup_scope();
  static constexpr Op ops[] = {Op::quad_swap_horizontal, Op::quad_swap_vertical,
                               Op::quad_swap_diagonal};
  const uint64_t direction = ids_.constant(inst_.word(2));
  if (direction >= std::size(ops))
    malformed("the direction must be 0, 1 or 2");
  values_.emit_result(ops[direction], inst_.words_from(1).first(1));
}

void SubgroupReader::read_rotate() {
  check_subgroup_scope();
  values_.emit_result(Op::subgroup_rotate, inst_.words_from(1).first(2),
                      inst_.operand_count == 4 ? cluster(inst_.word(3)) : Attrs{});
}

} // namespace weft::spirv
