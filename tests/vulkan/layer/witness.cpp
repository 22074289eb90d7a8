// Builds the witness shader and its create-infos, and reads what a run left.
#include "tests/vulkan/layer/witness.h"

#include "support/fail.h"
#include "tests/common/support.h"

#include <cstring>

namespace weft::test {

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

Job witness(std::string_view model) {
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

GpuOptions packing(std::map<std::string, std::string> variables) {
  variables.emplace("WEFT_PACKING", "16");
  return {.layer = true, .variables = variables};
}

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

} // namespace weft::test
