// Legalizes exits in three steps, each linear in the size of the shader: switches become ifs, where
// the policy has none; blocks are put where a jump needs one and taken out where none does; and the
// jumps that are still too long are made one construct at a time.
#include "lower/control_flow/legalize_exits.h"

#include "ir/internals.h"
#include "support/fail.h"

#include <weft/builder.h>

#include <algorithm>

namespace weft {

namespace {

void retarget(Shader &shader, Value jump, Op op, Value construct) {
  shader.set_op(jump, op);
  shader.set_operand(jump, 0, construct);
}

void append(Vec<Value> &list, Operands operands) {
  for (const Value operand : operands)
    list.push_back(operand);
}

void move_params(Shader &shader, Value opener, Value position) {
  const Value last = shader.previous(shader.after_params(opener));
  if (last != opener)
    shader.move_before(position, shader.next(opener), last);
}

// New params like those of `opener`.
Vec<Value> copy_params(Builder &b, Value opener) {
  Vec<Value> copies(b.shader().context());
  for (const Value param : b.shader().params(opener))
    copies.push_back(param);
  for (Value &param : copies)
    param = b.param(b.shader().type(param), b.shader().attrs(param));
  return copies;
}

// Each case but the last becomes an `if` in one block, so the nesting does not grow with their
// number. An `if` gives the next case its arguments, and says whether it fell into it.
//
//   switch s                     block
//   case 1: A; fallthrough         if s == 1 { A; exit if(true) } else { exit if(false) } -> fell
//   case 2: B; exit switch         if fell || s == 2 { B; exit block }
//   default: C; exit switch        C; exit block
class SwitchRemover {
public:
  explicit SwitchRemover(Shader &shader)
      : shader_(shader), b_(shader), falls_(shader), list_(shader.context()) {}

  void run() {
    Vec<Value> switches(shader_.context());
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::switch_)
        switches.push_back(v);
      if (shader_.op(v) != Op::fallthrough)
        continue;
      falls_[shader_.operand(v, 0)] = true;
      list_.clear();
      append(list_, shader_.operands(v));
      list_.push_back(b_.boolean(true));
      shader_.set_operands(v, list_);
      shader_.set_op(v, Op::exit); // its case is about to be replaced by an `if`
    }
    for (const Value v : switches)
      rewrite(v);
  }

private:
  Value either(Value a, Value b) { return a && b ? b_.alu(Op::bor, {a, b}) : a ? a : b; }

  Value matches(Value selector, Value label) {
    Value any;
    for (const Value constant :
         shader_.operands(label).from(1).first(shader_.get(label, attr::labels)))
      any = either(any, b_.alu(Op::ieq, {selector, constant}));
    return any;
  }

  void rewrite(Value owner) {
    const Value selector = shader_.operand(owner, 0);
    const Value end = shader_.end_of(owner);
    b_.before(owner);
    Vec<Value> conditions(shader_.context());
    Value any_other;
    bool default_is_tested = false;
    for (Value label = shader_.next(owner); label != end; label = shader_.next_label(label)) {
      const bool is_default = shader_.get(label, attr::is_default);
      const bool is_last = shader_.next_label(label) == end;
      default_is_tested |= is_default && !is_last;
      conditions.push_back(
          is_default || (is_last && !default_is_tested) ? Value{} : matches(selector, label));
    }
    if (default_is_tested) {
      for (const Value condition : conditions)
        any_other = either(any_other, condition);
    }

    Value label = shader_.next(owner);
    take_arguments(label);
    Value fell;
    for (uint32_t i = 0; i + 1 < conditions.size(); ++i) {
      const Value next = shader_.next_label(label);
      b_.before(label);
      const Value selected = conditions[i] ? conditions[i] : b_.alu(Op::bnot, {any_other});
      fell = rewrite_case(label, either(fell, selected));
      label = next;
    }
    shader_.remove(label);
    shader_.set_op(owner, Op::block);
    shader_.set_operands(owner, {});
    shader_.set_attrs(owner, {});
  }

  // For a case that nothing falls into.
  void take_arguments(Value label) {
    for (const Value argument : shader_.arguments(label))
      shader_.replace(shader_.next(label), argument);
  }

  // Returns whether it fell through, if it can.
  Value rewrite_case(Value label, Value condition) {
    const Value next = shader_.next_label(label);
    const bool falls = falls_[label];
    const Value branch = b_.begin_if(condition);
    shader_.replace(label, branch);
    list_.clear();
    if (falls) {
      append(list_, shader_.arguments(next));
      list_.push_back(b_.boolean(false));
    } else {
      take_arguments(next);
    }
    b_.before(next);
    b_.begin_else(branch);
    b_.exit(branch, list_);
    b_.end(branch);
    move_params(shader_, next, next);
    return falls ? b_.param(types::boolean) : Value{};
  }

