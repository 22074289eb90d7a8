// Reads subgroup operations.
#pragma once

#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class SubgroupReader {
public:
  SubgroupReader(const Instruction &inst, IdTable &ids, Emitter &emitter, ValueTable &values)
      : inst_(inst), ids_(ids), emitter_(emitter), values_(values) {}

  void read_subgroup();
  void read_reduction();
  void read_ballot_count();
  void read_quad_swap();
  void read_rotate();

private:
  void check_subgroup_scope();
  Attrs cluster(uint32_t id);

  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  ValueTable &values_;
};

} // namespace weft::spirv
