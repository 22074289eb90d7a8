// Reads atomics and barriers.
#pragma once

#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/images.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class AtomicReader {
public:
  AtomicReader(Shader &shader, const Instruction &inst, IdTable &ids, Emitter &emitter,
               ValueTable &values, ImageReader &images)
      : shader_(shader), inst_(inst), ids_(ids), emitter_(emitter), builder_(emitter.builder()),
        values_(values), images_(images) {}

  void read_atomic();
  void read_barrier();

private:
  Set<Semantics> semantics(uint32_t id);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
  ImageReader &images_;
};

} // namespace weft::spirv
