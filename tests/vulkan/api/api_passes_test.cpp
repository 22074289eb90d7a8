// Running and verifying passes through the C API.
#include "tests/vulkan/api/api_session.h"

namespace weft::test {
namespace {

TEST(CApi, RunsNamedPassesWithTheOptionsSettings) {
  Ready s;
  s.options.passes = 0;
  s.options.descriptors = WEFT_DESCRIPTORS_KEEP;
  ASSERT_EQ(s.compile(), WEFT_SUCCESS);
  bool changed = false;
  const auto run = [&](const char *names) {
    return s.printed_or_error(weft_shader_run_passes(s.shader, names, &s.options, &changed));
  };
  const std::string before = run("simplify,remove_dead_code");
  EXPECT_FALSE(changed);
  EXPECT_TRUE(passes_checks(run("scalarize,simplfy"), "error 1: ... did you mean \"simplify\""));
  EXPECT_EQ(printed(s.shader), before);

  Ready fresh;
  ASSERT_EQ(weft_shader_read(fresh.context, &fresh.stage, nullptr, nullptr, &fresh.shader),
            WEFT_SUCCESS);
  std::swap(s.shader, fresh.shader);
  EXPECT_TRUE(passes_checks(run("apply_layout,lower_memory"),
                            "texture_index=3u\nload_buffer")); // the layout's slot
  EXPECT_TRUE(changed);
  std::swap(s.shader, fresh.shader);
}

TEST(CApi, RunsOwnPassesBesideNamedOnes) {
  Ready s;
  std::string seen;
  const auto witness = [&](const char *label) {
    return [&seen, label](WeftShader *shader, WeftBuilder *) {
      seen += join({label, find_op(shader, WEFT_OP_LOAD_INPUT) != 0 ? " lowered, " : " plain, "});
    };
  };
  LambdaPass a(witness("a")), b(witness("b")), c(witness("c"));
  a.after = c.after = b.before = "lower_interface";
  WeftPass passes[] = {a, b, c};
  s.options.own_passes = passes;
  s.options.own_pass_count = 3;
  ASSERT_EQ(s.compile(), WEFT_SUCCESS);
  EXPECT_EQ(seen, "b plain, a lowered, c lowered, ");

  passes[0].after = "lower_interfaces";
  EXPECT_TRUE(passes_checks(s.text(), "error 1: ... did you mean \"lower_interface\""));
  passes[0].after = nullptr;
  EXPECT_TRUE(passes_checks(s.text(), "error 1: ... either `before` or `after`"));
  passes[0].run = nullptr;
  EXPECT_TRUE(passes_checks(s.text(), "error 1: ... a name and a function"));
}

TEST(CApi, WeftsPassesGoOnWithWhatAnOwnPassBuilt) {
  Ready s;
  LambdaPass pass([](WeftShader *shader, WeftBuilder *b) {
    const WeftValue sample = find_op(shader, WEFT_OP_TEX);
    const WeftValue uv = weft_texture_source(shader, sample, WEFT_SOURCE_COORD);
    const WeftSource kind = WEFT_SOURCE_COORD;
    weft_position_before(b, sample);
    const WeftValue squared = build(b, WEFT_OP_POW, weft_type_of(shader, uv), {uv, uv});
    weft_set_texture_sources(b, sample, WEFT_OP_TEX, 1, &kind, &squared);
  });
  pass.before = "lower_textures";
  s.options.own_passes = &pass;
  s.options.own_pass_count = 1;
  s.options.backend = true;
  s.options.passes = 0;
  EXPECT_TRUE(passes_checks(s.text(), "count 2: exp2\nnot: pow"));
  pass.before = "check_ops";
  EXPECT_TRUE(passes_checks(s.text(), "error 2: pow: ... does not take it"));
}

// This target keeps some pointers, so the ops `load` and `store` are on its list.
TEST(CApi, AnAggregateThatAnOwnPassLeavesDoesNotReachTheBackEnd) {
  Ready s("nvk");
  LambdaPass pass([](WeftShader *shader, WeftBuilder *b) {
    const WeftValue sample = find_op(shader, WEFT_OP_TEX);
    WeftTypeInfo array = {};
    array.kind = WEFT_KIND_ARRAY;
    array.element = weft_type_of(shader, sample);
    array.length = 1;
    weft_position_before(b, sample);
    const WeftValue held = build(b, WEFT_OP_CONSTRUCT, weft_build_type(b, &array, nullptr),
                                 {weft_build_copy(b, sample)});
    weft_replace(b, sample, build(b, WEFT_OP_EXTRACT, array.element, {held}));
  });
  pass.before = "check_ops";
  s.options.own_passes = &pass;
  s.options.own_pass_count = 1;
  s.options.backend = true;
  s.options.passes = 0;
  EXPECT_TRUE(passes_checks(s.text(), "error 2: construct: ... on aggregates"));
  pass.clean_up = "split_aggregates,remove_dead_code";
  EXPECT_TRUE(passes_checks(s.text(), "tex \nnot: array<"));
}

TEST(CApi, AnOwnPassCanRefuseAShaderButNotRunPassesOnIt) {
  Ready s;
  ASSERT_EQ(s.compile(), WEFT_SUCCESS);
  const LambdaPass pass([](WeftShader *shader, WeftBuilder *b) {
    EXPECT_EQ(weft_shader_run_passes(shader, "simplify", nullptr, nullptr), WEFT_ERROR_MALFORMED);
    weft_refuse(b, find_op(shader, WEFT_OP_TEX), "no sampler here");
    EXPECT_TRUE(weft_builder_has_failed(b));
    EXPECT_EQ(weft_build_constant(b, 32, 1), 0U);
  });
  EXPECT_EQ(s.printed_or_error(weft_shader_run_pass(s.shader, &pass, nullptr, nullptr)),
            "error 2: tex: no sampler here");
}

// The hardware has reverse_sub(a, b), which is b - a, plus its attribute.
struct Verifying : Compiling {
  WeftOp reverse_sub = WEFT_OP_NONE;
  WeftVerifyOptions verify = {};
  WeftVerdict verdict = {};

