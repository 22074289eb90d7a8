// The instruction stream: decodes one instruction of the module at a time.
#pragma once

#include "spirv/read/ids.h"
#include "spirv/read/module_header.h"
#include "spirv/read/opcode_table.h"

#include <spirv/unified1/spirv.hpp>

namespace weft::spirv {

// A decoded SPIR-V instruction. Its operands are the words after its result type and result id.
struct Instruction {
  uint32_t at; // the word offset, which an error reports
  uint32_t opcode;
  const OpcodeInfo *info;
  uint32_t result_type_id; // meaningless where it has no result type
  uint32_t operand_count;
  const uint32_t *operands; // those that the grammar requires are known to be there
  Id *result;               // a blank entry where there is no result

  // The IR op, for a row of spirv/opcodes.def.
  Op op() const { return info->op; }

  uint32_t word(uint32_t index) const {
    if (index >= operand_count) [[unlikely]]
      malformed("it has too few operands");
    return operands[index];
  }
  std::span<const uint32_t> words_from(uint32_t index) const {
    return index < operand_count ? std::span(operands + index, operand_count - index)
                                 : std::span<const uint32_t>();
  }

  Id &define(IdKind kind, uint32_t data = 0) const { return result->define(kind, data, at); }
};

// OpExtInst's own operands are the instruction set and the instruction's number in it.
inline constexpr uint32_t first_extended_operand = 2;

// Handlers see only current(). The parts that choose what to read next have the stream itself.
class InstructionStream {
public:
  InstructionStream(std::span<const uint32_t> words, IdTable &ids) : words_(words), ids_(ids) {
    clear_result();
  }
  InstructionStream(const InstructionStream &) = delete;
  InstructionStream &operator=(const InstructionStream &) = delete;

  const Instruction &current() const { return current_; }

  // Checks the length of the instruction at `at`, and makes it the current one.
  const OpcodeInfo &decode(uint32_t at) {
    const uint32_t *const first = words_.data() + at;
    const uint32_t length = *first >> 16;
    const uint32_t opcode = opcode_of(*first);
    const OpcodeInfo &info = opcode_info(opcode);
    current_.at = at;
    if (length < info.min_words || length > info.max_words || at + length > words_.size())
        [[unlikely]]
      refuse_current_length();
    const uint32_t *const operands = first + info.first_operand;
    current_.opcode = opcode;
    current_.info = &info;
    current_.operands = operands;
    current_.operand_count = length - info.first_operand;
    if (info.has_result()) {
      current_.result_type_id = operands[-2];
      current_.result = &ids_[operands[-1]];
    } else {
      clear_result();
    }
    return info;
  }

  // Turns the current OpSpecConstantOp into the instruction that its first operand names.
  void unwrap_constant_operation() {
    current_.opcode = current_.word(0);
    current_.info = &opcode_info(current_.opcode);
    ++current_.operands;
    --current_.operand_count;
  }

  // Errors are reported at this offset from now on.
  void set_position(uint32_t at) { current_.at = at; }
  // The entry that the current instruction defines, and whose decorations its IR gets.
  void set_result(Id &result) { current_.result = &result; }
  void clear_result() { set_result(no_result_); }
  // Goes back to an instruction that was current before.
  void restore(const Instruction &saved) { current_ = saved; }

  // Looking at an instruction without decoding it, or checking its length.
  std::span<const uint32_t> words() const { return words_; }
  uint32_t opcode_at(uint32_t at) const { return opcode_of(words_[at]); }
  uint32_t offset_after(uint32_t at) const { return at + (words_[at] >> 16); }

private:
  [[noreturn, gnu::cold]] void refuse_current_length() const {
    const uint32_t length = length_at(words_, current_.at);
    malformed(length < opcode_info(opcode_at(current_.at)).min_words ? "it has too few operands"
                                                                     : "it has too many operands");
  }

  Instruction current_ = {};
  std::span<const uint32_t> words_;
  IdTable &ids_;
  Id no_result_ = {};
};

} // namespace weft::spirv
