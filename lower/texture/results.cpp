// The rules that change what a texture instruction returns.
#include "lower/texture/packing.h"
#include "support/fail.h"

#include <weft/formats.h>

namespace weft::lowering {

using enum Source;

namespace {

// tg4(c, o0, o1, o2, o3)  =>  (tg4(c, o0).w, tg4(c, o1).w, tg4(c, o2).w, tg4(c, o3).w)
// Component 3 of a gather in Vulkan's order is the texel at (i0, j0).
Results split_gather(Site &site, Texture t, NextTexture next) {
  if (is_packed(t) || t.attrs.get(attr::broadcom_order))
    unsupported("a gather cannot be split once it is packed or reordered");
  Builder &b = site.b;
  const Value offsets[] = {t.remove(offset0), t.remove(offset1), t.remove(offset2),
                           t.remove(offset3)};
  Components texels;
  Value residency;
  for (const Value one : offsets) {
    t.set(offset, one);
    const Results part = next(t);
    texels.add(b.extract(part.value, 3));
    residency = residency ? b.alu(Op::residency_and, {residency, part.residency}) : part.residency;
  }
  return {texels.join(b), residency};
}

// tg4(c)  =>  tg4.broadcom_order(c).zwyx
Results reorder_gather(Site &site, Texture t, NextTexture next) {
  t.attrs.set(attr::broadcom_order, true);
  const Results results = next(t);
  Components hardware(site.b, results.value);
  return results.with(site.b.vector({hardware[2], hardware[3], hardware[1], hardware[0]}));
}

Value constant_channel(Builder &b, Type type, Swizzle which) {
  const int number = which == Swizzle::one ? 1 : 0;
  return type.is_float() ? b.real(type, number) : b.integer(type, number);
}

// tex(c)               =>  each channel from tex(c), or 0 or 1
// tg4(c, component=i)  =>  tg4(c, component=swizzle[i]), or a constant
Results swizzle_result(Site &site, Texture t, NextTexture next) {
  mark_applied(t.attrs, Applied::swizzle);
  if (t.op != Op::tg4) {
    const Results results = next(t);
    return results.with(swizzled(site, Components(site.b, results.value)).join(site.b));
  }
  Swizzle channel = site.state.swizzle[t.attrs.get(attr::component)];
  if (t.has(comparator) && channel != Swizzle::r) // a comparison gives (answer, 0, 0, 1)
    channel = channel == Swizzle::a || channel == Swizzle::one ? Swizzle::one : Swizzle::zero;
  if (channel >= Swizzle::zero) {
    const Value residency = site.residency ? next(t).residency : Value{};
    return {constant_channel(site.b, t.type, channel), residency};
  }
  t.attrs.set(attr::component, static_cast<uint32_t>(channel));
  return next(t);
}

// Whether the channel that the hardware returns in this place is red, green or blue.
bool holds_colour(const Site &site, const Texture &t, uint32_t place) {
  const uint32_t channel = t.op == Op::tg4 ? t.attrs.get(attr::component) : place;
  return (is_applied(t, Applied::swizzle) ? static_cast<Swizzle>(channel)
                                          : site.state.swizzle[channel]) < Swizzle::a;
}

// c  =>  c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055)^2.4
Results decode_srgb(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  mark_applied(t.attrs, Applied::srgb);
  const Results results = next(t);
  const Type type = t.type.component();
  Components c(b, results.value);
  for (uint32_t i = 0; i < 4; ++i) {
    if (!holds_colour(site, t, i))
      continue;
    const Value dark = b.alu(Op::fle, {c[i], b.real(type, 0.04045)});
    const Value line = b.alu(Op::fdiv, {c[i], b.real(type, 12.92)});
    const Value base =
        b.alu(Op::fdiv, {b.alu(Op::fadd, {c[i], b.real(type, 0.055)}), b.real(type, 1.055)});
    c[i] = b.select(dark, line, b.alu(Op::pow, {base, b.real(type, 2.4)}));
  }
  return results.with(c.join(b));
}

Value passes(Builder &b, CompareOp compare, Value reference, Value depth) {
  switch (compare) {
  case CompareOp::less:
    return b.alu(Op::flt, {reference, depth});
  case CompareOp::equal:
    return b.alu(Op::feq, {reference, depth});
  case CompareOp::less_or_equal:
    return b.alu(Op::fle, {reference, depth});
  case CompareOp::greater:
    return b.alu(Op::flt, {depth, reference});
  case CompareOp::not_equal:
    return b.alu(Op::fneu, {reference, depth});
  case CompareOp::greater_or_equal:
    return b.alu(Op::fle, {depth, reference});
  default:
    return b.boolean(compare == CompareOp::always);
  }
}

[[noreturn]] void ask_for_compare_function(const Site &site, const Texture &t) {
  const std::optional<Binding> sampler = find_binding(site.shader, t, sampler_sources);
  unsupported("the ", site.target.name,
              " target compares in the shader, and needs the sampler's compare function: give "
              "\"compare\" in the state of ",
              sampler ? join({"set ", sampler->address.set, " binding ", sampler->address.binding})
                      : "every binding");
}

// tex.dref(c, comparator=r)  =>  saturate(r) < tex(c).x ? 1 : 0, with the sampler's function
// Vulkan saturates the reference unless the format is a float one.
Results compare_in_shader(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  const TextureState &state = site.state;
  if (!state.compare)
    ask_for_compare_function(site, t);
  project(site, t);
  Value reference = b.convert(t.remove(comparator), types::f32);
  if (!has_float_format(state))
    reference = saturate(b, reference);
  const Type type = std::exchange(t.type, types::f32.vector(4));
  const Type scalar = type.component();
  t.attrs.set(attr::dref, false);
  t.attrs.set(attr::relaxed, false); // only the answer was
  t.attrs.set(attr::component, 0);
  mark_applied(t.attrs, {Applied::srgb, Applied::swizzle, Applied::compare});
  const Results results = next(t);
  Components channels;
  for (uint32_t i = 0; i < type.components(); ++i) {
    const bool is_depth = i == 0 || t.op == Op::tg4;
    channels.add(is_depth
                     ? b.emit(Op::select, scalar,
                              {passes(b, *state.compare, reference, b.extract(results.value, i)),
                               b.real(scalar, 1), b.real(scalar, 0)})
                     : b.real(scalar, i == 3 ? 1 : 0));
  }
  return results.with(channels.join(b));
}

bool compares(const Site &site, const Texture &t) {
  return site.on(Lowering::compare) && t.has(comparator) && !is_packed(t) &&
         t.type.is(Kind::float_);
}

// A comparison in the shader and a depth word each keep only red, so they need the swizzle done
// after them even where the target leaves it to the hardware. The swizzle of a YCbCr conversion is
// the first step of that conversion, whether the shader or the hardware does it.
bool swizzles(const Site &site, const Texture &t) {
  return site.state.swizzle != TextureState{}.swizzle && returns_texels(t.op) &&
         !t.attrs.get(attr::dref) && !t.has(plane) && !site.state.ycbcr && !is_packed(t) &&
         !is_applied(t, Applied::swizzle) &&
         (site.on(Lowering::swizzle) || compares(site, t) ||
          packing_of(site, t) == Packing::depth24);
}

} // namespace

bool has_float_format(const TextureState &state) {
  return state.float_format || state.depth == DepthFormat::d32f ||
         (state.format != Format::none && format_info(state.format).encoding == Encoding::float_);
}

Components swizzled(Site &site, Components channels) {
  const Type scalar = site.shader.type(channels[0]);
  Components result;
  for (const Swizzle which : site.state.swizzle)
    result.add(which >= Swizzle::zero ? constant_channel(site.b, scalar, which)
                                      : channels[static_cast<uint32_t>(which)]);
  return result;
}

// An offset can only be folded into a gather of its own.
const TextureRule split_gather_rule = {
    {Lowering::split_gather, Lowering::fold_offset, Lowering::clamp},
    [](const Site &site, const Texture &t) {
      return t.has(offset0) &&
             (site.on(Lowering::split_gather) || site.on(Lowering::fold_offset) || clamps(site, t));
    },
    split_gather};

const TextureRule gather_order_rule = {{Lowering::gather_order},
                                       [](const Site &, const Texture &t) {
                                         return t.op == Op::tg4 &&
                                                !t.attrs.get(attr::broadcom_order) && !is_packed(t);
                                       },
                                       reorder_gather};

const TextureRule swizzle_rule = {always, swizzles, swizzle_result};

const TextureRule srgb_rule = {{Lowering::srgb},
                               [](const Site &site, const Texture &t) {
                                 return site.state.srgb && returns_texels(t.op) &&
                                        t.type.is(Kind::float_) && !t.has(comparator) &&
                                        !t.has(plane) && !is_applied(t, Applied::srgb);
                               },
                               decode_srgb};

const TextureRule compare_rule = {{Lowering::compare}, compares, compare_in_shader};

} // namespace weft::lowering
