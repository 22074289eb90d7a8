// Checks that float arithmetic keeps `exact`, and gains neither a fast-math flag nor `relaxed`.
//
// Instructions are paired by the values that they compute. An instruction of the second shader is
// weaker if most of its results are ones that the first shader computes only under stricter flags,
// and that the second computes nowhere else under those flags.
#include "eval/verify/annotations/annotations.h"

#include "eval/interpreter/float_rules.h"
#include "support/fail.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>
#include <set>

namespace weft::eval {

namespace {

constexpr size_t most_results = 1U << 20;
// `relaxed` is one more freedom, beside the flags.
constexpr Set<FastMath> relaxed_precision(uint64_t{1} << count_of<FastMath>);

// A result that merely passes through an op such as `fmax` says nothing of how it was computed.
bool is_float_arithmetic(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  return shader.type(v).is_float() && shader.is(v, Trait::alu) && has_float_controls(op) &&
         !is_exact_op(op) && shader.type(shader.operand(v, 0)).is_float();
}

Set<FastMath> freedoms_of(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  const Set<FastMath> flags = fast_math_flags(shader, op, shader.attrs(v), shader.type(v).width());
  return flags.without(FastMath::given) |
         (shader.get(v, attr::relaxed) ? relaxed_precision : Set<FastMath>());
}

class FloatFlagsCheck final : public AnnotationCheck {
public:
  void on_instruction(Machine &m, Value v) override {
    if (!is_float_arithmetic(m.shader, v) || results_[side].size() >= most_results)
      return;
    const Type type = m.shader.type(v).component();
    const Set<FastMath> freedoms = freedoms_of(m.shader, v);
    for (const uint32_t index : m.subgroup->active) {
      const Lane &lane = m.subgroup->lanes[index];
      for (const BoundedValue &value : m.value(lane, v)) {
        if (value.defined())
          results_[side].push_back(
              {{lane.position.invocation, type.bits, value.bits}, freedoms, v});
      }
    }
  }

  Needs needs() const override { return Needs::same_paths; }

  std::optional<Weakening> compare() override {
    for (std::vector<Computed> &results : results_) {
      if (results.size() >= most_results)
        return std::nullopt;
      std::ranges::sort(results, {}, &Computed::key);
    }
    std::map<uint32_t, Tally> tallies;
    const std::vector<Computed> &after = results_[second_side];
    for (auto start = after.begin(); start != after.end();) {
      const auto end = std::find_if(start, after.end(),
                                    [&](const Computed &it) { return it.key != start->key; });
      tally(std::ranges::equal_range(results_[first_side], start->key, {}, &Computed::key),
            {start, end}, tallies);
      start = end;
    }
    for (const auto &[id, tally] : tallies) {
      if (2 * tally.weaker <= tally.results || tally.evidence < enough_evidence)
        continue;
      if (tally.gained == relaxed_precision)
        return Weakening{"it has become `relaxed`", tally.counterpart};
      const bool was_exact =
          tally.gained.has(FastMath::contract) && tally.gained.has(FastMath::reassociate);
      return Weakening{was_exact
                           ? "it is no longer `exact`"
                           : join({"it has gained the flag `", first_name(tally.gained), "`"}),
                       tally.counterpart};
    }
    return std::nullopt;
  }

private:
  // Unrelated instructions often agree on a round number, and hardly ever on any other.
  static constexpr uint32_t enough_evidence = 4;

  struct Key {
    uint32_t invocation;
    uint32_t type;
    uint64_t bits;
    auto operator<=>(const Key &) const = default;
  };
  struct Computed {
    Key key;
    Set<FastMath> freedoms;
    Value instruction;
  };
  struct Tally {
    uint64_t results = 0;
    uint64_t weaker = 0;
    uint64_t evidence = 0;
    std::set<uint64_t> round_numbers;
    Set<FastMath> gained;
    Value counterpart;
  };

  // Both spans hold one value of one invocation.
  static void tally(std::span<const Computed> before, std::span<const Computed> after,
                    std::map<uint32_t, Tally> &tallies) {
    Set<FastMath> gained(before.empty() ? 0 : UINT32_MAX);
    for (const Computed &result : before)
      gained = gained.without(result.freedoms);
    for (const Computed &result : after)
      gained = gained & result.freedoms;
    const Type type{after[0].key.type};
    const uint64_t bits = after[0].key.bits;
    const double number = float_value(type, bits);
    const bool is_common =
        !std::isfinite(number) || is_round_number(type, number) || type.width() < 32;
    for (const Computed &result : after) {
      Tally &tally = tallies[result.instruction.id];
      ++tally.results;
      if (gained.empty())
        continue;
      ++tally.weaker;
      tally.evidence += !is_common                                ? enough_evidence
                        : tally.round_numbers.insert(bits).second ? 1
                                                                  : 0;
      tally.gained = gained;
      tally.counterpart = before[0].instruction;
    }
  }

  void clear() override { results_[side].clear(); }

  std::vector<Computed> results_[2];
};

} // namespace

CheckPointer make_float_flags_check(const Shader &first, const Shader &second) {
  Set<FastMath> always(UINT32_MAX);
  for (const Value v : first.walk())
    always = is_float_arithmetic(first, v) ? always & freedoms_of(first, v) : always;
  const bool may_be_weaker = any_instruction(second, [&](Value v) {
    return is_float_arithmetic(second, v) && !freedoms_of(second, v).without(always).empty();
  });
  return may_be_weaker ? std::make_unique<FloatFlagsCheck>() : nullptr;
}

} // namespace weft::eval
