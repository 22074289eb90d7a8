// Set layouts, aliased bindings and the descriptor callback, through the C API.
#include "tests/vulkan/api/api_session.h"

namespace weft::test {
namespace {

std::array<uint32_t, 7> all_of(const WeftSlotCounts &it) {
  return {it.images,
          it.samplers,
          it.uniform_buffers,
          it.storage_buffers,
          it.acceleration_structures,
          it.dynamic_buffers,
          it.immutable_samplers};
}

// A handle takes 4 bytes and a buffer 16. Dynamic buffers and immutable samplers take none.
TEST(CApi, ASetLayoutReportsItsSizeAndItsSlots) {
  const VkDescriptorSetLayoutBinding given[] = {
      {9, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 100, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr},
      {0, combined, 3, VK_SHADER_STAGE_VERTEX_BIT, some_samplers},
      binding_of(1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2),
      binding_of(2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 5),
      binding_of(3, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 24)};
  const VkDescriptorBindingFlags flags[5] = {VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
  const VkDescriptorSetLayoutBindingFlagsCreateInfo chained = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 5, flags};
  const VkDescriptorSetLayoutCreateInfo info = {{}, &chained, 0, 5, given};
  Ready s;
  WeftSetLayout *set = nullptr;
  ASSERT_EQ(weft_set_layout_create(s.context, &info, nullptr, &set), WEFT_SUCCESS);
  EXPECT_EQ(weft_set_layout_size(set, WEFT_ALL_ELEMENTS), 16 + 32 + 24 + 400U);
  EXPECT_EQ(weft_set_layout_size(set, 10), 16 + 32 + 24 + 40U);
  EXPECT_EQ(all_of(weft_set_layout_slots(set, VK_SHADER_STAGE_ALL)),
            (std::array<uint32_t, 7>{103, 3, 6, 2, 0, 5, 3}));
  EXPECT_EQ(all_of(weft_set_layout_slots(set, VK_SHADER_STAGE_FRAGMENT_BIT)),
            (std::array<uint32_t, 7>{100, 0, 6, 2, 0, 5, 0}));
  WeftPlace place = {};
  ASSERT_TRUE(weft_set_layout_find(set, 9, 0, &place));
  EXPECT_EQ(std::tuple(place.slot, place.offset, place.stride), std::tuple(3U, 72U, 4U));
  EXPECT_FALSE(weft_set_layout_find(set, 0, 1, &place));

  // Two more planes of three images come before the binding of variable size.
  const uint32_t planes[5] = {0, 3};
  WeftSetLayout *with_planes = nullptr;
  ASSERT_EQ(weft_set_layout_create(s.context, &info, planes, &with_planes), WEFT_SUCCESS);
  EXPECT_EQ(weft_set_layout_size(with_planes, 10), 16 + 32 + 24 + 24 + 40U);
  weft_set_layout_destroy(with_planes);

  const WeftSetLayout *const twice[] = {set, nullptr, set};
  weft_layout_destroy(s.layout);
  ASSERT_EQ(weft_layout_create_from_sets(s.context, 3, twice, 0, nullptr, &s.layout), WEFT_SUCCESS);
  weft_set_layout_destroy(set);
  EXPECT_EQ(weft_layout_slots(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT).images, 200U);
  ASSERT_TRUE(weft_layout_find(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 2, 9, &place));
  EXPECT_EQ(std::pair(place.slot, place.offset), std::pair(100U, 72U));
}

TEST(CApi, RefusesASetLayoutThatBreaksTheRules) {
  Ready s;
  const VkDescriptorSetLayoutBinding given[] = {binding_of(4, combined), binding_of(4, combined)};
  VkDescriptorSetLayoutCreateInfo info = {{}, nullptr, 0, 2, given};
  WeftSetLayout *set = nullptr;
  EXPECT_EQ(weft_set_layout_create(s.context, &info, nullptr, &set), WEFT_ERROR_MALFORMED);
  EXPECT_TRUE(passes_checks(weft_context_error(s.context), "binding 4 twice"));
  info.bindingCount = 1;
  const uint32_t planes = 4;
  EXPECT_EQ(weft_set_layout_create(s.context, &info, &planes, &set), WEFT_ERROR_MALFORMED);
  EXPECT_EQ(set, nullptr);
}

// Five variables on binding 1, as a Direct3D heap has them.
struct Aliasing : Compiling {
  Aliasing()
      : Compiling("scalar", R"(struct $Data block {
            x: f32x4 offset=0
          }
          var %flat: descriptor array<image<2d, f32>, 4> set=0 binding=1
          var %deep: descriptor array<image<3d, f32>, 2> set=0 binding=1
          var %samplers: descriptor array<sampler, 4> set=0 binding=1
          var %uniforms: uniform array<$Data, 4> set=0 binding=1
          var %buffers: storage array<$Data> set=0 binding=1)",
                  R"(%t: ptr<descriptor, image<2d, f32>> = deref_element %flat, 0
          %s: ptr<descriptor, sampler> = deref_element %samplers, 2
          %a: f32x4 = tex texture_deref=%t, sampler_deref=%s, coord=f32x2(0.5) dim=2d
          %v: ptr<descriptor, image<3d, f32>> = deref_element %deep, 1
          %b: f32x4 = txf texture_deref=%v, coord=i32x3(0), lod=0 dim=3d
          %0: ptr<uniform, $Data> = deref_element %uniforms, 3
          %1: ptr<uniform, f32x4> = deref_member %0 index=0
          %c: f32x4 = load %1
          %2: ptr<storage, $Data> = deref_element %buffers, 4
          %3: ptr<storage, f32x4> = deref_member %2 index=0
          %d: f32x4 = load %3
          %4: f32x4 = fmul %a, %b
          %5: f32x4 = fmul %c, %d
          %r: f32x4 = fadd %4, %5)") {}

