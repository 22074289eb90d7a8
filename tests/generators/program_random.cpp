// Makes a random program whose jumps all obey SPIR-V's rules for structured control flow.
#include "tests/generators/program.h"
#include "tests/generators/random.h"

namespace weft::generators {

namespace {

using Kind = Statement::Kind;

// Which jumps may stand here.
struct Scope {
  uint32_t depth = 0;
  bool in_loop = false;
  bool in_switch = false; // with no loop between
  bool in_if = false;     // with no other construct between
  bool in_continuing = false;

  Scope inner() const { return {depth + 1, in_loop, in_switch, false, in_continuing}; }
};

class Maker {
public:
  explicit Maker(uint32_t seed) : random_(seed) {}

  Program program() {
    Program program;
    for (const uint32_t count = 1 + random_.below(4); callees_ < count; ++callees_) {
      budget_ = 8 + random_.below(40);
      Block body;
      while (budget_ > 0)
        body.push_back(statement({}));
      program.functions.push_back(std::move(body));
    }
    program.phases = 1 + random_.below(3);
    return program;
  }

private:
  Expression constant(uint32_t number) { return {spv::OpConstant, number}; }

  // Small numbers, masks and numbers near the ends of both ranges, which the algebra has rules for.
  uint32_t interesting_number() {
    const uint32_t power = 1U << random_.below(32);
    const uint32_t numbers[] = {random_.below(3), random_.below(20), power,
                                power - 1,        0 - power,         0 - random_.below(8),
                                random_.word(),   random_.word()};
    return random_.pick(numbers);
  }

  // Often a constant, so that neighbouring accesses meet.
  Expression word_index(uint32_t count, uint32_t depth) {
    if (!random_.one_in(3))
      return constant(random_.below(count));
    const Expression part = random_.one_in(2) ? Expression{spv::OpPhi} : expression(depth + 1);
    return {spv::OpIAdd,
            0,
            {{spv::OpBitwiseAnd, 0, {part, constant(count / 2 - 1)}},
             constant(random_.below(count / 2 + 1))}};
  }

  Expression expression(uint32_t depth = 0) {
    static constexpr spv::Op binary[] = {spv::OpIAdd,       spv::OpISub,       spv::OpIMul,
                                         spv::OpBitwiseXor, spv::OpBitwiseAnd, spv::OpBitwiseOr};
    static constexpr spv::Op shifts[] = {spv::OpShiftLeftLogical, spv::OpShiftRightLogical,
                                         spv::OpShiftRightArithmetic};
    static constexpr spv::Op divisions[] = {spv::OpUDiv, spv::OpUMod, spv::OpSDiv, spv::OpSRem,
                                            spv::OpSMod};
    switch (random_.below(depth < 3 ? 15 : 5)) {
    case 0:
      return constant(interesting_number());
    case 1:
      return {random_.one_in(2) ? spv::OpPhi : spv::OpLoad};
    case 5:
      return {spv::OpAccessChain, 0, {below(place::element_count, depth + 1)}};
    case 6:
      return {spv::OpSelect, 0, {condition(depth + 1), expression(depth + 1), expression(3)}};
    case 7:
    case 8:
      return {random_.pick(binary), 0, {expression(depth + 1), expression(depth + 1)}};
    case 9:
    case 10:
      return {random_.pick(binary), 0, {expression(depth + 1), constant(interesting_number())}};
    case 11:
      return {random_.pick(shifts), 0, {expression(depth + 1), constant(random_.below(32))}};
    case 12: { // neither 0 nor -1
      const uint32_t divisor = interesting_number();
      return {random_.pick(divisions),
              0,
              {expression(depth + 1), constant(divisor + 1 < 2 ? 7 : divisor)}};
    }
    case 13:
    case 14:
      return {spv::OpCopyMemory, random_.below(3), {word_index(words_per_lane, depth + 1)}};
    default:
      return {spv::OpLoad, random_.below(place::count)};
    }
  }

  Expression below(uint32_t bound, uint32_t depth) {
    return {spv::OpUMod, 0, {expression(depth), constant(bound)}};
  }

  Expression condition(uint32_t depth = 1) {
    static constexpr spv::Op tests[] = {spv::OpIEqual, spv::OpINotEqual, spv::OpULessThan};
    if (!random_.one_in(3))
      return {random_.pick(tests), 0, {below(3, depth + 1), constant(1)}};
    return {random_.one_in(2) ? spv::OpSLessThan : random_.pick(tests),
            0,
            {expression(depth + 1), expression(3)}};
  }

