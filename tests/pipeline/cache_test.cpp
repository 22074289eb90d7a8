// Tests the pipeline cache: its keys, and its stored entries.
#include "tests/vulkan/api/api_session.h"

namespace weft::test {
namespace {

TEST(Cache, KeyCoversEveryInput) {
  static std::vector<uint32_t> other_words = module_words();
  other_words[2] ^= 1;
  static constexpr WeftOp native = WEFT_OP_POW;
  static constexpr uint32_t capability = 1;
  static constexpr VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup_size = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 16};
  static constexpr WeftPass own[] = {
      {"mine", LambdaPass::call, nullptr, nullptr, "simplify", nullptr},
      {"mine", LambdaPass::call, nullptr, nullptr, nullptr, "simplify"}};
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
      [](Ready &s) { s.options.has_view_mask = true; },
      [](Ready &s) { s.options.has_view_mask = true, s.options.view_mask = 2; },
      [](Ready &s) {
        s.options.pipeline_flags = VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT;
      },
      [](Ready &s) { s.options.backend = true; },
      [](Ready &s) {
        s.options.backend = true,
        s.options.pipeline_flags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
      },
      [](Ready &s) { s.module.pNext = &subgroup_size; },
      [](Ready &s) { s.options.own_passes = &own[0], s.options.own_pass_count = 1; },
      [](Ready &s) { s.options.own_passes = &own[1], s.options.own_pass_count = 1; },
      [](Ready &s) { s.options.with_passes = "lower_indexing_to_selects"; },
      [](Ready &s) { s.options.skip_passes = "scalarize"; },
      [](Ready &s) { s.options.passes |= WEFT_PASS_ROBUST_IMAGES; },
      [](Ready &s) { s.options.passes |= WEFT_PASS_NULL_DESCRIPTORS; },
      [](Ready &s) {
        s.options.sampler_descriptor_size = s.options.image_descriptor_size =
            s.options.buffer_descriptor_size = 8;
      },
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

TEST(Cache, TheDigestOfTheCodeIsHexadecimal) {
  EXPECT_EQ(std::string_view(weft_code_digest()), code_digest());
  EXPECT_EQ(code_digest().size(), 32U);
  EXPECT_EQ(code_digest().find_first_not_of("0123456789abcdef"), std::string_view::npos);
}

constexpr CacheKey sample_key = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

std::vector<uint8_t> stored_sample() { return read_hex_file("pipeline/cache-version1.hex"); }

TEST(Cache, StoredSampleStaysReadable) {
  Context context;
  const Shader expected = parse_or_fail(context, read_file("pipeline/cache-version1.weft"));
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
