// The families of instructions that keep no state of their own.
//
// Each function returns whether it wrote `v`. It returns false for an op of another family, and for
// one of its own that needs nothing more than write_from_table().
#pragma once

#include "spirv/write/descriptors.h"
#include "spirv/write/instructions/memory.h"
#include "spirv/write/opcodes.h"

namespace weft::spirv::write {

bool write_composite(const Shader &shader, Types &types, Code &code, Values &values,
                     Pointers &pointers, Value v);
bool write_arithmetic(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                      Values &values, Value v);
bool write_subgroup_op(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                       Values &values, Value v);
bool write_ray_op(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                  Values &values, Value v);
bool write_cooperative_matrix_op(const Shader &shader, Requirements &requirements, Types &types,
                                 Code &code, Values &values, Pointers &pointers, Memory &memory,
                                 Value v);
bool write_tensor_addressing(const Shader &shader, Requirements &requirements, Module &module,
                             Types &types, Code &code, Values &values, Pointers &pointers,
                             Memory &memory, Value v);
bool write_cooperative_vector_op(const Shader &shader, Types &types, Code &code, Values &values,
                                 Pointers &pointers, Memory &memory, Value v);
bool write_descriptor_op(const Shader &shader, Requirements &requirements, Module &module,
                         Types &types, Code &code, Values &values, Descriptors &descriptors,
                         Memory &memory, Value v);
bool write_node_op(const Shader &shader, Module &module, Types &types, Code &code, Values &values,
                   Value v);
bool write_other_intrinsic(const Shader &shader, Types &types, Code &code, Values &values, Value v);

// Writes `v` as the one instruction `how`, or if that has no form, as its extended instruction.
// Throws if there is neither.
void write_from_table(const Shader &shader, Types &types, Code &code, Values &values, Value v,
                      Opcode how);

} // namespace weft::spirv::write
