// Tests the layer: each way of making a stage, its settings, its log and its dump.
//
// The witness is a shader that fetches 0x10003 and stores it beside a specialization constant. The
// layer packs the fetch, so the texel loses its high half only if the driver ran the translated
// shader. A float would not do: a driver may drop a conversion to half and back.
#include "support/fail.h"
#include "tests/common/support.h"
#include "tests/vulkan/harness/session.h"
#include "tests/vulkan/harness/skipping.h"

#include <weft/target.h>

#include <algorithm>
#include <cstring>
#include <thread>

namespace weft::test {

namespace {

using Seen = std::array<float, 2>;
constexpr Seen untouched = {0x10003, 7};
constexpr Seen translated = {3, 7};

std::vector<uint32_t> witness_module(std::string_view model) {
  const bool rays = model.ends_with("KHR");
  return assemble(
      join({"OpCapability Shader\n",
            rays ? "OpCapability RayTracingKHR\nOpExtension \"SPV_KHR_ray_tracing\"\n" : "",
            "OpMemoryModel Logical GLSL450\n", "OpEntryPoint ", model,
            " %main \"main\" %texture %results\n",
            model == "GLCompute" ? "OpExecutionMode %main LocalSize 1 1 1\n" : "",
            model == "Fragment" ? "OpExecutionMode %main OriginUpperLeft\n" : "", R"(
               OpDecorate %texture DescriptorSet 0
               OpDecorate %texture Binding 0
               OpDecorate %results DescriptorSet 0
               OpDecorate %results Binding 1
               OpDecorate %block Block
               OpMemberDecorate %block 0 Offset 0
               OpDecorate %given SpecId 3
       %void = OpTypeVoid
         %fn = OpTypeFunction %void
        %f32 = OpTypeFloat 32
        %i32 = OpTypeInt 32 1
      %f32x2 = OpTypeVector %f32 2
      %i32x4 = OpTypeVector %i32 4
      %i32x2 = OpTypeVector %i32 2
      %image = OpTypeImage %i32 2D 0 0 0 1 Unknown
      %block = OpTypeStruct %f32x2
   %to_image = OpTypePointer UniformConstant %image
   %to_block = OpTypePointer StorageBuffer %block
    %to_pair = OpTypePointer StorageBuffer %f32x2
    %texture = OpVariable %to_image UniformConstant
    %results = OpVariable %to_block StorageBuffer
       %zero = OpConstant %i32 0
     %origin = OpConstantNull %i32x2
      %given = OpSpecConstant %f32 -1
       %main = OpFunction %void None %fn
      %start = OpLabel
     %loaded = OpLoad %image %texture
      %texel = OpImageFetch %i32x4 %loaded %origin Lod %zero
      %first = OpCompositeExtract %i32 %texel 0
        %red = OpConvertSToF %f32 %first
       %pair = OpCompositeConstruct %f32x2 %red %given
      %place = OpAccessChain %to_pair %results %zero
               OpStore %place %pair
               OpReturn
               OpFunctionEnd
)"}));
}

Job witness(std::string_view model = "GLCompute") {
  const Image image = {.format = TexelFormat::r32i, .bytes = {3, 0, 1, 0}};
  return {
      .words = witness_module(model),
      .specializations = {{3, std::bit_cast<uint32_t>(7.0F)}},
      .descriptors = {{{0, 0}, {.image = image}}, {{0, 1}, {.buffer = std::vector<uint8_t>(8)}}}};
}

Seen seen(const Results &results) {
  Seen pair = {};
  std::memcpy(pair.data(), results.descriptors.at({0, 1}).buffer->data(), sizeof pair);
  return pair;
}

GpuOptions packing(std::map<std::string, std::string> variables = {}) {
  variables.emplace("WEFT_PACKING", "16");
  return {.layer = true, .variables = variables};
}

// Each line as "stage status".
std::string summary(Gpu &gpu) {
  std::string text;
  for (const LogLine &line : gpu.take_log())
    text += join({text.empty() ? "" : ", ", line.stage, " ", line.status});
  return text;
}

std::string dumped_ir(const LogLine &line) {
  return read_file(line.file.substr(0, line.file.rfind(".in.spv")) + ".weft");
}

VkShaderModuleCreateInfo module_info(std::span<const uint32_t> words) {
  return {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size_bytes(),
          words.data()};
}

VkComputePipelineCreateInfo compute_info(const Session &session) {
  return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
          .stage = session.stage,
          .layout = session.bindings.layout};
}

// A pipeline whose stage has only a module identifier, and which may not be compiled.
VkComputePipelineCreateInfo identifier_info(const Session &session) {
  static constexpr uint8_t bytes[] = {1, 2, 3, 4};
  static constexpr VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, nullptr,
      sizeof bytes, bytes};
  VkComputePipelineCreateInfo info = compute_info(session);
  info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  info.stage.module = VK_NULL_HANDLE;
  info.stage.pNext = &identifier;
  return info;
}

struct Batch {
  VkResult result;
  std::vector<VkPipeline> pipelines;
};

Batch create_all(Session &session, const std::vector<VkComputePipelineCreateInfo> &infos) {
  Batch batch = {VK_SUCCESS, std::vector<VkPipeline>(infos.size())};
  batch.result = vkCreateComputePipelines(session.gpu.device, VK_NULL_HANDLE,
                                          static_cast<uint32_t>(infos.size()), infos.data(),
                                          nullptr, batch.pipelines.data());
  for (VkPipeline pipeline : batch.pipelines)
    session.own(pipeline, vkDestroyPipeline);
  return batch;
}

VkShaderCreateInfoEXT shader_info(const Session &session, const Job &job) {
  return {.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
          .stage = VK_SHADER_STAGE_COMPUTE_BIT,
          .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
          .codeSize = std::span(job.words).size_bytes(),
          .pCode = job.words.data(),
          .pName = "main",
          .setLayoutCount = 1,
          .pSetLayouts = session.bindings.set_layouts.data(),
          .pSpecializationInfo = session.stage.pSpecializationInfo};
}

DRIVER_TEST(Layer, TheWitnessIsUntouchedWithoutItOrWithoutPacking) {
  EXPECT_EQ(seen(run(Gpu::shared(), witness())), untouched);
  Gpu gpu({.layer = true});
  EXPECT_EQ(seen(run(gpu, witness())), untouched);
  EXPECT_EQ(summary(gpu), "compute ok");
}

DRIVER_TEST(Layer, TranslatesComputeAndGraphicsPipelines) {
  Gpu gpu(packing());
  EXPECT_EQ(seen(run(gpu, witness())), translated);
  EXPECT_EQ(seen(run(gpu, witness("Fragment"))), translated);
  EXPECT_EQ(summary(gpu), "compute ok, fragment ok");
}

DRIVER_TEST(Layer, TranslatesPipelineLibraries) {
  Gpu gpu(packing());
  gpu.require("VK_EXT_graphics_pipeline_library");
  const Job job = witness("Fragment");
  Session session(gpu, job);
  const VkGraphicsPipelineCreateInfo whole = session.graphics_info();
  const auto library = [&](VkGraphicsPipelineLibraryFlagsEXT subset, uint32_t count,
                           const VkPipelineShaderStageCreateInfo *stages) {
    const VkGraphicsPipelineLibraryCreateInfoEXT subsets = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr, subset};
    VkGraphicsPipelineCreateInfo info = whole;
    info.pNext = &subsets;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = count;
    info.pStages = stages;
    return session.graphics_pipeline(info);
  };
  const VkPipeline parts[] = {
      library(VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT, 0, nullptr),
      library(VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT, 1, whole.pStages),
      library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT, 1, &session.stage),
      // This subset has no shaders, so the stage is ignored.
      library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT, 1, &session.stage)};
  const VkPipelineLibraryCreateInfoKHR libraries = {
      VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 4, parts};
  VkPipeline linked =
      session.graphics_pipeline({.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                 .pNext = &libraries,
                                 .layout = whole.layout});
  EXPECT_EQ(seen(session.draw(linked)), translated);
  EXPECT_EQ(summary(gpu), "fragment ok");
}

