// What a run reads from outside the shader, and the record of what it did.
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

// A helper lane outside the rectangle is no invocation.
inline constexpr uint32_t no_invocation = UINT32_MAX;

struct Place {
  uint32_t invocation = no_invocation;
  double x = 0; // of a fragment, in pixels
  double y = 0;
};

// How an instruction uses an image, for a world that makes images to suit.
struct ImageUse {
  Op op = Op::none;
  Attrs attrs = {}; // an image intrinsic's has its format filled in
  Type texel = {};  // what is loaded or stored
};

// A run changes nothing here, so that two runs can share one world.
class World {
public:
  std::array<uint32_t, 3> size = {1, 1, 1};
  uint32_t subgroup_size = 32;

  virtual ~World() = default;
  // `given` inputs come before the built-ins that follow from an invocation's place, and `spare`
  // ones after them.
  virtual std::optional<Scalar> given_input(const Place &place, const IoSlot &port,
                                            Type scalar) = 0;
  virtual std::optional<Scalar> spare_input(const Place &, const IoSlot &, Type) { return {}; }
  // None where nothing is bound.
  virtual std::optional<uint64_t> byte_count(const Region &region) = 0;
  // None outside the region.
  virtual std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) = 0;
  virtual const Image *image(const Binding &binding, const ImageUse &use) = 0;
  virtual const Sampler *sampler(const Binding &binding) = 0;
};

// A patch's outputs, a mesh and a task's payload are recorded with the first invocation.
constexpr bool shares_outputs(Stage stage) {
  return stage == Stage::tess_control || stage == Stage::task || stage == Stage::mesh;
}

struct Written {
  Type type;
  Cell cell = {};
  Value writer = {};
};

struct EventRecord {
  Op op = Op::none;
  Value instruction = {};
  std::string text = {};
  std::vector<Written> values = {};
};

struct InvocationRecord {
  std::map<IoSlot, Written> outputs;
  std::vector<EventRecord> events;
  Value discarded_by;
  bool stopped = false;
  // An equivalent shader may have taken another path, or stored to another place.
  bool doubtful = false;
};

struct WrittenTexel {
  TexelAddress address;
  std::array<float, 4> errors = {};
  Value writer = {};
};

struct WrittenImage {
  Image image;
  std::map<size_t, WrittenTexel> texels = {}; // by Image::texel_index()
};

// The coarsest way in which a run's hardware returned an image's texels.
struct Returned {
  Packing packing = Packing::none;
  bool converted = false; // the shader did some of the sampler's arithmetic afterwards
  bool compared = false;  // the sampler compared depths
};

// One result of one instruction for one invocation.
struct Step {
  Value instruction;
  uint32_t invocation = 0;
  std::vector<Cell> cells = {};
};

struct Recording {
  std::vector<InvocationRecord> invocations;
  std::map<Region, Bytes> memory;
  std::map<Binding, WrittenImage> images;
  std::map<Binding, Returned> returned;
  std::vector<Report> reports;
  std::vector<bool>
      reached;             // by value: some lane ran it with a defined result, or defined operands
  std::vector<Step> steps; // only when traced
  bool doubtful = false;   // some lane was
  uint64_t fuel_used = 0;
};

// How far another shader's values may lie from this run's. Without it every error is 0 or
// undefined.
struct Leeway {
  Tolerance tolerance = {};
  std::map<Binding, Returned> returned = {}; // by the other shader
};

// Throws Error. At most the first `traced_steps` plain results go into Recording::steps.
Recording record(const Shader &shader, World &world, const RunOptions &options,
                 const Leeway &leeway = {}, size_t traced_steps = 0);

} // namespace weft::eval
