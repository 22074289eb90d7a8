// Reports hazards, taints and stops lanes, and charges the instruction budget.
#include "eval/interpreter/machine.h"

#include "support/fail.h"

namespace weft::eval {

Machine::Machine(const Shader &source, Environment &outside, const RunOptions &run_options,
                 const RunSettings &settings)
    : shader(source), program(source, outside.subgroup_size), environment(outside),
      options(run_options), tolerance(settings.tolerance), robustness(settings.robustness),
      traced_steps(settings.traced_steps), observer(settings.observer) {
  recording.reached.resize(shader.value_bound());
}

void Machine::report(const Lane &lane, Hazard hazard, std::string_view message) {
  if (lane.position.invocation == no_invocation)
    return;
  std::vector<Report> &reports = recording.reports;
  const auto [entry, is_new] = report_index_.try_emplace({current.id, hazard}, reports.size());
  if (is_new)
    reports.push_back({hazard, current, std::string(message), lane.position.invocation});
  ++reports[entry->second].count;
}

void Machine::taint(Lane &lane) {
  lane.record.tainted = true;
  recording.tainted |= !lane.helper;
}

void Machine::note_stray_store(const Lane &lane) {
  if (!recording.stray_store && !lane.helper)
    recording.stray_store = current;
}

void Machine::stop(Lane &lane, Hazard hazard, std::string_view message) {
  report(lane, hazard, message);
  taint(lane);
  lane.record.stopped = !lane.record.discarded_by;
  subgroup->active = subgroup->active.without(Mask::of(lane.index));
}

bool Machine::check_use(Lane &lane, float error, std::string_view use) {
  if (error == undefined)
    stop(lane, Hazard::undefined_use, use);
  else if (error != 0)
    taint(lane);
  return error != undefined;
}

void Machine::charge_budget(uint64_t fuel) {
  recording.fuel_used += fuel;
  if (recording.fuel_used > options.fuel)
    fail(ErrorKind::limit, {"out of fuel after ", options.fuel, " instructions"});
}

void Machine::cannot_run() const {
  unsupported("the interpreter cannot run ", shader.info(op()).name);
}

} // namespace weft::eval
