// Reads the instructions of particular stages that need more than a row of spirv/opcodes.def.
#include "spirv/read/reader.h"

namespace weft::spirv {

void Reader::read_stream_op() {
  emit(opcode_ == spv::OpEmitStreamVertex ? Op::emit_vertex : Op::end_primitive, types::none, {},
       attr::index(constant32(word(0))));
}

void Reader::read_clock() { emit_result(Op::read_clock, 1, attr::scope(scope(word(0)))); }

void Reader::read_intersection() {
  define_value(emit(op_, result_type(), {operand(0)}, attr::committed(constant(word(1)) != 0)));
}

void Reader::read_columns() {
  const Type type = result_type();
  const Attrs which = operand_count_ > 1 ? attr::committed(constant(word(1)) != 0) : Attrs{};
  const uint32_t count = op_ == Op::ray_query_vertex || op_ == Op::hit_vertex ? 3 : 4;
  Value columns[4];
  for (uint32_t i = 0; i < count; ++i)
    columns[i] = emit(op_, types::f32.vector(3), {operand(0)}, which | attr::index(i));
  define_value(emit(Op::construct, type, std::span(columns, count)));
}

// NV's instructions name their payload by its location.
void Reader::read_nv_call() {
  const bool traces = opcode_ == spv::OpTraceNV;
  const uint32_t location = constant32(operands_[--operand_count_]);
  const Set<Storage> wanted =
      traces ? Set<Storage>(Storage::ray_payload, Storage::incoming_ray_payload)
             : Set<Storage>(Storage::callable_data, Storage::incoming_callable_data);
  shader_.charge_budget(located_globals_.size());
  for (const uint32_t id : located_globals_) {
    const Id &candidate = ids_[id];
    if (!wanted.has(storage_class(word_of(candidate, 3))) ||
        find_decoration(candidate, spv::DecorationLocation) != location)
      continue;
    gather(0);
    gathered_.push_back(value(id));
    emit(traces ? Op::trace_ray : Op::execute_callable, types::none, gathered_);
    return;
  }
  malformed("no payload has location ", location);
}

// NV's forms end the invocation but not their block, so the terminator gets a region of its own.
void Reader::read_nv_stop() {
  if (nesting_ >= context_.limits.nesting)
    over_limit(context_.limits.nesting, "nested constructs", "nesting");
  const Value branch = builder_.begin_if(builder_.boolean(true));
  builder_.emit(opcode_ == spv::OpIgnoreIntersectionNV ? Op::ignore_intersection
                                                       : Op::terminate_ray,
                types::none);
  builder_.begin_else(branch);
  builder_.exit(branch);
  builder_.end(branch);
}

void Reader::read_abort() {
  const Type layout = value_type(type(word(0)));
  Value message = operand(1);
  if (shader_.type(message) != layout)
    message = emit(Op::copy_logical, layout, {message});
  const Value holder = shader_.add_variable(layout, Storage::function);
  emit(Op::store, types::none, {holder, message});
  emit(Op::abort, types::none, {holder});
}

} // namespace weft::spirv
