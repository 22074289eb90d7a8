// Turns each param into a register: a local that jumps store to, and that its region loads.
//
//   loop (i = 0) { ... repeat(next) }    ->    r = 0;  loop { i = r;  ... r = next; repeat }
//
// A register is read where its region starts and written just before a jump, so values that swap
// places need no extra copy.
#include <weft/edit.h>
#include <weft/passes.h>

namespace weft {

namespace {

class RegisterMaker {
public:
  explicit RegisterMaker(Shader &shader)
      : shader_(shader), b_(shader), registers_(shader), loads_(shader) {}

  bool run(Value &at) {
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
    return !params.empty();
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
    uint32_t index = shader_.first_argument(v);
    for (const Value param : shader_.params(receiver)) {
      if (const Value argument = shader_.operand(v, index++); shader_.op(argument) != Op::undef)
        b_.store(registers_[param], argument);
    }
    filter_arguments(shader_, v, [](uint32_t) { return false; });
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

Result<bool> pass::leave_ssa(Shader &shader, const PipelineOptions &) {
  return with_error_location(shader, [&](Value &at) { return RegisterMaker(shader).run(at); });
}

} // namespace weft
