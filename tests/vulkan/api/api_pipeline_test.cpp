// The C API's calls for all the stages of a pipeline.
#include "tests/vulkan/api/api_session.h"
#include "tests/vulkan/varying_stages.h"

#include <weft/spirv_writer.h>

namespace weft::test {
namespace {

struct Pipeline : Ready {
  std::vector<uint32_t> words[2];
  VkShaderModuleCreateInfo modules[2] = {module, module};
  VkPipelineShaderStageCreateInfo stages[2] = {stage, stage};
  WeftShader *shaders[2] = {};

  Pipeline() {
    set_stage(0, VK_SHADER_STAGE_VERTEX_BIT, constant_writer);
    set_stage(1, VK_SHADER_STAGE_FRAGMENT_BIT, constant_reader);
  }
  ~Pipeline() {
    for (WeftShader *const made : shaders)
      weft_shader_destroy(made);
  }

  void set_stage(size_t index, VkShaderStageFlagBits bit, std::string_view ir) {
    Context scratch;
    const Vec<uint32_t> written = must(write_spirv(parse_or_fail(scratch, std::string(ir))));
    words[index].assign(written.begin(), written.end());
    modules[index].pCode = words[index].data();
    modules[index].codeSize = 4 * words[index].size();
    stages[index].pNext = nullptr;
    stages[index].stage = bit;
  }
  WeftResult compile_all() {
    return weft_compile_pipeline(context, 2, stages, modules, &options, shaders);
  }
  CacheKey key_of(size_t index) const {
    WeftCacheKey keys[2] = {};
    EXPECT_EQ(weft_pipeline_cache_keys(context, 2, stages, modules, &options, keys), WEFT_SUCCESS);
    return std::to_array(keys[index].bytes);
  }
};

TEST(CApi, LinksAPipelineAndSurvivesEachFailedAllocation) {
  WeftResult result = WEFT_ERROR_OUT_OF_MEMORY;
  for (size_t number = 0; result == WEFT_ERROR_OUT_OF_MEMORY; ++number) {
    Pipeline pipeline;
    pipeline.allocations.fail_at = pipeline.allocations.made + number;
    result = pipeline.compile_all();
    pipeline.allocations.fail_at = SIZE_MAX;
    for (const WeftShader *const shader : pipeline.shaders)
      ASSERT_EQ(shader != nullptr, result == WEFT_SUCCESS) << number;
    if (const char *text = nullptr; result == WEFT_SUCCESS) {
      ASSERT_EQ(weft_shader_print(pipeline.shaders[1], &text), WEFT_SUCCESS);
      EXPECT_TRUE(passes_checks(text, "0.75\nnot: load_input"));
    }
  }
  EXPECT_EQ(result, WEFT_SUCCESS);
}

TEST(CApi, TheKeyOfALinkedStageCoversTheOthers) {
  Pipeline pipeline;
  const CacheKey before = pipeline.key_of(1);
  EXPECT_EQ(before, pipeline.key_of(1));
  EXPECT_NE(before, pipeline.key_of(0));
  std::string other(constant_writer);
  pipeline.set_stage(0, VK_SHADER_STAGE_VERTEX_BIT, other.replace(other.find("0.75"), 4, "0.25"));
  EXPECT_NE(before, pipeline.key_of(1));
}

TEST(CApi, RefusesAPipelineWithOneStageTwice) {
  Pipeline pipeline;
  pipeline.set_stage(0, VK_SHADER_STAGE_FRAGMENT_BIT, constant_reader);
  EXPECT_EQ(pipeline.compile_all(), WEFT_ERROR_MALFORMED);
  EXPECT_TRUE(passes_checks(weft_context_error(pipeline.context), "cannot follow"));
}

} // namespace
} // namespace weft::test
