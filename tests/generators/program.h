// Random programs with structured control flow, which can be both run and written as SPIR-V.
//
// The entry point calls the program's last function once in each of a few phases. Between two
// phases, behind barriers, each lane reads the shared memory of its neighbour.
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

// The ways to reach memory. Each lane has `words_per_lane` words of its own in a buffer, and as
// many in shared memory. Two bindings give that buffer, and whoever runs the program must make them
// alias.
enum class View : uint8_t { buffer_words, buffer_pairs, shared_words };
constexpr uint32_t words_per_lane = 8;
constexpr uint32_t first_aliasing_binding = 1;

struct Expression {
  // OpConstant gives `number`, OpLoad reads the place `number`, OpAccessChain reads the element
  // that its operand selects, and OpSelect takes a comparison first. OpPhi is the trip of the
  // innermost loop, from 0, and OpCopyMemory reads the word of the View `number` that its operand
  // selects. The rest are binary.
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
    loop,   // `body` and then `other` as the continue construct, `index` times at most
    switch_,
    store,        // of `value`, to word `index` of `view`
    store_pair,   // of `value` and its complement, to pair `index` of the buffer
    atomic,       // adds `value` to word `index` of `view`, and gives `place` the old word
    count,        // adds `value` to a word that all lanes share, atomically
    subgroup_sum, // of `value`, over the lanes that get here together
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
  uint32_t number = 0; // of a loop, its control mask
  View view = View::buffer_words;
  Expression index;
  Expression value;
  std::optional<Expression> condition;
  Block body, other, tail;
  std::vector<Case> cases;
};

// A function calls only earlier ones, and the entry point calls the last.
struct Program {
  std::vector<Block> functions;
  uint32_t phases = 1;
};

Program random_program(uint32_t seed);

// What the buffers hold in the end.
struct Outcome {
  // At binding 0: for each lane a digest of every value that it has computed, and then the word
  // that all lanes add to. The lane's input and a zero stand there at first.
  Words results;
  Words memory; // of the aliasing bindings, which starts as zeros

  bool operator==(const Outcome &) const = default;
};

// With a lane for each input, all in one subgroup. None if it takes too many steps.
std::optional<Outcome> run(const Program &program, const Words &inputs);

Words to_spirv(const Program &program, uint32_t lanes);

constexpr uint32_t digest_factor = 31;

} // namespace weft::generators
