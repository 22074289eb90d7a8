// Reads JSON with messages that say where in the file the fault is.
#pragma once

#include "support/fail.h"
#include "support/suggest.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace weft {

using Json = nlohmann::json;
// For writing, since it keeps the keys in the order in which they were added.
using OrderedJson = nlohmann::ordered_json;

// A JSON value, with its path from the root for messages.
struct Node {
  const Json &json;
  std::string path;

  [[noreturn]] void refuse(std::string_view cause) const {
    malformed(path, path.empty() ? "" : ": ", cause);
  }
  void expect(bool fits, std::string_view what) const {
    if (!fits)
      refuse(join({"expected ", what}));
  }
  Node child(const Json &value, std::string_view key) const {
    return {value, join({path, path.empty() ? "" : ".", key.substr(0, 64)})};
  }
  std::optional<Node> find(const char *key) const {
    const auto found = json.find(key);
    return found == json.end() ? std::nullopt : std::optional(child(*found, key));
  }
  void allow(std::span<const std::string_view> keys) const {
    expect(json.is_object(), "an object");
    for (const auto &item : json.items()) {
      if (std::ranges::find(keys, item.key()) == keys.end())
        refuse(unknown_name("key", item.key(), keys));
    }
  }
  std::vector<Node> items() const {
    expect(json.is_array(), "an array");
    std::vector<Node> all;
    for (const Json &item : json)
      all.push_back({item, join({path, "[", all.size(), "]"})});
    return all;
  }
  int64_t integer(int64_t least, int64_t most) const {
    const bool whole =
        json.is_number_unsigned() ? json.get<uint64_t>() <= INT64_MAX : json.is_number_integer();
    if (!whole || json.get<int64_t>() < least || json.get<int64_t>() > most)
      refuse(join({"expected a whole number from ", least, " to ", most}));
    return json.get<int64_t>();
  }
  std::optional<uint32_t> number_at(const char *key, uint32_t least = 0) const {
    const std::optional<Node> node = find(key);
    if (!node)
      return std::nullopt;
    return static_cast<uint32_t>(node->integer(least, UINT32_MAX));
  }
  // A number stands for its digits, since a packing is called 16.
  std::string text() const {
    expect(json.is_string() || json.is_number_unsigned(), "a string");
    return json.is_string() ? json.get<std::string>() : std::to_string(json.get<uint64_t>());
  }
  template <class Enum> Enum choice(std::string_view name, std::string_view what) const {
    const std::optional<Enum> value = from_name<Enum>(name);
    if (!value)
      refuse(unknown_name(what, name, names_of<Enum>));
    return *value;
  }
};

// Hands the root of `text` to `read`. `what` names the file's kind in a message.
template <class Read> auto read_json(std::string_view text, std::string_view what, Read read) {
  return attempt([&] {
    try {
      return read(Node{Json::parse(text), ""});
    } catch (const Json::exception &error) {
      const std::string_view cause = error.what();
      malformed("the ", what, " is not JSON:", cause.substr(cause.find(']') + 1, 200));
    }
  });
}

} // namespace weft
