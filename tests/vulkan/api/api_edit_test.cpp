// Building and editing through the C API.
#include "tests/common/cases.h"
#include "tests/vulkan/api/api_session.h"
#include "tests/vulkan/api/copy_shader.h"

#include <random>

namespace weft::test {
namespace {

const WeftTypeId float_type = weft_plain_type(WEFT_KIND_FLOAT, 32, 1);
const WeftTypeId word_type = weft_plain_type(WEFT_KIND_UINT, 32, 1);
const WeftTypeId bool_type = weft_plain_type(WEFT_KIND_BOOL, 1, 1);

std::string with_body(std::string_view body) {
  return join({"var %in: input f32 location=0\nvar %out: output f32 location=0\n"
               "function @main {\n%x: f32 = load %in\n",
               body, "\nreturn\n}"});
}

struct Editing : Ready {
  explicit Editing(std::string_view body = "%y: f32 = fneg %x\nstore %out, %y") {
    load(with_body(body));
  }

  // The IR, or the error.
  std::string run(const LambdaPass::Body &body) {
    const LambdaPass pass(body);
    return printed_or_error(weft_shader_run_pass(shader, &pass, nullptr, &changed));
  }
  void expect(const LambdaPass::Body &body, std::string_view expected_body) {
    const std::string text = run(body);
    ASSERT_FALSE(text.starts_with("error")) << text;
    Context scratch;
    EXPECT_TRUE(
        is_same(parse_or_fail(scratch, text), parse_or_fail(scratch, with_body(expected_body))));
    EXPECT_TRUE(changed);
  }

