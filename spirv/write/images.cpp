// Texture instructions and image intrinsics. A descriptor is loaded in the block that uses it.
//
// The descriptor's type decides what is written, since an instruction's own description of its
// image may be a hardware convention.
#include "spirv/write/writer.h"

#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

// By comparing, then explicit level, then projective; and the sparse forms, never projective.
constexpr spv::Op sample_opcodes[2][2][3] = {
    {{spv::OpImageSampleImplicitLod, spv::OpImageSampleProjImplicitLod,
      spv::OpImageSparseSampleImplicitLod},
     {spv::OpImageSampleExplicitLod, spv::OpImageSampleProjExplicitLod,
      spv::OpImageSparseSampleExplicitLod}},
    {{spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleProjDrefImplicitLod,
      spv::OpImageSparseSampleDrefImplicitLod},
     {spv::OpImageSampleDrefExplicitLod, spv::OpImageSampleProjDrefExplicitLod,
      spv::OpImageSparseSampleDrefExplicitLod}}};

// By comparing, then sparse.
constexpr spv::Op gather_opcodes[2][2] = {{spv::OpImageGather, spv::OpImageSparseGather},
                                          {spv::OpImageDrefGather, spv::OpImageSparseDrefGather}};

// Whether two chains of derefs are the same, link by link.
bool same_descriptor(const Shader &shader, Value a, Value b) {
  for (; a != b; a = shader.operand(a, 0), b = shader.operand(b, 0)) {
    if (shader.op(a) != Op::deref_element || shader.op(b) != Op::deref_element ||
        shader.operand(a, 1) != shader.operand(b, 1))
      return false;
  }
  return true;
}

} // namespace

// A function gets a sampled image as a value, since no pointer names one in a combined descriptor.
bool Writer::is_passed_by_value(Type pointer) const {
  return pointer.storage() == Storage::descriptor && shader_.pointee(pointer).is(Kind::image) &&
         !shader_.pointee(pointer).image().storage;
}

ImageType Writer::image_type(Value pointer) const {
  return shader_.pointee(shader_.type(pointer)).image();
}

Id Writer::load_descriptor(Value pointer, bool non_uniform) {
  if (shader_.op(pointer) == Op::param && is_passed_by_value(shader_.type(pointer)))
    return id(pointer);
  non_uniform |= pointers_[pointer].non_uniform;
  const bool shareable = non_uniform == pointers_[pointer].non_uniform;
  if (shareable && pointers_[pointer].loaded_in == block_)
    return pointers_[pointer].loaded;
  const Id loaded =
      mark_non_uniform(emit(spv::OpLoad, pointee_type(pointer), {id(pointer)}), non_uniform);
  if (shareable) {
    pointers_[pointer].loaded = loaded;
    pointers_[pointer].loaded_in = block_;
  }
  return loaded;
}

Id Writer::image_of(Value pointer, bool non_uniform) {
  if (shader_.op(pointer) == Op::deref_image)
    pointer = shader_.operand(pointer, 0);
  const Id descriptor = load_descriptor(pointer, non_uniform);
  const Id image = types_.type(Type::image(image_type(pointer)));
  if (image == pointee_type(pointer))
    return descriptor;
  return mark_non_uniform(emit(spv::OpImage, image, {descriptor}),
                          non_uniform || pointers_[pointer].non_uniform);
}

Id Writer::sampled_image_of(const Texture &texture) {
  const Value image = texture.find(Source::texture_deref);
  const Value sampler = texture.find(Source::sampler_deref);
  const bool image_varies = texture.attrs.get(attr::non_uniform);
  const bool sampler_varies = texture.attrs.get(attr::sampler_non_uniform);
  if (shader_.pointee(shader_.type(sampler)).is(Kind::sampled_image)) {
    const Value whole = shader_.op(image) == Op::deref_image ? shader_.operand(image, 0) : image;
    if (!same_descriptor(shader_, whole, sampler))
      unsupported("SPIR-V cannot use the sampler of a combined descriptor with another image");
    return load_descriptor(sampler, image_varies || sampler_varies);
  }
  const Type type = Type::image(image_type(image)).with_kind(Kind::sampled_image);
  const Id combined =
      emit(spv::OpSampledImage, type,
           {image_of(image, image_varies), load_descriptor(sampler, sampler_varies)});
  return mark_non_uniform(combined, image_varies || sampler_varies ||
                                        pointers_[image].non_uniform ||
                                        pointers_[sampler].non_uniform);
}

