// Checks that barriers keep their scopes and semantics.
//
// Barriers are not paired with each other, since a pass may merge them, or narrow one to the memory
// that is accessed around it. Instead, each invocation's accesses are paired by their place and
// value. Where the first shader has barriers between two accesses that conflict, those between the
// same two in the second shader must together be as strong, for that kind of memory. An
// invocation's start and end stand in for the accesses that other invocations make in earlier and
// later phases. A phase is the stretch between two control barriers.
#include "eval/verify/annotations/annotations.h"

#include "support/fail.h"

#include <weft/effects.h>
#include <weft/op_properties.h>

namespace weft::eval {

namespace {

constexpr Semantics memory_kinds[] = {Semantics::workgroup, Semantics::buffer, Semantics::image,
                                      Semantics::output};
constexpr size_t most_logged = 1U << 20;
constexpr uint64_t most_barrier_steps = 1U << 24;
constexpr uint32_t unpaired = UINT32_MAX;

Semantics memory_kind(Storage storage) {
  return storage == Storage::workgroup    ? Semantics::workgroup
         : storage == Storage::output     ? Semantics::output
         : storage == Storage::descriptor ? Semantics::image
                                          : Semantics::buffer;
}

struct Barrier {
  Scope execution;
  Scope scope;
  Set<Semantics> semantics;
  Value instruction;
  uint32_t phase; // the one before it
};

struct LoggedAccess {
  uint64_t identity; // a hash of what pairs it
  Semantics memory;
  bool is_write;
  bool synchronizes; // it is atomic, coherent or volatile
  bool stores_zero;  // to shared memory
  uint32_t barriers; // how many the invocation has passed
  uint32_t phase;
  uint32_t paired_barriers = unpaired; // the same count, of its counterpart in the second shader

  bool conflicts_with_reads() const { return is_write || synchronizes; }
  bool is_ordered_by(Semantics kind) const {
    return paired_barriers != unpaired && (memory == kind || synchronizes);
  }
};

struct InvocationLog {
  std::vector<Barrier> barriers;
  std::vector<LoggedAccess> accesses;
  uint32_t phase = 0;
  uint64_t interlocks = 0;
  Value interlock;
  bool reads_undefined = false;  // in shared memory
  bool writes_undefined = false; // likewise
  bool widens = false;           // it reaches narrow values in shared memory through their words
};

// What some barriers together do for one kind of memory: the widest scope of each effect.
struct Strength {
  static constexpr Semantics effects[] = {Semantics::acquire, Semantics::release,
                                          Semantics::available, Semantics::visible};
  Scope execution = Scope::none;
  Scope scopes[std::size(effects)] = {};

  void add(const Barrier &barrier, Semantics kind) {
    execution = std::max(execution, barrier.execution);
    const bool is_local = kind == Semantics::workgroup || kind == Semantics::output;
    const Scope scope = is_local ? std::min(barrier.scope, Scope::workgroup) : barrier.scope;
    for (size_t i = 0; i < std::size(effects); ++i) {
      if (barrier.semantics.has(kind) && barrier.semantics.has(effects[i]))
        scopes[i] = std::max(scopes[i], scope);
    }
  }

  // The first thing that `other` lacks, or nothing if it is as strong.
  std::string lost_in(const Strength &other, Semantics kind) const {
    if (execution > Scope::invocation && other.execution < execution)
      return join({"it no longer waits for the whole ", name_of(execution)});
    for (size_t i = 0; i < std::size(effects); ++i) {
      if (scopes[i] > Scope::invocation && other.scopes[i] < scopes[i])
        return join({"it no longer has `", name_of(effects[i]), "` for ", name_of(kind),
                     " memory at the scope `", name_of(scopes[i]), "`"});
    }
    return {};
  }
};

// The first and the last phase in which a workgroup accesses one kind of memory.
struct Phases {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;

  void add(uint32_t phase) { *this = {std::min(first, phase), std::max(last, phase)}; }
};

// Sets `paired_barriers`. The accesses with one identity are paired in order if both shaders have
// equally many. The second may also start with more stores of zero, which initialize shared memory.
void pair_accesses(InvocationLog &first, const InvocationLog &second) {
  const auto sorted = [](const InvocationLog &log) {
    std::vector<std::pair<uint64_t, uint32_t>> order;
    for (const LoggedAccess &access : log.accesses)
      order.emplace_back(access.identity, static_cast<uint32_t>(order.size()));
    std::ranges::sort(order);
    return order;
  };
  const auto before = sorted(first);
  const auto after = sorted(second);
  for (size_t start = 0; start < before.size();) {
    const auto with_identity = [&](const auto &order) {
      return std::ranges::equal_range(order, before[start].first, {},
                                      &std::pair<uint64_t, uint32_t>::first);
    };
    const auto old = with_identity(before);
    const auto now = with_identity(after);
    const LoggedAccess &model = first.accesses[old[0].second];
    // Where the second shader has defined such memory, its loads of it have no counterparts. And a
    // word that holds narrow values may equal any other value by chance.
    const bool is_doubtful =
        model.memory == Semantics::workgroup &&
        ((first.reads_undefined && !second.reads_undefined && !model.is_write) ||
         second.widens != first.widens);
    // A store that was undefined may have become one of zero too, anywhere among the others.
    const bool may_initialize = model.stores_zero && !first.writes_undefined;
    if (!is_doubtful && (now.size() == old.size() || (may_initialize && now.size() > old.size()))) {
      for (size_t i = 0; i < old.size(); ++i)
        first.accesses[old[i].second].paired_barriers =
            second.accesses[now[now.size() - old.size() + i].second].barriers;
    }
    start += old.size();
  }
}

// Compares the barriers of one invocation, for one kind of memory.
class BarrierComparison {
public:
  BarrierComparison(const InvocationLog &first, const InvocationLog &second, Semantics kind,
                    uint64_t &steps)
      : first_(first), second_(second), kind_(kind), steps_(steps) {}

