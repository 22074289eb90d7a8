// Finds each descriptor through the pipeline layout, at the instruction that uses it.
//
//                     flat                       memory
//   tex(&images[i])   tex(index=slot, offset=i)  tex(handle=load_descriptor(offset + i * stride))
//   &buffers[i]       buffer_at(slot + i)        buffer_at(load_descriptor(offset + i * stride))
//
// name_images.h rewrites the texture and image instructions, with the places found here. A second
// walk follows the pointers to buffers and acceleration structures.
#include "lower/descriptors/name_images.h"
#include "lower/targets/limits.h"
#include "lower/texture/binding.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/resources.h>
#include <weft/type_layout.h>

#include <algorithm>

namespace weft {

namespace {

using enum DescriptorType;

// Vulkan's table of the descriptor types that each kind of variable may be bound to.
bool serves(DescriptorType bound, DescriptorType wanted) {
  if (bound == combined_image_sampler)
    return wanted <= sampled_image;
  if (bound == uniform_buffer_dynamic || bound == inline_uniform_block)
    return wanted == uniform_buffer;
  return bound == wanted || (bound == storage_buffer_dynamic && wanted == storage_buffer);
}

bool serves(const LayoutBinding &binding, DescriptorType wanted) {
  if (binding.type != mutable_)
    return serves(binding.type, wanted);
  for (uint32_t i = 0; i < count_of<DescriptorType>; ++i) {
    const auto type = static_cast<DescriptorType>(i);
    if (binding.mutable_types.has(type) && serves(type, wanted))
      return true;
  }
  return binding.mutable_types.empty();
}

// Gives the slot, handle or address of a descriptor, and records its place on the variable.
class Locator final : public DescriptorFinder {
public:
  Locator(Shader &shader, const DescriptorOptions &options, std::span<const LayoutBinding> bindings)
      : shader_(shader), options_(options), bindings_(bindings) {}

  DescriptorPlace find(Builder &b, const DescriptorUse &use) const override {
    if (options_.callback.find != nullptr)
      return ask_driver(options_.callback, b, use);
    if (options_.style == DescriptorStyle::memory)
      return {load_from_memory(b, use)};
    const LayoutBinding &binding = binding_of(use.variable);
    if (binding.type == mutable_ && binding.mutable_types.empty())
      unsupported("set ", binding.set, " binding ", binding.binding,
                  " is mutable, and has no flat slots because the layout does not list its types");
    return {.first_slot = binding.slot_of(use.kind)};
  }

  // Of a buffer or an acceleration structure.
  Value find_value(Builder &b, const DescriptorUse &use) const {
    const DescriptorPlace place = find(b, use);
    if (place.value)
      return place.value;
    const Value slot = build_slot(b, use, place);
    if (use.kind != DescriptorKind::acceleration_structure)
      return slot;
    return load(b, use, slot, attr::table(Table::acceleration_structure));
  }

private:
  const LayoutBinding &binding_of(Value variable) const {
    const DescriptorAddress address = descriptor_address_of(shader_, variable);
    const auto key = [](const LayoutBinding &it) { return std::pair(it.set, it.binding); };
    const auto found =
        std::ranges::equal_range(bindings_, std::pair(address.set, address.binding), {}, key);
    const auto refuse = [&](auto... why) {
      malformed("set ", address.set, " binding ", address.binding, why...);
    };
    if (found.empty())
      refuse(" is not in the pipeline layout");
    const DescriptorType wanted = resource_type(shader_, variable);
    const auto fits = [&](const LayoutBinding &it) { return serves(it, wanted); };
    if (std::ranges::none_of(found, fits))
      refuse(" is a ", name_of(wanted), " in the shader, but a ", name_of(found.front().type),
             found.front().type == mutable_ ? " without that type" : "", " in the layout");
    const uint32_t plane = plane_of(shader_, variable);
    const auto binding = std::ranges::find_if(
        found, [&](const LayoutBinding &it) { return fits(it) && it.plane == plane; });
    if (binding == found.end())
      refuse(" has no descriptor for plane ", plane, " in the layout");
    if (!binding->stages.empty() && !binding->stages.has(shader_.stage()))
      refuse(" is not visible to the ", stage_name(shader_.stage()), " stage");
    const uint32_t count = descriptor_count(shader_, shader_.pointee(shader_.type(variable)));
    const uint32_t room = binding->type == inline_uniform_block ? 1 : binding->count;
    if (count > room || binding->count == 0)
      refuse(" has ", count, " descriptors in the shader, but ", room, " in the layout");
    if (binding->set > attr::descriptor_set.mask() >> attr::descriptor_set.shift)
      unsupported("set ", binding->set, " has too high a number");
    return *binding;
  }