Id Writer::convert_texel(Id texel, Type from, Type to, Texel encoding) {
  if (from.is_float() != to.is_float())
    unsupported("the texel is a float in only one of the image's type and the instruction's");
  if (from.width() == to.width())
    return recast(texel, from, to);
  if (to.is_float() || encoding == Texel::sint)
    return emit(to.is_float() ? spv::OpFConvert : spv::OpSConvert, to, {texel});
  const Type wanted = to.with_kind(Kind::uint);
  return recast(emit(spv::OpUConvert, wanted, {texel}), wanted, to);
}

// The instruction gives `count` components of the image's own type, which `v` may not.
void Writer::write_texel(Value v, spv::Op opcode, const ImageType &image, uint32_t count,
                         WordList list) {
  const Type own = image.texel.vector(count);
  const Type wanted = shader_.type(v);
  Id texel = 0;
  if (shader_.get(v, attr::sparse)) {
    sparse_result_ = emit(opcode, types_.pair(types::i32, own), list);
    texel = emit(spv::OpCompositeExtract, own, {sparse_result_, 1});
  } else {
    texel = emit(opcode, own, list);
  }
  finish_value(v, texel);
  const Type kept = image.texel.vector(wanted.components());
  const Id lanes[] = {texel, texel, 0, 1, 2};
  if (kept != own)
    texel = kept.is_scalar()
                ? emit(spv::OpCompositeExtract, kept, {texel, 0})
                : emit(spv::OpVectorShuffle, kept, {lanes, lanes + 2 + kept.components()});
  ids_[v] = convert_texel(texel, kept, wanted, shader_.get(v, attr::texel));
}

void Writer::add_extension(Masked &operands, Value v, const ImageType &image) {
  const Texel texel = shader_.get(v, attr::texel);
  if (texel == Texel::float_ || (texel == Texel::sint) == image.texel.is(Kind::sint))
    return;
  module_.need_version(version_1(4));
  operands.add(texel == Texel::sint ? spv::ImageOperandsSignExtendMask
                                    : spv::ImageOperandsZeroExtendMask);
}

Writer::Masked Writer::texture_operands(const Texture &texture) {
  Masked operands;
  const auto add = [&](Source source, uint32_t bit) {
    if (!texture.has(source))
      return;
    module_.need(Group::image_operand, bit);
    operands.add(bit, {id(texture.find(source))});
  };
  add(Source::bias, spv::ImageOperandsBiasMask);
  const ImageType image = image_type(texture.find(Source::texture_deref));
  if (texture.op != Op::txf ||
      (image.dim != Dim::buffer && image.dim != Dim::rect && !image.storage))
    add(Source::lod, spv::ImageOperandsLodMask);
  if (texture.has(Source::ddx))
    operands.add(spv::ImageOperandsGradMask,
                 {id(texture.find(Source::ddx)), id(texture.find(Source::ddy))});
  add(Source::offset, shader_.is_constant(texture.find(Source::offset))
                          ? spv::ImageOperandsConstOffsetMask
                          : spv::ImageOperandsOffsetMask);
  if (texture.has(Source::offset0)) {
    const Type pair = shader_.type(texture.find(Source::offset0));
    const Id array = module_.intern(spv::OpTypeArray, 0, {types_.type(pair), types_.u32(4)}).id;
    const auto offset = [&](Source source) { return as_type(texture.find(source), pair); };
    module_.need(Group::image_operand, spv::ImageOperandsConstOffsetsMask);
    operands.add(spv::ImageOperandsConstOffsetsMask,
                 {module_
                      .intern(spv::OpConstantComposite, array,
                              {offset(Source::offset0), offset(Source::offset1),
                               offset(Source::offset2), offset(Source::offset3)})
                      .id});
  }
  add(Source::sample, spv::ImageOperandsSampleMask);
  add(Source::min_lod, spv::ImageOperandsMinLodMask);
  return operands;
}

