// Scans SPIR-V, since the IR has folded the tests away. A value that is computed from a constant,
// or copied through a variable, stands for that constant.
#include "tools/verify/tested_values.h"

#include <spirv/unified1/spirv.hpp>

#include <map>

namespace weft::tools {
namespace {

class TestScanner {
public:
  void scan(uint32_t opcode, std::span<const uint32_t> operands) {
    if (operands.size() < 2)
      return;
    const bool has_three = operands.size() >= 3;
    if (opcode == spv::OpDecorate && has_three && operands[1] == spv::DecorationSpecId)
      constants_[operands[0]] = operands[2];
    else if (opcode == spv::OpConstant && has_three)
      literals_[operands[1]] = operands[2];
    else if (opcode == spv::OpStore)
      derive(operands[0], operands[1]);
    else if (has_three &&
             (opcode == spv::OpLoad || opcode == spv::OpBitcast || opcode == spv::OpCopyObject))
      derive(operands[1], operands[2]);
    else if (opcode == spv::OpSwitch)
      scan_switch(operands);
    else if (opcode == spv::OpSpecConstantOp && has_three)
      scan_operation(operands[2], operands[1], operands.subspan(3));
    else if (is_comparison(opcode) || opcode == spv::OpBitwiseAnd)
      scan_operation(opcode, operands[1], operands.subspan(2));
  }

  std::vector<Specialization> values() && {
    tested_.insert(tested_.end(), neighbours_.begin(), neighbours_.end());
    return std::move(tested_);
  }

private:
  static bool is_comparison(uint32_t opcode) {
    return opcode >= spv::OpIEqual && opcode <= spv::OpSLessThanEqual;
  }

  void derive(uint32_t result, uint32_t operand) {
    if (const auto found = constants_.find(operand); found != constants_.end())
      constants_.emplace(result, found->second);
  }

  void scan_switch(std::span<const uint32_t> operands) {
    const auto constant = constants_.find(operands[0]);
    for (size_t i = 2; i < operands.size() && constant != constants_.end(); i += 2) {
      tested_.push_back({constant->second, operands[i]});
      neighbours_.push_back({constant->second, operands[i] + 1});
    }
  }

  void scan_operation(uint32_t opcode, uint32_t result, std::span<const uint32_t> operands) {
    if (!is_comparison(opcode) && !operands.empty()) {
      derive(result, operands.front());
      derive(result, operands.back());
    }
    if (operands.size() != 2 || (!is_comparison(opcode) && opcode != spv::OpBitwiseAnd))
      return;
    const bool is_signed = opcode == spv::OpSLessThan || opcode == spv::OpSLessThanEqual ||
                           opcode == spv::OpSGreaterThan || opcode == spv::OpSGreaterThanEqual;
    for (const size_t i : {0U, 1U}) {
      const auto constant = constants_.find(operands[i]);
      const auto literal = literals_.find(operands[1 - i]);
      if (constant == constants_.end() || literal == literals_.end())
        continue;
      tested_.push_back({constant->second, literal->second});
      neighbours_.push_back({constant->second, literal->second + 1});
      if (is_signed || literal->second != 0)
        neighbours_.push_back({constant->second, literal->second - 1});
    }
  }

  std::map<uint32_t, uint32_t> constants_; // by result: the SpecId that it stands for
  std::map<uint32_t, uint32_t> literals_;  // by result: the low word
  std::vector<Specialization> tested_;
  std::vector<Specialization> neighbours_;
};

} // namespace

std::vector<Specialization> find_tested_values(std::span<const uint32_t> words) {
  constexpr size_t header_words = 5;
  TestScanner scanner;
  for (size_t at = header_words; at < words.size();) {
    const size_t count = words[at] >> spv::WordCountShift;
    if (count == 0 || count > words.size() - at)
      break;
    scanner.scan(words[at] & spv::OpCodeMask, words.subspan(at + 1, count - 1));
    at += count;
  }
  return std::move(scanner).values();
}

} // namespace weft::tools
