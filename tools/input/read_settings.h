// What the command line says about reading.
#pragma once

#include <weft/context.h>
#include <weft/enums.h>
#include <weft/link.h>

#include <vector>

namespace weft::tools {

// A specialization constant's value as typed; the constant's type gives it its meaning.
struct TypedValue {
  uint32_t id = 0;
  std::string text;
  std::string name = {}; // if given, it stands in for the id
};

// -D and -I.
struct GlslOptions {
  std::vector<std::string> definitions; // each as NAME=VALUE
  std::vector<std::string> include_folders;
};

struct ReadSettings {
  // These four choose among the entry points, where given.
  std::string shader;
  std::string variant;
  std::string entry;
  std::optional<Stage> stage; // also the stage of GLSL whose file name does not say

  std::vector<TypedValue> specializations;
  GlslOptions glsl;
  std::optional<uint32_t> spirv_version;
  std::optional<std::vector<uint32_t>> capabilities;
  bool opengl = false;
  bool validate = false;
  Limits limits;
  std::optional<LinkOptions> linking; // if given, a stage of an archive is linked as it is read

  bool chooses() const { return !shader.empty() || !variant.empty() || !entry.empty() || stage; }
};

} // namespace weft::tools
