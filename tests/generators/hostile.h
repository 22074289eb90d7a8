// Small modules that ask for far more time, memory or stack than their size suggests.
#pragma once

#include "tests/generators/module.h"

#include <weft/context.h>

#include <span>
#include <string>

namespace weft::generators {

struct Hostile {
  std::string_view name;
  Words (*make)();
  // With the default limits, the answer starts with `kind` and holds `cause`.
  std::string_view kind;
  std::string_view cause = kind;
};

std::span<const Hostile> hostile_modules();

// Each gives "ok", or an error's kind and message. The first reads, optimizes and writes the
// module, and the second does what `--backend --target scalar` does.
std::string answer_to(Context &context, const Words &module);
std::string back_end_answer_to(Context &context, const Words &module);

// A constant of `depth` structures inside one another, each with `width` members.
Words nested_structures(uint32_t depth, uint32_t width);
// In each of these, `depth` functions each call the one before twice.
Words doubling_calls(uint32_t depth);
Words long_name_inlined(uint32_t depth);
Words folded_vectors(uint32_t components, uint32_t depth);

} // namespace weft::generators
