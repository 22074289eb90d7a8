// Models explicit addresses in buffers with arrays, and physical ones with pointers.
//
//   x = load_buffer slot, offset    ->    x = bitcast load(&buffer.words[offset >> 2])
//   x = load_global address         ->    x = load(deref_cast address)
//
// A buffer is declared once for each unit in which it is reached: as words, as each 8- or 16-bit
// type, and as the type of each atomic. All these variables have the application's binding.
#include "spirv/write/lowered/slot_map.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/type_layout.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

// An array in a uniform buffer must have rows of 16 bytes, and a length.
constexpr uint32_t row_bytes = 16;
constexpr uint64_t least_uniform_bytes = 65536;

uint32_t log2_of(uint32_t power) { return static_cast<uint32_t>(std::countr_zero(power)); }

Member member_at(Type type, uint32_t offset) {
  Member member{type};
  member.decorations.set(Decoration::offset, offset);
  return member;
}

Type narrower(Type a, Type b) {
  const Type scalar = b.is(Kind::matrix) ? b.column().component() : b.component();
  return (b.is_integer() || b.is_float() || b.is(Kind::matrix)) && scalar.width() < a.width()
             ? scalar
             : a;
}

// SPIR-V gives a buffer's size only as the length of an array, so the last bytes count only if the
// elements are as small as any data of the application's.
Type narrowest_stored_type(const Shader &shader) {
  Vec<Type> rows(shader.context()); // by row of the type table
  const auto inside = [&](Type type) {
    return type.is_in_table() ? rows[type.payload()] : narrower(types::u32, type);
  };
  for (const TypeInfo &info : shader.type_table()) {
    Type narrowest = inside(info.element);
    if (info.kind == Kind::struct_) {
      for (const Member &member : shader.members(Type::make(Kind::struct_, rows.size())))
        narrowest = narrower(narrowest, inside(member.type));
    }
    rows.push_back(narrowest);
  }
  Type narrowest = types::u32;
  for (const Variable &variable : shader.variables()) {
    if (const Type pointer = shader.type(variable.value); pointer.storage() == Storage::storage)
      narrowest = narrower(narrowest, inside(shader.pointee(pointer)));
  }
  for (const Value v : shader.walk()) {
    if (takes_buffer_slot(shader.op(v)) && shader.get(v, attr::storage) == Storage::storage)
      narrowest = narrower(narrowest, accessed_type(shader, v));
  }
  return narrowest;
}

uint32_t largest_uniform_buffer(const Shader &shader) {
  const Sizes sizes(shader);
  uint64_t bytes = least_uniform_bytes;
  for (const Variable &variable : shader.variables()) {
    if (const Type pointer = shader.type(variable.value); pointer.storage() == Storage::uniform)
      bytes = std::max(bytes, sizes.stated_size(shader.without_arrays(shader.pointee(pointer))));
  }
  return static_cast<uint32_t>(round_up(std::min<uint64_t>(bytes, INT32_MAX), row_bytes));
}

class BufferModel {
public:
  BufferModel(Shader &shader, SlotMap &slots)
      : shader_(shader), slots_(slots), b_(shader), blocks_(shader.context()),
        size_unit_(narrowest_stored_type(shader)), uniform_bytes_(largest_uniform_buffer(shader)) {}

  void run(Value &at) {
    for (const Value v : shader_.walk()) {
      at = v;
      b_.before(v);
      const Op op = shader_.op(v);
      if (takes_global_address(op))
        shader_.replace(v, model_global(v));
      else if (takes_buffer_slot(op))
        shader_.replace(v, model_slot_access(v));
      else if (op == Op::buffer_at && shader_.type(shader_.operand(v, 0)).is_scalar())
        shader_.replace(v, model_pointer(v));
    }
  }

private:
  struct Block {
    Storage storage;
    Type unit;
    Type type;
  };

  static DescriptorKind kind_of(Storage storage) {
    return storage == Storage::uniform ? DescriptorKind::uniform_buffer
                                       : DescriptorKind::storage_buffer;
  }

  // The same access through `pointer`, whose pointee has the type that it moves.
  Value access_through(Value v, Value pointer) {
    const Op op = shader_.op(v);
    Value operands[3] = {pointer};
    size_t count = 1;
    for (const Value data : data_of(shader_, v))
      operands[count++] = data;
    const Value result =
        b_.emit(is_atomic(op) ? Op::atomic
                : is_load(op) ? Op::load
                              : Op::store,
                shader_.type(v), std::span(operands, count), pointer_access_attrs(shader_, v));
    return shader_.type(v) ? result : Value{};
  }

  Value model_global(Value v) {
    if (shader_.get(v, attr::storage) != Storage::physical)
      unsupported("SPIR-V cannot reach a descriptor's buffer by its address");
    const Value address = b_.bitcast(shader_.operand(v, 0), types::address);
    const Type pointer = shader_.pointer_to(accessed_type(shader_, v), Storage::physical);
    return access_through(v, b_.emit(Op::deref_cast, pointer, {address}));
  }

