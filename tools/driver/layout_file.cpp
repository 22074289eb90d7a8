// Reads a pipeline layout from JSON.
#include "support/json_node.h"
#include "tools/driver/choice.h"

#include <set>

namespace weft::tools {
namespace {

constexpr uint32_t layout_version = 1;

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
  constexpr std::string_view keys[] = {
      "set", "binding", "type", "count", "stages", "immutable_samplers", "planes"};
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

uint32_t read_planes(const Node &node, const LayoutBinding &binding) {
  const std::optional<Node> planes = node.find("planes");
  if (planes && binding.type != DescriptorType::combined_image_sampler)
    planes->refuse("only a combined image and sampler has planes");
  return planes ? static_cast<uint32_t>(planes->integer(1, 3)) : 1;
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
    LayoutBinding binding = read_binding(node);
    if (!seen.emplace(binding.set, binding.binding).second)
      node.refuse("an earlier entry has the same set and binding");
    for (const uint32_t planes = read_planes(node, binding); binding.plane < planes;
         ++binding.plane)
      layout.bindings.push_back(binding);
  }
  return layout;
}

} // namespace

Result<LayoutFile> layout_from_json(std::string_view text) {
  return read_json(text, "layout", read_layout);
}

} // namespace weft::tools
