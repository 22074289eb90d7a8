// Links stages, and checks that the pipeline as a whole still computes the same.
#include "support/fail.h"
#include "tests/common/support.h"

#include <weft/eval.h>
#include <weft/link.h>
#include <weft/pipeline.h>

namespace weft::test {
namespace {

constexpr std::string_view vertex_outputs = R"(stage vertex
var %in: input f32x4 location=0
var %position: output f32x4 builtin=position
var %size: output f32 builtin=point_size
var %unread: output f32 location=0 CAPTURE
var %constant: output f32x2 location=1
var %twin: output f32 location=3
var %color: output f32x4 location=5
var %id: output u32 location=7
function @main {
  %v: f32x4 = load %in
  %x: f32 = extract %v index=0
  %costly: f32 = cos %x
  %square: f32x4 = fmul %v, %v
  %red: f32 = extract %square index=0
  %y: f32 = extract %v index=1
  %mixed: f32x2 = construct 0.25, %y
  %whole: u32 = f2u %y
  store %position, %v
  store %size, 1.0
  store %unread, %costly
  store %constant, %mixed
  store %twin, %red
  store %color, %square
  store %id, %whole
  return
})";

constexpr std::string_view fragment_inputs = R"(stage fragment
var %constant: input f32x2 location=1
var %twin: input f32 location=3 TWIN
var %color: input f32x4 location=5
var %id: input u32 location=7 flat
var %out: output f32x4 location=0
var %number: output u32 location=1
function @main {
  %c: f32x2 = load %constant
  %t: f32 = load %twin
  %v: f32x4 = load %color
  %i: u32 = load %id
  %quarter: f32 = extract %c index=0
  %y: f32 = extract %c index=1
  %red: f32 = extract %v index=0
  %alpha: f32 = extract %v index=3
  %scaled: f32 = fmul %alpha, %quarter
  %r: f32x4 = construct %scaled, %y, %t, %red
  store %out, %r
  store %number, %i
  return
})";

std::string with(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  return result.replace(result.find(from), from.size(), to);
}

class Linking : public testing::Test {
protected:
  Shader vertex(bool captures = false) {
    const std::string text =
        with(vertex_outputs, "CAPTURE", captures ? "offset=0 xfb_buffer=0 xfb_stride=4" : "");
    return parse_or_fail(context, captures ? with(text, "\n", "\nmode xfb\n") : text);
  }
  Shader fragment(std::string_view twin = "") {
    return parse_or_fail(context, with(fragment_inputs, "TWIN", twin));
  }

  static eval::IoValues run_one(const Shader &shader, const eval::IoValues &inputs) {
    return must(eval::run(shader, {.common = inputs})).invocations.at(0).outputs;
  }
  // The result of a point, whose fragment gets the outputs of its one vertex.
  static eval::IoValues draw_point(const Shader &first, const Shader &second) {
    eval::IoValues values;
    for (uint32_t i = 0; i < 4; ++i)
      values[{.component = i}] = eval::Scalar::of(types::f32, 2.5 + i);
    values = run_one(first, values);
    std::erase_if(values, [](const auto &it) { return it.first.builtin.has_value(); });
    return run_one(second, values);
  }

  // Links, and checks the point against what the two shaders mean.
  static bool link(Shader &first, Shader &second, const LinkOptions &options = {}) {
    Shader *const stages[] = {&second, &first};
    const bool changed = must(link_stages(stages, options));
    EXPECT_TRUE(is_sound(first));
    EXPECT_TRUE(is_sound(second));
    const auto number = [](double value) { return eval::Scalar::of(types::f32, value); };
    const eval::IoValues expected = {{{.component = 0}, number(5.5 * 5.5 * 0.25)},
                                     {{.component = 1}, number(3.5)},
                                     {{.component = 2}, number(2.5 * 2.5)},
                                     {{.component = 3}, number(2.5 * 2.5)},
                                     {{.location = 1}, {types::u32, 3}}};
    EXPECT_EQ(draw_point(first, second), expected) << print(first) << print(second);
    return changed;
  }

  Context context;
};

