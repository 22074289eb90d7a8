// Binds what a job's shader declares, runs it, and reads the results back.
#include "tests/vulkan/harness/session.h"

#include "vulkan/stage.h"

#include <cstring>

namespace weft::test {

namespace {

constexpr uint32_t most_colors = 4;

// One triangle over the whole viewport.
constexpr std::string_view vertex_shader = R"(stage vertex
entry "harness"
var %index: input u32 builtin=vertex_index
var %position: output f32x4 builtin=position
function @main {
  %i: u32 = load %index
  %x: f32 = extract_dynamic f32x3(-1.0, 3.0, -1.0), %i
  %y: f32 = extract_dynamic f32x3(-1.0, -1.0, 3.0), %i
  %corner: f32x4 = construct %x, %y, 0.0, 1.0
  store %position, %corner
  return
}
)";

VkDescriptorType descriptor_type(Storage storage, Type type) {
  if (storage != Storage::descriptor)
    return storage == Storage::uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                       : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  if (type.is(Kind::sampler))
    return VK_DESCRIPTOR_TYPE_SAMPLER;
  const ImageType image = type.image();
  if (image.dim == Dim::subpass)
    return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
  if (image.dim == Dim::buffer)
    return image.storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                         : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  if (type.is(Kind::sampled_image))
    return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  return image.storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

} // namespace

Session::Session(Gpu &gpu, const Job &job) : Resources(gpu), job_(job) {
  for (const auto &[id, bits] : job.specializations) {
    entries_.push_back({id, static_cast<uint32_t>(values_.size() * sizeof bits), sizeof bits});
    values_.push_back(bits);
  }
  specialization_ = {static_cast<uint32_t>(entries_.size()), entries_.data(),
                     std::span(values_).size_bytes(), values_.data()};

  Context context;
  const Shader shader = read_job(context, job);
  stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
           .stage = vulkan::flag_of(shader.stage()),
           .module = module(job.words),
           .pName = "main",
           .pSpecializationInfo = &specialization_};
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    const Decorations &decorations = variable.decorations;
    if (pointer.storage() == Storage::output && decorations.has(Decoration::location))
      add_color(decorations.get(Decoration::location), shader.pointee(pointer));
    if (!decorations.has(Decoration::binding))
      continue;
    for (Binding at = {decorations.get(Decoration::set), decorations.get(Decoration::binding)};
         at.element == 0 || job.descriptors.contains(at); ++at.element)
      descriptors_[at] = descriptor_for(shader, variable, at);
  }
  bindings = bind(descriptors_);
}

