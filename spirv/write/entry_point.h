// Writes OpEntryPoint, the execution modes and OpMemoryModel.
#pragma once

#include "spirv/write/types.h"

namespace weft::spirv::write {

void write_entry_point(const Shader &shader, Requirements &requirements, Module &module,
                       Types &types, Id function, WordList interface);

// Call this last. The addressing model follows from the capabilities.
void write_memory_model(const Shader &shader, const Requirements &requirements, Module &module);

} // namespace weft::spirv::write
