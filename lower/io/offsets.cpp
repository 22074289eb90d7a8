// Finds the places that an offset may lead to, from the variables that declare the interface.
#include "lower/io/offsets.h"

#include <weft/op_properties.h>

namespace weft {

Offsets::Offsets(const Shader &shader, Storage storage)
    : shader_(shader), storage_(storage), declared_(declared_locations(shader, storage)),
      distances_(count_distances(shader, storage)) {}

// The elements or columns of the built-in's innermost array or matrix.
uint32_t Offsets::length_of(BuiltIn builtin) const {
  uint32_t length = 1;
  const auto measure = [&](const Decorations &decorations, Type type) {
    for (; decorations.builtin() == builtin && type.is_aggregate();
         type = shader_.child_type(type, 0))
      length = shader_.child_count(type);
  };
  shader_.charge_budget(shader_.variables().size());
  for (const Variable &variable : shader_.variables()) {
    if (shader_.type(variable.value).storage() != storage_)
      continue;
    const Type type = shader_.pointee(shader_.type(variable.value));
    measure(variable.decorations, type);
    if (const Type block = shader_.without_arrays(type); block.is(Kind::struct_)) {
      shader_.charge_budget(shader_.members(block).size());
      for (const Member &member : shader_.members(block))
        measure(member.decorations, member.type);
    }
  }
  return length;
}

Vec<FixedPlace> Offsets::places(Value access) const {
  const Value offset = shader_.operand(access, shader_.is(access, Trait::store) ? 1 : 0);
  const std::optional<uint64_t> known = shader_.constant_bits(offset);
  Attrs attrs = shader_.attrs(access);
  Vec<FixedPlace> all(shader_.context());

  if (has_location(shader_.op(access))) {
    const Type type = shader_.type(shader_.type(access) ? access : shader_.operand(access, 0));
    const uint32_t first = attrs.get(attr::location);
    const uint32_t count = attrs.get(attr::locations);
    attrs.set(attr::locations, 1);
    shader_.charge_budget(count);
    for (uint32_t i = 0; i < count; ++i) {
      const bool is_reached = i == 0 || (first + i < declared_.size() &&
                                         declared_[first + i].components_like(type, attrs) ==
                                             components_of(type, attrs));
      attrs.set(attr::location, first + i);
      if (is_reached && known.value_or(i) == i)
        all.push_back({.chosen_by = i, .attrs = attrs, .offset = 0});
    }
    return all;
  }

  const bool is_merged = attrs.get(attr::with_cull);
  const uint32_t first = attrs.get(attr::only_cull) ? distances_.clip : 0;
  const uint32_t end = known == 0 ? 1
                       : is_merged
                           ? distances_.clip + (attrs.get(attr::only_clip) ? 0 : distances_.cull)
                           : length_of(attrs.get(attr::builtin));
  attrs.set(attr::only_clip, false);
  attrs.set(attr::only_cull, false);
  shader_.charge_budget(end);
  for (uint32_t i = first; i < end; ++i) {
    if (known.value_or(i) == i)
      all.push_back({.chosen_by = i, .attrs = attrs, .offset = i});
  }
  return all;
}

} // namespace weft
