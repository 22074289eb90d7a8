// Writes the ray-tracing ops that differ from their SPIR-V instruction, and requires the
// capabilities that the grammar does not show.
#include "spirv/write/instructions/families.h"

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

} // namespace

bool write_ray_op(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                  Values &values, Value v) {
  const Op op = shader.op(v);
  if (!is_ray_op(op))
    return false;
  const Operands operands = shader.operands(v);
  const Opcode how = opcode_of(op);
  // SPIR-V returns a whole matrix or array, of which the op takes one column or element.
  if (how.form == Form::columns) {
    const Type column = shader.type(v);
    const Id whole = op == Op::ray_query_vertex || op == Op::hit_vertex
                         ? types.array_of(types.type_of(v), 3)
                         : types.type(Type::matrix(column, 4));
    const Id all =
        is_hit_op(op)
            ? code.emit(how.opcode, whole, {values.id(operands[0])})
            : code.emit(how.opcode, whole,
                        {values.id(operands[0]), types.u32(word(shader.get(v, attr::committed)))});
    values.define(v, spv::OpCompositeExtract, {all, shader.get(v, attr::index)});
    return true;
  }
  if (shader.has(Mode::nv_ray_tracing) && (op == Op::trace_ray || op == Op::execute_callable)) {
    Vec<Id> list = values.ids(operands.first(operands.size() - 1));
    list.push_back(types.u32(payload_location(shader, operands[operands.size() - 1])));
    code.emit_void(op == Op::trace_ray ? spv::OpTraceNV : spv::OpExecuteCallableNV, list);
    return true;
  }
  if (op == Op::trace_ray || op == Op::ray_query_initialize)
    require_ray_flags(shader, requirements, operands[op == Op::trace_ray ? 1 : 2]);
  if (is_hit_op(op))
    requirements.require(spv::CapabilityShaderInvocationReorderEXT);
  return false;
}

} // namespace weft::spirv::write
