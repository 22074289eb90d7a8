// Resolves ids to values, and brings a value into scope where SPIR-V uses it after its construct.
#include "spirv/read/values.h"

#include <weft/op_properties.h>

namespace weft::spirv {

Value ValueTable::value_in_scope(const Id &entry) {
  const Value v{entry.data};
  if (regions_.is_open(entry.region))
    return v;
  if (entry.region < regions_.function_region())
    malformed("an id of another function is used");
  return bring_into_scope(v);
}

Value ValueTable::resolve_value(uint32_t id) {
  Id &entry = ids_[id];
  switch (entry.kind) {
  case IdKind::unused_variable:
    variables_.make(entry);
    return value(id);
  case IdKind::value:
  case IdKind::descriptor:
    return value_in_scope(entry);
  case IdKind::deref: {
    const Value deref = value_in_scope(entry);
    const Storage storage = shader_.type(deref).storage();
    return storage == Storage::physical ? builder_.emit(Op::address_of, types::address, {deref})
                                        : emitter_.cast_pointer(deref, types::none, storage);
  }
  case IdKind::wrapped_variable:
    if (!regions_.in_function())
      ids_.refuse(id, "a constant");
    return builder_.member({entry.data}, 0);
  case IdKind::deferred_constant:
    return resolve_deferred_constant(entry);
  case IdKind::sampled_image:
    malformed("the result of OpSampledImage can go only to an image instruction");
  case IdKind::texel_pointer:
    malformed("a texel pointer can go only to an atomic");
  default:
    ids_.refuse(id, "a value");
  }
}

Value ValueTable::resolve_deferred_constant(const Id &entry) {
  if (!regions_.in_function())
    unsupported(
        "a constant that depends on a cooperative matrix is supported only inside a function");
  // The instruction that uses the constant may be in the middle of gather().
  Vec<Value> user_operands = std::exchange(gathered_, Vec<Value>(shader_.context()));
  const Value v = deferred_.emit_deferred_constant(entry);
  gathered_ = std::move(user_operands);
  return v;
}

Value ValueTable::resolve_pointer(uint32_t id, Type pointee) {
  Id &entry = ids_[id];
  if (entry.kind == IdKind::unused_variable)
    variables_.make(entry);
  if (entry.kind == IdKind::wrapped_variable)
    return value(id);
  if (entry.kind != IdKind::value && entry.kind != IdKind::deref) {
    value(id); // gives a better message for most other kinds
    ids_.refuse(id, "a pointer");
  }
  const Value v = value_in_scope(entry);
  const Type found = shader_.type(v);
  if (!found.is_pointer() && found != types::address)
    ids_.refuse(id, "a pointer");
  const Id &declared = ids_.declared_type(id);
  if (ids_.defining_opcode(declared) == spv::OpTypePointer) {
    if (found != types::address)
      return v;
    pointee = ids_.type(ids_.word_of(declared, 3));
  }
  if (found == types::address)
    return emitter_.cast_pointer(v, pointee, Storage::physical);
  return pointee ? emitter_.cast_pointer(v, pointee, found.storage()) : v;
}

Value ValueTable::value_as(uint32_t id, Type wanted) {
  const Value v = value(id);
  const Type found = shader_.type(v);
  if (found == wanted)
    return v;
  if (ids_[id].kind == IdKind::descriptor && shader_.pointee(found).is(Kind::sampled_image) &&
      found.with_kind(Kind::image) == wanted)
    return builder_.emit(Op::deref_image, wanted, {v});
  return convert_mismatch(v, wanted, "a value");
}

Vec<Value> &ValueTable::gather(std::span<const uint32_t> ids) {
  gathered_.clear();
  Value *const values = gathered_.extend(ids.size());
  for (size_t i = 0; i < ids.size(); ++i)
    values[i] = value(ids[i]);
  return gathered_;
}

Value ValueTable::expand_descriptor_array(Value descriptors) {
  const Type array = shader_.pointee(shader_.type(descriptors));
  const Type stored = stored_type(shader_, array);
  if (stored == array || !stored.is(Kind::array))
    return descriptors;
  Vec<Value> elements(shader_.context());
  for (uint32_t i = 0, count = checked_child_count(shader_, stored); i < count; ++i)
    elements.push_back(builder_.child(descriptors, i));
  return emitter_.emit(Op::construct, stored, elements);
}

// For a value whose region has closed. A pointer or a descriptor is rebuilt at its use, so that
// each access still has a chain of derefs back to its variable.
Value ValueTable::bring_into_scope(Value v) {
  Vec<Value> chain(shader_.context());
  while (shader_.is(v, Trait::deref) || shader_.op(v) == Op::acceleration_structure_at ||
         (shader_.op(v) == Op::load && shader_.type(v).is(Kind::acceleration_structure) &&
          shader_.type(shader_.operand(v, 0)).storage() == Storage::descriptor)) {
    chain.push_back(v);
    v = shader_.operand(v, 0);
  }
  v = reload(v);
  while (!chain.empty()) {
    const Value link = chain.pop_back();
    const uint32_t count = shader_.operands(link).size();
    Value operands[3] = {v};
    for (uint32_t i = 1; i < count; ++i)
      operands[i] = reload(shader_.operand(link, i));
    v = builder_.emit(shader_.op(link), shader_.type(link), std::span(operands, count),
                      shader_.attrs(link));
  }
  return v;
}

// Any other value is spilled to a local, which promote_locals() makes a result of its construct.
Value ValueTable::reload(Value v) {
  if (shader_.is(v, Trait::global) || shader_.op(v) == Op::param)
    return v;
  if (v.id >= spills_.size())
    spills_.resize_zeroed(shader_.value_bound());
  if (!spills_[v.id]) {
    spills_[v.id] = shader_.add_variable(shader_.type(v), Storage::function);
    Builder at_definition(shader_);
    at_definition.after(v);
    at_definition.store(spills_[v.id], v);
  }
  return builder_.load(spills_[v.id]);
}

// Producers mix up signed and unsigned integers, booleans and integers, and aggregates that differ
// only in layout.
Value ValueTable::convert_mismatch(Value v, Type wanted, const char *what) {
  const Type found = shader_.type(v);
  if (regions_.in_function() && wanted.is_integer() && found.is_integer() &&
      found.with_kind(wanted.kind()) == wanted)
    return builder_.bitcast(v, wanted);
  if (regions_.in_function() && found.is_plain() && found.components() == wanted.components()) {
    if (found.is_integer() && wanted.is_bool())
      return builder_.alu(Op::ine, {v, shader_.zero(found)});
    if (found.is_bool() && wanted.is_integer())
      return builder_.select(v, builder_.integer(wanted, 1), shader_.zero(wanted));
  }
  if (regions_.in_function() && wanted.is_in_table() && found.kind() == wanted.kind() &&
      shader_.is_value_type(wanted))
    return emitter_.emit(Op::copy_logical, wanted, {v});
  refuse_type(shader_, what, found, wanted);
}

void ValueTable::define_declared(Value v) {
  const Type declared = result_type();
  if (shader_.type(v) == declared)
    return define_value(v);
  if (shader_.type(v) != value_type(shader_, declared))
    return define_value(convert_mismatch(v, declared, "the result"));
  define(IdKind::descriptor, v.id);
  decorate(v);
}

void ValueTable::define_pair(Value first, Value second) {
  define_value(emitter_.emit(Op::construct, result_type(), {first, second}));
}

// Gives `v` the result's name, and if it is a pointer, the result's annotations.
void ValueTable::decorate(Value v) {
  decorations_.name_value(*inst_.result, v);
  const Type type = shader_.type(v);
  if (!decorations_.has_pointer_annotations() || (type.is_plain() && type != types::address))
    return;
  if (inst_.result->non_uniform)
    annotations_.mark_non_uniform(v);
  if (decorations_.find(*inst_.result, spv::DecorationCoherent))
    annotations_.add_access(v, Access::coherent);
  if (decorations_.find(*inst_.result, spv::DecorationVolatile))
    annotations_.add_access(v, Access::volatile_);
}

void ValueTable::emit_result(Op op, std::span<const uint32_t> operand_ids, Attrs attrs) {
  const std::span<Value> operands = gather(operand_ids);
  if (!inst_.info->has_result()) {
    emitter_.emit(op, types::none, operands, attrs);
    return;
  }
  const Type type = result_type();
  if (type.is_plain()) [[likely]]
    return define_value(emitter_.emit(op, type, operands, attrs));
  if (type.is(Kind::cooperative_matrix) && !is_in(op, OpFamily::cmat)) {
    attrs |= emitter_.result_attributes(Op::cmat_apply) | attr::operation(op);
    return define_value(emitter_.emit(Op::cmat_apply, type, operands, attrs));
  }
  define_declared(emitter_.emit(op, value_type(shader_, type), operands, attrs));
}

} // namespace weft::spirv
