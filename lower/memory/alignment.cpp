// Arithmetic modulo a power of two, which wrapping does not disturb.
#include "lower/memory/alignment.h"

namespace weft {

Alignment Alignments::operator[](Value v) const {
  if (shader_.op(v) == Op::constant)
    return Alignment::of(Alignment::largest, shader_.attrs(v).bits);
  return known_[v].multiple != 0 ? known_[v] : Alignment{};
}

void Alignments::visit_integer(Value v) {
  const Op op = shader_.op(v);
  const auto operand = [&](uint32_t i) { return (*this)[shader_.operand(v, i)]; };
  const auto product = [](Alignment x, Alignment y) {
    return Alignment::of(
        std::min(uint64_t{x.multiple} * y.bytes(), uint64_t{y.multiple} * x.bytes()),
        uint64_t{x.offset} * y.offset);
  };
  switch (op) {
  case Op::iadd:
  case Op::isub: {
    const Alignment x = operand(0);
    const Alignment y = operand(1);
    known_[v] = Alignment::of(std::min(x.multiple, y.multiple),
                              op == Op::iadd ? x.offset + y.offset : x.offset - y.offset);
    return;
  }
  case Op::imul:
    known_[v] = product(operand(0), operand(1));
    return;
  case Op::shl:
    if (const uint64_t count = shader_.constant_bits(shader_.operand(v, 1)).value_or(32);
        count < 32)
      known_[v] = product(operand(0), Alignment::of(Alignment::largest, uint64_t{1} << count));
    return;
  case Op::iand:
    known_[v] = {std::max(operand(0).bytes(), operand(1).bytes()), 0};
    return;
  case Op::select: {
    const Alignment x = operand(1);
    const Alignment y = operand(2);
    known_[v] = Alignment::of(
        Alignment{std::min(x.multiple, y.multiple), x.offset ^ y.offset}.bytes(), x.offset);
    return;
  }
  case Op::bitcast:
    known_[v] = operand(0);
    return;
  default:
    return;
  }
}

} // namespace weft
