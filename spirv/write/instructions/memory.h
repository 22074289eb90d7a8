// Writes loads, stores, atomics and barriers.
#pragma once

#include "spirv/write/pointers.h"

#include <algorithm>

namespace weft::spirv::write {

class Memory {
public:
  Memory(const Shader &shader, Requirements &requirements, Types &types, Code &code, Values &values,
         Pointers &pointers)
      : shader_(shader), requirements_(requirements), types_(types), code_(code), values_(values),
        pointers_(pointers) {}

  // Returns false for an op of another family.
  bool write(Value v);

  // What images and cooperative matrices have in common with other memory.
  Id scope_id(Scope scope);
  MaskedOperands memory_operands(Value v, Value pointer, bool stores);
  // `own_memory` is what the atomic orders if its semantics name no memory.
  void write_atomic(Value v, Id pointer, Type type, Operands data, Set<Semantics> own_memory);

private:
  Id semantics_id(Set<Semantics> semantics);
  void write_load(Value v);
  void write_store(Value v);
  void write_barrier(Value v);

  const Shader &shader_;
  Requirements &requirements_;
  Types &types_;
  Code &code_;
  Values &values_;
  Pointers &pointers_;
  const bool has_counters_ = std::ranges::any_of(shader_.variables(), [&](const Variable &it) {
    return shader_.type(it.value).storage() == counter_storage;
  });
};

} // namespace weft::spirv::write
