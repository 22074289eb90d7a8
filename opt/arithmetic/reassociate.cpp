// Regroups chains of one associative op, so that they have more in common.
//
//   r = (x * a) * b                t = a * b
//   s = (y * b) * a        ->      r = t * x;  s = t * y
//
// A first walk counts in how many chains each pair of operands occurs. The second gives each chain
// a first step that joins its most frequent pair, and value numbering merges the copies of that
// step. Two constants always make a pair, and so do two operands from outside the innermost loop,
// whose step hoist_invariants() can then move.
#include "opt/arithmetic/chains.h"

#include <weft/driver.h>
#include <weft/passes.h>
#include <weft/regions.h>

namespace weft {

namespace {

using opt::ChainOperand;

class Reassociator {
public:
  Reassociator(Shader &shader, const NativeOps &ops)
      : shader_(shader), walk_(shader, ops, opt::RewriteWalk::Numbering::from_first_proposal),
        is_inner_(opt::find_inner_links(shader, walk_)), pair_counts_(shader.context()),
        old_bound_(shader.value_bound()) {
    if (shader.may_have(Op::loop))
      tree_.emplace(shader);
  }

  bool run() {
    bool may_regroup = false;
    for (const Value v : shader_.walk()) {
      if (is_root(v))
        may_regroup |= count_pairs(v);
    }
    if (!may_regroup)
      return walk_.changed();
    return walk_.run(
        [&](Value v) {
          if (is_root(v) && has_inner_link(v))
            regroup(v);
        },
        [](Value) {});
  }

private:
  static constexpr uint32_t most_operands = 8;
  using Chain = opt::SmallList<ChainOperand, most_operands>;

  bool is_root(Value v) const {
    return v.id < old_bound_ && walk_.uses(v) != 0 && !is_inner_[v] &&
           opt::chain_op(shader_, v) != Op::none;
  }

  bool has_inner_link(Value root) const {
    return is_inner_[shader_.operand(root, 0)] || is_inner_[shader_.operand(root, 1)];
  }

  Chain flatten(Value root) const {
    return opt::flatten<most_operands>(shader_, root,
                                       [&](Value v) { return is_inner_[v] && walk_.uses(v) == 1; });
  }

  // An operand that has been regrouped is counted under the value that it replaced.
  uint64_t key_of(Value root, ChainOperand a, ChainOperand b) const {
    const auto id_of = [&](Value v) { return original_[v] ? original_[v].id : v.id; };
    const auto [low, high] = std::minmax({id_of(a.value), id_of(b.value)});
    const auto kind = static_cast<uint64_t>(opt::chain_kind(shader_.op(root))) * 2 +
                      (a.is_negative != b.is_negative ? 1 : 0);
    return hash_combine(pair_key(low, high), kind << 53);
  }

  // Returns whether the chain repeats an earlier pair, or has a pair that never changes.
  bool count_pairs(Value root) {
    const Chain chain = flatten(root);
    bool has_repeated_pair = false;
    uint32_t fixed = 0; // the constants and the loop invariants
    for (uint32_t i = 0; i < chain.size(); ++i) {
      const Value a = chain[i].value;
      fixed += shader_.is_constant(a) || is_invariant(root, a) ? 1 : 0;
      for (uint32_t j = 0; j < i && walk_.uses(a) > 1; ++j) {
        const Value b = chain[j].value;
        if (walk_.uses(b) > 1 && ++pair_counts_[key_of(root, chain[i], chain[j])] > 1)
          has_repeated_pair = is_paired_[a] = is_paired_[b] = true;
      }
    }
    return has_repeated_pair || (fixed > 1 && chain.size() > 2);
  }

  // How much is gained by joining these two first. 1 is nothing.
  uint32_t worth_of(Value root, ChainOperand a, ChainOperand b) const {
    const int constants = shader_.is_constant(a.value) + shader_.is_constant(b.value);
    if (constants == 2)
      return UINT32_MAX;
    if (constants == 1 && opt::chain_kind(shader_.op(root)) == Op::iadd) // an offset stays last
      return 1;
    const uint32_t count = is_paired_[a.value] && is_paired_[b.value]
                               ? std::max(pair_counts_.get(key_of(root, a, b)), 1U)
                               : 1;
    return count + (is_invariant(root, a.value) && is_invariant(root, b.value) ? 1 : 0);
  }

  bool is_invariant(Value root, Value operand) const {
    const Value loop = tree_ ? tree_->loop_around(root) : Value{};
    return loop && !tree_->contains(loop, original_[operand] ? original_[operand] : operand);
  }

  // Whether the chain has a step on just these two.
  bool is_joined(Value v, Value a, Value b, uint32_t depth = 0) const {
    const Value x = shader_.operand(v, 0);
    const Value y = shader_.operand(v, 1);
    const auto is_below = [&](Value link) {
      return depth < most_operands && is_inner_[link] && is_joined(link, a, b, depth + 1);
    };
    return (x == a && y == b) || (x == b && y == a) || is_below(x) || is_below(y);
  }

  void regroup(Value root) {
    Chain chain = flatten(root);
    uint32_t best = 1;
    uint32_t first = 0;
    uint32_t second = 0;
    for (uint32_t i = 0; i < chain.size() && chain.size() > 2; ++i) {
      for (uint32_t j = 0; j < i; ++j) {
        const uint32_t worth = worth_of(root, chain[i], chain[j]);
        // Every chain must break a tie in the same way.
        if (worth > best ||
            (worth == best && best > 1 &&
             key_of(root, chain[i], chain[j]) < key_of(root, chain[first], chain[second]))) {
          best = worth;
          first = j;
          second = i;
        }
      }
    }
    if (best == 1 || is_joined(root, chain[first].value, chain[second].value))
      return;
    std::rotate(chain.begin(), chain.begin() + first, chain.begin() + first + 1);
    std::rotate(chain.begin() + 1, chain.begin() + second, chain.begin() + second + 1);
    bring_shared_operands_forward(root, chain);
    ChainOperand result;
    for (const ChainOperand operand : chain)
      result = opt::join_operands(walk_, root, opt::chain_kind(shader_.op(root)), result, operand);
    if (walk_.offer(opt::with_sign(walk_, root, result)) && !original_[shader_.resolve(root)] &&
        shader_.resolve(root).id >= old_bound_) {
      original_[shader_.resolve(root)] = root;
      is_paired_[shader_.resolve(root)] = std::as_const(is_paired_)[root];
    }
  }

  // An operand that goes with both of the first two is likely to go with their result.
  void bring_shared_operands_forward(Value root, Chain &chain) const {
    const auto rank = [&](ChainOperand operand) {
      const uint32_t worth =
          std::min(worth_of(root, chain[0], operand), worth_of(root, chain[1], operand));
      return std::pair(worth, worth > 1 ? operand.value.id : 0);
    };
    for (uint32_t i = 2; i < chain.size(); ++i) {
      ChainOperand *const best = std::ranges::max_element(chain.begin() + i, chain.end(), {}, rank);
      std::rotate(chain.begin() + i, best, best + 1);
    }
  }

  Shader &shader_;
  opt::RewriteWalk walk_;
  std::optional<RegionTree> tree_; // if there is a loop
  const ValueMap<bool> is_inner_;
  HashMap<uint64_t, uint32_t> pair_counts_;
  ValueMap<bool> is_paired_{shader_}; // it is in a pair that occurs more than once
  ValueMap<Value> original_{shader_};
  uint32_t old_bound_;
};

} // namespace

Result<bool> pass::reassociate(Shader &shader, const PipelineOptions &options) {
  return Reassociator(shader, native_ops(options)).run();
}

} // namespace weft
