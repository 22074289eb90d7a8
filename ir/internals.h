// What the library may do with a context and a shader, and its users may not.
#pragma once

#include "ir/fail.h"

#include <weft/shader.h>

namespace weft {

struct ContextInternals {
  template <class T> static void *allocate(Context &context) { return context.allocate(sizeof(T)); }
  template <class T> static void destroy(Context &context, T *object) {
    object->~T();
    context.release(object, sizeof(T));
  }
};

struct ShaderInternals {
  static Vec<Instruction> &instructions(Shader &shader) { return shader.instructions_; }
  static Vec<Value> &operands(Shader &shader) { return shader.operands_; }
  static const Vec<Value> &operands(const Shader &shader) { return shader.operands_; }
  static Vec<char> &text(Shader &shader) { return shader.text_; }
  static Vec<Name> &names(Shader &shader) { return shader.names_; }
  static Vec<SourceLine> &lines(Shader &shader) { return shader.lines_; }
  static Name &entry_name(Shader &shader) { return shader.entry_name_; }
  static Vec<uint32_t> &alike(const Shader &shader) { return shader.alike_; }
  static uint64_t &steps(const Shader &shader) { return shader.steps_; }
  static void note(Shader &shader, Set<Trait> traits, bool aggregates) {
    shader.traits_seen_ |= traits;
    shader.aggregates_seen_ |= aggregates;
  }
  // False only if no aggregate value was ever made.
  static bool may_have_aggregates(const Shader &shader) { return shader.aggregates_seen_; }
  static void unlink(Shader &shader, Value v) { shader.unlink(v); }
  static bool is_valid(const Shader &shader, Type type) { return shader.is_valid(type); }
};

// Whether these bits name a type at all.
inline bool is_valid(const Shader &shader, Type type) {
  return ShaderInternals::is_valid(shader, type);
}

inline void set_link(Shader &shader, Value v, Value link) {
  ShaderInternals::instructions(shader)[v.id].link = link;
}

// Replacements are not followed. Valid until the next instruction is made.
inline std::span<Value> raw_operands(Shader &shader, Value v) {
  return {ShaderInternals::operands(shader).data() + shader[v].first_operand,
          shader[v].operand_count};
}

// The same, once their replacements have been written in.
inline std::span<Value> settled_operands(Shader &shader, Value v) {
  const std::span<Value> operands = raw_operands(shader, v);
  for (Value &operand : operands)
    operand = shader.resolve(operand);
  return operands;
}

// Counts a search or a fold whose length the input chooses. Short ones are free: there are only a
// few for each instruction, and those have a limit of their own.
inline void spend(const Shader &shader, size_t steps) {
  constexpr size_t free_steps = 24;
  if (steps <= free_steps) [[likely]]
    return;
  const uint32_t limit = shader.context().limits.steps;
  if ((ShaderInternals::steps(shader) += steps) > limit)
    over_limit(limit, "steps of searching and folding", "steps");
}

} // namespace weft