  Shader &shader_;
  Builder b_;
  ValueMap<bool> falls_;
  Vec<Value> list_;
};

// Leaves only jumps whose target is a loop, a switch or a block, or the region that they end.
class BlockPlacer {
public:
  BlockPlacer(Shader &shader, ExitPolicy policy)
      : shader_(shader), b_(shader), policy_(policy), facts_(shader), constructs_(shader.context()),
        jumps_(shader.context()) {}

  void run() {
    survey();
    for (const Value v : constructs_)
      reshape(v);
    for (const Value jump : jumps_)
      redirect(jump);
    for (const Value v : constructs_) {
      if (const Value added = facts_[v].block)
        finish_block(added);
      if (shader_.op(v) == Op::block)
        finish_block(v);
    }
  }

private:
  struct Facts {
    Value block;     // takes the jumps that this construct or case cannot
    bool left_early; // an exit or a fallthrough names it from a nested construct
    bool continued_early;
    bool irregular; // of a loop: its continuing region has to move into its body
  };
  struct Region {
    Value owner; // the construct, or the case
    Value continuing_of;
  };

  void survey() {
    Vec<Region> open(shader_.context());
    for (Value v = shader_.first(); v; v = shader_.next(v)) {
      const Op op = shader_.op(v);
      if (!shader_.is(v, Trait::structure) || op == Op::param || op == Op::else_)
        continue;
      const Region region = open.empty() ? Region{} : open.back();
      if (const std::optional<Fork> latch = as_latch(v, region)) {
        jumps_.append({{latch->if_true, latch->if_false}});
        v = latch->last;
      } else if (shader_.is(v, Trait::opens)) {
        if (op == Op::loop && region.continuing_of)
          facts_[region.continuing_of].irregular = true;
        constructs_.push_back(v);
        open.push_back({v, op == Op::loop ? Value{} : region.continuing_of});
      } else if (op == Op::case_) {
        constructs_.push_back(v);
        open.back().owner = v;
      } else if (op == Op::continuing) {
        open.back().continuing_of = region.owner;
      } else if (op == Op::end) {
        open.pop_back();
      } else {
        survey_terminator(v, region);
      }
    }
  }

  std::optional<Fork> as_latch(Value v, const Region &region) const {
    if (policy_ != ExitPolicy::spirv || shader_.op(v) != Op::if_ ||
        region.owner != region.continuing_of)
      return std::nullopt;
    const std::optional<Fork> fork = as_fork(shader_, v);
    if (!fork || shader_.operand(fork->if_true, 0) != region.owner ||
        shader_.operand(fork->if_false, 0) != region.owner)
      return std::nullopt;
    const bool has_dead_jump = shader_.is(fork->last, Trait::jump) && fork->last != fork->if_true &&
                               fork->last != fork->if_false;
    return has_dead_jump ? std::nullopt : fork;
  }

  void survey_terminator(Value v, const Region &region) {
    const Op op = shader_.op(v);
    bool regular = false;
    if (shader_.is(v, Trait::jump)) {
      jumps_.push_back(v);
      const Value named = shader_.operand(v, 0);
      const bool direct = named == region.owner || (shader_.op(region.owner) == Op::case_ &&
                                                    named == shader_.construct_of(region.owner));
      if (!direct && op != Op::repeat)
        (op == Op::continue_ ? facts_[named].continued_early : facts_[named].left_early) = true;
      regular = direct && (named != region.continuing_of || op == Op::repeat);
    }
    if (!regular && region.continuing_of)
      facts_[region.continuing_of].irregular = true;
  }

  void reshape(Value v) {
    const Facts facts = facts_[v];
    const Op op = shader_.op(v);
    Value block;
    if (op == Op::if_ && facts.left_early)
      block = wrap_if(v);
    else if (op == Op::case_ && facts.left_early)
      block = wrap_case(v);
    else if (op == Op::loop && facts.irregular)
      block = fold_continuing(v);
    else
      return;
    facts_[v].block = block;
    facts_[block].left_early = op != Op::loop || facts.continued_early;
  }

  // if ... end -> results      block { if ... end; unreachable } -> results
  Value wrap_if(Value branch) {
    b_.before(branch);
    const Value block = b_.begin_block();
    b_.before(shader_.next(shader_.end_of(branch)));
    b_.emit(Op::unreachable, {});
    b_.end(block);
    return block;
  }

