// Writes the signatures of functions, and calls.
#pragma once

#include "spirv/write/descriptors.h"

namespace weft::spirv::write {

// OpFunction and its parameters. The function has its id already, since a call may come before it.
void write_function_header(const Shader &shader, Module &module, Types &types, Code &code,
                           Values &values, Value function);

void write_call(const Shader &shader, Types &types, Code &code, Values &values,
                const Pointers &pointers, Descriptors &descriptors, Value v);

} // namespace weft::spirv::write
