// Loads each descriptor once in every block that uses it, and combines images with samplers.
#include "spirv/write/descriptors.h"

#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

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

bool is_passed_by_value(const Shader &shader, Type pointer) {
  return pointer.storage() == Storage::descriptor && shader.pointee(pointer).is(Kind::image) &&
         !shader.pointee(pointer).image().storage;
}

Id Descriptors::load(Value pointer, bool non_uniform) {
  if (shader_.op(pointer) == Op::param && is_passed_by_value(shader_, shader_.type(pointer)))
    return values_.id(pointer);
  if (is_constant_or_undef(shader_.op(pointer)))
    return code_.emit(spv::OpUndef, pointers_.pointee_type(pointer), {});
  non_uniform |= pointers_.is_non_uniform(pointer);
  const bool shareable = non_uniform == pointers_.is_non_uniform(pointer);
  if (shareable && loads_[pointer].block == code_.block())
    return loads_[pointer].result;
  const Id loaded = code_.mark_non_uniform(
      code_.emit(spv::OpLoad, pointers_.pointee_type(pointer), {values_.id(pointer)}), non_uniform);
  if (shareable)
    loads_[pointer] = {loaded, code_.block()};
  return loaded;
}

Id Descriptors::image(Value pointer, bool non_uniform) {
  if (shader_.op(pointer) == Op::deref_image)
    pointer = shader_.operand(pointer, 0);
  const Id descriptor = load(pointer, non_uniform);
  const Id type = types_.type(Type::image(image_type(pointer)));
  if (type == pointers_.pointee_type(pointer))
    return descriptor;
  return code_.mark_non_uniform(code_.emit(spv::OpImage, type, {descriptor}),
                                non_uniform || pointers_.is_non_uniform(pointer));
}

Id Descriptors::sampled_image(const Texture &texture) {
  const Value pointer = texture.find(Source::texture_deref);
  const Value sampler = texture.find(Source::sampler_deref);
  const bool image_varies = texture.attrs.get(attr::non_uniform);
  const bool sampler_varies = texture.attrs.get(attr::sampler_non_uniform);
  if (shader_.pointee(shader_.type(sampler)).is(Kind::sampled_image)) {
    const Value whole =
        shader_.op(pointer) == Op::deref_image ? shader_.operand(pointer, 0) : pointer;
    if (!same_descriptor(shader_, whole, sampler))
      unsupported("SPIR-V cannot use the sampler of a combined descriptor with another image");
    return load(sampler, image_varies || sampler_varies);
  }
  const Type type = Type::image(image_type(pointer)).with_kind(Kind::sampled_image);
  const Id combined = code_.emit(spv::OpSampledImage, type,
                                 {image(pointer, image_varies), load(sampler, sampler_varies)});
  return code_.mark_non_uniform(combined, image_varies || sampler_varies ||
                                              pointers_.is_non_uniform(pointer) ||
                                              pointers_.is_non_uniform(sampler));
}

} // namespace weft::spirv::write
