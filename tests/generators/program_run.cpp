// Computes a generated program's value by walking its tree.
#include "tests/generators/program.h"

#include <algorithm>

namespace weft::generators {

namespace {

using Kind = Statement::Kind;
// The jump that is under way, if any.
using Jump = std::optional<Kind>;

struct Invocation {
  const Program &program;
  uint32_t global = 0;
  uint32_t digest = 0;
  int32_t steps_left = 2000;
};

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

  uint32_t evaluate(const Expression &e) {
    if (e.operands.empty())
      return e.op == spv::OpLoad ? at(e.number) : e.number;
    const uint32_t a = evaluate(e.operands[0]);
    if (e.op == spv::OpAccessChain)
      return at(place::first_element + a);
    const uint32_t b = evaluate(e.operands[1]);
    switch (e.op) {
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
      return assign(s.place,
                    Frame(invocation_, evaluate(s.value), at(place::first_local)).call(s.number));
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
    for (uint32_t round = 0; round < s.number; ++round) {
      const Jump jump = run(s.body);
      if (jump == Kind::break_loop)
        break;
      if (jump == Kind::return_)
        return jump;
      run(s.other);
    }
    return {};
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
};

} // namespace

std::optional<uint32_t> run(const Program &program, uint32_t input) {
  Invocation invocation{program};
  uint32_t pointee = 0;
  const auto last = static_cast<uint32_t>(program.functions.size() - 1);
  const uint32_t result = Frame(invocation, input, pointee).call(last);
  if (invocation.steps_left < 0)
    return std::nullopt;
  return invocation.digest * digest_factor + result;
}

} // namespace weft::generators
