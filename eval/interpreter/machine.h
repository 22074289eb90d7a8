// The state of a run, and what the files that perform instructions share.
//
// The lanes of a subgroup run in lockstep under a mask. A workgroup's subgroups take turns: each
// runs until it ends or meets a workgroup barrier.
#pragma once

#include "eval/interpreter/mask.h"
#include "eval/interpreter/observer.h"
#include "eval/interpreter/program.h"
#include "eval/interpreter/races.h"

#include <weft/type_layout.h>

namespace weft::eval {

struct Lane {
  LanePosition position;
  uint32_t index = 0;                    // in the subgroup
  std::array<uint32_t, 3> local = {};    // in the workgroup or patch
  std::array<uint32_t, 3> global = {};   // in the launch; of a fragment, its pixel
  bool helper = false;                   // a helper lane's stores have no effect
  uint32_t emitted = 0;                  // vertices
  std::vector<BoundedValue> values = {}; // its variables, then its instructions' results
  Bytes scratch = {};                    // function memory with explicit offsets
  InvocationRecord record = {};
};

struct Subgroup {
  uint32_t number = 0;
  std::span<Lane> lanes = {};
  Mask active = {};
  Value next = {};                // the next instruction, or none once the subgroup has ended
  std::vector<Mask> waiting = {}; // for each label and loop, the lanes that have jumped to it
  std::vector<Value> calls = {};
};

// What the invocations of a workgroup or a patch share.
struct Workgroup {
  std::array<uint32_t, 3> id = {};
  std::vector<Lane> lanes = {};
  std::vector<BoundedValue> values = {};
  Bytes bytes = {};
};

// An address in memory with an explicit layout. It is in `own` for shared or scratch memory, and
// otherwise in `region`.
struct Address {
  Region region = {};
  Bytes *own = nullptr;
  uint64_t offset = 0;
  float error = 0;
  bool is_uniform = false; // a uniform buffer, which never sees what the shader stores
};

// What a load_descriptor found. `texture` stands for any image, and `storage_buffer` for any
// buffer.
struct LoadedDescriptor {
  Binding binding;
  Resource kind;
  bool operator==(const LoadedDescriptor &) const = default;
};

class Machine {
public:
  Machine(const Shader &shader, Environment &environment, const RunOptions &options,
          const RunSettings &settings);

  const Shader &shader;
  Program program;
  Environment &environment;
  const RunOptions &options;
  const RunTolerance &tolerance;
  const Robustness robustness;
  const size_t traced_steps;
  RunObserver *const observer; // may be null
  Recording recording;
  uint64_t event_values = 0; // the size of all events so far, which a limit bounds

  std::vector<LoadedDescriptor> loaded_descriptors;
  std::map<std::tuple<Resource, bool, uint64_t>, std::optional<Binding>>
      located;                // by DescriptorName
  std::optional<Sizes> sizes; // made when first needed
  Bytes constant_data;        // likewise
  Workgroup workgroup;
  Subgroup *subgroup = nullptr;
  RaceDetector races; // used only under Tolerance::races
  Value current;      // the instruction being performed

  Op op() const { return shader.op(current); }
  Type type() const { return shader.type(current); }
  Attrs attrs() const { return shader.attrs(current); }
  uint32_t operand_count() const { return shader[current].operand_count; }
  Type operand_type(uint32_t index) const { return shader.type(shader.operand(current, index)); }

  std::span<const BoundedValue> value(const Lane &lane, Value v) const {
    const Program::Range range = program.ranges[v.id];
    return {(range.is_global ? program.globals : lane.values).data() + range.first, range.count};
  }
  std::span<const BoundedValue> operand(const Lane &lane, uint32_t index) const {
    return value(lane, shader.operand(current, index));
  }
  std::span<BoundedValue> writable_value(Lane &lane, Value v) const {
    return {lane.values.data() + program.ranges[v.id].first, program.ranges[v.id].count};
  }
  std::span<BoundedValue> result(Lane &lane) const { return writable_value(lane, current); }
  Pointer pointer(const Lane &lane, uint32_t index) const {
    return Pointer::from(operand(lane, index));
  }

  // Records a hazard of the current instruction. `message` is kept only the first time.
  void report(const Lane &lane, Hazard hazard, std::string_view message);
  void taint(Lane &lane);
  void note_stray_store(const Lane &lane);
  // Reports the hazard and ends the lane.
  void stop(Lane &lane, Hazard hazard, std::string_view message);
  // Checks the error of a branch condition or of a store's address. An undefined value stops the
  // lane, with `use` as the message, and gives false. An inexact value taints the lane.
  bool check_use(Lane &lane, float error, std::string_view use);
  // Throws a limit error once RunOptions::fuel is used up.
  void charge_budget(uint64_t fuel);
  [[noreturn]] void cannot_run() const;

