// The JSON between the command and a driver's author: layout files in, shader information out.
#include "tools/driver/json.h"

#include "ir/type_name.h"
#include "lower/targets/json_node.h"
#include "tools/driver/choice.h"
#include "tools/input/text.h"

#include <weft/info.h>

#include <set>

namespace weft::tools {
namespace {

constexpr uint32_t layout_version = 1;
constexpr uint32_t info_version = 1;

Set<Stage> read_stages(const Node &list) {
  Set<Stage> stages;
  for (const Node &item : list.items()) {
    const std::optional<Stage> stage = stage_from_name(item.text());
    item.expect(stage.has_value(), "a stage, such as \"vertex\" or \"tess-eval\"");
    stages |= *stage;
  }
  list.expect(!stages.empty(), "at least one stage");
  return stages;
}

LayoutBinding read_binding(const Node &node) {
  constexpr std::string_view keys[] = {"set",   "binding", "type",
                                       "count", "stages",  "immutable_samplers"};
  node.allow(keys);
  const std::optional<uint32_t> number = node.number_at("binding");
  const std::optional<Node> type = node.find("type");
  node.expect(number && type, "the keys \"binding\" and \"type\"");
  LayoutBinding binding{node.number_at("set").value_or(0), *number,
                        type->choice<DescriptorType>(type->text(), "descriptor type"),
                        node.number_at("count", 1).value_or(1)};
  if (const std::optional<Node> stages = node.find("stages"))
    binding.stages = read_stages(*stages);
  if (const std::optional<Node> immutable = node.find("immutable_samplers")) {
    immutable->expect(immutable->json.is_boolean(), "true or false");
    binding.immutable_samplers = immutable->json.get<bool>();
    if (binding.immutable_samplers && binding.type > DescriptorType::combined_image_sampler)
      immutable->refuse("this type has no sampler");
  }
  return binding;
}

LayoutFile read_layout(const Node &root) {
  root.expect(root.json.is_object(), "an object");
  if (const uint32_t version = root.number_at("version", 1).value_or(1); version > layout_version)
    unsupported("the layout file has version ", version, ", and this Weft reads up to version ",
                layout_version);
  constexpr std::string_view keys[] = {"version", "push_constant_bytes", "bindings"};
  root.allow(keys);
  LayoutFile layout{{}, root.number_at("push_constant_bytes")};
  std::set<std::pair<uint32_t, uint32_t>> seen;
  const std::optional<Node> bindings = root.find("bindings");
  for (const Node &node : bindings ? bindings->items() : std::vector<Node>()) {
    const LayoutBinding &binding = layout.bindings.emplace_back(read_binding(node));
    if (!seen.emplace(binding.set, binding.binding).second)
      node.refuse("an earlier entry has the same set and binding");
  }
  return layout;
}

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
          {"second_source", varying.second_source}};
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
       {Decoration::slot, Decoration::sampler_slot, Decoration::texture_slot, Decoration::offset,
        Decoration::stride}) {
    if (variable.decorations.has(place))
      object[std::string(name_of(place))] = variable.decorations.get(place);
  }
  return object;
}

template <class T> Json describe(const Shader &shader, const Vec<T> &items) {
  Json list = Json::array();
  for (const T &item : items)
    list.push_back(describe(shader, item));
  return list;
}

} // namespace

Result<LayoutFile> layout_from_json(std::string_view text) {
  return read_json(text, "layout", read_layout);
}

std::string info_to_json(const Shader &shader) {
  const ShaderInfo info = gather_info(shader).value();
  const Json object = {{"version", info_version},
                       {"stage", stage_name(shader.stage())},
                       {"entry", printable_line(shader.entry_name())},
                       {"inputs", describe(shader, info.inputs)},
                       {"outputs", describe(shader, info.outputs)},
                       {"system_values", describe(shader, info.system_values)},
                       {"builtin_outputs", describe(shader, info.builtin_outputs)},
                       {"bindings", describe(shader, info.bindings)},
                       {"push_constants",
                        {{"offset", info.push_constant_offset}, {"size", info.push_constant_size}}},
                       {"workgroup_size", info.workgroup_size},
                       {"shared_size", info.shared_size},
                       {"scratch_size", info.scratch_size},
                       {"clip_distances", info.clip_distances},
                       {"cull_distances", info.cull_distances},
                       {"discards", info.discards},
                       {"sample_shading", info.sample_shading},
                       {"early_fragment_tests", info.early_fragment_tests},
                       {"uses_derivatives", info.uses_derivatives},
                       {"writes_memory", info.writes_memory}};
  return object.dump(2) + '\n';
}

} // namespace weft::tools
