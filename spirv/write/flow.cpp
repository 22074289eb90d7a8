// Turns the tree of regions into blocks, branches and phis, and makes none that is not needed.
#include "spirv/write/writer.h"

#include "lower/control_flow/legalize_exits.h"
#include "support/fail.h"

namespace weft::spirv::write {

namespace {

// Flatten and Unroll are both 1, and DontFlatten and DontUnroll both 2, as in Hint.
uint32_t control_mask(const Shader &shader, Value construct) {
  return word(shader.get(construct, attr::hint));
}

bool exits(const Shader &shader, Value v, Value construct) {
  return shader.op(v) == Op::exit && shader.operand(v, 0) == construct;
}

// The words of a loop header's phi: opcode, type, id, and a value and a block for each way in.
constexpr uint32_t header_phi_words = 7;

} // namespace

void Writer::begin_block(Id label) {
  emit_void(spv::OpLabel, {label});
  block_ = label;
  in_merge_block_ = false;
}

Id Writer::label_of(Value target) {
  if (targets_[target].label == 0)
    targets_[target].label = module_.new_id();
  return targets_[target].label;
}

void Writer::note_arguments(Value target, Operands arguments) {
  Value param = target;
  for (const Value argument : arguments)
    note_choice(param = shader_.next(param), argument);
}

Id Writer::add_edge(Value target, Operands arguments) {
  edges_.push_back({block_, arguments_.size(), targets_[target].last_edge});
  targets_[target].last_edge = edges_.size();
  for (const Value argument : arguments)
    arguments_.push_back(id(argument));
  note_arguments(target, arguments);
  return label_of(target);
}

Id Writer::add_edge(Value jump) {
  if (shader_.op(jump) != Op::repeat)
    return add_edge(shader_.target_of(jump), shader_.arguments(jump));
  note_arguments(shader_.target_of(jump), shader_.arguments(jump));
  add_back_edge(frames_.back(), ids(shader_.arguments(jump)));
  return frames_.back().header;
}

// Without `arguments` the edge is never taken, and the phis keep their first values.
void Writer::add_back_edge(const Frame &loop, const Vec<Id> &arguments) {
  uint32_t *phi = module_.words(Section::code).data() + loop.first_phi;
  for (uint32_t i = 0; i < shader_.operands(loop.construct).size(); ++i) {
    phi[5] = arguments.empty() ? phi[3] : arguments[i];
    phi[6] = block_;
    phi += header_phi_words;
  }
}

void Writer::check_mergeable(Type type) {
  types_.compute_with(type);
  if (type.is(Kind::acceleration_structure))
    unsupported("SPIR-V cannot choose between acceleration structures");
  if (type.is_pointer() && type.storage() != Storage::physical)
    need_variable_pointers(type);
}

// A param that gets one value on every edge is that value.
void Writer::write_phis(Value target) {
  Vec<Id> sources(context_);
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
      check_mergeable(shader_.type(param));
      define(param, spv::OpPhi, sources);
    } else {
      ids_[param] = sources[0];
    }
    ++index;
  }
}

void Writer::enter(Value target) {
  begin_block(label_of(target));
  write_phis(target);
}

// A loop's header holds the start of its body, up to the first branch.
void Writer::write_loop_merge() {
  if (open_header_ == 0)
    return;
  Frame &loop = frames_[std::exchange(open_header_, 0) - 1];
  loop.continue_at = module_.words(Section::code).size() + 2;
  emit_void(spv::OpLoopMerge,
            {label_of(shader_.end_of(loop.construct)), label_of(shader_.next_label(loop.construct)),
             control_mask(shader_, loop.construct)});
}

void Writer::branch(spv::Op opcode, WordList operands) {
  write_loop_merge();
  emit_void(opcode, operands);
  block_ = 0;
}

// For a terminator that cannot follow OpLoopMerge, or has a merge instruction of its own.
void Writer::leave_loop_header() {
  if (open_header_ == 0)
    return;
  const Id body = module_.new_id();
  branch(spv::OpBranch, {body});
  begin_block(body);
}

