// One module for each known way to ask for unbounded work.
#include "tests/generators/hostile.h"

#include "tests/generators/families.h"

#include <weft/driver.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

namespace weft::generators {

namespace {

constexpr uint32_t many = 30'000;
constexpr size_t long_text = 200'000;

Words finish(Module &m) {
  m.end_main();
  return m.words();
}

Words with_empty_main(Module &m) {
  m.begin_main();
  return finish(m);
}

// Copies `initializer` from a private variable to a shared one, so that all of it is needed.
Words copy_of(Module &m, Id type, Id initializer) {
  const Id from = m.variable(type, spv::StorageClassPrivate, initializer);
  const Id to = m.variable(type, spv::StorageClassWorkgroup);
  m.begin_main();
  m.emit(spv::OpStore, {to, m.value(spv::OpLoad, type, {from})});
  return finish(m);
}

Words copy_of_null(Module &m, Id type) {
  return copy_of(m, type, m.global(spv::OpConstantNull, type));
}

template <class Body> Words under_doubling_calls(Module &m, uint32_t depth, Body body) {
  Id callee = m.new_id();
  m.begin_function(callee, m.void_type);
  body();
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

Words huge_id_bound() {
  Module m;
  Words module = with_empty_main(m);
  module[3] = UINT32_MAX;
  return module;
}

Words nesting_by_inlining() {
  Module m;
  Id callee = 0;
  for (uint32_t i = 0; i <= Limits().nesting; ++i) {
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
  return m.words();
}

Words doubling_empty_calls() {
  Module m;
  return under_doubling_calls(m, 40, [] {});
}

Words array_of_two_to_the_32() {
  Module m;
  m.declare(spv::OpCapability, {spv::CapabilityInt64});
  const Id length = m.global(spv::OpConstant, m.type(spv::OpTypeInt, {64, 0}), {0, 1});
  return copy_of_null(m, m.type(spv::OpTypeArray, {m.uint_type, length}));
}

Words longest_array() {
  Module m;
  return copy_of_null(m, m.array_of(m.uint_type, UINT32_MAX));
}

Words arrays_whose_product_wraps() {
  Module m;
  return copy_of_null(m, m.array_of(m.array_of(m.uint_type, 65536), 65536));
}

Words repeated_copies_of_a_large_array() {
  Module m;
  const Id array = m.array_of(m.uint_type, Limits().type_size);
  const Id from = m.variable(array, spv::StorageClassWorkgroup);
  const Id to = m.variable(array, spv::StorageClassWorkgroup);
  return under_doubling_calls(m, 4, [&] { m.emit(spv::OpCopyMemory, {to, from}); });
}

Words cycle_of_types() {
  Module m;
  const Id structure = m.new_id(), array = m.new_id();
  m.declare(spv::OpTypeStruct, {structure, array});
  m.declare(spv::OpTypeArray, {array, structure, m.constant(2)});
  return copy_of_null(m, structure);
}

Words cycle_of_constants() {
  Module m;
  const Id a = m.new_id(), b = m.new_id();
  m.declare(spv::OpSpecConstantOp, {m.uint_type, a, spv::OpIAdd, b, b});
  m.declare(spv::OpSpecConstantOp, {m.uint_type, b, spv::OpIAdd, a, a});
  return copy_of(m, m.uint_type, a);
}

Words cycle_of_calls(uint32_t length) {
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
  return m.words();
}

Words long_format_printed_often() {
  Module m;
  const Id set = m.new_id(), format = m.new_id();
  m.declare(spv::OpExtension, with_text({}, "SPV_KHR_non_semantic_info"));
  m.declare(spv::OpExtInstImport, with_text({set}, "NonSemantic.DebugPrintf"));
  m.declare(spv::OpString, with_text({format}, std::string(long_text, 'a')));
  m.begin_main();
  for (uint32_t i = 0; i < many; ++i)
    m.value(spv::OpExtInst, m.void_type, {set, 1, format});
  return finish(m);
}

Words inserts_into_a_large_constant() {
  Module m;
  const Id array = m.array_of(m.uint_type, UINT16_MAX);
  const Id zero = m.global(spv::OpConstantNull, array);
  for (uint32_t i = 0; i < many; ++i)
    m.global(spv::OpSpecConstantOp, array, {spv::OpCompositeInsert, m.constant(1), zero, 0});
  return with_empty_main(m);
}

Words chained_inserts() {
  Module m;
  const Id array = m.array_of(m.uint_type, many);
  const Id shared = m.variable(array, spv::StorageClassWorkgroup);
  m.begin_main();
  const Id x = m.load_word(m.constant(0));
  Id whole = m.global(spv::OpConstantNull, array);
  for (uint32_t i = 0; i < many; ++i)
    whole = m.value(spv::OpCompositeInsert, array, {x, whole, i});
  m.emit(spv::OpStore, {shared, whole});
  return finish(m);
}

// One element is overwritten again and again, while its first value is still read.
Words reads_of_an_early_version() {
  Module m;
  const Id pair = m.array_of(m.uint_type, 2);
  m.begin_main();
  Id x = m.load_word(m.constant(0));
  const Id early = m.value(spv::OpCompositeInsert, pair, {x, m.global(spv::OpUndef, pair), 0});
  Id whole = m.value(spv::OpCompositeInsert, pair, {x, early, 1});
  const Id read = whole;
  for (uint32_t i = 0; i < many; ++i) {
    x = m.integer(spv::OpIMul, {x, m.integer(spv::OpCompositeExtract, {read, 0})});
    whole = m.value(spv::OpCompositeInsert, pair, {x, whole, 0});
  }
  m.store_word(m.constant(0), m.integer(spv::OpCompositeExtract, {whole, 0}));
  return finish(m);
}

// Each version is inserted into twice, and the element that none of them sets is read.
Words branching_inserts() {
  Module m;
  const Id pair = m.array_of(m.uint_type, 2);
  m.begin_main();
  const Id x = m.load_word(m.constant(0));
  Id whole = m.global(spv::OpConstantNull, pair);
  for (uint32_t i = 0; i < many; ++i) {
    m.value(spv::OpCompositeInsert, pair, {x, whole, 0});
    whole = m.value(spv::OpCompositeInsert, pair, {x, whole, 0});
    m.store_word(x, m.integer(spv::OpCompositeExtract, {whole, 1}));
  }
  return finish(m);
}

// A long run of blocks that each may break, and then arms that join where no merge is declared.
Words breaks_before_a_join() {
  Module m;
  m.begin_main();
  const Id x = m.load_word(m.constant(0));
  const Id taken = m.test(spv::OpINotEqual, x, m.constant(0));
  const Id after = m.new_id(), arm = m.new_id(), join = m.new_id(), merge = m.new_id();
  Id block = m.new_id();
  m.emit(spv::OpSelectionMerge, {after, spv::SelectionControlMaskNone});
  m.emit(spv::OpSwitch, {x, block});
  for (uint32_t i = 0; i < many; ++i) {
    m.label(std::exchange(block, m.new_id()));
    m.store_word(x, m.constant(i));
    m.emit(spv::OpBranchConditional, {taken, after, i + 1 < many ? block : after});
  }
  m.label(after);
  m.emit(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  m.emit(spv::OpBranchConditional, {taken, arm, join});
  for (const auto &[from, to] : {std::pair(arm, join), std::pair(join, merge)}) {
    m.label(from);
    m.emit(spv::OpBranch, {to});
  }
  m.label(merge);
  return finish(m);
}

// Between two types that each double forty times.
Words logical_copies() {
  Module m;
  Id pair[] = {m.uint_type, m.uint_type};
  for (uint32_t i = 0; i < 80; ++i) {
    const Id inner = std::exchange(pair[i % 2], m.new_id());
    m.declare(spv::OpTypeStruct, {pair[i % 2], inner, inner});
  }
  const Id from = m.global(spv::OpUndef, pair[0]);
  m.begin_main();
  for (uint32_t i = 0; i < many; ++i)
    m.value(spv::OpCopyLogical, pair[1], {from});
  return finish(m);
}

// Each function returns what the one before it does, and the result has many uses.
Words chained_returns() {
  Module m;
  Id callee = 0;
  for (uint32_t i = 0; i < many; ++i) {
    const Id function = m.new_id();
    m.begin_function(function, m.uint_type);
    m.emit(spv::OpReturnValue,
           {i == 0 ? m.load_word(m.constant(0)) : m.integer(spv::OpFunctionCall, {callee})});
    m.emit(spv::OpFunctionEnd);
    callee = function;
  }
  m.begin_main();
  const Id result = m.integer(spv::OpFunctionCall, {callee});
  for (uint32_t i = 0; i < many; ++i)
    m.store_word(m.constant(0), result);
  return finish(m);
}

Words large_group_on_many_ids() {
  Module m;
  Words operands = {m.new_id()};
  for (uint32_t i = 0; i < many; ++i) {
    m.declare(spv::OpDecorate, {operands[0], spv::DecorationRelaxedPrecision});
    operands.push_back(m.new_id());
  }
  m.declare(spv::OpDecorationGroup, {operands[0]});
  m.declare(spv::OpGroupDecorate, operands);
  return with_empty_main(m);
}

// Image stores through a pointer that has taken many steps.
Words long_chain_of_derefs() {
  Module m;
  const Id image =
      m.type(spv::OpTypeImage, {m.uint_type, spv::DimBuffer, 0, 0, 0, 2, spv::ImageFormatR32ui});
  const Id images = m.variable(m.array_of(image, 4), spv::StorageClassUniformConstant);
  const Id pointer = m.pointer_to(image, spv::StorageClassUniformConstant);
  m.bind(images, 1);
  m.begin_main();
  Id at = m.value(spv::OpAccessChain, pointer, {images, m.constant(0)});
  for (uint32_t i = 0; i < many; ++i)
    at = m.value(spv::OpPtrAccessChain, pointer, {at, m.constant(1)});
  const Id loaded = m.value(spv::OpLoad, image, {at});
  for (uint32_t i = 0; i < many; ++i)
    m.emit(spv::OpImageWrite, {loaded, m.constant(0), m.constant(1)});
  return finish(m);
}

constexpr Hostile all_hostile[] = {
    {"huge_id_bound", huge_id_bound, "limit", "id_bound"},
    {"nested_constructs", [] { return nested_constructs(100'000); }, "limit", "nesting"},
    {"nesting_by_inlining", nesting_by_inlining, "limit", "nesting"},
    {"doubling_calls", [] { return doubling_calls(40); }, "limit", "instructions"},
    {"doubling_empty_calls", doubling_empty_calls, "limit", "instructions"},
    {"locals_in_deep_loops", [] { return locals_in_nested_loops(4000, 1000); }, "limit",
     "instructions"},
    {"array_of_two_to_the_32", array_of_two_to_the_32, "limit", "array"},
    {"longest_array", longest_array, "limit", "type_size"},
    {"arrays_whose_product_wraps", arrays_whose_product_wraps, "limit", "type_size"},
    {"copies_of_a_large_array", repeated_copies_of_a_large_array, "limit", "instructions"},
    {"doubling_structures", [] { return nested_structures(40, 2); }, "limit", "type_size"},
    {"nested_structures", [] { return nested_structures(100'000, 1); }, "limit", "type_depth"},
    {"long_name_inlined", [] { return long_name_inlined(11); }, "limit", "module_bytes"},
    {"folded_vectors", [] { return folded_vectors(4096, 16); }, "limit", "steps"},
    {"inserts_into_a_large_constant", inserts_into_a_large_constant, "limit", "steps"},
    {"large_group_on_many_ids", large_group_on_many_ids, "limit", "steps"},
    {"long_chain_of_derefs", long_chain_of_derefs, "limit", "steps"},
    {"cycle_of_types", cycle_of_types, "malformed", "before it is defined"},
    {"cycle_of_constants", cycle_of_constants, "malformed", "before it is defined"},
    {"call_to_itself", [] { return cycle_of_calls(1); }, "malformed", "recursive"},
    {"cycle_of_calls", [] { return cycle_of_calls(10'000); }, "malformed", "recursive"},
    {"long_format_printed_often", long_format_printed_often, "ok"},
    {"chained_inserts", chained_inserts, "ok"},
    {"reads_of_an_early_version", reads_of_an_early_version, "ok"},
    {"branching_inserts", branching_inserts, "ok"},
    {"breaks_before_a_join", breaks_before_a_join, "ok"},
    {"chained_returns", chained_returns, "ok"},
    {"logical_copies", logical_copies, "ok"},
    {"nested_counted_loops", [] { return counted_loops(1, 40, 2); }, "ok"},
    {"long_counted_loops", [] { return counted_loops(3000, 2, 1024); }, "ok"},
};

std::string describe(const Result<> &result) {
  return result ? "ok"
                : std::string(name_of(result.error().kind)) + ": " + result.error().message();
}

} // namespace

std::span<const Hostile> hostile_modules() { return all_hostile; }

std::string answer_to(Context &context, const Words &module) {
  return describe(attempt([&] {
    Shader shader = read_spirv(context, module, {.entry = "main"}).value();
    run_standard_pipeline(shader).value();
    write_spirv(shader).value();
  }));
}

std::string back_end_answer_to(Context &context, const Words &module) {
  return describe(attempt([&] {
    const Target target = builtin_target("scalar").value();
    const DriverOptions driver = DriverOptions::back_end();
    Shader shader = read_spirv(context, module, {.entry = "main"}).value();
    run_standard_pipeline(shader, {.target = &target, .driver = &driver}).value();
  }));
}

Words nested_structures(uint32_t depth, uint32_t width) {
  Module m;
  Id type = m.uint_type, constant = m.constant(7);
  for (uint32_t i = 0; i < depth; ++i) {
    type = m.type(spv::OpTypeStruct, Words(width, type));
    constant = m.global(spv::OpConstantComposite, type, Words(width, constant));
  }
  return copy_of(m, type, constant);
}

Words doubling_calls(uint32_t depth) {
  Module m;
  return under_doubling_calls(m, depth, [&] { m.store_word(m.constant(0), m.constant(1)); });
}

Words long_name_inlined(uint32_t depth) {
  Module m;
  return under_doubling_calls(m, depth, [&] {
    const Id x = m.load_word(m.constant(0));
    m.declare(spv::OpName, with_text({x}, std::string(long_text, 'a')));
    m.store_word(m.constant(1), x);
  });
}

Words folded_vectors(uint32_t components, uint32_t depth) {
  Module m;
  m.declare(spv::OpCapability, {spv::CapabilityLongVectorEXT});
  m.declare(spv::OpExtension, with_text({}, "SPV_EXT_long_vector"));
  const Id vector = m.type(spv::OpTypeVectorIdEXT, {m.uint_type, m.constant(components)});
  const Id zero = m.global(spv::OpConstantNull, vector);
  return under_doubling_calls(m, depth, [&] { m.value(spv::OpIAdd, vector, {zero, zero}); });
}

} // namespace weft::generators
