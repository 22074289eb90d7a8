// Names textures, samplers and images by slot or by handle instead of by deref.
#include "lower/descriptors/name_images.h"

#include "lower/descriptors/slots.h"
#include "support/fail.h"

namespace weft {

namespace {

class DescriptorLowerer {
public:
  DescriptorLowerer(Shader &shader, Lowerings rules, const DescriptorMap &map)
      : shader_(shader), rules_(rules), map_(map), b_(shader), slots_(shader.context()) {}

  bool run() {
    const bool bindless = rules_.has(Lowering::bindless);
    const bool textures =
        bindless || rules_.has_any({Lowering::sampler_index, Lowering::index_in_offset});
    const bool images = bindless || rules_.has(Lowering::image_index);
    if (map_.first_slot == nullptr && !(bindless && map_.handle != nullptr))
      slots_.assign(shader_);
    for (const Value v : shader_.walk()) {
      try {
        if (textures && is_texture_op(shader_.op(v)))
          lower_texture(v);
        else if (images && is_image_op(shader_.op(v)))
          lower_image(v);
      } catch (Error &error) {
        shader_.attach_location(error, v);
        throw;
      }
    }
    return changed_;
  }

private:
  // None where the deref leads to no binding, as for a descriptor heap: it then stays a deref.
  std::optional<DescriptorUse> use_of(Value pointer, SlotKind kind, bool non_uniform) {
    const DescriptorPath path = trace_descriptor(shader_, pointer);
    if (!path.variable)
      return std::nullopt;
    changed_ = true;
    const DescriptorAddress address = descriptor_address_of(shader_, path.variable);
    return DescriptorUse{
        .kind = kind,
        .variable = path.variable,
        .set = address.set,
        .binding = address.binding,
        .length = descriptor_count(shader_, shader_.pointee(shader_.type(path.variable))),
        .element = path.element,
        .offset = path.dynamic ? dynamic_offset(pointer) : Value{},
        .non_uniform = path.dynamic && (non_uniform || path.non_uniform),
        .plane = plane_of(shader_, path.variable)};
  }

  Value dynamic_offset(Value pointer) {
    Value sum;
    for (; shader_.op(pointer) != Op::variable; pointer = shader_.operand(pointer, 0)) {
      if (shader_.op(pointer) != Op::deref_element ||
          shader_.constant_bits(shader_.operand(pointer, 1)))
        continue;
      Value term = b_.convert(shader_.operand(pointer, 1), types::u32);
      const uint32_t stride = descriptor_count(shader_, shader_.pointee(shader_.type(pointer)));
      if (stride != 1)
        term = b_.alu(Op::imul, {term, b_.u32(stride)});
      sum = sum ? b_.alu(Op::iadd, {sum, term}) : term;
    }
    return sum;
  }

  uint32_t first_slot(const DescriptorUse &use) {
    const uint32_t slot = map_.first_slot != nullptr
                              ? map_.first_slot(map_.user, use)
                              : slots_.first_slot(use.kind, {use.set, use.binding}, use.plane);
    const Type type = shader_.without_arrays(shader_.pointee(shader_.type(use.variable)));
    const bool borrowed = use.kind == SlotKind::texture && type.is_image() && type.image().storage;
    const Decoration key = use.kind == SlotKind::sampler ? Decoration::sampler_slot
                           : borrowed                    ? Decoration::texture_slot
                                                         : Decoration::slot;
    shader_.variable(use.variable).decorations.set(key, slot);
    return slot;
  }

  Value plus(Value offset, uint32_t number) {
    return !offset       ? b_.u32(number)
           : number == 0 ? offset
                         : b_.alu(Op::iadd, {offset, b_.u32(number)});
  }

  Value whole_slot(const DescriptorUse &use) {
    return plus(use.offset, first_slot(use) + use.element);
  }

  Value handle(const DescriptorUse &use) {
    return map_.handle != nullptr ? map_.handle(map_.user, b_, use) : whole_slot(use);
  }

  // tex(&s[2])  =>  tex(index=slot + 2)
  // tex(&s[i])  =>  tex(index=slot, offset=i, count=length), or tex(index=0, offset=slot + i)
  void set_index(Texture &t, const DescriptorSources &sources, const DescriptorUse &use) {
    const uint32_t first = first_slot(use);
    if (!use.offset)
      return t.set(sources.index, b_.u32(first + use.element));
    const uint32_t moved = rules_.has(Lowering::index_in_offset) ? first : 0;
    t.set(sources.index, b_.u32(first - moved));
    t.set(sources.offset, plus(use.offset, moved + use.element));
    if (use.length != 0)
      t.set(sources.count, b_.u32(moved + use.length));
  }

  void lower_texture(Value v) {
    Texture t(shader_, v);
    b_.before(v);
    for (const DescriptorSources *sources : {&texture_sources, &sampler_sources}) {
      const Value pointer = t.find(sources->deref);
      const std::optional<DescriptorUse> use =
          pointer ? use_of(pointer, sources->kind, t.attrs.get(sources->non_uniform))
                  : std::nullopt;
      if (!use)
        continue;
      t.remove(sources->deref);
      t.attrs.set(sources->non_uniform, use->non_uniform);
      if (rules_.has(Lowering::bindless))
        t.set(sources->handle, handle(*use));
      else
        set_index(t, *sources, *use);
      const Value address[] = {b_.u32(use->set), b_.u32(use->binding),
                               b_.u32(use->offset ? DescriptorAddress::any_element : use->element)};
      t.set(sources->binding, shader_.composite(types::u32.vector(3), address));
    }
    t.write_to(shader_, v);
  }

  // image_deref_load(&s[i])  =>  image_load(slot + i), or bindless_image_load(handle)
  void lower_image(Value v) {
    if (image_form(shader_.op(v)) != ImageForm::deref)
      return;
    b_.before(v);
    const std::optional<DescriptorUse> use =
        use_of(shader_.operand(v, 0), SlotKind::image, shader_.get(v, attr::non_uniform));
    if (!use)
      return;
    shader_.set(v, attr::non_uniform, use->non_uniform);
    if (rules_.has(Lowering::bindless))
      rewrite_image(shader_, v, ImageForm::bindless, handle(*use));
    else
      rewrite_image(shader_, v, ImageForm::index, whole_slot(*use));
  }

  Shader &shader_;
  Lowerings rules_;
  const DescriptorMap &map_;
  Builder b_;
  Slots slots_;
  bool changed_ = false;
};

} // namespace

bool name_images_by_number(Shader &shader, Lowerings rules, const DescriptorMap &map) {
  if (!rules.has_any(descriptor_lowerings) ||
      (!shader.may_have(Trait::texture) && !shader.may_have(Trait::image)))
    return false;
  return DescriptorLowerer(shader, rules, map).run();
}

} // namespace weft
