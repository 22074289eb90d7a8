// Which capabilities Weft supports, and whether a device has those that a module needs.
#include "spirv/grammar.h"
#include "spirv/mappings.h"
#include "spirv/read/module_header.h"
#include "support/fail.h"

#include <algorithm>

namespace weft::spirv {

namespace {

class CapabilitySet {
public:
  constexpr bool has(uint32_t capability) const {
    return capability < size && (words_[capability / 64] >> capability % 64 & 1) != 0;
  }
  constexpr void add(uint32_t capability) {
    if (capability < size)
      words_[capability / 64] |= uint64_t{1} << capability % 64;
  }

private:
  static constexpr uint32_t size = 8192;
  uint64_t words_[size / 64] = {};
};

constexpr CapabilitySet supported = [] {
  CapabilitySet set;
#define WEFT_CAPABILITY(name) set.add(spv::Capability##name);
#include "spirv/read/capabilities.def"
#undef WEFT_CAPABILITY
  return set;
}();

CapabilitySet with_implied(Context &context, std::span<const uint32_t> capabilities) {
  CapabilitySet set;
  Vec<uint32_t> pending(context);
  pending.append(capabilities);
  while (!pending.empty()) {
    const Enumerant *const capability = find_enumerant(Group::capability, pending.pop_back());
    if (capability == nullptr || set.has(capability->value))
      continue;
    set.add(capability->value);
    for (const uint16_t implied : capability->capabilities())
      pending.push_back(implied);
  }
  return set;
}

// The capability that an instruction needs and the device lacks. A module may leave a declaration
// out, so this also looks at what is used.
std::optional<uint32_t> missing(const CapabilitySet &device,
                                std::span<const uint32_t> instruction) {
  const uint32_t opcode = opcode_of(instruction[0]);
  const auto unless_present = [&](uint32_t capability) {
    return device.has(capability) ? std::nullopt : std::optional(capability);
  };
  if (opcode == spv::OpCapability && instruction.size() > 1)
    return unless_present(instruction[1]);
  if ((opcode == spv::OpTypeInt || opcode == spv::OpTypeFloat) && instruction.size() > 2 &&
      instruction[2] == 64)
    return unless_present(opcode == spv::OpTypeInt ? spv::CapabilityInt64 : spv::CapabilityFloat64);
  const Enumerant *const known = find_enumerant(Group::opcode, opcode);
  // SPV_AMD_shader_ballot enables the instructions of Groups without that capability.
  const auto enables = [&](uint16_t need) {
    return device.has(need) || need == spv::CapabilityGroups;
  };
  if (known == nullptr || known->capability_count == 0 ||
      std::ranges::any_of(known->capabilities(), enables))
    return std::nullopt;
  const auto needs = known->capabilities();
  const auto best = std::ranges::find_if(needs, is_supported_capability);
  return best != needs.end() ? *best : needs[0];
}

} // namespace

bool is_supported_capability(uint32_t capability) { return supported.has(capability); }

void check_device_capabilities(Context &context, std::span<const uint32_t> words,
                               std::span<const uint32_t> device) {
  const CapabilitySet available = with_implied(context, device);
  uint32_t at = header_words;
  try {
    while (at < words.size()) {
      const uint32_t length = length_at(words, at);
      if (const std::optional<uint32_t> capability = missing(available, words.subspan(at, length)))
        unsupported("the device lacks capability ", enumerant_name(Group::capability, *capability));
      at += length;
    }
  } catch (Error &error) {
    attach_location(error, words, at);
    throw;
  }
}

} // namespace weft::spirv
