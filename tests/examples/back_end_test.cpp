// Runs examples/back_end.c as a user would, and its listings in the simulator.
#include "support/fail.h"
#include "tests/common/buffers.h"
#include "tests/common/lines.h"
#include "tests/examples/simulator.h"
#include "tests/generators/program.h"
#include "tests/vulkan/harness/script.h"

#include <weft/target.h>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

namespace weft::test {
namespace {

struct ExampleRun {
  int status;
  std::string output; // and standard error, which is empty on success
};

ExampleRun run_example(std::span<const uint32_t> words, const std::string &options = "") {
  const std::string path = join({testing::TempDir(), "/weft-back-end-", getpid(), ".spv"});
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char *>(words.data()), words.size_bytes());
  const char *const emulator = std::getenv("MESON_EXE_WRAPPER");
  const std::string command = join({emulator != nullptr ? emulator : "", " '", WEFT_BACK_END, "' ",
                                    options, " '", path, "' 2>&1"});
  FILE *const pipe = popen(command.c_str(), "r");
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;)
    output += static_cast<char>(c);
  const int status = pclose(pipe);
  std::filesystem::remove(path);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

void expect_listed_values(const std::string &path, const std::set<std::string> &refused) {
  for_each_case(path, [&](const Case &test) {
    const Script script = script_of(test);
    ASSERT_EQ(script.job.size, (std::array<uint32_t, 3>{1, 1, 1}));
    std::string options;
    for (const auto &[id, bits] : script.job.specializations)
      options += join({" --spec ", id, "=", bits});
    // The second time there are so few registers that many values are spilled.
    for (const char *const registers : {"", " --registers 5"}) {
      const ExampleRun run = run_example(script.job.words, options + registers);
      if (refused.contains(test.name)) {
        EXPECT_EQ(run.status, 1);
        EXPECT_TRUE(passes_checks(run.output, "back_end: ... the v3d hardware ... (limit: "));
        continue;
      }
      ASSERT_EQ(run.status, 0) << run.output;
      SCOPED_TRACE(run.output);
      const Results results = simulate(run.output, script.job.descriptors);
      for (const Probe &probe : script.probes) {
        ASSERT_FALSE(probe.expected.empty());
        expect_listed(probe, results, std::stod(test.option("tolerance", "0")), true);
      }
    }
  });
}

TEST(BackEndExample, GivesTheValuesOfTheRuleScripts) {
  expect_listed_values("vulkan/rules", {"storage image unknown format"});
}

TEST(BackEndExample, GivesTheValuesOfNarrowNumbersAndOfFloatOps) {
  expect_listed_values("vulkan/back_end.test", {});
}

TEST(BackEndExample, GivesTheValuesOfRandomPrograms) {
  using namespace generators;
  size_t spills = 0, fusions = 0;
  for (uint32_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = random_program(seed);
    const Words input = {seed * 0x9e3779b9};
    const std::optional<Outcome> expected = generators::run(program, input);
    if (!expected)
      continue;
    ExampleRun run = run_example(to_spirv(program, 1), seed % 2 == 0 ? "--registers 6" : "");
    ASSERT_EQ(run.status, 0) << run.output;
    spills += run.output.find("  spill ") != std::string::npos ? 1 : 0;
    fusions += run.output.find(" = shladd ") != std::string::npos ? 1 : 0;
    if (const size_t at = run.output.find("binding=2 "); at != std::string::npos)
      run.output.replace(at, 9, "binding=1"); // the two must alias
    const Binding digests = {0, 0}, memory = {0, first_aliasing_binding};
    const Results results =
        simulate(run.output, {{digests, {.buffer = buffer_of({input[0], 0})}},
                              {memory, {.buffer = buffer_of(Words(words_per_lane))}}});
    EXPECT_EQ(results.descriptors.at(digests).buffer, buffer_of(expected->results));
    EXPECT_EQ(results.descriptors.at(memory).buffer, buffer_of(expected->memory));
  }
  EXPECT_GE(spills, 5U);
  EXPECT_GE(fusions, 5U);
}

TEST(BackEndExample, HasOneCaseForEachOpOfTheTarget) {
  std::multiset<std::string> cases, ops;
  const std::string source = read_file("../examples/back_end.c");
  for (const std::string_view line : lines_of(source)) {
    if (constexpr std::string_view start = "  case WEFT_OP_"; line.starts_with(start))
      cases.emplace(line.substr(start.size(), line.find(':') - start.size()));
  }
  for (const RemainingOp &remaining : remaining_ops(must(builtin_target("v3d")))) {
    std::string name(op_info(remaining.op).name);
    std::ranges::transform(name, name.begin(), [](char c) { return std::toupper(c); });
    ops.insert(name);
  }
  EXPECT_EQ(cases, ops);
}

} // namespace
} // namespace weft::test
