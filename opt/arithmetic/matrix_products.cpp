// Turns (A * B) * v into A * (B * v). With 4x4 matrices that takes 56 operations in place of 140.
//
// The IR has no matrix arithmetic. A matrix times a vector is a linear combination of the matrix's
// columns, and each column of A * B is such a combination of the columns of A:
//
//   c0 = a0 * b0.x + a1 * b0.y
//   c1 = a0 * b1.x + a1 * b1.y      ->      t = b0 * v.x + b1 * v.y
//   r  = c0 * v.x  + c1 * v.y               r = a0 * t.x + a1 * t.y
//
// The walk goes backwards, so it meets the whole of a sum before its parts. It goes on with the new
// sums, since A and B may be products too.
//
// factor_sums finds the same in scalar code, in any arrangement. This pass takes the commonest case
// while it is still a few vector instructions, so that no later pass sees the product.
#include "opt/arithmetic/small_list.h"
#include "opt/use_counts.h"

#include <weft/builder.h>
#include <weft/effects.h>
#include <weft/passes.h>

namespace weft {

namespace {

constexpr uint32_t most_columns = 4;
using Values = opt::SmallList<Value, most_columns>;

// columns[0] * weights[0] + columns[1] * weights[1] + ...
struct LinearCombination {
  Values columns;
  Values weights;
};

class ProductReorderer {
public:
  explicit ProductReorderer(Shader &shader)
      : shader_(shader), b_(shader), uses_(opt::count_uses(shader)), loop_depths_(shader),
        unused_(shader.context()) {
    if (shader.may_have(Op::loop))
      find_loop_depths();
  }

  bool run() {
    bool changed = false;
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      while (shader_.op(v) == Op::fadd && shader_.type(v).is_vector() && reorder(v)) {
        v = shader_.resolve(v);
        changed = true;
      }
    }
    return changed;
  }

private:
  void find_loop_depths() {
    uint32_t depth = 0;
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::loop)
        ++depth;
      else if (shader_.op(v) == Op::end && shader_.op(shader_.construct_of(v)) == Op::loop)
        --depth;
      loop_depths_[v] = depth;
    }
  }

  // Whether `v` has this op and can be rewritten with the root. Nothing else may use it, and it
  // must be in the root's loop, so that no work moves into a loop.
  bool can_take_apart(Value v, Op op) const {
    return shader_.op(v) == op && shader_.attrs(v) == shader_.attrs(root_) &&
           (v == root_ || (uses_[v] == 1 && loop_depths_[v] == loop_depths_[root_]));
  }

  // The terms of a sum of at least two, which is grouped from the left.
  std::optional<LinearCombination> match(Value sum) const {
    LinearCombination found;
    for (bool is_first_term = false; !is_first_term;) {
      is_first_term = !can_take_apart(sum, Op::fadd);
      const Value term = is_first_term ? sum : shader_.operand(sum, 1);
      if (!can_take_apart(term, Op::fscale) || !found.columns.has_room(1))
        return std::nullopt;
      found.columns.push_back(shader_.operand(term, 0));
      found.weights.push_back(shader_.operand(term, 1));
      sum = shader_.operand(sum, 0);
    }
    std::ranges::reverse(found.columns);
    std::ranges::reverse(found.weights);
    return found.columns.size() > 1 ? std::optional(found) : std::nullopt;
  }

  bool reorder(Value root) {
    root_ = root;
    const std::optional<LinearCombination> outer = match(root);
    if (!outer || !allows_fast_math(shader_, root, FastMath::transform))
      return false;
    Values a;
    opt::SmallList<Values, most_columns> b;
    for (const Value column : outer->columns) {
      const std::optional<LinearCombination> inner = match(column);
      if (!inner || (a.size() != 0 && !std::ranges::equal(a, inner->columns)))
        return false;
      a = inner->columns;
      b.push_back(inner->weights);
    }

    const Value last_old = shader_.previous(root);
    b_.before(root);
    Values b_columns;
    for (const Values &components : b)
      b_columns.push_back(vector_of(components));
    const Value t = build(b_columns, outer->weights);
    Values t_components;
    for (uint32_t i = 0; i < a.size(); ++i)
      t_components.push_back(b_.extract(t, i));
    replace_root(build(a, t_components), shader_.next(last_old));
    return true;
  }

  Value vector_of(const Values &components) {
    const Value whole =
        shader_.op(components[0]) == Op::extract ? shader_.operand(components[0], 0) : Value{};
    bool is_whole = whole && shader_.type(whole).is_vector() &&
                    shader_.type(whole).components() == components.size();
    for (uint32_t i = 0; is_whole && i < components.size(); ++i) {
      const Value part = components[i];
      is_whole = shader_.op(part) == Op::extract && shader_.operand(part, 0) == whole &&
                 shader_.get(part, attr::index) == i;
    }
    return is_whole ? whole : b_.vector(std::span(components.begin(), components.size()));
  }

  Value build(const Values &columns, const Values &weights) {
    const Type type = shader_.type(columns[0]);
    const Attrs attrs = shader_.attrs(root_);
    Value sum;
    for (uint32_t i = 0; i < columns.size(); ++i) {
      const Value term = b_.emit(Op::fscale, type, {columns[i], weights[i]}, attrs);
      sum = sum ? b_.emit(Op::fadd, type, {sum, term}, attrs) : term;
    }
    return sum;
  }

  // Also removes what only the root used, so that the columns of A and B have their new counts.
  void replace_root(Value result, Value first_new) {
    for (const Value v : shader_.walk(first_new, root_)) {
      loop_depths_[v] = std::as_const(loop_depths_)[root_];
      for (const Value operand : shader_.operands(v))
        ++uses_[operand];
    }
    uses_[result] = std::as_const(uses_)[root_];
    unused_.push_back(root_);
    while (!unused_.empty()) {
      const Value v = unused_.pop_back();
      for (const Value operand : shader_.operands(v)) {
        if (--uses_[operand] == 0 && shader_.is(operand, Trait::alu))
          unused_.push_back(operand);
      }
      shader_.replace(v, v == root_ ? result : Value{});
    }
  }

  Shader &shader_;
  Builder b_;
  ValueMap<uint32_t> uses_;
  ValueMap<uint32_t> loop_depths_;
  Vec<Value> unused_;
  Value root_; // the sum that is being matched
};

} // namespace

Result<bool> pass::reorder_matrix_products(Shader &shader, const PipelineOptions &) {
  constexpr uint32_t fewest_terms = 6; // of two 2x2 matrices and a vector
  return shader.op_counts()[Op::fscale] >= fewest_terms && ProductReorderer(shader).run();
}

} // namespace weft
