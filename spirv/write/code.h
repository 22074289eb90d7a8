// Appends instructions to the body of a function. It deals in ids, not in IR values.
#pragma once

#include "spirv/write/types.h"

namespace weft::spirv::write {

// An optional mask operand, such as Memory Operands, and the operands that its bits call for.
class MaskedOperands {
public:
  // Bits must be added in increasing order, which is the order of their operands.
  void add(uint32_t bit, WordList more = {});
  // Appends nothing if no bit is set.
  void append_to(Vec<Id> &list) const;
  void append_even_if_empty(Vec<Id> &list) const;

private:
  uint32_t mask_ = 0;
  uint32_t count_ = 0;
  Id operands_[12] = {};
};

class Code {
public:
  Code(const Shader &shader, Requirements &requirements, Module &module, Types &types);

  // The label of the block that is being written; 0 after a terminator.
  Id block() const { return block_; }
  Id new_label() { return module_.new_id(); }
  void begin_block(Id label);
  void end_block(spv::Op terminator, WordList operands);

  // One instruction each. They return its result.
  Id emit(spv::Op opcode, Id type, WordList operands);
  Id emit(spv::Op opcode, Type type, WordList operands) {
    return emit(opcode, types_.type(type), operands);
  }
  Id emit_extended(InstructionSet set, uint32_t number, Id type, WordList operands);
  void emit_void(spv::Op opcode, WordList operands) {
    module_.add(Section::code, opcode, operands);
  }
  // Decorates `result` if `non_uniform` is true, and returns it.
  Id mark_non_uniform(Id result, bool non_uniform);

  // The index of the next word, and a way to fill in a word that was left open.
  uint32_t position() const { return module_.size(Section::code); }
  void patch(uint32_t position, Id id) { module_.patch(Section::code, position, id); }

  // Conversions. Each returns `value` itself if the two types are the same in SPIR-V.
  Id bitcast(Id value, Type from, Type to);
  // Between two float types or two integer types.
  Id change_width(Id value, Type from, Type to, bool sign_extends);
  // Between two aggregates that differ only in layout.
  Id change_layout(Id value, Type from, Layout from_layout, Type to, Layout to_layout);

  // OpSelect on any type, in any version.
  Id select(Type type, Id condition, Type condition_type, Id a, Id b);

private:
  void charge_expansion();

  const Shader &shader_;
  Requirements &requirements_;
  Module &module_;
  Types &types_;
  Id block_ = 0;
  uint32_t expansion_budget_; // how many more parts of aggregates may be handled one by one
};

} // namespace weft::spirv::write