DRIVER_TEST(Layer, TranslatesAModuleInTheStagesChain) {
  Gpu gpu(packing());
  gpu.require("VK_KHR_maintenance5");
  const Job job = witness();
  Session session(gpu, job);
  const VkShaderModuleCreateInfo chained = module_info(job.words);
  session.stage.module = VK_NULL_HANDLE;
  session.stage.pNext = &chained;
  EXPECT_EQ(
      seen(session.dispatch(session.compute_pipeline(session.stage, session.bindings.layout))),
      translated);
  EXPECT_EQ(summary(gpu), "compute ok");

  const VkPipelineShaderStageModuleIdentifierCreateInfoEXT no_identifier = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, &chained};
  session.stage.pNext = &no_identifier;
  EXPECT_EQ(
      seen(session.dispatch(session.compute_pipeline(session.stage, session.bindings.layout))),
      translated);
  EXPECT_EQ(no_identifier.pNext, &chained);
}

DRIVER_TEST(Layer, AsksForTheCodeOfAModuleIdentifier) {
  Gpu gpu(packing());
  const Job job = witness();
  Session session(gpu, job);
  const Batch batch = create_all(session, {identifier_info(session), compute_info(session)});
  EXPECT_EQ(batch.result, VK_PIPELINE_COMPILE_REQUIRED);
  EXPECT_EQ(batch.pipelines[0], VK_NULL_HANDLE);
  EXPECT_EQ(seen(session.dispatch(batch.pipelines[1])), translated);
}

