// The version, capabilities and extensions that the module has to declare.
#pragma once

#include "spirv/grammar.h"
#include "spirv/mappings.h"

#include <weft/shader.h>

namespace weft::spirv::write {

class Requirements {
public:
  // Starts with the capabilities that the shader's stage needs.
  Requirements(const Shader &shader, uint32_t version);

  // The version that is being written.
  uint32_t version() const { return version_; }
  // Greater than version() if the module uses something that this version lacks.
  uint32_t least_version() const { return least_version_; }

  // Requires what the grammar lists for an opcode or an enumerant. It may list several capabilities
  // or extensions of which any will do, so the choice is left to resolve_choices().
  void require(Group group, uint32_t value);
  void require(spv::Capability capability);
  void require_extension(std::string_view name);
  void require_version(uint32_t version);
  // Call this once everything is written. It prefers what the module has anyway.
  void resolve_choices();

  // Whether the capability is declared or implied.
  bool has(uint32_t capability) const;
  std::span<const uint32_t> capabilities() const { return capabilities_; }
  std::span<const std::string_view> extensions() const { return extensions_; }

private:
  void choose_capability(const Enumerant &row);
  void choose_extension(const Enumerant &row);
  bool has_extension(std::string_view name) const;

  uint32_t version_;
  uint32_t least_version_;
  Vec<uint32_t> capabilities_;
  Vec<std::string_view> extensions_;
  Vec<const Enumerant *> choices_;
};

} // namespace weft::spirv::write
