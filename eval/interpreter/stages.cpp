// Runs inputs, outputs, and the instructions that belong to one stage, such as emitting a vertex or
// tracing a ray. The scene is empty, so every ray misses.
#include "eval/interpreter/machine.h"

#include "support/fail.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

namespace {

// A patch's outputs, a mesh and a task's payload are recorded with the first invocation.
std::map<IoSlot, Written> &outputs_of(Machine &m, Lane &lane) {
  return (shares_outputs(m.shader.stage()) ? m.workgroup.lanes.front() : lane).record.outputs;
}

IoSlot emitted_slot(const Machine &m, const Lane &lane, IoSlot slot) {
  if (m.shader.stage() == Stage::geometry)
    slot.vertex = lane.emitted;
  return slot;
}

// A number of another type is converted, but an integer keeps its bits.
BoundedValue as(Type scalar, const Scalar &given) {
  if (!given.defined || given.type == scalar)
    return bounded_value_of(given);
  if (given.type.is_integer() && scalar.is_integer() && given.type.width() >= scalar.width())
    return exact(given.bits & width_mask(scalar.width()));
  return bounded_value_of(Scalar::of(scalar, given.number()));
}

std::optional<BoundedValue> find_input(Machine &m, const Lane &lane, const LanePosition &position,
                                       const IoSlot &slot, Type scalar) {
  if (const std::optional<Scalar> given = m.environment.given_input(position, slot, scalar))
    return as(scalar, *given);
  if (const auto number = slot.builtin ? builtin_from_position(m, lane, slot) : std::nullopt) {
    BoundedValue value = bounded_value_of(Scalar::of(scalar, *number));
    if (m.observer != nullptr)
      m.observer->on_position(slot, scalar, value);
    return value;
  }
  const std::optional<Scalar> fallback = m.environment.default_input(position, slot, scalar);
  if (!fallback) // a draw starts at 0 unless it says otherwise
    return slot.builtin == BuiltIn::base_vertex || slot.builtin == BuiltIn::base_instance
               ? std::optional(exact(0))
               : std::nullopt;
  BoundedValue value = as(scalar, *fallback);
  if (m.observer != nullptr)
    m.observer->on_input(position, slot, scalar, value);
  return value;
}

BoundedValue input_at(Machine &m, const Lane &lane, const LanePosition &position,
                      const IoSlot &slot, Type scalar) {
  const std::optional<BoundedValue> value = find_input(m, lane, position, slot, scalar);
  if (!value)
    m.report(lane, Hazard::unbound, "no input was given for " + slot.name());
  return value.value_or(BoundedValue{});
}

void observe_shared_output(Machine &m, const Lane &lane, const IoSlot &slot, Type scalar,
                           BoundedValue value, bool is_write) {
  if (m.observer == nullptr || !shares_outputs(m.shader.stage()))
    return;
  const Storage storage = slot.payload == Storage::none ? Storage::output : Storage::workgroup;
  m.observer->on_access(m, lane, {{storage}, 0, scalar, value, is_write});
}

void run_interpolation(Machine &m, Lane &lane) {
  const Pointer pointer = m.pointer(lane, 0);
  const std::span<BoundedValue> result = m.result(lane);
  load(m, lane, pointer, m.type(), result);
  if (worst_error(result) != 0)
    return;
  const std::span<const BoundedValue> where = m.operand(lane, m.operand_count() - 1);
  const auto offset = [&](size_t axis) {
    return BoundedValue{float_bits(types::f32, float_value(m.operand_type(1), where[axis].bits)),
                        where[axis].error};
  };
  for (size_t i = 0; i < result.size(); ++i) {
    IoScalar io = m.program.roots[pointer.root].io[pointer.offset + i];
    if (m.op() == Op::interpolate_at_offset) {
      result[i] = interpolate_input(m, lane, io.slot, io.type, offset(0), offset(1));
    } else if (m.op() == Op::interpolate_at_centroid) {
      result[i] = interpolate_input(m, lane, io, std::nullopt);
    } else if (m.op() == Op::interpolate_at_sample) {
      result[i] = interpolate_input(m, lane, io, where[0]);
    } else {
      io.slot.vertex = static_cast<uint32_t>(where[0].bits);
      result[i] = read_io(m, lane, Storage::input, io.slot, io.type);
      result[i].error = std::max(result[i].error, where[0].error);
    }
  }
}

// The called shader is not run. The environment supplies the payload that it would return, and if
// it supplies none, the payload is unchanged.
void run_shader_call(Machine &m, Lane &lane) {
  add_event(m, lane);
  const uint32_t last = m.operand_count() - 1;
  const Type type = m.shader.pointee(m.operand_type(last));
  const Pointer payload = m.pointer(lane, last);
  std::vector<Leaf> leaves;
  list_leaves(m.shader, type, {}, leaves);
  std::vector<BoundedValue> values(leaves.size());
  load(m, lane, payload, type, values);
  IoSlot slot{.payload = m.op() == Op::trace_ray ? Storage::ray_payload : Storage::callable_data};
  for (; slot.component < values.size(); ++slot.component) {
    BoundedValue &value = values[slot.component];
    value = find_input(m, lane, lane.position, slot, leaves[slot.component].type).value_or(value);
  }
  store(m, lane, payload, type, values);
}

void run_ray_query(Machine &m, Lane &lane) {
  const Type query = Type::make(Kind::ray_query);
  std::array<BoundedValue, ray_query_scalars> state;
  if (m.op() == Op::ray_query_initialize) {
    add_event(m, lane);
    BoundedValue *next = state.data();
    for (const uint32_t operand : {2, 4, 5, 6})
      next = std::ranges::copy(m.operand(lane, operand), next).out;
    return store(m, lane, m.pointer(lane, 0), query, state);
  }
  load(m, lane, m.pointer(lane, 0), query, state);
  const std::span<BoundedValue> result = m.result(lane);
  const auto give = [&](size_t first) {
    std::copy_n(&state[first], result.size(), result.begin());
  };
  switch (m.op()) {
  case Op::ray_query_flags:
    return give(0);
  case Op::ray_query_world_origin:
    return give(1);
  case Op::ray_query_tmin:
    return give(4);
  case Op::ray_query_world_direction:
    return give(5);
  case Op::ray_query_terminate:
    return;
  default:
    const bool is_nothing = m.op() == Op::ray_query_proceed ||
                            (m.op() == Op::ray_query_type && m.attrs().get(attr::committed));
    std::ranges::fill(result, is_nothing ? exact(0) : BoundedValue{});
    if (!is_nothing)
      m.report(lane, Hazard::undefined_result, "the ray has met nothing");
  }
}

void give(Machine &m, Lane &lane, BoundedValue value) { std::ranges::fill(m.result(lane), value); }

} // namespace

