// The builder's calls that make more, or less, than one plain instruction.
#include "ir/internals.h"
#include "ir/signature.h"

#include <weft/builder.h>
#include <weft/numbers.h>

namespace weft {

namespace {

// Operands put together without touching the context, unless there are many.
class Gathered {
public:
  Gathered(Context &context, size_t count) : spill_(context), count_(count) {
    if (count > std::size(local_))
      start_ = spill_.extend(count);
    next_ = start_;
  }
  void add(Value v) { *next_++ = v; }
  void add(std::span<const Value> values) {
    for (const Value v : values)
      add(v);
  }
  std::span<const Value> values() const { return {start_, count_}; }

private:
  Value local_[8];
  Vec<Value> spill_;
  size_t count_;
  Value *start_ = local_;
  Value *next_;
};

} // namespace

void Builder::after(Value v) {
  const Value code = shader_->residency_of(v);
  position_ = shader_->after_params(code ? code : v);
  line = shader_->line(v);
}

Value Builder::copy(Value v) {
  Gathered operands(shader_->context(), shader_->operands(v).size());
  operands.add(shader_->resolve_operands(v));
  return emit(shader_->op(v), shader_->type(v), operands.values(), shader_->attrs(v));
}

Value Builder::alu(Op op, ValueList operands, Attrs attrs) {
  const detail::Pattern &pattern = shader_->info(op).patterns->result;
  const Type first = operands.empty() ? types::u32 : shader_->type(operands[0]);
  const Set<Kind> kinds(pattern.kinds);
  const Type scalar = first.is_plain() && kinds.has(first.kind()) ? first
                      : kinds.has(Kind::uint)                     ? types::u32
                      : kinds.has(Kind::float_)                   ? types::f32
                                                                  : types::boolean;
  const Type like = scalar.vector(op == Op::ballot ? 4 : first.is_plain() ? first.components() : 1);
  const Type type{(like.bits & ~pattern.fixed_mask) | pattern.fixed};
  return emit(op, kinds == Kind::void_ ? types::none : type, operands, attrs);
}

Value Builder::bitcast(Value v, Type type) {
  return shader_->type(v) == type ? v : emit(Op::bitcast, type, {v});
}

Value Builder::convert(Value v, Type type) {
  const Type from = shader_->type(v);
  if (from == type || (from.is_integer() && type.is_integer() && from.width() == type.width()))
    return bitcast(v, type);
  const bool is_signed = from.is(Kind::sint);
  if (from.is_integer() && type.is_integer())
    return emit(is_signed ? Op::s2s : Op::u2u, type, {v});
  if (from.is_integer())
    return emit(is_signed ? Op::s2f : Op::u2f, type, {v});
  return emit(type.is_float() ? Op::f2f : type.is(Kind::sint) ? Op::f2s : Op::f2u, type, {v});
}

Value Builder::real(Type type, double number) {
  return shader_->splat(type, float_bits(type, number));
}

Value Builder::construct(Type type, ValueList children, Attrs attrs) {
  if (type.is_scalar() && children.size() == 1)
    return children[0];
  return emit(Op::construct, type, children, attrs);
}

Value Builder::vector(ValueList scalars) {
  const Type type = shader_->type(scalars[0]).vector(static_cast<uint32_t>(scalars.size()));
  return construct(type, scalars);
}

Value Builder::splat(Value scalar, uint32_t components) {
  Gathered copies(shader_->context(), components);
  for (uint32_t i = 0; i < components; ++i)
    copies.add(scalar);
  return vector(copies.values());
}

Value Builder::extract(Value composite, uint32_t index) {
  const Op op = shader_->op(composite);
  const Type type = shader_->type(composite);
  if (type.is_scalar())
    return composite;
  if (op == Op::construct || op == Op::composite)
    return shader_->operand(composite, index);
  const Type child = shader_->child_type(type, index);
  if (op == Op::null || op == Op::undef)
    return op == Op::null ? shader_->zero(child) : shader_->undef(child);
  return emit(Op::extract, child, {composite}, attr::index(index));
}

Value Builder::insert(Value composite, uint32_t index, Value child) {
  const Type type = shader_->type(composite);
  return type.is_scalar() ? child : emit(Op::insert, type, {composite, child}, attr::index(index));
}

Value Builder::swizzle(Value vector, std::initializer_list<uint32_t> components) {
  const Type type = shader_->type(vector);
  const auto count = static_cast<uint32_t>(components.size());
  if (type.is_scalar() || count == 1 || count > 4 || type.components() > 4) {
    Gathered scalars(shader_->context(), count);
    for (const uint32_t component : components)
      scalars.add(extract(vector, component));
    return this->vector(scalars.values());
  }
  ShuffleMask mask;
  for (uint32_t i = 0; i < count; ++i)
    mask.set(i, components.begin()[i]);
  return emit(Op::shuffle, type.vector(count), {vector}, attr::lanes(mask));
}

Value Builder::leading(Value vector, uint32_t components) {
  assert(components <= 4 || components == shader_->type(vector).components());
  if (components == shader_->type(vector).components())
    return vector;
  return components == 1   ? extract(vector, 0)
         : components == 2 ? swizzle(vector, {0, 1})
         : components == 3 ? swizzle(vector, {0, 1, 2})
                           : swizzle(vector, {0, 1, 2, 3});
}

Value Builder::member(Value pointer, uint32_t index) {
  const Type type = shader_->type(pointer);
  const Type child = shader_->members(shader_->pointee(type))[index].type;
  return emit(Op::deref_member, shader_->pointer_to(child, type.storage()), {pointer},
              attr::index(index));
}

Value Builder::element(Value pointer, Value index, Attrs attrs) {
  const Type type = shader_->type(pointer);
  const Type child = shader_->child_type(shader_->pointee(type), 0);
  return emit(Op::deref_element, shader_->pointer_to(child, type.storage()), {pointer, index},
              attrs);
}

Value Builder::child(Value pointer, uint32_t index) {
  if (shader_->pointee(shader_->type(pointer)).is(Kind::struct_))
    return member(pointer, index);
  return element(pointer, shader_->constant(index > INT32_MAX ? types::u64 : types::i32, index));
}

Value Builder::begin(Op op, Type type, ValueList operands, Attrs attrs) {
  const Value construct = emit(op, type, operands, attrs);
  const Value end = shader_->create(Op::end, {}, {});
  set_link(*shader_, end, construct);
  Value first_label = end;
  if (op == Op::if_ || op == Op::loop) {
    first_label = shader_->create(op == Op::if_ ? Op::else_ : Op::continuing, {}, {});
    set_link(*shader_, first_label, end);
  }
  set_link(*shader_, construct, first_label);
  return construct;
}

Value Builder::begin_case(Value previous, ValueList labels, bool is_default, ValueList arguments) {
  const bool is_first = shader_->op(previous) == Op::switch_;
  const Value owner = is_first ? previous : shader_->construct_of(previous);
  Gathered operands(shader_->context(), 1 + labels.size() + arguments.size());
  operands.add(owner);
  operands.add(labels);
  operands.add(arguments);
  const Value label =
      emit(Op::case_, {}, operands.values(),
           attr::is_default(is_default) | attr::labels(static_cast<uint32_t>(labels.size())));
  set_link(*shader_, label, shader_->end_of(owner));
  if (!is_first)
    set_link(*shader_, previous, label);
  return label;
}

Value Builder::jump(Op op, Value construct, ValueList arguments) {
  Gathered operands(shader_->context(), 1 + arguments.size());
  operands.add(construct);
  operands.add(arguments);
  return emit(op, {}, operands.values());
}

} // namespace weft
