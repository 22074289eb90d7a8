// Reads the module's capabilities and memory model, and the entry point's execution modes.
#pragma once

#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"

#include <weft/spirv.h>

namespace weft::spirv {

class ModeReader {
public:
  ModeReader(Shader &shader, InstructionStream &stream, IdTable &ids, uint32_t entry_function)
      : shader_(shader), stream_(stream), inst_(stream.current()), ids_(ids),
        entry_function_(entry_function), postponed_(shader.context()) {}

  void read_capability();
  void read_extension();
  void read_memory_model();
  void read_execution_mode();

  // Runs after the declarations. `workgroup_size` is the constant decorated WorkgroupSize, if any.
  void read_postponed_modes(const EntryDeclaration &entry, Value workgroup_size);

  // With descriptor heaps, any index may be non-uniform without being decorated.
  bool has_descriptor_heaps() const { return has_descriptor_heaps_; }
  // The ids of a node's name and index, if this one shares that node's input.
  std::span<const uint32_t> shared_input() const { return shared_input_; }

private:
  void read_float_control(Mode mode);
  void read_mode(uint32_t mode);

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  IdTable &ids_;

  uint32_t entry_function_;
  Vec<uint32_t> postponed_; // word offsets
  std::span<const uint32_t> shared_input_;
  bool has_descriptor_heaps_ = false;
  bool has_cooperative_vectors_ = false;
  bool has_long_vectors_ = false;
};

// Records what the options say about the pipeline that the shader is for.
void set_pipeline_modes(Shader &shader, const ReadOptions &options);

} // namespace weft::spirv
