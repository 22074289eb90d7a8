// Runs a function over every entry point under some paths: the directory walk, the threads,
// progress, sharding, the reports and the summary that `check` and `verify` share.
#pragma once

#include "tools/batch/record.h"
#include "tools/cli/exit_status.h"
#include "tools/cli/overwrite.h"
#include "tools/input/read_settings.h"

#include <weft/shader.h>

#include <functional>

namespace weft::tools {

struct BatchOptions {
  std::string command; // its name
  std::vector<std::string> paths;
  std::vector<std::string> lists; // files that hold more paths
  std::vector<std::string> tiers; // of those files' rows; none means all
  ReadSettings reading;
  std::string report;
  std::string junit;
  std::string expectations;
  uint32_t jobs = 0; // 0 means one for each core
  uint32_t shard = 0;
  uint32_t shard_count = 1;
  bool quiet = false;
};

class Module;
struct Source;
struct Use;

// Where a judge's shader came from, so that the judge can read it again in another way.
struct Origin {
  const Source &source;
  const Module &module;
  const Use &entry;
};

// Judges one entry point, as read. `record` comes filled in and `ok`; the judge sets another status
// and a message, or throws Error to refuse the shader. It is called on several threads at once,
// each with a context of its own. The record's counts are of `shader` as the judge leaves it.
using Judge = std::function<void(Shader &shader, Record &record, const Origin &origin)>;

struct Input {
  std::string path;
  bool named = false;                   // and not merely found in a folder
  std::optional<uint32_t> version = {}; // that a list gives
};

// The files of a run, in an order that depends only on their names. A path that cannot be read is
// kept, so that it gets a row in the report.
std::vector<Input> find_inputs(const BatchOptions &options);

class Batch {
public:
  // Finds the files, and throws UsageError if a report would replace a shader or a file that the
  // run reads. The judge also reads `settings_files`, and writes to `output_folder`.
  Batch(BatchOptions options, std::vector<std::string> settings_files,
        const std::string &output_folder = {});

  std::vector<std::string> files_read() const;
  const OverwriteGuard &guard() const { return guard_; }
  // Judges every entry point, writes the reports, and returns whether the run passed.
  bool run(const Judge &judge) const;

private:
  BatchOptions options_;
  OverwriteGuard guard_;
  std::vector<Input> inputs_;
  std::vector<std::string> settings_files_; // with the lists and the expectations
};

} // namespace weft::tools