// A break or a continue may be one side of a conditional branch that has no merge block.
bool Writer::leaves_at_once(Value arm) const {
  const Op op = shader_.op(arm);
  return op == Op::continue_ || op == Op::repeat ||
         (op == Op::exit && shader_.op(shader_.operand(arm, 0)) != Op::if_);
}

Value Writer::write_if(Value v) {
  const Value condition = shader_.operand(v, 0);
  const std::optional<ConditionalJump> fork = as_conditional_jump(shader_, v);
  // The end of a flat `if` is no block, so it cannot be a target.
  if (fork && leaves_at_once(fork->if_true) && leaves_at_once(fork->if_false)) {
    branch(spv::OpBranchConditional,
           {id(condition), add_edge(fork->if_true), add_edge(fork->if_false)});
    return fork->last;
  }
  const Value if_true = shader_.next(v);
  const Value if_false = shader_.next(shader_.next_label(v));
  const bool true_leaves = leaves_at_once(if_true);
  if (!true_leaves && !leaves_at_once(if_false)) {
    write_selection(v);
    return v;
  }
  const Id away = add_edge(true_leaves ? if_true : if_false);
  const Id onward = module_.new_id();
  branch(spv::OpBranchConditional,
         {id(condition), true_leaves ? away : onward, true_leaves ? onward : away});
  begin_block(onward);
  frames_.push_back({.construct = v, .flat = true});
  return true_leaves ? shader_.next_label(v) : v;
}

// An empty arm is an edge straight to the merge block. A phi could not tell two of them apart.
void Writer::write_selection(Value v) {
  leave_loop_header();
  const Value else_label = shader_.next_label(v);
  const Value if_true = shader_.next(v);
  const Value if_false = shader_.next(else_label);
  const bool skips_false = exits(shader_, if_false, v);
  const bool skips_true = !skips_false && exits(shader_, if_true, v);
  const Id on_true = skips_true ? add_edge(if_true) : module_.new_id();
  const Id on_false = skips_false ? add_edge(if_false) : add_edge(else_label, {nullptr, 0, 0});
  const Id condition = id(shader_.operand(v, 0));
  emit_void(spv::OpSelectionMerge, {label_of(shader_.end_of(v)), control_mask(shader_, v)});
  branch(spv::OpBranchConditional, {condition, on_true, on_false});
  frames_.push_back({v});
  if (!skips_true)
    begin_block(on_true);
}

