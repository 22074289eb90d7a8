// Replaces each call with its function's body, from the entry point down.
//
//   %r = call @f(%x)      ->      %r = block @b { ... exit @b(%y) ... }
//
// A function whose only return is its last instruction needs no block. The last copy of a body is
// the body itself, moved, so a chain of calls costs no more than its length.
#include "ir/internals.h"
#include "opt/steps.h"
#include "support/fail.h"

#include <weft/builder.h>
#include <weft/op_properties.h>

#include <algorithm>

namespace weft::opt {

namespace {

class Inliner {
public:
  explicit Inliner(Shader &shader)
      : shader_(shader), functions_(shader.context()), calls_(shader.context()), map_(shader),
        operands_(shader.context()), linked_(shader.context()), blocks_(shader.context()) {}

  void run() {
    survey();
    count_copies();
    expand_calls();
    const Value entry = shader_.entry_point();
    for (const Value v : shader_.walk(shader_.first(), entry))
      shader_.remove(v);
  }

private:
  struct Function {
    uint64_t size; // with all its calls expanded
    uint32_t first_call;
    uint32_t copies; // still to be made
    uint32_t returns;
  };

  // A function is never copied as a value, so its entry in the map holds its number.
  Function &function_of(Value call) { return functions_[map_[shader_.operand(call, 0)].id]; }

  void survey() {
    const uint32_t limit = shader_.context().limits.instructions;
    for (const Value v : shader_.walk()) {
      const Op op = shader_.op(v);
      if (op == Op::function) {
        map_[v] = {functions_.size()};
        functions_.push_back({0, calls_.size(), 0, 0});
      }
      Function &current = functions_.back();
      current.returns += op == Op::return_ ? 1 : 0;
      ++current.size;
      if (op == Op::call) {
        calls_.push_back(v);
        current.size = std::min(current.size + function_of(v).size, uint64_t{limit} + 1);
      }
    }
    if (functions_.back().size > limit)
      over_limit(limit, "instructions after inlining", "instructions");
  }

  // Each copy adds to the entry point's size, so no count overflows.
  void count_copies() {
    functions_.back().copies = 1;
    for (uint32_t i = functions_.size(); i-- > 0;) {
      while (calls_.size() > functions_[i].first_call)
        function_of(calls_.pop_back()).copies += functions_[i].copies;
    }
  }

  void expand_calls() {
    const uint32_t limit = shader_.context().limits.nesting;
    uint32_t depth = 0;
    for (Value v = shader_.next(shader_.entry_point()); v;) {
      const Op op = shader_.op(v);
      if (op == Op::call) {
        v = expand(v);
        continue;
      }
      if (is_construct(op) && ++depth > limit)
        over_limit(limit, "nested constructs after inlining", "nesting");
      if (op == Op::end) {
        --depth;
        if (!blocks_.empty() && blocks_.back() == shader_.construct_of(v))
          blocks_.pop_back();
      } else if (op == Op::return_ && !blocks_.empty()) {
        leave_block(v);
      }
      v = shader_.next(v);
    }
  }

  void leave_block(Value returning) {
    operands_.clear();
    operands_.push_back(blocks_.back());
    operands_.append(shader_.resolve_operands(returning));
    shader_.set_op(returning, Op::exit);
    shader_.set_operands(returning, operands_);
  }

  // Returns the first instruction of what takes the call's place.
  Value expand(Value call) {
    const Value callee = shader_.operand(call, 0);
    const Value before = shader_.previous(call);
    const Value last = shader_.previous(shader_.end_of(callee));
    Function &function = function_of(call);
    const bool needs_block = function.returns != 1 || shader_.op(last) != Op::return_;

    Builder builder(shader_, call);
    if (needs_block)
      blocks_.push_back(builder.begin_block());
    if (--function.copies == 0)
      move_body(callee, call, last);
    else
      copy_body(callee, call);

    Value result;
    if (needs_block) {
      builder.end(blocks_.back());
      if (shader_.type(call))
        result = builder.param(shader_.type(call), shader_.attrs(call));
    } else {
      const Value returning = shader_.previous(call);
      if (shader_.type(call))
        result = shader_.operand(returning, 0);
      shader_.remove(returning);
    }
    shader_.replace(call, result);
    return shader_.next(before);
  }

  void move_body(Value callee, Value call, Value last) {
    for (const Value argument : shader_.arguments(call))
      shader_.replace(shader_.next(callee), argument);
    shader_.move_before(call, shader_.next(callee), last);
  }

  void copy_body(Value callee, Value call) {
    Value v = shader_.next(callee);
    for (const Value argument : shader_.arguments(call)) {
      map_[v] = argument;
      v = shader_.next(v);
    }
    linked_.clear();
    for (const Value original : shader_.walk(v, shader_.end_of(callee))) {
      const Value copy = copy_instruction(original);
      shader_.insert_before(call, copy);
      map_[original] = copy;
      if (shader_[original].link)
        linked_.push_back(original);
    }
    for (const Value original : linked_)
      set_link(shader_, map_[original], map_[shader_[original].link]);
  }

  Value copy_instruction(Value v) {
    operands_.clear();
    for (const Value operand : shader_.operands(v)) {
      const Op op = shader_.op(operand);
      operands_.push_back(is_global(op) || op == Op::function ? operand : map_[operand]);
    }
    const Value copy = shader_.create(shader_.op(v), shader_.type(v), operands_, shader_.attrs(v));
    if (const Name name = shader_.name(v))
      shader_.set_name(copy, name);
    if (const SourceLine line = shader_.line(v); line.line != 0)
      shader_.set_line(copy, line);
    return copy;
  }

  Shader &shader_;
  Vec<Function> functions_;
  Vec<Value> calls_;
  ValueMap<Value> map_;
  Vec<Value> operands_;
  Vec<Value> linked_; // the constructs and labels of the body that is being copied
  Vec<Value> blocks_; // those that stand for the calls that the walk is inside
};

} // namespace

void inline_calls(Shader &shader) {
  if (shader.first() != shader.entry_point())
    Inliner(shader).run();
}

} // namespace weft::opt
