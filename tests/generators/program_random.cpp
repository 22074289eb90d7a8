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
    return program;
  }

private:
  Expression constant(uint32_t number) { return {spv::OpConstant, number}; }

  Expression expression(uint32_t depth = 0) {
    static constexpr spv::Op binary[] = {spv::OpIAdd, spv::OpISub, spv::OpIMul, spv::OpBitwiseXor,
                                         spv::OpBitwiseAnd};
    switch (random_.below(depth < 2 ? 10 : 5)) {
    case 0:
      return constant(random_.one_in(2) ? random_.below(3) : random_.word());
    case 5:
      return {spv::OpAccessChain, 0, {below(place::element_count, depth + 1)}};
    case 6:
      return {spv::OpSelect, 0, {condition(depth + 1), expression(depth + 1), expression(2)}};
    case 7:
    case 8:
    case 9:
      return {random_.pick(binary), 0, {expression(depth + 1), expression(depth + 1)}};
    default:
      return {spv::OpLoad, random_.below(place::count)};
    }
  }

  Expression below(uint32_t bound, uint32_t depth) {
    return {spv::OpUMod, 0, {expression(depth), constant(bound)}};
  }

  Expression condition(uint32_t depth = 1) {
    static constexpr spv::Op tests[] = {spv::OpIEqual, spv::OpINotEqual, spv::OpULessThan};
    return {random_.pick(tests), 0, {below(3, depth), constant(1)}};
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
    s.number = 1 + random_.below(3);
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
      arm.is_default = &arm - s.cases.data() == default_index;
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
