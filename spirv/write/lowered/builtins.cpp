// Models system values and built-in outputs with variables of the types that Vulkan gives them.
//
//   y = load_system_value 0 builtin=frag_coord first_component=1    ->    y = load &frag_coord.y
//
// Merged clip and cull distances become two arrays again.
#include "spirv/write/lowered/interface.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/locations.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

// A built-in that is not an array, or one element of one.
Type element_type(BuiltIn builtin) {
  using enum BuiltIn;
  switch (builtin) {
  case front_facing:
  case helper_invocation:
  case fully_covered:
  case cull_primitive:
  case hit_is_sphere:
  case hit_is_lss:
    return types::boolean;
  case point_size:
  case clip_distance:
  case cull_distance:
  case tess_level_outer:
  case tess_level_inner:
  case frag_depth:
  case ray_tmin:
  case ray_tmax:
  case hit_t:
  case ray_time:
  case hit_sphere_radius:
  case hit_lss_radii:
  case clip_distance_per_view:
  case cull_distance_per_view:
    return types::f32;
  case point_coord:
  case sample_position:
  case bary_no_persp_amd:
  case bary_no_persp_centroid_amd:
  case bary_no_persp_sample_amd:
  case bary_smooth_amd:
  case bary_smooth_centroid_amd:
  case bary_smooth_sample_amd:
    return types::f32.vector(2);
  case tess_coord:
  case bary_pull_model_amd:
  case bary_coord:
  case bary_coord_no_persp:
  case world_ray_origin:
  case world_ray_direction:
  case object_ray_origin:
  case object_ray_direction:
  case object_to_world:
  case world_to_object:
  case hit_triangle_vertex_positions:
  case hit_sphere_position:
  case hit_lss_positions:
    return types::f32.vector(3);
  case position:
  case position_per_view:
  case frag_coord:
    return types::f32.vector(4);
  case frag_size:
  case tile_offset:
  case tile_apron_size:
  case primitive_line_indices:
    return types::u32.vector(2);
  case num_workgroups:
  case workgroup_size:
  case workgroup_id:
  case local_invocation_id:
  case global_invocation_id:
  case launch_id:
  case launch_size:
  case tile_dimension:
  case primitive_triangle_indices:
    return types::u32.vector(3);
  case subgroup_eq_mask:
  case subgroup_ge_mask:
  case subgroup_gt_mask:
  case subgroup_le_mask:
  case subgroup_lt_mask:
    return types::u32.vector(4);
  default:
    return types::u32;
  }
}

bool is_builtin_access(Op op) {
  return op == Op::load_system_value || op == Op::interpolate_system_value ||
         op == Op::load_builtin_output || op == Op::store_builtin_output;
}

class BuiltInModel {
public:
  BuiltInModel(Shader &shader, const ShaderInfo &info) : shader_(shader), info_(info), b_(shader) {}

  void run(Value &at) {
    measure_arrays();
    for (const Value v : shader_.walk()) {
      if (!is_builtin_access(shader_.op(v)))
        continue;
      at = v;
      b_.before(v);
      shader_.replace(v, model(InterfaceAccess(shader_, v)));
    }
    at = {};
    declare_feedback();
    declare_sample_shading();
  }

private:
  // The arrays whose lengths vary are as long as the information says, or as the shader needs.
  void measure_arrays() {
    distances_of(Storage::input) = {info_.input_clip_distances, info_.input_cull_distances};
    DistanceCounts &written = distances_of(Storage::output);
    written = {info_.clip_distances, info_.cull_distances};
    for (const FeedbackInfo &output : info_.feedback) {
      if (output.builtin == BuiltIn::clip_distance)
        written.clip = std::max(written.clip, output.location + 1);
      if (output.builtin == BuiltIn::cull_distance)
        written.cull = std::max(written.cull, output.location + 1);
    }
    for (const Value v : shader_.walk()) {
      if (is_builtin_access(shader_.op(v)) &&
          shader_.get(v, attr::builtin) == BuiltIn::sample_mask &&
          shader_.constant_bits(InterfaceAccess(shader_, v).offset) == 1)
        mask_words_ = 2;
    }
  }

  DistanceCounts &distances_of(Storage storage) {
    return distances_[storage == Storage::output ? 1 : 0];
  }
  Value &variable_of(Storage storage, BuiltIn builtin) {
    return variables_[storage == Storage::output ? 1 : 0][static_cast<size_t>(builtin)];
  }