void Writer::write_sample(Value v, const Texture &texture) {
  const ImageType image = image_type(texture.find(Source::texture_deref));
  const bool compares = texture.has(Source::comparator);
  const bool sparse = texture.attrs.get(attr::sparse);
  const bool gathers = texture.op == Op::tg4;
  const Value coordinate = texture.find(Source::coord);
  Vec<Id> list(context_);
  list.append(WordList{sampled_image_of(texture), id(coordinate)});
  if (const Value projector = texture.find(Source::projector)) {
    const Type type = shader_.type(coordinate);
    list[1] = emit(spv::OpCompositeConstruct, type.vector(type.components() + 1),
                   {list[1], id(projector)});
  }
  if (compares)
    list.push_back(id(texture.find(Source::comparator)));
  else if (gathers)
    list.push_back(types_.scalar(types::i32, texture.attrs.get(attr::component)));
  if (gathers && (texture.has(Source::bias) || texture.has(Source::lod)))
    module_.need(spv::CapabilityImageGatherBiasLodAMD);
  Masked operands = texture_operands(texture);
  add_extension(operands, v, image);
  operands.append_to(list);

  const bool is_explicit = texture.op == Op::txl || texture.op == Op::txd;
  if (!gathers && !is_explicit && !shader_.has_derivatives())
    unsupported("an implicit level of detail needs derivatives, which this stage lacks");
  const uint32_t form = sparse ? 2 : word(texture.has(Source::projector));
  write_texel(v,
              gathers ? gather_opcodes[word(compares)][word(sparse)]
                      : sample_opcodes[word(compares)][word(is_explicit)][form],
              image, compares && !gathers ? 1 : 4, list);
}

void Writer::write_fetch(Value v, const Texture &texture) {
  const Value pointer = texture.find(Source::texture_deref);
  const Value coordinate = texture.find(Source::coord);
  const ImageType image = image_type(pointer);
  if (image.storage && texture.op != Op::txf_fragment)
    return write_image_load(v, pointer, coordinate, texture_operands(texture));
  if (image.dim == Dim::cube)
    unsupported("SPIR-V cannot fetch from a sampled cube");
  Vec<Id> list(context_);
  list.append(WordList{image_of(pointer, texture.attrs.get(attr::non_uniform)), id(coordinate)});
  if (texture.op == Op::txf_fragment) {
    list.push_back(id(texture.find(Source::sample)));
    return write_texel(v, spv::OpFragmentFetchAMD, image, 4, list);
  }
  Masked operands = texture_operands(texture);
  add_extension(operands, v, image);
  operands.append_to(list);
  write_texel(v, texture.attrs.get(attr::sparse) ? spv::OpImageSparseFetch : spv::OpImageFetch,
              image, 4, list);
}

void Writer::write_size(Value v, Value pointer, Value level) {
  const ImageType image = image_type(pointer);
  if (image.dim == Dim::subpass)
    unsupported("SPIR-V cannot ask for the size of an input attachment");
  const Id handle = image_of(pointer, shader_.get(v, attr::non_uniform));
  if (image.storage || image.multisampled || image.dim == Dim::buffer || image.dim == Dim::rect)
    return define(v, spv::OpImageQuerySize, {handle});
  define(v, spv::OpImageQuerySizeLod, {handle, level ? id(level) : types_.scalar(types::i32, 0)});
}

void Writer::write_query(Value v, const Texture &texture) {
  const Value pointer = texture.find(Source::texture_deref);
  if (texture.op == Op::txs)
    return write_size(v, pointer, texture.find(Source::lod));
  if (texture.op == Op::lod)
    return define(v, spv::OpImageQueryLod,
                  {sampled_image_of(texture), id(texture.find(Source::coord))});
  const Id image = image_of(pointer, texture.attrs.get(attr::non_uniform));
  if (texture.op == Op::txf_mask)
    return define(v, spv::OpFragmentMaskFetchAMD, {image, id(texture.find(Source::coord))});
  define(v, texture.op == Op::texture_levels ? spv::OpImageQueryLevels : spv::OpImageQuerySamples,
         {image});
}

void Writer::write_texture(Value v) {
  const Texture texture(shader_, v);
  if (is_sample(texture.op) || texture.op == Op::tg4)
    write_sample(v, texture);
  else if (is_fetch(texture.op))
    write_fetch(v, texture);
  else
    write_query(v, texture);
}

