// Random control flow, with jumps of every kind from every depth, through legalize_exits() and the
// writer. The interpreter says whether each invocation still takes the same path.
#include "lower/control_flow/legalize_exits.h"
#include "tests/common/support.h"

#include <weft/eval.h>
#include <weft/passes.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <random>

namespace weft::test {
namespace {

// Every construct carries one number, which is printed along the way and decides the branches.
class FlowGenerator {
public:
  FlowGenerator(Shader &shader, uint32_t seed) : shader_(shader), b_(shader), random_(seed) {}

  void run() {
    const Value lane = shader_.add_variable(types::u32, Storage::input);
    shader_.variable(lane).decorations.set(Decoration::builtin,
                                           static_cast<uint32_t>(BuiltIn::local_invocation_index));
    steps_ = shader_.add_variable(types::u32, Storage::private_);
    shader_.variable(steps_).initializer = b_.u32(0);
    shader_.set_entry_name("main");
    shader_.set_mode(Mode::workgroup_size_x, 8);
    format_ = shader_.string("%u");
    const Value function = b_.begin_function();
    Value number = b_.load(lane);
    for (int i = 0; i < 2; ++i)
      number = step(construct(step(number), 0));
    b_.emit(Op::return_, {});
    b_.end(function);
  }

private:
  struct Jump {
    Op op;
    Value named;
  };

  uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

  Value step(Value number) {
    const Value product = b_.alu(Op::imul, {number, b_.u32(2654435761U)});
    const Value sum = b_.alu(Op::iadd, {product, b_.u32(below(1U << 30))});
    b_.emit(Op::debug_printf, {}, {format_, sum});
    return sum;
  }

  Value bits(Value number, uint32_t count) {
    return b_.emit(Op::bitfield_uextract, types::u32, {number, b_.u32(below(28)), b_.u32(count)});
  }

  void region(Value number, Jump natural, int depth) {
    jumps_.push_back(natural);
    for (uint32_t count = below(3); count > 0; --count)
      number = depth < 4 && below(3) != 0 ? construct(number, depth + 1) : step(number);
    const Jump jump = below(2) == 0 ? natural : jumps_[below(jumps_.size())];
    jumps_.pop_back();
    if (below(30) == 0)
      b_.emit(Op::return_, {});
    else if (has_argument(jump))
      b_.jump(jump.op, jump.named, {number});
    else
      b_.jump(jump.op, jump.named);
  }

  // Half the ifs have no result, which is what makes conditional jumps.
  bool has_argument(Jump jump) const {
    return shader_.op(jump.named) != Op::if_ || jump.named.id % 2 == 0;
  }

  void return_after_twelve_trips() {
    const Value steps = b_.alu(Op::iadd, {b_.load(steps_), b_.u32(1)});
    b_.store(steps_, steps);
    const Value branch = b_.begin_if(b_.alu(Op::ult, {b_.u32(12), steps}));
    b_.emit(Op::return_, {});
    b_.begin_else(branch);
    b_.exit(branch);
    b_.end(branch);
  }

  Value construct(Value number, int depth) {
    const uint32_t kind = below(7);
    Value made;
    if (kind < 3) {
      made = b_.begin_if(b_.alu(Op::ieq, {bits(number, 1), b_.u32(0)}));
      region(number, {Op::exit, made}, depth);
      b_.begin_else(made);
      region(number, {Op::exit, made}, depth);
    } else if (kind == 3) {
      made = b_.begin_block();
      region(number, {Op::exit, made}, depth);
    } else {
      made = kind == 4 ? b_.begin_switch(bits(number, 2)) : b_.begin_loop({number});
      jumps_.push_back({Op::exit, made});
      kind == 4 ? cases(made, number, depth) : loop(made, depth);
      jumps_.pop_back();
    }
    b_.end(made);
    return has_argument({Op::exit, made}) ? b_.param(types::u32) : number;
  }

  void cases(Value owner, Value number, int depth) {
    const uint32_t count = 1 + below(3);
    const uint32_t fallback = below(count);
    Value label = owner;
    for (uint32_t i = 0; i < count; ++i) {
      label = i == fallback && below(2) == 0
                  ? b_.begin_case(label, {}, true, {number})
                  : b_.begin_case(label, {b_.u32(i)}, i == fallback, {number});
      region(b_.param(types::u32),
             i + 1 < count ? Jump{Op::fallthrough, label} : Jump{Op::exit, owner}, depth);
    }
  }

  void loop(Value owner, int depth) {
    const Value number = b_.param(types::u32);
    return_after_twelve_trips();
    region(number, {Op::continue_, owner}, depth);
    b_.begin_continuing(owner);
    region(b_.param(types::u32), {Op::repeat, owner}, depth + 1);
  }

