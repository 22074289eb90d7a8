// Names textures, samplers, images and acceleration structures by the application's bindings again.
//
//   tex(texture_index=3, texture_offset=i)    ->    tex(texture_deref=&images[3 + i - first slot])
//   image_load(slot, ...)                     ->    image_deref_load(&images[slot - first slot],
//   ...)
//
// A texture instruction says which binding it came from, so it never needs a branch, in which its
// derivatives would be undefined. The type of each variable follows from the instruction.
#include "spirv/write/lowered/slot_map.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/resources.h>

namespace weft::spirv::write {

namespace {

class DescriptorSlotModel {
public:
  DescriptorSlotModel(Shader &shader, SlotMap &slots)
      : shader_(shader), slots_(slots), b_(shader) {}

  void run(Value &at) {
    Value next;
    for (Value v = shader_.first(); v; v = next) {
      const Value code = shader_.residency_of(v);
      next = shader_.next(code ? code : v);
      at = v;
      b_.before(v);
      const Op op = shader_.op(v);
      if (is_texture_op(op))
        model_texture(v);
      else if (is_image_op(op) && image_form(op) == ImageForm::index)
        model_image(v, code);
      else if (is_ray_op(op))
        model_structure(v);
    }
  }

private:
  struct Descriptor {
    SlotRange *range = nullptr;
    Value offset = {}; // the element is their sum
    uint32_t constant = 0;
  };

  Type declared_type(const SlotRange &range) const {
    return shader_.without_arrays(shader_.pointee(shader_.type(range.variable)));
  }

  bool has_shape(const SlotRange &range, Attrs attrs) const {
    const Type declared = declared_type(range);
    if (!declared.is_image())
      return false;
    ImageType image = declared.image();
    set_shape(image, attrs);
    return Type::image(image) == Type::image(declared.image()) &&
           image.texel.is_float() == (attrs.get(attr::texel) == Texel::float_);
  }

  // A slot that is computed does not say which binding it lies in, so the instruction has to.
  bool can_serve(const SlotRange &range, Value v) const {
    if (!has_shape(range, shader_.attrs(v)))
      return false;
    const Format format = declared_type(range).image().format;
    const Op op = shader_.op(v);
    return (format == Format::none || format == shader_.get(v, attr::format)) &&
           (!is_atomic(op) || range.uses.has(Use::atomic)) &&
           (!shader_.is(v, Trait::store) || range.uses.has(Use::write));
  }

  Type image_type(const SlotRange &range, Value v) const {
    ImageType image = declared_type(range).image();
    set_shape(image, shader_.attrs(v));
    if (is_image_op(shader_.op(v)))
      image.format = shader_.get(v, attr::format);
    // Where there is a format, SPIR-V wants the texel to have its sign.
    const Texel texel = shader_.get(v, attr::texel);
    if (image.format == Format::none || texel == Texel::float_)
      image.texel = image.texel.with_kind(texel == Texel::float_ ? Kind::float_
                                          : texel == Texel::sint ? Kind::sint
                                                                 : Kind::uint);
    return Type::image(image);
  }

  uint32_t number(Value constant, uint32_t component = 0) const {
    return static_cast<uint32_t>(shader_.constant_bits(constant, component).value_or(0));
  }

  // A storage image is read as a texture only if its binding has no sampled one.
  SlotRange *range_at(Value address, bool is_sampler, Attrs attrs) {
    SlotRange *found = nullptr;
    for (SlotRange &range : slots_.ranges_of(number(address, 0), number(address, 1))) {
      const bool fits =
          is_sampler ? shader_.variable(range.variable).decorations.has(Decoration::sampler_slot)
                     : has_shape(range, attrs);
      if (fits && (found == nullptr || slot_kind_of(found->type)))
        found = &range;
    }
    return found;
  }

  // Takes the sources that name a slot out of `texture`.
  Descriptor take_descriptor(Texture &texture, const DescriptorSources &sources) {
    const Value index = texture.remove(sources.index);
    if (!index)
      return {};
    const Value address = texture.remove(sources.binding);
    const bool is_sampler = sources.kind == SlotKind::sampler;
    SlotRange *const range = address ? range_at(address, is_sampler, texture.attrs) : nullptr;
    if (range == nullptr)
      malformed("the shader has no binding for this ", name_of(sources.kind), " slot");
    const Decorations &recorded = shader_.variable(range->variable).decorations;
    const uint32_t first = is_sampler ? range->first_sampler_slot
                           : recorded.has(Decoration::texture_slot)
                               ? recorded.get(Decoration::texture_slot)
                               : range->first_slot;
    texture.remove(sources.count);
    const Descriptor found{range, texture.remove(sources.offset), number(index) - first};
    if (!found.offset && found.constant != number(address, 2))
      malformed(name_of(sources.kind), " slot ", number(index), " is not that of set ", range->set,
                " binding ", range->binding, " element ", number(address, 2));
    return found;
  }

