// Computes a generated program's values by walking its tree, one lane at a time.
//
// Lanes are together in a subgroup operation if they reach it through the same calls, on the same
// trips of the same loops. Nothing depends on the sums, so they are added up in the end.
#include "tests/generators/program.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace weft::generators {

namespace {

using Kind = Statement::Kind;
// The jump that is under way, if any.
using Jump = std::optional<Kind>;

// The phase, and then each call and each trip that is under way, with its statement.
using Path = std::vector<std::pair<const Statement *, uint32_t>>;

struct Invocation {
  const Program &program;
  uint32_t global = 0;
  uint32_t digest = 0;
  int32_t steps_left = 4000;
  uint32_t pointee = 0;
  uint32_t counted = 0;
  std::array<uint32_t, words_per_lane> buffer = {};
  std::array<uint32_t, words_per_lane> shared = {};
  Path path = {};
  std::map<Path, uint32_t> summands = {};
};

uint32_t divide(spv::Op op, int64_t a, int64_t b) {
  const int64_t rest = a % b;
  if (op == spv::OpSMod)
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  return op == spv::OpSDiv ? a / b : rest;
}

class Frame {
public:
  Frame(Invocation &invocation, uint32_t argument, uint32_t &pointee)
      : invocation_(invocation), pointee_(pointee) {
    for (uint32_t i = 0; i < place::pointee; ++i)
      own_[i] = argument + i;
  }

  uint32_t call(uint32_t function) {
    return run(invocation_.program.functions[function]) ? result_ : at(0);
  }

private:
  uint32_t &at(uint32_t where) {
    return where == place::global    ? invocation_.global
           : where == place::pointee ? pointee_
                                     : own_[where];
  }

  uint32_t &word(View view, uint32_t index) {
    return (view == View::shared_words ? invocation_.shared : invocation_.buffer).at(index);
  }

  uint32_t evaluate(const Expression &e) {
    if (e.op == spv::OpPhi)
      return trip_;
    if (e.operands.empty())
      return e.op == spv::OpLoad ? at(e.number) : e.number;
    const uint32_t a = evaluate(e.operands[0]);
    if (e.op == spv::OpAccessChain)
      return at(place::first_element + a);
    if (e.op == spv::OpCopyMemory)
      return word(static_cast<View>(e.number), a);
    const uint32_t b = evaluate(e.operands[1]);
    switch (e.op) {
    case spv::OpBitwiseOr:
      return a | b;
    case spv::OpShiftLeftLogical:
      return a << b;
    case spv::OpShiftRightLogical:
      return a >> b;
    case spv::OpShiftRightArithmetic:
      return static_cast<int32_t>(a) >> b;
    case spv::OpUDiv:
      return a / b;
    case spv::OpSDiv:
    case spv::OpSRem:
    case spv::OpSMod:
      return divide(e.op, static_cast<int32_t>(a), static_cast<int32_t>(b));
    case spv::OpSLessThan:
      return static_cast<int32_t>(a) < static_cast<int32_t>(b);
    case spv::OpIAdd:
      return a + b;
    case spv::OpISub:
      return a - b;
    case spv::OpIMul:
      return a * b;
    case spv::OpUMod:
      return a % b;
    case spv::OpBitwiseXor:
      return a ^ b;
    case spv::OpBitwiseAnd:
      return a & b;
    case spv::OpIEqual:
      return a == b;
    case spv::OpINotEqual:
      return a != b;
    case spv::OpULessThan:
      return a < b;
    default:
      return a != 0 ? b : evaluate(e.operands[2]);
    }
  }

  bool holds(const Expression &condition) { return evaluate(condition) != 0; }

  Jump assign(uint32_t where, uint32_t value) {
    at(where) = value;
    invocation_.digest = invocation_.digest * digest_factor + value;
    return {};
  }

  template <class Work> auto within(const Statement &s, uint32_t trip, Work work) {
    invocation_.path.emplace_back(&s, trip);
    const auto result = work();
    invocation_.path.pop_back();
    return result;
  }

  Jump run_effect(const Statement &s, uint32_t index, uint32_t value) {
    if (s.kind == Kind::store) {
      word(s.view, index) = value;
    } else if (s.kind == Kind::store_pair) {
      word(View::buffer_pairs, 2 * index) = value;
      word(View::buffer_pairs, 2 * index + 1) = ~value;
    } else if (s.kind == Kind::atomic) {
      assign(s.place, std::exchange(word(s.view, index), word(s.view, index) + value));
    } else if (s.kind == Kind::count) {
      invocation_.counted += value;
    } else {
      within(s, 0, [&] { return invocation_.summands[invocation_.path] = value; });
    }
    return {};
  }

