// A shader as it was found in a file, before it is assembled or compiled.
#pragma once

#include <weft/layout.h>
#include <weft/spirv.h>

#include <array>
#include <functional>
#include <memory>
#include <vector>

namespace weft::tools {

enum class Form : uint8_t { spirv, hex, assembly, glsl, ir_text, ir_binary };

// A SPIR-V version as a module's header holds it.
constexpr uint32_t spirv_1(uint32_t minor) { return 0x10000 | minor << 8; }
inline constexpr uint32_t newest_minor_version = 6;
// From "1.3", "spv1.3", "spirv1.3", "vulkan1.1" or "vulkan1.1spv1.4".
std::optional<uint32_t> parse_spirv_version(std::string_view text);

// Tells apart sources of one name: nothing for the first, then "#2".
std::string repeat_mark(uint32_t count);

// One way in which a pipeline of a script or an archive uses a shader.
struct Use {
  std::string pipeline = {};
  std::string entry = {};
  std::optional<Stage> stage = {};
  std::vector<Specialization> specializations = {};
  std::shared_ptr<const std::string> constant_data = {}; // what their `data` points into

  // As in ReadOptions.
  uint32_t subgroup_size = 0;
  std::optional<uint32_t> view_mask = {};
  bool indexing_64bit = false;
  bool view_index_from_device_index = false;
};

// A pipeline layout from an archive. The bindings are not placed, since slots depend on the stage.
struct RecordedLayout {
  std::vector<LayoutBinding> bindings;
  std::array<uint32_t, count_of<Stage>> push_constant_bytes = {}; // that each stage sees
};

struct Source {
  Form form = Form::spirv;
  std::string content = {};             // decoded text, or bytes
  std::string name = {};                // inside its container; empty for a file of its own
  std::string variant = {};             // tells apart sources of one name
  std::string path = {};                // of the file that holds `content`
  std::string linked_file = {};         // that a script names in place of `content`
  uint64_t first_line = 1;              // of `content` in that file
  std::optional<uint32_t> version = {}; // that the container asks for
  std::optional<Stage> stage = {};      // that the container gives it
  std::vector<Use> uses = {};           // none means every entry point, unspecialized

  // Only an archive gives these three. The first stands in for `content`, so that a module is
  // unpacked by the thread that needs it; it throws Error or Unreadable.
  std::function<std::string()> read_content = {};
  std::shared_ptr<const RecordedLayout> layout = {};
  std::shared_ptr<const std::vector<Source>> linked_stages = {}; // of its pipeline, its own too

  std::optional<Error> error = {}; // why the content could not be read
  bool unreadable = false;         // `error` says that its file is missing or cannot be read
  bool is_damage = false;          // `error` is about a part of an archive, and not about a shader

  // Such a stage has exactly one use, so its names are known before its module is read.
  bool is_recorded_stage() const { return read_content && !uses.empty(); }
};

} // namespace weft::tools
