// A shader's own arrays, for the code that fills or reads them in bulk.
#pragma once

#include <weft/shader.h>

namespace weft {

struct ShaderInternals {
  static Vec<Instruction> &instructions(Shader &shader) { return shader.instructions_; }
  static Vec<Value> &operands(Shader &shader) { return shader.operands_; }
  static const Vec<Value> &operands(const Shader &shader) { return shader.operands_; }
  static Vec<char> &text(Shader &shader) { return shader.text_; }
  static Vec<Name> &names(Shader &shader) { return shader.names_; }
  static Vec<SourceLine> &lines(Shader &shader) { return shader.lines_; }
  static Name &entry_name(Shader &shader) { return shader.entry_name_; }
  static void note(Shader &shader, Set<Trait> traits, bool aggregates) {
    shader.traits_seen_ |= traits;
    shader.aggregates_seen_ |= aggregates;
  }
};

} // namespace weft
