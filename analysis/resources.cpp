// Classifies descriptor variables, and finds out how each is used.

#include "support/fail.h"

#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/resources.h>

#include <algorithm>

namespace weft {

namespace {

DescriptorType image_type(const ImageType &image) {
  using enum DescriptorType;
  if (image.dim == Dim::subpass)
    return input_attachment;
  if (image.dim == Dim::buffer)
    return image.storage ? storage_texel_buffer : uniform_texel_buffer;
  return image.storage ? storage_image : sampled_image;
}

Set<Use> texture_use(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::txs || op == Op::lod || op == Op::texture_levels || op == Op::texture_samples)
    return Use::query;
  if (!needs_sampler(op))
    return Use::read;
  const Set<Use> use = op == Op::tg4 ? Use::gather : Use::sample;
  return find_source(shader, v, Source::comparator) ? use | Use::compare : use;
}

// Whether `v` hands a pointer to a value that may also point into another buffer.
bool merges_pointers(const Shader &shader, Value v) {
  return shader.op(v) == Op::select || shader.is(v, Trait::structure);
}

// What `v` does with a pointer among its operands.
Set<Use> use_by(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (shader.is(v, Trait::texture))
    return texture_use(shader, v);
  if (shader.is(v, Trait::image)) {
    constexpr Use by_action[] = {Use::read, Use::write, Use::atomic, Use::query, Use::query};
    return by_action[static_cast<size_t>(image_action(op))];
  }
  if (is_in(op, OpFamily::filter))
    return op == Op::footprint ? Use::query : Use::sample;
  if (is_cooperative_access(op) || op_info(op).memory == OpMemory::image)
    return is_load(op) ? Use::read : shader.is(v, Trait::store) ? Use::write : Use::atomic;
  switch (op) {
  case Op::load:
  case Op::cmat_begin_decode:
  case Op::vector_multiply:
  case Op::graph_operation:
  case Op::prefetch:
    return Use::read;
  case Op::store:
    return shader.type(shader.operand(v, 1)).is_pointer() ? Set<Use>(Use::read, Use::write)
                                                          : Use::write;
  case Op::graph_output:
    return {Use::read, Use::write};
  case Op::atomic:
    return Use::atomic;
  case Op::array_length:
  case Op::tensor_size:
  case Op::pointer_equal:
  case Op::pointer_difference:
    return Use::query;
  default: // the pointer gets away, so anything may happen to it
    return merges_pointers(shader, v)
               ? Set<Use>(Use::read, Use::write, Use::atomic, Use::query, Use::indexed)
               : Set<Use>(Use::read, Use::write);
  }
}

// The constant part of a slot, as lower_descriptors() writes one.
uint32_t known_part(const Shader &shader, Value slot) {
  const Value last = shader.op(slot) == Op::iadd ? shader.operand(slot, 1) : slot;
  return static_cast<uint32_t>(shader.constant_bits(last).value_or(0));
}

// After lower_descriptors() alone, a texture instruction tells its binding, and an image its slot.
class NumberedUses {
public:
  NumberedUses(const Shader &shader, Vec<Set<Use>> &uses)
      : shader_(shader), uses_(uses), by_binding_(shader.context()), by_slot_(shader.context()) {
    for (const Variable &variable : shader.variables()) {
      const Decorations &it = variable.decorations;
      const uint32_t index = shader.variable_index(variable.value);
      if (it.has(Decoration::uses) || !is_resource(shader, variable) ||
          !(it.has(Decoration::slot) || it.has(Decoration::sampler_slot) ||
            it.has(Decoration::texture_slot)))
        continue;
      by_binding_.push_back(
          {uint64_t{it.get(Decoration::set)} << 32 | it.get(Decoration::binding), index});
      const DescriptorType type = resource_type(shader, variable.value);
      if (it.has(Decoration::slot) &&
          (type == DescriptorType::storage_image || type == DescriptorType::storage_texel_buffer ||
           type == DescriptorType::input_attachment))
        by_slot_.push_back({it.get(Decoration::slot), index});
    }
    std::ranges::sort(by_binding_, {}, &Entry::key);
    std::ranges::sort(by_slot_, {}, &Entry::key);
  }

  void visit(Value v) {
    if (shader_.is(v, Trait::image) && image_form(shader_.op(v)) != ImageForm::deref) {
      const Value slot = shader_.operand(v, 0);
      const Entry *const after =
          std::ranges::upper_bound(by_slot_, known_part(shader_, slot), {}, &Entry::key);
      if (after != by_slot_.begin())
        add(by_slot_, after[-1].key, v, !shader_.is_constant(slot), attr::non_uniform);
    }
    for (const DescriptorSources &sources : {texture_sources, sampler_sources}) {
      const Value address =
          shader_.is(v, Trait::texture) ? find_source(shader_, v, sources.binding) : Value{};
      const auto part = [&](uint32_t i) { return shader_.constant_bits(address, i).value_or(0); };
      if (address)
        add(by_binding_, part(0) << 32 | part(1), v, part(2) == DescriptorAddress::any_element,
            sources.non_uniform);
    }
  }

private:
  struct Entry {
    uint64_t key;
    uint32_t variable;
    Set<Use> added = {}; // to all with this key; kept in the first
  };

