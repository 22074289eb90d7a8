// The inputs or the outputs of one shader, and how its code uses them. Holds until that changes.
#pragma once

#include <weft/locations.h>
#include <weft/pointers.h>

namespace weft::opt {

struct Varying {
  Value variable;
  uint32_t first_location; // in Varyings::locations_
  uint32_t location_count;
  bool is_used;
  bool is_read; // or used in some way other than a store
  // Each access names 32-bit scalars at a fixed place, apart from choosing a vertex, and nothing
  // ties the variable to its location.
  bool can_split;
  bool is_captured; // transform feedback writes some part of it
};

class Varyings {
public:
  Varyings(const Shader &shader, Storage storage);

  std::span<const Varying> all() const { return varyings_; }
  std::span<const TakenLocation> locations_of(const Varying &varying) const {
    return taken_.from(varying.first_location).first(varying.location_count);
  }
  const Locations &locations() const { return locations_; }
  // The loads, stores and interpolations, in program order.
  std::span<const Value> accesses() const { return accesses_; }
  const Varying &accessed_by(Value access) const {
    return varyings_[rows_[shader_.operand(access, 0)] - 1];
  }

private:
  void add(const Variable &variable);
  void visit(Value v);

  const Shader &shader_;
  const Locations locations_;
  Vec<Varying> varyings_;
  Vec<TakenLocation> taken_;
  Vec<Value> accesses_;
  ValueMap<uint32_t> rows_; // of a pointer: its variable's row of varyings_, plus 1
};

// A scalar variable that stands for one component of a location.
struct ScalarVarying {
  uint32_t slot; // 4 * location + component
  Value variable;
};

// Replaces each varying for which `is_split` holds by scalar variables, one for each component that
// is accessed. The old variables are left unused.
Vec<ScalarVarying> split_varyings(Shader &shader, const Varyings &varyings,
                                  const ValueMap<bool> &is_split);

// Removes the inputs or the outputs for which `is_removed` holds, with the derefs of them. No
// access to them may be left.
void remove_varyings(Shader &shader, const ValueMap<bool> &is_removed);

} // namespace weft::opt
