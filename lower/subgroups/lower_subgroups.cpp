// Builds subgroup operations from those that the back end has, for its size and its ballots.
//
//   quad_swap_vertical x    ->    subgroup_shuffle_xor x, 2    ->    subgroup_shuffle x, lane ^ 2
//   vote_any p              ->    ballot(p) != 0
//
// What a lowering makes is lowered in turn, so everything can come down to `ballot`,
// `subgroup_shuffle` of words, and the lane's index.
#include "lower/back_end/op_list.h"
#include "lower/loop_until.h"
#include "lower/lower_each.h"
#include "lower/subgroups/reductions.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/op_properties.h>
#include <weft/passes.h>

#include <algorithm>

namespace weft {

namespace {

bool is_subgroup_mask(BuiltIn builtin) {
  using enum BuiltIn;
  return builtin == subgroup_eq_mask || builtin == subgroup_ge_mask ||
         builtin == subgroup_gt_mask || builtin == subgroup_le_mask || builtin == subgroup_lt_mask;
}

// Whether the op gives each lane the first operand of some lane, unchanged.
bool moves_between_lanes(Op op) {
  return is_in(op, OpFamily::subgroup) && gives_type_of_operand(op) && op != Op::write_lane;
}

// A size that the pipeline requires holds where the back end has no fixed one.
BackEnd with_required_size(BackEnd back_end, const Shader &shader) {
  Subgroups &subgroups = back_end.subgroups;
  const uint32_t required = shader.mode(Mode::subgroup_size).value_or(0);
  if (subgroups.size == 0 && required >= 4 && required <= 128 && std::has_single_bit(required))
    subgroups.size = required;
  return back_end;
}

class SubgroupLowerer {
public:
  SubgroupLowerer(Shader &shader, const PipelineOptions &options)
      : shader_(shader), back_end_(with_required_size(back_end_of(options), shader)),
        ops_(back_end_ops(options)), b_(shader), f_(b_), ballots_(b_, back_end_) {}

  bool run() {
    if (back_end_.lacks.has(BackEndLimit::subgroups))
      return false;
    const bool changed = lower_each(b_, [&](Value v) {
      const Op op = shader_.op(v);
      if (op == Op::load_system_value)
        return replace_if_any(shader_, v, lower_system_value(v));
      if (!is_subgroup_op(op))
        return false;
      uses_subgroup_ = true;
      return resize_lane_index(v) || replace_if_any(shader_, v, lower(v));
    });
    const uint32_t size = back_end_.subgroups.size;
    const std::optional<uint32_t> needed = shader_.mode(Mode::subgroup_size);
    if (!uses_subgroup_ || size == 0 || needed == size)
      return changed;
    if (needed)
      unsupported("the shader needs subgroups of ", *needed, ", and the target's have ", size);
    shader_.set_mode(Mode::subgroup_size, size);
    return true;
  }

private:
  Value lower_system_value(Value v) {
    const BuiltIn builtin = shader_.get(v, attr::builtin);
    const Type type = shader_.type(v);
    uses_subgroup_ |= limit_for(builtin) == BackEndLimit::subgroups;
    if (!type.is_integer())
      return {};
    if (builtin == BuiltIn::subgroup_size && back_end_.subgroups.size != 0)
      return shader_.splat(type, back_end_.subgroups.size);
    if (!is_subgroup_mask(builtin))
      return {};
    const uint32_t first = shader_.get(v, attr::first_component);
    if (type.width() == 64) // as SPV_KHR_shader_ballot allows
      return f_.as(type, ballots_.to_vector(ballots_.mask(builtin), types::u32.vector(2)));
    const bool is_native = back_end_.io.system_values.has(SystemValue::subgroup_masks) &&
                           first + type.components() <= ballots_.words();
    return is_native ? Value{} : ballots_.to_vector(ballots_.mask(builtin), type, first);
  }

