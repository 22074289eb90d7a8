// Memory, buffers, images and samplers, and the copies between them.
#include "tests/vulkan/harness/resources.h"

#include "eval/sampler/format.h"
#include "support/fail.h"
#include "vulkan/formats.h"

#include <weft/ir.h>
#include <weft/spirv_writer.h>

#include <algorithm>

namespace weft::test {

namespace {

using vulkan::vulkan_format;

VkImageAspectFlags aspect_of(TexelFormat format) {
  if (format == TexelFormat::s8)
    return VK_IMAGE_ASPECT_STENCIL_BIT;
  return name_of(format).starts_with('d') ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkImageSubresourceRange whole(const Image &image) {
  return {aspect_of(image.format), 0, image.levels, 0, image.layers};
}

VkComponentMapping mapping_of(const Image &image) {
  constexpr VkComponentSwizzle channels[] = {VK_COMPONENT_SWIZZLE_R,    VK_COMPONENT_SWIZZLE_G,
                                             VK_COMPONENT_SWIZZLE_B,    VK_COMPONENT_SWIZZLE_A,
                                             VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE};
  const auto channel = [&](size_t i) { return channels[static_cast<size_t>(image.swizzle[i])]; };
  return {channel(0), channel(1), channel(2), channel(3)};
}

VkImageViewType view_type(Dim dim, bool arrayed) {
  switch (dim) {
  case Dim::_1d:
    return arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  case Dim::_3d:
    return VK_IMAGE_VIEW_TYPE_3D;
  case Dim::cube:
    return arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  default:
    return arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
}

// A region for each plane and level, laid out as Image::bytes is.
std::vector<VkBufferImageCopy> regions_of(const Image &image) {
  const uint32_t planes = plane_count(image.format);
  std::vector<VkBufferImageCopy> regions;
  for (uint32_t plane = 0; plane < planes; ++plane) {
    for (uint32_t level = 0; level < image.levels; ++level) {
      const auto [width, height, depth] = image.extent(level, plane);
      regions.push_back(
          {.bufferOffset = sampling::byte_offset(image, {.level = level, .plane = plane}),
           .imageSubresource = {planes > 1
                                    ? VkImageAspectFlags{VK_IMAGE_ASPECT_PLANE_0_BIT} << plane
                                    : aspect_of(image.format),
                                level, 0, image.layers},
           .imageExtent = {width, height, depth}});
    }
  }
  return regions;
}

// The unsigned format whose texels are as large.
TexelFormat bits_format(const Image &image) {
  constexpr TexelFormat by_size[] = {TexelFormat::r8ui, TexelFormat::r16ui, TexelFormat::r32ui,
                                     TexelFormat::rg32ui, TexelFormat::rgba32ui};
  return by_size[std::countr_zero(image.byte_count() / image.texel_count())];
}

// Copies each sample of a multisampled image from or to its place in a texel buffer.
std::string sample_copier(const Image &image, bool upload) {
  const std::string format = join({"format=", name_of(bits_format(image))});
  const std::string in_image = " dim=2d arrayed multisampled texel=uint " + format + "\n";
  const std::string in_buffer = " dim=buffer texel=uint " + format + "\n";
  return join({"stage compute\nentry \"",
               harness_entry,
               "\"\n",
               "mode workgroup_size_x=",
               image.samples,
               "\n",
               "mode workgroup_size_y=1\nmode workgroup_size_z=1\n",
               "var %image: descriptor image<2d, u32, arrayed, multisampled, storage, ",
               format,
               "> set=0 binding=0\n",
               "var %buffer: descriptor image<buffer, u32, storage, ",
               format,
               "> set=0 binding=1\n",
               "var %group: input u32x3 builtin=workgroup_id\n",
               "var %lane: input u32 builtin=local_invocation_index\n",
               "function @main {\n",
               "%at: u32x3 = load %group\n",
               "%sample: u32 = load %lane\n",
               "%where: f32x3 = u2f %at\n",
               "%flat: f32 = fdot %where, f32x3(",
               image.samples,
               ".0, ",
               image.samples * image.width,
               ".0, ",
               image.samples * image.width * image.height,
               ".0)\n",
               "%first: u32 = f2u %flat\n",
               "%index: u32 = iadd %first, %sample\n",
               "%texel: u32x4 = image_deref_load ",
               upload ? "%buffer, %index, 0, 0" + in_buffer : "%image, %at, %sample, 0" + in_image,
               "image_deref_store ",
               upload ? "%image, %at, %sample, 0, %texel" + in_image
                      : "%buffer, %index, 0, 0, %texel" + in_buffer,
               "return\n}\n"});
}

void barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier all = {
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all,
                       0, nullptr, 0, nullptr);
}

constexpr VkBufferUsageFlags staging_usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                             VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                             VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;

} // namespace

std::vector<uint32_t> module_of(std::string_view ir) {
  Context context;
  const Vec<uint32_t> words = *write_spirv(*parse(context, join({"weft 1\n", ir})));
  return {words.begin(), words.end()};
}

void Resources::submit(const std::function<void(VkCommandBuffer)> &record) {
  const VkCommandBufferAllocateInfo wanted = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = make(vkCreateCommandPool, vkDestroyCommandPool,
                          {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}),
      .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(gpu.device, &wanted, &commands));
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  barrier(commands);
  record(commands);
  barrier(commands);
  check(vkEndCommandBuffer(commands));
  const VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  check(vkQueueSubmit(gpu.queue, 1, &work, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(gpu.queue));
}

VkShaderModule Resources::module(std::span<const uint32_t> words) {
  gpu.require_capabilities(words);
  return make(
      vkCreateShaderModule, vkDestroyShaderModule,
      {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size_bytes(), words.data()});
}

VkDeviceMemory Resources::allocate(const VkMemoryRequirements &needs, VkMemoryPropertyFlags flags,
                                   bool addressable) {
  VkPhysicalDeviceMemoryProperties offered = {};
  vkGetPhysicalDeviceMemoryProperties(gpu.physical, &offered);
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (offered.memoryTypes[type].propertyFlags & flags) != flags)
    ++type;
  const VkMemoryAllocateFlagsInfo address = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                             VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return make(
      vkAllocateMemory, vkFreeMemory,
      {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, addressable ? &address : nullptr, needs.size, type});
}

GpuBuffer Resources::buffer(std::span<const uint8_t> bytes, VkBufferUsageFlags usage) {
  VkBuffer handle =
      make(vkCreateBuffer, vkDestroyBuffer,
           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes.size(), .usage = usage});
  VkMemoryRequirements needs = {};
  vkGetBufferMemoryRequirements(gpu.device, handle, &needs);
  VkDeviceMemory memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
               (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0);
  check(vkBindBufferMemory(gpu.device, handle, memory, 0));
  void *mapped = nullptr;
  check(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  std::ranges::copy(bytes, static_cast<uint8_t *>(mapped));
  return {handle, {static_cast<uint8_t *>(mapped), bytes.size()}};
}

VkBufferView Resources::buffer_view(const GpuBuffer &buffer, TexelFormat format, bool storage) {
  VkFormatProperties offered = {};
  vkGetPhysicalDeviceFormatProperties(gpu.physical, vulkan_format(format), &offered);
  if ((offered.bufferFeatures & (storage ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                         : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT)) == 0)
    throw Lacking{join({"texel buffers of ", name_of(format)})};
  return make(vkCreateBufferView, vkDestroyBufferView,
              {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
               .buffer = buffer.handle,
               .format = vulkan_format(format),
               .range = VK_WHOLE_SIZE});
}

// The sampler's enumerations are in Vulkan's order.
VkSamplerYcbcrConversion Resources::conversion(const Image &image, const Sampler &sampler) {
  if (!sampler.conversion)
    return VK_NULL_HANDLE;
  gpu.require("samplerYcbcrConversion");
  const SamplerConversion &state = *sampler.conversion;
  VkFormatFeatureFlags needs = 0;
  for (const bool midpoint : state.midpoint)
    needs |= midpoint ? VK_FORMAT_FEATURE_MIDPOINT_CHROMA_SAMPLES_BIT
                      : VK_FORMAT_FEATURE_COSITED_CHROMA_SAMPLES_BIT;
  if (state.chroma_filter == SamplerFilter::linear)
    needs |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER_BIT;
  if (state.explicit_reconstruction)
    needs |=
        VK_FORMAT_FEATURE_SAMPLED_IMAGE_YCBCR_CONVERSION_CHROMA_RECONSTRUCTION_EXPLICIT_FORCEABLE_BIT;
  VkFormatProperties offered = {};
  vkGetPhysicalDeviceFormatProperties(gpu.physical, vulkan_format(image.format), &offered);
  if ((offered.optimalTilingFeatures & needs) != needs)
    throw Lacking{join({"this Y'CbCr conversion of ", name_of(image.format)})};
  return make(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion,
              {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO,
               .format = vulkan_format(image.format),
               .ycbcrModel = static_cast<VkSamplerYcbcrModelConversion>(state.model),
               .ycbcrRange = static_cast<VkSamplerYcbcrRange>(state.narrow_range),
               .components = mapping_of(image),
               .xChromaOffset = static_cast<VkChromaLocation>(state.midpoint[0]),
               .yChromaOffset = static_cast<VkChromaLocation>(state.midpoint[1]),
               .chromaFilter = static_cast<VkFilter>(state.chroma_filter),
               .forceExplicitReconstruction = state.explicit_reconstruction});
}

VkSampler Resources::sampler(const Sampler &state, bool integers,
                             VkSamplerYcbcrConversion conversion) {
  const VkSamplerYcbcrConversionInfo converts = {VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO,
                                                 nullptr, conversion};
  return make(vkCreateSampler, vkDestroySampler,
              {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
               .pNext = conversion != VK_NULL_HANDLE ? &converts : nullptr,
               .magFilter = static_cast<VkFilter>(state.mag_filter),
               .minFilter = static_cast<VkFilter>(state.min_filter),
               .mipmapMode = static_cast<VkSamplerMipmapMode>(state.mip_filter),
               .addressModeU = static_cast<VkSamplerAddressMode>(state.wrap[0]),
               .addressModeV = static_cast<VkSamplerAddressMode>(state.wrap[1]),
               .addressModeW = static_cast<VkSamplerAddressMode>(state.wrap[2]),
               .mipLodBias = state.lod_bias,
               .compareEnable = state.compare.has_value(),
               .compareOp = static_cast<VkCompareOp>(state.compare.value_or(CompareOp::never)),
               .minLod = state.min_lod,
               .maxLod = state.max_lod,
               .borderColor = static_cast<VkBorderColor>(2 * static_cast<int>(state.border) +
                                                         (integers ? 1 : 0)),
               .unnormalizedCoordinates = state.unnormalized});
}

// The harness's images are far smaller than a sparse block, so all is resident or nothing.
void Resources::bind_memory(VkImage handle, const Image &image) {
  VkMemoryRequirements needs = {};
  vkGetImageMemoryRequirements(gpu.device, handle, &needs);
  if (image.non_resident.empty())
    return check(vkBindImageMemory(gpu.device, handle, allocate(needs, 0, false), 0));
  if (image.non_resident[0])
    return;
  const VkSparseMemoryBind all = {.size = needs.size, .memory = allocate(needs, 0, false)};
  const VkSparseImageOpaqueMemoryBindInfo opaque = {handle, 1, &all};
  const VkBindSparseInfo info = {.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                                 .imageOpaqueBindCount = 1,
                                 .pImageOpaqueBinds = &opaque};
  check(vkQueueBindSparse(gpu.queue, 1, &info, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(gpu.queue));
}

VkImage Resources::bare_image(const Image &image, VkImageUsageFlags usage) {
  VkImageCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = image.dim == Dim::cube ? VkFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT}
                                      : VkImageCreateFlags{},
      .imageType = image.dim == Dim::_1d   ? VK_IMAGE_TYPE_1D
                   : image.dim == Dim::_3d ? VK_IMAGE_TYPE_3D
                                           : VK_IMAGE_TYPE_2D,
      .format = vulkan_format(image.format),
      .extent = {image.width, image.height, image.depth},
      .mipLevels = image.levels,
      .arrayLayers = image.layers,
      .samples = static_cast<VkSampleCountFlagBits>(image.samples),
      .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  if (image.samples > 1) {
    info.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  }
  if (!image.non_resident.empty()) {
    gpu.require("sparseResidencyImage2D");
    info.flags |= VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT;
  }
  VkImageFormatProperties offered = {};
  if (vkGetPhysicalDeviceImageFormatProperties(gpu.physical, info.format, info.imageType,
                                               info.tiling, info.usage, info.flags,
                                               &offered) != VK_SUCCESS ||
      (offered.sampleCounts & info.samples) == 0)
    throw Lacking{join({"this kind of ", name_of(image.dim), " image of ", name_of(image.format)})};
  VkImage handle = make(vkCreateImage, vkDestroyImage, info);
  bind_memory(handle, image);

  const VkImageMemoryBarrier to_general = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                           .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                           .image = handle,
                                           .subresourceRange = whole(image)};
  submit([&](VkCommandBuffer commands) {
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &to_general);
  });
  return handle;
}

