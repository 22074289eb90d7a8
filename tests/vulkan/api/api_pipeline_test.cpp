// The C API's calls for all the stages of a pipeline, and what a pipeline says about its stages.
#include "tests/vulkan/api/api_session.h"
#include "tests/vulkan/varying_stages.h"

namespace weft::test {
namespace {

struct Pipeline : Ready {
  std::vector<uint32_t> words[2];
  VkShaderModuleCreateInfo modules[2] = {module, module};
  VkPipelineShaderStageCreateInfo stages[2] = {stage, stage};
  WeftPipeline *pipeline = nullptr;

  Pipeline() {
    set_stage(0, VK_SHADER_STAGE_VERTEX_BIT, constant_writer);
    set_stage(1, VK_SHADER_STAGE_FRAGMENT_BIT, constant_reader);
    options.backend = true;
    options.passes = 0;
  }
  ~Pipeline() { weft_pipeline_destroy(pipeline); }

  void set_stage(size_t index, VkShaderStageFlagBits bit, std::string_view ir) {
    words[index] = written_module(ir);
    modules[index].pCode = words[index].data();
    modules[index].codeSize = 4 * words[index].size();
    stages[index].pNext = nullptr;
    stages[index].stage = bit;
  }
  WeftResult compile_all() {
    weft_pipeline_destroy(pipeline);
    return weft_pipeline_compile(context, 2, stages, modules, &options, &pipeline);
  }
  CacheKey key_of_all() const {
    WeftCacheKey made = {};
    EXPECT_EQ(weft_pipeline_cache_key(context, 2, stages, modules, &options, &made), WEFT_SUCCESS);
    return std::to_array(made.bytes);
  }
  std::string text_of(uint32_t index) const {
    return printed(weft_pipeline_shader(pipeline, index));
  }
};

TEST(CApi, LinksAPipelineAndGivesWhatTheBackEndTakes) {
  Pipeline p;
  ASSERT_EQ(p.compile_all(), WEFT_SUCCESS);
  EXPECT_TRUE(passes_checks(p.text_of(0), "store_builtin_output\nnot: 0.75"));
  EXPECT_TRUE(passes_checks(p.text_of(1), "store_output 0.75\nnot: load_input"));
  EXPECT_EQ(weft_pipeline_shader(p.pipeline, 2), nullptr);
  EXPECT_EQ(weft_pipeline_binning_shader(p.pipeline), nullptr);
}

TEST(CApi, TheStepsOfAPipelineGiveWhatTheOneCallDoes) {
  Pipeline p;
  ASSERT_EQ(p.compile_all(), WEFT_SUCCESS);
  ASSERT_EQ(weft_shader_read(p.context, &p.stages[0], &p.modules[0], &p.options, &p.shader),
            WEFT_SUCCESS);
  ASSERT_EQ(weft_shader_read(p.context, &p.stages[1], &p.modules[1], &p.options, &p.loaded),
            WEFT_SUCCESS);
  WeftShader *const shaders[] = {p.shader, p.loaded};
  ASSERT_EQ(weft_link_shaders(2, shaders), WEFT_SUCCESS);
  for (uint32_t i = 0; i < 2; ++i) {
    ASSERT_EQ(weft_shader_lower(shaders[i], &p.stages[i], &p.options), WEFT_SUCCESS);
    EXPECT_EQ(printed(shaders[i]), p.text_of(i));
  }
  EXPECT_EQ(weft_link_shaders(2, shaders), WEFT_ERROR_UNSUPPORTED); // it comes before lowering
  EXPECT_EQ(printed(shaders[0]), p.text_of(0));
}

TEST(CApi, AnOwnPassCanRunBeforeLinkingAndCanTellTheBinningShader) {
  Pipeline p;
  std::string seen;
  LambdaPass early([&](WeftShader *shader, WeftBuilder *b) {
    const WeftValue store = weft_previous(shader, find_op(shader, WEFT_OP_RETURN));
    if (weft_shader_stage(shader) == VK_SHADER_STAGE_VERTEX_BIT)
      weft_set_operand(b, store, 1,
                       weft_build_float(b, weft_plain_type(WEFT_KIND_FLOAT, 32, 1), 0.25));
  });
  LambdaPass late([&](WeftShader *shader, WeftBuilder *) {
    seen += weft_mode(shader, WEFT_MODE_BINNING, nullptr) ? "binning " : "stage ";
  });
  early.after = "read";
  late.before = "check_ops";
  const WeftPass passes[] = {late, early};
  p.options.binning = true;
  p.options.own_passes = passes;
  p.options.own_pass_count = 1;
  const CacheKey without = p.key_of_all();
  p.options.own_pass_count = 2;
  EXPECT_NE(p.key_of_all(), without);
  ASSERT_EQ(p.compile_all(), WEFT_SUCCESS) << weft_context_error(p.context);
  EXPECT_TRUE(passes_checks(p.text_of(1), "store_output 0.25"));
  EXPECT_EQ(seen, "stage stage binning ");
}

TEST(CApi, MakesABinningShader) {
  Pipeline p;
  std::string writer(constant_writer);
  p.set_stage(0, VK_SHADER_STAGE_VERTEX_BIT, writer.replace(writer.find("0.75"), 4, "%x"));
  p.options.binning = true;
  ASSERT_EQ(p.compile_all(), WEFT_SUCCESS);
  EXPECT_TRUE(passes_checks(p.text_of(0), "store_output"));
  EXPECT_TRUE(passes_checks(printed(weft_pipeline_binning_shader(p.pipeline)),
                            "count 4: store_builtin_output\nnot: store_output"));
  EXPECT_EQ(weft_pipeline_shader(p.pipeline, 2), nullptr);
}

TEST(CApi, TakesRayStagesWithoutLinkingThem) {
  Pipeline p;
  p.options.target = nullptr;
  p.set_stage(0, VK_SHADER_STAGE_MISS_BIT_KHR, "stage miss\nfunction @main {\nreturn\n}");
  p.set_stage(1, VK_SHADER_STAGE_MISS_BIT_KHR, "stage miss\nfunction @main {\nreturn\n}");
  ASSERT_EQ(p.compile_all(), WEFT_SUCCESS) << weft_context_error(p.context);
  EXPECT_EQ(weft_shader_stage(weft_pipeline_shader(p.pipeline, 1)), VK_SHADER_STAGE_MISS_BIT_KHR);
}

TEST(CApi, RefusesAPipelineWithOneStageTwice) {
  Pipeline p;
  p.set_stage(0, VK_SHADER_STAGE_FRAGMENT_BIT, constant_reader);
  EXPECT_EQ(p.compile_all(), WEFT_ERROR_MALFORMED);
  EXPECT_EQ(p.pipeline, nullptr);
  EXPECT_TRUE(passes_checks(weft_context_error(p.context), "cannot follow"));
}

TEST(CApi, APipelinesKeyCoversEachStage) {
  Pipeline p;
  std::set keys = {p.key_of_all(), p.key_of_all()};
  std::string writer(constant_writer);
  p.set_stage(0, VK_SHADER_STAGE_VERTEX_BIT, writer.replace(writer.find("0.75"), 4, "0.25"));
  keys.insert(p.key_of_all());
  p.stages[1].pName = "other";
  keys.insert(p.key_of_all());
  p.options.binning = true;
  keys.insert(p.key_of_all());
  EXPECT_EQ(keys.size(), 4U);
}

TEST(CApi, AStoredPipelineStaysReadableAndEveryDamageIsRefused) {
  Ready s;
  std::vector<uint8_t> bytes = read_hex_file("pipeline/pipeline-version1.hex");
  const WeftCacheKey key = {{1, 2, 3}};
  WeftPipeline *pipeline = nullptr;
  ASSERT_EQ(weft_pipeline_load(s.context, &key, bytes.data(), bytes.size(), &pipeline),
            WEFT_SUCCESS);
  EXPECT_TRUE(passes_checks(printed(weft_pipeline_shader(pipeline, 1)),
                            "stage fragment\nstore_output 0.75"));
  EXPECT_TRUE(passes_checks(printed(weft_pipeline_binning_shader(pipeline)), "stage vertex"));
  const void *saved = nullptr;
  size_t size = 0;
  ASSERT_EQ(weft_pipeline_save(pipeline, &key, &saved, &size), WEFT_SUCCESS);
  EXPECT_EQ(
      std::vector(static_cast<const uint8_t *>(saved), static_cast<const uint8_t *>(saved) + size),
      bytes);
  weft_pipeline_destroy(pipeline);

  const auto fault = [&](size_t length, const WeftCacheKey &wanted) {
    const WeftResult result =
        weft_pipeline_load(s.context, &wanted, bytes.data(), length, &pipeline);
    weft_pipeline_destroy(pipeline);
    return std::string(result == WEFT_SUCCESS ? "" : weft_context_error(s.context));
  };
  EXPECT_EQ(fault(size, {}), "the cache entry is for another key");
  for (size_t i = 0; i < size; ++i) {
    EXPECT_TRUE(passes_checks(fault(i, key), "truncated")) << i;
    bytes[i] ^= 1;
    EXPECT_NE(fault(size, key), "") << i;
    bytes[i] ^= 1;
  }
  bytes.push_back(0);
  EXPECT_TRUE(passes_checks(fault(size + 1, key), "1 bytes follow"));
  EXPECT_EQ(weft_shader_load(s.context, &key, bytes.data(), size, &s.shader), WEFT_ERROR_MALFORMED);
}

TEST(CApi, ListsTheEntryPointsOfAModule) {
  Ready s;
  VkShaderStageFlagBits stage = {};
  const char *name = nullptr;
  ASSERT_EQ(weft_module_entry_point(s.context, &s.module, 0, &stage, &name), WEFT_SUCCESS);
  EXPECT_EQ(std::pair(stage, std::string(name)),
            std::pair(VK_SHADER_STAGE_FRAGMENT_BIT, std::string("main")));
  ASSERT_EQ(weft_module_entry_point(s.context, &s.module, 1, &stage, &name), WEFT_SUCCESS);
  EXPECT_EQ(name, nullptr);
}

// Gives a system value, as a float, to the target's back end.
struct ReadingSystemValue : Compiling {
  ReadingSystemValue(const char *target_name, const std::string &builtin,
                     const std::string &use = "u2f %n")
      : Compiling(target_name, "var %v: input u32 flat builtin=" + builtin,
                  "%n: u32 = load %v\n%below: bool = ult %n, 4u\n%f: f32 = " + use +
                      "\n%r: f32x4 = construct %f, %f, %f, %f") {
    options.backend = true;
  }
};

// Reads the shader with no options, as for a pipeline library, and gives them only for lowering.
std::string lowered_late(Ready &s) {
  weft_shader_destroy(s.shader);
  EXPECT_EQ(weft_shader_read(s.context, &s.stage, nullptr, nullptr, &s.shader), WEFT_SUCCESS);
  return s.printed_or_error(weft_shader_lower(s.shader, &s.stage, &s.options));
}

TEST(CApi, ARequiredSubgroupSizeReachesThePasses) {
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 64};
  ReadingSystemValue any("scalar", "subgroup_size");
  EXPECT_TRUE(passes_checks(any.text(), "load_system_value"));
  any.module.pNext = &required;
  EXPECT_TRUE(passes_checks(any.text(),
                            "subgroup_size=64\nstore_output f32x4(64.0)\nnot: load_system_value"));

