// What a driver holds while it compiles one stage through the C API.
#pragma once

#include "support/fail.h"
#include "tests/common/support.h"

#include <weft/cache.h>
#include <weft/spirv_writer.h>
#include <weft/weft.h>

#include <functional>
#include <set>

namespace weft::test {

// out = texture(map, uv) * (gl_FrontFacing ? data.x * scale : scale)
inline const std::vector<uint32_t> &module_words() {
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

inline constexpr VkDescriptorSetLayoutBinding bindings[] = {
    {4, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL, nullptr},
    {0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 3, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr},
    {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL, nullptr},
    {2, VK_DESCRIPTOR_TYPE_MAX_ENUM, 0, 0, nullptr}};
inline constexpr VkDescriptorSetLayoutCreateInfo set_layout = {
    VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 4, bindings};
inline constexpr const VkDescriptorSetLayoutCreateInfo *sets[] = {nullptr, &set_layout};
inline constexpr uint32_t every_pass = 2 * WEFT_PASS_LEAVE_SSA - 1;

// slot = my_slot(element) + 5
inline WeftValue find_descriptor(void *user, WeftBuilder *builder,
                                 const WeftDescriptorRequest *request) {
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

inline WeftValue find_op(const WeftShader *shader, WeftOp op) {
  WeftValue v = weft_next(shader, 0);
  while (v != 0 && weft_instruction(shader, v).op != op)
    v = weft_next(shader, v);
  return v;
}

inline std::string printed(WeftShader *shader) {
  const char *text = "";
  EXPECT_EQ(weft_shader_print(shader, &text), WEFT_SUCCESS);
  return text != nullptr ? text : "";
}

inline std::vector<uint32_t> written_module(std::string_view ir) {
  Context scratch;
  const Vec<uint32_t> words = must(write_spirv(parse_or_fail(scratch, ir)));
  return {words.begin(), words.end()};
}

struct Ready : Session {
  explicit Ready(const char *name = "v3d") {
    set_up([](const auto &call) { EXPECT_EQ(call(), WEFT_SUCCESS); }, name);
  }
  // The IR, or the error.
  std::string text() { return printed_or_error(compile()); }
  CacheKey key() const {
    WeftCacheKey made = {};
    EXPECT_EQ(weft_cache_key(context, &stage, nullptr, &options, &made), WEFT_SUCCESS);
    return std::to_array(made.bytes);
  }
  WeftValue find(WeftOp op) const { return find_op(shader, op); }

  // Makes `shader` hold this IR, by way of a cache entry.
  void load(const Shader &ir) {
    const Vec<uint8_t> bytes = must(encode_cache_entry(ir, {}));
    const WeftCacheKey zeros = {};
    weft_shader_destroy(shader);
    ASSERT_EQ(weft_shader_load(context, &zeros, bytes.data(), bytes.size(), &shader), WEFT_SUCCESS);
  }
  void load(std::string_view ir) {
    Context scratch;
    load(parse_or_fail(scratch, ir));
  }
  std::string printed_or_error(WeftResult result) const {
    return result == WEFT_SUCCESS
               ? printed(shader)
               : "error " + std::to_string(result) + ": " + weft_context_error(context);
  }
};

// A pass whose body is any C++ function. It must stay where it is while it is in use.
struct LambdaPass : WeftPass {
  using Body = std::function<void(WeftShader *, WeftBuilder *)>;

  explicit LambdaPass(Body work)
      : WeftPass{"mine", call, this, nullptr, nullptr, nullptr}, body(std::move(work)) {}
  LambdaPass(const LambdaPass &) = delete;
  LambdaPass &operator=(const LambdaPass &) = delete;

  static void call(void *user, WeftShader *shader, WeftBuilder *builder) {
    static_cast<LambdaPass *>(user)->body(shader, builder);
  }

  Body body;
};

inline WeftValue build(WeftBuilder *builder, WeftOp op, WeftTypeId type = 0,
                       std::initializer_list<WeftValue> operands = {}, uint64_t attributes = 0) {
  return weft_build_instruction(builder, op, type, static_cast<uint32_t>(operands.size()),
                                operands.begin(), attributes);
}

// A fragment shader with this IR, which may use %index and %out, and no layout.
struct Compiling : Ready {
  std::vector<uint32_t> words;
  std::vector<WeftTextureState> states;

  Compiling(const char *target_name, const std::string &variables, const std::string &body)
      : Ready(target_name) {
    use(written_module(join(
        {"var %index: input u32 location=0 flat\nvar %out: output f32x4 location=0\n", variables,
         "\nfunction @main {\n%i: u32 = load %index\n", body, "\nstore %out, %r\nreturn\n}"})));
    options.layout = nullptr;
    options.passes = WEFT_PASS_LOWER_MEMORY;
  }

  void use(std::vector<uint32_t> code) {
    words = std::move(code);
    module.pCode = words.data();
    module.codeSize = 4 * words.size();
  }
  void set_states(std::vector<WeftTextureState> all) {
    states = std::move(all);
    options.texture_states = states.data();
    options.texture_state_count = static_cast<uint32_t>(states.size());
  }
  // One list of bindings for each set; an empty one is a null set layout.
  void set_layout(const std::vector<std::vector<VkDescriptorSetLayoutBinding>> &all) {
    std::vector<VkDescriptorSetLayoutCreateInfo> infos(all.size());
    std::vector<const VkDescriptorSetLayoutCreateInfo *> pointers(all.size());
    for (size_t i = 0; i < all.size(); ++i) {
      infos[i].bindingCount = static_cast<uint32_t>(all[i].size());
      infos[i].pBindings = all[i].data();
      pointers[i] = all[i].empty() ? nullptr : &infos[i];
    }
    weft_layout_destroy(layout);
    const auto count = static_cast<uint32_t>(all.size());
    ASSERT_EQ(weft_layout_create(context, count, pointers.data(), 0, nullptr, &layout),
              WEFT_SUCCESS);
    options.layout = layout;
  }
  // Through a set layout, which is gone before the pipeline layout is used.
  void set_one_set(const std::vector<VkDescriptorSetLayoutBinding> &all, const void *next = nullptr,
                   const uint32_t *planes = nullptr) {
    const VkDescriptorSetLayoutCreateInfo info = {
        {}, next, 0, static_cast<uint32_t>(all.size()), all.data()};
    WeftSetLayout *set = nullptr;
    ASSERT_EQ(weft_set_layout_create(context, &info, planes, &set), WEFT_SUCCESS);
    weft_layout_destroy(layout);
    EXPECT_EQ(weft_layout_create_from_sets(context, 1, &set, 0, nullptr, &layout), WEFT_SUCCESS);
    weft_set_layout_destroy(set);
    options.layout = layout;
  }
};

inline constexpr VkSampler some_samplers[12] = {};

constexpr VkDescriptorSetLayoutBinding binding_of(uint32_t number, VkDescriptorType type,
                                                  uint32_t count = 1, bool immutable = false) {
  return {number, type, count, VK_SHADER_STAGE_ALL, immutable ? some_samplers : nullptr};
}
inline constexpr VkDescriptorType combined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;

} // namespace weft::test