  void set_mutable(const std::vector<VkDescriptorType> &types) {
    VkMutableDescriptorTypeListEXT lists[3] = {{},
                                               {static_cast<uint32_t>(types.size()), types.data()}};
    const VkMutableDescriptorTypeCreateInfoEXT chained = {
        VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, nullptr, 3, lists};
    set_one_set({binding_of(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 20),
                 binding_of(1, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 8), binding_of(2, combined)},
                &chained);
  }
  WeftVerdict compare_with_module(const WeftVerifyOptions *verify = nullptr) {
    WeftVerdict verdict = {};
    weft_shader_destroy(loaded);
    EXPECT_EQ(weft_shader_read(context, &stage, nullptr, &options, &loaded), WEFT_SUCCESS);
    EXPECT_EQ(weft_verify_shaders(loaded, shader, &options, verify, &verdict), WEFT_SUCCESS);
    return verdict;
  }
};

TEST(CApi, AMutableBindingHasSlotsOfEachKindThatItMayHold) {
  Aliasing s;
  std::vector types = {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                       VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                       VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
  s.set_mutable(types);
  EXPECT_TRUE(passes_checks(
      s.text(), "tex texture_index=0u, sampler_index=2u\ntxf texture_index=1u\n"
                "load_buffer 3u, ... storage=uniform\nload_buffer 24u, ... storage=storage"));
  EXPECT_EQ(s.compare_with_module().status, WEFT_STATUS_OK);
  EXPECT_EQ(all_of(weft_layout_slots(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT)),
            (std::array<uint32_t, 7>{9, 9, 8, 28}));
  WeftPlace place = {};
  const auto find = [&](VkDescriptorType type) {
    return weft_layout_find_mutable(s.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, 1, type, &place);
  };
  ASSERT_TRUE(find(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER));
  EXPECT_EQ(place.slot, 20U);
  EXPECT_FALSE(find(VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR));

  s.options.descriptors = WEFT_DESCRIPTORS_MEMORY; // 16 bytes each, after binding 0's 320
  EXPECT_TRUE(passes_checks(s.text(),
                            "load_descriptor 320u\nload_descriptor 356u\nload_descriptor 336u\n"
                            "load_descriptor 368u\nload_descriptor 384u"));
  types.pop_back();
  s.set_mutable(types);
  EXPECT_TRUE(passes_checks(
      s.text(), "error 1: ... is a storage_buffer in the shader, but a mutable without that type"));
}

TEST(CApi, VariablesThatAliasABindingShareItsSlots) {
  Compiling s("v3d", R"(var %both: descriptor array<sampled_image<2d, f32>, 3> set=0 binding=1
      var %image: descriptor image<3d, f32> set=0 binding=1
      var %sampler: descriptor sampler set=0 binding=1)",
              R"(%t: ptr<descriptor, sampled_image<2d, f32>> = deref_element %both, 2
      %a: f32x4 = tex texture_deref=%t, sampler_deref=%t, coord=f32x2(0.5) dim=2d
      %b: f32x4 = tex texture_deref=%image, sampler_deref=%sampler, coord=f32x3(0.5) dim=3d
      %r: f32x4 = fadd %a, %b)");
  EXPECT_TRUE(passes_checks(
      s.text(), "texture_index=2u, sampler_index=2u\ntexture_index=0u, sampler_index=0u"));
  s.set_one_set({binding_of(0, combined, 5), binding_of(1, combined, 3)});
  EXPECT_TRUE(passes_checks(
      s.text(), "texture_index=7u, sampler_index=7u\ntexture_index=5u, sampler_index=5u"));
}

