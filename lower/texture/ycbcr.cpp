// Sampler Y'CbCr conversion, as Vulkan's section of that name has it.
#include "lower/texture/rule.h"
#include "support/fail.h"

namespace weft::lowering {

namespace {

constexpr uint32_t red = 0, green = 1, blue = 2;

// The same descriptor, of a variable that stands for another plane. Its indices are constants.
Value plane_descriptor(Site &site, Value pointer, uint32_t plane) {
  Shader &shader = site.shader;
  if (shader.op(pointer) != Op::variable) { // the depth of types bounds the recursion
    const Value parent = plane_descriptor(site, shader.operand(pointer, 0), plane);
    const Value copy = site.b.copy(pointer);
    shader.set_operand(copy, 0, parent);
    return copy;
  }
  Value &variable = site.planes[pair_key(pointer.id, plane)];
  if (!variable) {
    const Variable whole = shader.variable(pointer);
    variable =
        shader.add_variable(shader.pointee(shader.type(pointer)), Storage::descriptor, whole.name);
    shader.variable(variable).decorations = whole.decorations;
    shader.variable(variable).decorations.set(Decoration::plane, plane);
  }
  return variable;
}

// A plane has a sampler of its own too, since chroma may have another filter than luma.
Texture of_plane(Site &site, Texture t, uint32_t plane) {
  t.set(Source::plane, site.b.u32(plane));
  if (plane == 0)
    return t;
  for (const Source kind : {Source::texture_deref, Source::sampler_deref}) {
    if (!t.has(kind) || !trace_descriptor(site.shader, t.find(kind)).variable)
      unsupported("the planes of a YCbCr image must be sampled apart before it is given a slot");
    t.set(kind, plane_descriptor(site, t.find(kind), plane));
  }
  return t;
}

// A cosited chroma sample lies half a luma texel before the middle of the two that it covers.
Value chroma_coordinate(Site &site, const Texture &t, const YcbcrConversion &conversion,
                        NextTexture next) {
  Builder &b = site.b;
  const ChromaSiting siting[] = {conversion.x_chroma, conversion.y_chroma};
  if (siting[0] != ChromaSiting::cosited_even && siting[1] != ChromaSiting::cosited_even)
    return t.find(Source::coord);
  Components c(b, t.find(Source::coord));
  const Type scalar = site.shader.type(c[0]);
  const Value size = float_size(of_plane(site, t, 0), scalar.vector(2), next);
  for (uint32_t i = 0; i < 2; ++i) {
    if (siting[i] == ChromaSiting::cosited_even)
      c[i] = b.alu(Op::fadd, {c[i], b.alu(Op::fdiv, {b.real(scalar, 0.5), b.extract(size, i)})});
  }
  return c.join(b);
}

Components sample_planes(Site &site, Texture t, const YcbcrConversion &conversion,
                         NextTexture next) {
  Builder &b = site.b;
  const auto plane = [&](uint32_t number) { return next(of_plane(site, t, number)).value; };
  const Value first = plane(0);
  if (conversion.planes == 1)
    return {b, first};
  t.set(Source::coord, chroma_coordinate(site, t, conversion, next));
  const Value second = plane(1);
  Components channels;
  channels.add(conversion.planes == 2 ? b.extract(second, 1) : b.extract(plane(2), 0));
  channels.add(b.extract(first, 0));
  channels.add(b.extract(second, 0));
  channels.add(b.f32(1));
  return channels;
}

Value multiply_add(Builder &b, Value x, double factor, Value addend) {
  return b.alu(Op::fadd, {b.alu(Op::fmul, {x, b.real(types::f32, factor)}), addend});
}

// Green is Y' in [0, 1] after this, and blue and red are Cb and Cr in [-0.5, 0.5].
void expand_range(Builder &b, Components &c, const YcbcrConversion &conversion) {
  const double top = static_cast<double>(1U << conversion.bits) - 1;
  const double step = (top + 1) / 256;
  for (const uint32_t i : {red, green, blue}) {
    const double span = !conversion.narrow_range ? top : (i == green ? 219 : 224) * step;
    const double origin = i != green ? 128 * step : conversion.narrow_range ? 16 * step : 0;
    c[i] = multiply_add(b, c[i], top / span, b.real(types::f32, -origin / span));
  }
}

void convert_model(Builder &b, Components &c, YcbcrModel model) {
  const double kr = model == YcbcrModel::bt601   ? 0.299
                    : model == YcbcrModel::bt709 ? 0.2126
                                                 : 0.2627;
  const double kb = model == YcbcrModel::bt601   ? 0.114
                    : model == YcbcrModel::bt709 ? 0.0722
                                                 : 0.0593;
  const double kg = 1 - kr - kb;
  const Value y = c[green];
  const Value partial = multiply_add(b, c[blue], -kb * (2 - 2 * kb) / kg, y);
  c[green] = multiply_add(b, c[red], -kr * (2 - 2 * kr) / kg, partial);
  c[red] = multiply_add(b, c[red], 2 - 2 * kr, y);
  c[blue] = multiply_add(b, c[blue], 2 - 2 * kb, y);
}

void check_convertible(const Site &site, const Texture &t, const YcbcrConversion &conversion) {
  if (conversion.planes < 1 || conversion.planes > 3 ||
      conversion.bits < (conversion.narrow_range ? 8 : 1) || conversion.bits > 16)
    malformed("a YCbCr conversion has 1 to 3 planes of at most 16 bits, and at least 8 for the "
              "narrow range");
  const std::optional<Binding> binding = find_binding(site.shader, t, texture_sources);
  if (!binding || binding->address.element == DescriptorAddress::any_element)
    unsupported("a sampler with a YCbCr conversion needs a constant descriptor index");
  if (returns_texels(t.op) &&
      (!is_sample(t.op) || dim_of(t) != Dim::_2d || !t.type.is(Kind::float_) ||
       t.has(Source::comparator) || t.attrs.get(attr::sparse)))
    unsupported("a YCbCr conversion takes only plain 2D samples and queries");
}

// tex(c)  =>  matrix * expand(tex(c, plane=1).y, tex(c, plane=0).x, tex(c, plane=1).x)
// txs     =>  txs(plane=0)
Results convert_ycbcr(Site &site, Texture t, NextTexture next) {
  const YcbcrConversion conversion = site.state.ycbcr.value_or(YcbcrConversion{});
  check_convertible(site, t, conversion);
  if (!returns_texels(t.op))
    return next(of_plane(site, t, 0));
  project(site, t);
  const Type type = std::exchange(t.type, types::f32.vector(4));
  Components c = swizzled(site, sample_planes(site, t, conversion, next));
  if (conversion.model != YcbcrModel::rgb_identity)
    expand_range(site.b, c, conversion);
  if (conversion.model > YcbcrModel::ycbcr_identity)
    convert_model(site.b, c, conversion.model);
  return {site.b.convert(c.join(site.b), type)};
}

} // namespace

// A fetch that stands for a storage image or an attachment comes with its swizzle marked.
const TextureRule ycbcr_rule = {{Lowering::ycbcr},
                                [](const Site &site, const Texture &t) {
                                  return site.state.ycbcr && !t.has(Source::plane) &&
                                         !is_applied(t, Applied::swizzle);
                                },
                                convert_ycbcr};

} // namespace weft::lowering
