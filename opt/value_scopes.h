// Which values are in scope at the current point of a forward walk.
#pragma once

#include <weft/regions.h>

namespace weft::opt {

class ValueScopes : public OpenRegions {
public:
  explicit ValueScopes(const Shader &shader) : OpenRegions(shader.context()), regions_(shader) {}

  // Records that `v` stands in the current region. Constants and variables are always in scope.
  void define(Value v) { regions_[v] = current(); }

  bool is_in_scope(Value v) const { return is_open(regions_[v]); }
  bool is_in_current_region(Value v) const { return regions_[v] == current(); }

private:
  ValueMap<Id> regions_;
};

} // namespace weft::opt
