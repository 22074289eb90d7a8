// Hostile modules get an error within a cap on memory, and valid ones at the limits translate on a
// small stack. docs/limits.md states what is tested here.
#include "tests/generators/families.h"
#include "tests/generators/metered_allocator.h"
#include "tests/support/support.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/pipeline.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <pthread.h>

#include <functional>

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
  void expect_malformed(const Words &module) {
    expect_error(translate(module), ErrorKind::malformed, "word");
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

Words with_empty_main(Module &m) {
  m.begin_main();
  m.end_main();
  return m.words();
}

// Copies `initializer` from a private variable to a shared one, so that all of it is needed.
Words copy_of(Module &m, Id type, Id initializer) {
  const Id from = m.variable(type, spv::StorageClassPrivate, initializer);
  const Id to = m.variable(type, spv::StorageClassWorkgroup);
  m.begin_main();
  m.emit(spv::OpStore, {to, m.value(spv::OpLoad, type, {from})});
  m.end_main();
  return m.words();
}

Words copy_of_null(Module &m, Id type) {
  return copy_of(m, type, m.global(spv::OpConstantNull, type));
}

// A constant of `depth` structures inside one another, each with `width` members.
Words nested_structures(uint32_t depth, uint32_t width) {
  Module m;
  Id type = m.uint_type, constant = m.constant(7);
  for (uint32_t i = 0; i < depth; ++i) {
    type = m.type(spv::OpTypeStruct, Words(width, type));
    constant = m.global(spv::OpConstantComposite, type, Words(width, constant));
  }
  return copy_of(m, type, constant);
}

// Each function calls the one before it twice. The innermost stores, unless it is `empty`.
Words doubling_calls(uint32_t depth, bool empty = false) {
  Module m;
  Id callee = m.new_id();
  m.begin_function(callee, m.void_type);
  if (!empty)
    m.store_word(m.constant(0), m.constant(1));
  m.end_main();
  for (uint32_t i = 0; i < depth; ++i) {
    const Id function = m.new_id();
    m.begin_function(function, m.void_type);
    m.value(spv::OpFunctionCall, m.void_type, {callee});
    m.value(spv::OpFunctionCall, m.void_type, {callee});
    m.end_main();
    callee = function;
  }
  m.entry_point(callee);
  return m.words();
}

// SPIR-V's "Universal Limits".
TEST_F(Limit, DefaultsReachTheUniversalLimits) {
  EXPECT_GE(context.limits.id_bound, 4'194'303U);
  EXPECT_GE(context.limits.nesting, 1023U);
  EXPECT_GE(context.limits.type_depth, 255U);
}

TEST_F(Limit, AnIdBoundPastTheLimit) {
  Module m;
  Words module = with_empty_main(m);
  module[3] = UINT32_MAX;
  expect_limit(module, "id_bound");
}

TEST_F(Limit, HugeIdsInATinyModuleCostLittle) {
  Module m;
  m.set_bound(context.limits.id_bound - 10);
  m.begin_main();
  m.store_word(m.constant(0), m.constant(1));
  m.end_main();
  must(translate(m.words()));
  EXPECT_LT(memory.peak, megabyte);
}

TEST_F(Limit, AHundredThousandNestedConstructs) {
  const Words module = nested_constructs(100'000);
  on_small_stack([&] { expect_limit(module, "nesting"); });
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

TEST_F(Limit, NestingThatOnlyInliningReaches) {
  Module m;
  Id callee = 0;
  for (uint32_t i = 0; i <= context.limits.nesting; ++i) {
    const Id function = m.new_id(), body = m.new_id(), merge = m.new_id();
    m.begin_function(function, m.void_type);
    const Id taken = m.test(spv::OpINotEqual, m.load_word(m.constant(0)), m.constant(i));
    m.emit(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    m.emit(spv::OpBranchConditional, {taken, body, merge});
    m.label(body);
    m.store_word(m.constant(0), m.constant(i));
    if (callee != 0)
      m.value(spv::OpFunctionCall, m.void_type, {callee});
    m.emit(spv::OpBranch, {merge});
    m.label(merge);
    m.end_main();
    callee = function;
  }
  m.entry_point(callee);
  expect_limit(m.words(), "nesting");
}

TEST_F(Limit, ACallTreeThatDoublesFortyTimes) {
  expect_limit(doubling_calls(40), "instructions");
  expect_limit(doubling_calls(40, true), "instructions");
}

TEST_F(Limit, ManyLocalsInDeepLoops) {
  expect_limit(locals_in_nested_loops(4000, 1000), "Limits::");
}

TEST_F(Limit, AnArrayOfTwoToThe32Elements) {
  Module m;
  m.declare(spv::OpCapability, {spv::CapabilityInt64});
  const Id length = m.global(spv::OpConstant, m.type(spv::OpTypeInt, {64, 0}), {0, 1});
  expect_limit(copy_of_null(m, m.type(spv::OpTypeArray, {m.uint_type, length})), "array");
}

TEST_F(Limit, AnArrayOfOneElementFewer) {
  Module m;
  expect_limit(copy_of_null(m, m.array_of(m.uint_type, UINT32_MAX)), "type_size");
}

TEST_F(Limit, ArraysWhoseProductWrapsAround) {
  Module m;
  expect_limit(copy_of_null(m, m.array_of(m.array_of(m.uint_type, 65536), 65536)), "type_size");
}

TEST_F(Limit, AStructureThatDoublesFortyTimes) {
  expect_limit(nested_structures(40, 2), "type_size");
}

TEST_F(Limit, TypesNestedTooDeep) { expect_limit(nested_structures(100'000, 1), "type_depth"); }

TEST_F(Limit, ACycleOfTypes) {
  Module m;
  const Id structure = m.new_id(), array = m.new_id();
  m.declare(spv::OpTypeStruct, {structure, array});
  m.declare(spv::OpTypeArray, {array, structure, m.constant(2)});
  expect_malformed(copy_of_null(m, structure));
}

TEST_F(Limit, ACycleOfConstants) {
  Module m;
  const Id a = m.new_id(), b = m.new_id();
  m.declare(spv::OpSpecConstantOp, {m.uint_type, a, spv::OpIAdd, b, b});
  m.declare(spv::OpSpecConstantOp, {m.uint_type, b, spv::OpIAdd, a, a});
  expect_malformed(copy_of(m, m.uint_type, a));
}

TEST_F(Limit, CyclesOfCalls) {
  for (const uint32_t length : {1, 2, 10'000}) {
    Module m;
    Words functions(length);
    for (Id &function : functions)
      function = m.new_id();
    for (uint32_t i = 0; i < length; ++i) {
      m.begin_function(functions[i], m.void_type);
      m.value(spv::OpFunctionCall, m.void_type, {functions[(i + 1) % length]});
      m.end_main();
    }
    m.entry_point(functions[0]);
    on_small_stack([&] { expect_malformed(m.words()); });
  }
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
