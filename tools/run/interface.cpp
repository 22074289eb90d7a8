// Names a shader's interface.
#include "tools/run/interface.h"

namespace weft::tools {
namespace {

constexpr Set<Storage> payloads(Storage::task_payload, Storage::incoming_ray_payload,
                                Storage::incoming_callable_data, Storage::hit_attribute);

// An input or output also goes by its built-in, its location or its kind of payload.
std::string name_of_slot(const eval::IoSlot &slot) {
  if (slot.builtin)
    return std::string(weft::name_of(*slot.builtin));
  if (slot.payload != Storage::none)
    return std::string(weft::name_of(slot.payload));
  return "location " + std::to_string(slot.location) + (slot.second_source ? " index 1" : "") +
         (slot.component == 0 ? "" : " component " + std::to_string(slot.component));
}

std::vector<InterfaceItem> list_items(const Shader &shader, Set<Storage> wanted) {
  std::vector<InterfaceItem> items;
  for (const Variable &variable : shader.variables()) {
    if (!wanted.has(shader.type(variable.value).storage()))
      continue;
    const std::string own(shader.text(variable.name));
    std::map<std::optional<BuiltIn>, InterfaceItem> parts;
    for (const eval::IoScalar &scalar : *eval::io_scalars(shader, variable))
      parts[scalar.slot.builtin].scalars.push_back(scalar);
    for (auto &[builtin, item] : parts) {
      item.names = {name_of_slot(item.scalars[0].slot)};
      if (!own.empty() && parts.size() == 1)
        item.names.insert(builtin ? item.names.end() : item.names.begin(), own);
      items.push_back(std::move(item));
    }
  }
  return items;
}

} // namespace

std::vector<InterfaceItem> list_inputs(const Shader &shader) {
  return list_items(shader, payloads | Set<Storage>(Storage::input, Storage::ray_payload,
                                                    Storage::callable_data));
}

std::vector<InterfaceItem> list_outputs(const Shader &shader) {
  return list_items(shader, payloads | Storage::output);
}

bool is_descriptor(const Shader &shader, const Variable &variable) {
  return Set<Storage>(Storage::descriptor, Storage::uniform, Storage::storage)
             .has(shader.type(variable.value).storage()) &&
         !variable.decorations.builtin();
}

std::string name_of(const Shader &shader, const Variable &variable) {
  const Type type = element_type(shader, variable);
  const bool is_unnamed = shader.text(variable.name).empty() && type.is(Kind::struct_);
  return std::string(shader.text(is_unnamed ? shader.info(type).name : variable.name));
}

const Variable *variable_at(const Shader &shader, const eval::Binding &binding) {
  for (const Variable &variable : shader.variables()) {
    if (is_descriptor(shader, variable) &&
        eval::binding_of(variable) == eval::Binding{binding.set, binding.binding})
      return &variable;
  }
  return nullptr;
}

const Variable *variable_in(const Shader &shader, Storage storage) {
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() == storage)
      return &variable;
  }
  return nullptr;
}

Type element_type(const Shader &shader, const Variable &variable) {
  return eval::elements_of(shader, shader.pointee(shader.type(variable.value))).type;
}

std::string member_name(const Shader &shader, Type structure, uint32_t index) {
  const std::string_view name = shader.text(shader.members(structure)[index].name);
  return name.empty() ? std::to_string(index) : std::string(name);
}

TexelAddress address_of_texel(const Image &image, size_t index) {
  TexelAddress at;
  while (at.level + 1 < image.levels && image.texel_index({.level = at.level + 1}) <= index)
    ++at.level;
  index -= image.texel_index(at);
  const auto take = [&](uint32_t count) {
    return static_cast<uint32_t>(std::exchange(index, index / count) % count);
  };
  const auto [width, height, depth] = image.extent(at.level);
  at.sample = take(image.samples);
  at.x = take(width);
  at.y = take(height);
  at.z = take(depth);
  at.layer = take(image.layers);
  return at;
}

} // namespace weft::tools
