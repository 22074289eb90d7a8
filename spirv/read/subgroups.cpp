// Reads subgroup operations and cooperative matrices.
#include "spirv/read/reader.h"

#include <algorithm>

namespace weft::spirv {

void Reader::check_subgroup_scope() {
  if (scope(word(0)) != Scope::subgroup)
    unsupported("Vulkan allows group operations only at subgroup scope");
}

// A size that is no power of two is undefined only where the instruction runs.
Attrs Reader::cluster(uint32_t id) {
  const uint32_t size = std::clamp(constant32(id), 1U, 1U << 30);
  return attr::cluster(static_cast<uint32_t>(std::bit_width(size)));
}

void Reader::read_subgroup() {
  check_subgroup_scope();
  emit_result(op_, 1);
}

void Reader::read_reduction() {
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
  const std::optional<Op> op = to_ir(operations, word(1));
  if (!op)
    unsupported("group operation ", word(1), " is not supported");
  if (operand_count_ != (word(1) >= spv::GroupOperationClusteredReduce ? 4 : 3))
    malformed("a cluster size or a ballot goes with a clustered or partitioned operation alone");
  Attrs attrs = attr::reduction(to_ir(reductions, opcode_).value_or(Reduction::iadd));
  if (word(1) == spv::GroupOperationClusteredReduce)
    attrs |= cluster(operands_[--operand_count_]);
  const std::span<Value> operands = gather(2);
  operands[0] = as(operands[0], result_type(), "the value");
  define_value(emit(*op, result_type(), operands, attrs));
}

void Reader::read_ballot_count() {
  check_subgroup_scope();
  static constexpr Op ops[] = {Op::ballot_count, Op::ballot_count_inclusive,
                               Op::ballot_count_exclusive};
  if (word(1) >= std::size(ops))
    malformed("a ballot's bits are counted by a reduction or a scan");
  emit_result(ops[word(1)], 2);
}

void Reader::read_quad_swap() {
  check_subgroup_scope();
  static constexpr Op ops[] = {Op::quad_swap_horizontal, Op::quad_swap_vertical,
                               Op::quad_swap_diagonal};
  const uint64_t direction = constant(operands_[--operand_count_]);
  if (direction >= std::size(ops))
    malformed("the direction must be 0, 1 or 2");
  emit_result(ops[direction], 1);
}

void Reader::read_rotate() {
  check_subgroup_scope();
  emit_result(Op::subgroup_rotate, 1,
              operand_count_ == 4 ? cluster(operands_[--operand_count_]) : Attrs{});
}

void Reader::read_cmat_access() {
  const bool stores = opcode_ == spv::OpCooperativeMatrixStoreKHR;
  uint32_t next = 1;
  const Value matrix = stores ? operand(next++) : Value{};
  const Type type = stores ? shader_.type(matrix) : result_type();
  if (!type.is(Kind::cooperative_matrix))
    malformed("it takes a cooperative matrix");
  const uint32_t layout = constant32(word(next++));
  if (layout > spv::CooperativeMatrixLayoutColumnMajorKHR)
    unsupported("cooperative matrix layout ", layout, " is not supported");
  const Value stride = operand(next++);
  const Attrs attrs = memory_operands(next) | attr::column_major(layout != 0);
  // The stride counts pointees; through an untyped pointer, bytes.
  const Value memory = pointer(word(0), types::u8);
  if (stores)
    emit(Op::cmat_store, types::none, {memory, matrix, stride}, attrs);
  else
    define_value(emit(Op::cmat_load, type, {memory, stride}, attrs));
}

void Reader::read_cmat_multiply() {
  const uint32_t mask = operand_count_ > 3 ? word(3) : 0;
  const uint32_t saturating = spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask;
  if (mask >= saturating << 1)
    unsupported("cooperative matrix operands ", mask, " are not all supported");
  define_value(emit(Op::cmat_multiply_add, result_type(), {operand(0), operand(1), operand(2)},
                    attr::signs(Set<MatrixSign>(mask)) | attr::saturate((mask & saturating) != 0)));
}

void Reader::read_cmat_length() {
  define_value(emit(Op::cmat_length, result_type(), {shader_.undef(value_type(type(word(0))))}));
}

} // namespace weft::spirv
