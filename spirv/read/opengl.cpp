// Lays out loose uniforms and atomic counters, and keeps OpenGL's kinds of binding apart.
#include "spirv/read/opengl.h"

#include "support/fail.h"

#include <weft/opengl.h>
#include <weft/resources.h>
#include <weft/type_layout.h>

namespace weft::spirv {

namespace {

uint32_t checked_uniform_bytes(uint64_t bytes) {
  if (bytes > INT32_MAX)
    fail(ErrorKind::limit, {"more than ", INT32_MAX, " bytes of loose uniforms or counters"});
  return static_cast<uint32_t>(bytes);
}

} // namespace

// Limits::type_depth bounds the recursion.
OpenGlVariables::Layout OpenGlVariables::lay_out(Type type) {
  if (type.is_plain() || type.is(Kind::matrix)) {
    const Type vector = type.is_plain() ? type : type.column();
    const uint32_t bytes = component_bytes(vector);
    return {type, bytes * vector.components() * shader_.leaf_count(type), bytes};
  }
  if (!type.is_aggregate())
    unsupported("a loose uniform of kind ", name_of(type.kind()), " is not supported");
  if (const Layout known = layouts_[type.bits]; known.type)
    return known;
  const TypeInfo info = shader_.info(type);
  Layout whole{{}, 0, 1};
  if (type.is(Kind::array)) {
    const Layout element = lay_out(info.element);
    whole = {shader_.array_of(element.type, info.length, element.size),
             checked_uniform_bytes(uint64_t{element.size} * info.length), element.alignment};
  } else {
    Vec<Member> members(shader_.context());
    members.append(shader_.members(type));
    for (Member &member : members) {
      whole.alignment = std::max(whole.alignment, lay_out(member.type).alignment);
      member = place(member, whole.size);
    }
    whole.size = checked_uniform_bytes(round_up(whole.size, whole.alignment));
    whole.type = shader_.add_struct(members, false, info.name);
  }
  return layouts_[type.bits] = whole;
}

// Puts the member at `end` or soon after, and moves `end` past it.
Member OpenGlVariables::place(Member member, uint32_t &end) {
  const Layout layout = lay_out(member.type);
  const uint32_t offset = checked_uniform_bytes(round_up(end, layout.alignment));
  end = checked_uniform_bytes(uint64_t{offset} + layout.size);
  member.type = layout.type;
  member.decorations.set(Decoration::offset, offset);
  if (const Type inner = shader_.without_arrays(member.type); inner.is(Kind::matrix))
    member.decorations.set(Decoration::matrix_stride, lay_out(inner.column()).size);
  return member;
}

Value OpenGlVariables::with_layout(Value constant) {
  const Type type = lay_out(shader_.type(constant)).type;
  if (type == shader_.type(constant))
    return constant;
  if (shader_.op(constant) != Op::composite)
    return shader_.zero(type);
  if (const Value known = constants_[constant.id])
    return known;
  Vec<Value> parts(shader_.context());
  for (const Value part : shader_.operands(constant))
    parts.push_back(with_layout(part));
  return constants_[constant.id] = shader_.composite(type, parts);
}

void OpenGlVariables::wrap(Value variable) {
  shader_.set_mode(Mode::opengl);
  const Type pointer = shader_.type(variable);
  Decorations &decorations = shader_.variable(variable).decorations;
  const bool is_counter = pointer.storage() == Storage::storage;
  end_ = checked_uniform_bytes(round_up(end_, 4));
  uint32_t counter_offset = decorations.get(Decoration::offset);
  const Member members[] = {place({shader_.pointee(pointer), shader_.name(variable)},
                                  is_counter ? counter_offset : end_)};
  const Type block = shader_.add_struct(members, true, shader_.name(variable));
  shader_.set_type(variable, shader_.pointer_to(block, pointer.storage()));
  if (Value &initializer = shader_.variable(variable).initializer) {
    const Value contents[] = {with_layout(initializer)};
    initializer = shader_.composite(block, contents);
  }

  decorations.qualifiers |= is_counter ? Qualifier::atomic_counter : Qualifier::loose_uniform;
  decorations.clear(Decoration::offset);
  if (is_counter)
    decorations.set(Decoration::set, opengl_set(shader_, variable));
}

void OpenGlVariables::separate_bindings() {
  const auto is_in_first_set = [&](const Variable &variable) {
    return is_resource(shader_, variable) && variable.decorations.get(Decoration::set) == 0;
  };
  HashMap<uint64_t, uint32_t> kinds(shader_.context()); // by binding, a bit for each kind
  bool has_clash = false;
  uint32_t blocks = 0;
  uint32_t loose = 0;
  for (const Variable &variable : shader_.variables()) {
    blocks += shader_.type(variable.value).storage() == Storage::push_constant ? 1 : 0;
    loose += variable.decorations.has(Qualifier::loose_uniform) ? 1 : 0;
    if (!is_in_first_set(variable))
      continue;
    uint32_t &seen = kinds[variable.decorations.get(Decoration::binding)];
    seen |= 1U << opengl_set(shader_, variable.value);
    has_clash |= !std::has_single_bit(seen);
  }
  if (loose != 0 && loose != blocks)
    unsupported("the shader has both OpenGL's loose uniforms and Vulkan's push constants");
  if (!has_clash)
    return;
  shader_.set_mode(Mode::opengl_sets);
  for (const Variable &variable : shader_.variables()) {
    if (is_in_first_set(variable))
      shader_.variable(variable.value)
          .decorations.set(Decoration::set, opengl_set(shader_, variable.value));
  }
}

void OpenGlVariables::check_vertex_inputs() const {
  if (shader_.stage() != Stage::vertex)
    return;
  for (const Variable &variable : shader_.variables()) {
    const Type pointer = shader_.type(variable.value);
    const Type type = shader_.without_arrays(shader_.pointee(pointer));
    const Type vector = type.is(Kind::matrix) ? type.column() : type;
    if (pointer.storage() == Storage::input && vector.is_vector() && vector.width() == 64 &&
        vector.components() > 2)
      unsupported("an OpenGL vertex input with 3 or 4 components of 64 bits is not supported");
  }
}

} // namespace weft::spirv