  // `any` and `writes` are of the whole workgroup.
  std::optional<Weakening> run(const Phases &any, const Phases &writes) {
    std::vector<const LoggedAccess *> accesses;
    for (const LoggedAccess &access : first_.accesses) {
      if (access.is_ordered_by(kind_))
        accesses.push_back(&access);
    }
    const auto others = [&](const LoggedAccess &access) {
      return access.conflicts_with_reads() ? any : writes;
    };
    with_nearest_conflict(accesses, [&](const LoggedAccess &access, const LoggedAccess *earlier) {
      if (earlier != nullptr)
        require(earlier->barriers, access.barriers, earlier->paired_barriers,
                access.paired_barriers);
      else if (access.memory == kind_ && others(access).first < access.phase)
        require(barriers_before(others(access).first), access.barriers, 0, access.paired_barriers);
    });
    std::ranges::reverse(accesses);
    with_nearest_conflict(accesses, [&](const LoggedAccess &access, const LoggedAccess *later) {
      if (later != nullptr)
        require(access.barriers, later->barriers, access.paired_barriers, later->paired_barriers);
      else if (access.memory == kind_ && others(access).last > access.phase)
        require(access.barriers, barriers_before(others(access).last), access.paired_barriers,
                second_.barriers.size());
    });
    return found_;
  }

private:
  size_t barriers_before(uint32_t phase) const {
    return std::ranges::lower_bound(first_.barriers, phase, {}, &Barrier::phase) -
           first_.barriers.begin();
  }

  // Visits each access with the nearest one before it in the list that it conflicts with, and that
  // lies across some barrier. One of the two is in this kind of memory.
  template <class Visit>
  void with_nearest_conflict(std::span<const LoggedAccess *const> accesses, Visit visit) {
    // By whether it must conflict with reads, and whether it must be in this kind of memory.
    using Nearest = std::array<std::array<const LoggedAccess *, 2>, 2>;
    Nearest latest = {};
    Nearest across = {};
    for (const LoggedAccess *const access : accesses) {
      if (latest[0][0] != nullptr && latest[0][0]->barriers != access->barriers)
        across = latest;
      const size_t conflicts = access->conflicts_with_reads() ? 1 : 0;
      const size_t is_of_kind = access->memory == kind_ ? 1 : 0;
      visit(*access, across[1 - conflicts][1 - is_of_kind]);
      for (size_t i = 0; i <= conflicts; ++i) {
        for (size_t j = 0; j <= is_of_kind; ++j)
          latest[i][j] = access;
      }
    }
  }

  // Two ranges of barriers, of the first shader and of the second.
  void require(size_t from, size_t to, size_t paired_from, size_t paired_to) {
    const std::array ranges{from, to, paired_from, paired_to};
    if (found_ || steps_ > most_barrier_steps || std::exchange(last_ranges_, ranges) == ranges)
      return;
    Strength kept;
    for (size_t i = paired_from; i < paired_to; ++i, ++steps_)
      kept.add(second_.barriers[i], kind_);
    for (size_t i = from; i < to && !found_; ++i, ++steps_) {
      Strength needed;
      needed.add(first_.barriers[i], kind_);
      if (std::string lost = needed.lost_in(kept, kind_); !lost.empty())
        found_ = {std::move(lost), first_.barriers[i].instruction};
    }
  }

  const InvocationLog &first_;
  const InvocationLog &second_;
  Semantics kind_;
  uint64_t &steps_;
  std::array<size_t, 4> last_ranges_ = {};
  std::optional<Weakening> found_;
};

class BarrierCheck final : public AnnotationCheck {
public:
  BarrierCheck(const Shader &first, const Shader &second) : shaders_{&first, &second} {}

