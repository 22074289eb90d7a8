// A local search by propagation. Each move takes a constraint that does not hold, and walks from it
// down to an input: at each op it picks an operand, and a value for that operand that would give
// the wanted result. The input gets the value that arrives there, and what depends on it is
// evaluated again.
//
// No op has an inverse of its own. Likely values are tried in the op itself, and the best is taken.
#include "eval/verify/steering/solver.h"

#include <weft/alu.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

namespace {

constexpr size_t largest_problem = 1024; // expressions; those further away count as constants
constexpr uint32_t search_restarts = 6;
constexpr uint32_t moves_per_restart = 8;

double signed_number(Type type, uint64_t bits) {
  return type.is_float()  ? float_value(type, bits)
         : type.is_bool() ? static_cast<double>(bits)
                          : static_cast<double>(sign_extend(bits, type.width()));
}

// What is known when a value is sought for one operand of an op.
struct Inversion {
  const Expression &expression;
  Type type;        // of the operand
  uint64_t current; // its bits
  Type other_type;  // of another operand, if there is one
  uint64_t other;
  uint64_t third;
  uint64_t wanted; // the result
};

void add_integer_candidates(const Inversion &it, Rng &rng, std::vector<uint64_t> &out) {
  const uint64_t c = it.current;
  const uint64_t o = it.other;
  const Type result = it.expression.type.component();
  const bool converts = result.is_float() && it.expression.op != Op::bitcast;
  const uint64_t t = converts ? static_cast<uint64_t>(static_cast<int64_t>(
                                    Scalar::of(types::i64, float_value(result, it.wanted)).bits))
                              : it.wanted;
  const uint64_t small = 1 + rng.below(rng.among({2U, 8U, 64U}));
  if (is_comparison(it.expression.op)) {
    out = {o,     o + 1, o - 1, o + small, o - std::min(small, o),
           o * 2, o / 2, 0,     1,         c ^ uint64_t{1} << rng.below(it.type.width())};
    return;
  }
  const uint64_t shift = o % 64;
  const uint64_t low = (uint64_t{1} << shift) - 1;
  const uint64_t all = width_mask(it.type.width());
  const uint64_t field = (it.third >= 64 ? all : (uint64_t{1} << it.third) - 1) << shift;
  const auto with_bits = [&](uint64_t mask, uint64_t bits) { return (c & ~mask) | (bits & mask); };
  out = {t,
         t + 1,
         t - o,
         t + o,
         o - t,
         t ^ o,
         ~t,
         -t,
         t * o,
         0,
         1,
         small,
         static_cast<uint64_t>(sign_extend(t, result.width())),
         with_bits(o, t),
         with_bits(~o, t),
         with_bits(~low, t << shift),
         with_bits(all >> shift, t >> shift),
         with_bits(field, t << shift),
         with_bits(width_mask(result.width()), t),
         uint64_t{1} << t % 64,
         (uint64_t{1} << t % 64) - 1,
         rng.below(it.type.width())};
  if (o != 0)
    out.insert(out.end(), {t / o, t / o + 1, t * o + c % o, c - c % o + t});
  if (t != 0)
    out.push_back(o / t);
  if (it.expression.op == Op::unpack_half2x16) {
    const uint32_t at = 16 * it.expression.component;
    out.push_back(with_bits(uint64_t{0xffff} << at,
                            float_bits(types::f16, float_value(result, it.wanted)) << at));
  }
}

void add_float_candidates(const Inversion &it, Rng &rng, std::vector<uint64_t> &out) {
  const double t = signed_number(it.expression.type.component(), it.wanted);
  const double c = float_value(it.type, it.current);
  const double o = it.other_type ? signed_number(it.other_type, it.other) : 0;
  const double step = std::max(std::fabs(o), 0.25) * rng.among({0.125, 0.5, 1.0, 4.0});
  const auto add = [&](std::initializer_list<double> numbers) {
    for (const double number : numbers) {
      // A NaN or an infinity is of use only where it is asked for.
      if (std::isfinite(number) || !std::isfinite(t))
        out.push_back(float_bits(it.type, number));
    }
  };
  if (it.expression.op == Op::bitcast)
    out = {it.wanted};
  else if (it.expression.op == Op::is_nan || it.expression.op == Op::is_inf)
    out = {float_bits(it.type, NAN), float_bits(it.type, INFINITY), float_bits(it.type, 0.5)};
  else if (is_comparison(it.expression.op))
    add({o, o + step, o - step});
  else
    add({t, -t, t - o, t + o, o - t, t / o, t * o, o / t, t * t, 1 / (t * t), std::log2(t),
         std::exp2(t), t + 0.25, std::floor(c) + t, 0, c * 2, c / 2, c + step, c - step});
}

class Search {
public:
  Search(const Expressions &all, std::span<const Constraint> constraints, Rng &rng) : rng_(rng) {
    extract(all, constraints);
  }

