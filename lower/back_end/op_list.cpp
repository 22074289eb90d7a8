// Derives the ops that can remain from a target's limits, its rules and its back end.
#include "lower/back_end/op_list.h"

#include <weft/op_properties.h>
#include <weft/texture.h>

namespace weft {

namespace {

// Ray queries, cooperative matrices, tile images, the message of `abort` and plain data in a heap
// are reached through pointers.
bool keeps_pointers(const Target &target) {
  using enum BackEndLimit;
  return !Set<BackEndLimit>(ray_tracing, cooperative_matrices, tile_images, debugging,
                            descriptor_heaps)
              .without(target.back_end.lacks)
              .empty();
}

bool may_texture_op_remain(const Target &target, Op op) {
  const auto has = [&](Feature feature) { return !target.limits.lacks.has(feature); };
  constexpr Set<GradientCase> all_shapes(GradientCase::_1d, GradientCase::_2d, GradientCase::_3d,
                                         GradientCase::cube);
  switch (op) {
  case Op::tex:
  case Op::txb:
  case Op::txl:
    return true;
  case Op::txd:
    return has(Feature::gradients) && !(target.rules.has(Lowering::gradients) &&
                                        all_shapes.without(target.gradient_cases).empty());
  case Op::tg4:
    return has(Feature::gather);
  case Op::txf_ms:
    return (has(Feature::fetch) || target.limits.multisample_fetch) &&
           !target.rules.has(Lowering::multisample_fetch);
  default:
    return has(is_fetch(op) || uses_fragment_mask(op) ? Feature::fetch : Feature::queries);
  }
}

bool may_image_op_remain(const Target &target, Op op) {
  const Set<Feature> lacked = target.limits.lacks;
  const bool reads_attachments = image_action(op) == ImageAction::load &&
                                 !lacked.has(Feature::fetch) &&
                                 !target.rules.has(Lowering::input_attachment);
  if (lacked.has(Feature::storage_images) && !reads_attachments)
    return false;
  if (image_action(op) == ImageAction::samples && lacked.has(Feature::multisample_storage))
    return false;
  return image_form(op) == ImageForm::index ||
         (image_form(op) == ImageForm::bindless && !lacked.has(Feature::bindless));
}

} // namespace

bool lacks(const Target &target, BackEndLimit limit) {
  using enum BackEndLimit;
  const Set<BackEndLimit> all = target.back_end.lacks;
  constexpr Set<BackEndLimit> need_pointers(image_processing, tensors, work_graphs,
                                            push_constant_banks);
  return all.has(limit) || (limit == hit_objects && all.has(ray_tracing)) ||
         (need_pointers.has(limit) && !keeps_pointers(target));
}

std::optional<BackEndLimit> limit_for(Op op) {
  using enum BackEndLimit;
  switch (op) {
  case Op::emit_vertex:
  case Op::end_primitive:
    return geometry;
  case Op::emit_mesh_tasks:
  case Op::set_mesh_outputs:
  case Op::write_packed_indices:
    return mesh;
  case Op::ignore_intersection:
  case Op::terminate_ray:
    return ray_tracing;
  case Op::read_color_attachment:
  case Op::read_depth_attachment:
  case Op::read_stencil_attachment:
    return tile_images;
  case Op::begin_interlock:
  case Op::end_interlock:
    return interlock;
  case Op::read_clock:
    return clocks;
  case Op::debug_printf:
  case Op::abort:
    return debugging;
  default:
    break;
  }
  if (is_ray_op(op))
    return is_hit_op(op) ? hit_objects : ray_tracing;
  if (is_in(op, OpFamily::cmat, OpFamily::cooperative_memory))
    return cooperative_matrices;
  if (is_in(op, OpFamily::filter))
    return image_processing;
  if (is_in(op, OpFamily::tensor))
    return tensors;
  if (is_in(op, OpFamily::work_graph))
    return work_graphs;
  if (is_subgroup_op(op))
    return subgroups;
  if (takes_global_address(op))
    return physical_addresses;
  return uses_fragment_mask(op) ? std::optional(fragment_masks) : std::nullopt;
}

std::optional<BackEndLimit> limit_for(BuiltIn builtin) {
  using enum BuiltIn;
  switch (builtin) {
  case num_workgroups:
  case workgroup_id:
  case base_workgroup:
  case local_invocation_id:
  case local_invocation_index:
  case global_invocation_id:
    return BackEndLimit::compute_ids;
  case subgroup_size:
  case num_subgroups:
  case subgroup_id:
  case subgroup_invocation_id:
  case subgroup_eq_mask:
  case subgroup_ge_mask:
  case subgroup_gt_mask:
  case subgroup_le_mask:
  case subgroup_lt_mask:
    return BackEndLimit::subgroups;
  default:
    return std::nullopt;
  }
}

bool may_remain(const Target &target, Op op) {
  const BackEnd &back_end = target.back_end;
  const auto has = [&](Feature feature) { return !target.limits.lacks.has(feature); };
  if (const std::optional<BackEndLimit> limit = limit_for(op); limit && lacks(target, *limit))
    return false;
  if (is_texture_op(op))
    return may_texture_op_remain(target, op);
  if (is_image_op(op))
    return may_image_op_remain(target, op);
  switch (op) {
  case Op::block:
  case Op::switch_:
  case Op::case_:
  case Op::fallthrough:
  case Op::call:
  case Op::deref_image:
  case Op::deref_buffer:
  case Op::pointer_equal:
  case Op::pointer_difference:
  case Op::address_of:
  case Op::array_length:
  case Op::deref_raw:
    return false;
  case Op::atomic: // on a node's payload
    return !lacks(target, BackEndLimit::work_graphs);
  case Op::param:
    return back_end.params;
  case Op::load:
  case Op::store:
    return !back_end.params || keeps_pointers(target);
  case Op::deref_member:
  case Op::deref_element:
  case Op::deref_step:
  case Op::deref_cast:
  case Op::buffer_at:
    return keeps_pointers(target);
  case Op::residency:
  case Op::residency_and:
  case Op::is_resident:
    return has(Feature::sparse);
  case Op::load_descriptor:
    return has(Feature::bindless) || !lacks(target, BackEndLimit::ray_tracing);
  case Op::descriptor_address:
    return has(Feature::bindless);
  case Op::load_output:
  case Op::load_builtin_output:
    return !back_end.io.write_once || has(Feature::tessellation) ||
           !lacks(target, BackEndLimit::mesh);
  default:
    if (is_mask_op(op))
      return back_end.masks;
    return op == Op::construct || op == Op::extract ||
           !(traits_of(op).has_any({Trait::alu, Trait::global}) || is_interpolation(op));
  }
}

std::string RemainingOp::text() const {
  std::string words(op_info(op).name);
  for (uint32_t i = 0; i < count_of<Width> && widths != every<Width>; ++i) {
    if (widths.has(static_cast<Width>(i)))
      words.append(" ").append(names_of<Width>[i]);
  }
  return words;
}

std::vector<RemainingOp> remaining_ops(const Target &target) {
  const BackEnd &back_end = target.back_end;
  Set<Width> compared;
  for (const Op op : all_ops())
    compared |= is_comparison(op) ? back_end.ops[op] : Set<Width>();
  std::vector<RemainingOp> list;
  for (const Op op : all_ops()) {
    if (!is_listable(op)) {
      if (may_remain(target, op))
        list.push_back({op, op == Op::compare_mask  ? compared
                            : op == Op::select_mask ? back_end.ops[Op::select]
                                                    : every<Width>});
      continue;
    }
    const bool is_on_masks =
        back_end.masks && (is_comparison(op) || is_logic(op) || op == Op::select);
    const std::optional<BackEndLimit> limit = limit_for(op);
    if (back_end.ops.has(op) && !is_on_masks && !(limit && lacks(target, *limit)))
      list.push_back({op, back_end.ops[op]});
  }
  return list;
}

} // namespace weft
