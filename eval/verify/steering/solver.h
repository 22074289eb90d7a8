// Searches for inputs that satisfy constraints on the expressions of a run.
#pragma once

#include "eval/verify/random_environment.h"
#include "eval/verify/steering/expressions.h"

namespace weft::eval {

struct Solution {
  ChosenInputs inputs = {}; // those that change; none if the search failed
  ChosenInputs kept = {};   // the others that the constraints depend on
  bool is_complete = false; // else only the first constraint is sure to hold
  uint64_t work = 0;        // about how many ops were evaluated
};

Solution solve(const Expressions &expressions, std::span<const Constraint> constraints, Rng &rng);

} // namespace weft::eval
