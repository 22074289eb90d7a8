// Finds an earlier instruction with the same op, type, attributes and operands.
#pragma once

#include "ir/internals.h"

#include <weft/hash_table.h>
#include <weft/op_properties.h>

#include <algorithm>

namespace weft::opt {

class TwinTable {
public:
  explicit TwinTable(Shader &shader)
      : shader_(shader), first_users_(shader.context()), hashed_(shader.context()) {
    const uint32_t bound = shader.value_bound();
    hashed_.reserve(std::min(bound, large) * 3 / 4);
    if (bound > large)
      first_users_.resize_zeroed(bound);
  }

  // Holds the twin of `v`, whose operands are settled; or none, and then the caller puts `v` there.
  [[gnu::always_inline]] Value &place_of(Value v, bool commutes) {
    if (!first_users_.empty()) [[unlikely]] {
      if (Value &first = first_user(v); !first || is_twin(first, v, commutes))
        return first;
    }
    return hashed_
        .find_or_insert(hash_of(v), [&](Value known) { return is_twin(known, v, commutes); })
        .item;
  }

private:
  static constexpr uint32_t large = 4096; // values

  // A large shader's hash table would miss the cache at each look. But twins share their newest
  // operand, which the walk has just passed, and most values have one user: that one is kept by it.
  Value &first_user(Value v) {
    uint32_t newest = 0;
    for (const Value operand : raw_operands(shader_, v))
      newest = std::max(newest, is_constant_or_undef(shader_.op(operand)) ? 0 : operand.id);
    return first_users_[newest < first_users_.size() ? newest : 0];
  }

  bool is_twin(Value earlier, Value v, bool commutes) {
    const Instruction &a = shader_[earlier];
    const Instruction &b = shader_[v];
    if (a.op != b.op || a.attrs != b.attrs || a.type != b.type)
      return false;
    const std::span<const Value> ours = raw_operands(shader_, v);
    const std::span<const Value> theirs = shader_.resolve_operands(earlier);
    return std::ranges::equal(ours, theirs) ||
           (commutes && ours[0] == theirs[1] && ours[1] == theirs[0]);
  }

  uint32_t hash_of(Value v) {
    const Instruction &instruction = shader_[v];
    const std::span<const Value> operands = raw_operands(shader_, v);
    uint64_t hash = hash_combine(hash_seed(shader_.context()) ^ instruction.attrs.bits,
                                 uint64_t{instruction.type.bits} << 32) +
                    static_cast<uint64_t>(instruction.op);
    if (!operands.empty()) { // alike for the two orders of a commutative op
      const uint32_t first = operands.front().id;
      const uint32_t last = operands.back().id;
      for (size_t i = 1; i + 1 < operands.size(); ++i)
        hash = hash_combine(hash, operands[i].id);
      const uint32_t newer = std::max(first, last);
      const uint64_t older = first ^ last ^ newer; // std::min() as well would make it a branch
      hash = hash_sequential(std::rotl(hash, 10) ^ older << 20, newer);
    }
    return static_cast<uint32_t>(hash);
  }

  Shader &shader_;
  Vec<Value> first_users_; // by value
  HashTable<Value> hashed_;
};

} // namespace weft::opt