  Jump run(const Block &block) {
    for (const Statement &s : block) {
      if (--invocation_.steps_left < 0)
        return Kind::return_;
      if (const Jump jump = run(s))
        return jump;
    }
    return {};
  }

  Jump run(const Statement &s) {
    switch (s.kind) {
    case Kind::assign:
      return assign(s.place, evaluate(s.value));
    case Kind::call:
      return assign(
          s.place, within(s, 0, [&] {
            return Frame(invocation_, evaluate(s.value), at(place::first_local)).call(s.number);
          }));
    case Kind::store:
    case Kind::store_pair:
    case Kind::atomic:
    case Kind::count:
    case Kind::subgroup_sum:
      return run_effect(s, evaluate(s.index), evaluate(s.value));
    case Kind::if_:
      return run_if(s);
    case Kind::loop:
      return run_loop(s);
    case Kind::switch_:
      return run_switch(s);
    case Kind::return_:
      result_ = evaluate(s.value);
      return s.kind;
    default:
      return !s.condition || holds(*s.condition) ? Jump(s.kind) : Jump();
    }
  }

  Jump run_if(const Statement &s) {
    Jump jump = run(holds(*s.condition) ? s.body : s.other);
    if (!jump)
      jump = run(s.tail);
    return jump == Kind::leave_if ? Jump() : jump;
  }

  Jump run_loop(const Statement &s) {
    const uint32_t outer_trip = trip_;
    const uint32_t trips = evaluate(s.index);
    Jump jump;
    for (uint32_t trip = 0; trip < trips && jump != Kind::break_loop && jump != Kind::return_;
         ++trip) {
      trip_ = trip;
      jump = within(s, trip, [&] { return run(s.body); });
      if (jump != Kind::break_loop && jump != Kind::return_)
        within(s, trip, [&] { return run(s.other); });
    }
    trip_ = outer_trip;
    return jump == Kind::return_ ? jump : Jump();
  }

  Jump run_switch(const Statement &s) {
    const uint32_t selector = evaluate(s.value);
    auto arm = std::ranges::find_if(
        s.cases, [&](const Case &c) { return std::ranges::count(c.labels, selector) != 0; });
    if (arm == s.cases.end())
      arm = std::ranges::find_if(s.cases, &Case::is_default);
    for (; arm != s.cases.end(); ++arm) {
      if (const Jump jump = run(arm->body))
        return jump == Kind::break_switch ? Jump() : jump;
      if (arm->end == Case::End::break_ ||
          (arm->end == Case::End::fall_if_condition && !holds(arm->condition)))
        break;
    }
    return {};
  }

  Invocation &invocation_;
  uint32_t &pointee_;
  uint32_t own_[place::pointee] = {};
  uint32_t result_ = 0;
  uint32_t trip_ = 0;
};

} // namespace

std::optional<Outcome> run(const Program &program, const Words &inputs) {
  std::vector<Invocation> lanes(inputs.size(), Invocation{program});
  Words arguments = inputs;
  const auto last = static_cast<uint32_t>(program.functions.size() - 1);
  for (uint32_t phase = 0; phase < program.phases; ++phase) {
    for (size_t i = 0; i < lanes.size(); ++i) {
      Invocation &lane = lanes[i];
      lane.path = {{nullptr, phase}};
      const uint32_t result = Frame(lane, arguments[i], lane.pointee).call(last);
      lane.digest = lane.digest * digest_factor + result;
      if (lane.steps_left < 0)
        return std::nullopt;
    }
    for (size_t i = 0; i < lanes.size(); ++i) {
      const auto &neighbour = lanes[(i + 1) % lanes.size()].shared;
      arguments[i] = std::accumulate(neighbour.begin(), neighbour.end(), arguments[i]);
    }
  }

  std::map<Path, uint32_t> sums;
  uint32_t counted = 0;
  for (const Invocation &lane : lanes) {
    counted += lane.counted;
    for (const auto &[path, value] : lane.summands)
      sums[path] += value;
  }
  Outcome outcome;
  for (size_t i = 0; i < lanes.size(); ++i) {
    uint32_t result = lanes[i].digest + arguments[i];
    for (const auto &[path, value] : lanes[i].summands)
      result += sums[path];
    outcome.results.push_back(result);
    outcome.memory.insert(outcome.memory.end(), lanes[i].buffer.begin(), lanes[i].buffer.end());
  }
  outcome.results.push_back(counted);
  return outcome;
}

} // namespace weft::generators