  bool changed = false;
};

// Between them these cases have every op and every kind of type.
TEST(CApi, CopiesEveryCaseOfTheReaderAndOfTheWriter) {
  Ready s;
  size_t copies = 0;
  for (const char *const folder : {"spirv/read", "spirv/write"}) {
    for_each_case(folder, [&](const Case &test) {
      Context scratch;
      const Result<Shader> original = test.input(scratch);
      if (!original)
        return;
      s.load(*original);
      weft_shader_destroy(s.loaded);
      ASSERT_EQ(copy_shader(s.context, s.shader, &s.loaded), WEFT_SUCCESS)
          << weft_context_error(s.context);
      EXPECT_EQ(printed(s.loaded), print(*original));
      ++copies;
    });
  }
  EXPECT_GT(copies, std::getenv("WEFT_CASE") != nullptr ? 0U : 400U);
}

TEST(CApi, ShowsTypesVariablesConstantsModesAndLines) {
  Ready s;
  s.load(R"(mode depth_replacing
    mode rounding_rtz=16
    struct $Light block {
      colors: array<f32x4, 3, stride=32> offset=16
      view: matrix<f32x3, 2> offset=128 matrix_stride=16 row_major
    }
    var %light: uniform $Light set=1 binding=2
    var %out: output f32x2 location=0
    function @main {
      store %out, f32x2(undef(f32), 1.0) at a.frag:7
      return
    })");
  const WeftVariable light = weft_variable(s.shader, weft_variable_at(s.shader, 0));
  EXPECT_EQ(std::tuple(light.storage, std::string(light.name),
                       light.decorations.numbers[WEFT_DECORATION_BINDING]),
            std::tuple(WEFT_STORAGE_UNIFORM, "light", 2U));
  EXPECT_EQ(weft_variable_at(s.shader, 2), 0U);
  const WeftTypeInfo block = weft_type_info(s.shader, light.type);
  EXPECT_EQ(std::tuple(block.kind, block.length, block.block, std::string(block.name)),
            std::tuple(WEFT_KIND_STRUCT, 2U, true, "Light"));
  const WeftMember colors = weft_member(s.shader, light.type, 0);
  const WeftTypeInfo array = weft_type_info(s.shader, colors.type);
  EXPECT_EQ(std::tuple(colors.decorations.numbers[WEFT_DECORATION_OFFSET], array.length,
                       array.stride, array.element),
            std::tuple(16U, 3U, 32U, weft_plain_type(WEFT_KIND_FLOAT, 32, 4)));
  const WeftMember view = weft_member(s.shader, light.type, 1);
  EXPECT_EQ(std::tuple(view.decorations.qualifiers,
                       view.decorations.numbers[WEFT_DECORATION_MATRIX_STRIDE],
                       weft_type_info(s.shader, view.type).length),
            std::tuple(1U << WEFT_QUALIFIER_ROW_MAJOR, 16U, 2U));
  EXPECT_EQ(weft_member(s.shader, light.type, 2).type, 0U);

  const WeftValue store = s.find(WEFT_OP_STORE);
  const WeftValue pair = weft_operand(s.shader, store, 1);
  uint64_t bits = 0;
  EXPECT_TRUE(weft_is_undefined(s.shader, pair, 0) && !weft_constant(s.shader, pair, 0, &bits));
  EXPECT_TRUE(!weft_is_undefined(s.shader, pair, 1) && weft_constant(s.shader, pair, 1, &bits));
  EXPECT_EQ(bits, 0x3f800000U);
  const char *file = nullptr;
  EXPECT_EQ(weft_source_line(s.shader, store, &file), 7U);
  EXPECT_STREQ(file, "a.frag");
  EXPECT_EQ(weft_previous(s.shader, store), s.find(WEFT_OP_FUNCTION));

  WeftMode mode = {};
  uint32_t number = 0;
  EXPECT_TRUE(weft_mode_at(s.shader, 1, &mode, &number));
  EXPECT_EQ(std::pair(mode, number), std::pair(WEFT_MODE_ROUNDING_RTZ, 16U));
  EXPECT_FALSE(weft_mode_at(s.shader, 2, &mode, &number));
}

TEST(CApi, ReplacesAndFoldsWhileItWalks) {
  Editing("%a: f32 = fneg %x\n%b: f32 = fneg %a\nstore %out, %b")
      .expect(
          [](WeftShader *shader, WeftBuilder *b) {
            for (WeftValue v = weft_next(shader, 0); v != 0; v = weft_next(shader, v)) {
              if (weft_instruction(shader, v).op != WEFT_OP_FNEG)
                continue;
              weft_position_before(b, v);
              const WeftValue factor = weft_fold(b, build(b, WEFT_OP_FSUB, float_type,
                                                          {weft_build_float(b, float_type, 2),
                                                           weft_build_float(b, float_type, 3)}));
              weft_replace(b, v,
                           weft_fold(b, build(b, WEFT_OP_FMUL, float_type,
                                              {weft_operand(shader, v, 0), factor})));
            }
          },
          "%a: f32 = fmul %x, -1.0\n%b: f32 = fmul %a, -1.0\nstore %out, %b");
}

TEST(CApi, DoesNotFoldWhatIsUndefined) {
  EXPECT_TRUE(passes_checks(Editing().run([](WeftShader *, WeftBuilder *b) {
    const WeftValue zero = weft_build_bits(b, word_type, 0);
    weft_fold(b, build(b, WEFT_OP_UDIV, word_type, {zero, zero}));
  }),
                            "udiv 0u, 0u"));
}

TEST(CApi, ChangesAResultByBuildingOnACopy) {
  Editing().expect(
      [](WeftShader *shader, WeftBuilder *b) {
        const WeftValue load = find_op(shader, WEFT_OP_LOAD);
        weft_position_after(b, find_op(shader, WEFT_OP_LOAD));
        const WeftValue copy = weft_build_copy(b, load);
        weft_replace(b, load, build(b, WEFT_OP_FABS, float_type, {copy}));
      },
      "%a: f32 = fabs %x\n%y: f32 = fneg %a\nstore %out, %y");
}

TEST(CApi, PutsCodeUnderABranch) {
  Editing().expect(
      [](WeftShader *shader, WeftBuilder *b) {
        const WeftValue x = find_op(shader, WEFT_OP_LOAD), y = find_op(shader, WEFT_OP_FNEG);
        const WeftValue store = find_op(shader, WEFT_OP_STORE);
        weft_position_before(b, store);
        const WeftValue test =
            build(b, WEFT_OP_FLT, bool_type, {x, weft_build_float(b, float_type, 0)});
        const WeftValue branch = build(b, WEFT_OP_IF, 0, {test});
        weft_move(b, y);
        build(b, WEFT_OP_EXIT, 0, {branch, y});
        build(b, WEFT_OP_ELSE);
        build(b, WEFT_OP_EXIT, 0, {branch, x});
        build(b, WEFT_OP_END);
        weft_set_operand(b, store, 1, build(b, WEFT_OP_PARAM, float_type));
      },
      R"(%p: bool = flt %x, 0.0
    %r: f32 = if @a %p {
      %y: f32 = fneg %x
      exit @a(%y)
    } else {
      exit @a(%x)
    }
    store %out, %r)");
}

constexpr std::string_view branch_and_store = R"(%r: f32 = if @a true {
    exit @a(%x)
  } else {
    exit @a(1.0)
  }
  store %out, %x)";

