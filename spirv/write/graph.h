// Writes a data graph, which takes the place of the functions and the entry point.
#pragma once

#include "spirv/write/values.h"

namespace weft::spirv::write {

// The variables must have been declared.
void write_graph(const Shader &shader, Requirements &requirements, Module &module, Types &types,
                 Code &code, Values &values);

} // namespace weft::spirv::write
