// Names textures, samplers and images by slot or by handle instead of by deref.
#include "lower/descriptors/name_images.h"

#include <weft/resources.h>

namespace weft {

namespace {

class DescriptorLowerer {
public:
  DescriptorLowerer(Shader &shader, Lowerings rules, const DescriptorFinder &finder)
      : shader_(shader), rules_(rules), finder_(finder), b_(shader) {}

  bool run() {
    const bool bindless = rules_.has(Lowering::bindless);
    const bool textures =
        bindless || rules_.has_any({Lowering::sampler_index, Lowering::index_in_offset});
    const bool images = bindless || rules_.has(Lowering::image_index);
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
    return DescriptorUse{
        .kind = kind == SlotKind::sampler ? DescriptorKind::sampler : DescriptorKind::image,
        .variable = path.variable,
        .element = {path.dynamic ? dynamic_offset(pointer) : Value{}, path.element},
        .non_uniform = path.dynamic && (non_uniform || path.non_uniform),
        .is_storage_image = kind == SlotKind::image};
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

  // tex(&s[2])  =>  tex(index=slot + 2)
  // tex(&s[i])  =>  tex(index=slot, offset=i, count=length), or tex(index=0, offset=slot + i)
  void set_index(Texture &t, const DescriptorSources &sources, const DescriptorUse &use,
                 const DescriptorPlace &place) {
    if (!use.element.dynamic)
      return t.set(sources.index, build_slot(b_, use, place));
    const uint32_t first = record_first_slot(shader_, use, place);
    const uint32_t moved = rules_.has(Lowering::index_in_offset) ? first : 0;
    t.set(sources.index, b_.u32(first - moved));
    t.set(sources.offset,
          Sum{use.element.dynamic, use.element.constant + moved}.value(b_, types::u32));
    if (const uint32_t length =
            descriptor_count(shader_, shader_.pointee(shader_.type(use.variable))))
      t.set(sources.count, b_.u32(moved + length));
  }

  Value binding_source(const DescriptorUse &use) {
    DescriptorAddress address = descriptor_address_of(shader_, use.variable);
    address.element = use.element.dynamic ? DescriptorAddress::any_element
                                          : static_cast<uint32_t>(use.element.constant);
    const Value parts[] = {b_.u32(address.set), b_.u32(address.binding), b_.u32(address.element)};
    return shader_.composite(types::u32.vector(3), parts);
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
      if (const DescriptorPlace place = finder_.find(b_, *use); place.value)
        t.set(sources->handle, place.value);
      else
        set_index(t, *sources, *use, place);
      t.set(sources->binding, binding_source(*use));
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
    if (const DescriptorPlace place = finder_.find(b_, *use); place.value)
      rewrite_image(shader_, v, ImageForm::bindless, place.value);
    else
      rewrite_image(shader_, v, ImageForm::index, build_slot(b_, *use, place));
  }

  Shader &shader_;
  Lowerings rules_;
  const DescriptorFinder &finder_;
  Builder b_;
  bool changed_ = false;
};

} // namespace

bool name_images_by_number(Shader &shader, Lowerings rules, const DescriptorFinder &finder) {
  return may_name_images(shader) && DescriptorLowerer(shader, rules, finder).run();
}

} // namespace weft