  ReadingSystemValue fixed("nvk", "subgroup_size");
  fixed.module.pNext = &required;
  EXPECT_TRUE(passes_checks(fixed.text(), "error 2: ... needs subgroups of 64"));
  ReadingSystemValue indifferent("nvk", "view_index");
  indifferent.module.pNext = &required;
  EXPECT_EQ(indifferent.compile(), WEFT_SUCCESS);
  required.requiredSubgroupSize = 16;
  EXPECT_TRUE(
      passes_checks(fixed.text(), "error 2: ... subgroups of 16, and the target's have 32"));
  required.requiredSubgroupSize = 32;
  EXPECT_TRUE(passes_checks(fixed.text(), "store_output f32x4(32.0)"));
  required.requiredSubgroupSize = 24;
  EXPECT_TRUE(passes_checks(fixed.text(), "error 1: ... power of two"));
}

TEST(CApi, TheViewMaskReachesThePasses) {
  ReadingSystemValue s("v3d", "view_index");
  EXPECT_TRUE(passes_checks(s.text(), "builtin=view_index"));
  s.options.has_view_mask = true;
  EXPECT_TRUE(passes_checks(s.text(), "store_output 0.0\nnot: load_system_value"));
  s.options.view_mask = 0b1000;
  EXPECT_TRUE(passes_checks(s.text(), "store_output 3.0\nnot: load_system_value"));
  EXPECT_TRUE(passes_checks(lowered_late(s), "store_output 3.0"));
  s.options.view_mask = 0b1010;
  EXPECT_TRUE(passes_checks(s.text(), "view_mask=10\nload_system_value"));

  ReadingSystemValue compared("v3d", "view_index", "select %below, 5.0, 6.0");
  compared.options.has_view_mask = true;
  compared.options.view_mask = 0b1010;
  EXPECT_TRUE(passes_checks(compared.text(), "store_output 5.0"));
  WeftVerdict verdict;
  ASSERT_EQ(weft_shader_read(compared.context, &compared.stage, nullptr, &compared.options,
                             &compared.loaded),
            WEFT_SUCCESS);
  ASSERT_EQ(
      weft_verify_shaders(compared.loaded, compared.shader, &compared.options, nullptr, &verdict),
      WEFT_SUCCESS);
  EXPECT_EQ(verdict.status, WEFT_STATUS_OK) << verdict.message;
  compared.options.view_mask = 0b11010;
  EXPECT_TRUE(passes_checks(compared.text(), "select_mask"));
}

TEST(CApi, WithSeveralViewsAnAttachmentIsReadAtTheViewsLayer) {
  Compiling s("v3d",
              "var %a: descriptor image<subpass, f32, storage> set=0 binding=0 input_attachment=0",
              "%r: f32x4 = image_deref_load %a, i32x2(0), 0, 0 dim=subpass");
  s.options.backend = s.options.has_view_mask = true;
  EXPECT_TRUE(passes_checks(s.text(), "load_system_value ... builtin=layer"));
  s.options.view_mask = 3;
  EXPECT_TRUE(
      passes_checks(s.text(), "load_system_value ... builtin=view_index\nnot: builtin=layer"));
}

TEST(CApi, ThePipelinesFlagsReachThePasses) {
  ReadingSystemValue s("v3d", "view_index");
  s.options.has_view_mask = true;
  s.options.pipeline_flags = VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT;
  EXPECT_TRUE(passes_checks(s.text(), "load_system_value ... builtin=device_index"));
  EXPECT_TRUE(passes_checks(lowered_late(s), "error 1: ... must be given when the shader is read"));
  const VkPipelineCreateFlags2CreateInfo wide = {
      VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, nullptr, 0};
  s.options.pipeline_next = &wide; // which overrides the others
  EXPECT_TRUE(passes_checks(s.text(), "not: load_system_value"));

  ReadingSystemValue unoptimized("v3d", "view_index", "select %below, 5.0, 6.0");
  unoptimized.options.has_view_mask = true;
  unoptimized.options.view_mask = 3;
  EXPECT_TRUE(passes_checks(unoptimized.text(), "not: select_mask"));
  unoptimized.options.pipeline_flags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
  EXPECT_TRUE(passes_checks(unoptimized.text(), "load_system_value\nselect_mask"));
}

TEST(CApi, AStagesRobustnessGoesOverThePipelines) {
  Ready s;
  VkPipelineRobustnessCreateInfo of_pipeline = {};
  of_pipeline.sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
  VkPipelineRobustnessCreateInfo of_stage = of_pipeline;
  of_pipeline.storageBuffers = of_pipeline.uniformBuffers =
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  s.options.pipeline_next = &of_pipeline;
  EXPECT_TRUE(passes_checks(s.text(), "not: buffer_size"));
  of_stage.uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS;
  s.module.pNext = &of_stage;
  const std::string whole = s.text();
  EXPECT_TRUE(passes_checks(whole, "buffer_size"));
  EXPECT_EQ(lowered_late(s), whole);
}

} // namespace
} // namespace weft::test
