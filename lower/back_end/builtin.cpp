// The back ends of the built-in targets. Each starts from what they all have.
#include "lower/back_end/builtin.h"

#include <weft/op_properties.h>

namespace weft::back_ends {

namespace {

using enum Op;
using OpList = std::initializer_list<Op>;

constexpr Set<Width> words = Width::_32;
constexpr Set<Width> floats = {Width::_16, Width::_32, Width::_64};
constexpr Set<Width> integers = floats | Width::_8;

constexpr OpList float_basics = {fadd, fsub, fmul, fneg, fabs, feq, fneu, flt, fle};
constexpr OpList extremes = {nmin, nmax};
constexpr OpList roundings = {floor, ftrunc, fround_even};
constexpr OpList functions = {exp2, log2, sin, cos};
constexpr OpList sums = {iadd, isub, ineg};
constexpr OpList shifts = {shl, sshr, ushr};
constexpr OpList comparisons = {ieq, ine, slt, sle, ult, ule};
constexpr OpList other_integer_basics = {imul, iand, ior, ixor, inot, smin, smax, umin, umax};
constexpr OpList conversions = {f2s, f2u, s2f, u2f};
constexpr OpList bit_counts = {bit_count, bit_reverse, find_umsb};

void list(BackEnd &back_end, std::initializer_list<OpList> groups,
          Set<Width> widths = every<Width>) {
  for (const OpList group : groups)
    back_end.ops.set(group, widths);
}

BackEnd common() {
  BackEnd back_end{.ops = {}};
  list(back_end,
       {float_basics,
        extremes,
        roundings,
        functions,
        sums,
        shifts,
        comparisons,
        other_integer_basics,
        conversions,
        {frcp, rsqrt, select, bitcast},
        {ddx_fine, ddy_fine, ddx_coarse, ddy_coarse}},
       words);
  list(back_end,
       {{band, bor, bnot, bne, kill, terminate, is_helper}, {kill_if, terminate_if, demote_if}});
  back_end.io.write_once = true;
  back_end.memory.largest = 16;
  return back_end;
}

BackEnd videocore() {
  using enum BackEndLimit;
  BackEnd back_end = common();
  back_end.lacks = {mesh,           ray_tracing, hit_objects,      cooperative_matrices,
                    doubles,        types_64,    descriptor_heaps, tile_images,
                    fragment_masks, interlock,   clocks,           debugging};
  back_end.masks = true;
  back_end.memory.narrow_vectors = false;
  back_end.io.indexed_inputs = {};
  back_end.io.scalars = true;
  return back_end;
}

} // namespace

BackEnd v3d() {
  BackEnd back_end = videocore();
  list(back_end, {{ceil, fsat, find_umsb, pack_half2x16, unpack_half2x16}}, words);
  list(back_end, {{u2u, s2s, bitcast}}, {Width::_8, Width::_16, Width::_32});
  list(back_end, {{f2f}}, {Width::_16, Width::_32});
  list(back_end, {{subgroup_shuffle, broadcast_first, vote_equal}}, words);
  list(back_end, {{elect, ballot, vote_all, vote_any}});
  back_end.memory.boundary = 16;
  back_end.memory.uniform_alignment = back_end.memory.storage_alignment = 32;
  back_end.memory.address_pairs = true;
  back_end.io.system_values = {SystemValue::local_invocation_index, SystemValue::helper_invocation};
  back_end.io.from_zero = {Counter::workgroup_id, Counter::instance_index};
  back_end.subgroups = {.size = 16, .ballot_words = 1};
  return back_end;
}

BackEnd vc4() {
  using enum BackEndLimit;
  BackEnd back_end = videocore();
  list(back_end, {{ceil, fract, bitfield_sextract, bitfield_uextract}}, words);
  list(back_end, {{fneg, ineg, umin, umax, is_helper}}, {});
  back_end.lacks |= {compute_ids, geometry, subgroups, types_16, physical_addresses};
  back_end.memory.smallest = back_end.memory.largest = 4;
  back_end.io.system_values = {};
  back_end.unroll = 32;
  return back_end;
}

BackEnd nvidia() {
  BackEnd back_end = common();
  list(back_end, {float_basics, {fma, fma_fused, f2f, select}}, floats);
  list(back_end, {extremes, roundings, {ceil, fract, fsat}}, {Width::_16, Width::_32});
  list(back_end, {sums, shifts, comparisons}, {Width::_32, Width::_64});
  list(back_end, {conversions, {u2u, s2s, bitcast}}, integers);
  list(back_end,
       {bit_counts,
        {sqrt, find_smsb, umul_high, smul_high, uadd_sat, usub_sat, sdot, udot, sudot,
         pack_half2x16, unpack_half2x16},
        {subgroup_shuffle, subgroup_shuffle_xor, subgroup_shuffle_up, subgroup_shuffle_down,
         quad_broadcast, quad_swap_horizontal, quad_swap_vertical, quad_swap_diagonal}},
       words);
  list(back_end, {{ballot, vote_all, vote_any}});
  list(back_end, {{kill, terminate, kill_if, terminate_if}}, {});
  back_end.contracts = true;
  back_end.memory.aligned_to_size = true;
  back_end.memory.uniform_alignment = 64;
  back_end.memory.storage_alignment = 16;
  back_end.io.indexed_inputs = every<Stage>.without(Stage::fragment);
  back_end.io.system_values = {SystemValue::local_invocation_id, SystemValue::helper_invocation};
  back_end.io.from_zero = {Counter::workgroup_id, Counter::instance_index};
  back_end.subgroups = {.size = 32, .ballot_words = 1};
  back_end.unroll = 32;
  return back_end;
}

BackEnd scalar() {
  BackEnd back_end = common();
  list(back_end,
       {float_basics,
        extremes,
        roundings,
        {frcp, rsqrt, sqrt},
        {ddx_fine, ddy_fine, ddx_coarse, ddy_coarse}},
       floats);
  list(back_end, {functions}, {Width::_16, Width::_32});
  list(back_end,
       {sums,
        shifts,
        comparisons,
        other_integer_basics,
        bit_counts,
        {iabs, sdiv, udiv, srem, smod, umod, umul_high, smul_high, find_lsb, find_smsb, sadd_sat,
         ssub_sat, uadd_sat, usub_sat, sdot, udot, sudot}},
       integers);
  list(back_end, {{quantize_f16, pack_half2x16, unpack_half2x16}}, words);
  list(back_end, {conversions, {f2f, u2u, s2s, select, bitcast, beq}});
  for (const Op op : all_ops()) {
    if (is_subgroup_op(op))
      back_end.ops.set({op});
  }
  back_end.memory.uniform_alignment = back_end.memory.storage_alignment = 16;
  return back_end;
}

} // namespace weft::back_ends
