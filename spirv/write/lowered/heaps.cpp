// Names the descriptors in a heap by pointers again.
//
//   tex texture_handle=offset in_heap    ->    tex texture_deref=&images(heap)[offset >> 2]
//
// An offset need not be a multiple of a descriptor's size, so the heap is seen as an array with a
// stride of one word. The type of each descriptor follows from the instruction.
#include "spirv/write/lowered/lowered.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/resources.h>

namespace weft::spirv::write {

namespace {

Value heap_variable(Shader &shader, BuiltIn heap) {
  for (const Variable &variable : shader.variables()) {
    if (variable.decorations.builtin() == heap)
      return variable.value;
  }
  const Value variable = shader.add_variable({}, Storage::descriptor);
  shader.variable(variable).decorations.set(Decoration::builtin, static_cast<uint32_t>(heap));
  return variable;
}

Type image_type(const Shader &shader, Value v) {
  const Attrs attrs = shader.attrs(v);
  const bool is_storage = is_image_op(shader.op(v));
  const Texel texel = attrs.get(attr::texel);
  const Operands operands = shader.operands(v);
  const Type moved = shader.type(shader.type(v) ? v : operands[operands.size() - 1]);
  const Format format = is_storage ? attrs.get(attr::format) : Format::none;
  const bool is_wide = format == Format::r64i || format == Format::r64ui ||
                       (texel != Texel::float_ && moved.width() == 64);
  ImageType image = {.texel = Type::scalar(texel == Texel::float_ ? Kind::float_
                                           : texel == Texel::sint ? Kind::sint
                                                                  : Kind::uint,
                                           is_wide ? 64 : 32),
                     .storage = is_storage,
                     .format = format};
  set_shape(image, attrs);
  image.storage |= image.dim == Dim::subpass;
  return Type::image(image);
}

void model_texture(Builder &b, Value v) {
  Texture texture(b.shader(), v);
  for (const auto &[sources, in_heap] : {std::pair(texture_sources, attr::in_heap),
                                         std::pair(sampler_sources, attr::sampler_in_heap)}) {
    if (!texture.attrs.get(in_heap) || !texture.has(sources.handle))
      continue;
    const Type type =
        sources.kind == SlotKind::sampler ? Type::make(Kind::sampler) : image_type(b.shader(), v);
    texture.set(sources.deref, heap_descriptor(b, type, texture.remove(sources.handle),
                                               texture.attrs.get(sources.non_uniform)));
    texture.attrs.set(in_heap, false);
  }
  texture.write_to(b.shader(), v);
}

} // namespace

Value heap_descriptor(Builder &b, Type type, Value offset, bool non_uniform) {
  Shader &shader = b.shader();
  const Value heap = heap_variable(shader, type.is(Kind::sampler) ? BuiltIn::sampler_heap
                                                                  : BuiltIn::resource_heap);
  const Type array = shader.pointer_to(shader.array_of(type, 0, 4), Storage::descriptor);
  const Value all = b.emit(Op::deref_cast, array, {heap});
  return b.element(all, with_u32(b, Op::ushr, offset, 2), attr::non_uniform(non_uniform));
}

void model_heaps(Shader &shader) {
  Builder b(shader);
  with_error_location(shader, [&](Value &at) {
    for (const Value v : shader.walk()) {
      if (!names_heap_offset(shader, v))
        continue;
      at = v;
      b.before(v);
      const Op op = shader.op(v);
      const auto descriptor = [&](Type type) {
        return heap_descriptor(b, type, shader.operand(v, 0), shader.get(v, attr::non_uniform));
      };
      if (is_texture_op(op)) {
        model_texture(b, v);
      } else if (is_image_op(op)) {
        shader.set_operand(v, 0, descriptor(image_type(shader, v)));
        shader.set_op(v, image_op(ImageForm::deref, image_action(op)));
        shader.set(v, attr::in_heap, false);
      } else if (op == Op::load_descriptor) { // its user then has the structure itself
        shader.replace(v, b.load(descriptor(Type::make(Kind::acceleration_structure))));
      }
    }
    for (const Value v : shader.walk()) {
      if (shader.op(v) == Op::acceleration_structure_at &&
          !shader.type(shader.operand(v, 0)).is_plain())
        shader.replace(v, shader.operand(v, 0));
    }
  });
}

} // namespace weft::spirv::write
