// The decoration table: the decorations and debug names of each id.
//
// A module lists them before it defines the ids. They wait here, in a linked list for each id,
// until the part that reads the definition asks for them.
#pragma once

#include "spirv/read/instruction_stream.h"

#include <weft/spirv.h>

namespace weft::spirv {

struct DecorationEntry {
  static constexpr uint32_t debug_name = UINT32_MAX; // as `decoration`: OpName or OpMemberName
  static constexpr uint32_t no_member = UINT32_MAX;  // as `member`

  uint32_t decoration;
  uint32_t member;
  uint32_t argument; // a decoration's first operand, or the word offset of a name's instruction
  uint32_t next;
};

class DecorationTable {
public:
  DecorationTable(Shader &shader, const ReadOptions &options, const InstructionStream &stream,
                  IdTable &ids);

  void read_name();
  void read_member_name();
  void read_decoration();
  void read_member_decoration();
  void read_group();
  void read_group_decoration();

  template <class Visit> void for_each(const Id &id, Visit visit) const {
    size_t steps = 0;
    for (uint32_t i = id.decorations; i != 0; i = entries_[i].next, ++steps)
      visit(DecorationEntry(entries_[i])); // a copy, since `visit` may add entries
    shader_.charge_budget(steps);
  }
  // The first operand of a decoration on the id itself, as opposed to one on a member.
  std::optional<uint32_t> find(const Id &id, uint32_t decoration) const;
  uint32_t array_stride(const Id &type) const;
  // Whether anything in the module is NonUniform, Coherent or Volatile.
  bool has_pointer_annotations() const { return has_pointer_annotations_; }
  bool shares_payload_limits() const { return shares_payload_limits_; }

  // Adds the text of a `debug_name` entry to the shader.
  Name name(const DecorationEntry &entry) const;
  // Gives an entry to a variable or a member.
  void apply(const DecorationEntry &entry, Name &debug_name, Decorations &target) const;
  // Gives `v` the debug name of `id`, unless it has one.
  void name_value(const Id &id, Value v) const;
  // The attributes that the decorations of `result` give to an `op` that helps to compute it.
  Attrs attributes(const Id &result, Op op) const;

private:
  void add(uint32_t target, DecorationEntry entry);

  Shader &shader_;
  const Instruction &inst_;
  std::span<const uint32_t> words_;
  IdTable &ids_;

  Vec<DecorationEntry> entries_; // [0] is unused
  BuiltIn view_index_;           // what ViewIndex reads
  bool has_pointer_annotations_ = false;
  bool shares_payload_limits_ = false;
};

// Converts an FP Fast Math Mode mask.
Set<FastMath> fast_math_flags(uint32_t mask);

} // namespace weft::spirv
