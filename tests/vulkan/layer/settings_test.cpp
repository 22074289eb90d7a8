// Tests how the layer follows its settings, its target and the program's features.
#include "support/fail.h"
#include "tests/common/support.h"
#include "tests/vulkan/harness/skipping.h"
#include "tests/vulkan/layer/witness.h"
#include "tests/vulkan/varying_stages.h"

#include <weft/target.h>

#include <algorithm>

namespace weft::test {

namespace {

DRIVER_TEST(Layer, ReadsATargetFromAFile) {
  const std::filesystem::path path = Gpu::shared().folder / "target.json";
  Target target = must(builtin_target("nvk"));
  target.default_state.packing = Packing::_16;
  std::ofstream(path) << target_to_json(target);
  Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", path}}});
  EXPECT_EQ(seen(run(gpu, witness())), translated);
}

// The lowered shader reads `Layer`, which would need geometry shaders if it were written.
DRIVER_TEST(Layer, FetchesFromAnInputAttachmentWithoutAnyFeature) {
  const Job job = {.words = module_of(R"(stage fragment
mode origin_upper_left
var %input: descriptor image<subpass, f32, storage> set=0 binding=0 input_attachment=0
var %color: output f32x4 location=0
function @main {
  %texel: f32x4 = image_deref_load %input, i32x2(0), 0, 0 dim=subpass
  store %color, %texel
  return
})"),
                   .descriptors = {{{0, 0}, {.image = Image{.bytes = {0, 0, 0, 255}}}}}};
  const std::filesystem::path folder = Gpu::shared().folder / "attachments";
  Gpu gpu({.layer = true,
           .variables = {{"WEFT_TARGET", "v3d"}, {"WEFT_DUMP", folder}},
           .features = false});
  EXPECT_EQ(run(gpu, job).colors.at(0), (std::vector<uint32_t>{0, 0, 0, 0x3f800000}));
  const std::vector<LogLine> log = gpu.take_log();
  ASSERT_EQ(log.size(), 1U);
  EXPECT_EQ(log[0].message, "");
  EXPECT_TRUE(passes_checks(dumped_ir(log[0]), "txf ... retyped=subpass"));
}

DRIVER_TEST(Layer, UsesNoFeatureThatTheApplicationLeftOff) {
  // The module computes with doubles and lacks their capability, which the written one then gains.
  Job job = {.words = module_of(R"(stage compute
struct $Data block {
  x: f32 offset=0
}
var %data: storage $Data set=0 binding=0
function @main {
  %p: ptr<storage, f32> = deref_member %data index=0
  %x: f32 = load %p
  %wide: f64 = f2f %x
  %back: f32 = f2f %wide
  store %p, %back
  return
})"),
             .descriptors = {{{0, 0}, {.buffer = std::vector<uint8_t>(4)}}}};
  const uint32_t float64[] = {2U << 16 | 17, 10};
  const auto declaration = std::ranges::search(job.words, float64);
  job.words.erase(declaration.begin(), declaration.end());
  for (const bool features : {true, false}) {
    Gpu gpu({.layer = true, .features = features});
    run(gpu, job);
    const std::vector<LogLine> log = gpu.take_log();
    ASSERT_EQ(log.size(), 1U);
    EXPECT_EQ(log[0].message, features ? ""
                                       : "the translated shader needs the capability Float64, and "
                                         "the application did not enable shaderFloat64");
  }
}

DRIVER_TEST(Layer, CorrectsTheLevelOfNormalizedCubesForABuiltInTarget) {
  const Job job = {
      .words = module_of(R"(stage fragment
mode origin_upper_left
var %sky: descriptor sampled_image<cube, f32> set=0 binding=0
var %pixel: input f32x4 builtin=frag_coord
var %color: output f32x4 location=0
function @main {
  %at: f32x4 = load %pixel
  %direction: f32x3 = shuffle %at lanes=[0,1,3]
  %texel: f32x4 = tex texture_deref=%sky, sampler_deref=%sky, coord=%direction dim=cube
  store %color, %texel
  return
})"),
      .descriptors = {
          {{0, 0},
           {.image = Image{.dim = Dim::cube, .layers = 6, .bytes = std::vector<uint8_t>(24)},
            .sampler = Sampler{}}}}};
  const std::filesystem::path folder = Gpu::shared().folder / "cubes";
  Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", "nvk"}, {"WEFT_DUMP", folder}}});
  run(gpu, job);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(0)), "txb ... applied=normalize_cube"));
}

GpuOptions back_end(std::string_view dump, bool features = true) {
  GpuOptions options = packing({{"WEFT_BACKEND", "1"}, {"WEFT_DUMP", Gpu::shared().folder / dump}});
  options.features = features;
  return options;
}

