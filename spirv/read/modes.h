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
  void read_memory_model();
  void read_execution_mode();

  // Runs after the declarations. `workgroup_size` is the constant decorated WorkgroupSize, if any.
  void read_postponed_modes(Value workgroup_size);

  // With descriptor heaps, any index may be non-uniform without being decorated.
  bool has_descriptor_heaps() const { return has_descriptor_heaps_; }

private:
  void read_float_control(Mode mode);
  void read_mode(uint32_t mode);

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  IdTable &ids_;

  uint32_t entry_function_;
  Vec<uint32_t> postponed_; // word offsets
  bool has_descriptor_heaps_ = false;
};

// Records what the options say about the pipeline that the shader is for.
void set_pipeline_modes(Shader &shader, const ReadOptions &options);

} // namespace weft::spirv
