// Hands the driver copies of the application's create-infos, with the translated stages in them.
#include "vulkan/layer/pipelines.h"

#include "vulkan/layer/chains.h"
#include "vulkan/layer/layouts.h"
#include "vulkan/stage.h"

#include <algorithm>

namespace weft::layer {

namespace {

using vulkan::find_in_chain;
using StageInfo = VkPipelineShaderStageCreateInfo;

VkShaderModuleCreateInfo module_info(const void *code, size_t bytes) {
  return {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, bytes,
          static_cast<const uint32_t *>(code)};
}

// The translated stages of one pipeline. Their modules live until the pipeline has been made.
class Stages {
public:
  Stages(Device &device, PipelineState state) : device_(device), state_(std::move(state)) {}
  Stages(const Stages &) = delete;
  Stages &operator=(const Stages &) = delete;
  ~Stages() {
    for (VkShaderModule module : modules_)
      WEFT_NEXT(device_, vkDestroyShaderModule)(device_.handle, module, nullptr);
  }

  // Anything but success means that the pipeline is not to be made.
  VkResult result() const { return result_; }

  // `are_complete` says that these are all the stages of a graphics pipeline.
  const StageInfo *translate(const StageInfo *stages, uint32_t count, bool are_complete) {
    stages_.assign(stages, stages + count);
    modules_.reserve(count);
    std::vector<StageSource> sources;
    std::vector<const void *> chains(count);
    for (uint32_t i = 0; i < count; ++i)
      sources.push_back(source_of(stages[i], chains[i]));
    if (result_ != VK_SUCCESS)
      return stages;
    std::vector<std::vector<uint32_t>> modules;
    if (are_complete)
      modules = device_.translator.translate_together(sources);
    for (uint32_t i = 0; i < count; ++i) {
      const std::vector<uint32_t> words =
          are_complete ? std::move(modules[i]) : device_.translator.translate(sources[i]);
      if (words.empty()) {
        note_refusal();
        continue;
      }
      stages_[i].pNext = chains[i];
      replace_module(stages_[i], words);
    }
    return stages_.data();
  }

