// The handlers for OpString, OpLine and the debug information set.
#include "spirv/read/debug_info.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

namespace weft::spirv {

void DebugInfoReader::read_string() { inst_.define(IdKind::string); }

std::string_view DebugInfoReader::string_of(uint32_t id) {
  const Id &string = ids_.expect(id, IdKind::string, "a string");
  return string_in(ids_.definition(string).subspan(2));
}

void DebugInfoReader::set_line(uint32_t file_id, uint32_t line) {
  Id &file = ids_.expect(file_id, IdKind::string, "a string");
  if (file.data == 0)
    file.data = shader_.add_text(string_of(file_id)).offset;
  builder_.line = {{file.data}, line};
}

void DebugInfoReader::read_line() {
  if (inst_.opcode == spv::OpLine)
    set_line(inst_.word(0), inst_.word(1));
  else
    builder_.line = {};
}

void DebugInfoReader::read_shader_debug_info(uint32_t number) {
  if (number == NonSemanticShaderDebugInfo100DebugSource) {
    inst_.define(IdKind::debug_source, inst_.word(first_extended_operand));
    return;
  }
  inst_.define(IdKind::ignored);
  if (number == NonSemanticShaderDebugInfo100DebugLine)
    set_line(
        ids_.expect(inst_.word(first_extended_operand), IdKind::debug_source, "a DebugSource").data,
        ids_.constant32(inst_.word(first_extended_operand + 1)));
  else if (number == NonSemanticShaderDebugInfo100DebugNoLine)
    builder_.line = {};
}

} // namespace weft::spirv
