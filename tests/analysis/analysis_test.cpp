// Tests divergence, use lists, the drawing and the shader's information.
//
// A case's `passes` run first. `divergent` and `uniform` then list values by name, and the sections
// `uses`, `dot` and `info` hold checks on those texts.
#include "tests/common/passes.h"
#include "tools/driver/info_json.h"

#include <weft/analysis.h>
#include <weft/driver.h>

namespace weft::test {
namespace {

void run_case_passes(const Case &test, Shader &shader) {
  DriverOptions driver;
  driver.io.emplace().merge_clip_and_cull = test.option("merge") == "yes";
  const Target target = must(builtin_target(test.option("target", "generic")));
  must(run_checked_passes(shader, test.list("passes"), {.target = &target, .driver = &driver}));
}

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

TEST(Analysis, Cases) {
  for_each_case("analysis", [](const Case &test) {
    Context context;
    Shader shader = must(test.input(context));
    run_case_passes(test, shader);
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

TEST(Analysis, WorkgroupValuesDivergeWhereASubgroupHoldsSeveralWorkgroups) {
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

} // namespace
} // namespace weft::test
