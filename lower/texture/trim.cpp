// Takes away the parts of lowered results that nothing needs.
//
//   (gather0.w, gather1.w, gather2.w, gather3.w).x    ->    (gather0.w, 0, 0, 0).x
//   pack_half2x16(unpack_half2x16(w))                 ->    w
//
// One backward walk finds the components of each value that are read. An operand of which none is
// read becomes zero, so that whatever made it is dead code.
#include "lower/texture/rule.h"

#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pipeline.h>

#include <algorithm>

namespace weft {

namespace {

// A bit for each of the first four components that is read, and `live` if anything at all is.
using Reads = uint8_t;
constexpr Reads live = 0x10;
constexpr Reads everything = 0x1f;

struct Channel {
  Value vector;
  uint32_t index;
  bool operator==(const Channel &) const = default;
};

bool is_short_vector(Type type) { return type.is_vector() && type.components() <= 4; }

// Whether the op works on each component by itself, and does no harm on one that becomes undefined,
// as an integer division would.
bool bears_unread_components(Op op) {
  return op == Op::select || is_in(op, OpFamily::arithmetic, OpFamily::logic);
}

class Trimmer {
public:
  Trimmer(Shader &shader, bool also_unpacked)
      : shader_(shader), reads_(shader), also_unpacked_(also_unpacked) {}

  bool run() {
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      const Set<Trait> traits = shader_.traits(v);
      const Reads reads =
          traits.has_any({Trait::writes, Trait::structure, Trait::call}) ? everything : reads_[v];
      if (reads == 0 || fold_pack(v, reads))
        continue;
      if (traits.has(Trait::texture))
        record_unread(v, reads);
      pass_on(v, reads);
    }
    return changed_;
  }

private:
  Channel source_of(Value shuffle, uint32_t index) const {
    const Value first = shader_.operand(shuffle, 0);
    const uint32_t choice = shader_.get(shuffle, attr::lanes)[index];
    const uint32_t count = shader_.type(first).components();
    return choice < count ? Channel{first, choice}
                          : Channel{shader_.operand(shuffle, 1), choice - count};
  }

  // Looks through a few moves; the bound keeps a long chain of them from costing its square.
  Channel origin(Channel channel) const {
    for (int steps = 0; steps < 8; ++steps) {
      const Value v = channel.vector;
      const Op op = shader_.op(v);
      if (op == Op::shuffle)
        channel = source_of(v, channel.index);
      else if (op == Op::construct)
        channel = {shader_.operand(v, channel.index), 0};
      else if (op == Op::extract && shader_.type(shader_.operand(v, 0)).is_vector())
        channel = {shader_.operand(v, 0), shader_.get(v, attr::index)};
      else if (op == Op::f2f && shader_.type(v).component() == types::f32)
        channel.vector = shader_.operand(v, 0);
      else
        break;
    }
    return channel;
  }

  // The word w, if the operand of `pack` is all of unpack(w) in order.
  Value packed_word(Value pack, Op unpack) const {
    const Value vector = shader_.operand(pack, 0);
    const Value source = origin({vector, 0}).vector;
    for (uint32_t i = 0; i < shader_.type(vector).components(); ++i) {
      if (origin({vector, i}) != Channel{source, i})
        return {};
    }
    const bool as_halves = unpack == Op::unpack_half2x16 && shader_.op(source) == Op::bitcast &&
                           shader_.type(source) == types::f16.vector(2);
    const Value word =
        shader_.op(source) == unpack || as_halves ? shader_.operand(source, 0) : Value{};
    return word && shader_.type(word).is_scalar() ? word : Value{};
  }

  // x, if `v` is op(x, numbers...) on 32-bit scalars.
  Value operand_of(Value v, Op op, std::initializer_list<uint32_t> numbers) const {
    if (!v || shader_.op(v) != op || shader_.type(v).with_kind(Kind::uint) != types::u32)
      return {};
    uint32_t index = 1;
    for (const uint32_t number : numbers) {
      if (shader_.constant_bits(shader_.operand(v, index++)) != number)
        return {};
    }
    return shader_.operand(v, 0);
  }

  // The word and the half of it that `v` is, extended. Clamping that to 16 bits changes nothing.
  Channel half_in(Value v, bool is_signed) const {
    if (const Value inner = is_signed ? operand_of(v, Op::sclamp, {0xffff8000, 0x7fff})
                                      : operand_of(v, Op::umin, {0xffff}))
      v = inner;
    if (const Value word = operand_of(v, is_signed ? Op::sshr : Op::ushr, {16}))
      return {word, 1};
    return {is_signed ? operand_of(v, Op::bitfield_sextract, {0, 16})
                      : operand_of(v, Op::iand, {0xffff}),
            0};
  }

  // The word w, if `low | high` is (w & 0xffff) | (w >> 16 << 16), however its halves were
  // extended.
  Value joined_word(Value low, Value high) const {
    high = operand_of(high, Op::shl, {16});
    if (const Value masked = operand_of(high, Op::iand, {0xffff}))
      high = masked;
    for (const bool is_signed : {false, true}) {
      const Channel upper = half_in(high, is_signed);
      const Channel lower = {upper.vector, 0};
      if (upper.index == 1 && (half_in(low, false) == lower ||
                               half_in(operand_of(low, Op::iand, {0xffff}), is_signed) == lower))
        return upper.vector;
    }
    return {};
  }

