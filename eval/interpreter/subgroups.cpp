// The instructions that look across lanes: derivatives and subgroup operations.
#include "eval/interpreter/error_bounds.h"
#include "eval/interpreter/machine.h"

#include <weft/numbers.h>

#include <cmath>

namespace weft::eval {

namespace {

Value first_operand(const Machine &m) { return m.shader.operand(m.current, 0); }

// A quad's lanes are top left, top right, bottom left and bottom right. So each axis is one bit of
// a lane's index.
constexpr uint32_t x_axis = 1;
constexpr uint32_t y_axis = 2;

// A coarse derivative starts at the top left lane, and may be off by as much as it differs from the
// fine one. OpDPdx runs as OpDPdxFine, and so do OpDPdy and OpFwidth as their fine forms.
BoundedValue difference(Machine &m, const Lane &lane, uint32_t axis, uint32_t component) {
  const Type scalar = m.type().component();
  const auto starting_at = [&](uint32_t from) {
    return compute(m, Op::fsub, scalar, neighbour(m, from | axis, first_operand(m), component),
                   neighbour(m, from, first_operand(m), component));
  };
  const bool is_coarse =
      m.op() == Op::ddx_coarse || m.op() == Op::ddy_coarse || m.op() == Op::fwidth_coarse;
  BoundedValue result = starting_at(lane.index & ~(is_coarse ? 3 : axis));
  if (is_coarse && m.tolerance.arithmetic)
    widen(result, error_between(scalar, result.bits, starting_at(lane.index & ~axis).bits));
  return result;
}

Mask quad_of(const Lane &lane) {
  return Mask::below((lane.index | 3) + 1).without(Mask::below(lane.index & ~3U));
}

// Computes one lane's result of the current subgroup operation.
class SubgroupOperation {
public:
  SubgroupOperation(Machine &machine, Lane &own)
      : m(machine), lane(own), active(machine.subgroup->active), result(machine.result(own)) {}

  void run() {
    switch (m.op()) {
    case Op::elect:
      result[0] = exact(lane.index == active.first() ? 1 : 0);
      break;
    case Op::vote_all:
    case Op::vote_any:
    case Op::vote_equal:
    case Op::quad_all:
    case Op::quad_any:
    case Op::ballot:
    case Op::partition:
      vote();
      break;
    case Op::inverse_ballot:
    case Op::ballot_bit:
    case Op::ballot_count:
    case Op::ballot_count_inclusive:
    case Op::ballot_count_exclusive:
    case Op::ballot_lsb:
    case Op::ballot_msb:
    case Op::count_lanes_below:
      result[0] = read_ballot();
      break;
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan:
      reduce();
      break;
    default:
      fetch();
    }
    // If any lane is tainted, an equivalent shader may have other active lanes here.
    if (std::ranges::any_of(m.subgroup->lanes, [](const Lane &l) { return l.record.tainted; }))
      raise_error(unbounded);
  }

private:
  BoundedValue of(uint64_t other, uint32_t component = 0) const {
    return neighbour(m, other, first_operand(m), component);
  }
  void raise_error(float error) {
    for (BoundedValue &value : result)
      value.error = std::max(value.error, error);
  }
  uint32_t cluster_size() const {
    const uint32_t log2 = m.attrs().get(attr::cluster);
    return log2 == 0 ? m.environment.subgroup_size
                     : std::min(1U << (log2 - 1), m.environment.subgroup_size);
  }

  BoundedValue agrees(uint32_t other) {
    const Type scalar = m.operand_type(0).component();
    const Op equal = scalar.is_float() ? Op::feq : Op::ieq;
    BoundedValue all = exact(1);
    for (uint32_t c = 0; c < m.operand_type(0).components(); ++c)
      all = compute(m, Op::band, types::boolean, all,
                    compute(m, equal, scalar, of(other, c), of(lane.index, c)));
    return all;
  }

