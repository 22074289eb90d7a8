// Takes vector instructions apart.
//
// One forward walk replaces each vector instruction by one for each component, and records those
// scalars for its users. Vectors remain only where an instruction needs or gives a whole one, as a
// load, a sample or a call does. A `construct` then stands just before it, and the `extract`s just
// after. A shader that already has this form is left alone.
//
//   c: f32x2 = fadd a, b    ->    c0 = fadd a0, b0;  c1 = fadd a1, b1
#include <weft/alu.h>
#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>

namespace weft {

namespace {

// Of an op that treats each component alike: how many leading operands hold components.
uint32_t componentwise_operands(const Shader &shader, Value v) {
  switch (const Op op = shader.op(v); op) {
  case Op::write_lane:
  case Op::expect:
    return 2;
  case Op::broadcast_first:
  case Op::broadcast:
  case Op::quad_swap_horizontal:
  case Op::quad_swap_vertical:
  case Op::quad_swap_diagonal:
  case Op::quad_broadcast:
  case Op::subgroup_shuffle:
  case Op::subgroup_shuffle_xor:
  case Op::subgroup_shuffle_up:
  case Op::subgroup_shuffle_down:
  case Op::subgroup_rotate:
  case Op::swizzle_quad_lanes:
  case Op::swizzle_masked_lanes:
    return 1;
  default:
    if (op == Op::select || (shader.is(v, Trait::alu) && is_componentwise(op)) || is_mask_op(op))
      return shader.operands(v).size();
    return is_derivative(op) || is_reduction(op) ? 1 : 0;
  }
}

// Whether the pass replaces `v` by scalars. A function's params are not asked about: they stay.
bool is_taken_apart(const Shader &shader, Value v) {
  const Type type = shader.type(v);
  switch (shader.op(v)) {
  case Op::extract:
  case Op::extract_dynamic:
  case Op::any:
  case Op::all:
  case Op::vote_equal:
  case Op::fdot:
    return shader.type(shader.operand(v, 0)).is_vector();
  case Op::param:
  case Op::construct:
  case Op::insert:
  case Op::insert_dynamic:
  case Op::shuffle:
    return type.is_vector();
  case Op::bitcast: // one that packs a vector into a scalar, or unpacks one, stays
    return type.is_vector() && shader.type(shader.operand(v, 0)).is_vector();
  default:
    return type.is_vector() && componentwise_operands(shader, v) != 0;
  }
}

bool is_scalar_arithmetic(const Shader &shader, Value v) {
  return is_componentwise(shader.op(v)) && shader.type(v).is_scalar();
}

bool is_vector_construct(const Shader &shader, Value v) {
  return shader.op(v) == Op::construct && shader.type(v).is_vector();
}

// Whether `extract` is among those that directly follow the instruction that gives its vector.
bool follows_its_vector(const Shader &shader, Value extract) {
  const Value vector = shader.operand(extract, 0);
  Value before = shader.previous(extract);
  if (before != vector && shader.op(before) == Op::extract)
    before = shader.operand(before, 0);
  return before == vector || before == shader.residency_of(vector) ||
         (shader.op(vector) == Op::param && shader.op(before) == Op::param);
}

// Whether the constructs directly before `v` are exactly those that it uses, in their order.
bool follows_its_constructs(const Shader &shader, Value v) {
  const Operands operands = shader.operands(v);
  Value before = shader.previous(v);
  for (uint32_t i = operands.size(); i-- > 0;) {
    if (!is_vector_construct(shader, operands[i]))
      continue;
    if (operands[i] != before)
      return false;
    before = shader.previous(before);
  }
  return !is_vector_construct(shader, before);
}

// Whether the shader has the form that the pass leaves.
bool is_scalarized(const Shader &shader) {
  bool in_signature = false; // among a function's params
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    in_signature = op == Op::function || (in_signature && op == Op::param);
    if (in_signature || is_vector_construct(shader, v))
      continue;
    if (!is_taken_apart(shader, v)) {
      if (!follows_its_constructs(shader, v))
        return false;
    } else if (op != Op::extract || is_vector_construct(shader, shader.operand(v, 0)) ||
               shader.is(shader.operand(v, 0), Trait::global) || !follows_its_vector(shader, v)) {
      return false;
    }
  }
  return true;
}

class Scalarizer {
public:
  explicit Scalarizer(Shader &shader)
      : shader_(shader), b_(shader), rows_(shader), parts_(shader.context(), 1),
        list_(shader.context()), dissolved_(shader.context()) {}

