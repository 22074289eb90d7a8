// Copy propagation: the rules that see through composites, casts and constant conditions.
#include "opt/identities.h"

#include "ir/internals.h"

#include <weft/builder.h>
#include <weft/op_properties.h>

namespace weft::opt {

namespace {

constexpr uint32_t most_lanes = 4;

// Where a component comes from: lane `index` of a vector, or a scalar itself.
struct Origin {
  Value value;
  uint32_t index;
};

class Rules {
public:
  Rules(Shader &shader, Value v) : shader_(shader), v_(v), type_(shader.type(v)) {}

  Value apply() {
    switch (shader_.op(v_)) {
    case Op::extract:
      return extract();
    case Op::construct:
    case Op::insert:
    case Op::shuffle:
      return gather();
    case Op::extract_dynamic:
      return fix_index(Op::extract) ? extract() : Value{};
    case Op::insert_dynamic:
      return fix_index(Op::insert) ? gather() : Value{};
    case Op::select:
      return select();
    case Op::bitcast:
      return skip(Op::bitcast);
    case Op::deref_cast:
      return cast();
    case Op::address_of:
      return inner(Op::deref_cast);
    case Op::bnot:
      return inner(Op::bnot);
    case Op::band:
    case Op::bor:
      return absorb(shader_.op(v_) == Op::bor);
    default:
      return {};
    }
  }

private:
  Value operand(uint32_t index) const { return shader_.operand(v_, index); }
  Value if_same_type(Value v) const { return shader_.type(v) == type_ ? v : Value{}; }

  void become(Op op, ValueList operands, Attrs attrs = {}) {
    shader_.set_attrs(v_, attrs | attr::relaxed(shader_.get(v_, attr::relaxed)));
    shader_.set_op(v_, op);
    shader_.set_operands(v_, operands);
  }

  // The operands have had their turn, so a few steps reach the end of any chain that matters.
  Origin trace(Value vector, uint32_t index) const {
    for (uint32_t steps = 0; steps < 8; ++steps) {
      const Op op = shader_.op(vector);
      if (op == Op::shuffle) {
        const Value first = shader_.operand(vector, 0);
        const uint32_t lane = shader_.get(vector, attr::lanes)[index];
        const uint32_t count = shader_.type(first).components();
        vector = lane < count ? first : shader_.operand(vector, 1);
        index = lane < count ? lane : lane - count;
      } else if (op == Op::insert) {
        if (shader_.get(vector, attr::index) == index)
          return {shader_.operand(vector, 1), 0};
        vector = shader_.operand(vector, 0);
      } else if (op == Op::construct || op == Op::composite) {
        return {shader_.operand(vector, index), 0};
      } else if (is_constant_or_undef(op)) {
        return {Builder(shader_).extract(vector, index), 0};
      } else {
        break;
      }
    }
    return {vector, index};
  }

  Value extract() {
    const Origin origin = trace(operand(0), shader_.get(v_, attr::index));
    if (shader_.type(origin.value) == type_)
      return origin.value;
    shader_.set_operand(v_, 0, origin.value);
    shader_.set(v_, attr::index, origin.index);
    return {};
  }

  // A vector put together from parts is a `construct` where all are at hand as scalars, unless
  // they come from two vectors or fewer: then it is a shuffle, or one of those vectors.
  Value gather() {
    if (!type_.is_vector() || type_.components() > most_lanes)
      return {};
    const uint32_t count = type_.components();
    if (shader_.op(v_) == Op::construct &&
        (shader_.op(operand(0)) != Op::extract || shader_.op(operand(count - 1)) != Op::extract))
      return {};
    Value scalars[most_lanes];
    Value vectors[2];
    Lanes lanes;
    bool all_scalars = true;
    bool shuffles = true;
    bool in_order = true;
    for (uint32_t i = 0; i < count; ++i) {
      Origin origin = trace(v_, i);
      scalars[i] = origin.value;
      all_scalars &= shader_.type(origin.value).is_scalar();
      if (shader_.op(origin.value) == Op::extract && shader_.type(origin.value).is_scalar())
        origin = {shader_.operand(origin.value, 0), shader_.get(origin.value, attr::index)};
      const Type from = shader_.type(origin.value);
      const uint32_t side = !vectors[0] || vectors[0] == origin.value ? 0 : 1;
      shuffles &= from.is_vector() && from.components() <= most_lanes &&
                  (!vectors[side] || vectors[side] == origin.value);
      if (!shuffles)
        continue;
      vectors[side] = origin.value;
      lanes.set(i, origin.index + side * shader_.type(vectors[0]).components());
      in_order &= lanes[i] == i;
    }
    if (shuffles && in_order && shader_.type(vectors[0]) == type_)
      return vectors[0];
    if (shuffles)
      become(Op::shuffle, std::span(vectors, vectors[1] ? 2 : 1), attr::lanes(lanes));
    else if (all_scalars && shader_.op(v_) != Op::construct)
      become(Op::construct, std::span(scalars, count));
    return {};
  }

  bool fix_index(Op op) {
    const Operands operands = shader_.operands(v_);
    const Value vector = operands[0];
    const Value scalar = op == Op::insert ? operands[1] : v_;
    const std::optional<uint64_t> index = shader_.constant_bits(operands[operands.size() - 1]);
    if (!index || *index >= shader_.child_count(shader_.type(vector)))
      return false;
    const Value kept[] = {vector, scalar};
    become(op, std::span(kept, operands.size() - 1), attr::index(static_cast<uint32_t>(*index)));
    return true;
  }

  // Whether every component of `v` is this truth value.
  bool is_all(Value v, bool truth) const {
    if (!shader_.is_constant(v) || !shader_.type(v).is_bool())
      return false;
    shader_.charge_budget(shader_.type(v).components());
    for (uint32_t i = 0; i < shader_.type(v).components(); ++i) {
      if (shader_.constant_bits(v, i) != uint64_t{truth})
        return false;
    }
    return true;
  }

  Value select() const {
    if (operand(1) == operand(2) || is_all(operand(0), true))
      return operand(1);
    if (is_all(operand(0), false))
      return operand(2);
    return is_all(operand(1), true) && is_all(operand(2), false) ? if_same_type(operand(0))
                                                                 : Value{};
  }

  // x or true is true, and x or false is x; likewise for `and`.
  Value absorb(bool decisive) const {
    for (uint32_t i = 0; i < 2; ++i) {
      if (is_all(operand(i), decisive))
        return operand(i);
      if (is_all(operand(i), !decisive))
        return operand(1 - i);
    }
    return operand(0) == operand(1) ? operand(0) : Value{};
  }

  // The operand's own operand, where `v` undoes `op`.
  Value inner(Op op) const {
    return shader_.op(operand(0)) == op ? if_same_type(shader_.operand(operand(0), 0)) : Value{};
  }

  // Of two casts in a row only the second counts, and a cast to the same type is none.
  Value skip(Op op) {
    if (shader_.op(operand(0)) == op)
      shader_.set_operand(v_, 0, shader_.operand(operand(0), 0));
    return if_same_type(operand(0));
  }

  Value cast() {
    const Value pointer = inner(Op::address_of);
    return pointer ? pointer : skip(Op::deref_cast);
  }

  Shader &shader_;
  Value v_;
  Type type_;
};

} // namespace

Value apply_identities(Shader &shader, Value v) { return Rules(shader, v).apply(); }

} // namespace weft::opt
