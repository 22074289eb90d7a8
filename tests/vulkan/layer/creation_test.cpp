// Tests that the layer translates a stage, however the program makes it.
#include "support/fail.h"
#include "tests/common/support.h"
#include "tests/vulkan/harness/skipping.h"
#include "tests/vulkan/layer/witness.h"

#include <algorithm>
#include <thread>

namespace weft::test {

namespace {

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
} // namespace

} // namespace weft::test
