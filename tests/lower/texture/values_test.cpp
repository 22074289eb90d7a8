// Runs lowered shaders on chosen texels, against values worked out from the specifications.
#include "tests/common/support.h"

#include <weft/eval.h>
#include <weft/pipeline.h>

#include <cmath>

namespace weft::test {

namespace {

using Numbers = std::vector<double>;

struct Outcome {
  Numbers numbers;            // of %r
  std::vector<uint8_t> bytes; // of the image, if it was written
};

// `body` makes a four-component `%r` from `%t`, which is `image` and `sampler`.
Outcome run(const std::string &target_file, const std::string &type, const std::string &body,
            const Image &image, const Sampler &sampler = {}, const std::string &result = "f32x4") {
  Context context;
  Shader shader = parse_or_fail(
      context, "var %t: descriptor " + type + " set=0 binding=0\nvar %out: output " + result +
                   " location=0\nfunction @main {\n" + body + "\nstore %out, %r\nreturn\n}");
  const Target target = must(target_from_json(target_file));
  must(run_standard_pipeline(shader, {&target}));
  eval::Inputs inputs;
  inputs.descriptors[{}] = {.image = image, .sampler = sampler};
  const eval::Outputs outputs = must(eval::run(shader, inputs));
  for (const eval::Report &report : outputs.reports)
    ADD_FAILURE() << report.message << "\n" << print(shader);
  Outcome outcome;
  for (const auto &[slot, scalar] : outputs.invocations.at(0).outputs)
    outcome.numbers.push_back(scalar.number());
  for (const auto &[binding, descriptor] : outputs.descriptors)
    outcome.bytes = descriptor.image.value().bytes;
  return outcome;
}

Image image_of(TexelFormat format, std::vector<uint8_t> bytes, uint32_t width = 1,
               uint32_t height = 1) {
  return {.format = format, .width = width, .height = height, .bytes = std::move(bytes)};
}

void expect_near(const Numbers &actual, const Numbers &expected, double error) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], error) << "component " << i;
}

const std::string sampled = "sampled_image<2d, f32>";
const std::string at_centre = " texture_deref=%t, sampler_deref=%t, coord=f32x2(0.5)";

// Fault 14.
TEST(Values, EachCompareFunctionBelowAtAndAboveTheDepth) {
  // For a reference below, at and above a depth of 0.2, and then for 1.5, which saturates.
  const std::pair<std::string, Numbers> functions[] = {{"never", {0, 0, 0, 0}},
                                                       {"less", {1, 0, 0, 0}},
                                                       {"equal", {0, 1, 0, 0}},
                                                       {"less_or_equal", {1, 1, 0, 0}},
                                                       {"greater", {0, 0, 1, 1}},
                                                       {"not_equal", {1, 0, 1, 1}},
                                                       {"greater_or_equal", {0, 1, 1, 1}},
                                                       {"always", {1, 1, 1, 1}}};
  std::string body;
  for (const std::string reference : {"a=0.1999999", "b=0.2", "c=0.2000001", "d=1.5"})
    body += "%" + reference.substr(0, 1) + ": f32 = tex" + at_centre + ", comparator" +
            reference.substr(1) + " dim=2d dref\n";
  body += "%r: f32x4 = construct %a, %b, %c, %d";
  const auto target = [](const std::string &function) {
    return R"({"base": "vc4", "default_state": {"depth": "d24", "compare": ")" + function + "\"}}";
  };
  for (const auto &[function, expected] : functions)
    EXPECT_EQ(
        run(target(function), sampled, body, image_of(TexelFormat::d24, {0x33, 0x33, 0x33, 0}))
            .numbers,
        expected)
        << function;
  EXPECT_EQ(run(target("equal"), sampled, body, image_of(TexelFormat::d24, {0xff, 0xff, 0xff, 0}))
                .numbers,
            (Numbers{0, 0, 0, 1}));
}

TEST(Values, SrgbOnBothSidesOfItsKnee) {
  const Outcome outcome = run(R"({"base": "vc4", "default_state": {"srgb": true}})", sampled,
                              "%r: f32x4 = tex" + at_centre + " dim=2d",
                              image_of(TexelFormat::rgba8_srgb, {10, 11, 128, 128}));
  expect_near(outcome.numbers, {0.00303527, 0.00334654, 0.2158605, 128 / 255.0}, 1e-6);
}

