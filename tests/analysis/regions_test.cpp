// Tests the region tree and the loop information.
#include "tests/common/support.h"

#include <weft/regions.h>

namespace weft::test {
namespace {

constexpr std::string_view nested_loops = R"(
  var %in: input f32 location=0
  var %out: output f32 location=0
  function @main {
    %x: f32 = load %in
    %result: f32 = loop @outer (%i: f32 = 0.0) {
      %square: f32 = fmul %x, %x
      %done: bool = flt %square, %i
      if @test %done {
        %last: f32 = fadd %i, 1.0
        exit @outer(%last)
      } else {
        %slope: f32 = ddx %i
        exit @test
      }
      loop @inner {
        %seen: f32 = load %out
        store %out, %seen
        exit @inner
      } continuing {
        repeat @inner
      }
      continue @outer
    } continuing {
      %next: f32 = fadd %i, 1.0
      repeat @outer(%next)
    }
    %after: f32 = fneg %result
    store %out, %after
    return
  })";

class Regions : public testing::Test {
protected:
  Value named(std::string_view name) const {
    for (const Value v : shader.walk()) {
      if (shader.text(shader.name(v)) == name)
        return v;
    }
    throw std::runtime_error("no value is named " + std::string(name));
  }

  Context context;
  Shader shader = parse_or_fail(context, nested_loops);
  RegionTree tree{shader};
  Value outer = shader.previous(named("i"));
  Value inner = shader.previous(named("seen"));
  Value branch = shader.previous(named("last"));
};

TEST_F(Regions, EachInstructionHasItsRegionLoopAndDepth) {
  const auto place = [&](std::string_view name) {
    const Value v = named(name);
    return std::tuple(tree.region_of(v).id, tree.construct_around(v).id, tree.loop_around(v).id,
                      tree.depth(v));
  };
  const uint32_t main = shader.entry_point().id;
  EXPECT_EQ(place("x"), std::tuple(main, main, 0U, 0U));
  EXPECT_EQ(place("result"), std::tuple(main, main, 0U, 0U));
  EXPECT_EQ(place("i"), std::tuple(outer.id, outer.id, outer.id, 1U));
  EXPECT_EQ(place("slope"), std::tuple(shader.next_label(branch).id, branch.id, outer.id, 2U));
  EXPECT_EQ(place("seen"), std::tuple(inner.id, inner.id, inner.id, 2U));
  EXPECT_EQ(place("next"), std::tuple(shader.next_label(outer).id, outer.id, outer.id, 1U));
  EXPECT_TRUE(tree.contains(outer, named("seen")));
  EXPECT_FALSE(tree.contains(outer, named("result")));
  EXPECT_FALSE(tree.contains(inner, named("square")));
}

// The verifier has its own idea of scope, so each value is tried as an operand of each instruction.
TEST_F(Regions, ScopesAreTheVerifiers) {
  for (const Value user : shader.walk()) {
    if (!shader.is(user, Trait::alu))
      continue;
    for (const Value v : shader.walk()) {
      if (shader.type(v) != types::f32)
        continue;
      Shader changed = shader.clone();
      changed.set_operand(user, 0, v);
      EXPECT_EQ(tree.is_in_scope(v, user), static_cast<bool>(verify(changed)))
          << shader.text(shader.name(v)) << " in " << shader.text(shader.name(user));
    }
  }
}

TEST_F(Regions, AFunctionIsInScopeOnlyInLaterOnes) {
  const Shader two =
      parse_or_fail(context, "function @f {\nreturn\n}\nfunction @main {\ncall @f()\nreturn\n}");
  const RegionTree functions(two);
  EXPECT_TRUE(functions.is_in_scope(two.first(), two.next(two.entry_point())));
  EXPECT_FALSE(functions.is_in_scope(two.first(), two.next(two.first())));
}

TEST_F(Regions, ALoopSumsUpWhatItHolds) {
  const LoopInfo info(shader, tree);
  ASSERT_EQ(info.loops().size(), 2U);
  EXPECT_EQ(info.loops()[0].instruction, outer);
  EXPECT_EQ(info[inner].parent, outer);
  EXPECT_EQ(std::tuple(info[inner].size, info[inner].is_innermost, info[inner].has_convergent),
            std::tuple(2U, true, false));
  EXPECT_EQ(std::tuple(info[outer].size, info[outer].is_innermost, info[outer].has_convergent),
            std::tuple(7U, false, true));
  EXPECT_EQ(info[outer].reads, Set<Memory>(Memory::output));
  EXPECT_EQ(info[outer].writes, Set<Memory>(Memory::output));
  for (const char *const name : {"x", "square"})
    EXPECT_TRUE(info.is_invariant(outer, named(name))) << name;
  for (const char *const name : {"i", "done", "slope", "seen"})
    EXPECT_FALSE(info.is_invariant(outer, named(name))) << name;
}

} // namespace
} // namespace weft::test
