// Writes a shader's information as JSON.
#include "tools/driver/info_json.h"

#include "support/json_node.h"
#include "tools/input/printable.h"

#include <weft/info.h>
#include <weft/opengl.h>
#include <weft/text.h>

namespace weft::tools {
namespace {

constexpr uint32_t info_version = 1;

template <class Enum> Json names_in(Set<Enum> set) {
  Json names = Json::array();
  for (uint32_t i = 0; i < count_of<Enum>; ++i) {
    if (set.has(static_cast<Enum>(i)))
      names.push_back(names_of<Enum>[i]);
  }
  return names;
}

Json describe(const Shader &, BuiltIn builtin) { return name_of(builtin); }

Json describe(const Shader &shader, const VaryingInfo &varying) {
  std::string components;
  for (uint32_t i = 0; i < 4; ++i)
    components.append(varying.components >> i & 1, "xyzw"[i]);
  return {{"location", varying.location},
          {"components", components},
          {"type", type_name(shader, varying.type)},
          {"qualifiers", names_in(varying.qualifiers)},
          {"second_source", varying.second_source},
          {"upper_half", varying.upper_half}};
}

Json describe(const Shader &shader, const FeedbackInfo &output) {
  Json object = output.builtin
                    ? Json{{"builtin", name_of(*output.builtin)}, {"element", output.location}}
                    : Json{{"location", output.location}};
  object.update({{"component", output.component},
                 {"type", type_name(shader, output.type)},
                 {"stream", output.stream}});
  if (output.captured)
    object.update(
        {{"buffer", output.buffer}, {"offset", output.offset}, {"stride", output.stride}});
  return object;
}

Json describe(const Shader &shader, const BindingInfo &binding) {
  const Variable &variable = shader.variable(binding.variable);
  Json object = {{"set", binding.set},
                 {"binding", binding.binding},
                 {"name", printable_line(shader.text(variable.name))},
                 {"type", name_of(binding.type)},
                 {"count", binding.count},
                 {"uses", names_in(binding.uses)}};
  for (const Decoration place :
       {Decoration::plane, Decoration::slot, Decoration::sampler_slot, Decoration::texture_slot,
        Decoration::offset, Decoration::stride}) {
    if (variable.decorations.has(place))
      object[std::string(name_of(place))] = variable.decorations.get(place);
  }
  return object;
}

Json describe(const Shader &shader, const LooseUniform &uniform) {
  Json object = {{"name", printable_line(uniform.name)},
                 {"type", printable_line(type_name(shader, uniform.type))},
                 {"offset", uniform.offset},
                 {"size", uniform.size}};
  if (uniform.location)
    object["location"] = *uniform.location;
  for (const uint32_t word : initial_words(shader, uniform))
    object["initial_words"].push_back(word);
  return object;
}

template <class T> Json describe(const Shader &shader, const Vec<T> &items) {
  Json list = Json::array();
  for (const T &item : items)
    list.push_back(describe(shader, item));
  return list;
}

} // namespace

std::string info_to_json(const Shader &shader) {
  const ShaderInfo info = gather_info(shader).value();
  Json object = {{"version", info_version},
                 {"stage", stage_name(shader.stage())},
                 {"entry", printable_line(shader.entry_name())},
                 {"inputs", describe(shader, info.inputs)},
                 {"outputs", describe(shader, info.outputs)},
                 {"system_values", describe(shader, info.system_values)},
                 {"builtin_outputs", describe(shader, info.builtin_outputs)},
                 {"bindings", describe(shader, info.bindings)},
                 {"feedback", describe(shader, info.feedback)},
                 {"push_constants",
                  {{"offset", info.push_constant_offset}, {"size", info.push_constant_size}}},
                 {"workgroup_size", info.workgroup_size},
                 {"shared_size", info.shared_size},
                 {"scratch_size", info.scratch_size},
                 {"constant_data_size", 4 * info.constant_data.size()},
                 {"clip_distances", info.clip_distances},
                 {"cull_distances", info.cull_distances},
                 {"input_clip_distances", info.input_clip_distances},
                 {"input_cull_distances", info.input_cull_distances},
                 {"discards", info.discards},
                 {"sample_shading", info.sample_shading},
                 {"early_fragment_tests", info.early_fragment_tests},
                 {"uses_derivatives", info.uses_derivatives},
                 {"writes_memory", info.writes_memory}};
  if (shader.has(Mode::opengl))
    object["opengl"] = {{"uniforms", describe(shader, loose_uniforms(shader))},
                        {"origin_lower_left", shader.has(Mode::origin_lower_left)},
                        {"pixel_center_integer", shader.has(Mode::pixel_center_integer)}};
  return object.dump(2) + '\n';
}

} // namespace weft::tools