TEST(CApi, MovesAndRemovesAConstructWithItsResults) {
  Editing s(branch_and_store);
  s.expect(
      [](WeftShader *shader, WeftBuilder *b) {
        weft_position_before(b, find_op(shader, WEFT_OP_RETURN));
        weft_move(b, find_op(shader, WEFT_OP_IF));
      },
      "store %out, %x\n%r: f32 = if @a true {\nexit @a(%x)\n} else {\nexit @a(1.0)\n}");
  s.expect(
      [](WeftShader *shader, WeftBuilder *b) {
        const WeftValue branch = find_op(shader, WEFT_OP_IF);
        weft_position_before(b, find_op(shader, WEFT_OP_EXIT)); // which is about to go
        weft_remove(b, branch);
        EXPECT_EQ(weft_next(shader, branch), find_op(shader, WEFT_OP_RETURN));
        build(b, WEFT_OP_DEMOTE);
      },
      "store %out, %x\ndemote");
}

TEST(CApi, GivesJumpsAnotherArgument) {
  Editing(branch_and_store)
      .expect(
          [](WeftShader *shader, WeftBuilder *b) {
            for (WeftValue v = weft_next(shader, 0); v != 0; v = weft_next(shader, v)) {
              const WeftValue operands[] = {weft_operand(shader, v, 0), weft_operand(shader, v, 1),
                                            weft_build_constant(b, 32, 7)};
              if (weft_instruction(shader, v).op == WEFT_OP_EXIT)
                weft_set_operands(b, v, 3, operands);
            }
            weft_position_after(b, find_op(shader, WEFT_OP_END));
            build(b, WEFT_OP_PARAM, word_type);
          },
          "%r: f32, %n: u32 = if @a true {\nexit @a(%x, 7u)\n} else {\nexit @a(1.0, 7u)\n}\nstore "
          "%out, %x");
}

TEST(CApi, EditsATextureInstructionAndTheInterface) {
  Ready s;
  ASSERT_EQ(weft_shader_read(s.context, &s.stage, nullptr, nullptr, &s.shader), WEFT_SUCCESS);
  const LambdaPass pass([](WeftShader *shader, WeftBuilder *b) {
    const WeftValue sample = find_op(shader, WEFT_OP_TEX);
    const WeftSource kind = WEFT_SOURCE_LOD;
    const WeftValue level = weft_build_float(b, float_type, 2);
    weft_set_texture_sources(b, sample, WEFT_OP_TXL, 1, &kind, &level);
    weft_set_attribute(b, sample, WEFT_ATTRIBUTE_RELAXED, 1);
    const WeftValue map = weft_texture_source(shader, sample, WEFT_SOURCE_TEXTURE_DEREF);
    WeftVariable variable = weft_variable(shader, map);
    variable.decorations.numbers[WEFT_DECORATION_SET] = 9;
    variable.name = "moved";
    weft_set_variable(b, map, &variable);
    variable.name = "spare";
    weft_remove(b, weft_build_variable(b, &variable));
    weft_set_mode(b, WEFT_MODE_EARLY_FRAGMENT_TESTS, 1);
    weft_remove_mode(b, WEFT_MODE_ORIGIN_UPPER_LEFT);
  });
  EXPECT_TRUE(
      passes_checks(s.printed_or_error(weft_shader_run_pass(s.shader, &pass, nullptr, nullptr)),
                    "early_fragment_tests\nvar %moved: ... set=9\ntxl ... lod=2.0 relaxed\nnot: "
                    "spare\nnot: origin"));
}

