// The instructions that describe the entry point and the module as a whole.
#include "spirv/write/entry_point.h"

#include "support/fail.h"

namespace weft::spirv::write {

namespace {

void write_modes(const Shader &shader, Requirements &requirements, Module &module, Types &types,
                 Id entry) {
  const auto write_mode = [&](spv::ExecutionMode mode, WordList operands) {
    requirements.require(Group::execution_mode, mode);
    const bool takes_ids = mode == spv::ExecutionModeFPFastMathDefault ||
                           to_ir(numbered_modes, mode).value_or(ModeNumbers{}).are_ids;
    module.add(Section::entry, takes_ids ? spv::OpExecutionModeId : spv::OpExecutionMode,
               {entry, word(mode)}, operands);
  };
  const Stage stage = shader.stage();
  if ((stage == Stage::compute || stage == Stage::task || stage == Stage::mesh) &&
      !shader.has(Mode::tile_rate_x)) {
    const auto size = [&](Mode axis) { return shader.mode(axis).value_or(1); };
    write_mode(
        spv::ExecutionModeLocalSize,
        {size(Mode::workgroup_size_x), size(Mode::workgroup_size_y), size(Mode::workgroup_size_z)});
  }
  if (stage == Stage::fragment && !shader.has(Mode::origin_upper_left) &&
      !shader.has(Mode::origin_lower_left))
    write_mode(spv::ExecutionModeOriginUpperLeft, {});
  for (const auto &[type, mode] : fast_math_modes) {
    if (const std::optional<uint32_t> flags = shader.mode(mode))
      write_mode(spv::ExecutionModeFPFastMathDefault,
                 {types.type(type), types.u32(fast_math_mask(Set<FastMath>(*flags)))});
  }
  for (const auto [mode, value] : shader.modes()) {
    for (const auto &[numbered, numbers] : numbered_modes) {
      if (numbers.first != mode || mode == Mode::workgroup_size_x)
        continue;
      Id operands[3];
      for (uint32_t i = 0; i < numbers.count; ++i) {
        const uint32_t number = shader.mode(mode_after(mode, i)).value_or(1);
        const Type type = mode == Mode::api_entry ? types::boolean : types::u32;
        operands[i] = numbers.are_ids ? types.scalar(type, number) : number;
      }
      write_mode(numbered, {operands, operands + numbers.count});
    }
    const std::optional<spv::ExecutionMode> spirv_mode = to_spirv(modes, mode);
    if (!spirv_mode)
      continue;
    if (mode >= Mode::denorm_preserve && mode <= Mode::rounding_rtz) {
      for (const uint32_t width : {16U, 32U, 64U}) {
        if ((value & width) != 0)
          write_mode(*spirv_mode, {width});
      }
    } else {
      write_mode(*spirv_mode, {});
    }
  }
}

} // namespace

void write_entry_point(const Shader &shader, Requirements &requirements, Module &module,
                       Types &types, Id function, WordList interface) {
  if (shader.has(Mode::vulkan_memory_model))
    requirements.require(spv::CapabilityVulkanMemoryModel);
  spv::ExecutionModel model =
      to_spirv(stages, shader.stage()).value_or(spv::ExecutionModelGLCompute);
  if (shader.has(Mode::nv_mesh_shading) && shader.stage() == Stage::task)
    model = spv::ExecutionModelTaskNV;
  if (shader.has(Mode::nv_mesh_shading) && shader.stage() == Stage::mesh)
    model = spv::ExecutionModelMeshNV;
  requirements.require(Group::execution_model, model);
  module.add_text(Section::entry, spv::OpEntryPoint, {word(model), function}, shader.entry_name(),
                  interface);
  write_modes(shader, requirements, module, types, function);
  for (const Value v : shader.walk()) {
    if (shader.op(v) == Op::share_node_input)
      module.add(Section::entry, spv::OpExecutionModeId,
                 {function, spv::ExecutionModeSharesInputWithAMDX,
                  module.constant_string(shader.string_text(shader.operand(v, 0))),
                  types.u32(static_cast<uint32_t>(shader.attrs(shader.operand(v, 1)).bits))});
  }
}

void write_memory_model(const Shader &shader, const Requirements &requirements, Module &module) {
  const bool vulkan_model = shader.has(Mode::vulkan_memory_model);
  if (!vulkan_model && requirements.has(spv::CapabilityVulkanMemoryModel))
    unsupported("the shader uses the Vulkan memory model, but lacks its mode");
  const bool physical = requirements.has(spv::CapabilityPhysicalStorageBufferAddresses);
  module.add(
      Section::memory_model, spv::OpMemoryModel,
      {word(physical ? spv::AddressingModelPhysicalStorageBuffer64 : spv::AddressingModelLogical),
       word(vulkan_model ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450)});
}

} // namespace weft::spirv::write
