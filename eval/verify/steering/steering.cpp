// Chooses the goal to work on, traces a test that gets to it, and solves for all goals on the way.
#include "eval/verify/steering/steering.h"

#include "eval/verify/attempt_run.h"
#include "eval/verify/steering/solver.h"
#include "eval/verify/steering/tracer.h"

namespace weft::eval {

namespace {

constexpr uint32_t attempts_at_new_code = 6;
constexpr uint32_t attempts_at_outcome = 2;
constexpr size_t most_solved_at_once = 48;
constexpr size_t most_plans_in_a_test = 8;
constexpr size_t most_rare_goals = 12;

} // namespace

Steering::Attempts &Steering::attempts(const Coverage &shader, const Goal &goal) {
  return attempts_[{&shader == shaders_[0], goal.subject().id, goal.outcome}];
}

// The most promising come first.
std::vector<Goal> Steering::open_goals(const Coverage &shader, bool wants_all_goals) {
  std::multimap<uint64_t, Goal, std::greater<>> ranked;
  for (const Goal &goal : shader.goals()) {
    const uint32_t tried = attempts(shader, goal).count;
    if (goal.weight != 0 ? tried < attempts_at_new_code
                         : wants_all_goals && tried < attempts_at_outcome)
      ranked.emplace((uint64_t{goal.weight} << 16 | 0xff) >> tried, goal);
  }
  std::vector<Goal> goals;
  goals.reserve(ranked.size());
  for (const auto &[rank, goal] : ranked)
    goals.push_back(goal);
  return goals;
}

// A run that fails has still shown the way to the instructions that it ran.
void Steering::trace(const Shader &shader, RandomEnvironment &environment, Tracer &tracer,
                     uint64_t fuel) {
  RunOptions run = options_.run;
  run.fuel = fuel;
  (void)attempt_run([&] {
    record(shader, environment, run, {.robustness = options_.robustness, .observer = &tracer});
  });
  fuel_used_ += fuel;
}

std::set<ChosenInputs> Steering::inputs_for_rare_goals(const Coverage &shader, uint64_t fuel) {
  std::set<ChosenInputs> found;
  std::vector<Goal> goals = shader.rare_goals();
  for (size_t i = 0; i < most_rare_goals && !goals.empty() && fuel_used_ < fuel; ++i) {
    std::swap(goals[rng_.below(goals.size())], goals.back());
    const Goal goal = goals.back();
    goals.pop_back();
    const Witness &witness = shader.witness(goal);
    RandomEnvironment environment(hints_, options_, witness.inputs);
    Tracer tracer(shader, environment, {&goal, 1}, rng_.with({rng_.bits()}), false);
    trace(shader.shader, environment, tracer, witness.fuel);
    const std::vector<Constraint> constraints = tracer.problem(goal, true).constraints;
    if (constraints.empty())
      continue;
    Solution solution = solve(tracer.expressions(), constraints, rng_);
    fuel_used_ += solution.work;
    solution.inputs.merge(solution.kept);
    for (uint32_t axis = 0; axis < 3; ++axis)
      solution.inputs[RandomEnvironment::key_of_origin(axis)] = environment.origin[axis];
    if (solution.is_complete)
      found.insert(std::move(solution.inputs));
  }
  return found;
}

void Steering::make_plans(const Coverage &shader, std::span<const Goal> goals) {
  const Witness &witness = shader.witness(goals[0]);
  traced_ = witness.inputs;
  RandomEnvironment environment(hints_, options_, traced_);
  const bool moves_origin = attempts(shader, goals[0]).moves_origin;
  Tracer tracer(shader, environment, goals, rng_.with({rng_.bits()}), moves_origin);
  trace(shader.shader, environment, tracer, witness.fuel);
  inputs_read_ = tracer.inputs_read();

  size_t solved = 0;
  for (const Goal &goal : goals) {
    if (solved == most_solved_at_once)
      break;
    Attempts &tried = attempts(shader, goal);
    if ((!tracer.ran(goal) && &goal != goals.data()) || tried.moves_origin != moves_origin)
      continue;
    const bool is_first_attempt = tried.count++ == 0;
    const auto [constraints, inputs_read] = tracer.problem(goal, tried.count % 2 == 1);
    const bool can_move = !moves_origin && tracer.reads_origin();
    if (constraints.empty()) {
      tried.moves_origin = can_move;
      tried.count += can_move ? 0 : 1;
      continue;
    }
    ++solved;
    Solution solution = solve(tracer.expressions(), constraints, rng_);
    fuel_used_ += solution.work;
    tried.moves_origin = can_move && solution.inputs.empty();
    // A constraint that is broken may not have mattered, which is worth a test for new code.
    if (!solution.inputs.empty() &&
        (solution.is_complete || (goal.weight != 0 && !is_first_attempt)))
      plans_.push_back({&shader, goal, std::move(solution.inputs), inputs_read,
                        is_first_attempt && solution.is_complete});
  }
  std::ranges::reverse(plans_);
}

// Plans that change different inputs share a test. If one gets in another's way, the second attempt
// has a test to itself.
std::optional<Proposal> Steering::next_plan(bool wants_all_goals) {
  std::erase_if(plans_, [&](const Plan &plan) {
    return plan.shader->is_met(plan.goal) || (plan.goal.weight == 0 && !wants_all_goals);
  });
  if (plans_.empty())
    return std::nullopt;
  Plan best = std::move(plans_.back());
  plans_.pop_back();
  size_t count = 1;
  for (size_t i = plans_.size(); i-- > 0 && best.can_share && count < most_plans_in_a_test;) {
    const Plan &plan = plans_[i];
    const bool is_apart = std::ranges::none_of(
        plan.changes, [&](const auto &change) { return best.changes.contains(change.first); });
    if (!plan.can_share || !is_apart || (plan.goal.weight == 0) != (best.goal.weight == 0))
      continue;
    best.changes.insert(plan.changes.begin(), plan.changes.end());
    best.inputs_read = std::max(best.inputs_read, plan.inputs_read);
    plans_.erase(plans_.begin() + static_cast<std::ptrdiff_t>(i));
    ++count;
  }
  Proposal proposal{
      traced_, {traced_.number, best.changes, true, traced_.is_moved}, best.goal.weight != 0};
  for (const auto &[key, bits] : best.changes)
    proposal.inputs.chosen[key] = bits;
  const std::span read = std::span(inputs_read_).first(best.inputs_read);
  proposal.sparse_inputs.chosen.insert(read.begin(), read.end());
  return proposal;
}

// What reaches the second shader's code mostly reaches the first one's too, so it has its turn
// first. The first shader's goals lead to code that a pass may have wrongly removed.
bool Steering::step(bool wants_all_goals, std::optional<Proposal> &proposal) {
  proposal = next_plan(wants_all_goals);
  if (proposal)
    return true;
  for (const bool takes_all : {false, true}) {
    for (const Coverage *const shader : {shaders_[1], shaders_[0]}) {
      const std::vector<Goal> goals = open_goals(*shader, wants_all_goals);
      fuel_used_ += shader->instruction_count() / 4 + 1;
      if (!goals.empty() && (takes_all || goals[0].weight != 0)) {
        make_plans(*shader, goals);
        proposal = next_plan(wants_all_goals);
        return true;
      }
    }
  }
  return false;
}

} // namespace weft::eval
