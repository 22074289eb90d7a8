// The modules that the benchmark times, held in memory.
#pragma once

#include <weft/spirv.h>

#include <string>
#include <vector>

namespace weft::bench {

struct Module {
  std::string path;
  std::vector<uint32_t> words;
  std::string entry;
  Stage stage;

  ReadOptions options() const { return {.entry = entry, .stage = stage}; }
};

// The rows of a manifest that are marked `bench`, of one tier or, where `tier` is empty, of all.
// Its columns are path, tier, spirv, stage, entry and bench. Throws std::runtime_error.
std::vector<Module> load_manifest(const std::string &path, const std::string &tier);

} // namespace weft::bench
