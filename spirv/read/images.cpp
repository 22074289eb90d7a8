// The handlers for image instructions.
#include "spirv/read/images.h"

#include "spirv/grammar.h"
#include "spirv/mappings.h"

#include <weft/op_properties.h>
#include <weft/pointers.h>

namespace weft::spirv {

struct ImageReader::ImageOperands {
  Texture sources;
  Set<Access> access;
  Scope scope = Scope::none;
  std::optional<Texel> extension;
};

namespace {

// What an opcode says about its texture instruction. The flag `dref` comes from here alone, never
// from the image type's Depth operand.
struct Sampling {
  Op op; // `tex` and `txl` are refined by the image operands
  bool compares = false;
  bool projects = false;
  bool sparse = false;
};

constexpr Pair<spv::Op, Sampling> samplings[] = {
    {spv::OpImageSampleImplicitLod, {Op::tex}},
    {spv::OpImageSampleExplicitLod, {Op::txl}},
    {spv::OpImageFetch, {Op::txf}},
    {spv::OpImageSampleDrefImplicitLod, {Op::tex, true}},
    {spv::OpImageSampleDrefExplicitLod, {Op::txl, true}},
    {spv::OpImageSampleProjImplicitLod, {Op::tex, false, true}},
    {spv::OpImageSampleProjExplicitLod, {Op::txl, false, true}},
    {spv::OpImageSampleProjDrefImplicitLod, {Op::tex, true, true}},
    {spv::OpImageSampleProjDrefExplicitLod, {Op::txl, true, true}},
    {spv::OpImageGather, {Op::tg4}},
    {spv::OpImageDrefGather, {Op::tg4, true}},
    {spv::OpImageQueryLod, {Op::lod}},
    {spv::OpImageSparseSampleImplicitLod, {Op::tex, false, false, true}},
    {spv::OpImageSparseSampleExplicitLod, {Op::txl, false, false, true}},
    {spv::OpImageSparseSampleDrefImplicitLod, {Op::tex, true, false, true}},
    {spv::OpImageSparseSampleDrefExplicitLod, {Op::txl, true, false, true}},
    {spv::OpImageSparseSampleProjImplicitLod, {Op::tex, false, true, true}},
    {spv::OpImageSparseSampleProjExplicitLod, {Op::txl, false, true, true}},
    {spv::OpImageSparseSampleProjDrefImplicitLod, {Op::tex, true, true, true}},
    {spv::OpImageSparseSampleProjDrefExplicitLod, {Op::txl, true, true, true}},
    {spv::OpImageSparseFetch, {Op::txf, false, false, true}},
    {spv::OpImageSparseGather, {Op::tg4, false, false, true}},
    {spv::OpImageSparseDrefGather, {Op::tg4, true, false, true}},
    {spv::OpFragmentMaskFetchAMD, {Op::txf_mask}},
    {spv::OpFragmentFetchAMD, {Op::txf_fragment}},
};

// The image operands that are one source each.
constexpr Pair<spv::ImageOperandsShift, Source> single_sources[] = {
    {spv::ImageOperandsBiasShift, Source::bias},
    {spv::ImageOperandsLodShift, Source::lod},
    {spv::ImageOperandsConstOffsetShift, Source::offset},
    {spv::ImageOperandsOffsetShift, Source::offset},
    {spv::ImageOperandsSampleShift, Source::sample},
    {spv::ImageOperandsMinLodShift, Source::min_lod},
};

constexpr Pair<spv::ImageOperandsShift, Access> access_flags[] = {
    {spv::ImageOperandsNonPrivateTexelShift, Access::non_private},
    {spv::ImageOperandsVolatileTexelShift, Access::volatile_},
    {spv::ImageOperandsNontemporalShift, Access::nontemporal},
};

Texel texel_of(Type type) {
  return type.is(Kind::sint) ? Texel::sint : type.is(Kind::uint) ? Texel::uint : Texel::float_;
}

uint32_t texel_coordinates(const ImageType &image) {
  return axis_count(image.dim) + (image.arrayed && image.dim != Dim::cube ? 1 : 0);
}

} // namespace

void ImageReader::read_sampled_image() {
  ids_.expect(inst_.word(0), IdKind::descriptor, "an image");
  ids_.expect(inst_.word(1), IdKind::descriptor, "a sampler");
  values_.define(IdKind::sampled_image).non_uniform |=
      ids_[inst_.word(0)].non_uniform && ids_[inst_.word(1)].non_uniform;
}

void ImageReader::read_image_of() {
  const Id *source = &ids_[inst_.word(0)];
  const bool non_uniform = source->non_uniform || inst_.result->non_uniform;
  if (source->kind == IdKind::sampled_image)
    source = &ids_[ids_.word_of(*source, 3)];
  if (source->kind != IdKind::descriptor)
    ids_.refuse(inst_.word(0), "a sampled image");
  values_.define(IdKind::descriptor, source->data).region = source->region;
  if (non_uniform)
    annotations_.mark_non_uniform({source->data});
}

void ImageReader::read_texel_pointer() { values_.define(IdKind::texel_pointer); }

ImageReader::Descriptors ImageReader::describe_image(Value image) {
  const Type type = shader_.pointee(shader_.type(image));
  if (!type.is_image())
    malformed("its operand is not an image");
  const ImageType fields = type.image();
  return {image, type.is(Kind::sampled_image) ? image : Value{}, fields,
          attr::dim(fields.dim) | attr::arrayed(fields.arrayed) |
              attr::multisampled(fields.multisampled) | attr::texel(texel_of(fields.texel))};
}

ImageReader::Descriptors ImageReader::descriptors(uint32_t id) {
  const Id &entry = ids_[id];
  const bool combined_here = entry.kind == IdKind::sampled_image;
  const auto deref = [&](uint32_t part) {
    const Value v = values_.value_in_scope(ids_.expect(part, IdKind::descriptor, "an image"));
    if (entry.non_uniform)
      annotations_.mark_non_uniform(v);
    return v;
  };
  Descriptors found = describe_image(deref(combined_here ? ids_.word_of(entry, 3) : id));
  if (combined_here)
    found.sampler = deref(ids_.word_of(entry, 4));
  return found;
}

Attrs ImageReader::storage_image_attrs(const Descriptors &image) {
  const Value variable = find_variable(shader_, image.image);
  const Set<Qualifier> declared =
      variable ? shader_.variable(variable).decorations.qualifiers : Set<Qualifier>();
  return image.attrs | attr::format(image.type.format) | attr::access(access_of(declared));
}

ImageReader::ImageOperands ImageReader::image_operands(uint32_t index) {
  ImageOperands found;
  for (uint32_t left = index < inst_.operand_count ? inst_.operands[index++] : 0; left != 0;
       left &= left - 1) {
    const auto bit = static_cast<uint32_t>(std::countr_zero(left));
    if (const std::optional<Source> source = to_ir(single_sources, bit)) {
      if (found.sources.has(*source))
        malformed("it has both Offset and ConstOffset");
      found.sources.set(*source, values_.operand(index++));
    } else if (const std::optional<Access> flag = to_ir(access_flags, bit)) {
      found.access |= *flag;
    } else if (bit == spv::ImageOperandsGradShift) {
      found.sources.set(Source::ddx, values_.operand(index++));
      found.sources.set(Source::ddy, values_.operand(index++));
    } else if (bit == spv::ImageOperandsConstOffsetsShift ||
               bit == spv::ImageOperandsOffsetsShift) {
      const Value offsets = values_.operand(index++);
      for (uint32_t i = 0; i < 4; ++i)
        found.sources.set(static_cast<Source>(static_cast<uint32_t>(Source::offset0) + i),
                          composites_.extract(offsets, i));
    } else if (bit == spv::ImageOperandsMakeTexelAvailableShift ||
               bit == spv::ImageOperandsMakeTexelVisibleShift) {
      found.scope = ids_.scope(inst_.word(index++));
    } else if (bit == spv::ImageOperandsSignExtendShift ||
               bit == spv::ImageOperandsZeroExtendShift) {
      found.extension = bit == spv::ImageOperandsSignExtendShift ? Texel::sint : Texel::uint;
    } else {
      unsupported("image operand ", enumerant_name(Group::image_operand, 1U << bit),
                  " is not supported");
    }
  }
  if (index < inst_.operand_count)
    malformed("it has more operands than its mask names");
  return found;
}

// SPIR-V allows spare components after those that the image needs.
Value ImageReader::coordinate(Value given, uint32_t components) {
  const Type type = shader_.type(given);
  if (!type.is_plain() || type.components() < components)
    malformed("the coordinate needs ", components, " components");
  return builder_.leading(given, components);
}

// A sparse instruction's result is a structure of the residency code and the texel.
Type ImageReader::texel_type(bool sparse) {
  const Type type = values_.result_type();
  if (sparse && (!type.is(Kind::struct_) || shader_.child_count(type) != 2))
    malformed("a sparse result must be a structure of two members");
  return sparse ? shader_.child_type(type, 1) : type;
}

void ImageReader::define_texel(Value texel, bool sparse) {
  if (sparse)
    values_.define_pair(
        emitter_.emit(Op::residency, shader_.child_type(values_.result_type(), 0), {texel}), texel);
  else
    values_.define_value(texel);
}

Value ImageReader::emit_texture(Texture &texture) {
  texture.attrs |= emitter_.result_attributes(texture.op);
  return emitter_.check(texture.emit(builder_));
}

void ImageReader::read_texture() {
  const Sampling sampling = to_ir(samplings, inst_.opcode).value_or(Sampling{Op::tex});
  const Descriptors image = descriptors(inst_.word(0));
  const bool has_third =
      sampling.compares || sampling.op == Op::tg4 || sampling.op == Op::txf_fragment;
  ImageOperands extra = image_operands(has_third ? 3 : 2);
  Texture &texture = extra.sources;
  texture.op = sampling.op == Op::tex && texture.has(Source::bias)     ? Op::txb
               : sampling.op == Op::txl && texture.has(Source::ddx)    ? Op::txd
               : sampling.op == Op::txf && texture.has(Source::sample) ? Op::txf_ms
                                                                       : sampling.op;
  texture.type = texel_type(sampling.sparse);
  texture.attrs = image.attrs | attr::sparse(sampling.sparse) |
                  attr::dref(sampling.compares && sampling.op != Op::tg4);
  if (extra.extension && image.type.texel.is_integer())
    texture.attrs.set(attr::texel, *extra.extension);

  texture.set(Source::texture_deref, image.image);
  if (needs_sampler(sampling.op)) {
    if (!image.sampler)
      ids_.refuse(inst_.word(0), "a sampled image");
    texture.set(Source::sampler_deref, image.sampler);
  }

  const Value given = values_.operand(1);
  const uint32_t count =
      axis_count(image.type.dim) + (image.type.arrayed && sampling.op != Op::lod ? 1 : 0);
  texture.set(Source::coord, coordinate(given, count));
  if (sampling.projects)
    texture.set(Source::projector, composites_.extract(given, count));
  if (sampling.compares) {
    texture.set(Source::comparator, values_.operand(2));
  } else if (sampling.op == Op::txf_fragment) {
    texture.set(Source::sample, values_.operand(2));
  } else if (sampling.op == Op::tg4) {
    texture.attrs |= attr::component(ids_.constant32(inst_.word(2)) % 4); // any other is undefined
  }
  // Some producers give every fetch a level, though these images have only one.
  if ((texture.op == Op::txf_ms || image.type.dim == Dim::buffer) && texture.has(Source::lod) &&
      shader_.constant_bits(texture.find(Source::lod)) == 0)
    texture.remove(Source::lod);
  define_texel(emit_texture(texture), sampling.sparse);
}

void ImageReader::read_image_query() {
  const Descriptors image = descriptors(inst_.word(0));
  const bool samples = inst_.opcode == spv::OpImageQuerySamples;
  if (image.type.storage && (samples || inst_.opcode == spv::OpImageQuerySize))
    return values_.define_value(
        emitter_.emit(samples ? Op::image_deref_samples : Op::image_deref_size,
                      values_.result_type(), {image.image}, storage_image_attrs(image)));
  Texture texture;
  texture.op = samples                                   ? Op::texture_samples
               : inst_.opcode == spv::OpImageQueryLevels ? Op::texture_levels
                                                         : Op::txs;
  texture.type = values_.result_type();
  texture.attrs = image.attrs;
  texture.set(Source::texture_deref, image.image);
  if (inst_.opcode == spv::OpImageQuerySizeLod)
    texture.set(Source::lod, values_.operand(1));
  values_.define_value(emit_texture(texture));
}

void ImageReader::read_image_access() {
  const bool writes = inst_.opcode == spv::OpImageWrite;
  const bool sparse = inst_.opcode == spv::OpImageSparseRead;
  const Descriptors image = descriptors(inst_.word(0));
  ImageOperands extra = image_operands(writes ? 3 : 2);
  Attrs attrs = storage_image_attrs(image) | attr::sparse(sparse) | attr::access(extra.access) |
                attr::scope(extra.scope);
  if (extra.extension && image.type.texel.is_integer())
    attrs.set(attr::texel, *extra.extension);

  Value coord = coordinate(values_.operand(1), texel_coordinates(image.type));
  if (const Value offset = extra.sources.remove(Source::offset)) {
    for (uint32_t axis = 0; axis < axis_count(image.type.dim); ++axis) {
      const Value step =
          shader_.type(offset).is_scalar() ? offset : composites_.extract(offset, axis);
      const Value moved = emitter_.emit(Op::iadd, shader_.type(coord).component(),
                                        {builder_.extract(coord, axis), step});
      coord = builder_.insert(coord, axis, moved);
    }
  }
  const Value sample = extra.sources.remove(Source::sample);
  const Value lod = extra.sources.remove(Source::lod);
  for (uint32_t kind = 0; kind < count_of<Source>; ++kind) {
    if (extra.sources.has(static_cast<Source>(kind)))
      malformed("a storage image takes no ", name_of(static_cast<Source>(kind)));
  }
  const Value operands[] = {image.image, coord, sample ? sample : builder_.i32(0),
                            lod ? lod : builder_.i32(0), writes ? values_.operand(2) : Value{}};
  if (writes)
    emitter_.emit(Op::image_deref_store, types::none, operands, attrs);
  else
    define_texel(
        emitter_.emit(Op::image_deref_load, texel_type(sparse), std::span(operands, 4), attrs),
        sparse);
}

void ImageReader::append_sampled_image(uint32_t id, Vec<Value> &operands) {
  const Descriptors image = descriptors(id);
  if (!image.sampler)
    ids_.refuse(id, "a sampled image");
  operands.append(ValueList{image.image, image.sampler});
}

// The IR has an op for one member of the result.
void ImageReader::read_footprint() {
  Vec<Value> operands(shader_.context());
  append_sampled_image(inst_.word(0), operands);
  operands.append(ValueList{values_.operand(1), values_.operand(2)});
  Attrs attrs = attr::coarse(ids_.boolean(inst_.word(3)));
  const Texture level = image_operands(4).sources;
  for (uint32_t kind = 0; kind < count_of<Source>; ++kind) {
    if (const auto source = static_cast<Source>(kind); level.has(source)) {
      operands.push_back(level.find(source));
      attrs |= attr::sources(source);
    }
  }
  const Type type = values_.result_type();
  Vec<Value> members(shader_.context());
  for (uint32_t i = 0; i < shader_.child_count(type); ++i)
    members.push_back(emitter_.emit(Op::footprint, shader_.child_type(type, i), operands,
                                    attrs | attr::index(i)));
  values_.define_value(emitter_.emit(Op::construct, type, members));
}

// All have a sampled image and a coordinate. All but a box filter then have another sampled image.
void ImageReader::read_filter() {
  const std::optional<Attrs> match = to_ir(block_matches, inst_.opcode);
  const Op op = match                                       ? Op::block_match
                : inst_.opcode == spv::OpImageBoxFilterQCOM ? Op::box_filter
                                                            : Op::sample_weighted;
  Vec<Value> operands(shader_.context());
  for (uint32_t i = 0; i < inst_.operand_count; ++i) {
    if (i == 0 || (i == 2 && op != Op::box_filter))
      append_sampled_image(inst_.word(i), operands);
    else
      operands.push_back(values_.operand(i));
  }
  values_.define_value(emitter_.emit(op, values_.result_type(), operands, match.value_or(Attrs{})));
}

Value ImageReader::emit_image_atomic(const Id &texel_pointer, Type type, ValueList data,
                                     Attrs attrs) {
  const bool untyped = ids_.defining_opcode(texel_pointer) == spv::OpUntypedImageTexelPointerEXT;
  const uint32_t first = untyped ? 4 : 3;
  Value deref = values_.pointer(ids_.word_of(texel_pointer, first),
                                untyped ? ids_.type(ids_.word_of(texel_pointer, 3)) : types::none);
  if (shader_.pointee(shader_.type(deref)).is_pointer()) // a local holds the image
    deref = builder_.load(deref);
  if (texel_pointer.non_uniform)
    annotations_.mark_non_uniform(deref);
  const Descriptors image = describe_image(deref);
  Value operands[5] = {image.image,
                       coordinate(values_.value(ids_.word_of(texel_pointer, first + 1)),
                                  texel_coordinates(image.type)),
                       values_.value(ids_.word_of(texel_pointer, first + 2))};
  for (size_t i = 0; i < data.size(); ++i)
    operands[3 + i] = type ? values_.coerce(data[i], type, "an operand") : data[i];
  return emitter_.emit(Op::image_deref_atomic, type, std::span(operands, 3 + data.size()),
                       attrs | storage_image_attrs(image));
}

} // namespace weft::spirv
