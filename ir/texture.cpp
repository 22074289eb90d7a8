// Takes texture instructions apart and puts them together, and rewrites image intrinsics.
#include "ir/verify/typing.h"

#include <weft/pointers.h>
#include <weft/texture.h>

namespace weft {

namespace {

struct Packed {
  Value operands[count_of<Source>];
  size_t count = 0;
  Attrs attrs;

  explicit Packed(const Texture &texture) : attrs(texture.attrs) {
    Set<Source> present;
    for (uint32_t i = 0; i < count_of<Source>; ++i) {
      const auto kind = static_cast<Source>(i);
      if (texture.has(kind)) {
        present |= kind;
        operands[count++] = texture.find(kind);
      }
    }
    attrs.set(attr::sources, present);
  }
};

Value image_variable(const Shader &shader, Value intrinsic) {
  if (image_form(shader.op(intrinsic)) != ImageForm::deref)
    return {};
  return find_variable(shader, shader.operand(intrinsic, 0));
}

} // namespace

Texture::Texture(const Shader &shader, Value instruction)
    : op(shader.op(instruction)), type(shader.type(instruction)), attrs(shader.attrs(instruction)) {
  uint32_t left = attrs.get(attr::sources).bits;
  for (const Value operand : shader.operands(instruction)) {
    sources_[std::countr_zero(left)] = operand;
    left &= left - 1;
  }
}

Value Texture::emit(Builder &builder) const {
  const Packed packed(*this);
  return builder.emit(op, type, std::span(packed.operands, packed.count), packed.attrs);
}

void Texture::write_to(Shader &shader, Value instruction) const {
  const Packed packed(*this);
  shader.set_op(instruction, op);
  shader.set_type(instruction, type);
  shader.set_attrs(instruction, packed.attrs);
  shader.set_operands(instruction, {packed.operands, packed.count});
}

Format image_format(const Shader &shader, Value intrinsic) {
  const Format own = shader.get(intrinsic, attr::format);
  const Value variable = own == Format::none ? image_variable(shader, intrinsic) : Value{};
  if (!variable)
    return own;
  const Type type = shader.without_arrays(shader.pointee(shader.type(variable)));
  return type.is_image() ? type.image().format : Format::none;
}

void rewrite_image(Shader &shader, Value intrinsic, ImageForm form, Value image) {
  shader.set(intrinsic, attr::format, image_format(shader, intrinsic));
  if (const Value variable = image_variable(shader, intrinsic)) {
    const Set<Access> declared = access_of(shader.variable(variable).decorations.qualifiers);
    shader.set(intrinsic, attr::access, shader.get(intrinsic, attr::access) | declared);
  }
  shader.set_op(intrinsic, image_op(form, image_action(shader.op(intrinsic))));
  shader.set_operand(intrinsic, 0, image);
}

} // namespace weft
