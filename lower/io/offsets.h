// Where the offset of a lowered input or output access may lead.
#pragma once

#include <weft/locations.h>

namespace weft {

// An access at a fixed place: its attributes, and its constant offset.
struct FixedPlace {
  uint32_t chosen_by; // the value of the original offset that leads here
  Attrs attrs;
  uint32_t offset;
};

// For the inputs of one shader, or for its outputs.
class Offsets {
public:
  Offsets(const Shader &shader, Storage storage);

  // The declared places that `access` may reach; with a constant offset, at most one.
  Vec<FixedPlace> places(Value access) const;

private:
  uint32_t length_of(BuiltIn builtin) const;

  const Shader &shader_;
  Storage storage_;
  Vec<DeclaredLocation> declared_;
  DistanceCounts distances_;
};

} // namespace weft
