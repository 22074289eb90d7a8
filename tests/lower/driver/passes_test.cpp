// The driver's passes and the analyses. Each case that succeeds is also run before and after.
#include "tests/common/cases.h"
#include "tests/generators/program.h"
#include "tools/driver/choice.h"
#include "tools/driver/info_json.h"

#include <weft/analysis.h>
#include <weft/spirv.h>
#include <weft/verify_target.h>

#include <cmath>

namespace weft::test {
namespace {

Result<> run_chosen_passes(const Case &test, Shader &shader) {
  return attempt([&] {
    DriverOptions driver;
    driver.select_elements = static_cast<uint32_t>(std::stoul(test.option("select_elements", "0")));
    driver.descriptors.emplace().style = *from_name<DescriptorStyle>(test.option("style", "flat"));
    driver.memory.emplace().robust_buffers = test.option("robust") == "yes";
    driver.io.emplace().merge_clip_and_cull = test.option("merge") == "yes";
    std::vector<Op> native;
    for (const std::string &name : test.list("native"))
      native.push_back(*op_from_name(name));
    driver.native_functions = native;
    tools::LayoutFile layout;
    if (test.has("layout") && !test.has("derive")) {
      layout = *tools::layout_from_json(test.section("layout"));
      place_bindings(layout.bindings, shader.stage()).value();
      driver.descriptors->layout = {layout.bindings, layout.push_constant_bytes};
    }
    const Target target = *builtin_target(test.option("target", "generic"));
    for (const std::string &name : test.list("passes"))
      run_passes(shader, name,
                 {.target = &target, .driver = name == "lower_descriptors" ? nullptr : &driver})
          .value();
  });
}

void expect_numbers(const Shader &shader, const std::vector<std::string> &numbers) {
  const eval::IoValues outputs = must(eval::run(shader, {})).invocations[0].outputs;
  ASSERT_EQ(outputs.size(), numbers.size());
  auto expected = numbers.begin();
  for (const auto &[port, scalar] : outputs) {
    const double number = std::stod(*expected++);
    EXPECT_TRUE(scalar.defined) << port.name();
    EXPECT_NEAR(scalar.number(), number, scalar.type.is_float() ? std::fabs(number) * 1e-6 : 0);
  }
}

Result<> transform(const Case &test, Shader &shader) {
  const Shader before = shader.clone();
  Result<> result = run_chosen_passes(test, shader);
  if (!result || !verify(shader) || test.option("run") == "no")
    return result;
  if (test.has("numbers")) {
    expect_numbers(shader, test.list("numbers"));
    return result;
  }
  const eval::Verdict verdict = eval::compare(
      before, shader, {.tolerance = {.arithmetic = test.option("passes") == "expand_functions"}});
  EXPECT_EQ(verdict.status, eval::Status::ok) << verdict.message();
  return result;
}

TEST(Driver, Descriptors) { run_cases("lower/driver/descriptors.test", transform); }
TEST(Driver, Memory) { run_cases("lower/driver/memory.test", transform); }
TEST(Driver, Interface) { run_cases("lower/driver/interface.test", transform); }
TEST(Driver, Functions) { run_cases("lower/driver/functions.test", transform); }
TEST(Driver, Algebra) { run_cases("lower/driver/algebra.test", transform); }
TEST(Driver, BackEnd) { run_cases("lower/driver/backend.test", transform); }

// "1 n: store.1 ult.0" for each value: its number and name, and its users with their operands.
std::string list_uses(const Shader &shader) {
  const UseLists uses(shader);
  const Numbering numbers(shader);
  std::string text;
  for (const Value v : shader.walk()) {
    if (!numbers[v])
      continue;
    text += std::to_string(*numbers[v]) + " " + std::string(shader.text(shader.name(v))) + ":";
    for (const auto [user, operand] : uses.users(v))
      text += " " + std::string(shader.info(shader.op(user)).name) + "." + std::to_string(operand);
    text += "\n";
  }
  return text + std::to_string(numbers.size()) + " values\n";
}

TEST(Driver, Analyses) {
  for_each_case("lower/driver/analyses.test", [](const Case &test) {
    Context context;
    Shader shader = must(test.input(context));
    must(run_chosen_passes(test, shader));
    const Divergence divergence(shader);
    std::map<std::string, std::string> found;
    for (const Value v : shader.walk())
      found[std::string(shader.text(shader.name(v)))] =
          divergence.is_divergent(v) ? "divergent" : "uniform";
    for (const char *const kind : {"divergent", "uniform"}) {
      for (const std::string &name : test.list(kind))
        EXPECT_EQ(found[name], kind) << name;
    }
    for (const auto &[section, describe] :
         {std::pair("uses", &list_uses), std::pair("dot", &print_dot),
          std::pair("info", &tools::info_to_json)}) {
      if (test.has(section)) {
        EXPECT_TRUE(passes_checks(describe(shader), test.section(section)));
      }
    }
  });
}

TEST(Driver, WorkgroupValuesDivergeWhereASubgroupHoldsSeveralWorkgroups) {
  const DriverOptions all = DriverOptions::all(DescriptorStyle::flat);
  for (const std::string name : {"v3d", "nvk"}) {
    for (const DriverOptions *const driver : {static_cast<const DriverOptions *>(nullptr), &all}) {
      Context context;
      Shader shader = parse_or_fail(context, R"(stage compute
        mode workgroup_size_x=4
        var %group: input u32x3 builtin=workgroup_id
        var %shared: workgroup u32
        function @main {
          %0: u32x3 = load %group
          %1: u32 = load %shared
          debug_printf "", %0, %1
          return
        })");
      const Target target = must(builtin_target(name));
      must(run_standard_pipeline(shader, {.target = &target, .driver = driver}));
      const Divergence divergence(shader);
      const Value print = shader.previous(shader.previous(shader.last()));
      for (const uint32_t operand : {1, 2})
        EXPECT_EQ(divergence.is_divergent(shader.operand(print, operand)), name == "v3d") << name;
    }
  }
}

std::vector<uint8_t> bytes_of(const std::vector<uint32_t> &words) {
  const auto *const first = reinterpret_cast<const uint8_t *>(words.data());
  return {first, first + 4 * words.size()};
}

// Lane i does `to[i] = from[i] + shared + 1`. Without the passes, both terms would be undefined.
TEST(Driver, RobustBuffersAndSharedMemoryGiveZero) {
  for (const DescriptorStyle style : {DescriptorStyle::flat, DescriptorStyle::memory}) {
    Context context;
    Shader shader = parse_or_fail(context, R"(stage compute
      mode workgroup_size_x=4
      struct $Words block {
        words: array<u32, stride=4> offset=0
      }
      var %from: storage $Words set=0 binding=0
      var %to: storage $Words set=0 binding=1
      var %shared: workgroup array<u32, 9>
      var %lane: input u32 builtin=local_invocation_index
      function @main {
        %i: u32 = load %lane
        %0: ptr<storage, array<u32, stride=4>> = deref_member %from index=0
        %1: ptr<storage, u32> = deref_element %0, %i
        %2: u32 = load %1
        %3: ptr<workgroup, u32> = deref_element %shared, 8
        %4: u32 = load %3
        %5: u32 = iadd %2, %4
        %6: u32 = iadd %5, 1u
        %7: ptr<storage, array<u32, stride=4>> = deref_member %to index=0
        %8: ptr<storage, u32> = deref_element %7, %i
        store %8, %6
        return
      })");
    const DriverOptions driver = DriverOptions::all(style);
    must(run_standard_pipeline(shader, {.driver = &driver}));
    eval::Inputs inputs;
    inputs.descriptors[{0, 0}].buffer = bytes_of({10, 20});
    inputs.descriptors[{0, 0}].buffer->resize(7); // the second word is not whole
    inputs.descriptors[{0, 1}].buffer = bytes_of({0, 0, 0});
    eval::Outputs outputs = must(eval::run(shader, inputs));
    EXPECT_EQ(outputs.descriptors[(eval::Binding{0, 1})].buffer, bytes_of({11, 1, 1}));
    EXPECT_TRUE(outputs.reports.empty());
  }
}

// Some trials draw an index that is far past the binding's two descriptors.
TEST(Driver, VerifyKeepsRuntimeArraysWithinTheLayout) {
  Context context;
  const Shader shader = parse_or_fail(context, R"(
    struct $Data block {
      x: f32 offset=0
    }
    var %all: uniform array<$Data> set=0 binding=0
    var %index: input i32 location=0 flat
    var %out: output f32 location=0
    function @main {
      %i: i32 = load %index
      %far: i32 = imul %i, 268435457
      %0: ptr<uniform, $Data> = deref_element %all, %far
      %1: ptr<uniform, f32> = deref_member %0 index=0
      %2: f32 = load %1
      store %out, %2
      return
    })");
  LayoutBinding bindings[] = {{0, 0, DescriptorType::uniform_buffer, 2}};
  must(place_bindings(bindings, shader.stage()));
  DriverOptions driver = DriverOptions::all(DescriptorStyle::memory);
  driver.descriptors->layout = PipelineLayout{bindings};
  const PipelineOptions pipeline{.driver = &driver};
  const eval::Verdict verdict = must(verify_pipeline(shader, pipeline, verify_options(pipeline)));
  EXPECT_EQ(verdict.status, eval::Status::ok) << verdict.message();
}

// What a back end that knows only scalars, masks, `if`, `loop` and registers can take.
bool is_simple(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::return_)
    return shader.next(v) == shader.last();
  if (shader.is(v, Trait::alu))
    return !shader.type(v).is_bool() && (shader.type(v).is_scalar() || op == Op::construct);
  return op != Op::switch_ && op != Op::block && op != Op::param && !shader.is(v, Trait::deref);
}

TEST(Driver, RandomProgramsKeepTheirResults) {
  Context context;
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const generators::Program program = generators::random_program(seed);
    const std::vector<uint32_t> given = {0, 1, 7, 0xfffffff3};
    std::vector<uint32_t> expected;
    for (const uint32_t input : given) {
      if (const std::optional<uint32_t> result = generators::run(program, input))
        expected.push_back(*result);
    }
    if (expected.size() != given.size())
      continue;
    Shader shader = must(read_spirv(context, generators::to_spirv(program, 4)));
    const DriverOptions driver = DriverOptions::all(static_cast<DescriptorStyle>(seed % 2));
    must(run_standard_pipeline(shader, {.driver = &driver}));
    must(verify(shader));
    for (const Value v : shader.walk())
      ASSERT_TRUE(is_simple(shader, v)) << shader.info(shader.op(v)).name;
    eval::Inputs inputs;
    inputs.descriptors[{0, 0}].buffer = bytes_of(given);
    EXPECT_EQ(must(eval::run(shader, inputs)).descriptors[{}].buffer, bytes_of(expected));
  }
}

} // namespace
} // namespace weft::test
