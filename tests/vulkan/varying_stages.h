// Two stages with a constant varying between them, which linking takes away.
#pragma once

#include <string_view>

namespace weft::test {

// One triangle over the whole viewport.
inline constexpr std::string_view constant_writer = R"(stage vertex
var %index: input u32 builtin=vertex_index
var %position: output f32x4 builtin=position
var %shade: output f32 location=2
function @main {
  %i: u32 = load %index
  %x: f32 = extract_dynamic f32x3(-1.0, 3.0, -1.0), %i
  %y: f32 = extract_dynamic f32x3(-1.0, -1.0, 3.0), %i
  %corner: f32x4 = construct %x, %y, 0.0, 1.0
  store %position, %corner
  store %shade, 0.75
  return
})";

inline constexpr std::string_view constant_reader = R"(stage fragment
var %shade: input f32 location=2 flat
var %out: output f32 location=0
function @main {
  %x: f32 = load %shade
  store %out, %x
  return
})";

} // namespace weft::test
