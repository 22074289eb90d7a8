// Makes a whole SPIR-V module of the few instructions that a test is about.
//
// Instructions may stand in any order of sections. Those that belong in a function and stand in
// none are the entry point %main, which returns unless its last block ends in another way. Every
// result whose id is not a number gets that id as its name. The capabilities and extensions that
// the grammar asks for are declared. These ids need no definition:
//
//   %void %bool %f32 %u8 %bf16    %f32x4, a vector    %f32x4x3, three columns    %Input_f32, a
//   pointer %true %false    %i32_7 %i32_n7 %f32_0p5    %f32x2_1_2 (and %f32x4_1, all alike) %glsl
//
// So that no pass can fold an instruction away, `%a:f32` is a value %a loaded from a buffer, and a
// result called %r, or %r and a digit, is stored to one. A line that starts with "global " stands
// among the types and constants, and one that starts with "here " stays where it is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::test {

struct ModuleOutline {
  std::string model = "Fragment";        // the execution model
  std::vector<std::string> capabilities; // more to declare
  std::vector<std::string> undeclared;   // capabilities to leave out
  uint32_t version = 0x10600;
};

std::string expand_shorthand(std::string_view text, const ModuleOutline &outline);

} // namespace weft::test
