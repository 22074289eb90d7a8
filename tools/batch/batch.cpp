// The checks that come before a batch runs.
#include "tools/batch/batch.h"

#include <sched.h>
#include <thread>

namespace weft::tools {
namespace {

uint32_t usable_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<uint32_t>(CPU_COUNT(&cores));
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

} // namespace

Batch::Batch(BatchOptions options, std::vector<std::string> settings_files,
             const std::string &output_folder)
    : options_(std::move(options)), guard_({{"--report", options_.report},
                                            {"--junit", options_.junit},
                                            {"--out-dir", output_folder}}),
      settings_files_(std::move(settings_files)) {
  if (options_.jobs == 0)
    options_.jobs = usable_cores();
  settings_files_.insert(settings_files_.end(), options_.lists.begin(), options_.lists.end());
  if (!options_.expectations.empty())
    settings_files_.push_back(options_.expectations);
  for (const std::string &file : settings_files_)
    guard_.protect_input(file);
  inputs_ = find_inputs(options_);
  for (const Input &input : inputs_)
    input.named ? guard_.protect_input(input.path) : guard_.protect_found(input.path);
  guard_.protect_shaders();
}

std::vector<std::string> Batch::files_read() const {
  std::vector<std::string> files = settings_files_;
  for (const Input &input : inputs_)
    files.push_back(input.path);
  return files;
}

} // namespace weft::tools
