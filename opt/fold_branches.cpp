// Folds branches on constants, and removes the code and the structure that this leaves unused.
//
//   %r = if @a true { ... exit @a(%x) }        ...
//        else { ... exit @a(%y) }         ->   store %p, %x
//   store %p, %r
//
// An `if` on a constant, a switch with one case left and a loop that never continues each become a
// block. A block that is left only at its end then dissolves into the region around it. Code after
// a construct that nothing leaves is unreachable.
//
// Only `repeat` jumps backwards. So when the walk reaches a label it has seen every jump to it, and
// the jumps in code that it removed on the way were never counted.
#include "opt/fold_branches.h"

#include <weft/edit.h>

namespace weft::opt {

Value BranchFolder::visit(Value v) {
  const Op op = shader_.op(v);
  switch (op) {
  case Op::function:
  case Op::block:
  case Op::if_:
  case Op::switch_:
  case Op::loop:
    return enter_construct(v);
  case Op::else_:
    start_sibling_region();
    return shader_.next(v);
  case Op::case_:
    return enter_case(v);
  case Op::continuing:
    return enter_continuing(v);
  case Op::end:
    return leave_construct(v);
  default:
    if (is_jump(op))
      edges_.add_edge(shader_.target_of(v), v);
    return shader_.next(v);
  }
}

void BranchFolder::start_sibling_region() {
  scopes_.leave();
  scopes_.enter();
}

Value BranchFolder::define_params(Value opener) {
  Value v = shader_.next(opener);
  for (; shader_.op(v) == Op::param; v = shader_.next(v))
    scopes_.define(v);
  return v;
}

Value BranchFolder::simplify_params(Value opener) {
  changed_ |= params_.remove_from(opener);
  return define_params(opener);
}

Value BranchFolder::enter_construct(Value construct) {
  const Op op = shader_.op(construct);
  open_.push_back({construct});
  scopes_.enter();
  if (op == Op::if_)
    fold_if(construct);
  else if (op == Op::switch_)
    open_.back().chosen_case = find_chosen_case(construct);
  const Value first = define_params(construct);
  // A loop's params outlive its body, so they have a scope of their own around it.
  if (op == Op::loop) {
    edges_.add_edge(construct, construct);
    scopes_.enter();
  }
  return first;
}

void BranchFolder::fold_if(Value branch) {
  const Value condition = shader_.operand(branch, 0);
  if (shader_.op(condition) != Op::constant)
    return;
  const Value else_label = shader_.next_label(branch);
  const Value end = shader_.end_of(branch);
  if (shader_.get(condition, attr::bits) != 0)
    remove_range(shader_, else_label, end);
  else
    remove_range(shader_, shader_.next(branch), shader_.next(else_label));
  make_block(shader_, branch, end);
  changed_ = true;
}

Value BranchFolder::find_chosen_case(Value construct) const {
  const Value selector = shader_.operand(construct, 0);
  if (shader_.op(selector) != Op::constant)
    return {};
  Value default_case;
  for (Value v = shader_.next(construct); shader_.op(v) != Op::end; v = shader_.next_label(v)) {
    for (const Value label : shader_.operands(v).from(1).first(shader_.get(v, attr::labels))) {
      if (label == selector)
        return v;
    }
    if (shader_.get(v, attr::is_default))
      default_case = v;
  }
  return default_case;
}

Value BranchFolder::enter_case(Value label) {
  OpenConstruct &open = open_.back();
  const bool is_fallen_into = edges_.has_edges(label);
  if (open.chosen_case && open.chosen_case != label && !is_fallen_into) {
    const Value next_label = shader_.next_label(label);
    remove_range(shader_, label, next_label);
    if (open.last_case)
      shader_.set_next_label(open.last_case, next_label);
    changed_ = true;
    return next_label;
  }
  open.last_case = label;
  start_sibling_region();
  edges_.add_edge(label, label);
  return simplify_params(label);
}

Value BranchFolder::enter_continuing(Value label) {
  if (edges_.has_edges(label)) {
    start_sibling_region();
    return simplify_params(label);
  }
  const Value loop = open_.back().construct;
  const Value end = shader_.end_of(loop);
  remove_range(shader_, label, end);
  bind_params(shader_, loop, shader_.arguments(loop));
  make_block(shader_, loop, end);
  scopes_.merge_into_outer();
  changed_ = true;
  return end;
}

// A switch with one case is a block. One that has lost its default case needs another.
void BranchFolder::repair_switch(const OpenConstruct &open, Value end) {
  const Value first = shader_.next(open.construct);
  if (first == open.last_case) {
    bind_params(shader_, first, shader_.arguments(first));
    shader_.remove(first);
    make_block(shader_, open.construct, end);
    changed_ = true;
    return;
  }
  for (Value v = first; v != end; v = shader_.next_label(v)) {
    if (shader_.get(v, attr::is_default))
      return;
  }
  shader_.set(first, attr::is_default, true);
}

bool BranchFolder::is_left_only_at_end(Value block) const {
  const Value end = shader_.end_of(block);
  for (const Value exit : edges_.successors(end)) {
    if (exit != shader_.previous(end))
      return false;
  }
  return true;
}

// Replaces the rest of the region by `unreachable`, and returns the label that ends the region.
Value BranchFolder::cut_off_after(Value end) {
  const Value first = shader_.next(end);
  const Value label = end_of_region(shader_, first);
  if (shader_.op(first) != Op::unreachable) {
    remove_range(shader_, first, label);
    shader_.insert_before(label, shader_.create(Op::unreachable, types::none, {}));
    changed_ = true;
  }
  return label;
}

Value BranchFolder::leave_construct(Value end) {
  const OpenConstruct open = open_.pop_back();
  if (shader_.op(open.construct) == Op::switch_)
    repair_switch(open, end);
  const Op op = shader_.op(open.construct);
  if (op == Op::block && is_left_only_at_end(open.construct)) {
    scopes_.merge_into_outer();
    changed_ = true;
    return dissolve_block(shader_, open.construct);
  }
  scopes_.leave();
  if (op == Op::loop) {
    scopes_.leave();
    changed_ |= params_.remove_from(open.construct);
  }
  if (op != Op::function && !edges_.has_edges(end))
    return cut_off_after(end);
  return simplify_params(end);
}

} // namespace weft::opt
