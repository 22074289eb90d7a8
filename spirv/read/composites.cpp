// The handlers for composite values.
#include "spirv/read/composites.h"

namespace weft::spirv {

void CompositeReader::read_copy_object() {
  Id &source = ids_[inst_.word(0)];
  if (source.kind == IdKind::unused_variable)
    variables_.make(source);
  constexpr Set<IdKind> indirect(IdKind::deref, IdKind::descriptor, IdKind::sampled_image,
                                 IdKind::texel_pointer);
  if (indirect.has(source.kind)) {
    Id &copy = values_.define(source.kind, source.data);
    copy.region = source.region;
    copy.at = source.at;
  } else if (const Value v = values_.operand(0); shader_.type(v).is_pointer()) {
    values_.define_value(v); // its declared type cannot tell a uniform buffer from a BufferBlock
  } else {
    values_.define_stored(v);
  }
  if (inst_.result->non_uniform && inst_.result->kind != IdKind::sampled_image &&
      inst_.result->kind != IdKind::texel_pointer)
    annotations_.mark_non_uniform({inst_.result->data});
  inst_.result->non_uniform |= source.non_uniform;
}

Value CompositeReader::extract(Value composite, uint32_t index) {
  const Type type = shader_.type(composite);
  if (index >= shader_.child_count(type)) [[unlikely]] {
    if (type.is(Kind::cooperative_matrix))
      return emitter_.emit(Op::cmat_extract, shader_.info(type).element, {composite},
                           attr::index(index));
    if (type.is(Kind::array)) // specialization may have made it shorter
      return shader_.undef(shader_.info(type).element);
    if (!type.is_scalar() || index != 0 || !types_.has_single_component_vectors())
      malformed("index ", index, " lies outside the composite");
  }
  return builder_.extract(composite, index);
}

Value CompositeReader::construct(Type type, std::span<Value> parts) {
  if (parts.size() == shader_.child_count(type) && !parts.empty() && shader_.is_value_type(type))
      [[likely]] {
    for (uint32_t i = 0; i < parts.size(); ++i)
      parts[i] = values_.coerce(parts[i], shader_.child_type(type, i), "a part");
    return emitter_.emit_unchecked(Op::construct, type, parts);
  }
  if (type.is(Kind::cooperative_matrix))
    return emitter_.emit(Op::cmat_splat, type, parts);
  if (type.is_scalar() && parts.size() == 1 && shader_.type(parts[0]) == type)
    return parts[0];
  return emitter_.emit(Op::construct, type, parts);
}

void CompositeReader::read_construct() {
  Type type = values_.result_type();
  if (type.is(Kind::array)) [[unlikely]]
    type = stored_type(shader_, type);
  Vec<Value> &parts = values_.gather(inst_.words_from(0));
  for (uint32_t i = 0; type.is_in_table() && i < parts.size(); ++i) {
    if (ids_[inst_.word(i)].kind == IdKind::descriptor)
      parts[i] = values_.expand_descriptor_array(parts[i]);
  }
  if (inst_.opcode == spv::OpCompositeConstructReplicateEXT && shader_.child_count(type) != 0)
    parts.resize(checked_child_count(shader_, type), parts[0]);
  if (!type.is_vector() || parts.size() == type.components())
    return values_.define_value(construct(type, parts));

  // A vector may be put together from shorter ones.
  const uint32_t given = parts.size();
  for (uint32_t i = 0; i < given && parts.size() - given <= type.components(); ++i) {
    const Value part = parts[i];
    if (!shader_.type(part).is_plain())
      ids_.refuse(inst_.word(i), "a scalar or a vector");
    for (uint32_t component = 0; component < shader_.type(part).components(); ++component)
      parts.push_back(builder_.extract(part, component));
  }
  values_.define_value(construct(type, std::span(parts.begin() + given, parts.end())));
}

void CompositeReader::read_extract() {
  const bool of_descriptors = ids_[inst_.operands[0]].kind == IdKind::descriptor;
  Value v = values_.value(inst_.operands[0]);
  for (const uint32_t index : inst_.words_from(1)) {
    if (!of_descriptors)
      v = extract(v, index);
    else if (index < shader_.child_count(shader_.pointee(shader_.type(v))))
      v = builder_.child(v, index);
    else
      malformed("index ", index, " lies outside the composite");
  }
  if (of_descriptors && shader_.pointee(shader_.type(v)).is(Kind::acceleration_structure))
    v = builder_.load(v);
  values_.define_stored(v);
}

void CompositeReader::read_insert() {
  const std::span<const uint32_t> indices = inst_.words_from(2);
  Value v = values_.stored_value(inst_.word(0));
  Vec<Value> parents(shader_.context());
  parents.push_back(values_.stored_value(inst_.word(1)));
  for (size_t i = 0; i + 1 < indices.size(); ++i)
    parents.push_back(extract(parents.back(), indices[i]));
  for (size_t i = indices.size(); i-- > 0;) {
    const Type type = shader_.type(parents[i]);
    if (types_.has_single_component_vectors() && type.is_scalar())
      continue;
    if (indices[i] < shader_.child_count(type)) {
      v = values_.coerce(v, shader_.child_type(type, indices[i]), "the part");
    } else if (type.is(Kind::array)) {
      v = parents[i];
      continue;
    }
    v = emitter_.emit(type.is(Kind::cooperative_matrix) ? Op::cmat_insert : Op::insert, type,
                      {parents[i], v}, attr::index(indices[i]));
  }
  values_.define_stored(v);
}

void CompositeReader::read_shuffle() {
  const Type type = values_.result_type();
  Value vectors[] = {values_.value(inst_.operands[0]), values_.value(inst_.operands[1])};
  const Type first = shader_.type(vectors[0]);
  const Type second = shader_.type(vectors[1]);
  const std::span<const uint32_t> picks = inst_.words_from(2);
  if (!type.is_plain() || picks.size() != type.components() || !first.is_plain() ||
      !second.is_plain())
    malformed("it takes two vectors, and a pick for each component of the result");
  vectors[0] = values_.coerce(vectors[0], type.vector(first.components()), "a vector");
  vectors[1] = values_.coerce(vectors[1], type.vector(second.components()), "a vector");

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
    Vec<Value> parts(shader_.context());
    for (uint32_t i = 0; i < picks.size(); ++i)
      parts.push_back(pick(i) < split ? builder_.extract(vectors[0], pick(i))
                                      : builder_.extract(vectors[1], pick(i) - split));
    return values_.define_value(construct(type, parts));
  }
  const bool single = vectors[0] == vectors[1] || !uses[0] || !uses[1];
  ShuffleMask components;
  for (uint32_t i = 0; i < picks.size(); ++i)
    components.set(i, single && pick(i) >= split ? pick(i) - split : pick(i));
  values_.define_value(emitter_.emit_unchecked(
      Op::shuffle, type, std::span(vectors + (uses[0] ? 0 : 1), single ? 1 : 2),
      attr::lanes(components)));
}

} // namespace weft::spirv
