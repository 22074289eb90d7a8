// Runs the texture rules' data files, and tests what a data file cannot say.
//
// A case's target is its `target` option or its `--- target` file, with the `rules` option turned
// on and the `packing` option as the override. `passes` is a list of names, or `standard`.
// Each case that succeeds is also run before and after, as tests/common/passes.h describes.
#include "support/fail.h"
#include "tests/common/lines.h"
#include "tests/common/passes.h"
#include "tests/lower/texture/checks.h"

#include <weft/passes.h>
#include <weft/verify_target.h>

namespace weft::test {

namespace {

Target target_of(const Case &test) {
  Target target =
      must(test.sections.contains("target") ? target_from_json(test.section("target"))
                                            : builtin_target(test.option("target", "generic")));
  for (const std::string &rule : test.list("rules"))
    target.rules.set(from_name<Lowering>(rule).value());
  if (test.has("packing"))
    target.packing_override = from_name<Packing>(test.option("packing"));
  return target;
}

void expect_same_values(const Shader &before, const Shader &after, const Target &target) {
  const eval::Verdict verdict = eval::compare(before, after, verify_options({&target}));
  EXPECT_EQ(verdict.status, eval::Status::ok) << verdict.message();
}

Result<> lower_case(const Case &test, Shader &shader) {
  const Target target = target_of(test);
  const std::string passes = test.option("passes", "standard");
  const Shader before = shader.clone();
  const Result<> outcome = passes == "standard"
                               ? run_checked_pipeline(shader, {&target})
                               : run_checked_passes(shader, test.list("passes"), {&target});
  if (outcome && (passes == "standard" || passes.find("lower_textures") != std::string::npos)) {
    EXPECT_TRUE(is_fixed_point(shader, target));
  }
  if (outcome) {
    EXPECT_TRUE(has_same_results(test, before, shader, verify_options({&target})));
  }
  return outcome;
}

TEST(Textures, Heart) { run_cases("lower/texture/heart.test", lower_case); }
TEST(Textures, Rules) { run_cases("lower/texture/rules.test", lower_case); }
TEST(Textures, Faults) { run_cases("lower/texture/faults.test", lower_case); }
TEST(Textures, Gains) { run_cases("lower/texture/gains.test", lower_case); }
TEST(Textures, Limits) { run_cases("lower/texture/limits.test", lower_case); }

TEST(Textures, EveryFormatIsUnpackedAndPackedAsTheSamplerWould) {
  const Target target =
      must(target_from_json(R"({"rules": ["unpack_image_load", "pack_image_store"]})"));
  for (uint32_t i = 1; i < count_of<Format>; ++i) {
    const std::string format(names_of<Format>[i]);
    const std::string kind = format.ends_with("ui")  ? "uint"
                             : format.ends_with("i") ? "sint"
                                                     : "float";
    const std::string scalar =
        (kind == "sint" ? "i" : kind.substr(0, 1)) + (format.starts_with("r64") ? "64" : "32");
    const std::string attributes = " dim=2d texel=" + kind + "\n";
    Context context;
    const Shader shader = parse_or_fail(
        context, join({"var %t: descriptor image<2d, ", scalar, ", storage, format=", format,
                       "> set=0 binding=0\n", "var %out: output ", scalar,
                       "x4 location=0\nfunction @main {\n", "%r: ", scalar,
                       "x4 = image_deref_load %t, i32x2(1), 0, 0", attributes,
                       "image_deref_store %t, i32x2(2), 0, 0, %r", attributes,
                       "store %out, %r\nreturn\n}"}));
    Shader lowered = shader.clone();
    must(run_standard_pipeline(lowered, {&target}));
    SCOPED_TRACE(format);
    EXPECT_TRUE(passes_checks(print(lowered), "count 2: raw$"));
    expect_same_values(shader, lowered, target);
  }
}

// Fault 11.
TEST(Textures, SourcesAreAddedFoundAndRemovedInAnyOrder) {
  Context context;
  const auto shader_with = [&](const std::string &instruction) {
    return parse_or_fail(context, "var %t: descriptor sampled_image<2d, f32> set=0 binding=0\n"
                                  "function @main {\n%r: f32x4 = " +
                                      instruction + " dim=2d\nreturn\n}");
  };
  const std::string start = " texture_deref=%t, sampler_deref=%t, coord=f32x2(0.5)";
  Shader shader = shader_with("tex" + start);
  const Value v = shader.next(shader.first());
  Builder b(shader);
  const std::pair<Source, Value> added[] = {{Source::min_lod, b.f32(1)},
                                            {Source::projector, b.f32(2)},
                                            {Source::offset, b.integer(types::i32.vector(2), 3)},
                                            {Source::comparator, b.f32(4)},
                                            {Source::bias, b.f32(5)}};
  for (const auto &[kind, value] : added) {
    Texture texture(shader, v);
    texture.op = Op::txb;
    texture.set(kind, value);
    texture.write_to(shader, v);
  }
  for (const auto &[kind, value] : added)
    EXPECT_EQ(find_source(shader, v, kind), value);
  EXPECT_TRUE(is_same(
      shader,
      shader_with("txb" + start +
                  ", projector=2.0, comparator=4.0, offset=i32x2(3), bias=5.0, min_lod=1.0")));
  Texture texture(shader, v);
  EXPECT_EQ(texture.remove(Source::comparator), b.f32(4));
  EXPECT_FALSE(texture.remove(Source::lod));
  texture.write_to(shader, v);
  EXPECT_TRUE(is_same(
      shader,
      shader_with("txb" + start + ", projector=2.0, offset=i32x2(3), bias=5.0, min_lod=1.0")));
}

// An example of docs/reference/lowering.md, which says how to read one.
struct Example {
  std::string rule;
  std::string target;
  std::string stage = "stage fragment";
  std::string output;
  std::string variables[2]; // before and after
  std::string body[2];
  size_t side = 0;

