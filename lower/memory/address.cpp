// Packs addresses into values, and emits explicit loads, stores and atomics.
#include "lower/memory/address.h"

#include <weft/pointers.h>

#include <algorithm>

namespace weft {

namespace {

uint32_t common_alignment(uint32_t alignment, uint64_t step) {
  return uint32_t{1} << std::countr_zero(alignment | step);
}

Value buffer_size(Builder &b, const Address &address) {
  if (address.form == AddressForm::bounded)
    return b.extract(address.buffer, 2);
  return b.emit(Op::buffer_size, types::u32, {address.buffer},
                attr::storage(address.storage) | attr::non_uniform(address.non_uniform) |
                    attr::in_heap(address.in_heap));
}

// Booleans and addresses lie in memory as integers.
Type stored_type(Type type) {
  return type.is_bool()           ? types::u32.vector(type.components())
         : type == types::address ? types::u64
                                  : type;
}

Value to_memory(Builder &b, Value v) {
  const Type type = b.shader().type(v);
  const Type stored = stored_type(type);
  if (!type.is_bool())
    return b.bitcast(v, stored);
  const Value one = b.integer(stored, 1);
  return b.select(v, one, b.integer(stored, 0));
}

Value from_memory(Builder &b, Value v, Type type) {
  return type.is_bool() ? b.alu(Op::ine, {v, b.integer(stored_type(type), 0)}) : b.bitcast(v, type);
}

// What a load, a store or an atomic through a pointer becomes for one form of address.
Op addressed_op(Op op, AddressForm form) {
  const auto choose = [op](Op load, Op store, Op atomic) {
    return op == Op::load ? load : op == Op::store ? store : atomic;
  };
  if (form == AddressForm::slot)
    return choose(Op::load_buffer, Op::store_buffer, Op::atomic_buffer);
  if (form == AddressForm::offset)
    return choose(Op::load_at, Op::store_at, Op::atomic_at);
  return choose(Op::load_global, Op::store_global, Op::atomic_global);
}

class Accessor {
public:
  Accessor(Builder &b, Value access, BoundsChecks checks)
      : b_(b), op_(b.shader().op(access)), attrs_(b.shader().attrs(access)), checks_(checks) {}

  // One instruction, on a `type` in memory. A load has no data, and a store no result.
  Value emit(const Address &address, Type type, Type result, ValueList data) {
    const Value offset = address.offset.value(b_, address.offset_type());
    const auto access = [&] { return unchecked(address, offset, type, result, data); };
    if (!checks_.are_on ||
        (address.form != AddressForm::slot && address.form != AddressForm::bounded))
      return access();
    const uint32_t bytes = type.components() * component_bytes(type);
    const Value end = b_.alu(Op::usub_sat, {buffer_size(b_, address), b_.u32(bytes - 1)});
    const Value inside = b_.alu(Op::ult, {offset, end});
    if (op_ != Op::load || address.form != AddressForm::slot || bytes > checks_.readable_bytes ||
        (attrs_.get(attr::access) | address.access).has(Access::volatile_))
      return emit_if(b_, inside, result, access);
    // A load that would be outside reads the start instead, and its result is not used.
    const Value loaded =
        unchecked(address, b_.select(inside, offset, b_.u32(0)), type, result, data);
    b_.shader().set(loaded, attr::may_overrun, true);
    return b_.select(inside, loaded, b_.shader().zero(result));
  }

private:
  Value unchecked(const Address &address, Value offset, Type type, Type result, ValueList data) {
    Value operands[4];
    size_t count = 0;
    Attrs attrs = attributes(address, type);
    if (address.form == AddressForm::slot) {
      operands[count++] = address.buffer;
      attrs |= attr::non_uniform(address.non_uniform) | attr::in_heap(address.in_heap);
    } else if (address.form == AddressForm::bounded) {
      const Value base = b_.bitcast(b_.leading(address.buffer, 2), types::u64);
      offset = b_.alu(Op::iadd, {base, b_.emit(Op::u2u, types::u64, {offset})});
    }
    operands[count++] = offset;
    for (const Value v : data)
      operands[count++] = v;
    return b_.emit(addressed_op(op_, address.form), result, std::span(operands, count), attrs);
  }

