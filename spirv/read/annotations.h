// Carries NonUniform, Coherent and Volatile from where a module puts them to the accesses.
#pragma once

#include <weft/hash_table.h>
#include <weft/shader.h>

namespace weft::spirv {

// A decoration that the IR has no place for: one on a parameter, a select, a phi or a call.
struct PointerAnnotation {
  Value pointer;
  bool non_uniform = false;
  Set<Access> access = {};
};

class PointerAnnotations {
public:
  explicit PointerAnnotations(Shader &shader)
      : shader_(shader), annotations_(shader.context()), marked_(shader.context()) {}

  void mark_non_uniform(Value deref);
  void add_access(Value pointer, Access access) {
    annotations_.push_back({.pointer = pointer, .access = access});
  }

  // Runs once the whole shader is read. It also propagates the annotations that the IR holds
  // itself, on variables, members and derefs.
  void propagate();

private:
  Shader &shader_;
  Vec<PointerAnnotation> annotations_;
  HashMap<uint64_t, bool> marked_; // the derefs that mark_non_uniform() has passed
};

} // namespace weft::spirv