  Type whole_type(BuiltIn builtin, Storage storage, Type element) {
    switch (builtin) {
    case BuiltIn::clip_distance:
      return shader_.array_of(element, std::max(distances_of(storage).clip, 1U));
    case BuiltIn::cull_distance:
      return shader_.array_of(element, std::max(distances_of(storage).cull, 1U));
    case BuiltIn::tess_level_outer:
      return shader_.array_of(element, 4);
    case BuiltIn::tess_level_inner:
      return shader_.array_of(element, 2);
    case BuiltIn::sample_mask:
      return shader_.array_of(element, mask_words_);
    case BuiltIn::hit_triangle_vertex_positions:
      return shader_.array_of(element, 3);
    case BuiltIn::object_to_world:
    case BuiltIn::world_to_object:
      return Type::matrix(element, 4);
    default:
      return builtin >= BuiltIn::viewport_mask ? declared_type(builtin, storage, element) : element;
    }
  }

  // Only the application's module tells the lengths of the arrays that vendors add.
  Type declared_type(BuiltIn builtin, Storage storage, Type otherwise) const {
    for (const Variable &variable : shader_.variables()) {
      Type type = shader_.pointee(shader_.type(variable.value));
      if (shader_.type(variable.value).storage() != storage)
        continue;
      type = is_arrayed(shader_, variable) ? shader_.info(type).element : type;
      if (variable.decorations.builtin() == builtin && type.is(Kind::array))
        return type;
      for (uint32_t i = 0; type.is(Kind::struct_) && i < shader_.child_count(type); ++i) {
        const Member &member = shader_.members(type)[i];
        if (member.decorations.builtin() == builtin && member.type.is(Kind::array))
          return member.type;
      }
    }
    return otherwise;
  }

  // An integer may have either sign, and takes that of `scalar`. Without `vertices` there is no
  // array over them.
  Value variable_for(Storage storage, BuiltIn builtin, Type scalar, uint32_t vertices = 0) {
    if (const Value known = variable_of(storage, builtin))
      return known;
    Type type = element_type(builtin);
    if (type.is_integer() && scalar.is_integer())
      type = type.with_kind(scalar.kind());
    type = whole_type(builtin, storage, type);
    const Value variable =
        shader_.add_variable(vertices != 0 ? shader_.array_of(type, vertices) : type, storage,
                             shader_.add_text(name_of(builtin)));
    shader_.variable(variable).decorations.set(Decoration::builtin, static_cast<uint32_t>(builtin));
    has_vertices_[variable] = vertices != 0;
    return variable_of(storage, builtin) = variable;
  }

  // Moves an access that lies among the cull distances of a merged array to their own.
  BuiltIn builtin_of(InterfaceAccess &access) {
    if (!access.attrs.get(attr::with_cull))
      return access.attrs.get(attr::builtin);
    const DistanceCounts counts = distances_of(access.storage);
    const std::optional<uint64_t> element = shader_.constant_bits(access.offset);
    if (access.attrs.get(attr::only_clip) || counts.cull == 0 ||
        (element && *element < counts.clip))
      return BuiltIn::clip_distance;
    if (!element && counts.clip != 0 && !access.attrs.get(attr::only_cull))
      unsupported("the offset may reach both the clip and the cull distances");
    access.offset = with_u32(b_, Op::isub, access.offset, counts.clip);
    return BuiltIn::cull_distance;
  }

  bool is_declared(BuiltIn builtin) const {
    return std::ranges::any_of(shader_.variables(), [&](const Variable &variable) {
      return variable.decorations.builtin() == builtin;
    });
  }

  // Only the application's module can show that the device gives the base of a draw. Any other base
  // is taken to be 0, and the value that counts from it to be Vulkan's.
  bool has_no_base(BuiltIn builtin) const {
    return builtin == BuiltIn::base_workgroup ||
           ((builtin == BuiltIn::base_vertex || builtin == BuiltIn::base_instance) &&
            !has_draw_bases_);
  }

