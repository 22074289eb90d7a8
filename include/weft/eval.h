// Runs a shader on the CPU, and checks a transformation by comparing results.
// docs/reference/running.md and docs/reference/verifying.md describe the model and the tolerance.
#pragma once

#include <weft/image.h>
#include <weft/shader.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace weft::eval {

// One descriptor. The elements of an array of arrays are counted in memory order.
struct WEFT_API Binding {
  // In these two sets, binding 0 is a descriptor heap, and an element is a byte offset into it.
  static constexpr uint32_t sampler_heap = UINT32_MAX - 1;
  static constexpr uint32_t resource_heap = UINT32_MAX;

  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;

  std::string name() const; // "set 0 binding 2"
  auto operator<=>(const Binding &) const = default;
};

// What is bound: a buffer, an image (texel buffers too), a sampler, or an image and a sampler.
struct Descriptor {
  std::optional<std::vector<uint8_t>> buffer = {};
  std::optional<Image> image = {};
  std::optional<Sampler> sampler = {};
};

// Names one scalar of a stage's inputs or outputs.
struct WEFT_API IoSlot {
  std::optional<BuiltIn> builtin = {};
  uint32_t location = 0;
  // 0 to 3, where a 64-bit scalar takes two. For a built-in, it counts the scalars of its value.
  uint32_t component = 0;
  // The vertex or primitive of an arrayed interface, or of a geometry shader's output.
  uint32_t vertex = 0;
  bool second_source = false; // of dual-source blending
  // The storage of a ray's or a task's payload, or of hit attributes. `component` counts its
  // scalars.
  Storage payload = Storage::none;

  IoSlot after(Type scalar) const; // where a vector's next component is
  std::string name() const;        // "location 1 component 2", "position[3]"
  auto operator<=>(const IoSlot &) const = default;
};

struct WEFT_API Scalar {
  Type type;
  uint64_t bits = 0; // zero above the type's width
  bool defined = true;

  static Scalar of(Type type, double number);
  double number() const;
  std::string text() const; // the shortest that reads back the same, or "undefined"
  bool operator==(const Scalar &) const = default;
};

using IoValues = std::map<IoSlot, Scalar>;

struct Inputs {
  // Compute, task and mesh shaders: workgroups. Fragment shaders: the width and height of a
  // rectangle of pixels. Ray tracing: the launch size. Otherwise size[0] counts invocations, or a
  // tessellation control shader's patches.
  std::array<uint32_t, 3> size = {1, 1, 1};
  // A power of two from 4 to 128. 0 is the size that the shader was lowered for, or else 32.
  uint32_t subgroup_size = 0;

  // An input is looked up in the invocation's own values, then in `common`, then in `varying`. A
  // built-in that is in none of them follows from the invocation's position. Invocations count
  // along x first, and a workgroup's come together. Any other input is undefined. A number of
  // another type than the shader's is converted.
  std::vector<IoValues> invocations = {};
  IoValues common = {};
  // Fragment shaders: an input at a point of the rectangle, where pixel centres are at halves.
  // Helper lanes and the interpolation functions use it too.
  std::function<std::optional<Scalar>(const IoSlot &slot, double x, double y)> varying = {};

  std::map<Binding, Descriptor> descriptors = {};
  std::vector<uint8_t> push_constants = {};
  std::vector<uint8_t> shader_record = {};
  std::map<uint64_t, std::vector<uint8_t>> memory = {}; // physical storage, by address
};

// Something that a shader hands to the pipeline: a primitive's end, a ray, a printed message,
// or a driver's intrinsic that writes, whose last value is its attributes.
struct Event {
  Op op = Op::none;
  std::string text = {}; // of debug_printf
  std::vector<Scalar> values = {};
};

struct Invocation {
  IoValues outputs = {}; // those written; shared outputs are with a workgroup's first invocation
  std::vector<Event> events = {};
  bool discarded = false;
  bool stopped = false; // by a report, so that it has no outputs
};

// The first three give an undefined value, or leave memory as it was. The last two stop the
// invocation: `undefined_use` is a branch on an undefined value, or a store through one.
enum class Hazard : uint8_t {
  undefined_result,
  out_of_bounds,
  unbound,
  undefined_use,
  unreachable
};

// All occurrences of one hazard at one instruction.
struct Report {
  Hazard hazard = Hazard::undefined_result;
  Value instruction = {};
  std::string message = {};
  uint32_t invocation = 0; // the first that met it
  uint64_t count = 0;
};

struct Outputs {
  std::vector<Invocation> invocations = {};
  // The descriptors and blocks of memory that were written, whole. An undefined byte reads as 0xcd.
  std::map<Binding, Descriptor> descriptors = {};
  std::map<uint64_t, std::vector<uint8_t>> memory = {};
  // The offsets and addresses of the undefined bytes, in order.
  std::map<Binding, std::vector<uint64_t>> undefined_bytes = {};
  std::vector<uint64_t> undefined_addresses = {};
  std::vector<Report> reports = {};
};

