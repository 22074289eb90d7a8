// Describes types and variables to C, and makes them from such descriptions.
#include "ir/internals.h"
#include "vulkan/api/builder.h"

using namespace weft;
using namespace weft::vulkan;

namespace {

constexpr WeftTypeId impossible_type = UINT32_MAX;
static_assert(count_of<Decoration> <= std::size(WeftDecorations{}.numbers));

WeftDecorations to_c(const Decorations &decorations) {
  WeftDecorations made = {decorations.qualifiers.bits, decorations.present().bits, {}};
  for (uint32_t i = 0; i < count_of<Decoration>; ++i)
    made.numbers[i] = decorations.get(static_cast<Decoration>(i));
  return made;
}

Decorations from_c(const WeftDecorations &given) {
  Decorations made;
  made.qualifiers = Set<Qualifier>(given.qualifiers);
  for (uint32_t left = given.present; left != 0; left &= left - 1) {
    const int key = std::countr_zero(left);
    made.set(checked_enum<Decoration>(key, "the decoration"), given.numbers[key]);
  }
  return made;
}

// The names may be the shader's own, which adding the first of them could move.
Type build_structure(WeftBuilder &builder, const WeftTypeInfo &info,
                     std::span<const WeftMember> given) {
  Shader &shader = builder.shader;
  Vec<char> names(shader.context());
  const auto keep = [&](const char *name) {
    names.append(text_of(name));
    names.push_back('\0');
  };
  for (const WeftMember &member : given)
    keep(member.name);
  keep(info.name);

  const char *name = names.data();
  Vec<Member> members(shader.context());
  for (const WeftMember &member : given) {
    members.push_back(
        {builder.type(member.type), shader.add_text(name), from_c(member.decorations)});
    name += std::strlen(name) + 1;
  }
  return shader.add_struct(members, info.block, shader.add_text(name));
}

Type build_image(const WeftBuilder &builder, const WeftTypeInfo &info) {
  const Type texel = builder.type(info.element);
  if (!texel.is_scalar() || !(texel.is_integer() || texel.is(Kind::float_)) || info.image.depth > 2)
    malformed("an image needs texels that are numbers, and a depth of 0, 1 or 2");
  return Type::image({.texel = texel,
                      .dim = checked_enum<Dim>(info.image.dim, "the dimension"),
                      .arrayed = info.image.arrayed,
                      .multisampled = info.image.multisampled,
                      .storage = info.image.storage,
                      .depth = static_cast<uint8_t>(info.image.depth),
                      .format = checked_enum<Format>(info.image.format, "the format")});
}

Type build_type(WeftBuilder &builder, const WeftTypeInfo &info, const WeftMember *members) {
  Shader &shader = builder.shader;
  const Kind kind = checked_enum<Kind>(info.kind, "the kind of type");
  const Type element = builder.type(info.element);
  switch (kind) {
  case Kind::matrix:
    if (!element.is(Kind::float_) || element.components() - 2 >= 3 || info.length - 2 >= 3)
      malformed("a matrix has two to four columns of two to four floats");
    return Type::matrix(element, info.length);
  case Kind::array:
    return shader.array_of(element, info.length, info.stride);
  case Kind::struct_:
    return build_structure(builder, info, array_of(members, info.length, "members"));
  case Kind::cooperative_matrix:
    return shader.cooperative_matrix(
        {element, info.length, info.cooperative_matrix.columns,
         checked_enum<Scope>(info.cooperative_matrix.scope, "the scope"),
         checked_enum<MatrixUse>(info.cooperative_matrix.use, "the matrix use")});
  case Kind::tensor:
    return shader.tensor(element, info.length);
  case Kind::pointer:
    if (info.storage == WEFT_STORAGE_NONE)
      malformed("a pointer needs a storage");
    return shader.pointer_to(element, checked_enum<Storage>(info.storage, "the storage"));
  case Kind::image:
  case Kind::sampled_image:
    return build_image(builder, info).with_kind(kind);
  default:
    if (!Type::make(kind).is_plain())
      return Type::make(kind);
    const Type plain{weft_plain_type(info.kind, info.width, info.components)};
    if (!is_valid(shader, plain))
      malformed("there is no ", name_of(kind), " type of ", info.components, " times ", info.width,
                " bits");
    return plain;
  }
}

// Returns whether anything but the name differs from what the variable had.
bool describe_variable(WeftBuilder &builder, Value v, const WeftVariable &given) {
  Shader &shader = builder.shader;
  const Variable old = shader.variable(v);
  const Variable made = {v,
                         shader.text(old.name) == text_of(given.name)
                             ? old.name
                             : shader.add_text(text_of(given.name)),
                         given.initializer != 0 ? builder.value(given.initializer) : Value{},
                         from_c(given.decorations)};
  shader.variable(v) = made;
  return made.initializer != old.initializer || made.decorations != old.decorations;
}

} // namespace

