// Runs differential tests until enough results have been compared, and traces a mismatch to its
// pass.
#include "eval/verify/verify.h"

#include "eval/verify/attempt_run.h"
#include "eval/verify/differential_test.h"
#include "eval/verify/steering/steering.h"
#include "support/fail.h"

#include <weft/ir.h>
#include <weft/op_properties.h>
#include <weft/text.h>

namespace weft::eval {

namespace {

constexpr uint32_t fewest_tests = tests_in_a_round;    // of a shader that is cheap to run
constexpr uint32_t usual_tests = 2 * tests_in_a_round; // while it has code or results left to show
constexpr uint32_t edge_tests = 4 * tests_in_a_round;  // of edge values, while it has shown few
constexpr uint32_t most_tests = 5 * tests_in_a_round;  // while nothing has been observed
constexpr uint32_t first_tests = 5;                    // which even a costly shader gets
constexpr uint32_t most_long_tests = 2;
constexpr uint32_t most_steering_steps = 2048;
constexpr uint32_t most_tests_for_outcomes = 12; // that are steered to no new code
constexpr uint64_t enough_results = 1000;
// A test first gets the fuel divided by this. If it needs more, other inputs are tried before it
// gets all the fuel.
constexpr uint64_t short_test_divisor = 32;
// The tests that are repeated behind rare conditions, the most telling first: see `distributions`.
constexpr uint32_t rare_tests[] = {9, 8, 13, 12, 24, 25, 28, 40, 56, 2, 41, 29, 15, 4, 14, 20, 30};
// The tests of a moved launch, after the first: with any bits, and with the shader's constants.
constexpr uint32_t moved_tests[] = {9, 11, 6};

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
  return shader.is(v, Trait::intrinsic) && shader.is(v, Trait::writes) && !is_discard(op) &&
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
    effects.discards |= is_discard(shader.op(v));
  }
  for (const Variable &variable : shader.variables())
    effects.results |=
        variable.initializer && shader.type(variable.value).storage() == Storage::output;
  return effects;
}

class Check {
public:
  Check(const Shader &before, const Shader &after, const History &history,
        const VerifyOptions &options, bool is_lowered)
      : before_(before), after_(after), history_(history), options_(options), hints_(before, after),
        shaders_(before, after, is_lowered) {
    verdict_.seed = options.seed;
  }

  Verdict run() {
    run_random_tests(fewest_tests);
    steer();
    run_random_tests(most_tests);
    for (const uint32_t number : too_long_) {
      if (is_open() && verdict_.compared == 0)
        run_test({number}, fuel_);
    }
    steer();
    // What follows may add a quarter to the work each, so a costly shader gets little of it.
    const uint64_t extra_work = std::max(work_ / 4, fuel_ / 256);
    repeat_rare_goals(extra_work);
    if (is_open() && effects_.any() && shaders_.reads_origin) {
      Check moved(before_, after_, history_, options_, shaders_.is_lowered);
      moved.run_moved(extra_work, edge_fuel());
      if (moved.verdict_.status == Status::mismatch)
        return moved.verdict_;
    }
    if (verdict_.status == Status::ok && verdict_.compared == 0)
      skip();
    // Without a history the second shader may simply have lost the code that is hard to reach.
    report_coverage(second_side);
    if (!history_ && share_reached(first_side) < verdict_.coverage)
      report_coverage(first_side);
    return verdict_;
  }

private:
  uint64_t live_instructions(Side side) const {
    return shaders_.coverage[side].instruction_count() - shaders_.coverage[side].dead_count();
  }

  double share_reached(Side side) const {
    const auto live = static_cast<double>(live_instructions(side));
    return live == 0 ? 1 : static_cast<double>(shaders_.coverage[side].reached_count()) / live;
  }

  void report_coverage(Side side) {
    verdict_.coverage = share_reached(side);
    verdict_.instructions = live_instructions(side);
  }

  // Edge values often keep a loop from ending, so their tests get little more fuel than the others
  // have needed.
  uint64_t edge_fuel() const {
    const uint64_t usual = fuel_ / short_test_divisor;
    return finished_ ? std::min(usual, 2 * costliest_ + usual / 16) : usual;
  }

  // Edge values hardly ever meet a condition such as `x == 77` by chance.
  void repeat_rare_goals(uint64_t work) {
    if (!is_open() || !effects_.any())
      return;
    const std::set<ChosenInputs> all =
        steering_.inputs_for_rare_goals(shaders_.coverage[first_side], work / 3);
    const uint64_t end = work_ + work - std::min(work, steering_.take_fuel_used());
    for (const uint32_t number : rare_tests) {
      for (const ChosenInputs &chosen : all) {
        if (is_open() && work_ < end && can_meet(distribution_of(number).edge))
          run_test({number, chosen}, edge_fuel());
      }
    }
  }

