// The C API against Vulkan's rules for texture state, YCbCr conversion, robustness and layouts.
#include "tests/vulkan/api/api_session.h"

namespace weft::test {
namespace {

VkImageViewCreateInfo view_of(VkFormat format) {
  VkImageViewCreateInfo view = {};
  view.format = format;
  return view;
}

const std::string one_texture = "var %t: descriptor sampled_image<2d, f32> set=0 binding=0\n";
const std::string one_sample =
    "%r: f32x4 = tex texture_deref=%t, sampler_deref=%t, coord=f32x2(0.5) dim=2d";
const std::string indexed_sample =
    "%t: ptr<descriptor, sampled_image<2d, f32>> = deref_element %all, %i\n" + one_sample;

TEST(CApi, ADynamicIndexTakesEqualStatesAndRefusesDifferentOnes) {
  const VkImageViewCreateInfo srgb = view_of(VK_FORMAT_R8G8B8A8_SRGB);
  const VkImageViewCreateInfo linear = view_of(VK_FORMAT_R8G8B8A8_UNORM);
  const auto entry = [](uint32_t element, const VkImageViewCreateInfo &view) {
    return WeftTextureState{0, 0, element, &view, nullptr, nullptr};
  };
  const char *const refusal = "error 2: ... has a dynamic index, but the state of element";
  for (const std::string length : {", 2", ""}) {
    Compiling s(R"({"rules": ["srgb"]})",
                "var %all: descriptor array<sampled_image<2d, f32>" + length + "> set=0 binding=0",
                indexed_sample);
    s.set_layout({{binding_of(0, combined, 2)}});
    s.set_states({entry(1, srgb), entry(0, srgb)});
    EXPECT_TRUE(passes_checks(s.text(), "tex ... applied=srgb"));
    s.set_states({entry(0, srgb), entry(1, linear)});
    EXPECT_TRUE(passes_checks(s.text(), refusal));
    s.set_states({entry(1, srgb)});
    EXPECT_TRUE(passes_checks(s.text(), refusal));
    s.set_states({entry(1, srgb), entry(WEFT_ALL_ELEMENTS, srgb)});
    EXPECT_TRUE(passes_checks(s.text(), "tex ... applied=srgb"));
  }
  // This hardware decodes for itself, so the difference is nothing to the shader.
  Compiling s("nvk", "var %all: descriptor array<sampled_image<2d, f32>, 2> set=0 binding=0",
              indexed_sample);
  s.set_states({entry(0, srgb), entry(1, linear)});
  EXPECT_TRUE(passes_checks(s.text(), "tex ... dim=2d$"));
}

TEST(CApi, ARefusalNamesTheTargetAndFloatFormatsNeedNoNameInTheIr) {
  for (const VkFormat format :
       {VK_FORMAT_R16_SFLOAT, VK_FORMAT_R32G32B32_SFLOAT, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32,
        VK_FORMAT_R16G16B16_SFLOAT, VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_ASTC_6x6_SFLOAT_BLOCK}) {
    Compiling s("vc4", one_texture, one_sample);
    const VkImageViewCreateInfo view = view_of(format);
    s.set_states({{0, 0, 0, &view, nullptr, nullptr}});
    EXPECT_TRUE(
        passes_checks(s.text(), "error 2: tex: the vc4 hardware ... (limit: float_formats)"));
  }
}

struct Converting : Compiling {
  VkSamplerYcbcrConversionCreateInfo conversion = {};