DRIVER_TEST(Layer, AsADriverItTakesRobustnessFromTheFeatures) {
  for (const bool features : {true, false}) {
    Gpu gpu(back_end("robustness", features));
    for (int round = 0; round < 2; ++round) { // the second comes from the cache
      EXPECT_EQ(seen(run(gpu, witness())), translated);
      EXPECT_TRUE(
          passes_checks(dumped_ir(gpu.take_log().at(0)),
                        features ? "buffer_size\nstore_buffer" : "store_buffer\nnot: buffer_size"));
    }
  }
}

DRIVER_TEST(Layer, AsADriverItLinksCompletePipelinesButNotLibraries) {
  Gpu gpu(back_end("linking"));
  const Job job = {.words = module_of(constant_reader)};
  Session session(gpu, job);
  VkGraphicsPipelineCreateInfo info = session.graphics_info();
  VkPipelineShaderStageCreateInfo stages[] = {info.pStages[0], info.pStages[1]};
  stages[0].module = session.module(module_of(constant_writer));
  stages[0].pName = "main";
  info.pStages = stages;
  for (int round = 0; round < 2; ++round) { // the second comes from the cache
    const Results results = session.draw(session.graphics_pipeline(info));
    EXPECT_EQ(std::bit_cast<float>(results.colors.at(0).at(0)), 0.75F);
    const std::vector<LogLine> log = gpu.take_log();
    EXPECT_TRUE(passes_checks(dumped_ir(log.at(0)), "not: 0.75"));
    EXPECT_TRUE(passes_checks(dumped_ir(log.at(1)), "0.75\nnot: load_input"));
  }

  gpu.require("VK_EXT_graphics_pipeline_library");
  const VkGraphicsPipelineLibraryCreateInfoEXT subsets = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
      VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
          VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
  info.pNext = &subsets;
  info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
  session.graphics_pipeline(info);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(1)), "load_input"));
}

DRIVER_TEST(Layer, AsADriverItLetsAPipelineAndThenAStageChooseRobustness) {
  Gpu gpu(back_end("pipeline-robustness", false));
  const Job job = witness();
  Session session(gpu, job);
  const auto robustness = [](VkPipelineRobustnessBufferBehavior buffers) {
    return VkPipelineRobustnessCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO,
                                          nullptr, buffers, buffers};
  };
  const auto off = robustness(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED);
  const auto on = robustness(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS);
  VkComputePipelineCreateInfo info = compute_info(session);
  info.pNext = &on;
  check(create_all(session, {info}).result);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(0)), "buffer_size"));
  info.stage.pNext = &off;
  check(create_all(session, {info}).result);
  EXPECT_TRUE(passes_checks(dumped_ir(gpu.take_log().at(0)), "not: buffer_size"));
}

DRIVER_TEST(Layer, AsADriverItTakesSlotsFromTheApplicationsLayout) {
  Gpu gpu(back_end("layouts", false));
  const Job job = witness();
  Session session(gpu, job);
  const auto compile_with = [&](const std::vector<VkDescriptorSetLayoutBinding> &bindings) {
    VkDescriptorSetLayout set =
        session.make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                      .bindingCount = static_cast<uint32_t>(bindings.size()),
                      .pBindings = bindings.data()});
    VkComputePipelineCreateInfo info = compute_info(session);
    info.layout = session.make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                               {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                .setLayoutCount = 1,
                                .pSetLayouts = &set});
    check(create_all(session, {info}).result);
    return dumped_ir(gpu.take_log().at(0));
  };
  const VkDescriptorSetLayoutBinding image = {0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1,
                                              VK_SHADER_STAGE_ALL};
  const VkDescriptorSetLayoutBinding buffer = {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                               VK_SHADER_STAGE_ALL};
  VkDescriptorSetLayoutBinding immutable = image;
  VkSampler sampler = session.sampler({}, false, VK_NULL_HANDLE);
  immutable.descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  immutable.pImmutableSamplers = &sampler;
  EXPECT_TRUE(passes_checks(compile_with({image, buffer}), "var ... binding=0 slot=0"));
  EXPECT_TRUE(passes_checks(compile_with({immutable, buffer}), "var ... binding=0 slot=0"));

  // The same module, with its buffer behind three that it does not use.
  Job moved = witness();
  const uint32_t binding_1[] = {33, 1}; // the end of its OpDecorate
  std::ranges::search(moved.words, binding_1)[1] = 4;
  moved.descriptors[{0, 4}] = moved.descriptors.at({0, 1});
  session.stage.module = session.module(moved.words);
  const VkDescriptorSetLayoutBinding unused = {1, buffer.descriptorType, 3, buffer.stageFlags};
  const VkDescriptorSetLayoutBinding last = {4, buffer.descriptorType, 1, buffer.stageFlags};
  EXPECT_TRUE(passes_checks(compile_with({image, unused, last}), "store_buffer 3u"));
}