  Value model(InterfaceAccess access) {
    const BuiltIn builtin = access.attrs.get(attr::builtin);
    if (has_no_base(builtin))
      return shader_.zero(access.type);
    if (builtin == BuiltIn::tess_triangles) { // where z is 0, either answer gives that
      access.attrs = attr::builtin(BuiltIn::tess_coord) | attr::first_component(2);
      access.type = types::f32;
      return b_.alu(Op::fneu, {access_variable(access), b_.f32(0)});
    }
    const Value result = access_variable(access);
    if (builtin == BuiltIn::sample_mask && access.storage == Storage::input)
      return zero_in_helpers(result, access);
    if (!access.attrs.get(attr::from_zero) || has_no_base(base_of(builtin)))
      return result;
    access.attrs.set(attr::builtin, base_of(builtin));
    return b_.alu(Op::isub, {result, access_variable(access)});
  }

  // lower_system_values() takes a sample mask of 0 to mean a helper. Vulkan does not promise that.
  Value zero_in_helpers(Value mask, InterfaceAccess access) {
    const Value zero = shader_.zero(access.type);
    access.attrs = attr::builtin(BuiltIn::helper_invocation);
    access.type = types::boolean;
    return b_.select(access_variable(access), zero, mask);
  }

  Value access_variable(InterfaceAccess access) {
    const BuiltIn builtin = builtin_of(access);
    Set<Qualifier> qualifiers = access.attrs.get(attr::qualifiers);
    const bool lists_primitives = builtin == BuiltIn::primitive_point_indices ||
                                  builtin == BuiltIn::primitive_line_indices ||
                                  builtin == BuiltIn::primitive_triangle_indices;
    const uint32_t vertices = vertex_array_length(
        shader_, access.storage, lists_primitives ? Qualifier::per_primitive : qualifiers);
    Value pointer =
        variable_for(access.storage, builtin, access.type, access.vertex ? vertices : 0);
    add_qualifiers(shader_, pointer, qualifiers);

    const Type element = element_type(builtin);
    const uint32_t first = access.attrs.get(attr::first_component);
    if (has_vertices_[pointer] != static_cast<bool>(access.vertex) ||
        element.width() != access.type.width() ||
        first + access.type.components() > element.components())
      malformed(name_of(builtin), " is not reached as the type that Vulkan gives it");
    if (access.vertex)
      pointer = b_.element(pointer, access.vertex);
    for (Type array; (array = shader_.pointee(shader_.type(pointer))).is_aggregate();) {
      const uint32_t inner = std::max(shader_.leaf_count(shader_.child_type(array, 0)), 1U);
      pointer = b_.element(pointer, inner == 1 ? access.offset
                                               : with_u32(b_, Op::udiv, access.offset, inner));
      access.offset = inner == 1 ? b_.u32(0) : with_u32(b_, Op::umod, access.offset, inner);
    }
    if (shader_.pointee(shader_.type(pointer)).with_kind(element.kind()) != element)
      malformed(name_of(builtin), " is not declared as the type that Vulkan gives it");
    Value components[4];
    for (uint32_t i = 0; i < access.type.components(); ++i) {
      const Value scalar = element.is_vector() ? b_.child(pointer, first + i) : pointer;
      components[i] =
          access.through(b_, scalar, access.stored ? b_.extract(access.stored, i) : Value{});
    }
    return access.stored ? Value{} : b_.vector(std::span(components, access.type.components()));
  }

  // A variable is decorated with the place of its first scalar.
  void declare_feedback() {
    for (const FeedbackInfo &output : info_.feedback) {
      if (!output.builtin || output.location != 0 || output.component != 0)
        continue;
      if (output.captured || variable_of(Storage::output, *output.builtin))
        add_feedback(shader_, variable_for(Storage::output, *output.builtin, output.type), output);
    }
  }

  // Declaring the sample's index is SPIR-V's only way to ask for sample shading.
  void declare_sample_shading() {
    if (info_.sample_shading)
      add_qualifiers(shader_, variable_for(Storage::input, BuiltIn::sample_id, types::i32),
                     Qualifier::flat);
  }

  Shader &shader_;
  const ShaderInfo &info_;
  Builder b_;
  Value variables_[2][count_of<BuiltIn>] = {}; // of the inputs, and of the outputs
  DistanceCounts distances_[2];
  ValueMap<bool> has_vertices_{shader_};
  uint32_t mask_words_ = 1;
  const bool has_draw_bases_ =
      is_declared(BuiltIn::base_vertex) || is_declared(BuiltIn::base_instance);
};

} // namespace

void model_builtins(Shader &shader, const ShaderInfo &info) {
  with_error_location(shader, [&](Value &at) { BuiltInModel(shader, info).run(at); });
}

} // namespace weft::spirv::write
