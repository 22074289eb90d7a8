// Writes the outputs of a run as JSON.
#include "tools/input/printable.h"
#include "tools/run/interface.h"
#include "tools/run/json_output.h"
#include "tools/run/run_file.h"

#include <weft/text.h>

namespace weft::tools {
namespace {

using eval::Scalar;

// Gives none if no part of the output was written.
std::optional<OrderedJson> item_json(const Shader &shader, const InterfaceItem &item,
                                     const eval::IoValues &values) {
  const size_t each = item.scalars_per_vertex();
  const bool by_vertex = each != item.scalars.size() || shader.stage() == Stage::geometry;
  uint32_t last = 0;
  for (const auto &[slot, value] : values)
    last = std::max(last, by_vertex ? slot.vertex : 0);
  OrderedJson::array_t vertices;
  size_t written = 0; // vertices, up to the last that has any part of the output
  for (uint32_t vertex = 0; vertex <= last; ++vertex) {
    OrderedJson scalars;
    for (eval::IoScalar scalar : std::span(item.scalars).first(each)) {
      scalar.slot.vertex = vertex;
      const auto found = values.find(scalar.slot);
      written = found == values.end() ? written : vertex + 1;
      scalars.push_back(found == values.end() ? OrderedJson() : scalar_json(found->second));
    }
    vertices.push_back(unwrap_single(std::move(scalars)));
  }
  if (written == 0)
    return std::nullopt;
  vertices.resize(written);
  return by_vertex ? OrderedJson(std::move(vertices)) : std::move(vertices[0]);
}

OrderedJson invocation_json(const Shader &shader, std::span<const InterfaceItem> items,
                            const eval::Invocation &invocation) {
  OrderedJson object = OrderedJson::object();
  for (const InterfaceItem &item : items)
    if (std::optional<OrderedJson> value = item_json(shader, item, invocation.outputs))
      add_member(object["outputs"], printable(item.names[0])) = std::move(*value);
  for (const eval::Event &event : invocation.events) {
    OrderedJson &added = object["events"].emplace_back();
    added["op"] = op_info(event.op).name;
    if (!event.text.empty())
      added["text"] = printable(event.text);
    for (const Scalar &value : event.values)
      added["values"].push_back(scalar_json(value));
  }
  if (invocation.discarded || invocation.stopped)
    object[invocation.discarded ? "discarded" : "stopped"] = true;
  return object;
}

OrderedJson descriptor_json(const Shader &shader, const eval::Outputs &outputs,
                            const eval::Binding &binding, bool brief) {
  const eval::Descriptor &descriptor = outputs.descriptors.at(binding);
  const Variable *const variable = variable_at(shader, binding);
  OrderedJson object;
  if (variable != nullptr && !name_of(shader, *variable).empty())
    object["name"] = printable(name_of(shader, *variable));
  object["set"] = binding.set;
  object["binding"] = binding.binding;
  if (binding.element != 0)
    object["element"] = binding.element;
  std::span<const uint64_t> undefined;
  if (const auto found = outputs.undefined_bytes.find(binding);
      found != outputs.undefined_bytes.end())
    undefined = found->second;
  if (descriptor.buffer) {
    const Contents contents{*descriptor.buffer, undefined};
    const Type type = variable != nullptr ? element_type(shader, *variable) : Type{};
    if (type.is(Kind::struct_))
      object["buffer"]["value"] = value_json(shader, contents, type, {});
    else
      object["buffer"]["data"] = contents.raw();
  } else if (const std::optional<Image> &image = descriptor.image) {
    object["image"] = {{"format", weft::name_of(image->format)}, {"size", image->extent()}};
    if (!brief)
      object["image"]["texels"] = texels_json(*image, {image->bytes, undefined});
  }
  return object;
}

} // namespace

std::string print_outputs(const eval::Outputs &outputs, const Shader &shader, const Shader &ran,
                          bool brief) {
  OrderedJson root = {{"version", run_file_version}};
  const std::vector<InterfaceItem> items = list_outputs(shader);
  OrderedJson::array_t invocations;
  for (size_t i = 0; i < outputs.invocations.size() && !brief; ++i)
    invocations.push_back(invocation_json(shader, items, outputs.invocations[i]));
  if (!std::ranges::all_of(invocations, &OrderedJson::empty))
    root["invocations"] = std::move(invocations);

  for (const auto &[binding, descriptor] : outputs.descriptors)
    root["descriptors"].push_back(descriptor_json(shader, outputs, binding, brief));

  for (const auto &[address, bytes] : outputs.memory) {
    std::vector<uint64_t> undefined;
    for (const uint64_t at : outputs.undefined_addresses)
      if (at >= address)
        undefined.push_back(at - address);
    root["memory"].push_back({{"address", address}, {"data", Contents{bytes, undefined}.raw()}});
  }

  const auto lines = outputs.reports.empty() ? std::vector<std::string>() : print_instructions(ran);
  for (const eval::Report &report : outputs.reports)
    root["reports"].push_back({{"hazard", weft::name_of(report.hazard)},
                               {"instruction", printable(lines[report.instruction.id])},
                               {"message", printable(report.message)},
                               {"invocation", report.invocation},
                               {"count", report.count}});
  return dump_by_rows(root);
}

} // namespace weft::tools
