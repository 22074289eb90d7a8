// Runs a subgroup's control flow. It walks the instructions in order, with a mask of the active
// lanes. A lane that jumps becomes inactive, and waits at its target until the walk gets there.
#include "eval/interpreter/machine.h"

#include <weft/op_properties.h>

namespace weft::eval {

namespace {

using Handler = void (*)(Machine &m, Lane &lane);

void run_driver_op(Machine &m, Lane &lane) {
  if (!m.options.intrinsic || (m.type() && !m.type().is_plain()))
    m.cannot_run();
  std::vector<Scalar> operands;
  for (const Written &operand : event_of(m, lane).values)
    operands.push_back(operand.value.scalar(operand.type));
  if (m.shader.is(m.current, Trait::writes))
    add_event(m, lane);
  std::vector<Scalar> result(m.result(lane).size(), {m.type().component(), 0, false});
  m.options.intrinsic(m.op(), m.attrs(), operands, result);
  std::ranges::transform(result, m.result(lane).begin(), bounded_value_of);
}

Handler handler_of(Op op) {
  if (is_driver_op(op))
    return run_driver_op;
  if (traits_of(op).has(Trait::alu))
    return run_alu;
  if (traits_of(op).has(Trait::deref))
    return run_deref;
  if (is_addressed(op))
    return run_addressed;
  if (is_texture_op(op))
    return run_texture;
  if (is_image_op(op))
    return run_image;
  if (is_derivative(op))
    return run_derivative;
  if (is_subgroup_op(op))
    return run_subgroup_op;
  if (is_mask_op(op))
    return run_mask_op;
  switch (op) {
  case Op::address_of:
  case Op::pointer_equal:
  case Op::pointer_difference:
  case Op::array_length:
    return run_deref;
  case Op::load:
  case Op::store:
  case Op::atomic:
    return run_memory;
  case Op::residency:
  case Op::residency_and:
  case Op::is_resident:
    return run_residency;
  case Op::cmat_load:
  case Op::cmat_store:
  case Op::cmat_multiply_add:
  case Op::cmat_length:
  case Op::cmat_splat:
  case Op::cmat_extract:
  case Op::cmat_insert:
  case Op::cmat_scale:
  case Op::cmat_apply:
    return run_matrix_op;
  case Op::load_descriptor:
  case Op::descriptor_address:
    return run_load_descriptor;
  case Op::buffer_at:
    return run_buffer_at;
  case Op::load_input:
  case Op::interpolate_input:
  case Op::load_output:
  case Op::store_output:
  case Op::load_system_value:
  case Op::interpolate_system_value:
  case Op::load_builtin_output:
  case Op::store_builtin_output:
    return run_lowered_io;
  default:
    return run_stage_op;
  }
}

class Walker {
public:
  Walker(Machine &machine, Subgroup &subgroup) : m(machine), shader(machine.shader), s(subgroup) {}

  void run() {
    while (s.next) {
      const Value v = m.current = s.next;
      s.next = shader.next(v);
      if (shader.is(v, Trait::label)) {
        arrive(v);
      } else if (s.active.empty()) {
        s.next = m.program.region_end[v.id];
      } else {
        m.charge_budget(uint64_t{s.active.count()} * (1 + m.program.ranges[v.id].count / 16));
        if (shader.is(v, Trait::alu) && m.type().is_plain() && m.type().width() == 64)
          m.recording.wide_results += uint64_t{s.active.count()} * m.type().components();
        if (shader.is(v, Trait::structure) || m.op() == Op::call)
          run_control_flow(v);
        else if (is_conditional_discard(m.op()))
          discard_conditionally(v);
        else
          perform(v);
        if (m.op() == Op::barrier)
          m.races.synchronize();
        if (m.op() == Op::barrier && shader.get(v, attr::execution) >= Scope::workgroup)
          return;
      }
    }
  }

private:
  Mask &waiting(Value label) { return s.waiting[m.program.waiting_index[label.id]]; }

  void perform(Value v) {
    if (is_atomic(m.op()) && m.type().is_vector())
      m.cannot_run();
    const Handler handler = handler_of(m.op());
    if (handler == run_alu) {
      run_alu_for_subgroup(m);
    } else {
      for (const uint32_t index : s.active)
        handler(m, s.lanes[index]);
    }
    record_result(v);
    observe(v);
  }

  void observe(Value v) {
    if (m.observer != nullptr)
      m.observer->on_instruction(m, v);
  }

  // Goes on at the start of a region, whose params the active lanes have been given.
  void start_region(Value opener) {
    s.next = shader.next(opener);
    for (; shader.op(s.next) == Op::param; s.next = shader.next(s.next))
      observe(s.next);
  }

  void record_result(Value v) {
    for (const uint32_t index : s.active) {
      if (m.recording.reached[v.id] && m.recording.steps.size() >= m.traced_steps)
        return;
      const Lane &lane = s.lanes[index];
      const std::span<const BoundedValue> values = m.value(lane, v);
      const bool gives_nothing = values.empty() && m.operand_count() != 0;
      const std::span<const BoundedValue> observed =
          gives_nothing ? m.operand(lane, m.operand_count() - 1) : values;
      if (!lane.helper &&
          (observed.empty() || std::ranges::any_of(observed, &BoundedValue::defined)))
        m.recording.reached[v.id] = true;
      if (m.recording.steps.size() < m.traced_steps && shader.type(v).is_plain() && !lane.helper &&
          !lane.record.tainted)
        m.recording.steps.push_back({v, lane.position.invocation, {values.begin(), values.end()}});
    }
  }

