// Finds an earlier instruction with the same op, type, attributes and operands.
#pragma once

#include "ir/hashed_value.h"
#include "ir/internals.h"
#include "ir/mix.h"
#include "ir/op_groups.h"

#include <algorithm>

namespace weft::opt {

class TwinTable {
public:
  explicit TwinTable(Shader &shader)
      : shader_(shader), first_users_(shader.context()), hashed_(shader.context()) {
    const uint32_t bound = shader.value_bound();
    hashed_.resize_zeroed(std::bit_ceil(std::min(bound, large) + 16));
    if (bound > large)
      first_users_.resize_zeroed(bound);
  }

  // Holds the twin of `v`, whose operands are settled; or none, and then the caller puts `v` there.
  [[gnu::always_inline]] Value &place_of(Value v, bool commutes) {
    if (!first_users_.empty()) [[unlikely]] {
      if (Value &first = first_user(v); !first || is_twin(first, v, commutes))
        return first;
    }
    if (count_ * 4 >= hashed_.size() * 3) [[unlikely]]
      grow();
    const uint32_t hash = hash_of(v);
    for (uint32_t at = hash;; at += run_step) {
      HashedValue &entry = hashed_[at & (hashed_.size() - 1)];
      if (!entry.value) {
        entry.hash = hash;
        ++count_;
        return entry.value;
      }
      if (entry.hash == hash && is_twin(entry.value, v, commutes))
        return entry.value;
    }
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
    const std::span<const Value> theirs = settled_operands(shader_, earlier);
    return std::ranges::equal(ours, theirs) ||
           (commutes && ours[0] == theirs[1] && ours[1] == theirs[0]);
  }

  uint32_t hash_of(Value v) {
    const Instruction &instruction = shader_[v];
    const std::span<const Value> operands = raw_operands(shader_, v);
    uint64_t hash = mix(hash_seed(shader_.context()) ^ instruction.attrs.bits,
                        uint64_t{instruction.type.bits} << 32) +
                    static_cast<uint64_t>(instruction.op);
    if (!operands.empty()) { // alike for the two orders of a commutative op
      const uint32_t first = operands.front().id;
      const uint32_t last = operands.back().id;
      for (size_t i = 1; i + 1 < operands.size(); ++i)
        hash = mix(hash, operands[i].id);
      const uint32_t newer = std::max(first, last);
      const uint64_t older = first ^ last ^ newer; // std::min() as well would make it a branch
      hash = mix_in_runs(std::rotl(hash, 10) ^ older << 20, newer);
    }
    return static_cast<uint32_t>(hash);
  }

  [[gnu::noinline]] void grow() {
    const Vec<HashedValue> old = std::move(hashed_);
    hashed_.resize_zeroed(size_t{old.size()} * 2);
    rehash(old, hashed_);
  }

  Shader &shader_;
  Vec<Value> first_users_;  // by value
  Vec<HashedValue> hashed_; // open addressing
  uint32_t count_ = 0;
};

} // namespace weft::opt
