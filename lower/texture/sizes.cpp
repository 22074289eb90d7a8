// The rules for a texture's size query.
#include "lower/texture/rule.h"

namespace weft::lowering {

namespace {

// txs(lod=l)  =>  min(s, max(s >> l, 1)) where s = txs(lod=0), with the layers as they are
// The outer min keeps a null descriptor's size at 0.
Results size_at_level(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  const Value level = t.find(Source::lod);
  t.set(Source::lod, b.i32(0));
  const Value whole = next(t).value;
  const uint32_t axes = size_components(dim_of(t), false);
  const Value base = b.leading(whole, axes);
  const Value shifted = b.alu(Op::ushr, {base, b.splat(level, axes)});
  const Value halved = b.alu(Op::umax, {shifted, b.integer(t.type.vector(axes), 1)});
  return {with_leading(b, whole, b.alu(Op::umin, {base, halved}))};
}

// txs.cube.arrayed  =>  txs.2d.arrayed, with its layers divided by 6
Results cube_array_size(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  retype(t.attrs, Retyped::cube);
  Components size(b, next(t).value);
  size[2] = b.alu(Op::udiv, {size[2], b.integer(t.type.component(), 6)});
  return {size.join(b)};
}

} // namespace

const TextureRule size_at_level_rule = {{Lowering::size_at_level},
                                        [](const Site &site, const Texture &t) {
                                          return t.op == Op::txs && t.has(Source::lod) &&
                                                 site.shader.constant_bits(t.find(Source::lod)) !=
                                                     0U;
                                        },
                                        size_at_level};

const TextureRule cube_array_size_rule = {{Lowering::cube_array_size},
                                          [](const Site &, const Texture &t) {
                                            return t.op == Op::txs && dim_of(t) == Dim::cube &&
                                                   t.attrs.get(attr::arrayed);
                                          },
                                          cube_array_size};

} // namespace weft::lowering
