// Gathers what a shader needs from its pipeline.
#include "analysis/info.h"

#include <weft/effects.h>
#include <weft/locations.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/resources.h>
#include <weft/type_layout.h>

#include <algorithm>
#include <tuple>

namespace weft {

namespace {

bool is_interface(Storage storage) {
  return storage == Storage::input || storage == Storage::output;
}

// `all` has each location, and the same again for the second source of blending.
void add_varying(const Shader &shader, Value v, Type type,
                 std::span<const DeclaredLocation> declared, Vec<VaryingInfo> &all) {
  const Attrs attrs = shader.attrs(v);
  const uint32_t first = attrs.get(attr::location);
  for (uint32_t location = first; location < first + attrs.get(attr::locations); ++location) {
    const uint32_t components = location != first && location < declared.size()
                                    ? declared[location].components_like(type, attrs)
                                    : components_of(type, attrs);
    if (components == 0)
      continue;
    const uint32_t row = 2 * location + (attrs.get(attr::second_source) ? 1 : 0);
    all.resize(std::max(all.size(), row + 1));
    VaryingInfo &varying = all[row];
    varying = {location,
               varying.components | components,
               type.component(),
               varying.qualifiers | attrs.get(attr::qualifiers),
               attrs.get(attr::second_source),
               location < declared.size() && declared[location].upper_half};
  }
}

template <class T, class Unwanted> void remove_from(Vec<T> &list, Unwanted unwanted) {
  list.truncate(
      static_cast<size_t>(std::remove_if(list.begin(), list.end(), unwanted) - list.begin()));
}

void add_builtin(const Shader &shader, Value v, DistanceCounts distances, Vec<BuiltIn> &all) {
  const auto add = [&](BuiltIn builtin) {
    if (std::ranges::count(all, builtin) == 0)
      all.push_back(builtin);
  };
  if (!shader.get(v, attr::with_cull))
    return add(shader.get(v, attr::builtin));
  const std::optional<uint64_t> element =
      shader.constant_bits(shader.operand(v, shader.op(v) == Op::store_builtin_output ? 1 : 0));
  if (element.value_or(0) < distances.clip && !shader.get(v, attr::only_cull))
    add(BuiltIn::clip_distance);
  if (distances.cull != 0 && element.value_or(distances.clip) >= distances.clip &&
      !shader.get(v, attr::only_clip))
    add(BuiltIn::cull_distance);
}

void gather_interface(const Shader &shader, ShaderInfo &info) {
  const DistanceCounts in = count_distances(shader, Storage::input);
  const DistanceCounts out = count_distances(shader, Storage::output);
  const Vec<DeclaredLocation> inputs = declared_locations(shader, Storage::input);
  const Vec<DeclaredLocation> outputs = declared_locations(shader, Storage::output);
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op == Op::load_input || op == Op::interpolate_input)
      add_varying(shader, v, shader.type(v), inputs, info.inputs);
    else if (op == Op::store_output)
      add_varying(shader, v, shader.type(shader.operand(v, 0)), outputs, info.outputs);
    else if (op == Op::load_system_value || op == Op::interpolate_system_value)
      add_builtin(shader, v, in, info.system_values);
    else if (op == Op::store_builtin_output)
      add_builtin(shader, v, out, info.builtin_outputs);
  }
  for (Vec<VaryingInfo> *list : {&info.inputs, &info.outputs})
    remove_from(*list, [](const VaryingInfo &varying) { return varying.components == 0; });
  std::ranges::sort(info.system_values);
  std::ranges::sort(info.builtin_outputs);

  const bool is_fragment = shader.stage() == Stage::fragment;
  const auto has = [&](BuiltIn builtin) {
    return std::ranges::count(is_fragment ? info.system_values : info.builtin_outputs, builtin) !=
           0;
  };
  info.clip_distances = has(BuiltIn::clip_distance) || has(BuiltIn::cull_distance)
                            ? (is_fragment ? in : out).clip
                            : 0;
  info.cull_distances = has(BuiltIn::cull_distance) ? (is_fragment ? in : out).cull : 0;
  info.input_clip_distances = in.clip;
  info.input_cull_distances = in.cull;
  info.sample_shading = std::ranges::any_of(shader.variables(), [&](const Variable &variable) {
    return turns_on_sample_shading(shader, variable);
  });
}