TEST_F(Linking, RemovesPropagatesMergesAndPacks) {
  Shader first = vertex();
  Shader second = fragment();
  EXPECT_TRUE(link(first, second));
  // What is left are y, the square of x and that of w, and apart from them the flat integer.
  EXPECT_TRUE(passes_checks(print(first), "builtin=position\nbuiltin=point_size\ncount 6: : "
                                          "output\nnot: cos\nnot: 0.25\nnot: location=2"));
  EXPECT_TRUE(passes_checks(
      print(second),
      "count 4: : input\ncount 3: input f32 location\nfmul ...0.25\nnot: location=2"));
}

TEST_F(Linking, KeepsEqualOutputsApartThatAreInterpolatedDifferently) {
  for (const char *const qualifier : {"flat", "no_perspective", "centroid", "sample"}) {
    Shader first = vertex();
    Shader second = fragment(qualifier);
    link(first, second);
    EXPECT_TRUE(passes_checks(print(second), join({"count 5: : input\ninput f32 ...", qualifier})));
  }
}

TEST_F(Linking, KeepsWhatTransformFeedbackCaptures) {
  Shader first = vertex(true);
  Shader second = fragment();
  link(first, second);
  EXPECT_TRUE(passes_checks(print(first), "%unread: output f32 location=0 ...offset=0\ncos"));
  EXPECT_TRUE(passes_checks(print(must(make_binning_shader(first))), "count 3: store\ncos"));
}

TEST_F(Linking, CanLeaveTheNextStageAsItIs) {
  Shader first = vertex();
  Shader second = fragment();
  EXPECT_FALSE(link(first, second, {.keep_locations = true}));
  EXPECT_TRUE(passes_checks(print(first), "not: cos"));
  EXPECT_EQ(draw_point(first, fragment()), draw_point(vertex(), fragment()));
}

TEST_F(Linking, AnArrayWithADynamicIndexKeepsItsPlace) {
  Shader first = vertex();
  Shader second = parse_or_fail(context, R"(stage fragment
    var %pair: input array<f32, 2> location=2
    var %id: input u32 location=7 flat
    var %out: output f32 location=0
    function @main {
      %i: u32 = load %id
      %odd: u32 = iand %i, 1u
      %p: ptr<input, f32> = deref_element %pair, %odd
      %x: f32 = load %p
      store %out, %x
      return
    })");
  Shader *const stages[] = {&first, &second};
  must(link_stages(stages));
  EXPECT_TRUE(passes_checks(print(first), "%twin: output f32 location=3\noutput u32 location=0"));
  EXPECT_EQ(draw_point(first, second).at({}).number(), 2.5 * 2.5);
}

TEST_F(Linking, AnUnreadOutputGoesThroughEveryStage) {
  Shader first = vertex();
  Shader middle = parse_or_fail(context, R"(stage geometry
    mode input_points
    mode output_points
    mode output_vertices=1
    mode invocations=1
    var %in: input array<f32, 1> location=0
    var %out: output f32 location=0
    function @main {
      %p: ptr<input, f32> = deref_element %in, 0u
      %x: f32 = load %p
      store %out, %x
      emit_vertex
      return
    })");
  Shader last = fragment();
  Shader *const stages[] = {&first, &middle, &last};
  must(link_stages(std::span(stages, 2)));
  EXPECT_TRUE(passes_checks(print(first), "cos"));
  must(link_stages(stages));
  EXPECT_TRUE(passes_checks(print(first), "not: cos"));
}

TEST_F(Linking, TheBinningShaderWritesOnlyPositionAndPointSize) {
  const Shader binning = must(make_binning_shader(vertex()));
  EXPECT_TRUE(is_sound(binning));
  EXPECT_TRUE(passes_checks(
      print(binning), "store %position\nstore %size\ncount 2: store\nnot: fmul\nnot: location=5"));
}

TEST_F(Linking, RefusesWhatIsNoPipeline) {
  Shader first = vertex();
  Shader again = vertex();
  Shader compute = parse_or_fail(context, "stage compute\nfunction @main {\nreturn\n}");
  const auto refusal = [&](Shader &other) {
    Shader *const stages[] = {&first, &other};
    return link_stages(stages).error().message();
  };
  EXPECT_TRUE(passes_checks(refusal(again), "a vertex shader cannot follow a vertex shader"));
  EXPECT_TRUE(passes_checks(refusal(compute), "a compute shader cannot be linked"));
  EXPECT_TRUE(
      passes_checks(make_binning_shader(fragment()).error().message(), "no copy for binning"));
}

} // namespace
} // namespace weft::test
