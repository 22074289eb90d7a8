// The passes of weft/passes.h and weft/driver.h as functions. Each runs its row of the table, so
// that what the pass needs is checked and its clean-up follows.
#include "pipeline/pass_table.h"

#include <weft/driver.h>

namespace weft {

namespace {

Result<bool> run_row(Shader &shader, PassId id, const DriverOptions &driver = {}) {
  return run_pass(shader, pass_of(id), {.driver = &driver});
}

} // namespace

Result<bool> inline_calls(Shader &shader) { return run_row(shader, PassId::inline_calls); }

Result<bool> split_aggregates(Shader &shader) { return run_row(shader, PassId::split_aggregates); }

Result<bool> promote_locals(Shader &shader) { return run_row(shader, PassId::promote_locals); }

Result<bool> simplify(Shader &shader) { return run_row(shader, PassId::simplify); }

Result<bool> remove_dead_code(Shader &shader) { return run_row(shader, PassId::remove_dead_code); }

Result<bool> infer_image_access(Shader &shader) {
  return run_row(shader, PassId::infer_image_access);
}

Result<bool> propagate_invariance(Shader &shader) {
  return run_row(shader, PassId::propagate_invariance);
}

Result<bool> remove_unused_variables(Shader &shader) {
  return run_row(shader, PassId::remove_unused_variables);
}

Result<bool> zero_shared_memory(Shader &shader) {
  return run_row(shader, PassId::zero_shared_memory);
}

Result<bool> scalarize(Shader &shader) { return run_row(shader, PassId::scalarize); }

Result<bool> simplify_algebra(Shader &shader) { return run_row(shader, PassId::simplify_algebra); }

Result<bool> reduce_control_flow(Shader &shader) {
  return run_row(shader, PassId::reduce_control_flow);
}

Result<bool> lower_booleans_to_masks(Shader &shader) {
  return run_row(shader, PassId::lower_booleans_to_masks);
}

Result<bool> leave_ssa(Shader &shader) { return run_row(shader, PassId::leave_ssa); }

Result<bool> lower_indexing_to_selects(Shader &shader, uint32_t most_elements) {
  if (most_elements == 0) // in DriverOptions that asks for the usual number
    return false;
  return run_row(shader, PassId::lower_indexing_to_selects, {.select_elements = most_elements});
}

Result<bool> apply_layout(Shader &shader, const DescriptorOptions &options) {
  return run_row(shader, PassId::apply_layout, {.descriptors = options});
}

Result<bool> lower_memory(Shader &shader, const MemoryOptions &options) {
  return run_row(shader, PassId::lower_memory, {.memory = options});
}

Result<bool> lower_interface(Shader &shader, const InterfaceOptions &options) {
  return run_row(shader, PassId::lower_interface, {.io = options});
}

Result<bool> expand_functions(Shader &shader, std::span<const Op> native) {
  return run_row(shader, PassId::expand_functions, {.native_functions = native});
}

} // namespace weft
