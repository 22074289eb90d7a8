// The rules that change how an image intrinsic addresses its image.
#include "lower/texture/rule.h"
#include "support/fail.h"

#include <weft/formats.h>
#include <weft/pointers.h>

namespace weft::lowering {

namespace {

Dim image_dim(const ImageAccess &access) { return access.attrs.get(attr::dim); }

// Loads a built-in input, which is added if the shader does not have it.
Value load_builtin(Site &site, BuiltIn builtin, Type type) {
  Shader &shader = site.shader;
  shader.charge_budget(shader.variables().size());
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    if (variable.decorations.builtin() != builtin || pointer.storage() != Storage::input)
      continue;
    const Type declared = shader.pointee(pointer);
    if (declared != type && !(declared == types::u32 && type == types::i32))
      malformed("the built-in ", name_of(builtin), " has the wrong type");
    return site.b.bitcast(site.b.load(variable.value), type);
  }
  const Value variable = shader.add_variable(type, Storage::input);
  Decorations &decorations = shader.variable(variable).decorations;
  decorations.set(Decoration::builtin, static_cast<uint32_t>(builtin));
  if (type.is_integer())
    decorations.qualifiers |= Qualifier::flat;
  return site.b.load(variable);
}

// The texture instruction that does what this load or size query does. A view that a shader uses
// without a sampler has no swizzle.
Texture as_texture(Site &site, const ImageAccess &access) {
  constexpr uint64_t kept = descriptor_attrs | attr::relaxed.mask() | attr::sparse.mask();
  const bool multisampled = access.attrs.get(attr::multisampled);
  const bool is_size = access.action() == ImageAction::size;
  Texture t;
  t.op = is_size ? Op::txs : multisampled ? Op::txf_ms : Op::txf;
  t.type = is_size ? access.type : access.type.vector(4);
  t.attrs = {access.attrs.bits & kept};
  mark_applied(t.attrs, Applied::swizzle);
  if (access.attrs.get(attr::robust))
    mark_applied(t.attrs, Applied::bounds_check);
  if (access.attrs.get(attr::null_checked))
    mark_applied(t.attrs, Applied::null_check);
  t.set(Source::texture_deref, access.image);
  t.set(Source::coord, access.coord);
  if (multisampled)
    t.set(Source::sample, access.sample);
  else if (image_dim(access) != Dim::buffer && image_dim(access) != Dim::rect)
    t.set(Source::lod, is_size ? site.b.i32(0) : access.lod);
  return t;
}

// image_deref_load.subpass(o)  =>  txf.2d.arrayed((int(FragCoord.xy) + o, Layer or ViewIndex))
Results fetch_attachment(Site &site, ImageAccess access, NextImage) {
  if (image_form(access.op) != ImageForm::deref)
    unsupported("an input attachment must be lowered before it is given an image's slot");
  Builder &b = site.b;
  const Type pair = types::i32.vector(2);
  const Value position = load_builtin(site, BuiltIn::frag_coord, types::f32.vector(4));
  Components coord(b, b.alu(Op::iadd, {b.convert(b.leading(position, 2), pair),
                                       convert_signed(b, access.coord, pair)}));
  const bool multiview = site.target.multiview || b.shader().mode(Mode::view_mask) > 0U;
  coord.add(load_builtin(site, multiview ? BuiltIn::view_index : BuiltIn::layer, types::i32));
  access.coord = coord.join(b);
  Texture t = as_texture(site, access);
  retype(t.attrs, Retyped::subpass);
  const Results results = NextTexture{site}(t);
  return results.with(b.leading(results.value, access.type.components()));
}

// image_deref_load.readonly(c)  =>  txf(c), and likewise the size
Results fetch_read_only(Site &site, ImageAccess access, NextImage) {
  Texture t = as_texture(site, access);
  mark_applied(t.attrs, Applied::srgb);
  if (t.op != Op::txs && image_dim(access) == Dim::cube)
    retype(t.attrs, Retyped::cube);
  const Results results = NextTexture{site}(t);
  return results.with(site.b.leading(results.value, access.type.components()));
}

// A sampler that returns one word would lose all but a format of unorm bytes.
bool survives_packing(const Site &site, const ImageAccess &access) {
  const FormatInfo format = format_info(access.attrs.get(attr::format));
  return site.packing < Packing::_8 || !access.type.is_float() ||
         (site.packing == Packing::_8 && format.encoding == Encoding::unorm && format.bits[0] == 8);
}

// The texture cache is not coherent with stores, which an alias of the image may make.
bool is_read_only(const Site &site, const ImageAccess &access) {
  if (image_form(access.op) != ImageForm::deref || image_dim(access) == Dim::subpass ||
      (!is_plain_load(access) && access.action() != ImageAction::size))
    return false;
  Set<Access> flags = access.attrs.get(attr::access);
  if (const Value variable = find_variable(site.shader, access.image))
    flags |= access_of(site.shader.variable(variable).decorations.qualifiers);
  return flags.has(Access::readonly) && !flags.has_any({Access::coherent, Access::volatile_}) &&
         access.attrs.get(attr::scope) == Scope::none && survives_packing(site, access);
}

// image_load.cube(c)  =>  image_load.2d.arrayed(c)
// image_size.cube     =>  image_size.2d.arrayed, with its layers dropped or divided by 6
Results cube_as_array(Site &site, ImageAccess access, NextImage next) {
  Builder &b = site.b;
  retype(access.attrs, Retyped::cube);
  if (access.action() != ImageAction::size)
    return next(access);
  const Type type = std::exchange(access.type, access.type.vector(3));
  const Value layered = next(access).value;
  if (type.components() == 2)
    return {b.leading(layered, 2)};
  Components size(b, layered);
  size[2] = b.alu(Op::udiv, {size[2], b.integer(type.component(), 6)});
  return {size.join(b)};
}

} // namespace

const ImageRule input_attachment_rule = {{Lowering::input_attachment},
                                         [](const Site &, const ImageAccess &access) {
                                           return image_dim(access) == Dim::subpass &&
                                                  is_plain_load(access) &&
                                                  !access.attrs.get(attr::arrayed);
                                         },
                                         fetch_attachment};

const ImageRule read_only_image_rule = {{Lowering::read_only_image}, is_read_only, fetch_read_only};

const ImageRule image_cube_as_array_rule = {
    {Lowering::image_cube_as_array},
    [](const Site &, const ImageAccess &access) { return image_dim(access) == Dim::cube; },
    cube_as_array};

const ImageRule image_cube_size_rule = {
    {Lowering::image_cube_size, Lowering::cube_array_size},
    [](const Site &site, const ImageAccess &access) {
      return image_dim(access) == Dim::cube && access.action() == ImageAction::size &&
             (site.on(Lowering::image_cube_size) || access.attrs.get(attr::arrayed));
    },
    cube_as_array};

} // namespace weft::lowering
