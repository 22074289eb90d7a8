// Tables between SPIR-V's enumerants and the IR's, for the reader and the writer alike. Where two
// rows have the same IR value, the first is the one to write.
#pragma once

#include <weft/op.h>

#include <spirv/unified1/AMD_gcn_shader.h>
#include <spirv/unified1/AMD_shader_ballot.h>
#include <spirv/unified1/AMD_shader_explicit_vertex_parameter.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp>

namespace weft::spirv {

template <class Theirs, class Ours> struct Pair {
  Theirs theirs;
  Ours ours;
};

template <class Theirs, class Ours, size_t size>
constexpr std::optional<Ours> to_ir(const Pair<Theirs, Ours> (&table)[size], uint32_t theirs) {
  for (const Pair<Theirs, Ours> &row : table) {
    if (static_cast<uint32_t>(row.theirs) == theirs)
      return row.ours;
  }
  return std::nullopt;
}

template <class Theirs, class Ours, size_t size>
constexpr std::optional<Theirs> to_spirv(const Pair<Theirs, Ours> (&table)[size], Ours ours) {
  for (const Pair<Theirs, Ours> &row : table) {
    if (row.ours == ours)
      return row.theirs;
  }
  return std::nullopt;
}

// These enumerations have SPIR-V's own numbers.
static_assert(static_cast<int>(Format::r64i) == spv::ImageFormatR64i &&
              static_cast<int>(Format::r11f_g11f_b10f) == spv::ImageFormatR11fG11fB10f);
static_assert(static_cast<int>(MatrixUse::accumulator) ==
              spv::CooperativeMatrixUseMatrixAccumulatorKHR);
static_assert(static_cast<int>(TensorClamp::mirrored_repeat) == spv::TensorClampModeRepeatMirrored);
static_assert(static_cast<int>(MatrixOrder::for_training) ==
              spv::CooperativeVectorMatrixLayoutTrainingOptimalNV);
static_assert(Set<ReduceAlong>(ReduceAlong::squares).bits == spv::CooperativeMatrixReduce2x2Mask);
static_assert(static_cast<int>(RawBounds::element) ==
              spv::RawAccessChainOperandsRobustnessPerElementNVMask);
static_assert(static_cast<int>(Rounding::rtn) == spv::FPRoundingModeRTN + 1);

inline constexpr Pair<spv::ExecutionModel, Stage> stages[] = {
    {spv::ExecutionModelVertex, Stage::vertex},
    {spv::ExecutionModelTessellationControl, Stage::tess_control},
    {spv::ExecutionModelTessellationEvaluation, Stage::tess_eval},
    {spv::ExecutionModelGeometry, Stage::geometry},
    {spv::ExecutionModelFragment, Stage::fragment},
    {spv::ExecutionModelGLCompute, Stage::compute},
    {spv::ExecutionModelTaskEXT, Stage::task},
    {spv::ExecutionModelMeshEXT, Stage::mesh},
    {spv::ExecutionModelRayGenerationKHR, Stage::raygen},
    {spv::ExecutionModelIntersectionKHR, Stage::intersection},
    {spv::ExecutionModelAnyHitKHR, Stage::any_hit},
    {spv::ExecutionModelClosestHitKHR, Stage::closest_hit},
    {spv::ExecutionModelMissKHR, Stage::miss},
    {spv::ExecutionModelCallableKHR, Stage::callable},
    {spv::ExecutionModelTaskNV, Stage::task},
    {spv::ExecutionModelMeshNV, Stage::mesh},
};

inline constexpr Pair<spv::StorageClass, Storage> storage_classes[] = {
    {spv::StorageClassFunction, Storage::function},
    {spv::StorageClassInput, Storage::input},
    {spv::StorageClassOutput, Storage::output},
    {spv::StorageClassUniform, Storage::uniform},
    {spv::StorageClassUniformConstant, Storage::descriptor},
    {spv::StorageClassPushConstant, Storage::push_constant},
    {spv::StorageClassPrivate, Storage::private_},
    {spv::StorageClassStorageBuffer, Storage::storage},
    {spv::StorageClassWorkgroup, Storage::workgroup},
    {spv::StorageClassPhysicalStorageBuffer, Storage::physical},
    {spv::StorageClassTaskPayloadWorkgroupEXT, Storage::task_payload},
    {spv::StorageClassRayPayloadKHR, Storage::ray_payload},
    {spv::StorageClassIncomingRayPayloadKHR, Storage::incoming_ray_payload},
    {spv::StorageClassHitAttributeKHR, Storage::hit_attribute},
    {spv::StorageClassCallableDataKHR, Storage::callable_data},
    {spv::StorageClassIncomingCallableDataKHR, Storage::incoming_callable_data},
    {spv::StorageClassShaderRecordBufferKHR, Storage::shader_record},
    {spv::StorageClassHitObjectAttributeEXT, Storage::hit_object_attribute},
    {spv::StorageClassTileImageEXT, Storage::tile_image},
    {spv::StorageClassNodePayloadAMDX, Storage::node_payload},
    {spv::StorageClassHitObjectAttributeNV, Storage::hit_object_attribute},
    {spv::StorageClassTileAttachmentQCOM, Storage::descriptor},
    {spv::StorageClassAtomicCounter, Storage::storage},
};

inline constexpr Pair<spv::Dim, Dim> dims[] = {
    {spv::Dim1D, Dim::_1d},
    {spv::Dim2D, Dim::_2d},
    {spv::Dim3D, Dim::_3d},
    {spv::DimCube, Dim::cube},
    {spv::DimRect, Dim::rect},
    {spv::DimBuffer, Dim::buffer},
    {spv::DimSubpassData, Dim::subpass},
    {spv::DimTileImageDataEXT, Dim::tile_image},
};

inline constexpr Pair<spv::BuiltIn, BuiltIn> builtins[] = {
    {spv::BuiltInPosition, BuiltIn::position},
    {spv::BuiltInPointSize, BuiltIn::point_size},
    {spv::BuiltInClipDistance, BuiltIn::clip_distance},
    {spv::BuiltInCullDistance, BuiltIn::cull_distance},
    {spv::BuiltInPrimitiveId, BuiltIn::primitive_id},
    {spv::BuiltInInvocationId, BuiltIn::invocation_id},
    {spv::BuiltInLayer, BuiltIn::layer},
    {spv::BuiltInViewportIndex, BuiltIn::viewport_index},
    {spv::BuiltInTessLevelOuter, BuiltIn::tess_level_outer},
    {spv::BuiltInTessLevelInner, BuiltIn::tess_level_inner},
    {spv::BuiltInTessCoord, BuiltIn::tess_coord},
    {spv::BuiltInPatchVertices, BuiltIn::patch_vertices},
    {spv::BuiltInFragCoord, BuiltIn::frag_coord},
    {spv::BuiltInPointCoord, BuiltIn::point_coord},
    {spv::BuiltInFrontFacing, BuiltIn::front_facing},
    {spv::BuiltInSampleId, BuiltIn::sample_id},
    {spv::BuiltInSamplePosition, BuiltIn::sample_position},
    {spv::BuiltInSampleMask, BuiltIn::sample_mask},
    {spv::BuiltInFragDepth, BuiltIn::frag_depth},
    {spv::BuiltInHelperInvocation, BuiltIn::helper_invocation},
    {spv::BuiltInNumWorkgroups, BuiltIn::num_workgroups},
    {spv::BuiltInWorkgroupSize, BuiltIn::workgroup_size},
    {spv::BuiltInWorkgroupId, BuiltIn::workgroup_id},
    {spv::BuiltInLocalInvocationId, BuiltIn::local_invocation_id},
    {spv::BuiltInGlobalInvocationId, BuiltIn::global_invocation_id},
    {spv::BuiltInLocalInvocationIndex, BuiltIn::local_invocation_index},
    {spv::BuiltInSubgroupSize, BuiltIn::subgroup_size},
    {spv::BuiltInNumSubgroups, BuiltIn::num_subgroups},
    {spv::BuiltInSubgroupId, BuiltIn::subgroup_id},
    {spv::BuiltInSubgroupLocalInvocationId, BuiltIn::subgroup_invocation_id},
    {spv::BuiltInVertexIndex, BuiltIn::vertex_index},
    {spv::BuiltInInstanceIndex, BuiltIn::instance_index},
    {spv::BuiltInSubgroupEqMask, BuiltIn::subgroup_eq_mask},
    {spv::BuiltInSubgroupGeMask, BuiltIn::subgroup_ge_mask},
    {spv::BuiltInSubgroupGtMask, BuiltIn::subgroup_gt_mask},
    {spv::BuiltInSubgroupLeMask, BuiltIn::subgroup_le_mask},
    {spv::BuiltInSubgroupLtMask, BuiltIn::subgroup_lt_mask},
    {spv::BuiltInBaseVertex, BuiltIn::base_vertex},
    {spv::BuiltInBaseInstance, BuiltIn::base_instance},
    {spv::BuiltInDrawIndex, BuiltIn::draw_index},
    {spv::BuiltInPrimitiveShadingRateKHR, BuiltIn::primitive_shading_rate},
    {spv::BuiltInDeviceIndex, BuiltIn::device_index},
    {spv::BuiltInViewIndex, BuiltIn::view_index},
    {spv::BuiltInShadingRateKHR, BuiltIn::shading_rate},
    {spv::BuiltInBaryCoordNoPerspAMD, BuiltIn::bary_no_persp_amd},
    {spv::BuiltInBaryCoordNoPerspCentroidAMD, BuiltIn::bary_no_persp_centroid_amd},
    {spv::BuiltInBaryCoordNoPerspSampleAMD, BuiltIn::bary_no_persp_sample_amd},
    {spv::BuiltInBaryCoordSmoothAMD, BuiltIn::bary_smooth_amd},
    {spv::BuiltInBaryCoordSmoothCentroidAMD, BuiltIn::bary_smooth_centroid_amd},
    {spv::BuiltInBaryCoordSmoothSampleAMD, BuiltIn::bary_smooth_sample_amd},
    {spv::BuiltInBaryCoordPullModelAMD, BuiltIn::bary_pull_model_amd},
    {spv::BuiltInFragStencilRefEXT, BuiltIn::frag_stencil_ref},
    {spv::BuiltInSamplerHeapEXT, BuiltIn::sampler_heap},
    {spv::BuiltInResourceHeapEXT, BuiltIn::resource_heap},
    {spv::BuiltInFullyCoveredEXT, BuiltIn::fully_covered},
    {spv::BuiltInBaryCoordKHR, BuiltIn::bary_coord},
    {spv::BuiltInBaryCoordNoPerspKHR, BuiltIn::bary_coord_no_persp},
    {spv::BuiltInFragSizeEXT, BuiltIn::frag_size},
    {spv::BuiltInFragInvocationCountEXT, BuiltIn::frag_invocation_count},
    {spv::BuiltInPrimitivePointIndicesEXT, BuiltIn::primitive_point_indices},
    {spv::BuiltInPrimitiveLineIndicesEXT, BuiltIn::primitive_line_indices},
    {spv::BuiltInPrimitiveTriangleIndicesEXT, BuiltIn::primitive_triangle_indices},
    {spv::BuiltInCullPrimitiveEXT, BuiltIn::cull_primitive},
    {spv::BuiltInLaunchIdKHR, BuiltIn::launch_id},
    {spv::BuiltInLaunchSizeKHR, BuiltIn::launch_size},
    {spv::BuiltInWorldRayOriginKHR, BuiltIn::world_ray_origin},
    {spv::BuiltInWorldRayDirectionKHR, BuiltIn::world_ray_direction},
    {spv::BuiltInObjectRayOriginKHR, BuiltIn::object_ray_origin},
    {spv::BuiltInObjectRayDirectionKHR, BuiltIn::object_ray_direction},
    {spv::BuiltInRayTminKHR, BuiltIn::ray_tmin},
    {spv::BuiltInRayTmaxKHR, BuiltIn::ray_tmax},
    {spv::BuiltInInstanceCustomIndexKHR, BuiltIn::instance_custom_index},
    {spv::BuiltInInstanceId, BuiltIn::instance_id},
    {spv::BuiltInObjectToWorldKHR, BuiltIn::object_to_world},
    {spv::BuiltInWorldToObjectKHR, BuiltIn::world_to_object},
    {spv::BuiltInHitTNV, BuiltIn::hit_t},
    {spv::BuiltInHitKindKHR, BuiltIn::hit_kind},
    {spv::BuiltInHitTriangleVertexPositionsKHR, BuiltIn::hit_triangle_vertex_positions},
    {spv::BuiltInIncomingRayFlagsKHR, BuiltIn::incoming_ray_flags},
    {spv::BuiltInRayGeometryIndexKHR, BuiltIn::ray_geometry_index},
    {spv::BuiltInCullMaskKHR, BuiltIn::cull_mask},
    {spv::BuiltInVertexId, BuiltIn::vertex_id},
    {spv::BuiltInViewportMaskNV, BuiltIn::viewport_mask},
    {spv::BuiltInPositionPerViewNV, BuiltIn::position_per_view},
    {spv::BuiltInViewportMaskPerViewNV, BuiltIn::viewport_mask_per_view},
    {spv::BuiltInTaskCountNV, BuiltIn::task_count},
    {spv::BuiltInPrimitiveCountNV, BuiltIn::primitive_count},
    {spv::BuiltInPrimitiveIndicesNV, BuiltIn::primitive_indices},
    {spv::BuiltInClipDistancePerViewNV, BuiltIn::clip_distance_per_view},
    {spv::BuiltInCullDistancePerViewNV, BuiltIn::cull_distance_per_view},
    {spv::BuiltInLayerPerViewNV, BuiltIn::layer_per_view},
    {spv::BuiltInMeshViewCountNV, BuiltIn::mesh_view_count},
    {spv::BuiltInMeshViewIndicesNV, BuiltIn::mesh_view_indices},
    {spv::BuiltInCurrentRayTimeNV, BuiltIn::ray_time},
    {spv::BuiltInWarpsPerSMNV, BuiltIn::warps_per_sm},
    {spv::BuiltInSMCountNV, BuiltIn::sm_count},
    {spv::BuiltInWarpIDNV, BuiltIn::warp_id},
    {spv::BuiltInSMIDNV, BuiltIn::sm_id},
    {spv::BuiltInCoreIDARM, BuiltIn::core_id},
    {spv::BuiltInCoreCountARM, BuiltIn::core_count},
    {spv::BuiltInCoreMaxIDARM, BuiltIn::core_max_id},
    {spv::BuiltInWarpIDARM, BuiltIn::core_warp_id},
    {spv::BuiltInWarpMaxIDARM, BuiltIn::core_warp_max_id},
    {spv::BuiltInRemainingRecursionLevelsAMDX, BuiltIn::remaining_recursion_levels},
    {spv::BuiltInShaderIndexAMDX, BuiltIn::shader_index},
    {spv::BuiltInHitIsSphereNV, BuiltIn::hit_is_sphere},
    {spv::BuiltInHitSpherePositionNV, BuiltIn::hit_sphere_position},
    {spv::BuiltInHitSphereRadiusNV, BuiltIn::hit_sphere_radius},
    {spv::BuiltInHitIsLSSNV, BuiltIn::hit_is_lss},
    {spv::BuiltInHitLSSPositionsNV, BuiltIn::hit_lss_positions},
    {spv::BuiltInHitLSSRadiiNV, BuiltIn::hit_lss_radii},
    {spv::BuiltInClusterIDNV, BuiltIn::cluster_id},
    {spv::BuiltInTileOffsetQCOM, BuiltIn::tile_offset},
    {spv::BuiltInTileDimensionQCOM, BuiltIn::tile_dimension},
    {spv::BuiltInTileApronSizeQCOM, BuiltIn::tile_apron_size},
};

inline constexpr Pair<spv::Decoration, Decoration> decorations[] = {
    {spv::DecorationBuiltIn, Decoration::builtin},
    {spv::DecorationLocation, Decoration::location},
    {spv::DecorationComponent, Decoration::component},
    {spv::DecorationIndex, Decoration::index},
    {spv::DecorationDescriptorSet, Decoration::set},
    {spv::DecorationBinding, Decoration::binding},
    {spv::DecorationOffset, Decoration::offset},
    {spv::DecorationMatrixStride, Decoration::matrix_stride},
    {spv::DecorationInputAttachmentIndex, Decoration::input_attachment},
    {spv::DecorationXfbBuffer, Decoration::xfb_buffer},
    {spv::DecorationXfbStride, Decoration::xfb_stride},
    {spv::DecorationStream, Decoration::stream},
    {spv::DecorationBankNV, Decoration::bank},
    {spv::DecorationMemberOffsetNV, Decoration::bank_offset},
};

inline constexpr Pair<spv::Decoration, Qualifier> qualifiers[] = {
    {spv::DecorationCoherent, Qualifier::coherent},
    {spv::DecorationVolatile, Qualifier::volatile_},
    {spv::DecorationRestrict, Qualifier::restrict_},
    {spv::DecorationNonWritable, Qualifier::readonly},
    {spv::DecorationNonReadable, Qualifier::writeonly},
    {spv::DecorationAliased, Qualifier::aliased},
    {spv::DecorationRelaxedPrecision, Qualifier::relaxed},
    {spv::DecorationRowMajor, Qualifier::row_major},
    {spv::DecorationFlat, Qualifier::flat},
    {spv::DecorationNoPerspective, Qualifier::no_perspective},
    {spv::DecorationCentroid, Qualifier::centroid},
    {spv::DecorationSample, Qualifier::sample},
    {spv::DecorationPatch, Qualifier::patch},
    {spv::DecorationInvariant, Qualifier::invariant},
    {spv::DecorationPerPrimitiveEXT, Qualifier::per_primitive},
    {spv::DecorationPerVertexKHR, Qualifier::per_vertex},
    {spv::DecorationExplicitInterpAMD, Qualifier::explicit_interpolation},
    {spv::DecorationOverrideCoverageNV, Qualifier::override_coverage},
    {spv::DecorationPassthroughNV, Qualifier::passthrough},
    {spv::DecorationViewportRelativeNV, Qualifier::viewport_relative},
    {spv::DecorationPerViewNV, Qualifier::per_view},
    {spv::DecorationPerTaskNV, Qualifier::per_task},
    {spv::DecorationWeightTextureQCOM, Qualifier::weight_texture},
    {spv::DecorationBlockMatchTextureQCOM, Qualifier::block_match_texture},
    {spv::DecorationBlockMatchSamplerQCOM, Qualifier::block_match_sampler},
    {spv::DecorationPayloadDispatchIndirectAMDX, Qualifier::dispatch_size},
};

// The modes whose operands are numbers. Each number is a mode of its own in the IR, from `first`
// on.
struct ModeNumbers {
  Mode first;
  uint32_t count = 1;
  bool are_ids = false; // of constants
};
inline constexpr Pair<spv::ExecutionMode, ModeNumbers> numbered_modes[] = {
    {spv::ExecutionModeLocalSize, {Mode::workgroup_size_x, 3}},
    {spv::ExecutionModeLocalSizeId, {Mode::workgroup_size_x, 3, true}},
    {spv::ExecutionModeInvocations, {Mode::invocations}},
    {spv::ExecutionModeOutputVertices, {Mode::output_vertices}},
    {spv::ExecutionModeOutputPrimitivesEXT, {Mode::output_primitives}},
    {spv::ExecutionModeTileShadingRateQCOM, {Mode::tile_rate_x, 3}},
    {spv::ExecutionModeIsApiEntryAMDX, {Mode::api_entry, 1, true}},
    {spv::ExecutionModeMaxNodeRecursionAMDX, {Mode::max_node_recursion, 1, true}},
    {spv::ExecutionModeStaticNumWorkgroupsAMDX, {Mode::static_workgroups_x, 3, true}},
    {spv::ExecutionModeMaxNumWorkgroupsAMDX, {Mode::max_workgroups_x, 3, true}},
    {spv::ExecutionModeShaderIndexAMDX, {Mode::shader_index, 1, true}},
};
constexpr Mode mode_after(Mode first, uint32_t steps) {
  return static_cast<Mode>(static_cast<uint32_t>(first) + steps);
}

// The flags and the float controls.
inline constexpr Pair<spv::ExecutionMode, Mode> modes[] = {
    {spv::ExecutionModeSpacingEqual, Mode::spacing_equal},
    {spv::ExecutionModeSpacingFractionalEven, Mode::spacing_fractional_even},
    {spv::ExecutionModeSpacingFractionalOdd, Mode::spacing_fractional_odd},
    {spv::ExecutionModeVertexOrderCw, Mode::vertex_order_cw},
    {spv::ExecutionModeVertexOrderCcw, Mode::vertex_order_ccw},
    {spv::ExecutionModePixelCenterInteger, Mode::pixel_center_integer},
    {spv::ExecutionModeOriginUpperLeft, Mode::origin_upper_left},
    {spv::ExecutionModeOriginLowerLeft, Mode::origin_lower_left},
    {spv::ExecutionModeEarlyFragmentTests, Mode::early_fragment_tests},
    {spv::ExecutionModePointMode, Mode::point_mode},
    {spv::ExecutionModeXfb, Mode::xfb},
    {spv::ExecutionModeDepthReplacing, Mode::depth_replacing},
    {spv::ExecutionModeDepthGreater, Mode::depth_greater},
    {spv::ExecutionModeDepthLess, Mode::depth_less},
    {spv::ExecutionModeDepthUnchanged, Mode::depth_unchanged},
    {spv::ExecutionModeInputPoints, Mode::input_points},
    {spv::ExecutionModeInputLines, Mode::input_lines},
    {spv::ExecutionModeInputLinesAdjacency, Mode::input_lines_adjacency},
    {spv::ExecutionModeTriangles, Mode::triangles},
    {spv::ExecutionModeInputTrianglesAdjacency, Mode::input_triangles_adjacency},
    {spv::ExecutionModeQuads, Mode::quads},
    {spv::ExecutionModeIsolines, Mode::isolines},
    {spv::ExecutionModeOutputPoints, Mode::output_points},
    {spv::ExecutionModeOutputLineStrip, Mode::output_line_strip},
    {spv::ExecutionModeOutputTriangleStrip, Mode::output_triangle_strip},
    {spv::ExecutionModeOutputLinesEXT, Mode::output_lines},
    {spv::ExecutionModeOutputTrianglesEXT, Mode::output_triangles},
    {spv::ExecutionModeNonCoherentColorAttachmentReadEXT, Mode::non_coherent_color_read},
    {spv::ExecutionModeNonCoherentDepthAttachmentReadEXT, Mode::non_coherent_depth_read},
    {spv::ExecutionModeNonCoherentStencilAttachmentReadEXT, Mode::non_coherent_stencil_read},
    {spv::ExecutionModeSubgroupUniformControlFlowKHR, Mode::subgroup_uniform_control_flow},
    {spv::ExecutionModePostDepthCoverage, Mode::post_depth_coverage},
    {spv::ExecutionModeDenormPreserve, Mode::denorm_preserve},
    {spv::ExecutionModeDenormFlushToZero, Mode::denorm_flush_to_zero},
    {spv::ExecutionModeSignedZeroInfNanPreserve, Mode::signed_zero_inf_nan_preserve},
    {spv::ExecutionModeRoundingModeRTE, Mode::rounding_rte},
    {spv::ExecutionModeRoundingModeRTZ, Mode::rounding_rtz},
    {spv::ExecutionModeEarlyAndLateFragmentTestsAMD, Mode::early_and_late_fragment_tests},
    {spv::ExecutionModeStencilRefReplacingEXT, Mode::stencil_ref_replacing},
    {spv::ExecutionModeStencilRefUnchangedFrontAMD, Mode::stencil_unchanged_front},
    {spv::ExecutionModeStencilRefGreaterFrontAMD, Mode::stencil_greater_front},
    {spv::ExecutionModeStencilRefLessFrontAMD, Mode::stencil_less_front},
    {spv::ExecutionModeStencilRefUnchangedBackAMD, Mode::stencil_unchanged_back},
    {spv::ExecutionModeStencilRefGreaterBackAMD, Mode::stencil_greater_back},
    {spv::ExecutionModeStencilRefLessBackAMD, Mode::stencil_less_back},
    {spv::ExecutionModeQuadDerivativesKHR, Mode::quad_derivatives},
    {spv::ExecutionModeRequireFullQuadsKHR, Mode::require_full_quads},
    {spv::ExecutionModeDerivativeGroupQuadsKHR, Mode::derivative_group_quads},
    {spv::ExecutionModeDerivativeGroupLinearKHR, Mode::derivative_group_linear},
    {spv::ExecutionModePixelInterlockOrderedEXT, Mode::pixel_interlock_ordered},
    {spv::ExecutionModePixelInterlockUnorderedEXT, Mode::pixel_interlock_unordered},
    {spv::ExecutionModeSampleInterlockOrderedEXT, Mode::sample_interlock_ordered},
    {spv::ExecutionModeSampleInterlockUnorderedEXT, Mode::sample_interlock_unordered},
    {spv::ExecutionModeShadingRateInterlockOrderedEXT, Mode::shading_rate_interlock_ordered},
    {spv::ExecutionModeShadingRateInterlockUnorderedEXT, Mode::shading_rate_interlock_unordered},
    {spv::ExecutionModeShader64BitIndexingEXT, Mode::indexing_64bit},
    {spv::ExecutionModeMaximallyReconvergesKHR, Mode::maximal_reconvergence},
    {spv::ExecutionModeNonCoherentTileAttachmentReadQCOM, Mode::non_coherent_tile_read},
    {spv::ExecutionModeCoalescingAMDX, Mode::coalescing},
};

inline constexpr Pair<spv::Scope, Scope> scopes[] = {
    {spv::ScopeInvocation, Scope::invocation},    {spv::ScopeSubgroup, Scope::subgroup},
    {spv::ScopeWorkgroup, Scope::workgroup},      {spv::ScopeShaderCallKHR, Scope::shader_call},
    {spv::ScopeQueueFamily, Scope::queue_family}, {spv::ScopeDevice, Scope::device},
    {spv::ScopeCrossDevice, Scope::device},
};

// By bit position. AcquireRelease and SequentiallyConsistent are `acquire` with `release`.
inline constexpr Pair<spv::MemorySemanticsShift, Semantics> semantics_bits[] = {
    {spv::MemorySemanticsAcquireShift, Semantics::acquire},
    {spv::MemorySemanticsReleaseShift, Semantics::release},
    {spv::MemorySemanticsUniformMemoryShift, Semantics::buffer},
    {spv::MemorySemanticsWorkgroupMemoryShift, Semantics::workgroup},
    {spv::MemorySemanticsImageMemoryShift, Semantics::image},
    {spv::MemorySemanticsOutputMemoryShift, Semantics::output},
    {spv::MemorySemanticsMakeAvailableShift, Semantics::available},
    {spv::MemorySemanticsMakeVisibleShift, Semantics::visible},
    {spv::MemorySemanticsVolatileShift, Semantics::volatile_},
};

inline constexpr Pair<spv::FPFastMathModeShift, FastMath> fast_math_bits[] = {
    {spv::FPFastMathModeNotNaNShift, FastMath::not_nan},
    {spv::FPFastMathModeNotInfShift, FastMath::not_inf},
    {spv::FPFastMathModeNSZShift, FastMath::no_signed_zero},
    {spv::FPFastMathModeAllowRecipShift, FastMath::reciprocal},
    {spv::FPFastMathModeAllowContractShift, FastMath::contract},
    {spv::FPFastMathModeAllowReassocShift, FastMath::reassociate},
    {spv::FPFastMathModeAllowTransformShift, FastMath::transform},
};

inline constexpr Pair<spv::Op, Atomic> atomics[] = {
    {spv::OpAtomicLoad, Atomic::load},
    {spv::OpAtomicStore, Atomic::store},
    {spv::OpAtomicExchange, Atomic::exchange},
    {spv::OpAtomicCompareExchange, Atomic::compare_exchange},
    {spv::OpAtomicIAdd, Atomic::add},
    {spv::OpAtomicISub, Atomic::sub},
    {spv::OpAtomicSMin, Atomic::smin},
    {spv::OpAtomicUMin, Atomic::umin},
    {spv::OpAtomicSMax, Atomic::smax},
    {spv::OpAtomicUMax, Atomic::umax},
    {spv::OpAtomicAnd, Atomic::and_},
    {spv::OpAtomicOr, Atomic::or_},
    {spv::OpAtomicXor, Atomic::xor_},
    {spv::OpAtomicFAddEXT, Atomic::fadd},
    {spv::OpAtomicFMinEXT, Atomic::fmin},
    {spv::OpAtomicFMaxEXT, Atomic::fmax},
    {spv::OpAtomicIIncrement, Atomic::add},
    {spv::OpAtomicIDecrement, Atomic::sub},
};

inline constexpr Pair<spv::Op, Reduction> reductions[] = {
    {spv::OpGroupNonUniformIAdd, Reduction::iadd},
    {spv::OpGroupNonUniformFAdd, Reduction::fadd},
    {spv::OpGroupNonUniformIMul, Reduction::imul},
    {spv::OpGroupNonUniformFMul, Reduction::fmul},
    {spv::OpGroupNonUniformSMin, Reduction::smin},
    {spv::OpGroupNonUniformUMin, Reduction::umin},
    {spv::OpGroupNonUniformFMin, Reduction::fmin},
    {spv::OpGroupNonUniformSMax, Reduction::smax},
    {spv::OpGroupNonUniformUMax, Reduction::umax},
    {spv::OpGroupNonUniformFMax, Reduction::fmax},
    {spv::OpGroupNonUniformBitwiseAnd, Reduction::and_},
    {spv::OpGroupNonUniformBitwiseOr, Reduction::or_},
    {spv::OpGroupNonUniformBitwiseXor, Reduction::xor_},
    {spv::OpGroupNonUniformLogicalAnd, Reduction::and_},
    {spv::OpGroupNonUniformLogicalOr, Reduction::or_},
    {spv::OpGroupNonUniformLogicalXor, Reduction::xor_},
    {spv::OpGroupIAddNonUniformAMD, Reduction::iadd},
    {spv::OpGroupFAddNonUniformAMD, Reduction::fadd},
    {spv::OpGroupSMinNonUniformAMD, Reduction::smin},
    {spv::OpGroupUMinNonUniformAMD, Reduction::umin},
    {spv::OpGroupFMinNonUniformAMD, Reduction::fmin},
    {spv::OpGroupSMaxNonUniformAMD, Reduction::smax},
    {spv::OpGroupUMaxNonUniformAMD, Reduction::umax},
    {spv::OpGroupFMaxNonUniformAMD, Reduction::fmax},
    {spv::OpGroupIAdd, Reduction::iadd},
    {spv::OpGroupFAdd, Reduction::fadd},
    {spv::OpGroupSMin, Reduction::smin},
    {spv::OpGroupUMin, Reduction::umin},
    {spv::OpGroupFMin, Reduction::fmin},
    {spv::OpGroupSMax, Reduction::smax},
    {spv::OpGroupUMax, Reduction::umax},
    {spv::OpGroupFMax, Reduction::fmax},
};

inline constexpr Pair<spv::Op, BarrierPhase> barrier_phases[] = {
    {spv::OpControlBarrier, BarrierPhase::whole},
    {spv::OpControlBarrierArriveINTEL, BarrierPhase::arrive},
    {spv::OpControlBarrierWaitINTEL, BarrierPhase::wait},
};

// NVIDIA's instructions on hit objects, and those of the EXT extension that have the same operands.
inline constexpr Pair<spv::Op, spv::Op> nv_hit_opcodes[] = {
    {spv::OpHitObjectGetWorldToObjectNV, spv::OpHitObjectGetWorldToObjectEXT},
    {spv::OpHitObjectGetObjectToWorldNV, spv::OpHitObjectGetObjectToWorldEXT},
    {spv::OpHitObjectGetObjectRayDirectionNV, spv::OpHitObjectGetObjectRayDirectionEXT},
    {spv::OpHitObjectGetObjectRayOriginNV, spv::OpHitObjectGetObjectRayOriginEXT},
    {spv::OpHitObjectGetShaderRecordBufferHandleNV, spv::OpHitObjectGetShaderRecordBufferHandleEXT},
    {spv::OpHitObjectGetShaderBindingTableRecordIndexNV,
     spv::OpHitObjectGetShaderBindingTableRecordIndexEXT},
    {spv::OpHitObjectRecordEmptyNV, spv::OpHitObjectRecordEmptyEXT},
    {spv::OpHitObjectTraceRayNV, spv::OpHitObjectTraceRayEXT},
    {spv::OpHitObjectTraceRayMotionNV, spv::OpHitObjectTraceRayMotionEXT},
    {spv::OpHitObjectExecuteShaderNV, spv::OpHitObjectExecuteShaderEXT},
    {spv::OpHitObjectGetCurrentTimeNV, spv::OpHitObjectGetCurrentTimeEXT},
    {spv::OpHitObjectGetAttributesNV, spv::OpHitObjectGetAttributesEXT},
    {spv::OpHitObjectGetHitKindNV, spv::OpHitObjectGetHitKindEXT},
    {spv::OpHitObjectGetPrimitiveIndexNV, spv::OpHitObjectGetPrimitiveIndexEXT},
    {spv::OpHitObjectGetGeometryIndexNV, spv::OpHitObjectGetGeometryIndexEXT},
    {spv::OpHitObjectGetInstanceIdNV, spv::OpHitObjectGetInstanceIdEXT},
    {spv::OpHitObjectGetInstanceCustomIndexNV, spv::OpHitObjectGetInstanceCustomIndexEXT},
    {spv::OpHitObjectGetWorldRayDirectionNV, spv::OpHitObjectGetWorldRayDirectionEXT},
    {spv::OpHitObjectGetWorldRayOriginNV, spv::OpHitObjectGetWorldRayOriginEXT},
    {spv::OpHitObjectGetRayTMaxNV, spv::OpHitObjectGetRayTMaxEXT},
    {spv::OpHitObjectGetRayTMinNV, spv::OpHitObjectGetRayTMinEXT},
    {spv::OpHitObjectIsEmptyNV, spv::OpHitObjectIsEmptyEXT},
    {spv::OpHitObjectIsHitNV, spv::OpHitObjectIsHitEXT},
    {spv::OpHitObjectIsMissNV, spv::OpHitObjectIsMissEXT},
    {spv::OpReorderThreadWithHitObjectNV, spv::OpReorderThreadWithHitObjectEXT},
    {spv::OpReorderThreadWithHintNV, spv::OpReorderThreadWithHintEXT},
};

inline constexpr Pair<spv::ComponentType, ComponentType> component_types[] = {
    {spv::ComponentTypeFloat16NV, ComponentType::f16},
    {spv::ComponentTypeFloat32NV, ComponentType::f32},
    {spv::ComponentTypeFloat64NV, ComponentType::f64},
    {spv::ComponentTypeSignedInt8NV, ComponentType::i8},
    {spv::ComponentTypeSignedInt16NV, ComponentType::i16},
    {spv::ComponentTypeSignedInt32NV, ComponentType::i32},
    {spv::ComponentTypeSignedInt64NV, ComponentType::i64},
    {spv::ComponentTypeUnsignedInt8NV, ComponentType::u8},
    {spv::ComponentTypeUnsignedInt16NV, ComponentType::u16},
    {spv::ComponentTypeUnsignedInt32NV, ComponentType::u32},
    {spv::ComponentTypeUnsignedInt64NV, ComponentType::u64},
    {spv::ComponentTypeSignedInt8PackedNV, ComponentType::packed_i8},
    {spv::ComponentTypeUnsignedInt8PackedNV, ComponentType::packed_u8},
    {spv::ComponentTypeFloatE4M3NV, ComponentType::e4m3},
    {spv::ComponentTypeFloatE5M2NV, ComponentType::e5m2},
};

inline constexpr Pair<spv::Op, Attrs> block_matches[] = {
    {spv::OpImageBlockMatchSADQCOM, attr::search(BlockSearch::none)},
    {spv::OpImageBlockMatchSSDQCOM, attr::search(BlockSearch::none) | attr::squared(true)},
    {spv::OpImageBlockMatchWindowSADQCOM, attr::search(BlockSearch::window)},
    {spv::OpImageBlockMatchWindowSSDQCOM, attr::search(BlockSearch::window) | attr::squared(true)},
    {spv::OpImageBlockMatchGatherSADQCOM, attr::search(BlockSearch::gather)},
    {spv::OpImageBlockMatchGatherSSDQCOM, attr::search(BlockSearch::gather) | attr::squared(true)},
};

// The extended instructions that are one op each, with the same operands.
inline constexpr Pair<GLSLstd450, Op> glsl_ops[] = {
    {GLSLstd450Round, Op::fround},
    {GLSLstd450RoundEven, Op::fround_even},
    {GLSLstd450Trunc, Op::ftrunc},
    {GLSLstd450FAbs, Op::fabs},
    {GLSLstd450SAbs, Op::iabs},
    {GLSLstd450FSign, Op::fsign},
    {GLSLstd450SSign, Op::isign},
    {GLSLstd450Floor, Op::floor},
    {GLSLstd450Ceil, Op::ceil},
    {GLSLstd450Fract, Op::fract},
    {GLSLstd450Radians, Op::radians},
    {GLSLstd450Degrees, Op::degrees},
    {GLSLstd450Sin, Op::sin},
    {GLSLstd450Cos, Op::cos},
    {GLSLstd450Tan, Op::tan},
    {GLSLstd450Asin, Op::asin},
    {GLSLstd450Acos, Op::acos},
    {GLSLstd450Atan, Op::atan},
    {GLSLstd450Sinh, Op::sinh},
    {GLSLstd450Cosh, Op::cosh},
    {GLSLstd450Tanh, Op::tanh},
    {GLSLstd450Asinh, Op::asinh},
    {GLSLstd450Acosh, Op::acosh},
    {GLSLstd450Atanh, Op::atanh},
    {GLSLstd450Atan2, Op::atan2},
    {GLSLstd450Pow, Op::pow},
    {GLSLstd450Exp, Op::exp},
    {GLSLstd450Log, Op::log},
    {GLSLstd450Exp2, Op::exp2},
    {GLSLstd450Log2, Op::log2},
    {GLSLstd450Sqrt, Op::sqrt},
    {GLSLstd450InverseSqrt, Op::rsqrt},
    {GLSLstd450FMin, Op::fmin},
    {GLSLstd450UMin, Op::umin},
    {GLSLstd450SMin, Op::smin},
    {GLSLstd450FMax, Op::fmax},
    {GLSLstd450UMax, Op::umax},
    {GLSLstd450SMax, Op::smax},
    {GLSLstd450FClamp, Op::fclamp},
    {GLSLstd450UClamp, Op::uclamp},
    {GLSLstd450SClamp, Op::sclamp},
    {GLSLstd450FMix, Op::mix},
    {GLSLstd450Step, Op::step},
    {GLSLstd450SmoothStep, Op::smoothstep},
    {GLSLstd450Fma, Op::fma},
    {GLSLstd450Ldexp, Op::ldexp},
    {GLSLstd450PackSnorm4x8, Op::pack_snorm4x8},
    {GLSLstd450PackUnorm4x8, Op::pack_unorm4x8},
    {GLSLstd450PackSnorm2x16, Op::pack_snorm2x16},
    {GLSLstd450PackUnorm2x16, Op::pack_unorm2x16},
    {GLSLstd450PackHalf2x16, Op::pack_half2x16},
    {GLSLstd450UnpackSnorm2x16, Op::unpack_snorm2x16},
    {GLSLstd450UnpackUnorm2x16, Op::unpack_unorm2x16},
    {GLSLstd450UnpackHalf2x16, Op::unpack_half2x16},
    {GLSLstd450UnpackSnorm4x8, Op::unpack_snorm4x8},
    {GLSLstd450UnpackUnorm4x8, Op::unpack_unorm4x8},
    {GLSLstd450Length, Op::length},
    {GLSLstd450Distance, Op::distance},
    {GLSLstd450Cross, Op::cross},
    {GLSLstd450Normalize, Op::normalize},
    {GLSLstd450FaceForward, Op::face_forward},
    {GLSLstd450Reflect, Op::reflect},
    {GLSLstd450Refract, Op::refract},
    {GLSLstd450FindILsb, Op::find_lsb},
    {GLSLstd450FindSMsb, Op::find_smsb},
    {GLSLstd450FindUMsb, Op::find_umsb},
    {GLSLstd450InterpolateAtCentroid, Op::interpolate_at_centroid},
    {GLSLstd450InterpolateAtSample, Op::interpolate_at_sample},
    {GLSLstd450InterpolateAtOffset, Op::interpolate_at_offset},
    {GLSLstd450NMin, Op::nmin},
    {GLSLstd450NMax, Op::nmax},
    {GLSLstd450NClamp, Op::nclamp},
};

inline constexpr Pair<AMD_gcn_shaderInstructions, Op> amd_gcn_ops[] = {
    {AMD_gcn_shaderCubeFaceIndexAMD, Op::cube_face_index},
    {AMD_gcn_shaderCubeFaceCoordAMD, Op::cube_face_coord},
    {AMD_gcn_shaderTimeAMD, Op::read_clock},
};

inline constexpr Pair<AMD_shader_ballotInstructions, Op> amd_ballot_ops[] = {
    {AMD_shader_ballotSwizzleInvocationsAMD, Op::swizzle_quad_lanes},
    {AMD_shader_ballotSwizzleInvocationsMaskedAMD, Op::swizzle_masked_lanes},
    {AMD_shader_ballotWriteInvocationAMD, Op::write_lane},
    {AMD_shader_ballotMbcntAMD, Op::count_lanes_below},
};

inline constexpr Pair<AMD_shader_explicit_vertex_parameterInstructions, Op> amd_vertex_ops[] = {
    {AMD_shader_explicit_vertex_parameterInterpolateAtVertexAMD, Op::interpolate_at_vertex},
};

// The minimum or maximum of three is its op twice.
inline constexpr Pair<AMD_shader_trinary_minmaxInstructions, Op> amd_trinary_ops[] = {
    {AMD_shader_trinary_minmaxFMid3AMD, Op::fmid3}, {AMD_shader_trinary_minmaxUMid3AMD, Op::umid3},
    {AMD_shader_trinary_minmaxSMid3AMD, Op::smid3}, {AMD_shader_trinary_minmaxFMin3AMD, Op::fmin},
    {AMD_shader_trinary_minmaxUMin3AMD, Op::umin},  {AMD_shader_trinary_minmaxSMin3AMD, Op::smin},
    {AMD_shader_trinary_minmaxFMax3AMD, Op::fmax},  {AMD_shader_trinary_minmaxUMax3AMD, Op::umax},
    {AMD_shader_trinary_minmaxSMax3AMD, Op::smax},
};

} // namespace weft::spirv
