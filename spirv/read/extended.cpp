// The handlers for GLSL.std.450, AMD's sets and DebugPrintf.
#include "spirv/read/extended.h"

#include "spirv/grammar.h"
#include "spirv/mappings.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>

namespace weft::spirv {

namespace {

enum class InstructionSet : uint8_t {
  glsl,
  amd_gcn,
  amd_ballot,
  amd_trinary,
  amd_vertex,
  debug_printf,
  shader_debug_info,
  graph, // graphs.h reads these
  skipped,
};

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
    return InstructionSet::shader_debug_info;
  if (name.starts_with("TOSA.") || name.starts_with("Arm.MotionEngine."))
    return InstructionSet::graph;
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

void ExtendedReader::read_import() {
  inst_.define(IdKind::instruction_set,
               static_cast<uint32_t>(instruction_set(string_in(inst_.words_from(0)))));
}

// Modf and Frexp give two results: both in a structure, or the second through a pointer.
void ExtendedReader::read_glsl_split(uint32_t number) {
  const Value x = values_.operand(first_extended_operand);
  const Type type = shader_.type(x);
  const bool is_modf = number == GLSLstd450Modf || number == GLSLstd450ModfStruct;
  const Value first = emitter_.emit(is_modf ? Op::modf_fraction : Op::frexp_significand, type, {x});
  const Op second = is_modf ? Op::ftrunc : Op::frexp_exponent;
  if (number == GLSLstd450ModfStruct || number == GLSLstd450FrexpStruct) {
    const Type pair = values_.result_type();
    if (!pair.is(Kind::struct_) || shader_.child_count(pair) != 2)
      malformed("the result must be a structure of two members");
    return values_.define_pair(first, emitter_.emit(second, shader_.child_type(pair, 1), {x}));
  }
  const Value target = values_.pointer(inst_.word(first_extended_operand + 1),
                                       is_modf ? type : types::i32.vector(type.components()));
  emitter_.emit(Op::store, types::none,
                {target, emitter_.emit(second, shader_.pointee(shader_.type(target)), {x})});
  values_.define_declared(first);
}

void ExtendedReader::read_glsl(uint32_t number) {
  if (number < GLSLstd450Count && glsl_op_by_number.ops[number] != Op::none)
    return values_.emit_result(glsl_op_by_number.ops[number],
                               inst_.words_from(first_extended_operand));
  if (number == GLSLstd450Determinant)
    return matrices_.define_determinant(values_.operand(first_extended_operand));
  if (number == GLSLstd450MatrixInverse)
    return matrices_.define_inverse(values_.operand(first_extended_operand));
  if (number == GLSLstd450Modf || number == GLSLstd450ModfStruct || number == GLSLstd450Frexp ||
      number == GLSLstd450FrexpStruct)
    return read_glsl_split(number);
  unsupported("GLSL.std.450 instruction ", enumerant_name(Group::glsl, number),
              " is not supported");
}

void ExtendedReader::read_printf() {
  Value &format = printf_formats_[inst_.word(first_extended_operand)];
  if (!format)
    format = shader_.string(debug_.string_of(inst_.word(first_extended_operand)));
  Vec<Value> operands(shader_.context(), 1, format);
  operands.append(values_.gather(inst_.words_from(first_extended_operand + 1)));
  emitter_.emit(Op::debug_printf, types::none, operands);
  inst_.define(IdKind::ignored);
}

void ExtendedReader::read_extended() {
  const auto set = static_cast<InstructionSet>(
      ids_.expect(inst_.operands[0], IdKind::instruction_set, "an instruction set").data);
  const uint32_t number = inst_.operands[1];
  if (set == InstructionSet::shader_debug_info)
    return debug_.read_shader_debug_info(number);
  if (set == InstructionSet::skipped ||
      (set == InstructionSet::debug_printf &&
       (!values_.regions().in_function() || number != NonSemanticDebugPrintfDebugPrintf))) {
    inst_.define(IdKind::ignored);
    return;
  }
  if (!values_.regions().in_function())
    malformed("it cannot stand outside a function");
  if (set == InstructionSet::graph)
    malformed("it cannot stand outside a graph");
  if (set == InstructionSet::glsl)
    return read_glsl(number);
  if (set == InstructionSet::debug_printf)
    return read_printf();

  const std::optional<Op> op = amd_op(set, number);
  if (!op)
    unsupported("instruction ", number, " of this AMD instruction set is unknown");
  if (set == InstructionSet::amd_trinary && number < AMD_shader_trinary_minmaxFMid3AMD) {
    const Value two = emitter_.emit(
        *op, values_.result_type(),
        {values_.operand(first_extended_operand), values_.operand(first_extended_operand + 1)});
    return values_.define_value(emitter_.emit(*op, values_.result_type(),
                                              {two, values_.operand(first_extended_operand + 2)}));
  }
  values_.emit_result(*op, inst_.words_from(first_extended_operand),
                      *op == Op::read_clock ? attr::scope(Scope::subgroup) : Attrs{});
}

} // namespace weft::spirv
