// Divergence: spreads from its sources along uses, and from branches to the params that they feed.
//
// A construct is divergent when its condition is, or when a jump to it leaves a divergent construct
// on the way. Values are scoped, so lanes that leave a loop in different turns can show it only in
// the arguments of the jumps that take them out.
#include "ir/op_groups.h"

#include <weft/analysis.h>

#include <algorithm>

namespace weft {

namespace {

template <class T, size_t size> bool is_among(T wanted, const T (&list)[size]) {
  return std::ranges::find(list, wanted) != std::end(list);
}

bool is_uniform(BuiltIn builtin) {
  using enum BuiltIn;
  constexpr BuiltIn uniform[] = {num_workgroups, workgroup_size, workgroup_id, subgroup_size,
                                 num_subgroups,  subgroup_id,    device_index, launch_size,
                                 patch_vertices, sampler_heap,   resource_heap};
  return is_among(builtin, uniform);
}

// A pointer to memory that each lane has for itself counts as divergent, and so do loads from it.
bool is_per_lane(const Shader &shader, const Variable &variable) {
  using enum Storage;
  if (const std::optional<BuiltIn> builtin = variable.decorations.builtin())
    return !is_uniform(*builtin);
  return !Set<Storage>(descriptor, uniform, storage, push_constant, workgroup, task_payload)
              .has(shader.type(variable.value).storage());
}

// Whatever its operands are.
bool is_always_uniform(const Shader &shader, Value v) {
  using enum Op;
  if (shader.op(v) == reduce)
    return shader.get(v, attr::cluster) == 0 && shader.operands(v).size() == 1;
  constexpr Op uniform[] = {vote_all, vote_any, vote_equal, ballot, broadcast_first};
  return is_among(shader.op(v), uniform);
}

bool is_source(const Shader &shader, Value v) {
  using enum Op;
  const Op op = shader.op(v);
  if (op == load_system_value)
    return !is_uniform(shader.get(v, attr::builtin));
  if (op == load_at)
    return shader.get(v, attr::storage) == Storage::function;
  if (op == load_input || op == interpolate_input || op == interpolate_system_value)
    return true;
  constexpr Op follows_operands[] = {load,
                                     load_buffer,
                                     load_global,
                                     image_deref_load,
                                     image_load,
                                     bindless_image_load,
                                     ballot_bit,
                                     ballot_count,
                                     ballot_lsb,
                                     ballot_msb,
                                     broadcast,
                                     quad_broadcast,
                                     quad_all,
                                     quad_any,
                                     subgroup_shuffle,
                                     quad_swap_horizontal,
                                     quad_swap_vertical,
                                     quad_swap_diagonal};
  const bool opaque = shader.is(v, Trait::reads) || shader.is(v, Trait::writes) ||
                      (op >= first_driver_op && shader.is(v, Trait::convergent));
  return opaque && !is_among(op, follows_operands) && !is_always_uniform(shader, v);
}

class Spreader {
public:
  Spreader(const Shader &shader, ValueMap<bool> &divergent)
      : shader_(shader), uses_(shader), divergent_(divergent), facts_(shader),
        jumps_(shader.context()), params_(shader.context()), pending_(shader.context()) {}

  void run() {
    for (const Variable &variable : shader_.variables()) {
      if (is_per_lane(shader_, variable))
        mark(variable.value);
    }
    for (const Value v : shader_.walk())
      survey(v);
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::function)
        mark_params(v);
      else if (shader_.type(v) && is_source(shader_, v))
        mark(v);
    }
    while (!pending_.empty()) {
      const Value v = pending_.pop_back();
      if (shader_.is(v, Trait::opens))
        spread_from_construct(v);
      else
        spread_from_value(v);
    }
  }

private:
  struct Facts {
    uint32_t depth;       // of a construct
    uint32_t jumps;       // in jumps_, before this instruction
    uint32_t first_param; // in params_
    uint32_t ways_in;     // of a label; of a loop, its repeats
    bool params_marked;
  };

  void survey(Value v) {
    facts_[v].jumps = jumps_.size();
    facts_[v].first_param = params_.size();
    const Op op = shader_.op(v);
    if (shader_.is(v, Trait::opens))
      facts_[v].depth = ++depth_;
    else if (op == Op::end)
      --depth_;
    else if (op == Op::param)
      params_.push_back(v);
    else if (op == Op::case_)
      ++facts_[v].ways_in;
    if (shader_.is(v, Trait::jump)) {
      jumps_.push_back(v);
      ++facts_[shader_.target_of(v)].ways_in;
    }
  }

  void mark(Value v) {
    if (!std::exchange(divergent_[v], true))
      pending_.push_back(v);
  }

  void mark_params(Value opener) {
    if (std::exchange(facts_[opener].params_marked, true))
      return;
    for (const Value param : shader_.params(opener))
      mark(param);
  }

  void spread_from_value(Value v) {
    for (const auto [user, operand] : uses_.users(v)) {
      const Op op = shader_.op(user);
      if (is_jump(op) || op == Op::loop || op == Op::case_) {
        const Value target = is_jump(op) ? shader_.target_of(user) : user;
        mark(params_[facts_[target].first_param + operand - shader_.first_argument(user)]);
      } else if (op == Op::if_ || op == Op::switch_) {
        mark(user);
      } else if (shader_.type(user) && !is_always_uniform(shader_, user) &&
                 !(op == Op::broadcast && operand == 0)) {
        mark(user);
      }
    }
  }

  void spread_from_construct(Value construct) {
    const bool is_loop = shader_.op(construct) == Op::loop;
    const uint32_t end = facts_[shader_.end_of(construct)].jumps;
    for (uint32_t i = facts_[construct].jumps; i < end; ++i) {
      const Value jump = jumps_[i];
      const Op op = shader_.op(jump);
      const Value named = shader_.operand(jump, 0);
      const Value owner = op == Op::fallthrough ? shader_.construct_of(named) : named;
      const bool stays_inside = facts_[owner].depth > facts_[construct].depth ||
                                (owner == construct && is_loop && op != Op::exit);
      if (stays_inside)
        continue;
      mark(owner);
      const Value target = shader_.target_of(jump);
      if (is_loop || facts_[target].ways_in > 1)
        mark_params(target);
    }
  }

  const Shader &shader_;
  const UseLists uses_;
  ValueMap<bool> &divergent_;
  ValueMap<Facts> facts_;
  Vec<Value> jumps_;
  Vec<Value> params_;
  Vec<Value> pending_;
  uint32_t depth_ = 0;
};

} // namespace

Divergence::Divergence(const Shader &shader) : divergent_(shader) {
  Spreader(shader, divergent_).run();
}

} // namespace weft
