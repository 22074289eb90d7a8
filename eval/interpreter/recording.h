// Runs a shader in an environment, and records all that it did.
#pragma once

#include "eval/interpreter/environment.h"

namespace weft::eval {

struct Written {
  Type type;
  BoundedValue value = {};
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
  // A branch or an address depended on an inexact value. An equivalent shader may then have taken
  // another path or stored elsewhere, so a difference in the results is not a mismatch.
  bool tainted = false;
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

// The least precise form in which a run's instructions received an image's texels.
struct TexelReturn {
  Packing packing = Packing::none;
  bool converted = false; // the shader did some of the sampler's arithmetic afterwards
  bool compared = false;  // the sampler compared depths
};

// One result of one instruction for one invocation.
struct Step {
  Value instruction;
  uint32_t invocation = 0;
  std::vector<BoundedValue> values = {};
};

struct Recording {
  std::vector<InvocationRecord> invocations;
  std::map<Region, Bytes> memory;
  std::map<Binding, WrittenImage> images;
  std::map<Binding, TexelReturn> returned;
  std::vector<Report> reports;
  // By value: whether some lane ran it with a defined result, or with defined operands.
  std::vector<bool> reached;
  std::vector<Step> steps; // only when traced
  bool tainted = false;    // whether any lane was tainted
  Value stray_store;       // the first that was out of bounds, with no robustness to drop it
  bool was_robust = false; // whether robustness defined some access
  uint64_t fuel_used = 0;
  uint64_t wide_results = 0; // how many 64-bit numbers its arithmetic gave
};

// How far the values of another shader may lie from those of this run. With the default, every
// value is either exact or undefined.
struct RunTolerance : Tolerance {
  bool special_floats = false;      // they may change as far as the float controls allow
  bool relaxed = false;             // `relaxed` arithmetic may be done in 16 bits
  const Recording *other = nullptr; // that shader's run, if it ended

  // How the other shader received an image's texels.
  TexelReturn returned(const Binding &binding) const {
    return other != nullptr && other->returned.contains(binding) ? other->returned.at(binding)
                                                                 : TexelReturn();
  }
};

class RunObserver;

struct RunSettings {
  RunTolerance tolerance = {};
  Robustness robustness = {};
  size_t traced_steps = 0; // how many scalar and vector results go into Recording::steps
  RunObserver *observer = nullptr;
};

// Throws Error.
Recording record(const Shader &shader, Environment &environment, const RunOptions &options,
                 const RunSettings &settings = {});

} // namespace weft::eval
