// The words of a SPIR-V module: its sections, its ids, and its interned types and constants.
#pragma once

#include "spirv/write/requirements.h"

#include <weft/hash_table.h>

#include <initializer_list>

namespace weft::spirv::write {

using Id = uint32_t;

// Words written in braces, or held in any array.
struct WordList : std::span<const uint32_t> {
  using std::span<const uint32_t>::span;
  WordList(std::initializer_list<uint32_t> words)
      : std::span<const uint32_t>(words.begin(), words.size()) {}
};

// SPIR-V's enumerations as words, where braces would refuse to convert them.
template <class Enum> constexpr uint32_t word(Enum value) { return static_cast<uint32_t>(value); }

// In the order that they have in the module.
enum class Section : uint8_t {
  imports,
  memory_model,
  entry,
  strings,
  names,
  decorations,
  globals,
  code
};

enum class InstructionSet : uint8_t { glsl, gcn, ballot, vertex, trinary, printf };

// Each opcode and decoration that is added here is also reported to the Requirements.
class Module {
public:
  Module(Context &context, Requirements &requirements);

  Id new_id();

  // The instruction's words are `head`, then `text` if there is any, then `tail`.
  void add(Section section, spv::Op opcode, WordList head, WordList tail = {});
  void add_text(Section section, spv::Op opcode, WordList head, std::string_view text,
                WordList tail = {});

  // For operands that are known only after their instruction is written. Positions count words.
  uint32_t size(Section section) const { return sections_[static_cast<size_t>(section)].size(); }
  void patch(Section section, uint32_t position, uint32_t value) {
    words(section)[position] = value;
  }

  struct Interned {
    Id id;
    bool is_new;
  };
  // Declares a type once, or a constant if `type` is not 0. Equal instructions with different
  // variants get different ids, so that they can be decorated differently.
  Interned intern(spv::Op opcode, Id type, WordList operands, uint32_t variant = 0);
  Id import(InstructionSet set);
  // The name of a work graph's node.
  Id constant_string(std::string_view text);

  void name(Id id, std::string_view text);
  void decorate(Id id, spv::Decoration decoration, WordList operands = {});
  void decorate_id(Id id, spv::Decoration decoration, Id operand);
  void decorate_member(Id id, uint32_t member, spv::Decoration decoration, WordList operands = {});

  // The header, the capabilities and extensions, and the sections.
  Vec<uint32_t> assemble() const;

private:
  Context &context() const { return keys_.context(); }
  Vec<uint32_t> &words(Section section) { return sections_[static_cast<size_t>(section)]; }
  void check_size() const;

  Requirements &requirements_;
  Id bound_ = 1;
  Vec<uint32_t> sections_[8];
  Vec<uint32_t> keys_; // for each interned instruction: a length, its id, then that many words
  HashTable<uint32_t> index_; // where each key starts
  Id imports_[6] = {};
};

} // namespace weft::spirv::write