DRIVER_TEST(Layer, TakesItsSettingsFromTheInstanceUnlessTheEnvironmentHasThem) {
  const char *const layer = "VK_LAYER_WEFT_translate";
  const std::string folder = Gpu::shared().folder / "settings";
  const char *const texts[] = {"16", "none", folder.c_str()};
  const VkBool32 yes = VK_TRUE;
  const VkLayerSettingEXT later[] = {
      {layer, "packing", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &texts[1]},
      {layer, "dump", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &texts[2]}};
  const VkLayerSettingEXT first[] = {
      {"VK_LAYER_another", "packing", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &texts[1]},
      {layer, "unknown", VK_LAYER_SETTING_TYPE_STRING_EXT, 2, texts},
      {layer, "packing", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, texts},
      {layer, "backend", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &yes}};
  const VkLayerSettingsCreateInfoEXT rest = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                             nullptr, 2, later};
  const VkLayerSettingsCreateInfoEXT chain = {rest.sType, &rest, 4, first};

  Gpu given({.layer = true, .instance_chain = &chain});
  EXPECT_EQ(seen(run(given, witness())), translated);
  EXPECT_TRUE(passes_checks(dumped_ir(given.take_log().at(0)), "store_buffer"));
  Gpu overridden(
      {.layer = true, .variables = {{"WEFT_PACKING", "none"}}, .instance_chain = &chain});
  EXPECT_EQ(seen(run(overridden, witness())), untouched);

  const VkLayerSettingEXT two = {layer, "target", VK_LAYER_SETTING_TYPE_STRING_EXT, 2, texts};
  const VkLayerSettingsCreateInfoEXT wrong = {rest.sType, nullptr, 1, &two};
  testing::internal::CaptureStderr();
  EXPECT_THROW(Gpu({.layer = true, .instance_chain = &wrong}), std::runtime_error);
  EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(), "target: expected one string"));
}

DRIVER_TEST(Layer, RefusesAnImageWithMoreSamplesThanTheTargetReads) {
  const Gpu gpu({.layer = true, .variables = {{"WEFT_TARGET", "v3d"}, {"WEFT_STRICT", "1"}}});
  VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                            .imageType = VK_IMAGE_TYPE_2D,
                            .format = VK_FORMAT_R8G8B8A8_UNORM,
                            .extent = {4, 4, 1},
                            .mipLevels = 1,
                            .arrayLayers = 1,
                            .samples = VK_SAMPLE_COUNT_8_BIT,
                            .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
  VkImage image = VK_NULL_HANDLE;
  testing::internal::CaptureStderr();
  EXPECT_EQ(vkCreateImage(gpu.device, &info, nullptr, &image), VK_ERROR_UNKNOWN);
  EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(), "8 samples (limit: samples)"));
  info.samples = VK_SAMPLE_COUNT_4_BIT;
  ASSERT_EQ(vkCreateImage(gpu.device, &info, nullptr, &image), VK_SUCCESS);
  vkDestroyImage(gpu.device, image, nullptr);
}

DRIVER_TEST(Layer, ABadSettingFailsTheDeviceAndSaysWhy) {
  const std::string absent = Gpu::shared().folder / "absent";
  const std::string file = data_path("vulkan/meson.build");
  const std::array<std::string, 3> settings[] = {
      {"WEFT_TARGET", "v3e", "did you mean \"v3d\""},
      {"WEFT_TARGET", absent + ".json", "cannot read"},
      {"WEFT_PACKING", "depth24", "unknown value"},
      {"WEFT_BACKEND", "2", "unknown value"},
      {"WEFT_STRICT", "perhaps", "unknown value"},
      {"WEFT_LOG", absent + "/log", "cannot write"},
      {"WEFT_DUMP", file + "/dump", "cannot make the folder"}};
  for (const auto &[name, value, message] : settings) {
    testing::internal::CaptureStderr();
    EXPECT_THROW(Gpu({.layer = true, .variables = {{name, value}}}), std::runtime_error);
    EXPECT_TRUE(passes_checks(testing::internal::GetCapturedStderr(),
                              join({"weft layer: ", name, ": ...", message})));
  }
}

} // namespace

} // namespace weft::test