  Solution run() {
    size_t fewest_broken = SIZE_MAX;
    const Expressions original = local_;
    for (uint32_t restart = 0; restart < search_restarts && fewest_broken != 0; ++restart) {
      local_ = original;
      for (uint32_t move = 0; move <= moves_per_restart; ++move) {
        std::vector<Constraint> broken;
        std::ranges::copy_if(constraints_, std::back_inserter(broken),
                             [&](const Constraint &it) { return !holds(it); });
        const bool meets_goal = holds(constraints_[0]);
        if (meets_goal && broken.size() < fewest_broken) {
          fewest_broken = broken.size();
          keep_changes(original);
        }
        if (broken.empty())
          break;
        propagate(broken[meets_goal ? rng_.below(broken.size()) : 0]);
      }
    }
    solution_.is_complete = fewest_broken == 0;
    return solution_;
  }

private:
  // Copies the expressions that the constraints depend on, nearest first, and renumbers them.
  void extract(const Expressions &all, std::span<const Constraint> constraints) {
    std::map<uint32_t, uint32_t> numbers;
    std::vector<uint32_t> queue;
    const auto reach = [&](uint32_t id) {
      if (numbers.try_emplace(id, static_cast<uint32_t>(queue.size())).second)
        queue.push_back(id);
    };
    size_t expanded = 0;
    // The first constraint may have half of the room to itself.
    const auto expand = [&](size_t limit) {
      for (; expanded < std::min(queue.size(), limit); ++expanded)
        std::for_each_n(all[queue[expanded]].operands.begin(), all[queue[expanded]].count, reach);
    };
    reach(constraints[0].expression);
    expand(largest_problem / 2);
    for (const Constraint &constraint : constraints)
      reach(constraint.expression);
    expand(largest_problem);
    for (auto &[id, number] : numbers) {
      Expression expression = all[id];
      if (number >= expanded && !expression.is_input())
        expression = {.type = expression.type.component(), .bits = expression.bits};
      for (uint32_t i = 0; i < expression.count; ++i)
        expression.operands[i] = numbers.at(expression.operands[i]);
      number = static_cast<uint32_t>(local_.size());
      local_.push_back(expression);
    }
    for (const Constraint &constraint : constraints)
      constraints_.push_back({numbers.at(constraint.expression), constraint.bits});
    solution_.work += 2 * local_.size();
  }

  bool holds(const Constraint &constraint) const {
    return local_[constraint.expression].bits == constraint.bits;
  }

  void keep_changes(const Expressions &original) {
    solution_.inputs.clear();
    solution_.kept.clear();
    for (size_t i = 0; i < local_.size(); ++i) {
      ChosenInputs &inputs = local_[i].bits != original[i].bits ? solution_.inputs : solution_.kept;
      if (local_[i].is_input())
        inputs[local_[i].attrs.bits] = local_[i].bits;
    }
  }

  std::array<uint64_t, 4> operand_bits(const Expression &expression) const {
    std::array<uint64_t, 4> bits = {};
    for (uint32_t i = 0; i < expression.count; ++i)
      bits[i] = local_[expression.operands[i]].bits;
    return bits;
  }

  void list_candidates(const Expression &expression, uint32_t index, uint64_t wanted) {
    const auto type_of = [&](uint32_t i) {
      return local_[expression.operands[i]].type.component();
    };
    const std::array<uint64_t, 4> bits = operand_bits(expression);
    const uint32_t other = index == 0 ? 1 : 0;
    const Inversion inversion{expression,  type_of(index),
                              bits[index], other < expression.count ? type_of(other) : Type{},
                              bits[other], bits[2],
                              wanted};
    candidates_.clear();
    if (inversion.type.is_bool())
      candidates_ = {0, 1};
    else if (expression.op == Op::select)
      candidates_ = {wanted};
    else if (inversion.type.is_float())
      add_float_candidates(inversion, rng_, candidates_);
    else
      add_integer_candidates(inversion, rng_, candidates_);
    for (uint64_t &candidate : candidates_)
      candidate &= width_mask(inversion.type.width());
    std::erase(candidates_, bits[index]);
  }

