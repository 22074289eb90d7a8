// Takes common factors out of sums of float products.
//
//   a * x + b * y - a * z    ->    a * (x - z) + b * y
//
// Where the factors of the products are sums themselves, it first multiplies those out. That turns
// a product of matrices and then a vector, (A * B) * v, into A * (B * v):
//
//   sum(j, sum(k, A[i][k] * B[k][j]) * v[j])    ->    sum(k, A[i][k] * sum(j, B[k][j] * v[j]))
//
// One component costs the same in both forms, but the new inner sums do not depend on i. So all
// components share them, and two 4x4 matrices take 56 operations in place of 140.
#include "opt/arithmetic/chains.h"

#include <weft/driver.h>
#include <weft/passes.h>

namespace weft {

namespace {

using opt::SmallList;

class Factorer {
public:
  Factorer(Shader &shader, const NativeOps &ops)
      : shader_(shader), walk_(shader, ops, opt::RewriteWalk::Numbering::from_first_proposal),
        is_inner_(opt::find_inner_links(shader, walk_)) {}

  bool run() {
    return walk_.run(
        [&](Value v) {
          if (!is_inner_[v] && opt::chain_op(shader_, v) == Op::fadd &&
              allows_fast_math(shader_, v, FastMath::transform))
            visit(v);
        },
        [](Value) {});
  }

private:
  static constexpr uint32_t most_terms = 20;
  static constexpr uint32_t most_factors = 4;

  // The last `outer` factors have come from multiplying out, and are not taken out again.
  struct Product {
    SmallList<Value, 2 * most_factors> factors;
    uint32_t outer = 0;
    bool is_negative = false;
  };
  using Sum = SmallList<Product, most_terms>;

  bool can_take_apart(Value v, Op op) const {
    return opt::chain_kind(shader_.op(v)) == op && shader_.attrs(v) == shader_.attrs(root_) &&
           walk_.is_private(v);
  }

  Sum terms_of(Value sum) const {
    const auto is_private = [&](Value v) { return walk_.is_private(v); };
    Sum terms;
    for (const auto [term, is_negative] : opt::flatten<most_terms>(shader_, sum, is_private)) {
      Product &product = terms.emplace_back();
      product.is_negative = is_negative;
      if (can_take_apart(term, Op::fmul)) {
        for (const opt::ChainOperand factor : opt::flatten<most_factors>(shader_, term, is_private))
          product.factors.push_back(factor.value);
      } else {
        product.factors.push_back(term);
      }
    }
    return terms;
  }

  // None if fewer than two terms have a sum as a factor, or if the result would be too long.
  std::optional<Sum> multiplied_out(const Sum &terms) const {
    const auto is_sum = [&](Value v) { return can_take_apart(v, Op::fadd); };
    const auto has_sum = [&](const Product &it) { return std::ranges::any_of(it.factors, is_sum); };
    if (std::ranges::count_if(terms, has_sum) < 2)
      return std::nullopt;
    Sum all;
    for (Product product : terms) {
      const Value *const sum = std::ranges::find_if(product.factors, is_sum);
      Sum parts;
      if (sum == product.factors.end()) {
        parts.push_back(std::exchange(product, {}));
      } else {
        parts = terms_of(*sum);
        product.factors.erase(static_cast<uint32_t>(sum - product.factors.begin()));
      }
      if (!all.has_room(parts.size()))
        return std::nullopt;
      for (Product part : parts) {
        for (const Value factor : product.factors)
          part.factors.push_back(factor);
        part.outer = product.factors.size();
        part.is_negative ^= product.is_negative;
        all.push_back(part);
      }
    }
    return all;
  }

  static uint32_t index_in(const Product &product, Value factor) {
    const Value *const first = product.factors.begin();
    const Value *const last = product.factors.end() - product.outer;
    const Value *const found = std::find(first, last, factor);
    return found != last ? static_cast<uint32_t>(found - first) : UINT32_MAX;
  }

  // The factor of the most terms, or none if no two have one in common.
  Value commonest_factor(const Sum &terms) {
    for (const Product &product : terms) {
      for (uint32_t i = 0; i + product.outer < product.factors.size(); ++i)
        term_counts_[product.factors[i]] += index_in(product, product.factors[i]) == i ? 1 : 0;
    }
    Value best;
    uint32_t most = 1;
    for (const Product &product : terms) {
      for (const Value factor : product.factors) {
        if (const uint32_t count = std::exchange(term_counts_[factor], 0);
            count > most && walk_.uses(factor) > 1) {
          best = factor;
          most = count;
        }
      }
    }
    return best;
  }

  opt::ChainOperand join(Op op, opt::ChainOperand a, opt::ChainOperand b) {
    return opt::join_operands(walk_, root_, op, a, b);
  }

  opt::ChainOperand build(const Product &product) {
    opt::ChainOperand result;
    for (const Value factor : product.factors)
      result = join(Op::fmul, result, {factor});
    return {result.value ? result.value : walk_.builder().real(shader_.type(root_), 1),
            product.is_negative};
  }

  // `may_be_shared` says whether every sum in brackets has only operands that other code uses too.
  Value build_factored(Sum terms, bool &may_be_shared) {
    opt::ChainOperand total;
    while (const Value factor = commonest_factor(terms)) {
      opt::ChainOperand bracket;
      for (uint32_t i = 0; i < terms.size();) {
        Product &product = terms[i];
        const uint32_t index = index_in(product, factor);
        if (index == UINT32_MAX) {
          ++i;
          continue;
        }
        product.factors.erase(index);
        may_be_shared &= std::ranges::all_of(
            product.factors, [&](Value v) { return walk_.uses(v) > 1 || is_shared_bracket_[v]; });
        bracket = join(Op::fadd, bracket, build(product));
        terms.erase(i);
      }
      is_shared_bracket_[bracket.value] = may_be_shared;
      const Value term = join(Op::fmul, {factor}, {bracket.value}).value;
      total = join(Op::fadd, total, {term, bracket.is_negative});
    }
    for (const Product &product : terms)
      total = join(Op::fadd, total, build(product));
    return opt::with_sign(walk_, root_, total);
  }

  void visit(Value root) {
    root_ = root;
    const Sum terms = terms_of(root);
    bool may_be_shared = true;
    // Each round of multiplying out takes one matrix off a product, and the limit ends a cycle.
    if (const std::optional<Sum> longer = multiplied_out(terms);
        longer && rounds_left_ != 0 && commonest_factor(*longer)) {
      const Value result = build_factored(*longer, may_be_shared);
      if (walk_.offer(result, may_be_shared ? 0 : -1))
        return void(--rounds_left_);
    }
    if (commonest_factor(terms))
      walk_.offer(build_factored(terms, may_be_shared), -1);
  }

  Shader &shader_;
  opt::RewriteWalk walk_;
  const ValueMap<bool> is_inner_;
  ValueMap<uint8_t> term_counts_{shader_}; // all 0 outside commonest_factor()
  // A sum in brackets that other components will use, though only the first does so far.
  ValueMap<bool> is_shared_bracket_{shader_};
  uint32_t rounds_left_ = shader_.value_bound() / 8;
  Value root_;
};

} // namespace

Result<bool> pass::factor_sums(Shader &shader, const PipelineOptions &options) {
  if (!shader.may_have(Op::fmul) || !shader.may_have(Op::fadd, Op::fsub))
    return false;
  return Factorer(shader, native_ops(options)).run();
}

} // namespace weft
