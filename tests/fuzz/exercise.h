// Takes a shader that some parser accepted through all the rest of the library.
#pragma once

#include <weft/pipeline.h>

namespace weft::fuzz {

// With low limits, so that a fuzzer reaches them and spends little time on any one input.
struct SmallContext : Context {
  SmallContext() {
    limits = {.nesting = 64,
              .type_depth = 16,
              .type_size = 256,
              .instructions = 8000,
              .operands = 32'000,
              .vector_components = 64};
  }
};

// These throw std::logic_error where the library breaks a promise.

// The stored forms, the writer and the interpreter, and then lower() for every target.
void exercise(const Shader &shader);
// The pipeline on a copy, and then the verifier, the writer and the interpreter.
void lower(const Shader &shader, const PipelineOptions &options);

} // namespace weft::fuzz
