// Runs a shader for the verifier, which goes on after a run that fails.
#pragma once

#include <weft/error.h>

namespace weft::eval {

// As attempt(), but running out of memory says nothing about the shader, and ends the whole check.
template <class Work> auto attempt_run(Work &&work) {
  auto result = attempt(std::forward<Work>(work));
  if (!result && result.error().kind == ErrorKind::out_of_memory)
    throw std::bad_alloc();
  return result;
}

} // namespace weft::eval
