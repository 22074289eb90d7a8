// Lets a caller watch a run, to learn what its results do not show.
#pragma once

#include "eval/interpreter/environment.h"

namespace weft::eval {

class Machine;
struct Lane;

// One scalar or texel that a lane reads or writes, in memory that invocations share.
struct SharedAccess {
  // The storage is `storage`, `physical`, `workgroup` or `output`, or `descriptor` for an image.
  Region region;
  uint64_t offset = 0; // in a buffer or in physical memory
  Type type;           // of the scalar, where the memory has a layout
  BoundedValue value;  // for an image, the index of the texel
  bool is_write = false;
};

// The descriptor that one lane gives to the current instruction.
struct DescriptorAccess {
  Binding binding;
  Resource kind = Resource::texture; // `texture` for any image, `storage_buffer` for any buffer
  bool is_access_marked = false;     // the instruction has `non_uniform`
  bool is_index_marked = false;      // so has the deref or the descriptor load that chose it
  float error = 0;                   // `undefined` if the index is outside its array
};

// Machine::current is the instruction that causes each call.
class RunObserver {
public:
  virtual ~RunObserver() = default;

  // The active lanes have performed `v`, have been given the param `v`, or are about to branch at
  // `v`.
  virtual void on_instruction(Machine &m, Value v) = 0;
  virtual void on_access(const Machine &, const Lane &, const SharedAccess &) {}
  virtual void on_descriptor(const Machine &, const Lane &, const DescriptorAccess &) {}
  // A lane reads or writes an input, an output or a payload.
  virtual void on_interface(const Machine &, const Lane &, Storage, const IoScalar &) {}
  // These get a value that the environment has made up, or a built-in that follows from the lane's
  // position, and may set its `expression`.
  virtual void on_position(const IoSlot &, Type, BoundedValue &) {}
  virtual void on_input(const LanePosition &, const IoSlot &, Type, BoundedValue &) {}
  virtual void on_initial_memory(const Region &, uint64_t, Type, BoundedValue &) {}
};

} // namespace weft::eval
