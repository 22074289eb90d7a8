// Builds integer arithmetic that reads like its formula, and folds what is constant.
#pragma once

#include <weft/builder.h>
#include <weft/fold.h>

#include <concepts>

namespace weft {

//   const Formula f(b);
//   const Value low = f(Op::iand, {f(Op::ushr, {word, 8}), 0xff});
//
// Operands in braces are built from left to right by every compiler.
class Formula {
public:
  // A value, or a number that takes the type of the values beside it. Without any, it is a u32.
  struct Operand {
    Operand(Value v) : value(v) {}
    template <std::integral Integer> Operand(Integer n) : number(static_cast<uint64_t>(n)) {}

    Value value = {};
    uint64_t number = 0;
  };

  explicit Formula(Builder &b) : b_(b), folder_(b.shader()) {}

  // `op` takes at most four operands.
  Value operator()(Op op, std::initializer_list<Operand> operands) const {
    const size_t first = op == Op::select ? 1 : 0; // a condition gives no type
    Type type = types::u32;
    for (size_t i = operands.size(); i-- > first;) {
      if (const Value v = operands.begin()[i].value)
        type = b_.shader().type(v);
    }
    Value values[4];
    size_t count = 0;
    for (const Operand &operand : operands)
      values[count++] = operand.value ? operand.value : b_.shader().splat(type, operand.number);
    return folder_.folded(op == Op::select ? b_.select(values[0], values[1], as(type, values[2]))
                                           : b_.alu(op, std::span(values, count)));
  }

  Value as(Type type, Value v) const { return fold_new(v, b_.bitcast(v, type)); }
  // A conversion by `op`, or a bitcast between integers of one width.
  Value convert(Op op, Value v, Type type, Attrs attrs = {}) const {
    const Type from = b_.shader().type(v);
    if (from == type || (from.is_integer() && type.is_integer() && from.width() == type.width()))
      return as(type, v);
    return folder_.folded(b_.emit(op, type, {v}, attrs));
  }

private:
  Value fold_new(Value old, Value v) const { return v == old ? v : folder_.folded(v); }

  Builder &b_;
  Folder folder_;
};

} // namespace weft