  Block block(Scope scope) {
    Block statements;
    for (uint32_t count = random_.below(4); count > 0 && budget_ > 0; --count)
      statements.push_back(random_.one_in(5) ? jump(scope, true) : statement(scope));
    // This may leave a merge block unreachable, which spirv-val refuses in a continue construct.
    if (!scope.in_continuing && random_.one_in(4))
      statements.push_back(jump(scope, false));
    return statements;
  }

  Statement statement(Scope scope) {
    budget_ -= budget_ > 0 ? 1 : 0;
    Statement s;
    s.value = expression();
    s.place = random_.below(place::count);
    const uint32_t choice = random_.below(scope.depth < 5 ? 10 : 5);
    if (choice == 0 && callees_ > 0) {
      s.kind = Kind::call;
      s.number = random_.below(callees_);
    } else if (choice == 5 || choice == 6) {
      make_if(s, scope.inner());
    } else if (choice == 7 || choice == 8) {
      make_loop(s, scope.inner());
    } else if (choice == 9) {
      make_switch(s, scope.inner());
    } else if (choice == 1 || choice == 2) {
      static constexpr Kind effects[] = {Kind::store,       Kind::store,  Kind::store,
                                         Kind::store_pair,  Kind::atomic, Kind::count,
                                         Kind::subgroup_sum};
      s.kind = random_.pick(effects);
      s.view = static_cast<View>(random_.below(3));
      s.index = word_index(s.kind == Kind::store_pair ? words_per_lane / 2 : words_per_lane, 1);
    }
    return s;
  }

  Statement jump(Scope scope, bool conditional) {
    std::vector<Kind> kinds;
    if (scope.in_loop)
      kinds = {Kind::break_loop, Kind::continue_loop};
    if (scope.in_switch)
      kinds.push_back(Kind::break_switch);
    if (scope.in_if)
      kinds.push_back(Kind::leave_if);
    if (!conditional && random_.one_in(2))
      kinds.push_back(Kind::return_);
    if (kinds.empty())
      return statement(scope);
    Statement s;
    s.kind = random_.pick(kinds);
    s.value = expression();
    if (conditional)
      s.condition = condition();
    return s;
  }

  void make_if(Statement &s, Scope scope) {
    scope.in_if = true;
    s.kind = Kind::if_;
    s.condition = condition();
    s.body = block(scope);
    if (random_.one_in(2))
      s.other = block(scope);
    if (random_.one_in(6))
      s.tail = block(scope);
  }

  void make_loop(Statement &s, Scope scope) {
    s.kind = Kind::loop;
    s.test = static_cast<Statement::Test>(random_.below(3));
    s.number = random_.one_in(3) ? spv::LoopControlDontUnrollMask : spv::LoopControlMaskNone;
    s.index = random_.one_in(4) ? Expression{spv::OpIAdd, 0, {below(3, 2), constant(1)}}
                                : constant(1 + random_.below(scope.depth == 1 ? 5 : 3));
    s.body = block({.depth = scope.depth, .in_loop = true, .in_continuing = scope.in_continuing});
    if (random_.one_in(2))
      s.other = block({.depth = scope.depth, .in_continuing = true});
  }

  void make_switch(Statement &s, Scope scope) {
    scope.in_switch = true;
    s.kind = Kind::switch_;
    s.cases.resize(1 + random_.below(4));
    const uint32_t default_index = random_.below(s.cases.size() + 1);
    uint32_t label = 0;
    for (Case &arm : s.cases) {
      arm.is_default = static_cast<size_t>(&arm - s.cases.data()) == default_index;
      for (uint32_t count = random_.below(2) + (arm.is_default ? 0 : 1); count > 0; --count)
        arm.labels.push_back(label++);
      arm.end = &arm == &s.cases.back() ? Case::End::break_ : Case::End(random_.below(3));
      arm.condition = condition();
      arm.body = block(scope);
    }
    s.value = below(label + 1, 1);
  }

  Random random_;
  uint32_t callees_ = 0;
  uint32_t budget_ = 0;
};

} // namespace

Program random_program(uint32_t seed) { return Maker(seed).program(); }

} // namespace weft::generators