  Attrs attributes(const Address &address, Type type) const {
    Attrs attrs = attrs_ | attr::storage(address.storage) | attr::relaxed(address.relaxed) |
                  attr::access(declared_access(address));
    attrs.set(attr::non_uniform, false); // the address says that
    if (op_ == Op::atomic)
      return attrs;
    const uint32_t known = std::max(common_alignment(address.alignment, address.offset.constant),
                                    component_bytes(type));
    const uint32_t stated = address.layout.component_stride == 0 ? attrs.get(attr::align) : 0;
    attrs.set(attr::align, std::max(stated, static_cast<uint32_t>(std::bit_width(known))));
    return attrs;
  }

  // Scratch and shared memory are written to initialize them, and shared blocks lie over one
  // another, so nothing holds there of a declaration but what restricts a compiler.
  Set<Access> declared_access(const Address &address) const {
    if (address.storage == Storage::function || address.storage == Storage::workgroup)
      return address.access & ordering_access;
    if (op_ == Op::atomic)
      return address.access.without({Access::readonly, Access::writeonly});
    return address.access.without(op_ == Op::load ? Access::writeonly : Access::readonly);
  }

  Builder &b_;
  Op op_;
  Attrs attrs_;
  BoundsChecks checks_;
};

} // namespace

void Address::advance(Builder &b, Value index, uint64_t stride) {
  if (!b.shader().constant_bits(index))
    alignment = common_alignment(alignment, stride);
  offset.add(b, offset_type(), index, stride);
}

Type packed_type(AddressForm form) {
  return form == AddressForm::global    ? types::u64
         : form == AddressForm::bounded ? types::u32.vector(4)
         : form == AddressForm::slot    ? types::u32.vector(2)
                                        : types::u32;
}

Value pack(Builder &b, const Address &address) {
  const Value offset = address.offset.value(b, address.offset_type());
  if (address.form == AddressForm::slot)
    return b.vector({b.bitcast(address.buffer, types::u32), offset});
  if (address.form == AddressForm::bounded)
    return b.insert(b.bitcast(address.buffer, types::u32.vector(4)), 3, offset);
  return offset;
}

void unpack(Builder &b, Value packed, Address &address) {
  address.alignment = 1;
  address.non_uniform = true;
  address.buffer = address.form == AddressForm::slot ? b.extract(packed, 0) : packed;
  address.offset = {b.extract(packed, packed_type(address.form).components() - 1)};
}

Value emit_access(Builder &b, Value access, const Address &address, BoundsChecks checks) {
  const Shader &shader = b.shader();
  const Operands operands = shader.operands(access);
  const Type pointee = shader.pointee(shader.type(operands[0]));
  const Type type = stored_type(pointee);
  const bool loads = shader.op(access) == Op::load;
  Value data[2];
  const uint32_t data_count = operands.size() - 1;
  for (uint32_t i = 0; i < data_count; ++i)
    data[i] = to_memory(b, operands[i + 1]);

  Accessor accessor(b, access, checks);
  if (address.layout.component_stride == 0 || type.is_scalar()) {
    const Value result = accessor.emit(address, type, loads ? type : shader.type(access),
                                       std::span(data, data_count));
    return loads ? from_memory(b, result, pointee) : shader.type(access) ? result : Value{};
  }
  // A column of a row-major matrix, so at most four floats.
  Value components[4];
  Address part = address;
  for (uint32_t i = 0; i < type.components(); ++i) {
    if (loads)
      components[i] = accessor.emit(part, type.component(), type.component(), {});
    else
      accessor.emit(part, type.component(), {}, {b.extract(data[0], i)});
    part.offset.constant += address.layout.component_stride;
  }
  return loads ? b.vector(std::span(components, type.components())) : Value{};
}

Value bytes_left(Builder &b, const Address &address) {
  return b.alu(Op::usub_sat, {b.bitcast(buffer_size(b, address), types::u32),
                              address.offset.value(b, types::u32)});
}

} // namespace weft
