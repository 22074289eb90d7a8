// The C API and the pipeline cache.
#include "tests/support/support.h"

#include <weft/cache.h>
#include <weft/weft.h>

#include <set>
#include <sstream>

namespace weft::test {
namespace {

// out = texture(map, uv) * (gl_FrontFacing ? data.x * scale : scale)
const std::vector<uint32_t> &module_words() {
  static const std::vector<uint32_t> words = assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %uv %out %map %data %front
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %uv Location 2
    OpDecorate %out Location 0
    OpDecorate %front BuiltIn FrontFacing
    OpDecorate %map DescriptorSet 1
    OpDecorate %map Binding 1
    OpDecorate %data DescriptorSet 1
    OpDecorate %data Binding 4
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 12
    OpDecorate %scale SpecId 7
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %bool = OpTypeBool
    %f32 = OpTypeFloat 32
    %i32 = OpTypeInt 32 1
    %f32x2 = OpTypeVector %f32 2
    %f32x4 = OpTypeVector %f32 4
    %image = OpTypeImage %f32 2D 0 0 0 1 Unknown
    %combined = OpTypeSampledImage %image
    %Data = OpTypeStruct %f32
    %map_pointer = OpTypePointer UniformConstant %combined
    %data_pointer = OpTypePointer Uniform %Data
    %x_pointer = OpTypePointer Uniform %f32
    %uv_pointer = OpTypePointer Input %f32x2
    %front_pointer = OpTypePointer Input %bool
    %out_pointer = OpTypePointer Output %f32x4
    %zero = OpConstant %i32 0
    %scale = OpSpecConstant %f32 3
    %map = OpVariable %map_pointer UniformConstant
    %data = OpVariable %data_pointer Uniform
    %uv = OpVariable %uv_pointer Input
    %front = OpVariable %front_pointer Input
    %out = OpVariable %out_pointer Output
    %main = OpFunction %void None %type
    %start = OpLabel
    %sampler = OpLoad %combined %map
    %at = OpLoad %f32x2 %uv
    %texel = OpImageSampleImplicitLod %f32x4 %sampler %at
    %facing = OpLoad %bool %front
    OpSelectionMerge %merge None
    OpBranchConditional %facing %then %merge
    %then = OpLabel
    %p = OpAccessChain %x_pointer %data %zero
    %x = OpLoad %f32 %p
    %scaled = OpFMul %f32 %x %scale
    OpBranch %merge
    %merge = OpLabel
    %factor = OpPhi %f32 %scaled %then %scale %start
    %color = OpVectorTimesScalar %f32x4 %texel %factor
    OpStore %out %color
    OpReturn
    OpFunctionEnd)");
  return words;
}

// Counts blocks, and fails the allocation whose number is `fail_at`.
struct Allocations {
  size_t made = 0;
  size_t fail_at = SIZE_MAX;
  std::set<void *> live;
  VkAllocationCallbacks callbacks = {this, allocate, nullptr, release, nullptr, nullptr};

