// Runs differential tests until enough results have been compared, and traces a mismatch to its
// pass.
#include "eval/verify/verify.h"

#include "eval/verify/differential_test.h"
#include "support/fail.h"

#include <weft/ir.h>
#include <weft/op_properties.h>
#include <weft/text.h>

namespace weft::eval {

namespace {

constexpr uint32_t fewest_tests = 8; // of a shader that is cheap to run
constexpr uint32_t usual_tests = 24; // while some instruction has not run, or few results are seen
constexpr uint32_t most_tests = 48;  // while nothing has been observed
constexpr uint32_t most_long_tests = 2;
constexpr uint64_t enough_results = 1000;
// A test first gets the fuel divided by this. If it needs more, other inputs are tried before it
// gets all the fuel.
constexpr uint64_t short_test_divisor = 32;

bool discards(Op op) { return op == Op::kill || op == Op::terminate || op == Op::demote; }

// Whether the instruction leaves something that outlives the workgroup.
bool has_result(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::store || op == Op::atomic) {
    using enum Storage;
    const Storage where = shader.type(shader.operand(v, 0)).storage();
    // A geometry shader's outputs count only when it emits them.
    return where == output
               ? shader.stage() != Stage::geometry
               : !Set<Storage>(function, private_, workgroup, ray_payload, callable_data)
                      .has(where);
  }
  if (op == Op::store_at || op == Op::atomic_at || op == Op::barrier || op == Op::read_clock)
    return false;
  if (op == Op::ignore_intersection || op == Op::terminate_ray || op == Op::emit_mesh_tasks ||
      op == Op::abort)
    return true;
  return shader.is(v, Trait::intrinsic) && shader.is(v, Trait::writes) && op != Op::demote &&
         op != Op::begin_interlock && op != Op::end_interlock && op != Op::assume;
}

struct Effects {
  bool results = false;
  bool discards = false;

  bool any() const { return results || discards; }
};

Effects effects_of(const Shader &shader) {
  Effects effects;
  for (const Value v : shader.walk()) {
    effects.results |= has_result(shader, v);
    effects.discards |= discards(shader.op(v));
  }
  for (const Variable &variable : shader.variables())
    effects.results |=
        variable.initializer && shader.type(variable.value).storage() == Storage::output;
  return effects;
}

class Check {
public:
  Check(const Shader &before, const Shader &after, const History &history,
        const VerifyOptions &options)
      : before_(before), after_(after), history_(history), options_(options), hints_(before),
        reached_(after.value_bound()) {
    verdict_.seed = options.seed;
  }

  Verdict run() {
    const uint64_t fuel = options_.run.fuel;
    std::vector<uint32_t> too_long;
    for (uint32_t number = 0; wants_test(number); ++number) {
      if (!run_test(number, fuel / short_test_divisor))
        too_long.push_back(number);
    }
    too_long.resize(std::min<size_t>(too_long.size(), most_long_tests));
    for (const uint32_t number : too_long) {
      if (is_open() && verdict_.compared == 0)
        run_test(number, fuel);
    }
    if (verdict_.status == Status::ok && verdict_.compared == 0)
      skip();
    return verdict_;
  }

private:
  bool is_open() const { return verdict_.status == Status::ok && failure_.empty(); }

  bool wants_test(uint32_t number) const {
    const uint64_t fuel = options_.run.fuel;
    if (!is_open() || (number != 0 && !effects_.any()))
      return false;
    if (verdict_.compared == 0)
      return number < most_tests && fuel_used_ < fuel / 4;
    const bool is_thorough =
        verdict_.coverage == 1 && tainted_ == 0 && verdict_.compared >= enough_results;
    return number < (is_thorough ? fewest_tests : usual_tests) &&
           fuel_used_ < fuel / short_test_divisor;
  }

  // False if it ran out of fuel.
  bool run_test(uint32_t number, uint64_t fuel) {
    DifferentialTest test(hints_, options_, number, fuel);
    const Result<Comparison> comparison = attempt([&] { return test.compare(before_, after_); });
    if (!comparison && is_out_of_fuel(comparison.error())) {
      fuel_used_ += std::max(fuel, test.fuel_used_after());
      ran_out_ = true;
      return false;
    }
    if (!comparison)
      failure_ = comparison.error().message();
    else if (comparison->difference)
      explain(test, *comparison->difference);
    else
      count(*comparison, test);
    return true;
  }

  void count(const Comparison &comparison, const DifferentialTest &test) {
    const Recording &recording = test.reference();
    fuel_used_ += std::max(recording.fuel_used, test.fuel_used_after());
    verdict_.compared += comparison.agreed;
    undefined_ += comparison.undefined;
    tainted_ += comparison.tainted;
    for (const InvocationRecord &invocation : recording.invocations) {
      survivors_ += invocation.discarded_by ? 0 : 1;
      // If a shader does nothing but discard, each fragment that survives counts as a result.
      if (effects_.discards && !effects_.results && !invocation.discarded_by && !invocation.tainted)
        ++verdict_.compared;
    }
    finished_ = true;
    if (hazard_.empty() && !recording.reports.empty()) {
      const Report &report = recording.reports.front();
      hazard_ =
          join({": at ", before_.info(before_.op(report.instruction)).name, ", ", report.message});
    }
    if (!test.reached().empty())
      cover(test.reached());
  }

