// Keeps a command from writing over its inputs, over a shader, or twice to one file.
#pragma once

#include "tools/input/files.h"
#include "tools/input/read_settings.h"
#include "tools/input/source.h"

namespace weft::tools {

// What an output holds, which decides what it may replace.
enum class Content : uint8_t {
  report, // anything that is not a shader
  ir,     // text or binary
  spirv,
};

struct Output {
  std::string option;
  std::string path; // empty if the option is not given
  Content content = Content::report;
};

// All calls throw UsageError. Once made, a guard may be used from any thread.
class OverwriteGuard {
public:
  // Refuses two outputs that are one file, however their paths are spelled.
  explicit OverwriteGuard(const std::vector<Output> &outputs);

  // Refuses an output that is this file, unless SPIR-V replaces SPIR-V.
  void protect_input(const std::string &path) const;
  // The same for a file found in a folder, which is an input only if it is a shader.
  void protect_found(const std::string &path) const;
  // The same for the file that holds the source, and for those that it includes.
  void protect_source(const Source &source, const GlslOptions &glsl) const;
  // Refuses an output that would replace a shader, whether it is an input or not. SPIR-V may
  // replace SPIR-V, and any shader may replace Weft IR.
  void protect_shaders() const;

private:
  struct Destination {
    Output output;
    std::optional<FileId> file; // none unless a regular file is there
    std::string resolved;
    bool loses_shader = false;
  };

  std::vector<Destination> destinations_; // without those where SPIR-V replaces SPIR-V
};

// Whether the path leads to a SPIR-V binary.
bool holds_spirv(const std::string &path);

[[noreturn]] void refuse_overwrite(const Output &output, const std::string &input);

} // namespace weft::tools