WeftType weft::vulkan::summarize_type(const Shader &shader, Type type) {
  const Type data = type.is_pointer() ? shader.pointee(type) : type;
  return {static_cast<WeftKind>(type.kind()), data.is_plain() ? data.width() : 0,
          data.is_plain() ? data.components() : 0, static_cast<WeftStorage>(type.storage())};
}

WeftTypeId weft_type_of(const WeftShader *shader, WeftValue value) {
  return shader->ir.type({value}).bits;
}

WeftTypeInfo weft_type_info(const WeftShader *shader, WeftTypeId id) {
  const Shader &ir = shader->ir;
  const Type type = is_valid(ir, Type{id}) ? Type{id} : types::none;
  WeftTypeInfo info = {};
  info.kind = static_cast<WeftKind>(type.kind());
  info.name = "";
  if (type.is_plain()) {
    info.width = type.width();
    info.components = type.components();
  } else if (type.is_pointer()) {
    info.element = ir.pointee(type).bits;
    info.storage = static_cast<WeftStorage>(type.storage());
  } else if (type.is(Kind::matrix)) {
    info.element = type.column().bits;
    info.length = type.columns();
  } else if (type.is_image()) {
    const ImageType image = type.image();
    info.element = image.texel.bits;
    info.image = {static_cast<WeftDim>(image.dim),
                  image.arrayed,
                  image.multisampled,
                  image.storage,
                  image.depth,
                  static_cast<WeftFormat>(image.format)};
  } else if (type.is_in_table()) {
    const TypeInfo &row = ir.info(type);
    info.element = row.element.bits;
    info.length = row.length;
    info.name = ir.text(row.name).data();
    info.block = row.block;
    if (type.is(Kind::cooperative_matrix))
      info.cooperative_matrix = {row.stride, static_cast<WeftScope>(row.scope),
                                 static_cast<WeftMatrixUse>(row.use)};
    else
      info.stride = row.stride;
  }
  return info;
}

WeftMember weft_member(const WeftShader *shader, WeftTypeId structure, uint32_t index) {
  const Shader &ir = shader->ir;
  const Type type{structure};
  if (!is_valid(ir, type) || !type.is(Kind::struct_) || index >= ir.info(type).length)
    return {0, "", {}};
  const Member &member = ir.members(type)[index];
  return {member.type.bits, ir.text(member.name).data(), to_c(member.decorations)};
}

// Whether the kind has this width, and a vector this many components, is checked at each use.
WeftTypeId weft_plain_type(WeftKind kind, uint32_t width, uint32_t components) {
  if (kind < WEFT_KIND_BOOL || kind > WEFT_KIND_ADDRESS || components > UINT16_MAX)
    return impossible_type;
  const Type scalar = Type::scalar(static_cast<Kind>(kind), width);
  return scalar.width() == width ? scalar.vector(components).bits : impossible_type;
}

WeftValue weft_variable_at(const WeftShader *shader, uint32_t index) {
  const std::span<const Variable> all = shader->ir.variables();
  return index < all.size() ? all[index].value.id : 0;
}

WeftVariable weft_variable(const WeftShader *shader, WeftValue variable) {
  const Shader &ir = shader->ir;
  const Value v{variable};
  if (ir.op(v) != Op::variable)
    return {0, WEFT_STORAGE_NONE, "", 0, {}};
  const Variable &it = ir.variable(v);
  return {ir.pointee(ir.type(v)).bits, static_cast<WeftStorage>(ir.type(v).storage()),
          ir.text(it.name).data(), it.initializer.id, to_c(it.decorations)};
}

WeftTypeId weft_build_type(WeftBuilder *builder, const WeftTypeInfo *info,
                           const WeftMember *members) {
  return builder->call([&] { return build_type(*builder, *info, members).bits; });
}

WeftValue weft_build_variable(WeftBuilder *builder, const WeftVariable *variable) {
  return builder->call([&] {
    const Value v = builder->shader.add_variable(
        builder->type(variable->type), checked_enum<Storage>(variable->storage, "the storage"));
    describe_variable(*builder, v, *variable);
    builder->has_changed = true;
    return v.id;
  });
}

void weft_set_variable(WeftBuilder *builder, WeftValue value, const WeftVariable *variable) {
  builder->edit([&](Shader &shader) {
    const Value v = builder->value(value);
    if (shader.op(v) != Op::variable)
      malformed(value, " is not a variable");
    const WeftVariable old = weft_variable(&builder->view, v.id);
    if (old.type != variable->type || old.storage != variable->storage)
      malformed("a variable must keep its type and its storage");
    builder->has_changed |= describe_variable(*builder, v, *variable);
  });
}
