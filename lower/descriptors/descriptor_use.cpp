// Asks a driver's callback for a descriptor, and records slots on variables.
#include "lower/descriptors/descriptor_use.h"

#include "support/fail.h"

#include <weft/resources.h>

namespace weft {

namespace {

bool can_name(DescriptorKind kind, Type type) {
  if (!type.is_integer())
    return false;
  if (kind == DescriptorKind::image || kind == DescriptorKind::sampler)
    return true;
  if (kind == DescriptorKind::acceleration_structure)
    return type.width() * type.components() == 64;
  return type.width() == 32 && (type.is_scalar() || type.components() == 4);
}

} // namespace

DescriptorPlace ask_driver(const DescriptorCallback &callback, Builder &b,
                           const DescriptorUse &use) {
  const Shader &shader = b.shader();
  const DescriptorAddress address = descriptor_address_of(shader, use.variable);
  const auto constant = static_cast<uint32_t>(use.element.constant);
  const DescriptorRequest request{
      .kind = use.kind,
      .set = address.set,
      .binding = address.binding,
      .element = use.element.value(b, types::u32),
      .constant_element = use.element.dynamic ? std::nullopt : std::optional(constant),
      .non_uniform = use.non_uniform,
      .plane = plane_of(shader, use.variable),
      .variable = use.variable,
      .length = descriptor_count(shader, shader.pointee(shader.type(use.variable))),
      .is_storage_image = use.is_storage_image};
  const auto [value, slot] = callback.find(callback.user, b, request);
  if (slot)
    return {.first_slot = *slot - request.constant_element.value_or(0),
            .is_whole_array = !request.constant_element || request.length == 1};
  if (!value)
    unsupported("the driver has no descriptor for set ", address.set, " binding ", address.binding);
  if (value.id >= shader.value_bound() || !can_name(use.kind, shader.type(value)))
    malformed("the driver's ", name_of(use.kind), " descriptor has the wrong type");
  return {value};
}

uint32_t record_first_slot(Shader &shader, const DescriptorUse &use, const DescriptorPlace &place) {
  const Type type = shader.without_arrays(shader.pointee(shader.type(use.variable)));
  const bool is_read_as_texture = type.is_image() && type.image().storage && !use.is_storage_image;
  const Decoration key = use.kind == DescriptorKind::sampler ? Decoration::sampler_slot
                         : is_read_as_texture                ? Decoration::texture_slot
                                                             : Decoration::slot;
  if (place.is_whole_array)
    shader.variable(use.variable).decorations.set(key, place.first_slot);
  return place.first_slot;
}

Value build_slot(Builder &b, const DescriptorUse &use, const DescriptorPlace &place) {
  Sum slot = use.element;
  slot.constant += record_first_slot(b.shader(), use, place);
  return slot.value(b, types::u32);
}

} // namespace weft
