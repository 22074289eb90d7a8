// The folder of --out-dir, with a file for each entry point.
#pragma once

#include "tools/batch/record.h"
#include "tools/cli/emit.h"

#include <map>

namespace weft::tools {

class OutputFolder {
public:
  // Makes the folder. `inputs` are the files that the run reads.
  OutputFolder(std::string path, const OutputForm &form, const std::vector<std::string> &inputs);

  // Sets `record.output`. Throws UsageError if the file is an input that would change, unless
  // SPIR-V replaces SPIR-V. May be called from any thread.
  void write(const Shader &shader, Record &record) const;

private:
  std::string path_;
  const OutputForm &form_;
  std::map<FileId, std::string> inputs_;
};

} // namespace weft::tools
