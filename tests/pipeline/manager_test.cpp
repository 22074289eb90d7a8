// Tests how the pass manager orders, repeats and chooses passes.
#include "tests/common/support.h"

#include <weft/cache.h>
#include <weft/driver.h>
#include <weft/passes.h>

#include <set>

namespace weft::test {
namespace {

constexpr std::string_view doubles_input = R"(
  var %in: input f32x2 location=0
  var %out: output f32x2 location=0
  function @main {
    %x: f32x2 = load %in
    %y: f32x2 = fadd %x, %x
    store %out, %y
    return
  })";

// Changes the shader for as long as the counter in `options.user` lasts.
Result<bool> count_down(Shader &shader, const PipelineOptions &options) {
  int &left = *static_cast<int *>(options.user);
  if (left == 0)
    return false;
  Builder b(shader, shader.next(shader.entry_point()));
  b.alu(Op::ineg, {b.i32(left--)});
  return true;
}

constexpr Pass mine = {"mine", "", count_down};

class Manager : public testing::Test {
protected:
  Context context;
  Shader shader = parse_or_fail(context, doubles_input);
  std::string log;
  int changes_left = 0;
  PipelineOptions options = {.observer = {&log,
                                          [](void *user, const Pass &pass, const Shader &after) {
                                            *static_cast<std::string *>(user) +=
                                                std::string(pass.name) + " ";
                                            return verify(after);
                                          }},
                             .user = &changes_left};
};

TEST_F(Manager, APassRunsAgainOnlyAfterAChange) {
  must(run_standard_pipeline(shader, options));
  EXPECT_EQ(log, "inline_calls split_aggregates promote_locals simplify remove_dead_code "
                 "resolve_descriptors infer_image_access propagate_invariance ");
}

TEST_F(Manager, AnInsertedPassRunsOnceAtItsPlaceAndItsCleanUpFollows) {
  const Pass cleaned = {"cleaned", "", count_down, {}, "remove_dead_code"};
  const Insertion insertions[] = {{&mine, Insertion::after, "leave_ssa"},
                                  {&cleaned, Insertion::before, "simplify"},
                                  {&mine, Insertion::after, "simplify"}};
  options.insertions = insertions;
  changes_left = 1;
  must(run_standard_pipeline(shader, options));
  EXPECT_EQ(log,
            "inline_calls split_aggregates promote_locals cleaned remove_dead_code simplify "
            "mine remove_dead_code resolve_descriptors infer_image_access propagate_invariance "
            "mine ");
  EXPECT_TRUE(is_same(shader, parse_or_fail(context, doubles_input)));
}

TEST_F(Manager, TheOptimizerRunsAgainOnWhatAnInsertedPassMakes) {
  constexpr Pass times_one = {
      "times_one", "", [](Shader &it, const PipelineOptions &) -> Result<bool> {
        for (const Value v : it.walk()) {
          if (it.op(v) == Op::fadd) {
            Builder b(it, v);
            it.set_operand(v, 0, b.alu(Op::fmul, {it.operand(v, 0), b.f32(1)}));
          }
        }
        return true;
      }};
  const Insertion insertion = {&times_one, Insertion::after, "lower_alu"};
  const DriverOptions driver = DriverOptions::back_end();
  options.driver = &driver;
  options.insertions = {&insertion, 1};
  must(run_standard_pipeline(shader, options));
  EXPECT_NE(log.find("times_one"), std::string::npos);
  EXPECT_FALSE(shader.contains(Op::fmul));
}

TEST_F(Manager, LoweringsShareACleanUpUnlessAPassIsInserted) {
  const Shader original = parse_or_fail(context, R"(
    var %shared: workgroup array<f32, 4>
    var %in: input array<f32, 2> location=0
    function @main {
      %from: ptr<input, f32> = deref_element %in, 1
      %x: f32 = load %from
      %to: ptr<workgroup, f32> = deref_element %shared, 1
      store %to, %x
      return
    })");
  const DriverOptions driver = {.memory = MemoryOptions{}, .io = InterfaceOptions{}};
  options.driver = &driver;
  Shader shared = original.clone();
  must(run_standard_pipeline(shared, options));
  EXPECT_NE(log.find("lower_memory lower_interface remove_dead_code"), log.npos) << log;
  EXPECT_FALSE(shared.contains(Op::deref_element));

  const Insertion insertion = {&mine, Insertion::after, "lower_memory"};
  options.insertions = {&insertion, 1};
  Shader apart = original.clone();
  must(run_standard_pipeline(apart, options));
  EXPECT_NE(log.find("lower_memory remove_dead_code mine lower_interface remove_dead_code"),
            log.npos)
      << log;
  EXPECT_TRUE(is_same(shared, apart));
}

TEST_F(Manager, NothingRunsIfAnAnchorOrACleanUpIsUnknown) {
  const Pass misspelt = {"misspelt", "", count_down, {}, "simplfy"};
  for (const Insertion &insertion : {Insertion{&mine, Insertion::after, "simplfy"},
                                     Insertion{&misspelt, Insertion::after, "leave_ssa"}}) {
    options.insertions = {&insertion, 1};
    EXPECT_EQ(run_standard_pipeline(shader, options).error().cause,
              "unknown pass \"simplfy\"; did you mean \"simplify\"?");
  }
  EXPECT_EQ(log, "");
}

TEST_F(Manager, AGroupRepeatsWhileItMakesProgressUpToItsBound) {
  const Pass *const group[] = {&mine, must(find_pass("remove_dead_code"))};
  changes_left = 2;
  EXPECT_TRUE(must(repeat_passes(shader, group, 10, options)));
  EXPECT_EQ(log, "mine remove_dead_code mine remove_dead_code mine ");
  EXPECT_FALSE(must(repeat_passes(shader, group, 10, options)));
  changes_left = 100;
  must(repeat_passes(shader, group, 3, options));
  EXPECT_EQ(changes_left, 97);
}

TEST_F(Manager, AThrownErrorBecomesTheResult) {
  const Pass throws = {"throws", "", [](Shader &, const PipelineOptions &) -> Result<bool> {
                         throw Error{ErrorKind::unsupported, "not here"};
                       }};
  EXPECT_EQ(run_pass(shader, throws, {}).error().cause, "not here");
}

TEST_F(Manager, ANeedThatIsNotMetIsRefused) {
  shader =
      parse_or_fail(context, "function @f {\nreturn\n}\nfunction @main {\ncall @f()\nreturn\n}");
  const Pass needy = {"needy", "", count_down, Need::inlined_calls};
  EXPECT_EQ(run_pass(shader, needy, options).error().cause,
            "needy needs calls to be inlined first");
  EXPECT_TRUE(must(inline_calls(shader)));
  EXPECT_FALSE(must(run_pass(shader, needy, options)));
}

TEST_F(Manager, EachOptionalPassIsChosenByNameAndIsInTheCacheKey) {
  const uint32_t words[] = {0x07230203};
  const auto key_of = [&](const PipelineOptions &it) {
    return must(cache_key(context, words, {}, it));
  };
  const DriverOptions all = DriverOptions::all(DescriptorStyle::flat);
  std::set<CacheKey> keys = {key_of({}), key_of({.driver = &all})};
  for (const Pass &pass : all_passes()) {
    SCOPED_TRACE(pass.name);
    const auto runs = [&](PipelineOptions chosen) {
      log.clear();
      chosen.observer = options.observer;
      Shader copy = shader.clone();
      must(run_standard_pipeline(copy, chosen));
      EXPECT_TRUE(keys.insert(key_of(chosen)).second);
      return log.find(" " + std::string(pass.name) + " ") != std::string::npos;
    };
    if (!pass.is_optional) {
      EXPECT_TRUE(passes_checks(run_standard_pipeline(shader, {.skip = pass.name}).error().cause,
                                "is not optional"));
      continue;
    }
    if (pass.name == "check_ops") {
      EXPECT_TRUE(runs({.driver = &all, .with = pass.name}));
      continue;
    }
    EXPECT_TRUE(runs({.with = pass.name}));
    if (must(is_enabled({.driver = &all}, pass.name))) {
      EXPECT_FALSE(runs({.driver = &all, .skip = pass.name}));
    }
  }
  for (const Insertion &insertion : {Insertion{&mine, Insertion::after, "simplify"},
                                     Insertion{&mine, Insertion::before, "simplify"},
                                     Insertion{&mine, Insertion::after, "scalarize"}})
    EXPECT_TRUE(keys.insert(key_of({.insertions = {&insertion, 1}})).second);
}

TEST_F(Manager, IdentitiesAndValueNumberingFeedEachOther) {
  shader = parse_or_fail(context, R"(
    var %in: input i32 location=0 flat
    var %out: output i32 location=0
    function @main {
      %x: i32 = load %in
      %same: i32 = imul %x, 1
      %a: i32 = imul %x, %x
      %b: i32 = imul %same, %x
      %none: i32 = isub %a, %b
      %c: i32 = ixor %a, %none
      %d: i32 = ixor %c, %b
      store %out, %d
      return
    })");
  const DriverOptions all = DriverOptions::all(DescriptorStyle::flat);
  must(run_standard_pipeline(shader, {.driver = &all}));
  EXPECT_TRUE(passes_checks(print(shader), "store_output 0, 0u\nnot: isub\nnot: imul"));
}

} // namespace
} // namespace weft::test
