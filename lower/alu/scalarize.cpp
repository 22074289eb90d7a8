// Takes vector instructions apart.
//
//   c: f32x2 = fadd a, b    ->    c0 = fadd a0, b0;  c1 = fadd a1, b1
//
// Vectors remain only where an instruction needs or gives a whole one, as a load or a sample does.
// A `construct` then stands just before it, and the `extract`s just after.
#include "lower/common.h"

#include <weft/alu.h>
#include <weft/driver.h>
#include <weft/op_properties.h>

namespace weft {

namespace {

// Of an intrinsic that treats each component alike: how many leading operands hold components.
uint32_t lanewise_operands(Op op) {
  if (op == Op::write_lane || op == Op::expect)
    return 2;
  const bool lanewise = is_derivative(op) ||
                        is_between(op, Op::broadcast_first, Op::exclusive_scan) ||
                        op == Op::swizzle_quad_lanes || op == Op::swizzle_masked_lanes;
  return lanewise ? 1 : 0;
}

class Scalarizer {
public:
  explicit Scalarizer(Shader &shader)
      : shader_(shader), b_(shader), rows_(shader), parts_(shader.context(), 1),
        list_(shader.context()), dissolved_(shader.context()) {}

  void run(Value &at) {
    for (const Value v : shader_.walk()) {
      at = v;
      b_.before(position_before(shader_, v));
      list_.clear();
      if (receiver_of(shader_, v))
        flatten_arguments(v);
      else if (!split(v))
        rebuild_operands(v);
    }
    at = {};
    for (const Value v : dissolved_)
      shader_.remove(v);
  }

private:
  struct Row {
    uint32_t first; // in parts_, whose entry 0 is unused
    bool dissolved; // only its parts are left
  };

  // A scalar serves as each of its components.
  Value part(Value v, uint32_t index) {
    const Type type = shader_.type(v);
    if (!type.is_vector() || shader_.is(v, Trait::global))
      return type.is_vector() ? b_.extract(v, index) : v;
    if (rows_[v].first == 0) {
      rows_[v].first = parts_.size();
      parts_.resize(size_t{parts_.size()} + type.components());
    }
    const uint32_t place = rows_[v].first + index;
    if (!parts_[place]) {
      Builder after(shader_);
      after.after(v);
      parts_[place] = after.extract(v, index);
    }
    return parts_[place];
  }
  Value part(Value v, uint32_t operand, uint32_t index) {
    return part(shader_.operand(v, operand), index);
  }
  uint32_t components(Value v) const { return shader_.type(v).components(); }

  // Components `first` to `first + count`, as one value.
  Value gather(Value v, uint32_t first, uint32_t count) {
    if (count == components(v) && !rows_[v].dissolved)
      return v;
    Vec<Value> scalars(shader_.context());
    for (uint32_t i = 0; i < count; ++i)
      scalars.push_back(part(v, first + i));
    return b_.vector(scalars.from(0));
  }
  Value whole(Value v) { return rows_[v].dissolved ? gather(v, 0, components(v)) : v; }

  void rebuild_operands(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i)
      shader_.set_operand(v, i, whole(shader_.operand(v, i)));
  }

  void flatten_arguments(Value v) {
    for (const Value operand : shader_.operands(v)) {
      const uint32_t count = shader_.type(operand).is_vector() ? components(operand) : 1;
      for (uint32_t i = 0; i < count; ++i)
        list_.push_back(part(operand, i));
    }
    if (list_.size() != shader_.operands(v).size())
      shader_.set_operands(v, list_);
  }

  // `component(i)` gives each component of `v`.
  template <class Component> bool define(Value v, Component component) {
    for (uint32_t i = 0; i < components(v); ++i)
      list_.push_back(component(i));
    if (list_.size() == 1) {
      shader_.replace(v, list_[0]);
      return true;
    }
    rows_[v] = {parts_.size(), true};
    parts_.append(list_);
    dissolved_.push_back(v);
    return true;
  }

  // term(0) `op` term(1) `op` ..., from the left.
  template <class Term> bool fold(Value v, Op op, Term term) {
    const Attrs attrs = op == Op::fadd ? shader_.attrs(v) : Attrs{};
    Value total = term(0);
    for (uint32_t i = 1; i < components(shader_.operand(v, 0)); ++i)
      total = b_.alu(op, {total, term(i)}, attrs);
    shader_.replace(v, total);
    return true;
  }

