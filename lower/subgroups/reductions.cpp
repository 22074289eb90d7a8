// Builds reductions and scans by pointer jumping, which reads no inactive lane.
//
// Each lane starts with a link to the nearest lane below it that takes part. In each round it
// combines that lane's value with its own, and takes over that lane's link. So a value covers twice
// as many lanes after each round, and log2(lanes) rounds give the inclusive scan:
//
//   x = link < 0 ? x : shuffle(x, link) + x;    link = link < 0 ? link : shuffle(link, link)
//
// The exclusive scan is then the value of the first link, and the reduction that of the last lane.
// Booleans need only a ballot.
#include "lower/subgroups/reductions.h"

#include <weft/numbers.h>

#include <algorithm>
#include <cmath>

namespace weft {

namespace {

struct Operation {
  Op op;
  uint64_t identity;
};

Operation operation_of(Reduction reduction, Type type) {
  const uint64_t ones = width_mask(type.width());
  const auto real = [&](double number) { return float_bits(type, number); };
  // clang-format off
  switch (reduction) {
  case Reduction::iadd: return {Op::iadd, 0};
  case Reduction::fadd: return {Op::fadd, 0};
  case Reduction::imul: return {Op::imul, 1};
  case Reduction::fmul: return {Op::fmul, real(1)};
  case Reduction::smin: return {Op::smin, ones >> 1};
  case Reduction::umin: return {Op::umin, ones};
  case Reduction::fmin: return {Op::nmin, real(INFINITY)};
  case Reduction::smax: return {Op::smax, ones ^ ones >> 1};
  case Reduction::umax: return {Op::umax, 0};
  case Reduction::fmax: return {Op::nmax, real(-INFINITY)};
  case Reduction::and_: return {Op::iand, ones};
  case Reduction::or_:  return {Op::ior, 0};
  default:              return {Op::ixor, 0};
  }
  // clang-format on
}

class Reducer {
public:
  Reducer(Builder &b, Ballots &ballots, Value v)
      : b_(b), f_(b), ballots_(ballots), op_(b.shader().op(v)), type_(b.shader().type(v)),
        reduction_(b.shader().get(v, attr::reduction)), lanes_(ballots.most_lanes()),
        members_(ballots.active()) {
    const Shader &shader = b.shader();
    const uint32_t cluster = op_ == Op::reduce ? shader.get(v, attr::cluster) : 0;
    if (cluster != 0 && 1U << (cluster - 1) < lanes_) {
      lanes_ = 1U << (cluster - 1);
      members_ = ballots.both(members_, ballots.cluster(lanes_));
    }
    if (shader.operands(v).size() == 2)
      members_ = ballots.both(members_, ballots.from_vector(shader.operand(v, 1)));
  }

  Value reduce_booleans(Value x) {
    Ballot terms = members_;
    if (op_ != Op::reduce)
      terms = ballots_.both(terms,
                            ballots_.mask(op_ == Op::inclusive_scan ? BuiltIn::subgroup_le_mask
                                                                    : BuiltIn::subgroup_lt_mask));
    Vec<Value> results(b_.shader().context());
    for (uint32_t i = 0; i < type_.components(); ++i)
      results.push_back(reduce_boolean(b_.extract(x, i), terms));
    return b_.vector(results.from(0));
  }

  Value reduce_numbers(Value x) {
    const Operation operation = operation_of(reduction_, type_);
    const Value lane = ballots_.lane();
    const Value first_link =
        ballots_.highest(ballots_.both(members_, ballots_.mask(BuiltIn::subgroup_lt_mask)));
    Value link = first_link;
    for (uint32_t covered = 1; covered < lanes_; covered *= 2) {
      const Value is_done = f_(Op::slt, {link, 0});
      const Value source = f_(Op::select, {is_done, lane, link});
      x = b_.select(is_done, x, b_.alu(operation.op, {shuffle(x, source), x}));
      link = shuffle(link, source);
    }
    if (op_ == Op::inclusive_scan)
      return x;
    if (op_ == Op::reduce)
      return shuffle(x, ballots_.highest(members_));
    const Value is_first = f_(Op::slt, {first_link, 0});
    const Value earlier = shuffle(x, f_(Op::select, {is_first, lane, first_link}));
    return b_.select(is_first, b_.shader().splat(type_, operation.identity), earlier);
  }

private:
  Value shuffle(Value x, Value lane) { return b_.alu(Op::subgroup_shuffle, {x, lane}); }

  Value reduce_boolean(Value x, const Ballot &terms) {
    const bool is_and = reduction_ == Reduction::and_;
    const Ballot found = ballots_.both(ballots_.where(is_and ? f_(Op::bnot, {x}) : x), terms);
    if (reduction_ == Reduction::xor_)
      return f_(Op::ine, {f_(Op::iand, {ballots_.count(found), 1}), 0});
    const Value is_empty = ballots_.is_empty(found);
    return is_and ? is_empty : f_(Op::bnot, {is_empty});
  }

  Builder &b_;
  Formula f_;
  Ballots &ballots_;
  Op op_;
  Type type_;
  Reduction reduction_;
  uint32_t lanes_; // that one result may cover
  Ballot members_; // the active lanes of this lane's cluster and partition
};

} // namespace

Value lower_reduction(Builder &b, Ballots &ballots, Value v) {
  Reducer reducer(b, ballots, v);
  const Value x = b.shader().operand(v, 0);
  return b.shader().type(v).is_bool() ? reducer.reduce_booleans(x) : reducer.reduce_numbers(x);
}

} // namespace weft
