// Compares a shader of one op with its lowered form, on many operands.
#pragma once

#include <weft/shader.h>

#include <string>
#include <vector>

namespace weft::test {

struct Subject {
  Op op;
  Type result;
  std::vector<Type> operands;
  Attrs attrs = {};
  uint32_t truncating_widths = 0; // as Mode::rounding_rtz
  uint64_t ulps = 0;              // that Vulkan allows
};

// A shader that loads the operands and stores the result.
Shader shader_for(Context &context, const Subject &subject);

// Describes the first operands that give a wrong result, if there are any.
//
// Operands are tried in every combination where there are at most 2^16, and else at their edges and
// on a seeded sample. WEFT_OPERAND_BITS=24 takes in three operands of 8 bits, with a larger sample.
std::string first_wrong_result(const Subject &subject, const Shader &original,
                               const Shader &lowered);

} // namespace weft::test