  // case: A      case: block { A } -> arguments; fallthrough(arguments)
  Value wrap_case(Value label) {
    const Value next = shader_.next_label(label);
    b_.after(label);
    const Value block = b_.begin_block();
    b_.before(next);
    b_.end(block);
    b_.jump(Op::fallthrough, label, copy_params(b_, next));
    return block;
  }

  // loop { A } continuing { B }      loop { block { A } B } continuing { repeat }
  Value fold_continuing(Value loop) {
    const Value label = shader_.next_label(loop);
    b_.after(loop);
    const Value block = b_.begin_block();
    b_.before(label);
    b_.end(block);
    ShaderInternals::unlink(shader_, label);
    b_.before(shader_.end_of(loop));
    b_.place(label);
    b_.jump(Op::repeat, loop, copy_params(b_, loop));
    return block;
  }

  void redirect(Value jump) {
    const Value named = shader_.operand(jump, 0);
    const Value block = facts_[named].block;
    const Op op = shader_.op(jump);
    if (!block || (op == Op::exit && shader_.op(named) == Op::loop))
      return;
    if (op == Op::repeat)
      shader_.set_op(jump, Op::continue_);
    else
      retarget(shader_, jump, Op::exit, block);
  }

  void finish_block(Value block) {
    const Value end = shader_.end_of(block);
    const Value last = shader_.previous(end);
    if (!facts_[block].left_early && shader_.op(last) == Op::exit &&
        shader_.operand(last, 0) == block) {
      for (const Value argument : shader_.arguments(last))
        shader_.replace(shader_.next(end), argument);
      for (const Value v : {block, last, end})
        shader_.remove(v);
    } else if (policy_ == ExitPolicy::if_and_loop) { // a loop that never continues
      shader_.set_op(block, Op::loop);
      b_.before(end);
      const Value label = b_.emit(Op::continuing, {});
      set_link(shader_, label, end);
      set_link(shader_, block, label);
      b_.jump(Op::repeat, block);
    }
  }

  Shader &shader_;
  Builder b_;
  ExitPolicy policy_;
  ValueMap<Facts> facts_;
  Vec<Value> constructs_; // and cases
  Vec<Value> jumps_;
};

// A jump that cannot reach its target leaves the innermost loop, switch or block instead. That
// construct gains a result, the code of the target (0 for its own exits), which is tested after it:
//
//   loop { loop { exit outer } }      loop { loop { exit inner(1) } -> code
//                                            if code != 0 { exit outer } }
//
// Only the targets that have come within reach are told apart there. The others go on together.
class JumpRouter {
public:
  explicit JumpRouter(Shader &shader)
      : shader_(shader), b_(shader), open_(shader.context()), depth_(shader), first_local_(shader),
        exits_(shader.context()), locals_(shader.context()), list_(shader.context()) {}

  void run() {
    Value next;
    for (Value v = shader_.first(); v; v = next) {
      const Op op = shader_.op(v);
      next = shader_.after_params(v); // beyond all that close() adds
      if (op == Op::loop || op == Op::switch_ || op == Op::block)
        open(v);
      else if (op == Op::end && !open_.empty() && open_.back().construct == shader_[v].link)
        close(v);
      else if (op == Op::continue_ || (op == Op::exit && depth_[shader_.operand(v, 0)] != 0))
        visit_jump(v);
    }
  }

private:
  // A construct that a jump can leave from any depth. Depths count from 1.
  struct Open {
    Value construct;
    uint32_t loop_depth;          // of the innermost loop, which may be this one; 0 if none
    uint32_t last_exit = 0;       // in exits_, from 1
    uint32_t outermost = ~0U;     // the least depth of a target that is routed through its end
    uint32_t last_routed[2] = {}; // when a jump to its end, or its continuing, was last routed
    uint32_t opened_at = 0;
  };
  struct Exit {
    Value jump;
    uint32_t previous;
  };

  Open &at(uint32_t depth) { return open_[depth - 1]; }
  Value code_of(uint32_t depth, bool continues) { return b_.u32(depth * 2 + (continues ? 1 : 0)); }

  void open(Value v) {
    const uint32_t depth = open_.size() + 1;
    const uint32_t outer_loop = open_.empty() ? 0 : open_.back().loop_depth;
    open_.push_back({.construct = v,
                     .loop_depth = shader_.op(v) == Op::loop ? depth : outer_loop,
                     .opened_at = clock_});
    depth_[v] = depth;
  }

  void note_exit(Value jump, uint32_t depth) {
    exits_.push_back({jump, at(depth).last_exit});
    at(depth).last_exit = exits_.size();
  }

