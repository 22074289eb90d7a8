// Divergence: spreads from its sources along uses, and from branches to the params that they feed.
//
// A construct is divergent when its condition is, or when a jump to it leaves a divergent construct
// on the way. A loop is also divergent when such a jump leaves it for a construct further out.
// Values are scoped, so lanes that leave a loop on different trips can show it only in the
// arguments of the jumps that take them out.

#include <weft/analysis.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/texture.h>

#include <algorithm>

namespace weft {

namespace {

template <class T, size_t size> bool is_among(T wanted, const T (&list)[size]) {
  return std::ranges::find(list, wanted) != std::end(list);
}

// After these, the hardware may put together new subgroups from the invocations of any old ones.
bool repacks_invocations(Op op) {
  using enum Op;
  constexpr Op repacking[] = {trace_ray,
                              trace_ray_motion,
                              execute_callable,
                              report_intersection,
                              hit_trace,
                              hit_trace_motion,
                              hit_trace_reorder_execute,
                              hit_trace_motion_reorder_execute,
                              hit_execute,
                              hit_reorder_execute,
                              hit_reorder,
                              reorder};
  return is_among(op, repacking);
}

// Says which values are divergent, or uniform, whatever their operands are.
class Sources {
public:
  explicit Sources(const Shader &shader)
      : shader_(shader), packs_workgroups_(shader.has(Mode::packed_workgroups)) {
    for (const Value v : shader.walk())
      repacks_ |= repacks_invocations(shader.op(v));
  }

  // A pointer to memory that lanes may not share counts as divergent, and so do loads from it.
  bool is_per_lane(const Variable &variable) const {
    if (const std::optional<BuiltIn> builtin = variable.decorations.builtin())
      return !is_uniform(*builtin);
    return !is_shared_by_subgroup(shader_.type(variable.value).storage());
  }

  bool is_always_uniform(Value v) const {
    using enum Op;
    if (repacks_)
      return false;
    if (shader_.op(v) == reduce)
      return shader_.get(v, attr::cluster) == 0 && shader_.operands(v).size() == 1;
    constexpr Op uniform[] = {vote_all, vote_any, vote_equal, ballot, broadcast_first};
    return is_among(shader_.op(v), uniform);
  }

  // A function's callers are not looked at. A new subgroup's lanes may be on different trips.
  bool has_divergent_params(Op opener) const {
    return opener == Op::function || (opener == Op::loop && repacks_);
  }

  bool is_source(Value v) const;

private:
  bool is_uniform(BuiltIn builtin) const {
    using enum BuiltIn;
    if (builtin == workgroup_id || builtin == subgroup_id)
      return !packs_workgroups_ && !repacks_;
    constexpr BuiltIn uniform[] = {num_workgroups, workgroup_size, subgroup_size,  num_subgroups,
                                   device_index,   launch_size,    patch_vertices, sampler_heap,
                                   resource_heap,  base_workgroup, tess_triangles};
    return is_among(builtin, uniform);
  }

  bool is_shared_by_subgroup(Storage memory) const {
    using enum Storage;
    if (memory == workgroup || memory == task_payload)
      return !packs_workgroups_;
    return Set<Storage>(descriptor, uniform, storage, push_constant, constant).has(memory);
  }

  const Shader &shader_;
  bool packs_workgroups_;
  bool repacks_ = false;
};

bool Sources::is_source(Value v) const {
  using enum Op;
  const Op op = shader_.op(v);
  if (op == load_system_value)
    return !is_uniform(shader_.get(v, attr::builtin));
  if (op == load_input || op == interpolate_input || op == interpolate_system_value)
    return true;
  // An input attachment is read at each fragment's own pixel.
  if ((is_image_op(op) || is_texture_op(op)) && is_attachment(shader_.attrs(v)))
    return true;
  // Another invocation may write such memory between the reads of two lanes. Under the Vulkan
  // memory model, a load has a scope in place of `coherent`.
  if (is_load(op) && (effective_access(shader_, v).has_any(ordering_access) ||
                      shader_.get(v, attr::scope) != Scope::none))
    return true;
  if (op == load_at)
    return !is_shared_by_subgroup(shader_.get(v, attr::storage));
  if (repacks_ && is_subgroup_op(op))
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
  const bool opaque = shader_.is(v, Trait::reads) || shader_.is(v, Trait::writes) ||
                      (is_driver_op(op) && shader_.is(v, Trait::convergent));
  return opaque && !is_among(op, follows_operands) && !is_always_uniform(v);
}

class Spreader {
public:
  Spreader(const Shader &shader, ValueMap<bool> &divergent)
      : shader_(shader), sources_(shader), uses_(shader), divergent_(divergent), facts_(shader),
        jumps_(shader.context()), params_(shader.context()), pending_(shader.context()),
        loops_(shader.context(), 1) {}

