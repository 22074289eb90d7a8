// A Vulkan instance and device, with or without the layer. The loader's variables, such as
// VK_ICD_FILENAMES, choose the driver; among several devices, one that runs on the CPU wins.
#pragma once

#include <vulkan/vulkan_core.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace weft::test {

// Thrown where the driver lacks something. A test that meets it is skipped.
struct Lacking {
  std::string what;
};

// Throws std::runtime_error for anything but VK_SUCCESS.
void check(VkResult result);

struct LogLine {
  std::string file;
  std::string entry;
  std::string stage;
  std::string status;
  std::string message;
  std::vector<std::string> spec;
};

// Runs what it was given, last first, when it is destroyed.
class Cleanup {
public:
  Cleanup() = default;
  Cleanup(const Cleanup &) = delete;
  Cleanup &operator=(const Cleanup &) = delete;
  ~Cleanup() {
    for (; !steps_.empty(); steps_.pop_back())
      steps_.back()();
  }
  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

private:
  std::vector<std::function<void()>> steps_;
};

struct GpuOptions {
  bool layer = false;
  // The layer's, such as WEFT_TARGET. WEFT_LOG is a file of the Gpu's own unless it is given.
  std::map<std::string, std::string> variables = {};
  bool features = true; // enable all that the driver has, or none
  const void *instance_chain = nullptr;
};

class Gpu {
public:
  explicit Gpu(const GpuOptions &options = {});
  // One for all tests: through the layer for `target`, or without it where that is empty.
  static Gpu &shared(const std::string &target = "", const std::string &packing = "",
                     bool backend = false);

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE; // of family 0
  std::string driver;             // such as "llvmpipe Mesa 22.3.6"
  std::filesystem::path folder;   // temporary

  // These throw Lacking. `name` is an extension or one of the features that gpu.cpp lists.
  void require(const std::string &name) const;
  void require_capabilities(std::span<const uint32_t> module) const;
  bool has(const std::string &name) const { return enabled_.contains(name); }

  // What the layer has logged since the last call, without the harness's own shaders.
  std::vector<LogLine> take_log();

private:
  void create_instance(const GpuOptions &options);
  void choose_physical_device();
  void create_device(bool features);

  Cleanup cleanup_;
  std::set<std::string> enabled_;
  std::ifstream log_;
};

// The entry point of the harness's own shaders.
inline constexpr const char *harness_entry = "harness";

// A function that the loader does not export.
#define WEFT_VK(gpu, name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr((gpu).device, #name))

} // namespace weft::test
