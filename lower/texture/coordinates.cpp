// The rules that change where a texture instruction reads.
#include "lower/texture/rule.h"

namespace weft::lowering {

using enum Source;

namespace {

Value axes_of(Site &site, const Texture &t) {
  return site.b.leading(t.find(coord), axis_count(dim_of(t)));
}

void set_axes(Site &site, Texture &t, Value axes) {
  t.set(coord, with_leading(site.b, t.find(coord), axes));
}

template <class Change> void change_gradients(Texture &t, Change change) {
  for (const Source kind : {ddx, ddy}) {
    if (t.has(kind))
      t.set(kind, change(t.find(kind)));
  }
}

Value scaled(Builder &b, Value v, Value factor) {
  const Type type = b.shader().type(v);
  return b.alu(type.is_scalar() ? Op::fmul : Op::fscale, {v, b.convert(factor, type.component())});
}

// tex(c, projector=q, comparator=r)  =>  tex(c * (1 / q), comparator=r * (1 / q))
Results lower_projector(Site &site, Texture t, NextTexture next) {
  project(site, t);
  return next(t);
}

void add_integer_offset(Site &site, Texture &t) {
  if (const Value shift = t.remove(offset)) {
    const Value axes = axes_of(site, t);
    const Value addend = convert_signed(site.b, shift, site.shader.type(axes));
    set_axes(site, t, site.b.alu(Op::iadd, {axes, addend}));
  }
}

// txf(c, offset=o)  =>  txf(c + o)
// tex(c, offset=o)  =>  tex(c + o / size)
Results fold_offset(Site &site, Texture t, NextTexture next) {
  if (has_zero_offset(site.shader, t)) {
    t.remove(offset);
    return next(t);
  }
  if (is_fetch(t.op)) {
    add_integer_offset(site, t);
    return next(t);
  }
  widen_sources(site.b, t);
  project(site, t);
  const Value axes = axes_of(site, t);
  const Type type = site.shader.type(axes);
  Value shift = convert_signed(site.b, t.remove(offset), type);
  if (dim_of(t) != Dim::rect)
    shift = site.b.alu(Op::fdiv, {shift, float_size(t, type, next)});
  set_axes(site, t, site.b.alu(Op::fadd, {axes, shift}));
  return next(t);
}

// tex.rect(c)  =>  tex.2d(c / size), and likewise the gradients
Results normalize_rectangle(Site &site, Texture t, NextTexture next) {
  widen_sources(site.b, t);
  const Value size = float_size(t, types::f32.vector(2), next);
  const auto divided = [&](Value v) {
    return site.b.alu(Op::fdiv, {v, site.b.convert(size, site.shader.type(v))});
  };
  set_axes(site, t, divided(axes_of(site, t)));
  change_gradients(t, divided);
  retype(t.attrs, Retyped::rect);
  return next(t);
}

// tex.1d((x, layer), offset=o)  =>  tex.2d((x, 0.5, layer), offset=(o, 0))
// txs.1d                        =>  txs.2d without its height
Results one_dimension_as_two(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  project(site, t);
  for (const Source kind : {coord, offset, ddx, ddy}) {
    if (!t.has(kind))
      continue;
    const Type scalar = site.shader.type(t.find(kind)).component();
    Components old(b, t.find(kind));
    Components padded;
    padded.add(old[0]);
    padded.add(kind == coord && scalar.is_float() ? b.real(scalar, 0.5) : site.shader.zero(scalar));
    if (old.count > 1)
      padded.add(old[1]);
    const bool constant = kind == offset && site.shader.is_constant(t.find(kind));
    t.set(kind, constant ? site.shader.composite(scalar.vector(2), std::span(padded.items, 2))
                         : padded.join(b));
  }
  retype(t.attrs, Retyped::_1d);
  if (t.op != Op::txs)
    return next(t);
  t.type = t.type.vector(t.type.components() + 1);
  const Value size = next(t).value;
  return {t.attrs.get(attr::arrayed) ? b.swizzle(size, {0, 2}) : b.extract(size, 0)};
}

// tex(c)  =>  txd(saturate(c), ddx(c), ddy(c)), on the axes that the sampler names
Results clamp_coordinate(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  widen_sources(b, t);
  project(site, t);
  fix_derivatives(site, t, next);
  const Type scalar = site.shader.type(t.find(coord)).component();
  const Value size = dim_of(t) == Dim::rect ? float_size(t, scalar.vector(2), next) : Value{};
  Components c(b, t.find(coord));
  for (uint32_t i = 0; i < axis_count(dim_of(t)); ++i) {
    if (site.state.clamp.has(static_cast<Axis>(i)))
      c[i] = size ? b.alu(Op::nclamp, {c[i], b.real(scalar, 0), b.extract(size, i)})
                  : saturate(b, c[i]);
  }
  t.set(coord, c.join(b));
  mark_applied(t.attrs, Applied::clamp);
  return next(t);
}

// tex.cube(c)  =>  tex.cube(c / max(|c.x|, |c.y|, |c.z|)), and the gradients by the same factor
Results normalize_cube(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  widen_sources(b, t);
  const Value direction = axes_of(site, t);
  const Value major = major_axis(b, direction);
  // Dividing makes the major axis exactly 1, which a product with the reciprocal may not.
  const auto divided = [&](Value v) {
    return b.alu(Op::fdiv, {v, b.splat(b.convert(major, site.shader.type(v).component()), 3)});
  };
  set_axes(site, t, divided(direction));
  change_gradients(t, divided);
  mark_applied(t.attrs, Applied::normalize_cube);
  return next(t);
}

// txf_ms((x, y), sample=s)  =>  txf((2x + (s & 1), 2y + (s >> 1 & 1)))
Results fetch_sample_as_texel(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  add_integer_offset(site, t);
  Components c(b, t.find(coord));
  const Type scalar = site.shader.type(c[0]);
  const Value one = b.integer(scalar, 1);
  const Value index = convert_signed(b, t.remove(sample), scalar);
  for (uint32_t i = 0; i < 2; ++i) {
    const Value bit = b.alu(Op::iand, {i == 0 ? index : b.alu(Op::ushr, {index, one}), one});
    c[i] = b.alu(Op::iadd, {b.alu(Op::shl, {c[i], one}), bit});
  }
  t.op = Op::txf;
  t.set(coord, c.join(b));
  t.attrs.set(attr::multisampled, false);
  const bool attachment = t.attrs.get(attr::retyped) == Retyped::subpass;
  retype(t.attrs, attachment ? Retyped::subpass_multisampled : Retyped::multisampled);
  return next(t);
}

bool has_float_coordinate(const Texture &t) { return needs_sampler(t.op); }

} // namespace

Value major_axis(Builder &b, Value direction) {
  Components size(b, b.alu(Op::fabs, {direction}));
  return b.alu(Op::fmax, {b.alu(Op::fmax, {size[0], size[1]}), size[2]});
}

void widen_sources(Builder &b, Texture &t) {
  for (const Source kind : {coord, projector, comparator, bias, lod, min_lod, ddx, ddy}) {
    const Type type = t.has(kind) ? b.shader().type(t.find(kind)) : types::none;
    if (type.is_float() && type.width() == 16)
      t.set(kind, b.convert(t.find(kind), types::f32.vector(type.components())));
  }
}

void project(Site &site, Texture &t) {
  if (!t.has(projector))
    return;
  Builder &b = site.b;
  widen_sources(b, t);
  const Value q = t.remove(projector);
  const Value inverse = b.alu(Op::fdiv, {b.real(site.shader.type(q), 1), q});
  set_axes(site, t, scaled(b, axes_of(site, t), inverse));
  if (t.has(comparator))
    t.set(comparator, scaled(b, t.find(comparator), inverse));
}

bool has_zero_offset(const Shader &shader, const Texture &t) {
  const Value shift = t.find(offset);
  bool is_zero = static_cast<bool>(shift);
  for (uint32_t i = 0; is_zero && i < shader.type(shift).components(); ++i)
    is_zero = shader.constant_bits(shift, i) == 0U;
  return is_zero;
}

bool clamps(const Site &site, const Texture &t) {
  const bool was_1d = t.attrs.get(attr::retyped) == Retyped::_1d;
  const uint32_t axes = (1U << (was_1d ? 1 : axis_count(dim_of(t)))) - 1;
  return site.on(Lowering::clamp) && (site.state.clamp.bits & axes) != 0 &&
         (is_sample(t.op) || t.op == Op::tg4) && dim_of(t) != Dim::cube &&
         !is_applied(t, Applied::clamp);
}

const TextureRule project_rule = {{Lowering::project},
                                  [](const Site &, const Texture &t) { return t.has(projector); },
                                  lower_projector};

// The clamp comes after the offset, so it needs the offset folded. HLSL compilers write offsets of
// zero, which hardware without offsets can do without.
const TextureRule fold_offset_rule = {
    always,
    [](const Site &site, const Texture &t) {
      return t.has(offset) &&
             (site.on(Lowering::fold_offset) || clamps(site, t) ||
              (site.target.limits.lacks.has(Feature::offsets) && has_zero_offset(site.shader, t)));
    },
    fold_offset};

const TextureRule rectangle_rule = {{Lowering::rectangle},
                                    [](const Site &, const Texture &t) {
                                      return dim_of(t) == Dim::rect && has_float_coordinate(t);
                                    },
                                    normalize_rectangle};

const TextureRule _1d_as_2d_rule = {
    {Lowering::_1d_as_2d},
    [](const Site &, const Texture &t) { return dim_of(t) == Dim::_1d; },
    one_dimension_as_two};

const TextureRule clamp_rule = {{Lowering::clamp}, clamps, clamp_coordinate};

const TextureRule normalize_cube_rule = {{Lowering::normalize_cube},
                                         [](const Site &, const Texture &t) {
                                           return dim_of(t) == Dim::cube &&
                                                  has_float_coordinate(t) &&
                                                  !is_applied(t, Applied::normalize_cube);
                                         },
                                         normalize_cube};

const TextureRule multisample_fetch_rule = {
    {Lowering::multisample_fetch},
    [](const Site &, const Texture &t) { return t.op == Op::txf_ms && dim_of(t) == Dim::_2d; },
    fetch_sample_as_texel};

} // namespace weft::lowering
