// Models the memory that is reached by an offset alone, as arrays of words.
//
//   x: f32 = load_at offset storage=workgroup    ->    x = bitcast load(&shared[offset >> 2])
//
// SPIR-V lets no two variables lie over one another in these memories without a further feature. So
// a value that is narrower than a word is shifted and masked. Other invocations may be using the
// rest of a shared word, and then only atomics touch it. An atomic that is not on a whole integer
// word becomes a loop of compare-and-exchange. Shared words have 64 bits if an atomic does. Each
// payload is an array of its own, since an instruction hands it on whole.
#include "spirv/write/lowered/lowered.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/type_layout.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

// The bits of a scalar, in the low end of a `word`. A narrow float goes through a vector, since the
// integer of its width may not be available.
Value to_bits(Builder &b, Value scalar, Type word) {
  const Type type = b.shader().type(scalar);
  if (type.width() >= 32)
    return b.convert(b.bitcast(scalar, types::u32.with_width(type.width())), word);
  if (type.is_integer())
    return b.emit(Op::u2u, word, {scalar});
  const Value zero = b.shader().zero(type);
  const Value parts[] = {scalar, zero, zero, zero};
  return b.convert(b.bitcast(b.vector(std::span(parts, 32 / type.width())), types::u32), word);
}

Value from_bits(Builder &b, Value bits, Type type) {
  const Value low = b.convert(bits, type.width() == 64 ? types::u64 : types::u32);
  if (type.width() >= 32)
    return b.bitcast(low, type);
  if (type.is_integer())
    return b.emit(type.is(Kind::sint) ? Op::s2s : Op::u2u, type, {low});
  return b.extract(b.bitcast(low, type.vector(32 / type.width())), 0);
}

// What an atomic leaves in memory that held `old`.
Value atomic_result(Builder &b, Atomic atomic, Value old, Operands data) {
  constexpr std::pair<Atomic, Op> operations[] = {
      {Atomic::add, Op::iadd},  {Atomic::sub, Op::isub},  {Atomic::smin, Op::smin},
      {Atomic::umin, Op::umin}, {Atomic::smax, Op::smax}, {Atomic::umax, Op::umax},
      {Atomic::and_, Op::iand}, {Atomic::or_, Op::ior},   {Atomic::xor_, Op::ixor},
      {Atomic::fadd, Op::fadd}, {Atomic::fmin, Op::nmin}, {Atomic::fmax, Op::nmax}};
  const Value operand = b.bitcast(data[0], b.shader().type(old));
  if (atomic == Atomic::compare_exchange)
    return b.select(b.alu(Op::ieq, {old, data[1]}), operand, old);
  const auto *const row = std::ranges::find(operations, atomic, &std::pair<Atomic, Op>::first);
  return row != std::end(operations) ? b.alu(row->second, {old, operand}) : operand;
}

// Where a scalar that is no wider than a word lies.
struct Bits {
  Value pointer; // to its word
  Value shift;   // none if it fills the word
  Type type;
};

class WordMemory {
public:
  // `words` is a variable that is an array of them, or a block that starts with one. The array may
  // have them in rows of four.
  WordMemory(Builder &b, Value words, Type word, uint32_t start = 0)
      : b_(b), shader_(b.shader()), words_(words), word_(word), start_(start) {}

  Value model(Value v) {
    const Value offset = with_u32(b_, Op::isub, shader_.operand(v, 0), start_);
    const Type type = accessed_type(shader_, v);
    attrs_ = pointer_access_attrs(shader_, v);
    if (is_atomic(shader_.op(v)))
      return type.is_vector() ? model_vector_atomic(v, offset)
                              : model_atomic(v, locate(offset, type));

    if (has_rows() && loads_whole_row(shader_, v))
      return b_.bitcast(b_.load(row_at(offset), word_attrs()), type);

    const Type scalar = type.component();
    const Type parts = scalar.width() > word_.width() ? types::u32.vector(2) : scalar;
    return access_by_parts(b_, v, parts, [&](uint32_t i, uint32_t part, Value stored) {
      const Value at = with_u32(b_, Op::iadd, offset, i * component_bytes(scalar) + 4 * part);
      const Bits bits = locate(at, parts.component());
      if (!stored)
        return load(bits);
      store(bits, stored);
      return Value{};
    });
  }

private:
  bool is_shared() const {
    return Set<Storage>(Storage::workgroup, Storage::task_payload)
        .has(shader_.type(words_).storage());
  }

  bool is_block() const { return shader_.pointee(shader_.type(words_)).is(Kind::struct_); }
  bool has_rows() const {
    return is_block() &&
           shader_.without_arrays(shader_.child_type(shader_.pointee(shader_.type(words_)), 0))
               .is_vector();
  }

