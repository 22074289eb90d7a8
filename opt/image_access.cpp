// Gives each image intrinsic the access flags that its variable declares.
//
//   var %image: descriptor image<2d, f32, storage> readonly
//   image_deref_load %image, ...      ->      image_deref_load %image, ... access=readonly
//
// The reader does this where it can see the variable. Inlining and promotion bring into sight the
// ones that lay behind a function's param or a local.
#include <weft/effects.h>
#include <weft/passes.h>

namespace weft {

Result<bool> pass::infer_image_access(Shader &shader, const PipelineOptions &) {
  if (!shader.may_have(Trait::image))
    return false;
  bool changed = false;
  for (const Value v : shader.walk()) {
    if (!is_image_op(shader.op(v)))
      continue;
    const Set<Access> access = access_flags(shader, v);
    changed |= access != shader.get(v, attr::access);
    shader.set(v, attr::access, access);
  }
  return changed;
}

} // namespace weft
