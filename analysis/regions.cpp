// Builds the region tree and the loop information, each in one forward walk.
#include <weft/regions.h>

namespace weft {

RegionTree::RegionTree(const Shader &shader) : shader_(shader), nodes_(shader) {
  Node here = {};
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    ++here.position;
    if (!is_label(op)) {
      nodes_[v] = here;
      if (shader.is(v, Trait::opens)) {
        here.region = v;
        here.loop = op == Op::loop ? v : here.loop;
        here.depth += op == Op::function ? 0 : 1;
      }
      continue;
    }
    Node outside = nodes_[shader.construct_of(v)];
    outside.position = here.position;
    nodes_[v] = outside;
    if (op == Op::end)
      here = outside;
    else
      here.region = v;
  }
}

Value RegionTree::construct_around(Value v) const {
  const Value region = region_of(v);
  return is_label(shader_.op(region)) ? shader_.construct_of(region) : region;
}

bool RegionTree::is_in_scope(Value v, Value user) const {
  if (is_global(shader_.op(v)))
    return true;
  if (shader_.op(v) == Op::function)
    return precedes(shader_.end_of(v), user);
  const Value region = region_of(v);
  // A loop's params are also visible in its continuing region.
  const bool is_loop_param = shader_.op(v) == Op::param && shader_.op(region) == Op::loop &&
                             precedes(v, shader_.after_params(region));
  const Value stop = is_loop_param ? shader_.end_of(region) : shader_.next_label(region);
  // The operands of a case are read at its switch.
  const Value at = shader_.op(user) == Op::case_ ? shader_.construct_of(user) : user;
  return precedes(v, at) && precedes(at, stop);
}

namespace {

void add_instruction(const Shader &shader, Value v, Loop &loop) {
  ++loop.size;
  loop.has_convergent |= shader.is(v, Trait::convergent);
  loop.reads |= memory_read(shader, v);
  loop.writes |= memory_written(shader, v);
}

void add_inner_loop(const Loop &inner, Loop &outer) {
  outer.size += inner.size;
  outer.is_innermost = false;
  outer.has_convergent |= inner.has_convergent;
  outer.reads |= inner.reads;
  outer.writes |= inner.writes;
}

} // namespace

LoopInfo::LoopInfo(const Shader &shader, const RegionTree &tree)
    : shader_(shader), tree_(tree), loops_(shader.context()), indices_(shader) {
  for (const Value v : shader.walk()) {
    const Value around = tree.loop_around(v);
    if (shader.op(v) == Op::loop) {
      indices_[v] = loops_.size();
      loops_.push_back({v, around, 0, true, false, {}, {}});
    } else if (around && !shader.is(v, Trait::structure)) {
      add_instruction(shader, v, loops_[indices_[around]]);
    }
  }
  for (uint32_t i = loops_.size(); i-- > 0;) {
    if (loops_[i].parent)
      add_inner_loop(loops_[i], loops_[indices_[loops_[i].parent]]);
  }
}

bool LoopInfo::is_invariant(Value loop, Value v) const {
  if (!tree_.contains(loop, v))
    return true;
  if (shader_.is(v, Trait::structure) || !can_reorder(shader_, v))
    return false;
  for (const Value operand : shader_.operands(v)) {
    if (tree_.contains(loop, operand))
      return false;
  }
  return true;
}

} // namespace weft
