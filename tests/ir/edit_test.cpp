// Tests the edits of weft/edit.h that no pass's cases reach in full.
#include "tests/common/support.h"

#include <weft/edit.h>

namespace weft::test {
namespace {

std::string main_with(std::string_view body) {
  return R"(var %in: input i32 location=0 flat
            var %out: output i32 location=0
            var %kept: private i32x2 = i32x2(3, 4)
            function @main {
              %x: i32 = load %in
              )" +
         std::string(body) + "\n return\n}";
}

constexpr std::string_view one_switch = R"(%r: i32 = switch @s %x {
    case @c 1 {
      fallthrough @c(%x)
    }
    case default (%p: i32 = 7) {
      %twice: i32 = iadd %p, %x at twice.frag:12
      exit @s(%twice)
    }
  }
  store %out, %r)";

TEST(Edit, OpCountsFollowEveryEdit) {
  Context context;
  Shader shader = parse_or_fail(context, main_with(one_switch));
  const auto expect_counts = [](const Shader &it, uint32_t sums, uint32_t products) {
    EXPECT_EQ(it.op_counts()[Op::iadd], sums);
    EXPECT_EQ(it.op_counts()[Op::imul], products);
    EXPECT_EQ(it.op_counts().any([](Op op) { return op == Op::imul; }), products != 0);
    EXPECT_EQ(it.op_counts()[Op::case_], 2U);
  };
  expect_counts(shader, 1, 0);
  EXPECT_FALSE(shader.may_have(OpFamily::sample));
  EXPECT_FALSE(shader.may_have_width(8 | 16 | 64));

  // Instructions are edited both before and after they have been counted.
  Builder b(shader, shader.previous(shader.last()));
  const auto make_sum = [&] { return b.alu(Op::iadd, {b.i32(1), b.i32(2)}); };
  const Value first = make_sum();
  shader.remove(make_sum());
  const Value second = make_sum();
  shader.set_op(second, Op::imul);
  expect_counts(shader, 2, 1);
  shader.set_op(first, Op::imul);
  expect_counts(shader, 1, 2);
  shader.remove(second);
  expect_counts(shader, 1, 1);

  expect_counts(shader.clone(), 1, 1);
  expect_counts(must(decode(context, must(encode(shader)))), 1, 1);
  shader.set_op(first, Op::s2s);
  shader.set_type(first, types::u64);
  shader.set_operands(first, {{b.i32(1)}});
  EXPECT_TRUE(shader.may_have_width(64));
  compact(shader);
  expect_counts(shader, 1, 0);
}

TEST(Edit, ACloneHasItsOwnStructureAndTheMappedOperands) {
  Context context;
  Shader shader = parse_or_fail(context, main_with(one_switch));
  const Value x = shader.next(shader.entry_point());
  const Value stop = shader.previous(shader.last());
  Cloner cloner(shader);
  cloner.map(x, shader.constant(types::i32, 5));
  cloner.clone_range(shader.next(x), stop, stop);
  EXPECT_TRUE(is_sound(shader));
  EXPECT_TRUE(is_same(shader, parse_or_fail(context, main_with(std::string(one_switch) + R"(
    %s: i32 = switch @t 5 {
      case @d 1 {
        fallthrough @d(5)
      }
      case default (%q: i32 = 7) {
        %again: i32 = iadd %q, 5
        exit @t(%again)
      }
    }
    store %out, %s)"))));
  EXPECT_TRUE(passes_checks(print(shader), "count 2: %twice...iadd...at twice.frag:12"));
}

TEST(Edit, DissolvingABlockThatIsNeverLeftRemovesWhatFollows) {
  Context context;
  Shader shader = parse_or_fail(context, main_with("block @b {\n kill\n }\n store %out, %x"));
  EXPECT_EQ(dissolve_block(shader, shader.next(shader.next(shader.entry_point()))), shader.last());
  EXPECT_TRUE(is_sound(shader));
  EXPECT_TRUE(passes_checks(print(shader), "kill\nnot: block\nnot: store\nnot: return"));
}

TEST(Edit, CompactingKeepsTheShaderAndFreesTheRest) {
  Context context;
  Shader shader = parse_or_fail(context, main_with(one_switch));
  const std::string text = print(shader);
  const uint32_t bound = shader.value_bound();
  Value x = shader.next(shader.entry_point());
  for (uint32_t i = 0; i < 100; ++i) {
    shader.constant(types::u32, 1000 + i);
    const Value copy = Builder(shader, x).copy(x);
    shader.set_name(copy, shader.name(x));
    shader.replace(std::exchange(x, copy), copy);
  }
  compact(shader);
  EXPECT_LE(shader.value_bound(), bound);
  EXPECT_TRUE(is_sound(shader));
  EXPECT_EQ(print(shader), text);
  // Constants are still interned.
  const uint32_t compacted = shader.value_bound();
  EXPECT_LT(shader.constant(types::i32, 7).id, compacted);
}

} // namespace
} // namespace weft::test