// GL_CLAMP stops at the image's edge, where a linear filter takes half of the border.
TEST(Values, TheLegacyClampBlendsWithTheBorder) {
  const Sampler sampler = {.mag_filter = SamplerFilter::linear,
                           .min_filter = SamplerFilter::linear,
                           .wrap = {SamplerWrap::clamp_to_border, SamplerWrap::clamp_to_border}};
  const auto sample = [&](const std::string &sources) {
    return run(R"({"rules": ["clamp"], "default_state": {"clamp": ["s"]}})", sampled,
               "%r: f32x4 = tex texture_deref=%t, sampler_deref=%t, " + sources + " dim=2d",
               image_of(TexelFormat::rgba8, {255, 255, 255, 255}), sampler)
        .numbers;
  };
  EXPECT_EQ(sample("coord=f32x2(3.0, 0.5)"), Numbers(4, 0.5));
  EXPECT_EQ(sample("coord=f32x2(0.5), offset=i32x2(-4, 0)"), Numbers(4, 0.5));
  EXPECT_EQ(sample("coord=f32x2(0.5, 3.0)"), Numbers(4, 0));
}

TEST(Values, FourOffsetsPickTheirOwnTexelsThroughV3dsOrderAndPacking) {
  Image image = image_of(TexelFormat::r8ui, {}, 4, 4);
  for (uint8_t i = 0; i < 16; ++i)
    image.bytes.push_back(i);
  const auto gather = [&](const std::string &offsets) {
    return run(R"({"base": "v3d", "packing_override": 16})", "sampled_image<2d, u32>",
               "%r: u32x4 = tg4" + at_centre + offsets + " dim=2d texel=uint", image, {}, "u32x4")
        .numbers;
  };
  // (i0, j0) is (1, 1).
  EXPECT_EQ(gather(""), (Numbers{9, 10, 6, 5}));
  EXPECT_EQ(
      gather(", offset0=i32x2(0, 1), offset1=i32x2(1), offset2=i32x2(1, 0), offset3=i32x2(0)"),
      (Numbers{9, 10, 6, 5}));
  EXPECT_EQ(
      gather(
          ", offset0=i32x2(-1), offset1=i32x2(2, -1), offset2=i32x2(-1, 2), offset3=i32x2(-8, 7)"),
      (Numbers{0, 3, 12, 1}));
}

// The red of the colour bars, as BT.601, BT.709 and BT.2020 code it in the narrow range.
TEST(Values, YcbcrRed) {
  const std::pair<std::string, std::vector<uint8_t>> reds[] = {
      {"bt601", {81, 90, 240}}, {"bt709", {63, 102, 240}}, {"bt2020", {74, 97, 240}}};
  for (const auto &[model, bytes] : reds) {
    for (const bool three : {false, true}) {
      const std::string target =
          R"({"rules": ["ycbcr"], "default_state": {"ycbcr": {"x_chroma": "full", "y_chroma": "full", "model": ")" +
          model + R"(", "planes": )" + (three ? "3" : "2") + "}}}";
      const Image image =
          image_of(three ? TexelFormat::g8_b8_r8_444 : TexelFormat::g8_b8r8_444, bytes);
      expect_near(run(target, sampled, "%r: f32x4 = tex" + at_centre + " dim=2d", image).numbers,
                  {1, 0, 0, 1}, 0.005);
    }
  }
}

TEST(Values, StoresArePackedWithChannel0Lowest) {
  const struct {
    std::string format;
    std::string texel;
    std::vector<uint8_t> bytes;
  } stores[] = {
      {"rgba8", "-0.5, 0.5, 0.2, 7.0", {0, 128, 51, 255}},
      {"rgba8_snorm", "-2.0, -0.5, 0.5, 1.0", {0x81, 0xc0, 0x40, 0x7f}},
      {"rg16f", "1.0, -2.0, 0.0, 0.0", {0x00, 0x3c, 0x00, 0xc0}},
      {"rgb10_a2", "1.0, 0.0, 1.0, 0.34", {0xff, 0x03, 0xf0, 0x7f}},
      // 0x3c0 is 1.0, 0x7bf the largest of 11 bits, and no number is negative.
      {"r11f_g11f_b10f", "1.0, 1e9, -1.0, 0.0", {0xc0, 0xfb, 0x3d, 0x00}},
  };
  for (const auto &[format, texel, bytes] : stores) {
    const Outcome outcome =
        run(R"({"base": "v3d"})", "image<2d, f32, storage, format=" + format + ">",
            "%r: f32x4 = construct " + texel + "\nimage_deref_store %t, i32x2(0), 0, 0, %r dim=2d",
            image_of(from_name<TexelFormat>(format).value(), {1, 2, 3, 4}));
    EXPECT_EQ(outcome.bytes, bytes) << format;
  }
}