  explicit Converting(const char *target_name)
      : Compiling(target_name,
                  one_texture + "var %other: descriptor sampled_image<2d, f32> set=0 binding=1",
                  "%0: f32x4 = tex texture_deref=%t, sampler_deref=%t, coord=f32x2(0.5) dim=2d\n"
                  "%1: f32x4 = tex texture_deref=%other, sampler_deref=%other, coord=f32x2(0.5) "
                  "dim=2d\n%r: f32x4 = fadd %0, %1") {
    conversion.format = VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM;
    conversion.ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709;
    set_states({{0, 0, WEFT_ALL_ELEMENTS, nullptr, nullptr, &conversion}});
  }
};

// The lines of the three planes' samples, and then of the other binding's.
std::string samples_at(const char *form, std::array<uint32_t, 4> numbers) {
  std::string checks;
  for (const uint32_t number : numbers)
    checks += join({"tex texture_", form, "=", number, "u, sampler_", form, "=", number, "u\n"});
  return checks;
}

TEST(CApi, EachPlaneHasDescriptorsOfItsOwnInEveryStyle) {
  Converting nvk("nvk");
  nvk.options.descriptors = WEFT_DESCRIPTORS_KEEP;
  EXPECT_TRUE(passes_checks(nvk.text(), samples_at("handle", {0, 1, 2, 3})));

  Converting s("v3d");
  EXPECT_TRUE(passes_checks(s.text(), samples_at("index", {0, 2, 3, 1})));
  s.set_layout({{binding_of(0, combined, 1, true), binding_of(1, combined, 2)}});
  EXPECT_TRUE(passes_checks(s.text(), samples_at("index", {0, 3, 4, 1})));

  // Binding 0 takes 4 bytes, and binding 1 takes 16 from byte 8 on.
  s.options.descriptors = WEFT_DESCRIPTORS_MEMORY;
  EXPECT_TRUE(passes_checks(s.text(), "load_descriptor 0u$\nload_descriptor 0u table=immutable\n"
                                      "load_descriptor 24u$\nload_descriptor 1u table=immutable\n"
                                      "load_descriptor 28u$\nload_descriptor 2u table=immutable"));
  WeftPlace place = {};
  ASSERT_TRUE(weft_layout_find_plane(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, 0, 2, &place));
  EXPECT_EQ(std::tuple(place.slot, place.sampler_slot, place.offset, place.table_entry),
            std::tuple(4U, 4U, 28U, 2U));
  EXPECT_FALSE(weft_layout_find_plane(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, 0, 3, &place));

  s.options.descriptors = WEFT_DESCRIPTORS_CALLBACK;
  s.options.find_descriptor = [](void *, WeftBuilder *builder, const WeftDescriptorRequest *it) {
    return weft_build_constant(builder, 32, 10 * it->binding + it->plane);
  };
  EXPECT_TRUE(passes_checks(s.text(), samples_at("handle", {0, 1, 2, 10})));
}

TEST(CApi, NoPlaneGetsASlotPastTheHardwaresLast) {
  Converting s("v3d");
  s.states[0].binding = 1;
  const std::vector set = {binding_of(0, combined, 12, true), binding_of(1, combined, 1, true)};
  s.set_layout({set});
  EXPECT_TRUE(passes_checks(s.text(), "error 2: the layout puts plane 1 ... (limit: textures)"));
  const uint32_t planes[] = {1, 3};
  s.set_one_set(set, nullptr, planes);
  EXPECT_TRUE(passes_checks(s.text(), samples_at("index", {0, 12, 13, 14})));
}

// The full range takes 2^(n - 1) / (2^n - 1) from each chroma channel.
TEST(CApi, ConvertsFormatsOfOnePlane) {
  const std::pair<VkFormat, const char *> rows[] = {
      {VK_FORMAT_G8B8G8R8_422_UNORM, "-0.5019608"},
      {VK_FORMAT_R8G8B8A8_UNORM, "-0.5019608"},
      {VK_FORMAT_R10X6G10X6B10X6A10X6_UNORM_4PACK16, "-0.50048876"},
      {VK_FORMAT_R5G6B5_UNORM_PACK16, "-0.516129"}};
  for (const auto &[format, origin] : rows) {
    Converting s("v3d");
    s.conversion.format = format;
    EXPECT_TRUE(passes_checks(s.text(), join({"count 1: plane=\ncount 2: ", origin})));
  }
}

TEST(CApi, AViewDoesNotUndoItsConversionsSwizzle) {
  Converting s("v3d");
  const std::string unswizzled = s.text();
  s.conversion.components = {VK_COMPONENT_SWIZZLE_B, {}, VK_COMPONENT_SWIZZLE_R, {}};
  const std::string swizzled = s.text();
  EXPECT_NE(swizzled, unswizzled);
  const VkImageViewCreateInfo view = view_of(s.conversion.format);
  s.set_states({s.states[0], {0, 0, 0, &view, nullptr, nullptr}});
  EXPECT_EQ(s.text(), swizzled);
}

struct Checking : Compiling {
  VkPipelineRobustnessCreateInfo robustness = {};

  Checking()
      : Compiling("nouveau", R"(struct $Data block {
            x: f32x4 offset=0
          }
          var %image: descriptor image<2d, f32, storage, format=rgba8> set=0 binding=0
          var %texture: descriptor image<2d, f32> set=0 binding=1
          var %texels: descriptor image<buffer, f32> set=0 binding=2
          var %data: uniform $Data set=0 binding=3)",
                  R"(%p: u32x2 = construct %i, %i
          %0: f32x4 = txf texture_deref=%texture, coord=%p, lod=0 dim=2d
          image_deref_store %image, %p, 0, 0, %0 dim=2d
          %1: f32x4 = txf texture_deref=%texels, coord=%i dim=buffer
          %2: ptr<uniform, f32x4> = deref_member %data index=0
          %3: f32x4 = load %2
          %r: f32x4 = fadd %1, %3)") {
    robustness.sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
    module.pNext = &robustness;
  }
};