  // A launch away from the origin has a check of its own, with its own coverage, so that steering
  // takes it past a guard such as `id < count` again.
  void run_moved(uint64_t work, uint64_t fuel) {
    run_test({.is_moved = true}, fuel);
    uint64_t steering = 0;
    for (std::optional<Proposal> proposal;
         is_open() && work_ + steering < work && steering_.step(false, proposal);
         steering += steering_.take_fuel_used()) {
      if (proposal && !run_test(proposal->inputs, fuel))
        run_test(proposal->sparse_inputs, fuel);
    }
    for (const uint32_t number : moved_tests) {
      if (is_open() && (work_ + steering < work || work_ < work / 2))
        run_test({.number = number, .is_moved = true}, fuel);
    }
  }

  bool is_open() const { return verdict_.status == Status::ok && failure_.empty(); }

  // A shader that is cheap to run, and shows little in each test, gets more of them.
  bool wants_random_test(Edge edge) const {
    if (!is_open() || (number_ != 0 && !effects_.any()))
      return false;
    if (ran_out_ && !finished_ && edge != Edge::none)
      return false;
    if (verdict_.compared == 0)
      return random_fuel_ < fuel_ / 4;
    if (number_ < fewest_tests)
      return random_fuel_ < fuel_ / (number_ < first_tests ? 8 : 24);
    if (random_fuel_ >= fuel_ / short_test_divisor)
      return false;
    if (edge != Edge::none)
      return number_ < usual_tests
                 ? random_fuel_ < fuel_ / 512 || verdict_.compared < enough_results
                 : number_ < edge_tests && verdict_.compared < enough_results / 4;
    return number_ < usual_tests &&
           (verdict_.coverage < 1 || is_sensitive_ || verdict_.compared < enough_results);
  }

  // Whether the shaders read anything that would get these edge values.
  bool can_meet(Edge edge) const {
    switch (edge) {
    case Edge::none:
    case Edge::ties:
    case Edge::all_equal:
      return true;
    case Edge::integer_extremes:
      return hints_.reads_integers;
    case Edge::short_buffers:
      return options_.robustness.null_images ||
             (hints_.reads_buffers &&
              (options_.robustness.buffers || hints_.asks_lengths || hints_.other_asks_lengths));
    default:
      return hints_.reads_floats;
    }
  }

  void run_random_tests(uint32_t end) {
    for (; number_ < end; ++number_) {
      const Edge edge = distribution_of(number_).edge;
      if (!can_meet(edge) || !wants_random_test(edge))
        continue;
      const bool is_ordinary = edge == Edge::none;
      const uint64_t start = fuel_used_;
      const uint64_t fuel = is_ordinary ? fuel_ / short_test_divisor : edge_fuel();
      if (!run_test({number_}, fuel) && is_ordinary && too_long_.size() < most_long_tests)
        too_long_.push_back(number_);
      random_fuel_ += fuel_used_ - start;
    }
  }

  uint64_t instructions_reached() const {
    return shaders_.coverage[first_side].reached_count() +
           shaders_.coverage[second_side].reached_count();
  }

  // A test that runs out of fuel may be in a loop that its memory keeps going, or just be long.
  void run_proposal(const Proposal &proposal, uint64_t fuel) {
    if (!proposal.leads_to_new_code) {
      ++tests_for_outcomes_;
      run_test(proposal.inputs, std::min(fuel, 2 * costliest_ + fuel / 16));
      return;
    }
    if (rescued_tests_ < most_long_tests && run_test(proposal.inputs, fuel))
      return;
    if (run_test(proposal.sparse_inputs, fuel))
      ++rescued_tests_;
    else if (fuel < fuel_ && long_tests_ < most_long_tests)
      long_tests_ += run_test(proposal.sparse_inputs, fuel > fuel_ / 4 ? fuel_ : 4 * fuel) ? 0 : 1;
  }

  // It goes on while it keeps reaching new instructions, and for longer the more are left.
  void steer() {
    uint64_t work_at_last_gain = steering_work_;
    while (is_open() && effects_.any() && steering_steps_++ < most_steering_steps) {
      const uint64_t fuel = std::min(fuel_, std::max(fuel_ / short_test_divisor, 2 * costliest_));
      const double missed = 1 - verdict_.coverage;
      const auto is_over = [](uint64_t work, uint64_t unit, double units) {
        return static_cast<double>(work) > static_cast<double>(unit) * units;
      };
      if (is_over(steering_work_, fuel_, 0.05 + 8 * missed) ||
          is_over(steering_work_ - work_at_last_gain, fuel, 2 + 24 * missed))
        return;
      const bool wants_all_goals =
          tests_for_outcomes_ < most_tests_for_outcomes && steering_work_ < fuel_ / 32;
      const uint64_t start = work_;
      const uint64_t reached = instructions_reached();
      std::optional<Proposal> proposal;
      if (!steering_.step(wants_all_goals, proposal))
        return;
      if (proposal)
        run_proposal(*proposal, fuel);
      steering_work_ += work_ - start + steering_.take_fuel_used();
      if (instructions_reached() != reached)
        work_at_last_gain = steering_work_;
    }
  }