  static Value load(Builder &b, const DescriptorUse &use, Value where, Attrs attrs) {
    constexpr uint32_t words[] = {1, 1, 4, 4, 2};
    return b.emit(Op::load_descriptor, types::u32.vector(words[static_cast<size_t>(use.kind)]),
                  {where}, attrs | attr::non_uniform(use.non_uniform));
  }

  Value load_from_memory(Builder &b, const DescriptorUse &use) const {
    const Value variable = use.variable;
    const Sum element = use.element;
    const LayoutBinding &binding = binding_of(variable);
    const bool is_sampler = use.kind == DescriptorKind::sampler;
    const Attrs set = attr::descriptor_set(binding.set);
    if (is_dynamic(binding.type) || (is_sampler && binding.immutable_samplers))
      return load(b, use, build_slot(b, use, {.first_slot = binding.table_entry}),
                  set | attr::table(is_sampler ? Table::immutable : Table::dynamic));
    const bool combined = binding.type == combined_image_sampler || binding.type == mutable_;
    const uint32_t part = is_sampler && combined ? handle_bytes : 0;
    const bool only_sampler = resource_type(shader_, variable) == sampler;
    Decorations &decorations = shader_.variable(variable).decorations;
    decorations.set(Decoration::offset, binding.offset + (only_sampler ? part : 0));
    decorations.set(Decoration::stride, binding.stride);

    if (binding.type == inline_uniform_block) {
      const Value address =
          b.emit(Op::descriptor_address, types::u32.vector(2), {b.u32(binding.offset)}, set);
      return b.vector(
          {b.extract(address, 0), b.extract(address, 1), b.u32(binding.count), b.u32(0)});
    }
    Sum offset{.constant = binding.offset + part + element.constant * binding.stride};
    if (element.dynamic)
      offset.add(b, types::u32, element.dynamic, binding.stride);
    return load(b, use, offset.value(b, types::u32), set);
  }

  Shader &shader_;
  const DescriptorOptions &options_;
  std::span<const LayoutBinding> bindings_;
};

// Buffers and acceleration structures.
class BufferFinder {
public:
  BufferFinder(Shader &shader, const Locator &locator)
      : shader_(shader), locator_(locator), b_(shader), rows_(shader), paths_(shader.context(), 1) {
    for (const Variable &variable : shader.variables()) {
      if (!is_resource(shader, variable))
        continue;
      const DescriptorType type = resource_type(shader, variable.value);
      if (type == uniform_buffer || type == storage_buffer || type == acceleration_structure)
        define(variable.value, {variable.value, shader.pointee(shader.type(variable.value))});
    }
  }

  bool run(Value &at) {
    const uint32_t old_bound = shader_.value_bound();
    for (const Value v : shader_.walk()) {
      if (!may_take_pointers(shader_.op(v)))
        continue;
      at = v;
      b_.before(position_before(shader_, v));
      const Operands operands = shader_.operands(v);
      for (uint32_t i = 0; i < operands.size(); ++i) {
        if (const uint32_t row = rows_[operands[i]]; row != 0 && !visit(v, i, paths_[row]))
          break;
      }
    }
    at = {};
    // A dynamic index makes instructions even where no access follows.
    return changed_ || shader_.value_bound() != old_bound;
  }

private:
  struct Path {
    Value variable;
    Type left; // of the variable's type: an array until one descriptor has been chosen
    Sum element = {};
    bool non_uniform = false;
    bool inside = false; // the buffer has been found already
  };

