// Tests the C API: walking a shader, its options, and the calls that it refuses.
#include "tests/vulkan/api/api_session.h"

namespace weft::test {
namespace {

TEST(CApi, Walks) {
  Ready s;
  s.options.passes &= ~(WEFT_PASS_LEAVE_SSA | WEFT_PASS_ROBUST_BUFFERS);
  ASSERT_EQ(s.compile(), WEFT_SUCCESS);
  const WeftValue sample = s.find(WEFT_OP_TEX);
  const WeftValue load = s.find(WEFT_OP_LOAD_BUFFER);
  uint64_t bits = 0;
  EXPECT_TRUE(weft_constant(
      s.shader, weft_texture_source(s.shader, sample, WEFT_SOURCE_TEXTURE_INDEX), 0, &bits));
  EXPECT_EQ(bits, 3U); // after the three images of binding 0
  EXPECT_EQ(weft_texture_source(s.shader, load, WEFT_SOURCE_COORD), 0U);
  EXPECT_EQ(weft_attribute(s.shader, sample, WEFT_ATTRIBUTE_DIM), WEFT_DIM_2D);
  EXPECT_EQ(weft_attribute(s.shader, sample, WEFT_ATTRIBUTE_INDEX), 0U);
  const WeftInstruction it = weft_instruction(s.shader, sample);
  EXPECT_EQ(std::tuple(it.type.kind, it.type.width, it.type.components),
            std::tuple(WEFT_KIND_FLOAT, 32U, 4U));
  EXPECT_EQ(weft_operand(s.shader, sample, it.operand_count), 0U);
  EXPECT_FALSE(weft_constant(s.shader, sample, 0, &bits));

  const WeftValue exit = s.find(WEFT_OP_EXIT);
  EXPECT_EQ(weft_instruction(s.shader, exit).first_argument, 1U);
  EXPECT_EQ(weft_destination(s.shader, exit), s.find(WEFT_OP_END));
  EXPECT_EQ(weft_destination(s.shader, s.find(WEFT_OP_IF)), s.find(WEFT_OP_ELSE));
  EXPECT_TRUE(weft_mode(s.shader, WEFT_MODE_ORIGIN_UPPER_LEFT, nullptr));
  EXPECT_FALSE(weft_mode(s.shader, WEFT_MODE_FROZEN_DEFAULTS, nullptr));

  EXPECT_TRUE(weft_is_divergent(s.shader, load));
  ASSERT_EQ(weft_shader_analyze(s.shader, nullptr), WEFT_SUCCESS);
  EXPECT_FALSE(weft_is_divergent(s.shader, load));
  EXPECT_TRUE(weft_is_divergent(s.shader, s.find(WEFT_OP_PARAM)));
  EXPECT_EQ(weft_number(s.shader, exit), WEFT_NO_NUMBER);
  uint32_t operand = 9;
  const WeftValue product = weft_user(s.shader, load, 0, &operand);
  EXPECT_EQ(weft_user(s.shader, load, 1, nullptr), 0U);
  EXPECT_EQ(weft_number(s.shader, product), weft_number(s.shader, load) + 1);
  EXPECT_TRUE(weft_constant(s.shader, weft_operand(s.shader, product, 1 - operand), 0, &bits));
  EXPECT_EQ(bits, 0x3f000000U); // the specialization
}

TEST(CApi, GivesInformationAndPlaces) {
  Ready s;
  s.options.descriptors = WEFT_DESCRIPTORS_MEMORY;
  ASSERT_EQ(s.compile(), WEFT_SUCCESS);
  const WeftInfo *info = nullptr;
  ASSERT_EQ(weft_shader_info(s.shader, &info), WEFT_SUCCESS);
  ASSERT_EQ(std::tuple(info->input_count, info->output_count, info->system_value_count,
                       info->binding_count),
            std::tuple(1U, 1U, 1U, 2U));
  EXPECT_EQ(
      std::tuple(info->inputs[0].location, info->inputs[0].components, info->outputs[0].components),
      std::tuple(2U, 3U, 15U));
  EXPECT_EQ(info->system_values[0], WEFT_BUILT_IN_FRONT_FACING);
  EXPECT_EQ(info->bindings[1].type, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  EXPECT_EQ(info->bindings[0].uses, 1U << WEFT_USE_SAMPLE);

  // Three handles, a combined descriptor aligned to 8 bytes, and a buffer's aligned to 16.
  WeftPlace place = {};
  uint32_t offset = 0;
  ASSERT_TRUE(weft_layout_find(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 1, 4, &place));
  EXPECT_TRUE(
      weft_decoration(s.shader, info->bindings[1].variable, WEFT_DECORATION_OFFSET, &offset));
  EXPECT_EQ(std::pair(place.offset, offset), std::pair(32U, 32U));
  ASSERT_TRUE(weft_layout_find(s.layout, VK_SHADER_STAGE_VERTEX_BIT, 1, 1, &place));
  EXPECT_EQ(std::pair(place.slot, place.offset), std::pair(0U, 16U));
  EXPECT_FALSE(weft_layout_find(s.layout, VK_SHADER_STAGE_VERTEX_BIT, 1, 0, &place));
  EXPECT_FALSE(weft_layout_find(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 1, 2, &place));
}

TEST(CApi, GivesTransformFeedbackAndConstantData) {
  const std::vector<uint32_t> words = assemble(R"(
    OpCapability Shader
    OpCapability TransformFeedback
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %index %out %table
    OpExecutionMode %main Xfb
    OpDecorate %index BuiltIn VertexIndex
    OpDecorate %out Location 3
    OpDecorate %out XfbBuffer 1
    OpDecorate %out XfbStride 24
    OpDecorate %out Offset 8
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %u32 = OpTypeInt 32 0
    %u32x2 = OpTypeVector %u32 2
    %three = OpConstant %u32 3
    %nine = OpConstant %u32 9
    %Table = OpTypeArray %u32x2 %three
    %low = OpConstantComposite %u32x2 %three %three
    %mixed = OpConstantComposite %u32x2 %nine %three
    %rows = OpConstantComposite %Table %low %mixed %low
    %index_pointer = OpTypePointer Input %u32
    %out_pointer = OpTypePointer Output %u32x2
    %table_pointer = OpTypePointer Private %Table
    %row_pointer = OpTypePointer Private %u32x2
    %index = OpVariable %index_pointer Input
    %out = OpVariable %out_pointer Output
    %table = OpVariable %table_pointer Private %rows
    %main = OpFunction %void None %type
    %start = OpLabel
    %i = OpLoad %u32 %index
    %p = OpAccessChain %row_pointer %table %i
    %row = OpLoad %u32x2 %p
    OpStore %out %row
    OpReturn
    OpFunctionEnd)");
  Ready s;
  s.module.codeSize = 4 * words.size();
  s.module.pCode = words.data();
  s.stage.stage = VK_SHADER_STAGE_VERTEX_BIT;
  s.options.passes = 0;
  s.options.backend = true;
  ASSERT_EQ(s.compile(), WEFT_SUCCESS) << weft_context_error(s.context);
  const WeftInfo *info = nullptr;
  ASSERT_EQ(weft_shader_info(s.shader, &info), WEFT_SUCCESS);
  ASSERT_EQ(info->feedback_count, 2U);
  const WeftFeedback &y = info->feedback[1];
  EXPECT_EQ(std::tuple(y.location, y.component, y.captured, y.buffer, y.offset, y.stride),
            std::tuple(3U, 1U, true, 1U, 12U, 24U));
  EXPECT_EQ(std::vector(info->constant_data, info->constant_data + info->constant_data_size / 4),
            std::vector<uint32_t>({3, 3, 9, 3, 3, 3}));
}

TEST(CApi, ChoosesOptionalPassesByName) {
  Ready s;
  s.options.passes = 0;
  s.options.with_passes = "lower_interface,lower_memory";
  EXPECT_TRUE(passes_checks(s.text(), "load_input\nload_buffer\nnot: buffer_size"));
  s.options.passes = WEFT_PASS_ROBUST_BUFFERS;
  EXPECT_TRUE(passes_checks(s.text(), "buffer_size\nload_buffer"));
  s.options.skip_passes = "lower_interface";
  EXPECT_TRUE(passes_checks(s.text(), "load_buffer\nnot: load_input"));
  s.options.skip_passes = "lower_memory"; // which would drop the bounds checks
  EXPECT_TRUE(passes_checks(s.text(), "error ...ROBUST_BUFFERS needs"));
  s.options.skip_passes = "simplify";
  EXPECT_TRUE(passes_checks(s.text(), "error ...simplify is not optional"));
}

TEST(CApi, RunsTheWholeBackEndPipeline) {
  Ready s;
  s.options.passes = 0;
  s.options.descriptors = WEFT_DESCRIPTORS_KEEP;
  s.options.backend = true;
  EXPECT_TRUE(passes_checks(s.text(), "load_input\nload_buffer\nnot: buffer_size\nnot: deref"));
  s.options.passes = WEFT_PASS_ROBUST_BUFFERS;
  EXPECT_TRUE(passes_checks(s.text(), "buffer_size\nload_buffer"));
  s.options.descriptors = WEFT_DESCRIPTORS_MEMORY;
  EXPECT_TRUE(passes_checks(s.text(), "load_descriptor\nload_global"));
}

TEST(CApi, AsksTheDriverForDescriptors) {
  Ready s;
  s.options.descriptors = WEFT_DESCRIPTORS_CALLBACK;
  EXPECT_TRUE(passes_checks(
      s.text(), "my_slot 0u index1=1\ntex texture_handle=\nmy_slot 0u index1=4\nload_buffer"));
  int length = 0;
  const char *const name = weft_op_name(s.context, s.my_slot, &length);
  EXPECT_EQ(std::string(name, length), "my_slot");
  s.my_slot = WEFT_OP_FNEG;
  EXPECT_TRUE(passes_checks(s.text(), "error 1: ... fneg has attribute bits"));
  s.my_slot = WEFT_OP_LOOP;
  EXPECT_TRUE(passes_checks(s.text(), "error 1: ... neither arithmetic nor an intrinsic"));
  s.options.find_descriptor = [](void *, WeftBuilder *, const WeftDescriptorRequest *) {
    return 0U;
  };
  EXPECT_TRUE(passes_checks(s.text(), "error 2: ... no descriptor for set 1 binding 1"));
}

TEST(CApi, TakesRobustnessFromTheStage) {
  Ready s;
  EXPECT_TRUE(passes_checks(s.text(), "buffer_size"));
  VkPipelineRobustnessCreateInfo robustness = {};
  robustness.sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
  robustness.storageBuffers = robustness.uniformBuffers =
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  s.module.pNext = &robustness;
  EXPECT_TRUE(passes_checks(s.text(), "not: buffer_size"));
}

TEST(CApi, TakesTextureState) {
  Ready s(R"({"rules": ["srgb", "swizzle", "sampler_lod_bias", "ycbcr"]})");
  const CacheKey plain = s.key();
  VkImageViewCreateInfo view = {};
  view.format = VK_FORMAT_ASTC_5x4_SRGB_BLOCK;
  view.components.a = VK_COMPONENT_SWIZZLE_ZERO;
  VkSamplerCreateInfo sampler = {};
  sampler.mipLodBias = 1.5F;
  WeftTextureState state = {1, 1, WEFT_ALL_ELEMENTS, &view, &sampler, nullptr};
  s.options.texture_state_count = 1;
  s.options.texture_states = &state;
  EXPECT_TRUE(passes_checks(s.text(), "txb ... bias=1.5, ... applied=lod_bias|srgb|swizzle"));
  const CacheKey biased = s.key();
  sampler.mipLodBias = 0;
  EXPECT_EQ((std::set{plain, biased, s.key()}.size()), 3U);

  VkSamplerYcbcrConversionCreateInfo conversion = {};
  state = {1, 1, 0, nullptr, nullptr, &conversion};
  conversion.format = VK_FORMAT_G8_B8_R8_3PLANE_422_UNORM;
  EXPECT_TRUE(passes_checks(s.text(), "plane=2"));
  conversion.format = VK_FORMAT_G16_B16R16_2PLANE_444_UNORM;
  EXPECT_TRUE(passes_checks(s.text(), "plane=1\nnot: plane=2"));
  conversion.format = VK_FORMAT_R8_UINT;
  EXPECT_TRUE(passes_checks(s.text(), "error 2: ... cannot be converted"));
}

TEST(CApi, RefusesWhatBreaksTheRules) {
  static constexpr uint32_t only_kernel = 6;
  const std::pair<void (*)(Ready &), const char *> faults[] = {
      {[](Ready &s) { s.stage.pNext = nullptr; }, "1: the stage has no VkShaderModuleCreateInfo"},
      {[](Ready &s) { --s.module.codeSize; }, "1: ... multiple of 4"},
      {[](Ready &s) { s.stage.pName = "other"; }, "1: there is no such entry point"},
      {[](Ready &s) { s.stage.stage = VK_SHADER_STAGE_ALL_GRAPHICS; },
       "2: ... not one known stage"},
      {[](Ready &s) { s.entry.offset = 1; }, "1: ... lies outside the 4 bytes"},
      {[](Ready &s) { s.options.size = 8; }, "2: WeftOptions::size is 8"},
      {[](Ready &s) { s.options.passes = ~0U; }, "2: ... not known"},
      {[](Ready &s) { s.options.descriptors = WEFT_DESCRIPTORS_MAX_ENUM; }, "2: ... not known"},
      {[](Ready &s) { s.options.descriptors = WEFT_DESCRIPTORS_KEEP; },
       "1: WEFT_PASS_ROBUST_BUFFERS needs"},
      {[](Ready &s) { s.options.passes = WEFT_PASS_NULL_DESCRIPTORS; },
       "1: WEFT_PASS_NULL_DESCRIPTORS needs"},
      {[](Ready &s) { s.options.image_descriptor_size = 8; }, "1: ... all three descriptor sizes"},
      {[](Ready &s) { s.options.native_function_count = 1; }, "1: native_functions is null"},
      {[](Ready &s) { s.options.capabilities = &only_kernel, s.options.capability_count = 1; },
       "2: ... Shader"},
      {[](Ready &s) { weft_context_set_limit(s.context, "instructions", 9); },
       "3: ... more than 9 instructions"}};
  for (const auto &[spoil, message] : faults) {
    Ready s;
    spoil(s);
    EXPECT_TRUE(passes_checks(s.text(), std::string("error ") + message));
    EXPECT_EQ(s.shader, nullptr);
  }
  Ready s;
  WeftTarget *target = nullptr;
  EXPECT_EQ(weft_target_create(s.context, "v4d", &target), WEFT_ERROR_MALFORMED);
  EXPECT_EQ(weft_context_set_limit(s.context, "nestin", 1), WEFT_ERROR_MALFORMED);
  EXPECT_TRUE(passes_checks(weft_context_error(s.context), "did you mean \"nesting\""));
}

} // namespace
} // namespace weft::test
