// The parts of a file of inputs. Each call throws an Error that says where in the file the fault
// is.
#pragma once

#include "lower/targets/json_node.h"
#include "tools/run/interface.h"

namespace weft::tools {

void allow(const Node &node, std::initializer_list<std::string_view> keys);
uint32_t count_at(const Node &node, const char *key, uint32_t otherwise, uint32_t least = 1);
std::vector<Node> items_at(const Node &node, const char *key);
// What is in arrays within arrays, in order. Anything else stands for itself.
std::vector<Node> flatten(const Node &root);

eval::Scalar scalar_of(const Node &node, Type type);
double number_of(const Node &node);
// Sets as many sides as the node has.
void read_extent(const Node &node, std::array<uint32_t, 3> &extent);

// Runs of scalars, one after the other: [{"f32": [1, 2]}, {"u32": 3}].
std::vector<uint8_t> raw_bytes(const Node &node);
// The same as "data", or a "value" of the variable's block. The variable may be null.
std::vector<uint8_t> read_bytes(const Node &node, const Shader &shader, const Variable *variable);
// `type` is the variable's, and gives the defaults.
Image read_image(const Node &node, Type type, const std::string &folder);
Sampler read_sampler(const Node &node);

} // namespace weft::tools
