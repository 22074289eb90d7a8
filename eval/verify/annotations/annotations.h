// Checks what values cannot show: that the second shader keeps the first one's interpolation,
// `exact`, `non_uniform`, access flags, scopes and semantics.
//
// Each check watches both runs of a test and compares what ran. None counts instructions, so a pass
// is free to unroll, merge and remove code.
#pragma once

#include "eval/interpreter/machine.h"

#include <memory>

namespace weft::eval {

// Which of the two shaders; an index into an array of two.
enum Side : uint8_t { first_side, second_side };

struct Weakening {
  std::string reason;
  Value instruction = {};
  Side side = first_side;      // of the instruction
  bool is_of_analysis = false; // the fault is in an analysis, and not in a pass
};

class AnnotationCheck : public RunObserver {
public:
  // What must hold of a test before the check can judge it. Each implies the one before it.
  enum class Needs : uint8_t { nothing, same_paths, same_values };

  // Forgets the last run of that shader.
  void start_run(Side shader) {
    side = shader;
    clear();
  }
  void on_instruction(Machine &, Value) override {}
  virtual Needs needs() const = 0;
  virtual std::optional<Weakening> compare() = 0;

protected:
  virtual void clear() = 0;

  Side side = first_side;
};

// Each gives null where the shaders have nothing for it to check.
using CheckPointer = std::unique_ptr<AnnotationCheck>;
CheckPointer make_interface_check(const Shader &first, const Shader &second);
CheckPointer make_divergence_check(const Shader &first, const Shader &second);
CheckPointer make_float_flags_check(const Shader &first, const Shader &second);
CheckPointer make_non_uniform_check(const Shader &first, const Shader &second);
CheckPointer make_access_check(const Shader &first, const Shader &second);
CheckPointer make_readonly_check(const Shader &first, const Shader &second);
CheckPointer make_barrier_check(const Shader &first, const Shader &second);

// Compares the stages and the execution modes, which takes no run.
std::optional<Weakening> compare_modes(const Shader &first, const Shader &second);

// A scope of `shader` in terms that hold for `other` too: what the GLSL memory model calls the
// device is the queue family of Vulkan's.
inline Scope common_scope(Scope scope, const Shader &shader, const Shader &other) {
  const bool models_differ =
      shader.has(Mode::vulkan_memory_model) != other.has(Mode::vulkan_memory_model);
  return models_differ ? std::min(scope, Scope::queue_family) : scope;
}

// The name of the first value in a set that is not empty.
template <class Enum> std::string_view first_name(Set<Enum> set) {
  return name_of(static_cast<Enum>(std::countr_zero(set.bits)));
}

template <class Predicate> bool any_instruction(const Shader &shader, Predicate holds) {
  for (const Value v : shader.walk()) {
    if (holds(v))
      return true;
  }
  return false;
}

} // namespace weft::eval