// A descriptor that lowered IR names by a number.
enum class Resource : uint8_t { texture, sampler, image, uniform_buffer, storage_buffer };
struct DescriptorName {
  Resource resource = Resource::texture;
  bool is_handle = false; // else a slot
  uint64_t number = 0;
};

struct RunOptions {
  // Instructions, summed over invocations. Running out is ErrorKind::limit.
  uint64_t fuel = 1'000'000'000;
  // For a driver's own numbering. Where it gives nothing, the slots that lowering recorded on the
  // shader's variables apply.
  std::function<std::optional<Binding>(const DescriptorName &name)> locate = {};
  // Runs one of a driver's own intrinsics for one invocation. `operands` are flattened to scalars,
  // and `result` comes with its types set.
  std::function<void(Op op, Attrs attrs, std::span<const Scalar> operands,
                     std::span<Scalar> result)>
      intrinsic = {};
  // How many descriptors a runtime array has at a binding. Without it there is no bound.
  std::function<uint32_t(const Binding &binding)> runtime_descriptors = {};
};

// `shader` must have passed verify(). An op that cannot be run is ErrorKind::unsupported.
WEFT_API Result<Outputs> run(const Shader &shader, const Inputs &inputs,
                             const RunOptions &options = {});

// Which roundings a transformation may change. With neither, results must agree to the bit, apart
// from samples that the second shader packs, which get the precision of their packing, and from the
// NaNs, infinities, signed zeros and denormals that Vulkan lets the first shader lose.
struct Tolerance {
  bool sampling = false;   // of a sample's coordinates, level of detail and result
  bool arithmetic = false; // of float arithmetic, within the precision that Vulkan asks for
  // Not a rounding: of accesses that race with those of another lane, which may then happen in
  // another order. What such a load reads, or such a store leaves, may be anything.
  bool races = false;
};

// The accesses that give zero, and write nothing, when they are out of bounds. This holds for an
// access until it is lowered; from then on the shader has to check the bounds itself.
struct Robustness {
  bool buffers = false;
  bool images = false;
  bool texel_buffers = false;
  bool null_images = false; // any access to an image whose descriptor is null
};

struct VerifyOptions {
  uint64_t seed = 1;
  Tolerance tolerance = {};
  // Edits the image or the sampler that was generated for a binding, to keep it within what the
  // transformation assumes; the other pointer is null. The texels are generated afterwards, and fit
  // any packing that the format fits. A storage image keeps its format.
  std::function<void(const Binding &binding, Image *image, Sampler *sampler)> constrain = {};
  RunOptions run = {.fuel = 10'000'000};
  Robustness robustness = {};
  // The size of a buffer, where the transformation assumes one, as for an inline uniform block.
  std::function<std::optional<uint64_t>(const Binding &binding)> buffer_size = {};
};

// `skipped` means that no result could be compared.
enum class Status : uint8_t { ok, mismatch, skipped };

struct WEFT_API Verdict {
  Status status = Status::ok;
  uint64_t seed = 0;
  uint64_t compared = 0;       // results that were defined, and agreed
  double coverage = 0;         // the share of the second shader's instructions that ran
  uint64_t instructions = 0;   // in that shader; compare() takes the one that is less covered
  std::string reason = {};     // why it was skipped, or a mismatch that is not one of values
  bool writes_nothing = false; // skipped because the shader has no effect at all

  // These describe a mismatch.
  std::string pass = {};        // the first that changes the result
  std::string instruction = {}; // the first whose value differs, as it was before that pass
  std::string place = {};       // the output, memory or texel
  Scalar expected = {};
  Scalar actual = {};

  std::string message() const; // for a person to read
};

// Runs both on the same seeded inputs, and compares every output and every write. The second shader
// must also keep what values cannot show, such as interpolation, `exact`, scopes and semantics.
// Throws std::bad_alloc.
WEFT_API Verdict compare(const Shader &before, const Shader &after,
                         const VerifyOptions &options = {});

struct Transformation {
  std::string name;
  std::function<Result<>(Shader &shader)> apply;
};

// Applies `passes` to a copy of `shader`, and compares. An error is a pass's own, or says which
// pass left IR that verify() refuses.
WEFT_API Result<Verdict> verify_passes(const Shader &shader, std::span<const Transformation> passes,
                                       const VerifyOptions &options = {});

} // namespace weft::eval

template <>
inline constexpr weft::NameList weft::names_of<weft::eval::Hazard>{
    "undefined_result, out_of_bounds, unbound, undefined_use, unreachable"};
