// What each fuzzer does with an input. The ordinary tests replay past findings through the same.
#pragma once

#include <weft/shader.h>

#include <span>
#include <string_view>

namespace weft::fuzz {

enum class Shape : uint8_t { bytes, text, spirv }; // which mutator suits the input

// Any error is a fine answer to an input. A broken promise throws std::logic_error.
struct FuzzTarget {
  std::string_view name;
  Shape shape;
  void (*run)(std::string_view input);
};

std::span<const FuzzTarget> fuzz_targets();
// Throws std::invalid_argument, with the known names.
const FuzzTarget &find_target(std::string_view name);

} // namespace weft::fuzz