  void run() {
    bool in_signature = false; // among a function's params
    for (const Value v : shader_.walk()) {
      const Op op = shader_.op(v);
      in_signature = op == Op::function || (in_signature && op == Op::param);
      if (is_scalar_arithmetic(shader_, v))
        continue;
      b_.before(position_before(shader_, v));
      list_.clear();
      try {
        if (receiver_of(shader_, v))
          flatten_arguments(v);
        else if (!in_signature && is_taken_apart(shader_, v))
          take_apart(v);
        else
          rebuild_operands(v);
      } catch (Error &error) {
        shader_.attach_location(error, v);
        throw;
      }
    }
    for (const Value v : dissolved_)
      shader_.remove(v);
  }

private:
  struct Row {
    uint32_t first; // in parts_, whose entry 0 is unused
    bool dissolved; // only its parts are left
  };

  // The entry of parts_ for a component of a vector.
  uint32_t place_of(Value vector, uint32_t index) {
    if (rows_[vector].first == 0) {
      rows_[vector].first = parts_.size();
      parts_.resize(size_t{parts_.size()} + components(vector));
    }
    return rows_[vector].first + index;
  }

  // A scalar serves as each of its components.
  Value part(Value v, uint32_t index) {
    if (const uint32_t first = rows_[v].first; first != 0 && parts_[first + index])
      return parts_[first + index];
    return shader_.type(v).is_vector() ? make_part(v, index) : v;
  }
  Value make_part(Value vector, uint32_t index) {
    Builder after(shader_);
    if (!shader_.is(vector, Trait::global))
      after.after(vector);
    const uint32_t place = place_of(vector, index);
    return parts_[place] = after.extract(vector, index);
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
  template <class Component> void define(Value v, Component component) {
    for (uint32_t i = 0; i < components(v); ++i)
      list_.push_back(component(i));
    if (list_.size() == 1)
      return shader_.replace(v, list_[0]);
    rows_[v] = {parts_.size(), true};
    parts_.append(list_);
    dissolved_.push_back(v);
  }

  // term(0) `op` term(1) `op` ..., from the left.
  template <class Term> void reduce(Value v, Op op, Term term) {
    const Attrs attrs = op == Op::fadd ? shader_.attrs(v) : Attrs{};
    Value total = term(0);
    for (uint32_t i = 1; i < components(shader_.operand(v, 0)); ++i)
      total = b_.alu(op, {total, term(i)}, attrs);
    shader_.replace(v, total);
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

  // The first extract of a component becomes that part.
  void take_extract(Value v, Value vector) {
    const uint32_t index = shader_.get(v, attr::index);
    const uint32_t place = place_of(vector, index);
    if (parts_[place] || shader_.is(vector, Trait::global))
      return shader_.replace(v, part(vector, index));
    b_.after(vector);
    if (b_.position() != v)
      shader_.move_before(b_.position(), v, v);
    shader_.set_attrs(v, attr::index(index));
    parts_[place] = v;
  }

  void take_apart(Value v) {
    const Op op = shader_.op(v);
    const Value vector = op == Op::param ? Value{} : shader_.operand(v, 0);
    switch (op) {
    case Op::extract:
      return take_extract(v, vector);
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
      return reduce(v, op == Op::any ? Op::bor : Op::band,
                    [&](uint32_t i) { return part(vector, i); });
    case Op::vote_equal:
      return reduce(v, Op::band, [&](uint32_t i) { return one_component(v, op, 1, i); });
    case Op::fdot:
      return reduce(v, Op::fadd, [&](uint32_t i) { return one_component(v, Op::fmul, 2, i); });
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
        const uint32_t chosen = shader_.get(v, attr::lanes)[i];
        const uint32_t count = components(vector);
        return chosen < count ? part(v, 0, chosen) : part(v, 1, chosen - count);
      });
    case Op::bitcast:
      return split_bitcast(v);
    default:
      return define(v, [&, count = componentwise_operands(shader_, v)](uint32_t i) {
        return one_component(v, op == Op::fscale ? Op::fmul : op, count, i);
      });
    }
  }

  // Between widths, what is left packs a vector into one scalar, or unpacks one.
  void split_bitcast(Value v) {
    const Value from = shader_.operand(v, 0);
    const Type scalar = shader_.type(v).component();
    if (components(from) >= components(v)) {
      const uint32_t group = components(from) / components(v);
      return define(v,
                    [&](uint32_t i) { return b_.bitcast(gather(from, i * group, group), scalar); });
    }
    const uint32_t group = components(v) / components(from);
    Value pieces;
    define(v, [&](uint32_t i) {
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

Result<bool> pass::scalarize(Shader &shader, const PipelineOptions &) {
  if (is_scalarized(shader))
    return false;
  Scalarizer(shader).run();
  return true;
}

} // namespace weft