TEST(CApi, TakesImageRobustnessFromTheStageOrTheDevice) {
  const char *const none = "not: robust\nnot: bounds_check\nnot: buffer_size";
  const char *const images = "txf ... dim=2d applied=bounds_check\nimage_store ... robust$\n"
                             "txf ... dim=buffer applied=bounds_check\nnot: buffer_size";
  Checking s;
  const CacheKey unchecked = s.key();
  EXPECT_TRUE(passes_checks(s.text(), none));
  s.robustness.images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS;
  EXPECT_TRUE(passes_checks(s.text(), images));
  EXPECT_NE(s.key(), unchecked);
  s.options.passes |= WEFT_PASS_ROBUST_IMAGES;
  s.robustness.images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT;
  EXPECT_TRUE(passes_checks(s.text(), images));
  s.robustness.images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED;
  EXPECT_TRUE(passes_checks(s.text(), none));
}

TEST(CApi, RobustBuffersTakeInTexelBuffers) {
  Checking s;
  s.robustness.uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS;
  EXPECT_TRUE(passes_checks(
      s.text(),
      "dim=buffer applied=bounds_check\nbuffer_size\ncount 1: bounds_check\nnot: robust"));
}

// Vulkan gives zero outside the image, with an alpha of 1 where the format has no such channel.
TEST(CApi, AlphaOutsideAnImageFollowsTheViewsFormat) {
  const std::pair<VkFormat, bool> has_alpha[] = {{VK_FORMAT_R8G8_UNORM, false},
                                                 {VK_FORMAT_R5G6B5_UNORM_PACK16, false},
                                                 {VK_FORMAT_R32G32B32_SFLOAT, false},
                                                 {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, false},
                                                 {VK_FORMAT_R8_SRGB, false},
                                                 {VK_FORMAT_BC5_UNORM_BLOCK, false},
                                                 {VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, false},
                                                 {VK_FORMAT_B8G8R8A8_SRGB, true},
                                                 {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, true},
                                                 {VK_FORMAT_A8_UNORM, true}};
  Checking s;
  s.robustness.images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2;
  for (const auto &[format, alpha] : has_alpha) {
    const VkImageViewCreateInfo view = view_of(format);
    s.set_states({{0, 1, 0, &view, nullptr, nullptr}});
    EXPECT_EQ(s.text().find("f32x4(0.0, 0.0, 0.0, 1.0)") == std::string::npos, alpha) << format;
  }
}

TEST(CApi, RobustnessComparesOnlyTheStateThatItUses) {
  const std::string array = "var %all: descriptor array<sampled_image<2d, f32>, 2> set=0 binding=0";
  const VkImageViewCreateInfo bytes = view_of(VK_FORMAT_R8G8B8A8_UNORM);
  VkImageViewCreateInfo other = view_of(VK_FORMAT_R8G8_UNORM);
  Compiling sampling("nvk", array, indexed_sample);
  Compiling fetching("nvk", array,
                     "%t: ptr<descriptor, sampled_image<2d, f32>> = deref_element %all, %i\n"
                     "%r: f32x4 = txf texture_deref=%t, coord=i32x2(1), lod=0 dim=2d");
  for (Compiling *const s : {&sampling, &fetching}) {
    s->options.passes |= WEFT_PASS_ROBUST_BUFFERS | WEFT_PASS_ROBUST_IMAGES;
    s->set_states({{0, 0, 0, &bytes, nullptr, nullptr}, {0, 0, 1, &other, nullptr, nullptr}});
  }
  EXPECT_EQ(sampling.compile(), WEFT_SUCCESS);
  EXPECT_EQ(fetching.compile(), WEFT_ERROR_UNSUPPORTED);
  other.format = VK_FORMAT_R16G16B16A16_SFLOAT;
  EXPECT_EQ(fetching.compile(), WEFT_SUCCESS);
}

TEST(CApi, AChecksQueriesAreHeldToTheTargetsLimits) {
  Compiling s("vc4", one_texture, one_sample);
  s.options.passes |= WEFT_PASS_NULL_DESCRIPTORS;
  EXPECT_TRUE(passes_checks(s.text(), "error 2: tex: the vc4 hardware ... (limit: queries)"));
}

