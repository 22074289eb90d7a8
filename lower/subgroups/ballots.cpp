// Builds the arithmetic on sets of lanes.
#include "lower/subgroups/ballots.h"

#include "lower/io/system_values.h"

namespace weft {

Value Ballots::lane() { return load_system_value(b_, BuiltIn::subgroup_invocation_id, types::u32); }

Value Ballots::lane_count() {
  return size() != 0 ? b_.u32(size()) : load_system_value(b_, BuiltIn::subgroup_size, types::u32);
}

Ballot Ballots::where(Value condition) {
  return from_vector(b_.emit(Op::ballot, types::u32.vector(words()), {condition}));
}

Ballot Ballots::below(Value count) {
  return each([&](uint32_t i) {
    if (most_lanes() <= 32 * i)
      return b_.u32(0);
    if (most_lanes() < 32)
      return f_(Op::isub, {f_(Op::shl, {1, count}), 1});
    const Value bits = i == 0 ? count : f_(Op::smax, {f_(Op::isub, {count, 32 * i}), 0});
    const Value part = f_(Op::isub, {f_(Op::shl, {1, f_(Op::iand, {bits, 31})}), 1});
    return f_(Op::select, {f_(Op::slt, {bits, 32}), part, UINT32_MAX});
  });
}

Ballot Ballots::cluster(uint32_t lanes) {
  const Value first = f_(Op::iand, {lane(), ~(lanes - 1)});
  if (words() == 1)
    return {f_(Op::shl, {UINT32_MAX >> (32 - lanes), first})};
  const Ballot to_end = below(f_(Op::iadd, {first, lanes}));
  return without(to_end, below(first));
}

Ballot Ballots::mask(BuiltIn builtin) {
  if (back_end_.io.system_values.has(SystemValue::subgroup_masks))
    return from_vector(load_system_value(b_, builtin, types::u32.vector(words())));
  // With one word, the lane's own bit is always in it.
  const Value own = words() == 1 ? f_(Op::shl, {1, lane()}) : Value{};
  const auto less = [&] { return own ? Ballot{f_(Op::isub, {own, 1})} : below(lane()); };
  const auto less_or_equal = [&] {
    return own ? Ballot{f_(Op::ior, {own, less()[0]})} : below(f_(Op::iadd, {lane(), 1}));
  };
  if (builtin == BuiltIn::subgroup_lt_mask)
    return less();
  if (builtin == BuiltIn::subgroup_le_mask)
    return less_or_equal();
  const bool is_equal = builtin == BuiltIn::subgroup_eq_mask;
  if (is_equal && own)
    return {own};
  const Ballot upper = is_equal ? less_or_equal() : below(lane_count());
  return without(upper, builtin == BuiltIn::subgroup_gt_mask ? less_or_equal() : less());
}

Ballot Ballots::from_vector(Value vector) {
  const uint32_t given = b_.shader().type(vector).components();
  return each(
      [&](uint32_t i) { return i < given ? f_.as(types::u32, b_.extract(vector, i)) : b_.u32(0); });
}

Value Ballots::to_vector(const Ballot &ballot, Type type, uint32_t first) {
  Value parts[4];
  for (uint32_t i = 0; i < type.components(); ++i)
    parts[i] = f_.as(type.component(), first + i < words() ? ballot[first + i] : b_.u32(0));
  return b_.vector(std::span(parts, type.components()));
}

Ballot Ballots::both(const Ballot &x, const Ballot &y) {
  return each([&](uint32_t i) { return f_(Op::iand, {x[i], y[i]}); });
}

Ballot Ballots::without(const Ballot &x, const Ballot &y) {
  return each([&](uint32_t i) { return f_(Op::iand, {x[i], f_(Op::inot, {y[i]})}); });
}

Value Ballots::is_empty(const Ballot &ballot) {
  Value any = ballot[0];
  for (uint32_t i = 1; i < words(); ++i)
    any = f_(Op::ior, {any, ballot[i]});
  return f_(Op::ieq, {any, 0});
}

Value Ballots::has(const Ballot &ballot, Value lane) {
  Value word = ballot[0];
  for (uint32_t i = 1; i < words(); ++i)
    word = f_(Op::select, {f_(Op::ult, {lane, 32 * i}), word, ballot[i]});
  const Value bit = words() == 1 ? lane : f_(Op::iand, {lane, 31});
  return f_(Op::ine, {f_(Op::iand, {f_(Op::ushr, {word, bit}), 1}), 0});
}

Value Ballots::count(const Ballot &ballot) {
  Value sum = f_(Op::bit_count, {ballot[0]});
  for (uint32_t i = 1; i < words(); ++i)
    sum = f_(Op::iadd, {sum, f_(Op::bit_count, {ballot[i]})});
  return sum;
}

// A search that finds nothing gives -1, which an `ior` leaves as it is.
Value Ballots::lowest(const Ballot &ballot) {
  Value found = f_(Op::find_lsb, {ballot[0]});
  for (uint32_t i = 1; i < words(); ++i)
    found = f_(Op::umin, {found, f_(Op::ior, {f_(Op::find_lsb, {ballot[i]}), 32 * i})});
  return found;
}

Value Ballots::highest(const Ballot &ballot) {
  Value found = f_(Op::find_umsb, {ballot[0]});
  for (uint32_t i = 1; i < words(); ++i)
    found = f_(Op::smax, {found, f_(Op::ior, {f_(Op::find_umsb, {ballot[i]}), 32 * i})});
  return found;
}

} // namespace weft
