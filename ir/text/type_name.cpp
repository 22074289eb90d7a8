// Spells types, for the text form and for messages.
#include "ir/text/type_name.h"

#include "ir/internals.h"
#include "support/fail.h"

namespace weft {

namespace {

void append_plain(std::string &text, Type type) {
  for (const ScalarName &scalar : scalar_names) {
    if (scalar.type == type.component())
      text += scalar.name;
  }
  if (type.is_vector())
    text += join({"x", type.components()});
}

void append_image(std::string &text, Type type) {
  const ImageType image = type.image();
  text += join({name_of(type.kind()), "<", name_of(image.dim), ", "});
  append_plain(text, image.texel);
  text += image.arrayed ? ", arrayed" : "";
  text += image.multisampled ? ", multisampled" : "";
  text += image.storage ? ", storage" : "";
  if (image.depth != 0)
    text += join({", depth=", image.depth});
  if (image.format != Format::none)
    text += join({", format=", name_of(image.format)});
  text += '>';
}

// Any type but a pointer or an array.
void append_innermost(std::string &text, const Shader &shader, Type type,
                      std::span<const Label> struct_labels) {
  if (type.is_plain()) {
    append_plain(text, type);
  } else if (type.is_image()) {
    append_image(text, type);
  } else if (type.is(Kind::matrix)) {
    text += "matrix<";
    append_plain(text, type.column());
    text += join({", ", type.columns(), ">"});
  } else if (type.is(Kind::struct_)) {
    const Label own{shader.text(shader.info(type).name), 0};
    text += '$';
    (!struct_labels.empty() ? struct_labels[type.payload()]
     : own.stem.empty()     ? Label{"struct", type.payload()}
                            : own)
        .append_to(text);
  } else if (type.is(Kind::cooperative_matrix)) {
    const TypeInfo &info = shader.info(type);
    text += "cooperative_matrix<";
    append_plain(text, info.element);
    text += join({", ", info.length, ", ", info.stride, ", ", name_of(info.scope), ", ",
                  name_of(info.use), ">"});
  } else if (type.is(Kind::tensor)) {
    const Type contents = shader.info(type).element;
    text += "tensor<";
    append_plain(text, shader.without_arrays(contents));
    if (contents.is_plain())
      text += join({", rank=", shader.info(type).length});
    for (Type array = contents; !array.is_plain(); array = shader.info(array).element)
      text += join({", ", shader.info(array).length});
    text += '>';
  } else {
    text += name_of(type.kind());
  }
}

} // namespace

void Label::append_to(std::string &text) const {
  text += stem;
  if (!stem.empty() && number == 0)
    return;
  text += stem.empty() ? "" : ".";
  text += std::to_string(number);
}

void append_type(std::string &text, const Shader &shader, Type type,
                 std::span<const Label> struct_labels) {
  if (!is_valid(shader, type)) {
    text += join({"type ", type.bits});
    return;
  }
  Vec<Type> around(shader.context());
  while (type.is_pointer() || type.is(Kind::array)) {
    around.push_back(type);
    text += type.is_pointer() ? join({"ptr<", name_of(type.storage()), ", "}) : "array<";
    type = type.is_pointer() ? shader.pointee(type) : shader.info(type).element;
  }
  append_innermost(text, shader, type, struct_labels);
  while (!around.empty()) {
    const Type outer = around.pop_back();
    if (outer.is(Kind::array) && shader.info(outer).length != 0)
      text += join({", ", shader.info(outer).length});
    if (outer.is(Kind::array) && shader.info(outer).stride != 0)
      text += join({", stride=", shader.info(outer).stride});
    text += '>';
  }
}

std::string type_name(const Shader &shader, Type type) {
  std::string text;
  append_type(text, shader, type);
  return text;
}

std::optional<Type> scalar_type_named(std::string_view name) {
  for (const ScalarName &scalar : scalar_names) {
    if (scalar.name == name)
      return scalar.type;
  }
  return std::nullopt;
}

} // namespace weft
