// The typing rules of the ops that come from vendors' extensions.
#include "ir/verify/typing.h"

#include <weft/op_properties.h>
#include <weft/tensor_addressing.h>

#include <algorithm>

namespace weft {

namespace {

// What a pointer to a descriptor points at, and void for any other value.
Type descriptor_behind(const Shader &shader, Value pointer) {
  const Type type = shader.type(pointer);
  return type.storage() == Storage::descriptor ? shader.pointee(type) : Type{};
}

template <class Predicate> bool all_are(Operands operands, Predicate holds) {
  for (const Value operand : operands) {
    if (!holds(operand))
      return false;
  }
  return true;
}

bool are_constants(const Shader &shader, Operands operands) {
  return all_are(operands, [&](Value it) { return shader.op(it) == Op::constant; });
}

const char *addressing_fault(const Shader &shader, Value v) {
  const TensorLayoutFields layout{shader.get(v, attr::rank)};
  const TensorViewFields view{shader.get(v, attr::view_rank)};
  const Operands numbers = shader.operands(v).from(first_layout_operand(shader.op(v)));
  if (layout.rank == 0 || std::max(layout.rank, view.rank) > most_tensor_dimensions ||
      numbers.size() != layout.count + view.count)
    return "the operands must be a layout and a view of the given ranks, which are 1 to 5";
  if (shader.type(v) && shader.type(v) != shader.type(shader.operand(v, 1)))
    return "the result must have the type of the matrix";
  if (shader.op(v) == Op::cmat_begin_decode &&
      shader.type(shader.operand(v, 2)).storage() != Storage::physical)
    return "a block is reached by a physical pointer";
  return require(are_constants(shader, numbers.from(numbers.size() - view.rank)),
                 "the permutation must be constants");
}

const char *reduce_fault(const Shader &shader, Value v) {
  const TypeInfo &from = shader.info(shader.type(shader.operand(v, 0)));
  const TypeInfo &to = shader.info(shader.type(shader.operand(v, 1)));
  const Set<ReduceAlong> along = shader.get(v, attr::along);
  const bool fits = along == ReduceAlong::rows      ? from.length == to.length
                    : along == ReduceAlong::columns ? from.stride == to.stride
                    : along == ReduceAlong::squares
                        ? from.length / 2 == to.length && from.stride / 2 == to.stride
                        : along == Set<ReduceAlong>(ReduceAlong::rows, ReduceAlong::columns);
  return require(fits && from.element == to.element, "the result does not fit this reduction");
}

const char *row_fault(const Shader &shader, Value v) {
  const Operands operands = shader.operands(v);
  if (shader.op(v) == Op::cmat_row_element)
    return require(shader.get(v, attr::index) <
                       shader.info(shader.type(operands[0])).row_length(shader.type(v)),
                   "the matrix's rows have no such element");
  const Type scalar = operands.empty() ? Type{} : shader.type(operands[0]);
  return require(scalar && operands.size() == shader.info(shader.type(v)).row_length(scalar) &&
                     all_are(operands, [&](Value it) { return shader.type(it) == scalar; }),
                 "the operands must be one row of the matrix");
}

const char *footprint_fault(const Shader &shader, Value v) {
  const ImageType image = descriptor_behind(shader, shader.operand(v, 0)).image();
  const uint32_t axes = image.dim == Dim::_3d ? 3 : 2;
  const Type members[] = {types::boolean,
                          types::u32.vector(axes),
                          types::u32.vector(axes),
                          types::u32.vector(2),
                          types::u32,
                          types::u32};
  const uint32_t index = shader.get(v, attr::index);
  if (index >= std::size(members) || shader.type(v) != members[index] ||
      shader.type(shader.operand(v, 2)).components() != axes)
    return "the result or the coordinate does not fit the image";
  const Set<Source> sources = shader.get(v, attr::sources);
  using enum Source;
  return require(sources.without({bias, lod, min_lod, ddx, ddy}).empty() &&
                     sources.has(ddx) == sources.has(ddy) &&
                     shader.operands(v).size() == 4U + std::popcount(sources.bits),
                 "its further operands must be those in `sources`, which choose a level");
}

bool is_graph_value(const Shader &shader, Value v) {
  return descriptor_behind(shader, v).is(Kind::tensor) ||
         (shader.is_constant(v) && shader.without_arrays(shader.type(v)).is_scalar());
}

bool is_payload_array(const Shader &shader, Type pointer) {
  const Type array = pointer.storage() == Storage::node_payload ? shader.pointee(pointer) : Type{};
  return array.is(Kind::array) && shader.info(array).length == 0;
}

} // namespace

const char *cooperative_fault(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  if (op == Op::cmat_from_rows || op == Op::cmat_row_element)
    return row_fault(shader, v);
  const Type first = shader.type(operands[0]);
  switch (op) {
  case Op::cmat_convert:
  case Op::cmat_transpose: {
    const TypeInfo &from = shader.info(first);
    const TypeInfo &to = shader.info(shader.type(v));
    return require(op == Op::cmat_convert ? from.length == to.length && from.stride == to.stride
                                          : from.length == to.stride && from.stride == to.length,
                   "the result has the wrong size");
  }
  case Op::cmat_begin_map:
    return require(all_are(operands, [&](Value it) { return shader.type(it) == first; }),
                   "the matrices must have one type");
  case Op::cmat_begin_reduce:
    return reduce_fault(shader, v);
  case Op::vector_multiply:
    return require(operands.size() != 5, "a bias needs an offset");
  default:
    return addressing_fault(shader, v);
  }
}

const char *filter_fault(const Shader &shader, Value v) {
  const Operands operands = shader.operands(v);
  const auto is_sampled_image = [&](uint32_t first) {
    const Type sampler = descriptor_behind(shader, operands[first + 1]);
    return descriptor_behind(shader, operands[first]).is_image() &&
           (sampler.is(Kind::sampler) || sampler.is(Kind::sampled_image));
  };
  const Op op = shader.op(v);
  const bool has_two = op == Op::sample_weighted || op == Op::block_match;
  if (!is_sampled_image(0) || (has_two && !is_sampled_image(3)))
    return "each image must be followed by its sampler";
  return op == Op::footprint ? footprint_fault(shader, v) : nullptr;
}

const char *tensor_fault(const Shader &shader, Value v) {
  const Operands operands = shader.operands(v);
  const Type tensor = descriptor_behind(shader, operands[0]);
  if (!tensor.is(Kind::tensor) || shader.info(tensor).length == 0)
    return "the pointer must point at a tensor that has a rank";
  const uint32_t rank = shader.info(tensor).length;
  if (shader.op(v) == Op::tensor_size)
    return require(shader.get(v, attr::index) < rank, "the tensor has no such dimension");
  const Type element = shader.without_arrays(shader.info(tensor).element);
  const bool loads = shader.op(v) == Op::tensor_load;
  const Operands rest = operands.from(loads ? 1 : 2);
  const bool has_default = loads && rest.size() - 1 == rank &&
                           shader.op(rest[rank]) == Op::constant &&
                           shader.type(rest[rank]) == element;
  if (shader.type(loads ? v : operands[1]) != element)
    return "the value must have the tensor's element type";
  const auto is_coordinate = [&](Value it) {
    return shader.type(it).is_integer() && shader.type(it).width() == shader.type(rest[0]).width();
  };
  return require((rest.size() == rank || has_default) && all_are(rest.first(rank), is_coordinate),
                 "it needs a coordinate for each dimension, all of one width");
}

const char *graph_fault(const Shader &shader, Value v) {
  const Operands operands = shader.operands(v);
  const auto is_tensor = [&](Type pointer) {
    return pointer.storage() == Storage::descriptor && shader.pointee(pointer).is(Kind::tensor);
  };
  const Type type = shader.type(shader.op(v) == Op::graph_output ? operands[0] : v);
  const bool has_several = shader.op(v) == Op::graph_operation && type.is(Kind::struct_) &&
                           std::ranges::all_of(shader.members(type), is_tensor, &Member::type);
  return require((is_tensor(type) || has_several) &&
                     all_are(operands.from(operands.empty() ? 0 : 1),
                             [&](Value it) { return is_graph_value(shader, it); }),
                 "a graph takes tensors and constants, and gives tensors");
}

const char *work_graph_fault(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  if (op == Op::payload_node || op == Op::share_node_input)
    return require(shader.op(operands[0]) == Op::string &&
                       are_constants(shader, operands.from(1)) &&
                       (op != Op::payload_node || is_payload_array(shader, shader.type(v))),
                   "a node is described by constants, and has an array of payloads");
  if ((op == Op::allocate_payloads || op == Op::payload_node_exists) &&
      shader.op(operands[0]) != Op::payload_node)
    return "its first operand must be a payload_node";
  return require(is_payload_array(shader, shader.type(operands[0])) &&
                     (op != Op::allocate_payloads || shader.type(v) == shader.type(operands[0])),
                 "the pointer must point at an array of payloads");
}

} // namespace weft