DRIVER_TEST(Layer, MakesADerivativeWhoseBaseNeedsCompiling) {
  Gpu gpu(packing());
  gpu.require("VK_KHR_maintenance5");
  const Job job = witness();
  Session session(gpu, job);
  const VkComputePipelineCreateInfo plain = compute_info(session);
  VkComputePipelineCreateInfo base = identifier_info(session);
  base.flags |= VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
  VkComputePipelineCreateInfo derived = plain;
  derived.flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT;
  derived.basePipelineIndex = 0;

  // The flag may also stand in the chain, behind another structure.
  const VkPipelineCreateFlags2CreateInfo flags = {
      VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, nullptr,
      VK_PIPELINE_CREATE_2_DERIVATIVE_BIT};
  VkPipelineCreationFeedback feedback = {};
  const VkPipelineCreationFeedbackCreateInfo before_flags = {
      VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, &flags, &feedback};
  VkComputePipelineCreateInfo chained = derived;
  chained.flags = 0;
  chained.pNext = &before_flags;

  const Batch batch = create_all(session, {base, derived, chained});
  EXPECT_EQ(batch.result, VK_PIPELINE_COMPILE_REQUIRED);
  EXPECT_EQ(batch.pipelines[0], VK_NULL_HANDLE);
  for (const size_t i : {1, 2}) {
    ASSERT_NE(batch.pipelines[i], VK_NULL_HANDLE);
    EXPECT_EQ(seen(session.dispatch(batch.pipelines[i])), translated);
  }

  derived.stage = base.stage;
  derived.flags |= VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                   VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
  EXPECT_EQ(create_all(session, {base, derived, plain}).pipelines, std::vector<VkPipeline>(3));
}

