// Target files, and texture state from tables and callbacks.
#include "tests/common/cases.h"
#include "tests/lower/targets/two_samples.h"

#include <weft/pipeline.h>

#include <set>

namespace weft::test {

namespace {

Target from_json(std::string_view text) { return must(target_from_json(text)); }

TEST(TargetFiles, EachBuiltInTargetComesBackFromItsText) {
  std::set<uint64_t> digests;
  for (const BuiltinTarget &builtin : builtin_targets()) {
    const Target target = must(builtin_target(builtin.name));
    EXPECT_EQ(from_json(target_to_json(target)), target) << builtin.name;
    digests.insert(target.digest());
  }
  EXPECT_EQ(digests.size(), builtin_targets().size());
}

// The sample is never edited: it stands for the files that users keep.
TEST(TargetFiles, AStoredFileOfVersion1KeepsItsMeaning) {
  Target expected = must(builtin_target("v3d"));
  expected.name = "my \"gpu\"";
  expected.rules.set(Lowering::srgb);
  expected.rules.set(Lowering::gather_order, false);
  expected.gradient_cases = {GradientCase::cube, GradientCase::comparing};
  expected.packing = PackingPolicy::format;
  expected.packing_override = Packing::_16;
  expected.multiview = true;
  expected.limits = {.lacks = expected.limits.lacks.without(Feature::sparse) | Feature::_3d,
                     .offsets = {-4, 3},
                     .textures = 40};
  expected.default_state = {.format = Format::rgba8};
  TextureState state = {.packing = Packing::none,
                        .format = Format::rgba8,
                        .depth = DepthFormat::d24,
                        .compare = CompareOp::greater_or_equal,
                        .clamp = {Axis::s, Axis::r},
                        .lod_bias = -0.75};
  expected.set_state({1, 2}, state);
  state.swizzle = {Swizzle::b, Swizzle::zero, Swizzle::r, Swizzle::one};
  state.srgb = true;
  state.compare = std::nullopt;
  expected.set_state({1, 2, 1000}, state);
  expected.set_state({0, 2},
                     {.format = Format::rgba8,
                      .ycbcr = YcbcrConversion{YcbcrModel::bt2020, false, 3, 10,
                                               ChromaSiting::cosited_even, ChromaSiting::full}});
  EXPECT_EQ(from_json(read_file("lower/targets/version1.json")), expected);
  EXPECT_EQ(from_json(target_to_json(expected)), expected);
}

TEST(TargetFiles, EachKeyChangesTheDigest) {
  std::set<uint64_t> digests;
  for (const std::string_view keys : {R"("multiview": false)",
                                      R"("multiview": true)",
                                      R"("rules": ["project"])",
                                      R"("gradient_cases": ["cube"])",
                                      R"("packing": "word")",
                                      R"("packing_override": "none")",
                                      R"("limits": {"lacks": ["gather"]})",
                                      R"("limits": {"offsets": [0, 1]})",
                                      R"("limits": {"gather_offsets": [0, 1]})",
                                      R"("limits": {"textures": 1})",
                                      R"("limits": {"samplers": 1})",
                                      R"("default_state": {"packing": "none"})",
                                      R"("default_state": {"format": "r8"})",
                                      R"("default_state": {"depth": "d16"})",
                                      R"("default_state": {"swizzle": "rgb1"})",
                                      R"("default_state": {"srgb": true})",
                                      R"("default_state": {"ycbcr": {}})",
                                      R"("default_state": {"ycbcr": {"bits": 10}})",
                                      R"("default_state": {"compare": "never"})",
                                      R"("default_state": {"clamp": ["t"]})",
                                      R"("default_state": {"lod_bias": 1})",
                                      R"("bindings": [{"binding": 1}])",
                                      R"("bindings": [{"set": 1, "binding": 0}])",
                                      R"("bindings": [{"binding": 1, "element": 0}])"})
    EXPECT_TRUE(digests.insert(from_json("{" + std::string(keys) + "}").digest()).second) << keys;
}

TEST(TargetFiles, Mistakes) {
  for_each_case("lower/targets/target_mistakes.test", [](const Case &test) {
    const Result<Target> target = target_from_json(test.section("target"));
    ASSERT_FALSE(target);
    expect_outcome(test, target.error());
  });
}

TEST(TargetFiles, DeepNestingIsAnErrorAndNoCrash) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_FALSE(target_from_json("{\"rules\": " + deep + "}"));
}

TEST(TargetFiles, ThousandsOfElementsEachKeepTheirState) {
  std::string entries = R"({"binding": 7, "srgb": true})";
  for (uint32_t i = 0; i < 3000; i += 2)
    entries += R"(, {"binding": 7, "packing": 16, "element": )" + std::to_string(i) + "}";
  const Target target = from_json(R"({"bindings": [)" + entries + "]}");
  for (uint32_t i = 0; i < 3000; ++i) {
    const TextureState expected = {
        .packing = i % 2 == 0 ? std::optional(Packing::_16) : std::nullopt, .srgb = true};
    ASSERT_EQ(target.state_of({0, 7, i}), expected) << i;
  }
  EXPECT_EQ(target.state_of({1, 7, 0}), TextureState{});
}

TEST(Callbacks, StateComesAfterTheTablesAndByElement) {
  Target target = from_json(R"({"rules": ["swizzle"], "default_state": {"swizzle": "bgra"}})");
  uint32_t wanted = 99;
  target.user = &wanted;
  target.state_callback = [](void *user, DescriptorAddress address, TextureState &state) {
    const bool is_it = address == DescriptorAddress{3, 4, *static_cast<uint32_t *>(user)};
    state.packing = is_it ? Packing::_16 : Packing::_8;
  };
  EXPECT_TRUE(passes_checks(lowered({&target}), R"(
    u32x2 = txd texture_deref=%p, ... packing=16 applied=swizzle
    u32 = txd texture_deref=%q, ... packing=8 applied=swizzle)"));
}

TEST(Callbacks, APredicatePicksGradients) {
  Target target = from_json(R"({"rules": ["gradients"], "gradient_cases": []})");
  target.gradient_callback = [](void *, const Shader &shader, Value sample) {
    return static_cast<bool>(find_source(shader, sample, Source::offset));
  };
  EXPECT_TRUE(passes_checks(lowered({&target}), "txd texture_deref=%p\ntxl texture_deref=%q"));
}

TEST(Callbacks, ADriverNumbersItsOwnSlots) {
  const Target target = must(builtin_target("nouveau"));
  const DescriptorCallback callback = {.find = [](void *, Builder &, const DescriptorRequest &it) {
    const uint32_t first =
        (it.kind == DescriptorKind::sampler ? 2000 : 1000) + 10 * it.set + it.binding;
    return DescriptorAnswer{.slot = first + it.constant_element.value_or(0)};
  }};
  EXPECT_TRUE(passes_checks(lowered({&target, callback}), R"(
    slot=1034 sampler_slot=2034
    texture_index=1133u, sampler_index=2133u, coord
    texture_index=1034u, sampler_index=2034u, texture_offset=%i, sampler_offset=%i, texture_count=100u)"));
}

TEST(Callbacks, ADriverMakesItsOwnHandles) {
  const Target target = must(builtin_target("nvk"));
  const DescriptorCallback callback = {.find = [](void *, Builder &b, const DescriptorRequest &it) {
    return DescriptorAnswer{b.vector({b.u32(it.binding), it.element})};
  }};
  EXPECT_TRUE(passes_checks(lowered({&target, callback}), R"(
    u32x2 = construct 4u, %i
    count 2: texture_handle=
    not: slot=)"));
}

TEST(Exactness, OnlyRulesWithWorkOnABindingAskAnythingOfIt) {
  const Target target = from_json(
      R"({"rules": ["srgb", "compare", "clamp", "ycbcr", "sampler_lod_bias"], "bindings": [
        {"binding": 1, "srgb": true}, {"binding": 2, "clamp": ["s"], "packing": 8}]})");
  EXPECT_TRUE(target.exactness({0, 0}).conditions.empty());
  EXPECT_EQ(target.exactness({0, 0}).precision, Precision::exact);
  EXPECT_EQ(target.exactness({0, 1}).conditions, Set<Condition>(Condition::no_filtering));
  EXPECT_EQ(target.exactness({0, 2}).conditions,
            Set<Condition>(Condition::one_level, Condition::texels_fit));
  EXPECT_EQ(target.exactness({0, 2}).precision, Precision::byte);
}

} // namespace

} // namespace weft::test
