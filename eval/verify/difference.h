// Compares the recordings of two runs in one environment.
#pragma once

#include "eval/verify/annotations/annotations.h"

namespace weft::eval {

struct Difference {
  std::string place;
  Scalar expected;
  Scalar actual;
  Value writer; // in the first shader, unless only the second wrote there
};

// Each scalar result of the first run is counted in one of these.
struct Comparison {
  uint64_t agreed = 0;
  uint64_t undefined = 0;                    // or not a number
  uint64_t tainted = 0;                      // they differ, but the tolerance allows it
  std::optional<Difference> difference = {}; // the first
  std::optional<Weakening> weakening = {};

  bool is_mismatch() const { return difference || weakening; }
};

// Whether an equivalent shader may give `actual`, if the sign of a zero does not count.
bool is_allowed(Type scalar, BoundedValue expected, BoundedValue actual);

Comparison compare_recordings(const Shader &shader, Environment &environment,
                              const Recording &expected, const Recording &actual);

} // namespace weft::eval
