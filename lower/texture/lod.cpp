// The rules that change how a sample gets its level of detail.
#include "lower/texture/rule.h"

#include <cfloat>
#include <cmath>

namespace weft::lowering {

using enum Source;

namespace {

// What the sampler will add to whatever LOD the instruction gives it.
float hardware_bias(const Site &site, const Texture &t) {
  return is_applied(t, Applied::lod_bias) ? 0 : site.state.lod_bias;
}

Value plus(Builder &b, Value v, float number) {
  return number == 0 ? v : b.alu(Op::fadd, {v, b.real(b.shader().type(v), number)});
}

// Vulkan applies MinLod after the sampler's bias, so the floor leaves room for that bias.
void set_explicit_lod(Site &site, Texture &t, Value level) {
  Builder &b = site.b;
  if (const Value floor = t.remove(min_lod)) {
    const Value unbiased =
        plus(b, b.convert(floor, site.shader.type(level)), -hardware_bias(site, t));
    level = b.alu(Op::fmax, {level, unbiased});
  }
  t.set(lod, level);
  for (const Source kind : {bias, ddx, ddy})
    t.remove(kind);
  if (t.op != Op::tg4)
    t.op = Op::txl;
}

// The implicit LOD plus the instruction's bias, from the unclamped component of a query.
Value biased_lod(Site &site, Texture &t, NextTexture next) {
  Builder &b = site.b;
  widen_sources(b, t);
  if (!site.shader.has_derivatives())
    return t.has(bias) ? t.find(bias) : b.f32(0);
  project(site, t);
  Texture query = t;
  query.op = Op::lod;
  query.type = types::f32.vector(2);
  query.attrs.bits &= descriptor_attrs | attr::sampler_non_uniform.mask() | attr::applied.mask();
  for (const Source kind : {comparator, offset, bias, min_lod, offset0, offset1, offset2, offset3})
    query.remove(kind);
  query.set(coord, b.leading(t.find(coord), axis_count(dim_of(t))));
  const Value base = plus(b, b.extract(next(query).value, 1), -hardware_bias(site, t));
  return b.alu(Op::fadd, {base, b.convert(t.find(bias), types::f32)});
}

// tex(c, min_lod=m)  =>  txl(c, lod=max(0, m))
// txb(c, bias=k)     =>  txl(c, lod=k)
// lod(c)             =>  (0, 0)
Results drop_derivatives(Site &site, Texture t, NextTexture next) {
  if (t.op == Op::lod)
    return {site.shader.zero(t.type)};
  set_explicit_lod(site, t, biased_lod(site, t, next));
  return next(t);
}

void scale_gradients(Builder &b, Texture &t, Value factor) {
  for (const Source kind : {ddx, ddy}) {
    const Type type = b.shader().type(t.find(kind));
    t.set(kind, b.alu(type.is_scalar() ? Op::fmul : Op::fscale,
                      {t.find(kind), b.convert(factor, type.component())}));
  }
}

// tex(c)         =>  txb(c, bias=k)
// txl(c, lod=l)  =>  txl(c, lod=l + k), and likewise a bias
// txd(c, d)      =>  txd(c, d * 2^k)
Results add_sampler_bias(Site &site, Texture t, NextTexture next) {
  widen_sources(site.b, t);
  const float amount = site.state.lod_bias;
  const Source kind = t.op == Op::txl ? lod : bias;
  if (t.op == Op::txd)
    scale_gradients(site.b, t, site.b.f32(std::exp2(amount)));
  else
    t.set(kind, t.has(kind) ? plus(site.b, t.find(kind), amount) : site.b.f32(amount));
  if (t.op == Op::tex)
    t.op = Op::txb;
  mark_applied(t.attrs, Applied::lod_bias);
  return next(t);
}

// txb(c, bias=k, min_lod=m)  =>  txl(c, lod=max(lod(c).y + k, m))
Results bias_with_min_lod(Site &site, Texture t, NextTexture next) {
  set_explicit_lod(site, t, biased_lod(site, t, next));
  return next(t);
}

Value squared_length(Builder &b, Value v) {
  return b.alu(b.shader().type(v).is_scalar() ? Op::fmul : Op::fdot, {v, v});
}

Value as_f32(Builder &b, Value v) {
  return b.convert(v, types::f32.vector(b.shader().type(v).components()));
}

// max(|ddx * size|, |ddy * size|)^2
Value flat_footprint(Site &site, const Texture &t, NextTexture next) {
  Builder &b = site.b;
  const Type type = types::f32.vector(axis_count(dim_of(t)));
  const Value size = dim_of(t) == Dim::rect ? Value{} : float_size(t, type, next);
  const auto extent = [&](Source kind) {
    const Value gradient = as_f32(b, t.find(kind));
    return squared_length(b, size ? b.alu(Op::fmul, {gradient, size}) : gradient);
  };
  return b.alu(Op::fmax, {extent(ddx), extent(ddy)});
}

// Which axis of a cube's direction is the major one. Ties go to z, then y.
struct Face {
  Value on_z;
  Value on_y; // unless it is z
};

Face face_of(Builder &b, Value direction) {
  Components size(b, b.alu(Op::fabs, {direction}));
  return {b.alu(Op::fle, {b.alu(Op::fmax, {size[0], size[1]}), size[2]}),
          b.alu(Op::fle, {size[0], size[1]})};
}

// As flat_footprint(), on the face that the direction points at. With major axis m and the other
// two Q, the face coordinate Q / m spans 2 and has the derivative (dQ - Q * dm / m) / m.
Value cube_footprint(Site &site, const Texture &t, NextTexture next) {
  Builder &b = site.b;
  const Value direction = as_f32(b, b.leading(t.find(coord), 3));
  const Face side = face_of(b, direction);
  const auto major_last = [&](Value v) {
    const Type type = types::f32.vector(3);
    const Value other =
        b.emit(Op::select, type, {side.on_y, b.swizzle(v, {0, 2, 1}), b.swizzle(v, {1, 2, 0})});
    return b.select(side.on_z, v, other);
  };
  const Value p = major_last(direction);
  const Value inverse = b.alu(Op::fdiv, {b.f32(1), b.extract(p, 2)});
  const Value face = b.alu(Op::fscale, {b.leading(p, 2), inverse});
  const auto extent = [&](Source kind) {
    const Value d = major_last(as_f32(b, t.find(kind)));
    const Value across =
        b.alu(Op::fsub, {b.leading(d, 2), b.alu(Op::fscale, {face, b.extract(d, 2)})});
    return squared_length(b, b.alu(Op::fscale, {across, inverse}));
  };
  const Value longest = b.alu(Op::fmax, {extent(ddx), extent(ddy)});
  const Value half_size = b.alu(Op::fmul, {float_size(t, types::f32, next), b.f32(0.5)});
  return b.alu(Op::fmul, {squared_length(b, half_size), longest});
}

// tex.cube(c)  =>  txb.cube(c, bias=log2(step(c) / m / step(n))), where n = c / m is normalized
// and step(v) is the longer of ddx(v) and ddy(v), taken along n onto the face
Results keep_cube_level(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  widen_sources(b, t);
  const Value direction = as_f32(b, b.leading(t.find(coord), 3));
  const Value major = b.splat(major_axis(b, direction), 3);
  const Value normalized = b.alu(Op::fdiv, {direction, major});
  const auto axis = [&](uint32_t which) {
    const Value parts[] = {b.f32(which == 0 ? 1 : 0), b.f32(which == 1 ? 1 : 0),
                           b.f32(which == 2 ? 1 : 0)};
    return site.shader.composite(types::f32.vector(3), parts);
  };
  const auto [on_z, on_y] = face_of(b, direction);
  const Value not_z = b.emit(Op::select, types::f32.vector(3), {on_y, axis(1), axis(0)});
  const Value outward = b.alu(Op::fmul, {b.select(on_z, axis(2), not_z), normalized});
  const auto squared_step = [&](Value along_x, Value along_y) {
    const auto extent = [&](Value d) {
      const Value out = b.alu(Op::fscale, {normalized, b.alu(Op::fdot, {d, outward})});
      return squared_length(b, b.alu(Op::fsub, {d, out}));
    };
    // The floor is far less than a texel of any face, and far more than a direction's rounding.
    return b.alu(Op::fmax, {b.alu(Op::fmax, {extent(along_x), extent(along_y)}), b.f32(0x1p-40F)});
  };
  const Value wanted_x = b.alu(Op::fdiv, {b.alu(Op::ddx, {direction}), major});
  const Value wanted =
      squared_step(wanted_x, b.alu(Op::fdiv, {b.alu(Op::ddy, {direction}), major}));
  const Value seen_x = b.alu(Op::ddx, {normalized});
  const Value seen = squared_step(seen_x, b.alu(Op::ddy, {normalized}));
  const Value log = b.alu(Op::log2, {b.alu(Op::fdiv, {wanted, seen})});
  const Value amount = b.alu(Op::fmul, {log, b.f32(0.5)});
  t.set(bias, t.has(bias) ? b.alu(Op::fadd, {as_f32(b, t.find(bias)), amount}) : amount);
  t.op = Op::txb;
  return next(t);
}

// txd(c, ddx, ddy, min_lod=m)  =>  txl(c, lod=max(log2(footprint) / 2, m))
Results gradients_to_lod(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  const Value footprint =
      dim_of(t) == Dim::cube ? cube_footprint(site, t, next) : flat_footprint(site, t, next);
  // Gradients of zero are legal, and log2(0) is not.
  const Value log = b.alu(Op::log2, {b.alu(Op::fmax, {footprint, b.f32(FLT_MIN)})});
  set_explicit_lod(site, t, b.alu(Op::fmul, {log, b.f32(0.5)}));
  return next(t);
}

Set<GradientCase> cases_of(const Texture &t) {
  using enum GradientCase;
  const Dim dim = dim_of(t);
  Set<GradientCase> cases = dim == Dim::_1d    ? _1d
                            : dim == Dim::_3d  ? _3d
                            : dim == Dim::cube ? cube
                                               : _2d;
  if (t.attrs.get(attr::retyped) == Retyped::_1d)
    cases |= _1d;
  if (t.attrs.get(attr::arrayed))
    cases |= array;
  if (t.has(comparator))
    cases |= comparing;
  if (t.has(Source::min_lod))
    cases |= GradientCase::min_lod;
  if (t.has(Source::offset))
    cases |= GradientCase::offset;
  return cases;
}

} // namespace

// Hardware that takes no gradients is left to find the LOD from the changed coordinate.
void fix_derivatives(Site &site, Texture &t, NextTexture next) {
  if (!uses_derivatives(t) || !site.shader.has_derivatives() ||
      site.target.limits.lacks.has(Feature::gradients))
    return;
  if (t.op == Op::tg4)
    return set_explicit_lod(site, t, biased_lod(site, t, next));
  Builder &b = site.b;
  const Value axes = b.leading(t.find(coord), axis_count(dim_of(t)));
  t.op = Op::txd;
  t.set(ddx, b.alu(Op::ddx, {axes}));
  t.set(ddy, b.alu(Op::ddy, {axes}));
  if (const Value amount = t.remove(bias))
    scale_gradients(b, t, b.alu(Op::exp2, {amount}));
}

bool picks_gradients(const Shader &shader, const Target &target, const Texture &t, Value original) {
  return t.op == Op::txd && target.rules.has(Lowering::gradients) &&
         (cases_of(t).has_any(target.gradient_cases) ||
          (target.gradient_callback != nullptr &&
           target.gradient_callback(target.user, shader, original)));
}

const TextureRule no_derivatives_rule = {{Lowering::no_derivatives},
                                         [](const Site &site, const Texture &t) {
                                           return uses_derivatives(t) &&
                                                  !site.shader.has_derivatives();
                                         },
                                         drop_derivatives};

const TextureRule sampler_lod_bias_rule = {{Lowering::sampler_lod_bias},
                                           [](const Site &site, const Texture &t) {
                                             return is_sample(t.op) && hardware_bias(site, t) != 0;
                                           },
                                           add_sampler_bias};

const TextureRule cube_level_rule = {{Lowering::cube_level},
                                     [](const Site &site, const Texture &t) {
                                       return (t.op == Op::tex || t.op == Op::txb) &&
                                              dim_of(t) == Dim::cube &&
                                              site.shader.has_derivatives() &&
                                              site.target.rules.has(Lowering::normalize_cube) &&
                                              !is_applied(t, Applied::normalize_cube);
                                     },
                                     keep_cube_level};

const TextureRule bias_min_lod_rule = {
    {Lowering::bias_min_lod},
    [](const Site &, const Texture &t) { return t.has(bias) && t.has(min_lod); },
    bias_with_min_lod};

const TextureRule gradients_rule = {{Lowering::gradients},
                                    [](const Site &site, const Texture &t) {
                                      return picks_gradients(site.shader, site.target, t,
                                                             site.original);
                                    },
                                    gradients_to_lod};

} // namespace weft::lowering