// The interpreter reports any access that is really outside the image, which fails run().
TEST(Values, ARobustImageGivesZeroAndIgnoresWritesOutsideItself) {
  const std::string robust = R"({"rules": ["robust_image"]})";
  const std::string type = "image<2d, u32, storage, format=r32ui>";
  const Image image = image_of(TexelFormat::r32ui, {7, 0, 0, 0, 9, 0, 0, 0}, 2);
  for (const std::string place : {"1, 0", "2, 0", "-1, 0", "0, 1", "0, -2147483648"}) {
    const bool inside = place == "1, 0";
    const std::string at = " %t, i32x2(" + place + "), 0, ";
    const Outcome load =
        run(robust, type, "%r: u32x4 = image_deref_load" + at + "0 dim=2d texel=uint", image, {},
            "u32x4");
    EXPECT_EQ(load.numbers, (Numbers{inside ? 9.0 : 0.0, 0, 0, 1})) << place;
    const Outcome writes = run(robust, type,
                               "image_deref_store" + at +
                                   "0, u32x4(20) dim=2d texel=uint\n%r: u32 = image_deref_atomic" +
                                   at + "1u dim=2d texel=uint atomic=add",
                               image, {}, "u32");
    EXPECT_EQ(writes.numbers, Numbers{inside ? 20.0 : 0.0}) << place;
    EXPECT_EQ(writes.bytes.empty() ? image.bytes : writes.bytes,
              inside ? (std::vector<uint8_t>{7, 0, 0, 0, 21, 0, 0, 0}) : image.bytes);
  }
}

TEST(Values, ARobustImageChecksTheSampleToo) {
  Image image = image_of(TexelFormat::rgba8, std::vector<uint8_t>(8, 255));
  image.samples = 2;
  for (const int sample : {1, 2}) {
    const Outcome outcome =
        run(R"({"rules": ["robust_image"]})", "image<2d, f32, multisampled, storage, format=rgba8>",
            "%r: f32x4 = image_deref_load %t, i32x2(0), " + std::to_string(sample) +
                ", 0 dim=2d multisampled",
            image);
    EXPECT_EQ(outcome.numbers, Numbers(4, sample == 1 ? 1 : 0));
  }
}

// Fault 13.
TEST(Values, TheSizeOfACubeArrayAtALevelAndOfANullOne) {
  Image image = {.dim = Dim::cube, .width = 12, .height = 12, .layers = 18, .levels = 4};
  image.bytes.resize(image.byte_count());
  const auto size = [&](const std::string &level) {
    return run(R"({"rules": ["size_at_level", "cube_array_size"]})", "image<cube, f32, arrayed>",
               "%r: i32x3 = txs texture_deref=%t, lod=" + level + " dim=cube arrayed", image, {},
               "i32x3")
        .numbers;
  };
  EXPECT_EQ(size("2"), (Numbers{3, 3, 3}));
  EXPECT_EQ(size("3"), (Numbers{1, 1, 3}));
  image.null = true;
  EXPECT_EQ(size("2"), (Numbers{0, 0, 0}));
}

// Each level of the image holds its own number, so that a blend of levels is the LOD.
TEST(Values, GradientsGiveTheLodOfTheFormula) {
  const auto lod = [](Dim dim, const std::string &sources) {
    Image image = {.dim = dim,
                   .format = TexelFormat::r8,
                   .width = 16,
                   .height = dim == Dim::cube ? 16U : 8U,
                   .layers = dim == Dim::cube ? 6U : 1U,
                   .levels = 4};
    for (uint8_t level = 0; level < 4; ++level)
      image.bytes.insert(image.bytes.end(),
                         size_t{image.layers} * image.extent(level)[0] * image.extent(level)[1],
                         level);
    const std::string name(name_of(dim));
    return 255 *
           run(R"({"rules": ["gradients"]})", "sampled_image<" + name + ", f32>",
               "%r: f32x4 = txd texture_deref=%t, sampler_deref=%t, " + sources + " dim=" + name,
               image, {.mip_filter = SamplerFilter::linear})
               .numbers.at(0);
  };
  // In texels the gradients are (3, 4) and (2, 0).
  const std::string flat = "ddx=f32x2(0.1875, 0.5), ddy=f32x2(0.125, 0.0)";
  EXPECT_NEAR(lod(Dim::_2d, "coord=f32x2(0.5), " + flat), std::log2(5), 1e-4);
  EXPECT_NEAR(lod(Dim::_2d, "coord=f32x2(0.5), min_lod=2.75, " + flat), 2.75, 1e-4);
  // m = -2 and Q = (1, 0), so d = ((1, 0) - (1, 0) * 1 / -2) / -2, which is 0.75 * 16 / 2 texels.
  EXPECT_NEAR(
      lod(Dim::cube, "coord=f32x3(1.0, -2.0, 0.0), ddx=f32x3(1.0, 1.0, 0.0), ddy=f32x3(0.0)"),
      std::log2(6), 1e-4);
}

} // namespace

} // namespace weft::test