  void add(Vec<Entry> &entries, uint64_t key, Value v, bool indexed, Field<bool> non_uniform) {
    Set<Use> use = use_by(shader_, v);
    if (indexed)
      use |= shader_.get(v, non_uniform) ? Set<Use>(Use::indexed, Use::non_uniform) : Use::indexed;
    const auto aliases = std::ranges::equal_range(entries, key, {}, &Entry::key);
    if (aliases.empty() || use.without(aliases.front().added).empty())
      return;
    aliases.front().added |= use;
    for (const Entry &entry : aliases)
      uses_[entry.variable] |= use;
  }

  const Shader &shader_;
  Vec<Set<Use>> &uses_;
  Vec<Entry> by_binding_;
  Vec<Entry> by_slot_;
};

} // namespace

bool is_resource(const Shader &shader, const Variable &variable) {
  return Set<Storage>(Storage::descriptor, Storage::uniform, Storage::storage)
             .has(shader.type(variable.value).storage()) &&
         !variable.decorations.has(Decoration::builtin);
}

DescriptorType resource_type(const Shader &shader, Value variable) {
  using enum DescriptorType;
  const Type pointer = shader.type(variable);
  if (pointer.storage() != Storage::descriptor)
    return pointer.storage() == Storage::uniform ? uniform_buffer : storage_buffer;
  const Type type = shader.without_arrays(shader.pointee(pointer));
  if (type.is(Kind::sampled_image) && type.image().dim != Dim::buffer)
    return combined_image_sampler;
  if (type.is_image())
    return image_type(type.image());
  if (type.is(Kind::tensor))
    return tensor;
  if (!type.is(Kind::sampler) && !type.is(Kind::acceleration_structure))
    unsupported("a descriptor variable of kind ", name_of(type.kind()), " has no Vulkan type");
  return type.is(Kind::sampler) ? sampler : acceleration_structure;
}

uint32_t descriptor_count(const Shader &shader, Type type) {
  uint64_t count = 1;
  for (; type.is(Kind::array); type = shader.info(type).element)
    count = std::min<uint64_t>(count * shader.info(type).length, UINT32_MAX);
  return static_cast<uint32_t>(count);
}

DescriptorPath trace_descriptor(const Shader &shader, Value pointer) {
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

DescriptorAddress descriptor_address_of(const Shader &shader, Value variable) {
  const Decorations &decorations = shader.variable(variable).decorations;
  return {decorations.get(Decoration::set), decorations.get(Decoration::binding)};
}

Vec<Set<Use>> find_uses(const Shader &shader) {
  Vec<Set<Use>> uses(shader.context(), shader.variables().size());
  struct Path {
    Value root;
    bool in_array; // it points at descriptors, not into a buffer
  };
  ValueMap<Path> paths(shader);
  for (const Variable &variable : shader.variables()) {
    if (is_resource(shader, variable))
      paths[variable.value] = {variable.value,
                               shader.pointee(shader.type(variable.value)).is(Kind::array)};
  }
  NumberedUses numbered(shader, uses);
  for (const Value v : shader.walk()) {
    if (!may_take_pointers(shader.op(v)))
      continue;
    numbered.visit(v);
    for (const Value operand : shader.operands(v)) {
      const Path path = paths[operand];
      if (!path.root)
        continue;
      Set<Use> &use = uses[shader.variable_index(path.root)];
      if (!shader.is(v, Trait::deref)) {
        use |= use_by(shader, v);
        if (is_read_only(shader.type(path.root).storage()) && !shader.is(v, Trait::image) &&
            !keeps_descriptor_pointers(shader.op(v)))
          use = use.without(Use::write);
        continue;
      }
      paths[v] = {path.root, path.in_array && shader.pointee(shader.type(v)).is(Kind::array)};
      const bool chooses = shader.op(v) == Op::deref_step
                               ? points_at_buffers(shader, shader.type(v))
                               : path.in_array && shader.op(v) == Op::deref_element;
      if (chooses && !shader.is_constant(shader.operand(v, 1)))
        use |= shader.get(v, attr::non_uniform) ? Set<Use>(Use::indexed, Use::non_uniform)
                                                : Use::indexed;
    }
  }
  return uses;
}

} // namespace weft
