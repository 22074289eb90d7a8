// Finds induction variables, from the value that each `repeat` hands back to a loop's param.
#include <weft/edit.h>
#include <weft/induction.h>
#include <weft/numbers.h>
#include <weft/value_graph.h>

namespace weft {

namespace {

// The values that reach the params of loops and of continuing regions along their jumps.
class BackEdges {
public:
  explicit BackEdges(const Shader &shader) : shader_(shader), arguments_(shader.context()) {}

  void add(Value jump) {
    for_each_transfer(shader_, {}, jump, [&](Value argument, Value param) {
      Value &known = arguments_[param.id];
      known = !known || known == argument ? argument : param;
      if (shader_.op(jump) == Op::continue_)
        is_continuing_param_[param.id] = true;
    });
  }

  // What the param of a loop is on the next trip. It is the param itself if the jumps disagree.
  Value next_value(Value param) const { return source_of(arguments_.get(param.id)); }
  // Looks through a param of a continuing region.
  Value source_of(Value v) const {
    return is_continuing_param_.get(v.id) ? arguments_.get(v.id) : v;
  }

private:
  const Shader &shader_;
  HashMap<uint64_t, Value> arguments_;
  HashMap<uint64_t, bool> is_continuing_param_{shader_.context()};
};

// `counter < bound` holds on every trip that gets past the test at the top of a loop.
struct TopTest {
  Value counter = {};
  Value bound = {};
  bool is_signed = false;
  bool allows_equal = false;
};

TopTest find_top_test(const Shader &shader, Value loop) {
  Value branch = shader.after_params(loop);
  while (!shader.is(branch, Trait::structure))
    branch = shader.next(branch);
  if (shader.op(branch) != Op::if_)
    return {};
  const Value test = shader.operand(branch, 0);
  const Op op = shader.op(test);
  const bool is_strict = op == Op::slt || op == Op::ult;
  if (!is_strict && op != Op::sle && op != Op::ule)
    return {};
  const bool is_signed = op == Op::slt || op == Op::sle;
  if (is_exit_of(shader, arm_of(shader, branch, false).first, loop))
    return {shader.operand(test, 0), shader.operand(test, 1), is_signed, !is_strict};
  if (is_exit_of(shader, arm_of(shader, branch, true).first, loop))
    return {shader.operand(test, 1), shader.operand(test, 0), is_signed, is_strict};
  return {};
}

bool stops_in_time(const Shader &shader, const TopTest &test, Value step) {
  const uint64_t largest = width_mask(shader.type(step).width()) / 2;
  const uint64_t size = shader.attrs(step).bits;
  const uint64_t bound =
      shader.constant_bits(test.bound).value_or(test.is_signed ? largest : UINT64_MAX);
  return size != 0 && size <= largest && bound <= largest &&
         bound + size <= largest + (test.allows_equal ? 0 : 1);
}

Induction find_induction(const Shader &shader, const BackEdges &edges, Value param) {
  const Value next = edges.next_value(param);
  if (!next || !shader.is(next, Trait::alu) || shader.operands(next).size() != 2)
    return {};
  for (uint32_t i = 0; i < (shader.is(next, Trait::commutative) ? 2 : 1); ++i) {
    if (edges.source_of(shader.operand(next, i)) == param &&
        shader.is_constant(shader.operand(next, 1 - i)))
      return {.step = shader.operand(next, 1 - i), .op = shader.op(next)};
  }
  return {};
}

} // namespace

Inductions::Inductions(const Shader &shader) : found_(shader.context()) {
  BackEdges edges(shader);
  Vec<Value> loops(shader.context());
  for (const Value v : shader.walk()) {
    if (shader.op(v) == Op::loop)
      loops.push_back(v);
    else if (shader.op(v) == Op::continue_ || shader.op(v) == Op::repeat)
      edges.add(v);
  }
  for (const Value loop : loops) {
    const TopTest test = find_top_test(shader, loop);
    for_each_transfer(shader, {}, loop, [&](Value initial, Value param) {
      Induction induction = find_induction(shader, edges, param);
      if (!induction.step)
        return;
      induction.initial = initial;
      induction.never_wraps = induction.op == Op::iadd && test.counter == param &&
                              stops_in_time(shader, test, induction.step);
      found_[param.id] = induction;
    });
  }
}

} // namespace weft
