// Finds the shader that `weft verify --against` compares an entry point with.
#pragma once

#include "tools/batch/batch.h"
#include "tools/load/module.h"

namespace weft::tools {

// What --against names: a file, or a folder that has a file for each one of the run. It may be used
// from any thread.
class Counterparts {
public:
  Counterparts(std::string path, const BatchOptions &options);

  // The shader of the same name as `source`, which is in the run's file `file`. Throws Error.
  Source find(const std::string &file, const Source &source) const;

private:
  std::string path_in_folder(const std::string &file) const;

  std::string path_;
  const BatchOptions &options_;
  std::vector<Source> sources_; // of a file, which is read once since it may be a pipe
  bool is_folder_;
};

// One entry point of the other module. All calls throw an Error that names its file.
class Counterpart {
public:
  Counterpart(Context &context, Source source, const ReadSettings &settings, const Use &original);
  Counterpart(const Counterpart &) = delete;
  Counterpart &operator=(const Counterpart &) = delete;

  const Module &module() const { return *module_; }
  // With the specializations of `original`.
  Shader read(const Use &original) const;

private:
  template <class Step> auto naming_the_file(Step step) const;

  Source source_;
  std::optional<Module> module_;
  Use entry_;
};

} // namespace weft::tools
