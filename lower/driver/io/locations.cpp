// Counts locations, and clip and cull distances.
#include "lower/driver/io/locations.h"

#include "ir/typing.h"

#include <algorithm>

namespace weft {

namespace {

uint32_t capped(uint64_t count) {
  return static_cast<uint32_t>(std::min<uint64_t>(count, Locations::limit + 1));
}

bool is_patch(const Shader &shader, const Variable &variable, Type element) {
  element = without_arrays(shader, element);
  return variable.decorations.has(Qualifier::patch) ||
         (element.is(Kind::struct_) && shader.child_count(element) != 0 &&
          shader.members(element)[0].decorations.has(Qualifier::patch));
}

} // namespace

bool is_arrayed(const Shader &shader, const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  const Type type = shader.pointee(pointer);
  if (!type.is(Kind::array))
    return false;
  const bool is_input = pointer.storage() == Storage::input;
  const Stage stage = shader.stage();
  if (stage == Stage::mesh || stage == Stage::fragment)
    return stage == Stage::mesh ? !is_input : variable.decorations.has(Qualifier::per_vertex);
  const bool sees_vertices = stage == Stage::tess_control ||
                             (is_input && (stage == Stage::tess_eval || stage == Stage::geometry));
  return sees_vertices && !is_patch(shader, variable, shader.info(type).element) &&
         variable.decorations.builtin().value_or(BuiltIn::position) <= BuiltIn::cull_distance;
}

// A type's parts come before it in the table.
Locations::Locations(const Shader &shader)
    : shader_(shader), counts_(shader.context()), places_(shader.context()) {
  for (const TypeInfo &info : shader.type_table()) {
    if (info.kind != Kind::struct_) {
      counts_.push_back(capped(uint64_t{count(info.element)} * info.length));
      continue;
    }
    places_.resize(std::max(places_.size(), info.first_member + info.length));
    MemberPlace next{0, false};
    uint32_t total = 0;
    uint32_t number = info.first_member;
    for (const Member &member : shader.members(Type::make(Kind::struct_, counts_.size()))) {
      if (member.decorations.has(Decoration::location))
        next = {capped(member.decorations.get(Decoration::location)), true};
      places_[number++] = next;
      next.location += count(member.type);
      total += count(member.type);
    }
    counts_.push_back(capped(total));
  }
}

uint32_t Locations::count(Type type) const {
  if (type.is_in_table())
    return counts_[type.payload()];
  const bool is_matrix = type.is(Kind::matrix);
  const Type vector = is_matrix ? type.column() : type;
  const bool is_wide = vector.is_plain() && vector.width() == 64 && vector.components() > 2;
  return (is_matrix ? type.columns() : 1) * (is_wide ? 2 : 1);
}

DistanceCounts count_distances(const Shader &shader, Storage storage) {
  DistanceCounts counts;
  Vec<bool> seen(shader.context(), shader.type_table().size());
  const auto note = [&](const Decorations &decorations, Type type) {
    if (decorations.builtin() == BuiltIn::clip_distance)
      counts.clip = std::max(counts.clip, shader.child_count(type));
    if (decorations.builtin() == BuiltIn::cull_distance)
      counts.cull = std::max(counts.cull, shader.child_count(type));
  };
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() != storage)
      continue;
    Type type = shader.pointee(shader.type(variable.value));
    if (is_arrayed(shader, variable))
      type = shader.info(type).element;
    note(variable.decorations, type);
    if (type.is(Kind::struct_) && !std::exchange(seen[type.payload()], true)) {
      for (const Member &member : shader.members(type))
        note(member.decorations, member.type);
    }
  }
  return counts;
}

} // namespace weft
