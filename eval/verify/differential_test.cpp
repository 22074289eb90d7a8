// Runs both shaders without error bounds. Only if they differ is the first shader run again, with
// error bounds from the tolerance and from its float controls.
#include "eval/verify/differential_test.h"

#include "eval/verify/attempt_run.h"
#include "eval/verify/waiting.h"
#include "support/fail.h"

namespace weft::eval {

namespace {

// Lowering may make this many instructions of one.
constexpr uint64_t most_growth = 64;
// A 64-bit result counts as this many more instructions, since a division in words takes hundreds.
constexpr uint64_t wide_result_weight = 8;
constexpr size_t most_traced_steps = 1U << 20;

// Each time that an invocation ran an instruction.
using Visits = std::map<std::pair<uint32_t, uint32_t>, std::vector<const Step *>>;

Visits visits_of(const Recording &recording) {
  Visits visits;
  for (const Step &step : recording.steps)
    visits[{step.invocation, step.instruction.id}].push_back(&step);
  return visits;
}

bool computes_halves(const Shader &shader) {
  return any_instruction(shader, [&](Value v) {
    return shader.is(v, Trait::alu) && shader.type(v).is_plain() &&
           shader.type(v).component() == types::f16;
  });
}

} // namespace

bool is_out_of_fuel(const Error &error) {
  return error.kind == ErrorKind::limit && error.cause.starts_with("out of fuel");
}

DifferentialTest::DifferentialTest(InputHints &hints, const VerifyOptions &options,
                                   const TestInputs &inputs, uint64_t fuel)
    : options_(options), run_(options.run), environment_(hints, options, inputs) {
  run_.fuel = fuel;
}

std::optional<Recording> DifferentialTest::record_after(const Shader &after,
                                                        const RunSettings &settings) {
  RunOptions run = run_;
  const uint64_t work = reference_.fuel_used + wide_result_weight * reference_.wide_results;
  run.fuel = std::max(run_.fuel, (work + (1U << 14)) * most_growth);
  Result<Recording> recording =
      attempt_run([&] { return record(after, environment_, run, settings); });
  fuel_after_ += recording ? recording->fuel_used : run.fuel;
  if (!recording && is_out_of_fuel(recording.error()))
    return std::nullopt;
  return *std::move(recording);
}

uint64_t DifferentialTest::fuel_used_after() const { return fuel_after_ / most_growth; }

RunTolerance DifferentialTest::tolerance_for(const Shader &before, const Shader &after,
                                             const Recording *actual) const {
  return {options_.tolerance, true,
          options_.tolerance.arithmetic && computes_halves(after) && !computes_halves(before),
          actual};
}

// The second shader may have fewer polls before the loop, but one that still waits makes up for
// them.
std::optional<Weakening> DifferentialTest::find_lost_wait(const ShaderPair &shaders) {
  const Shader &before = shaders.first;
  if (!any_instruction(before, [&](Value v) { return polls(before, v); }))
    return std::nullopt;
  const auto watch_first = [&](const RunTolerance &tolerance) {
    WaitWatcher watcher;
    (void)attempt_run(
        [&] { record(before, environment_, run_, {tolerance, options_.robustness, 0, &watcher}); });
    return watcher;
  };
  const WaitWatcher first = watch_first({});
  if (!first.waits_at || first.is_doubtful)
    return std::nullopt;
  WaitWatcher second(first.poll_count);
  RunOptions run = run_;
  run.fuel = (first.fuel_used + (1U << 10)) * most_growth;
  const Result<Recording> actual = attempt_run([&] {
    return record(shaders.second, environment_, run,
                  {.robustness = options_.robustness, .observer = &second});
  });
  if (!actual && !is_out_of_fuel(actual.error()))
    return std::nullopt;
  const WaitWatcher tolerant =
      watch_first(tolerance_for(before, shaders.second, actual ? &*actual : nullptr));
  if (!tolerant.waits_at || tolerant.is_doubtful)
    return std::nullopt;
  return Weakening{"a loop no longer waits for what it reads", first.waits_at};
}

// The second shader may rely on robustness only if the first does, so that a bounds check which it
// has lost shows.
Comparison DifferentialTest::compare(ShaderPair &shaders) {
  using Needs = AnnotationCheck::Needs;
  const Shader &before = shaders.first;
  if (std::optional<Weakening> lost = compare_modes(before, shaders.second))
    return {.weakening = std::move(lost)};
  RunSettings settings{.robustness = options_.robustness,
                       .observer = shaders.start_run(first_side)};
  Result<Recording> reference =
      attempt_run([&] { return record(before, environment_, run_, settings); });
  if (!reference && is_out_of_fuel(reference.error())) {
    if (std::optional<Weakening> lost = find_lost_wait(shaders))
      return {.weakening = std::move(lost)};
  }
  reference_ = *std::move(reference);
  const bool is_robust = reference_.was_robust && !shaders.is_lowered;
  actual_ =
      record_after(shaders.second, {.robustness = is_robust ? options_.robustness : Robustness{},
                                    .observer = shaders.start_run(second_side)});
  Comparison comparison;
  if (actual_) {
    if (std::optional<Weakening> weakening = shaders.find_weakening(Needs::nothing))
      return {.weakening = std::move(weakening)};
    comparison = compare_recordings(before, environment_, reference_, *actual_);
    for (const Needs needs : {Needs::same_paths, Needs::same_values}) {
      const bool is_met =
          !reference_.tainted && (needs == Needs::same_paths || !comparison.difference);
      if (is_met && !comparison.weakening)
        comparison.weakening = shaders.find_weakening(needs);
    }
    if (!comparison.is_mismatch())
      return comparison;
  }
  settings.tolerance = tolerance_for(before, shaders.second, actual_ ? &*actual_ : nullptr);
  settings.observer = nullptr;
  reference_ = record(before, environment_, run_, settings);
  if (actual_) {
    Comparison tolerant = compare_recordings(before, environment_, reference_, *actual_);
    if (!reference_.tainted)
      tolerant.weakening = std::move(comparison.weakening);
    return tolerant;
  }
  if (reference_.tainted)
    return {.tainted = 1};
  return {.difference =
              Difference{"whether the shader ends", {types::boolean, 1}, {types::boolean, 0}, {}}};
}

std::optional<Difference> DifferentialTest::first_wrong_value(const Shader &before,
                                                              const Shader &after) {
  const std::optional<Recording> actual =
      record_after(after, {.robustness = options_.robustness, .traced_steps = most_traced_steps});
  if (!actual || after.value_bound() < before.value_bound())
    return std::nullopt;
  RunOptions run = run_;
  run.fuel = std::max(run.fuel, actual->fuel_used * most_growth);
  const Recording expected =
      record(before, environment_, run,
             {tolerance_for(before, after, &*actual), options_.robustness, most_traced_steps});
  const Visits expected_visits = visits_of(expected);
  const Visits actual_visits = visits_of(*actual);
  std::map<std::pair<uint32_t, uint32_t>, size_t> seen;
  for (const Step &step : expected.steps) {
    const std::pair key{step.invocation, step.instruction.id};
    const size_t visit = seen[key]++;
    const Value counterpart = after.resolve(step.instruction);
    const Type type = before.type(step.instruction);
    const auto found = actual_visits.find({step.invocation, counterpart.id});
    // If an existing value replaced this one, it may be computed a different number of times.
    const bool is_older = counterpart != step.instruction && counterpart.id < before.value_bound();
    const bool is_paired = found != actual_visits.end() && visit < found->second.size() &&
                           (!is_older || found->second.size() == expected_visits.at(key).size());
    if (after.type(counterpart) != type || (!is_paired && !after.is_constant(counterpart)))
      continue;
    for (uint32_t c = 0; c < step.values.size(); ++c) {
      const BoundedValue value = is_paired ? found->second[visit]->values[c]
                                           : exact(after.constant_bits(counterpart, c).value_or(0));
      if (!is_allowed(type.component(), step.values[c], value))
        return Difference{join({"component ", c, " in invocation ", step.invocation}),
                          step.values[c].scalar(type.component()), value.scalar(type.component()),
                          step.instruction};
    }
  }
  return std::nullopt;
}

} // namespace weft::eval
