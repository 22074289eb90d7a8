// Builds instructions and constants for C.
#include "vulkan/api/builder.h"

#include "ir/internals.h"
#include "ir/verify/typing.h"

#include <weft/edit.h>
#include <weft/fold.h>

using namespace weft;
using namespace weft::vulkan;

void WeftBuilder::finish() const {
  if (failure)
    std::rethrow_exception(failure);
  if (!open_.empty())
    malformed("`", shader.info(shader.op(open_.back().construct)).name, "` has no `end`");
}

Type WeftBuilder::type(WeftTypeId id) const {
  if (!is_valid(shader, Type{id}))
    malformed(id, " is not a type of this shader");
  return {id};
}

Value WeftBuilder::value(WeftValue id) const {
  const Value v = id < shader.value_bound() ? shader.resolve({id}) : Value{};
  if (shader.op(v) == Op::none)
    malformed(id, " is not a value of this shader, or has been removed");
  return v;
}

Value WeftBuilder::instruction(WeftValue id) const {
  if (value(id).id != id)
    malformed("the instruction ", id, " has been replaced");
  if (shader.is({id}, Trait::global))
    malformed("a constant or a variable is not an instruction");
  return {id};
}

Vec<Value> WeftBuilder::operands(Op op, const WeftValue *ids, uint32_t count) const {
  const OpInfo &info = shader.info(op);
  const bool names_construct = info.traits.has(Trait::jump) || op == Op::case_ || op == Op::call;
  Vec<Value> values(shader.context());
  for (const WeftValue id : array_of(ids, count, "operands")) {
    const Value v = value(id);
    if (!shader.type(v) && !(names_construct && values.empty()))
      malformed("operand ", values.size(), " of ", info.name, " gives no value");
    values.push_back(v);
  }
  return values;
}

void WeftBuilder::check(Value v) const {
  shader.resolve_operands(v);
  with_error_location(shader, [&](Value &at) { check_types(shader, at = v); });
}

Value WeftBuilder::emit(Op op, Type result, std::span<const Value> values, Attrs attrs) {
  const Value v = b.emit(op, result, values, attrs);
  has_changed = true;
  check(v);
  if (shader.is(v, Trait::opens))
    open_.push_back({v, v});
  else if (shader.is(v, Trait::label))
    link_label(v);
  return v;
}

// Whether the label suits its construct is for the verifier to say.
void WeftBuilder::link_label(Value label) {
  if (open_.empty())
    malformed("`", shader.info(shader.op(label)).name, "` has no open construct to belong to");
  const auto [construct, opener] = open_.back();
  open_.back().opener = label;
  const bool is_end = shader.op(label) == Op::end;
  if (shader.op(opener) != Op::switch_) // which is linked to its end, and not to its first case
    shader.set_next_label(opener, label);
  if (!is_end)
    return;
  if (shader.op(construct) == Op::switch_)
    set_link(shader, construct, label);
  set_link(shader, label, construct);
  open_.pop_back();
}

void WeftBuilder::remove(Value first, Value stop, Value replacement) {
  has_changed = true;
  for (const Value v : shader.walk(first, stop)) {
    if (v == b.position())
      set_position(stop);
    shader.replace(v, replacement);
  }
}

void WeftBuilder::set_position(Value position) {
  const SourceLine line = b.line;
  b.before(position);
  b.line = line;
}

namespace {

Type unsigned_type(const WeftBuilder &builder, uint32_t width, uint32_t components) {
  const Type type{weft_plain_type(WEFT_KIND_UINT, width, components)};
  if (!is_valid(builder.shader, type))
    malformed("there is no vector of ", components, " integers of ", width, " bits");
  return type;
}

Value build_literal(WeftBuilder &builder, Op op, Type type, std::span<const Value> parts,
                    uint64_t bits) {
  Shader &shader = builder.shader;
  if (op == Op::variable || op == Op::string)
    malformed("a ", op_info(op).name, " has a building call of its own");
  if (op == Op::constant ? !type.is_scalar() : !shader.is_value_type(type))
    malformed("`", op_info(op).name, "` cannot have this type");
  if (op != Op::composite && !parts.empty())
    malformed("`", op_info(op).name, "` takes no operands");
  if (!std::ranges::all_of(parts, [&](Value it) { return is_constant_or_undef(shader.op(it)); }))
    malformed("a constant's parts must be constants");
  const Value v = op == Op::constant    ? shader.constant(type, bits)
                  : op == Op::composite ? shader.composite(type, parts)
                  : op == Op::null      ? shader.zero(type)
                                        : shader.undef(type);
  builder.check(v);
  return v;
}

} // namespace

