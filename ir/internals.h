// What the library may do with a context and a shader, and its users may not.
#pragma once

#include "support/fail.h"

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
  static void record_seen(Shader &shader, Set<Trait> traits, bool aggregates) {
    shader.traits_seen_ |= traits;
    shader.aggregates_seen_ |= aggregates;
  }
  static void forget_op_counts(Shader &shader) { shader.op_counts_.bound_ = 0; }
  // The index is filled again when a constant is next asked for.
  static void forget_constants(Shader &shader) {
    shader.constant_index_ = HashTable<Value>(shader.context());
  }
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

} // namespace weft
