// Turns capabilities, the memory model and execution modes into the shader's modes.
#include "spirv/read/modes.h"

#include "spirv/grammar.h"
#include "spirv/mappings.h"
#include "spirv/read/decorations.h"

namespace weft::spirv {

// read_entry_points() has checked only the capabilities that come before the entry points.
void ModeReader::read_capability() {
  static constexpr Pair<spv::Capability, Mode> dialects[] = {
      {spv::CapabilityRayTracingNV, Mode::nv_ray_tracing},
      {spv::CapabilityMeshShadingNV, Mode::nv_mesh_shading},
      {spv::CapabilityShaderInvocationReorderNV, Mode::nv_hit_objects},
      {spv::CapabilityAtomicStorage, Mode::opengl},
      {spv::CapabilityAtomicStorageOps, Mode::opengl},
  };
  check_capability(stream_.words(), inst_.word(0));
  if (const std::optional<Mode> dialect = to_ir(dialects, inst_.word(0)))
    shader_.set_mode(*dialect);
  has_cooperative_vectors_ |= inst_.word(0) == spv::CapabilityCooperativeVectorNV;
  has_long_vectors_ |= inst_.word(0) == spv::CapabilityLongVectorEXT;
  has_descriptor_heaps_ |= inst_.word(0) == spv::CapabilityDescriptorHeapEXT;
}

// Two extensions define the split barrier alike, and a device may have only one of them.
void ModeReader::read_extension() {
  if (string_in(inst_.words_from(0)) == "SPV_INTEL_split_barrier")
    shader_.set_mode(Mode::intel_split_barrier);
}

void ModeReader::read_memory_model() {
  if (inst_.word(0) != spv::AddressingModelLogical &&
      inst_.word(0) != spv::AddressingModelPhysicalStorageBuffer64)
    unsupported("addressing model ", inst_.word(0), " is not one of Vulkan's");
  if (inst_.word(1) == spv::MemoryModelVulkan)
    shader_.set_mode(Mode::vulkan_memory_model);
  else if (inst_.word(1) > spv::MemoryModelGLSL450)
    unsupported("memory model ", inst_.word(1), " is not one of Vulkan's");
}

// Float controls apply to specialization constants, so they are read at once. Other modes are
// postponed, since they may name constants.
void ModeReader::read_execution_mode() {
  if (inst_.word(0) != entry_function_)
    return;
  const std::optional<Mode> mode = to_ir(modes, inst_.word(1));
  if (mode >= Mode::denorm_preserve && mode <= Mode::rounding_rtz)
    read_float_control(*mode);
  else
    postponed_.push_back(inst_.at);
}

void ModeReader::read_float_control(Mode mode) {
  if (inst_.word(2) != 16 && inst_.word(2) != 32 && inst_.word(2) != 64)
    malformed("a float control applies to 16, 32 or 64 bits");
  shader_.set_mode(mode, shader_.mode(mode).value_or(0) | inst_.word(2));
}

void ModeReader::read_mode(uint32_t mode) {
  if (const std::optional<ModeNumbers> numbers = to_ir(numbered_modes, mode)) {
    for (uint32_t i = 0; i < numbers->count; ++i) {
      const uint32_t word = inst_.word(2 + i);
      shader_.set_mode(mode_after(numbers->first, i), !numbers->are_ids ? word
                                                      : numbers->first == Mode::api_entry
                                                          ? uint32_t{ids_.boolean(word)}
                                                          : ids_.constant32(word));
    }
    return;
  }
  if (mode == spv::ExecutionModeSharesInputWithAMDX) {
    inst_.word(3); // checks the length
    shared_input_ = inst_.words_from(2);
    return;
  }
  if (mode == spv::ExecutionModeFPFastMathDefault) {
    const Type target = ids_.type(inst_.word(2));
    if (!target.is(Kind::float_))
      ids_.refuse(inst_.word(2), "a float type of 16, 32 or 64 bits");
    shader_.set_mode(target.width() == 16   ? Mode::fast_math_16
                     : target.width() == 32 ? Mode::fast_math_32
                                            : Mode::fast_math_64,
                     fast_math_flags(ids_.constant32(inst_.word(3))).bits);
    return;
  }
  const std::optional<Mode> ours = to_ir(modes, mode);
  if (!ours)
    unsupported("execution mode ", enumerant_name(Group::execution_mode, mode),
                " is not supported");
  if (ours == Mode::origin_lower_left || ours == Mode::pixel_center_integer)
    shader_.set_mode(Mode::opengl);
  shader_.set_mode(*ours);
}

void ModeReader::read_postponed_modes(const EntryDeclaration &entry, Value workgroup_size) {
  const uint32_t model = stream_.words()[entry.at + 1];
  if (model == spv::ExecutionModelTaskNV || model == spv::ExecutionModelMeshNV)
    shader_.set_mode(Mode::nv_mesh_shading);
  else if (shader_.stage() != Stage::fragment)
    shader_.clear_mode(Mode::nv_mesh_shading);
  if (has_cooperative_vectors_ && !has_long_vectors_)
    shader_.set_mode(Mode::nv_cooperative_vectors);
  for (const uint32_t at : postponed_) {
    stream_.decode(at);
    read_mode(inst_.word(1));
  }
  // A constant decorated WorkgroupSize takes precedence over the mode.
  if (!workgroup_size || !Set<Stage>(Stage::compute, Stage::task, Stage::mesh).has(shader_.stage()))
    return;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const std::optional<uint64_t> size = shader_.constant_bits(workgroup_size, axis);
    if (!size || !shader_.type(workgroup_size).is_integer() || *size > UINT32_MAX)
      malformed("the WorkgroupSize built-in must be three integers");
    shader_.set_mode(mode_after(Mode::workgroup_size_x, axis), static_cast<uint32_t>(*size));
  }
}

void set_pipeline_modes(Shader &shader, const ReadOptions &options) {
  if (options.indexing_64bit)
    shader.set_mode(Mode::indexing_64bit);
  if (options.opengl)
    shader.set_mode(Mode::opengl);
  if (options.view_mask)
    shader.set_mode(Mode::view_mask, *options.view_mask);
  if (const uint32_t size = options.subgroup_size; size != 0) {
    if (!std::has_single_bit(size) || size > 128)
      malformed("a required subgroup size must be a power of two up to 128, and not ", size);
    shader.set_mode(Mode::subgroup_size, size);
  }
}

} // namespace weft::spirv
