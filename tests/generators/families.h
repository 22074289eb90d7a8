// Families of valid shaders that each stress one thing, at any size.
#pragma once

#include "tests/generators/module.h"

#include <span>

namespace weft::generators {

struct Family {
  std::string_view name;
  Words (*make)(uint32_t size);
  uint32_t largest; // makes about a million instructions, or stands at a limit
};

std::span<const Family> families();

// Every module has an entry point called "main".
Words straight_line(uint32_t instructions);
Words nested_constructs(uint32_t depth);
Words locals_in_nested_loops(uint32_t count, uint32_t depth);
Words switch_cases(uint32_t cases);
Words switch_over_locals(uint32_t cases, uint32_t locals);
Words call_chain(uint32_t depth);
// `count` times, `depth` loops of `trips` trips inside one another, which ask to be unrolled.
Words counted_loops(uint32_t count, uint32_t depth, uint32_t trips);

} // namespace weft::generators