DRIVER_TEST(Layer, TranslatesShaderObjects) {
  Gpu gpu(packing());
  gpu.require("VK_EXT_shader_object");
  const Job job = witness();
  Session session(gpu, job);
  const VkShaderCreateInfoEXT info = shader_info(session, job);
  VkShaderEXT shader = VK_NULL_HANDLE;
  check(WEFT_VK(gpu, vkCreateShadersEXT)(gpu.device, 1, &info, nullptr, &shader));
  session.own(shader, WEFT_VK(gpu, vkDestroyShaderEXT));
  const Results results =
      session.execute(VK_PIPELINE_BIND_POINT_COMPUTE, [&](VkCommandBuffer commands) {
        WEFT_VK(gpu, vkCmdBindShadersEXT)(commands, 1, &info.stage, &shader);
        vkCmdDispatch(commands, 1, 1, 1);
      });
  EXPECT_EQ(seen(results), translated);
  EXPECT_EQ(summary(gpu), "compute ok");
}

Results trace_one_ray(Session &session, VkPipeline pipeline) {
  const Gpu &gpu = session.gpu;
  constexpr VkDeviceSize record = 32;    // the size of a group's handle
  constexpr VkDeviceSize alignment = 64; // the most that a table may need
  const GpuBuffer table = session.buffer(std::vector<uint8_t>(record + alignment),
                                         VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                                             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  const VkBufferDeviceAddressInfo which = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                           table.handle};
  const VkDeviceAddress address = vkGetBufferDeviceAddress(gpu.device, &which);
  const VkDeviceSize start = -address % alignment;
  check(WEFT_VK(gpu, vkGetRayTracingShaderGroupHandlesKHR)(gpu.device, pipeline, 0, 1, record,
                                                           &table.bytes[start]));
  const VkStridedDeviceAddressRegionKHR generation = {address + start, record, record};
  const VkStridedDeviceAddressRegionKHR none = {};
  return session.execute(VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, [&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
    WEFT_VK(gpu, vkCmdTraceRaysKHR)(commands, &generation, &none, &none, &none, 1, 1, 1);
  });
}

DRIVER_TEST(Layer, TranslatesRayTracingPipelinesAndDefersNothing) {
  Gpu gpu(packing());
  gpu.require("VK_KHR_ray_tracing_pipeline");
  const Job job = witness("RayGenerationKHR");
  Session session(gpu, job);
  VkPipelineShaderStageCreateInfo stages[] = {session.stage, session.stage};
  stages[1].stage = VK_SHADER_STAGE_MISS_BIT_KHR;
  stages[1].module = session.module(witness_module("MissKHR"));
  const auto group = [](uint32_t stage) {
    return VkRayTracingShaderGroupCreateInfoKHR{
        VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
        nullptr,
        VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
        stage,
        VK_SHADER_UNUSED_KHR,
        VK_SHADER_UNUSED_KHR,
        VK_SHADER_UNUSED_KHR};
  };
  const VkRayTracingShaderGroupCreateInfoKHR groups[] = {group(0), group(1)};
  const VkRayTracingPipelineCreateInfoKHR info = {
      .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
      .stageCount = 2,
      .pStages = stages,
      .groupCount = 2,
      .pGroups = groups,
      .maxPipelineRayRecursionDepth = 1,
      .layout = session.bindings.layout};
  VkDeferredOperationKHR operation = VK_NULL_HANDLE;
  check(WEFT_VK(gpu, vkCreateDeferredOperationKHR)(gpu.device, nullptr, &operation));
  session.own(operation, WEFT_VK(gpu, vkDestroyDeferredOperationKHR));

  for (VkDeferredOperationKHR deferred : {VkDeferredOperationKHR{}, operation}) {
    VkPipeline pipeline = VK_NULL_HANDLE;
    ASSERT_EQ(WEFT_VK(gpu, vkCreateRayTracingPipelinesKHR)(gpu.device, deferred, VK_NULL_HANDLE, 1,
                                                           &info, nullptr, &pipeline),
              deferred == operation ? VK_OPERATION_NOT_DEFERRED_KHR : VK_SUCCESS);
    EXPECT_EQ(seen(trace_one_ray(session, session.own(pipeline, vkDestroyPipeline))), translated);
    EXPECT_EQ(summary(gpu), "raygen ok, miss ok");
  }
}