  void vote() {
    const Op op = m.op();
    const Mask voters = op == Op::quad_all || op == Op::quad_any ? active & quad_of(lane) : active;
    Mask true_lanes;
    float error = 0;
    for (const uint32_t other : voters) {
      const BoundedValue predicate =
          op == Op::vote_equal || op == Op::partition ? agrees(other) : of(other);
      error = std::max(error, predicate.error);
      if (predicate.bits != 0 || (op == Op::partition && other == lane.index))
        true_lanes |= Mask::of(other);
    }
    const bool holds =
        op == Op::vote_any || op == Op::quad_any ? !true_lanes.empty() : true_lanes == voters;
    for (uint32_t i = 0; i < result.size(); ++i)
      result[i] = {m.type().is_bool() ? uint32_t{holds} : true_lanes.word(i), error};
  }

  BoundedValue read_ballot() {
    std::span<const BoundedValue> words = m.operand(lane, 0);
    words = words.first(std::min<size_t>(words.size(), (m.environment.subgroup_size + 31) / 32));
    const Mask bits = Mask::of(words) & Mask::below(m.environment.subgroup_size);
    const auto number = [&](uint64_t value, bool defined = true) {
      return BoundedValue{value & width_mask(m.type().width()),
                          defined ? worst_error(words) : undefined};
    };
    switch (m.op()) {
    case Op::inverse_ballot:
      return number(bits.has(lane.index) ? 1 : 0);
    case Op::ballot_bit: {
      const BoundedValue index = m.operand(lane, 1)[0];
      const BoundedValue bit =
          number(bits.has(index.bits) ? 1 : 0, index.bits < m.environment.subgroup_size);
      return {bit.bits, std::max(bit.error, index.error)};
    }
    case Op::ballot_count:
      return number(bits.count());
    case Op::ballot_count_inclusive:
      return number((bits & Mask::below(lane.index + 1)).count());
    case Op::ballot_lsb:
      return number(bits.first(), !bits.empty());
    case Op::ballot_msb:
      return number(bits.last(), !bits.empty());
    default:
      return number((bits & Mask::below(lane.index)).count());
    }
  }

  void reduce() {
    const Type scalar = m.type().component();
    const uint64_t ones = width_mask(scalar.width());
    const auto real = [&](double x) { return scalar.is_float() ? float_bits(scalar, x) : 0; };
    // In the order of Reduction: the op and its identity.
    const std::pair<Op, uint64_t> reductions[] = {{Op::iadd, 0},
                                                  {Op::fadd, 0},
                                                  {Op::imul, 1},
                                                  {Op::fmul, real(1)},
                                                  {Op::smin, ones >> 1},
                                                  {Op::umin, ones},
                                                  {Op::nmin, real(INFINITY)},
                                                  {Op::smax, ones ^ ones >> 1},
                                                  {Op::umax, 0},
                                                  {Op::nmax, real(-INFINITY)},
                                                  {Op::iand, ones},
                                                  {Op::ior, 0},
                                                  {Op::ixor, 0}};
    const auto [op, identity] = reductions[static_cast<size_t>(m.attrs().get(attr::reduction))];

    const uint32_t size = m.op() == Op::reduce ? cluster_size() : m.environment.subgroup_size;
    const uint32_t first = lane.index & ~(size - 1);
    const uint32_t end =
        m.op() == Op::reduce ? first + size : lane.index + (m.op() == Op::inclusive_scan ? 1 : 0);
    Mask terms = (active & Mask::below(end)).without(Mask::below(first));
    if (m.operand_count() == 2)
      terms = terms & Mask::of(m.operand(lane, 1));
    m.charge_budget(terms.count() * result.size() / 4);
    for (uint32_t c = 0; c < result.size(); ++c) {
      result[c] = exact(identity);
      for (const uint32_t other : terms)
        result[c] =
            other == terms.first() ? of(other, c) : compute(m, op, scalar, result[c], of(other, c));
    }
    if (m.operand_count() == 2)
      raise_error(worst_error(m.operand(lane, 1)));
  }