  Value pointer_to(const Descriptor &descriptor, Type type, bool non_uniform) {
    const Value element = descriptor.offset
                              ? with_u32(b_, Op::iadd, descriptor.offset, descriptor.constant)
                              : b_.u32(descriptor.constant);
    return slots_.descriptor(b_, *descriptor.range, type, element, non_uniform);
  }

  // Vulkan also lets the halves of a combined descriptor be declared apart, but not with a YCbCr
  // conversion. So they stay together unless the instruction has a sampler from elsewhere.
  void model_texture(Value v) {
    Texture texture(shader_, v);
    const Descriptor image = take_descriptor(texture, texture_sources);
    const Descriptor sampler = take_descriptor(texture, sampler_sources);
    const bool image_varies = texture.attrs.get(attr::non_uniform);
    const bool sampler_varies = texture.attrs.get(attr::sampler_non_uniform);
    const bool is_combined =
        image.range != nullptr && image.range->type == DescriptorType::combined_image_sampler &&
        (sampler.range == nullptr ||
         (sampler.range->set == image.range->set &&
          sampler.range->binding == image.range->binding && sampler.offset == image.offset &&
          sampler.constant == image.constant));
    if (is_combined) {
      const Value pointer =
          pointer_to(image, image_type(*image.range, v).with_kind(Kind::sampled_image),
                     image_varies || sampler_varies);
      texture.set(Source::texture_deref, pointer);
      if (sampler.range != nullptr)
        texture.set(Source::sampler_deref, pointer);
    }
    if (!is_combined && image.range != nullptr) {
      texture.set(Source::texture_deref,
                  pointer_to(image, image_type(*image.range, v), image_varies));
      image.range->is_read = image.range->may_alias = true;
    }
    if (!is_combined && sampler.range != nullptr)
      texture.set(Source::sampler_deref,
                  pointer_to(sampler, Type::make(Kind::sampler), sampler_varies));
    texture.write_to(shader_, v);
  }

  void model_image(Value v, Value code) {
    const Attrs attrs = shader_.attrs(v);
    const Replacement replacement = slots_.dispatch(
        b_, DescriptorKind::image, shader_.operand(v, 0),
        [&](const SlotRange &range) { return can_serve(range, v); },
        [&](SlotRange &range, Value element) {
          slots_.record_access(range, v);
          const Value pointer = slots_.descriptor(b_, range, image_type(range, v), element,
                                                  attrs.get(attr::non_uniform));
          const Value access = b_.copy(v);
          shader_.set_op(access, image_op(ImageForm::deref, image_action(shader_.op(v))));
          shader_.set_operand(access, 0, pointer);
          return Replacement{shader_.type(v) ? access : Value{},
                             code ? b_.emit(Op::residency, shader_.type(code), {access}) : Value{}};
        });
    shader_.replace(v, replacement.result);
    if (code)
      shader_.replace(code, replacement.code);
  }

  // The `load_descriptor` behind an acceleration structure, if it was found in a slot.
  Value descriptor_load_of(Value structure) const {
    if (shader_.op(structure) != Op::acceleration_structure_at)
      return {};
    const Value address = shader_.operand(structure, 0);
    return shader_.op(address) == Op::load_descriptor &&
                   shader_.get(address, attr::table) == Table::acceleration_structure
               ? address
               : Value{};
  }

  // SPIR-V cannot choose between acceleration structures, so their user is what is branched around.
  void model_structure(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value load = descriptor_load_of(shader_.operand(v, i));
      if (!load)
        continue;
      const Type type = shader_.type(shader_.operand(v, i));
      slots_.dispatch(
          b_, DescriptorKind::acceleration_structure, shader_.operand(load, 0),
          [](const SlotRange &) { return true; },
          [&](SlotRange &range, Value element) {
            const Value structure = b_.load(
                slots_.descriptor(b_, range, type, element, shader_.get(load, attr::non_uniform)));
            shader_.set_operand(b_.copy(v), i, structure);
            return Replacement{};
          });
      return shader_.remove(v);
    }
  }

  Shader &shader_;
  SlotMap &slots_;
  Builder b_;
};

} // namespace

void set_shape(ImageType &image, Attrs attrs) {
  const Retyped retyped = attrs.get(attr::retyped);
  constexpr Dim dims[] = {Dim::_2d, Dim::_1d,     Dim::rect,   Dim::cube,
                          Dim::_2d, Dim::subpass, Dim::subpass};
  image.dim = retyped == Retyped::none ? attrs.get(attr::dim) : dims[static_cast<size_t>(retyped)];
  image.multisampled = attrs.get(attr::multisampled) || retyped == Retyped::multisampled ||
                       retyped == Retyped::subpass_multisampled;
  if (retyped != Retyped::cube) // only the descriptor tells one cube from an array of them
    image.arrayed = attrs.get(attr::arrayed) && image.dim != Dim::subpass;
}

void model_descriptor_slots(Shader &shader, SlotMap &slots) {
  with_error_location(shader, [&](Value &at) { DescriptorSlotModel(shader, slots).run(at); });
}

} // namespace weft::spirv::write
