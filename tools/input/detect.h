// Tells what a file holds from its first bytes.
#pragma once

#include <weft/enums.h>
#include <weft/error.h>

namespace weft::tools {

enum class FileKind : uint8_t {
  spirv,
  ir_binary,
  ir_text,
  assembly,
  words,
  glsl,
  amber_script,
  vk_script,
  log,
  archive,      // of Fossilize
  other_shader, // in a language that Weft does not read
  // A walk through a folder passes over the rest.
  other_source, // a shader's source in another language, or a part of one
  report,       // of this command
  no_shader,
};

struct Detected {
  FileKind kind;
  const char *cause = ""; // for the kinds from other_shader on
};

inline constexpr size_t head_size = size_t{1} << 20;

// `head` is the file, or its first head_size bytes. `path` is used only for text whose content does
// not identify it.
Detected detect(std::string_view head, std::string_view path = {});

// Whether a file of this name is meant to be a shader, whatever it holds.
bool has_shader_extension(std::string_view path);
// Whether it is named like source code in a shading language, which may be only a part of a shader.
bool has_source_extension(std::string_view path);
// Follows glslang's convention: "a.vert" or "a.vert.glsl".
std::optional<Stage> stage_of_path(std::string_view path);
const char *glsl_extension(Stage stage);

} // namespace weft::tools
