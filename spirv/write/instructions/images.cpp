// Samples, fetches, queries, and the loads, stores and atomics of images.
//
// The descriptor's type decides what is written, since an instruction's own description of its
// image may be a hardware convention.
#include "spirv/write/instructions/images.h"

#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

// Indexed by [compares][has an explicit level][plain, projective or sparse].
constexpr spv::Op sample_opcodes[2][2][3] = {
    {{spv::OpImageSampleImplicitLod, spv::OpImageSampleProjImplicitLod,
      spv::OpImageSparseSampleImplicitLod},
     {spv::OpImageSampleExplicitLod, spv::OpImageSampleProjExplicitLod,
      spv::OpImageSparseSampleExplicitLod}},
    {{spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleProjDrefImplicitLod,
      spv::OpImageSparseSampleDrefImplicitLod},
     {spv::OpImageSampleDrefExplicitLod, spv::OpImageSampleProjDrefExplicitLod,
      spv::OpImageSparseSampleDrefExplicitLod}}};

// Indexed by [compares][sparse].
constexpr spv::Op gather_opcodes[2][2] = {{spv::OpImageGather, spv::OpImageSparseGather},
                                          {spv::OpImageDrefGather, spv::OpImageSparseDrefGather}};

} // namespace

Id Images::convert_texel(Id texel, Type from, Type to, Texel encoding) {
  if (from.is_float() != to.is_float())
    unsupported("the texel is a float in only one of the image's type and the instruction's");
  return code_.change_width(texel, from, to, encoding == Texel::sint);
}

// The instruction gives `count` components of the image's texel type. They are trimmed and
// converted to the type of `v`.
void Images::write_texel(Value v, spv::Op opcode, const ImageType &image, uint32_t count,
                         WordList list) {
  const Type own = image.texel.vector(count);
  const Type wanted = shader_.type(v);
  Id texel = 0;
  if (shader_.get(v, attr::sparse)) {
    sparse_result_ = code_.emit(opcode, types_.pair(types::i32, own), list);
    texel = code_.emit(spv::OpCompositeExtract, own, {sparse_result_, 1});
  } else {
    texel = code_.emit(opcode, own, list);
  }
  values_.decorate(v, texel);
  const Type kept = image.texel.vector(wanted.components());
  const Id shuffle[] = {texel, texel, 0, 1, 2};
  if (kept != own)
    texel = kept.is_scalar() ? code_.emit(spv::OpCompositeExtract, kept, {texel, 0})
                             : code_.emit(spv::OpVectorShuffle, kept,
                                          {shuffle, shuffle + 2 + kept.components()});
  values_.bind(v, convert_texel(texel, kept, wanted, shader_.get(v, attr::texel)));
}

// SignExtend or ZeroExtend, where the instruction's signedness is not that of the image's type.
void Images::add_texel_extension(MaskedOperands &operands, Value v, const ImageType &image) {
  const Texel texel = shader_.get(v, attr::texel);
  if (texel == Texel::float_ || (texel == Texel::sint) == image.texel.is(Kind::sint))
    return;
  requirements_.require_version(version_1(4));
  operands.add(texel == Texel::sint ? spv::ImageOperandsSignExtendMask
                                    : spv::ImageOperandsZeroExtendMask);
}

MaskedOperands Images::texture_operands(const Texture &texture) {
  MaskedOperands operands;
  const auto add = [&](Source source, uint32_t bit) {
    if (!texture.has(source))
      return;
    requirements_.require(Group::image_operand, bit);
    operands.add(bit, {values_.id(texture.find(source))});
  };
  add(Source::bias, spv::ImageOperandsBiasMask);
  const ImageType image = descriptors_.image_type(texture.find(Source::texture_deref));
  if (texture.op != Op::txf ||
      (image.dim != Dim::buffer && image.dim != Dim::rect && !image.storage))
    add(Source::lod, spv::ImageOperandsLodMask);
  if (texture.has(Source::ddx))
    operands.add(spv::ImageOperandsGradMask,
                 {values_.id(texture.find(Source::ddx)), values_.id(texture.find(Source::ddy))});
  add(Source::offset, shader_.is_constant(texture.find(Source::offset))
                          ? spv::ImageOperandsConstOffsetMask
                          : spv::ImageOperandsOffsetMask);
  if (texture.has(Source::offset0)) {
    const Type pair = shader_.type(texture.find(Source::offset0));
    const Id array = types_.array_of(types_.type(pair), 4);
    const auto offset = [&](Source source) { return values_.as_type(texture.find(source), pair); };
    requirements_.require(Group::image_operand, spv::ImageOperandsConstOffsetsMask);
    operands.add(
        spv::ImageOperandsConstOffsetsMask,
        {values_.composite_constant(array, {offset(Source::offset0), offset(Source::offset1),
                                            offset(Source::offset2), offset(Source::offset3)})});
  }
  add(Source::sample, spv::ImageOperandsSampleMask);
  add(Source::min_lod, spv::ImageOperandsMinLodMask);
  return operands;
}

