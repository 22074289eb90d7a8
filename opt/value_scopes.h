// Which values are in scope at the current point of a forward walk.
#pragma once

#include <weft/regions.h>

namespace weft::opt {

class ValueScopes : public OpenRegions {
public:
  explicit ValueScopes(const Shader &shader)
      : OpenRegions(shader.context()), definitions_(shader) {}

  // Records that `v` stands in the current region. Constants and variables are always in scope.
  void define(Value v) { definitions_[v] = {current(), ++count_}; }

  bool is_in_scope(Value v) const { return is_open(definitions_[v].region); }
  bool is_in_current_region(Value v) const { return definitions_[v].region == current(); }
  // Counts up as values are defined, from 1. It is 0 for any other value.
  uint32_t position(Value v) const { return definitions_[v].position; }

private:
  struct Definition {
    Id region;
    uint32_t position;
  };

  ValueMap<Definition> definitions_;
  uint32_t count_ = 0;
};

} // namespace weft::opt
