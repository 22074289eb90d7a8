// The layer's environment variables. docs/layer.md describes them.
#pragma once

#include <weft/target.h>

namespace weft::layer {

struct Settings {
  Target target;    // without the rules whose results SPIR-V cannot express
  std::string log;  // a file, or empty
  std::string dump; // a folder, or empty
  bool strict = false;
};

// Also makes the log and the dump's folder. Throws an Error that names the variable at fault.
Settings read_settings();

} // namespace weft::layer
