// Chooses each sample's packing, and unpacks its result.
#include "lower/texture/packing.h"

#include <weft/formats.h>

#include <algorithm>

namespace weft::lowering {

namespace {

Value unpack_word(Builder &b, Value word, Packing packing, Type type) {
  if (packing == Packing::_8) {
    const Value bytes = b.emit(Op::unpack_unorm4x8, types::f32.vector(4), {word});
    return b.convert(b.leading(bytes, type.components()), type);
  }
  const Value bits = b.convert(b.alu(Op::ushr, {word, b.u32(8)}), types::f32);
  const Type scalar = type.component();
  const Value depth = b.convert(b.alu(Op::fdiv, {bits, b.f32(0xffffff)}), scalar);
  return type.is_scalar()
             ? depth
             : b.vector({depth, b.real(scalar, 0), b.real(scalar, 0), b.real(scalar, 1)});
}

// tex(c): f32x4  =>  w = tex.packing=16(c): u32x2;  (unpack_half2x16(w.x), unpack_half2x16(w.y))
Results unpack_result(Site &site, Texture t, NextTexture next) {
  const Packing packing = packing_of(site, t);
  const Type type = t.type;
  t.type = types::u32.vector(packing == Packing::_16 ? (type.components() + 1) / 2 : 1);
  t.attrs.set(attr::packing, packing);
  const Results words = next(t);
  return words.with(packing == Packing::_16
                        ? unpack_16(site.b, words.value, type, t.attrs.get(attr::texel))
                        : unpack_word(site.b, words.value, packing, type));
}

} // namespace

PackingChooser::PackingChooser(const Shader &shader, const Target &target)
    : shader_(shader), target_(target), precisions_(shader.context()) {
  if (target.packing != PackingPolicy::relaxed || target.packing_override)
    return;
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() == Storage::descriptor)
      precisions_.push_back({descriptor_address_of(shader, variable.value),
                             variable.decorations.has(Qualifier::relaxed)});
  }
  std::ranges::sort(precisions_);
}

// A slot has one return size, so it is relaxed only if every variable on its binding is.
bool PackingChooser::is_relaxed(const Texture &t) const {
  const std::optional<Binding> binding =
      find_binding(shader_, t, is_fetch(t.op) ? texture_sources : sampler_sources);
  if (!binding)
    return false;
  const DescriptorAddress address = {binding->address.set, binding->address.binding};
  const Declared *const first =
      std::ranges::lower_bound(precisions_, address, {}, &Declared::address);
  return first != precisions_.end() && first->address == address && first->relaxed;
}

Packing PackingChooser::by_policy(const Texture &t, const TextureState &state) const {
  if (target_.packing != PackingPolicy::relaxed)
    return packing_by_format(target_.packing, state);
  return is_relaxed(t) ? Packing::_16 : Packing::none;
}

Packing PackingChooser::choose(const Texture &t, const TextureState &state) const {
  const std::optional<Packing> given =
      target_.packing_override ? target_.packing_override : state.packing;
  const Packing packing = given ? *given : by_policy(t, state);
  // Hardware that returns one word never returns a depth as bytes.
  const bool is_depth = state.depth != DepthFormat::none || t.has(Source::comparator);
  return packing == Packing::_8 && target_.packing == PackingPolicy::word && is_depth
             ? Packing::depth24
             : packing;
}

Packing packing_by_format(PackingPolicy policy, const TextureState &state) {
  const bool is_depth = state.depth != DepthFormat::none;
  if (policy == PackingPolicy::word)
    return is_depth ? Packing::depth24 : Packing::_8;
  const FormatInfo format = format_info(state.format);
  const bool narrow = format.bits[0] != 0 && format.bits[0] <= (format.is_normalized() ? 15 : 16);
  return policy == PackingPolicy::format && narrow && !is_depth ? Packing::_16 : Packing::none;
}

// A depth that the shader compares keeps its precision: a rounded one could turn the answer over.
Packing packing_of(const Site &site, const Texture &t) {
  Packing packing = site.packing;
  if (packing != Packing::none && is_applied(t, Applied::compare))
    packing = packing == Packing::_16 ? Packing::none : Packing::depth24;
  const bool colour = returns_texels(t.op) && t.type.is(Kind::float_);
  const bool fits = packing == Packing::_16  ? returns_texels(t.op) || t.op == Op::lod
                    : packing == Packing::_8 ? colour
                                             : colour && t.op != Op::tg4;
  return fits && !is_packed(t) && t.type.width() <= 32 ? packing : Packing::none;
}

// Each channel comes from its own word, so that a word which nothing reads is left alone.
Value unpack_16(Builder &b, Value words, Type type, Texel texel) {
  const Type scalar = type.component();
  const Type wide = scalar.with_width(32);
  Components channels;
  for (uint32_t i = 0; channels.count < type.components(); ++i) {
    const Value word = b.extract(words, i);
    const Value pair = scalar.width() == 16 ? b.bitcast(word, scalar.vector(2))
                       : scalar.is_float()  ? b.emit(Op::unpack_half2x16, wide.vector(2), {word})
                                            : Value{};
    for (uint32_t half = 0; half < 2 && channels.count < type.components(); ++half) {
      const bool is_signed = texel == Texel::sint;
      const Value channel =
          pair        ? b.extract(pair, half)
          : half == 1 ? b.emit(is_signed ? Op::sshr : Op::ushr, wide, {word, b.u32(16)})
          : is_signed ? b.emit(Op::bitfield_sextract, wide, {word, b.u32(0), b.u32(16)})
                      : b.emit(Op::iand, wide, {word, b.u32(0xffff)});
      channels.add(b.convert(channel, scalar));
    }
  }
  return channels.join(b);
}

const TextureRule unpack_rule = {always,
                                 [](const Site &site, const Texture &t) {
                                   return site.packing != Packing::none &&
                                          packing_of(site, t) != Packing::none;
                                 },
                                 unpack_result};

} // namespace weft::lowering
