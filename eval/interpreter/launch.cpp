// Makes the lanes of each workgroup, patch or group of quads, and runs them.
#include "eval/interpreter/machine.h"

#include "support/fail.h"

namespace weft::eval {

namespace {

using Size = std::array<uint32_t, 3>;

constexpr uint64_t most_invocations = 1U << 24;
constexpr uint64_t largest_workgroup = 1U << 16;

uint64_t volume(const Size &size) {
  return std::min(uint64_t{size[0]} * size[1], most_invocations + 1) * size[2];
}

Size position_in(const Size &size, uint64_t index) {
  return {static_cast<uint32_t>(index % size[0]), static_cast<uint32_t>(index / size[0] % size[1]),
          static_cast<uint32_t>(index / size[0] / size[1])};
}

// As position_in(), but each four consecutive lanes form a 2 by 2 quad.
Size position_in_quads(const Size &size, uint64_t index) {
  const Size quad = position_in({(size[0] + 1) / 2, (size[1] + 1) / 2, size[2]}, index / 4);
  const auto corner = static_cast<uint32_t>(index % 4);
  return {2 * quad[0] + corner % 2, 2 * quad[1] + corner / 2, quad[2]};
}

Size sum_of(const Size &a, const Size &b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }

uint32_t index_in(const Size &size, const Size &position) {
  return (position[2] * size[1] + position[1]) * size[0] + position[0];
}

class Launch {
public:
  explicit Launch(Machine &machine) : m(machine), size_(machine.environment.size) {}

  void run() {
    const Stage stage = m.shader.stage();
    const uint32_t width = m.environment.subgroup_size;
    if (!std::has_single_bit(width) || width < 4 || width > Mask::capacity)
      malformed("the subgroup size must be a power of two from 4 to 128");
    if (const uint32_t wanted = m.shader.mode(Mode::subgroup_size).value_or(width); wanted != width)
      malformed("the shader was lowered for subgroups of ", wanted, ", and not of ", width);
    if (volume(local_size_) > largest_workgroup)
      fail(ErrorKind::limit, {"more than ", largest_workgroup, " invocations in a workgroup"});
    const uint64_t count = std::min(volume(size_), most_invocations + 1) * volume(local_size_);
    if (count > most_invocations)
      fail(ErrorKind::limit, {"more than ", most_invocations, " invocations"});
    m.charge_budget(count);
    m.recording.invocations.resize(count);
    if (count == 0)
      return;
    if (has_workgroups(stage)) {
      for (uint64_t group = 0; group < volume(size_); ++group)
        run_workgroup(group);
      return;
    }
    const uint64_t lanes = stage == Stage::fragment
                               ? 4 * volume({(size_[0] + 1) / 2, (size_[1] + 1) / 2, size_[2]})
                               : count;
    for (uint64_t first = 0; first < lanes; first += width) {
      m.workgroup = {};
      for (uint64_t index = first; index < std::min(first + width, lanes); ++index)
        m.workgroup.lanes.push_back(lane_without_workgroup(index));
      run_lanes();
    }
  }

private:
  Lane lane_without_workgroup(uint64_t index) const {
    const bool in_quads = m.shader.stage() == Stage::fragment;
    const Size at = in_quads ? position_in_quads(size_, index) : position_in(size_, index);
    const bool inside = at[0] < size_[0] && at[1] < size_[1];
    return {.position = {inside ? index_in(size_, at) : no_invocation, at[0] + 0.5, at[1] + 0.5},
            .global = sum_of(m.environment.origin, at),
            .helper = !inside};
  }

  void run_workgroup(uint64_t group) {
    m.workgroup = {.id = sum_of(m.environment.origin, position_in(size_, group))};
    const uint64_t count = volume(local_size_);
    const bool in_quads = m.shader.has(Mode::derivative_group_quads) && local_size_[0] % 2 == 0 &&
                          local_size_[1] % 2 == 0;
    for (uint64_t index = 0; index < count; ++index) {
      Lane &lane = m.workgroup.lanes.emplace_back();
      lane.local = (in_quads ? position_in_quads : position_in)(local_size_, index);
      for (size_t axis = 0; axis < 3; ++axis)
        lane.global[axis] = m.workgroup.id[axis] * local_size_[axis] + lane.local[axis];
      lane.position.invocation =
          static_cast<uint32_t>(group * count) + index_in(local_size_, lane.local);
    }
    run_lanes();
  }

  // Workgroup and output variables may have initializers.
  void initialize(Lane &lane, Storage storage) {
    for (const Root &root : m.program.roots) {
      if (root.storage != storage || root.space == Space::workgroup)
        continue;
      if (const Value initializer = m.shader.variable(root.variable).initializer)
        store(m, lane, Pointer::from(m.program.global(root.variable)), m.shader.type(initializer),
              m.program.global(initializer));
    }
  }

