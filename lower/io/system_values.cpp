// Builds system values from those that the hardware has.
//
//   global_invocation_id    ->    workgroup_id * size + local_invocation_id
//   workgroup_id            ->    workgroup_id from_zero + base_workgroup
//   view_index              ->    a constant, if only one view is drawn
//
// What a lowering loads is lowered in turn. Where the back end has no `is_helper`, a local holds
// whether the invocation is a helper, and `demote` sets it.
#include "lower/io/system_values.h"

#include "lower/formula.h"
#include "lower/lower_each.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/locations.h>
#include <weft/passes.h>

namespace weft {

namespace {

class SystemValueLowerer {
public:
  SystemValueLowerer(Shader &shader, const PipelineOptions &options)
      : shader_(shader), io_(back_end_of(options).io),
        has_is_helper_(back_end_ops(options).has(Op::is_helper)), b_(shader), f_(b_) {}

  bool run() {
    bool changed = shader_.stage() == Stage::fragment && lower_helper_state();
    if (io_.system_values != every<SystemValue> || !io_.from_zero.empty() || only_view())
      changed |= lower_each(b_, [&](Value v) {
        return shader_.op(v) == Op::load_system_value && replace_if_any(shader_, v, lower(v));
      });
    return changed;
  }

private:
  bool has(SystemValue value) const { return io_.system_values.has(value); }

  // Without multiview, the index of the view is 0.
  std::optional<uint32_t> only_view() const {
    const std::optional<uint32_t> views = shader_.mode(Mode::view_mask);
    if (!views || std::popcount(*views) > 1)
      return std::nullopt;
    return *views == 0 ? 0 : std::countr_zero(*views);
  }

  // A volatile `helper_invocation` sees a `demote`, as `is_helper` does.
  bool asks_if_helper(Value v) const {
    return shader_.op(v) == Op::is_helper ||
           (shader_.op(v) == Op::load_system_value &&
            shader_.get(v, attr::builtin) == BuiltIn::helper_invocation &&
            shader_.get(v, attr::qualifiers).has(Qualifier::volatile_));
  }

  bool lower_helper_state() {
    if (has_is_helper_ && has(SystemValue::helper_invocation))
      return false;
    Vec<Value> questions(shader_.context());
    Vec<Value> demotes(shader_.context());
    for (const Value v : shader_.walk()) {
      if (asks_if_helper(v) && !(has_is_helper_ && shader_.op(v) == Op::is_helper))
        questions.push_back(v);
      else if (shader_.op(v) == Op::demote || shader_.op(v) == Op::demote_if)
        demotes.push_back(v);
    }
    if (questions.empty())
      return false;
    const Value state = has_is_helper_ ? Value{} : track_helper_state(demotes);
    for (const Value v : questions) {
      b_.before(v);
      shader_.replace(v, state ? b_.load(state) : b_.alu(Op::is_helper, {}));
    }
    return true;
  }

  Value track_helper_state(std::span<const Value> demotes) {
    const Value state = shader_.add_variable(types::boolean, Storage::function);
    b_.before(shader_.next(shader_.entry_point()));
    b_.store(state, load_system_value(b_, BuiltIn::helper_invocation, types::boolean));
    for (const Value demote : demotes) {
      b_.before(demote);
      b_.store(state, shader_.op(demote) == Op::demote
                          ? b_.boolean(true)
                          : b_.alu(Op::bor, {b_.load(state), shader_.operand(demote, 0)}));
    }
    return state;
  }

  Value lower(Value v) {
    const Type type = shader_.type(v);
    const BuiltIn builtin = shader_.get(v, attr::builtin);
    if (builtin == BuiltIn::helper_invocation && type == types::boolean)
      return has(SystemValue::helper_invocation)
                 ? Value{}
                 : f_(Op::ieq, {load_system_value(b_, BuiltIn::sample_mask, types::i32), 0});
    if (builtin == BuiltIn::view_index && type.is_integer()) {
      const std::optional<uint32_t> view = only_view();
      return view ? b_.integer(type, *view) : Value{};
    }
    const uint32_t first = shader_.get(v, attr::first_component);
    const bool is_coordinate = builtin == BuiltIn::tess_coord;
    if (first + type.components() > 3 || type.width() != 32 || type.is_float() != is_coordinate ||
        shader_.get(v, attr::from_zero))
      return {};
    if (is_coordinate ? has(SystemValue::tess_coord_z) || first + type.components() < 3
                      : !is_built(builtin))
      return {};
    Value components[3];
    for (uint32_t i = 0; i < type.components(); ++i)
      components[i] = f_.as(type.component(), build(builtin, first + i));
    return b_.vector(std::span(components, type.components()));
  }