void Images::write_sample(Value v, const Texture &texture) {
  const ImageType image = descriptors_.image_type(texture.find(Source::texture_deref));
  const bool compares = texture.has(Source::comparator);
  const bool sparse = texture.attrs.get(attr::sparse);
  const bool gathers = texture.op == Op::tg4;
  const Value coordinate = texture.find(Source::coord);
  Vec<Id> list(shader_.context());
  list.append(WordList{descriptors_.sampled_image(texture), values_.id(coordinate)});
  if (const Value projector = texture.find(Source::projector)) {
    const Type type = shader_.type(coordinate);
    list[1] = code_.emit(spv::OpCompositeConstruct, type.vector(type.components() + 1),
                         {list[1], values_.id(projector)});
  }
  if (compares)
    list.push_back(values_.id(texture.find(Source::comparator)));
  else if (gathers)
    list.push_back(types_.scalar(types::i32, texture.attrs.get(attr::component)));
  if (gathers && (texture.has(Source::bias) || texture.has(Source::lod)))
    requirements_.require(spv::CapabilityImageGatherBiasLodAMD);
  MaskedOperands operands = texture_operands(texture);
  add_texel_extension(operands, v, image);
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

void Images::write_fetch(Value v, const Texture &texture) {
  const Value pointer = texture.find(Source::texture_deref);
  const Value coordinate = texture.find(Source::coord);
  const ImageType image = descriptors_.image_type(pointer);
  if (image.storage && texture.op != Op::txf_fragment)
    return write_image_load(v, pointer, coordinate, texture_operands(texture));
  if (image.dim == Dim::cube)
    unsupported("SPIR-V cannot fetch from a sampled cube");
  Vec<Id> list(shader_.context());
  list.append(WordList{descriptors_.image(pointer, texture.attrs.get(attr::non_uniform)),
                       values_.id(coordinate)});
  if (texture.op == Op::txf_fragment) {
    list.push_back(values_.id(texture.find(Source::sample)));
    return write_texel(v, spv::OpFragmentFetchAMD, image, 4, list);
  }
  MaskedOperands operands = texture_operands(texture);
  add_texel_extension(operands, v, image);
  operands.append_to(list);
  write_texel(v, texture.attrs.get(attr::sparse) ? spv::OpImageSparseFetch : spv::OpImageFetch,
              image, 4, list);
}

void Images::write_size(Value v, Value pointer, Value level) {
  const ImageType image = descriptors_.image_type(pointer);
  if (image.dim == Dim::subpass)
    unsupported("SPIR-V cannot ask for the size of an input attachment");
  const Id handle = descriptors_.image(pointer, shader_.get(v, attr::non_uniform));
  if (image.storage || image.multisampled || image.dim == Dim::buffer || image.dim == Dim::rect)
    return values_.define(v, spv::OpImageQuerySize, {handle});
  values_.define(v, spv::OpImageQuerySizeLod,
                 {handle, level ? values_.id(level) : types_.scalar(types::i32, 0)});
}

void Images::write_query(Value v, const Texture &texture) {
  const Value pointer = texture.find(Source::texture_deref);
  if (texture.op == Op::txs)
    return write_size(v, pointer, texture.find(Source::lod));
  if (texture.op == Op::lod)
    return values_.define(
        v, spv::OpImageQueryLod,
        {descriptors_.sampled_image(texture), values_.id(texture.find(Source::coord))});
  const Id image = descriptors_.image(pointer, texture.attrs.get(attr::non_uniform));
  if (texture.op == Op::txf_mask)
    return values_.define(v, spv::OpFragmentMaskFetchAMD,
                          {image, values_.id(texture.find(Source::coord))});
  values_.define(
      v, texture.op == Op::texture_levels ? spv::OpImageQueryLevels : spv::OpImageQuerySamples,
      {image});
}

void Images::write_texture(Value v) {
  const Texture texture(shader_, v);
  if (is_sample(texture.op) || texture.op == Op::tg4)
    write_sample(v, texture);
  else if (is_fetch(texture.op))
    write_fetch(v, texture);
  else
    write_query(v, texture);
}

MaskedOperands Images::image_operands(Value v, bool stores) {
  const Operands operands = shader_.operands(v);
  const Set<Access> access = shader_.get(v, attr::access);
  const Scope scope = shader_.get(v, attr::scope);
  MaskedOperands masked;
  if (shader_.constant_bits(operands[3]) != 0) {
    requirements_.require(spv::CapabilityImageReadWriteLodAMD);
    masked.add(spv::ImageOperandsLodMask, {values_.id(operands[3])});
  }
  if (descriptors_.image_type(operands[0]).multisampled)
    masked.add(spv::ImageOperandsSampleMask, {values_.id(operands[2])});
  if (!shader_.has(Mode::vulkan_memory_model))
    return masked;
  if (scope != Scope::none)
    masked.add(stores ? spv::ImageOperandsMakeTexelAvailableMask
                      : spv::ImageOperandsMakeTexelVisibleMask,
               {memory_.scope_id(scope)});
  if (scope != Scope::none || access.has(Access::non_private))
    masked.add(spv::ImageOperandsNonPrivateTexelMask);
  if (access.has(Access::volatile_))
    masked.add(spv::ImageOperandsVolatileTexelMask);
  return masked;
}

void Images::finish_image_operands(MaskedOperands operands, Value v, const ImageType &image,
                                   Vec<Id> &list) {
  add_texel_extension(operands, v, image);
  if (shader_.is(v, Trait::image) && shader_.get(v, attr::access).has(Access::nontemporal) &&
      requirements_.version() >= version_1(6))
    operands.add(spv::ImageOperandsNontemporalMask);
  operands.append_to(list);
}

void Images::write_image_load(Value v, Value pointer, Value coordinate, MaskedOperands operands) {
  const ImageType image = descriptors_.image_type(pointer);
  if (image.format == Format::none && image.dim != Dim::subpass)
    requirements_.require(spv::CapabilityStorageImageReadWithoutFormat);
  Vec<Id> list(shader_.context());
  list.append(WordList{descriptors_.image(pointer, shader_.get(v, attr::non_uniform)),
                       values_.id(coordinate)});
  finish_image_operands(operands, v, image, list);
  write_texel(v, shader_.get(v, attr::sparse) ? spv::OpImageSparseRead : spv::OpImageRead, image, 4,
              list);
}

void Images::write_image_store(Value v) {
  const Operands operands = shader_.operands(v);
  const ImageType image = descriptors_.image_type(operands[0]);
  if (image.format == Format::none)
    requirements_.require(spv::CapabilityStorageImageWriteWithoutFormat);
  const Type given = shader_.type(operands[4]);
  Vec<Id> list(shader_.context());
  list.append(WordList{
      descriptors_.image(operands[0], shader_.get(v, attr::non_uniform)), values_.id(operands[1]),
      convert_texel(values_.id(operands[4]), given, image.texel.vector(given.components()),
                    shader_.get(v, attr::texel))});
  finish_image_operands(image_operands(v, true), v, image, list);
  code_.emit_void(spv::OpImageWrite, list);
}

void Images::write_image_atomic(Value v) {
  const Operands operands = shader_.operands(v);
  const Value pointer = operands[0];
  const ImageType image = descriptors_.image_type(pointer);
  const Type data = shader_.type(operands.size() > 3 ? operands[3] : v);
  const Type unit = data.is_vector() ? data : image.texel; // halves are reached all at once
  if (data.is_float() != image.texel.is_float() || data.width() != unit.width())
    unsupported("an atomic must have the type of its image's texels");
  const bool untyped = pointers_.is_untyped(pointer);
  const Id type = types_.pointer_to(untyped ? 0 : types_.type(unit), spv::StorageClassImage);
  const Id list[] = {pointers_.pointee_type(pointer), values_.id(pointer), values_.id(operands[1]),
                     image.multisampled ? values_.id(operands[2]) : types_.u32(0)};
  const Id texel = untyped ? code_.emit(spv::OpUntypedImageTexelPointerEXT, type, list)
                           : code_.emit(spv::OpImageTexelPointer, type, {list + 1, list + 4});
  code_.mark_non_uniform(texel,
                         shader_.get(v, attr::non_uniform) || pointers_.is_non_uniform(pointer));
  memory_.write_atomic(v, texel, unit, operands.from(3), Semantics::image);
}

void Images::write_image(Value v) {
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
    return values_.define(v, spv::OpImageQuerySamples,
                          {descriptors_.image(pointer, shader_.get(v, attr::non_uniform))});
  }
}

bool Images::write(Value v) {
  if (shader_.is(v, Trait::texture)) {
    write_texture(v);
    return true;
  }
  if (shader_.is(v, Trait::image)) {
    write_image(v);
    return true;
  }
  const Operands operands = shader_.operands(v);
  switch (shader_.op(v)) {
  case Op::read_color_attachment: {
    Vec<Id> list = values_.ids(operands);
    list[0] = descriptors_.load(operands[0], false);
    values_.define(v, spv::OpColorAttachmentReadEXT, list);
    return true;
  }
  case Op::residency:
    values_.bind(v,
                 code_.bitcast(code_.emit(spv::OpCompositeExtract, types::i32, {sparse_result_, 0}),
                               types::i32, shader_.type(v)));
    return true;
  case Op::residency_and: { // a code is opaque, so the result is one of the two
    const Id first = values_.as_type(operands[0], shader_.type(v));
    const Id resident = code_.emit(spv::OpImageSparseTexelsResident, types::boolean, {first});
    values_.define(v, spv::OpSelect,
                   {resident, values_.as_type(operands[1], shader_.type(v)), first});
    return true;
  }
  default:
    return false;
  }
}

} // namespace weft::spirv::write