  // The halves themselves, if `v` narrows floats that were all unpacked from halves.
  Value narrowed_halves(Builder &b, Value v) const {
    const Type type = shader_.type(v);
    if (type.component() != types::f16 || type.components() > 4)
      return {};
    Channel sources[4] = {};
    for (uint32_t i = 0; i < type.components(); ++i) {
      sources[i] = origin({shader_.operand(v, 0), i});
      if (shader_.op(sources[i].vector) != Op::unpack_half2x16)
        return {};
    }
    Value halves[4];
    Value pair;
    for (uint32_t i = 0; i < type.components(); ++i) {
      if (i == 0 || sources[i].vector != sources[i - 1].vector)
        pair = b.bitcast(shader_.operand(sources[i].vector, 0), types::f16.vector(2));
      halves[i] = b.extract(pair, sources[i].index);
    }
    return b.vector(std::span<const Value>(halves, type.components()));
  }

  Value without_round_trip(Builder &b, Value v) const {
    switch (shader_.op(v)) {
    case Op::pack_half2x16:
      return packed_word(v, Op::unpack_half2x16);
    case Op::pack_unorm4x8:
      return packed_word(v, Op::unpack_unorm4x8);
    case Op::f2f:
      return narrowed_halves(b, v);
    case Op::ior: {
      const Value left = shader_.operand(v, 0);
      const Value right = shader_.operand(v, 1);
      return shader_.op(left) == Op::shl ? joined_word(right, left) : joined_word(left, right);
    }
    default:
      return {};
    }
  }

  // pack(unpack(w))  =>  w
  bool fold_pack(Value v, Reads reads) {
    Builder b(shader_, v);
    const Value same_bits = without_round_trip(b, v);
    if (!same_bits)
      return false;
    const Value folded = b.bitcast(same_bits, shader_.type(v));
    reads_[folded] |= reads;
    shader_.replace(v, folded);
    changed_ = true;
    return true;
  }

  void record_unread(Value v, Reads reads) {
    const bool has_words = lowering::returns_texels(shader_.op(v)) && shader_.type(v).width() == 32;
    if (shader_.get(v, attr::packing) == Packing::none && !(also_unpacked_ && has_words))
      return;
    const uint32_t unread = ((1U << shader_.type(v).components()) - 1) & ~uint32_t{reads};
    changed_ |= unread != shader_.get(v, attr::unread);
    shader_.set(v, attr::unread, unread);
  }

  void read(Channel channel) {
    const bool tracked = is_short_vector(shader_.type(channel.vector));
    reads_[channel.vector] |= tracked ? static_cast<Reads>(live | 1U << channel.index) : everything;
  }

  void drop_operand(Value v, uint32_t index) {
    const Value operand = shader_.operand(v, index);
    if (!shader_.is(operand, Trait::global)) {
      shader_.set_operand(v, index, shader_.zero(shader_.type(operand)));
      changed_ = true;
    }
  }

  // (x, y, z, w).x  =>  (x, 0, 0, 0).x, after which whatever made y, z and w is dead
  void trim_construct(Value v, Reads reads) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      if ((reads >> i & 1) != 0)
        reads_[shader_.operand(v, i)] = everything;
      else
        drop_operand(v, i);
    }
  }

  void trim_shuffle(Value v, Reads reads) {
    bool needed[2] = {};
    for (uint32_t i = 0; i < shader_.type(v).components(); ++i) {
      if ((reads >> i & 1) != 0) {
        const Channel source = source_of(v, i);
        needed[source.index == shader_.get(v, attr::lanes)[i] ? 0 : 1] = true;
        read(source);
      }
    }
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      if (!needed[i])
        drop_operand(v, i);
    }
  }

  void pass_on(Value v, Reads reads) {
    const Op op = shader_.op(v);
    const bool by_component = is_short_vector(shader_.type(v));
    if (op == Op::construct && by_component)
      return trim_construct(v, reads);
    if (op == Op::shuffle)
      return trim_shuffle(v, reads);
    if (op == Op::extract)
      return read({shader_.operand(v, 0), shader_.get(v, attr::index)});
    for (const Value operand : shader_.operands(v)) {
      const bool follows =
          by_component && shader_.type(operand).is_vector() && bears_unread_components(op);
      reads_[operand] |= op == Op::residency ? live : follows ? reads : everything;
    }
  }

  Shader &shader_;
  ValueMap<Reads> reads_;
  bool also_unpacked_;
  bool changed_ = false;
};

} // namespace

Result<bool> trim_textures(Shader &shader, bool also_unpacked) {
  if (!shader.may_have(Trait::texture) && !shader.may_have(Trait::image))
    return false;
  return attempt([&] { return Trimmer(shader, also_unpacked).run(); });
}

// Hardware that chooses a return size also wants to know the words that are read, at either size.
Result<bool> pass::trim_textures(Shader &shader, const PipelineOptions &options) {
  const Target *const target = options.target;
  return weft::trim_textures(shader, target != nullptr && target->packing != PackingPolicy::none);
}

} // namespace weft
