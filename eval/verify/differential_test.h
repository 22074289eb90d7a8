// One differential test: it runs two shaders in the same random environment and compares them.
// After a mismatch it finds the first value that differs.
#pragma once

#include "eval/verify/difference.h"
#include "eval/verify/shader_pair.h"

namespace weft::eval {

// Its calls throw the Error of a shader that cannot be run, or of a first one that runs out of
// fuel.
class DifferentialTest {
public:
  DifferentialTest(InputHints &hints, const VerifyOptions &options, const TestInputs &inputs,
                   uint64_t fuel);

  Comparison compare(ShaderPair &shaders);
  // These three describe the last compare().
  const Recording &reference() const { return reference_; }
  const std::optional<Recording> &actual() const { return actual_; } // none if the fuel ran out
  // The fuel that the second shader has used, scaled down by the growth that lowering is allowed.
  uint64_t fuel_used_after() const;

  // The first instruction of `before` whose value `after`, a changed clone of it, gets wrong.
  std::optional<Difference> first_wrong_value(const Shader &before, const Shader &after);

private:
  // Returns nothing if the shader runs out of fuel.
  std::optional<Recording> record_after(const Shader &after, const RunSettings &settings);
  // For a test in which the first shader does not end.
  std::optional<Weakening> find_lost_wait(const ShaderPair &shaders);
  RunTolerance tolerance_for(const Shader &before, const Shader &after,
                             const Recording *actual) const;

  const VerifyOptions &options_;
  RunOptions run_;
  RandomEnvironment environment_;
  Recording reference_;
  std::optional<Recording> actual_;
  uint64_t fuel_after_ = 0;
};

bool is_out_of_fuel(const Error &error);

} // namespace weft::eval
