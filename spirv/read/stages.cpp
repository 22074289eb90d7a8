// The handlers for geometry streams, ray tracing, the clock and OpAbortKHR.
#include "spirv/read/stages.h"

#include <weft/op_properties.h>

namespace weft::spirv {

void StageReader::read_stream_op() {
  emitter_.emit(inst_.opcode == spv::OpEmitStreamVertex ? Op::emit_vertex : Op::end_primitive,
                types::none, {}, attr::index(ids_.constant32(inst_.word(0))));
}

void StageReader::read_clock() {
  values_.emit_result(Op::read_clock, inst_.words_from(1), attr::scope(ids_.scope(inst_.word(0))));
}

void StageReader::read_intersection() {
  values_.define_value(emitter_.emit(inst_.op(), values_.result_type(), {values_.operand(0)},
                                     attr::committed(ids_.constant(inst_.word(1)) != 0)));
}

// The IR has an op for one column of these results, or one vertex.
void StageReader::read_columns() {
  const Type type = values_.result_type();
  const Attrs which =
      inst_.operand_count > 1 ? attr::committed(ids_.constant(inst_.word(1)) != 0) : Attrs{};
  const uint32_t count = column_count(inst_.op());
  if (!type.is_aggregate() || shader_.child_count(type) != count)
    malformed("the result must have ", count, " columns or elements");
  Value columns[4];
  for (uint32_t i = 0; i < count; ++i)
    columns[i] = emitter_.emit(inst_.op(), shader_.child_type(type, i), {values_.operand(0)},
                               which | attr::index(i));
  values_.define_value(emitter_.emit(Op::construct, type, std::span(columns, count)));
}

// The last operand of NV's instructions is the location of the payload, and not a pointer to it.
void StageReader::read_nv_call() {
  const bool traces = inst_.opcode != spv::OpExecuteCallableNV;
  const std::span<const uint32_t> words = inst_.words_from(0);
  const uint32_t payload = variables_.find_payload(
      ids_.constant32(words.back()),
      traces ? Set<Storage>(Storage::ray_payload, Storage::incoming_ray_payload)
             : Set<Storage>(Storage::callable_data, Storage::incoming_callable_data));
  Vec<Value> &operands = values_.gather(words.first(words.size() - 1));
  operands.push_back(values_.value(payload));
  emitter_.emit(!traces                          ? Op::execute_callable
                : inst_.opcode == spv::OpTraceNV ? Op::trace_ray
                                                 : Op::trace_ray_motion,
                types::none, operands);
}

// NV's miss has no ray flags.
void StageReader::read_nv_miss() {
  Vec<Value> operands(shader_.context());
  operands.append(ValueList{values_.operand(0), builder_.u32(0)});
  operands.append(values_.gather(inst_.words_from(1)));
  emitter_.emit(inst_.opcode == spv::OpHitObjectRecordMissNV ? Op::hit_record_miss
                                                             : Op::hit_record_miss_motion,
                types::none, operands);
}

// NV's forms end the invocation but not their block, so the terminator gets a region of its own.
void StageReader::read_nv_terminator() {
  values_.regions().check_nesting(1);
  const Value branch = builder_.begin_if(builder_.boolean(true));
  builder_.emit(inst_.opcode == spv::OpIgnoreIntersectionNV ? Op::ignore_intersection
                                                            : Op::terminate_ray,
                types::none);
  builder_.begin_else(branch);
  builder_.exit(branch);
  builder_.end(branch);
}

void StageReader::read_abort() {
  const Type layout = value_type(shader_, ids_.type(inst_.word(0)));
  Value message = values_.operand(1);
  if (shader_.type(message) != layout)
    message = emitter_.emit(Op::copy_logical, layout, {message});
  const Value holder = shader_.add_variable(layout, Storage::function);
  emitter_.emit(Op::store, types::none, {holder, message});
  emitter_.emit(Op::abort, types::none, {holder});
}

} // namespace weft::spirv