  void visit_jump(Value jump) {
    const uint32_t depth = depth_[shader_.operand(jump, 0)];
    const bool continues = shader_.op(jump) == Op::continue_;
    if (depth == open_.size() || depth == open_.back().loop_depth) {
      if (!continues)
        note_exit(jump, depth);
      return;
    }
    b_.before(jump);
    uint32_t local = locals_for(shader_.target_of(jump));
    for (const Value argument : shader_.arguments(jump))
      b_.store(locals_[local++], argument);
    at(depth).last_routed[continues ? 1 : 0] = ++clock_;
    pass_on(code_of(depth, continues), depth);
    shader_.remove(jump);
  }

  uint32_t locals_for(Value target) {
    if (first_local_[target] == 0) {
      first_local_[target] = locals_.size() + 1;
      for (const Value param : shader_.params(target))
        locals_.push_back(shader_.add_variable(shader_.type(param), Storage::function));
    }
    return first_local_[target] - 1;
  }

  void pass_on(Value code, uint32_t outermost) {
    Open &top = open_.back();
    top.outermost = std::min(top.outermost, outermost);
    list_.clear();
    for (const Value param : shader_.params(shader_.end_of(top.construct)))
      list_.push_back(shader_.undef(shader_.type(param)));
    list_.push_back(code);
    b_.exit(top.construct, list_);
  }

  void arrive(uint32_t depth, bool continues) {
    const Value construct = at(depth).construct;
    const Value target = continues ? shader_.next_label(construct) : shader_.end_of(construct);
    list_.clear();
    uint32_t local = locals_for(target);
    for (Value v = shader_.next(target); shader_.op(v) == Op::param; v = shader_.next(v))
      list_.push_back(b_.load(locals_[local++]));
    const Value jump = b_.jump(continues ? Op::continue_ : Op::exit, construct, list_);
    if (!continues)
      note_exit(jump, depth);
  }

  template <class Jump> void jump_if(Op comparison, Value code, Value wanted, Jump jump) {
    const Value branch = b_.begin_if(b_.alu(comparison, {code, wanted}));
    jump();
    b_.begin_else(branch);
    b_.exit(branch);
    b_.end(branch);
  }

  void close(Value end) {
    const Open left = open_.pop_back();
    if (left.outermost > open_.size())
      return;
    for (uint32_t i = left.last_exit; i != 0; i = exits_[i - 1].previous) {
      list_.clear();
      append(list_, shader_.operands(exits_[i - 1].jump));
      list_.push_back(b_.u32(0));
      shader_.set_operands(exits_[i - 1].jump, list_);
    }
    b_.after(end);
    const Value code = b_.param(types::u32);
    const uint32_t depth = open_.size();
    for (const bool continues : {false, true}) {
      if (at(depth).last_routed[continues ? 1 : 0] > left.opened_at)
        jump_if(Op::ieq, code, code_of(depth, continues), [&] { arrive(depth, continues); });
    }
    if (left.outermost < depth)
      jump_if(Op::ine, code, b_.u32(0), [&] { pass_on(code, left.outermost); });
  }

  Shader &shader_;
  Builder b_;
  Vec<Open> open_;
  ValueMap<uint32_t> depth_;
  ValueMap<uint32_t> first_local_; // by target, from 1
  Vec<Exit> exits_;
  Vec<Value> locals_;
  Vec<Value> list_;
  uint32_t clock_ = 0;
};

// Added blocks, and the tests of codes, deepen the nesting.
void check_nesting(const Shader &shader) {
  const uint32_t limit = shader.context().limits.nesting;
  uint32_t depth = 0;
  for (const Value v : shader.walk()) {
    if (shader.is(v, Trait::opens) && depth++ > limit)
      over_limit(limit, "nested constructs", "nesting");
    depth -= shader.op(v) == Op::end ? 1 : 0;
  }
}

} // namespace

std::optional<Fork> as_fork(const Shader &shader, Value branch) {
  Fork fork{shader.next(branch), shader.next(shader.next_label(branch)),
            shader.next(shader.end_of(branch))};
  if (!shader.is(fork.last, Trait::terminator))
    return std::nullopt;
  for (Value *const arm : {&fork.if_true, &fork.if_false}) {
    if (shader.op(*arm) == Op::exit && shader.operand(*arm, 0) == branch)
      *arm = fork.last;
    if (!shader.is(*arm, Trait::jump))
      return std::nullopt;
  }
  if (shader.target_of(fork.if_true) == shader.target_of(fork.if_false))
    return std::nullopt;
  return fork;
}

void legalize_exits(Shader &shader, ExitPolicy policy) {
  if (policy == ExitPolicy::if_and_loop)
    SwitchRemover(shader).run();
  BlockPlacer(shader, policy).run();
  JumpRouter(shader).run();
  check_nesting(shader);
}

} // namespace weft
