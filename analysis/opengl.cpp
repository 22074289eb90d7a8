// Lists an OpenGL shader's loose uniforms, and tells its kinds of binding apart.
#include <weft/opengl.h>

#include <weft/type_layout.h>

namespace weft {

Vec<LooseUniform> loose_uniforms(const Shader &shader) {
  Vec<LooseUniform> uniforms(shader.context());
  const Sizes sizes(shader);
  for (const Variable &variable : shader.variables()) {
    const Decorations &decorations = variable.decorations;
    const Type block = shader.pointee(shader.type(variable.value));
    if (!decorations.has(Qualifier::loose_uniform) || !block.is(Kind::struct_) ||
        shader.child_count(block) != 1)
      continue;
    const Member &member = shader.members(block)[0];
    uniforms.push_back(
        {variable.value, shader.text(variable.name),
         decorations.has(Decoration::location)
             ? std::optional(decorations.get(Decoration::location))
             : std::nullopt,
         member.type, member.decorations.get(Decoration::offset),
         static_cast<uint32_t>(std::min<uint64_t>(sizes.natural_size(member.type), INT32_MAX))});
  }
  return uniforms;
}

Vec<uint32_t> initial_words(const Shader &shader, const LooseUniform &uniform) {
  Vec<uint32_t> words(shader.context());
  const Value block = shader.variable(uniform.variable).initializer;
  if (!block)
    return words;
  const Sizes sizes(shader);
  const uint64_t count = round_up(sizes.natural_size(uniform.type), 4) / 4;
  shader.charge_budget(count);
  words.resize(count);
  sizes.write_constant(block, 0, words);
  return words;
}

uint32_t opengl_set(const Shader &shader, Value variable) {
  if (shader.variable(variable).decorations.has(Qualifier::atomic_counter))
    return 4;
  const Type pointer = shader.type(variable);
  if (pointer.storage() != Storage::descriptor)
    return pointer.storage() == Storage::uniform ? 0 : 1;
  const Type type = shader.without_arrays(shader.pointee(pointer));
  return type.is_image() && type.image().storage ? 3 : 2;
}

} // namespace weft