  // Each local id is built from the other, so one of them has to be there.
  bool is_built(BuiltIn builtin) const {
    switch (builtin) {
    case BuiltIn::local_invocation_id:
      return !has(SystemValue::local_invocation_id) && has(SystemValue::local_invocation_index);
    case BuiltIn::local_invocation_index:
      return !has(SystemValue::local_invocation_index) && has(SystemValue::local_invocation_id);
    case BuiltIn::global_invocation_id:
      return !has(SystemValue::global_invocation_id);
    case BuiltIn::workgroup_id: // only a compute dispatch has a base
      return io_.from_zero.has(Counter::workgroup_id) && shader_.stage() == Stage::compute;
    case BuiltIn::vertex_index:
    case BuiltIn::vertex_id:
      return io_.from_zero.has(Counter::vertex_index);
    case BuiltIn::instance_index:
      return io_.from_zero.has(Counter::instance_index);
    default:
      return false;
    }
  }

  uint32_t size(uint32_t axis) const {
    if (shader_.has(Mode::tile_rate_x))
      unsupported(
          "a tile shader's ids cannot be built, since the hardware chooses its workgroup size");
    constexpr Mode axes[] = {Mode::workgroup_size_x, Mode::workgroup_size_y,
                             Mode::workgroup_size_z};
    return std::max(shader_.mode(axes[axis]).value_or(1), 1U);
  }

  Value load(BuiltIn builtin, uint32_t axis, Attrs attrs = {}) {
    return load_system_value(b_, builtin, builtin == BuiltIn::tess_coord ? types::f32 : types::u32,
                             attr::first_component(axis) | attrs);
  }
  Value local_id(uint32_t axis) {
    return size(axis) == 1 ? b_.u32(0) : load(BuiltIn::local_invocation_id, axis);
  }

  Value build(BuiltIn builtin, uint32_t axis) {
    switch (builtin) {
    case BuiltIn::local_invocation_id:
      return local_id_from_index(axis);
    case BuiltIn::local_invocation_index: {
      const Value row = f_(Op::iadd, {f_(Op::imul, {local_id(2), size(1)}), local_id(1)});
      return f_(Op::iadd, {f_(Op::imul, {row, size(0)}), local_id(0)});
    }
    case BuiltIn::global_invocation_id:
      return f_(Op::iadd,
                {f_(Op::imul, {load(BuiltIn::workgroup_id, axis), size(axis)}), local_id(axis)});
    case BuiltIn::tess_coord:
      return axis < 2 ? load(builtin, axis) : third_coordinate();
    default:
      return f_(Op::iadd,
                {load(builtin, axis, attr::from_zero(true)), load(base_of(builtin), axis)});
    }
  }

  Value local_id_from_index(uint32_t axis) {
    if (size(axis) == 1)
      return b_.u32(0);
    Value id = load(BuiltIn::local_invocation_index, 0);
    if (axis != 0)
      id = f_(Op::udiv, {id, size(0) * (axis == 2 ? size(1) : 1)});
    const bool is_last = axis == 2 || (size(2) == 1 && (axis == 1 || size(1) == 1));
    return is_last ? id : f_(Op::umod, {id, size(axis)});
  }

  // The domain may be stated in the control shader alone, and the driver then has to tell.
  Value third_coordinate() {
    if (shader_.has(Mode::quads) || shader_.has(Mode::isolines))
      return b_.f32(0);
    const Attrs exact = attr::exact(true);
    const Value rest = b_.alu(Op::fsub, {b_.f32(1), load(BuiltIn::tess_coord, 0)}, exact);
    const Value z = b_.alu(Op::fsub, {rest, load(BuiltIn::tess_coord, 1)}, exact);
    if (shader_.has(Mode::triangles))
      return z;
    return b_.select(load_system_value(b_, BuiltIn::tess_triangles, types::boolean), z, b_.f32(0));
  }

  Shader &shader_;
  const InterfaceAccesses &io_;
  bool has_is_helper_;
  Builder b_;
  Formula f_;
};

} // namespace

Result<bool> pass::lower_system_values(Shader &shader, const PipelineOptions &options) {
  return SystemValueLowerer(shader, options).run();
}

} // namespace weft
