// Makes instructions at a place in a shader.
#pragma once

#include <weft/shader.h>

#include <initializer_list>

namespace weft {

// Operands written in braces, or held in any array.
struct ValueList : std::span<const Value> {
  using std::span<const Value>::span;
  ValueList(std::span<const Value> values) : std::span<const Value>(values) {}
  ValueList(std::initializer_list<Value> values)
      : std::span<const Value>(values.begin(), values.size()) {}
};

// The builder checks nothing; verify() does. C++ leaves the order of a call's arguments open, so
// where two of them make instructions, name them first, or compilers will differ in the result.
class WEFT_API Builder {
public:
  // Starts at the end of the shader.
  explicit Builder(Shader &shader) : shader_(&shader) {}
  Builder(Shader &shader, Value position) : shader_(&shader) { before(position); }

  Shader &shader() const { return *shader_; }

  // New instructions go before `position`, which must stay in the shader, and take its line.
  void before(Value position) {
    position_ = position;
    line = shader_->line(position);
  }
  Value position() const { return position_; }
  // After `v` and its params or residency code.
  void after(Value v);

  SourceLine line;

  Value emit(Op op, Type type, ValueList operands = {}, Attrs attrs = {}) {
    return place(shader_->create(op, type, operands, attrs));
  }
  Value place(Value v) {
    shader_->insert_before(position_, v);
    if (line.line != 0) [[unlikely]]
      shader_->set_line(v, line);
    return v;
  }
  // Another instruction like `v`, with the same operands. Not for structure.
  Value copy(Value v);

  // An op whose type follows from its signature and its first operand: fadd, flt, fdot, ballot.
  Value alu(Op op, ValueList operands, Attrs attrs = {});
  Value select(Value condition, Value if_true, Value if_false) {
    return emit(Op::select, shader_->type(if_true), {condition, if_true, if_false});
  }
  // Each of these gives `v` itself where it already has the type.
  Value bitcast(Value v, Type type);
  // Between floats and integers of any width, by the signedness of the types.
  Value convert(Value v, Type type);

  // Constants. A vector type gets the number in each component.
  Value u32(uint32_t number) { return shader_->constant(types::u32, number); }
  Value i32(int32_t number) { return shader_->constant(types::i32, static_cast<uint32_t>(number)); }
  Value f32(float number) { return shader_->constant(types::f32, std::bit_cast<uint32_t>(number)); }
  Value boolean(bool truth) { return shader_->constant(types::boolean, truth ? 1 : 0); }
  Value integer(Type type, int64_t number) {
    return shader_->splat(type, static_cast<uint64_t>(number));
  }
  Value real(Type type, double number);

  // Composites. A scalar counts as a vector of one, and extract() looks through a construct or a
  // constant, so these make no instruction that is not needed.
  Value construct(Type type, ValueList children, Attrs attrs = {});
  Value vector(ValueList scalars);
  Value splat(Value scalar, uint32_t components);
  Value extract(Value composite, uint32_t index);
  Value insert(Value composite, uint32_t index, Value child);
  Value swizzle(Value vector, std::initializer_list<uint32_t> components);
  // The first `components` of a vector.
  Value leading(Value vector, uint32_t components);

  // Memory.
  Value member(Value pointer, uint32_t index);
  Value element(Value pointer, Value index, Attrs attrs = {});
  // A member or an element, whichever the pointee has.
  Value child(Value pointer, uint32_t index);
  Value load(Value pointer, Attrs attrs = {}) {
    return emit(Op::load, shader_->pointee(shader_->type(pointer)), {pointer}, attrs);
  }
  Value store(Value pointer, Value v, Attrs attrs = {}) {
    return emit(Op::store, types::none, {pointer, v}, attrs);
  }

  // Structure. Each region needs its terminator before the next label:
  //
  //   Value branch = b.begin_if(condition);  b.exit(branch, {x});
  //   b.begin_else(branch);                  b.exit(branch, {y});
  //   b.end(branch);                         Value result = b.param(type);
  Value begin_function(Type result = {}) { return begin(Op::function, result, {}, {}); }
  Value begin_block() { return begin(Op::block, {}, {}, {}); }
  Value begin_if(Value condition, Attrs attrs = {}) {
    return begin(Op::if_, {}, {condition}, attrs);
  }
  Value begin_else(Value branch) { return place(shader_->next_label(branch)); }
  Value begin_loop(ValueList arguments = {}, Attrs attrs = {}) {
    return begin(Op::loop, {}, arguments, attrs);
  }
  Value begin_continuing(Value loop) { return place(shader_->next_label(loop)); }
  Value begin_switch(Value selector, Attrs attrs = {}) {
    return begin(Op::switch_, {}, {selector}, attrs);
  }
  // `previous` is the switch for its first case, and after that the case before.
  Value begin_case(Value previous, ValueList labels, bool is_default, ValueList arguments = {});
  Value end(Value construct) { return place(shader_->end_of(construct)); }
  Value param(Type type, Attrs attrs = {}) { return emit(Op::param, type, {}, attrs); }
  Value jump(Op op, Value construct, ValueList arguments = {});
  Value exit(Value construct, ValueList arguments = {}) {
    return jump(Op::exit, construct, arguments);
  }
  // Any function or construct but a case. Its labels are made now and placed by the calls above.
  Value begin(Op op, Type type, ValueList operands, Attrs attrs);

private:
  Shader *shader_;
  Value position_;
};

} // namespace weft