  Shader &shader_;
  Builder b_;
  std::mt19937 random_;
  std::vector<Jump> jumps_;
  Value steps_;
  Value format_;
};

Shader random_flow(Context &context, uint32_t seed) {
  Shader shader(context, Stage::compute);
  FlowGenerator(shader, seed).run();
  must(verify(shader));
  return shader;
}

std::vector<std::vector<uint64_t>> paths(const Shader &shader) {
  const eval::Outputs outputs = must(eval::run(shader, {}));
  EXPECT_TRUE(outputs.reports.empty()) << outputs.reports[0].message;
  std::vector<std::vector<uint64_t>> all;
  for (const eval::Invocation &invocation : outputs.invocations) {
    all.emplace_back();
    for (const eval::Event &event : invocation.events)
      all.back().push_back(event.values.at(0).bits);
  }
  return all;
}

// What ExitPolicy::if_and_loop promises.
bool has_only_ifs_and_loops(const Shader &shader) {
  std::vector<Value> open;
  std::vector<Value> loops;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op == Op::switch_ || op == Op::block)
      return false;
    if (shader.is(v, Trait::opens)) {
      open.push_back(v);
      loops.push_back(op == Op::loop ? v : loops.empty() ? Value{} : loops.back());
    } else if (op == Op::end) {
      open.pop_back();
      loops.pop_back();
    } else if (shader.is(v, Trait::jump)) {
      const Value named = shader.operand(v, 0);
      if (named != open.back() && (op == Op::repeat || named != loops.back()))
        return false;
    }
  }
  return true;
}

constexpr uint32_t seeds = 200;

TEST(LegalizeExits, KeepsEveryPathWithOnlyIfsAndLoops) {
  Context context;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Shader shader = random_flow(context, seed);
    const auto expected = paths(shader);
    legalize_exits(shader, ExitPolicy::if_and_loop);
    ASSERT_TRUE(is_sound(shader));
    ASSERT_TRUE(has_only_ifs_and_loops(shader)) << print(shader);
    ASSERT_EQ(paths(shader), expected);

    Shader again = shader.clone();
    ASSERT_FALSE(legalize_exits(again, ExitPolicy::if_and_loop));
    ASSERT_TRUE(is_same(again, shader));
  }
}

TEST(LegalizeExits, EachStepKeepsEveryPathAndReportsWhetherItChangedTheShader) {
  using Step = bool (*)(Shader &);
  const Step place_for_spirv = [](Shader &s) { return place_blocks(s, ExitPolicy::spirv); };
  const Step place_as_loops = [](Shader &s) { return place_blocks(s, ExitPolicy::if_and_loop); };
  const Step lower_to_ifs = [](Shader &s) { return lower_switches(s, ExitPolicy::if_and_loop); };
  const std::vector<Step> orders[] = {{lower_to_ifs, place_as_loops, route_jumps},
                                      {place_for_spirv, route_jumps}};
  Context context;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Shader shader = random_flow(context, seed);
    const auto expected = paths(shader);
    for (const Step step : orders[seed % 2]) {
      const std::string before = print(shader);
      const bool changed = step(shader);
      ASSERT_TRUE(is_sound(shader));
      ASSERT_EQ(changed, print(shader) != before);
      ASSERT_EQ(paths(shader), expected);
    }
  }
}

TEST(LegalizeExits, KeepsEveryPathThroughSpirv) {
  Context context;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Shader shader = random_flow(context, seed);
    const auto expected = paths(shader);
    if (seed % 3 == 0)
      must(optimize(shader));
    const Vec<uint32_t> words = must(write_spirv(shader));
    ASSERT_EQ(validation_fault(words), "") << print(shader);
    Shader back = must(read_spirv(context, words));
    ASSERT_EQ(paths(back), expected) << print(shader);
    must(optimize(back));
    ASSERT_EQ(paths(back), expected) << print(shader);
  }
}

// From the innermost of many loops, a jump to each of them.
TEST(LegalizeExits, GrowsLinearlyWithDepth) {
  constexpr uint32_t depth = 1000;
  Context context;
  Shader shader(context, Stage::compute);
  Builder b(shader);
  const Value function = b.begin_function();
  std::vector<Value> loops(depth);
  for (Value &loop : loops)
    loop = b.begin_loop();
  for (const Value loop : loops) {
    const Value branch = b.begin_if(shader.undef(types::boolean));
    b.exit(loop, {b.u32(loop.id)});
    b.begin_else(branch);
    b.exit(branch);
    b.end(branch);
  }
  for (uint32_t i = depth; i-- > 0;) {
    b.jump(Op::continue_, loops[i]);
    b.begin_continuing(loops[i]);
    b.jump(Op::repeat, loops[i]);
    b.end(loops[i]);
    b.param(types::u32);
  }
  b.emit(Op::return_, {});
  b.end(function);
  const uint32_t before = shader.value_bound();
  legalize_exits(shader, ExitPolicy::if_and_loop);
  must(verify(shader));
  EXPECT_TRUE(has_only_ifs_and_loops(shader));
  EXPECT_LT(shader.value_bound(), 4 * before);
}

} // namespace
} // namespace weft::test
