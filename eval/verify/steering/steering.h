// Proposes tests that reach code and outcomes that earlier tests have missed.
//
// A test that came close to a goal is run again under a Tracer, and the solver changes a few of its
// inputs so that the goal is met. This is concolic testing, with a local search for a solver.
#pragma once

#include "eval/verify/steering/coverage.h"

namespace weft::eval {

class Tracer;

struct Proposal {
  TestInputs inputs;
  // For when those run out of fuel: the same as far as the goal, and sparse from there on.
  TestInputs sparse_inputs;
  bool leads_to_new_code = false;
};

class Steering {
public:
  Steering(InputHints &hints, const VerifyOptions &options, std::array<const Coverage *, 2> shaders)
      : hints_(hints), options_(options), shaders_(shaders) {}

  // Takes one step, which need not end in a proposal. Goals that lead to no new code count only if
  // `wants_all_goals`. Returns false once no goal is left to try.
  bool step(bool wants_all_goals, std::optional<Proposal> &proposal);
  // Chooses inputs that meet some of the shader's rare goals in any test, whatever its other
  // inputs. It starts no trace once `fuel` is used up.
  std::set<ChosenInputs> inputs_for_rare_goals(const Coverage &shader, uint64_t fuel);
  // The instructions that tracing and solving have cost since the last call.
  uint64_t take_fuel_used() { return std::exchange(fuel_used_, 0); }

private:
  struct Plan {
    const Coverage *shader;
    Goal goal;
    ChosenInputs changes;
    size_t inputs_read = 0;
    bool can_share = false; // a test with other plans
  };

  struct Attempts {
    uint32_t count = 0;
    // The next one may change the launch's origin. That is a last resort, since the lanes then read
    // other inputs.
    bool moves_origin = false;
  };

  Attempts &attempts(const Coverage &shader, const Goal &goal);
  void trace(const Shader &shader, RandomEnvironment &environment, Tracer &tracer, uint64_t fuel);
  std::vector<Goal> open_goals(const Coverage &shader, bool wants_all_goals);
  void make_plans(const Coverage &shader, std::span<const Goal> goals);
  std::optional<Proposal> next_plan(bool wants_all_goals);

  InputHints &hints_;
  const VerifyOptions &options_;
  std::array<const Coverage *, 2> shaders_;
  Rng rng_ = Rng(options_.seed).with({UINT64_MAX});
  std::map<std::tuple<bool, uint32_t, Outcome>, Attempts> attempts_;
  TestInputs traced_;                                      // what the plans change
  std::vector<std::pair<InputKey, uint64_t>> inputs_read_; // by that test
  std::vector<Plan> plans_;                                // the best last
  uint64_t fuel_used_ = 0;
};

} // namespace weft::eval
