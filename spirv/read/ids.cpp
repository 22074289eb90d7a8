// Looks up ids, and checks that they are of the kind that an operand needs.
#include "spirv/read/ids.h"

#include "spirv/mappings.h"

namespace weft::spirv {

IdTable::IdTable(const Shader &shader, std::span<const uint32_t> words)
    : dense_(shader.context()), sparse_(shader.context()), sparse_index_(shader.context()),
      shader_(shader), words_(words) {
  // Tools that renumber or strip ids leave modules whose bound is a few times their length.
  constexpr size_t dense_ids_per_word = 4;
  const size_t bound = id_bound(words);
  dense_.resize_zeroed(bound <= words.size() * dense_ids_per_word ? bound : words.size());
}

Id &IdTable::find_sparse(uint32_t id) {
  const uint32_t bound = id_bound(words_);
  if (id >= bound)
    malformed("id ", id, " is not below the header's bound of ", bound);
  Id *&entry = sparse_index_[id];
  if (entry == nullptr) {
    // Each id takes up a word of the module, so with this much room no entry ever moves. Only the
    // entries in use are written.
    sparse_.reserve(words_.size());
    sparse_.push_back({});
    entry = &sparse_.back();
  }
  return *entry;
}

void IdTable::refuse(uint32_t id, const char *what) {
  const IdKind kind = (*this)[id].kind;
  if (kind == IdKind::undefined)
    malformed("id ", id, " is used before it is defined, as ", what);
  if (kind == IdKind::deferred_constant)
    unsupported("id ", id, " depends on a cooperative matrix, and so is not ", what);
  malformed("id ", id, " is not ", what);
}

uint64_t IdTable::constant(uint32_t id) {
  const Value v{expect(id, IdKind::value, "an integer constant").data};
  if (shader_.op(v) != Op::constant || !shader_.type(v).is_integer())
    refuse(id, "an integer constant");
  return shader_.attrs(v).bits;
}

uint32_t IdTable::constant32(uint32_t id) {
  const uint64_t bits = constant(id);
  if (bits > UINT32_MAX)
    malformed("the constant ", bits, " does not fit in 32 bits");
  return static_cast<uint32_t>(bits);
}

bool IdTable::boolean(uint32_t id) {
  const Value v{expect(id, IdKind::value, "a boolean constant").data};
  if (shader_.op(v) != Op::constant || !shader_.type(v).is_bool())
    refuse(id, "a boolean constant");
  return shader_.attrs(v).bits != 0;
}

Scope IdTable::scope(uint32_t id) {
  const std::optional<Scope> scope = to_ir(scopes, constant32(id));
  if (!scope)
    malformed("scope ", constant32(id), " is unknown");
  return *scope;
}

} // namespace weft::spirv
