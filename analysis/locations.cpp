// Counts locations, and clip and cull distances.
#include "support/fail.h"

#include <weft/locations.h>

#include <algorithm>

namespace weft {

namespace {

uint32_t capped(uint64_t count) {
  return static_cast<uint32_t>(std::min<uint64_t>(count, Locations::limit + 1));
}

bool is_patch(const Shader &shader, const Variable &variable, Type element) {
  element = shader.without_arrays(element);
  return variable.decorations.has(Qualifier::patch) ||
         (element.is(Kind::struct_) && shader.child_count(element) != 0 &&
          shader.members(element)[0].decorations.has(Qualifier::patch));
}

// Lists the locations that one variable covers. The depth of types bounds the recursion.
struct Declarer {
  const Shader &shader;
  const Locations &locations;
  Vec<TakenLocation> &taken;

  void declare(Type type, uint32_t location, uint32_t component, Set<Qualifier> qualifiers) {
    if (type.is_plain())
      return declare_vector(type, location, component, qualifiers);
    if (type.is(Kind::struct_)) {
      for (uint32_t i = 0; i < shader.child_count(type); ++i) {
        const Member &member = shader.members(type)[i];
        const Locations::MemberPlace place = locations.place(type, i);
        if (locations.count(member.type) != 0 && !member.decorations.builtin())
          declare(member.type, place.location + (place.absolute ? 0 : location),
                  member.decorations.get(Decoration::component),
                  qualifiers | member.decorations.qualifiers);
      }
      return;
    }
    const uint32_t step = type.is_aggregate() ? locations.count(shader.child_type(type, 0)) : 0;
    for (uint32_t i = 0; step != 0 && i < shader.child_count(type) && location < Locations::limit;
         ++i, location += step)
      declare(shader.child_type(type, 0), location, component, qualifiers);
  }

  void declare_vector(Type type, uint32_t location, uint32_t component, Set<Qualifier> qualifiers) {
    const uint32_t count = std::min(type.components(), 4U) * (type.width() == 64 ? 2 : 1);
    const uint32_t first = location;
    for (uint32_t mask = ((1U << count) - 1) << component % 4;
         mask != 0 && location < Locations::limit; mask >>= 4, ++location)
      taken.push_back({location, {mask & 15, type.component(), location != first, qualifiers}});
  }
};

// Without the array over vertices or primitives.
Type type_of_one(const Shader &shader, const Variable &variable) {
  const Type type = shader.pointee(shader.type(variable.value));
  return is_arrayed(shader, variable) ? shader.info(type).element : type;
}

bool is_per_sample(const Decorations &decorations) {
  return decorations.has(Qualifier::sample) || decorations.builtin() == BuiltIn::sample_id ||
         decorations.builtin() == BuiltIn::sample_position;
}

} // namespace

bool turns_on_sample_shading(const Shader &shader, const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  if (shader.stage() != Stage::fragment || pointer.storage() != Storage::input)
    return false;
  const Type type = shader.without_arrays(shader.pointee(pointer));
  return is_per_sample(variable.decorations) ||
         (type.is(Kind::struct_) &&
          std::ranges::any_of(shader.members(type), is_per_sample, &Member::decorations));
}

void list_locations(const Shader &shader, const Locations &locations, const Variable &variable,
                    Vec<TakenLocation> &taken) {
  const Decorations &decorations = variable.decorations;
  const Type type = type_of_one(shader, variable);
  if (locations.count(type) > Locations::limit)
    fail(ErrorKind::limit, {"more than ", Locations::limit, " locations"});
  if (!decorations.builtin())
    Declarer{shader, locations, taken}.declare(type, capped(decorations.get(Decoration::location)),
                                               decorations.get(Decoration::component),
                                               decorations.qualifiers);
}

Vec<DeclaredLocation> declared_locations(const Shader &shader, Storage storage) {
  const Locations locations(shader);
  Vec<TakenLocation> taken(shader.context());
  // Each of a location's four components is declared once, or twice for blending. A shader that
  // declares more is not valid, and is not followed further.
  uint32_t room = 8 * Locations::limit;
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() != storage || variable.decorations.builtin())
      continue;
    const uint32_t count = locations.count(type_of_one(shader, variable));
    if (count > std::min(room, Locations::limit))
      break;
    room -= count;
    list_locations(shader, locations, variable, taken);
  }
  Vec<DeclaredLocation> declared(shader.context());
  for (const auto &[location, part] : taken) {
    declared.resize(std::max(declared.size(), location + 1));
    declared[location] = {declared[location].components | part.components, part.type,
                          part.upper_half, declared[location].qualifiers | part.qualifiers};
  }
  return declared;
}

bool has_qualifier(const Shader &shader, const Variable &variable, Qualifier qualifier) {
  const Type type = shader.without_arrays(shader.pointee(shader.type(variable.value)));
  if (variable.decorations.has(qualifier) || !type.is(Kind::struct_))
    return variable.decorations.has(qualifier);
  shader.charge_budget(shader.child_count(type));
  return std::ranges::any_of(shader.members(type),
                             [&](const Member &it) { return it.decorations.has(qualifier); });
}

bool is_arrayed(const Shader &shader, const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  const Type type = shader.pointee(pointer);
  if (!type.is(Kind::array))
    return false;
  const bool is_input = pointer.storage() == Storage::input;
  const Stage stage = shader.stage();
  const BuiltIn builtin = variable.decorations.builtin().value_or(BuiltIn::position);
  if (stage == Stage::mesh || stage == Stage::fragment)
    return stage == Stage::mesh ? !is_input && builtin != BuiltIn::primitive_indices
                                : variable.decorations.has(Qualifier::per_vertex);
  const bool sees_vertices = stage == Stage::tess_control ||
                             (is_input && (stage == Stage::tess_eval || stage == Stage::geometry));
  const Type element = shader.info(type).element;
  if (builtin >= BuiltIn::viewport_mask) // NVIDIA's are arrays themselves
    return sees_vertices && element.is(Kind::array);
  return sees_vertices && !is_patch(shader, variable, element) && builtin <= BuiltIn::cull_distance;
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
  const auto count = [&](const Decorations &decorations, Type type) {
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
    count(variable.decorations, type);
    if (type.is(Kind::struct_) && !std::exchange(seen[type.payload()], true)) {
      for (const Member &member : shader.members(type))
        count(member.decorations, member.type);
    }
  }
  return counts;
}

} // namespace weft
