// The typing rules of texture instructions, image intrinsics and atomics.
#include "ir/verify/typing.h"

#include <weft/formats.h>
#include <weft/op_properties.h>
#include <weft/texture.h>

namespace weft {

namespace {

using Sources = Set<Source>;
using enum Source;

constexpr Sources texture_forms(texture_deref, texture_index, texture_handle);
constexpr Sources sampler_forms(sampler_deref, sampler_index, sampler_handle);
constexpr Sources descriptors = texture_forms | sampler_forms |
                                Sources(texture_offset, sampler_offset, texture_count,
                                        sampler_count, plane, texture_binding, sampler_binding);
constexpr Sources four_offsets(offset0, offset1, offset2, offset3);
constexpr Sources filtering(projector, comparator, offset);

struct Shape {
  Sources required;
  Sources optional;
  bool samples = false; // float coordinates, and a sampler
  bool query = false;
};

constexpr Shape shape_of(Op op) {
  switch (op) {
  case Op::tex:
    return {coord, filtering | min_lod, true};
  case Op::txb:
    return {{coord, bias}, filtering | min_lod, true};
  case Op::txl:
    return {{coord, lod}, filtering, true};
  case Op::txd:
    return {{coord, ddx, ddy}, filtering | min_lod, true};
  case Op::txf:
    return {coord, {offset, lod}};
  case Op::txf_ms:
    return {{coord, sample}, offset};
  case Op::txs:
    return {{}, lod, false, true};
  case Op::lod:
    return {coord, {}, true, true};
  case Op::tg4:
    return {coord, four_offsets | Sources(comparator, offset, bias, lod, min_lod), true};
  case Op::txf_mask:
    return {coord, {}, false, true};
  case Op::txf_fragment:
    return {{coord, sample}, {}};
  default: // texture_levels and texture_samples
    return {{}, {}, false, true};
  }
}

bool is_floats(Type type, uint32_t count) {
  return type.is(Kind::float_) && type.components() == count;
}
bool is_integers(Type type, uint32_t count) {
  return type.is_integer() && type.components() == count;
}

Type descriptor_type(const Shader &shader, Type pointer) {
  const Storage storage = pointer.storage();
  return storage == Storage::descriptor || storage == Storage::tile_image ? shader.pointee(pointer)
                                                                          : Type{};
}

// Unless a rule has marked the instruction as retyped, it must describe the image as its type does.
bool describes(Attrs attrs, Type descriptor) {
  const ImageType image = descriptor.image();
  return descriptor.is_image() &&
         (attrs.get(attr::retyped) != Retyped::none ||
          (image.dim == attrs.get(attr::dim) && image.arrayed == attrs.get(attr::arrayed) &&
           image.multisampled == attrs.get(attr::multisampled)));
}

bool source_fits(const Shader &shader, Value v, const Shape &shape, Source kind, Value source) {
  const Type type = shader.type(source);
  const Attrs attrs = shader.attrs(v);
  const uint32_t axes = axis_count(attrs.get(attr::dim));
  switch (kind) {
  case texture_deref:
    return describes(attrs, descriptor_type(shader, type));
  case sampler_deref:
    return descriptor_type(shader, type).is(Kind::sampler) ||
           descriptor_type(shader, type).is(Kind::sampled_image);
  case texture_index:
  case sampler_index:
  case texture_count:
  case sampler_count:
  case plane:
    return is_integers(type, 1) && shader.op(source) == Op::constant;
  case texture_binding:
  case sampler_binding:
    return type == types::u32.vector(3) && shader.constant_bits(source, 0) &&
           shader.constant_bits(source, 1) && shader.constant_bits(source, 2);
  case texture_handle:
  case sampler_handle:
    return type.is_integer();
  case coord: {
    const uint32_t count = axes + (attrs.get(attr::arrayed) && shader.op(v) != Op::lod ? 1 : 0);
    return shape.samples ? is_floats(type, count) : is_integers(type, count);
  }
  case lod:
    return shape.samples ? is_floats(type, 1) : is_integers(type, 1);
  case projector:
  case comparator:
  case bias:
  case min_lod:
    return is_floats(type, 1);
  case ddx:
  case ddy:
    return is_floats(type, axes);
  case texture_offset:
  case sampler_offset:
  case sample:
    return is_integers(type, 1);
  default: // the offsets
    return is_integers(type, axes) && attrs.get(attr::dim) != Dim::cube;
  }
}

const char *source_set_fault(Op op, Attrs attrs, const Shape &shape) {
  const Sources present = attrs.get(attr::sources);
  if ((present & shape.required) != shape.required)
    return "a source that the operation needs is missing";
  if (!present.without(shape.required | shape.optional | descriptors).empty())
    return "a source does not belong to the operation";
  const int samplers = std::popcount((present & sampler_forms).bits);
  if (std::popcount((present & texture_forms).bits) != 1 || samplers > 1 ||
      (shape.samples && samplers == 0))
    return "it needs one texture, and one sampler if it filters";
  if ((present.has_any({texture_offset, texture_count}) && !present.has(texture_index)) ||
      (present.has_any({sampler_offset, sampler_count}) && !present.has(sampler_index)))
    return "a descriptor's offset and count go with an index";
  if (present.has_any(four_offsets) &&
      ((present & four_offsets) != four_offsets || present.has(offset)))
    return "a gather has one offset, or four";
  if (attrs.get(attr::dref) && (!present.has(comparator) || op == Op::tg4))
    return "dref marks a comparing sample";
  return nullptr;
}

const char *dimension_fault(Op op, Attrs attrs, const Shape &shape) {
  const Dim dim = attrs.get(attr::dim);
  const bool per_sample = op == Op::txf_ms || op == Op::texture_samples || uses_fragment_mask(op);
  if (op != Op::txs && op != Op::texture_levels && attrs.get(attr::multisampled) != per_sample)
    return "the operation and the image disagree on multisampling";
  if (dim == Dim::tile_image || (dim == Dim::subpass && !uses_fragment_mask(op)) ||
      (dim == Dim::buffer && op != Op::txf && op != Op::txs) ||
      (dim == Dim::cube && !shape.samples && !shape.query) ||
      (op == Op::tg4 && dim != Dim::_2d && dim != Dim::cube && dim != Dim::rect))
    return "the operation does not apply to this dimension";
  if (attrs.get(attr::arrayed) && (dim == Dim::_3d || dim == Dim::buffer))
    return "there are no arrays of this dimension";
  if (op != Op::tg4 && (attrs.get(attr::component) != 0 || attrs.get(attr::broadcom_order)))
    return "only a gather has a component and an order";
  return shape.query && attrs.get(attr::sparse) ? "a query is never sparse" : nullptr;
}

bool holds_texels(Type type, Attrs attrs) {
  return attrs.get(attr::texel) == Texel::float_ ? type.is(Kind::float_) : type.is_integer();
}

bool result_fits(Op op, Type type, Attrs attrs, const Shape &shape) {
  const Packing packing = attrs.get(attr::packing);
  const uint32_t channels = attrs.get(attr::dref) ? 1 : op == Op::lod ? 2 : 4;
  if (shape.query && op != Op::lod) {
    const uint32_t count =
        op == Op::txs ? size_components(attrs.get(attr::dim), attrs.get(attr::arrayed)) : 1;
    return is_integers(type, count) && packing == Packing::none;
  }
  if (packing == Packing::_16)
    return type == types::u32.vector((channels + 1) / 2);
  if (packing != Packing::none)
    return type == types::u32 && op != Op::lod && attrs.get(attr::texel) == Texel::float_;
  return op == Op::lod ? is_floats(type, 2)
                       : holds_texels(type, attrs) && type.components() == channels;
}

const char *atomic_format_fault(Format format, Type data) {
  const bool fits = format == Format::none || (format == Format::r32f && data == types::f32) ||
                    (format == Format::rg16f && data == types::f16.vector(2)) ||
                    (format == Format::rgba16f && data == types::f16.vector(4)) ||
                    ((format == Format::r32i || format == Format::r32ui) && data.is_integer() &&
                     data.width() == 32) ||
                    ((format == Format::r64i || format == Format::r64ui) && data.is_integer() &&
                     data.width() == 64);
  return fits ? nullptr : "the image's format does not take this atomic";
}

} // namespace

const char *texture_fault(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  const Attrs attrs = shader.attrs(v);
  const Shape shape = shape_of(op);
  uint32_t left = attrs.get(attr::sources).bits;
  if (static_cast<uint32_t>(std::popcount(left)) != shader.operands(v).size())
    return "the operands do not match the list of sources";
  if (const char *const fault = source_set_fault(op, attrs, shape))
    return fault;
  if (const char *const fault = dimension_fault(op, attrs, shape))
    return fault;
  for (const Value source : shader.operands(v)) {
    if (!source_fits(shader, v, shape, static_cast<Source>(std::countr_zero(left)), source))
      return "a source's type does not suit its kind and the image";
    left &= left - 1;
  }
  return result_fits(op, shader.type(v), attrs, shape) ? nullptr : "the result has the wrong type";
}

const char *image_fault(const Shader &shader, Value v) {
  const Attrs attrs = shader.attrs(v);
  const Operands operands = shader.operands(v);
  const ImageAction action = image_action(shader.op(v));
  const Dim dim = attrs.get(attr::dim);
  const bool arrayed = attrs.get(attr::arrayed);
  if (image_form(shader.op(v)) == ImageForm::deref &&
      !describes(attrs, descriptor_type(shader, shader.type(operands[0]))))
    return "the pointer must point at an image of this dimension";
  if (dim == Dim::tile_image || (dim == Dim::subpass && action != ImageAction::load) ||
      (arrayed && (dim == Dim::_3d || dim == Dim::buffer)))
    return "the operation does not apply to this dimension";
  if (attrs.get(attr::sparse) && action != ImageAction::load)
    return "only a load can be sparse";
  if (action == ImageAction::samples)
    return attrs.get(attr::multisampled) ? nullptr : "the image is not multisampled";
  if (action == ImageAction::size)
    return is_integers(shader.type(v), size_components(dim, arrayed))
               ? nullptr
               : "the result has the wrong number of components";

  // A cube's third coordinate counts faces, and so takes in the layer.
  const uint32_t coordinates = axis_count(dim) + (arrayed && dim != Dim::cube ? 1 : 0);
  if (shader.type(operands[1]).components() != coordinates)
    return "the coordinate has the wrong number of components";
  if (action == ImageAction::atomic) {
    const Type data = operands.size() > 3 ? shader.type(operands[3]) : shader.type(v);
    const char *const fault = atomic_fault(shader, v, operands.from(3), data);
    return fault != nullptr ? fault : atomic_format_fault(image_format(shader, v), data);
  }
  const Type texel = shader.type(action == ImageAction::load ? v : operands[4]);
  const Packing packing = attrs.get(attr::packing);
  if (attrs.get(attr::raw) && (packing != Packing::none || image_format(shader, v) == Format::none))
    return "a raw texel needs a format, and has no packing";
  if (packing != Packing::none && (packing != Packing::_16 || action != ImageAction::load))
    return "only a load has a packing, which is 16";
  const bool fits = attrs.get(attr::raw)
                        ? texel == types::u32.vector(format_info(image_format(shader, v)).words())
                    : packing == Packing::none ? holds_texels(texel, attrs)
                                               : texel == types::u32.vector(2);
  return fits && texel.components() <= 4 ? nullptr : "the texel has the wrong type";
}

const char *atomic_fault(const Shader &shader, Value v, Operands data, Type memory) {
  const Atomic atomic = shader.get(v, attr::atomic);
  if (data.size() != (atomic == Atomic::load ? 0 : atomic == Atomic::compare_exchange ? 2 : 1))
    return "the atomic has the wrong number of operands";
  const bool fits = atomic <= Atomic::exchange ? memory.is_integer() || memory.is_float()
                    : atomic >= Atomic::fadd   ? memory.is_float()
                                               : memory.is_integer();
  const bool has_halves = (memory == types::f16.vector(2) || memory == types::f16.vector(4)) &&
                          (atomic == Atomic::exchange || atomic >= Atomic::fadd);
  if (!fits || (!memory.is_scalar() && !has_halves))
    return "the atomic does not apply to this type";
  for (const Value operand : data) {
    if (shader.type(operand) != memory)
      return "the operands must have the type of the memory";
  }
  return shader.type(v) == (atomic == Atomic::store ? types::none : memory)
             ? nullptr
             : "the result must have the type of the memory";
}

} // namespace weft