DRIVER_TEST(Layer, OffersNoFunctionThatTheDriverLacks) {
  const Gpu gpu({.layer = true, .features = false});
  EXPECT_EQ(WEFT_VK(gpu, vkCreateRayTracingPipelinesKHR), nullptr);
  EXPECT_EQ(WEFT_VK(gpu, vkCreateShadersEXT), nullptr);
}

DRIVER_TEST(Layer, KeepsItsOwnCopyOfAModuleUntilThatIsDestroyed) {
  Gpu gpu(packing());
  const Job job = witness();
  Session session(gpu, job);
  // A driver is likely to give the second module the handle of the first.
  for (const char *const model : {"Fragment", "GLCompute"}) {
    std::vector<uint32_t> words = witness_module(model);
    const VkShaderModuleCreateInfo info = module_info(words);
    check(vkCreateShaderModule(gpu.device, &info, nullptr, &session.stage.module));
    std::ranges::fill(words, 0);
    const bool is_compute = model == std::string_view("GLCompute");
    VkPipeline pipeline = is_compute
                              ? session.compute_pipeline(session.stage, session.bindings.layout)
                              : VK_NULL_HANDLE;
    vkDestroyShaderModule(gpu.device, session.stage.module, nullptr);
    if (is_compute) {
      EXPECT_EQ(seen(session.dispatch(pipeline)), translated);
    }
  }
  vkDestroyShaderModule(gpu.device, VK_NULL_HANDLE, nullptr);
  EXPECT_EQ(summary(gpu), "compute ok");
}

DRIVER_TEST(Layer, ServesManyThreads) {
  constexpr size_t threads = 4;
  constexpr size_t rounds = 5;
  Gpu gpu(packing());
  const Job job = witness();
  Session session(gpu, job);
  VkPipeline pipelines[threads][rounds] = {};
  const auto work = [&](std::span<VkPipeline> made) {
    for (VkPipeline &pipeline : made) {
      Resources own(gpu);
      VkComputePipelineCreateInfo info = compute_info(session);
      info.stage.module = own.module(job.words);
      EXPECT_EQ(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                VK_SUCCESS);
    }
  };
  std::vector<std::jthread> running;
  for (const std::span<VkPipeline> made : pipelines)
    running.emplace_back(work, made);
  running.clear();

  EXPECT_EQ(gpu.take_log().size(), threads * rounds);
  for (const auto &made : pipelines) {
    for (VkPipeline pipeline : made)
      session.own(pipeline, vkDestroyPipeline);
    EXPECT_EQ(seen(session.dispatch(made[rounds - 1])), translated);
  }
}

DRIVER_TEST(Layer, KeepsInstancesAndDevicesApart) {
  std::optional<Gpu> packs(packing());
  Gpu plain({.layer = true});
  EXPECT_EQ(seen(run(*packs, witness())), translated);
  EXPECT_EQ(summary(*packs), "compute ok");

  // Another device of the same instance comes and goes.
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queues};
  VkDevice second = VK_NULL_HANDLE;
  check(vkCreateDevice(packs->physical, &info, nullptr, &second));
  EXPECT_EQ(seen(run(*packs, witness())), translated);
  vkDestroyDevice(second, nullptr);
  EXPECT_EQ(seen(run(*packs, witness())), translated);

  packs.reset();
  EXPECT_EQ(seen(run(plain, witness())), untouched);
  EXPECT_EQ(summary(plain), "compute ok");
}

// vc4 has no fetch.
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

