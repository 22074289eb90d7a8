// The options that several commands share, and what they select.
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/overwrite.h"
#include "tools/driver/choice.h"
#include "tools/input/read_settings.h"

#include <weft/pipeline.h>

namespace weft::tools {

// --entry, --stage, --shader, --spec, --validate and the rest of what ReadSettings holds.
void add_read_options(Command &command, ReadSettings &settings);

struct InputOptions {
  std::string file;
  ReadSettings reading;
};
// FILE and the options for reading.
void add_input_options(Command &command, InputOptions &options);
// The one entry point that the options select, as read. Throws when there is none, or several, and
// when an output would replace a shader or a file that this reads.
Shader read_input(Context &context, const InputOptions &options, const OverwriteGuard &guard);

struct TargetOptions {
  std::string target = "generic";
  std::optional<Packing> packing;
};
// --target and --packing.
void add_target_options(Command &command, TargetOptions &options);
Target load_target(const TargetOptions &options);

struct PassOptions {
  std::optional<std::string> passes; // none means the standard pipeline
  bool verify_each = false;
  DriverChoice driver = {};
};
// --passes, --verify-each, --driver and --layout.
void add_pass_options(Command &command, PassOptions &options);
// Runs the passes and verifies what they leave. Throws Error.
void run_selected_passes(Shader &shader, const PassOptions &options, const Target &target,
                         const std::function<void(const Pass &)> &after_pass = {});
std::vector<std::string> pass_names();

// The target file and the layout file, where they are given.
std::vector<std::string> settings_files(const TargetOptions &target, const PassOptions &passes);

// The path as a message gives it.
inline std::string input_name(const std::string &file) {
  return file == "-" ? "standard input" : file;
}
// Ends the command with `error`, said of `file`.
[[noreturn]] void refuse(const std::string &file, const Error &error);

} // namespace weft::tools
