// Finds a function's blocks, calls and phis, and checks that every block has a terminator.
#include "spirv/read/outline.h"

namespace weft::spirv {

namespace {

// Passes over the instructions of a block that the outline has no interest in. It also stops at the
// module's last instruction and at a broken length, which decode() then reports.
uint32_t skip_body(std::span<const uint32_t> words, uint32_t at) {
  for (;;) {
    const uint32_t length = words[at] >> 16;
    if (opcode_info(opcode_of(words[at])).placement > Placement::body || length == 0 ||
        at + length >= words.size())
      return at;
    at += length;
  }
}

std::optional<uint32_t> callee_of(const Instruction &inst) {
  switch (inst.opcode) {
  case spv::OpFunctionCall:
    return inst.word(0);
  case spv::OpCooperativeMatrixPerElementOpNV:
    return inst.word(1);
  case spv::OpCooperativeMatrixReduceNV:
    return inst.word(2);
  case spv::OpCooperativeMatrixLoadTensorNV: { // it follows two masks, and their operands
    const uint32_t with_operand = spv::MemoryAccessAlignedMask |
                                  spv::MemoryAccessMakePointerAvailableMask |
                                  spv::MemoryAccessMakePointerVisibleMask;
    const uint32_t addressing = inst.word(4 + std::popcount(inst.word(3) & with_operand));
    if ((addressing & spv::TensorAddressingOperandsDecodeFuncMask) != 0)
      return inst.words_from(0).back();
    return std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

} // namespace

uint32_t ModuleOutline::add_function() {
  const Instruction &inst = stream_.current();
  inst.define(IdKind::function, functions_.size());
  Function function{.at = inst.at,
                    .first_block = blocks_.size(),
                    .first_call = calls_.size(),
                    .first_phi = phis_.size()};
  bool in_block = false;
  const std::span<const uint32_t> words = stream_.words();
  for (uint32_t at = stream_.offset_after(inst.at); at < words.size(); at += words[at] >> 16) {
    if (in_block)
      at = skip_body(words, at);
    const Placement placement = stream_.decode(at).placement;
    const uint32_t opcode = inst.opcode;
    const bool belongs_between_blocks = opcode == spv::OpLabel || opcode == spv::OpFunctionEnd ||
                                        opcode == spv::OpFunctionParameter;
    // Some compilers end a block again after an instruction that has ended the invocation.
    if (!in_block && placement == Placement::terminator && blocks_.size() > function.first_block &&
        opcode_info(stream_.opcode_at(blocks_.back().terminator_at)).op != Op::none)
      continue;
    if (belongs_between_blocks == in_block && placement != Placement::anywhere)
      malformed(in_block ? "the block before it has no terminator" : "it stands outside any block");
    if (opcode == spv::OpFunctionEnd) {
      function.end_block = blocks_.size();
      function.end_call = calls_.size();
      function.end_phi = phis_.size();
      functions_.push_back(function);
      return at + 1;
    }
    if (opcode == spv::OpLabel) {
      inst.define(IdKind::label, blocks_.size());
      blocks_.push_back({at, 0, 0});
      in_block = true;
    } else if (const std::optional<uint32_t> callee = callee_of(inst)) {
      calls_.push_back({at, *callee});
    } else if (opcode == spv::OpPhi) {
      phis_.push_back(at);
    } else if (opcode == spv::OpSelectionMerge || opcode == spv::OpLoopMerge) {
      blocks_.back().merge_at = at;
    } else if (placement == Placement::terminator) {
      blocks_.back().terminator_at = at;
      in_block = false;
    }
  }
  malformed("the module ends inside a function");
}

} // namespace weft::spirv
