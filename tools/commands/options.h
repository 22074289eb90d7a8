// The options that several commands share, and what they select.
#pragma once

#include "tools/cli/command.h"
#include "tools/input/read_settings.h"

#include <weft/target.h>

namespace weft::tools {

// --entry, --stage, --shader, --spec, --validate and the rest of what ReadSettings holds.
void add_read_options(Command &command, ReadSettings &settings);

struct InputOptions {
  std::string file;
  ReadSettings reading;
};
// FILE and the options for reading.
void add_input_options(Command &command, InputOptions &options);
// The one entry point that the options select, as read. Throws when there is none, or several.
Shader read_input(Context &context, const InputOptions &options);

struct TargetOptions {
  std::string target = "generic";
  std::optional<Packing> packing;
};
// --target and --packing.
void add_target_options(Command &command, TargetOptions &options);
Target load_target(const TargetOptions &options);

// Ends the command with `error`, said of `file`.
[[noreturn]] void refuse(const std::string &file, const Error &error);

} // namespace weft::tools
