// Reads OpExtInstImport, and the instructions of the extended instruction sets.
#pragma once

#include "spirv/read/debug_info.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/matrices.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class ExtendedReader {
public:
  ExtendedReader(Shader &shader, const Instruction &inst, IdTable &ids, Emitter &emitter,
                 ValueTable &values, MatrixReader &matrices, DebugInfoReader &debug)
      : shader_(shader), inst_(inst), ids_(ids), emitter_(emitter), values_(values),
        matrices_(matrices), debug_(debug), printf_formats_(shader.context()) {}

  void read_import();
  void read_extended();

private:
  void read_glsl(uint32_t number);
  void read_glsl_split(uint32_t number);
  void read_printf();

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  ValueTable &values_;
  MatrixReader &matrices_;
  DebugInfoReader &debug_;

  HashMap<uint64_t, Value> printf_formats_; // by the id of their OpString
};

} // namespace weft::spirv