  // False if it ran out of fuel.
  bool run_test(const TestInputs &inputs, uint64_t fuel) {
    DifferentialTest test(hints_, options_, inputs, fuel);
    const bool is_ordinary = distribution_of(inputs.number).edge == Edge::none;
    const Result<Comparison> comparison = attempt_run([&] { return test.compare(shaders_); });
    if (!comparison && is_out_of_fuel(comparison.error())) {
      fuel_used_ += std::max(fuel, test.fuel_used_after());
      work_ += fuel;
      ran_out_ = true;
      shaders_.coverage[first_side].finish_run({inputs, fuel}, nullptr);
      return false;
    }
    if (!comparison) {
      // Once results have been compared, an op that cannot be run only costs coverage.
      if (verdict_.compared == 0)
        failure_ = comparison.error().message();
      fuel_used_ += fuel;
      work_ += fuel;
    } else if (comparison->is_mismatch()) {
      explain(test, *comparison);
    } else {
      count(*comparison, test);
      is_sensitive_ |= is_ordinary && comparison->tainted != 0;
      cover(test, inputs);
    }
    return true;
  }

  void count(const Comparison &comparison, const DifferentialTest &test) {
    const Recording &recording = test.reference();
    fuel_used_ += std::max(recording.fuel_used, test.fuel_used_after());
    work_ += recording.fuel_used + (test.actual() ? test.actual()->fuel_used : fuel_);
    costliest_ = std::max(costliest_, recording.fuel_used);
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
  }

  void cover(const DifferentialTest &test, const TestInputs &inputs) {
    if (!test.actual())
      return;
    for (const Side side : {first_side, second_side}) {
      const Recording &recording = side == first_side ? test.reference() : *test.actual();
      shaders_.coverage[side].finish_run({inputs, recording.fuel_used}, &recording);
    }
    report_coverage(second_side);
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

  // A value that differs is the plainer evidence, where there are both.
  void describe(const Shader &changed, const Comparison &comparison) {
    verdict_.instruction.clear();
    verdict_.reason.clear();
    if (comparison.difference)
      return describe(before_, *comparison.difference);
    const Weakening &weakening = *comparison.weakening;
    describe(weakening.side == first_side ? before_ : changed,
             Difference{{}, {types::boolean, 1}, {types::boolean, 0}, weakening.instruction});
    verdict_.reason = weakening.reason;
  }

  void explain(DifferentialTest &test, const Comparison &comparison) {
    verdict_.status = Status::mismatch;
    describe(after_, comparison);
    if (!history_ || (comparison.weakening && comparison.weakening->is_of_analysis))
      return;
    const std::vector<Snapshot> snapshots = history_();
    const Shader *previous = &before_;
    for (const Snapshot &snapshot : snapshots) {
      const Result<Comparison> step = attempt_run([&] {
        ShaderPair shaders(before_, snapshot.shader, false);
        return test.compare(shaders);
      });
      if (step && step->is_mismatch()) {
        verdict_.pass = snapshot.pass;
        describe(snapshot.shader, *step);
        if (!step->difference)
          return;
        const auto wrong =
            attempt_run([&] { return test.first_wrong_value(*previous, snapshot.shader); });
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
  const uint64_t fuel_ = options_.run.fuel;
  InputHints hints_;
  ShaderPair shaders_;
  Steering steering_{
      hints_, options_, {&shaders_.coverage[first_side], &shaders_.coverage[second_side]}};
  Verdict verdict_;

  uint32_t number_ = 0;            // of the next random test
  std::vector<uint32_t> too_long_; // the first that ran out of fuel
  uint32_t steering_steps_ = 0;
  uint32_t tests_for_outcomes_ = 0;
  uint32_t long_tests_ = 0; // that were steered, got more fuel, and still ran out
  uint64_t fuel_used_ = 0;
  uint64_t random_fuel_ = 0;
  uint64_t work_ = 0; // the instructions of both shaders
  uint64_t steering_work_ = 0;
  uint32_t rescued_tests_ = 0; // that ended only with sparse inputs
  uint64_t costliest_ = 0;     // the most fuel that a test has needed
  bool is_sensitive_ = false;  // whether an ordinary test has had a tainted result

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
  if (!reason.empty())
    return join({pass.empty() ? "a guarantee is lost" : pass + " weakens the shader",
                 instruction.empty() ? "" : " at `" + instruction + "`", ": ", reason, " (seed ",
                 seed, ")"});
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
                             const VerifyOptions &options, bool is_lowered) {
  return Check(before, after, history, options, is_lowered).run();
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
