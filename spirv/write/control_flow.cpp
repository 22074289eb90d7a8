// Writes blocks, branches and phis in one walk, and omits those that are not needed.
//
// Each branch is recorded as an edge of its target, together with its arguments. When the walk
// reaches the target, all its edges are known, and its params become phis. Only the phis of a
// loop's header come before one of their edges, and those are patched when the back edge is
// written.
#include "spirv/write/control_flow.h"

#include "lower/control_flow/legalize_exits.h"
#include "spirv/write/opcodes.h"

namespace weft::spirv::write {

namespace {

// Hint has the values of SPIR-V's masks: Flatten and Unroll are 1, DontFlatten and DontUnroll 2.
uint32_t control_mask(const Shader &shader, Value construct) {
  return word(shader.get(construct, attr::hint));
}

bool exits(const Shader &shader, Value v, Value construct) {
  return shader.op(v) == Op::exit && shader.operand(v, 0) == construct;
}

// A loop header's phi is an opcode, a type, an id, and a value and a block for each of two edges.
constexpr uint32_t header_phi_words = 7;

} // namespace

ControlFlow::ControlFlow(const Shader &shader, Types &types, Code &code, Values &values,
                         Pointers &pointers)
    : shader_(shader), types_(types), code_(code), values_(values), pointers_(pointers),
      targets_(shader), edges_(shader.context()), arguments_(shader.context()),
      frames_(shader.context()) {}

void ControlFlow::begin_function(Value function) {
  frames_.push_back({function});
  begin_block(code_.new_label());
}

void ControlFlow::begin_block(Id label) {
  code_.begin_block(label);
  in_merge_block_ = false;
}

void ControlFlow::branch(spv::Op opcode, WordList operands) {
  write_loop_merge();
  code_.end_block(opcode, operands);
}

Id ControlFlow::label_of(Value target) {
  if (targets_[target].label == 0)
    targets_[target].label = code_.new_label();
  return targets_[target].label;
}

void ControlFlow::record_pointer_arguments(Value target, Operands arguments) {
  Value param = target;
  for (const Value argument : arguments)
    pointers_.record_source(param = shader_.next(param), argument);
}

Id ControlFlow::add_edge(Value target, Operands arguments) {
  edges_.push_back({code_.block(), arguments_.size(), targets_[target].last_edge});
  targets_[target].last_edge = edges_.size();
  for (const Value argument : arguments)
    arguments_.push_back(values_.id(argument));
  record_pointer_arguments(target, arguments);
  return label_of(target);
}

Id ControlFlow::add_edge(Value jump) {
  if (shader_.op(jump) != Op::repeat)
    return add_edge(shader_.target_of(jump), shader_.arguments(jump));
  record_pointer_arguments(shader_.target_of(jump), shader_.arguments(jump));
  add_back_edge(frames_.back(), values_.ids(shader_.arguments(jump)));
  return frames_.back().header;
}

// Fills in the second value and block of each phi in the loop's header.
void ControlFlow::add_back_edge(const Frame &loop, std::span<const Id> arguments) {
  for (uint32_t i = 0; i < shader_.operands(loop.construct).size(); ++i) {
    const uint32_t phi_end = loop.first_phi + (i + 1) * header_phi_words;
    code_.patch(phi_end - 2, arguments[i]);
    code_.patch(phi_end - 1, code_.block());
  }
}

// A param that gets the same value on every edge needs no phi.
void ControlFlow::write_phis(Value target) {
  Vec<Id> sources(shader_.context());
  uint32_t index = 0;
  for (const Value param : shader_.params(target)) {
    sources.clear();
    bool differ = false;
    for (uint32_t edge = targets_[target].last_edge; edge != 0; edge = edges_[edge - 1].previous) {
      const Id value = arguments_[edges_[edge - 1].first_argument + index];
      sources.append(WordList{value, edges_[edge - 1].from});
      differ |= value != sources[0];
    }
    if (differ) {
      types_.require_selectable(shader_.type(param));
      values_.define(param, spv::OpPhi, sources);
    } else {
      values_.bind(param, sources[0]);
    }
    ++index;
  }
}

void ControlFlow::enter(Value target) {
  begin_block(label_of(target));
  write_phis(target);
}

// A loop's header also holds the start of its body, so OpLoopMerge waits for the first branch.
void ControlFlow::write_loop_merge() {
  if (open_header_ == 0)
    return;
  Frame &loop = frames_[std::exchange(open_header_, 0) - 1];
  loop.continue_operand = code_.position() + 2;
  code_.emit_void(spv::OpLoopMerge, {label_of(shader_.end_of(loop.construct)),
                                     label_of(shader_.next_label(loop.construct)),
                                     control_mask(shader_, loop.construct)});
}

// Ends the loop's header early, for a terminator that cannot follow OpLoopMerge or that has a merge
// instruction of its own.
void ControlFlow::leave_loop_header() {
  if (open_header_ == 0)
    return;
  const Id body = code_.new_label();
  branch(spv::OpBranch, {body});
  begin_block(body);
}

// A break or a continue may be one side of a conditional branch that has no merge block.
bool ControlFlow::is_break_or_continue(Value arm) const {
  const Op op = shader_.op(arm);
  return op == Op::continue_ || op == Op::repeat ||
         (op == Op::exit && shader_.op(shader_.operand(arm, 0)) != Op::if_);
}

Value ControlFlow::write_if(Value v) {
  const Value condition = shader_.operand(v, 0);
  const std::optional<ConditionalJump> jump = as_conditional_jump(shader_, v);
  // An `if` without a merge block cannot be a target, so neither jump may exit an `if`.
  if (jump && is_break_or_continue(jump->if_true) && is_break_or_continue(jump->if_false)) {
    branch(spv::OpBranchConditional,
           {values_.id(condition), add_edge(jump->if_true), add_edge(jump->if_false)});
    return jump->last;
  }
  const Value if_true = shader_.next(v);
  const Value if_false = shader_.next(shader_.next_label(v));
  const bool true_leaves = is_break_or_continue(if_true);
  if (!true_leaves && !is_break_or_continue(if_false)) {
    write_selection(v);
    return v;
  }
  const Id leaving = add_edge(true_leaves ? if_true : if_false);
  const Id staying = code_.new_label();
  branch(spv::OpBranchConditional,
         {values_.id(condition), true_leaves ? leaving : staying, true_leaves ? staying : leaving});
  begin_block(staying);
  frames_.push_back({.construct = v, .has_no_merge = true});
  return true_leaves ? shader_.next_label(v) : v;
}

// An empty arm is omitted: the header branches straight to the merge block. If both are empty, one
// keeps its block, since a phi needs a different predecessor for each value.
void ControlFlow::write_selection(Value v) {
  leave_loop_header();
  const Value else_label = shader_.next_label(v);
  const Value if_true = shader_.next(v);
  const Value if_false = shader_.next(else_label);
  const bool omits_false = exits(shader_, if_false, v);
  const bool omits_true = !omits_false && exits(shader_, if_true, v);
  const Id on_true = omits_true ? add_edge(if_true) : code_.new_label();
  const Id on_false = omits_false ? add_edge(if_false) : add_edge(else_label, {nullptr, 0, 0});
  const Id condition = values_.id(shader_.operand(v, 0));
  code_.emit_void(spv::OpSelectionMerge, {label_of(shader_.end_of(v)), control_mask(shader_, v)});
  branch(spv::OpBranchConditional, {condition, on_true, on_false});
  frames_.push_back({v});
  if (!omits_true)
    begin_block(on_true);
}

// An empty case is omitted like an empty arm, and for the same reason only one of them may pass
// arguments.
void ControlFlow::write_switch(Value v) {
  leave_loop_header();
  const Value end = shader_.end_of(v);
  const Type type = shader_.type(shader_.operand(v, 0));
  types_.require_arithmetic(type);
  Vec<Id> operands(shader_.context(), 2);
  operands[0] = values_.id(shader_.operand(v, 0));
  bool has_edge_to_end = false;
  for (Value label = shader_.next(v); label != end; label = shader_.next_label(label)) {
    const Value first = shader_.next(label);
    const bool omitted = exits(shader_, first, v) &&
                         shader_.op(shader_.previous(label)) != Op::fallthrough &&
                         (!has_edge_to_end || shader_.arguments(first).empty());
    Id target = 0;
    if (!omitted)
      target = add_edge(label, shader_.arguments(label));
    else
      target = has_edge_to_end ? label_of(end) : add_edge(first);
    has_edge_to_end |= omitted;
    if (shader_.get(label, attr::is_default))
      operands[1] = target;
    for (const Value constant :
         shader_.operands(label).from(1).first(shader_.get(label, attr::labels))) {
      const uint64_t bits = literal_bits(type, shader_.attrs(constant).bits);
      operands.push_back(static_cast<uint32_t>(bits));
      if (type.width() == 64)
        operands.push_back(static_cast<uint32_t>(bits >> 32));
      operands.push_back(target);
    }
  }
  code_.emit_void(spv::OpSelectionMerge, {label_of(end), control_mask(shader_, v)});
  branch(spv::OpSwitch, operands);
  frames_.push_back({v});
}

// A switch with only a default is the one construct besides a loop that can be left from any depth.
void ControlFlow::write_block(Value v) {
  leave_loop_header();
  const Id body = code_.new_label();
  code_.emit_void(spv::OpSelectionMerge,
                  {label_of(shader_.end_of(v)), spv::SelectionControlMaskNone});
  branch(spv::OpSwitch, {types_.u32(0), body});
  frames_.push_back({v});
  begin_block(body);
}

void ControlFlow::write_loop(Value v) {
  const Vec<Id> arguments = values_.ids(shader_.arguments(v));
  record_pointer_arguments(v, shader_.arguments(v));
  const Id from = code_.block();
  const Id header = code_.new_label();
  branch(spv::OpBranch, {header});
  begin_block(header);
  frames_.push_back({.construct = v,
                     .header = header,
                     .first_argument = arguments_.size(),
                     .first_phi = code_.position()});
  arguments_.append(arguments);
  open_header_ = frames_.size();
  uint32_t index = 0;
  for (const Value param : shader_.params(v)) {
    types_.require_selectable(shader_.type(param));
    values_.define(param, spv::OpPhi, {arguments[index++], from, 0, 0});
  }
}

// If a loop's only `continue` ends its body, the body's last block can be the continue target. A
// merge block cannot, and the header can only if the whole loop is that one block.
bool ControlFlow::can_continue_in_place(Value jump) const {
  const Value label = shader_.next(jump);
  if (shader_.op(jump) != Op::continue_ || label != shader_.target_of(jump) || in_merge_block_ ||
      targets_[label].last_edge != 0)
    return false;
  if (open_header_ == 0)
    return true;
  Value v = shader_.after_params(label);
  while (!shader_.is(v, Trait::structure))
    v = shader_.next(v);
  if (shader_.op(v) != Op::if_)
    return shader_.op(v) == Op::repeat;
  const std::optional<ConditionalJump> latch = as_conditional_jump(shader_, v);
  return latch && is_break_or_continue(latch->if_true) && is_break_or_continue(latch->if_false);
}

// A jump needs no branch if the code of its target follows in the current block. Its arguments then
// stand for the params.
void ControlFlow::write_jump(Value v) {
  const Frame &frame = frames_.back();
  const bool in_place = can_continue_in_place(v);
  if (!in_place && !(frame.has_no_merge && exits(shader_, v, frame.construct)))
    return branch(spv::OpBranch, {add_edge(v)});
  const Value target = shader_.target_of(v);
  record_pointer_arguments(target, shader_.arguments(v));
  Value param = shader_.next(target);
  for (const Value argument : shader_.arguments(v)) {
    values_.bind(param, values_.id(argument));
    param = shader_.next(param);
  }
  if (in_place) {
    targets_[target].label = code_.block();
    if (frame.continue_operand != 0)
      code_.patch(frame.continue_operand, code_.block());
  }
}

void ControlFlow::write_continuing(Value v) {
  if (code_.block() != 0) // the body has continued in place
    return;
  if (targets_[v].last_edge != 0)
    return enter(v);
  // An unreachable continue target must still branch back. It passes the initial values.
  begin_block(label_of(v));
  add_back_edge(frames_.back(), arguments_.from(frames_.back().first_argument));
  branch(spv::OpBranch, {frames_.back().header});
}

void ControlFlow::write_end(Value v) {
  const Frame frame = frames_.pop_back();
  if (shader_.op(frame.construct) == Op::function)
    return code_.emit_void(spv::OpFunctionEnd, {});
  if (frame.has_no_merge)
    return;
  if (targets_[v].last_edge == 0) {
    begin_block(label_of(v));
    return branch(spv::OpUnreachable, {});
  }
  enter(v);
  in_merge_block_ = true;
}

// A terminator that leaves the function or ends the invocation.
void ControlFlow::write_terminator(Value v) {
  leave_loop_header();
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  if (op == Op::return_)
    return branch(operands.empty() ? spv::OpReturn : spv::OpReturnValue, values_.ids(operands));
  if (op == Op::abort) {
    const Type message = shader_.pointee(shader_.type(operands[0]));
    const Id value =
        code_.emit(spv::OpLoad, pointers_.pointee_type(operands[0]), {values_.id(operands[0])});
    types_.require_arithmetic(message);
    return branch(spv::OpAbortKHR, {types_.type(message), value});
  }
  if (op == Op::emit_mesh_tasks) {
    Vec<Id> list(shader_.context());
    for (const Value operand : operands)
      list.push_back(values_.as_unsigned(operand));
    return branch(spv::OpEmitMeshTasksEXT, list);
  }
  if (shader_.has(Mode::nv_ray_tracing) &&
      (op == Op::ignore_intersection || op == Op::terminate_ray)) {
    code_.emit_void(op == Op::terminate_ray ? spv::OpTerminateRayNV : spv::OpIgnoreIntersectionNV,
                    {});
    return branch(shader_.type(frames_[0].construct) ? spv::OpUnreachable : spv::OpReturn, {});
  }
  branch(opcode_of(op).opcode, {});
}

Value ControlFlow::write(Value v) {
  const Op op = shader_.op(v);
  if (code_.block() == 0 && !shader_.is(v, Trait::label)) // unreachable code is skipped
    return shader_.is(v, Trait::opens) ? shader_.end_of(v) : v;
  switch (op) {
  case Op::if_:
    return write_if(v);
  case Op::switch_:
    write_switch(v);
    break;
  case Op::block:
    write_block(v);
    break;
  case Op::loop:
    write_loop(v);
    break;
  case Op::else_:
  case Op::case_:
    if (targets_[v].last_edge == 0) // an omitted arm or case
      return shader_.previous(shader_.next_label(v));
    enter(v);
    break;
  case Op::continuing:
    write_continuing(v);
    break;
  case Op::end:
    write_end(v);
    break;
  case Op::param:
    break;
  default:
    if (shader_.is(v, Trait::jump))
      write_jump(v);
    else
      write_terminator(v);
  }
  return v;
}

} // namespace weft::spirv::write
