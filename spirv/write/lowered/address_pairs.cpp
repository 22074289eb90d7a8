// Computes physical addresses on pairs of words.
//
// A module can use physical pointers without 64-bit integers, but lowering makes them 64-bit sums.
//
//   c: u64 = iadd a, b    ->    c: u32x2 = (a.x + b.x, a.y + b.y + uadd_carry(a.x, b.x))
//
// Nothing changes if the shader has any other use of 64-bit integers, since it needs them anyway.
#include "spirv/write/lowered/lowered.h"
#include "spirv/write/lowered/moves.h"

namespace weft::spirv::write {

namespace {

constexpr Type word_pair = types::u32.vector(2);

bool is_wide_integer(Type type) { return type.is_integer() && type.width() == 64; }

class AddressSplitter {
public:
  explicit AddressSplitter(Shader &shader) : shader_(shader), b_(shader) {}

  void run() {
    Vec<Value> users(shader_.context());
    bool has_addresses = false;
    for (const Value v : shader_.walk()) {
      has_addresses |= shader_.type(v) == types::address;
      if (!touches(shader_, v, is_wide_integer))
        continue;
      if (!can_split(v))
        return;
      users.push_back(v);
    }
    for (uint32_t i = 0; has_addresses && i < users.size(); ++i)
      split(users[i]);
  }

private:
  bool can_split(Value v) const {
    if (touches(shader_, v, [](Type type) { return is_wide_integer(type) && type.is_vector(); }))
      return false;
    if (passes_values_on(shader_, v))
      return !shader_.type(v).is_pointer();
    switch (shader_.op(v)) {
    case Op::load:
    case Op::store:
      return shader_.op(shader_.operand(v, 0)) == Op::deref_cast;
    case Op::deref_cast:
      return shader_.type(shader_.operand(v, 0)) == types::address;
    case Op::shl:
      return is_wide_integer(shader_.type(v)) &&
             shader_.constant_bits(shader_.operand(v, 1)).value_or(64) < 64;
    case Op::s2s:
    case Op::u2u:
    case Op::bitcast:
    case Op::iadd:
    case Op::isub:
    case Op::imul:
    case Op::ieq:
    case Op::ine:
      return true;
    default:
      return false;
    }
  }

  Value pair_of(uint64_t bits) {
    const Value words[] = {b_.u32(static_cast<uint32_t>(bits)),
                           b_.u32(static_cast<uint32_t>(bits >> 32))};
    return shader_.composite(word_pair, words);
  }

  void split(Value v) {
    b_.before(v);
    if (shader_.op(v) == Op::shl) {
      const uint64_t count = shader_.constant_bits(shader_.operand(v, 1)).value_or(0);
      shader_.set_op(v, Op::imul);
      shader_.set_operand(v, 1, pair_of(uint64_t{1} << count));
    }
    // Only constants and undefs have not been split by now.
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      if (const Value operand = shader_.operand(v, i); is_wide_integer(shader_.type(operand)))
        shader_.set_operand(v, i, pair_of(shader_.constant_bits(operand).value_or(0)));
    }
    if (const Value result = compute(v))
      return shader_.replace(v, result);
    if (shader_.op(v) == Op::deref_cast)
      return shader_.set_type(v, shader_.pointer_to(word_pair, Storage::physical));
    retype_result(shader_, v, [](Type type) { return is_wide_integer(type) ? word_pair : type; });
  }

  // None for an instruction that only needs its type changed.
  Value compute(Value v) {
    const Op op = shader_.op(v);
    const Operands operands = shader_.operands(v);
    switch (op) {
    case Op::s2s:
    case Op::u2u:
      return convert(op, operands[0], shader_.type(v));
    case Op::ieq:
    case Op::ine:
      return b_.alu(op == Op::ieq ? Op::all : Op::any, {b_.alu(op, {operands[0], operands[1]})});
    case Op::iadd:
    case Op::isub:
    case Op::imul:
      return arithmetic(op, operands[0], operands[1]);
    default:
      return {};
    }
  }

  Value convert(Op op, Value from, Type to) {
    if (!is_wide_integer(to))
      return b_.convert(b_.extract(from, 0), to);
    if (shader_.type(from) == word_pair)
      return from;
    const Value low = shader_.type(from).width() == 32 ? b_.bitcast(from, types::u32)
                                                       : b_.emit(op, types::u32, {from});
    return b_.vector({low, op == Op::s2s ? b_.alu(Op::sshr, {low, b_.u32(31)}) : b_.u32(0)});
  }

  Value arithmetic(Op op, Value a, Value c) {
    const Value a_low = b_.extract(a, 0);
    const Value a_high = b_.extract(a, 1);
    const Value c_low = b_.extract(c, 0);
    const Value c_high = b_.extract(c, 1);
    const Value low = b_.alu(op, {a_low, c_low});
    if (op != Op::imul) {
      const Value carry = b_.alu(op == Op::iadd ? Op::uadd_carry : Op::usub_borrow, {a_low, c_low});
      return b_.vector({low, b_.alu(op, {b_.alu(op, {a_high, c_high}), carry})});
    }
    Value high = b_.alu(Op::umul_high, {a_low, c_low});
    high = b_.alu(Op::iadd, {high, b_.alu(Op::imul, {a_low, c_high})});
    high = b_.alu(Op::iadd, {high, b_.alu(Op::imul, {a_high, c_low})});
    return b_.vector({low, high});
  }

  Shader &shader_;
  Builder b_;
};

} // namespace

void split_address_arithmetic(Shader &shader) { AddressSplitter(shader).run(); }

} // namespace weft::spirv::write
