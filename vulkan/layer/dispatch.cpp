// The layer's face to the Vulkan loader: which functions it takes over.
#include "vulkan/layer/device.h"
#include "vulkan/layer/layouts.h"
#include "vulkan/layer/pipelines.h"

#include <vulkan/vk_layer.h>

namespace weft::layer {

namespace {

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_address(VkDevice handle, const char *name);

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};

// The first cast checks that the function has the signature of the one that it stands for.
#define HOOK(name, function)                                                                       \
  Hook { #name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##name>(function)) }

PFN_vkVoidFunction find_hook(std::initializer_list<Hook> hooks, std::string_view name) {
  for (const Hook &hook : hooks) {
    if (hook.name == name)
      return hook.function;
  }
  return nullptr;
}

// A function that the driver lacks stays missing.
PFN_vkVoidFunction in_front_of(PFN_vkVoidFunction next, std::string_view name) {
  const PFN_vkVoidFunction hook = find_hook(
      {HOOK(vkGetDeviceProcAddr, device_address), HOOK(vkDestroyDevice, destroy_device),
       HOOK(vkCreateShaderModule, create_module), HOOK(vkDestroyShaderModule, destroy_module),
       HOOK(vkCreateImage, create_image), HOOK(vkCreateDescriptorSetLayout, create_set_layout),
       HOOK(vkDestroyDescriptorSetLayout, destroy_set_layout),
       HOOK(vkCreatePipelineLayout, create_pipeline_layout),
       HOOK(vkDestroyPipelineLayout, destroy_pipeline_layout),
       HOOK(vkCreateGraphicsPipelines, create_graphics_pipelines),
       HOOK(vkCreateComputePipelines, create_compute_pipelines),
       HOOK(vkCreateRayTracingPipelinesKHR, create_ray_pipelines),
       HOOK(vkCreateRayTracingPipelinesNV, create_nv_ray_pipelines),
       HOOK(vkCreateShadersEXT, create_shaders)},
      name);
  return next != nullptr && hook != nullptr ? hook : next;
}

PFN_vkVoidFunction device_address(VkDevice handle, const char *name) {
  return in_front_of(devices().find(dispatch_key(handle))->next_address(handle, name), name);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_address(VkInstance handle, const char *name) {
  const PFN_vkVoidFunction hook = find_hook(
      {HOOK(vkGetInstanceProcAddr, instance_address), HOOK(vkCreateInstance, create_instance),
       HOOK(vkDestroyInstance, destroy_instance), HOOK(vkCreateDevice, create_device)},
      name);
  if (hook != nullptr || handle == VK_NULL_HANDLE)
    return hook;
  const auto instance = instances().find(dispatch_key(handle));
  return instance != nullptr ? in_front_of(instance->next_address(handle, name), name) : nullptr;
}

} // namespace

} // namespace weft::layer

[[gnu::visibility("default")]] VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
  constexpr uint32_t version = 2; // the first in which the loader asks through this structure
  if (interface->loaderLayerInterfaceVersion < version)
    return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = version;
  interface->pfnGetInstanceProcAddr = weft::layer::instance_address;
  interface->pfnGetDeviceProcAddr = weft::layer::device_address;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
