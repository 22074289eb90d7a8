// The state of a run, and what the files that perform instructions share.
//
// The lanes of a subgroup run in lockstep under a mask. A workgroup's subgroups take turns: each
// runs until it ends or meets a workgroup barrier.
#pragma once

#include "eval/interpreter/program.h"

namespace weft::eval {

struct Lane {
  Place place;
  uint32_t index = 0;                  // in the subgroup
  std::array<uint32_t, 3> local = {};  // in the workgroup or patch
  std::array<uint32_t, 3> global = {}; // in the launch; of a fragment, its pixel
  bool helper = false;                 // it changes nothing outside itself
  uint32_t emitted = 0;                // vertices
  std::vector<Cell> cells = {};        // variables, then values
  Bytes scratch = {};                  // function memory with explicit offsets
  InvocationRecord record = {};
};

struct Subgroup {
  uint32_t number = 0;
  std::span<Lane> lanes = {};
  Mask active = {};
  Value next = {}; // none once it has ended
  std::vector<Mask> waiting = {};
  std::vector<Value> calls = {};
};

// What the invocations of a workgroup or a patch share.
struct Workgroup {
  std::array<uint32_t, 3> id = {};
  std::vector<Lane> lanes = {};
  std::vector<Cell> cells = {};
  Bytes bytes = {};
};

// Memory with an explicit layout, as one lane sees it. `own` is shared or scratch memory, and
// without it `region` is meant.
struct Address {
  Region region = {};
  Bytes *own = nullptr;
  uint64_t offset = 0;
  float error = 0;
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
  Machine(const Shader &shader, World &world, const RunOptions &options, const Leeway &leeway);

  const Shader &shader;
  Program program;
  World &world;
  const RunOptions &options;
  const Leeway &leeway;
  Recording recording;
  size_t traced_steps = 0;
  uint64_t event_values = 0; // so far, with some more for each event itself

  std::vector<LoadedDescriptor> loaded_descriptors;
  Workgroup workgroup;
  Subgroup *subgroup = nullptr;
  Value current; // the instruction being performed

  Op op() const { return shader.op(current); }
  Type type() const { return shader.type(current); }
  Attrs attrs() const { return shader.attrs(current); }
  uint32_t operand_count() const { return shader[current].operand_count; }
  Type operand_type(uint32_t index) const { return shader.type(shader.operand(current, index)); }

  std::span<const Cell> value(const Lane &lane, Value v) const {
    const Program::Slot slot = program.slots[v.id];
    return {(slot.is_global ? program.globals : lane.cells).data() + slot.first, slot.count};
  }
  std::span<const Cell> operand(const Lane &lane, uint32_t index) const {
    return value(lane, shader.operand(current, index));
  }
  std::span<Cell> cells_of(Lane &lane, Value v) const {
    return {lane.cells.data() + program.slots[v.id].first, program.slots[v.id].count};
  }
  std::span<Cell> result(Lane &lane) const { return cells_of(lane, current); }
  Pointer pointer(const Lane &lane, uint32_t index) const {
    return Pointer::from(operand(lane, index));
  }

  // Notes a hazard of the current instruction. `message` is kept only the first time.
  void report(const Lane &lane, Hazard hazard, std::string_view message);
  void doubt(Lane &lane);
  // Reports, and takes the lane out for good.
  void stop(Lane &lane, Hazard hazard, std::string_view message);
  // For a value that decides where the lane goes or what it changes. An undefined one stops the
  // lane, with `use` as the message, and an inexact one makes it doubtful.
  bool rely_on(Lane &lane, float error, std::string_view use);
  void burn(uint64_t fuel);
  [[noreturn]] void cannot_run() const;

  // Kept between instructions for their storage alone.
  std::vector<Cell> spare_cells;
  std::vector<uint64_t> spare_words;
  std::vector<Leaf> spare_leaves;

private:
  std::map<std::pair<uint32_t, Hazard>, size_t> report_index_;
};

// launch.cpp
// The built-in inputs that follow from the lane's place.
std::optional<double> placed_input(const Machine &m, const Lane &lane, const IoSlot &port);

// control.cpp: runs until the subgroup ends or waits at a barrier.
void run_subgroup(Machine &m, Subgroup &subgroup);

// Each `run_*` performs the current instruction for one lane.

// arithmetic.cpp
struct Argument {
  Type type;
  std::span<const Cell> cells;
};
// An ALU op on scalars and vectors, with its errors. False where it has no defined result for
// operands that are defined.
bool compute(Machine &m, Op op, Type type, Attrs attrs, std::span<const Argument> arguments,
             std::span<Cell> result);
Cell compute(Machine &m, Op op, Type scalar, Cell a, Cell b);
void run_alu(Machine &m, Lane &lane);
void run_mask_op(Machine &m, Lane &lane);

// memory.cpp. The first three report what is unbound or out of bounds, and heed helper lanes.
Cell load_scalar(Machine &m, Lane &lane, const Address &address, Type scalar);
void store_scalar(Machine &m, Lane &lane, const Address &address, Type scalar, Cell cell);
// What the current atomic leaves in memory that held `old`. Its data start at operand `first_data`.
Cell atomic_update(Machine &m, Lane &lane, Type scalar, Cell old, uint32_t first_data);
void run_deref(Machine &m, Lane &lane);
void run_memory(Machine &m, Lane &lane);
void load(Machine &m, Lane &lane, const Pointer &pointer, Type type, std::span<Cell> cells);
void store(Machine &m, Lane &lane, const Pointer &pointer, Type type, std::span<const Cell> cells);

// stages.cpp. `storage` is input, output or a payload's.
Cell read_port(Machine &m, Lane &lane, Storage storage, const IoSlot &port, Type scalar);
void write_port(Machine &m, Lane &lane, const IoSlot &port, Type scalar, Cell cell);
// A fragment's input at an offset from its pixel's centre.
Cell interpolate_port(Machine &m, const Lane &lane, const IoSlot &port, Type scalar,
                      Cell dx = exact(0), Cell dy = exact(0));
// The current instruction with the scalars of its operands, or of what they point at.
EventRecord event_of(Machine &m, Lane &lane);
void add_event(Machine &m, Lane &lane);
void run_stage_op(Machine &m, Lane &lane);

// textures.cpp, images.cpp and descriptors.cpp
void run_texture(Machine &m, Lane &lane);
void run_image(Machine &m, Lane &lane);
void run_residency(Machine &m, Lane &lane);

// subgroups.cpp
// Lane `other`'s value as it reaches the current instruction: undefined unless that lane is active.
Cell neighbour(const Machine &m, uint64_t other, Value v, uint32_t component);
void run_derivative(Machine &m, Lane &lane);
void run_subgroup_op(Machine &m, Lane &lane);

// matrices.cpp
void run_matrix_op(Machine &m, Lane &lane);

// lowered_io.cpp
void run_lowered_port(Machine &m, Lane &lane);

// lowered.cpp
void run_load_descriptor(Machine &m, Lane &lane); // also `descriptor_address`
void run_buffer_at(Machine &m, Lane &lane);
void run_addressed(Machine &m, Lane &lane); // memory with explicit addresses
// The descriptor that a slot or a handle names.
std::optional<Binding> locate(Machine &m, const DescriptorName &name);

} // namespace weft::eval
