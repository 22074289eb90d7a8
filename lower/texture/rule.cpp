// The arithmetic that several rules share.
#include "lower/texture/rule.h"

namespace weft::lowering {

Value with_leading(Builder &b, Value vector, Value head) {
  const uint32_t count = b.shader().type(vector).components();
  if (b.shader().type(head).components() == count)
    return head;
  Components all(b, head);
  while (all.count < count)
    all.add(b.extract(vector, all.count));
  return all.join(b);
}

Value convert_signed(Builder &b, Value v, Type type) {
  if (type.is_float())
    return b.emit(Op::s2f, type, {v});
  return b.shader().type(v).width() == type.width() ? v : b.emit(Op::s2s, type, {v});
}

Value saturate(Builder &b, Value v) {
  const Type type = b.shader().type(v);
  return b.alu(Op::nclamp, {v, b.real(type, 0), b.real(type, 1)});
}

Texture size_query(Builder &b, const Texture &t) {
  Texture query;
  query.op = Op::txs;
  query.attrs = {t.attrs.bits & descriptor_attrs};
  if (t.attrs.get(attr::retyped) == Retyped::rect) {
    query.attrs.set(attr::dim, Dim::rect);
    query.attrs.set(attr::retyped, Retyped::none);
  }
  query.type = types::i32.vector(size_components(dim_of(t), t.attrs.get(attr::arrayed)));
  const DescriptorSources &s = texture_sources;
  for (const Source kind :
       {s.deref, s.index, s.offset, s.count, s.handle, s.binding, Source::plane})
    query.set(kind, t.find(kind));
  if (dim_of(query) != Dim::rect && dim_of(query) != Dim::buffer &&
      !t.attrs.get(attr::multisampled))
    query.set(Source::lod, b.i32(0));
  return query;
}

Value float_size(const Texture &t, Type type, NextTexture next) {
  Builder &b = next.site.b;
  const Value size = next(size_query(b, t)).value;
  return b.convert(b.leading(size, type.components()), type);
}

} // namespace weft::lowering