TEST(CApi, SaysTruthfullyWhetherAPassChangedAnything) {
  Editing s;
  s.changed = true;
  s.run([](WeftShader *shader, WeftBuilder *b) {
    const WeftValue y = find_op(shader, WEFT_OP_FNEG);
    weft_build_constant(b, 32, 1);
    weft_replace(b, y, weft_fold(b, y));
    weft_set_operand(b, y, 0, weft_operand(shader, y, 0));
    weft_set_attribute(b, y, WEFT_ATTRIBUTE_EXACT, 0);
    weft_position_after(b, y);
    weft_move(b, y);
  });
  EXPECT_FALSE(s.changed);
}

TEST(CApi, AnalysesHoldTheirAnswersUntilTheyAreAskedForAgain) {
  Editing().run([](WeftShader *shader, WeftBuilder *b) {
    const WeftValue x = find_op(shader, WEFT_OP_LOAD);
    ASSERT_EQ(weft_shader_analyze(shader, nullptr), WEFT_SUCCESS);
    weft_position_after(b, x);
    const WeftValue added = build(b, WEFT_OP_FABS, float_type, {x});
    EXPECT_EQ(weft_user(shader, x, 0, nullptr), find_op(shader, WEFT_OP_FNEG));
    EXPECT_EQ(weft_number(shader, added), WEFT_NO_NUMBER);
    ASSERT_EQ(weft_shader_analyze(shader, nullptr), WEFT_SUCCESS);
    EXPECT_EQ(weft_user(shader, x, 0, nullptr), added);
    const WeftValue block = build(b, WEFT_OP_BLOCK);
    EXPECT_EQ(weft_shader_analyze(shader, nullptr), WEFT_ERROR_MALFORMED);
    build(b, WEFT_OP_EXIT, 0, {block});
    build(b, WEFT_OP_END);
  });
}

TEST(CApi, AMistakeInAPassIsAnErrorAndChangesNothing) {
  struct Values {
    WeftShader *shader;
    WeftValue x, y, store;
  };
  using B = WeftBuilder *;
  const std::pair<void (*)(B, Values), const char *> mistakes[] = {
      {[](B b, Values) { build(b, static_cast<WeftOp>(7)); }, "op 7 is not known"},
      {[](B b, Values) { build(b, WEFT_OP_FNEG, float_type, {9999}); }, "9999 is not a value"},
      {[](B b, Values v) { build(b, WEFT_OP_FNEG, float_type, {v.store}); }, "gives no value"},
      {[](B b, Values v) { build(b, WEFT_OP_FNEG, word_type, {v.x}); }, "fneg"},
      {[](B b, Values v) {
         build(b, WEFT_OP_FNEG, weft_plain_type(WEFT_KIND_FLOAT, 24, 1), {v.x});
       },
       "not a type"},
      {[](B b, Values v) { build(b, WEFT_OP_FNEG, float_type, {v.y}); }, "not a value in scope"},
      {[](B b, Values v) {
         build(b, WEFT_OP_COMPOSITE, weft_plain_type(WEFT_KIND_FLOAT, 32, 2), {v.x, v.x});
       },
       "must be constants"},
      {[](B b, Values) { build(b, WEFT_OP_BLOCK); }, "`block` has no `end`"},
      {[](B b, Values) { build(b, WEFT_OP_ELSE); }, "no open construct"},
      {[](B b, Values) { build(b, WEFT_OP_EXIT); }, "exit"},
      {[](B b, Values) { weft_move(b, build(b, WEFT_OP_BLOCK)); }, "only once it has its `end`"},
      {[](B b, Values v) { weft_move(b, weft_next(v.shader, 0)); }, "into itself"},
      {[](B b, Values v) { weft_remove(b, weft_previous(v.shader, 0)); },
       "only with its construct"},
      {[](B b, Values v) { weft_remove(b, v.y); }, "store: ... not a value in scope"},
      {[](B b, Values v) { weft_remove(b, weft_variable_at(v.shader, 0)); },
       "load: ... not a value in scope"},
      {[](B b, Values v) { weft_remove(b, v.store), weft_remove(b, v.store); }, "has been removed"},
      {[](B b, Values v) { weft_remove(b, weft_next(v.shader, 0)); },
       "must end with a whole function"},
      {[](B b, Values v) { weft_replace(b, v.y, v.x), weft_move(b, v.y); }, "has been replaced"},
      {[](B b, Values v) { weft_replace(b, v.x, v.y); }, "not a value in scope"},
      {[](B b, Values v) { weft_replace(b, v.y, weft_build_constant(b, 32, 0)); }, "another type"},
      {[](B b, Values) { weft_position_before(b, weft_build_constant(b, 32, 0)); },
       "not an instruction"},
      {[](B b, Values v) { weft_set_operand(b, v.y, 1, v.x); }, "has no operand 1"},
      {[](B b, Values v) { weft_set_attribute(b, v.y, WEFT_ATTRIBUTE_DIM, 1); },
       "has no attribute"},
      {[](B b, Values v) { weft_set_attribute(b, v.y, WEFT_ATTRIBUTE_EXACT, 2); }, "too large"},
      {[](B b, Values) { weft_set_mode(b, WEFT_MODE_MAX_ENUM, 1); }, "is not known"},
      {[](B b, Values) { weft_build_slot(b, 0); }, "only a descriptor callback"}};
  for (const auto &[mistake, message] : mistakes) {
    Editing s;
    const std::string before = printed(s.shader);
    const std::string error = s.run([mistake](WeftShader *shader, WeftBuilder *b) {
      mistake(b, {shader, find_op(shader, WEFT_OP_LOAD), find_op(shader, WEFT_OP_FNEG),
                  find_op(shader, WEFT_OP_STORE)});
    });
    EXPECT_TRUE(
        passes_checks(error, join({"error 1: ...", message, "...(in the driver's pass mine)"})));
    EXPECT_EQ(printed(s.shader), before);
  }
}

