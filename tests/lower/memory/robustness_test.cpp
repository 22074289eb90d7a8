// Runs lowered memory accesses that are out of bounds or uninitialized.
#include "tests/common/buffers.h"
#include "tests/common/support.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/pipeline.h>

namespace weft::test {
namespace {

// Lane i does `to[i] = from[i] + shared + 1`. Without the passes, both terms would be undefined.
TEST(Lower, RobustBuffersAndSharedMemoryGiveZero) {
  for (const DescriptorStyle style : {DescriptorStyle::flat, DescriptorStyle::memory}) {
    Context context;
    Shader shader = parse_or_fail(context, R"(stage compute
      mode workgroup_size_x=4
      struct $Words block {
        words: array<u32, stride=4> offset=0
      }
      var %from: storage $Words set=0 binding=0
      var %to: storage $Words set=0 binding=1
      var %shared: workgroup array<u32, 9>
      var %lane: input u32 builtin=local_invocation_index
      function @main {
        %i: u32 = load %lane
        %0: ptr<storage, array<u32, stride=4>> = deref_member %from index=0
        %1: ptr<storage, u32> = deref_element %0, %i
        %2: u32 = load %1
        %3: ptr<workgroup, u32> = deref_element %shared, 8
        %4: u32 = load %3
        %5: u32 = iadd %2, %4
        %6: u32 = iadd %5, 1u
        %7: ptr<storage, array<u32, stride=4>> = deref_member %to index=0
        %8: ptr<storage, u32> = deref_element %7, %i
        store %8, %6
        return
      })");
    const DriverOptions driver = DriverOptions::all(style);
    must(run_standard_pipeline(shader, {.driver = &driver}));
    eval::Inputs inputs;
    inputs.descriptors[{0, 0}].buffer = buffer_of({10, 20});
    inputs.descriptors[{0, 0}].buffer->resize(7); // the second word is not whole
    inputs.descriptors[{0, 1}].buffer = buffer_of({0, 0, 0});
    eval::Outputs outputs = must(eval::run(shader, inputs));
    EXPECT_EQ(outputs.descriptors[(eval::Binding{0, 1})].buffer, buffer_of({11, 1, 1}));
    EXPECT_TRUE(outputs.reports.empty());
  }
}

} // namespace
} // namespace weft::test
