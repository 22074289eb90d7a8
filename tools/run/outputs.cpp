// Writes the outputs of a run as JSON.
#include "support/json_node.h"
#include "tools/input/printable.h"
#include "tools/run/interface.h"
#include "tools/run/run_file.h"

#include <weft/text.h>

#include <cmath>

namespace weft::tools {
namespace {

using eval::Scalar;

OrderedJson unwrap_single(OrderedJson list) { return std::move(list.size() == 1 ? list[0] : list); }

// Goes through the scalar's shortest digits, so that an f32 is not written with those of a double.
OrderedJson scalar_json(const Scalar &scalar) {
  if (!scalar.defined)
    return nullptr;
  if (!std::isfinite(scalar.number()))
    return std::isnan(scalar.number()) ? "nan" : scalar.text();
  const std::string digits = scalar.text();
  return digits == "-0" ? OrderedJson(-0.0) : OrderedJson::parse(digits);
}

// The bytes of a buffer or an image, read as scalars.
struct Contents {
  const std::vector<uint8_t> &bytes;
  std::span<const uint64_t> undefined; // offsets, in order

  bool is_defined(uint64_t offset, uint64_t size) const {
    const auto first = std::ranges::lower_bound(undefined, offset);
    return first == undefined.end() || *first >= offset + size;
  }
  OrderedJson at(uint64_t offset, Type type) const {
    const uint32_t size = eval::byte_size(type);
    Scalar scalar{type, 0, offset + size <= bytes.size() && is_defined(offset, size)};
    for (uint32_t i = 0; i < size && scalar.defined; ++i)
      scalar.bits |= uint64_t{bytes[offset + i]} << 8 * i;
    return scalar_json(scalar);
  }
  OrderedJson raw() const {
    const Type type = bytes.size() % 4 == 0 ? types::u32 : types::u8;
    OrderedJson numbers = OrderedJson::array();
    for (uint64_t offset = 0; offset < bytes.size(); offset += eval::byte_size(type))
      numbers.push_back(at(offset, type));
    return {{type == types::u32 ? "u32" : "u8", std::move(numbers)}};
  }
};

// Adds a member. Names in a shader need not differ, so a repeated one gets its position, as "a#2".
OrderedJson &add_member(OrderedJson &object, const std::string &name) {
  std::string key = name;
  for (size_t count = object.size() + 1; object.contains(key); ++count)
    key = name + '#' + std::to_string(count);
  return object[key];
}

// An array stops where the buffer does. This recurses no deeper than Limits::type_depth.
OrderedJson value_json(const Shader &shader, const Contents &contents, Type type,
                       const eval::BufferPosition &at) {
  if (type.is_scalar())
    return contents.at(at.offset, type);
  uint64_t count = shader.child_count(type);
  if (type.is(Kind::array)) {
    const uint64_t stride = shader.info(type).stride;
    const uint64_t room =
        contents.bytes.size() - std::min<uint64_t>(at.offset, contents.bytes.size());
    count = stride == 0  ? 0
            : count == 0 ? room / stride
                         : std::min(count, (room + stride - 1) / stride);
  }
  OrderedJson parts = type.is(Kind::struct_) ? OrderedJson::object() : OrderedJson::array();
  for (uint32_t i = 0; i < count; ++i) {
    eval::BufferPosition part = at;
    eval::step_into(shader, part, type, i);
    (parts.is_object() ? add_member(parts, printable(member_name(shader, type, i))) : parts[i]) =
        value_json(shader, contents, shader.child_type(type, i), part);
  }
  return parts;
}

OrderedJson texels_json(const Image &image, const Contents &contents) {
  const Texel kind = texel_kind(image.format);
  const Type type = kind == Texel::float_ ? types::f32
                    : kind == Texel::sint ? types::i64
                                          : types::u64;
  const size_t texel_bytes = image.byte_count() / image.texel_count();
  OrderedJson texels = OrderedJson::array();
  for (size_t index = 0; index < image.texel_count(); ++index) {
    const std::array<double, 4> rgba = image.read(address_of_texel(image, index));
    OrderedJson channels;
    if (contents.is_defined(index * texel_bytes, texel_bytes))
      for (uint32_t c = 0; c < channel_count(image.format); ++c)
        channels.push_back(scalar_json(Scalar::of(type, rgba[c])));
    texels.push_back(unwrap_single(std::move(channels)));
  }
  return texels;
}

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

// A line for each invocation, descriptor and so on. An indented dump would have one for each
// number.
std::string dump_by_rows(const OrderedJson &root) {
  std::string text;
  for (const auto &[key, value] : root.items()) {
    text += (text.empty() ? "{\n  " : ",\n  ") + OrderedJson(key).dump() + ": ";
    if (!value.is_array()) {
      text += value.dump();
      continue;
    }
    for (const OrderedJson &row : value)
      text += (&row == &value.front() ? "[\n    " : ",\n    ") + row.dump();
    text += "\n  ]";
  }
  return text + "\n}\n";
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
