// Turns type declarations into IR types.
#include "spirv/read/types.h"

#include "ir/internals.h"
#include "ir/text/type_name.h"
#include "spirv/grammar.h"
#include "spirv/mappings.h"

#include <weft/tensor_addressing.h>

namespace weft::spirv {

Storage storage_class(uint32_t number) {
  const std::optional<Storage> storage = to_ir(storage_classes, number);
  if (!storage)
    unsupported("storage class ", enumerant_name(Group::storage_class, number),
                " is not supported");
  return *storage;
}

bool is_descriptor(const Shader &shader, Type type) {
  type = shader.without_arrays(type);
  return type.is_image() || type.is(Kind::sampler) || type.is(Kind::tensor) ||
         type.is(Kind::acceleration_structure);
}

Type value_type(Shader &shader, Type declared) {
  if (shader.is_value_type(declared))
    return declared;
  if (!is_descriptor(shader, declared))
    malformed("no value can have the type ", type_name(shader, declared));
  const bool in_tile = declared.is_image() && declared.image().dim == Dim::tile_image;
  return shader.pointer_to(declared, in_tile ? Storage::tile_image : Storage::descriptor);
}

Type stored_type(Shader &shader, Type declared) {
  Type stored = declared;
  while (stored.is(Kind::array) && !shader.info(stored).unsized)
    stored = shader.info(stored).element;
  if (!stored.is_image() && !stored.is(Kind::sampler) && !stored.is(Kind::tensor)) [[likely]]
    return declared;
  Vec<uint32_t> lengths(shader.context());
  for (Type array = declared; array != stored; array = shader.info(array).element)
    lengths.push_back(shader.info(array).length);
  stored = value_type(shader, stored);
  while (!lengths.empty())
    stored = shader.array_of(stored, lengths.pop_back(), 0);
  return stored;
}

uint32_t checked_child_count(const Shader &shader, Type type) {
  if (shader.child_count(type) > UINT16_MAX)
    fail(ErrorKind::limit, {"more than ", UINT16_MAX, " operands in one instruction"});
  return shader.child_count(type);
}

void refuse_type(const Shader &shader, const char *what, Type found, Type wanted) {
  malformed(what, " has type ", type_name(shader, found), ", not ", type_name(shader, wanted));
}

void TypeReader::read_simple_type() {
  static constexpr Pair<spv::Op, Type> simple[] = {
      {spv::OpTypeVoid, types::none},
      {spv::OpTypeBool, types::boolean},
      {spv::OpTypeSampler, Type::make(Kind::sampler)},
      {spv::OpTypeAccelerationStructureKHR, Type::make(Kind::acceleration_structure)},
      {spv::OpTypeRayQueryKHR, Type::make(Kind::ray_query)},
      {spv::OpTypeHitObjectEXT, Type::make(Kind::hit_object)},
      {spv::OpTypeHitObjectNV, Type::make(Kind::hit_object)},
  };
  if (inst_.opcode == spv::OpTypeHitObjectEXT) // the module may declare both capabilities
    shader_.clear_mode(Mode::nv_hit_objects);
  if (const std::optional<Type> type = to_ir(simple, inst_.opcode))
    define_type(*type);
  else
    define_type(Type::make(inst_.word(0) == spv::StorageClassUniform ? Kind::uniform_descriptor
                                                                     : Kind::storage_descriptor));
}

void TypeReader::read_number_type() {
  static constexpr Pair<spv::FPEncoding, Kind> float_kinds[] = {
      {spv::FPEncodingBFloat16KHR, Kind::bfloat},
      {spv::FPEncodingFloat8E4M3EXT, Kind::e4m3},
      {spv::FPEncodingFloat8E5M2EXT, Kind::e5m2},
  };
  std::optional<Kind> kind = Kind::float_;
  if (inst_.opcode == spv::OpTypeInt)
    kind = inst_.word(1) != 0 ? Kind::sint : Kind::uint;
  else if (inst_.operand_count > 1)
    kind = to_ir(float_kinds, inst_.word(1));
  if (!kind)
    unsupported("float encoding ", inst_.word(1), " is not supported");
  const Type type = Type::scalar(*kind, inst_.word(0));
  if (!is_valid(shader_, type))
    unsupported("there is no ", name_of(*kind), " type of ", inst_.word(0), " bits");
  has_64_bit_integers_ |= type.is_integer() && type.width() == 64;
  define_type(type);
}

// Applications specialize an array or a vector that they do not use to length 0.
uint64_t TypeReader::length(uint32_t id) {
  const uint64_t count = ids_.constant(id);
  const Type type = shader_.type({ids_[id].data});
  if (count == 0 && ids_.defining_opcode(ids_[id]) >= spv::OpSpecConstant)
    return 1;
  if (count == 0 || (type.is(Kind::sint) && count >> (type.width() - 1) != 0))
    malformed(inst_.opcode == spv::OpTypeArray ? "an array's" : "a vector's",
              " length must be at least 1");
  return count;
}

void TypeReader::read_vector_type() {
  const Type component = ids_.type(inst_.word(0));
  const uint64_t count =
      inst_.opcode == spv::OpTypeVectorIdEXT ? length(inst_.word(1)) : inst_.word(1);
  if (!component.is_scalar() || component == types::address || count == 0)
    malformed("a vector holds one or more numbers or booleans");
  if (count > shader_.context().limits.vector_components || count > UINT16_MAX)
    over_limit(shader_.context().limits.vector_components, "components", "vector_components");
  has_single_component_vectors_ |= count == 1;
  define_type(component.vector(static_cast<uint32_t>(count)));
}

void TypeReader::read_matrix_type() {
  const Type column = ids_.type(inst_.word(0));
  if (!column.is(Kind::float_) || column.components() - 2 > 2 || inst_.word(1) - 2 > 2)
    malformed("a matrix has two to four columns of two to four floats");
  define_type(Type::matrix(column, inst_.word(1)));
}

void TypeReader::read_image_type() {
  const Type texel = ids_.type(inst_.word(0));
  const std::optional<Dim> dim = to_ir(dims, inst_.word(1));
  if (!texel.is_scalar() || !(texel.is_integer() || texel.is(Kind::float_)))
    malformed("an image's sampled type must be a number");
  if (!dim || inst_.word(2) > 2 || inst_.word(3) > 1 || inst_.word(4) > 1 || inst_.word(5) > 2 ||
      inst_.word(6) >= count_of<Format>)
    malformed("an operand of the image type is out of range");
  define_type(Type::image({.texel = texel,
                           .dim = *dim,
                           .arrayed = inst_.word(3) != 0,
                           .multisampled = inst_.word(4) != 0,
                           .storage = inst_.word(5) == 2,
                           .depth = static_cast<uint8_t>(inst_.word(2)),
                           .format = static_cast<Format>(inst_.word(6))}));
}

void TypeReader::read_sampled_image_type() {
  const Type image = ids_.type(inst_.word(0));
  if (!image.is(Kind::image))
    ids_.refuse(inst_.word(0), "an image type");
  define_type(image.with_kind(Kind::sampled_image));
}

void TypeReader::read_array_type() {
  const Type element = ids_.type(inst_.word(0));
  const uint64_t count = inst_.opcode == spv::OpTypeArray ? length(inst_.word(1)) : 0;
  if (count > UINT32_MAX)
    fail(ErrorKind::limit, {"more than ", UINT32_MAX, " elements in one array"});
  const Type array = shader_.array_of(element, static_cast<uint32_t>(count),
                                      decorations_.array_stride(*inst_.result));
  Id &id = define_type(array);
  id.buffer_block = ids_[inst_.word(0)].buffer_block;
  id.holds_descriptors = ids_[inst_.word(0)].holds_descriptors;
}

void TypeReader::read_struct_type() {
  members_.clear();
  members_.resize_zeroed(inst_.operand_count);
  bool holds_descriptors = false;
  for (uint32_t i = 0; i < inst_.operand_count; ++i) {
    // A structure holds pointers to descriptors, except in a descriptor heap.
    const Type declared = ids_.type(inst_.operands[i]);
    members_[i].type = modes_.has_descriptor_heaps() ? declared : stored_type(shader_, declared);
    holds_descriptors |= members_[i].type != declared || ids_[inst_.operands[i]].holds_descriptors;
  }
  Name name;
  bool block = false;
  bool buffer_block = false;
  decorations_.for_each(*inst_.result, [&](const DecorationEntry &entry) {
    if (entry.member < members_.size())
      decorations_.apply(entry, members_[entry.member].name, members_[entry.member].decorations);
    else if (entry.member != DecorationEntry::no_member &&
             entry.decoration != DecorationEntry::debug_name)
      malformed("a decoration names member ", entry.member, ", which the structure lacks");
    else if (entry.member == DecorationEntry::no_member &&
             entry.decoration == DecorationEntry::debug_name)
      name = decorations_.name(entry);
    block |= entry.decoration == spv::DecorationBlock;
    buffer_block |= entry.decoration == spv::DecorationBufferBlock;
  });
  Id &id = define_type(shader_.add_struct(members_, block || buffer_block, name));
  id.buffer_block = buffer_block;
  id.holds_descriptors = holds_descriptors;
}

void TypeReader::read_pointer_type() {
  if (inst_.word(0) == spv::StorageClassImage) { // a texel pointer never becomes a value
    inst_.define(IdKind::ignored);
    return;
  }
  Storage storage = storage_class(inst_.word(0));
  const bool typed = inst_.opcode == spv::OpTypePointer;
  if (storage == Storage::physical) { // its pointee is looked up where it is dereferenced
    if (inst_.result->kind == IdKind::forward_pointer)
      inst_.result->kind = IdKind::undefined;
    define_type(types::address);
    return;
  }
  Type pointee = typed ? ids_.type(inst_.word(1)) : types::none;
  if (storage == Storage::uniform && typed && ids_[inst_.word(1)].buffer_block)
    storage = Storage::storage;
  if (inst_.word(0) == spv::StorageClassUniformConstant && !modes_.has_descriptor_heaps() &&
      (pointee.is_plain() || (pointee.is_aggregate() && shader_.is_value_type(pointee))) &&
      !ids_[inst_.word(1)].holds_descriptors)
    storage = Storage::push_constant; // a loose uniform; see opengl.h
  // Unlegalized HLSL keeps descriptors in locals. Such a local holds a pointer to its descriptor.
  if (storage <= Storage::private_)
    pointee = stored_type(shader_, pointee);
  else if (typed && ids_[inst_.word(1)].holds_descriptors)
    unsupported("a structure with an image or a sampler cannot lie in ", name_of(storage),
                " storage");
  define_type(shader_.pointer_to(pointee, storage));
}

void TypeReader::read_forward_pointer() {
  if (storage_class(inst_.word(1)) != Storage::physical)
    unsupported("only a physical pointer can be declared ahead");
  Id &id = ids_[inst_.word(0)];
  if (id.kind != IdKind::forward_pointer && id.data != types::address.bits)
    id.define(IdKind::forward_pointer, types::address.bits, inst_.at);
}

// A function's params and result type are read from the function itself.
void TypeReader::read_function_type() { inst_.define(IdKind::function_type); }

void TypeReader::read_cooperative_matrix_type() {
  const bool has_use = inst_.opcode == spv::OpTypeCooperativeMatrixKHR;
  const uint32_t use = has_use ? ids_.constant32(inst_.word(4)) : 0;
  if (use > static_cast<uint32_t>(MatrixUse::accumulator))
    malformed("the cooperative matrix's use is unknown");
  define_type(shader_.cooperative_matrix({ids_.type(inst_.word(0)), ids_.constant32(inst_.word(2)),
                                          ids_.constant32(inst_.word(3)), ids_.scope(inst_.word(1)),
                                          has_use ? static_cast<MatrixUse>(use) : MatrixUse::any}));
}

// See tensor_layouts.h, which finds the type's other operands through its id.
void TypeReader::read_tensor_addressing_type() {
  const uint32_t rank = ids_.constant32(inst_.word(0));
  const bool is_layout = inst_.opcode == spv::OpTypeTensorLayoutNV;
  if (rank == 0 || rank > most_tensor_dimensions ||
      (is_layout ? ids_.constant32(inst_.word(1)) >= count_of<TensorClamp>
                 : inst_.operand_count != 2 + rank))
    malformed("it needs 1 to 5 dimensions, and ", is_layout ? "a clamp mode" : "a permutation");
  define_type(shader_.array_of(types::u32, is_layout ? TensorLayoutFields{rank}.count
                                                     : TensorViewFields{rank}.permutation));
}

void TypeReader::read_tensor_type() {
  Type contents = ids_.type(inst_.word(0));
  const uint32_t rank = inst_.operand_count > 1 ? ids_.constant32(inst_.word(1)) : 0;
  if (inst_.operand_count > 2) {
    const Value shape{ids_.expect(inst_.word(2), IdKind::value, "a constant").data};
    if (shader_.op(shape) != Op::composite || shader_.operands(shape).size() != rank)
      malformed("a tensor's shape has a length for each dimension");
    for (uint32_t i = rank; i-- > 0;) {
      const uint64_t count = shader_.constant_bits(shader_.operand(shape, i)).value_or(0);
      contents = shader_.array_of(contents, count <= UINT32_MAX ? static_cast<uint32_t>(count) : 0);
    }
  }
  define_type(shader_.tensor(contents, rank));
}

} // namespace weft::spirv
