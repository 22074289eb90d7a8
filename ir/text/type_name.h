// Spells types, for the text form and for messages.
#pragma once

#include <weft/text.h>

namespace weft {

// What the text form calls something: "color", then "color.1"; with no stem, the number alone.
struct Label {
  std::string_view stem;
  uint32_t number = 0;

  void append_to(std::string &text) const;
};

struct ScalarName {
  std::string_view name;
  Type type;
};
inline constexpr ScalarName scalar_names[] = {
    {"f32", types::f32},        {"i32", types::i32},   {"u32", types::u32},
    {"bool", types::boolean},   {"f16", types::f16},   {"f64", types::f64},
    {"i8", types::i8},          {"i16", types::i16},   {"i64", types::i64},
    {"u8", types::u8},          {"u16", types::u16},   {"u64", types::u64},
    {"bf16", types::bf16},      {"e4m3", types::e4m3}, {"e5m2", types::e5m2},
    {"address", types::address}};

// `struct_labels` go by row of the type table. Without them, a structure has its own name.
void append_type(std::string &text, const Shader &shader, Type type,
                 std::span<const Label> struct_labels = {});

} // namespace weft
