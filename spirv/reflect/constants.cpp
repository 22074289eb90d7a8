// Evaluates constants in the order of their declarations. What cannot be computed is unknown rather
// than an error, since most constants have no bearing on the interface.
#include "spirv/reflect/constants.h"

#include "spirv/read/opcode_table.h"

#include <weft/alu.h>
#include <weft/numbers.h>

namespace weft::spirv::reflection {

namespace {

// The words of OpSpecConstantOp.
constexpr uint32_t operation_word = 3;
constexpr uint32_t first_operand_word = 4;

// How many operands an integer or boolean operation takes, or 0 for any other opcode.
uint32_t arity_of(uint32_t opcode) {
  using namespace spv;
  // clang-format off
  switch (opcode) {
  case OpSConvert: case OpUConvert: case OpSNegate: case OpNot: case OpLogicalNot:
    return 1;
  case OpIAdd: case OpISub: case OpIMul: case OpUDiv: case OpSDiv: case OpUMod: case OpSRem:
  case OpSMod: case OpShiftRightLogical: case OpShiftRightArithmetic: case OpShiftLeftLogical:
  case OpBitwiseOr: case OpBitwiseXor: case OpBitwiseAnd: case OpLogicalOr: case OpLogicalAnd:
  case OpLogicalEqual: case OpLogicalNotEqual: case OpIEqual: case OpINotEqual: case OpULessThan:
  case OpSLessThan: case OpUGreaterThan: case OpSGreaterThan: case OpULessThanEqual:
  case OpSLessThanEqual: case OpUGreaterThanEqual: case OpSGreaterThanEqual:
    return 2;
  default:
    return 0;
  }
  // clang-format on
}

bool is_integer_or_bool(Type type) { return type.is_integer() || type.is_bool(); }

uint64_t fit_to(Type scalar, uint64_t bits) {
  return scalar.is_bool() ? uint64_t{bits != 0} : scalar ? bits & width_mask(scalar.width()) : bits;
}

// The default of a data constant or a string constant.
std::span<const uint8_t> data_of(const RawInstruction &inst, const ReflectedType *type) {
  const std::span bytes(reinterpret_cast<const uint8_t *>(inst.from(3).data()),
                        inst.from(3).size_bytes());
  if (!type->is_array() || !type->element->size)
    return bytes;
  const uint64_t length = std::min<uint64_t>(type->length.value.value_or(0), bytes.size());
  return bytes.first(std::min<uint64_t>(length * *type->element->size, bytes.size()));
}

} // namespace

ConstantTable::ConstantTable(ModuleScan &scan, const ReflectOptions &options)
    : scan_(scan), specializations_(scan.context()), constants_(scan.context()),
      nodes_(scan.context(), 1), parts_(scan.context()) {
  for (const Specialization &given : options.specializations) {
    if (specializations_.find(given.id) == nullptr) // the first counts, as in the reader
      specializations_[given.id] = &given;
  }
}

uint32_t ConstantTable::add_node(const Node &node) {
  scan_.charge_for<Node>(1);
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

// `part_at` may add scalars, but not composites.
template <class Part> uint32_t ConstantTable::add_composite(uint64_t count, Part part_at) {
  scan_.charge(count);
  const uint32_t first = parts_.size();
  for (uint32_t i = 0; i < count; ++i)
    parts_.push_back(part_at(i));
  return add_node({.first_part = first, .part_count = parts_.size() - first});
}

uint32_t ConstantTable::part(uint32_t node, uint32_t index) const {
  const Node &whole = nodes_[node];
  return whole.part_count == 0 ? node
                               : parts_[whole.first_part + std::min(index, whole.part_count - 1)];
}

void ConstantTable::add(const RawInstruction &inst) {
  const auto type = [&] { return &scan_.type(inst[1], inst); };
  uint32_t node = 0;
  switch (inst.opcode()) {
  case spv::OpConstant:
  case spv::OpConstantTrue:
  case spv::OpConstantFalse:
  case spv::OpConstantNull:
  case spv::OpSpecConstant:
  case spv::OpSpecConstantTrue:
  case spv::OpSpecConstantFalse:
  case spv::OpSpecConstantDataKHR:
  case spv::OpSpecConstantStringAMDX:
    node = add_literal(inst, *type());
    break;
  case spv::OpConstantComposite:
  case spv::OpConstantCompositeReplicateEXT:
  case spv::OpSpecConstantComposite:
  case spv::OpSpecConstantCompositeReplicateEXT:
    node = add_composite(inst.from(3).size(), [&](uint32_t i) { return node_of(inst[3 + i]); });
    break;
  case spv::OpSpecConstantOp:
    node = add_operation(inst, *type());
    break;
  case spv::OpUndef:
    break;
  default:
    return;
  }
  if (constants_.find(inst[2]) != nullptr)
    malformed("id ", inst[2], " is defined twice");
  const Constant constant{node, type()};
  constants_[inst[2]] = constant;
  const auto *const builtin = find_decoration(scan_.decorations(inst[2]), spv::DecorationBuiltIn);
  if (builtin != nullptr && operand_of(*builtin) == spv::BuiltInWorkgroupSize)
    workgroup_size_ = constant;
}

uint32_t ConstantTable::add_literal(const RawInstruction &inst, const ReflectedType &type) {
  const uint32_t opcode = inst.opcode();
  const bool is_data =
      opcode == spv::OpSpecConstantDataKHR || opcode == spv::OpSpecConstantStringAMDX;
  uint64_t bits = opcode == spv::OpConstantTrue || opcode == spv::OpSpecConstantTrue ? 1 : 0;
  if (opcode == spv::OpConstant || opcode == spv::OpSpecConstant)
    bits = fit_to(type.scalar, inst[3] | (inst.size() > 4 ? uint64_t{inst[4]} << 32 : 0));
  const bool can_specialize = is_data || opcode == spv::OpSpecConstant ||
                              opcode == spv::OpSpecConstantTrue ||
                              opcode == spv::OpSpecConstantFalse;
  const auto *const spec_id = find_decoration(scan_.decorations(inst[2]), spv::DecorationSpecId);
  if (!can_specialize || spec_id == nullptr)
    return is_data ? 0 : add_node({{bits}});

  ReflectedConstant constant{scan_.name(inst[2]), inst[2], operand_of(*spec_id), &type, bits, bits};
  if (is_data)
    constant.default_data = data_of(inst, &type);
  else if (const Specialization *const given = specializations_.get(constant.spec_id))
    constant.bits = fit_to(type.scalar, given->bits);
  scan_.charge_for<ReflectedConstant>(1);
  scan_.result().constants.push_back(constant);
  return add_node(
      {{is_data ? std::nullopt : std::optional(constant.bits), constant.spec_id, true}});
}

uint32_t ConstantTable::add_operation(const RawInstruction &inst, const ReflectedType &type) {
  const auto operand = [&](uint32_t i) { return inst[first_operand_word + i]; };
  const auto componentwise = [&](auto component_at) {
    if (type.kind != TypeClass::vector)
      return component_at(0U);
    const uint64_t count = type.length.value.value_or(0);
    return count <= scan_.context().limits.vector_components ? add_composite(count, component_at)
                                                             : 0;
  };
  switch (inst[operation_word]) {
  case spv::OpCompositeExtract: {
    uint32_t node = node_of(operand(0));
    for (const uint32_t index : inst.from(first_operand_word + 1))
      node = part(node, index);
    return node;
  }
  case spv::OpCompositeInsert:
    return add_insertion(inst);
  case spv::OpVectorShuffle: {
    const Constant first = constants_.get(operand(0));
    if (first.type == nullptr || !first.type->length.value)
      return 0;
    return componentwise([&](uint32_t i) {
      const uint32_t index = operand(2 + i);
      const uint64_t length = *first.type->length.value;
      return index == UINT32_MAX ? 0
             : index < length    ? part(first.node, index)
                                 : part(node_of(operand(1)), static_cast<uint32_t>(index - length));
    });
  }
  case spv::OpSelect:
    return componentwise([&](uint32_t i) {
      const ReflectedValue condition = nodes_[part(node_of(operand(0)), i)].scalar;
      const uint32_t chosen = node_of(operand(condition.value == 1 ? 1 : 2));
      Node node = nodes_[!condition.value                 ? 0
                         : type.kind == TypeClass::vector ? part(chosen, i)
                                                          : chosen];
      node.scalar.spec_id.reset();
      node.scalar.is_specialized |= condition.is_specialized;
      return add_node(node);
    });
  default:
    return componentwise([&](uint32_t i) { return add_arithmetic(inst, type.scalar, i); });
  }
}

// Copies each composite on the path, from the innermost outwards.
uint32_t ConstantTable::add_insertion(const RawInstruction &inst) {
  const std::span<const uint32_t> indices = inst.from(first_operand_word + 2);
  Vec<uint32_t> path(scan_.context(), 1, node_of(inst[first_operand_word + 1]));
  for (const uint32_t index : indices)
    path.push_back(part(path.back(), index));
  uint32_t inserted = node_of(inst[first_operand_word]);
  for (size_t level = indices.size(); level-- != 0;) {
    const uint64_t count =
        std::max<uint64_t>(nodes_[path[level]].part_count, uint64_t{indices[level]} + 2);
    inserted = add_composite(
        count, [&](uint32_t i) { return i == indices[level] ? inserted : part(path[level], i); });
  }
  return inserted;
}

uint32_t ConstantTable::add_arithmetic(const RawInstruction &inst, Type type, uint32_t component) {
  const uint32_t arity = arity_of(inst[operation_word]);
  ReflectedValue result;
  bool is_known = arity != 0 && is_integer_or_bool(type);
  uint64_t bits[2] = {};
  AluOperand operands[2];
  for (uint32_t i = 0; i < arity; ++i) {
    const Constant constant = constants_.get(inst[first_operand_word + i]);
    const ReflectedValue &operand = nodes_[part(constant.node, component)].scalar;
    result.is_specialized |= operand.is_specialized;
    is_known = is_known && operand.value && is_integer_or_bool(constant.type->scalar);
    if (is_known) {
      bits[i] = fit_to(constant.type->scalar, *operand.value);
      operands[i] = {constant.type->scalar, &bits[i]};
    }
  }
  const OpcodeInfo &info = opcode_info(inst[operation_word]);
  if (info.handler == static_cast<uint8_t>(OpcodeForm::swapped))
    std::swap(operands[0], operands[1]);
  uint64_t value = 0;
  if (is_known && evaluate_alu(info.op, type, {}, std::span(operands, arity), &value))
    result.value = value;
  return add_node({result});
}

ReflectedValue ConstantTable::unsigned_value(uint32_t node, Type scalar) const {
  ReflectedValue result = nodes_[node].scalar;
  if (!is_integer_or_bool(scalar) ||
      (scalar.is(Kind::sint) && sign_extend(result.value.value_or(0), scalar.width()) < 0))
    result.value.reset();
  return result;
}

ReflectedValue ConstantTable::value(uint32_t id) const {
  const Constant constant = constants_.get(id);
  return constant.type != nullptr ? unsigned_value(constant.node, constant.type->scalar)
                                  : ReflectedValue{};
}

std::optional<std::array<ReflectedValue, 3>> ConstantTable::workgroup_size() const {
  if (!workgroup_size_)
    return std::nullopt;
  std::array<ReflectedValue, 3> size;
  for (uint32_t axis = 0; axis < 3; ++axis)
    size[axis] = unsigned_value(part(workgroup_size_->node, axis), workgroup_size_->type->scalar);
  return size;
}

} // namespace weft::spirv::reflection
