// Replaces a loop that has a known greatest trip count by that many copies of its body.
//
//   loop @l (%i = 0) { A; continue } continuing { B; repeat(%n) }
//     ->    block @l { A[0]; B[0];  A[1]; B[1];  A[2]; B[2];  unreachable }
//
// The copies keep their tests, and an exit of the loop becomes one of the block. simplify() then
// folds the tests that are constant, one of which leaves the last copy.
//
// A loop is unrolled if it is within the back end's `unroll` trips and the result is small. Far
// more is allowed for the Unroll hint, and for a counter that selects a descriptor, a texel offset
// or an element of a small array, since those become constants. DontUnroll keeps the loop.
#include "opt/loops/trip_count.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/induction.h>
#include <weft/passes.h>
#include <weft/texture.h>

namespace weft {

namespace {

constexpr uint64_t cost_per_trip = 64; // times the back end's `unroll`, for the whole loop
constexpr opt::TripCount most_when_required = {.starts = 1025, .cost = 1U << 15};
// A dynamic index into an array costs less than many copies of the loops inside.
constexpr opt::TripCount most_for_array = {most_when_required.starts, most_when_required.cost, 16};
constexpr uint32_t most_array_leaves = 256;

// How much a constant index is worth. A target may refuse a dynamic one that is `required`.
enum class Urgency : uint8_t { none, array, required };

// The operand of `v` that is better as a constant, or none. The choice of a vector's component is
// not among them, as it costs only a few selects.
std::pair<Value, Urgency> index_wanted_constant(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (is_texture_op(op))
    return {find_source(shader, v, Source::offset), Urgency::required};
  if (op != Op::deref_element)
    return {};
  const Type array = shader.type(shader.operand(v, 0));
  const Storage storage = array.storage();
  if (storage == Storage::descriptor || points_at_buffers(shader, array))
    return {shader.operand(v, 1), Urgency::required};
  const bool is_in_registers =
      (is_local(storage) || storage == Storage::input || storage == Storage::output) &&
      !shader.pointee(array).is_vector() &&
      shader.leaf_count(shader.pointee(shader.type(deref_root(shader, v)))) <= most_array_leaves;
  return {is_in_registers ? shader.operand(v, 1) : Value{}, Urgency::array};
}

// The loops whose counters decide such an index, with constants and the counters of other loops.
ValueMap<Urgency> find_indexing_loops(const Shader &shader) {
  constexpr uint32_t most_depth = 32;
  const Inductions inductions(shader);
  ValueMap<Urgency> urgencies(shader);
  ValueMap<uint32_t> counters(shader); // a bit for the depth of each loop that a value follows from
  Vec<Value> loops(shader.context());
  const auto is_counted = [&](Value v) { return shader.is_constant(v) || counters[v] != 0; };
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op == Op::loop)
      loops.push_back(v);
    else if (!loops.empty() && v == shader.end_of(loops.back()))
      loops.pop_back();
    if (loops.empty())
      continue;
    if (const auto [index, urgency] = index_wanted_constant(shader, v); index) {
      for (uint32_t bits = counters[index]; bits != 0; bits &= bits - 1) {
        Urgency &greatest = urgencies[loops[std::countr_zero(bits)]];
        greatest = std::max(greatest, urgency);
      }
    }
    if (const Value initial = op == Op::param ? inductions[v].initial : Value{};
        initial && is_counted(initial) && loops.size() <= most_depth) {
      counters[v] = counters[initial] | 1U << (loops.size() - 1);
    } else if (shader.is(v, Trait::alu)) {
      uint32_t all = 0;
      bool is_known = true;
      for (const Value operand : shader.operands(v)) {
        all |= counters[operand];
        is_known &= is_counted(operand);
      }
      counters[v] = is_known ? all : 0;
    }
  }
  return urgencies;
}

class Unroller {
public:
  Unroller(Shader &shader, uint32_t most_trips)
      : shader_(shader),
        most_when_small_{most_trips + 1, most_trips * cost_per_trip, most_for_array.inner_loops},
        urgencies_(find_indexing_loops(shader)), counter_(shader), cloner_(shader),
        carried_(shader.context()) {}

  // Inner loops go first. One whose count depends on an outer loop has to wait for the next run.
  bool run(Value &at) {
    for ([[maybe_unused]] const Value v : shader_.walk())
      ++size_;
    bool changed = false;
    Vec<uint64_t> starts(shader_.context()); // of the loops around the walk
    uint64_t position = 0;
    for (const Value v : shader_.walk()) {
      position += 1 + shader_.operands(v).size() / 4;
      if (shader_.op(v) == Op::loop)
        starts.push_back(position);
      if (shader_.op(v) != Op::end || shader_.op(shader_.construct_of(v)) != Op::loop)
        continue;
      at = shader_.construct_of(v);
      const uint64_t size = position - starts.pop_back();
      if (const std::optional<opt::TripCount> count = count_trips(at, size)) {
        unroll(at, *count);
        position += (count->starts - 1) * size;
        size_ += (count->starts - 1) * size;
        changed = true;
      }
    }
    at = {};
    return changed;
  }

private:
  // None if the loop stays. Later passes multiply the code, so it stops well short of the limit.
  std::optional<opt::TripCount> count_trips(Value loop, uint64_t size) {
    const Hint hint = shader_.get(loop, attr::hint);
    if (hint == Hint::never)
      return std::nullopt;
    const Urgency urgency = hint == Hint::always ? Urgency::required : urgencies_[loop];
    const std::optional<opt::TripCount> count =
        counter_.count(loop, urgency == Urgency::required ? most_when_required
                             : urgency == Urgency::array  ? most_for_array
                                                          : most_when_small_);
    const uint64_t most_size = shader_.context().limits.instructions / 32;
    return count && size_ + (count->starts - 1) * size <= most_size ? count : std::nullopt;
  }

  // The original code is the last copy. Most often only its test runs, and the rest is cut off so
  // that an outer loop does not copy it.
  void unroll(Value loop, const opt::TripCount &count) {
    const Value end = shader_.end_of(loop);
    const Value latch_end = straighten_loop(shader_, loop);
    const Value first = shader_.after_params(loop);
    carried_.clear();
    carried_.append(shader_.resolve_operands(loop));
    for (uint32_t copy = 1; copy < count.starts; ++copy) {
      const Value *next = carried_.data();
      for (const Value param : shader_.params(loop))
        cloner_.map(param, *next++);
      cloner_.clone_range(first, end, first);
      carried_.clear();
      for (const Value result : shader_.params(latch_end))
        carried_.push_back(cloner_.counterpart(result));
    }
    for (const Value argument : carried_)
      shader_.replace(shader_.next(loop), argument);
    if (count.last_stop) {
      const Value unreached = shader_.after_params(count.last_stop);
      const Value label = end_of_region(shader_, unreached);
      remove_range(shader_, unreached, label);
      Builder(shader_, label).emit(Op::unreachable, {});
    }
    Builder(shader_, end).emit(Op::unreachable, {});
    make_block(shader_, loop, end);
  }

  Shader &shader_;
  opt::TripCount most_when_small_;
  const ValueMap<Urgency> urgencies_;
  opt::TripCounter counter_;
  Cloner cloner_;
  Vec<Value> carried_;
  uint64_t size_ = 0; // of the shader
};

} // namespace

Result<bool> pass::unroll_loops(Shader &shader, const PipelineOptions &options) {
  return shader.may_have(Op::loop) && with_error_location(shader, [&](Value &at) {
           return Unroller(shader, back_end_of(options).unroll).run(at);
         });
}

} // namespace weft
