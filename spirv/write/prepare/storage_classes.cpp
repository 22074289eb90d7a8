// Undoes what the reader did for the storage classes that the IR does not have.
//
//   var %tint: push_constant {f32x4} loose_uniform        var %tint: descriptor f32x4
//   load (deref_member %tint index=0)               ->    load %tint
//
// Each variable gets its storage, and one walk then gives that storage to the derefs of it.
#include "spirv/write/prepare/prepare.h"

#include "spirv/write/types.h"

#include <weft/builder.h>
#include <weft/resources.h>

namespace weft::spirv::write {

namespace {

// Returns whether the variable was a block around its real contents.
bool restore_variable(Shader &shader, Variable &variable) {
  Decorations &decorations = variable.decorations;
  const Type pointee = shader.pointee(shader.type(variable.value));
  const bool is_counter = decorations.has(Qualifier::atomic_counter);
  if (decorations.has(Qualifier::tile_attachment))
    shader.set_type(variable.value, shader.pointer_to(pointee, tile_attachment_storage));
  if ((!is_counter && !decorations.has(Qualifier::loose_uniform)) || !pointee.is(Kind::struct_) ||
      shader.child_count(pointee) != 1)
    return false;

  const Member contents = shader.members(pointee)[0];
  shader.set_type(
      variable.value,
      shader.pointer_to(contents.type, is_counter ? counter_storage : Storage::descriptor));
  if (variable.initializer)
    variable.initializer = Builder(shader).extract(variable.initializer, 0);
  if (is_counter) {
    decorations.set(Decoration::offset, contents.decorations.get(Decoration::offset));
    decorations.clear(Decoration::set);
  }
  return true;
}

} // namespace

void restore_storage_classes(Shader &shader) {
  constexpr Set<Qualifier> markers(Qualifier::tile_attachment, Qualifier::atomic_counter,
                                   Qualifier::loose_uniform);
  ValueMap<bool> is_unwrapped(shader);
  bool has_any = false;
  bool has_counters = false;
  for (uint32_t i = 0; i < shader.variables().size(); ++i) {
    Variable &variable = shader.variable(shader.variables()[i].value);
    if (shader.has(Mode::opengl_sets) && is_resource(shader, variable))
      variable.decorations.set(Decoration::set, 0);
    has_any |= variable.decorations.qualifiers.has_any(markers);
    has_counters |= variable.decorations.has(Qualifier::atomic_counter);
    is_unwrapped[variable.value] = restore_variable(shader, variable);
  }
  if (!has_any)
    return;

  for (const Value v : shader.walk()) {
    const Type type = shader.type(v);
    if (shader.op(v) == Op::param && type.storage() == Storage::storage && has_counters) {
      // OpenGL has no variable pointers, so a function can take no other pointer into a buffer.
      shader.set_type(v, shader.pointer_to(shader.pointee(type), counter_storage));
    } else if (shader.is(v, Trait::deref) && shader.type(shader.operand(v, 0)).is_pointer()) {
      const Value parent = shader.operand(v, 0);
      if (shader.op(v) == Op::deref_member && is_unwrapped[parent] &&
          shader.pointee(type) == shader.pointee(shader.type(parent)))
        shader.replace(v, parent);
      else if (shader.op(v) != Op::deref_buffer)
        shader.set_type(v, shader.pointer_to(shader.pointee(type), shader.type(parent).storage()));
    }
  }
}

} // namespace weft::spirv::write