  Value lower(Value v) {
    const Op op = shader_.op(v);
    const Type type = shader_.type(v);
    if (op == Op::ballot)
      return type.components() <= ballots_.words()
                 ? Value{}
                 : ballots_.to_vector(ballots_.where(shader_.operand(v, 0)), type);
    if (ops_.has(shader_, v))
      return {};
    if (is_reduction(op))
      return lower_reduction(b_, ballots_, v);
    if (moves_between_lanes(op))
      return ops_.has(op, types::u32) ? move_words(v) : lower_move(v);
    if (op == Op::write_lane)
      return b_.select(f_(Op::ieq, {ballots_.lane(), shader_.operand(v, 2)}), shader_.operand(v, 1),
                       shader_.operand(v, 0));
    if (op == Op::partition)
      return partition(shader_.operand(v, 0), type);
    return type.is_bool() ? lower_vote(v) : f_.convert(Op::u2u, lower_count(v), type);
  }

  Value lane_operand(Value v) { return f_.as(types::u32, shader_.operand(v, 1)); }

  // SPIR-V lets the index of a lane have any width.
  bool resize_lane_index(Value v) {
    const uint32_t count = shader_.operands(v).size();
    const Type type = count < 2 ? types::u32 : shader_.type(shader_.operand(v, count - 1));
    if (!type.is_integer() || type.width() == 32)
      return false;
    shader_.set_operand(v, count - 1,
                        f_.convert(Op::u2u, shader_.operand(v, count - 1), type.with_width(32)));
    return true;
  }

  // The same op on each word of the value.
  Value move_words(Value v) {
    const Type scalar = shader_.type(v).component();
    const auto moved = [&](Value words) {
      const Value copy = b_.copy(v);
      shader_.set_operand(copy, 0, words);
      shader_.set_type(copy, shader_.type(words));
      shader_.set(copy, attr::relaxed, false);
      return copy;
    };
    Vec<Value> results(shader_.context());
    for (uint32_t i = 0; i < shader_.type(v).components(); ++i) {
      const Value x = b_.extract(shader_.operand(v, 0), i);
      if (scalar.is_bool()) {
        results.push_back(f_(Op::ine, {moved(f_(Op::select, {x, 1, 0})), 0}));
        continue;
      }
      const Type bits =
          scalar.width() == 64 ? types::u32.vector(2) : types::u32.with_width(scalar.width());
      const Value words = moved(f_.convert(Op::u2u, f_.as(bits, x), bits.with_width(32)));
      results.push_back(f_.as(scalar, f_.convert(Op::u2u, words, bits)));
    }
    return b_.vector(results.from(0));
  }

  Value lower_move(Value v) {
    const Value x = shader_.operand(v, 0);
    const auto move = [&](Op op, Value lane) {
      return b_.alu(op, {x, lane}, attr::relaxed(shader_.get(v, attr::relaxed)));
    };
    const auto from = [&](Value lane) { return move(Op::subgroup_shuffle, lane); };
    const auto relative = [&](Op op) { return f_(op, {ballots_.lane(), lane_operand(v)}); };
    // Lane `index` of the `lanes` that this one is among.
    const auto within = [&](uint32_t lanes, Value index) {
      return f_(Op::ior,
                {f_(Op::iand, {ballots_.lane(), ~(lanes - 1)}), f_(Op::iand, {index, lanes - 1})});
    };
    const auto zero_if_inactive = [&](Value lane) {
      const Value is_active = ballots_.has(ballots_.active(), lane);
      const Value found = from(f_(Op::select, {is_active, lane, ballots_.lane()}));
      return b_.select(is_active, found, shader_.zero(shader_.type(v)));
    };
    const auto given = [&](uint32_t i) { return b_.extract(shader_.operand(v, 1), i); };

    switch (shader_.op(v)) {
    case Op::broadcast_first:
      return move(Op::broadcast, ballots_.lowest(ballots_.active()));
    case Op::broadcast:
      return from(lane_operand(v));
    case Op::quad_swap_horizontal:
      return move(Op::subgroup_shuffle_xor, b_.u32(1));
    case Op::quad_swap_vertical:
      return move(Op::subgroup_shuffle_xor, b_.u32(2));
    case Op::quad_swap_diagonal:
      return move(Op::subgroup_shuffle_xor, b_.u32(3));
    case Op::quad_broadcast:
      return from(within(4, lane_operand(v)));
    case Op::subgroup_shuffle_xor:
      return from(relative(Op::ixor));
    case Op::subgroup_shuffle_up:
      return from(relative(Op::isub));
    case Op::subgroup_shuffle_down:
      return from(relative(Op::iadd));
    case Op::subgroup_rotate: {
      const uint32_t cluster = shader_.get(v, attr::cluster);
      const Value ahead = relative(Op::iadd);
      if (cluster != 0 && 1U << (cluster - 1) < ballots_.most_lanes())
        return from(within(1U << (cluster - 1), ahead));
      return from(f_(Op::iand, {ahead, f_(Op::isub, {ballots_.lane_count(), 1})}));
    }
    case Op::swizzle_quad_lanes: {
      const Value offsets = shader_.operand(v, 1);
      return zero_if_inactive(
          within(4, b_.emit(Op::extract_dynamic, shader_.type(offsets).component(),
                            {offsets, f_(Op::iand, {ballots_.lane(), 3})})));
    }
    case Op::swizzle_masked_lanes: {
      const Value kept = f_(Op::iand, {ballots_.lane(), given(0)});
      return zero_if_inactive(within(32, f_(Op::ixor, {f_(Op::ior, {kept, given(1)}), given(2)})));
    }
    default:
      return {};
    }
  }

