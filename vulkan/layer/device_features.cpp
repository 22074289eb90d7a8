// The features behind the capabilities that a pass or the writer may add, after the table "List of
// SPIR-V Capabilities and corresponding Vulkan features, extensions, or core version".
#include "vulkan/layer/device_features.h"

#include "spirv/grammar.h"
#include "support/fail.h"
#include "vulkan/stage.h"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace weft::layer {

namespace {

// A member of one of the structures that enable features.
struct FeatureBit {
  const char *name;
  VkStructureType structure;
  size_t offset;

  bool is_enabled(const void *chain) const {
    VkBool32 enabled = VK_FALSE;
    if (const auto *const found = vulkan::find_in_chain<char>(chain, structure))
      std::memcpy(&enabled, found + offset, sizeof enabled);
    return enabled != VK_FALSE;
  }
};

#define FEATURE_BIT(type, structure, feature)                                                      \
  {#feature, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type,                                             \
   offsetof(VkPhysicalDevice##structure, feature)}
#define CORE_FEATURE_BIT(feature)                                                                  \
  {#feature, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,                                         \
   offsetof(VkPhysicalDeviceFeatures2, features.feature)}

constexpr struct {
  WeftPassBits check;
  FeatureBit feature;
  bool exact_alpha = false;
} robustness_features[] = {
    {WEFT_PASS_ROBUST_BUFFERS,
     FEATURE_BIT(ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT, robustBufferAccess2), true},
    {WEFT_PASS_ROBUST_BUFFERS, CORE_FEATURE_BIT(robustBufferAccess)},
    {WEFT_PASS_ROBUST_IMAGES,
     FEATURE_BIT(VULKAN_1_3_FEATURES, Vulkan13Features, robustImageAccess)},
    {WEFT_PASS_ROBUST_IMAGES,
     FEATURE_BIT(IMAGE_ROBUSTNESS_FEATURES, ImageRobustnessFeatures, robustImageAccess)},
    {WEFT_PASS_ROBUST_IMAGES,
     FEATURE_BIT(ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT, robustImageAccess2), true},
    {WEFT_PASS_NULL_DESCRIPTORS,
     FEATURE_BIT(ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT, nullDescriptor)},
};

struct Requirement {
  uint32_t capability;
  FeatureBit feature;
};

#define FEATURE(capability, ...) {spv::Capability##capability, FEATURE_BIT(__VA_ARGS__)}
#define CORE_FEATURE(capability, feature) {spv::Capability##capability, CORE_FEATURE_BIT(feature)}

// Where a capability has several rows, any one will do.
constexpr Requirement requirements[] = {
    CORE_FEATURE(Float64, shaderFloat64),
    CORE_FEATURE(Int64, shaderInt64),
    CORE_FEATURE(Int16, shaderInt16),
    CORE_FEATURE(Geometry, geometryShader),
    CORE_FEATURE(Tessellation, tessellationShader),
    CORE_FEATURE(ImageGatherExtended, shaderImageGatherExtended),
    CORE_FEATURE(MinLod, shaderResourceMinLod),
    FEATURE(Float16, VULKAN_1_2_FEATURES, Vulkan12Features, shaderFloat16),
    FEATURE(Float16, SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, shaderFloat16),
    FEATURE(Int8, VULKAN_1_2_FEATURES, Vulkan12Features, shaderInt8),
    FEATURE(Int8, SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, shaderInt8),
    FEATURE(Int64Atomics, VULKAN_1_2_FEATURES, Vulkan12Features, shaderSharedInt64Atomics),
    FEATURE(Int64Atomics, SHADER_ATOMIC_INT64_FEATURES, ShaderAtomicInt64Features,
            shaderSharedInt64Atomics),
    FEATURE(DemoteToHelperInvocation, VULKAN_1_3_FEATURES, Vulkan13Features,
            shaderDemoteToHelperInvocation),
    FEATURE(DemoteToHelperInvocation, SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
            ShaderDemoteToHelperInvocationFeatures, shaderDemoteToHelperInvocation),
    FEATURE(ShaderLayer, VULKAN_1_2_FEATURES, Vulkan12Features, shaderOutputLayer),
    FEATURE(MultiView, VULKAN_1_1_FEATURES, Vulkan11Features, multiview),
    FEATURE(MultiView, MULTIVIEW_FEATURES, MultiviewFeatures, multiview),
    FEATURE(VariablePointers, VULKAN_1_1_FEATURES, Vulkan11Features, variablePointers),
    FEATURE(VariablePointers, VARIABLE_POINTERS_FEATURES, VariablePointersFeatures,
            variablePointers),
    FEATURE(VariablePointersStorageBuffer, VULKAN_1_1_FEATURES, Vulkan11Features,
            variablePointersStorageBuffer),
    FEATURE(VariablePointersStorageBuffer, VARIABLE_POINTERS_FEATURES, VariablePointersFeatures,
            variablePointersStorageBuffer),
};

// A module's capabilities follow its header, two words each.
std::vector<uint32_t> capabilities_of(std::span<const uint32_t> module) {
  constexpr size_t header_words = 5;
  constexpr uint32_t first_word = 2U << spv::WordCountShift | spv::OpCapability;
  std::vector<uint32_t> capabilities;
  for (size_t at = header_words; at + 1 < module.size() && module[at] == first_word; at += 2)
    capabilities.push_back(module[at + 1]);
  return capabilities;
}

bool contains(const std::vector<uint32_t> &capabilities, uint32_t capability) {
  return std::ranges::find(capabilities, capability) != capabilities.end();
}

} // namespace

Features::Features(const VkDeviceCreateInfo &device) {
  VkPhysicalDeviceFeatures2 core = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, const_cast<void *>(device.pNext), {}};
  if (device.pEnabledFeatures != nullptr)
    core.features = *device.pEnabledFeatures;
  const void *const chain = device.pEnabledFeatures != nullptr ? &core : device.pNext;

  for (const Requirement &row : requirements) {
    if (row.feature.is_enabled(chain))
      capabilities_.push_back(row.capability);
  }
  for (const auto &row : robustness_features) {
    if (!row.feature.is_enabled(chain))
      continue;
    robustness_.checks |= row.check;
    robustness_.exact_alpha |= row.exact_alpha;
  }
}

bool Features::has_float16() const { return contains(capabilities_, spv::CapabilityFloat16); }

bool Features::has_demote() const {
  return contains(capabilities_, spv::CapabilityDemoteToHelperInvocation);
}

void Features::check(std::span<const uint32_t> input, std::span<const uint32_t> output) const {
  const std::vector<uint32_t> declared = capabilities_of(input);
  for (const uint32_t capability : capabilities_of(output)) {
    const auto *const row = std::ranges::find(requirements, capability, &Requirement::capability);
    if (row != std::end(requirements) && !contains(declared, capability) &&
        !contains(capabilities_, capability))
      unsupported("the translated shader needs the capability ",
                  spirv::enumerant_name(spirv::Group::capability, capability),
                  ", and the application did not enable ", row->feature.name);
  }
}

} // namespace weft::layer
