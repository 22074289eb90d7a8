// Reports, doubt and fuel.
#include "eval/interpreter/machine.h"

#include "support/fail.h"

namespace weft::eval {

Machine::Machine(const Shader &source, World &outside, const RunOptions &run_options,
                 const Leeway &allowed)
    : shader(source), program(source, outside.subgroup_size), world(outside), options(run_options),
      leeway(allowed) {
  recording.reached.resize(shader.value_bound());
}

void Machine::report(const Lane &lane, Hazard hazard, std::string_view message) {
  if (lane.place.invocation == no_invocation)
    return;
  std::vector<Report> &reports = recording.reports;
  const auto [entry, is_new] = report_index_.try_emplace({current.id, hazard}, reports.size());
  if (is_new)
    reports.push_back({hazard, current, std::string(message), lane.place.invocation});
  ++reports[entry->second].count;
}

void Machine::doubt(Lane &lane) {
  lane.record.doubtful = true;
  recording.doubtful |= !lane.helper;
}

void Machine::stop(Lane &lane, Hazard hazard, std::string_view message) {
  report(lane, hazard, message);
  doubt(lane);
  lane.record.stopped = !lane.record.discarded_by;
  subgroup->active = subgroup->active.without(Mask::of(lane.index));
}

bool Machine::rely_on(Lane &lane, float error, std::string_view use) {
  if (error == undefined)
    stop(lane, Hazard::undefined_use, use);
  else if (error != 0)
    doubt(lane);
  return error != undefined;
}

void Machine::burn(uint64_t fuel) {
  recording.fuel_used += fuel;
  if (recording.fuel_used > options.fuel)
    fail(ErrorKind::limit, {"out of fuel after ", options.fuel, " instructions"});
}

void Machine::cannot_run() const {
  unsupported("the interpreter cannot run ", shader.info(op()).name);
}

} // namespace weft::eval