  static void *allocate(void *user, size_t size, size_t alignment, VkSystemAllocationScope) {
    auto &self = *static_cast<Allocations *>(user);
    EXPECT_LE(alignment, alignof(std::max_align_t));
    return self.made++ == self.fail_at ? nullptr : *self.live.insert(std::malloc(size)).first;
  }
  static void release(void *user, void *block) {
    EXPECT_EQ(static_cast<Allocations *>(user)->live.erase(block), 1U);
    std::free(block);
  }
};

constexpr VkDescriptorSetLayoutBinding bindings[] = {
    {4, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL, nullptr},
    {0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 3, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr},
    {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL, nullptr},
    {2, VK_DESCRIPTOR_TYPE_MAX_ENUM, 0, 0, nullptr}};
constexpr VkDescriptorSetLayoutCreateInfo set_layout = {
    VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 4, bindings};
constexpr const VkDescriptorSetLayoutCreateInfo *sets[] = {nullptr, &set_layout};
constexpr uint32_t every_pass = 2 * WEFT_PASS_LEAVE_SSA - 1;

// slot = my_slot(element) + 5
WeftValue find_descriptor(void *user, WeftBuilder *builder, const WeftDescriptorRequest *request) {
  const WeftValue parts[] = {
      weft_build(builder, *static_cast<WeftOp *>(user), 32, 1, 1, &request->element,
                 weft_attribute_bits(WEFT_ATTRIBUTE_INDEX1, request->binding)),
      weft_build_constant(builder, 32, 5)};
  return weft_build(builder, WEFT_OP_IADD, 32, 1, 2, parts, 0);
}

// All that a driver holds for one stage.
struct Session {
  Allocations allocations;
  WeftContext *context = nullptr;
  WeftTarget *target = nullptr;
  WeftLayout *layout = nullptr;
  WeftShader *shader = nullptr;
  WeftShader *loaded = nullptr;
  WeftOp my_slot = WEFT_OP_NONE;
  float scale = 0.5F;
  VkSpecializationMapEntry entry = {7, 0, 4};
  VkSpecializationInfo specialization = {1, &entry, 4, &scale};
  VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                     4 * module_words().size(), module_words().data()};
  VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                           &module,
                                           0,
                                           VK_SHADER_STAGE_FRAGMENT_BIT,
                                           VK_NULL_HANDLE,
                                           "main",
                                           &specialization};
  WeftOptions options = {};

  Session() {
    options.size = sizeof options;
    options.descriptors = WEFT_DESCRIPTORS_FLAT;
    options.passes = every_pass;
    options.find_descriptor = find_descriptor;
    options.user = &my_slot;
  }
  ~Session() {
    weft_shader_destroy(shader);
    weft_shader_destroy(loaded);
    weft_context_destroy(context);
    weft_layout_destroy(layout);
    weft_target_destroy(target);
    EXPECT_TRUE(allocations.live.empty());
  }

  // `step` makes each call.
  void set_up(const std::function<void(const std::function<WeftResult()> &)> &step,
              const char *name = "v3d") {
    const VkPushConstantRange range = {VK_SHADER_STAGE_FRAGMENT_BIT, 16, 16};
    step([&] { return weft_context_create(&allocations.callbacks, &context); });
    step([&] { return weft_target_create(context, name, &target); });
    step([&] { return weft_layout_create(context, 2, sets, 1, &range, &layout); });
    step([&] {
      return weft_context_define_intrinsic(context, 3, "my_slot", "i32 (i32)", 0, &my_slot);
    });
    options.target = target;
    options.layout = layout;
  }
  WeftResult compile() {
    weft_shader_destroy(shader);
    return weft_compile(context, &stage, nullptr, &options, &shader);
  }
};

struct Ready : Session {
  explicit Ready(const char *name = "v3d") {
    set_up([](const auto &call) { EXPECT_EQ(call(), WEFT_SUCCESS); }, name);
  }
  // The IR, or the error.
  std::string text() {
    const char *printed = nullptr;
    if (const WeftResult result = compile(); result != WEFT_SUCCESS)
      return "error " + std::to_string(result) + ": " + weft_context_error(context);
    EXPECT_EQ(weft_shader_print(shader, &printed), WEFT_SUCCESS);
    return printed;
  }
  CacheKey key() const {
    WeftCacheKey made = {};
    EXPECT_EQ(weft_cache_key(context, &stage, nullptr, &options, &made), WEFT_SUCCESS);
    return std::to_array(made.bytes);
  }
  WeftValue find(WeftOp op) const {
    WeftValue v = weft_next(shader, 0);
    while (v != 0 && weft_instruction(shader, v).op != op)
      v = weft_next(shader, v);
    return v;
  }
};

// The whole of a driver's work. A call that runs out of memory is made once more. The blocks that
// the context keeps are given back after each, so that as many as can be are new.
std::string do_everything(Session &s, size_t &failures) {
  const auto step = [&](const std::function<WeftResult()> &call) {
    if (const WeftResult result = call(); result != WEFT_SUCCESS) {
      ++failures;
      ASSERT_EQ(result, WEFT_ERROR_OUT_OF_MEMORY);
      ASSERT_EQ(call(), WEFT_SUCCESS);
    }
    weft_context_trim(s.context);
  };
  WeftCacheKey key;
  const void *bytes = nullptr;
  size_t size = 0;
  const WeftInfo *info = nullptr;
  const char *text = nullptr;
  s.set_up(step);
  step([&] { return weft_cache_key(s.context, &s.stage, nullptr, &s.options, &key); });
  step([&] { return s.compile(); });
  step([&] { return weft_shader_save(s.shader, &key, &bytes, &size); });
  step([&] { return weft_shader_load(s.context, &key, bytes, size, &s.loaded); });
  step([&] { return weft_shader_info(s.loaded, &info); });
  step([&] { return weft_shader_analyze(s.loaded, nullptr); });
  step([&] { return weft_shader_print(s.loaded, &text); });
  return std::string(static_cast<const char *>(bytes), size) + text +
         std::to_string(info->binding_count);
}

