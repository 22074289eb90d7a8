// Writes the ray-tracing ops that differ from their SPIR-V instruction, and requires the
// capabilities that the grammar does not show.
#include "spirv/write/instructions/families.h"

#include "spirv/mappings.h"
#include "support/fail.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

// NV ray tracing names a payload by its location.
uint32_t payload_location(const Shader &shader, Value pointer) {
  if (shader.op(pointer) != Op::variable)
    unsupported("NV ray tracing needs a whole variable as its payload");
  return shader.variable(pointer).decorations.get(Decoration::location);
}

void require_ray_flags(const Shader &shader, Requirements &requirements, Value flags) {
  const uint64_t bits = shader.constant_bits(flags).value_or(0);
  if ((bits & (spv::RayFlagsSkipTrianglesKHRMask | spv::RayFlagsSkipAABBsKHRMask)) != 0)
    requirements.require(spv::CapabilityRayTraversalPrimitiveCullingKHR);
}

// Hit objects have NVIDIA's instructions or those of the EXT extension, and never both.
Opcode hit_opcode(const Shader &shader, Requirements &requirements, Op op) {
  const bool is_nv = shader.has(Mode::nv_hit_objects);
  const spv::Capability wanted =
      is_nv ? spv::CapabilityShaderInvocationReorderNV : spv::CapabilityShaderInvocationReorderEXT;
  const spv::Capability other =
      is_nv ? spv::CapabilityShaderInvocationReorderEXT : spv::CapabilityShaderInvocationReorderNV;
  requirements.require(wanted);
  Opcode how = opcode_of(op);
  if (is_nv && (op == Op::hit_record_miss || op == Op::hit_record_miss_motion))
    how.opcode = op == Op::hit_record_miss ? spv::OpHitObjectRecordMissNV
                                           : spv::OpHitObjectRecordMissMotionNV;
  else if (is_nv)
    how.opcode = to_spirv(nv_hit_opcodes, how.opcode).value_or(how.opcode);
  for (const uint32_t capability : find_enumerant(Group::opcode, how.opcode)->capabilities()) {
    if (capability == other)
      unsupported("SPIR-V has it only for the hit objects of ",
                  enumerant_name(Group::capability, other));
    if (capability == spv::CapabilityRayTracingMotionBlurNV)
      requirements.require(spv::CapabilityRayTracingMotionBlurNV);
  }
  return how;
}

// SPIR-V returns a whole matrix or array, of which the op takes one column or element.
void write_column(const Shader &shader, Types &types, Code &code, Values &values, Value v,
                  spv::Op opcode) {
  const Op op = shader.op(v);
  const Id whole = column_count(op) == 4 ? types.type(Type::matrix(shader.type(v), 4))
                                         : types.array_of(types.type_of(v), column_count(op));
  const Id object = values.id(shader.operand(v, 0));
  const Id all =
      is_hit_op(op)
          ? code.emit(opcode, whole, {object})
          : code.emit(opcode, whole, {object, types.u32(word(shader.get(v, attr::committed)))});
  values.define(v, spv::OpCompositeExtract, {all, shader.get(v, attr::index)});
}

} // namespace

bool write_ray_op(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                  Values &values, Value v) {
  const Op op = shader.op(v);
  if (!is_ray_op(op))
    return false;
  const Operands operands = shader.operands(v);
  const Opcode how = is_hit_op(op) ? hit_opcode(shader, requirements, op) : opcode_of(op);
  const bool traces = op == Op::trace_ray || op == Op::trace_ray_motion;
  if (how.form == Form::columns) {
    write_column(shader, types, code, values, v, how.opcode);
  } else if (shader.has(Mode::nv_ray_tracing) && (traces || op == Op::execute_callable)) {
    Vec<Id> list = values.ids(operands.first(operands.size() - 1));
    list.push_back(types.u32(payload_location(shader, operands[operands.size() - 1])));
    code.emit_void(!traces               ? spv::OpExecuteCallableNV
                   : op == Op::trace_ray ? spv::OpTraceNV
                                         : spv::OpTraceMotionNV,
                   list);
  } else if (how.opcode == spv::OpHitObjectRecordMissNV ||
             how.opcode == spv::OpHitObjectRecordMissMotionNV) {
    Vec<Id> list = values.ids(operands.from(1));
    list[0] = values.id(operands[0]); // in place of the flags, which nothing can read
    list[1] = values.as_unsigned(operands[2]);
    code.emit_void(how.opcode, list);
  } else {
    if (traces || op == Op::ray_query_initialize)
      require_ray_flags(shader, requirements, operands[traces ? 1 : 2]);
    write_from_table(shader, types, code, values, v, how);
  }
  return true;
}

} // namespace weft::spirv::write
