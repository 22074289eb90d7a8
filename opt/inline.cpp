// Replaces each call with its function's body, from the entry point down.
//
//   %r = call @f(%x)      ->      %r = block @b { ... exit @b(%y) ... }
//
// A function whose only return is its last instruction needs no block. The last copy of a body is
// the body itself, moved, so a chain of calls costs no more than its length.
#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>

#include <algorithm>

namespace weft {

namespace {

class Inliner {
public:
  explicit Inliner(Shader &shader)
      : shader_(shader), functions_(shader.context()), calls_(shader.context()),
        numbers_(shader.context()), cloner_(shader), operands_(shader.context()),
        blocks_(shader.context()) {}

  void run() {
    measure_functions();
    count_copies();
    expand_calls();
    remove_range(shader_, shader_.first(), shader_.entry_point());
  }

private:
  struct Function {
    uint64_t size; // with all its calls expanded
    uint32_t first_call;
    uint32_t copies; // still to be made
    uint32_t returns;
  };

  Function &function_of(Value call) { return functions_[numbers_[shader_.operand(call, 0).id]]; }

  void measure_functions() {
    const uint32_t limit = shader_.context().limits.instructions;
    for (const Value v : shader_.walk()) {
      const Op op = shader_.op(v);
      if (op == Op::function) {
        numbers_[v.id] = functions_.size();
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
    bind_params(shader_, callee, shader_.arguments(call));
    shader_.move_before(call, shader_.next(callee), last);
  }

  void copy_body(Value callee, Value call) {
    cloner_.map_params(callee, shader_.arguments(call));
    cloner_.clone_range(shader_.after_params(callee), shader_.end_of(callee), call);
  }

  Shader &shader_;
  Vec<Function> functions_;
  Vec<Value> calls_;
  HashMap<uint32_t, uint32_t> numbers_; // in functions_, by the id of a function
  Cloner cloner_;
  Vec<Value> operands_;
  Vec<Value> blocks_; // those that stand for the calls that the walk is inside
};

} // namespace

Result<bool> pass::inline_calls(Shader &shader, const PipelineOptions &) {
  if (shader.first() == shader.entry_point())
    return false;
  Inliner(shader).run();
  return true;
}

} // namespace weft