void Writer::write_switch(Value v) {
  leave_loop_header();
  const Value end = shader_.end_of(v);
  const Type type = shader_.type(shader_.operand(v, 0));
  types_.compute_with(type);
  Vec<Id> operands(context_, 2);
  operands[0] = id(shader_.operand(v, 0));
  bool goes_to_end = false;
  for (Value label = shader_.next(v); label != end; label = shader_.next_label(label)) {
    const Value first = shader_.next(label);
    const bool skipped = exits(shader_, first, v) &&
                         shader_.op(shader_.previous(label)) != Op::fallthrough &&
                         (!goes_to_end || shader_.arguments(first).empty());
    const Id target = !skipped                           ? add_edge(label, shader_.arguments(label))
                      : std::exchange(goes_to_end, true) ? label_of(end)
                                                         : add_edge(first);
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
  emit_void(spv::OpSelectionMerge, {label_of(end), control_mask(shader_, v)});
  branch(spv::OpSwitch, operands);
  frames_.push_back({v});
}

// A switch with only a default is the one construct besides a loop that can be left from any depth.
void Writer::write_block(Value v) {
  leave_loop_header();
  const Id body = module_.new_id();
  emit_void(spv::OpSelectionMerge, {label_of(shader_.end_of(v)), spv::SelectionControlMaskNone});
  branch(spv::OpSwitch, {types_.u32(0), body});
  frames_.push_back({v});
  begin_block(body);
}

void Writer::write_loop(Value v) {
  const Vec<Id> arguments = ids(shader_.arguments(v));
  note_arguments(v, shader_.arguments(v));
  const Id from = block_;
  const Id header = module_.new_id();
  branch(spv::OpBranch, {header});
  begin_block(header);
  frames_.push_back(
      {.construct = v, .header = header, .first_phi = module_.words(Section::code).size()});
  open_header_ = frames_.size();
  uint32_t index = 0;
  for (const Value param : shader_.params(v)) {
    check_mergeable(shader_.type(param));
    define(param, spv::OpPhi, {arguments[index++], from, 0, 0});
  }
}

// Where the end of the body is the only way to continue, its last block is the continue target.
// That cannot be a merge block, and is the header only if the whole loop is that one block.
bool Writer::can_continue_in_place(Value jump) const {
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
  const std::optional<ConditionalJump> fork = as_conditional_jump(shader_, v);
  return fork && leaves_at_once(fork->if_true) && leaves_at_once(fork->if_false);
}

void Writer::write_jump(Value v) {
  const Frame &frame = frames_.back();
  const bool in_place = can_continue_in_place(v);
  if (!in_place && !(frame.flat && exits(shader_, v, frame.construct)))
    return branch(spv::OpBranch, {add_edge(v)});
  const Value target = shader_.target_of(v);
  note_arguments(target, shader_.arguments(v));
  Value param = shader_.next(target);
  for (const Value argument : shader_.arguments(v)) {
    const Id value = id(argument);
    ids_[param] = value;
    param = shader_.next(param);
  }
  if (in_place) {
    targets_[target].label = block_;
    if (frame.continue_at != 0)
      module_.words(Section::code)[frame.continue_at] = block_;
  }
}

void Writer::write_continuing(Value v) {
  if (block_ != 0)
    return;
  if (targets_[v].last_edge != 0)
    return enter(v);
  // A continue target that nothing reaches still has to branch back.
  begin_block(label_of(v));
  add_back_edge(frames_.back(), Vec<Id>(context_));
  branch(spv::OpBranch, {frames_.back().header});
}

void Writer::write_end(Value v) {
  const Frame frame = frames_.pop_back();
  if (shader_.op(frame.construct) == Op::function)
    return emit_void(spv::OpFunctionEnd, {});
  if (frame.flat)
    return;
  if (targets_[v].last_edge == 0) {
    begin_block(label_of(v));
    return branch(spv::OpUnreachable, {});
  }
  enter(v);
  in_merge_block_ = true;
}

void Writer::write_stop(Value v) {
  leave_loop_header();
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  if (op == Op::return_)
    return branch(operands.empty() ? spv::OpReturn : spv::OpReturnValue, ids(operands));
  if (op == Op::abort) {
    const Type message = shader_.pointee(shader_.type(operands[0]));
    const Id value = emit(spv::OpLoad, pointee_type(operands[0]), {id(operands[0])});
    types_.compute_with(message);
    return branch(spv::OpAbortKHR, {types_.type(message), value});
  }
  if (op == Op::emit_mesh_tasks) {
    Vec<Id> list(context_);
    for (const Value operand : operands)
      list.push_back(as_unsigned(operand));
    return branch(spv::OpEmitMeshTasksEXT, list);
  }
  if (shader_.has(Mode::nv_ray_tracing) &&
      (op == Op::ignore_intersection || op == Op::terminate_ray)) {
    emit_void(op == Op::terminate_ray ? spv::OpTerminateRayNV : spv::OpIgnoreIntersectionNV, {});
    return branch(shader_.type(frames_[0].construct) ? spv::OpUnreachable : spv::OpReturn, {});
  }
  branch(opcode_of(op).opcode, {});
}

Value Writer::write_structure(Value v) {
  const Op op = shader_.op(v);
  if (block_ == 0 && op != Op::function && !shader_.is(v, Trait::label))
    return shader_.is(v, Trait::opens) ? shader_.end_of(v) : v;
  switch (op) {
  case Op::function:
    frames_.push_back({v});
    begin_function(v);
    break;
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
    if (targets_[v].last_edge == 0) // its jump has been written with the header's branch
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
      write_stop(v);
  }
  return v;
}

} // namespace weft::spirv::write
