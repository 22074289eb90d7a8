// Walks the instructions with a mask. Lanes that jump wait at their target until the walk gets
// there.
#include "eval/interpreter/machine.h"

#include <weft/op_properties.h>

namespace weft::eval {

namespace {

using Handler = void (*)(Machine &m, Lane &lane);

void run_drivers_op(Machine &m, Lane &lane) {
  if (!m.options.intrinsic || (m.type() && !m.type().is_plain()))
    m.cannot_run();
  std::vector<Scalar> operands;
  for (const Written &operand : event_of(m, lane).values)
    operands.push_back(operand.cell.scalar(operand.type));
  std::vector<Scalar> result(m.result(lane).size(), {m.type().component(), 0, false});
  m.options.intrinsic(m.op(), m.attrs(), operands, result);
  std::ranges::transform(result, m.result(lane).begin(), cell_of);
}

Handler handler_of(Op op) {
  if (is_driver_op(op))
    return run_drivers_op;
  if (op_info(op).traits.has(Trait::alu))
    return run_alu;
  if (op_info(op).traits.has(Trait::deref))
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
    return run_lowered_port;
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
        m.burn(uint64_t{s.active.count()} * (1 + m.program.slots[v.id].count / 16));
        if (shader.is(v, Trait::structure) || m.op() == Op::call)
          steer(v);
        else
          perform(v);
        if (m.op() == Op::barrier && shader.get(v, attr::execution) >= Scope::workgroup)
          return;
      }
    }
  }

private:
  Mask &waiting(Value label) { return s.waiting[m.program.waiting_room[label.id]]; }

  void perform(Value v) {
    const Handler handler = handler_of(m.op());
    for (const uint32_t index : s.active)
      handler(m, s.lanes[index]);
    note(v);
  }

  void note(Value v) {
    for (const uint32_t index : s.active) {
      if (m.recording.reached[v.id] && m.recording.steps.size() >= m.traced_steps)
        return;
      const Lane &lane = s.lanes[index];
      const std::span<const Cell> cells = m.value(lane, v);
      const bool gives_nothing = cells.empty() && m.operand_count() != 0;
      const std::span<const Cell> shown =
          gives_nothing ? m.operand(lane, m.operand_count() - 1) : cells;
      if (!lane.helper && (shown.empty() || std::ranges::any_of(shown, &Cell::defined)))
        m.recording.reached[v.id] = true;
      if (m.recording.steps.size() < m.traced_steps && shader.type(v).is_plain() && !lane.helper &&
          !lane.record.doubtful)
        m.recording.steps.push_back({v, lane.place.invocation, {cells.begin(), cells.end()}});
    }
  }

  // Through spare cells, since an argument may be one of the params.
  void pass(Mask lanes, Operands arguments, Value opener) {
    if (arguments.empty())
      return;
    for (const uint32_t index : lanes) {
      Lane &lane = s.lanes[index];
      m.spare_cells.clear();
      for (const Value argument : arguments) {
        const std::span<const Cell> cells = m.value(lane, argument);
        m.spare_cells.insert(m.spare_cells.end(), cells.begin(), cells.end());
      }
      m.burn(m.spare_cells.size() / 16);
      // An opener's params lie side by side.
      std::ranges::copy(m.spare_cells, m.cells_of(lane, shader.next(opener)).data());
    }
  }

  void send(Mask lanes, Value label) {
    waiting(label) |= lanes;
    s.active = s.active.without(lanes);
  }

  void enter(Value opener) {
    s.active = std::exchange(waiting(opener), {});
    s.next = shader.after_params(opener);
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
      const Cell condition = m.operand(s.lanes[index], 0)[0];
      if (m.rely_on(s.lanes[index], condition.error, "it branches on an undefined value") &&
          condition.bits == 0)
        send(Mask::of(index), shader.next_label(v));
    }
  }

  void choose_cases(Value v) {
    for (const uint32_t index : s.active)
      m.rely_on(s.lanes[index], m.operand(s.lanes[index], 0)[0].error,
                "it branches on an undefined value");
    const auto take = [&](Mask lanes, Value label) {
      pass(lanes, shader.arguments(label), label);
      send(lanes, label);
    };
    Value fallback;
    for (Value label = shader.next_label(v); shader.op(label) == Op::case_;
         label = shader.next_label(label)) {
      if (shader.get(label, attr::is_default))
        fallback = label;
      m.burn(1 + shader.get(label, attr::labels));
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
    pass(s.active, shader.arguments(v), function);
    if (const auto locals = m.program.locals.find(function.id); locals != m.program.locals.end()) {
      for (const uint32_t number : locals->second) {
        const Root &root = m.program.roots[number];
        m.burn(s.active.count() * root.cell_count / 16);
        for (const uint32_t index : s.active)
          std::fill_n(s.lanes[index].cells.data() + root.first_cell, root.cell_count, Cell{});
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
        std::ranges::copy(m.operand(s.lanes[index], 0), m.cells_of(s.lanes[index], site).begin());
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

  void steer(Value v) {
    m.recording.reached[v.id] = true;
    switch (m.op()) {
    case Op::block:
    case Op::param:
      return;
    case Op::if_:
      return branch(v);
    case Op::switch_:
      return choose_cases(v);
    case Op::loop:
      pass(s.active, shader.arguments(v), v);
      s.next = shader.after_params(v);
      return;
    case Op::call:
      return call(v);
    case Op::return_:
      return return_to_caller();
    default:
      break;
    }
    if (shader.is(v, Trait::jump)) {
      pass(s.active, shader.arguments(v), shader.target_of(v));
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
  Walker(m, subgroup).run();
}

} // namespace weft::eval
