// Tests what the layer says and does when it refuses a stage, and its log and dump.
#include "support/fail.h"
#include "tests/common/support.h"
#include "tests/vulkan/harness/skipping.h"
#include "tests/vulkan/layer/witness.h"

#include <algorithm>
#include <cstring>

namespace weft::test {

namespace {

DRIVER_TEST(Layer, PassesARefusedStageDownUnchangedAndSaysSo) {
  Gpu gpu(packing({{"WEFT_TARGET", "vc4"}}));
  testing::internal::CaptureStderr();
  EXPECT_EQ(seen(run(gpu, witness())), untouched);
  EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(),
                            "weft layer: main (compute): unsupported: ... untranslated$"));
  const std::vector<LogLine> log = gpu.take_log();
  ASSERT_EQ(log.size(), 1U);
  EXPECT_EQ(log[0].status, "unsupported");
  EXPECT_TRUE(passes_checks(log[0].message, "vc4...fetch"));
}

DRIVER_TEST(Layer, StrictModeFailsOnlyThePipelinesThatItRefuses) {
  Gpu gpu(packing({{"WEFT_STRICT", "1"}}));
  const Job job = witness();
  Session session(gpu, job);
  VkComputePipelineCreateInfo good = compute_info(session);
  good.flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
  VkComputePipelineCreateInfo bad = good;
  bad.stage.pName = "absent";
  const auto derived_from = [&](int32_t index) {
    VkComputePipelineCreateInfo info = good;
    info.flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT;
    info.basePipelineIndex = index;
    return info;
  };

  testing::internal::CaptureStderr();
  const Batch batch = create_all(session, {bad, good, derived_from(0), derived_from(1)});
  bad.flags = VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
  const Batch stopped = create_all(session, {bad, good});
  EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(),
                            "count 2: weft layer: absent (compute): malformed"));

  EXPECT_EQ(batch.result, VK_ERROR_UNKNOWN);
  EXPECT_EQ(batch.pipelines[0], VK_NULL_HANDLE);
  EXPECT_EQ(seen(session.dispatch(batch.pipelines[1])), translated);
  EXPECT_EQ(seen(session.dispatch(batch.pipelines[2])), translated);
  EXPECT_EQ(seen(session.dispatch(batch.pipelines[3])), translated);
  EXPECT_EQ(stopped.pipelines, std::vector<VkPipeline>(2));
  EXPECT_EQ(summary(gpu),
            "compute malformed, compute ok, compute ok, compute ok, compute malformed");
}

DRIVER_TEST(Layer, StrictModeFailsShaderObjects) {
  Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", "vc4"}, {"WEFT_STRICT", "1"}}});
  gpu.require("VK_EXT_shader_object");
  const Job job = witness();
  const Session session(gpu, job);
  VkShaderCreateInfoEXT info = shader_info(session, job);
  VkShaderEXT shader = VK_NULL_HANDLE;
  const auto create = [&] {
    return WEFT_VK(gpu, vkCreateShadersEXT)(gpu.device, 1, &info, nullptr, &shader);
  };
  EXPECT_EQ(create(), VK_ERROR_INITIALIZATION_FAILED);
  info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
  EXPECT_EQ(create(), VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  EXPECT_EQ(shader, VK_NULL_HANDLE);
  EXPECT_EQ(summary(gpu), "compute unsupported, compute unsupported");
}

// In strict mode neither structure reaches the driver, which need not know them.
DRIVER_TEST(Layer, RefusesTheStagesThatItCannotReplace) {
  Gpu gpu(packing({{"WEFT_STRICT", "1"}}));
  const Job job = witness("Fragment");
  Session session(gpu, job);
  VkGraphicsPipelineCreateInfo info = session.graphics_info();
  VkPipelineBinaryKHR binary = VK_NULL_HANDLE;
  const VkPipelineBinaryInfoKHR binaries = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, nullptr, 1,
                                            &binary};
  const VkGraphicsShaderGroupCreateInfoNV group = {
      VK_STRUCTURE_TYPE_GRAPHICS_SHADER_GROUP_CREATE_INFO_NV, nullptr, info.stageCount,
      info.pStages};
  const VkGraphicsPipelineShaderGroupsCreateInfoNV groups = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV, nullptr, 1, &group};
  for (const void *const chain : std::array<const void *, 2>{&binaries, &groups}) {
    info.pNext = chain;
    VkPipeline pipeline = VK_NULL_HANDLE;
    EXPECT_EQ(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
              VK_ERROR_UNKNOWN);
    EXPECT_EQ(summary(gpu), "fragment unsupported");
  }
}

DRIVER_TEST(Layer, LogsAndDumpsEachStage) {
  const std::filesystem::path folder = Gpu::shared().folder / "dump" / "deeper";
  Gpu gpu(packing({{"WEFT_DUMP", folder}}));
  Job job = witness();
  run(gpu, job);
  job.specializations.clear();
  run(gpu, job);

  const std::vector<LogLine> log = gpu.take_log();
  ASSERT_EQ(log.size(), 2U);
  EXPECT_EQ(log[0].entry, "main");
  EXPECT_EQ(log[0].message, "");
  EXPECT_EQ(log[0].spec, std::vector<std::string>{"3=0x40e00000"});
  EXPECT_NE(log[0].file, log[1].file);
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 6);

  const auto words_of = [](const std::string &path) {
    const std::string bytes = read_file(path);
    std::vector<uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
  };
  ASSERT_TRUE(log[0].file.ends_with(".compute.in.spv"));
  const std::string stem = log[0].file.substr(0, log[0].file.rfind(".in.spv"));
  EXPECT_EQ(words_of(log[0].file), job.words);
  EXPECT_TRUE(passes_checks(read_file(stem + ".weft"), "txf...packing=16\n7.0"));
  job.words = words_of(stem + ".out.spv");
  EXPECT_EQ(validation_fault(job.words), "");
  EXPECT_EQ(seen(run(Gpu::shared(), job)), translated);
}

} // namespace

} // namespace weft::test
