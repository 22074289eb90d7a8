// Numbers, lists and choices in a file of inputs. Each call throws an Error that says where in the
// file the fault is.
#pragma once

#include "support/json_node.h"

#include <weft/eval.h>

namespace weft::tools {

void allow(const Node &node, std::initializer_list<std::string_view> keys);
uint32_t count_at(const Node &node, const char *key, uint32_t otherwise, uint32_t least = 1);
bool flag_at(const Node &node, const char *key);
std::vector<Node> items_at(const Node &node, const char *key);
// The leaves of nested arrays, in order. A node that is not an array is its own only leaf.
std::vector<Node> flatten(const Node &root);

eval::Scalar scalar_of(const Node &node, Type type);
double number_of(const Node &node);
// Reads one to three sizes, and leaves the rest of `extent` unchanged.
void read_extent(const Node &node, std::array<uint32_t, 3> &extent);

template <class Enum> Enum choice_of(const Node &node, const char *what) {
  return node.choice<Enum>(node.text(), what);
}

template <class Enum> void read_choice(const Node &node, const char *key, Enum &value) {
  if (const std::optional<Node> found = node.find(key))
    value = choice_of<Enum>(*found, key);
}

} // namespace weft::tools
