// Descriptors, memory and interfaces once lowering has given them numbers and addresses.
#include "eval/interpreter/machine.h"

namespace weft::eval {

namespace {

// The decoration that holds the variable's first slot among these resources, if it is one of them.
std::optional<Decoration> slot_key(Resource resource, Type pointer, Type type,
                                   const Decorations &decorations) {
  const bool is_storage_image = type.is_image() && type.image().storage;
  const auto when = [](bool holds) {
    return holds ? std::optional(Decoration::slot) : std::nullopt;
  };
  switch (resource) {
  case Resource::texture:
    return decorations.has(Decoration::texture_slot) ? Decoration::texture_slot
                                                     : when(type.is_image() && !is_storage_image);
  case Resource::sampler:
    return Decoration::sampler_slot;
  case Resource::image:
    return when(is_storage_image);
  case Resource::uniform_buffer:
    return when(pointer.storage() == Storage::uniform);
  default:
    return when(pointer.storage() == Storage::storage);
  }
}

} // namespace

std::optional<Binding> locate(Machine &m, const DescriptorName &name) {
  if (const auto binding = m.options.locate ? m.options.locate(name) : std::nullopt)
    return binding;
  // A runtime array reaches up to the next variable's slots.
  std::optional<Binding> nearest;
  for (const Variable &variable : m.shader.variables()) {
    const Type pointer = m.shader.type(variable.value);
    const Elements elements = elements_of(m.shader, m.shader.pointee(pointer));
    const auto key = slot_key(name.resource, pointer, elements.type, variable.decorations);
    if (!key || !variable.decorations.has(*key))
      continue;
    const uint64_t element = name.number - variable.decorations.get(*key);
    if (element < (elements.count == 0 ? UINT32_MAX : elements.count) &&
        (!nearest || element < nearest->element)) {
      nearest = m.program.root_of(variable.value).binding;
      nearest->element = static_cast<uint32_t>(element);
    }
  }
  return nearest;
}

void run_lowered(Machine &m, Lane &) { m.cannot_run(); }

} // namespace weft::eval
