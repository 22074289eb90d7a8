// Writes the ops of work graphs. A `payload_node` becomes a decorated type, and stands for its id.
#include "spirv/write/instructions/families.h"

#include "spirv/mappings.h"

namespace weft::spirv::write {

namespace {

Id declare_node(const Shader &shader, Module &module, Types &types, Value v) {
  const Operands operands = shader.operands(v);
  const auto number = [&](uint32_t i) {
    return static_cast<uint32_t>(shader.attrs(operands[i]).bits);
  };
  // The operand of a decoration has to be declared before its target.
  const Id name = module.constant_string(shader.string_text(operands[0]));
  const Id base = types.u32(number(1));
  const Id most = types.u32(number(2));
  const Id size = types.u32(number(3));

  // Equal nodes share a type. The first node of a group states the limits for all.
  Value same;
  Value leader;
  size_t steps = 0;
  for (Value it = shader.first(); !same; it = shader.next(it), ++steps) {
    if (shader.op(it) != Op::payload_node)
      continue;
    if (!leader && number(4) != 0 && shader.operand(it, 4) == operands[4])
      leader = it;
    bool is_equal = shader.type(it) == shader.type(v) && shader.attrs(it) == shader.attrs(v);
    for (uint32_t i = 0; i < operands.size(); ++i)
      is_equal &= shader.operand(it, i) == operands[i];
    same = is_equal ? it : Value{};
  }
  shader.charge_budget(steps);
  const Id limits = leader && leader != same ? declare_node(shader, module, types, leader) : 0;

  const auto [array, is_new] =
      types.payload_array(shader.type(v), shader.get(v, attr::tracks_writes), same.id);
  if (!is_new)
    return array;
  module.decorate_id(array, spv::DecorationPayloadNodeNameAMDX, name);
  module.decorate_id(array, spv::DecorationNodeMaxPayloadsAMDX, most);
  if (number(1) != 0)
    module.decorate_id(array, spv::DecorationPayloadNodeBaseIndexAMDX, base);
  if (number(3) != 0)
    module.decorate_id(array, spv::DecorationPayloadNodeArraySizeAMDX, size);
  if (shader.get(v, attr::sparse))
    module.decorate(array, spv::DecorationPayloadNodeSparseArrayAMDX);
  if (limits != 0)
    module.decorate_id(array, spv::DecorationNodeSharesPayloadLimitsWithAMDX, limits);
  return array;
}

} // namespace

bool write_node_op(const Shader &shader, Module &module, Types &types, Code &code, Values &values,
                   Value v) {
  const Operands operands = shader.operands(v);
  switch (shader.op(v)) {
  case Op::payload_node:
    values.bind(v, declare_node(shader, module, types, v));
    return true;
  case Op::payload_node_exists:
    values.define(v, spv::OpIsNodePayloadValidAMDX,
                  {values.id(operands[0]), values.as_unsigned(operands[1])});
    return true;
  case Op::allocate_payloads: {
    const Id type =
        types.pointer_to(values.id(operands[0]), types.storage_class(Storage::node_payload));
    const Id scope =
        types.u32(to_spirv(scopes, shader.get(v, attr::scope)).value_or(spv::ScopeInvocation));
    values.bind(
        v, code.emit(spv::OpAllocateNodePayloadsAMDX, type,
                     {scope, values.as_unsigned(operands[1]), values.as_unsigned(operands[2])}));
    return true;
  }
  default:
    return shader.op(v) == Op::share_node_input; // an execution mode
  }
}

} // namespace weft::spirv::write