BoundedValue read_io(Machine &m, Lane &lane, Storage storage, const IoSlot &slot, Type scalar) {
  if (storage == Storage::input)
    return input_at(m, lane, lane.position, slot, scalar);
  const std::map<IoSlot, Written> &outputs = outputs_of(m, lane);
  if (const auto found = outputs.find(emitted_slot(m, lane, slot)); found != outputs.end()) {
    BoundedValue value = found->second.value;
    if (m.recording.tainted && shares_outputs(m.shader.stage()))
      value.error = std::max(value.error, unbounded);
    observe_shared_output(m, lane, slot, scalar, value, false);
    return value;
  }
  if (storage == Storage::output || m.shader.stage() == Stage::task)
    return {};
  // All the invocations of a mesh shader's workgroup get one payload.
  const bool is_common = storage == Storage::task_payload;
  return input_at(m, lane, is_common ? m.workgroup.lanes.front().position : lane.position, slot,
                  scalar);
}

void write_io(Machine &m, Lane &lane, const IoSlot &slot, Type scalar, BoundedValue value) {
  outputs_of(m, lane)[emitted_slot(m, lane, slot)] = {scalar, value, m.current};
  observe_shared_output(m, lane, slot, scalar, value, true);
}

// A plain load reads the pixel's centre whatever the input's qualifiers. So the position moves only
// where the result may differ from that load's.
BoundedValue interpolate_input(Machine &m, const Lane &lane, const IoScalar &input,
                               std::optional<BoundedValue> sample) {
  const bool stays =
      input.qualifiers.has_any({Qualifier::flat, sample ? Qualifier::sample : Qualifier::centroid});
  const std::array<double, 2> offset = stays    ? std::array<double, 2>{}
                                       : sample ? m.environment.sample_offset(sample->bits)
                                                : m.environment.centroid_offset();
  const float error = sample ? sample->error : 0;
  return interpolate_input(m, lane, input.slot, input.type,
                           {float_bits(types::f32, offset[0]), error},
                           {float_bits(types::f32, offset[1]), error});
}

