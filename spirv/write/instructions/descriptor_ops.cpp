// Writes image processing and the accesses to tensors, which take their descriptors as values.
#include "spirv/write/instructions/families.h"

#include "spirv/mappings.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

Id sampled_image_at(const Shader &shader, Descriptors &descriptors, Value v, uint32_t operand) {
  Texture both;
  both.set(Source::texture_deref, shader.operand(v, operand));
  both.set(Source::sampler_deref, shader.operand(v, operand + 1));
  return descriptors.sampled_image(both);
}

// SPIR-V returns a structure, of which the op takes one member.
void write_footprint(const Shader &shader, Requirements &requirements, Module &module, Types &types,
                     Code &code, Values &values, Descriptors &descriptors, Value v) {
  const Operands operands = shader.operands(v);
  Vec<Id> list(shader.context());
  list.append(WordList{sampled_image_at(shader, descriptors, v, 0), values.id(operands[2]),
                       values.id(operands[3]),
                       types.scalar(types::boolean, word(shader.get(v, attr::coarse)))});
  const Set<Source> sources = shader.get(v, attr::sources);
  const auto source = [&](Source kind) {
    return values.id(operands[4 + std::popcount(sources.bits & (Set<Source>(kind).bits - 1))]);
  };
  MaskedOperands level;
  if (sources.has(Source::bias))
    level.add(spv::ImageOperandsBiasMask, {source(Source::bias)});
  if (sources.has(Source::lod))
    level.add(spv::ImageOperandsLodMask, {source(Source::lod)});
  if (sources.has(Source::ddx))
    level.add(spv::ImageOperandsGradMask, {source(Source::ddx), source(Source::ddy)});
  if (sources.has(Source::min_lod)) {
    requirements.require(spv::CapabilityMinLod);
    level.add(spv::ImageOperandsMinLodMask, {source(Source::min_lod)});
  }
  level.append_to(list);

  const Id place = types.type(types::u32.vector(shader.type(operands[2]).components()));
  const Id number = types.type(types::u32);
  const Id all = module
                     .intern(spv::OpTypeStruct, 0,
                             {types.type(types::boolean), place, place,
                              types.type(types::u32.vector(2)), number, number})
                     .id;
  values.define(v, spv::OpCompositeExtract,
                {code.emit(spv::OpImageSampleFootprintNV, all, list), shader.get(v, attr::index)});
}

void write_filter(const Shader &shader, Values &values, Descriptors &descriptors, Value v) {
  const Operands operands = shader.operands(v);
  Vec<Id> list(shader.context());
  for (uint32_t i = 0; i < operands.size(); ++i) {
    if (shader.type(operands[i]).is_pointer())
      list.push_back(sampled_image_at(shader, descriptors, v, i++));
    else
      list.push_back(values.as_unsigned(operands[i]));
  }
  Attrs kind = shader.attrs(v);
  kind.set(attr::relaxed, false);
  values.define(v,
                shader.op(v) == Op::sample_weighted ? spv::OpImageSampleWeightedQCOM
                : shader.op(v) == Op::box_filter
                    ? spv::OpImageBoxFilterQCOM
                    : to_spirv(block_matches, kind).value_or(spv::OpNop),
                list);
}

void write_tensor_access(const Shader &shader, Types &types, Code &code, Values &values,
                         Descriptors &descriptors, Memory &memory, Value v) {
  const Operands operands = shader.operands(v);
  const bool stores = shader.op(v) == Op::tensor_store;
  const uint32_t rank = shader.info(shader.pointee(shader.type(operands[0]))).length;
  const Operands rest = operands.from(stores ? 2 : 1);
  const Type coordinate = shader.type(rest[0]);
  Vec<Id> place(shader.context());
  for (const Value number : rest.first(rank))
    place.push_back(values.as_type(number, coordinate));

  Vec<Id> list(shader.context());
  list.append(WordList{
      descriptors.load(operands[0], false),
      code.emit(spv::OpCompositeConstruct, types.array_of(types.type(coordinate), rank), place)});
  if (stores)
    list.push_back(values.id(operands[1]));
  const Set<Access> access = shader.get(v, attr::access);
  const Scope scope = shader.get(v, attr::scope);
  MaskedOperands more;
  if (access.has(Access::nontemporal))
    more.add(spv::TensorOperandsNontemporalARMMask);
  if (rest.size() > rank)
    more.add(spv::TensorOperandsOutOfBoundsValueARMMask, {values.id(rest[rank])});
  if (scope != Scope::none)
    more.add(stores ? spv::TensorOperandsMakeElementAvailableARMMask
                    : spv::TensorOperandsMakeElementVisibleARMMask,
             {memory.scope_id(scope)});
  if (scope != Scope::none || access.has(Access::non_private))
    more.add(spv::TensorOperandsNonPrivateElementARMMask);
  more.append_to(list);
  values.define(v, stores ? spv::OpTensorWriteARM : spv::OpTensorReadARM, list);
}

} // namespace

bool write_descriptor_op(const Shader &shader, Requirements &requirements, Module &module,
                         Types &types, Code &code, Values &values, Descriptors &descriptors,
                         Memory &memory, Value v) {
  const Op op = shader.op(v);
  if (op == Op::footprint)
    write_footprint(shader, requirements, module, types, code, values, descriptors, v);
  else if (is_in(op, OpFamily::filter))
    write_filter(shader, values, descriptors, v);
  else if (op == Op::tensor_load || op == Op::tensor_store)
    write_tensor_access(shader, types, code, values, descriptors, memory, v);
  else if (op == Op::tensor_size)
    values.define(
        v, spv::OpTensorQuerySizeARM,
        {descriptors.load(shader.operand(v, 0), false), types.u32(shader.get(v, attr::index))});
  else
    return false;
  return true;
}

} // namespace weft::spirv::write
