// A SPIR-V module being put together: its sections, its ids, and what it has to declare.
#pragma once

#include "spirv/grammar.h"
#include "spirv/mappings.h"

#include <weft/hash_table.h>

#include <initializer_list>

namespace weft::spirv::write {

using Id = uint32_t;

constexpr uint32_t version_1(uint32_t minor) { return 0x10000 | minor << 8; }

// Words written in braces, or held in any array.
struct WordList : std::span<const uint32_t> {
  using std::span<const uint32_t>::span;
  WordList(std::initializer_list<uint32_t> words)
      : std::span<const uint32_t>(words.begin(), words.size()) {}
};

// SPIR-V's enumerations as words, where braces would refuse to convert them.
template <class Enum> constexpr uint32_t word(Enum value) { return static_cast<uint32_t>(value); }

// In the order of the module.
enum class Section : uint8_t { imports, entry, strings, names, decorations, globals, code };

enum class InstructionSet : uint8_t { glsl, gcn, ballot, vertex, trinary, printf };

// Every opcode and enumerant that passes through here declares what the grammar says it needs.
class Module {
public:
  Module(Context &context, uint32_t version);

  Context &context() const { return keys_.context(); }
  uint32_t version() const { return version_; }
  Id new_id();

  // The instruction's words are `head`, then `text` if there is any, then `tail`.
  void add(Section section, spv::Op opcode, WordList head, WordList tail = {});
  void add_text(Section section, spv::Op opcode, WordList head, std::string_view text,
                WordList tail = {});
  Vec<uint32_t> &words(Section section) { return sections_[static_cast<size_t>(section)]; }

  struct Interned {
    Id id;
    bool is_new;
  };
  // A type, or with `type` a constant. Those that differ in `variant` stay apart.
  Interned intern(spv::Op opcode, Id type, WordList operands, uint32_t variant = 0);
  Id import(InstructionSet set);

  void name(Id id, std::string_view text);
  void decorate(Id id, spv::Decoration decoration, WordList operands = {});
  void decorate_member(Id id, uint32_t member, spv::Decoration decoration, WordList operands = {});

  void need(Group group, uint32_t value);
  void need(spv::Capability capability);
  void need_extension(std::string_view name);
  void need_version(uint32_t version);
  bool has(uint32_t capability) const;
  // More than version() if the module says something that its version cannot.
  uint32_t least_version() const { return least_version_; }

  // Where any of several capabilities or extensions will do, the choice waits until now, when it is
  // known which of them the module has anyway.
  void settle_choices();
  Vec<uint32_t> finish();

private:
  void choose_capability(const Enumerant &row);
  void choose_extension(const Enumerant &row);
  bool has_extension(std::string_view name) const;
  void check_size() const;

  uint32_t version_;
  uint32_t least_version_;
  Id bound_ = 1;
  Vec<uint32_t> sections_[7];
  Vec<uint32_t> keys_;        // of interned instructions: length, id, then that many words
  HashTable<uint32_t> index_; // where each key starts
  Id imports_[6] = {};
  Vec<uint32_t> capabilities_;
  Vec<std::string_view> extensions_;
  Vec<const Enumerant *> choices_;
};

} // namespace weft::spirv::write