  Value array() { return is_block() ? b_.member(words_, 0) : words_; }
  Value row_at(Value offset) {
    const Value rows = array();
    return b_.element(rows, with_u32(b_, Op::ushr, offset, 4));
  }

  Bits locate(Value offset, Type type) {
    const Value words = has_rows() ? row_at(offset) : array();
    const Value index = with_u32(b_, Op::ushr, offset, word_ == types::u64 ? 3 : 2);
    const Value pointer = b_.element(words, has_rows() ? with_u32(b_, Op::iand, index, 3) : index);
    if (type.width() == word_.width())
      return {pointer, {}, type};
    const Value byte = with_u32(b_, Op::iand, offset, component_bytes(word_) - 1);
    return {pointer, with_u32(b_, Op::shl, byte, 3), type};
  }

  Value take(const Bits &bits, Value word) {
    return from_bits(b_, bits.shift ? b_.alu(Op::ushr, {word, bits.shift}) : word, bits.type);
  }

  // A word with the scalar in its place and zeros elsewhere.
  Value placed(const Bits &bits, Value scalar) {
    const Value word = to_bits(b_, scalar, word_);
    return bits.shift ? b_.alu(Op::shl, {word, bits.shift}) : word;
  }

  // A word with zeros in the scalar's place and ones elsewhere.
  Value hole(const Bits &bits) {
    const Value ones = shader_.constant(word_, (uint64_t{1} << bits.type.width()) - 1);
    return b_.alu(Op::inot, {b_.alu(Op::shl, {ones, bits.shift})});
  }

  Value merged(const Bits &bits, Value word, Value scalar) {
    if (!bits.shift)
      return placed(bits, scalar);
    const Value rest = b_.alu(Op::iand, {word, hole(bits)});
    return b_.alu(Op::ior, {rest, placed(bits, scalar)});
  }

  // An atomic that orders nothing.
  Value relaxed_atomic(Atomic atomic, ValueList operands) {
    return b_.emit(Op::atomic, word_, operands,
                   attr::atomic(atomic) | attr::scope(Scope::workgroup));
  }

  Value load(const Bits &bits) {
    // A word at a constant place in a row comes from a load of the row; see loads_whole_row().
    if (const auto column =
            has_rows() ? shader_.constant_bits(shader_.operand(bits.pointer, 1)) : std::nullopt) {
      const Value row = b_.load(shader_.operand(bits.pointer, 0), word_attrs());
      return take(bits, b_.extract(row, static_cast<uint32_t>(*column)));
    }
    return take(bits, bits.shift && is_shared() ? relaxed_atomic(Atomic::load, {bits.pointer})
                                                : b_.load(bits.pointer, word_attrs()));
  }

  void store(const Bits &bits, Value scalar) {
    if (bits.shift && is_shared()) {
      relaxed_atomic(Atomic::and_, {bits.pointer, hole(bits)});
      relaxed_atomic(Atomic::or_, {bits.pointer, placed(bits, scalar)});
      return;
    }
    const Value old = bits.shift ? b_.load(bits.pointer, word_attrs()) : Value{};
    b_.store(bits.pointer, merged(bits, old, scalar), word_attrs());
  }

  // A word that holds the bits of a float needs all of them.
  Attrs word_attrs() const {
    Attrs attrs = attrs_;
    attrs.set(attr::relaxed, false);
    return attrs;
  }

  Value model_atomic(Value v, const Bits &bits) {
    if (!is_shared())
      unsupported("SPIR-V has no atomics on this memory");
    const Atomic atomic = attrs_.get(attr::atomic);
    const Operands data = data_of(shader_, v);
    const bool only_moves = atomic == Atomic::store || atomic == Atomic::exchange;
    if (atomic != Atomic::load && (bits.shift || (bits.type.is_float() && !only_moves)))
      return exchange_until_unchanged(bits, data, atomic);
    Value operands[3] = {bits.pointer};
    for (uint32_t i = 0; i < data.size(); ++i)
      operands[i + 1] = b_.bitcast(data[i], word_);
    const Value old = b_.emit(Op::atomic, shader_.type(v) ? word_ : Type{},
                              std::span(operands, data.size() + 1), word_attrs());
    return shader_.type(v) ? take(bits, old) : Value{};
  }

  // Each component is atomic by itself.
  Value model_vector_atomic(Value v, Value offset) {
    const Type type = shader_.type(v);
    Value olds[4];
    for (uint32_t i = 0; i < type.components(); ++i) {
      const Value place = with_u32(b_, Op::iadd, offset, i * component_bytes(type));
      const Value one = b_.emit(Op::atomic_at, type.component(),
                                {place, b_.extract(data_of(shader_, v)[0], i)}, shader_.attrs(v));
      olds[i] = model_atomic(one, locate(place, type.component()));
      shader_.remove(one);
    }
    return b_.vector(std::span(olds, type.components()));
  }

