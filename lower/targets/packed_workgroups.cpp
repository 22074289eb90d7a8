// Records that the target may put several workgroups into one subgroup, for divergence analysis.
//
//   stage compute    ->    stage compute
//                          mode packed_workgroups
#include <weft/passes.h>
#include <weft/pipeline.h>

namespace weft {

Result<bool> pass::mark_packed_workgroups(Shader &shader, const PipelineOptions &options) {
  if (options.target == nullptr || !options.target->packs_workgroups ||
      shader.stage() != Stage::compute || shader.has(Mode::packed_workgroups))
    return false;
  shader.set_mode(Mode::packed_workgroups);
  return true;
}

} // namespace weft