BoundedValue interpolate_input(Machine &m, const Lane &lane, const IoSlot &slot, Type scalar,
                               BoundedValue dx, BoundedValue dy) {
  LanePosition position = lane.position;
  position.x += float_value(types::f32, dx.bits);
  position.y += float_value(types::f32, dy.bits);
  const float error = unbounded_unless_exact(std::max(dx.error, dy.error));
  if (error == undefined || !std::isfinite(position.x + position.y))
    return {};
  BoundedValue value = input_at(m, lane, position, slot, scalar);
  value.error = std::max(value.error, error);
  return value;
}

EventRecord event_of(Machine &m, Lane &lane) {
  EventRecord event{m.op(), m.current};
  std::vector<Leaf> leaves;
  for (const Value operand : m.shader.operands(m.current)) {
    const Type type = m.shader.type(operand);
    const Type contents = type.is_pointer() ? m.shader.pointee(type) : type;
    if (type.is(Kind::string))
      event.text = m.shader.string_text(operand);
    if (!contents.is_plain() && !contents.is_aggregate())
      continue;
    std::vector<BoundedValue> values(m.value(lane, operand).begin(), m.value(lane, operand).end());
    leaves.clear();
    list_leaves(m.shader, contents, {}, leaves);
    if (type.is_pointer()) {
      const Pointer pointer = Pointer::from(values);
      values.resize(leaves.size());
      load(m, lane, pointer, contents, values);
    }
    for (size_t i = 0; i < leaves.size(); ++i)
      event.values.push_back({leaves[i].type, values[i], m.current});
  }
  if (m.op() == Op::emit_vertex || m.op() == Op::end_primitive)
    event.values.push_back({types::u32, exact(m.attrs().get(attr::index)), m.current});
  return event;
}

void add_event(Machine &m, Lane &lane) {
  EventRecord event = event_of(m, lane);
  if (is_driver_op(m.op())) // its two attributes count as well
    event.values.push_back({types::u64, exact(m.attrs().bits), m.current});
  const uint64_t size = 16 + event.values.size() + event.text.size() / 16;
  m.charge_budget(size);
  if ((m.event_values += size) > Program::most_scalars)
    fail(ErrorKind::limit,
         {"it emits, traces or prints more than ", Program::most_scalars, " values"});
  lane.record.events.push_back(std::move(event));
}

void run_stage_op(Machine &m, Lane &lane) {
  const Op op = m.op();
  if (is_interpolation(op))
    return run_interpolation(m, lane);
  if (is_ray_query_op(op))
    return run_ray_query(m, lane);
  switch (op) {
  case Op::barrier: // control.cpp suspends the subgroup
  case Op::prefetch:
  case Op::begin_interlock:
  case Op::end_interlock:
  case Op::reorder:
  case Op::assume:
    return;
  case Op::expect:
    return void(std::ranges::copy(m.operand(lane, 0), m.result(lane).begin()));
  case Op::demote:
    if (!std::exchange(lane.helper, true))
      lane.record.discarded_by = m.current;
    return;
  case Op::is_helper:
    return give(m, lane, exact(lane.helper ? 1 : 0));
  case Op::read_clock: // it is always 0, so that a run can be repeated
  case Op::acceleration_structure_at:
    return give(m, lane, exact(0));
  case Op::trace_ray:
  case Op::execute_callable:
    return run_shader_call(m, lane);
  case Op::emit_vertex:
    ++lane.emitted;
    [[fallthrough]];
  case Op::end_primitive:
  case Op::set_mesh_outputs:
  case Op::report_intersection: // the hit is always accepted
  case Op::debug_printf:
    if (!lane.helper)
      add_event(m, lane);
    return give(m, lane, exact(1));
  default:
    m.cannot_run();
  }
}

} // namespace weft::eval
