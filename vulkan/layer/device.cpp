// Follows the lives of instances, devices and shader modules, and checks new images.
#include "vulkan/layer/device.h"

#include "vulkan/stage.h"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstdio>

namespace weft::layer {

namespace {

// The loader lists the layers in the create-info's chain, and each layer takes off its own link.
template <class LoaderInfo> auto take_link(const void *chain, VkStructureType type) {
  const LoaderInfo *info = vulkan::find_in_chain<LoaderInfo>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO)
    info = vulkan::find_in_chain<LoaderInfo>(info->pNext, type);
  return std::exchange(const_cast<LoaderInfo *>(info)->u.pLayerInfo, info->u.pLayerInfo->pNext);
}

std::optional<DescriptorSizes> descriptor_sizes(const Instance &instance, VkPhysicalDevice physical,
                                                const VkDeviceCreateInfo &info) {
  const std::span extensions(info.ppEnabledExtensionNames, info.enabledExtensionCount);
  if (instance.get_properties == nullptr ||
      std::ranges::count(extensions, std::string_view(VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME)) == 0)
    return std::nullopt;
  VkPhysicalDeviceDescriptorHeapPropertiesEXT heap = {};
  heap.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT;
  VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &heap, {}};
  instance.get_properties(physical, &all);
  return DescriptorSizes{static_cast<uint32_t>(heap.samplerDescriptorSize),
                         static_cast<uint32_t>(heap.imageDescriptorSize),
                         static_cast<uint32_t>(heap.bufferDescriptorSize)};
}

// 0 if the device has several sizes, or the instance cannot ask.
uint32_t only_subgroup_size(const Instance &instance, VkPhysicalDevice physical) {
  if (instance.get_properties == nullptr)
    return 0;
  VkPhysicalDeviceSubgroupSizeControlProperties range = {};
  range.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
  VkPhysicalDeviceSubgroupProperties subgroups = {};
  subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
  subgroups.pNext = &range;
  VkPhysicalDeviceProperties2 all = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups, {}};
  instance.get_properties(physical, &all);
  return range.minSubgroupSize == range.maxSubgroupSize && subgroups.subgroupSize >= 4
             ? subgroups.subgroupSize
             : 0;
}

} // namespace

// A program may destroy its device in a static destructor, so these two are never destroyed.
SharedMap<DispatchKey, Instance> &instances() {
  static auto &table = *new SharedMap<DispatchKey, Instance>;
  return table;
}

SharedMap<DispatchKey, Device> &devices() {
  static auto &table = *new SharedMap<DispatchKey, Device>;
  return table;
}

VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                         VkInstance *handle) {
  const VkLayerInstanceLink *const link = take_link<VkLayerInstanceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  Instance instance = {.next_address = link->pfnNextGetInstanceProcAddr};
  if (const VkResult result = WEFT_NEXT(instance, vkCreateInstance)(info, allocator, handle))
    return result;
  instance.handle = *handle;
  // Later, some loaders would answer with the top of the chain, which leads back here.
  instance.destroy = WEFT_NEXT(instance, vkDestroyInstance);
  instance.get_properties = WEFT_NEXT(instance, vkGetPhysicalDeviceProperties2);
  return enter_or_destroy(
      [&] {
        instance.settings = given_settings(*info);
        instances().add(dispatch_key(*handle), std::make_shared<Instance>(instance));
      },
      [&] { instance.destroy(*handle, allocator); });
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator) {
  if (handle == VK_NULL_HANDLE)
    return;
  instances().take(dispatch_key(handle))->destroy(handle, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkDevice *handle) {
  return guarded([&] {
    const auto instance = instances().find(dispatch_key(physical));
    Result<Translator> translator = attempt([&] {
      return Translator(read_settings(instance->settings), Features(*info),
                        descriptor_sizes(*instance, physical, *info),
                        only_subgroup_size(*instance, physical));
    });
    if (!translator) {
      std::fprintf(stderr, "weft layer: %s\n", translator.error().message().c_str());
      return VK_ERROR_INITIALIZATION_FAILED;
    }
    const VkLayerDeviceLink *const link = take_link<VkLayerDeviceCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    const std::shared_ptr<Device> device(new Device{
        .translator = *std::move(translator), .next_address = link->pfnNextGetDeviceProcAddr});

    const Instance below = {instance->handle, link->pfnNextGetInstanceProcAddr};
    if (const VkResult result = WEFT_NEXT(below, vkCreateDevice)(physical, info, allocator, handle))
      return result;
    device->handle = *handle;
    return enter_or_destroy([&] { devices().add(dispatch_key(*handle), device); },
                            [&] { WEFT_NEXT(*device, vkDestroyDevice)(*handle, allocator); });
  });
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator) {
  if (handle == VK_NULL_HANDLE)
    return;
  const auto device = devices().take(dispatch_key(handle));
  WEFT_NEXT(*device, vkDestroyDevice)(handle, allocator);
}

// The driver gets the module as it is, for the stages that Weft refuses.
VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkShaderModule *module) {
  const auto device = devices().find(dispatch_key(handle));
  if (const VkResult result =
          WEFT_NEXT(*device, vkCreateShaderModule)(handle, info, allocator, module))
    return result;
  const auto *const code = reinterpret_cast<const uint8_t *>(info->pCode);
  return enter_or_destroy(
      [&] {
        device->modules.add(*module,
                            std::make_shared<std::vector<uint8_t>>(code, code + info->codeSize));
      },
      [&] { WEFT_NEXT(*device, vkDestroyShaderModule)(handle, *module, allocator); });
}

// The entry goes first, because another thread may get the same handle as soon as it is free.
void destroy_module(VkDevice handle, VkShaderModule module,
                    const VkAllocationCallbacks *allocator) {
  const auto device = devices().find(dispatch_key(handle));
  device->modules.take(module);
  WEFT_NEXT(*device, vkDestroyShaderModule)(handle, module, allocator);
}

// A fetch from 2 by 2 texels reaches only four samples. A shader does not say how many its image
// has, so the image is what must be refused.
VkResult create_image(VkDevice handle, const VkImageCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkImage *image) {
  const auto device = devices().find(dispatch_key(handle));
  const Settings &settings = device->translator.settings;
  if (settings.target.rules.has(Lowering::multisample_fetch) &&
      info->samples > VK_SAMPLE_COUNT_4_BIT &&
      (info->usage & (VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT)) != 0) {
    std::fprintf(
        stderr,
        "weft layer: unsupported: the target cannot read an image of %d samples (limit: samples)\n",
        info->samples);
    if (settings.strict)
      return VK_ERROR_UNKNOWN;
  }
  return WEFT_NEXT(*device, vkCreateImage)(handle, info, allocator, image);
}

} // namespace weft::layer
