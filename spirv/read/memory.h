// Reads variable declarations, loads, stores and copies.
#pragma once

#include "spirv/read/annotations.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"
#include "spirv/read/variables.h"

namespace weft::spirv {

class MemoryReader {
public:
  MemoryReader(Shader &shader, const Instruction &inst, IdTable &ids,
               PointerAnnotations &annotations, VariableTable &variables, Emitter &emitter,
               ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), annotations_(annotations), variables_(variables),
        emitter_(emitter), builder_(emitter.builder()), values_(values) {}

  void read_variable();
  void read_load();
  void read_store();
  void read_copy();
  void read_sized_copy();
  void read_prefetch();
  void read_cooperative_matrix_access();

  // Reads the optional Memory Operands at `index`, and advances `index` past them.
  Attrs memory_operands(uint32_t &index) {
    return index < inst_.operand_count ? parse_memory_operands(index) : Attrs{};
  }

private:
  Attrs parse_memory_operands(uint32_t &index);
  std::pair<Attrs, Attrs> copy_operands(uint32_t index);
  const Id &declared_pointer(uint32_t id);
  void load_descriptor(Value source, Type type);
  void store(Value target, Value v, Attrs attrs = {});

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  PointerAnnotations &annotations_;
  VariableTable &variables_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
