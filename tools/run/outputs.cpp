// Prints the outputs of a run as JSON, with a line for each invocation, descriptor and report.
#include "tools/input/printable.h"
#include "tools/run/run_file.h"

#include "ir/text/lines.h"
#include "tools/run/interface.h"

#include <fmt/format.h>

#include <cmath>

namespace weft::tools {
namespace {

using eval::Scalar;
using Texts = std::vector<std::string>;

std::string field(std::string_view key, std::string_view value) {
  return fmt::format("{}: {}", json_string(key), value);
}
std::string object(const Texts &fields) { return fmt::format("{{{}}}", fmt::join(fields, ", ")); }
std::string list(const Texts &items) { return fmt::format("[{}]", fmt::join(items, ", ")); }
std::string one_or_list(const Texts &items) { return items.size() == 1 ? items[0] : list(items); }

std::string scalar_text(const Scalar &scalar) {
  if (!scalar.defined)
    return "null";
  if (std::isnan(scalar.number()))
    return R"("nan")";
  return std::isinf(scalar.number()) ? json_string(scalar.text()) : scalar.text();
}

// The bytes of a buffer or an image, read as scalars.
struct Contents {
  const std::vector<uint8_t> &bytes;
  std::span<const uint64_t> undefined; // offsets, in order

  bool is_defined(uint64_t offset, uint64_t size) const {
    const auto first = std::ranges::lower_bound(undefined, offset);
    return first == undefined.end() || *first >= offset + size;
  }
  std::string at(uint64_t offset, Type type) const {
    const uint32_t size = eval::byte_size(type);
    Scalar scalar{type, 0, offset + size <= bytes.size() && is_defined(offset, size)};
    for (uint32_t i = 0; i < size && scalar.defined; ++i)
      scalar.bits |= uint64_t{bytes[offset + i]} << 8 * i;
    return scalar_text(scalar);
  }
  std::string raw() const {
    const Type type = bytes.size() % 4 == 0 ? types::u32 : types::u8;
    Texts numbers;
    for (uint64_t offset = 0; offset < bytes.size(); offset += eval::byte_size(type))
      numbers.push_back(at(offset, type));
    return object({field(type == types::u32 ? "u32" : "u8", list(numbers))});
  }
};

// An array stops where the buffer does. It recurses no deeper than Limits::type_depth.
std::string value_text(const Shader &shader, const Contents &contents, Type type,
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
  Texts parts;
  for (uint32_t i = 0; i < count; ++i) {
    eval::BufferPosition part = at;
    eval::step_into(shader, part, type, i);
    const std::string text = value_text(shader, contents, shader.child_type(type, i), part);
    parts.push_back(type.is(Kind::struct_) ? field(member_name(shader, type, i), text) : text);
  }
  return type.is(Kind::struct_) ? object(parts) : list(parts);
}

std::string texels_text(const Image &image, const Contents &contents) {
  const Texel kind = texel_kind(image.format);
  const Type type = kind == Texel::float_ ? types::f32
                    : kind == Texel::sint ? types::i64
                                          : types::u64;
  const size_t texel_bytes = image.byte_count() / image.texel_count();
  Texts texels;
  for (size_t index = 0; index < image.texel_count(); ++index) {
    const std::array<double, 4> rgba = image.read(address_of_texel(image, index));
    Texts channels;
    for (uint32_t c = 0; c < channel_count(image.format); ++c)
      channels.push_back(scalar_text(Scalar::of(type, rgba[c])));
    texels.push_back(contents.is_defined(index * texel_bytes, texel_bytes) ? one_or_list(channels)
                                                                           : "null");
  }
  return list(texels);
}

class OutputPrinter {
public:
  OutputPrinter(const eval::Outputs &outputs, const Shader &shader, bool brief)
      : outputs_(outputs), shader_(shader), brief_(brief), items_(list_outputs(shader)) {}

  std::string print(const Shader &ran) {
    Texts invocations;
    for (size_t i = 0; i < outputs_.invocations.size() && !brief_; ++i)
      invocations.push_back(invocation_text(outputs_.invocations[i]));
    if (std::ranges::any_of(invocations, [](const std::string &text) { return text != "{}"; }))
      add_section("invocations", invocations);
    Texts descriptors;
    for (const auto &[binding, descriptor] : outputs_.descriptors)
      descriptors.push_back(descriptor_text(binding, descriptor));
    add_section("descriptors", descriptors);
    Texts blocks;
    for (const auto &[address, bytes] : outputs_.memory)
      blocks.push_back(block_text(address, bytes));
    add_section("memory", blocks);
    add_section("reports", report_texts(ran));
    return fmt::format("{{\n  \"version\": {}{}\n}}\n", run_file_version, text_);
  }

private:
  void add_section(std::string_view name, const Texts &rows) {
    if (!rows.empty())
      text_ += fmt::format(",\n  \"{}\": [\n    {}\n  ]", name, fmt::join(rows, ",\n    "));
  }