  void add(const std::string &line) {
    if (line == "// becomes")
      side = 1;
    else if (line.starts_with("// "))
      target = line.substr(3);
    else if (line.starts_with("stage "))
      stage = line;
    else
      (line.starts_with("var ") ? variables : body)[side] += line + "\n";
    if (line.starts_with("%r: "))
      output = line.substr(4, line.find(" =") - 4);
  }

  Shader shader(Context &context, size_t which) const {
    std::string text = stage + "\n";
    std::string loads;
    int location = 0;
    for (const std::string input :
         {"x: f32", "c: f32x2", "d: f32x3", "v: f32x4", "i: u32", "p: i32x2"}) {
      text += "var %in_" + input.substr(0, 2) + " input" + input.substr(2) +
              " flat location=" + std::to_string(location++) + "\n";
      loads += "%" + input + " = load %in_" + input[0] + "\n";
    }
    text += output.empty() ? "" : "var %out: output " + output + " location=0\n";
    const std::string &declared = variables[variables[which].empty() ? 0 : which];
    text +=
        declared.empty() ? "var %t: descriptor sampled_image<2d, f32> set=0 binding=0\n" : declared;
    return parse_or_fail(context, text + "function @main {\n" + loads + body[which] +
                                      (output.empty() ? "" : "store %out, %r\n") + "return\n}");
  }
};

std::vector<Example> examples_in(std::string_view page) {
  std::vector<Example> examples;
  std::string rule;
  bool inside = false;
  for (const std::string_view line : lines_of(page)) {
    if (line.starts_with("##"))
      rule = line.starts_with("### `") ? line.substr(5, line.size() - 6) : "";
    if (line == "```" && !inside) {
      examples.emplace_back().rule = rule;
      examples.back().target = R"({"rules": [")" + rule + "\"]}";
    }
    if (line.starts_with("```"))
      inside = !inside;
    else if (inside)
      examples.back().add(std::string(line));
  }
  return examples;
}

TEST(Manual, EachExampleIsWhatTheRuleMakes) {
  Lowerings shown;
  for (const Example &example : examples_in(read_file("../docs/reference/lowering.md"))) {
    SCOPED_TRACE(example.body[0]);
    Context context;
    const Target target = must(target_from_json(example.target));
    Shader lowered = example.shader(context, 0);
    must(run_standard_pipeline(lowered, {&target}));
    Shader expected = example.shader(context, 1);
    must(remove_dead_code(expected));
    EXPECT_TRUE(is_same(lowered, expected));
    expect_same_values(example.shader(context, 0), expected, target);
    if (const std::optional<Lowering> rule = from_name<Lowering>(example.rule))
      shown.set(*rule);
  }
  EXPECT_EQ(std::popcount(shown.bits), static_cast<int>(count_of<Lowering>));
}

TEST(Manual, EachRuleHasItsPrecisionAndConditionsInTheTable) {
  const std::string page = read_file("../docs/reference/lowering.md");
  for (uint32_t i = 0; i < count_of<Lowering>; ++i) {
    const Exactness exactness = describe(static_cast<Lowering>(i)).exactness;
    std::string conditions;
    for (uint32_t c = 0; c < count_of<Condition>; ++c) {
      if (exactness.conditions.has(static_cast<Condition>(c)))
        conditions +=
            (conditions.empty() ? "`" : ", `") + std::string(names_of<Condition>[c]) + "`";
    }
    const std::string row = "(#" + std::string(names_of<Lowering>[i]) + ") | " +
                            std::string(name_of(exactness.precision)) + " | " +
                            (conditions.empty() ? "always" : conditions) + " |";
    EXPECT_NE(page.find(row), std::string::npos) << row;
  }
}

TEST(Manual, TheExampleTargetFileReads) {
  const std::string page = read_file("../docs/reference/targets.md");
  const size_t start = page.find("```json") + 7;
  const Target target = must(target_from_json(page.substr(start, page.find("```", start) - start)));
  EXPECT_EQ(target.state_of({0, 2, 40}).compare, CompareOp::greater);
  EXPECT_EQ(target.state_of({0, 2, 40}).depth, DepthFormat::d24);
}

} // namespace

} // namespace weft::test
