// Runs a shader of straight scalar code in the host's arithmetic, many times over.
#pragma once

#include "tests/lower/alu/host_arithmetic.h"

#include <vector>

namespace weft::test {

// The shader loads words of push constants, and stores words to a buffer, all at constant offsets.
class HostProgram {
public:
  explicit HostProgram(const Shader &shader);

  struct Result {
    uint64_t bits;   // the one or two words that it stores
    bool is_defined; // an undefined step gives garbage to the next
  };
  // `frcp` and `rsqrt` of singles are off by `error` units in the last place.
  Result run(std::span<const uint32_t> words, int error = 0);

private:
  struct Step {
    HostOp op;
    bool gives_mask;
    std::vector<uint32_t> operands; // in numbers_, like `result`
    uint32_t result;
  };

  uint32_t add_number(Type type, uint64_t bits);
  const std::vector<uint32_t> &places_of(Value v);
  void add_instruction(Value v);
  void add_steps(Value v, const std::vector<uint32_t> &operands);

  const Shader &shader_;
  std::vector<Number> numbers_;               // the words of input come first
  std::vector<std::vector<uint32_t>> places_; // by value: where its components are
  std::vector<Step> steps_;
  std::array<uint32_t, 2> outputs_ = {};
};

} // namespace weft::test
