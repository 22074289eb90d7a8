// Control flow for back ends that know only `if` and `loop`, and for those without params.
#include "ir/internals.h"
#include "lower/common.h"
#include "lower/control_flow/legalize_exits.h"

#include <weft/driver.h>
#include <weft/passes.h>

namespace weft {

namespace {

// if c { return }  rest    ->    block { if c { exit block }  rest; exit block }  return
void return_only_at_end(Shader &shader) {
  const Value last = shader.previous(shader.last());
  Builder b(shader);
  Value block;
  for (const Value v : shader.walk()) {
    if (shader.op(v) != Op::return_ || (v == last && !block))
      continue;
    if (!block) {
      b.before(shader.next(shader.entry_point()));
      block = b.begin_block();
    }
    b.before(v);
    b.exit(block);
    shader.remove(v);
  }
  if (block) {
    b.before(shader.last());
    b.end(block);
    b.emit(Op::return_, {});
  }
}

//   loop (i = 0) { ... repeat(next) }    ->    r = 0;  loop { i = r;  ... r = next; repeat }
//
// A register is read where its region starts and written just before a jump, so values that swap
// places need no extra copy.
class RegisterMaker {
public:
  explicit RegisterMaker(Shader &shader)
      : shader_(shader), b_(shader), registers_(shader), loads_(shader) {}

  void run(Value &at) {
    Vec<Value> params(shader_.context());
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::param) {
        params.push_back(v);
        registers_[v] = shader_.add_variable(shader_.type(v), Storage::function, shader_.name(v));
      }
    }
    for (const Value v : shader_.walk()) {
      at = v;
      visit(v);
    }
    at = {};
    for (const Value param : params)
      shader_.remove(param);
  }

private:
  void visit(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      if (const Value load = loads_[shader_.operand(v, i)])
        shader_.set_operand(v, i, load);
    }
    if (const Value receiver = receiver_of(shader_, v))
      write(v, receiver);
    const Op op = shader_.op(v);
    if (op == Op::loop || shader_.is(v, Trait::label)) {
      b_.after(v);
      // What the body loaded is out of scope here.
      if (op == Op::continuing)
        read(shader_.construct_of(v));
      read(v);
    }
  }

  void write(Value v, Value receiver) {
    b_.before(position_before(shader_, v));
    const uint32_t first = shader_.first_argument(v);
    uint32_t index = first;
    for (const Value param : shader_.params(receiver)) {
      if (const Value argument = shader_.operand(v, index++); shader_.op(argument) != Op::undef)
        b_.store(registers_[param], argument);
    }
    Vec<Value> kept(shader_.context());
    kept.append(shader_.resolve_operands(v).first(first));
    shader_.set_operands(v, kept);
  }

  void read(Value opener) {
    for (Value param = shader_.next(opener); shader_.op(param) == Op::param;
         param = shader_.next(param)) {
      const Value load = b_.load(registers_[param], shader_.attrs(param));
      loads_[param] = load;
    }
  }

  Shader &shader_;
  Builder b_;
  ValueMap<Value> registers_;
  ValueMap<Value> loads_; // of each param, the one in scope
};

} // namespace

Result<> reduce_control_flow(Shader &shader) {
  return run_on_entry_point(shader, [&](Value &) {
    const size_t variables = shader.variables().size();
    return_only_at_end(shader);
    legalize_exits(shader, ExitPolicy::if_and_loop);
    if (shader.variables().size() != variables) {
      promote_locals(shader).value();
      remove_dead_code(shader).value();
    }
  });
}

Result<> leave_ssa(Shader &shader) {
  return run_on_entry_point(shader, [&](Value &at) {
    RegisterMaker(shader).run(at);
    remove_dead_code(shader).value();
  });
}

} // namespace weft
