// Reads the extended instruction sets, strings and source lines.
#include "spirv/read/reader.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

namespace weft::spirv {

namespace {

constexpr uint32_t first_operand = 2; // after the set and the instruction's number

constexpr auto glsl_op_by_number = [] {
  struct {
    Op ops[GLSLstd450Count];
  } table = {};
  for (const auto &row : glsl_ops)
    table.ops[row.theirs] = row.ours;
  table.ops[GLSLstd450PackDouble2x32] = Op::bitcast;
  table.ops[GLSLstd450UnpackDouble2x32] = Op::bitcast;
  return table;
}();

InstructionSet instruction_set(std::string_view name) {
  static constexpr std::pair<std::string_view, InstructionSet> known[] = {
      {"GLSL.std.450", InstructionSet::glsl},
      {"SPV_AMD_gcn_shader", InstructionSet::amd_gcn},
      {"SPV_AMD_shader_ballot", InstructionSet::amd_ballot},
      {"SPV_AMD_shader_trinary_minmax", InstructionSet::amd_trinary},
      {"SPV_AMD_shader_explicit_vertex_parameter", InstructionSet::amd_vertex},
      {"NonSemantic.DebugPrintf", InstructionSet::debug_printf},
      {"DebugInfo", InstructionSet::skipped},
      {"OpenCL.DebugInfo.100", InstructionSet::skipped},
  };
  for (const auto &[known_name, set] : known) {
    if (name == known_name)
      return set;
  }
  if (name.starts_with("NonSemantic.Shader.DebugInfo."))
    return InstructionSet::debug_lines;
  if (!name.starts_with("NonSemantic."))
    unsupported("the instruction set ", name, " is not supported");
  return InstructionSet::skipped;
}

std::optional<Op> amd_op(InstructionSet set, uint32_t number) {
  return set == InstructionSet::amd_gcn      ? to_ir(amd_gcn_ops, number)
         : set == InstructionSet::amd_ballot ? to_ir(amd_ballot_ops, number)
         : set == InstructionSet::amd_vertex ? to_ir(amd_vertex_ops, number)
                                             : to_ir(amd_trinary_ops, number);
}

} // namespace

void Reader::read_import() {
  define(IdKind::instruction_set, static_cast<uint32_t>(instruction_set(string_in(words_from(0)))));
}

// Its `data` is its Name, once a line has needed one.
void Reader::read_string() { define(IdKind::string); }

std::string_view Reader::string_of(uint32_t id) {
  const Id &string = expect(id, IdKind::string, "a string");
  return string_in(words_.subspan(string.at + 2, (word_of(string, 0) >> 16) - 2));
}

void Reader::set_line(uint32_t file_id, uint32_t line) {
  Id &file = expect(file_id, IdKind::string, "a string");
  if (file.data == 0)
    file.data = shader_.add_text(string_of(file_id)).offset;
  builder_.line = {{file.data}, line};
}

void Reader::read_line() {
  if (opcode_ == spv::OpLine)
    set_line(word(0), word(1));
  else
    builder_.line = {};
}

void Reader::read_debug_line(uint32_t number) {
  if (number == NonSemanticShaderDebugInfo100DebugSource) {
    define(IdKind::debug_source, word(first_operand));
    return;
  }
  define(IdKind::ignored);
  if (number == NonSemanticShaderDebugInfo100DebugLine)
    set_line(expect(word(first_operand), IdKind::debug_source, "a DebugSource").data,
             constant32(word(first_operand + 1)));
  else if (number == NonSemanticShaderDebugInfo100DebugNoLine)
    builder_.line = {};
}

// Modf and Frexp give two results: in a structure, or the second through a pointer.
void Reader::read_glsl_split(uint32_t number) {
  const Value x = operand(first_operand);
  const Type type = shader_.type(x);
  const bool is_modf = number == GLSLstd450Modf || number == GLSLstd450ModfStruct;
  const Value first = emit(is_modf ? Op::modf_fraction : Op::frexp_significand, type, {x});
  const Op second = is_modf ? Op::ftrunc : Op::frexp_exponent;
  if (number == GLSLstd450ModfStruct || number == GLSLstd450FrexpStruct) {
    const Type pair = result_type();
    if (!pair.is(Kind::struct_) || shader_.child_count(pair) != 2)
      malformed("the result must be a structure of two members");
    return define_pair(first, emit(second, shader_.child_type(pair, 1), {x}));
  }
  const Value target =
      pointer(word(first_operand + 1), is_modf ? type : types::i32.vector(type.components()));
  emit(Op::store, types::none, {target, emit(second, shader_.pointee(shader_.type(target)), {x})});
  define_declared(first);
}

void Reader::read_glsl(uint32_t number) {
  if (number < GLSLstd450Count && glsl_op_by_number.ops[number] != Op::none)
    return emit_result(glsl_op_by_number.ops[number], first_operand);
  if (number == GLSLstd450Determinant || number == GLSLstd450MatrixInverse)
    return read_glsl_matrix(number);
  if (number == GLSLstd450Modf || number == GLSLstd450ModfStruct || number == GLSLstd450Frexp ||
      number == GLSLstd450FrexpStruct)
    return read_glsl_split(number);
  unsupported("GLSL.std.450 instruction ", enumerant_name(Group::glsl, number),
              " is not supported");
}

void Reader::read_extended() {
  const auto set = static_cast<InstructionSet>(
      expect(operands_[0], IdKind::instruction_set, "an instruction set").data);
  const uint32_t number = operands_[1];
  if (set == InstructionSet::debug_lines)
    return read_debug_line(number);
  if (set == InstructionSet::skipped ||
      (set == InstructionSet::debug_printf &&
       (function_ == nullptr || number != NonSemanticDebugPrintfDebugPrintf))) {
    define(IdKind::ignored);
    return;
  }
  if (function_ == nullptr)
    malformed("it cannot stand outside a function");
  if (set == InstructionSet::glsl)
    return read_glsl(number);
  if (set == InstructionSet::debug_printf) {
    Value &format = formats_[word(first_operand)];
    if (!format)
      format = shader_.string(string_of(word(first_operand)));
    Vec<Value> operands(context_, 1, format);
    operands.append(gather(first_operand + 1));
    emit(Op::debug_printf, types::none, operands);
    define(IdKind::ignored);
    return;
  }

  const std::optional<Op> op = amd_op(set, number);
  if (!op)
    unsupported("instruction ", number, " of this AMD instruction set is unknown");
  if (set == InstructionSet::amd_trinary && number < AMD_shader_trinary_minmaxFMid3AMD) {
    const Value two =
        emit(*op, result_type(), {operand(first_operand), operand(first_operand + 1)});
    return define_value(emit(*op, result_type(), {two, operand(first_operand + 2)}));
  }
  emit_result(*op, first_operand, *op == Op::read_clock ? attr::scope(Scope::subgroup) : Attrs{});
}

} // namespace weft::spirv
