// The target-independent passes as callers see them, and their order.
#include "opt/steps.h"

#include <weft/passes.h>

namespace weft {

Result<> inline_calls(Shader &shader) {
  return attempt([&] { opt::inline_calls(shader); });
}

Result<> split_aggregates(Shader &shader) {
  return attempt([&] { opt::split_aggregates(shader); });
}

Result<> promote_locals(Shader &shader) {
  return attempt([&] { opt::promote_locals(shader); });
}

Result<> simplify(Shader &shader) {
  return attempt([&] { opt::simplify(shader); });
}

Result<> remove_dead_code(Shader &shader) {
  return attempt([&] { opt::remove_dead_code(shader); });
}

Result<bool> propagate_invariance(Shader &shader) {
  return attempt([&] { return opt::propagate_invariance(shader); });
}

Result<> optimize(Shader &shader) {
  return attempt([&] {
    opt::inline_calls(shader);
    opt::split_aggregates(shader);
    opt::promote_locals(shader);
    opt::simplify(shader);
    opt::remove_dead_code(shader);
    opt::propagate_invariance(shader);
  });
}

} // namespace weft