  void refuse(const StageInfo *stages, uint32_t count, const char *reason) {
    for (const StageInfo &stage : std::span(stages, count)) {
      device_.translator.translate(
          {stage.stage, stage.pName, stage.pSpecializationInfo, {}, reason});
      note_refusal();
    }
  }

private:
  // `chain` gets the stage's chain without its module, which some drivers take over the stage's
  // own.
  StageSource source_of(const StageInfo &stage, const void *&chain) {
    StageSource source = {stage.stage, stage.pName, stage.pSpecializationInfo};
    source.pipeline = state_;
    source.next = stage.pNext;
    const auto module = device_.modules.find(stage.module);
    const std::optional<const void *> rest =
        chains_.without(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    chain = rest.value_or(nullptr);
    if (!rest) {
      source.unreachable = "the layer does not know a structure in the stage's chain";
    } else if (module != nullptr) { // the application keeps it until the call returns
      source.module = module_info(module->data(), module->size());
    } else if (const auto *const chained = find_in_chain<VkShaderModuleCreateInfo>(
                   stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
      source.module = *chained;
    } else {
      // An identifier would find untranslated code in the driver's cache. This answer makes the
      // application come back with the code.
      result_ = VK_PIPELINE_COMPILE_REQUIRED;
    }
    return source;
  }

  void note_refusal() {
    if (device_.translator.settings.strict)
      result_ = VK_ERROR_UNKNOWN;
  }

  void replace_module(StageInfo &stage, std::span<const uint32_t> words) {
    const VkShaderModuleCreateInfo info = module_info(words.data(), words.size_bytes());
    const VkResult made =
        WEFT_NEXT(device_, vkCreateShaderModule)(device_.handle, &info, nullptr, &stage.module);
    if (made == VK_SUCCESS)
      modules_.push_back(stage.module);
    else
      result_ = made;
    stage.pSpecializationInfo = nullptr;
  }

  Device &device_;
  PipelineState state_;
  std::vector<StageInfo> stages_;
  std::vector<VkShaderModule> modules_;
  ChainEditor chains_;
  VkResult result_ = VK_SUCCESS;
};

template <class Info> VkPipelineCreateFlags2 flags_of(const Info &info) {
  return vulkan::pipeline_flags_of(info.flags, info.pNext);
}

template <class Info> PipelineState state_of(const Device &device, const Info &info) {
  return {device.pipeline_layouts.find(info.layout), flags_of(info), info.pNext};
}

PipelineState state_of(const Device &device, const VkShaderCreateInfoEXT &info) {
  const bool uses_heaps = (info.flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT) != 0;
  const bool is_64bit = (info.flags & VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT) != 0;
  return {uses_heaps ? nullptr
                     : make_layout(device, {info.pSetLayouts, info.setLayoutCount},
                                   {info.pPushConstantRanges, info.pushConstantRangeCount}),
          is_64bit ? VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT : 0};
}

// A library's stages, and those that join a library's, must fit stages that are compiled apart.
bool is_complete(const VkGraphicsPipelineCreateInfo &info) {
  const auto *const linked = find_in_chain<VkPipelineLibraryCreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  return (flags_of(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) == 0 &&
         (linked == nullptr || linked->libraryCount == 0);
}

// The layer does not follow render passes, so it knows the views only of dynamic rendering.
PipelineState state_of(const Device &device, const VkGraphicsPipelineCreateInfo &info) {
  PipelineState state = state_of<VkGraphicsPipelineCreateInfo>(device, info);
  if (info.renderPass == VK_NULL_HANDLE && is_complete(info)) {
    const auto *const rendering = find_in_chain<VkPipelineRenderingCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    state.view_mask = rendering != nullptr ? rendering->viewMask : 0;
  }
  return state;
}

// Without either subset that has shaders, `pStages` is ignored and may point anywhere.
bool has_stages(const VkGraphicsPipelineCreateInfo &info) {
  if (const auto *const subsets = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT))
    return (subsets->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)) != 0;
  return is_complete(info);
}

// The stages to hand down in place of those of a pipeline with this chain.
const StageInfo *replaced(Stages &stages, const void *chain, const StageInfo *given, uint32_t count,
                          bool are_complete = false) {
  const auto *const binaries =
      find_in_chain<VkPipelineBinaryInfoKHR>(chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
  if (binaries == nullptr || binaries->binaryCount == 0)
    return stages.translate(given, count, are_complete);
  stages.refuse(given, count, "the pipeline is made from the driver's own binaries");
  return given;
}

template <class RayInfo> void replace_stages(Stages &stages, RayInfo &info) {
  info.pStages = replaced(stages, info.pNext, info.pStages, info.stageCount);
}

void replace_stages(Stages &stages, VkComputePipelineCreateInfo &info) {
  info.stage = *replaced(stages, info.pNext, &info.stage, 1);
}

void replace_stages(Stages &stages, VkGraphicsPipelineCreateInfo &info) {
  if (!has_stages(info))
    return;
  const auto *const groups = find_in_chain<VkGraphicsPipelineShaderGroupsCreateInfoNV>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV);
  if (groups == nullptr || groups->groupCount == 0) {
    info.pStages = replaced(stages, info.pNext, info.pStages, info.stageCount, is_complete(info));
    return;
  }
  for (const VkGraphicsShaderGroupCreateInfoNV &group :
       std::span(groups->pGroups, groups->groupCount))
    stages.refuse(group.pStages, group.stageCount,
                  "the layer does not translate VK_NV_device_generated_commands' shader groups");
}

// Clears a pipeline's derivative flag, which is only a hint. False if its chain cannot be copied.
template <class Info>
bool make_independent(Info &info, ChainEditor &chains, VkPipelineCreateFlags2CreateInfo &flags) {
  const auto *const given = find_in_chain<VkPipelineCreateFlags2CreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
  info.flags &= ~VK_PIPELINE_CREATE_DERIVATIVE_BIT;
  if (given == nullptr)
    return true;
  const std::optional<const void *> rest = chains.without(info.pNext, given->sType);
  if (rest) {
    flags = {given->sType, *rest, given->flags & ~VK_PIPELINE_CREATE_2_DERIVATIVE_BIT};
    info.pNext = &flags;
  }
  return rest.has_value();
}

// Makes the pipelines one at a time, so that a refused stage fails only its own.
template <class Info, class Create>
VkResult create_each(VkDevice handle, std::span<const Info> infos, VkPipeline *pipelines,
                     Create &&create) {
  const auto device = devices().find(dispatch_key(handle));
  std::fill_n(pipelines, infos.size(), VK_NULL_HANDLE);
  VkResult overall = VK_SUCCESS;
  for (size_t i = 0; i < infos.size(); ++i) {
    Info info = infos[i];
    const VkResult result = guarded([&] {
      ChainEditor chains;
      VkPipelineCreateFlags2CreateInfo flags = {};
      if ((flags_of(info) & VK_PIPELINE_CREATE_DERIVATIVE_BIT) != 0 &&
          info.basePipelineIndex >= 0) {
        info.basePipelineHandle = pipelines[std::exchange(info.basePipelineIndex, -1)];
        // Vulkan has every pipeline attempted, also one whose base was not made.
        if (info.basePipelineHandle == VK_NULL_HANDLE && !make_independent(info, chains, flags))
          return overall; // it fails as its base did
      }
      Stages stages(*device, state_of(*device, info));
      replace_stages(stages, info);
      return stages.result() != VK_SUCCESS ? stages.result() : create(*device, info, pipelines[i]);
    });
    if (result == VK_SUCCESS)
      continue;
    if (overall >= VK_SUCCESS) // the first error wins, also over VK_PIPELINE_COMPILE_REQUIRED
      overall = result;
    if ((flags_of(info) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0)
      break;
  }
  return overall;
}

} // namespace

VkResult create_graphics_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo *infos,
                                   const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
  return create_each(handle, std::span(infos, count), pipelines,
                     [&](Device &device, const auto &info, VkPipeline &made) {
                       return WEFT_NEXT(device, vkCreateGraphicsPipelines)(handle, cache, 1, &info,
                                                                           allocator, &made);
                     });
}

VkResult create_compute_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
  return create_each(handle, std::span(infos, count), pipelines,
                     [&](Device &device, const auto &info, VkPipeline &made) {
                       return WEFT_NEXT(device, vkCreateComputePipelines)(handle, cache, 1, &info,
                                                                          allocator, &made);
                     });
}

// The translated stages do not outlive the call, so the work is never deferred.
VkResult create_ray_pipelines(VkDevice handle, VkDeferredOperationKHR deferred,
                              VkPipelineCache cache, uint32_t count,
                              const VkRayTracingPipelineCreateInfoKHR *infos,
                              const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
  const VkResult result =
      create_each(handle, std::span(infos, count), pipelines,
                  [&](Device &device, const auto &info, VkPipeline &made) {
                    return WEFT_NEXT(device, vkCreateRayTracingPipelinesKHR)(
                        handle, VK_NULL_HANDLE, cache, 1, &info, allocator, &made);
                  });
  return result == VK_SUCCESS && deferred != VK_NULL_HANDLE ? VK_OPERATION_NOT_DEFERRED_KHR
                                                            : result;
}

VkResult create_nv_ray_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                 const VkRayTracingPipelineCreateInfoNV *infos,
                                 const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
  return create_each(handle, std::span(infos, count), pipelines,
                     [&](Device &device, const auto &info, VkPipeline &made) {
                       return WEFT_NEXT(device, vkCreateRayTracingPipelinesNV)(
                           handle, cache, 1, &info, allocator, &made);
                     });
}