  // loop (word = load) { seen = compare_exchange(updated(word), word); if (seen == word) break;
  //                      word = seen }
  Value exchange_until_unchanged(const Bits &bits, Operands data, Atomic atomic) {
    const Value loop = b_.begin_loop({relaxed_atomic(Atomic::load, {bits.pointer})});
    const Value word = b_.param(word_);
    const Value old = take(bits, word);
    const Value updated = merged(bits, word, atomic_result(b_, atomic, old, data));
    Attrs attrs = word_attrs();
    attrs.set(attr::atomic, Atomic::compare_exchange);
    const Value seen = b_.emit(Op::atomic, word_, {bits.pointer, updated, word}, attrs);
    const Value done = b_.begin_if(b_.alu(Op::ieq, {seen, word}));
    b_.exit(loop, {old});
    b_.begin_else(done);
    b_.exit(done);
    b_.end(done);
    b_.jump(Op::continue_, loop, {seen});
    b_.begin_continuing(loop);
    b_.jump(Op::repeat, loop, {b_.param(word_)});
    b_.end(loop);
    const Value result = b_.param(bits.type);
    return atomic == Atomic::store ? Value{} : result;
  }

  Builder &b_;
  Shader &shader_;
  Value words_;
  Type word_;
  uint32_t start_; // the offset of the first word
  Attrs attrs_;    // of the access that is being modelled
};

WordMemory declare_push_constants(Builder &b, const ShaderInfo &info) {
  Shader &shader = b.shader();
  const uint32_t start = info.push_constant_offset / 4 * 4;
  const auto bytes = static_cast<uint32_t>(
      round_up(std::max(info.push_constant_offset + info.push_constant_size - start, 1U), 4));
  // The block may not pass the end of the application's range.
  const Type words = start % 16 == 0 && bytes % 16 == 0
                         ? shader.array_of(types::u32.vector(4), bytes / 16, 16)
                         : shader.array_of(types::u32, bytes / 4, 4);
  Member members[] = {{words}};
  members[0].decorations.set(Decoration::offset, start);
  const Value block = shader.add_variable(shader.add_struct(members, true), Storage::push_constant,
                                          shader.add_text("push_constants"));
  return {b, block, types::u32, start};
}

// Its array is as long as the application's block. Vulkan forbids a runtime array there, so it is
// one only if that block has one.
WordMemory declare_shader_record(Builder &b) {
  Shader &shader = b.shader();
  const Sizes sizes(shader);
  uint64_t bytes = 4;
  bool is_unsized = false;
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    if (pointer.storage() != Storage::shader_record || !shader.pointee(pointer).is_in_table())
      continue;
    bytes = std::max(bytes, sizes.stated_size(shader.pointee(pointer)));
    is_unsized |= shader.info(shader.pointee(pointer)).unsized;
  }
  const auto words = static_cast<uint32_t>(round_up(std::min<uint64_t>(bytes, INT32_MAX), 4) / 4);
  Member members[] = {{shader.array_of(types::u32, is_unsized ? 0 : words, 4)}};
  members[0].decorations.set(Decoration::offset, 0);
  return {b, shader.add_variable(shader.add_struct(members, true), Storage::shader_record),
          types::u32};
}

WordMemory declare_constant_data(Builder &b) {
  Shader &shader = b.shader();
  const Value data = constant_data_of(shader);
  if (!data)
    malformed("the shader reads constant data, and has none");
  const Value variable =
      shader.add_variable(shader.type(data), Storage::private_, shader.add_text("constant_data"));
  shader.variable(variable).initializer = data;
  return {b, variable, types::u32};
}

WordMemory declare_memory(Builder &b, const ShaderInfo &info, Storage storage,
                          std::span<const Value> accesses) {
  Shader &shader = b.shader();
  if (storage == Storage::push_constant)
    return declare_push_constants(b, info);
  if (storage == Storage::shader_record)
    return declare_shader_record(b);
  if (storage == Storage::constant)
    return declare_constant_data(b);
  const bool has_wide_atomics = std::ranges::any_of(accesses, [&](Value v) {
    return is_atomic(shader.op(v)) && accessed_type(shader, v).width() == 64;
  });
  const Type word = has_wide_atomics ? types::u64 : types::u32;
  const bool is_shared = storage == Storage::workgroup;
  const uint32_t bytes =
      shader.mode(is_shared ? Mode::shared_size : Mode::scratch_size).value_or(0);
  const uint32_t count = (std::max(bytes, 1U) - 1) / component_bytes(word) + 1;
  const Type words = shader.array_of(word, count);
  const Value variable = shader.add_variable(words, is_shared ? storage : Storage::private_,
                                             shader.add_text(is_shared ? "shared" : "scratch"));
  // A narrow store reads its word first, and what is computed from an undefined word is undefined.
  if (!is_shared &&
      std::ranges::any_of(accesses, [&](Value v) { return accessed_type(shader, v).width() < 32; }))
    shader.variable(variable).initializer = shader.zero(words);
  return {b, variable, word};
}