Writer::Masked Writer::image_operands(Value v, bool stores) {
  const Operands operands = shader_.operands(v);
  const Set<Access> access = shader_.get(v, attr::access);
  const Scope scope = shader_.get(v, attr::scope);
  Masked masked;
  if (shader_.constant_bits(operands[3]) != 0) {
    module_.need(spv::CapabilityImageReadWriteLodAMD);
    masked.add(spv::ImageOperandsLodMask, {id(operands[3])});
  }
  if (image_type(operands[0]).multisampled)
    masked.add(spv::ImageOperandsSampleMask, {id(operands[2])});
  if (!shader_.has(Mode::vulkan_memory_model))
    return masked;
  if (scope != Scope::none)
    masked.add(stores ? spv::ImageOperandsMakeTexelAvailableMask
                      : spv::ImageOperandsMakeTexelVisibleMask,
               {scope_id(scope)});
  if (scope != Scope::none || access.has(Access::non_private))
    masked.add(spv::ImageOperandsNonPrivateTexelMask);
  if (access.has(Access::volatile_))
    masked.add(spv::ImageOperandsVolatileTexelMask);
  return masked;
}

void Writer::finish_image_operands(Masked operands, Value v, const ImageType &image,
                                   Vec<Id> &list) {
  add_extension(operands, v, image);
  if (shader_.is(v, Trait::image) && shader_.get(v, attr::access).has(Access::nontemporal) &&
      module_.version() >= version_1(6))
    operands.add(spv::ImageOperandsNontemporalMask);
  operands.append_to(list);
}

void Writer::write_image_load(Value v, Value pointer, Value coordinate, Masked operands) {
  const ImageType image = image_type(pointer);
  if (image.format == Format::none && image.dim != Dim::subpass)
    module_.need(spv::CapabilityStorageImageReadWithoutFormat);
  Vec<Id> list(context_);
  list.append(WordList{image_of(pointer, shader_.get(v, attr::non_uniform)), id(coordinate)});
  finish_image_operands(operands, v, image, list);
  write_texel(v, shader_.get(v, attr::sparse) ? spv::OpImageSparseRead : spv::OpImageRead, image, 4,
              list);
}

void Writer::write_image_store(Value v) {
  const Operands operands = shader_.operands(v);
  const ImageType image = image_type(operands[0]);
  if (image.format == Format::none)
    module_.need(spv::CapabilityStorageImageWriteWithoutFormat);
  const Type given = shader_.type(operands[4]);
  Vec<Id> list(context_);
  list.append(WordList{image_of(operands[0], shader_.get(v, attr::non_uniform)), id(operands[1]),
                       convert_texel(id(operands[4]), given, image.texel.vector(given.components()),
                                     shader_.get(v, attr::texel))});
  finish_image_operands(image_operands(v, true), v, image, list);
  emit_void(spv::OpImageWrite, list);
}

void Writer::write_image_atomic(Value v) {
  const Operands operands = shader_.operands(v);
  const Value pointer = operands[0];
  const ImageType image = image_type(pointer);
  const Type data = shader_.type(operands.size() > 3 ? operands[3] : v);
  if (data.is_float() != image.texel.is_float() || data.width() != image.texel.width())
    unsupported("an atomic must have the type of its image's texels");
  const bool untyped = is_untyped(pointer);
  const Id type = types_.pointer_to(untyped ? 0 : types_.type(image.texel), spv::StorageClassImage);
  const Id list[] = {pointee_type(pointer), id(pointer), id(operands[1]),
                     image.multisampled ? id(operands[2]) : types_.u32(0)};
  const Id texel = untyped ? emit(spv::OpUntypedImageTexelPointerEXT, type, list)
                           : emit(spv::OpImageTexelPointer, type, {list + 1, list + 4});
  mark_non_uniform(texel, shader_.get(v, attr::non_uniform) || pointers_[pointer].non_uniform);
  write_atomic(v, texel, image.texel, operands.from(3), Semantics::image);
}

void Writer::write_image(Value v) {
  const Value pointer = shader_.operand(v, 0);
  switch (image_action(shader_.op(v))) {
  case ImageAction::load:
    return write_image_load(v, pointer, shader_.operand(v, 1), image_operands(v, false));
  case ImageAction::store:
    return write_image_store(v);
  case ImageAction::atomic:
    return write_image_atomic(v);
  case ImageAction::size:
    return write_size(v, pointer, {});
  case ImageAction::samples:
    return define(v, spv::OpImageQuerySamples,
                  {image_of(pointer, shader_.get(v, attr::non_uniform))});
  }
}

} // namespace weft::spirv::write
