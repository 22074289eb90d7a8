// Answers questions about SPIR-V without translating it.
#include <weft/spirv_inspect.h>

#include "spirv/grammar.h"
#include "spirv/read/module_header.h"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>

namespace weft {

namespace {

using spirv::Group;
using spirv::version_1;
using InstructionWords = std::span<const uint32_t>;

// Extensions that require a version of SPIR-V themselves.
constexpr std::pair<std::string_view, uint32_t> extension_versions[] = {
    {"SPV_KHR_vulkan_memory_model", version_1(3)},
    {"SPV_KHR_ray_tracing", version_1(4)},
    {"SPV_KHR_ray_query", version_1(4)},
    {"SPV_EXT_mesh_shader", version_1(4)},
    {"SPV_KHR_workgroup_memory_explicit_layout", version_1(4)},
};

// Tolerates wrong word counts, which the reader will report.
template <class Visit> void for_each_instruction(std::span<const uint32_t> words, Visit visit) {
  for (size_t at = spirv::header_words; at < words.size();) {
    const size_t length = std::clamp<size_t>(words[at] >> 16, 1, words.size() - at);
    visit(words[at] & spv::OpCodeMask, words.subspan(at, length));
    at += length;
  }
}

class LowestVersion {
public:
  explicit LowestVersion(Context &context) : extensions_(context), interface_(context) {}

  uint32_t of(std::span<const uint32_t> words) {
    for_each_instruction(words, [&](uint32_t opcode, auto all) { collect(opcode, all); });
    std::sort(extensions_.begin(), extensions_.end());
    std::sort(interface_.begin(), interface_.end());
    for_each_instruction(words, [&](uint32_t opcode, auto all) { require_for(opcode, all); });
    for (const auto &[name, version] : extension_versions) {
      if (declares(name))
        require(version);
    }
    return version_;
  }

private:
  void collect(uint32_t opcode, InstructionWords words) {
    if (opcode == spv::OpExtension) {
      extensions_.push_back(spirv::leading_string(words.subspan(1)));
    } else if (opcode == spv::OpEntryPoint && words.size() > 3) {
      for (size_t i = 4 + spirv::leading_string(words.subspan(3)).size() / 4; i < words.size(); ++i)
        interface_.push_back(words[i]);
    }
  }

  void require_for(uint32_t opcode, InstructionWords words) {
    const auto word = [&](size_t index) { return index < words.size() ? words[index] : 0; };
    require_enumerant(Group::opcode, opcode);
    if (opcode == spv::OpCapability) {
      require_enumerant(Group::capability, word(1));
    } else if (opcode == spv::OpDecorate) {
      require_enumerant(Group::decoration, word(2));
    } else if (opcode == spv::OpVariable || opcode == spv::OpUntypedVariableKHR) {
      const uint32_t storage = word(3);
      if (storage == spv::StorageClassStorageBuffer)
        require_enumerant(Group::storage_class, storage);
      // Before 1.4, an entry point lists only its inputs and outputs.
      if (storage != spv::StorageClassInput && storage != spv::StorageClassOutput &&
          std::binary_search(interface_.begin(), interface_.end(), word(2)))
        require(version_1(4));
    }
  }

  void require_enumerant(Group group, uint32_t value) {
    // Values from 4096 on come from extensions. Their capability decides the version.
    if (group != Group::capability && value >= 4096)
      return;
    const spirv::Enumerant *found = spirv::find_enumerant(group, value);
    if (found != nullptr && found->version != spirv::Enumerant::never_core &&
        !declares_any(found->extensions))
      require(found->version);
  }

  void require(uint32_t version) { version_ = std::max(version_, version); }

  bool declares(std::string_view extension) const {
    return std::binary_search(extensions_.begin(), extensions_.end(), extension);
  }

  // Spaces separate the names.
  bool declares_any(std::string_view names) const {
    while (!names.empty()) {
      const std::string_view name = names.substr(0, names.find(' '));
      if (declares(name))
        return true;
      names.remove_prefix(std::min(name.size() + 1, names.size()));
    }
    return false;
  }

  Vec<std::string_view> extensions_;
  Vec<uint32_t> interface_; // the ids that the entry points list
  uint32_t version_ = version_1(0);
};

} // namespace

std::vector<SpirvCapability> spirv_capabilities() {
  std::vector<SpirvCapability> all;
  for (const spirv::Enumerant &capability : spirv::enumerants(Group::capability))
    all.push_back({capability.name, capability.value});
  return all;
}

Result<uint32_t> lowest_spirv_version(Context &context, std::span<const uint32_t> words) {
  return attempt([&] { return LowestVersion(context).of(words); });
}

Error explain_spirv_truncation(Context &context, Error error, std::span<const uint32_t> words) {
  spirv::diagnose_truncation(context, error, words);
  return error;
}

} // namespace weft
