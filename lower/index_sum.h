// Offsets and slots, as sums of scaled indices.
#pragma once

#include <weft/builder.h>

namespace weft {

// A sum whose constant part is kept apart from the part that is computed at run time.
struct Sum {
  Value dynamic = {};
  uint64_t constant = 0;

  // Adds index * scale in `type`. An index is signed, whatever its type says.
  void add(Builder &b, Type type, Value index, uint64_t scale);
  Value value(Builder &b, Type type) const;
};

} // namespace weft
