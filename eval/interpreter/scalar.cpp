// Converts scalars to and from numbers, and prints scalars, bindings and I/O slots.
#include "support/fail.h"

#include <weft/eval.h>
#include <weft/numbers.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace weft::eval {

Scalar Scalar::of(Type type, double number) {
  if (type.is_float())
    return {type, float_bits(type, number)};
  if (type.is_bool())
    return {type, number != 0 ? 1U : 0U};
  const double whole = std::isnan(number) ? 0 : std::clamp(number, -0x1p63, 0x1.fffffffffffffp63);
  const uint64_t bits =
      whole < 0 ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : static_cast<uint64_t>(whole);
  return {type, bits & width_mask(type.width())};
}

double Scalar::number() const {
  if (type.is_float())
    return float_value(type, bits);
  return type.is(Kind::sint) ? static_cast<double>(sign_extend(bits, type.width()))
                             : static_cast<double>(bits);
}

std::string Scalar::text() const {
  if (!defined)
    return "undefined";
  if (type.is_bool())
    return bits != 0 ? "true" : "false";
  if (!type.is_float())
    return type.is(Kind::sint) ? join({sign_extend(bits, type.width())}) : join({bits});
  char digits[32];
  const auto written = type.width() == 64
                           ? std::to_chars(digits, std::end(digits), number())
                           : std::to_chars(digits, std::end(digits), static_cast<float>(number()));
  return {digits, written.ptr};
}

std::string Binding::name() const {
  if (set >= sampler_heap)
    return join(
        {"byte ", element, " of the ", set == sampler_heap ? "sampler" : "resource", " heap"});
  return join({"set ", set, " binding ", binding}) +
         (element == 0 ? "" : join({" element ", element}));
}

std::string IoSlot::name() const {
  std::string text = vertex == 0 ? "" : join({"vertex ", vertex, " "});
  if (builtin)
    return text + join({name_of(*builtin), "[", component, "]"});
  if (payload != Storage::none)
    return text + join({name_of(payload), "[", component, "]"});
  return text +
         join({"location ", location, second_source ? " index 1" : "", " component ", component});
}

IoSlot IoSlot::after(Type scalar) const {
  IoSlot next = *this;
  const bool located = !builtin && payload == Storage::none;
  next.component += located && scalar.width() == 64 ? 2 : 1;
  if (located && next.component >= 4) {
    ++next.location;
    next.component = 0;
  }
  return next;
}

} // namespace weft::eval