  // The lane whose value this one gets.
  uint64_t source_lane() const {
    const uint64_t own = lane.index;
    const auto given = [&](uint32_t component = 0) { return m.operand(lane, 1)[component].bits; };
    // clang-format off
    switch (m.op()) {
    case Op::broadcast_first:       return active.first();
    case Op::quad_swap_horizontal:  return own ^ 1;
    case Op::quad_swap_vertical:    return own ^ 2;
    case Op::quad_swap_diagonal:    return own ^ 3;
    case Op::quad_broadcast:        return given() < 4 ? own - own % 4 + given() : Mask::capacity;
    case Op::subgroup_shuffle_xor:  return own ^ given();
    case Op::subgroup_shuffle_up:   return given() <= own ? own - given() : Mask::capacity;
    case Op::subgroup_shuffle_down: return own + std::min<uint64_t>(given(), Mask::capacity);
    case Op::subgroup_rotate:       return own - own % cluster_size() + (own + given()) % cluster_size();
    case Op::swizzle_quad_lanes:    return own - own % 4 + given(own % 4) % 4;
    case Op::swizzle_masked_lanes:  return own - own % 32 + (((own & given(0)) | given(1)) ^ given(2)) % 32;
    default:                        return given();
    }
    // clang-format on
  }

  void fetch() {
    if (m.op() == Op::write_lane) {
      const BoundedValue chosen = m.operand(lane, 2)[0];
      std::ranges::copy(m.operand(lane, chosen.bits == lane.index ? 1 : 0), result.begin());
      return raise_error(chosen.error);
    }
    const uint64_t other = source_lane();
    const bool gives_zero = !active.has(other) && (m.op() == Op::swizzle_quad_lanes ||
                                                   m.op() == Op::swizzle_masked_lanes);
    for (uint32_t c = 0; c < result.size(); ++c)
      result[c] = gives_zero ? exact(0) : of(other, c);
    if (m.operand_count() == 2)
      raise_error(worst_error(m.operand(lane, 1)));
    if (!active.has(other) && !gives_zero)
      m.report(lane, Hazard::undefined_result, "the lane that it reads is not active");
  }

  Machine &m;
  Lane &lane;
  const Mask active;
  const std::span<BoundedValue> result;
};

} // namespace

BoundedValue neighbour(const Machine &m, uint64_t other, Value v, uint32_t component) {
  if (!m.subgroup->active.has(other))
    return {};
  const Lane &lane = m.subgroup->lanes[other];
  const BoundedValue value = m.value(lane, v)[component];
  return {value.bits, std::max(value.error, lane.record.tainted ? unbounded : 0), value.expression};
}

void run_derivative(Machine &m, Lane &lane) {
  const Type scalar = m.type().component();
  const Op op = m.op();
  const bool is_width = op == Op::fwidth || op == Op::fwidth_fine || op == Op::fwidth_coarse;
  const uint32_t axis =
      op == Op::ddx || op == Op::ddx_fine || op == Op::ddx_coarse ? x_axis : y_axis;
  const auto magnitude = [&](BoundedValue value) {
    return BoundedValue{value.bits & width_mask(scalar.width() - 1), value.error};
  };
  const std::span<BoundedValue> result = m.result(lane);
  for (uint32_t c = 0; c < result.size(); ++c)
    result[c] = is_width ? compute(m, Op::fadd, scalar, magnitude(difference(m, lane, x_axis, c)),
                                   magnitude(difference(m, lane, y_axis, c)))
                         : difference(m, lane, axis, c);
  if ((quad_of(lane) & m.subgroup->active) != quad_of(lane) && worst_error(result) == undefined)
    m.report(lane, Hazard::undefined_result, "not all of the quad is active");
}

void run_subgroup_op(Machine &m, Lane &lane) { SubgroupOperation(m, lane).run(); }

} // namespace weft::eval
