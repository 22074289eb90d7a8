// Runs descriptors that were lowered through a pipeline layout.
#include "tests/common/support.h"

#include <weft/driver.h>
#include <weft/verify_target.h>

namespace weft::test {
namespace {

// Some of the random inputs give an index that is far past the binding's two descriptors.
TEST(Lower, VerifyKeepsRuntimeArraysWithinTheLayout) {
  Context context;
  const Shader shader = parse_or_fail(context, R"(
    struct $Data block {
      x: f32 offset=0
    }
    var %all: uniform array<$Data> set=0 binding=0
    var %index: input i32 location=0 flat
    var %out: output f32 location=0
    function @main {
      %i: i32 = load %index
      %far: i32 = imul %i, 268435457
      %0: ptr<uniform, $Data> = deref_element %all, %far
      %1: ptr<uniform, f32> = deref_member %0 index=0
      %2: f32 = load %1
      store %out, %2
      return
    })");
  LayoutBinding bindings[] = {{0, 0, DescriptorType::uniform_buffer, 2}};
  must(place_bindings(bindings, shader.stage()));
  DriverOptions driver = DriverOptions::all(DescriptorStyle::memory);
  driver.descriptors->layout = PipelineLayout{bindings};
  const PipelineOptions pipeline{.driver = &driver};
  const eval::Verdict verdict = must(verify_pipeline(shader, pipeline, verify_options(pipeline)));
  EXPECT_EQ(verdict.status, eval::Status::ok) << verdict.message();
}

} // namespace
} // namespace weft::test
