// Takes away the parts of lowered results that nothing needs, in one backward walk.
#include "lower/texture/binding.h"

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

// Each component of the result depends only on the same component of a vector operand.
bool is_componentwise(Op op) {
  const auto between = [op](Op first, Op last) { return op >= first && op <= last; };
  return op == Op::select || op == Op::fma || op == Op::mix || between(Op::fadd, Op::fscale) ||
         between(Op::iadd, Op::isub) || between(Op::iand, Op::inot) ||
         between(Op::ieq, Op::bnot) || between(Op::f2f, Op::fract) || between(Op::fmin, Op::step) ||
         between(Op::fclamp, Op::nclamp);
}

class Trimmer {
public:
  explicit Trimmer(Shader &shader) : shader_(shader), reads_(shader) {}

  bool run() {
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      const Set<Trait> traits = shader_.info(shader_.op(v)).traits;
      const Reads reads = traits.has_any({Trait::writes, Trait::structure, Trait::call})
                              ? everything
                              : reads_[v];
      if (reads == 0 || fold_pack(v))
        continue;
      if (traits.has(Trait::texture))
        record_unread(v, reads);
      pass_on(v, reads);
    }
    return changed_;
  }

private:
  Channel lane_of(Value shuffle, uint32_t index) const {
    const Value first = shader_.operand(shuffle, 0);
    const uint32_t lane = shader_.get(shuffle, attr::lanes)[index];
    const uint32_t count = shader_.type(first).components();
    return lane < count ? Channel{first, lane} : Channel{shader_.operand(shuffle, 1), lane - count};
  }

  // Looks through a few moves; the bound keeps a long chain of them from costing its square.
  Channel origin(Channel channel) const {
    for (int steps = 0; steps < 8; ++steps) {
      const Value v = channel.vector;
      const Op op = shader_.op(v);
      if (op == Op::shuffle)
        channel = lane_of(v, channel.index);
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
    const Value word = shader_.op(source) == unpack || as_halves ? shader_.operand(source, 0) : Value{};
    return word && shader_.type(word).is_scalar() ? word : Value{};
  }

  // x, if `v` is op(x, number).
  Value operand_of(Value v, std::initializer_list<Op> ops, uint64_t number) const {
    const bool fits = v && std::ranges::find(ops, shader_.op(v)) != ops.end() &&
                      shader_.constant_bits(shader_.operand(v, 1)) == number;
    Value x = fits ? origin({shader_.operand(v, 0), 0}).vector : Value{};
    if (x && shader_.op(x) == Op::bitcast && shader_.type(shader_.operand(x, 0)).width() == 32)
      x = shader_.operand(x, 0);
    return x && shader_.type(x).is_scalar() && shader_.type(x).width() == 32 ? x : Value{};
  }

  // The word w, if `low | high` is (w & 0xffff) | (w >> 16 << 16), however its halves were extended.
  Value joined_word(Value low, Value high) const {
    const Value word = operand_of(operand_of(high, {Op::shl}, 16), {Op::ushr, Op::sshr}, 16);
    const Value masked = operand_of(low, {Op::iand}, 0xffff);
    if (!word || !masked)
      return {};
    const bool extended = operand_of(masked, {Op::bitfield_sextract}, 0) == word &&
                          shader_.constant_bits(shader_.operand(masked, 2)) == 16U;
    return masked == word || extended || operand_of(masked, {Op::iand}, 0xffff) == word ? word : Value{};
  }

  // pack(unpack(w))  =>  w
  bool fold_pack(Value v) {
    Value word;
    if (shader_.op(v) == Op::pack_half2x16) {
      word = packed_word(v, Op::unpack_half2x16);
    } else if (shader_.op(v) == Op::pack_unorm4x8) {
      word = packed_word(v, Op::unpack_unorm4x8);
    } else if (shader_.op(v) == Op::ior) {
      const Value left = shader_.operand(v, 0);
      const Value right = shader_.operand(v, 1);
      word = shader_.op(left) == Op::shl ? joined_word(right, left) : joined_word(left, right);
    }
    if (!word)
      return false;
    word = Builder(shader_, v).bitcast(word, shader_.type(v));
    reads_[word] = everything;
    shader_.replace(v, word);
    changed_ = true;
    return true;
  }

  void record_unread(Value v, Reads reads) {
    if (shader_.get(v, attr::packing) == Packing::none)
      return;
    const uint32_t unread = ((1U << shader_.type(v).components()) - 1) & ~uint32_t{reads};
    changed_ |= unread != shader_.get(v, attr::unread);
    shader_.set(v, attr::unread, unread);
  }

  void read(Channel channel) {
    const bool tracked = is_short_vector(shader_.type(channel.vector));
    reads_[channel.vector] |= tracked ? static_cast<Reads>(live | 1U << channel.index) : everything;
  }

  // (x, y, z, w).x  =>  (x, 0, 0, 0).x, after which whatever made y, z and w is dead
  void trim_construct(Value v, Reads reads) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value part = shader_.operand(v, i);
      if ((reads >> i & 1) != 0) {
        reads_[part] = everything;
      } else if (!shader_.is(part, Trait::global)) {
        shader_.set_operand(v, i, shader_.zero(shader_.type(part)));
        changed_ = true;
      }
    }
  }

  void pass_on(Value v, Reads reads) {
    const Op op = shader_.op(v);
    const bool by_component = is_short_vector(shader_.type(v));
    if (op == Op::construct && by_component)
      return trim_construct(v, reads);
    if (op == Op::extract)
      return read({shader_.operand(v, 0), shader_.get(v, attr::index)});
    const bool narrows = op == Op::shuffle || op == Op::residency;
    for (const Value operand : shader_.operands(v)) {
      const bool follows = by_component && shader_.type(operand).is_vector() && is_componentwise(op);
      reads_[operand] |= narrows ? live : follows ? reads : everything;
    }
    for (uint32_t i = 0; op == Op::shuffle && i < shader_.type(v).components(); ++i) {
      if ((reads >> i & 1) != 0)
        read(lane_of(v, i));
    }
  }

  Shader &shader_;
  ValueMap<Reads> reads_;
  bool changed_ = false;
};

} // namespace

Result<bool> trim_textures(Shader &shader) {
  if (!shader.may_have(Trait::texture) && !shader.may_have(Trait::image))
    return false;
  return attempt([&] { return Trimmer(shader).run(); });
}

} // namespace weft