  void on_instruction(Machine &m, Value v) override {
    const Op op = m.shader.op(v);
    if (op != Op::barrier && op != Op::begin_interlock && op != Op::end_interlock)
      return;
    const Attrs attrs = m.shader.attrs(v);
    for (const uint32_t index : m.subgroup->active) {
      InvocationLog *const log = log_of(m, m.subgroup->lanes[index]);
      if (log != nullptr && op != Op::barrier) {
        ++log->interlocks;
        log->interlock = v;
      } else if (log != nullptr) {
        const Scope execution = attrs.get(attr::execution);
        log->barriers.push_back(
            {execution, common_scope(attrs.get(attr::scope), m.shader, *shaders_[1 - side]),
             attrs.get(attr::semantics), v, log->phase});
        log->phase += execution >= Scope::subgroup ? 1 : 0;
      }
    }
  }

  void on_access(const Machine &m, const Lane &lane, const SharedAccess &access) override {
    if (std::exchange(current_, m.current) != m.current)
      flags_ = access_flags(m.shader, m.current);
    const Semantics memory = memory_kind(access.region.storage);
    const bool is_shared = memory == Semantics::workgroup;
    // Nothing writes what such a load reads, so it may move across any barrier.
    const bool is_constant =
        !access.is_write && !is_shared &&
        (flags_.has(Access::readonly) || m.shader.is(m.current, Trait::texture));
    InvocationLog *const log = is_constant ? nullptr : log_of(m, lane);
    if (log == nullptr)
      return;
    log->widens |= is_shared && is_addressed(m.op()) && m.attrs().get(attr::may_overrun);
    if (!access.value.defined()) {
      (access.is_write ? log->writes_undefined : log->reads_undefined) |= is_shared;
      return;
    }
    const Binding &binding = access.region.binding;
    uint64_t identity = access.is_write ? 1 : 2;
    for (const uint64_t word :
         {static_cast<uint64_t>(memory), uint64_t{binding.set} << 32 | binding.binding,
          uint64_t{binding.element}, is_shared ? 0 : access.offset,
          uint64_t{is_shared || !access.type ? 0 : byte_size(access.type)}, access.value.bits})
      identity = hash_combine(identity, word);
    const bool synchronizes =
        is_atomic(m.op()) || (!is_shared && flags_.has_any({Access::coherent, Access::volatile_}));
    log->accesses.push_back({identity, memory, access.is_write, synchronizes,
                             is_shared && access.is_write && access.value.bits == 0,
                             static_cast<uint32_t>(log->barriers.size()), log->phase});
  }

  Needs needs() const override { return Needs::same_values; }

  std::optional<Weakening> compare() override {
    if (std::max(logged_[first_side], logged_[second_side]) >= most_logged ||
        logs_[first_side].size() != logs_[second_side].size())
      return std::nullopt;
    const size_t count = logs_[first_side].size();
    const size_t lanes = workgroup_lanes(*shaders_[first_side]);
    steps_ = 0;
    for (size_t start = 0; start < count; start += lanes) {
      if (std::optional<Weakening> found = compare_workgroup(start, std::min(start + lanes, count)))
        return found;
    }
    return std::nullopt;
  }

private:
  InvocationLog *log_of(const Machine &m, const Lane &lane) {
    logs_[side].resize(m.recording.invocations.size());
    if (lane.helper || ++logged_[side] >= most_logged)
      return nullptr;
    return &logs_[side][lane.position.invocation];
  }

  std::optional<Weakening> compare_workgroup(size_t start, size_t end) {
    for (size_t i = start; i < end; ++i) {
      InvocationLog &log = logs_[first_side][i];
      if (logs_[second_side][i].interlocks < log.interlocks)
        return Weakening{"the interlock is lost", log.interlock};
      if (!log.barriers.empty())
        pair_accesses(log, logs_[second_side][i]);
    }
    for (const Semantics kind : memory_kinds) {
      Phases any;
      Phases writes;
      for (size_t i = start; i < end; ++i) {
        for (const LoggedAccess &access : logs_[first_side][i].accesses) {
          if (access.is_ordered_by(kind))
            any.add(access.phase);
          if (access.is_ordered_by(kind) && access.conflicts_with_reads())
            writes.add(access.phase);
        }
      }
      for (size_t i = start; i < end && any.first <= any.last; ++i) {
        BarrierComparison comparison(logs_[first_side][i], logs_[second_side][i], kind, steps_);
        if (std::optional<Weakening> found = comparison.run(any, writes))
          return found;
      }
    }
    return std::nullopt;
  }

  void clear() override {
    for (InvocationLog &log : logs_[side])
      log = {};
    logged_[side] = 0;
    current_ = {};
  }

  const Shader *shaders_[2];
  std::vector<InvocationLog> logs_[2];
  size_t logged_[2] = {};
  uint64_t steps_ = 0;
  Value current_;
  Set<Access> flags_; // of current_
};

} // namespace

CheckPointer make_barrier_check(const Shader &first, const Shader &second) {
  const bool has_barriers = any_instruction(first, [&](Value v) {
    return first.op(v) == Op::barrier || first.op(v) == Op::begin_interlock;
  });
  return has_barriers ? std::make_unique<BarrierCheck>(first, second) : nullptr;
}

} // namespace weft::eval
