// Follows derefs to their binding, and looks up that binding's state.
#include "lower/texture/binding.h"

#include "ir/fail.h"

#include <algorithm>

namespace weft {

namespace {

// A dynamic index can reach any element, so they must all agree.
TextureState state_of_array(const Target &target, const Binding &binding) {
  DescriptorAddress first = binding.address;
  first.element = 0;
  const std::span<const BindingState> all = target.bindings();
  const auto begin = std::ranges::lower_bound(all, first, {}, &BindingState::address);
  DescriptorAddress past = binding.address;
  if (binding.length != 0)
    past.element = binding.length;
  const std::span elements(begin, std::ranges::lower_bound(all, past, {}, &BindingState::address));
  const bool all_listed = !elements.empty() && elements.size() == binding.length;
  const TextureState state = target.state_of(all_listed ? first : binding.address);
  for (const BindingState &element : elements) {
    if (target.state_of(element.address) != state)
      unsupported("set ", first.set, " binding ", first.binding,
                  " has a dynamic index, but the state of element ", element.address.element,
                  " differs from the others'");
  }
  return state;
}

TextureState state_of_descriptor(const Shader &shader, const Texture &texture, const Target &target,
                                 const DescriptorSources &sources) {
  if (target.bindings().empty() && target.state_callback == nullptr)
    return target.default_state;
  const std::optional<Binding> binding = find_binding(shader, texture, sources);
  if (!binding)
    unsupported("the target gives state by binding, and this ", name_of(sources.kind),
                "'s binding cannot be seen");
  return binding->address.element == DescriptorAddress::any_element
             ? state_of_array(target, *binding)
             : target.state_of(binding->address);
}

} // namespace

uint32_t descriptor_count(const Shader &shader, Type type) {
  uint64_t count = 1;
  for (; type.is(Kind::array); type = shader.info(type).element)
    count = std::min<uint64_t>(count * shader.info(type).length, UINT32_MAX);
  return static_cast<uint32_t>(count);
}

DescriptorPath follow(const Shader &shader, Value pointer) {
  DescriptorPath path;
  uint32_t stride = descriptor_count(shader, shader.pointee(shader.type(pointer)));
  for (;; pointer = shader.operand(pointer, 0)) {
    const Op op = shader.op(pointer);
    if (op == Op::variable)
      path.variable = pointer;
    if (op == Op::deref_image)
      continue;
    if (op != Op::deref_element)
      return path;
    if (const std::optional<uint64_t> index = shader.constant_bits(shader.operand(pointer, 1))) {
      path.element += static_cast<uint32_t>(*index) * stride;
    } else {
      path.dynamic = true;
      path.non_uniform |= shader.get(pointer, attr::non_uniform);
    }
    stride *= shader.child_count(shader.pointee(shader.type(shader.operand(pointer, 0))));
  }
}

DescriptorAddress address_of(const Shader &shader, Value variable) {
  const Decorations &decorations = shader.variable(variable).decorations;
  return {decorations.get(Decoration::set), decorations.get(Decoration::binding)};
}

std::optional<Binding> find_binding(const Shader &shader, const Texture &texture,
                                    const DescriptorSources &sources) {
  const auto number = [&](Value v, uint32_t component) {
    return v ? static_cast<uint32_t>(shader.constant_bits(v, component).value_or(0)) : 0;
  };
  if (const Value note = texture.find(sources.binding))
    return Binding{{number(note, 0), number(note, 1), number(note, 2)},
                   number(texture.find(sources.count), 0)};
  const Value pointer = texture.find(sources.deref);
  const DescriptorPath path = pointer ? follow(shader, pointer) : DescriptorPath{};
  if (!path.variable)
    return std::nullopt;
  Binding binding{address_of(shader, path.variable),
                  descriptor_count(shader, shader.pointee(shader.type(path.variable)))};
  if (!path.dynamic)
    binding.address.element = path.element;
  return binding;
}

TextureState find_state(const Shader &shader, const Texture &texture, const Target &target) {
  TextureState state = state_of_descriptor(shader, texture, target, texture_sources);
  if (texture.has(Source::sampler_deref) || texture.has(Source::sampler_index) ||
      texture.has(Source::sampler_handle)) {
    const TextureState sampler = state_of_descriptor(shader, texture, target, sampler_sources);
    state.compare = sampler.compare;
    state.clamp = sampler.clamp;
    state.lod_bias = sampler.lod_bias;
    if (sampler.packing)
      state.packing = sampler.packing;
  }
  return state;
}

} // namespace weft
