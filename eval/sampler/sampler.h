// The software sampler: performs one texture instruction or image intrinsic for one lane.
//
// Instructions must have passed verify(), and images must have no fault(). Nothing here throws:
// what Vulkan leaves undefined, an image that does not suit the instruction included, is reported.
#pragma once

#include <weft/image.h>
#include <weft/op.h>
#include <weft/type.h>

namespace weft::sampling {

// A scalar or vector of one lane: each component's bits, zero above its width.
struct Operand {
  Type type; // void where the source is absent
  std::array<uint64_t, 4> bits = {};
};

// Where a lane samples: its coordinate without the layer, divided by its projector.
using Position = std::array<double, 3>;
Position position_of(Dim dim, const Operand &coord, const Operand &projector);

// The lanes of the quad whose differences are the derivatives: right - left and bottom - top.
struct Neighbours {
  Position left = {};
  Position right = {};
  Position top = {};
  Position bottom = {};
};

struct TextureCall {
  Op op = Op::tex;
  Attrs attrs;
  Type type;                              // of the result
  Operand sources[count_of<Source>] = {}; // the descriptors are not looked at
  // For `tex`, `txb`, `lod` and a gather with a bias. Without them the derivatives are zero and the
  // base level of detail is 0, as in a stage that has no quads.
  std::optional<Neighbours> neighbours = {};
  // The relative error that float sources may carry. It decides Outcome::unstable and
  // ::error_bound.
  double rounding = 0x1p-20;
  bool robust = false; // as Image::robust, for this call alone

  Operand &operator[](Source kind) { return sources[static_cast<size_t>(kind)]; }
  const Operand &operator[](Source kind) const { return sources[static_cast<size_t>(kind)]; }
};

struct Outcome {
  std::array<uint64_t, 4> bits = {}; // the result's components, packed if the instruction says so
  const char *undefined = nullptr;   // why the result, or the store's effect, is undefined
  bool out_of_bounds = false;        // the reason is an access outside the image
  bool resident = true;
  bool has_residency = true; // Vulkan gives a null descriptor none
  // Within rounding of a discontinuity (a nearest texel's edge, a change of level or filter, a
  // cube's face, a comparison), so that an equivalent instruction may give quite another result.
  bool unstable = false;
  // Otherwise, how far that rounding can move a float channel, before any packing.
  double error_bound = 0;
};

// `sampler` is null where the instruction has none.
Outcome run_texture(const TextureCall &call, const Image &image, const Sampler *sampler);

struct ImageCall {
  Attrs attrs; // with `format` filled in from image_format()
  Type type;   // of the result; for an atomic, of the memory
  Operand coord = {};
  Operand sample = {};
  Operand lod = {};
  Operand texel = {};  // of a store
  bool robust = false; // a load is as under Image::robust
};

// An input attachment's coordinate is the whole pixel: the caller adds the fragment's position
// where `dim` is `subpass`, and a third component, if it gives one, is the layer.
Outcome image_load(const ImageCall &call, const Image &image);
Outcome image_store(const ImageCall &call, Image &image);
Outcome image_size(const ImageCall &call, const Image &image);
Outcome image_samples(const ImageCall &call, const Image &image);

// The little-endian bytes that an atomic works on, as many as `call.type` has. Where they are null
// the atomic changes nothing and its result is `outcome`: zero, or undefined.
struct AtomicTexel {
  uint8_t *bytes = nullptr;
  Outcome outcome = {};
};
AtomicTexel image_atomic(const ImageCall &call, Image &image);

} // namespace weft::sampling
