// What every test of the texture rules asks of a lowering, whatever else it expects.
#pragma once

#include "tests/common/support.h"

#include <weft/pipeline.h>

namespace weft::test {

// The lowering passes find nothing more to do in a shader that has been through them.
inline testing::AssertionResult is_fixed_point(const Shader &lowered, const Target &target) {
  Shader again = lowered.clone();
  const bool changed = must(lower_textures(again, target));
  return changed ? testing::AssertionFailure() << "a second pass changes\n"
                                               << print(lowered) << "into\n"
                                               << print(again)
                 : is_same(again, lowered);
}

} // namespace weft::test