// Shaders of one call may be linked, so they are made together, or not at all.
VkResult create_shaders(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                        const VkAllocationCallbacks *allocator, VkShaderEXT *shaders) {
  std::fill_n(shaders, count, VK_NULL_HANDLE);
  return guarded([&] {
    const auto device = devices().find(dispatch_key(handle));
    std::vector<VkShaderCreateInfoEXT> copies(infos, infos + count);
    std::vector<std::vector<uint32_t>> modules;
    VkResult result = VK_SUCCESS;
    for (VkShaderCreateInfoEXT &info : copies) {
      const bool binary = info.codeType != VK_SHADER_CODE_TYPE_SPIRV_EXT;
      const std::vector<uint32_t> &words = modules.emplace_back(device->translator.translate(
          {info.stage, binary ? nullptr : info.pName, info.pSpecializationInfo,
           module_info(info.pCode, info.codeSize),
           binary ? "the shader is the driver's own binary" : nullptr, state_of(*device, info),
           info.pNext}));
      if (!words.empty()) {
        info.pCode = words.data();
        info.codeSize = std::span(words).size_bytes();
        info.pSpecializationInfo = nullptr;
      } else if (device->translator.settings.strict) {
        result = binary ? VK_INCOMPATIBLE_SHADER_BINARY_EXT : VK_ERROR_INITIALIZATION_FAILED;
      }
    }
    if (result != VK_SUCCESS)
      return result;
    return WEFT_NEXT(*device, vkCreateShadersEXT)(handle, count, copies.data(), allocator, shaders);
  });
}

} // namespace weft::layer
