// Watches a run, and works out what its inputs would have to satisfy for it to meet some goals.
#pragma once

#include "eval/verify/steering/coverage.h"
#include "eval/verify/steering/expressions.h"

namespace weft::eval {

class Tracer final : public RunObserver {
public:
  // The launch's origin counts as an input only if `traces_origin`.
  Tracer(const Coverage &coverage, const RandomEnvironment &environment,
         std::span<const Goal> goals, Rng rng, bool traces_origin);

  void on_instruction(Machine &m, Value v) override;
  void on_position(const IoSlot &slot, Type scalar, BoundedValue &value) override;
  void on_input(const LanePosition &position, const IoSlot &slot, Type scalar,
                BoundedValue &value) override;
  void on_initial_memory(const Region &region, uint64_t offset, Type scalar,
                         BoundedValue &value) override;

  const Expressions &expressions() const { return expressions_; }
  bool reads_origin() const { return reads_origin_; }
  bool ran(const Goal &goal) const { return visits_.at(goal.instruction.id).ran; }
  // The inputs with their bits, in the order in which the run first read them.
  const std::vector<std::pair<InputKey, uint64_t>> &inputs_read() const { return inputs_read_; }

  struct Problem {
    // The first meets the goal, and the others keep the lane on its way there. There are none if no
    // input decides the goal.
    std::vector<Constraint> constraints = {};
    size_t inputs_read = 0; // when the lane got there
  };
  // For the first visit to the goal's instruction, or for a random one.
  Problem problem(const Goal &goal, bool first_visit);

private:
  // A branch that a lane has taken, in a list that leads back to its start.
  struct Step {
    Constraint constraint;
    Value branch;
    uint32_t previous = 0;
  };
  // One lane's visit to the instruction of a goal.
  struct Visit {
    std::array<uint32_t, 2> operands = {};
    uint64_t bound = 0; // of an index
    uint32_t path = 0;
    size_t inputs_read = 0;
  };
  // The first of them, and a few others chosen at random.
  struct Visits {
    bool ran = false;
    uint64_t count = 0;
    std::vector<Visit> sample = {};
  };

  uint32_t add(const Expression &expression);
  uint32_t constant(Type type, uint64_t bits) { return add({.type = type, .bits = bits}); }
  uint32_t apply(Op op, Type type, std::initializer_list<uint32_t> operands, Attrs attrs = {});
  uint32_t expression_of(BoundedValue value, Type scalar);
  bool depends_on_inputs(BoundedValue value) const;
  void name_input(InputKey key, Type scalar, BoundedValue &value);
  uint32_t trace_component(const Machine &m, const Lane &lane, uint32_t component);
  void trace_results(Machine &m);
  void note_visit(const Machine &m, const Lane &lane, Visits &visits);
  std::optional<Constraint> constraint_for(const Goal &goal, const Visit &visit);

  const Coverage &coverage_;
  const Shader &shader_;
  const RandomEnvironment &environment_;
  Rng rng_;
  const bool traces_origin_;
  bool reads_origin_ = false;
  std::array<BoundedValue, 3> origin_;
  Expressions expressions_ = Expressions(1);
  std::unordered_map<InputKey, uint32_t> inputs_;
  std::vector<std::pair<InputKey, uint64_t>> inputs_read_;
  std::vector<Step> steps_ = std::vector<Step>(1);
  std::vector<uint32_t> paths_; // by invocation: its last step
  std::unordered_map<uint32_t, Visits> visits_;
};

} // namespace weft::eval