  // The buffer whose descriptor is at the offset that `v` has in place of a slot.
  Value heap_buffer(Value v, Type pointer) {
    const bool non_uniform = shader_.get(v, attr::non_uniform);
    const Kind kind =
        pointer.storage() == Storage::uniform ? Kind::uniform_descriptor : Kind::storage_descriptor;
    const Value descriptor =
        heap_descriptor(b_, Type::make(kind), shader_.operand(v, 0), non_uniform);
    const Set<Access> access =
        shader_.op(v) == Op::buffer_size ? Set<Access>() : shader_.get(v, attr::access);
    const Value buffer =
        b_.emit(Op::deref_buffer, shader_.pointer_to({}, pointer.storage()), {descriptor},
                attr::non_uniform(non_uniform) | attr::access(access & ordering_access));
    return pointer == shader_.type(buffer) ? buffer : b_.emit(Op::deref_cast, pointer, {buffer});
  }

  // What still needs a pointer, such as the load of a cooperative matrix, gets the block's own
  // type.
  Value model_pointer(Value v) {
    const Type pointer = shader_.type(v);
    const Value slot = shader_.operand(v, 0);
    if (shader_.get(v, attr::in_heap))
      return heap_buffer(v, pointer);
    const Vec<SlotRange *> ranges =
        slots_.candidates(kind_of(pointer.storage()), slot, [](const SlotRange &) { return true; });
    if (ranges.size() != 1)
      unsupported("SPIR-V cannot give a pointer to a slot that may lie in several bindings");
    SlotRange &range = *ranges[0];
    range.is_read = range.may_alias = true;
    range.is_written |= range.uses.has_any({Use::write, Use::atomic});
    return slots_.descriptor(b_, range, shader_.pointee(pointer),
                             with_u32(b_, Op::isub, slot, range.first_slot),
                             shader_.get(v, attr::non_uniform));
  }

  Value model_slot_access(Value v) {
    const Op op = shader_.op(v);
    const Storage storage = shader_.get(v, attr::storage);
    // SPIR-V cannot ask for a uniform buffer's size. What lies between the real size and the
    // declared one is left to the driver's own robustness.
    if (op == Op::buffer_size && storage == Storage::uniform)
      return shader_.constant(shader_.type(v), uniform_bytes_);
    if (shader_.get(v, attr::in_heap))
      return access_buffer(
          v, [&](Type block) { return heap_buffer(v, shader_.pointer_to(block, storage)); });
    return slots_
        .dispatch(
            b_, kind_of(storage), shader_.operand(v, 0), [](const SlotRange &) { return true; },
            [&](SlotRange &range, Value element) {
              slots_.record_access(range, v);
              return Replacement{access_buffer(v, [&](Type block) {
                return slots_.descriptor(b_, range, block, element,
                                         shader_.get(v, attr::non_uniform));
              })};
            })
        .result;
  }

  // `buffer_as` gives a pointer to the buffer, as a block of the given type.
  //
  // Where hardware moves only words, its driver rounds a buffer's size up to them. Another driver
  // does not, so a word that passes the end is reached in its parts.
  template <class BufferAs> Value access_buffer(Value v, BufferAs buffer_as) {
    const Storage storage = shader_.get(v, attr::storage);
    const auto array_of = [&](Type unit) {
      return b_.member(buffer_as(block_of(storage, unit)), 0);
    };
    const Type unit = unit_of(v);
    const Value array = array_of(unit);
    if (storage != Storage::storage || size_unit_.width() == 32 || shader_.type(v) != types::u32 ||
        !shader_.get(v, attr::may_overrun))
      return access_units(v, array, unit);
    const Value index = with_u32(b_, Op::ushr, shader_.operand(v, 1), 2);
    const Value is_whole = b_.alu(Op::ult, {index, length_of(v, array)});
    const Value whole = emit_if(b_, is_whole, unit, [&] { return access_units(v, array, unit); });
    const Value parts = emit_if(b_, b_.alu(Op::bnot, {is_whole}), unit, [&] {
      return access_parts(v, array_of(size_unit_.with_kind(Kind::uint)), index);
    });
    return b_.alu(Op::ior, {whole, parts});
  }

