// Makes Vulkan's buffers, images and samplers from the interpreter's descriptions of them.
#pragma once

#include "tests/vulkan/harness/gpu.h"

#include <weft/eval.h>

#include <string_view>

namespace weft::test {

// SPIR-V for IR text, from its `stage` line on.
std::vector<uint32_t> module_of(std::string_view ir);

struct GpuBuffer {
  VkBuffer handle = VK_NULL_HANDLE;
  std::span<uint8_t> bytes = {}; // mapped and coherent
};

// It stays in the general layout.
struct GpuImage {
  VkImage handle = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
};

struct GpuDescriptor {
  VkDescriptorType type;
  GpuBuffer buffer = {};
  VkBufferView texels = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  VkSampler sampler = VK_NULL_HANDLE; // immutable, as a Y'CbCr conversion needs
};

struct Bindings {
  std::vector<VkDescriptorSetLayout> set_layouts;
  std::vector<VkDescriptorSet> sets;
  VkPipelineLayout layout = VK_NULL_HANDLE;

  void record(VkCommandBuffer commands, VkPipelineBindPoint point) const;
};

// Owns all that it makes. Its calls throw Lacking for what the driver cannot do.
class Resources {
public:
  explicit Resources(Gpu &gpu) : gpu(gpu) {}

  Gpu &gpu;

  template <class Handle, class Info>
  Handle make(VkResult (*create)(VkDevice, const Info *, const VkAllocationCallbacks *, Handle *),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks *),
              const std::type_identity_t<Info> &info) {
    Handle handle = VK_NULL_HANDLE;
    check(create(gpu.device, &info, nullptr, &handle));
    return own(handle, destroy);
  }
  template <class Handle>
  Handle own(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks *)) {
    cleanup_.add([device = gpu.device, handle, destroy] { destroy(device, handle, nullptr); });
    return handle;
  }

  // Records commands and waits for them. Barriers stand before and after.
  void submit(const std::function<void(VkCommandBuffer)> &record);

  VkShaderModule module(std::span<const uint32_t> words);
  GpuBuffer buffer(std::span<const uint8_t> bytes, VkBufferUsageFlags usage);
  VkBufferView buffer_view(const GpuBuffer &buffer, TexelFormat format, bool storage);
  // Null for a sampler without a conversion. The image's view and its sampler must both have it.
  VkSamplerYcbcrConversion conversion(const Image &image, const Sampler &sampler);
  VkSampler sampler(const Sampler &state, bool integers, VkSamplerYcbcrConversion conversion);
  GpuImage image(const Image &image, bool arrayed, VkImageUsageFlags usage,
                 VkSamplerYcbcrConversion conversion = VK_NULL_HANDLE);
  // `shape` is the image that `source` was made from.
  std::vector<uint8_t> download(const GpuImage &source, const Image &shape);
  // The elements of an array must all be there.
  Bindings bind(const std::map<eval::Binding, GpuDescriptor> &descriptors);
  VkPipeline compute_pipeline(const VkPipelineShaderStageCreateInfo &stage,
                              VkPipelineLayout layout);

private:
  VkDeviceMemory allocate(const VkMemoryRequirements &needs, VkMemoryPropertyFlags flags,
                          bool addressable);
  void bind_memory(VkImage handle, const Image &image);
  VkImage bare_image(const Image &image, VkImageUsageFlags usage);
  void transfer(VkImage handle, const Image &shape, const GpuBuffer &staging, bool upload);
  void transfer_samples(VkImage handle, const Image &shape, const GpuBuffer &staging, bool upload);

  Cleanup cleanup_;
};

} // namespace weft::test
