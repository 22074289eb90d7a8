// Makes the instance and the device, and knows what the driver can do.
#include "tests/vulkan/harness/gpu.h"

#include <nlohmann/json.hpp>
#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <cstdlib>

namespace weft::test {

namespace {

constexpr const char *layer_name = "VK_LAYER_WEFT_translate";

// Each is enabled where the driver has it, with all the features of its structure, if it has one.
constexpr struct {
  const char *name;
  VkStructureType features = {};
} extensions[] = {
    {"VK_KHR_pipeline_library"},
    {"VK_KHR_deferred_host_operations"},
    {"VK_AMD_texture_gather_bias_lod"},
#define FEATURES(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
    {"VK_KHR_acceleration_structure", FEATURES(ACCELERATION_STRUCTURE_FEATURES_KHR)},
    {"VK_KHR_compute_shader_derivatives", FEATURES(COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR)},
    {"VK_KHR_maintenance5", FEATURES(MAINTENANCE_5_FEATURES)},
    {"VK_KHR_ray_tracing_pipeline", FEATURES(RAY_TRACING_PIPELINE_FEATURES_KHR)},
    {"VK_EXT_graphics_pipeline_library", FEATURES(GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT)},
    {"VK_EXT_robustness2", FEATURES(ROBUSTNESS_2_FEATURES_EXT)},
    {"VK_EXT_shader_atomic_float", FEATURES(SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
    {"VK_EXT_shader_image_atomic_int64", FEATURES(SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT)},
    {"VK_EXT_shader_object", FEATURES(SHADER_OBJECT_FEATURES_EXT)},
#undef FEATURES
};

// Stands for any extension's structure of features.
struct AnyFeatures {
  VkStructureType type;
  void *next;
  VkBool32 features[16] = {};
};

constexpr std::pair<spv::Capability, const char *> capability_needs[] = {
    {spv::CapabilityFloat16, "shaderFloat16"},
    {spv::CapabilityFloat64, "shaderFloat64"},
    {spv::CapabilityInt8, "shaderInt8"},
    {spv::CapabilityMinLod, "shaderResourceMinLod"},
    {spv::CapabilitySparseResidency, "shaderResourceResidency"},
    {spv::CapabilityStorageImageMultisample, "shaderStorageImageMultisample"},
    {spv::CapabilityStorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"},
    {spv::CapabilityShaderNonUniform, "shaderSampledImageArrayNonUniformIndexing"},
    {spv::CapabilityAtomicFloat32AddEXT, "VK_EXT_shader_atomic_float"},
    {spv::CapabilityInt64ImageEXT, "VK_EXT_shader_image_atomic_int64"},
    {spv::CapabilityImageGatherBiasLodAMD, "VK_AMD_texture_gather_bias_lod"},
    {spv::CapabilityComputeDerivativeGroupLinearKHR, "VK_KHR_compute_shader_derivatives"},
};

template <class T, class List> std::vector<T> enumerate(List &&list) {
  uint32_t count = 0;
  check(list(&count, nullptr));
  std::vector<T> items(count);
  check(list(&count, items.data()));
  return items;
}

} // namespace

void check(VkResult result) {
  if (result != VK_SUCCESS)
    throw std::runtime_error("a Vulkan call gave VkResult " + std::to_string(result));
}

Gpu::Gpu(const GpuOptions &options) {
  std::string pattern = std::filesystem::temp_directory_path() / "weft-vulkan-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::runtime_error("cannot make " + pattern);
  folder = pattern;
  cleanup_.add([path = folder] { std::filesystem::remove_all(path); });

  std::map<std::string, std::string> variables = options.variables;
  variables.emplace("WEFT_LOG", folder / "log.jsonl");
  for (const char *const name :
       {"WEFT_TARGET", "WEFT_PACKING", "WEFT_BACKEND", "WEFT_STRICT", "WEFT_DUMP"})
    variables.emplace(name, "");
  for (const auto &[name, value] : variables)
    setenv(name.c_str(), value.c_str(), 1);
  // Other layers that the caller asked for, such as validation, stay within reach.
  static const std::string layer_path = [] {
    const char *const given = std::getenv("VK_LAYER_PATH");
    return WEFT_LAYER_MANIFEST + (given != nullptr ? ":" + std::string(given) : "");
  }();
  setenv("VK_LAYER_PATH", layer_path.c_str(), 1);

  create_instance(options);
  choose_physical_device();
  create_device(options.features);
  log_.open(variables["WEFT_LOG"]);
}

Gpu &Gpu::shared(const std::string &target, const std::string &packing, bool backend) {
  // Never destroyed, because a driver's own exit handlers would have run by then.
  static auto &all = *new std::map<std::tuple<std::string, std::string, bool>, Gpu>;
  const GpuOptions options = {
      !target.empty(),
      {{"WEFT_TARGET", target}, {"WEFT_PACKING", packing}, {"WEFT_BACKEND", backend ? "1" : ""}}};
  if (all.empty())
    std::atexit([] {
      for (const auto &[key, gpu] : all)
        std::filesystem::remove_all(gpu.folder);
    });
  return all.try_emplace({target, packing, backend}, options).first->second;
}

void Gpu::create_instance(const GpuOptions &options) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pNext = options.instance_chain,
                                     .pApplicationInfo = &application,
                                     .enabledLayerCount = options.layer ? 1U : 0U,
                                     .ppEnabledLayerNames = &layer_name};
  check(vkCreateInstance(&info, nullptr, &instance));
  cleanup_.add([this] { vkDestroyInstance(instance, nullptr); });
}

void Gpu::choose_physical_device() {
  for (VkPhysicalDevice candidate :
       enumerate<VkPhysicalDevice>([&](uint32_t *count, VkPhysicalDevice *list) {
         return vkEnumeratePhysicalDevices(instance, count, list);
       })) {
    VkPhysicalDeviceDriverProperties about = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &about};
    vkGetPhysicalDeviceProperties2(candidate, &all);
    if (all.properties.apiVersion >= VK_API_VERSION_1_3 &&
        (physical == VK_NULL_HANDLE || all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)) {
      physical = candidate;
      driver = std::string(about.driverName) + " " + about.driverInfo;
    }
  }
  if (physical == VK_NULL_HANDLE)
    throw std::runtime_error("there is no Vulkan 1.3 device");
}

void Gpu::create_device(bool features) {
  VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                          &v13};
  VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                          &v12};
  VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};

  const auto offered =
      enumerate<VkExtensionProperties>([&](uint32_t *count, VkExtensionProperties *list) {
        return vkEnumerateDeviceExtensionProperties(physical, nullptr, count, list);
      });
  std::vector<const char *> names;
  AnyFeatures structures[std::size(extensions)] = {};
  for (const auto &extension : extensions) {
    if (!features || std::ranges::none_of(offered, [&](const VkExtensionProperties &one) {
          return std::string_view(one.extensionName) == extension.name;
        }))
      continue;
    if (extension.features != VkStructureType{})
      all.pNext = &(structures[names.size()] = {extension.features, all.pNext});
    names.push_back(extension.name);
    enabled_.insert(extension.name);
  }
  if (features)
    vkGetPhysicalDeviceFeatures2(physical, &all);

