// Stands in for the C library where its answers differ between platforms, so that a shader folds to
// the same constants on all of them.
#pragma once

namespace weft::alu {

// x * y + z, rounded once.
double fused_multiply_add(double x, double y, double z);

// An angle that differs from `radians` by whole turns, and is small enough for any C library's
// sine.
double reduced_angle(double radians);

} // namespace weft::alu