  Value equals_first(Value x) {
    const Type type = shader_.type(x);
    const Op equal = type.is_float() ? Op::feq : type.is_bool() ? Op::beq : Op::ieq;
    const Value same = b_.alu(equal, {x, b_.alu(Op::broadcast_first, {x})});
    return type.is_vector() ? b_.alu(Op::all, {same}) : same;
  }

  Value lower_vote(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::elect)
      return f_(Op::ieq, {ballots_.lane(), ballots_.lowest(ballots_.active())});
    const Value x = shader_.operand(v, 0);
    switch (op) {
    case Op::vote_equal:
      return b_.alu(Op::vote_all, {equals_first(x)});
    case Op::inverse_ballot: {
      const Ballot ballot = ballots_.from_vector(x);
      return ballots_.has(ballot, ballots_.lane());
    }
    case Op::ballot_bit: {
      const Ballot ballot = ballots_.from_vector(x);
      return ballots_.has(ballot, lane_operand(v));
    }
    default: // "all" is that no lane disagrees
      const bool is_all = op == Op::vote_all || op == Op::quad_all;
      Ballot found = ballots_.where(is_all ? f_(Op::bnot, {x}) : x);
      if (op == Op::quad_all || op == Op::quad_any)
        found = ballots_.both(found, ballots_.cluster(4));
      const Value is_empty = ballots_.is_empty(found);
      return is_all ? is_empty : f_(Op::bnot, {is_empty});
    }
  }

  Value lower_count(Value v) {
    const Op op = shader_.op(v);
    Value given = shader_.operand(v, 0);
    if (const uint32_t width = shader_.type(given).width(); width != 32)
      given =
          width == 64 ? f_.as(types::u32.vector(2), given) : f_.convert(Op::u2u, given, types::u32);
    const Ballot ballot = ballots_.from_vector(given);
    const bool covers_all = op == Op::ballot_count || op == Op::ballot_lsb || op == Op::ballot_msb;
    const Ballot lanes =
        ballots_.both(ballot, covers_all ? ballots_.below(ballots_.lane_count())
                                         : ballots_.mask(op == Op::ballot_count_inclusive
                                                             ? BuiltIn::subgroup_le_mask
                                                             : BuiltIn::subgroup_lt_mask));
    return op == Op::ballot_lsb   ? ballots_.lowest(lanes)
           : op == Op::ballot_msb ? ballots_.highest(lanes)
                                  : ballots_.count(lanes);
  }

  // loop { if (x == broadcast_first(x) || elect) exit ballot(true) }, where a NaN equals nothing
  Value partition(Value x, Type type) {
    loop_until(
        b_, [&] { return f_(Op::bor, {equals_first(x), b_.alu(Op::elect, {})}); },
        [&](Value loop) { b_.exit(loop, {ballots_.to_vector(ballots_.active(), type)}); });
    return b_.param(type);
  }

  Shader &shader_;
  const BackEnd back_end_;
  const NativeOps ops_;
  Builder b_;
  Formula f_;
  Ballots ballots_;
  bool uses_subgroup_ = false;
};

} // namespace

Result<bool> pass::lower_subgroups(Shader &shader, const PipelineOptions &options) {
  if (!shader.may_have(Op::load_system_value) && !shader.op_counts().any(is_subgroup_op))
    return false;
  const bool changed = SubgroupLowerer(shader, options).run();
  if (changed)
    check_nesting(shader);
  return changed;
}

} // namespace weft