TEST(CApi, SurvivesEachFailedAllocation) {
  for (const WeftDescriptors style : {WEFT_DESCRIPTORS_MEMORY, WEFT_DESCRIPTORS_CALLBACK}) {
    Session reference;
    size_t failures = 0;
    reference.options.descriptors = style;
    const std::string expected = do_everything(reference, failures);
    ASSERT_GT(reference.allocations.made, 50U);
    for (size_t number = 0; number < reference.allocations.made; ++number) {
      Session session;
      session.options.descriptors = style;
      session.allocations.fail_at = number;
      failures = 0;
      ASSERT_EQ(do_everything(session, failures), expected) << number;
      ASSERT_EQ(failures, 1U) << number;
    }
  }
}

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
  conversion.format = VK_FORMAT_R8_UNORM;
  EXPECT_TRUE(passes_checks(s.text(), "error 2: ... has no planes"));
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

TEST(Cache, KeyCoversEveryInput) {
  static std::vector<uint32_t> other_words = module_words();
  other_words[2] ^= 1;
  static constexpr WeftOp native = WEFT_OP_POW;
  static constexpr uint32_t capability = 1;
  void (*const changes[])(Ready &) = {
      [](Ready &) {},
      [](Ready &s) { s.module.pCode = other_words.data(); },
      [](Ready &s) { s.stage.pName = "mai"; },
      [](Ready &s) { s.stage.stage = VK_SHADER_STAGE_VERTEX_BIT; },
      [](Ready &s) { s.scale = 2; },
      [](Ready &s) { s.entry.constantID = 8; },
      [](Ready &s) { s.options.target = nullptr; },
      [](Ready &s) { s.options.layout = nullptr; },
      [](Ready &s) { s.options.passes = 0; },
      [](Ready &s) { s.options.passes = 0, s.options.descriptors = WEFT_DESCRIPTORS_KEEP; },
      [](Ready &s) { s.options.descriptors = WEFT_DESCRIPTORS_MEMORY; },
      [](Ready &s) { s.options.descriptors = WEFT_DESCRIPTORS_CALLBACK; },
      [](Ready &s) { s.options.kept_storage = 1U << WEFT_STORAGE_UNIFORM; },
      [](Ready &s) { s.options.select_elements = 2; },
      [](Ready &s) { s.options.multiview = true; },
      [](Ready &s) { s.options.native_functions = &native, s.options.native_function_count = 1; },
      [](Ready &s) { s.options.capabilities = &capability, s.options.capability_count = 1; },
      [](Ready &s) { s.options.key_data = "a", s.options.key_data_size = 1; }};
  std::set<CacheKey> keys;
  for (const auto change : changes) {
    Ready s;
    change(s);
    EXPECT_TRUE(keys.insert(s.key()).second) << keys.size();
  }
  Ready s;
  EXPECT_TRUE(keys.contains(s.key()));
  for (uint32_t bit = 1; bit < every_pass; bit *= 2) {
    s.options.passes = every_pass & ~bit & ~WEFT_PASS_ROBUST_BUFFERS;
    EXPECT_TRUE(keys.insert(s.key()).second) << bit;
  }
}

constexpr CacheKey sample_key = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

std::vector<uint8_t> stored_sample() {
  std::istringstream text(read_file("lower/driver/cache-version1.hex"));
  std::vector<uint8_t> bytes;
  for (unsigned byte = 0; text >> std::hex >> byte;)
    bytes.push_back(static_cast<uint8_t>(byte));
  return bytes;
}

TEST(Cache, StoredSampleStaysReadable) {
  Context context;
  const Shader expected = parse_or_fail(context, read_file("lower/driver/cache-version1.weft"));
  EXPECT_TRUE(is_same(must(decode_cache_entry(context, stored_sample(), sample_key)), expected));
  const Vec<uint8_t> bytes = must(encode_cache_entry(expected, sample_key));
  EXPECT_EQ(std::vector(bytes.begin(), bytes.end()), stored_sample());
}

TEST(Cache, RefusesEveryDamage) {
  Context context;
  const auto fault = [&](std::span<const uint8_t> bytes, const CacheKey &key = sample_key) {
    const Result<Shader> shader = decode_cache_entry(context, bytes, key);
    return shader ? "" : std::string(name_of(shader.error().kind)) + ": " + shader.error().cause;
  };
  std::vector<uint8_t> bytes = stored_sample();
  EXPECT_EQ(fault(bytes, {}), "malformed: the cache entry is for another key");
  for (size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_TRUE(passes_checks(fault(std::span(bytes).first(i)), "malformed: ... truncated")) << i;
    bytes[i] ^= 1;
    EXPECT_NE(fault(bytes), "") << i;
    bytes[i] ^= 1;
  }
  bytes[4] = 2;
  EXPECT_TRUE(passes_checks(fault(bytes), "unsupported: the cache entry has version 2"));
}

} // namespace
} // namespace weft::test
