// The rules that check an access in the shader: against the image's bounds, and for a null
// descriptor.
#include "lower/targets/limits.h"
#include "lower/texture/rule.h"

namespace weft::lowering {

namespace {

Value query_image(const ImageAccess &access, ImageAction action, Type type, NextImage next) {
  constexpr uint64_t kept = descriptor_attrs | attr::format.mask() | attr::access.mask();
  const Op op = image_op(image_form(access.op), action);
  Attrs attrs{access.attrs.bits & kept};
  if (action != ImageAction::size) // which is never checked
    attrs |= attr::null_checked(access.attrs.get(attr::null_checked));
  return next({op, type, attrs, access.image}).value;
}

// Of the levels or the samples.
Value query_count(Builder &b, const Texture &t, Op op, NextTexture next) {
  Texture query = size_query(b, t);
  query.op = op;
  query.type = types::u32;
  query.remove(Source::lod);
  mark_applied(query.attrs, t.attrs.get(attr::applied) & Applied::null_check);
  return next(query).value;
}

bool is_zero(const Shader &shader, Value v) { return !v || shader.constant_bits(v) == 0U; }

// A negative number is a large unsigned one, so one comparison checks both ends.
Value is_below(Builder &b, Value number, Value bound) {
  const Type given = b.shader().type(number);
  const Type type = types::u32.with_width(given.width() > 32 ? 64 : 32).vector(given.components());
  const Value wide = convert_signed(b, number, type);
  const Value below = b.alu(Op::ult, {wide, convert_signed(b, bound, type)});
  return given.is_scalar() ? below : b.alu(Op::all, {below});
}

// `size` is that of level 0, as a query gives it.
Value is_within_size(Builder &b, Attrs attrs, Value coord, Value level, Value size) {
  const Dim dim = attrs.get(attr::dim);
  const Type scalar = b.shader().type(size).component();
  Components bound(b, size);
  for (uint32_t i = 0; !is_zero(b.shader(), level) && i < size_components(dim, false); ++i) {
    const Value halved = b.alu(Op::ushr, {bound[i], level});
    bound[i] = b.alu(Op::umin, {bound[i], b.alu(Op::umax, {halved, b.integer(scalar, 1)})});
  }
  if (dim == Dim::cube && attrs.get(attr::arrayed))
    bound[2] = b.alu(Op::imul, {bound[2], b.integer(scalar, 6)});
  else if (dim == Dim::cube)
    bound.add(b.integer(scalar, 6));
  return is_below(b, coord, bound.join(b));
}

Value or_zero(Builder &b, Value condition, Value v) {
  if (!v)
    return {};
  const Value zero = b.shader().zero(b.shader().type(v));
  return v == zero ? zero : b.select(condition, v, zero);
}

// Zero, with an alpha of 1 where the format has none.
Components texel_outside(Builder &b, Type scalar, const TextureState &state) {
  const Value one = scalar.is_float() ? b.real(scalar, 1) : b.integer(scalar, 1);
  Components texel;
  for (uint32_t i = 0; i < 4; ++i)
    texel.add(i == 3 && lacks_alpha(state) ? one : b.shader().zero(scalar));
  return texel;
}

Value as_constant(Shader &shader, Type type, const Components &texel) {
  return shader.composite(type, std::span(texel.items, texel.count));
}

// A read outside the image counts as resident, even if the texel that is read in its place is not.
// Zero means resident once make_residency_plain() has run.
Results resident_outside(Site &site, Value inside, Results results) {
  site.uses_plain_codes |= static_cast<bool>(results.residency);
  return {results.value, or_zero(site.b, inside, results.residency)};
}

// A store or an atomic that is skipped unless `condition` holds. A skipped atomic gives 0.
Results write_if(Site &site, Value condition, const ImageAccess &access, NextImage next) {
  Builder &b = site.b;
  const Value branch = b.begin_if(condition);
  const Value old = next(access).value;
  const auto leave = [&](Value result) { return old ? b.exit(branch, {result}) : b.exit(branch); };
  leave(old);
  b.begin_else(branch);
  leave(old ? site.shader.zero(access.type) : Value{});
  b.end(branch);
  return {old ? b.param(access.type) : Value{}};
}

Value image_size(const Site &site, const ImageAccess &access, NextImage next) {
  require(site.target, Feature::queries);
  const uint32_t count =
      size_components(access.attrs.get(attr::dim), access.attrs.get(attr::arrayed));
  return query_image(access, ImageAction::size, types::u32.vector(count), next);
}

Value texture_size(Site &site, const Texture &t, NextTexture next) {
  require(site.target, Feature::queries);
  return next(size_query(site.b, t)).value;
}

// load(c)      =>  inside ? load(inside ? c : 0) : (0, 0, 0, 0 or 1)
// store(c, x)  =>  if (inside) store(c, x), and likewise an atomic
Results check_image_bounds(Site &site, ImageAccess access, NextImage next) {
  Builder &b = site.b;
  Value inside =
      is_within_size(b, access.attrs, access.coord, access.lod, image_size(site, access, next));
  if (access.attrs.get(attr::multisampled)) {
    const Value count = query_image(access, ImageAction::samples, types::u32, next);
    inside = b.alu(Op::band, {inside, is_below(b, access.sample, count)});
  }
  access.attrs.set(attr::robust, true);
  if (access.action() != ImageAction::load)
    return write_if(site, inside, access, next);
  for (Value *part : {&access.coord, &access.sample, &access.lod})
    *part = or_zero(b, inside, *part);
  const Results results = resident_outside(site, inside, next(access));
  if (!is_plain_load(access) || access.type.components() < 4)
    return results.with(or_zero(b, inside, results.value));
  const Format format = access.attrs.get(attr::format);
  const Components outside =
      texel_outside(b, access.type.component(),
                    format != Format::none ? TextureState{.format = format} : site.state);
  return results.with(
      b.select(inside, results.value, as_constant(site.shader, access.type, outside)));
}

// txf(c, lod=l)  =>  inside ? txf(inside ? c : 0, lod=inside ? l : 0) : (0, 0, 0, 0 or 1)
// The format and the swizzle of what lies outside come from the texture's state.
Results check_fetch_bounds(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  if (const Value offset = t.remove(Source::offset)) {
    const Value coord = t.find(Source::coord);
    const Value axes = b.leading(coord, axis_count(dim_of(t)));
    const Value moved = b.alu(Op::iadd, {axes, convert_signed(b, offset, site.shader.type(axes))});
    t.set(Source::coord, with_leading(b, coord, moved));
  }
  Value level = t.find(Source::lod);
  Value in_range; // the sample or the level
  if (t.has(Source::sample)) {
    in_range = is_below(b, t.find(Source::sample), query_count(b, t, Op::texture_samples, next));
  } else if (!is_zero(site.shader, level)) {
    in_range = is_below(b, level, query_count(b, t, Op::texture_levels, next));
    level = or_zero(b, in_range, level); // a shift by too much is undefined
  }
  Value inside =
      is_within_size(b, t.attrs, t.find(Source::coord), level, texture_size(site, t, next));
  if (in_range)
    inside = b.alu(Op::band, {inside, in_range});
  for (const Source kind : {Source::coord, Source::sample, Source::lod})
    t.set(kind, or_zero(b, inside, t.find(kind)));
  mark_applied(t.attrs, Applied::bounds_check);
  const Results results = resident_outside(site, inside, next(t));
  if (t.attrs.get(attr::packing) != Packing::none)
    return results.with(or_zero(b, inside, results.value));
  Components outside = texel_outside(b, t.type.component(), site.state);
  if (!is_applied(t, Applied::swizzle))
    outside = swizzled(site, outside);
  return results.with(b.select(inside, results.value, as_constant(site.shader, t.type, outside)));
}

// Only a null descriptor has a width of zero.
Value is_bound(Builder &b, Value size) {
  const Value width = b.extract(size, 0);
  return b.alu(Op::ine, {width, b.shader().zero(b.shader().type(width))});
}

// load(c)      =>  size.x != 0 ? load(c) : 0, and likewise the count of samples
// store(c, x)  =>  if (size.x != 0) store(c, x), and likewise an atomic
Results check_null_image(Site &site, ImageAccess access, NextImage next) {
  const Value bound = is_bound(site.b, image_size(site, access, next));
  access.attrs.set(attr::null_checked, true);
  if (access.action() == ImageAction::store || access.action() == ImageAction::atomic)
    return write_if(site, bound, access, next);
  const Results results = next(access);
  return results.with(or_zero(site.b, bound, results.value));
}

// tex(c)  =>  txs.x != 0 ? tex(c) : 0
// A branch would leave an implicit level of detail without its neighbours.
Results check_null_texture(Site &site, Texture t, NextTexture next) {
  const Value bound = is_bound(site.b, texture_size(site, t, next));
  mark_applied(t.attrs, Applied::null_check);
  const Results results = next(t);
  return results.with(or_zero(site.b, bound, results.value));
}

bool is_left_to_hardware(const Site &site) {
  return site.target.robust_loads && site.state.format == Format::none && !lacks_alpha(site.state);
}

constexpr Lowerings bounds_checks = {Lowering::robust_image, Lowering::robust_texel_buffer};

} // namespace

const ImageRule robust_image_rule = {bounds_checks,
                                     [](const Site &site, const ImageAccess &access) {
                                       if (access.action() == ImageAction::load &&
                                           access.attrs.get(attr::format) == Format::none &&
                                           is_left_to_hardware(site))
                                         return false;
                                       return access.action() <= ImageAction::atomic &&
                                              checks_bounds(site.target, access.attrs) &&
                                              !access.attrs.get(attr::robust);
                                     },
                                     check_image_bounds};

const TextureRule robust_fetch_rule = {bounds_checks,
                                       [](const Site &site, const Texture &t) {
                                         return (t.op == Op::txf || t.op == Op::txf_ms) &&
                                                checks_bounds(site.target, t.attrs) &&
                                                !is_left_to_hardware(site) &&
                                                !is_applied(t, Applied::bounds_check);
                                       },
                                       check_fetch_bounds};

// Vulkan does not allow an input attachment to be null.
const ImageRule null_descriptor_rule = {{Lowering::null_descriptor},
                                        [](const Site &, const ImageAccess &access) {
                                          return access.action() != ImageAction::size &&
                                                 !is_attachment(access.attrs) &&
                                                 !access.attrs.get(attr::null_checked);
                                        },
                                        check_null_image};

const TextureRule null_texture_rule = {{Lowering::null_descriptor},
                                       [](const Site &, const Texture &t) {
                                         return t.op != Op::txs && !is_attachment(t.attrs) &&
                                                !is_applied(t, Applied::null_check);
                                       },
                                       check_null_texture};

} // namespace weft::lowering
