// Verifies an entry point with its specialization constants as given, and then with other values.
#pragma once

#include "tools/load/module.h"

#include <weft/eval.h>

namespace weft::tools {

// What is compared for one choice of values: the shader, and under --against the other one.
using Shaders = std::vector<Shader>;

struct SpecializationSearch {
  Use entry;                                  // with the values that its script gives
  std::vector<SpecializationConstant> fixed;  // declared, but not to be changed
  std::vector<SpecializationConstant> varied; // scalars that nobody has given a value
  uint64_t seed = 0;
  // Both throw Error. `is_brief` asks for a shorter check, since others have been made.
  std::function<Shaders(const Use &entry)> read;
  std::function<eval::Verdict(const Shaders &shaders, bool is_brief)> verify;
  std::vector<Specialization> tested = {}; // values of varied constants that the modules test for
};

struct SpecializedVerdict {
  eval::Verdict verdict;
  std::string note; // the values that it is for, or the constants to set; it ends the message
};

// Sorts the module's constants into `fixed` and `varied`, and lists `tested`. `other`, if there is
// one, must have a constant too for it to be varied.
void sort_constants(SpecializationSearch &search, const Module &module, const Module *other,
                    const ReadSettings &settings);

// Gives the first mismatch. Otherwise the verdict is that of the given values, unless others run
// both more instructions and a larger share of them.
SpecializedVerdict verify_specializations(const SpecializationSearch &search, const Shaders &given);

} // namespace weft::tools