  // `op` on component i of the first `count` operands of `v`, and on the rest as they are.
  Value one_component(Value v, Op op, uint32_t count, uint32_t i) {
    Value operands[4];
    const uint32_t size = shader_.operands(v).size();
    for (uint32_t k = 0; k < size; ++k)
      operands[k] = k < count ? part(v, k, i) : whole(shader_.operand(v, k));
    return b_.emit(op, shader_.type(v).component(), std::span(operands, size), shader_.attrs(v));
  }

  // Whether `index` is i, where its type can count that far.
  Value is_at(Value index, uint32_t i) {
    const Type type = shader_.type(index);
    if (type.width() < 32 && i >> type.width() != 0)
      return b_.boolean(false);
    return b_.alu(Op::ieq, {index, shader_.constant(type, i)});
  }

  // False where `v` stays.
  bool split(Value v) {
    const Op op = shader_.op(v);
    const Operands operands = shader_.operands(v);
    if (!shader_.type(v).is_plain())
      return false;
    if (!operands.empty() && shader_.type(operands[0]).is_vector() && split_reader(v, op))
      return true;
    if (!shader_.type(v).is_vector())
      return false;
    if (split_move(v, op))
      return true;
    const bool each =
        op == Op::select || (shader_.is(v, Trait::alu) && is_componentwise(op)) || is_mask_op(op);
    const uint32_t count = each ? operands.size() : lanewise_operands(op);
    return count != 0 && define(v, [&](uint32_t i) {
             return one_component(v, op == Op::fscale ? Op::fmul : op, count, i);
           });
  }

  // The ops that may make a scalar of a vector.
  bool split_reader(Value v, Op op) {
    const Value vector = shader_.operand(v, 0);
    switch (op) {
    case Op::extract:
      return define(v, [&](uint32_t) { return part(vector, shader_.get(v, attr::index)); });
    case Op::extract_dynamic:
      return define(v, [&](uint32_t) {
        Value chosen = part(vector, 0);
        for (uint32_t i = 1; i < components(vector); ++i)
          chosen = b_.emit(Op::select, shader_.type(v),
                           {is_at(shader_.operand(v, 1), i), part(vector, i), chosen});
        return chosen;
      });
    case Op::any:
    case Op::all:
      return fold(v, op == Op::any ? Op::bor : Op::band,
                  [&](uint32_t i) { return part(vector, i); });
    case Op::vote_equal:
      return fold(v, Op::band, [&](uint32_t i) { return one_component(v, op, 1, i); });
    case Op::fdot:
      return fold(v, Op::fadd, [&](uint32_t i) { return one_component(v, Op::fmul, 2, i); });
    default:
      return false;
    }
  }

  // The ops that make a vector without computing.
  bool split_move(Value v, Op op) {
    switch (op) {
    case Op::param:
      return define(
          v, [&](uint32_t) { return b_.param(shader_.type(v).component(), shader_.attrs(v)); });
    case Op::construct:
      return define(v, [&](uint32_t i) { return shader_.operand(v, i); });
    case Op::insert:
      return define(v, [&](uint32_t i) { return part(v, i == shader_.get(v, attr::index), i); });
    case Op::insert_dynamic:
      return define(v, [&](uint32_t i) {
        return b_.emit(Op::select, shader_.type(v).component(),
                       {is_at(shader_.operand(v, 2), i), shader_.operand(v, 1), part(v, 0, i)});
      });
    case Op::shuffle:
      return define(v, [&](uint32_t i) {
        const uint32_t lane = shader_.get(v, attr::lanes)[i];
        const uint32_t count = components(shader_.operand(v, 0));
        return lane < count ? part(v, 0, lane) : part(v, 1, lane - count);
      });
    case Op::bitcast:
      return split_bitcast(v);
    default:
      return false;
    }
  }

  // Between widths, what is left packs a vector into one scalar, or unpacks one.
  bool split_bitcast(Value v) {
    const Value from = shader_.operand(v, 0);
    const Type scalar = shader_.type(v).component();
    if (components(from) >= components(v)) {
      const uint32_t group = components(from) / components(v);
      return define(v,
                    [&](uint32_t i) { return b_.bitcast(gather(from, i * group, group), scalar); });
    }
    const uint32_t group = components(v) / components(from);
    Value pieces;
    return components(from) > 1 && define(v, [&](uint32_t i) {
             if (i % group == 0)
               pieces = b_.bitcast(part(from, i / group), scalar.vector(group));
             return b_.extract(pieces, i % group);
           });
  }

  Shader &shader_;
  Builder b_;
  ValueMap<Row> rows_;
  Vec<Value> parts_;
  Vec<Value> list_;
  Vec<Value> dissolved_;
};

} // namespace

Result<> scalarize(Shader &shader) {
  return run_on_entry_point(shader, [&](Value &at) { Scalarizer(shader).run(at); });
}

} // namespace weft
