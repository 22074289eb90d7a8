// Tests the interpreter: the table of ALU ops, and cases in the JSON of `weft run`.
#include "tests/common/cases.h"
#include "tests/tools/run_rows.h"
#include "tools/input/text.h"
#include "tools/run/picture.h"
#include "tools/run/run_file.h"

#include <weft/passes.h>
#include <weft/verify_target.h>

#include <cmath>
#include <unistd.h>
#include <unordered_set>

namespace weft::test {
namespace {

// A line of alu.table at each of its widths.
std::vector<std::string> at_every_width(const std::string &line) {
  constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::set<std::string> lines;
  for (const uint32_t width : {8, 16, 32, 64}) {
    const int64_t most = INT64_MAX >> (64 - width);
    const std::map<std::string, std::string> meanings = {
        {"F", "f" + std::to_string(std::max(width, 16U))},
        {"I", "i" + std::to_string(width)},
        {"U", "u" + std::to_string(width)},
        {"W", std::to_string(width)},
        {"LAST", std::to_string(width - 1)},
        {"MIN", std::to_string(-most - 1)},
        {"MAX", std::to_string(most)}};
    std::string text = line;
    for (size_t at = 0; (at = text.find_first_of(capitals)) != std::string::npos;) {
      const size_t length = text.find_first_not_of(capitals, at) - at;
      text.replace(at, length, meanings.at(text.substr(at, length)));
    }
    lines.insert(text);
  }
  return {lines.begin(), lines.end()};
}

std::vector<eval::Scalar> printed_values(const Shader &shader) {
  return must(eval::run(shader, {})).invocations.at(0).events.at(0).values;
}

// The shader prints the result and then what it should be. Gives the op.
Op check_alu_line(Context &context, const std::string &line) {
  const size_t arrow = line.find("> ");
  const std::string expected = line.substr(arrow + 2);
  const bool is_word = expected == "undefined" || expected == "nan";
  Shader shader = parse_or_fail(
      context, "stage vertex\nfunction @main {\n%r: " + line.substr(0, arrow - 1) +
                   "\ndebug_printf \"\", %r" + (is_word ? "" : ", " + expected) + "\nreturn\n}");
  const Op op = shader.op(shader.next(shader.first()));
  const std::vector<eval::Scalar> values = printed_values(shader);
  const size_t count = is_word ? values.size() : values.size() / 2;
  for (size_t i = 0; i < count; ++i) {
    const eval::Scalar &actual = values[i];
    EXPECT_EQ(actual.defined, expected != "undefined");
    if (is_word) {
      EXPECT_TRUE(!actual.defined || std::isnan(actual.number())) << actual.text();
      continue;
    }
    const eval::Scalar &wanted = values[count + i];
    EXPECT_EQ(actual.type, wanted.type);
    EXPECT_LE(std::max(actual.bits, wanted.bits) - std::min(actual.bits, wanted.bits),
              line[arrow - 1] == '~' ? 2U : 0U)
        << "component " << i << " is " << actual.text();
  }
  must(optimize(shader));
  if (expected != "undefined") {
    EXPECT_EQ(printed_values(shader), values) << "after folding";
  }
  return op;
}

TEST(Alu, EveryOpAtEveryWidth) {
  Context context;
  std::unordered_set<Op> seen = {
      Op::copy_logical}; // takes only aggregates: see interpreter/memory.test
  const std::string table = read_file("eval/alu.table");
  for (const std::string_view row : tools::split(table, "\n")) {
    if (row.starts_with('#'))
      continue;
    for (const std::string &line : at_every_width(std::string(row))) {
      SCOPED_TRACE(line);
      EXPECT_NO_THROW(seen.insert(check_alu_line(context, line)));
    }
  }
  for (const Op op : all_ops())
    EXPECT_TRUE(!traits_of(op).has(Trait::alu) || seen.contains(op)) << op_info(op).name;
}

// A case has `--- inputs` for `weft run`, and `--- check` or `--- error` on what it prints. Unless
// it says `as_read: only`, the same must hold once it is lowered for each of its `targets`.
void run_case(const Case &test, const std::string &target_name) {
  SCOPED_TRACE(target_name);
  Context context;
  const Shader shader = must(test.input(context));
  const Result<std::string> printed = attempt([&] {
    const eval::Inputs inputs = *tools::parse_inputs(
        test.has("inputs") ? test.section("inputs") : "{}", shader, testing::TempDir());
    Shader ran = shader.clone();
    if (!target_name.empty()) {
      const Target target = must(builtin_target(target_name));
      must(run_standard_pipeline(ran, {&target}));
    }
    return one_row_to_a_line(
        tools::print_outputs(*eval::run(ran, inputs, {.fuel = 100'000}), shader, ran));
  });
  const std::string text =
      printed ? *printed
              : std::string(name_of(printed.error().kind)) + ": " + printed.error().message();
  EXPECT_EQ(!printed, test.has("error")) << text;
  EXPECT_TRUE(passes_checks(text, test.section(printed ? "check" : "error")));
}

TEST(Interpreter, Cases) {
  for_each_case("eval/interpreter", [](const Case &test) {
    run_case(test, "");
    if (test.has("as_read"))
      return;
    run_case(test, "generic");
    for (const std::string &target : test.list("targets"))
      run_case(test, target);
  });
}

TEST(Interpreter, APictureIsATextureWithItsLevels) {
  const std::string name = "weft-picture-" + std::to_string(getpid()) + ".png";
  tools::write_png(testing::TempDir() + name,
                   {.width = 2, .bytes = {255, 0, 0, 255, 0, 0, 102, 255}});
  Context context;
  const Shader shader =
      parse_or_fail(context, "var %map: descriptor sampled_image<2d, f32> set=0 binding=0\n"
                             "function @main {\nreturn\n}");
  const eval::Inputs inputs = must(tools::parse_inputs(
      R"({"descriptors": [{"name": "map", "image": {"levels": "all", "png": ")" + name + "\"}}]}",
      shader, testing::TempDir()));
  std::remove((testing::TempDir() + name).c_str());
  EXPECT_EQ(inputs.descriptors.at({}).image->bytes,
            (std::vector<uint8_t>{255, 0, 0, 255, 0, 0, 102, 255, 128, 0, 51, 255}));
  EXPECT_THROW(tools::read_png(data_path("eval/alu.table")), std::runtime_error);
}

TEST(Interpreter, ADriverRunsItsOwnIntrinsicsAndNumbersItsOwnDescriptors) {
  Context context;
  must(context.define_intrinsic({.number = 0, .name = "twice", .signature = "i32 (i32)"}));
  const Shader shader = parse_or_fail(context, R"(
    var %out: output i32 location=0
    function @main {
      %size: i32 = txs texture_handle=77u dim=buffer
      %r: i32 = twice %size
      store %out, %r
      return
    })");
  eval::Inputs inputs;
  inputs.descriptors[{1, 2}].image = {
      .dim = Dim::buffer, .format = TexelFormat::r8, .width = 3, .bytes = {0, 0, 0}};
  eval::RunOptions options;
  options.locate = [](const eval::DescriptorName &name) {
    return eval::Binding{1, name.is_handle && name.number == 77 ? 2U : 0U};
  };
  EXPECT_EQ(eval::run(shader, inputs, options).error().cause, "the interpreter cannot run twice");
  options.intrinsic = [](Op, Attrs, auto operands, std::span<eval::Scalar> result) {
    result[0] = eval::Scalar::of(result[0].type, 2 * operands[0].number());
  };
  EXPECT_EQ(must(eval::run(shader, inputs, options)).invocations[0].outputs.at({}).number(), 6);
}

TEST(Interpreter, WideScalarsSpillIntoTheNextLocation) {
  const eval::IoSlot second = eval::IoSlot{.location = 1}.after(types::f64);
  EXPECT_EQ(second, (eval::IoSlot{.location = 1, .component = 2}));
  EXPECT_EQ(second.after(types::f64), eval::IoSlot{.location = 2});
}

} // namespace
} // namespace weft::test
