// Stands in for the C library where its answers differ between platforms.
#include "ir/fold/portable_math.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace weft::alu {

#if defined(__MINGW64__) && defined(__SIZEOF_FLOAT128__)

// MinGW's fma() rounds more than once. A quadruple holds the product exactly. The sum is rounded to
// odd, so that rounding it again gives what one rounding would.
double fused_multiply_add(double x, double y, double z) {
  const __float128 product = static_cast<__float128>(x) * y;
  const __float128 sum = product + z;
  const __float128 z_part = sum - product;
  const __float128 lost = (product - (sum - z_part)) + (z - z_part);
  auto bits = std::bit_cast<__uint128_t>(sum);
  if ((lost < 0 || lost > 0) && bits % 2 == 0) // `lost` is a NaN unless the sum is finite
    bits = (lost > 0) == (sum > 0) ? bits + 1 : bits - 1;
  return static_cast<double>(std::bit_cast<__float128>(bits));
}

#else

double fused_multiply_add(double x, double y, double z) { return std::fma(x, y, z); }

#endif

// MinGW's functions use the x87 unit, which knows pi to only 66 bits. This is Payne and Hanek's
// reduction, for single precision: Vulkan has no sine of a double.
double reduced_angle(double radians) {
  const double size = std::fabs(radians);
  if (!(size > 0x1p20 && size <= 0x1.fffffep127) || static_cast<float>(radians) != radians)
    return radians;
  // 1 / (2 pi) in pieces of 28 bits, whose products with a float are exact.
  constexpr double pieces[] = {0x28be60dp-28,  0xb939105p-56,  0x4a7f09dp-84, 0x5f47d4dp-112,
                               0x377036dp-140, 0x8a5664fp-168, 0x10e4107p-196};
  const auto fraction = [](double turns) { return turns - std::nearbyint(turns); };
  double turns = 0;
  for (const double piece : pieces)
    turns = fraction(turns + fraction(radians * piece));
  return turns * (2 * std::numbers::pi);
}

} // namespace weft::alu
