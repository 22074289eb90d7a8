// Finds the binding that an instruction names, and looks up that binding's state.
#include "lower/texture/binding.h"

#include "support/fail.h"

#include <weft/formats.h>

#include <algorithm>
#include <functional>

namespace weft {

namespace {

// `state` without the parts that cannot change what this target makes of the instruction.
TextureState relevant_part(const Target &target, const Texture &texture, TextureState state) {
  using enum Lowering;
  if (!target.rules.has(compare))
    state.compare = {};
  if (!target.rules.has(clamp))
    state.clamp = {};
  if (!target.rules.has_any({sampler_lod_bias, bias_min_lod, gradients, no_derivatives, clamp}))
    state.lod_bias = 0;
  const bool reads_view = state.ycbcr || state.packing || target.packing_override ||
                          target.packing > PackingPolicy::relaxed ||
                          target.limits.lacks.has(Feature::float_formats) ||
                          target.rules.has_any({swizzle, srgb, compare});
  if (reads_view)
    return state;
  TextureState part = {.compare = state.compare, .clamp = state.clamp, .lod_bias = state.lod_bias};
  if ((texture.op == Op::txf || texture.op == Op::txf_ms) && checks_bounds(target, texture.attrs)) {
    part.swizzle = state.swizzle;
    part.lacks_alpha = lacks_alpha(state);
  }
  return part;
}

// The elements of the array that have a state of their own, in order.
Vec<DescriptorAddress> listed_elements(Context &context, const Target &target,
                                       const Binding &binding) {
  DescriptorAddress first = binding.address;
  first.element = 0;
  DescriptorAddress past = binding.address;
  if (binding.length != 0)
    past.element = binding.length;
  Vec<DescriptorAddress> elements(context);
  const auto add = [&](auto all, auto address) {
    for (auto it = std::ranges::lower_bound(all, first, {}, address);
         it != all.end() && std::invoke(address, *it) < past; ++it)
      elements.push_back(std::invoke(address, *it));
  };
  add(target.bindings(), &BindingState::address);
  if (target.callback_elements != nullptr)
    add(target.callback_elements(target.user), std::identity());
  std::ranges::sort(elements);
  elements.truncate(elements.size() - std::ranges::unique(elements).size());
  return elements;
}

// A dynamic index can reach any element, so they must all agree.
TextureState state_of_array(Context &context, const Target &target, const Texture &texture,
                            const Binding &binding) {
  const Vec<DescriptorAddress> elements = listed_elements(context, target, binding);
  const bool all_listed = !elements.empty() && elements.size() == binding.length;
  const TextureState state = target.state_of(all_listed ? elements[0] : binding.address);
  const TextureState wanted = relevant_part(target, texture, state);
  for (const DescriptorAddress element : elements) {
    if (relevant_part(target, texture, target.state_of(element)) != wanted)
      unsupported("set ", element.set, " binding ", element.binding,
                  " has a dynamic index, but the state of element ", element.element,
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
             ? state_of_array(shader.context(), target, texture, *binding)
             : target.state_of(binding->address);
}

} // namespace

bool lacks_alpha(const TextureState &state) {
  return state.lacks_alpha || state.depth != DepthFormat::none ||
         (state.format != Format::none && format_info(state.format).channels() < 4);
}

// An input attachment is read at the fragment's own pixel, which is always inside it.
bool checks_bounds(const Target &target, Attrs attrs) {
  return (target.rules.has(Lowering::robust_image) ||
          (target.rules.has(Lowering::robust_texel_buffer) &&
           attrs.get(attr::dim) == Dim::buffer)) &&
         !is_attachment(attrs);
}

std::optional<Binding> find_binding(const Shader &shader, const Texture &texture,
                                    const DescriptorSources &sources) {
  const auto number = [&](Value v, uint32_t component) {
    return v ? static_cast<uint32_t>(shader.constant_bits(v, component).value_or(0)) : 0;
  };
  if (const Value address = texture.find(sources.binding))
    return Binding{{number(address, 0), number(address, 1), number(address, 2)},
                   number(texture.find(sources.count), 0)};
  const Value pointer = texture.find(sources.deref);
  const DescriptorPath path = pointer ? trace_descriptor(shader, pointer) : DescriptorPath{};
  if (!path.variable)
    return std::nullopt;
  Binding binding{descriptor_address_of(shader, path.variable),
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