struct Payload {
  Value declaration;
  Value words;
  uint32_t start;
  uint32_t end;
};

// An offset that is not a constant is compared with each payload of its storage.
Value model_payload_access(Builder &b, std::span<const Payload> all, Value v) {
  Shader &shader = b.shader();
  const Storage storage = shader.get(v, attr::storage);
  const Value offset = shader.operand(v, 0);
  const auto is_candidate = [&](const Payload &payload) {
    const uint64_t at = shader.constant_bits(offset).value_or(payload.start);
    return shader.type(payload.words).storage() == storage && at >= payload.start &&
           at < payload.end;
  };
  const bool is_known = std::ranges::count_if(all, is_candidate) == 1;
  Value result = shader.type(v) ? shader.undef(shader.type(v)) : Value{};
  for (const Payload &payload : all) {
    if (!is_candidate(payload))
      continue;
    const auto access = [&] {
      return WordMemory(b, payload.words, types::u32, payload.start).model(v);
    };
    if (is_known)
      return access();
    const Value inside = with_u32(b, Op::ult, with_u32(b, Op::isub, offset, payload.start),
                                  payload.end - payload.start);
    if (const Value loaded = emit_if(b, inside, shader.type(v), access))
      result = b.select(inside, loaded, result);
  }
  return result;
}

void model_payloads(Builder &b) {
  Shader &shader = b.shader();
  Vec<Payload> all(shader.context());
  for (const Variable &variable : shader.variables()) {
    if (payloads.has(shader.type(variable.value).storage()) &&
        variable.decorations.has(Decoration::offset))
      all.push_back({variable.value, {}, variable.decorations.get(Decoration::offset), 0});
  }
  if (all.empty())
    return;
  const Sizes sizes(shader);
  ValueMap<Value> words(shader);
  for (Payload &payload : all) {
    const Type pointer = shader.type(payload.declaration);
    const auto bytes = static_cast<uint32_t>(sizes.natural_size(shader.pointee(pointer)));
    payload.end = payload.start + bytes;
    const uint32_t count = (std::max(bytes, 1U) - 1) / 4 + 1;
    Type type = shader.array_of(types::u32, count);
    if (pointer.storage() == Storage::task_payload && shader.has(Mode::nv_mesh_shading)) {
      Member members[] = {{shader.array_of(types::u32, count, 4)}};
      members[0].decorations.set(Decoration::offset, 0);
      members[0].decorations.qualifiers = Qualifier::per_task;
      type = shader.add_struct(members, true);
    }
    payload.words = shader.add_variable(type, pointer.storage(), shader.name(payload.declaration));
    words[payload.declaration] = payload.words;
    // NV's instructions name a payload by its location.
    if (const Decorations old = shader.variable(payload.declaration).decorations;
        old.has(Decoration::location))
      shader.variable(payload.words)
          .decorations.set(Decoration::location, old.get(Decoration::location));
  }
  with_error_location(shader, [&](Value &at) {
    for (const Value v : shader.walk()) {
      at = v;
      b.before(v);
      if (takes_offset_only(shader.op(v)) && payloads.has(shader.get(v, attr::storage))) {
        shader.charge_budget(all.size());
        shader.replace(v, model_payload_access(b, all, v));
        continue;
      }
      for (uint32_t i = 0; i < shader.operands(v).size(); ++i) {
        if (const Value array = words[shader.operand(v, i)])
          shader.set_operand(v, i, array);
      }
    }
  });
}

} // namespace

void model_offset_memory(Shader &shader, const ShaderInfo &info) {
  Builder b(shader);
  model_payloads(b);
  for (const Storage storage : {Storage::workgroup, Storage::function, Storage::push_constant,
                                Storage::constant, Storage::shader_record}) {
    Vec<Value> accesses(shader.context());
    for (const Value v : shader.walk()) {
      if (takes_offset_only(shader.op(v)) && shader.get(v, attr::storage) == storage)
        accesses.push_back(v);
    }
    if (accesses.empty())
      continue;
    WordMemory memory = declare_memory(b, info, storage, accesses);
    with_error_location(shader, [&](Value &at) {
      for (const Value v : accesses) {
        at = v;
        b.before(v);
        shader.replace(v, memory.model(v));
      }
    });
  }
}

} // namespace weft::spirv::write
