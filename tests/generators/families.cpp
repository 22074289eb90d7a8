// Families of valid shaders that each stress one thing. Whatever they compute starts from the
// buffer and ends in it, so that none of it folds away or is dead.
#include "tests/generators/families.h"

#include <string>

namespace weft::generators {

namespace {

Id input(Module &m) { return m.load_word(m.constant(0)); }
Id load(Module &m, Id pointer) { return m.integer(spv::OpLoad, {pointer}); }
Id add(Module &m, Id a, Id b) { return m.integer(spv::OpIAdd, {a, b}); }
Id multiply(Module &m, Id a, Id b) { return m.integer(spv::OpIMul, {a, b}); }

Words finish(Module &m, Id result) {
  m.store_word(m.constant(0), result);
  m.end_main();
  return m.words();
}

void square(Module &m, Id variable) {
  const Id old = load(m, variable);
  m.emit(spv::OpStore, {variable, multiply(m, old, old)});
}

struct Loop {
  Id header, next, merge;
};

// The loop runs while the variable is below the bound.
Loop begin_loop(Module &m, Id variable, Id bound, uint32_t control = spv::LoopControlMaskNone) {
  const Loop loop = {m.new_id(), m.new_id(), m.new_id()};
  const Id body = m.new_id();
  m.emit(spv::OpBranch, {loop.header});
  m.label(loop.header);
  const Id goes_on = m.test(spv::OpULessThan, load(m, variable), bound);
  m.emit(spv::OpLoopMerge, {loop.merge, loop.next, control});
  m.emit(spv::OpBranchConditional, {goes_on, body, loop.merge});
  m.label(body);
  return loop;
}

// What follows runs if the condition holds. The result has no header.
Loop begin_selection(Module &m, Id condition) {
  const Id body = m.new_id(), merge = m.new_id();
  m.emit(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  m.emit(spv::OpBranchConditional, {condition, body, merge});
  m.label(body);
  return {0, 0, merge};
}

// Ends a selection instead where there is no header.
void end_construct(Module &m, Loop loop) {
  if (loop.header != 0) {
    m.emit(spv::OpBranch, {loop.next});
    m.label(loop.next);
  }
  m.emit(spv::OpBranch, {loop.header != 0 ? loop.header : loop.merge});
  m.label(loop.merge);
}

Words make_locals(Module &m, uint32_t count) {
  Words locals(count);
  for (Id &local : locals)
    local = m.local(m.uint_type, m.constant(3));
  return locals;
}

Id sum_of(Module &m, const Words &variables) {
  Id sum = m.constant(0);
  for (const Id variable : variables)
    sum = add(m, sum, load(m, variable));
  return sum;
}

// x * x, or callee(x * x).
Id squaring_function(Module &m, Id callee) {
  const Id function = m.new_id();
  const Id x = m.begin_function(function, m.uint_type, {m.uint_type})[0];
  const Id product = multiply(m, x, x);
  m.emit(spv::OpReturnValue,
         {callee != 0 ? m.integer(spv::OpFunctionCall, {callee, product}) : product});
  m.emit(spv::OpFunctionEnd);
  return function;
}

Words locals(uint32_t count) {
  Module m;
  m.begin_main();
  const Words locals = make_locals(m, count);
  Id x = input(m);
  for (const Id local : locals) {
    x = multiply(m, x, x);
    m.emit(spv::OpStore, {local, x});
  }
  return finish(m, sum_of(m, locals));
}

// As many loops as locals, all live throughout: a table of variables by blocks would be quadratic.
Words locals_times_loops(uint32_t count) {
  Module m;
  m.begin_main();
  const Words locals = make_locals(m, count);
  const Id bound = input(m);
  for (const Id local : locals) {
    const Loop loop = begin_loop(m, local, bound);
    square(m, local);
    end_construct(m, loop);
  }
  return finish(m, sum_of(m, locals));
}

Words functions(uint32_t count) {
  Module m;
  Words functions(count);
  for (Id &function : functions)
    function = squaring_function(m, 0);
  m.begin_main();
  Id x = input(m);
  for (const Id function : functions)
    x = m.integer(spv::OpFunctionCall, {function, x});
  return finish(m, x);
}

// Distinct structures, each with a variable that is used.
Words types(uint32_t count) {
  Module m;
  m.begin_main();
  Words locals(count);
  for (uint32_t i = 0; i < count; ++i) {
    const Words members = {m.array_of(m.uint_type, i % 400 + 1),
                           m.array_of(m.uint_type, i / 400 + 1)};
    locals[i] = m.variable(m.type(spv::OpTypeStruct, members), spv::StorageClassWorkgroup);
  }
  const Id pointer = m.pointer_to(m.uint_type, spv::StorageClassWorkgroup);
  const Id x = input(m), zero = m.constant(0);
  for (const Id local : locals)
    m.emit(spv::OpStore, {m.value(spv::OpAccessChain, pointer, {local, zero, zero}), x});
  return finish(m, x);
}

Words constants(uint32_t count) {
  Module m;
  m.begin_main();
  Id x = input(m);
  // Their low bits are all alike, which a weak hash would not survive.
  for (uint32_t i = 1; i <= count; ++i)
    x = m.integer(i % 2 == 0 ? spv::OpIAdd : spv::OpBitwiseXor, {x, m.constant(i << 12)});
  return finish(m, x);
}

// Projective samples, so that each has a lowering to go through.
Words texture_instructions(uint32_t count) {
  Module m;
  const Id scalar = m.type(spv::OpTypeFloat, {32});
  const Id vector = m.type(spv::OpTypeVector, {scalar, 4});
  const Id image =
      m.type(spv::OpTypeImage, {scalar, spv::Dim2D, 0, 0, 0, 1, spv::ImageFormatUnknown});
  const Id combined = m.type(spv::OpTypeSampledImage, {image});
  const Id sampler = m.variable(combined, spv::StorageClassUniformConstant);
  m.bind(sampler, 1);
  m.begin_main();
  const Id x = m.value(spv::OpBitcast, scalar, {input(m)});
  Id texel = m.value(spv::OpCompositeConstruct, vector, {x, x, x, x});
  for (uint32_t i = 0; i < count; ++i) {
    texel =
        m.value(spv::OpImageSampleProjExplicitLod, vector,
                {m.value(spv::OpLoad, combined, {sampler}), texel, spv::ImageOperandsLodMask, x});
  }
  return finish(m,
                m.integer(spv::OpBitcast, {m.value(spv::OpCompositeExtract, scalar, {texel, 0})}));
}

Words entry_points(uint32_t count) {
  Module m;
  for (uint32_t i = 1; i < count; ++i) {
    const Id function = m.new_id();
    m.entry_point(function, "other" + std::to_string(i));
    m.begin_function(function, m.void_type);
    m.store_word(m.constant(0), add(m, input(m), m.constant(i)));
    m.end_main();
  }
  m.begin_main();
  return finish(m, add(m, input(m), m.constant(1)));
}

// A few instructions that copy a whole array through a local.
Words large_arrays(uint32_t length) {
  Module m;
  const Id array = m.array_of(m.uint_type, length);
  const Id shared = m.variable(array, spv::StorageClassWorkgroup);
  m.begin_main();
  const Id local = m.local(array);
  const Id x = input(m);
  m.emit(spv::OpStore, {local, m.value(spv::OpLoad, array, {shared})});
  m.emit(spv::OpStore, {m.value(spv::OpAccessChain, m.pointer_to(m.uint_type), {local, x}), x});
  m.emit(spv::OpStore, {shared, m.value(spv::OpLoad, array, {local})});
  return finish(m, x);
}

// Loads that can be forwarded, stores that are overwritten, and neighbours that can be joined.
Words memory_accesses(uint32_t count) {
  Module m;
  m.begin_main();
  const Id base = multiply(m, input(m), m.constant(4));
  const auto at = [&](uint32_t offset) { return add(m, base, m.constant(offset)); };
  Id x = base;
  for (uint32_t i = 0; i < count * 4; i += 4) {
    x = multiply(m, x, add(m, m.load_word(at(i)), m.load_word(at(i + 1))));
    m.store_word(at(i + 2), base);
    m.store_word(at(i + 2), x);
    m.store_word(at(i + 3), add(m, x, m.load_word(at(i + 2))));
  }
  return finish(m, x);
}

// Groups of three branches on one condition, which can be merged. The first could be flattened.
Words small_branches(uint32_t count) {
  Module m;
  m.begin_main();
  const Id variable = m.local(m.uint_type, m.constant(3));
  const Id bound = input(m);
  const auto when = [&](Id condition, const auto &body) {
    const Loop selection = begin_selection(m, condition);
    body();
    end_construct(m, selection);
  };
  for (uint32_t i = 0; i < count; ++i) {
    const Id x = load(m, variable);
    const Id is_below = m.test(spv::OpULessThan, x, bound);
    when(is_below, [&] { m.emit(spv::OpStore, {variable, add(m, multiply(m, x, x), bound)}); });
    when(is_below, [&] { m.store_word(x, bound); });
    when(is_below, [&] { m.store_word(bound, x); });
  }
  return finish(m, load(m, variable));
}

// A chain of (A * B) * v, which is reordered.
Words matrix_products(uint32_t count) {
  Module m;
  const Id scalar = m.type(spv::OpTypeFloat, {32});
  const Id vector = m.type(spv::OpTypeVector, {scalar, 4});
  const Id matrix = m.type(spv::OpTypeMatrix, {vector, 4});
  const Id fixed = m.variable(matrix, spv::StorageClassWorkgroup);
  m.begin_main();
  const Id a = m.value(spv::OpLoad, matrix, {fixed});
  const Id x = m.value(spv::OpBitcast, scalar, {input(m)});
  Words columns;
  for (uint32_t i = 0; i < 4; ++i)
    columns.push_back(m.value(spv::OpCompositeExtract, vector, {a, i}));
  Id v = m.value(spv::OpVectorTimesScalar, vector, {columns[0], x});
  for (uint32_t i = 0; i < count; ++i) {
    const Id b =
        m.value(spv::OpCompositeConstruct, matrix, Words(columns.end() - 4, columns.end()));
    v = m.value(spv::OpMatrixTimesVector, vector,
                {m.value(spv::OpMatrixTimesMatrix, matrix, {a, b}), v});
    columns.push_back(v);
  }
  return finish(m, m.integer(spv::OpBitcast, {m.value(spv::OpCompositeExtract, scalar, {v, 0})}));
}

// A vertex and a fragment shader. Of every four varyings, one is unread, one is constant and one
// equals the one before it.
Words varyings(uint32_t count) {
  Module m;
  const auto declare = [&](spv::StorageClass storage) {
    Words variables(count);
    for (uint32_t i = 0; i < count; ++i) {
      variables[i] = m.variable(m.uint_type, storage);
      m.declare(spv::OpDecorate, {variables[i], spv::DecorationLocation, i});
      if (storage == spv::StorageClassInput)
        m.declare(spv::OpDecorate, {variables[i], spv::DecorationFlat});
    }
    return variables;
  };
  const auto begin_stage = [&](spv::ExecutionModel model, std::string_view name, const Words &io) {
    const Id function = m.new_id();
    Words operands = with_text({model, function}, name);
    operands.insert(operands.end(), io.begin(), io.end());
    m.declare(spv::OpEntryPoint, operands);
    m.begin_function(function, m.void_type);
    return function;
  };
  const auto mix = [&](Id x, Id other) {
    for (uint32_t step = 0; step < 16; ++step)
      x = add(m, multiply(m, x, x), other);
    return x;
  };
  const Words outputs = declare(spv::StorageClassOutput), inputs = declare(spv::StorageClassInput);

  begin_stage(spv::ExecutionModelVertex, "main", outputs);
  const Id first = input(m);
  Id x = first;
  for (uint32_t i = 0; i < count; ++i) {
    x = i % 4 != 3 ? mix(x, first) : x;
    m.emit(spv::OpStore, {outputs[i], i % 4 == 1 ? m.constant(i) : x});
  }
  m.end_main();

  const Id next = begin_stage(spv::ExecutionModelFragment, "next", inputs);
  m.declare(spv::OpExecutionMode, {next, spv::ExecutionModeOriginUpperLeft});
  x = input(m);
  for (uint32_t i = 0; i < count; ++i)
    x = i % 4 != 0 ? mix(x, load(m, inputs[i])) : x;
  return finish(m, x);
}

constexpr Family all_families[] = {
    {"straight_line", straight_line, 1'000'000},
    {"locals", locals, 200'000},
    {"locals_times_loops", locals_times_loops, 50'000},
    {"locals_in_loops", [](uint32_t count) { return locals_in_nested_loops(count, 8); }, 20'000},
    {"nesting", nested_constructs, 4000},
    {"switch_cases", switch_cases, 16'000},
    {"functions", functions, 150'000},
    {"call_depth", call_chain, 150'000},
    {"types", types, 140'000},
    {"constants", constants, 500'000},
    {"texture_instructions", texture_instructions, 200'000},
    {"entry_points", entry_points, 80'000},
    {"large_arrays", large_arrays, 100'000},
    {"counted_loops", [](uint32_t count) { return counted_loops(count, 2, 3); }, 300},
    {"loop_trips", [](uint32_t trips) { return counted_loops(8, 1, trips); }, 1000},
    {"memory_accesses", memory_accesses, 40'000},
    {"small_branches", small_branches, 40'000},
    {"matrix_products", matrix_products, 5000},
    {"varyings", varyings, 4000},
};

// Emits a switch on the numbers below `cases`, and returns their labels. The default is `merge`.
Words begin_switch(Module &m, Id selector, Id merge, uint32_t cases) {
  Words operands = {selector, merge};
  Words blocks(cases);
  for (uint32_t i = 0; i < cases; ++i) {
    blocks[i] = m.new_id();
    operands.insert(operands.end(), {i, blocks[i]});
  }
  m.emit(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  m.emit(spv::OpSwitch, operands);
  return blocks;
}

} // namespace

std::span<const Family> families() { return all_families; }

Words straight_line(uint32_t instructions) {
  Module m;
  m.begin_main();
  const Id first = input(m);
  Id x = first;
  for (uint32_t i = 0; i < instructions; ++i)
    x = m.integer(i % 2 == 0 ? spv::OpIMul : spv::OpIAdd, {x, first});
  return finish(m, x);
}

// Loops and selections by turns, around one variable.
Words nested_constructs(uint32_t depth) {
  Module m;
  m.begin_main();
  const Id variable = m.local(m.uint_type, m.constant(3));
  const Id bound = input(m);
  std::vector<Loop> open;
  for (uint32_t i = 0; i < depth; ++i) {
    if (i % 2 == 0) {
      open.push_back(begin_loop(m, variable, bound));
    } else {
      open.push_back(begin_selection(m, m.test(spv::OpINotEqual, load(m, variable), bound)));
    }
    square(m, variable);
  }
  for (; !open.empty(); open.pop_back())
    end_construct(m, open.back());
  return finish(m, load(m, variable));
}

// The innermost loop changes every local, so each loop needs a param for each.
Words locals_in_nested_loops(uint32_t count, uint32_t depth) {
  Module m;
  m.begin_main();
  const Words locals = make_locals(m, count);
  const Id bound = input(m);
  std::vector<Loop> open;
  for (uint32_t i = 0; i < depth; ++i)
    open.push_back(begin_loop(m, locals[0], bound));
  for (const Id local : locals)
    square(m, local);
  for (; !open.empty(); open.pop_back())
    end_construct(m, open.back());
  return finish(m, sum_of(m, locals));
}

// Every other case falls through.
Words switch_cases(uint32_t cases) {
  Module m;
  m.begin_main();
  const Id variable = m.local(m.uint_type);
  const Id x = input(m);
  m.emit(spv::OpStore, {variable, x});
  const Id merge = m.new_id();
  const Words blocks = begin_switch(m, x, merge, cases);
  for (uint32_t i = 0; i < cases; ++i) {
    m.label(blocks[i]);
    m.emit(spv::OpStore, {variable, multiply(m, load(m, variable), m.constant(i + 2))});
    m.emit(spv::OpBranch, {i % 2 == 0 && i + 1 < cases ? blocks[i + 1] : merge});
  }
  m.label(merge);
  return finish(m, load(m, variable));
}

// Each case changes one local, and all are live around the loop.
Words switch_over_locals(uint32_t cases, uint32_t count) {
  Module m;
  m.begin_main();
  const Words locals = make_locals(m, count);
  const Loop loop = begin_loop(m, locals[0], input(m));
  const Id merge = m.new_id();
  const Words blocks = begin_switch(m, m.load_word(load(m, locals[0])), merge, cases);
  for (uint32_t i = 0; i < cases; ++i) {
    m.label(blocks[i]);
    m.emit(spv::OpStore,
           {locals[i % count], add(m, load(m, locals[(i + 1) % count]), m.constant(i))});
    m.emit(spv::OpBranch, {merge});
  }
  m.label(merge);
  square(m, locals[0]);
  end_construct(m, loop);
  return finish(m, sum_of(m, locals));
}

Words counted_loops(uint32_t count, uint32_t depth, uint32_t trips) {
  Module m;
  m.begin_main();
  const Words counters = make_locals(m, depth);
  const Id variable = m.local(m.uint_type);
  m.emit(spv::OpStore, {variable, input(m)});
  for (uint32_t i = 0; i < count; ++i) {
    std::vector<Loop> open;
    for (const Id counter : counters) {
      m.emit(spv::OpStore, {counter, m.constant(0)});
      open.push_back(begin_loop(m, counter, m.constant(trips), spv::LoopControlUnrollMask));
    }
    square(m, variable);
    for (; !open.empty(); open.pop_back()) {
      const Id counter = counters[open.size() - 1];
      m.emit(spv::OpStore, {counter, add(m, load(m, counter), m.constant(1))});
      end_construct(m, open.back());
    }
  }
  return finish(m, load(m, variable));
}

Words call_chain(uint32_t depth) {
  Module m;
  Id function = 0;
  for (uint32_t i = 0; i < depth; ++i)
    function = squaring_function(m, function);
  m.begin_main();
  return finish(m, m.integer(spv::OpFunctionCall, {function, input(m)}));
}

} // namespace weft::generators
