// Reads SPIR-V into the IR.
#pragma once

#include <weft/shader.h>

namespace weft {

struct EntryPoint {
  std::string_view name; // points into the module
  Stage stage;
};

// A specialization constant's value. The constant takes as many low bits as it is wide; a boolean
// is true unless they are all zero. An OpSpecConstantDataKHR takes `data` instead.
struct Specialization {
  uint32_t id = 0;
  uint64_t bits = 0;
  std::span<const uint8_t> data = {};
};

// A specialization constant that a module declares.
struct SpecializationConstant {
  uint32_t id = 0;
  Type type; // a scalar; void for a data constant
};

// What OpConstantSizeOfEXT gives, as in VkPhysicalDeviceDescriptorHeapPropertiesEXT.
struct DescriptorSizes {
  uint32_t sampler = 32;
  uint32_t image = 64;
  uint32_t buffer = 64;
};

struct ReadOptions {
  // These two may be left out as far as only one entry point fits.
  std::string_view entry = {};
  std::optional<Stage> stage = {};
  std::span<const Specialization> specializations = {};
  // The device's capabilities, as SPIR-V numbers them. A module that declares another is refused.
  // Without a list, all that Weft supports are allowed.
  std::optional<std::span<const uint32_t>> capabilities = {};
  // Without them the defaults apply, and count towards Mode::frozen_defaults.
  std::optional<DescriptorSizes> descriptor_sizes = {};
  // The pipeline's or the shader object's flags turn on 64-bit indexing, whatever the module says.
  bool indexing_64bit = false;
  // The subgroup size that the stage requires, or 0. It becomes Mode::subgroup_size.
  uint32_t subgroup_size = 0;
  // The views that are drawn, if they are known; 0 without multiview. It becomes Mode::view_mask.
  std::optional<uint32_t> view_mask = {};
  // The pipeline's flag that makes each ViewIndex input read DeviceIndex.
  bool view_index_from_device_index = false;
  // The module is for OpenGL. One that uses anything of OpenGL's alone is taken so anyway.
  bool opengl = false;
};

// `words` are in the machine's byte order. Any input gives verified IR or an error.
WEFT_API Result<Shader> read_spirv(Context &context, std::span<const uint32_t> words,
                                   const ReadOptions &options = {});

WEFT_API Result<Vec<EntryPoint>> list_entry_points(Context &context,
                                                   std::span<const uint32_t> words);
WEFT_API Result<Vec<SpecializationConstant>>
list_specialization_constants(Context &context, std::span<const uint32_t> words);

} // namespace weft
