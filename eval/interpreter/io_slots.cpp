// Assigns an I/O slot to each scalar of an interface variable, by "Location and Component
// Assignment".
#include "eval/interpreter/program.h"

#include "support/fail.h"

namespace weft::eval {

namespace {

constexpr uint32_t most_leaves = 1U << 16;

// Whether the variable's outer array has an element for each vertex or primitive.
bool is_arrayed(const Shader &shader, const Variable &variable) {
  const Type type = shader.pointee(shader.type(variable.value));
  const Storage storage = shader.type(variable.value).storage();
  const Decorations &decorations = variable.decorations;
  const Stage stage = shader.stage();
  const Type inner = elements_of(shader, type).type;
  const bool is_patch_block = inner.is(Kind::struct_) && shader.child_count(inner) != 0 &&
                              shader.members(inner)[0].decorations.has(Qualifier::patch);
  if (!type.is(Kind::array) || decorations.has(Qualifier::patch) || is_patch_block)
    return false;
  if (stage == Stage::mesh)
    return storage == Storage::output;
  if (decorations.builtin().value_or(BuiltIn::position) > BuiltIn::cull_distance)
    return false;
  if (storage == Storage::output)
    return stage == Stage::tess_control;
  return storage == Storage::input &&
         (decorations.has(Qualifier::per_vertex) ||
          Set<Stage>(Stage::tess_control, Stage::tess_eval, Stage::geometry).has(stage));
}

void apply(const Decorations &decorations, IoSlot &slot) {
  if (slot.payload != Storage::none)
    return;
  if (decorations.builtin())
    slot = {.builtin = decorations.builtin(), .vertex = slot.vertex};
  else if (decorations.has(Decoration::location))
    slot = {.location = decorations.get(Decoration::location), .vertex = slot.vertex};
  slot.second_source |= decorations.get(Decoration::index) != 0;
  slot.component = decorations.get(Decoration::component);
}

// `next` is the first free slot. In an array, every element starts at the same component.
void add_vector(Type type, Set<Qualifier> qualifiers, IoSlot &next,
                std::vector<IoScalar> &scalars) {
  IoSlot slot = next;
  for (uint32_t i = 0; i < type.components(); ++i, slot = slot.after(type))
    scalars.push_back({slot, type.component(), qualifiers});
  if (next.builtin || next.payload != Storage::none)
    next = slot;
  else
    next.location = scalars.back().slot.location + 1;
}

void add_scalars(const Shader &shader, Type type, Set<Qualifier> declared, IoSlot next,
                 std::vector<IoScalar> &scalars) {
  struct Visit {
    Type type;
    Set<Qualifier> qualifiers;
    uint32_t next_part = 0;
  };
  std::vector<Visit> visits = {{type, declared}};
  while (!visits.empty()) {
    const Type whole = visits.back().type;
    Set<Qualifier> qualifiers = visits.back().qualifiers;
    const uint32_t index = visits.back().next_part++;
    if (whole.is_plain())
      add_vector(whole, qualifiers, next, scalars);
    else if (!whole.is_aggregate())
      unsupported("the interpreter cannot pass a ", name_of(whole.kind()), " between stages");
    if (whole.is_plain() || index >= shader.child_count(whole) || shader.leaf_count(whole) == 0) {
      visits.pop_back();
      continue;
    }
    if (whole.is(Kind::struct_)) {
      apply(shader.members(whole)[index].decorations, next);
      qualifiers |= shader.members(whole)[index].decorations.qualifiers;
    }
    visits.push_back({shader.child_type(whole, index), qualifiers});
  }
}

std::vector<IoScalar> list_scalars(const Shader &shader, const Variable &variable) {
  const Storage storage = shader.type(variable.value).storage();
  const Type type = shader.pointee(shader.type(variable.value));
  if (shader.leaf_count(type) > most_leaves)
    fail(ErrorKind::limit, {"an input or output has more than ", most_leaves, " parts"});
  IoSlot first;
  if (storage != Storage::input && storage != Storage::output)
    first.payload = storage;
  apply(variable.decorations, first);
  std::vector<IoScalar> scalars;
  if (!type)
    return scalars;
  if (!is_arrayed(shader, variable))
    add_scalars(shader, type, variable.decorations.qualifiers, first, scalars);
  else if (shader.leaf_count(type) != 0)
    for (; first.vertex < shader.child_count(type); ++first.vertex)
      add_scalars(shader, shader.child_type(type, 0), variable.decorations.qualifiers, first,
                  scalars);
  return scalars;
}

} // namespace

Result<std::vector<IoScalar>> io_scalars(const Shader &shader, const Variable &variable) {
  return attempt([&] { return list_scalars(shader, variable); });
}

} // namespace weft::eval
