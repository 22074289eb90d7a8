// Reads buffers from JSON.
#include "tools/run/resources.h"

#include "support/fail.h"

#include <weft/text.h>

namespace weft::tools {
namespace {

void put(const Node &node, Type type, uint64_t offset, Bytes &bytes) {
  node.expect(offset < most_bytes, join({"no more than ", most_bytes, " bytes"}));
  const uint64_t bits = scalar_of(node, type).bits;
  bytes.resize(std::max<size_t>(bytes.size(), offset + eval::byte_size(type)));
  for (uint32_t i = 0; i < eval::byte_size(type); ++i)
    bytes[offset + i] = static_cast<uint8_t>(bits >> 8 * i);
}

// Lays a value out as the shader's type says. It recurses no deeper than Limits::type_depth.
class Layout {
public:
  explicit Layout(const Shader &shader) : shader_(shader) {}

  Bytes fill(const Node &node, Type type, const eval::BufferPosition &at = {}) {
    reserve(node, type, at);
    write(node, type, at);
    return std::move(bytes_);
  }

private:
  eval::BufferPosition part(eval::BufferPosition at, Type whole, uint64_t index) const {
    eval::step_into(shader_, at, whole, index);
    return at;
  }

  // What is left out is zero.
  void reserve(const Node &node, Type type, const eval::BufferPosition &at) {
    const uint32_t count = shader_.child_count(type);
    node.expect(at.offset < most_bytes && ++visits_ < most_bytes, "a smaller buffer");
    if (type.is_scalar())
      bytes_.resize(std::max<size_t>(bytes_.size(), at.offset + eval::byte_size(type)));
    for (uint32_t i = type.is(Kind::struct_) || count == 0 ? 0 : count - 1; i < count; ++i)
      reserve(node, shader_.child_type(type, i), part(at, type, i));
  }

  void write_members(const Node &node, Type type, const eval::BufferPosition &at) {
    std::vector<std::string> names;
    for (uint32_t i = 0; i < shader_.child_count(type); ++i)
      names.push_back(member_name(shader_, type, i));
    node.allow(std::vector<std::string_view>(names.begin(), names.end()));
    for (uint32_t i = 0; i < names.size(); ++i) {
      if (const std::optional<Node> member = node.find(names[i].c_str()))
        write(*member, shader_.child_type(type, i), part(at, type, i));
    }
  }

  void write(const Node &node, Type type, const eval::BufferPosition &at) {
    if (type.is_scalar())
      return put(node, type, at.offset, bytes_);
    if (type.is(Kind::struct_) && node.json.is_object())
      return write_members(node, type, at);
    const std::vector<Node> items = node.items();
    const uint32_t count = shader_.child_count(type);
    const bool is_unsized = type.is(Kind::array) && count == 0;
    node.expect(is_unsized || items.size() <= count, join({"at most ", count, " values"}));
    for (uint32_t i = 0; i < items.size(); ++i) {
      if (is_unsized) {
        reserve(node, shader_.child_type(type, i), part(at, type, i));
        bytes_.resize(
            std::max<size_t>(bytes_.size(), std::min(part(at, type, i + 1).offset, most_bytes)));
      }
      write(items[i], shader_.child_type(type, i), part(at, type, i));
    }
  }

  const Shader &shader_;
  Bytes bytes_;
  uint64_t visits_ = 0;
};

} // namespace

Bytes raw_bytes(const Node &node) {
  Bytes bytes;
  for (const Node &run : flatten(node)) {
    run.expect(run.json.is_object() && run.json.size() == 1,
               R"(one type and its numbers, as in {"f32": [1, 2]})");
    const std::string &name = run.json.begin().key();
    const std::optional<Type> type = scalar_type_named(name);
    if (!type)
      run.refuse(join({"\"", name, "\" is no scalar type"}));
    for (const Node &number : flatten(run.child(*run.json.begin(), name)))
      put(number, *type, bytes.size(), bytes);
  }
  return bytes;
}

Bytes read_bytes(const Node &node, const Shader &shader, const Variable *variable) {
  allow(node, {"value", "data", "size"});
  Bytes bytes;
  if (const std::optional<Node> data = node.find("data")) {
    node.expect(!node.find("value"), R"(either "value" or "data")");
    bytes = raw_bytes(*data);
  } else if (variable != nullptr && element_type(shader, *variable).is(Kind::struct_)) {
    const Json nothing = Json::array();
    bytes = Layout(shader).fill(node.find("value").value_or(node.child(nothing, "value")),
                                element_type(shader, *variable));
  } else if (node.find("value")) {
    node.refuse(R"(the shader has no block here to lay "value" out by; give "data")");
  }
  if (const std::optional<Node> size = node.find("size"))
    bytes.resize(static_cast<size_t>(size->integer(0, most_bytes)));
  return bytes;
}

std::string name_of(const LooseUniform &uniform) {
  return uniform.name.empty() ? join({"location ", uniform.location.value_or(0)})
                              : std::string(uniform.name);
}

Bytes read_uniforms(const std::optional<Node> &given, const Shader &shader) {
  Bytes bytes;
  std::vector<std::string> names;
  for (const LooseUniform &uniform : loose_uniforms(shader)) {
    const uint64_t end = uint64_t{uniform.offset} + uniform.size;
    if (end > most_bytes)
      fail(ErrorKind::limit, {"the uniforms have more than ", most_bytes, " bytes"});
    bytes.resize(std::max<size_t>(bytes.size(), end));
    const std::string &name = names.emplace_back(name_of(uniform));
    const auto place = bytes.begin() + uniform.offset;
    if (const std::optional<Node> value = given ? given->find(name.c_str()) : std::nullopt) {
      eval::BufferPosition at = position_of(shader, uniform);
      at.offset = 0;
      const Bytes own = Layout(shader).fill(*value, uniform.type, at);
      std::copy_n(own.begin(), std::min<size_t>(own.size(), uniform.size), place);
    } else if (const Vec<uint32_t> words = initial_words(shader, uniform); !words.empty()) {
      for (uint32_t i = 0; i < uniform.size; ++i)
        place[i] = static_cast<uint8_t>(words[i / 4] >> 8 * (i % 4));
    }
  }
  if (given)
    given->allow(std::vector<std::string_view>(names.begin(), names.end()));
  return bytes;
}

eval::BufferPosition position_of(const Shader &shader, const LooseUniform &uniform) {
  eval::BufferPosition at;
  eval::step_into(shader, at, shader.pointee(shader.type(uniform.variable)), 0);
  return at;
}

} // namespace weft::tools
