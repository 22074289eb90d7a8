// Hostile modules get an error within a cap on memory, and valid ones at the limits translate on a
// small stack. docs/reference/limits.md states what is tested here.
#include "tests/common/support.h"
#include "tests/generators/families.h"
#include "tests/generators/hostile.h"
#include "tests/generators/metered_allocator.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/pipeline.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <pthread.h>

#include <algorithm>
#include <functional>
#include <ranges>

namespace weft::generators {
namespace {

using test::must;

constexpr size_t megabyte = size_t{1} << 20;

class Limit : public testing::Test {
protected:
  ~Limit() override {
    context.trim();
    EXPECT_EQ(memory.held, 0U);
  }

  Result<Shader> translate(const Words &module, const PipelineOptions &options = {}) {
    return attempt([&] {
      Shader shader = read_spirv(context, module, {.entry = "main"}).value();
      run_standard_pipeline(shader, options).value();
      return shader;
    });
  }

  // Reaching the cap is ErrorKind::out_of_memory, so it does not pass for a limit.
  static void expect_error(const Result<Shader> &result, ErrorKind kind, const char *text) {
    ASSERT_FALSE(result);
    EXPECT_EQ(result.error().kind, kind) << result.error().message();
    EXPECT_TRUE(test::passes_checks(result.error().message(), text));
  }
  void expect_limit(const Words &module, const char *name) {
    expect_error(translate(module), ErrorKind::limit, name);
  }

  // Takes the module through everything that walks a shader, before and after the pipeline.
  void expect_small_stack_suffices(const Words &module) {
    const auto walk = [&](const Shader &shader) {
      EXPECT_TRUE(test::is_sound(shader));
      must(read_spirv(context, must(write_spirv(shader))));
      const Result<eval::Outputs> outputs = eval::run(
          shader, {.descriptors = {{eval::Binding{}, {.buffer = std::vector<uint8_t>(4)}}}});
      EXPECT_TRUE(outputs) << outputs.error().message();
    };
    on_small_stack([&] {
      walk(must(read_spirv(context, module)));
      walk(must(translate(module)));
      const DriverOptions driver = DriverOptions::all(DescriptorStyle::flat);
      must(verify(must(translate(module, {.driver = &driver}))));
    });
  }

  static void on_small_stack(std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size_t{256} << 10);
    const auto start = [](void *argument) -> void * {
      EXPECT_NO_THROW((*static_cast<std::function<void()> *>(argument))());
      return nullptr;
    };
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
  }