  Verifying()
      : Compiling("generic", "",
                  "%d: u32 = isub %i, 5u\n%f: f32 = u2f %d\n%r: f32x4 = construct %f, %f, %f, %f") {
    EXPECT_EQ(
        weft_context_define_intrinsic(context, 0, "reverse_sub", "i32 (i32, i32)", 0, &reverse_sub),
        WEFT_SUCCESS);
    EXPECT_EQ(compile(), WEFT_SUCCESS);
    verify.size = sizeof verify;
    verify.run_intrinsic = [](void *, const WeftIntrinsicCall *call) {
      call->results[0].bits = call->operands[1].bits - call->operands[0].bits + call->index1;
    };
  }

  WeftStatus check(uint32_t first, uint32_t attribute = 0) {
    LambdaPass pass([&](WeftShader *ir, WeftBuilder *b) {
      const WeftValue v = find_op(ir, WEFT_OP_ISUB);
      weft_position_before(b, v);
      weft_replace(b, v,
                   build(b, reverse_sub, weft_type_of(ir, v),
                         {weft_operand(ir, v, first), weft_operand(ir, v, 1 - first)},
                         weft_attribute_bits(WEFT_ATTRIBUTE_INDEX1, attribute)));
    });
    EXPECT_EQ(weft_verify_pass(shader, &pass, &options, &verify, &verdict), WEFT_SUCCESS);
    return verdict.status;
  }
};

TEST(CApi, VerifiesAPassWithAModelOfItsIntrinsic) {
  Verifying s;
  EXPECT_EQ(s.check(1), WEFT_STATUS_OK) << s.verdict.message;
  EXPECT_GT(s.verdict.compared, 0U);
  EXPECT_EQ(s.verdict.coverage, 1);
  EXPECT_EQ(s.check(1, 1), WEFT_STATUS_MISMATCH);
  EXPECT_EQ(s.check(0), WEFT_STATUS_MISMATCH);
  EXPECT_TRUE(passes_checks(s.verdict.message, "mine"));
  EXPECT_NE(s.find(WEFT_OP_ISUB), 0U); // the shader itself has not changed
  s.verify.run_intrinsic = nullptr;
  EXPECT_NE(s.check(1), WEFT_STATUS_OK);
}

TEST(CApi, VerifiesThatAnIntrinsicWithAnEffectStays) {
  Verifying s;
  WeftOp mark = WEFT_OP_NONE;
  ASSERT_EQ(weft_context_define_intrinsic(s.context, 1, "mark", "void (i32)",
                                          1U << WEFT_TRAIT_WRITES, &mark),
            WEFT_SUCCESS);
  s.verify.run_intrinsic = [](void *, const WeftIntrinsicCall *) {};
  const auto status_of = [&](const LambdaPass &pass) {
    EXPECT_EQ(weft_verify_pass(s.shader, &pass, &s.options, &s.verify, &s.verdict), WEFT_SUCCESS);
    return s.verdict.status;
  };
  const LambdaPass add([&](WeftShader *shader, WeftBuilder *b) {
    weft_position_after(b, find_op(shader, WEFT_OP_ISUB));
    build(b, mark, 0, {find_op(shader, WEFT_OP_ISUB)});
  });
  EXPECT_EQ(status_of(add), WEFT_STATUS_OK);
  ASSERT_EQ(weft_shader_run_pass(s.shader, &add, nullptr, nullptr), WEFT_SUCCESS);
  const LambdaPass::Body faults[] = {
      add.body, [&](WeftShader *ir, WeftBuilder *b) { weft_remove(b, find_op(ir, mark)); },
      [&](WeftShader *ir, WeftBuilder *b) {
        weft_set_operand(b, find_op(ir, mark), 0, find_op(ir, WEFT_OP_LOAD));
      },
      [&](WeftShader *ir, WeftBuilder *b) {
        weft_set_attribute(b, find_op(ir, mark), WEFT_ATTRIBUTE_INDEX1, 1);
      }};
  for (const LambdaPass::Body &fault : faults)
    EXPECT_EQ(status_of(LambdaPass(fault)), WEFT_STATUS_MISMATCH);
  EXPECT_EQ(status_of(LambdaPass([](WeftShader *, WeftBuilder *) {})), WEFT_STATUS_OK);
}

TEST(CApi, AVerifiedPassIsExactUnlessItSaysOtherwise) {
  Compiling s("scalar", "var %in: input f32 location=1",
              "%x: f32 = load %in\n%f: f32 = fdiv %x, 3.0\n%r: f32x4 = construct %f, %f, %f, %f");
  s.options.passes = WEFT_PASS_EXPAND_FUNCTIONS; // which is inexact, and has run on both shaders
  ASSERT_EQ(s.compile(), WEFT_SUCCESS);
  const LambdaPass pass([](WeftShader *shader, WeftBuilder *b) {
    const WeftValue v = find_op(shader, WEFT_OP_FDIV);
    const WeftTypeId type = weft_type_of(shader, v);
    weft_position_before(b, v);
    weft_replace(b, v,
                 build(b, WEFT_OP_FMUL, type,
                       {weft_operand(shader, v, 0), weft_build_float(b, type, 1.0 / 3)}));
  });
  WeftVerifyOptions verify = {};
  verify.size = sizeof verify;
  WeftVerdict verdict;
  for (const bool inexact : {false, true}) {
    verify.inexact_arithmetic = inexact;
    ASSERT_EQ(weft_verify_pass(s.shader, &pass, &s.options, &verify, &verdict), WEFT_SUCCESS);
    EXPECT_EQ(verdict.status, inexact ? WEFT_STATUS_OK : WEFT_STATUS_MISMATCH) << verdict.message;
  }
}

} // namespace
} // namespace weft::test