  void define(Value pointer, const Path &path) {
    rows_[pointer] = paths_.size();
    paths_.push_back(path);
  }

  // False once `v` is gone.
  bool visit(Value v, uint32_t index, Path path) {
    const Op op = shader_.op(v);
    if (!path.inside && shader_.is(v, Trait::deref) &&
        (path.left.is(Kind::array) || steps_over_buffers(v))) {
      choose_element(v, path);
      return true;
    }
    changed_ = true;
    if (shader_.type(path.variable).storage() == Storage::descriptor) {
      replace_structure_load(v, path);
      return false;
    }
    if (!path.inside)
      shader_.set_operand(v, index, find_buffer(shader_.type(shader_.operand(v, index)), path));
    path.inside = true;
    if (shader_.is(v, Trait::deref))
      define(v, path);
    else if (index == 0 && accesses_through_pointer(op))
      shader_.set(v, attr::access,
                  shader_.get(v, attr::access) |
                      access_of(shader_.variable(path.variable).decorations.qualifiers));
    return true;
  }

  // A step from a whole buffer goes to another of its array of descriptors.
  bool steps_over_buffers(Value deref) const {
    return shader_.op(deref) == Op::deref_step && points_at_buffers(shader_, shader_.type(deref));
  }

  void choose_element(Value deref, Path path) {
    const Op op = shader_.op(deref);
    const Type pointee = shader_.pointee(shader_.type(deref));
    if (op == Op::deref_element || steps_over_buffers(deref)) {
      if (op == Op::deref_element)
        path.left = shader_.info(path.left).element;
      path.element.add(b_, types::u32, shader_.operand(deref, 1),
                       descriptor_count(shader_, path.left));
      path.non_uniform |= shader_.get(deref, attr::non_uniform) && path.element.dynamic;
    } else if (op != Op::deref_cast) {
      unsupported("an array of descriptors can only be indexed");
    } else if (pointee && !pointee.is(Kind::array)) { // an untyped pointer to the first element
      path.left = pointee;
    }
    define(deref, path);
  }

  Value find_buffer(Type pointer, const Path &path) {
    if (path.left.is(Kind::array))
      unsupported("an array of descriptors can only be indexed");
    const DescriptorKind kind = pointer.storage() == Storage::uniform
                                    ? DescriptorKind::uniform_buffer
                                    : DescriptorKind::storage_buffer;
    const Value found =
        locator_.find_value(b_, {kind, path.variable, path.element, path.non_uniform});
    return b_.emit(Op::buffer_at, pointer, {found}, attr::non_uniform(path.non_uniform));
  }

  void replace_structure_load(Value v, const Path &path) {
    if (shader_.op(v) != Op::load || !shader_.type(v).is(Kind::acceleration_structure))
      unsupported("an acceleration structure's descriptor can only be loaded");
    const Value address = locator_.find_value(b_, {DescriptorKind::acceleration_structure,
                                                   path.variable, path.element, path.non_uniform});
    shader_.replace(v, b_.emit(Op::acceleration_structure_at, shader_.type(v), {address}));
  }

