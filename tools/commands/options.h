// The options that several commands share, and what they select.
#pragma once

#include "tools/batch/batch.h"
#include "tools/cli/emit.h"
#include "tools/commands/commands.h"
#include "tools/driver/choice.h"

#include <weft/pipeline.h>

namespace weft::tools {

// PATH..., --report, --junit, -j, --shard, the options for reading, and the rest.
void add_batch_options(CLI::App &command, BatchOptions &options);
// Declares --emit, and sets `form` to its default.
void add_emit_option(CLI::App &command, const OutputForm *&form);

struct InputOptions {
  std::string file;
  ReadSettings reading;
};
// FILE and the options for reading.
void add_input_options(CLI::App &command, InputOptions &options);
// The one shader of the file that the options select. Throws Error when there is none, or several.
Source choose_source(const InputOptions &options, const OverwriteGuard &guard);
// The one entry point that the options select, as read. Throws when there is none, or several, and
// when an output would replace a shader or a file that this reads.
Shader read_input(Context &context, const InputOptions &options, const OverwriteGuard &guard);

struct TargetOptions {
  std::string target = "generic";
  std::optional<Packing> packing;
};
// --target and --packing.
void add_target_options(CLI::App &command, TargetOptions &options);
Target load_target(const TargetOptions &options);

struct PassOptions {
  std::optional<std::string> passes; // none means the standard pipeline
  bool verify_each = false;
  DriverChoice driver = {};
  std::string with = {}; // optional passes, as "a,b,c"
  std::string skip = {};
};
// --passes, --with, --skip, --verify-each, --backend, --robust, --driver and --layout.
void add_pass_options(CLI::App &command, PassOptions &options);
// With the rules that --robust adds.
Target load_target(const TargetOptions &options, const PassOptions &passes);
// The result points at the three arguments.
PipelineOptions pipeline_options(const PassOptions &options, const Target &target,
                                 const DriverSetup &driver);
// Runs the passes and verifies what they leave. Throws Error.
void run_selected_passes(Shader &shader, const PassOptions &options, const Target &target,
                         const std::function<void(const Pass &)> &after_pass = {});
// The names of all passes, followed by `last`.
std::vector<std::string> pass_names(const char *last);
std::vector<std::string> target_names();

// The target file and the layout file, where they are given.
std::vector<std::string> settings_files(const TargetOptions &target, const PassOptions &passes);

// The path as a message gives it.
inline std::string input_name(const std::string &file) {
  return file == "-" ? "standard input" : file;
}
// Ends the command with a message that gives `file` and `error`.
[[noreturn]] void refuse(const std::string &file, const Error &error);

} // namespace weft::tools
