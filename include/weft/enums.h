// The IR's enumerations and their names. Stored IR holds these numbers, so each list only grows,
// at its end.
#pragma once

#include <weft/export.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

// The names of an enumeration's values. An underscore at either end, which keeps a name clear of
// C++'s keywords and digits, is not part of it.
struct WEFT_API NameList {
  std::string_view text;
  uint32_t size = 0;

  constexpr NameList() = default;
  constexpr explicit NameList(std::string_view names) : text(names), size(1) {
    for (const char c : names)
      size += c == ',' ? 1 : 0;
  }
  std::string_view operator[](uint32_t index) const; // empty when out of range
  std::optional<uint32_t> find(std::string_view name) const;
};

template <class Enum> inline constexpr NameList names_of = {};
template <class Enum> inline constexpr uint32_t count_of = names_of<Enum>.size;

template <class Enum>
  requires(count_of<Enum> != 0)
std::string_view name_of(Enum value) {
  return names_of<Enum>[static_cast<uint32_t>(value)];
}

template <class Enum> std::optional<Enum> from_name(std::string_view name) {
  const std::optional<uint32_t> index = names_of<Enum>.find(name);
  return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

// Any number of an enumeration's values.
template <class Enum> struct Set {
  uint32_t bits = 0;

  constexpr Set() = default;
  constexpr explicit Set(uint64_t mask) : bits(static_cast<uint32_t>(mask)) {}
  template <class... More>
  constexpr Set(Enum first, More... more)
      : bits(((1U << static_cast<uint32_t>(first)) | ... | (1U << static_cast<uint32_t>(more)))) {}

  constexpr bool has(Enum value) const {
    static_assert(count_of<Enum> <= 32, "this enumeration has too many values for a set");
    return (bits >> static_cast<uint32_t>(value) & 1) != 0;
  }
  constexpr bool has_any(Set other) const { return (bits & other.bits) != 0; }
  constexpr bool empty() const { return bits == 0; }
  constexpr explicit operator uint64_t() const { return bits; }
  constexpr Set operator|(Set other) const { return Set(bits | other.bits); }
  constexpr Set operator&(Set other) const { return Set(bits & other.bits); }
  constexpr Set without(Set other) const { return Set(bits & ~other.bits); }
  constexpr Set &operator|=(Set other) { return *this = *this | other; }
  constexpr bool operator==(const Set &) const = default;
};
template <class Enum> inline constexpr NameList names_of<Set<Enum>> = names_of<Enum>;
template <class Enum> inline constexpr Set<Enum> every{~uint64_t{0} >> (64 - count_of<Enum>)};

#define WEFT_NAMED_ENUM(Name, ...)                                                                 \
  enum class Name : uint8_t { __VA_ARGS__ };                                                       \
  template <> inline constexpr NameList names_of<Name> { #__VA_ARGS__ }

WEFT_NAMED_ENUM(Stage, vertex, tess_control, tess_eval, geometry, fragment, compute, task, mesh,
                raygen, intersection, any_hit, closest_hit, miss, callable);

// The spelling of the command line and of reports, with hyphens: "tess-control".
WEFT_API std::string_view stage_name(Stage stage);
WEFT_API std::optional<Stage> stage_from_name(std::string_view name);
// Whether all invocations of a patch or a workgroup write the same outputs.
constexpr bool shares_outputs(Stage stage) {
  return stage == Stage::tess_control || stage == Stage::task || stage == Stage::mesh;
}

// Where a pointer points. `descriptor` holds images, samplers and the descriptor heaps. `storage`
// is every storage buffer, however the module spelled it. `constant` is the shader's constant data.
WEFT_NAMED_ENUM(Storage, none, function, private_, input, output, descriptor, uniform, storage,
                push_constant, workgroup, physical, task_payload, ray_payload, incoming_ray_payload,
                hit_attribute, callable_data, incoming_callable_data, shader_record,
                hit_object_attribute, tile_image, constant, node_payload);

WEFT_NAMED_ENUM(Dim, _1d, _2d, _3d, cube, rect, buffer, subpass, tile_image);

WEFT_NAMED_ENUM(Format, none, rgba32f, rgba16f, r32f, rgba8, rgba8_snorm, rg32f, rg16f,
                r11f_g11f_b10f, r16f, rgba16, rgb10_a2, rg16, rg8, r16, r8, rgba16_snorm,
                rg16_snorm, rg8_snorm, r16_snorm, r8_snorm, rgba32i, rgba16i, rgba8i, r32i, rg32i,
                rg16i, rg8i, r16i, r8i, rgba32ui, rgba16ui, rgba8ui, r32ui, rgb10_a2ui, rg32ui,
                rg16ui, rg8ui, r16ui, r8ui, r64ui, r64i);

// Two come from lowering: `base_workgroup` is the first workgroup of the dispatch, and
// `tess_triangles` says whether the tessellation domain is a triangle.
WEFT_NAMED_ENUM(
    BuiltIn, position, point_size, clip_distance, cull_distance, primitive_id, invocation_id, layer,
    viewport_index, tess_level_outer, tess_level_inner, tess_coord, patch_vertices, frag_coord,
    point_coord, front_facing, sample_id, sample_position, sample_mask, frag_depth,
    helper_invocation, num_workgroups, workgroup_size, workgroup_id, local_invocation_id,
    global_invocation_id, local_invocation_index, subgroup_size, num_subgroups, subgroup_id,
    subgroup_invocation_id, vertex_index, instance_index, subgroup_eq_mask, subgroup_ge_mask,
    subgroup_gt_mask, subgroup_le_mask, subgroup_lt_mask, base_vertex, base_instance, draw_index,
    primitive_shading_rate, device_index, view_index, shading_rate, bary_no_persp_amd,
    bary_no_persp_centroid_amd, bary_no_persp_sample_amd, bary_smooth_amd, bary_smooth_centroid_amd,
    bary_smooth_sample_amd, bary_pull_model_amd, frag_stencil_ref, sampler_heap, resource_heap,
    fully_covered, bary_coord, bary_coord_no_persp, frag_size, frag_invocation_count,
    primitive_point_indices, primitive_line_indices, primitive_triangle_indices, cull_primitive,
    launch_id, launch_size, world_ray_origin, world_ray_direction, object_ray_origin,
    object_ray_direction, ray_tmin, ray_tmax, instance_custom_index, instance_id, object_to_world,
    world_to_object, hit_t, hit_kind, hit_triangle_vertex_positions, incoming_ray_flags,
    ray_geometry_index, cull_mask, vertex_id, base_workgroup, tess_triangles, viewport_mask,
    position_per_view, viewport_mask_per_view, task_count, primitive_count, primitive_indices,
    clip_distance_per_view, cull_distance_per_view, layer_per_view, mesh_view_count,
    mesh_view_indices, ray_time, warps_per_sm, sm_count, warp_id, sm_id, core_id, core_count,
    core_max_id, core_warp_id, core_warp_max_id, remaining_recursion_levels, shader_index,
    hit_is_sphere, hit_sphere_position, hit_sphere_radius, hit_is_lss, hit_lss_positions,
    hit_lss_radii, cluster_id, tile_offset, tile_dimension, tile_apron_size);

// What a variable or a structure member can be decorated with: a number each, or just a flag.
// Lowering records where a descriptor went: its first `slot` and `sampler_slot`, or its `offset`
// and `stride` in its set's memory, and its `uses` as a Set<Use>. A storage image that is
// read as a texture has that slot in `texture_slot`. A variable with a `plane` stands for that
// plane of the YCbCr images at its binding. A block of push constants starts `bank_offset` bytes
// into its `bank`. `max_payloads` is the most that a node's input holds.
WEFT_NAMED_ENUM(Decoration, builtin, location, component, index, set, binding, offset,
                matrix_stride, input_attachment, xfb_buffer, xfb_stride, stream, slot, sampler_slot,
                stride, uses, texture_slot, plane, bank, bank_offset, max_payloads);
// `dispatch_size` marks the member of a node's payload that counts its workgroups. A
// `loose_uniform` and an `atomic_counter` come from OpenGL; see docs/reference/opengl.md.
WEFT_NAMED_ENUM(Qualifier, coherent, volatile_, restrict_, readonly, writeonly, aliased, relaxed,
                row_major, flat, no_perspective, centroid, sample, patch, invariant, per_primitive,
                per_vertex, explicit_interpolation, override_coverage, passthrough,
                viewport_relative, per_view, per_task, weight_texture, block_match_texture,
                block_match_sampler, tile_attachment, dispatch_size, tracks_writes, loose_uniform,
                atomic_counter);

// Facts about the whole shader, each with a number; a plain flag has 1. The float controls hold
// the widths that they apply to, or-ed together (16 | 32), and `fast_math_*` hold a Set<FastMath>.
// `spirv_version` is as in the module's header. `frozen_defaults` counts the specialization
// constants and descriptor sizes that were given no value and so kept their defaults.
// `shared_size` and `scratch_size` are the bytes that explicit offsets may reach.
// `packed_workgroups` says that one subgroup may hold the invocations of several workgroups.
// `subgroup_size` is the size that the pipeline requires, or that the shader has been lowered for.
// `view_mask` has a bit for each view that is drawn, and is 0 without multiview. `binning` marks
// the copy of a shader for a tiler's binning pass. The `nv_*` modes say that the module has
// NVIDIA's form of a feature that also has a later one, and `intel_split_barrier` likewise. A
// `data_graph` is a compute shader of `graph_*` ops. `opengl_sets` says that the reader gave each
// kind of OpenGL binding a set of its own.
WEFT_NAMED_ENUM(Mode, spirv_version, vulkan_memory_model, nv_ray_tracing, frozen_defaults,
                workgroup_size_x, workgroup_size_y, workgroup_size_z, invocations, spacing_equal,
                spacing_fractional_even, spacing_fractional_odd, vertex_order_cw, vertex_order_ccw,
                pixel_center_integer, origin_upper_left, origin_lower_left, early_fragment_tests,
                point_mode, xfb, depth_replacing, depth_greater, depth_less, depth_unchanged,
                input_points, input_lines, input_lines_adjacency, triangles,
                input_triangles_adjacency, quads, isolines, output_vertices, output_points,
                output_line_strip, output_triangle_strip, output_lines, output_triangles,
                output_primitives, non_coherent_color_read, non_coherent_depth_read,
                non_coherent_stencil_read, subgroup_uniform_control_flow, post_depth_coverage,
                denorm_preserve, denorm_flush_to_zero, signed_zero_inf_nan_preserve, rounding_rte,
                rounding_rtz, fast_math_16, fast_math_32, fast_math_64,
                early_and_late_fragment_tests, stencil_ref_replacing, stencil_unchanged_front,
                stencil_greater_front, stencil_less_front, stencil_unchanged_back,
                stencil_greater_back, stencil_less_back, quad_derivatives, require_full_quads,
                derivative_group_quads, derivative_group_linear, pixel_interlock_ordered,
                pixel_interlock_unordered, sample_interlock_ordered, sample_interlock_unordered,
                shading_rate_interlock_ordered, shading_rate_interlock_unordered, indexing_64bit,
                maximal_reconvergence, shared_size, scratch_size, packed_workgroups, subgroup_size,
                view_mask, binning, nv_mesh_shading, nv_hit_objects, nv_cooperative_vectors,
                non_coherent_tile_read, tile_rate_x, tile_rate_y, tile_rate_z, coalescing,
                api_entry, max_node_recursion, static_workgroups_x, static_workgroups_y,
                static_workgroups_z, max_workgroups_x, max_workgroups_y, max_workgroups_z,
                shader_index, data_graph, opengl, opengl_sets, intel_split_barrier);

// `given` says that the instruction overrides the shader's default, even with no other flag set.
WEFT_NAMED_ENUM(FastMath, given, not_nan, not_inf, no_signed_zero, reciprocal, contract,
                reassociate, transform);
WEFT_NAMED_ENUM(Rounding, none, rte, rtz, rtp, rtn);

// The first five are the qualifiers of the same names. An access with a scope makes its write
// available, or earlier writes visible, at that scope.
WEFT_NAMED_ENUM(Access, coherent, volatile_, restrict_, readonly, writeonly, non_private,
                nontemporal);
constexpr Set<Access> access_of(Set<Qualifier> qualifiers) {
  return Set<Access>(qualifiers.bits & 31);
}

WEFT_NAMED_ENUM(Scope, none, invocation, subgroup, workgroup, shader_call, queue_family, device);
WEFT_NAMED_ENUM(Semantics, acquire, release, buffer, workgroup, image, output, available, visible,
                volatile_);
WEFT_NAMED_ENUM(Atomic, load, store, exchange, compare_exchange, add, sub, smin, umin, smax, umax,
                and_, or_, xor_, fadd, fmin, fmax);
// The last three take integers and booleans alike.
WEFT_NAMED_ENUM(Reduction, iadd, fadd, imul, fmul, smin, umin, fmin, smax, umax, fmax, and_, or_,
                xor_);
// Flatten or unroll, or do not.
WEFT_NAMED_ENUM(Hint, none, always, never);
WEFT_NAMED_ENUM(BarrierPhase, whole, arrive, wait);
WEFT_NAMED_ENUM(RawBounds, none, component, element);

// `any` is a matrix of SPV_NV_cooperative_matrix, whose type does not tell its use.
WEFT_NAMED_ENUM(MatrixUse, a, b, accumulator, any);
WEFT_NAMED_ENUM(MatrixSign, a, b, c, result);
// The elements that a reduction combines: each row's, each column's, or each square of four.
WEFT_NAMED_ENUM(ReduceAlong, rows, columns, squares);
WEFT_NAMED_ENUM(TensorClamp, undefined, constant, to_edge, repeat, mirrored_repeat);
WEFT_NAMED_ENUM(ComponentType, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, packed_i8,
                packed_u8, e4m3, e5m2);
WEFT_NAMED_ENUM(MatrixOrder, row_major, column_major, for_inference, for_training);
WEFT_NAMED_ENUM(BlockSearch, none, window, gather);

// A texture instruction's operands stand in this order. `*_index` and `*_count` are constants: the
// first slot, and the length of the array that `*_offset` indexes (absent when it has no bound).
// `offset0` to `offset3` are a gather's four offsets, all present or none. `*_binding` is a
// constant (set, binding, element) that says where an index or a handle came from, so that its
// state can still be found; the element is 2^32 - 1 for a dynamic index. It changes no result.
WEFT_NAMED_ENUM(Source, texture_deref, sampler_deref, texture_index, sampler_index, texture_offset,
                sampler_offset, texture_count, sampler_count, texture_handle, sampler_handle, coord,
                projector, comparator, offset, bias, lod, min_lod, sample, ddx, ddy, plane, offset0,
                offset1, offset2, offset3, texture_binding, sampler_binding);

// How the texel's bits are read, whatever the signedness of the instruction's type.
WEFT_NAMED_ENUM(Texel, float_, sint, uint);
// The next three mark hardware conventions; docs/reference/conventions.md says exactly what each
// value means.

// The hardware's return convention: 16-bit pairs in u32 words, or four unorm bytes in one.
// `depth24` is one word with a 24-bit unorm depth in its high bits.
WEFT_NAMED_ENUM(Packing, none, _16, _8, depth24);
// What the descriptor really is, where a rule made the instruction treat it as 2D or a 2D array.
WEFT_NAMED_ENUM(Retyped, none, _1d, rect, cube, multisampled, subpass, subpass_multisampled);
// Steps of the sampler's work that the shader now does itself, so that the hardware does not.
WEFT_NAMED_ENUM(Applied, clamp, normalize_cube, lod_bias, srgb, swizzle, compare, bounds_check,
                null_check);

// What a shader does with a descriptor. `indexed` is an array element, or a buffer behind a
// variable pointer, that is chosen at run time.
WEFT_NAMED_ENUM(Use, read, write, atomic, sample, compare, gather, query, indexed, non_uniform);
// Where a descriptor is loaded from: a set's memory, its dynamic buffers in the order of their
// offsets, its immutable samplers, the slots of acceleration structures, or the resource heap.
WEFT_NAMED_ENUM(Table, set, dynamic, immutable, acceleration_structure, heap);
WEFT_NAMED_ENUM(Interpolation, centroid, sample, offset, vertex);

} // namespace weft
