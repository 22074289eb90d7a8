// Declares memory Coherent or Volatile where an access is, and SPIR-V has no operand to say so.
//
// One walk traces each access to its variable, and collects the flags that neither the variable nor
// a member on the way declares. If the variable is unknown, every variable of that storage gets
// them.
//
//   var %b: storage $B                     var %b: storage $B coherent
//   %x: u32 = load %p access=coherent  ->  %x: u32 = load %p access=coherent
#include "spirv/write/prepare/prepare.h"

#include <weft/pointers.h>

namespace weft::spirv::write {

namespace {

constexpr Set<Qualifier> qualifiers_of(Set<Access> access) { return Set<Qualifier>(access.bits); }

bool can_be_coherent(const Shader &shader, const Variable &variable) {
  const Type pointer = shader.type(variable.value);
  const Type element = shader.without_arrays(shader.pointee(pointer));
  return pointer.storage() == Storage::storage ||
         (element.is(Kind::image) && element.image().storage);
}

} // namespace

void declare_coherence(Shader &shader) {
  if (shader.has(Mode::vulkan_memory_model))
    return;
  struct Path {
    Value variable; // none if the pointer cannot be traced to one
    Set<Access> declared;
  };
  ValueMap<Path> paths(shader);
  for (const Variable &variable : shader.variables())
    paths[variable.value] = {variable.value, own_access(shader, variable.value)};
  ValueMap<Set<Access>> wanted(shader);
  Set<Access> wanted_of_all[count_of<Storage>];
  for (const Value v : shader.walk()) {
    const bool is_image = shader.is(v, Trait::image);
    if (!is_image && !shader.is(v, Trait::deref) && !accesses_through_pointer(shader.op(v)))
      continue;
    const Storage storage = shader.type(shader.operand(v, 0)).storage();
    const Path path = paths[shader.operand(v, 0)];
    if (shader.is(v, Trait::deref)) {
      paths[v] = {path.variable, path.declared | own_access(shader, v)};
      continue;
    }
    Set<Access> missing = (shader.get(v, attr::access) & ordering_access).without(path.declared);
    if (!is_image && shader.op(v) != Op::atomic)
      missing = missing.without(Access::volatile_); // a load or a store has a memory operand for it
    // Physical memory has no variable to decorate, and a volatile access is the closest stronger
    // one.
    if (storage == Storage::physical && missing.has(Access::coherent))
      shader.set(v, attr::access, shader.get(v, attr::access) | Access::volatile_);
    (path.variable ? wanted[path.variable] : wanted_of_all[static_cast<size_t>(storage)]) |=
        missing;
  }
  for (const Variable &variable : shader.variables()) {
    if (can_be_coherent(shader, variable))
      shader.variable(variable.value).decorations.qualifiers |=
          qualifiers_of(wanted[variable.value] |
                        wanted_of_all[static_cast<size_t>(shader.type(variable.value).storage())]);
  }
}

} // namespace weft::spirv::write