// Whatever calls a pass makes, the outcome is valid IR or an error. The sanitizers watch the rest.
TEST(CApi, RandomEditsGiveValidIrOrAnError) {
  Editing s(branch_and_store);
  std::minstd_rand random(1);
  size_t successes = 0;
  for (int round = 0; round < 4000; ++round) {
    if (round % 200 == 0)
      s.load(with_body(branch_and_store));
    const std::string outcome = s.run([&](WeftShader *shader, WeftBuilder *b) {
      constexpr WeftOp ops[] = {WEFT_OP_BLOCK, WEFT_OP_IF,    WEFT_OP_LOOP,       WEFT_OP_SWITCH,
                                WEFT_OP_ELSE,  WEFT_OP_CASE,  WEFT_OP_CONTINUING, WEFT_OP_END,
                                WEFT_OP_PARAM, WEFT_OP_EXIT,  WEFT_OP_FUNCTION,   WEFT_OP_CALL,
                                WEFT_OP_FNEG,  WEFT_OP_REPEAT};
      for (uint32_t left = 1 + random() % 6; left != 0; --left) {
        const WeftValue v = random() % weft_value_bound(shader),
                        w = random() % weft_value_bound(shader);
        const WeftValue operands[] = {v, w};
        const uint32_t count = random() % 3;
        const WeftOp op = ops[random() % std::size(ops)];
        const std::function<void()> edits[] = {
            [&] {
              weft_build_instruction(b, op,
                                     op == WEFT_OP_PARAM || op == WEFT_OP_FNEG ? float_type : 0,
                                     count, operands, 0);
            },
            [&] { weft_position_before(b, v); },
            [&] { weft_position_after(b, v); },
            [&] { weft_replace(b, v, w); },
            [&] { weft_remove(b, v); },
            [&] { weft_move(b, v); },
            [&] { weft_set_operands(b, w, count, operands); },
            [&] { weft_fold(b, v); },
            [&] { weft_build_copy(b, v); }};
        edits[random() % std::size(edits)]();
        for (WeftValue each = 0; each < weft_value_bound(shader); ++each)
          EXPECT_LT(std::max(weft_destination(shader, each), weft_next(shader, each)),
                    weft_value_bound(shader));
      }
    });
    if (!outcome.starts_with("error")) {
      Context scratch;
      ASSERT_TRUE(is_sound(parse_or_fail(scratch, outcome)));
      successes += s.changed ? 1 : 0;
    }
  }
  EXPECT_GT(successes, 10U);
}

} // namespace
} // namespace weft::test
