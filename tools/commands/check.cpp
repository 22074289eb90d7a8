// weft check: translates every entry point under some paths.
#include "ir/checksum.h"
#include "ir/text/spelling.h"
#include "tools/batch/batch.h"
#include "tools/commands/commands.h"
#include "tools/commands/emit.h"
#include "tools/commands/options.h"
#include "tools/input/files.h"
#include "tools/load/spirv_tools.h"

#include <weft/ir.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <fmt/core.h>

#include <filesystem>
#include <memory>

namespace weft::tools {
namespace {

namespace fs = std::filesystem;

struct CheckArguments {
  BatchOptions batch;
  TargetOptions target;
  PassOptions passes;
  const OutputForm *form = nullptr;
  std::string folder;
  bool round_trip = false;
  bool check_spirv = false;
};

// The value of `result`, or its error with the step in which it came.
template <class T> T during(std::string_view step, Result<T> result) {
  if (!result) {
    Error error = result.error();
    error.cause = fmt::format("{}: {}", step, error.cause);
    throw error;
  }
  return std::move(result).value();
}

void check_round_trip(const Shader &shader) {
  Context &context = shader.context();
  if (!equal(shader, during("reading its IR text back", parse(context, print(shader)))))
    throw Error{ErrorKind::malformed, "the shader comes back changed from its IR text"};
  const Vec<uint8_t> bytes = during("writing binary IR", encode(shader));
  if (!equal(shader, during("reading its binary IR back", decode(context, bytes))))
    throw Error{ErrorKind::malformed, "the shader comes back changed from its binary IR"};
}

void check_written_spirv(const Shader &shader) {
  const Vec<uint32_t> words = during("writing SPIR-V", write_spirv(shader));
  during("in the SPIR-V written", validate(words));
  during("reading the SPIR-V back", read_spirv(shader.context(), words));
}

// One plain name, whatever bytes the title holds. The checksum keeps similar titles apart.
std::string file_name_for(const Record &record) {
  constexpr size_t longest = 160;
  std::string name;
  for (const std::string &part : {fs::path(record.file).filename().string(), record.shader,
                                  record.variant, record.entry, record.stage}) {
    for (const char c : part)
      name += is_letter(c) || is_digit(c) || (c == '.' && !name.empty() && name.back() != '.')
                  ? c
                  : '_';
    name += part.empty() ? "" : "-";
  }
  name.resize(std::min(name.size(), longest));
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", normal_path(record.file), record.shader,
                                      record.variant, record.entry, record.stage);
  return fmt::format("{}{:012x}", name, checksum(key.data(), key.size()) >> 16);
}

void write_output(const Shader &shader, const CheckArguments &options, Record &record) {
  const std::string bytes = options.form->write(shader);
  record.output = fs::path(options.folder) / file_name_for(record).append(options.form->extension);
  if (fs::is_symlink(record.output)) // it may lead out of the folder
    fs::remove(record.output);
  write_file(record.output, bytes);
}

int check(const CheckArguments &options) {
  Target target = load_target(options.target);
  if (options.check_spirv || options.form->name == "spirv")
    target.keep_descriptors();
  if (options.folder.empty() && options.form->name != "ir")
    throw UsageError("--emit needs --out-dir");
  if (std::error_code error;
      !options.folder.empty() && !fs::create_directories(options.folder, error) && error)
    throw std::system_error(error, "cannot make the folder " + options.folder);
  return run_batch(options.batch, [&](Shader &shader, Record &record) {
    if (options.round_trip && options.passes.passes != "none")
      check_round_trip(shader);
    run_selected_passes(shader, options.passes, target);
    if (options.round_trip)
      check_round_trip(shader);
    if (options.check_spirv)
      check_written_spirv(shader);
    if (!options.folder.empty())
      write_output(shader, options, record);
  });
}

} // namespace

Command check_command() {
  const auto options = std::make_shared<CheckArguments>();
  Command command{"check",
                  "Translate every entry point in files and folders, and report",
                  {{"See what a GPU refuses, and why", "weft check shaders/ --target vc4"},
                   {"One of four machines in CI",
                    "weft check cts.qpa --shard 1/4 --expect known.jsonl --junit out.xml"},
                   {"Keep the lowered shaders",
                    "weft check tests/ --target v3d --emit spirv --out-dir lowered"}}};
  add_batch_options(command, options->batch);
  add_target_options(command, options->target);
  add_pass_options(command, options->passes);
  command.add({"-o,--out-dir", "DIR", "Write each lowered entry point to a file here",
               store(options->folder)});
  add_emit_option(command, options->form);
  command.add(
      {"--round-trip", "",
       "Check that the IR comes back equal from both stored forms, before and after the passes",
       store(options->round_trip)});
  command.add({"--check-spirv", "", "Write SPIR-V, validate it and read it back",
               store(options->check_spirv)});
  command.run = [options] { return check(*options); };
  return command;
}

} // namespace weft::tools
