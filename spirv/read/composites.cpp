// Reads the instructions that build, take apart or retype values.
#include "spirv/read/reader.h"

namespace weft::spirv {

namespace {

uint32_t part_count(const Shader &shader, Type type) {
  if (shader.child_count(type) > UINT16_MAX)
    fail(ErrorKind::limit, {"more than ", UINT16_MAX, " operands in one instruction"});
  return shader.child_count(type);
}

} // namespace

void Reader::read_copy_object() {
  Id &source = ids_[word(0)];
  if (source.kind == IdKind::global)
    make_variable(source);
  constexpr Set<IdKind> held(IdKind::deref, IdKind::descriptor, IdKind::sampled_image,
                             IdKind::texel_pointer);
  if (held.has(source.kind)) {
    Id &copy = define(source.kind, source.data);
    copy.region = source.region;
    copy.at = source.at;
  } else if (const Value v = operand(0); shader_.type(v).is_pointer()) {
    define_value(v); // its declared type cannot tell a uniform buffer from a BufferBlock
  } else {
    define_held(v);
  }
  if (result_->non_uniform && result_->kind != IdKind::sampled_image &&
      result_->kind != IdKind::texel_pointer)
    mark_non_uniform({result_->data});
  result_->non_uniform |= source.non_uniform;
}

// An array of descriptors that is loaded whole stays a pointer to it, until it has to be held.
Value Reader::spread(Value descriptors) {
  const Type array = shader_.pointee(shader_.type(descriptors));
  const Type held = held_type(array);
  if (held == array || !held.is(Kind::array))
    return descriptors;
  Vec<Value> elements(context_);
  for (uint32_t i = 0, count = part_count(shader_, held); i < count; ++i)
    elements.push_back(builder_.child(descriptors, i));
  return emit(Op::construct, held, elements);
}

Value Reader::extract(Value composite, uint32_t index) {
  const Type type = shader_.type(composite);
  if (index >= shader_.child_count(type)) [[unlikely]] {
    if (type.is(Kind::cooperative_matrix))
      return emit(Op::cmat_extract, shader_.info(type).element, {composite}, attr::index(index));
    if (type.is(Kind::array)) // specialization may have made it shorter
      return shader_.undef(shader_.info(type).element);
    if (!type.is_scalar() || index != 0 || !has_single_vectors_)
      malformed("index ", index, " lies outside the composite");
  }
  return builder_.extract(composite, index);
}

Value Reader::construct(Type type, std::span<Value> parts) {
  if (parts.size() == shader_.child_count(type) && !parts.empty() && shader_.is_value_type(type))
      [[likely]] {
    for (uint32_t i = 0; i < parts.size(); ++i)
      parts[i] = as(parts[i], shader_.child_type(type, i), "a part");
    return emit_unchecked(Op::construct, type, parts);
  }
  if (type.is(Kind::cooperative_matrix))
    return emit(Op::cmat_splat, type, parts);
  if (type.is_scalar() && parts.size() == 1 && shader_.type(parts[0]) == type)
    return parts[0];
  return emit(Op::construct, type, parts);
}

void Reader::read_construct() {
  Type type = result_type();
  if (type.is(Kind::array)) [[unlikely]]
    type = held_type(type);
  gather(0);
  for (uint32_t i = 0; type.is_in_table() && i < gathered_.size(); ++i) {
    if (ids_[word(i)].kind == IdKind::descriptor)
      gathered_[i] = spread(gathered_[i]);
  }
  if (opcode_ == spv::OpCompositeConstructReplicateEXT && shader_.child_count(type) != 0)
    gathered_.resize(part_count(shader_, type), gathered_[0]);
  if (!type.is_vector() || gathered_.size() == type.components())
    return define_value(construct(type, gathered_));

  // A vector may be put together from shorter ones.
  const uint32_t given = gathered_.size();
  for (uint32_t i = 0; i < given && gathered_.size() - given <= type.components(); ++i) {
    const Value part = gathered_[i];
    if (!shader_.type(part).is_plain())
      refuse_id(word(i), "a scalar or a vector");
    for (uint32_t component = 0; component < shader_.type(part).components(); ++component)
      gathered_.push_back(builder_.extract(part, component));
  }
  define_value(construct(type, std::span(gathered_.begin() + given, gathered_.end())));
}

void Reader::read_extract() {
  const bool of_descriptors = ids_[operands_[0]].kind == IdKind::descriptor;
  Value v = value(operands_[0]);
  for (const uint32_t index : words_from(1)) {
    if (!of_descriptors)
      v = extract(v, index);
    else if (index < shader_.child_count(shader_.pointee(shader_.type(v))))
      v = builder_.child(v, index);
    else
      malformed("index ", index, " lies outside the composite");
  }
  if (of_descriptors && shader_.pointee(shader_.type(v)).is(Kind::acceleration_structure))
    v = builder_.load(v);
  define_held(v);
}

void Reader::read_insert() {
  const std::span<const uint32_t> indices = words_from(2);
  Value v = held_operand(word(0));
  Vec<Value> parents(context_);
  parents.push_back(held_operand(word(1)));
  for (size_t i = 0; i + 1 < indices.size(); ++i)
    parents.push_back(extract(parents.back(), indices[i]));
  for (size_t i = indices.size(); i-- > 0;) {
    const Type type = shader_.type(parents[i]);
    if (has_single_vectors_ && type.is_scalar())
      continue;
    if (indices[i] < shader_.child_count(type)) {
      v = as(v, shader_.child_type(type, indices[i]), "the part");
    } else if (type.is(Kind::array)) {
      v = parents[i];
      continue;
    }
    v = emit(type.is(Kind::cooperative_matrix) ? Op::cmat_insert : Op::insert, type,
             {parents[i], v}, attr::index(indices[i]));
  }
  define_held(v);
}

void Reader::read_shuffle() {
  const Type type = result_type();
  Value vectors[] = {value(operands_[0]), value(operands_[1])};
  const Type first = shader_.type(vectors[0]);
  const Type second = shader_.type(vectors[1]);
  const std::span<const uint32_t> picks = words_from(2);
  if (!type.is_plain() || picks.size() != type.components() || !first.is_plain() ||
      !second.is_plain())
    malformed("it takes two vectors, and a pick for each component of the result");
  vectors[0] = as(vectors[0], type.vector(first.components()), "a vector");
  vectors[1] = as(vectors[1], type.vector(second.components()), "a vector");

  const uint32_t split = first.components();
  // Any value will do for a component that is marked undefined.
  const auto pick = [&](uint32_t i) { return picks[i] == UINT32_MAX ? 0 : picks[i]; };
  bool uses[2] = {};
  for (uint32_t i = 0; i < picks.size(); ++i) {
    if (pick(i) >= split + second.components())
      malformed("component ", pick(i), " lies outside the two vectors");
    uses[pick(i) < split ? 0 : 1] = true;
  }

  if (picks.size() - 2 > 2 || split - 2 > 2 || second.components() - 2 > 2) [[unlikely]] {
    gathered_.clear();
    for (uint32_t i = 0; i < picks.size(); ++i)
      gathered_.push_back(pick(i) < split ? builder_.extract(vectors[0], pick(i))
                                          : builder_.extract(vectors[1], pick(i) - split));
    return define_value(construct(type, gathered_));
  }
  const bool single = vectors[0] == vectors[1] || !uses[0] || !uses[1];
  Lanes lanes;
  for (uint32_t i = 0; i < picks.size(); ++i)
    lanes.set(i, single && pick(i) >= split ? pick(i) - split : pick(i));
  define_value(emit_unchecked(Op::shuffle, type,
                              std::span(vectors + (uses[0] ? 0 : 1), single ? 1 : 2),
                              attr::lanes(lanes)));
}

void Reader::read_select() {
  const Type type = value_type(result_type());
  define_declared(
      emit(Op::select, type, {operand(0), value_as(word(1), type), value_as(word(2), type)}));
}

void Reader::read_bitcast() {
  const Type type = result_type();
  const Value v = operand(0);
  if (shader_.type(v) == type)
    return define_value(v);
  if (type.is_pointer())
    return define_value(cast(v, shader_.pointee(type), type.storage()));
  emit_result(Op::bitcast, 0);
}

void Reader::define_pair(Value first, Value second) {
  define_value(emit(Op::construct, result_type(), {first, second}));
}

void Reader::read_wide_arithmetic() {
  // From OpIAddCarry on: the low half, and the high half.
  static constexpr Op halves[][2] = {{Op::iadd, Op::uadd_carry},
                                     {Op::isub, Op::usub_borrow},
                                     {Op::imul, Op::umul_high},
                                     {Op::imul, Op::smul_high}};
  const auto &ops = halves[opcode_ - spv::OpIAddCarry];
  const std::span<Value> operands = gather(0);
  const Type type = shader_.type(operands[0]);
  const Value low = emit(ops[0], type, operands);
  define_pair(low, emit(ops[1], type, operands));
}

void Reader::read_integer_dot() {
  static constexpr Op ops[] = {Op::sdot, Op::udot, Op::sudot};
  const uint32_t number = opcode_ - spv::OpSDot;
  const uint32_t count = number < 3 ? 2 : 3;
  if (operand_count_ > count && word(count) != spv::PackedVectorFormatPackedVectorFormat4x8Bit)
    unsupported("packed vector format ", word(count), " is not supported");
  operand_count_ = count;
  emit_result(ops[number % 3], 0);
}

} // namespace weft::spirv