DRIVER_TEST(Layer, ReadsATargetFromAFile) {
  const std::filesystem::path path = Gpu::shared().folder / "target.json";
  Target target = must(builtin_target("nvk"));
  target.default_state.packing = Packing::_16;
  std::ofstream(path) << target_to_json(target);
  Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", path}}});
  EXPECT_EQ(seen(run(gpu, witness())), translated);
}

// The lowered shader reads `Layer`, which would need geometry shaders if it were written.
DRIVER_TEST(Layer, FetchesFromAnInputAttachmentWithoutAnyFeature) {
  const Job job = {.words = module_of(R"(stage fragment
mode origin_upper_left
var %input: descriptor image<subpass, f32, storage> set=0 binding=0 input_attachment=0
var %color: output f32x4 location=0
function @main {
  %texel: f32x4 = image_deref_load %input, i32x2(0), 0, 0 dim=subpass
  store %color, %texel
  return
})"),
                   .descriptors = {{{0, 0}, {.image = Image{.bytes = {0, 0, 0, 255}}}}}};
  const std::filesystem::path folder = Gpu::shared().folder / "attachments";
  Gpu gpu({.layer = true,
           .variables = {{"WEFT_TARGET", "v3d"}, {"WEFT_DUMP", folder}},
           .features = false});
  EXPECT_EQ(run(gpu, job).colors.at(0), (std::vector<uint32_t>{0, 0, 0, 0x3f800000}));
  const std::vector<LogLine> log = gpu.take_log();
  ASSERT_EQ(log.size(), 1U);
  EXPECT_EQ(log[0].message, "");
  EXPECT_TRUE(passes_checks(dumped_ir(log[0]), "txf ... retyped=subpass"));
}

DRIVER_TEST(Layer, UsesNoFeatureThatTheApplicationLeftOff) {
  // The module computes with doubles and lacks their capability, which the written one then gains.
  Job job = {.words = module_of(R"(stage compute
struct $Data block {
  x: f32 offset=0
}
var %data: storage $Data set=0 binding=0
function @main {
  %p: ptr<storage, f32> = deref_member %data index=0
  %x: f32 = load %p
  %wide: f64 = f2f %x
  %back: f32 = f2f %wide
  store %p, %back
  return
})"),
             .descriptors = {{{0, 0}, {.buffer = std::vector<uint8_t>(4)}}}};
  const uint32_t float64[] = {2U << 16 | 17, 10};
  const auto declaration = std::ranges::search(job.words, float64);
  job.words.erase(declaration.begin(), declaration.end());
  for (const bool features : {true, false}) {
    Gpu gpu({.layer = true, .features = features});
    run(gpu, job);
    const std::vector<LogLine> log = gpu.take_log();
    ASSERT_EQ(log.size(), 1U);
    EXPECT_EQ(log[0].message, features ? ""
                                       : "the translated shader needs the capability Float64, and "
                                         "the application did not enable shaderFloat64");
  }
}

DRIVER_TEST(Layer, CorrectsTheLevelOfNormalizedCubesForABuiltInTarget) {
  const Job job = {
      .words = module_of(R"(stage fragment
mode origin_upper_left
var %sky: descriptor sampled_image<cube, f32> set=0 binding=0
var %pixel: input f32x4 builtin=frag_coord
var %color: output f32x4 location=0
function @main {
  %at: f32x4 = load %pixel
  %direction: f32x3 = shuffle %at lanes=[0,1,3]
  %texel: f32x4 = tex texture_deref=%sky, sampler_deref=%sky, coord=%direction dim=cube
  store %color, %texel
  return
})"),
      .descriptors = {
          {{0, 0},
           {.image = Image{.dim = Dim::cube, .layers = 6, .bytes = std::vector<uint8_t>(24)},
            .sampler = Sampler{}}}}};
  const std::filesystem::path folder = Gpu::shared().folder / "cubes";
  Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", "nvk"}, {"WEFT_DUMP", folder}}});
  run(gpu, job);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(0)), "txb ... applied=normalize_cube"));
}