  MeteredAllocator memory{.cap = 512 * megabyte};
  Context context{memory.hooks()};
};

// SPIR-V's "Universal Limits".
TEST_F(Limit, DefaultsReachTheUniversalLimits) {
  EXPECT_GE(context.limits.id_bound, 4'194'303U);
  EXPECT_GE(context.limits.nesting, 1023U);
  EXPECT_GE(context.limits.type_depth, 255U);
}

TEST_F(Limit, HostileModulesGetTheirAnswers) {
  for (const Hostile &hostile : hostile_modules()) {
    SCOPED_TRACE(hostile.name);
    const Words module = hostile.make();
    on_small_stack([&] {
      const std::string answer = answer_to(context, module);
      EXPECT_TRUE(answer.starts_with(hostile.kind)) << hostile.name << ": " << answer;
      EXPECT_TRUE(test::passes_checks(answer, hostile.cause)) << hostile.name;
      if (answer == "ok") {
        EXPECT_EQ(back_end_answer_to(context, module), "ok") << hostile.name;
      }
    });
  }
}

TEST_F(Limit, ALongNameIsStoredOnceAndPrintedUpToTheLimit) {
  const Shader shader = must(translate(long_name_inlined(11)));
  EXPECT_LT(must(encode(shader)).size(), megabyte);
  context.limits.module_bytes = megabyte;
  const Result<std::string> text = attempt([&] { return print(shader); });
  ASSERT_FALSE(text);
  EXPECT_EQ(text.error().kind, ErrorKind::limit);
}

TEST_F(Limit, ArraysKeepTheirItemsAsTheDefaultAllocatorStretchesThem) {
  Context plain;
  Vec<uint32_t> numbers(plain);
  for (uint32_t i = 0; i < 5'000'000; ++i)
    numbers.push_back(i);
  EXPECT_TRUE(std::ranges::equal(numbers, std::views::iota(0U, 5'000'000U)));
}

#if !defined(WEFT_KEEP_NO_BLOCKS)
TEST_F(Limit, AWarmContextKeepsLargeBlocksUpToATotal) {
  const Words module = straight_line(50'000);
  must(translate(module));
  memory.cap = memory.held;
  EXPECT_TRUE(translate(module));

  memory.cap = SIZE_MAX;
  context.trim();
  {
    std::vector<Vec<uint8_t>> arrays;
    for (uint32_t i = 0; i < 10; ++i)
      arrays.emplace_back(context).reserve(16 * megabyte);
  }
  EXPECT_EQ(memory.held, 64 * megabyte);

  // What is kept gives way when the allocator has no more.
  memory.cap = memory.held;
  EXPECT_NO_THROW(Vec<uint8_t>(context).reserve(32 * megabyte));
}
#endif

TEST_F(Limit, HugeIdsInATinyModuleCostLittle) {
  Module m;
  m.set_bound(context.limits.id_bound - 10);
  m.begin_main();
  m.store_word(m.constant(0), m.constant(1));
  m.end_main();
  must(translate(m.words()));
  EXPECT_LT(memory.peak, megabyte);
}

TEST_F(Limit, AHundredThousandNestedConstructsAsText) {
  std::string text = test::with_header("function @main {\n");
  for (uint32_t i = 0; i < 100'000; ++i)
    text += "block {\n";
  on_small_stack([&] { expect_error(parse(context, text), ErrorKind::limit, "nesting"); });
}

TEST_F(Limit, AHundredThousandNestedTypesAsText) {
  std::string text = test::with_header("var %x: private ");
  for (uint32_t i = 0; i < 100'000; ++i)
    text += "array<";
  text += "f32";
  for (uint32_t i = 0; i < 100'000; ++i)
    text += ", 1>";
  on_small_stack([&] { expect_error(parse(context, text), ErrorKind::limit, "type_depth"); });
}

TEST_F(Limit, CallersSetEachOne) {
  const struct {
    const char *name;
    uint32_t Limits::*field;
    Words module;
  } rows[] = {
      {"module_bytes", &Limits::module_bytes, straight_line(1)},
      {"id_bound", &Limits::id_bound, straight_line(100)},
      {"nesting", &Limits::nesting, nested_constructs(100)},
      {"type_depth", &Limits::type_depth, nested_structures(100, 1)},
      {"type_size", &Limits::type_size, nested_structures(7, 2)},
      {"instructions", &Limits::instructions, doubling_calls(7)},
      {"operands", &Limits::operands, straight_line(100)},
      {"vector_components", &Limits::vector_components, folded_vectors(100, 0)},
      {"steps", &Limits::steps, folded_vectors(100, 0)},
  };
  for (const auto &row : rows) {
    SCOPED_TRACE(row.name);
    context.limits = {};
    must(translate(row.module));
    context.limits.*row.field = 50;
    expect_limit(row.module, row.name);
  }
}

// The text of a shader is indented by its depth, so the universal limit has to do for that.
TEST_F(Limit, ValidNesting) {
  expect_small_stack_suffices(nested_constructs(1023));
  const Words deepest = nested_constructs(context.limits.nesting - 2);
  on_small_stack([&] { must(write_spirv(must(translate(deepest)))); });
}

TEST_F(Limit, ValidTypeDepth) {
  expect_small_stack_suffices(nested_structures(context.limits.type_depth, 1));
}

TEST_F(Limit, ValidStructureMembers) { expect_small_stack_suffices(nested_structures(1, 16'383)); }
TEST_F(Limit, ValidSwitchCases) { expect_small_stack_suffices(switch_cases(16'383)); }
TEST_F(Limit, ValidSwitchOverManyLocals) {
  const Words module = switch_over_locals(6000, 600);
  const DriverOptions driver = DriverOptions::back_end();
  const Target target = must(builtin_target("scalar"));
  EXPECT_TRUE(test::is_sound(must(translate(module))));
  EXPECT_TRUE(test::is_sound(must(translate(module, {.target = &target, .driver = &driver}))));
}
TEST_F(Limit, ValidCallDepth) { expect_small_stack_suffices(call_chain(10'000)); }

TEST_F(Limit, ValidParameterCount) {
  Module m;
  const Id function = m.new_id();
  const Words parameters = m.begin_function(function, m.void_type, Words(255, m.uint_type));
  m.store_word(parameters.front(), parameters.back());
  m.end_main();
  m.begin_main();
  Words operands(256, m.constant(0));
  operands[0] = function;
  m.value(spv::OpFunctionCall, m.void_type, operands);
  m.end_main();
  expect_small_stack_suffices(m.words());
}

TEST_F(Limit, ValidLocalCount) {
  Module m;
  m.begin_main();
  for (uint32_t i = 0; i < 524'287; ++i)
    m.local(m.uint_type);
  m.end_main();
  on_small_stack([&] { must(translate(m.words())); });
}

} // namespace
} // namespace weft::generators