  // This is a parallel copy. It goes through a temporary, since an argument may be one of the
  // params.
  void bind_params(Mask lanes, Operands arguments, Value opener) {
    if (arguments.empty())
      return;
    for (const uint32_t index : lanes) {
      Lane &lane = s.lanes[index];
      m.temporary_values.clear();
      for (const Value argument : arguments) {
        const std::span<const BoundedValue> values = m.value(lane, argument);
        m.temporary_values.insert(m.temporary_values.end(), values.begin(), values.end());
      }
      m.charge_budget(m.temporary_values.size() / 16);
      // The params of one region are stored next to each other.
      std::ranges::copy(m.temporary_values, m.writable_value(lane, shader.next(opener)).data());
    }
  }

  void send(Mask lanes, Value label) {
    waiting(label) |= lanes;
    s.active = s.active.without(lanes);
  }

  void enter(Value opener) {
    s.active = std::exchange(waiting(opener), {});
    start_region(opener);
  }

  void arrive(Value label) {
    if (shader.op(label) != Op::end) {
      enter(label);
      if (s.active.empty())
        s.next = shader.next_label(label);
      return;
    }
    const Value construct = shader.construct_of(label);
    if (shader.op(construct) == Op::loop && !waiting(construct).empty())
      return enter(construct);
    enter(label);
    if (shader.op(construct) != Op::function)
      return;
    s.next = s.calls.empty() ? Value{} : shader.next(s.calls.back());
    if (!s.calls.empty())
      s.calls.pop_back();
  }

  void branch(Value v) {
    for (const uint32_t index : s.active) {
      const BoundedValue condition = m.operand(s.lanes[index], 0)[0];
      if (m.check_use(s.lanes[index], condition.error, "it branches on an undefined value") &&
          condition.bits == 0)
        send(Mask::of(index), shader.next_label(v));
    }
  }

  void discard_conditionally(Value v) {
    m.recording.reached[v.id] = true;
    observe(v);
    for (const uint32_t index : s.active) {
      Lane &lane = s.lanes[index];
      const BoundedValue condition = m.operand(lane, 0)[0];
      if (!m.check_use(lane, condition.error, "it branches on an undefined value") ||
          condition.bits == 0)
        continue;
      if (m.op() != Op::demote_if)
        s.active = s.active.without(Mask::of(index));
      else if (std::exchange(lane.helper, true))
        continue;
      if (!lane.record.discarded_by)
        lane.record.discarded_by = v;
    }
  }

  void choose_cases(Value v) {
    for (const uint32_t index : s.active)
      m.check_use(s.lanes[index], m.operand(s.lanes[index], 0)[0].error,
                  "it branches on an undefined value");
    const auto take = [&](Mask lanes, Value label) {
      bind_params(lanes, shader.arguments(label), label);
      send(lanes, label);
    };
    Value fallback;
    for (Value label = shader.next_label(v); shader.op(label) == Op::case_;
         label = shader.next_label(label)) {
      if (shader.get(label, attr::is_default))
        fallback = label;
      m.charge_budget(1 + shader.get(label, attr::labels));
      for (const Value literal :
           shader.operands(label).from(1).first(shader.get(label, attr::labels))) {
        for (const uint32_t index : s.active) {
          if (m.operand(s.lanes[index], 0)[0].bits == shader.constant_bits(literal))
            take(Mask::of(index), label);
        }
      }
    }
    if (fallback)
      take(s.active, fallback);
    else
      send(s.active, shader.end_of(v));
  }

  void call(Value v) {
    const Value function = shader.operand(v, 0);
    bind_params(s.active, shader.arguments(v), function);
    if (const auto locals = m.program.locals.find(function.id); locals != m.program.locals.end()) {
      for (const uint32_t number : locals->second) {
        const Root &root = m.program.roots[number];
        m.charge_budget(s.active.count() * root.scalar_count / 16);
        for (const uint32_t index : s.active)
          std::fill_n(s.lanes[index].values.data() + root.first_scalar, root.scalar_count,
                      BoundedValue{});
      }
    }
    s.calls.push_back(v);
    s.next = shader.after_params(function);
  }

  void return_to_caller() {
    if (s.calls.empty()) {
      s.active = {};
      return;
    }
    const Value site = s.calls.back();
    if (m.operand_count() != 0) {
      for (const uint32_t index : s.active)
        std::ranges::copy(m.operand(s.lanes[index], 0),
                          m.writable_value(s.lanes[index], site).begin());
    }
    send(s.active, shader.end_of(shader.operand(site, 0)));
  }

  void end_invocation(Lane &lane) {
    if (m.op() == Op::unreachable)
      m.stop(lane, Hazard::unreachable, "it is reached");
    else if (m.op() != Op::kill && m.op() != Op::terminate)
      add_event(m, lane);
    else if (!lane.record.discarded_by)
      lane.record.discarded_by = m.current;
  }

  void run_control_flow(Value v) {
    m.recording.reached[v.id] = true;
    switch (m.op()) {
    case Op::block:
    case Op::param:
      return;
    case Op::if_:
      observe(v);
      return branch(v);
    case Op::switch_:
      observe(v);
      return choose_cases(v);
    case Op::loop:
      bind_params(s.active, shader.arguments(v), v);
      return start_region(v);
    case Op::call:
      return call(v);
    case Op::return_:
      return return_to_caller();
    default:
      break;
    }
    if (shader.is(v, Trait::jump)) {
      bind_params(s.active, shader.arguments(v), shader.target_of(v));
      return send(s.active, shader.target_of(v));
    }
    for (const uint32_t index : s.active)
      end_invocation(s.lanes[index]);
    s.active = {};
  }

  Machine &m;
  const Shader &shader;
  Subgroup &s;
};

} // namespace

void run_subgroup(Machine &m, Subgroup &subgroup) {
  m.subgroup = &subgroup;
  m.races.synchronize();
  Walker(m, subgroup).run();
}

} // namespace weft::eval
