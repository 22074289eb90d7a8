// Which loads and stores a back end can make in one instruction.
#pragma once

#include "lower/memory/alignment.h"

#include <weft/alias.h>
#include <weft/back_end.h>
#include <weft/type_layout.h>

namespace weft {

// The operand of an access that has its offset or its address.
constexpr uint32_t address_operand(Op op) { return takes_buffer_slot(op) ? 1 : 0; }

class AccessSizes {
public:
  AccessSizes(const Shader &shader, const BackEnd &back_end)
      : shader_(shader), memory_(back_end.memory),
        holds_64_bits_(back_end.ops.has(Op::select, types::u64)), alignments_(shader) {}

  // Call this on each instruction, in order.
  void visit(Value v) { alignments_.visit(v); }

  // The better of what the access states and what its offset shows. A number is always aligned to
  // its own size.
  Alignment alignment_of(Value access) const {
    const uint32_t stated = std::max(shader_.get(access, attr::align), 1U) - 1;
    const Alignment given = Alignment::of(
        std::max<uint64_t>(uint64_t{1} << stated, component_bytes(accessed_type(shader_, access))),
        0);
    const Op op = shader_.op(access);
    if (takes_global_address(op))
      return given;
    const Alignment offset = alignments_[shader_.operand(access, address_operand(op))];
    const uint32_t start = memory_.start_alignment(shader_.get(access, attr::storage));
    const Alignment found = Alignment::of(std::min(start, offset.multiple), offset.offset);
    return found.multiple > given.multiple && found.bytes() >= given.multiple ? found : given;
  }

  bool fits(Type type, Alignment alignment) const {
    const uint32_t size = type.components() * component_bytes(type);
    if (size > memory_.largest || (type.width() == 64 && !holds_64_bits_))
      return false;
    if (type.width() < 32 &&
        (memory_.smallest > 1 || (type.is_vector() && !memory_.narrow_vectors)))
      return false;
    if (memory_.aligned_to_size && (!std::has_single_bit(size) || alignment.bytes() < size))
      return false;
    // The address may lie in any of the blocks that its multiple divides the boundary into.
    const uint32_t block = std::min(alignment.multiple, memory_.boundary);
    return block == 0 || alignment.offset % block + size <= block;
  }

private:
  const Shader &shader_;
  const MemoryAccesses &memory_;
  bool holds_64_bits_;
  Alignments alignments_;
};

} // namespace weft
