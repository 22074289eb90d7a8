// A shader that samples one array of textures at a constant index and at a dynamic one.
#pragma once

#include "tests/common/support.h"

#include <weft/pipeline.h>

namespace weft::test {

inline constexpr std::string_view two_samples = R"(
  var %t: descriptor array<sampled_image<2d, f32>, 100> set=3 binding=4
  var %index: input u32 location=0 flat
  var %out: output f32x4 location=0
  function @main {
    %i: u32 = load %index
    %p: ptr<descriptor, sampled_image<2d, f32>> = deref_element %t, 99
    %q: ptr<descriptor, sampled_image<2d, f32>> = deref_element %t, %i
    %a: f32x4 = txd texture_deref=%p, sampler_deref=%p, coord=f32x2(0.3), ddx=f32x2(0.1), ddy=f32x2(0.1) dim=2d
    %b: f32x4 = txd texture_deref=%q, sampler_deref=%q, coord=f32x2(0.3), offset=i32x2(1), ddx=f32x2(0.1), ddy=f32x2(0.1) dim=2d
    %r: f32x4 = fadd %a, %b
    store %out, %r
    return
  })";

// Its text after the standard pipeline.
inline std::string lowered(const PipelineOptions &options) {
  Context context;
  Shader shader = parse_or_fail(context, two_samples);
  must(run_standard_pipeline(shader, options));
  EXPECT_TRUE(is_sound(shader));
  return print(shader);
}

} // namespace weft::test
