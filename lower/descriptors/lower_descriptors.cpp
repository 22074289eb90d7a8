// Names textures, samplers and images as the target's hardware does, without a pipeline layout.
//
//   tex(&textures[i])    ->    tex(index=slot, offset=i), or tex(handle=slot + i)
//
// The places come from the caller's callback, or else slots.h numbers the variables in use.
#include "lower/descriptors/name_images.h"
#include "lower/descriptors/slots.h"

#include <weft/passes.h>
#include <weft/pipeline.h>

namespace weft {

namespace {

class TargetNumbering final : public DescriptorFinder {
public:
  TargetNumbering(const Shader &shader, Lowerings rules, const DescriptorCallback &callback)
      : callback_(callback), slots_(shader.context()),
        gives_handles_(rules.has(Lowering::bindless)) {
    if (callback.find == nullptr)
      slots_.assign(shader);
  }

  DescriptorPlace find(Builder &b, const DescriptorUse &use) const override {
    if (callback_.find != nullptr)
      return ask_driver(callback_, b, use);
    const SlotKind kind = use.kind == DescriptorKind::sampler ? SlotKind::sampler
                          : use.is_storage_image              ? SlotKind::image
                                                              : SlotKind::texture;
    const DescriptorPlace place{
        .first_slot = slots_.first_slot(kind, descriptor_address_of(b.shader(), use.variable),
                                        plane_of(b.shader(), use.variable))};
    return gives_handles_ ? DescriptorPlace{build_slot(b, use, place)} : place;
  }

private:
  const DescriptorCallback &callback_;
  Slots slots_;
  bool gives_handles_;
};

bool number_images(Shader &shader, Lowerings rules, const DescriptorCallback &callback) {
  return rules.has_any(descriptor_lowerings) && may_name_images(shader) &&
         name_images_by_number(shader, rules, TargetNumbering(shader, rules, callback));
}

} // namespace

Result<bool> lower_descriptors(Shader &shader, Lowerings rules,
                               const DescriptorCallback &callback) {
  return attempt([&] { return number_images(shader, rules, callback); });
}

Result<bool> pass::lower_descriptors(Shader &shader, const PipelineOptions &options) {
  return options.target != nullptr &&
         number_images(shader, options.target->rules, options.descriptors);
}

} // namespace weft
