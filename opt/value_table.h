// Common subexpression elimination (CSE) by value numbering.
//
//   %a = iadd %x, %y            %a = iadd %x, %y
//   %b = iadd %y, %x      ->    store %p, %a
//   store %p, %b
//
// A forward walk looks each instruction up in a hash table, by its op, type, attributes and
// operands. Equal operands have been merged by then, so comparing their handles is enough. An entry
// is not taken out when its region ends: the next equal instruction takes its place.
//
// In a large shader nearly every probe of that table would miss the processor's cache. But equal
// instructions have the same newest operand, which the walk has just passed, and most values have
// one user. So there the first user of each value is kept beside it, and only further users are
// hashed.
#pragma once

#include "opt/value_scopes.h"

#include <weft/hash_table.h>

#include <algorithm>

namespace weft::opt {

class ValueTable {
public:
  ValueTable(Shader &shader, const ValueScopes &scopes)
      : shader_(shader), scopes_(scopes), first_users_(shader.context()), table_(shader.context()) {
    if (shader.value_bound() > large_shader)
      first_users_.resize_zeroed(large_shader);
    table_.reserve(std::min(shader.value_bound(), large_shader) * 3 / 4);
  }

  // An equal instruction that can stand for `v`. If there is none, `v` is added and returned.
  // The earlier instruction can stand for `v` only if can_merge() holds.
  [[gnu::always_inline]] Value find_or_add(Value v, std::span<const Value> operands,
                                           Set<Trait> traits) {
    Value &entry = entry_for(shader_[v], operands, traits.has(Trait::commutative));
    if (!entry || !is_available(entry, traits))
      entry = v;
    return entry;
  }

  // As find_or_add(), but none if there is no equal instruction. `v` need not exist yet.
  Value find(const Instruction &v, std::span<const Value> operands, Set<Trait> traits) {
    const auto matches = [&](Value earlier) {
      return is_equal(earlier, v, operands, traits.has(Trait::commutative));
    };
    const uint32_t newest = first_users_.empty() ? 0 : newest_of(operands);
    const Value *const entry = newest < first_users_.size() && matches(first_users_[newest])
                                   ? &first_users_[newest]
                                   : table_.find(hash(v, operands), matches);
    return entry != nullptr && is_available(*entry, traits) ? *entry : Value{};
  }

private:
  static constexpr uint32_t large_shader = 8192; // values

  // The entry that holds an instruction equal to `v`, or else an empty one for it.
  [[gnu::always_inline]] Value &entry_for(const Instruction &v, std::span<const Value> operands,
                                          bool commutes) {
    const auto matches = [&](Value earlier) { return is_equal(earlier, v, operands, commutes); };
    if (!first_users_.empty()) {
      const uint32_t newest = newest_of(operands);
      if (newest >= first_users_.size()) [[unlikely]]
        first_users_.resize_zeroed(size_t{newest} + large_shader);
      Value &first_user = first_users_[newest];
      if (!first_user || matches(first_user))
        return first_user;
    }
    return table_.find_or_insert(hash(v, operands), matches).item;
  }

  // The position of the operand that was defined last. Constants have none.
  uint32_t newest_of(std::span<const Value> operands) const {
    uint32_t newest = 0;
    for (const Value operand : operands)
      newest = std::max(newest, scopes_.position(operand));
    return newest;
  }

  // A convergent instruction depends on which lanes run it, and those differ between regions.
  bool is_available(Value earlier, Set<Trait> traits) const {
    return traits.has(Trait::convergent) ? scopes_.is_in_current_region(earlier)
                                         : scopes_.is_in_scope(earlier);
  }

  bool is_equal(Value earlier, const Instruction &b, std::span<const Value> operands,
                bool commutes) {
    const Instruction &a = shader_[earlier];
    if (a.op != b.op || a.attrs != b.attrs || a.type != b.type ||
        a.operand_count != operands.size())
      return false;
    const Operands others = shader_.operands(earlier);
    if (commutes && operands[0] == others[1] && operands[1] == others[0])
      return true;
    for (uint32_t i = 0; i < others.size(); ++i) {
      if (operands[i] != others[i])
        return false;
    }
    return true;
  }

  // The first and the last operand are hashed in order of age, so that both orders of a commutative
  // op give one hash. The newer of them counts up as the walk goes on.
  uint64_t hash(const Instruction &instruction, std::span<const Value> operands) const {
    uint64_t state =
        hash_combine(hash_seed(shader_.context()) ^ instruction.attrs.bits,
                     pair_key(instruction.type.bits, static_cast<uint32_t>(instruction.op)));
    if (operands.empty())
      return state;
    for (size_t i = 1; i + 1 < operands.size(); ++i)
      state = hash_combine(state, operands[i].id);
    const uint32_t newer = std::max(operands.front().id, operands.back().id);
    const uint32_t older = operands.front().id + operands.back().id - newer;
    return hash_sequential(state ^ pair_key(older, 0), newer);
  }

  Shader &shader_;
  const ValueScopes &scopes_;
  Vec<Value> first_users_; // by position; empty in a small shader
  HashTable<Value> table_;
};

} // namespace weft::opt
