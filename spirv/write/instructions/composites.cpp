// Writes the ops that build, take apart, select or reinterpret values.
#include "spirv/write/instructions/families.h"

#include "support/fail.h"

namespace weft::spirv::write {

namespace {

void check_parts(const Shader &shader, Operands parts) {
  for (const Value part : parts) {
    const Type type = shader.type(part);
    if (type.is_pointer() && type.storage() != Storage::physical)
      unsupported("SPIR-V cannot put a descriptor or a logical pointer into a composite");
  }
}

} // namespace

bool write_composite(const Shader &shader, Types &types, Code &code, Values &values,
                     Pointers &pointers, Value v) {
  const Operands operands = shader.operands(v);
  const Type type = shader.type(v);
  const Type first = operands.empty() ? Type{} : shader.type(operands[0]);
  Id result = 0;
  switch (shader.op(v)) {
  case Op::construct:
  case Op::cmat_splat:
    check_parts(shader, operands);
    values.define(v, spv::OpCompositeConstruct, values.ids(operands));
    return true;
  case Op::extract:
  case Op::cmat_extract:
    values.define(v, spv::OpCompositeExtract, {values.id(operands[0]), shader.get(v, attr::index)});
    return true;
  case Op::insert:
  case Op::cmat_insert:
    check_parts(shader, operands);
    values.define(v, spv::OpCompositeInsert,
                  {values.id(operands[1]), values.id(operands[0]), shader.get(v, attr::index)});
    return true;
  case Op::shuffle: {
    const ShuffleMask indices = shader.get(v, attr::lanes);
    const Id list[] = {values.id(operands[0]),
                       values.id(operands[operands.size() - 1]),
                       indices[0],
                       indices[1],
                       indices[2],
                       indices[3]};
    values.define(v, spv::OpVectorShuffle, {list, list + 2 + type.components()});
    return true;
  }
  case Op::select: {
    types.require_selectable(type);
    pointers.record_source(v, operands[1]);
    pointers.record_source(v, operands[2]);
    const Vec<Id> list = values.ids(operands);
    result = values.decorate(v, code.select(type, list[0], first, list[1], list[2]));
    break;
  }
  case Op::copy_logical:
    result = code.change_layout(values.id(operands[0]), first, Layout::kept, type, Layout::kept);
    break;
  case Op::bitcast:
    result = code.bitcast(values.id(operands[0]), first, type);
    if (result != values.id(operands[0]))
      values.decorate(v, result);
    break;
  default:
    return false;
  }
  values.bind(v, result);
  return true;
}

} // namespace weft::spirv::write
