// What only a caller of weft::reflect() sees. tests/tools/test_reflect.py covers the descriptions.
#include "support/fail.h"
#include "tests/common/support.h"

#include <weft/reflect.h>

#include <vulkan/vulkan_core.h>

namespace weft::test {
namespace {

std::vector<uint32_t> module_of(const std::string &head, const std::string &rest) {
  return assemble("OpCapability Shader\nOpMemoryModel Logical GLSL450\n" + head +
                  "\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n" +
                  rest);
}

std::string function(const std::string &name, const std::string &body = "") {
  return join({"\n%", name, " = OpFunction %void None %fn\n%", name, "_start = OpLabel\n", body,
               "\nOpReturn\nOpFunctionEnd\n"});
}

const std::string main_entry = "OpEntryPoint GLCompute %main \"main\"\n";
const std::string sampler_types =
    "%sampler = OpTypeSampler\n%pointer = OpTypePointer UniformConstant %sampler\n";

TEST(Reflect, ADecorationSaysWhichWordToPatch) {
  std::vector<uint32_t> words =
      module_of(main_entry + "OpDecorate %s Binding 5",
                sampler_types + "%s = OpVariable %pointer UniformConstant" + function("main"));
  Context context;
  const Reflection before = must(reflect(context, words));
  EXPECT_EQ(before.variables[0].binding, 5U);
  words[before.variables[0].decorations[0].operands.data() - words.data()] = 9;
  EXPECT_EQ(must(reflect(context, words)).variables[0].binding, 9U);
}

TEST(Reflect, VertexFormatsAreVulkans) {
  const std::vector<uint32_t> words =
      module_of(main_entry, "%half = OpTypeFloat 16\n%a = OpTypeVector %half 3\n"
                            "%long = OpTypeInt 64 1\n%b = OpTypeVector %long 2" +
                                function("main"));
  Context context;
  const Reflection reflection = must(reflect(context, words));
  std::vector<uint32_t> formats;
  for (const ReflectedType &type : reflection.types.from(2))
    formats.push_back(type.vertex_format);
  EXPECT_EQ(formats, (std::vector<uint32_t>{VK_FORMAT_R32_UINT, VK_FORMAT_R16_SFLOAT,
                                            VK_FORMAT_R16G16B16_SFLOAT, VK_FORMAT_R64_SINT,
                                            VK_FORMAT_R64G64_SINT}));
}

TEST(Reflect, ATypeThatDoublesCostsOnlyItsDeclarations) {
  std::string types = "%s0 = OpTypeStruct %uint\n";
  for (int i = 0; i < 40; ++i)
    types += join({"%s", i + 1, " = OpTypeStruct %s", i, " %s", i, "\n"});
  const std::vector<uint32_t> words = module_of(main_entry, types + function("main"));
  Context context;
  context.limits.steps = 10'000;
  EXPECT_EQ(must(reflect(context, words)).types.back().nested_members, UINT32_MAX);
  context.limits.type_depth = 40;
  EXPECT_EQ(reflect(context, words).error().kind, ErrorKind::limit);
}

// A search for each entry point would take eight million steps.
TEST(Reflect, EntryPointsShareTheSearchOfTheirCallees) {
  constexpr uint32_t count = 2000;
  std::string head;
  std::string variables = sampler_types + "%common = OpVariable %pointer UniformConstant\n";
  std::string functions = function(join({"f", count}), "%last = OpLoad %sampler %common");
  for (uint32_t i = 0; i < count; ++i) {
    head += join({"OpEntryPoint GLCompute %e", i, " \"e", i, "\"\n"});
    variables += join({"%v", i, " = OpVariable %pointer UniformConstant\n"});
    functions += function(join({"f", i}), join({"%c", i, " = OpFunctionCall %void %f", i + 1}));
    functions +=
        function(join({"e", i}),
                 join({"%d", i, " = OpFunctionCall %void %f0\n%l", i, " = OpLoad %sampler %v", i}));
  }
  const std::vector<uint32_t> words = module_of(head, variables + functions);
  Context context;
  context.limits.steps = 400'000;
  const Reflection reflection = must(reflect(context, words));
  for (uint32_t i = 0; i < count; ++i) {
    const std::span<const ReflectedUse> uses = reflection.entry_points[i].uses;
    ASSERT_EQ(uses.size(), 2U);
    ASSERT_EQ(uses[0].variable, &reflection.variables[0]);
    ASSERT_EQ(uses[1].variable, &reflection.variables[i + 1]);
  }
}

TEST(Reflect, RecursionIsRefused) {
  const std::vector<uint32_t> words =
      module_of(main_entry, function("main", "%call = OpFunctionCall %void %main"));
  Context context;
  EXPECT_EQ(reflect(context, words).error().kind, ErrorKind::malformed);
}

} // namespace
} // namespace weft::test
