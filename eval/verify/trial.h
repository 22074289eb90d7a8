// One comparison of two shaders in one seeded world, and the search for where they part.
#pragma once

#include "eval/verify/difference.h"
#include "eval/verify/seeded_world.h"

namespace weft::eval {

// Its calls throw the Error of a shader that cannot be run, or of a first one that runs out of
// fuel.
class Trial {
public:
  Trial(Survey &survey, const VerifyOptions &options, uint32_t number, uint64_t fuel);

  Comparison compare(const Shader &before, const Shader &after);
  // Of the last compare().
  const Recording &reference() const { return reference_; }
  const std::vector<bool> &reached() const { return reached_; } // in the second shader
  // What the second shader's runs have cost, in the first's fuel.
  uint64_t fuel_used_after() const;

  // The first instruction of `before` whose value `after`, a changed clone of it, gets wrong.
  std::optional<Difference> first_wrong_value(const Shader &before, const Shader &after);

private:
  // None if it does not end.
  std::optional<Recording> record_after(const Shader &after, size_t traced_steps = 0);

  const VerifyOptions &options_;
  RunOptions run_;
  SeededWorld world_;
  Recording reference_;
  std::vector<bool> reached_;
  uint64_t burnt_after_ = 0;
};

bool is_out_of_fuel(const Error &error);

} // namespace weft::eval