GpuDescriptor Session::descriptor_for(const Shader &shader, const Variable &variable,
                                      const Binding &at) {
  const Type pointer = shader.type(variable.value);
  Type type = shader.pointee(pointer);
  if (type.is(Kind::array))
    type = shader.info(type).element;
  const Descriptor &given = job_.descriptors.at(at);
  GpuDescriptor made = {descriptor_type(pointer.storage(), type)};
  if (given.buffer) {
    made.buffer = buffer(*given.buffer,
                         VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    return made;
  }
  // A sampler of its own carries an image only to say whether its border is an integer.
  const bool integers = given.image && texel_kind(given.image->format) != Texel::float_;
  VkSamplerYcbcrConversion converts =
      given.image && given.sampler ? conversion(*given.image, *given.sampler) : VK_NULL_HANDLE;
  if (!type.is(Kind::image) && given.sampler)
    made.sampler = sampler(*given.sampler, integers, converts);
  if (type.is(Kind::sampler))
    return made;

  const Image &shape = *given.image;
  const ImageType declared = type.image();
  if (shape.null || shape.robust)
    gpu.require("VK_EXT_robustness2");
  if (shape.null)
    return made;
  if (declared.dim == Dim::buffer) {
    made.buffer = buffer(shape.bytes, VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                          VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT);
    made.texels = buffer_view(made.buffer, shape.format, declared.storage);
  } else if (declared.dim == Dim::subpass) {
    inputs_.push_back({variable.decorations.get(Decoration::input_attachment) + at.element, shape,
                       image(shape, false, VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT)});
    made.view = inputs_.back().image.view;
  } else if (declared.storage) {
    made.view =
        (storage_images_[at] = image(shape, declared.arrayed, VK_IMAGE_USAGE_STORAGE_BIT)).view;
  } else {
    made.view = image(shape, declared.arrayed, VK_IMAGE_USAGE_SAMPLED_BIT, converts).view;
  }
  return made;
}

void Session::add_color(uint32_t location, Type type) {
  Image shape = {.format = type.is_float()       ? TexelFormat::rgba32f
                           : type.is(Kind::sint) ? TexelFormat::rgba32i
                                                 : TexelFormat::rgba32ui,
                 .width = job_.size[0],
                 .height = job_.size[1]};
  shape.bytes.assign(shape.byte_count(), undefined_byte);
  colors_.push_back({location, shape, image(shape, false, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)});
}

void Session::make_render_pass() {
  std::vector<VkAttachmentDescription> descriptions;
  std::vector<VkImageView> views;
  const auto refer = [&](const std::vector<Attachment> &attachments) {
    std::vector<VkAttachmentReference> references(most_colors, {VK_ATTACHMENT_UNUSED});
    for (const Attachment &attachment : attachments) {
      references.at(attachment.index) = {static_cast<uint32_t>(views.size()),
                                         VK_IMAGE_LAYOUT_GENERAL};
      views.push_back(attachment.image.view);
      descriptions.push_back(
          {.format = attachment.image.format,
           .samples = static_cast<VkSampleCountFlagBits>(attachment.shape.samples),
           .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
           .finalLayout = VK_IMAGE_LAYOUT_GENERAL});
    }
    return references;
  };
  const std::vector<VkAttachmentReference> colors = refer(colors_);
  const std::vector<VkAttachmentReference> inputs = refer(inputs_);
  const VkSubpassDescription subpass = {.inputAttachmentCount = most_colors,
                                        .pInputAttachments = inputs.data(),
                                        .colorAttachmentCount = most_colors,
                                        .pColorAttachments = colors.data()};
  const auto count = static_cast<uint32_t>(views.size());
  pass_ = make(vkCreateRenderPass, vkDestroyRenderPass,
               {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, count, descriptions.data(),
                1, &subpass});
  framebuffer_ = make(vkCreateFramebuffer, vkDestroyFramebuffer,
                      {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_, count,
                       views.data(), job_.size[0], job_.size[1], 1});
}

VkGraphicsPipelineCreateInfo Session::graphics_info() {
  static constexpr VkPipelineVertexInputStateCreateInfo vertices = {
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  static constexpr VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  static constexpr VkPipelineViewportStateCreateInfo viewports = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .viewportCount = 1,
      .scissorCount = 1};
  static constexpr VkPipelineRasterizationStateCreateInfo rasterization = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  static constexpr VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  static constexpr VkPipelineDepthStencilStateCreateInfo depth = {
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  static constexpr VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  static constexpr VkPipelineDynamicStateCreateInfo dynamic = {
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 2, states};
  static constexpr VkPipelineColorBlendAttachmentState plain = {.colorWriteMask = 0xf};
  static constexpr VkPipelineColorBlendAttachmentState blends[most_colors] = {plain, plain, plain,
                                                                              plain};
  static constexpr VkPipelineColorBlendStateCreateInfo blending = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = most_colors,
      .pAttachments = blends};

  make_render_pass();
  stages_ = {{{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
               .stage = VK_SHADER_STAGE_VERTEX_BIT,
               .module = module(module_of(vertex_shader)),
               .pName = harness_entry},
              stage}};
  return {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
          .stageCount = 2,
          .pStages = stages_.data(),
          .pVertexInputState = &vertices,
          .pInputAssemblyState = &assembly,
          .pViewportState = &viewports,
          .pRasterizationState = &rasterization,
          .pMultisampleState = &samples,
          .pDepthStencilState = &depth,
          .pColorBlendState = &blending,
          .pDynamicState = &dynamic,
          .layout = bindings.layout,
          .renderPass = pass_};
}

VkPipeline Session::graphics_pipeline(const VkGraphicsPipelineCreateInfo &info) {
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return own(pipeline, vkDestroyPipeline);
}

Results Session::dispatch(VkPipeline pipeline) {
  return execute(VK_PIPELINE_BIND_POINT_COMPUTE, [&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, job_.size[0], job_.size[1], job_.size[2]);
  });
}

Results Session::draw(VkPipeline pipeline) {
  const VkRect2D area = {{0, 0}, {job_.size[0], job_.size[1]}};
  const VkViewport viewport = {
      0, 0, static_cast<float>(job_.size[0]), static_cast<float>(job_.size[1]), 0, 1};
  const VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_,
                                       framebuffer_, area};
  return execute(VK_PIPELINE_BIND_POINT_GRAPHICS, [&](VkCommandBuffer commands) {
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &area);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);
  });
}

Results Session::execute(VkPipelineBindPoint point,
                         const std::function<void(VkCommandBuffer)> &record) {
  submit([&](VkCommandBuffer commands) {
    bindings.record(commands, point);
    record(commands);
  });
  Results results = {job_.descriptors};
  for (const auto &[at, made] : descriptors_) {
    Descriptor &after = results.descriptors.at(at);
    if (made.buffer.handle != VK_NULL_HANDLE)
      (after.buffer ? *after.buffer : after.image->bytes)
          .assign(made.buffer.bytes.begin(), made.buffer.bytes.end());
    if (storage_images_.contains(at))
      after.image->bytes = download(storage_images_.at(at), *after.image);
  }
  for (const Attachment &color : colors_) {
    const std::vector<uint8_t> bytes = download(color.image, color.shape);
    std::vector<uint32_t> &words = results.colors[color.index];
    words.resize(bytes.size() / sizeof words[0]);
    std::memcpy(words.data(), bytes.data(), bytes.size());
  }
  return results;
}

Results run(Gpu &gpu, const Job &job) {
  Session session(gpu, job);
  if (session.stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT)
    return session.draw(session.graphics_pipeline(session.graphics_info()));
  return session.dispatch(session.compute_pipeline(session.stage, session.bindings.layout));
}

} // namespace weft::test
