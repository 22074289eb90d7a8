// Reads the instructions that compute with pointers: access chains, comparisons and conversions.
#pragma once

#include "spirv/read/annotations.h"
#include "spirv/read/decorations.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/modes.h"
#include "spirv/read/types.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class PointerReader {
public:
  PointerReader(Shader &shader, const Instruction &inst, IdTable &ids,
                const DecorationTable &decorations, PointerAnnotations &annotations,
                const ModeReader &modes, const TypeReader &types, Emitter &emitter,
                ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), decorations_(decorations),
        annotations_(annotations), modes_(modes), types_(types), emitter_(emitter),
        builder_(emitter.builder()), values_(values) {}

  void read_access_chain();
  void read_pointer_chain();
  void read_raw_chain();
  void read_array_length();
  void read_pointer_compare();
  void read_address_convert();
  void read_buffer_pointer();

private:
  void follow_indices(Value base, uint32_t first);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  PointerAnnotations &annotations_;
  const ModeReader &modes_;
  const TypeReader &types_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