void gather_bindings(const Shader &shader, Vec<BindingInfo> &bindings) {
  const Vec<Set<Use>> uses = find_uses(shader);
  for (const Variable &variable : shader.variables()) {
    const Set<Use> all = uses[shader.variable_index(variable.value)] |
                         Set<Use>(variable.decorations.get(Decoration::uses));
    if (all.empty() || !is_resource(shader, variable))
      continue;
    bindings.push_back({variable.decorations.get(Decoration::set),
                        variable.decorations.get(Decoration::binding),
                        resource_type(shader, variable.value),
                        descriptor_count(shader, shader.pointee(shader.type(variable.value))), all,
                        variable.value});
  }
  std::ranges::sort(bindings, {}, [](const BindingInfo &it) {
    return std::tuple(it.set, it.binding, it.variable.id);
  });
}

bool writes_memory(const Shader &shader, Value v) {
  if (!shader.is(v, Trait::writes))
    return false;
  const OpMemory memory = op_info(shader.op(v)).memory;
  const Storage storage = memory == OpMemory::address ? shader.get(v, attr::storage)
                          : memory == OpMemory::pointer
                              ? shader.type(shader.operand(v, 0)).storage()
                              : Storage::none;
  return memory == OpMemory::image || memory_of(storage) == Memory::buffer;
}

bool takes_derivatives(Op op) {
  return op == Op::tex || op == Op::txb || op == Op::lod || op == Op::footprint ||
         is_derivative(op);
}

} // namespace

bool is_interface_lowered(const Shader &shader) {
  for (const Variable &variable : shader.variables()) {
    if (variable.initializer && is_interface(shader.type(variable.value).storage()))
      return false;
  }
  for (const Value v : shader.walk()) {
    for (const Value operand : shader.operands(v)) {
      if (is_interface(shader.type(operand).storage()))
        return false;
    }
  }
  return shader.first() == shader.entry_point();
}

ShaderInfo gather_lowered_info(const Shader &shader) {
  ShaderInfo info(shader.context());
  gather_interface(shader, info);
  gather_bindings(shader, info.bindings);
  gather_feedback(shader, info.feedback);
  const ByteRange push = push_constants_read(shader);
  info.push_constant_offset = push.start;
  info.push_constant_size = push.end - push.start;
  if (Set<Stage>(Stage::compute, Stage::task, Stage::mesh).has(shader.stage()) &&
      !shader.has(Mode::tile_rate_x)) {
    info.workgroup_size[0] = shader.mode(Mode::workgroup_size_x).value_or(1);
    info.workgroup_size[1] = shader.mode(Mode::workgroup_size_y).value_or(1);
    info.workgroup_size[2] = shader.mode(Mode::workgroup_size_z).value_or(1);
  }
  info.shared_size = Sizes(shader).lay_out(
      shader.mode(Mode::shared_size).value_or(0),
      [&](Value variable) { return shader.type(variable).storage() == Storage::workgroup; },
      [](Value, uint32_t) {});
  info.scratch_size = shader.mode(Mode::scratch_size).value_or(0);
  if (const Value data = constant_data_of(shader)) {
    for (const Value word : shader.operands(data))
      info.constant_data.push_back(static_cast<uint32_t>(shader.constant_bits(word).value_or(0)));
    info.constant_data.resize(shader.child_count(shader.type(data)));
  }
  info.early_fragment_tests = shader.has(Mode::early_fragment_tests);
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    info.discards |= is_discard(op);
    info.uses_derivatives |= takes_derivatives(op);
    info.writes_memory |= writes_memory(shader, v);
  }
  return info;
}

} // namespace weft
