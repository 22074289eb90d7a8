// Runs the checks of bounds and of null descriptors on an image that has no robustness of its own.
#include "support/fail.h"
#include "tests/common/support.h"

#include <weft/eval.h>
#include <weft/pipeline.h>

namespace weft::test {
namespace {

using Texel4 = std::array<double, 4>;

// What `instruction` gives for `image`, which is %t, once `target` has lowered it.
Texel4 lowered_result(const std::string &target, const std::string &type,
                      const std::string &instruction, const Image &image) {
  Context context;
  Shader shader = parse_or_fail(
      context, join({"stage vertex\nvar %t: descriptor image<", type, "> set=0 binding=0\n",
                     "var %out: output f32x4 location=0\nfunction @main {\n%r: f32x4 = ",
                     instruction, "\nstore %out, %r\nreturn\n}"}));
  const Target rules = must(target_from_json(target));
  must(run_standard_pipeline(shader, {&rules}));
  eval::Inputs inputs;
  inputs.descriptors[{0, 0}].image = image;
  const eval::Outputs outputs = must(eval::run(shader, inputs));
  EXPECT_TRUE(outputs.reports.empty()) << instruction << ": " << outputs.reports[0].message;
  Texel4 texel = {};
  for (const auto &[slot, scalar] : outputs.invocations[0].outputs)
    texel.at(slot.component) = scalar.number();
  return texel;
}

// All ones, in a format without alpha.
Image white(Image image) {
  image.format = TexelFormat::rg8;
  image.bytes.assign(image.byte_count(), 255);
  return image;
}

constexpr Texel4 inside = {1, 1, 0, 1};
constexpr Texel4 outside = {0, 0, 0, 1};
const std::string robust = R"({"rules": ["robust_image"], "default_state": {"format": "rg8"}})";

TEST(Robustness, AFetchIsCheckedAtItsLevel) {
  const Image image = white({.width = 4, .height = 4, .layers = 2, .levels = 2});
  const std::pair<const char *, Texel4> rows[] = {
      {"i32x3(3, 3, 1), lod=0", inside},
      {"i32x3(1, 1, 1), lod=1", inside},
      {"i32x3(4, 0, 0), offset=i32x2(-1, 0), lod=0", inside},
      {"i32x3(3, 0, 0), offset=i32x2(1, 0), lod=0", outside},
      {"i32x3(-1, 0, 0), lod=0", outside},
      {"i32x3(2, 0, 0), lod=1", outside},
      {"i32x3(0, 0, 2), lod=0", outside},
      {"i32x3(0), lod=2", outside},
      {"i32x3(0), lod=40", outside},
      {"i32x3(0), lod=-1", outside}};
  for (const auto &[sources, expected] : rows)
    EXPECT_EQ(lowered_result(robust, "2d, f32, arrayed",
                             join({"txf texture_deref=%t, coord=", sources, " dim=2d arrayed"}),
                             image),
              expected)
        << sources;
}

TEST(Robustness, ASampleNumberIsChecked) {
  for (const uint32_t sample : {3, 4})
    EXPECT_EQ(lowered_result(robust, "2d, f32, multisampled",
                             join({"txf_ms texture_deref=%t, coord=i32x2(0), sample=", sample,
                                   " dim=2d multisampled"}),
                             white({.samples = 4})),
              sample < 4 ? inside : outside);
}

TEST(Robustness, WhatLiesOutsideIsSwizzled) {
  EXPECT_EQ(
      lowered_result(
          R"({"rules": ["robust_image"], "default_state": {"format": "rg8", "swizzle": "ar1g"}})",
          "2d, f32", "txf texture_deref=%t, coord=i32x2(9), lod=0 dim=2d", white({})),
      (Texel4{1, 0, 1, 0}));
}

TEST(Robustness, AFormatlessLoadTakesItsFormatFromTheState) {
  for (const std::string &target :
       {robust,
        std::string(R"({"rules": ["robust_image"], "default_state": {"lacks_alpha": true}})")})
    EXPECT_EQ(lowered_result(target, "2d, f32, storage",
                             "image_deref_load %t, i32x2(9), 0, 0 dim=2d", white({})),
              outside);
}

TEST(Robustness, TexelBuffersAreCheckedByEitherRule) {
  const Image buffer = white({.dim = Dim::buffer, .width = 4});
  for (const std::string rule : {"robust_image", "robust_texel_buffer"}) {
    const std::string target =
        join({R"({"default_state": {"format": "rg8"}, "rules": [")", rule, "\"]}"});
    for (const uint32_t at : {3, 4}) {
      EXPECT_EQ(lowered_result(target, "buffer, f32",
                               join({"txf texture_deref=%t, coord=", at, " dim=buffer"}), buffer),
                at < 4 ? inside : outside);
      EXPECT_EQ(lowered_result(target, "buffer, f32, storage, format=rg8",
                               join({"image_deref_load %t, ", at, ", 0, 0 dim=buffer"}), buffer),
                at < 4 ? inside : outside);
    }
  }
}

// Alone, the bounds check would give an alpha of 1.
TEST(Robustness, ANullDescriptorGivesZero) {
  const std::string target =
      R"({"rules": ["robust_image", "null_descriptor"], "default_state": {"format": "rg8"}})";
  for (const auto &[type, instruction] :
       {std::pair("2d, f32", "txf texture_deref=%t, coord=i32x2(0), lod=0 dim=2d"),
        std::pair("2d, f32, storage, format=rg8", "image_deref_load %t, i32x2(0), 0, 0 dim=2d")}) {
    EXPECT_EQ(lowered_result(target, type, instruction, {.null = true}), Texel4{});
    EXPECT_EQ(lowered_result(target, type, instruction, white({})), inside);
  }
}

} // namespace
} // namespace weft::test
