// Compares the recordings of two runs in one world.
#pragma once

#include "eval/interpreter/world.h"

namespace weft::eval {

struct Difference {
  std::string place;
  Scalar expected;
  Scalar actual;
  Value writer; // in the first shader, unless only the second wrote there
};

// What came of the first run's results, each scalar counted once.
struct Comparison {
  uint64_t agreed = 0;
  uint64_t undefined = 0;                    // or not a number
  uint64_t excused = 0;                      // they differ, but the tolerance lets them be anything
  std::optional<Difference> difference = {}; // the first
};

// Whether an equivalent shader may give `actual`.
bool is_allowed(Type scalar, Cell expected, Cell actual);

Comparison compare_recordings(Stage stage, World &world, const Recording &expected,
                              const Recording &actual);

} // namespace weft::eval
