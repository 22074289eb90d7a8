// Random programs with structured control flow, which can be both run and written as SPIR-V.
//
// A program is a tree. run() walks it with no help from Weft, so its value judges Weft's.
#pragma once

#include "tests/generators/module.h"

#include <optional>

namespace weft::generators {

// Every function has these places, each of which starts as the first argument plus its number,
// except for the last two.
namespace place {
constexpr uint32_t first_local = 3;   // those before are SSA values, which meet in phis
constexpr uint32_t first_element = 5; // of a local array
constexpr uint32_t element_count = 2;
constexpr uint32_t pointee = 7; // a local of the caller
constexpr uint32_t global = 8;  // a private variable
constexpr uint32_t count = 9;
} // namespace place

struct Expression {
  // OpConstant gives `number`, OpLoad reads the place `number`, OpAccessChain reads the element
  // that its operand selects, and OpSelect takes a comparison first. The rest are binary.
  spv::Op op = spv::OpConstant;
  uint32_t number = 0;
  std::vector<Expression> operands = {};
};

struct Statement;
using Block = std::vector<Statement>;

struct Case {
  enum class End : uint8_t { break_, fall, fall_if_condition };

  Words labels; // may be empty in the default
  bool is_default = false;
  End end = End::break_;
  Expression condition;
  Block body;
};

struct Statement {
  enum class Kind : uint8_t {
    assign, // to `place`
    call,   // of function `number`, with `value` and a pointer to a local; gives `place`
    if_,    // `body`, else `other`; then both go on to `tail`, still inside the selection
    loop,   // `body` and then `other` as the continue construct, `number` times at most
    switch_,
    return_,
    // Jumps. Each is a single conditional branch if it has a `condition`.
    break_loop,
    continue_loop,
    break_switch,
    leave_if,
  };
  enum class Test : uint8_t { in_header, in_body, on_back_edge };

  Kind kind = Kind::assign;
  Test test = Test::in_header;
  uint32_t place = 0;
  uint32_t number = 0;
  Expression value;
  std::optional<Expression> condition;
  Block body, other, tail;
  std::vector<Case> cases;
};

// A function calls only earlier ones, and the entry point calls the last.
struct Program {
  std::vector<Block> functions;
};

Program random_program(uint32_t seed);

// A digest of the result and of every value assigned on the way. None if it takes too many steps.
std::optional<uint32_t> run(const Program &program, uint32_t input);

// Each of `lanes` invocations replaces its word of the buffer with what run() gives for it.
Words to_spirv(const Program &program, uint32_t lanes);

constexpr uint32_t digest_factor = 31;

} // namespace weft::generators
