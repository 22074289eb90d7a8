// Tests what a shader cannot see of the sampler: the layout and faults of images, and what it says
// of rounding. tests/vulkan/sampler has the values that it gives.
#include "eval/sampler/sampler.h"

#include <gtest/gtest.h>

#include <bit>

namespace weft::sampling {

namespace {

Image filled(Image image) {
  image.bytes.resize(image.byte_count());
  return image;
}

TEST(Image, KeepsPlanesThenLevelsThenLayers) {
  const Image image = {
      .format = TexelFormat::rg16, .width = 4, .height = 2, .layers = 3, .levels = 3};
  EXPECT_EQ(image.texel_count(), (8 + 2 + 1) * 3U);
  EXPECT_EQ(image.byte_count(), 4 * 33U);
  EXPECT_EQ(image.texel_index({.x = 1, .layer = 2, .level = 1}), 24 + 4 + 1U);

  Image planes = filled({.format = TexelFormat::g16_b16r16_420, .width = 4, .height = 2});
  EXPECT_EQ(planes.byte_count(), 8 * 2 + 2 * 4U);
  planes.write({.x = 1, .plane = 1}, {0, 1});
  EXPECT_EQ(std::vector(planes.bytes.begin() + 20, planes.bytes.end()),
            (std::vector<uint8_t>{0, 0, 255, 255}));
}

TEST(Image, ClampsTheIntegersThatItIsGiven) {
  Image bytes = filled({.format = TexelFormat::rgba8i});
  bytes.write({}, {-200, 200, 2.5, -3.5});
  EXPECT_EQ(bytes.read({}), (std::array<double, 4>{-128, 127, 2, -4}));
  Image wide = filled({.format = TexelFormat::r64ui});
  wide.write({}, {1e30});
  EXPECT_EQ(wide.bytes, std::vector<uint8_t>(8, 255));
}

TEST(Image, NamesItsFault) {
  const std::pair<Image, std::string_view> images[] = {
      {{.format = TexelFormat::none}, "no format"},
      {{.width = 0}, "is zero"},
      {{.width = ~0U, .height = ~0U}, "too large"},
      {{.dim = Dim::_1d, .height = 2}, "its dimension lacks"},
      {{.dim = Dim::_3d, .layers = 2}, "its dimension lacks"},
      {{.dim = Dim::cube, .layers = 5}, "six to a cube"},
      {{.width = 7, .levels = 4}, "more levels"},
      {{.samples = 3}, "power of two"},
      {{.width = 2, .levels = 2, .samples = 4}, "one level"},
      {{.format = TexelFormat::g8_b8r8_420, .width = 3, .height = 2}, "whole number of chroma"},
      {{.bytes = {0, 0, 0}}, "number of bytes"},
      {{.bytes = {0, 0, 0, 0}, .non_resident = {true, true}}, "residency"}};
  for (const auto &[image, words] : images) {
    ASSERT_NE(image.fault(), nullptr) << words;
    EXPECT_NE(std::string_view(image.fault()).find(words), std::string_view::npos) << image.fault();
  }
  EXPECT_EQ(filled({.width = 7, .levels = 3}).fault(), nullptr);
  EXPECT_EQ(Image{.null = true}.fault(), nullptr);
}

Operand floats(std::initializer_list<float> numbers) {
  Operand operand = {types::f32.vector(static_cast<uint32_t>(numbers.size()))};
  for (size_t i = 0; i < numbers.size(); ++i)
    operand.bits[i] = std::bit_cast<uint32_t>(numbers.begin()[i]);
  return operand;
}

// The image is 4 by 4 with two levels, and every depth is 0.5.
Outcome sample(const Sampler &sampler, std::initializer_list<float> coord, float lod = 0,
               std::optional<float> reference = {}, Op op = Op::txl) {
  const Dim dim = coord.size() == 3 ? Dim::cube : Dim::_2d;
  Image image = filled({.dim = dim,
                        .format = TexelFormat::d32f,
                        .width = 4,
                        .height = 4,
                        .layers = dim == Dim::cube ? 6U : 1U,
                        .levels = 2});
  for (size_t i = 3; i < image.bytes.size(); i += 4)
    image.bytes[i] = 0x3f;
  TextureCall call = {op, {}, types::f32.vector(4)};
  call.attrs.set(attr::dim, dim);
  call[Source::coord] = floats(coord);
  call[Source::lod] = floats({lod});
  if (reference)
    call[Source::comparator] = floats({*reference});
  return run_texture(call, image, &sampler);
}

constexpr Sampler linear = {.mag_filter = SamplerFilter::linear,
                            .min_filter = SamplerFilter::linear};

TEST(Sampler, IsUnstableOnlyAtADiscontinuity) {
  EXPECT_FALSE(sample({}, {0.3F, 0.3F}).unstable);
  EXPECT_TRUE(sample({}, {0.25F, 0.3F}).unstable) << "a texel's edge";
  EXPECT_FALSE(sample(linear, {0.25F, 0.3F}).unstable);
  EXPECT_FALSE(sample({.wrap = {SamplerWrap::clamp_to_edge}}, {1, 0.3F}).unstable)
      << "both sides are one texel";

  EXPECT_TRUE(sample({}, {0.3F, 0.3F}, 0.5F).unstable) << "between two levels";
  EXPECT_FALSE(sample({.mip_filter = SamplerFilter::linear}, {0.3F, 0.3F}, 0.5F).unstable);

  EXPECT_TRUE(sample({}, {0.375F, 0.3F}, 0, {}, Op::tg4).unstable) << "a gather's footprint";
  EXPECT_FALSE(sample({}, {0.25F, 0.3F}, 0, {}, Op::tg4).unstable);

  EXPECT_TRUE(sample({}, {1, 1, 0.3F}).unstable) << "between two faces";
  EXPECT_FALSE(sample({}, {1, 0.3F, 0.3F}).unstable);

  EXPECT_TRUE(sample({.compare = CompareOp::equal}, {0.3F, 0.3F}, 0, 0.5F).unstable);
  EXPECT_FALSE(sample({.compare = CompareOp::less}, {0.3F, 0.3F}, 0, 0.49F).unstable);
}

// A gradient of one texel gives level 0 exactly, and the least error blends in level 1.
TEST(Sampler, IsUnstableWhereAnotherLevelCannotBeBlendedIn) {
  Image image = filled({.format = TexelFormat::rgba8, .width = 4, .height = 4, .levels = 2});
  TextureCall call = {Op::txd, {}, types::f32.vector(4)};
  call.attrs.set(attr::dim, Dim::_2d);
  call[Source::coord] = floats({0.3F, 0.3F});
  call[Source::ddx] = floats({0.25F, 0});
  call[Source::ddy] = floats({0, 0.25F});
  const Sampler blending = {.mip_filter = SamplerFilter::linear};
  EXPECT_FALSE(run_texture(call, image, &blending).unstable);
  image.non_resident.assign(image.texel_count(), false);
  image.non_resident[16] = true;
  EXPECT_TRUE(run_texture(call, image, &blending).unstable) << "it is not resident";

  image.non_resident.clear();
  image.format = TexelFormat::rgba8ui;
  call.type = types::u32.vector(4);
  call.attrs.set(attr::texel, Texel::uint);
  EXPECT_TRUE(run_texture(call, image, &blending).unstable) << "it holds integers";
}

TEST(Sampler, GivesSlackOnlyWhereItBlends) {
  EXPECT_EQ(sample({}, {0.3F, 0.3F}).error_bound, 0);
  const double error_bound = sample(linear, {0.3F, 0.3F}).error_bound;
  EXPECT_GT(error_bound, 0);
  EXPECT_LT(error_bound, 1e-4);
}

} // namespace

} // namespace weft::sampling
