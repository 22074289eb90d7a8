// Chooses the version at which to assemble, and finds the line that a word came from.
#include "tools/load/assembly.h"

#include "spirv/grammar.h"
#include "tools/input/text.h"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <set>

namespace weft::tools {
namespace {

constexpr uint32_t header_words = 5;

// From the line "; Version: 1.3" among the opening comments.
std::optional<uint32_t> header_version(std::string_view text) {
  for (text = trim(text); text.starts_with(';'); text = trim(text)) {
    const std::vector<std::string_view> words = split(take_line(text), "; \t:");
    if (words.size() == 2 && words[0] == "Version")
      return parse_spirv_version(words[1]);
  }
  return std::nullopt;
}

uint32_t length_at(const Words &words, size_t at) { return std::max(words[at] >> 16, 1U); }

// The lowest version in which a module needs nothing but the extensions that it declares.
class LowestVersion {
public:
  explicit LowestVersion(const Words &words) {
    for (size_t at = header_words; at < words.size(); at += length_at(words, at))
      instruction(
          std::span(words).subspan(at, std::min<size_t>(length_at(words, at), words.size() - at)));
    for (const auto &[group, value] : used_)
      need_enumerant(group, value);
    // These extensions ask for a version themselves.
    for (const char *name : {"SPV_KHR_ray_tracing", "SPV_KHR_ray_query", "SPV_EXT_mesh_shader",
                             "SPV_KHR_workgroup_memory_explicit_layout"})
      need(extensions_.contains(name) ? spirv_1(4) : 0);
    need(extensions_.contains("SPV_KHR_vulkan_memory_model") ? spirv_1(3) : 0);
  }

  uint32_t version = spirv_1(0);

private:
  using Group = spirv::Group;

  void need(uint32_t at_least) { version = std::max(version, at_least); }

  void need_enumerant(Group group, uint32_t value) {
    const spirv::Enumerant *found = spirv::find_enumerant(group, value);
    if (found == nullptr || found->version == spirv::Enumerant::never_core)
      return;
    const auto declared = [&](std::string_view name) { return extensions_.contains(name); };
    // What has no extension of its own may come with a capability's.
    const bool by_capability = group != Group::capability && found->value >= 4096;
    if (!by_capability && std::ranges::none_of(split(found->extensions), declared))
      need(found->version);
  }

  static std::string_view string_in(std::span<const uint32_t> words) {
    const std::string_view all(reinterpret_cast<const char *>(words.data()), words.size_bytes());
    return all.substr(0, all.find('\0'));
  }

  void instruction(std::span<const uint32_t> words) {
    const auto word = [&](size_t index) { return index < words.size() ? words[index] : 0; };
    const uint32_t opcode = words[0] & 0xffff;
    used_.emplace(Group::opcode, opcode);
    if (opcode == spv::OpExtension) {
      extensions_.insert(string_in(words.subspan(1)));
    } else if (opcode == spv::OpCapability) {
      used_.emplace(Group::capability, word(1));
    } else if (opcode == spv::OpDecorate) {
      used_.emplace(Group::decoration, word(2));
    } else if (opcode == spv::OpEntryPoint && words.size() > 3) {
      for (size_t i = 4 + string_in(words.subspan(3)).size() / 4; i < words.size(); ++i)
        interface_.insert(words[i]);
    } else if (opcode == spv::OpVariable || opcode == spv::OpUntypedVariableKHR) {
      if (word(3) == spv::StorageClassStorageBuffer)
        used_.emplace(Group::storage_class, word(3));
      const bool is_varying =
          word(3) == spv::StorageClassInput || word(3) == spv::StorageClassOutput;
      need(!is_varying && interface_.contains(word(2)) ? spirv_1(4) : 0);
    }
  }

  std::set<std::pair<Group, uint32_t>> used_;
  std::set<std::string_view> extensions_;
  std::set<uint32_t> interface_;
};

} // namespace

Words assemble(const Source &source, std::optional<uint32_t> version, Ids ids) {
  const auto at = [&](uint32_t chosen) {
    return assemble_at(source.content, chosen, ids, source.first_line);
  };
  if (version)
    return *at(*version);
  if (const std::optional<uint32_t> stated = header_version(source.content))
    if (Result<Words> words = at(*stated))
      return *std::move(words);
  Words words = *at(spirv_1(newest_minor_version));
  words[1] = LowestVersion(words).version;
  return words;
}

std::optional<uint64_t> line_of_word(std::string_view text, const Words &words, uint32_t offset) {
  if (offset < header_words || offset >= words.size())
    return std::nullopt;
  size_t at = header_words;
  bool in_word = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ';') {
      i = std::min(text.find('\n', i), text.size());
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\' ? 1 : 0;
    } else if (!in_word && starts_with_opcode(text.substr(i))) {
      at += length_at(words, at);
      if (at > offset)
        return count_newlines(text.substr(0, i));
    }
    in_word = i < text.size() && text[i] > ' ';
  }
  return std::nullopt;
}

} // namespace weft::tools
