// Scalars, buffers and images as `weft run` prints them, among its outputs or in a file of inputs.
#pragma once

#include "support/json_node.h"

#include <weft/eval_interface.h>

namespace weft::tools {

OrderedJson scalar_json(const eval::Scalar &scalar);
// A list of one item gives that item.
OrderedJson unwrap_single(OrderedJson list);
// Adds a member. Names in a shader need not differ, so a repeated one gets its position, as "a#2".
OrderedJson &add_member(OrderedJson &object, const std::string &name);

// The bytes of a buffer or an image, read as scalars.
struct Contents {
  const std::vector<uint8_t> &bytes;
  std::span<const uint64_t> undefined = {}; // offsets, in order

  bool is_defined(uint64_t offset, uint64_t size) const;
  OrderedJson at(uint64_t offset, Type type) const;
  OrderedJson raw() const; // as the "data" of a buffer
};

// As the "value" of a buffer.
OrderedJson value_json(const Shader &shader, const Contents &contents, Type type,
                       const eval::BufferPosition &at);
OrderedJson texels_json(const Image &image, const Contents &contents);

// A line for each invocation, descriptor and so on. An indented dump would have one for each
// number.
std::string dump_by_rows(const OrderedJson &root);

} // namespace weft::tools