  // Lower is better: first how far the result is from the wanted one, then how much the operand
  // changes. An integer should change few bits, since it may hold other fields.
  std::pair<double, double> cost(const Expression &expression, uint32_t index, uint64_t candidate,
                                 uint64_t wanted) {
    ++solution_.work;
    std::array<uint64_t, 4> bits = operand_bits(expression);
    const uint64_t current = std::exchange(bits[index], candidate);
    const std::optional<uint64_t> result = evaluate(local_, expression, bits);
    const Type type = expression.type.component();
    const double distance =
        std::fabs(signed_number(type, result.value_or(0)) - signed_number(type, wanted));
    const double miss = !result            ? INFINITY
                        : result == wanted ? 0
                        : distance > 0     ? distance
                                           : 0x1p100;
    const Type operand = local_[expression.operands[index]].type.component();
    const bool is_negative = operand.is_integer() && sign_extend(candidate, operand.width()) < 0;
    // A negative number is a huge count or offset to most shaders.
    if (is_comparison(expression.op) || !operand.is_integer())
      return {miss, rng_.between(0, 1) + (is_negative ? 1 : 0)};
    return {miss, std::popcount(candidate ^ current)};
  }

  // Which operand should change, and to what. Now and then an operand is passed over, so that the
  // search does not keep making the same move.
  std::optional<Constraint> invert(const Expression &expression, uint64_t wanted) {
    std::optional<Constraint> best;
    double least_miss = INFINITY;
    const uint32_t start = rng_.below(expression.count);
    for (uint32_t i = 0; i < expression.count && least_miss != 0; ++i) {
      const uint32_t index = (start + i) % expression.count;
      if (local_[expression.operands[index]].is_constant() || (best && rng_.one_in(4)))
        continue;
      list_candidates(expression, index, wanted);
      std::pair<double, double> least = {least_miss, 0};
      for (const uint64_t candidate : candidates_) {
        if (const auto now = cost(expression, index, candidate, wanted); now < least) {
          least = now;
          best = {expression.operands[index], candidate};
        }
      }
      least_miss = least.first;
    }
    return best;
  }

  void propagate(Constraint wanted) {
    while (local_[wanted.expression].count != 0) {
      const std::optional<Constraint> next = invert(local_[wanted.expression], wanted.bits);
      if (!next)
        return;
      wanted = *next;
    }
    if (!local_[wanted.expression].is_input())
      return;
    std::vector<bool> changed(local_.size());
    changed[wanted.expression] = true;
    local_[wanted.expression].bits = wanted.bits;
    solution_.work += local_.size() / 16;
    for (size_t i = wanted.expression + 1; i < local_.size(); ++i) {
      Expression &expression = local_[i];
      if (std::none_of(expression.operands.begin(), expression.operands.begin() + expression.count,
                       [&](uint32_t operand) { return changed[operand]; }))
        continue;
      ++solution_.work;
      const uint64_t bits = evaluate(local_, expression, operand_bits(expression)).value_or(0);
      changed[i] = std::exchange(expression.bits, bits) != bits;
    }
  }

  Rng &rng_;
  Expressions local_;
  std::vector<Constraint> constraints_;
  std::vector<uint64_t> candidates_;
  Solution solution_;
};

} // namespace

std::optional<uint64_t> evaluate(const Expressions &all, const Expression &expression,
                                 const std::array<uint64_t, 4> &bits) {
  std::array<AluOperand, 4> operands;
  for (uint32_t i = 0; i < expression.count; ++i)
    operands[i] = {all[expression.operands[i]].type.component(), &bits[i]};
  if (expression.gathers)
    operands[0].type = operands[0].type.vector(expression.count);
  std::array<uint64_t, 4> result = {};
  const bool defined =
      evaluate_alu(expression.op, expression.type, expression.attrs,
                   {operands.data(), expression.gathers ? 1U : expression.count}, result.data());
  return defined ? std::optional(result[expression.component]) : std::nullopt;
}

Solution solve(const Expressions &expressions, std::span<const Constraint> constraints, Rng &rng) {
  return Search(expressions, constraints, rng).run();
}

} // namespace weft::eval