  // A load, or an atomic `and` or `or` that changes only what is its invocation's own to write.
  Value access_parts(Value v, Value array, Value word_index) {
    const uint32_t width = size_unit_.width();
    const Attrs attrs = attr::non_uniform(shader_.get(v, attr::non_uniform));
    Value word = b_.u32(0);
    for (uint32_t i = 0; i < 32 / width; ++i) {
      const Value index = with_u32(b_, Op::iadd, with_u32(b_, Op::imul, word_index, 32 / width), i);
      const Value pointer = b_.element(array, index);
      const Value old = b_.emit(Op::u2u, types::u32, {b_.load(pointer, attrs)});
      word = b_.alu(Op::ior, {word, with_u32(b_, Op::shl, old, i * width)});
      if (!is_atomic(shader_.op(v)))
        continue;
      const Value part =
          with_u32(b_, Op::iand, with_u32(b_, Op::ushr, data_of(shader_, v)[0], i * width),
                   (1U << width) - 1);
      const Value updated =
          b_.alu(shader_.get(v, attr::atomic) == Atomic::and_ ? Op::iand : Op::ior, {old, part});
      emit_if(b_, b_.alu(Op::ine, {updated, old}), {}, [&] {
        b_.store(pointer, b_.emit(Op::u2u, types::u32.with_width(width), {updated}), attrs);
        return Value{};
      });
    }
    return word;
  }

  Value length_of(Value v, Value array) {
    return b_.emit(Op::array_length, types::u32, {array},
                   attr::non_uniform(shader_.get(v, attr::non_uniform)));
  }

  Type unit_of(Value v) const {
    if (shader_.op(v) == Op::buffer_size)
      return size_unit_;
    const Type type = accessed_type(shader_, v);
    return is_atomic(shader_.op(v)) ? type : type.width() < 32 ? type.component() : types::u32;
  }

  // A storage buffer is a runtime array of units. Each row of a uniform buffer holds as many
  // vectors of four units as fit.
  Type block_of(Storage storage, Type unit) {
    for (const Block &block : blocks_) {
      if (block.storage == storage && block.unit == unit)
        return block.type;
    }
    Type array = shader_.array_of(unit, 0, component_bytes(unit) * unit.components());
    if (storage == Storage::uniform) {
      Vec<Member> vectors(shader_.context());
      for (uint32_t offset = 0; offset < row_bytes; offset += 4 * component_bytes(unit))
        vectors.push_back(member_at(unit.vector(4), offset));
      array = shader_.array_of(shader_.add_struct(vectors), uniform_bytes_ / row_bytes, row_bytes);
    }
    const Member contents[] = {member_at(array, 0)};
    blocks_.push_back({storage, unit, shader_.add_struct(contents, true)});
    return blocks_.back().type;
  }

  Value access_units(Value v, Value array, Type unit) {
    const uint32_t shift = log2_of(component_bytes(unit) * unit.components());
    if (shader_.op(v) == Op::buffer_size)
      return b_.bitcast(with_u32(b_, Op::shl, length_of(v, array), shift), shader_.type(v));
    const Value first = with_u32(b_, Op::ushr, shader_.operand(v, 1), shift);
    if (is_atomic(shader_.op(v)))
      return access_through(v, b_.element(array, first));

    const Type type = accessed_type(shader_, v);
    if (shader_.type(array).storage() == Storage::uniform && loads_whole_row(shader_, v)) {
      const Value row = b_.element(array, with_u32(b_, Op::ushr, first, 2));
      return b_.bitcast(b_.load(b_.member(row, 0), pointer_access_attrs(shader_, v)), type);
    }
    // A 64-bit number is two words.
    const Type parts = unit.vector(type.width() / unit.width());
    const Attrs attrs = pointer_access_attrs(shader_, v);
    return access_by_parts(b_, v, parts, [&](uint32_t i, uint32_t part, Value stored) {
      const Value index = with_u32(b_, Op::iadd, first, i * parts.components() + part);
      if (!stored)
        return load_unit(array, index, unit, attrs);
      b_.store(b_.element(array, index), stored, attrs);
      return Value{};
    });
  }

  Value load_unit(Value array, Value index, Type unit, Attrs attrs) {
    if (shader_.type(array).storage() == Storage::storage)
      return b_.load(b_.element(array, index), attrs);
    const uint32_t units = row_bytes / component_bytes(unit);
    const Value row = b_.element(array, with_u32(b_, Op::ushr, index, log2_of(units)));
    const Value component = with_u32(b_, Op::iand, index, 3);
    const auto load_from = [&](uint32_t vector) {
      return b_.load(b_.element(b_.member(row, vector), component), attrs);
    };
    if (const std::optional<uint64_t> known = shader_.constant_bits(index))
      return load_from(static_cast<uint32_t>(*known % units / 4));
    // A member cannot be chosen at run time, so each is loaded.
    Value result = load_from(0);
    for (uint32_t vector = 1; vector < units / 4; ++vector) {
      const Value chosen =
          with_u32(b_, Op::ieq, with_u32(b_, Op::iand, index, units - 4), 4 * vector);
      result = b_.select(chosen, load_from(vector), result);
    }
    return result;
  }

  Shader &shader_;
  SlotMap &slots_;
  Builder b_;
  Vec<Block> blocks_;
  Type size_unit_;
  uint32_t uniform_bytes_;
};

} // namespace

void model_buffers(Shader &shader, SlotMap &slots) {
  with_error_location(shader, [&](Value &at) { BufferModel(shader, slots).run(at); });
}

} // namespace weft::spirv::write