  Shader &shader_;
  const Locator &locator_;
  Builder b_;
  ValueMap<uint32_t> rows_; // in paths_, whose row 0 is unused
  Vec<Path> paths_;
  bool changed_ = false;
};

void check_push_constants(const Shader &shader, uint32_t bytes) {
  const ByteRange read = push_constants_read(shader);
  if (read.end > bytes)
    malformed("the shader reads ", read.end, " bytes of push constants, but the layout has ",
              bytes);
}

// Keeps each variable's uses in a decoration, for when the derefs are gone.
bool record_uses(Shader &shader) {
  bool changed = false;
  const Vec<Set<Use>> uses = find_uses(shader);
  for (uint32_t i = 0; i < uses.size(); ++i) {
    Decorations &decorations = shader.variable(shader.variables()[i].value).decorations;
    const Set<Use> known(decorations.get(Decoration::uses));
    if (!uses[i].without(known).empty()) {
      decorations.set(Decoration::uses, (known | uses[i]).bits);
      changed = true;
    }
  }
  return changed;
}

// Image processing and tensors keep their pointers, so the variable has to tell the place.
void place_variables_of(Shader &shader, Value v, const Locator &locator, bool has_callback) {
  Builder b(shader, v);
  for (const Value operand : shader.operands(v)) {
    const Value variable = find_variable(shader, operand);
    if (!variable || !is_resource(shader, shader.variable(variable)))
      continue;
    const DescriptorType type = resource_type(shader, variable);
    for (const DescriptorKind kind : {DescriptorKind::image, DescriptorKind::sampler}) {
      if (type != combined_image_sampler && kind != kind_of(type))
        continue;
      const DescriptorUse use{kind, variable, {shader.undef(types::u32)}};
      if (const DescriptorPlace place = locator.find(b, use); !place.value)
        record_first_slot(shader, use, place);
      else if (has_callback)
        unsupported("it names a descriptor by its variable, so the callback must give a slot");
    }
  }
}

// A descriptor that is chosen by a select or a param has been passed over. The derefs of all others
// are dead by now.
void refuse_hidden_descriptors(const Shader &shader, Value &at) {
  ValueMap<bool> names_resource(shader);
  for (const Variable &variable : shader.variables())
    names_resource[variable.value] = is_resource(shader, variable);
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (!may_take_pointers(op) || keeps_descriptor_pointers(op))
      continue;
    if (shader.is(v, Trait::deref)) {
      names_resource[v] = std::as_const(names_resource)[shader.operand(v, 0)];
      continue;
    }
    for (const Value operand : shader.operands(v)) {
      if (names_resource[operand]) {
        at = v;
        unsupported("a descriptor must be chosen by indexing its variable");
      }
    }
  }
}

} // namespace

Result<bool> pass::apply_layout(Shader &shader, const PipelineOptions &pipeline) {
  const DescriptorOptions options =
      driver_options(pipeline).descriptors.value_or(DescriptorOptions{});
  const Target *const target = pipeline.target;
  const bool derives = !options.layout && options.callback.find == nullptr;
  const Vec<LayoutBinding> derived =
      derives ? derive_layout(shader).value() : Vec<LayoutBinding>(shader.context());
  const PipelineLayout layout = options.layout.value_or(PipelineLayout{derived});
  if (layout.push_constant_bytes)
    check_push_constants(shader, *layout.push_constant_bytes);

  bool changed = record_uses(shader);
  const Locator locator(shader, options, layout.bindings);
  Lowerings rules = {Lowering::sampler_index, Lowering::image_index};
  rules.set(Lowering::index_in_offset,
            options.index_in_offset ||
                (target != nullptr && target->rules.has(Lowering::index_in_offset)));
  changed |= name_images_by_number(shader, rules, locator);
  with_error_location(shader, [&](Value &at) {
    changed |= BufferFinder(shader, locator).run(at);
    if (shader.op_counts().any(keeps_descriptor_pointers)) {
      for (const Value v : shader.walk()) {
        if (keeps_descriptor_pointers(shader.op(v)))
          place_variables_of(shader, at = v, locator, options.callback.find != nullptr);
      }
    }
    refuse_hidden_descriptors(shader, at);
  });
  if (target != nullptr && options.style == DescriptorStyle::flat)
    check_plane_slots(shader, *target);
  return changed;
}

} // namespace weft
