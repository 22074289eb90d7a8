// Reads type declarations.
#include "ir/internals.h"
#include "spirv/read/reader.h"

namespace weft::spirv {

Storage Reader::storage_class(uint32_t number) const {
  const std::optional<Storage> storage = to_ir(storage_classes, number);
  if (!storage)
    unsupported("storage class ", enumerant_name(Group::storage_class, number),
                " is not supported");
  return *storage;
}

Type Reader::held_type(Type declared) {
  Type held = declared;
  while (held.is(Kind::array) && !shader_.info(held).unsized)
    held = shader_.info(held).element;
  if (!held.is_image() && !held.is(Kind::sampler)) [[likely]]
    return declared;
  Vec<uint32_t> lengths(context_);
  for (Type array = declared; array != held; array = shader_.info(array).element)
    lengths.push_back(shader_.info(array).length);
  held = value_type(held);
  while (!lengths.empty())
    held = shader_.array_of(held, lengths.pop_back(), 0);
  return held;
}

void Reader::read_simple_type() {
  static constexpr Pair<spv::Op, Type> simple[] = {
      {spv::OpTypeVoid, types::none},
      {spv::OpTypeBool, types::boolean},
      {spv::OpTypeSampler, Type::make(Kind::sampler)},
      {spv::OpTypeAccelerationStructureKHR, Type::make(Kind::acceleration_structure)},
      {spv::OpTypeRayQueryKHR, Type::make(Kind::ray_query)},
      {spv::OpTypeHitObjectEXT, Type::make(Kind::hit_object)},
  };
  if (const std::optional<Type> type = to_ir(simple, opcode_))
    define_type(*type);
  else
    define_type(Type::make(word(0) == spv::StorageClassUniform ? Kind::uniform_descriptor
                                                               : Kind::storage_descriptor));
}

void Reader::read_number_type() {
  static constexpr Pair<spv::FPEncoding, Kind> encodings[] = {
      {spv::FPEncodingBFloat16KHR, Kind::bfloat},
      {spv::FPEncodingFloat8E4M3EXT, Kind::e4m3},
      {spv::FPEncodingFloat8E5M2EXT, Kind::e5m2},
  };
  std::optional<Kind> kind = Kind::float_;
  if (opcode_ == spv::OpTypeInt)
    kind = word(1) != 0 ? Kind::sint : Kind::uint;
  else if (operand_count_ > 1)
    kind = to_ir(encodings, word(1));
  if (!kind)
    unsupported("float encoding ", word(1), " is not supported");
  const Type type = Type::scalar(*kind, word(0));
  if (!is_valid(shader_, type))
    unsupported("there is no ", name_of(*kind), " type of ", word(0), " bits");
  has_64_bit_integers_ |= type.is_integer() && type.width() == 64;
  define_type(type);
}

void Reader::read_vector_type() {
  const Type component = type(word(0));
  const uint32_t count = opcode_ == spv::OpTypeVectorIdEXT ? constant32(word(1)) : word(1);
  if (!component.is_scalar() || component == types::address || count == 0)
    malformed("a vector holds one or more numbers or booleans");
  if (count > context_.limits.vector_components || count > UINT16_MAX)
    over_limit(context_.limits.vector_components, "components", "vector_components");
  has_single_vectors_ |= count == 1;
  define_type(component.vector(count));
}

void Reader::read_matrix_type() {
  const Type column = type(word(0));
  if (!column.is(Kind::float_) || column.components() - 2 > 2 || word(1) - 2 > 2)
    malformed("a matrix has two to four columns of two to four floats");
  define_type(Type::matrix(column, word(1)));
}

void Reader::read_image_type() {
  const Type texel = type(word(0));
  const std::optional<Dim> dim = to_ir(dims, word(1));
  if (!texel.is_scalar() || !(texel.is_integer() || texel.is(Kind::float_)))
    malformed("an image's sampled type must be a number");
  if (!dim || word(2) > 2 || word(3) > 1 || word(4) > 1 || word(5) > 2 ||
      word(6) >= count_of<Format>)
    malformed("an operand of the image type is out of range");
  define_type(Type::image({.texel = texel,
                           .dim = *dim,
                           .arrayed = word(3) != 0,
                           .multisampled = word(4) != 0,
                           .storage = word(5) == 2,
                           .depth = static_cast<uint8_t>(word(2)),
                           .format = static_cast<Format>(word(6))}));
}

void Reader::read_combined_type() {
  const Type image = type(word(0));
  if (!image.is(Kind::image))
    refuse_id(word(0), "an image type");
  define_type(image.with_kind(Kind::sampled_image));
}

void Reader::read_array_type() {
  const Type element = type(word(0));
  uint64_t length = 0;
  if (opcode_ == spv::OpTypeArray) {
    length = constant(word(1));
    const Type length_type = shader_.type(operand(1));
    // Applications specialize an array that they do not use to nothing.
    if (length == 0 && opcode_at(ids_[word(1)].at) >= spv::OpSpecConstant)
      length = 1;
    if (length == 0 || (length_type.is(Kind::sint) && length >> (length_type.width() - 1) != 0))
      malformed("an array's length must be at least 1");
    if (length > UINT32_MAX)
      fail(ErrorKind::limit, {"more than ", UINT32_MAX, " elements in one array"});
  }
  const Type array =
      shader_.array_of(element, static_cast<uint32_t>(length), array_stride(*result_));
  Id &id = define_type(array);
  id.buffer_block = ids_[word(0)].buffer_block;
  id.holds_descriptors = ids_[word(0)].holds_descriptors;
}

void Reader::read_struct_type() {
  members_.clear();
  members_.resize_zeroed(operand_count_);
  bool holds_descriptors = false;
  for (uint32_t i = 0; i < operand_count_; ++i) {
    // Only in a heap do descriptors themselves lie in a structure.
    const Type declared = type(operands_[i]);
    members_[i].type = has_heaps_ ? declared : held_type(declared);
    holds_descriptors |= members_[i].type != declared || ids_[operands_[i]].holds_descriptors;
  }
  Name name;
  bool block = false;
  bool buffer_block = false;
  for_notes(*result_, [&](const Note &note) {
    if (note.member < members_.size())
      apply(note, members_[note.member].name, members_[note.member].decorations);
    else if (note.member != Note::whole && note.decoration != Note::name)
      malformed("a decoration names member ", note.member, ", which the structure lacks");
    else if (note.member == Note::whole && note.decoration == Note::name)
      name = name_in(note);
    block |= note.decoration == spv::DecorationBlock;
    buffer_block |= note.decoration == spv::DecorationBufferBlock;
  });
  Id &id = define_type(shader_.add_struct(members_, block || buffer_block, name));
  id.buffer_block = buffer_block;
  id.holds_descriptors = holds_descriptors;
}

void Reader::read_pointer_type() {
  if (word(0) == spv::StorageClassImage) { // a texel pointer never becomes a value
    define(IdKind::ignored);
    return;
  }
  Storage storage = storage_class(word(0));
  const bool typed = opcode_ == spv::OpTypePointer;
  if (storage == Storage::physical) { // its pointee is looked up where it is dereferenced
    if (result_->kind == IdKind::forward_pointer)
      result_->kind = IdKind::undefined;
    define_type(types::address);
    return;
  }
  Type pointee = typed ? type(word(1)) : types::none;
  if (storage == Storage::uniform && typed && ids_[word(1)].buffer_block)
    storage = Storage::storage;
  // Unlegalized HLSL keeps descriptors in locals. Such a local holds a pointer to its descriptor.
  if (storage <= Storage::private_)
    pointee = held_type(pointee);
  else if (typed && ids_[word(1)].holds_descriptors)
    unsupported("a structure with an image or a sampler cannot lie in ", name_of(storage),
                " storage");
  define_type(shader_.pointer_to(pointee, storage));
}

void Reader::read_forward_type() {
  if (storage_class(word(1)) != Storage::physical)
    unsupported("only a physical pointer can be declared ahead");
  result_ = &ids_[word(0)];
  if (result_->kind != IdKind::forward_pointer && result_->data != types::address.bits)
    define(IdKind::forward_pointer, types::address.bits);
}

// A function's own params and result say all that the reader needs.
void Reader::read_function_type() { define(IdKind::function_type); }

void Reader::read_cmat_type() {
  const uint32_t use = constant32(word(4));
  if (use >= count_of<MatrixUse>)
    malformed("the cooperative matrix's use is unknown");
  define_type(shader_.cooperative_matrix({type(word(0)), constant32(word(2)), constant32(word(3)),
                                          scope(word(1)), static_cast<MatrixUse>(use)}));
}

} // namespace weft::spirv
