// Tests divergence, use lists, effects, aliasing, the drawing and the shader's information.
//
// A case's `passes` run first. `divergent` and `uniform` then list values by name, and the sections
// `uses`, `dot`, `info`, `effects`, `counts` and `ranges` hold checks on those texts. alias.test
// explains its options.
#include "support/fail.h"
#include "tests/common/passes.h"
#include "tools/driver/info_json.h"

#include <weft/alias.h>
#include <weft/analysis.h>
#include <weft/counts.h>
#include <weft/driver.h>
#include <weft/ranges.h>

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

std::string list_memory(std::string_view verb, Set<Memory> memory) {
  std::string text;
  for (uint32_t i = 0; i < count_of<Memory>; ++i) {
    if (memory.has(static_cast<Memory>(i)))
      text += std::string(text.empty() ? verb : "|") + std::string(names_of<Memory>[i]);
  }
  return text;
}

std::string list_effects(const Shader &shader) {
  std::string text;
  for (const Value v : shader.walk()) {
    if (shader.is(v, Trait::structure) || shader.is(v, Trait::deref))
      continue;
    const bool allowed[] = {true, can_remove(shader, v), can_merge(shader, v),
                            can_reorder(shader, v), can_speculate(shader, v)};
    EXPECT_TRUE(std::ranges::is_sorted(allowed, std::greater())) << "each implies the one before";
    constexpr const char *words[] = {"keep", "remove", "merge", "reorder", "speculate"};
    text += std::string(shader.info(shader.op(v)).name) +
            list_memory(" reads=", memory_read(shader, v)) +
            list_memory(" writes=", memory_written(shader, v)) + ": " +
            words[std::ranges::count(allowed, true) - 1] + "\n";
  }
  return text;
}

std::string list_counts(const Shader &shader) {
  const CodeCounts counts = count_code(shader);
  std::string text;
  for (uint32_t i = 0; i < count_of<Count>; ++i)
    text += join({names_of<Count>[i], " ", counts.values[i], "\n"});
  return text;
}

// "0 to 255" for the integer that each store writes, as it is known there.
std::string list_ranges(const Shader &shader) {
  Ranges ranges(shader);
  std::string text;
  for (const Value v : shader.walk()) {
    ranges.visit(v);
    if (shader.op(v) == Op::store) {
      const Range range = ranges[shader.operand(v, 1)];
      text += std::to_string(range.min) + " to " + std::to_string(range.max) + "\n";
    }
  }
  return text;
}

std::string alias_of_stores(const Shader &shader) {
  std::vector<Value> stores;
  for (const Value v : shader.walk()) {
    if (shader.is(v, Trait::writes))
      stores.push_back(v);
  }
  const Alias answer = alias(shader, stores.at(0), stores.at(1));
  EXPECT_EQ(answer, alias(shader, stores[1], stores[0]));
  return answer == Alias::no ? "no" : answer == Alias::may ? "may" : "must";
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
          std::pair("info", &tools::info_to_json), std::pair("effects", &list_effects),
          std::pair("counts", &list_counts), std::pair("ranges", &list_ranges)}) {
      if (test.has(section)) {
        EXPECT_TRUE(passes_checks(describe(shader), test.section(section)));
      }
    }
    if (test.has("alias")) {
      EXPECT_EQ(alias_of_stores(shader), test.option("alias"));
      must(run_passes(shader, "apply_layout,lower_memory,lower_interface,simplify"));
      EXPECT_EQ(alias_of_stores(shader), test.option("lowered_alias")) << print(shader);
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
