// What a run reads from outside the shader: inputs, memory, images and samplers.
#pragma once

#include "eval/interpreter/bytes.h"

namespace weft::eval {

// A piece of memory with an explicit layout: a buffer (`storage`, also for a uniform one), the push
// constants, the shader record, or all of physical memory, where an offset is an address.
struct Region {
  Storage storage = Storage::storage;
  Binding binding = {};
  auto operator<=>(const Region &) const = default;
};

// The invocation index of a helper lane that lies outside the rectangle of pixels.
inline constexpr uint32_t no_invocation = UINT32_MAX;

struct LanePosition {
  uint32_t invocation = no_invocation;
  double x = 0; // of a fragment, in pixels
  double y = 0;
};

// How an instruction uses an image, so that an environment can generate a suitable one.
struct ImageUse {
  Op op = Op::none;
  Attrs attrs = {}; // for an image intrinsic, with the format filled in
  Type texel = {};  // what is loaded or stored
};

// A run never writes to its environment, so two runs can share one.
class Environment {
public:
  std::array<uint32_t, 3> size = {1, 1, 1};
  // The run may be part of a larger launch: so many workgroups, pixels or vertices come before it
  // along each axis, and so many after it.
  std::array<uint32_t, 3> origin = {};
  std::array<uint32_t, 3> beyond = {};
  uint32_t subgroup_size = 32;
  bool rounds_ties_away = false; // in `fround`, which may take a tie either way

  virtual ~Environment() = default;
  // An input is looked up in given_input(), then among the built-ins that follow from the lane's
  // position, and last in default_input().
  virtual std::optional<Scalar> given_input(const LanePosition &position, const IoSlot &slot,
                                            Type scalar) = 0;
  virtual std::optional<Scalar> default_input(const LanePosition &, const IoSlot &, Type) {
    return {};
  }
  // How far from the pixel's centre an input is interpolated, at the centroid or at a sample.
  virtual std::array<double, 2> centroid_offset() const { return {}; }
  virtual std::array<double, 2> sample_offset(uint64_t) const { return {}; }
  // Returns nothing if no memory is bound.
  virtual std::optional<uint64_t> byte_count(const Region &region) = 0;
  // Returns nothing if the scalar is outside the region.
  virtual std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) = 0;
  virtual const Image *image(const Binding &binding, const ImageUse &use) = 0;
  virtual const Sampler *sampler(const Binding &binding) = 0;
};

} // namespace weft::eval