const WeftShader *weft_builder_shader(const WeftBuilder *builder) { return &builder->view; }

bool weft_builder_has_failed(const WeftBuilder *builder) { return builder->failure != nullptr; }

void weft_refuse(WeftBuilder *builder, WeftValue instruction, const char *message) {
  builder->call([&] {
    Error error{ErrorKind::unsupported, std::string(text_of(message))};
    if (instruction != 0)
      builder->shader.attach_location(error, builder->value(instruction));
    throw std::move(error);
  });
}

WeftValue weft_build_instruction(WeftBuilder *builder, WeftOp op, WeftTypeId type,
                                 uint32_t operand_count, const WeftValue *operands,
                                 uint64_t attributes) {
  return builder->call([&] {
    const OpInfo &info = builder->shader.info(op_of(op));
    if (info.name.empty())
      malformed("op ", static_cast<uint32_t>(op), " is not known");
    const Type result = builder->type(type);
    const Vec<Value> values = builder->operands(op_of(op), operands, operand_count);
    return info.traits.has(Trait::global)
               ? build_literal(*builder, op_of(op), result, values, attributes).id
               : builder->emit(op_of(op), result, values, {attributes}).id;
  });
}

WeftValue weft_build(WeftBuilder *builder, WeftOp op, uint32_t width, uint32_t components,
                     uint32_t operand_count, const WeftValue *operands, uint64_t attributes) {
  const Type type = builder->call([&] {
    if (!builder->shader.info(op_of(op)).traits.has_any({Trait::alu, Trait::intrinsic}))
      malformed("op ", static_cast<uint32_t>(op), " is neither arithmetic nor an intrinsic");
    return unsigned_type(*builder, width, components);
  });
  return weft_build_instruction(builder, op, type.bits, operand_count, operands, attributes);
}

WeftValue weft_build_constant(WeftBuilder *builder, uint32_t width, uint64_t bits) {
  return builder->call(
      [&] { return builder->shader.constant(unsigned_type(*builder, width, 1), bits).id; });
}

WeftValue weft_build_bits(WeftBuilder *builder, WeftTypeId type, uint64_t bits) {
  return builder->call([&] {
    if (!builder->type(type).is_plain())
      malformed("weft_build_bits() makes only scalars and vectors");
    return builder->shader.splat({type}, bits).id;
  });
}

WeftValue weft_build_float(WeftBuilder *builder, WeftTypeId type, double number) {
  return builder->call([&] {
    if (!builder->type(type).is_float())
      malformed("weft_build_float() makes only floats");
    return builder->b.real({type}, number).id;
  });
}

WeftValue weft_build_string(WeftBuilder *builder, const char *text) {
  return builder->call([&] { return builder->shader.string(text_of(text)).id; });
}

WeftValue weft_build_slot(WeftBuilder *builder, uint32_t slot) {
  return builder->call([&] {
    if (builder->purpose != WeftBuilder::Purpose::descriptor)
      malformed("only a descriptor callback can answer with a slot");
    builder->slot = slot;
    return WeftBuilder::slot_answer;
  });
}

// A descriptor callback may fold only what it has built.
WeftValue weft_fold(WeftBuilder *builder, WeftValue value) {
  return builder->call([&] {
    Shader &shader = builder->shader;
    const Value v = builder->value(value);
    const bool may_replace =
        builder->purpose == WeftBuilder::Purpose::pass || v.id >= builder->first_new_value;
    const Value constant = may_replace ? Folder(shader).fold(v) : Value{};
    if (!constant)
      return v.id;
    builder->remove(v, shader.next(v), constant);
    return constant.id;
  });
}

void weft_set_name(WeftBuilder *builder, WeftValue value, const char *name) {
  builder->call([&] {
    builder->shader.set_name(builder->value(value), builder->shader.add_text(text_of(name)));
  });
}

void weft_set_source_line(WeftBuilder *builder, const char *file, uint32_t line) {
  builder->call([&] {
    SourceLine &current = builder->b.line;
    if (line != 0 && builder->shader.text(current.file) != text_of(file))
      current.file = builder->shader.add_text(text_of(file));
    current.line = line;
  });
}