GpuOptions back_end(std::string_view dump, bool features = true) {
  GpuOptions options = packing({{"WEFT_BACKEND", "1"}, {"WEFT_DUMP", Gpu::shared().folder / dump}});
  options.features = features;
  return options;
}

DRIVER_TEST(Layer, AsADriverItTakesRobustnessFromTheFeatures) {
  for (const bool features : {true, false}) {
    Gpu gpu(back_end("robustness", features));
    for (int round = 0; round < 2; ++round) { // the second comes from the cache
      EXPECT_EQ(seen(run(gpu, witness())), translated);
      EXPECT_TRUE(
          passes_checks(dumped_ir(gpu.take_log().at(0)),
                        features ? "buffer_size\nstore_buffer" : "store_buffer\nnot: buffer_size"));
    }
  }
}

DRIVER_TEST(Layer, AsADriverItLetsAPipelineAndThenAStageChooseRobustness) {
  Gpu gpu(back_end("pipeline-robustness", false));
  const Job job = witness();
  Session session(gpu, job);
  const auto robustness = [](VkPipelineRobustnessBufferBehavior buffers) {
    return VkPipelineRobustnessCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO,
                                          nullptr, buffers, buffers};
  };
  const auto off = robustness(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED);
  const auto on = robustness(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS);
  VkComputePipelineCreateInfo info = compute_info(session);
  info.pNext = &on;
  check(create_all(session, {info}).result);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(0)), "buffer_size"));
  info.stage.pNext = &off;
  check(create_all(session, {info}).result);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(0)), "not: buffer_size"));
}

DRIVER_TEST(Layer, AsADriverItTakesSlotsFromTheApplicationsLayout) {
  Gpu gpu(back_end("layouts", false));
  const Job job = witness();
  Session session(gpu, job);
  const auto compile_with = [&](const std::vector<VkDescriptorSetLayoutBinding> &bindings) {
    VkDescriptorSetLayout set =
        session.make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                      .bindingCount = static_cast<uint32_t>(bindings.size()),
                      .pBindings = bindings.data()});
    VkComputePipelineCreateInfo info = compute_info(session);
    info.layout = session.make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                               {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                .setLayoutCount = 1,
                                .pSetLayouts = &set});
    check(create_all(session, {info}).result);
    return dumped_ir(gpu.take_log().at(0));
  };
  const VkDescriptorSetLayoutBinding image = {0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1,
                                              VK_SHADER_STAGE_ALL};
  const VkDescriptorSetLayoutBinding buffer = {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                               VK_SHADER_STAGE_ALL};
  VkDescriptorSetLayoutBinding immutable = image;
  VkSampler sampler = session.sampler({}, false, VK_NULL_HANDLE);
  immutable.descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  immutable.pImmutableSamplers = &sampler;
  EXPECT_TRUE(passes_checks(compile_with({image, buffer}), "var ... binding=0 slot=0"));
  EXPECT_TRUE(passes_checks(compile_with({immutable, buffer}), "var ... binding=0 slot=0"));

  // The same module, with its buffer behind three that it does not use.
  Job moved = witness();
  const uint32_t binding_1[] = {33, 1}; // the end of its OpDecorate
  std::ranges::search(moved.words, binding_1)[1] = 4;
  moved.descriptors[{0, 4}] = moved.descriptors.at({0, 1});
  session.stage.module = session.module(moved.words);
  const VkDescriptorSetLayoutBinding unused = {1, buffer.descriptorType, 3, buffer.stageFlags};
  const VkDescriptorSetLayoutBinding last = {4, buffer.descriptorType, 1, buffer.stageFlags};
  EXPECT_TRUE(passes_checks(compile_with({image, unused, last}), "store_buffer 3u"));
}

