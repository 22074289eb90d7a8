// The passes that rewrite the writer's copy of the shader into IR that SPIR-V can express.
#pragma once

#include <weft/shader.h>

namespace weft::spirv::write {

// Replaces the hardware conventions of docs/reference/conventions.md with code that models them,
// and expands the few texture instructions that SPIR-V has no form for.
void model_conventions(Shader &shader);

// Without the Vulkan memory model, SPIR-V says that an access is coherent, or that an image access
// or an atomic is volatile, only by a decoration on the memory. This adds those that are missing.
void declare_coherence(Shader &shader);

// Makes a function of each loop over the elements of a cooperative matrix. The loop's
// `cmat_begin_*` gets that function as one more operand, and the matrix as its result.
void outline_element_loops(Shader &shader);

// Gives tile attachments and OpenGL's variables the storage classes and the sets that they had.
void restore_storage_classes(Shader &shader);

} // namespace weft::spirv::write
