// Turns ids into values, and brings a value into scope where SPIR-V uses it after its construct.
#include "ir/text/type_name.h"
#include "spirv/read/reader.h"

#include <weft/hash_table.h>

namespace weft::spirv {

Id &IdTable::find_sparse(uint32_t id) {
  if (id >= bound_)
    malformed("id ", id, " is not below the header's bound of ", bound_);
  // Each id takes up at least a word of the module, so the table never has to grow.
  sparse_.reserve(module_words_);
  return sparse_[id];
}

void Reader::refuse_id(uint32_t id, const char *what) {
  if (ids_[id].kind == IdKind::undefined)
    malformed("id ", id, " is used before it is defined, as ", what);
  if (ids_[id].kind == IdKind::deferred)
    unsupported("id ", id, " depends on a cooperative matrix, and so is not ", what);
  malformed("id ", id, " is not ", what);
}

void Reader::refuse_type(const char *what, Type found, Type wanted) const {
  malformed(what, " has type ", type_name(shader_, found), ", not ", type_name(shader_, wanted));
}

bool Reader::is_descriptor(Type type) const {
  type = shader_.without_arrays(type);
  return type.is_image() || type.is(Kind::sampler) || type.is(Kind::acceleration_structure);
}

Type Reader::value_type(Type declared) {
  if (shader_.is_value_type(declared))
    return declared;
  if (!is_descriptor(declared))
    malformed("no value can have the type ", type_name(shader_, declared));
  const bool in_tile = declared.is_image() && declared.image().dim == Dim::tile_image;
  return shader_.pointer_to(declared, in_tile ? Storage::tile_image : Storage::descriptor);
}

void Reader::define_declared(Value v) {
  const Type declared = result_type();
  if (shader_.type(v) == declared)
    return define_value(v);
  if (shader_.type(v) != value_type(declared))
    return define_value(retype(v, declared, "the result"));
  define(IdKind::descriptor, v.id);
  decorate_value(v);
}

// Producers mix up signed and unsigned integers, and aggregates that differ only in layout.
Value Reader::retype(Value v, Type wanted, const char *what) {
  const Type found = shader_.type(v);
  if (function_ != nullptr && wanted.is_integer() && found.is_integer() &&
      found.with_kind(wanted.kind()) == wanted)
    return builder_.bitcast(v, wanted);
  if (function_ != nullptr && wanted.is_in_table() && found.kind() == wanted.kind() &&
      shader_.is_value_type(wanted))
    return emit(Op::copy_logical, wanted, {v});
  refuse_type(what, found, wanted);
}

Value Reader::held_value(const Id &entry) {
  const Value v{entry.data};
  if (region_open_[entry.region])
    return v;
  if (entry.region < function_region_)
    malformed("an id of another function is used");
  return bring_into_scope(v);
}

Value Reader::indirect_value(uint32_t id) {
  Id &entry = ids_[id];
  switch (entry.kind) {
  case IdKind::global:
    make_variable(entry);
    return value(id);
  case IdKind::value:
  case IdKind::descriptor:
    return held_value(entry);
  case IdKind::deref: {
    const Value deref = held_value(entry);
    const Storage storage = shader_.type(deref).storage();
    return storage == Storage::physical ? builder_.emit(Op::address_of, types::address, {deref})
                                        : cast(deref, types::none, storage);
  }
  case IdKind::deferred:
    return make_deferred(id);
  case IdKind::sampled_image:
    malformed("the result of OpSampledImage can go only to an image instruction");
  case IdKind::texel_pointer:
    malformed("a texel pointer can go only to an atomic");
  default:
    refuse_id(id, "a value");
  }
}

Value Reader::value_as(uint32_t id, Type wanted) {
  const Value v = value(id);
  const Type found = shader_.type(v);
  if (found == wanted)
    return v;
  if (ids_[id].kind == IdKind::descriptor && shader_.pointee(found).is(Kind::sampled_image) &&
      found.with_kind(Kind::image) == wanted)
    return builder_.emit(Op::deref_image, wanted, {v});
  return retype(v, wanted, "a value");
}

// A pointer or a descriptor is rebuilt at its use, so that its variable stays in sight.
Value Reader::bring_into_scope(Value v) {
  Vec<Value> chain(context_);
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
    const Value operands[] = {v, count > 1 ? reload(shader_.operand(link, 1)) : Value{}};
    v = builder_.emit(shader_.op(link), shader_.type(link), std::span(operands, count),
                      shader_.attrs(link));
  }
  return v;
}

// Any other value travels in a local, which promote_locals() makes a result of its construct.
Value Reader::reload(Value v) {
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

uint64_t Reader::constant(uint32_t id) {
  const Value v{expect(id, IdKind::value, "an integer constant").data};
  if (shader_.op(v) != Op::constant || !shader_.type(v).is_integer())
    refuse_id(id, "an integer constant");
  return shader_.attrs(v).bits;
}

uint32_t Reader::constant32(uint32_t id) {
  const uint64_t bits = constant(id);
  if (bits > UINT32_MAX)
    malformed("the constant ", bits, " does not fit in 32 bits");
  return static_cast<uint32_t>(bits);
}

std::span<Value> Reader::gather(uint32_t first) {
  const std::span<const uint32_t> ids = words_from(first);
  gathered_.clear();
  Value *const values = gathered_.extend(ids.size());
  for (size_t i = 0; i < ids.size(); ++i)
    values[i] = value(ids[i]);
  return {values, ids.size()};
}

void Reader::emit_result(Op op, uint32_t first, Attrs attrs) {
  const std::span<Value> operands = gather(first);
  if (result_ == &no_result_) {
    emit(op, types::none, operands, attrs);
    return;
  }
  const Type type = result_type();
  if (type.is_plain()) [[likely]]
    return define_value(emit(op, type, operands, attrs));
  if (type.is(Kind::cooperative_matrix)) {
    attrs |= decorated_attrs(Op::cmat_apply) | attr::operation(op);
    return define_value(emit(Op::cmat_apply, type, operands, attrs));
  }
  define_declared(emit(op, value_type(type), operands, attrs));
}

void Reader::read_direct() {
  if (has_single_vectors_ && (op_ == Op::extract_dynamic || op_ == Op::insert_dynamic) &&
      shader_.type(operand(0)).is_scalar()) [[unlikely]]
    return define_declared(operand(op_ == Op::insert_dynamic ? 1 : 0));
  emit_result(op_, 0);
}

void Reader::read_swapped() {
  const Value left = operand(0);
  define_value(emit(op_, result_type(), {operand(1), left}));
}

} // namespace weft::spirv