DRIVER_TEST(Layer, TakesItsSettingsFromTheInstanceUnlessTheEnvironmentHasThem) {
  const char *const layer = "VK_LAYER_WEFT_translate";
  const std::string folder = Gpu::shared().folder / "settings";
  const char *const texts[] = {"16", "none", folder.c_str()};
  const VkBool32 yes = VK_TRUE;
  const VkLayerSettingEXT later[] = {
      {layer, "packing", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &texts[1]},
      {layer, "dump", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &texts[2]}};
  const VkLayerSettingEXT first[] = {
      {"VK_LAYER_another", "packing", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &texts[1]},
      {layer, "unknown", VK_LAYER_SETTING_TYPE_STRING_EXT, 2, texts},
      {layer, "packing", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, texts},
      {layer, "backend", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &yes}};
  const VkLayerSettingsCreateInfoEXT rest = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                             nullptr, 2, later};
  const VkLayerSettingsCreateInfoEXT chain = {rest.sType, &rest, 4, first};

  Gpu given({.layer = true, .instance_chain = &chain});
  EXPECT_EQ(seen(run(given, witness())), translated);
  EXPECT_TRUE(passes_checks(dumped_ir(given.take_log().at(0)), "store_buffer"));
  Gpu overridden(
      {.layer = true, .variables = {{"WEFT_PACKING", "none"}}, .instance_chain = &chain});
  EXPECT_EQ(seen(run(overridden, witness())), untouched);

  const VkLayerSettingEXT two = {layer, "target", VK_LAYER_SETTING_TYPE_STRING_EXT, 2, texts};
  const VkLayerSettingsCreateInfoEXT wrong = {rest.sType, nullptr, 1, &two};
  testing::internal::CaptureStderr();
  EXPECT_THROW(Gpu({.layer = true, .instance_chain = &wrong}), std::runtime_error);
  EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(), "target: expected one string"));
}

DRIVER_TEST(Layer, RefusesAnImageWithMoreSamplesThanTheTargetReads) {
  const Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", "v3d"}, {"WEFT_STRICT", "1"}}});
  VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                            .imageType = VK_IMAGE_TYPE_2D,
                            .format = VK_FORMAT_R8G8B8A8_UNORM,
                            .extent = {4, 4, 1},
                            .mipLevels = 1,
                            .arrayLayers = 1,
                            .samples = VK_SAMPLE_COUNT_8_BIT,
                            .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
  VkImage image = VK_NULL_HANDLE;
  testing::internal::CaptureStderr();
  EXPECT_EQ(vkCreateImage(gpu.device, &info, nullptr, &image), VK_ERROR_UNKNOWN);
  EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(), "8 samples (limit: samples)"));
  info.samples = VK_SAMPLE_COUNT_4_BIT;
  ASSERT_EQ(vkCreateImage(gpu.device, &info, nullptr, &image), VK_SUCCESS);
  vkDestroyImage(gpu.device, image, nullptr);
}

DRIVER_TEST(Layer, ABadSettingFailsTheDeviceAndSaysWhy) {
  const std::string absent = Gpu::shared().folder / "absent";
  const std::string file = data_path("vulkan/meson.build");
  const std::array<std::string, 3> settings[] = {
      {"WEFT_TARGET", "v3e", "did you mean \"v3d\""},
      {"WEFT_TARGET", absent + ".json", "cannot read"},
      {"WEFT_PACKING", "depth24", "unknown value"},
      {"WEFT_BACKEND", "2", "unknown value"},
      {"WEFT_STRICT", "perhaps", "unknown value"},
      {"WEFT_LOG", absent + "/log", "cannot write"},
      {"WEFT_DUMP", file + "/dump", "cannot make the folder"}};
  for (const auto &[name, value, message] : settings) {
    testing::internal::CaptureStderr();
    EXPECT_THROW(Gpu({.layer = true, .variables = {{name, value}}}), std::runtime_error);
    EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(),
                              join({"weft layer: ", name, ": ...", message})));
  }
}

} // namespace

} // namespace weft::test