#define NOTE(structure, feature)                                                                   \
  if ((structure).feature != VK_FALSE)                                                             \
  enabled_.insert(#feature)
  NOTE(all.features, shaderFloat64);
  NOTE(all.features, shaderResourceMinLod);
  NOTE(all.features, shaderResourceResidency);
  NOTE(all.features, sparseResidencyImage2D);
  NOTE(all.features, shaderStorageImageMultisample);
  NOTE(all.features, shaderStorageImageReadWithoutFormat);
  NOTE(v11, samplerYcbcrConversion);
  NOTE(v12, shaderFloat16);
  NOTE(v12, shaderInt8);
  NOTE(v12, shaderSampledImageArrayNonUniformIndexing);
#undef NOTE

  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &all,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues,
                                   .enabledExtensionCount = static_cast<uint32_t>(names.size()),
                                   .ppEnabledExtensionNames = names.data()};
  check(vkCreateDevice(physical, &info, nullptr, &device));
  cleanup_.add([this] { vkDestroyDevice(device, nullptr); });
  vkGetDeviceQueue(device, 0, 0, &queue);
}

void Gpu::require(const std::string &name) const {
  if (!has(name))
    throw Lacking{name};
}

void Gpu::require_capabilities(std::span<const uint32_t> module) const {
  for (size_t at = 5; (module[at] & spv::OpCodeMask) == spv::OpCapability; at += 2) {
    for (const auto &[capability, need] : capability_needs) {
      if (module[at + 1] == capability)
        require(need);
    }
  }
}

std::vector<LogLine> Gpu::take_log() {
  std::vector<LogLine> lines;
  log_.clear();
  for (std::string line; std::getline(log_, line);) {
    const nlohmann::json record = nlohmann::json::parse(line);
    if (record.at("entry") != harness_entry)
      lines.push_back({record.at("file"), record.at("entry"), record.at("stage"),
                       record.at("status"), record.at("message"),
                       record.value("spec", std::vector<std::string>())});
  }
  return lines;
}

} // namespace weft::test
