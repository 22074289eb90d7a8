// Helps to give a run its inputs: interpolates a fragment shader's, and makes up those that it
// lacks.
#pragma once

#include <weft/eval.h>

#include <cmath>

namespace weft::eval {

// The values at the two ends of the first row of pixels, and then those of the last.
using Corners = std::array<double, 4>;

inline Scalar bilinear(const Corners &at, double x, double y, const std::array<uint32_t, 3> &size) {
  return Scalar::of(types::f64, std::lerp(std::lerp(at[0], at[1], x / size[0]),
                                          std::lerp(at[2], at[3], x / size[0]), y / size[1]));
}

// A function for Inputs::varying.
struct Gradient {
  std::map<IoSlot, Corners> corners;
  std::array<uint32_t, 3> size;

  std::optional<Scalar> operator()(const IoSlot &slot, double x, double y) const {
    const auto found = corners.find(slot);
    if (found == corners.end())
      return std::nullopt;
    return bilinear(found->second, x, y, size);
  }
};

// Returns small random values for the stage inputs, descriptors, push constants and memory that
// `given` lacks, and nothing that it has. It runs the shader to find how much is read. `varying`,
// which has a fragment shader's interpolated floats, is bilinear over the rectangle.
WEFT_API Result<Inputs> make_up_inputs(const Shader &shader, const Inputs &given, uint64_t seed,
                                       const RunOptions &options = {});

} // namespace weft::eval