  // Instructions reuse these, to save allocations. Their contents mean nothing afterwards.
  std::vector<BoundedValue> temporary_values;
  std::vector<uint64_t> temporary_words;
  std::vector<Leaf> temporary_leaves;

private:
  std::map<std::pair<uint32_t, Hazard>, size_t> report_index_;
};

// launch.cpp
// The value of a built-in input that follows from the lane's position in the launch.
std::optional<double> builtin_from_position(const Machine &m, const Lane &lane, const IoSlot &slot);

// control.cpp: runs until the subgroup ends or waits at a barrier.
void run_subgroup(Machine &m, Subgroup &subgroup);

// Each `run_*` performs the current instruction for one lane.

// arithmetic.cpp
struct Argument {
  Type type;
  std::span<const BoundedValue> values;
};
// Computes an ALU op on scalars and vectors, and the error bound of its result. Returns false if
// the operands are defined and the result is not.
bool compute(Machine &m, Op op, Type type, Attrs attrs, std::span<const Argument> arguments,
             std::span<BoundedValue> result);
BoundedValue compute(Machine &m, Op op, Type scalar, BoundedValue a, BoundedValue b);
void run_alu(Machine &m, Lane &lane);
// As run_alu() for each active lane, and quicker where the operands are exact.
void run_alu_for_subgroup(Machine &m);
void run_mask_op(Machine &m, Lane &lane);

// memory.cpp. Loads and stores report an access that is unbound or out of bounds. A helper lane's
// stores to shared memory are dropped.
BoundedValue load_scalar(Machine &m, Lane &lane, const Address &address, Type scalar);
void store_scalar(Machine &m, Lane &lane, const Address &address, Type scalar, BoundedValue value);
// What the current atomic leaves in memory that held `old`. Its data start at operand `first_data`.
BoundedValue atomic_update(Machine &m, Lane &lane, Type scalar, BoundedValue old,
                           uint32_t first_data);
void run_deref(Machine &m, Lane &lane);
void run_memory(Machine &m, Lane &lane);
void load(Machine &m, Lane &lane, const Pointer &pointer, Type type,
          std::span<BoundedValue> values);
void store(Machine &m, Lane &lane, const Pointer &pointer, Type type,
           std::span<const BoundedValue> values);

// Tells the observer which descriptor the current instruction reaches through `pointer`.
void observe_descriptor(Machine &m, const Lane &lane, const Pointer &pointer, Resource kind,
                        bool is_marked);

// stages.cpp. `storage` is that of an input, an output or a payload.
BoundedValue read_io(Machine &m, Lane &lane, Storage storage, const IoSlot &slot, Type scalar);
void write_io(Machine &m, Lane &lane, const IoSlot &slot, Type scalar, BoundedValue value);
// A fragment's input at an offset from its pixel's centre.
BoundedValue interpolate_input(Machine &m, const Lane &lane, const IoSlot &slot, Type scalar,
                               BoundedValue dx = exact(0), BoundedValue dy = exact(0));
// A fragment's input at its centroid, or at a sample.
BoundedValue interpolate_input(Machine &m, const Lane &lane, const IoScalar &input,
                               std::optional<BoundedValue> sample);
// The current instruction with the scalars of its operands, or of what they point at.
EventRecord event_of(Machine &m, Lane &lane);
void add_event(Machine &m, Lane &lane);
void add_event(Machine &m, Lane &lane);
void run_stage_op(Machine &m, Lane &lane);

// textures.cpp, images.cpp and descriptors.cpp
void run_texture(Machine &m, Lane &lane);
void run_image(Machine &m, Lane &lane);
void run_residency(Machine &m, Lane &lane);

// subgroups.cpp
// Lane `other`'s value as it reaches the current instruction: undefined unless that lane is active.
BoundedValue neighbour(const Machine &m, uint64_t other, Value v, uint32_t component);
void run_derivative(Machine &m, Lane &lane);
void run_subgroup_op(Machine &m, Lane &lane);

// matrices.cpp
void run_matrix_op(Machine &m, Lane &lane);

// lowered_io.cpp
void run_lowered_io(Machine &m, Lane &lane);

// lowered_payloads.cpp
void run_payload_access(Machine &m, Lane &lane);

// lowered.cpp
void run_load_descriptor(Machine &m, Lane &lane); // also `descriptor_address`
void run_buffer_at(Machine &m, Lane &lane);
void run_addressed(Machine &m, Lane &lane); // memory with explicit addresses
// The descriptor that a slot or a handle names.
std::optional<Binding> locate(Machine &m, const DescriptorName &name);

} // namespace weft::eval