  void cover(const std::vector<bool> &now) {
    double instructions = 0;
    double reached = 0;
    for (const Value v : after_.walk()) {
      if (after_.is(v, Trait::structure))
        continue;
      reached_[v.id] = reached_[v.id] || now[v.id];
      ++instructions;
      reached += reached_[v.id] ? 1 : 0;
    }
    verdict_.coverage = instructions == 0 ? 1 : reached / instructions;
  }

  void skip() {
    verdict_.status = Status::skipped;
    verdict_.writes_nothing =
        undefined_ + tainted_ == 0 && (!effects_.any() || !effects_of(after_).any());
    verdict_.reason = verdict_.writes_nothing ? "the shader writes nothing"
                      : !failure_.empty()     ? failure_
                      : !finished_            ? "out of fuel"
                      : survivors_ == 0       ? "every invocation was discarded"
                      : tainted_ != 0         ? "every result is too sensitive to the tolerance"
                      : undefined_ != 0       ? "every result is undefined" + hazard_
                      : ran_out_              ? "out of fuel before any result"
                                              : "no invocation got as far as a result" + hazard_;
  }

  void describe(const Shader &shader, const Difference &difference) {
    if (difference.writer)
      verdict_.instruction = print_instructions(shader)[difference.writer.id];
    verdict_.place = difference.place;
    verdict_.expected = difference.expected;
    verdict_.actual = difference.actual;
  }

  void explain(DifferentialTest &test, const Difference &difference) {
    verdict_.status = Status::mismatch;
    describe(before_, difference);
    if (!history_)
      return;
    const std::vector<Snapshot> snapshots = history_();
    const Shader *previous = &before_;
    for (const Snapshot &snapshot : snapshots) {
      const Result<Comparison> step =
          attempt([&] { return test.compare(before_, snapshot.shader); });
      if (step && step->difference) {
        verdict_.pass = snapshot.pass;
        describe(before_, *step->difference);
        const auto wrong =
            attempt([&] { return test.first_wrong_value(*previous, snapshot.shader); });
        if (wrong && *wrong) {
          describe(*previous, **wrong);
          verdict_.place += join({", which reaches ", step->difference->place});
        }
        return;
      }
      previous = &snapshot.shader;
    }
  }

  const Shader &before_;
  const Shader &after_;
  const History &history_;
  const VerifyOptions &options_;
  const Effects effects_ = effects_of(before_);
  InputHints hints_;
  Verdict verdict_;

  std::vector<bool> reached_;
  uint64_t fuel_used_ = 0;
  uint64_t undefined_ = 0;
  uint64_t tainted_ = 0;
  uint64_t survivors_ = 0;
  bool finished_ = false; // whether some test ran to its end
  bool ran_out_ = false;  // whether some test ran out of fuel
  std::string hazard_;    // the first that was reported
  std::string failure_;   // why a shader cannot be run at all
};

} // namespace

std::string Verdict::message() const {
  if (status == Status::ok)
    return join({compared, compared == 1 ? " result agrees" : " results agree"});
  if (status == Status::skipped)
    return reason;
  return join({pass.empty() ? "the shaders differ" : pass + " changes the result",
               instruction.empty() ? "" : " at `" + instruction + "`", ": expected ",
               expected.text(), " and got ", actual.text(), " for ", place, " (seed ", seed, ")"});
}

void check_after(std::string_view pass, const Shader &shader) {
  if (const Result<> verified = verify(shader); !verified) {
    Error error = verified.error();
    error.cause = join({pass, " leaves invalid IR: ", error.cause});
    throw error;
  }
}

Verdict compare_with_history(const Shader &before, const Shader &after, const History &history,
                             const VerifyOptions &options) {
  return Check(before, after, history, options).run();
}

Verdict compare(const Shader &before, const Shader &after, const VerifyOptions &options) {
  return compare_with_history(before, after, {}, options);
}

Result<Verdict> verify_passes(const Shader &shader, std::span<const Transformation> passes,
                              const VerifyOptions &options) {
  return attempt([&] {
    std::vector<Snapshot> snapshots;
    Shader changed = shader.clone();
    for (const Transformation &pass : passes) {
      pass.apply(changed).value();
      check_after(pass.name, changed);
      snapshots.push_back({pass.name, changed.clone()});
    }
    return compare_with_history(shader, changed, [&] { return std::move(snapshots); }, options);
  });
}

} // namespace weft::eval
