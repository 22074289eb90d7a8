// Names for the runs of numbers in weft/ops.def, which cost less to test than a trait.
#pragma once

#include <weft/op.h>

namespace weft {

constexpr bool is_between(Op op, Op first, Op last) { return op >= first && op <= last; }

// Values that stand in no function.
constexpr bool is_constant_or_undef(Op op) { return is_between(op, Op::constant, Op::undef); }
constexpr bool is_literal(Op op) { return is_between(op, Op::constant, Op::string); }
constexpr bool is_global(Op op) { return is_between(op, Op::constant, Op::variable); }

// Structure.
constexpr bool is_construct(Op op) { return is_between(op, Op::block, Op::loop); }
constexpr bool is_label(Op op) { return is_between(op, Op::else_, Op::end); }
constexpr bool is_jump(Op op) { return is_between(op, Op::exit, Op::fallthrough); }

// ALU ops. A move chooses, gathers or reinterprets its operands' bits, and computes nothing.
constexpr bool is_move(Op op) { return is_between(op, Op::construct, Op::bitcast); }
constexpr bool is_logic(Op op) { return is_between(op, Op::band, Op::bnot); }
inline bool is_comparison(Op op) { return op_info(op).traits.has(Trait::comparison); }

// Textures and images.
constexpr bool is_texture_op(Op op) { return is_between(op, Op::tex, Op::txf_fragment); }
constexpr bool is_sample(Op op) { return is_between(op, Op::tex, Op::txd); }
constexpr bool is_fetch(Op op) {
  return op == Op::txf || op == Op::txf_ms || op == Op::txf_fragment;
}
constexpr bool uses_fragment_mask(Op op) { return op == Op::txf_mask || op == Op::txf_fragment; }
constexpr bool needs_sampler(Op op) { return is_sample(op) || op == Op::tg4 || op == Op::lod; }
constexpr bool is_image_op(Op op) {
  return is_between(op, Op::image_deref_load, Op::bindless_image_samples);
}

// Other intrinsics.
constexpr bool is_derivative(Op op) { return is_between(op, Op::ddx, Op::fwidth_coarse); }
constexpr bool is_interpolation(Op op) {
  return is_between(op, Op::interpolate_at_centroid, Op::interpolate_at_vertex);
}
constexpr bool is_subgroup_op(Op op) { return is_between(op, Op::elect, Op::count_lanes_below); }
constexpr bool is_reduction(Op op) { return is_between(op, Op::reduce, Op::exclusive_scan); }
constexpr bool is_ray_op(Op op) { return is_between(op, Op::trace_ray, Op::hit_vertex); }
constexpr bool is_ray_query_op(Op op) {
  return is_between(op, Op::ray_query_initialize, Op::ray_query_vertex);
}
constexpr bool is_hit_op(Op op) { return is_between(op, Op::hit_trace, Op::hit_vertex); }
constexpr bool is_addressed(Op op) { return is_between(op, Op::load_buffer, Op::atomic_global); }
// Of memory or of an image, before or after lowering. Each has `access` and `scope`.
constexpr bool is_load(Op op) {
  return op == Op::load || op == Op::cmat_load || op == Op::load_buffer || op == Op::load_at ||
         op == Op::load_global || op == Op::image_deref_load || op == Op::image_load ||
         op == Op::bindless_image_load;
}
constexpr bool is_mask_op(Op op) { return is_between(op, Op::compare_mask, Op::bool_to_mask); }

// Whether the op has `exact` and `fast_math`. Other ops have other attributes in the same bits.
inline bool has_float_controls(Op op) {
  const std::span<const uint8_t> numbers = op_info(op).attributes();
  return numbers.size() > 2 && all_attributes()[numbers[2]].field.mask() == attr::fast_math.mask();
}

} // namespace weft