  void run() {
    for (const Variable &variable : shader_.variables()) {
      if (sources_.is_per_lane(variable))
        mark(variable.value);
    }
    for (const Value v : shader_.walk())
      survey(v);
    for (const Value v : shader_.walk()) {
      if (sources_.has_divergent_params(shader_.op(v)))
        mark_params(v);
      else if (shader_.type(v) && sources_.is_source(v))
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
    Value loop;           // the innermost around a construct
    uint32_t jumps;       // in jumps_, before this instruction
    uint32_t first_param; // in params_
    uint32_t ways_in;     // of a label; of a loop, its repeats
    bool params_marked;
  };

  void survey(Value v) {
    facts_[v].jumps = jumps_.size();
    facts_[v].first_param = params_.size();
    const Op op = shader_.op(v);
    if (shader_.is(v, Trait::opens)) {
      facts_[v].depth = loops_.size();
      facts_[v].loop = loops_.back();
      loops_.push_back(op == Op::loop ? v : loops_.back());
    } else if (op == Op::end) {
      loops_.pop_back();
    } else if (op == Op::param) {
      params_.push_back(v);
    } else if (op == Op::case_) {
      ++facts_[v].ways_in;
    }
    if (shader_.is(v, Trait::jump))
      ++facts_[shader_.target_of(v)].ways_in;
    if (shader_.is(v, Trait::terminator) && op != Op::unreachable)
      jumps_.push_back(v);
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
      } else if (shader_.type(user) && !sources_.is_always_uniform(user) &&
                 !(op == Op::broadcast && operand == 0)) {
        mark(user);
      }
    }
  }

  // Marks the innermost loop around `construct`, if a jump out to this depth leaves it.
  void mark_loop_around(Value construct, uint32_t depth) {
    if (const Value loop = facts_[construct].loop; loop && facts_[loop].depth > depth)
      mark(loop);
  }

  void spread_from_construct(Value construct) {
    const bool is_loop = shader_.op(construct) == Op::loop;
    const uint32_t end = facts_[shader_.end_of(construct)].jumps;
    for (uint32_t i = facts_[construct].jumps; i < end; ++i) {
      const Value jump = jumps_[i];
      const Op op = shader_.op(jump);
      if (!is_jump(op)) { // it leaves the function
        mark_loop_around(construct, 0);
        continue;
      }
      const Value named = shader_.operand(jump, 0);
      const Value owner = op == Op::fallthrough ? shader_.construct_of(named) : named;
      const bool stays_inside = facts_[owner].depth > facts_[construct].depth ||
                                (owner == construct && is_loop && op != Op::exit);
      if (stays_inside)
        continue;
      mark(owner);
      mark_loop_around(construct, facts_[owner].depth);
      const Value target = shader_.target_of(jump);
      if (is_loop || facts_[target].ways_in > 1)
        mark_params(target);
    }
  }

  const Shader &shader_;
  const Sources sources_;
  const UseLists uses_;
  ValueMap<bool> &divergent_;
  ValueMap<Facts> facts_;
  Vec<Value> jumps_; // and the other ways out of a region
  Vec<Value> params_;
  Vec<Value> pending_;
  Vec<Value> loops_; // for each open construct, the innermost loop so far
};

} // namespace

Divergence::Divergence(const Shader &shader) : divergent_(shader) {
  Spreader(shader, divergent_).run();
}

} // namespace weft