  // Empty where nothing of it was written.
  std::string item_text(const InterfaceItem &item, const eval::IoValues &ports) const {
    const size_t each = item.slots.size() / (item.slots.back().slot.vertex + 1);
    const bool by_vertex = each != item.slots.size() || shader_.stage() == Stage::geometry;
    uint32_t last = 0;
    for (const auto &entry : ports)
      last = std::max(last, by_vertex ? entry.first.vertex : 0);
    Texts vertices;
    size_t written = 0; // vertices, up to the last that has any of the item
    for (uint32_t vertex = 0; vertex <= last; ++vertex) {
      Texts scalars;
      for (eval::IoScalar slot : std::span(item.slots).first(each)) {
        slot.slot.vertex = vertex;
        const auto found = ports.find(slot.slot);
        written = found == ports.end() ? written : vertex + 1;
        scalars.push_back(found == ports.end() ? "null" : scalar_text(found->second));
      }
      vertices.push_back(one_or_list(scalars));
    }
    vertices.resize(written);
    return written == 0 ? "" : by_vertex ? list(vertices) : vertices[0];
  }

  static std::string event_text(const eval::Event &event) {
    Texts fields = {field("op", json_string(op_info(event.op).name))};
    if (!event.text.empty())
      fields.push_back(field("text", json_string(event.text)));
    Texts values;
    std::ranges::transform(event.values, std::back_inserter(values), scalar_text);
    if (!values.empty())
      fields.push_back(field("values", list(values)));
    return object(fields);
  }

  std::string invocation_text(const eval::Invocation &invocation) const {
    Texts fields;
    Texts written;
    for (const InterfaceItem &item : items_) {
      if (const std::string text = item_text(item, invocation.outputs); !text.empty())
        written.push_back(field(item.names[0], text));
    }
    if (!written.empty())
      fields.push_back(field("outputs", object(written)));
    Texts events;
    std::ranges::transform(invocation.events, std::back_inserter(events), event_text);
    if (!events.empty())
      fields.push_back(field("events", list(events)));
    if (invocation.discarded || invocation.stopped)
      fields.push_back(field(invocation.discarded ? "discarded" : "stopped", "true"));
    return object(fields);
  }

  std::string descriptor_text(const eval::Binding &binding,
                              const eval::Descriptor &descriptor) const {
    const Variable *const variable = variable_at(shader_, binding);
    Texts fields;
    if (variable != nullptr && !name_of(shader_, *variable).empty())
      fields.push_back(field("name", json_string(name_of(shader_, *variable))));
    fields.push_back(fmt::format(R"("set": {}, "binding": {})", binding.set, binding.binding));
    if (binding.element != 0)
      fields.push_back(field("element", std::to_string(binding.element)));
    std::span<const uint64_t> undefined;
    if (const auto found = outputs_.undefined_bytes.find(binding);
        found != outputs_.undefined_bytes.end())
      undefined = found->second;
    if (descriptor.buffer) {
      const Contents contents{*descriptor.buffer, undefined};
      const Type type = variable != nullptr ? element_type(shader_, *variable) : Type{};
      fields.push_back(field(
          "buffer",
          object({type.is(Kind::struct_) ? field("value", value_text(shader_, contents, type, {}))
                                         : field("data", contents.raw())})));
    } else if (const std::optional<Image> &image = descriptor.image) {
      Texts parts = {fmt::format(R"("format": "{}", "size": [{}])", weft::name_of(image->format),
                                 fmt::join(image->extent(), ", "))};
      if (!brief_)
        parts.push_back(field("texels", texels_text(*image, {image->bytes, undefined})));
      fields.push_back(field("image", object(parts)));
    }
    return object(fields);
  }

  std::string block_text(uint64_t address, const std::vector<uint8_t> &bytes) const {
    std::vector<uint64_t> undefined;
    for (const uint64_t at : outputs_.undefined_addresses) {
      if (at >= address)
        undefined.push_back(at - address);
    }
    return object({field("address", std::to_string(address)),
                   field("data", Contents{bytes, undefined}.raw())});
  }

  Texts report_texts(const Shader &ran) const {
    const Texts lines = outputs_.reports.empty() ? Texts() : print_instructions(ran);
    Texts rows;
    for (const eval::Report &report : outputs_.reports)
      rows.push_back(object({field("hazard", json_string(weft::name_of(report.hazard))),
                             field("instruction", json_string(lines[report.instruction.id])),
                             field("message", json_string(report.message)),
                             field("invocation", std::to_string(report.invocation)),
                             field("count", std::to_string(report.count))}));
    return rows;
  }

  const eval::Outputs &outputs_;
  const Shader &shader_;
  bool brief_;
  std::vector<InterfaceItem> items_;
  std::string text_;
};

} // namespace

std::string print_outputs(const eval::Outputs &outputs, const Shader &shader, const Shader &ran,
                          bool brief) {
  return OutputPrinter(outputs, shader, brief).print(ran);
}

} // namespace weft::tools