TEST(CApi, TakesSixtyFourBitIndexingFromThePipeline) {
  Compiling s("generic", R"(struct $Data block {
      all: array<f32x4, stride=16> offset=0
    }
    var %data: storage $Data set=0 binding=0)",
              R"(%0: ptr<storage, array<f32x4, stride=16>> = deref_member %data index=0
    %1: ptr<storage, f32x4> = deref_element %0, %i
    %r: f32x4 = load %1)");
  const CacheKey narrow = s.key();
  EXPECT_EQ(s.compile(), WEFT_SUCCESS);
  s.options.pipeline_flags = VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT;
  EXPECT_TRUE(passes_checks(s.text(), "error 2: ... with 64-bit indexing"));
  EXPECT_NE(s.key(), narrow);
}

TEST(CApi, NullDescriptorsAreCheckedWhateverTheRobustness) {
  Checking s;
  s.options.passes |= WEFT_PASS_NULL_DESCRIPTORS;
  s.robustness.storageBuffers = s.robustness.uniformBuffers =
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  EXPECT_TRUE(passes_checks(s.text(),
                            "count 2: applied=null_check\nif \nimage_store ... null_checked\n"
                            "buffer_size\nnot: bounds_check"));
}

TEST(CApi, TableEntriesDoNotDependOnOtherSets) {
  Compiling s("generic", R"(struct $Data block {
      x: f32x2 offset=0
    }
    var %data: uniform $Data set=1 binding=0
    var %t: descriptor sampled_image<2d, f32> set=1 binding=1)",
              R"(%0: ptr<uniform, f32x2> = deref_member %data index=0
    %1: f32x2 = load %0
    %r: f32x4 = tex texture_deref=%t, sampler_deref=%t, coord=%1 dim=2d)");
  s.options.descriptors = WEFT_DESCRIPTORS_MEMORY;
  const std::vector set = {binding_of(0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC),
                           binding_of(1, combined, 2, true)};
  s.set_layout({set, set});
  const std::string whole = s.text();
  EXPECT_TRUE(passes_checks(whole, "load_descriptor 0u table=dynamic descriptor_set=1\n"
                                   "load_descriptor 0u table=immutable descriptor_set=1"));
  s.set_layout({{}, set});
  EXPECT_EQ(s.text(), whole);

  // Flat slots count what the stage sees, and a library may leave out only a set that it does not.
  s.options.descriptors = WEFT_DESCRIPTORS_FLAT;
  const std::string flat = s.text();
  std::vector hidden = set;
  for (VkDescriptorSetLayoutBinding &binding : hidden)
    binding.stageFlags = VK_SHADER_STAGE_VERTEX_BIT;
  s.set_layout({hidden, set});
  EXPECT_EQ(s.text(), flat);
}

TEST(CApi, TakesDescriptorSizes) {
  Compiling s("generic", "", "%r: f32x4 = construct 0.0, 0.0, 0.0, 0.0");
  s.use(assemble(R"(
    OpCapability Shader
    OpCapability DescriptorHeapEXT
    OpExtension "SPV_EXT_descriptor_heap"
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %out
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %out Location 0
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %u32 = OpTypeInt 32 0
    %u32x3 = OpTypeVector %u32 3
    %pointer = OpTypePointer Output %u32x3
    %sampler = OpTypeSampler
    %image = OpTypeImage %u32 2D 0 0 0 1 Unknown
    %buffer = OpTypeBufferEXT StorageBuffer
    %first = OpConstantSizeOfEXT %u32 %sampler
    %second = OpConstantSizeOfEXT %u32 %image
    %third = OpConstantSizeOfEXT %u32 %buffer
    %out = OpVariable %pointer Output
    %main = OpFunction %void None %type
    %start = OpLabel
    %sizes = OpCompositeConstruct %u32x3 %first %second %third
    OpStore %out %sizes
    OpReturn
    OpFunctionEnd)"));
  s.options.sampler_descriptor_size = 4;
  s.options.image_descriptor_size = 8;
  s.options.buffer_descriptor_size = 16;
  EXPECT_TRUE(passes_checks(s.text(), "u32x3(4, 8, 16)\nnot: frozen_defaults"));
  // A program that was built before these members existed does not give them.
  s.options.size = offsetof(WeftOptions, sampler_descriptor_size);
  EXPECT_TRUE(passes_checks(s.text(), "frozen_defaults=3\nu32x3(32, 64, 64)"));
}

} // namespace
} // namespace weft::test
