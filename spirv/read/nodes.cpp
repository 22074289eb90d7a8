// Turns the decorations of a payload array's type into a `payload_node`.
#include "spirv/read/nodes.h"

namespace weft::spirv {

uint32_t NodeReader::number(const Id &type, uint32_t decoration) {
  const std::optional<uint32_t> id = decorations_.find(type, decoration);
  return id ? ids_.constant32(*id) : 0;
}

Value NodeReader::name_of_node(uint32_t id) {
  return {ids_.expect(id, IdKind::string_constant, "a constant string").data};
}

Value NodeReader::node(uint32_t array_type_id) {
  const Id &array = ids_.expect(array_type_id, IdKind::type, "a type");
  const std::optional<uint32_t> name = decorations_.find(array, spv::DecorationPayloadNodeNameAMDX);
  if (ids_.defining_opcode(array) != spv::OpTypeNodePayloadArrayAMDX || !name)
    ids_.refuse(array_type_id, "an array of payloads for a named node");

  // Nodes that share limits are known by the id of the type that states those limits.
  const std::optional<uint32_t> other =
      decorations_.find(array, spv::DecorationNodeSharesPayloadLimitsWithAMDX);
  const uint32_t group = other.value_or(decorations_.shares_payload_limits() ? array_type_id : 0);
  const uint32_t most = number(other ? ids_[*other] : array, spv::DecorationNodeMaxPayloadsAMDX);

  const Id &payload = ids_[ids_.word_of(array, 2)];
  return emitter_.emit(
      Op::payload_node, shader_.pointer_to({array.data}, Storage::node_payload),
      {name_of_node(*name), builder_.u32(number(array, spv::DecorationPayloadNodeBaseIndexAMDX)),
       builder_.u32(most), builder_.u32(number(array, spv::DecorationPayloadNodeArraySizeAMDX)),
       builder_.u32(group)},
      attr::sparse(
          decorations_.find(array, spv::DecorationPayloadNodeSparseArrayAMDX).has_value()) |
          attr::tracks_writes(
              decorations_.find(payload, spv::DecorationTrackFinishWritingAMDX).has_value()));
}

void NodeReader::read_allocation() {
  const Id &pointer = ids_.expect(inst_.result_type_id, IdKind::type, "a type");
  if (ids_.defining_opcode(pointer) != spv::OpTypePointer)
    ids_.refuse(inst_.result_type_id, "a pointer type");
  const Attrs scope = attr::scope(ids_.scope(inst_.word(0)));
  values_.define_value(emitter_.emit(
      Op::allocate_payloads, values_.result_type(),
      {node(ids_.word_of(pointer, 3)), values_.operand(1), values_.operand(2)}, scope));
}

void NodeReader::read_existence() {
  values_.define_value(emitter_.emit(Op::payload_node_exists, values_.result_type(),
                                     {node(inst_.word(0)), values_.operand(1)}));
}

void NodeReader::share_input(std::span<const uint32_t> operands) {
  builder_.after(shader_.entry_point());
  emitter_.emit(Op::share_node_input, types::none,
                {name_of_node(operands[0]), builder_.u32(ids_.constant32(operands[1]))});
}

} // namespace weft::spirv
