// What the tests so far have made one shader do, and what is left to reach.
#pragma once

#include "eval/interpreter/machine.h"
#include "eval/verify/random_environment.h"

#include <memory>

namespace weft::eval {

// What an instruction can be seen to do.
enum class Outcome : uint8_t {
  ran,
  is_false,  // of an `if` or a comparison
  is_true,   // likewise; of a case, that its switch chose it
  tie,       // a comparison had equal operands
  unordered, // or a NaN
  defined,   // an index was in bounds, or the operands were in the op's domain
};

// An outcome that some test should have.
struct Goal {
  Value instruction;
  Outcome outcome;
  Value label = {};    // the case, if the instruction is a switch
  uint32_t weight = 0; // about how many instructions it leads to that have not run

  Value subject() const { return label ? label : instruction; }
};

// A test that ran some instruction.
struct Witness {
  TestInputs inputs;
  uint64_t fuel = 0; // that this shader used in it
};

// The comparison that an instruction makes, also as a mask, or none.
Op comparison_of(const Shader &shader, Value v);
// The operand that decides whether an index or an op is defined, for those that steering can mend.
std::optional<uint32_t> critical_operand(const Shader &shader, Value v);

class Coverage final : public RunObserver {
public:
  explicit Coverage(const Shader &source);

  const Shader &shader;

  void start_run() { std::ranges::fill(pending_, 0); }
  void on_instruction(Machine &m, Value v) override;
  // Takes in the run that was observed. One that ran out of fuel has no recording, and only shows
  // how to get to the instructions that it ran.
  void finish_run(const Witness &witness, const Recording *recording);

  uint64_t instruction_count() const { return instructions_; }
  uint64_t reached_count() const { return reached_count_; }
  // The instructions that a constant condition keeps from running, as far as the runs have shown.
  uint64_t dead_count() const;

  std::vector<Goal> goals() const; // those that are not met
  // The ways of branches and comparisons that only chosen inputs, or the shader's own constants,
  // have taken.
  std::vector<Goal> rare_goals() const;
  bool is_met(const Goal &goal) const { return has(goal.subject(), goal.outcome); }
  // The last ordinary test that ran the goal's instruction, or else the first of any kind. For a
  // goal that leads to no new code, such as a tie, a test with round numbers is better.
  const Witness &witness(const Goal &goal) const;
  // Whether a lane that goes another way at `branch` may never get to `v`.
  bool guards(Value branch, Value v) const;

private:
  static uint8_t bit(Outcome outcome) { return 1U << static_cast<uint32_t>(outcome); }
  bool has(Value v, Outcome outcome) const { return (outcomes_[v.id] & bit(outcome)) != 0; }
  void survey();
  std::vector<Goal> all_goals() const;
  void observe_switch(const Machine &m, Value v);
  void observe_comparison(const Machine &m, Value v);

  struct Place {
    uint32_t position = 0; // in program order
    Value function;
    Value region_end;
    bool escapes = false; // some jump or return inside this construct leaves it
  };
  std::vector<Place> places_; // by value, as are the next six
  std::vector<uint8_t> outcomes_;
  std::vector<uint8_t> common_outcomes_; // that are not rare
  std::vector<uint8_t> pending_;
  std::vector<bool> reached_;
  std::vector<std::shared_ptr<const Witness>> witnesses_;
  std::vector<std::shared_ptr<const Witness>>
      round_witnesses_; // tests whose floats are round numbers
  uint64_t instructions_ = 0;
  uint64_t reached_count_ = 0;
};

} // namespace weft::eval