  void start(Subgroup &subgroup) {
    const Program &program = m.program;
    live_scalars_ += subgroup.lanes.size() * program.lane_scalars;
    if (live_scalars_ > 4 * Program::most_scalars)
      fail(ErrorKind::limit, {"its lanes hold more than ", 4 * Program::most_scalars, " scalars"});
    m.charge_budget(subgroup.lanes.size() * program.lane_variables.size() / 16);
    m.subgroup = &subgroup;
    m.current = m.shader.entry_point();
    subgroup.active = Mask::below(static_cast<uint32_t>(subgroup.lanes.size()));
    subgroup.next = m.shader.after_params(m.current);
    subgroup.waiting.resize(program.waiting_count);
    for (const uint32_t index : subgroup.active) {
      Lane &lane = subgroup.lanes[index];
      lane.index = index;
      if (!free_storage_.empty()) {
        lane.values = std::move(free_storage_.back());
        free_storage_.pop_back();
      }
      m.charge_budget((program.lane_scalars - lane.values.size()) / 64);
      lane.values.resize(program.lane_scalars);
      std::ranges::copy(program.lane_variables, lane.values.begin());
      const bool is_first = &lane == m.workgroup.lanes.data();
      if (is_first)
        initialize(lane, Storage::workgroup);
      if (is_first || !has_workgroups(m.shader.stage()))
        initialize(lane, Storage::output);
    }
  }

  void resume(Subgroup &subgroup) {
    run_subgroup(m, subgroup);
    if (subgroup.next)
      return;
    live_scalars_ -= subgroup.lanes.size() * m.program.lane_scalars;
    for (Lane &lane : subgroup.lanes)
      free_storage_.push_back(std::move(lane.values));
  }

  void run_lanes() {
    m.charge_budget(m.program.workgroup_variables.size() / 16);
    m.workgroup.values = m.program.workgroup_variables;
    const std::span<Lane> lanes = m.workgroup.lanes;
    const size_t width = m.environment.subgroup_size;
    std::vector<Subgroup> subgroups((lanes.size() + width - 1) / width);
    for (uint32_t i = 0; i < subgroups.size(); ++i) {
      subgroups[i] = {i, lanes.subspan(i * width, std::min(width, lanes.size() - i * width))};
      start(subgroups[i]);
      resume(subgroups[i]);
    }
    while (std::ranges::any_of(subgroups, [](const Subgroup &s) { return s.next != Value{}; })) {
      for (Subgroup &subgroup : subgroups) {
        if (subgroup.next)
          resume(subgroup);
      }
    }
    for (Lane &lane : lanes)
      finish(lane);
  }

  void finish(Lane &lane) {
    InvocationRecord &record = lane.record;
    if (record.stopped || record.discarded_by)
      record.outputs.clear();
    // Outputs that a geometry shader writes after its last vertex are dropped.
    if (m.shader.stage() == Stage::geometry)
      std::erase_if(record.outputs,
                    [&](auto &entry) { return entry.first.vertex >= lane.emitted; });
    if (lane.position.invocation != no_invocation)
      m.recording.invocations[lane.position.invocation] = std::move(record);
  }

  Machine &m;
  const Size size_;
  const Size local_size_ = workgroup_size(m.shader);
  std::vector<std::vector<BoundedValue>> free_storage_;
  uint64_t live_scalars_ = 0;
};

} // namespace

std::optional<double> builtin_from_position(const Machine &m, const Lane &lane,
                                            const IoSlot &slot) {
  const uint32_t i = slot.component;
  const uint32_t width = m.environment.subgroup_size;
  const Size local_size = workgroup_size(m.shader);
  const auto axis = [&](const Size &size) { return i < 3 ? size[i] : 0; };
  const auto word = [&](Mask mask) { return i < 4 ? (mask & Mask::below(width)).word(i) : 0; };
  const auto from = [&](uint32_t first) { return Mask::below(width).without(Mask::below(first)); };
  const double centre = m.shader.has(Mode::pixel_center_integer) ? 0 : 0.5;
  using enum BuiltIn;
  // clang-format off
  switch (*slot.builtin) {
  case num_workgroups:
  case launch_size:            return axis(m.environment.origin) + axis(m.environment.size) +
                                      axis(m.environment.beyond);
  case BuiltIn::workgroup_size: return axis(local_size);
  case workgroup_id:           return axis(m.workgroup.id);
  case base_workgroup:         return axis(m.environment.origin);
  case local_invocation_id:    return axis(lane.local);
  case global_invocation_id:
  case launch_id:              return axis(lane.global);
  case local_invocation_index: return index_in(local_size, lane.local);
  case subgroup_size:          return width;
  case num_subgroups:          return (m.workgroup.lanes.size() + width - 1) / width;
  case subgroup_id:            return m.subgroup->number;
  case subgroup_invocation_id: return lane.index;
  case subgroup_eq_mask:       return word(Mask::of(lane.index));
  case subgroup_lt_mask:       return word(Mask::below(lane.index));
  case subgroup_le_mask:       return word(Mask::below(lane.index + 1));
  case subgroup_ge_mask:       return word(from(lane.index));
  case subgroup_gt_mask:       return word(from(lane.index + 1));
  case vertex_index:
  case vertex_id:              return lane.global[0];
  case invocation_id:          return lane.local[0];
  case helper_invocation:      return lane.helper;
  case sample_id:              return 0;
  case sample_position:        return 0.5;
  case sample_mask:            return i == 0 && !lane.helper;
  case frag_coord:
    if (i < 2)
      return lane.global[i] + centre;
    [[fallthrough]];
  default:                     return std::nullopt;
  }
  // clang-format on
}

Recording record(const Shader &shader, Environment &environment, const RunOptions &options,
                 const RunSettings &settings) {
  Machine machine(shader, environment, options, settings);
  Launch(machine).run();
  return std::move(machine.recording);
}

} // namespace weft::eval
