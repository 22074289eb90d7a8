// What the layer keeps for each instance and device.
#pragma once

#include "vulkan/layer/translate.h"

#include <memory>
#include <mutex>
#include <unordered_map>

namespace weft::layer {

// A map that threads share. An entry that was found stays alive while its finder holds it.
// One key can have several entries, because a driver may give equal objects the same handle.
template <class Key, class T> class SharedMap {
public:
  void add(Key key, std::shared_ptr<T> value) {
    const std::lock_guard lock(mutex_);
    entries_.emplace(key, std::move(value));
  }
  std::shared_ptr<T> find(Key key) const {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(key);
    return entry != entries_.end() ? entry->second : nullptr;
  }
  std::shared_ptr<T> take(Key key) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(key);
    return entry != entries_.end() ? std::move(entries_.extract(entry).mapped()) : nullptr;
  }

private:
  mutable std::mutex mutex_;
  std::unordered_multimap<Key, std::shared_ptr<T>> entries_;
};

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr next_address = nullptr;
  PFN_vkDestroyInstance destroy = nullptr;
  PFN_vkGetPhysicalDeviceProperties2 get_properties = nullptr;
  GivenSettings settings = {};
};

struct Device {
  Translator translator;
  VkDevice handle = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr next_address = nullptr;
  // The code of the application's modules, for as long as they live.
  SharedMap<VkShaderModule, const std::vector<uint8_t>> modules = {};
  SharedMap<VkDescriptorSetLayout, const SetLayout> set_layouts = {};
  SharedMap<VkPipelineLayout, const Layout> pipeline_layouts = {};
};

// The function of this name in the next layer, or in the driver.
#define WEFT_NEXT(owner, name)                                                                     \
  reinterpret_cast<PFN_##name>((owner).next_address((owner).handle, #name))

// A dispatchable handle starts with a pointer that it shares with the objects made from it.
using DispatchKey = const void *;
template <class Handle> DispatchKey dispatch_key(Handle handle) {
  return *reinterpret_cast<const DispatchKey *>(handle);
}

SharedMap<DispatchKey, Instance> &instances();
SharedMap<DispatchKey, Device> &devices();

// Runs the body of an entry point, so that no exception reaches the application.
template <class Work> VkResult guarded(Work &&work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc &) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

// Enters an object that was just made, or destroys it if there is no memory for the entry.
template <class Enter, class Destroy> VkResult enter_or_destroy(Enter &&enter, Destroy &&destroy) {
  const VkResult result = guarded([&] {
    enter();
    return VK_SUCCESS;
  });
  if (result != VK_SUCCESS)
    destroy();
  return result;
}

// The entry points that keep the tables above.
VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                               const VkAllocationCallbacks *allocator,
                                               VkInstance *handle);
VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance handle,
                                            const VkAllocationCallbacks *allocator);
VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical,
                                             const VkDeviceCreateInfo *info,
                                             const VkAllocationCallbacks *allocator,
                                             VkDevice *handle);
VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator);
VKAPI_ATTR VkResult VKAPI_CALL create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                             const VkAllocationCallbacks *allocator,
                                             VkShaderModule *module);
VKAPI_ATTR void VKAPI_CALL destroy_module(VkDevice handle, VkShaderModule module,
                                          const VkAllocationCallbacks *allocator);

// Refuses an image that the target's shaders could not read.
VKAPI_ATTR VkResult VKAPI_CALL create_image(VkDevice handle, const VkImageCreateInfo *info,
                                            const VkAllocationCallbacks *allocator, VkImage *image);

} // namespace weft::layer
