// Reads what a module says of itself and of its entry point: memory model and execution modes.
#include "spirv/read/reader.h"

namespace weft::spirv {

// read_entry_points() has checked those that stand where they should.
void Reader::read_declaration() {
  if (opcode_ != spv::OpCapability)
    return;
  if (!is_supported_capability(word(0)))
    unsupported("capability ", enumerant_name(Group::capability, word(0)), " is not supported");
  if (word(0) == spv::CapabilityRayTracingNV)
    shader_.set_mode(Mode::nv_ray_tracing);
  has_heaps_ |= word(0) == spv::CapabilityDescriptorHeapEXT;
}

void Reader::read_memory_model() {
  if (word(0) != spv::AddressingModelLogical &&
      word(0) != spv::AddressingModelPhysicalStorageBuffer64)
    unsupported("addressing model ", word(0), " is not one of Vulkan's");
  if (word(1) == spv::MemoryModelVulkan)
    shader_.set_mode(Mode::vulkan_memory_model);
  else if (word(1) > spv::MemoryModelGLSL450)
    unsupported("memory model ", word(1), " is not one of Vulkan's");
}

// Float controls apply to specialization constants, so they are read at once. Other modes wait,
// since they may name constants.
void Reader::note_mode() {
  if (word(0) != entry_id_)
    return;
  const std::optional<Mode> mode = to_ir(modes, word(1));
  if (mode >= Mode::denorm_preserve && mode <= Mode::rounding_rtz)
    read_float_control(*mode);
  else
    modes_.push_back(at_);
}

void Reader::read_float_control(Mode mode) {
  if (word(2) != 16 && word(2) != 32 && word(2) != 64)
    malformed("a float control applies to 16, 32 or 64 bits");
  shader_.set_mode(mode, shader_.mode(mode).value_or(0) | word(2));
}

void Reader::read_mode(uint32_t mode) {
  if (mode == spv::ExecutionModeLocalSize || mode == spv::ExecutionModeLocalSizeId) {
    for (uint32_t axis = 0; axis < 3; ++axis)
      shader_.set_mode(static_cast<Mode>(static_cast<uint32_t>(Mode::workgroup_size_x) + axis),
                       mode == spv::ExecutionModeLocalSize ? word(2 + axis)
                                                           : constant32(word(2 + axis)));
    return;
  }
  if (mode == spv::ExecutionModeFPFastMathDefault) {
    const Type target = type(word(2));
    if (!target.is(Kind::float_))
      refuse_id(word(2), "a float type of 16, 32 or 64 bits");
    shader_.set_mode(target.width() == 16   ? Mode::fast_math_16
                     : target.width() == 32 ? Mode::fast_math_32
                                            : Mode::fast_math_64,
                     fast_math_flags(constant32(word(3))).bits);
    return;
  }
  const std::optional<Mode> ours = to_ir(modes, mode);
  if (!ours)
    unsupported("execution mode ", enumerant_name(Group::execution_mode, mode),
                " is not supported");
  const bool has_number =
      ours == Mode::invocations || ours == Mode::output_vertices || ours == Mode::output_primitives;
  shader_.set_mode(*ours, has_number ? word(2) : 1);
}

void Reader::read_modes() {
  for (const uint32_t at : modes_) {
    decode(at);
    read_mode(word(1));
  }
  // A constant decorated WorkgroupSize takes precedence over the mode.
  if (!workgroup_size_ ||
      !Set<Stage>(Stage::compute, Stage::task, Stage::mesh).has(shader_.stage()))
    return;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const std::optional<uint64_t> size = shader_.constant_bits(workgroup_size_, axis);
    if (!size || !shader_.type(workgroup_size_).is_integer() || *size > UINT32_MAX)
      malformed("the WorkgroupSize built-in must be three integers");
    shader_.set_mode(static_cast<Mode>(static_cast<uint32_t>(Mode::workgroup_size_x) + axis),
                     static_cast<uint32_t>(*size));
  }
}

} // namespace weft::spirv
