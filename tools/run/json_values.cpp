// Reads numbers and lists of them from JSON.
#include "tools/run/json_values.h"

#include "tools/input/text.h"

#include <weft/numbers.h>

#include <cmath>

namespace weft::tools {

using eval::Scalar;

bool flag_at(const Node &node, const char *key) {
  const std::optional<Node> found = node.find(key);
  if (found)
    found->expect(found->json.is_boolean(), "true or false");
  return found && found->json.get<bool>();
}

void allow(const Node &node, std::initializer_list<std::string_view> keys) { node.allow(keys); }

uint32_t count_at(const Node &node, const char *key, uint32_t otherwise, uint32_t least) {
  return node.number_at(key, least).value_or(otherwise);
}

std::vector<Node> items_at(const Node &node, const char *key) {
  const std::optional<Node> found = node.find(key);
  return found ? found->items() : std::vector<Node>();
}

void read_extent(const Node &node, std::array<uint32_t, 3> &extent) {
  const std::vector<Node> sides = flatten(node);
  node.expect(!sides.empty() && sides.size() <= 3, "one to three numbers");
  for (size_t i = 0; i < sides.size(); ++i)
    extent[i] = static_cast<uint32_t>(sides[i].integer(1, UINT32_MAX));
}

std::vector<Node> flatten(const Node &root) {
  constexpr size_t longest_path = 4096;
  std::vector<Node> leaves;
  std::vector<Node> waiting = {root};
  while (!waiting.empty()) {
    const Node node = waiting.back();
    waiting.pop_back();
    node.expect(node.path.size() < longest_path, "fewer arrays inside one another");
    if (!node.json.is_array()) {
      leaves.push_back(node);
      continue;
    }
    const std::vector<Node> items = node.items();
    for (auto item = items.rbegin(); item != items.rend(); ++item)
      waiting.push_back(*item);
  }
  return leaves;
}

Scalar scalar_of(const Node &node, Type type) {
  const Json &json = node.json;
  const uint64_t mask = width_mask(type.width());
  if (json.is_null())
    return {type, 0, false};
  if (json.is_boolean())
    return Scalar::of(type, json.get<bool>() ? 1 : 0);
  if (json.is_string()) {
    const std::string text = node.text();
    if (type.is_float() && (text == "inf" || text == "-inf" || text == "nan"))
      return Scalar::of(type, text == "nan" ? NAN : text == "inf" ? INFINITY : -INFINITY);
    const std::optional<uint64_t> bits = to_number(text);
    node.expect(text.starts_with("0x") && bits && *bits <= mask,
                join({"a number, or ", type.width(), " bits after \"0x\""}));
    return {type, *bits};
  }
  if (type.is_float()) {
    node.expect(json.is_number(), "a number");
    return Scalar::of(type, json.get<double>());
  }
  if (json.is_number_unsigned() && json.get<uint64_t>() <= mask)
    return {type, json.get<uint64_t>()};
  const auto most = static_cast<int64_t>(mask >> 1);
  return {type,
          static_cast<uint64_t>(node.integer(-most - 1, type.width() < 64 ? 2 * most + 1 : most)) &
              mask};
}

double number_of(const Node &node) { return scalar_of(node, types::f64).number(); }

} // namespace weft::tools