// As v3d's driver does, it gives the next free slot to each descriptor that the shader names.
struct CompactSlots {
  std::vector<std::pair<WeftDescriptorKind, uint32_t>> elements;

  static WeftValue find(void *user, WeftBuilder *builder, const WeftDescriptorRequest *request) {
    auto &all = static_cast<CompactSlots *>(user)->elements;
    uint64_t bits = 0;
    EXPECT_TRUE(request->is_constant);
    EXPECT_TRUE(weft_constant(weft_builder_shader(builder), request->element, 0, &bits));
    EXPECT_EQ(bits, request->constant_element);
    all.emplace_back(request->kind, request->constant_element);
    return weft_build_slot(builder, static_cast<uint32_t>(all.size()) - 1);
  }
  static bool locate(void *user, WeftDescriptorQuery *query) {
    const auto [kind, element] = static_cast<CompactSlots *>(user)->elements.at(query->number);
    EXPECT_EQ(kind, query->kind);
    query->binding = 1;
    query->element = element;
    return true;
  }
};

TEST(CApi, TheCallbackReadsAConstantElementAndAnswersWithASlot) {
  Aliasing s;
  CompactSlots slots;
  s.options.backend = true;
  s.options.descriptors = WEFT_DESCRIPTORS_CALLBACK;
  s.options.find_descriptor = CompactSlots::find;
  s.options.user = &slots;
  EXPECT_TRUE(passes_checks(
      s.text(), "tex texture_index=0u, sampler_index=1u\ntxf texture_index=2u\n"
                "count 1: load_buffer 3u\ncount 1: load_buffer 4u\nnot: handle\nnot: slot="));
  WeftVerifyOptions verify = {};
  verify.size = sizeof verify;
  verify.locate_descriptor = CompactSlots::locate;
  verify.user = &slots;
  const WeftVerdict verdict = s.compare_with_module(&verify);
  EXPECT_EQ(verdict.status, WEFT_STATUS_OK) << verdict.message;
  ++slots.elements[3].second;
  slots.elements[3].second %= 4;
  EXPECT_EQ(s.compare_with_module(&verify).status, WEFT_STATUS_MISMATCH);
}

TEST(CApi, ForADynamicIndexTheSlotIsThatOfTheFirstElement) {
  Compiling s(
      "scalar",
      "var %all: descriptor array<image<2d, f32, storage, format=rgba8>, 6> set=0 binding=0",
      "%t: ptr<descriptor, image<2d, f32, storage, format=rgba8>> = deref_element %all, %i\n"
      "%r: f32x4 = image_deref_load %t, i32x2(0), 0, 0 dim=2d");
  s.options.descriptors = WEFT_DESCRIPTORS_CALLBACK;
  s.options.find_descriptor = [](void *, WeftBuilder *builder, const WeftDescriptorRequest *it) {
    EXPECT_EQ(std::tuple(it->is_constant, it->length, it->is_storage_image),
              std::tuple(false, 6U, true));
    EXPECT_STREQ(weft_name(weft_builder_shader(builder), it->variable), "all");
    return weft_build_slot(builder, 10);
  };
  EXPECT_TRUE(passes_checks(s.text(), "slot=10\niadd %i, 10u\nimage_load"));
  s.options.find_descriptor = [](void *, WeftBuilder *builder, const WeftDescriptorRequest *it) {
    weft_remove(builder, it->element);
    return it->element;
  };
  EXPECT_TRUE(passes_checks(s.text(), "error 1: ... it may not edit"));
}

} // namespace
} // namespace weft::test
