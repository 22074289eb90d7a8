// The id table: what each SPIR-V id stands for, and where the module defines it.
#pragma once

#include "spirv/read/module_header.h"
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/shader.h>

namespace weft::spirv {

// The comments say what Id::data holds.
enum class IdKind : uint8_t {
  undefined,
  value,             // its Value
  deref,             // a physical or untyped pointer: the typed deref that it came from
  descriptor,        // an image or a sampler: a pointer to it
  sampled_image,     // nothing; the operands of OpSampledImage are read at each use
  texel_pointer,     // nothing; the operands of OpImageTexelPointer are read at each use
  deferred_constant, // one that depends on a cooperative matrix: how deeply such constants nest
  unused_variable,   // nothing; the IR variable is made at the first use
  wrapped_variable,  // an OpenGL variable: the block whose one member it is
  string_constant,   // the name of a work graph's node: its Value
  graph_constant,    // the number by which the application gives it
  type,              // its Type; for a pointer, the type that it has as a value
  forward_pointer,   // likewise
  function_type,
  function,        // its index in the outline
  label,           // its block's index in the outline
  string,          // its Name, once a source line has needed it
  instruction_set, // which set it is
  debug_source,    // the id of its file's name
  ignored,
};

struct Id {
  IdKind kind;
  bool non_uniform;       // it is decorated NonUniform, or copied from an id that is
  bool buffer_block;      // a type that is, or is an array of, a BufferBlock structure
  bool holds_descriptors; // likewise, a structure with an image or a sampler at any depth
  uint32_t data;
  uint32_t region;      // where a value is defined; see regions.h
  uint32_t at;          // the word offset of its instruction
  uint32_t decorations; // the head of its list in the DecorationTable, or 0

  Id &define(IdKind new_kind, uint32_t new_data, uint32_t offset) {
    if (kind != IdKind::undefined) [[unlikely]]
      malformed("its result id is defined twice");
    kind = new_kind;
    data = new_data;
    at = offset;
    return *this;
  }
};

// Ids index an array. A small module may declare a huge bound, so the array's size is limited by
// the module's length, and ids past it go through a hash table. References to entries stay valid.
class IdTable {
public:
  IdTable(const Shader &shader, std::span<const uint32_t> words);

  Id &operator[](uint32_t id) {
    if (id < dense_.size()) [[likely]]
      return dense_[id];
    return find_sparse(id);
  }

  // Each of these refuses an id of another kind. `what` completes "id 7 is not ...".
  Id &expect(uint32_t id, IdKind kind, const char *what) {
    Id &entry = (*this)[id];
    if (entry.kind != kind) [[unlikely]]
      refuse(id, what);
    return entry;
  }
  Type type(uint32_t id) {
    const Id &entry = (*this)[id];
    if (entry.kind != IdKind::type && entry.kind != IdKind::forward_pointer) [[unlikely]]
      refuse(id, "a type");
    return {entry.data};
  }
  uint64_t constant(uint32_t id);
  uint32_t constant32(uint32_t id);
  bool boolean(uint32_t id);
  Scope scope(uint32_t id);
  [[noreturn, gnu::cold]] void refuse(uint32_t id, const char *what);

  // The instruction that defines an id. `index` counts from its first word.
  uint32_t word_of(const Id &id, uint32_t index) const { return words_[id.at + index]; }
  uint32_t defining_opcode(const Id &id) const { return opcode_of(words_[id.at]); }
  std::span<const uint32_t> definition(const Id &id) const {
    return words_.subspan(id.at, words_[id.at] >> 16);
  }
  // The entry of that instruction's result type.
  const Id &declared_type(uint32_t id) {
    return expect(word_of((*this)[id], 1), IdKind::type, "a defined type");
  }

private:
  Id &find_sparse(uint32_t id);

  Vec<Id> dense_;
  Vec<Id> sparse_;
  HashMap<uint32_t, Id *> sparse_index_;
  const Shader &shader_;
  std::span<const uint32_t> words_;
};

} // namespace weft::spirv
