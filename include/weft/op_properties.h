// Questions about an op, answered from the columns of weft/ops.def.
#pragma once

#include <weft/op.h>

namespace weft {

template <class... Families> constexpr bool is_in(Op op, Families... families) {
  const OpFamily family = family_of(op);
  return ((family == families) || ...);
}

// Values that stand in no function.
constexpr bool is_constant_or_undef(Op op) {
  return is_in(op, OpFamily::constant, OpFamily::undef);
}
constexpr bool is_literal(Op op) {
  return is_in(op, OpFamily::constant, OpFamily::undef, OpFamily::string);
}
constexpr bool is_global(Op op) {
  return is_in(op, OpFamily::constant, OpFamily::undef, OpFamily::string, OpFamily::variable);
}

// Structure.
constexpr bool is_construct(Op op) { return is_in(op, OpFamily::construct); }
constexpr bool is_label(Op op) { return is_in(op, OpFamily::label); }
constexpr bool is_jump(Op op) { return is_in(op, OpFamily::jump); }

// ALU ops.
constexpr bool is_move(Op op) { return is_in(op, OpFamily::move); }
constexpr bool is_logic(Op op) { return is_in(op, OpFamily::logic); }
inline bool is_comparison(Op op) { return traits_of(op).has(Trait::comparison); }
inline bool is_transcendental(Op op) { return traits_of(op).has(Trait::transcendental); }
// Whether each component of the result follows from the same component of each vector operand (and
// from the scalar operands) alone.
constexpr bool is_componentwise(Op op) {
  return is_in(op, OpFamily::arithmetic, OpFamily::division, OpFamily::logic);
}
// False for arithmetic, which is most of a shader, so that a walk that follows pointers can skip
// it.
constexpr bool may_take_pointers(Op op) { return !is_componentwise(op); }
// Whether the op has `exact` and `fast_math`. Other ops have other attributes in the same bits.
inline bool has_float_controls(Op op) { return op_info(op).has_float_controls; }

// Textures and images.
constexpr bool is_texture_op(Op op) {
  return is_in(op, OpFamily::sample, OpFamily::fetch, OpFamily::texture);
}
constexpr bool is_sample(Op op) { return is_in(op, OpFamily::sample); }
constexpr bool is_fetch(Op op) { return is_in(op, OpFamily::fetch); }
constexpr bool uses_fragment_mask(Op op) { return op == Op::txf_mask || op == Op::txf_fragment; }
constexpr bool needs_sampler(Op op) { return is_sample(op) || op == Op::tg4 || op == Op::lod; }
constexpr bool is_image_op(Op op) { return is_in(op, OpFamily::image); }

// The ends of a fragment. Each of the two functions gives Op::none for any other op.
constexpr Op conditional_form(Op discard) {
  return discard == Op::kill        ? Op::kill_if
         : discard == Op::terminate ? Op::terminate_if
         : discard == Op::demote    ? Op::demote_if
                                    : Op::none;
}
constexpr Op unconditional_form(Op discard_if) {
  return discard_if == Op::kill_if        ? Op::kill
         : discard_if == Op::terminate_if ? Op::terminate
         : discard_if == Op::demote_if    ? Op::demote
                                          : Op::none;
}
constexpr bool is_conditional_discard(Op op) { return unconditional_form(op) != Op::none; }
constexpr bool is_discard(Op op) {
  return is_conditional_discard(op) || conditional_form(op) != Op::none;
}

// Other intrinsics.
constexpr bool is_derivative(Op op) { return is_in(op, OpFamily::derivative); }
constexpr bool is_interpolation(Op op) { return is_in(op, OpFamily::interpolation); }
constexpr bool is_subgroup_op(Op op) { return is_in(op, OpFamily::subgroup, OpFamily::reduction); }
constexpr bool is_reduction(Op op) { return is_in(op, OpFamily::reduction); }
constexpr bool is_ray_op(Op op) {
  return is_in(op, OpFamily::ray, OpFamily::ray_query, OpFamily::hit_object);
}
constexpr bool is_ray_query_op(Op op) { return is_in(op, OpFamily::ray_query); }
constexpr bool is_hit_op(Op op) { return is_in(op, OpFamily::hit_object); }
// How many values `index` has in a ray op that gives one column, vertex or end of a swept sphere.
constexpr uint32_t column_count(Op op) {
  if (op == Op::ray_query_vertex || op == Op::hit_vertex)
    return 3;
  const bool of_swept_sphere = op == Op::ray_query_lss_position || op == Op::ray_query_lss_radius ||
                               op == Op::hit_lss_position || op == Op::hit_lss_radius;
  return of_swept_sphere ? 2 : 4;
}
// Whether it reaches past its first operand's pointee, for a cooperative matrix or vector.
constexpr bool is_cooperative_access(Op op) {
  return op == Op::cmat_load || op == Op::cmat_store || is_in(op, OpFamily::cooperative_memory);
}
// These ops name their descriptors by pointer even after apply_layout().
constexpr bool keeps_descriptor_pointers(Op op) {
  return is_in(op, OpFamily::filter, OpFamily::tensor);
}
// Of the ops on inputs and outputs, those that name a location and not a built-in.
constexpr bool has_location(Op op) {
  return op == Op::load_input || op == Op::interpolate_input || op == Op::load_output ||
         op == Op::store_output;
}
constexpr bool is_addressed(Op op) { return is_in(op, OpFamily::addressed); }
constexpr bool is_mask_op(Op op) { return is_in(op, OpFamily::mask); }
// Of memory or of an image, before or after lowering. Each has `access` and `scope`.
inline bool is_load(Op op) { return traits_of(op).has(Trait::load); }

// Likewise. Each also has `semantics`.
inline bool is_atomic(Op op) { return traits_of(op).has(Trait::atomic); }

// The three ways in which an access names explicitly addressed memory.
constexpr bool takes_buffer_slot(Op op) {
  return op == Op::load_buffer || op == Op::store_buffer || op == Op::atomic_buffer ||
         op == Op::buffer_size;
}
constexpr bool takes_offset_only(Op op) {
  return op == Op::load_at || op == Op::store_at || op == Op::atomic_at;
}
constexpr bool takes_global_address(Op op) {
  return op == Op::load_global || op == Op::store_global || op == Op::atomic_global;
}

} // namespace weft
