// Runs a job on a driver. run() does it all; the layer's tests make their own pipelines.
#pragma once

#include "tests/vulkan/harness/job.h"
#include "tests/vulkan/harness/resources.h"

namespace weft::test {

// A job's resources on a device. The job must outlive it.
class Session : public Resources {
public:
  Session(Gpu &gpu, const Job &job);

  Bindings bindings;
  VkPipelineShaderStageCreateInfo stage = {}; // the job's shader, specialized

  // For a fragment shader: a pipeline that draws it over the job's rectangle. The stages are the
  // harness's vertex shader and then `stage`.
  VkGraphicsPipelineCreateInfo graphics_info();
  VkPipeline graphics_pipeline(const VkGraphicsPipelineCreateInfo &info);

  Results dispatch(VkPipeline pipeline);
  Results draw(VkPipeline pipeline);
  // Binds the descriptors, lets `record` do the rest, and reads back.
  Results execute(VkPipelineBindPoint point, const std::function<void(VkCommandBuffer)> &record);

private:
  struct Attachment {
    uint32_t index; // a location, or an input attachment's index
    Image shape;
    GpuImage image;
  };

  GpuDescriptor descriptor_for(const Shader &shader, const Variable &variable, const Binding &at);
  void add_color(uint32_t location, Type type);
  void make_render_pass();

  const Job &job_;
  std::vector<VkSpecializationMapEntry> entries_;
  std::vector<uint32_t> values_;
  VkSpecializationInfo specialization_ = {};
  std::map<Binding, GpuDescriptor> descriptors_;
  std::map<Binding, GpuImage> storage_images_;

  std::vector<Attachment> colors_;
  std::vector<Attachment> inputs_;
  VkRenderPass pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
  std::array<VkPipelineShaderStageCreateInfo, 2> stages_ = {};
};

// `job` is a compute or fragment shader.
Results run(Gpu &gpu, const Job &job);

} // namespace weft::test