GpuImage Resources::image(const Image &image, bool arrayed, VkImageUsageFlags usage,
                          VkSamplerYcbcrConversion conversion) {
  VkImage handle = bare_image(image, usage);
  transfer(handle, image, buffer(image.bytes, staging_usage), true);
  const VkSamplerYcbcrConversionInfo converts = {VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO,
                                                 nullptr, conversion};
  const bool converted = conversion != VK_NULL_HANDLE;
  return {handle,
          make(vkCreateImageView, vkDestroyImageView,
               {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                .pNext = converted ? &converts : nullptr,
                .image = handle,
                .viewType = view_type(image.dim, arrayed),
                .format = vulkan_format(image.format),
                .components = converted ? VkComponentMapping{} : mapping_of(image),
                .subresourceRange = whole(image)}),
          vulkan_format(image.format)};
}

std::vector<uint8_t> Resources::download(const GpuImage &source, const Image &shape) {
  const GpuBuffer staging = buffer(shape.bytes, staging_usage);
  transfer(source.handle, shape, staging, false);
  return {staging.bytes.begin(), staging.bytes.end()};
}

void Resources::transfer(VkImage handle, const Image &shape, const GpuBuffer &staging,
                         bool upload) {
  if (shape.samples > 1)
    return transfer_samples(handle, shape, staging, upload);
  const std::vector<VkBufferImageCopy> regions = regions_of(shape);
  const auto count = static_cast<uint32_t>(regions.size());
  submit([&](VkCommandBuffer commands) {
    if (upload)
      vkCmdCopyBufferToImage(commands, staging.handle, handle, VK_IMAGE_LAYOUT_GENERAL, count,
                             regions.data());
    else
      vkCmdCopyImageToBuffer(commands, handle, VK_IMAGE_LAYOUT_GENERAL, staging.handle, count,
                             regions.data());
  });
}

// Vulkan copies no multisampled image from or to a buffer, so a shader does.
void Resources::transfer_samples(VkImage handle, const Image &shape, const GpuBuffer &staging,
                                 bool upload) {
  const TexelFormat format = bits_format(shape);
  VkImageView view = make(vkCreateImageView, vkDestroyImageView,
                          {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                           .image = handle,
                           .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                           .format = vulkan_format(format),
                           .subresourceRange = whole(shape)});
  const Bindings bound = bind({{{0, 0}, {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view}},
                               {{0, 1},
                                {.type = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                                 .texels = buffer_view(staging, format, true)}}});
  VkPipeline pipeline =
      compute_pipeline({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                        .module = module(module_of(sample_copier(shape, upload))),
                        .pName = harness_entry},
                       bound.layout);
  submit([&](VkCommandBuffer commands) {
    bound.record(commands, VK_PIPELINE_BIND_POINT_COMPUTE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, shape.width, shape.height, shape.layers);
  });
}

} // namespace weft::test
