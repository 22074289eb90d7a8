// What the SPIR-V grammar says of each opcode and enumerant: its name and what enables it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace weft::spirv {

// The word for version 1.minor, as in a module's header.
constexpr uint32_t version_1(uint32_t minor) { return 0x10000 | minor << 8; }

// In alphabetical order, as the generated rows are. An image operand is looked up by its mask.
enum class Group : uint8_t {
  builtin,
  capability,
  decoration,
  dim,
  execution_mode,
  execution_model,
  glsl,
  group_operation,
  image_format,
  image_operand,
  opcode,
  storage_class,
};

struct Enumerant {
  static constexpr uint32_t never_core = UINT32_MAX;

  Group group;
  uint32_t value;
  const char *name;
  uint32_t version;       // as in a module's header: the first in which it needs no extension
  const char *extensions; // separated by spaces; any one will do
  uint8_t capability_count;
  uint16_t capability_list[8];

  // Any one of these enables it. For a capability: those that declaring it declares too.
  std::span<const uint16_t> capabilities() const { return {capability_list, capability_count}; }
};

std::span<const Enumerant> enumerants(Group group);
const Enumerant *find_enumerant(Group group, uint32_t value);
// The number, where the grammar has no name for it.
std::string enumerant_name(Group group, uint32_t value);

} // namespace weft::spirv
