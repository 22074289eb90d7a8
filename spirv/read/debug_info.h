// Reads strings and source lines. The current line is kept in the builder, which gives it to each
// instruction that it makes.
#pragma once

#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"

#include <weft/builder.h>

namespace weft::spirv {

class DebugInfoReader {
public:
  DebugInfoReader(Shader &shader, const Instruction &inst, IdTable &ids, Builder &builder)
      : shader_(shader), inst_(inst), ids_(ids), builder_(builder) {}

  void read_string();
  void read_line();
  // Instruction `number` of NonSemantic.Shader.DebugInfo.100. Only sources and lines are kept.
  void read_shader_debug_info(uint32_t number);

  // The text of an OpString.
  std::string_view string_of(uint32_t id);

private:
  void set_line(uint32_t file_id, uint32_t line);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Builder &builder_;
};

} // namespace weft::spirv
