// What one scan of a module finds: where its ids are defined, and their names and decorations.
#pragma once

#include "spirv/read/module_header.h"
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/reflect.h>

#include <spirv/unified1/spirv.hpp>

namespace weft::spirv::reflection {

// What the grammar says of an opcode. An unknown one is no type and has no ids.
struct Shape {
  uint16_t opcode = 0;
  bool is_type = false;
  uint32_t id_words = 0;

  bool is_id(uint32_t word) const { return (id_words >> std::min(word, 31U) & 1) != 0; }
};
Shape shape_of(uint32_t opcode);

// An instruction of any opcode. Word 0 holds the opcode and the length.
struct RawInstruction {
  uint32_t at; // its word offset in the module
  std::span<const uint32_t> words;

  uint32_t opcode() const { return opcode_of(words[0]); }
  uint32_t size() const { return static_cast<uint32_t>(words.size()); }
  uint32_t operator[](size_t index) const {
    if (index >= words.size())
      malformed("it has too few operands");
    return words[index];
  }
  std::span<const uint32_t> from(size_t index) const {
    return words.subspan(std::min(index, words.size()));
  }
};

// A module-level id that reflection follows. Each kind is numbered from 0, in the module's order.
struct Definition {
  enum Kind : uint8_t { none, type, variable, function, string, debug_set } kind = none;
  uint32_t index = 0;
  uint32_t at = 0;
};

class ModuleScan {
public:
  // Checks the header and the length of each instruction. It fills in the module-level facts and
  // the decorations of `result`, and reserves its types, members and variables, so that pointers to
  // them stay valid.
  ModuleScan(std::span<const uint32_t> words, Reflection &result);

  Context &context() const { return result_.types.context(); }
  Reflection &result() const { return result_; }

  // Counts work, or storage in units of 16 bytes, against Limits::steps.
  void charge(uint64_t steps);
  template <class T> void charge_for(uint64_t count) { charge(count * ((sizeof(T) + 15) / 16)); }

  RawInstruction instruction_at(uint32_t at) const {
    return {at, words_.subspan(at, length_at(words_, at))};
  }
  // OpNop at the end of the module.
  uint32_t opcode_after(const RawInstruction &inst) const {
    return inst.at + inst.size() < words_.size() ? opcode_of(words_[inst.at + inst.size()]) : 0;
  }
  // Visits one instruction. An error that is thrown gets its location.
  template <class Visit> void visit_at(uint32_t at, Visit visit) const {
    try {
      visit(instruction_at(at));
    } catch (Error &error) {
      attach_location(error, words_, at);
      throw;
    }
  }
  template <class Visit> void for_each_declaration(Visit visit) const {
    for (const uint32_t at : declarations_)
      visit_at(at, visit);
  }
  // The word offset of each OpFunction. Each function is known to reach its OpFunctionEnd.
  std::span<const uint32_t> functions() const { return functions_; }

  Definition definition(uint32_t id) const { return definitions_.get(id); }
  // A type that is declared before `user`, or a pointer type that is declared anywhere.
  const ReflectedType &type(uint32_t id, const RawInstruction &user) const;
  std::string_view name(uint32_t id, uint32_t member = ReflectedDecoration::no_member) const {
    return names_.get(pair_key(id, member));
  }
  std::span<ReflectedDecoration>
  decorations(uint32_t id, uint32_t member = ReflectedDecoration::no_member) const;

private:
  void scan();
  void add_declaration(const RawInstruction &inst);
  void add_decoration(const RawInstruction &inst, bool is_of_member, ReflectedDecoration::Form);
  void add_source(const RawInstruction &inst);
  void define(uint32_t id, Definition::Kind kind, uint32_t index, const RawInstruction &inst);
  void expand_groups();

  std::span<const uint32_t> words_;
  Reflection &result_;
  Vec<uint32_t> declarations_; // the word offsets of the instructions outside functions
  Vec<uint32_t> functions_;
  HashMap<uint32_t, Definition> definitions_;
  HashMap<uint64_t, std::string_view> names_;
  uint32_t member_count_ = 0;
  uint32_t variable_count_ = 0;
  uint32_t source_count_ = 0;
  uint64_t steps_ = 0;
};

// The last of them that is of this kind, or null.
const ReflectedDecoration *find_decoration(std::span<const ReflectedDecoration> decorations,
                                           spv::Decoration wanted);
// Its first operand.
uint32_t operand_of(const ReflectedDecoration &decoration);

} // namespace weft::spirv::reflection
