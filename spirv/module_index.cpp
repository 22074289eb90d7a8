// Cuts the module of one entry point out of a module that has many.
//
// The scan lists the instructions that belong to each id. Extraction starts from the entry point,
// and takes each word that it meets for a possible id. A literal may so bring in a declaration that
// is not needed, which does no harm. The ids keep their numbers, and the parts their order.
#include <weft/module_index.h>

#include "spirv/read/module_header.h"
#include "spirv/read/opcode_table.h"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>

namespace weft {

namespace {

using spirv::opcode_of;

constexpr uint32_t every_entry = 0;

// The id that a declaration belongs to. There is none if no entry point needs it.
std::optional<uint32_t> owner_of(std::span<const uint32_t> instruction) {
  const uint32_t opcode = opcode_of(instruction[0]);
  const auto word = [&](size_t i) { return i < instruction.size() ? instruction[i] : 0; };
  switch (opcode) {
  case spv::OpDecorate:
    if (word(2) == spv::DecorationSpecId ||
        (word(2) == spv::DecorationBuiltIn && word(3) == spv::BuiltInWorkgroupSize))
      return every_entry;
    return word(1);
  case spv::OpName:
  case spv::OpMemberName:
  case spv::OpDecorateId:
  case spv::OpDecorateString:
  case spv::OpMemberDecorate:
  case spv::OpMemberDecorateIdEXT:
  case spv::OpMemberDecorateString:
  case spv::OpExecutionMode:
  case spv::OpExecutionModeId:
  case spv::OpTypeForwardPointer:
    return word(1);
  case spv::OpEntryPoint:
  case spv::OpSource:
  case spv::OpSourceContinued:
  case spv::OpSourceExtension:
  case spv::OpModuleProcessed:
  case spv::OpLine:
  case spv::OpNoLine:
    return std::nullopt;
  default:
    const spirv::OpcodeInfo &info = spirv::opcode_info(opcode);
    return info.has_result() ? word(info.first_operand - 1) : every_entry;
  }
}

// Under these, an instruction can depend on a declaration whose id it does not have.
bool needs_whole_module(std::span<const uint32_t> instruction) {
  return opcode_of(instruction[0]) == spv::OpCapability && instruction.size() > 1 &&
         (instruction[1] == spv::CapabilityRayTracingNV ||
          instruction[1] == spv::CapabilityGraphARM ||
          instruction[1] == spv::CapabilityShaderEnqueueAMDX);
}

} // namespace

void ModuleIndex::scan() {
  for (const spirv::EntryDeclaration &it : spirv::read_entry_points(parts_.context(), words_))
    entries_.push_back({it.entry.name, it.at});
  bool in_function = false;
  for (uint32_t at = spirv::header_words, end = 0; at < words_.size(); at = end) {
    end = at + spirv::length_at(words_, at);
    const std::span<const uint32_t> instruction = words_.subspan(at, end - at);
    if (needs_whole_module(instruction))
      return entries_.clear();
    if (in_function)
      parts_.back().end = end;
    else if (const std::optional<uint32_t> owner = owner_of(instruction))
      parts_.push_back({*owner, at, end});
    const uint32_t opcode = opcode_of(instruction[0]);
    in_function = opcode == spv::OpFunction || (in_function && opcode != spv::OpFunctionEnd);
  }
  std::ranges::sort(parts_, {}, &Part::id);
  std::ranges::sort(entries_, {}, &Entry::name);
}

Vec<uint32_t> ModuleIndex::extract(Context &context, std::span<const Entry> entries) const {
  Vec<Part> needed(context);
  HashMap<uint32_t, bool> is_taken(context);
  const auto is_function = [&](const Part &it) {
    return opcode_of(words_[it.first]) == spv::OpFunction;
  };
  const auto take = [&](uint32_t id, bool may_be_function) {
    const auto own = std::ranges::equal_range(parts_, id, {}, &Part::id);
    if (own.empty() || is_taken[id] || (!may_be_function && std::ranges::any_of(own, is_function)))
      return;
    is_taken[id] = true;
    needed.append({own.begin(), own.end()});
  };
  take(every_entry, true);
  for (const Entry &entry : entries)
    needed.push_back({0, entry.at, entry.at + (words_[entry.at] >> 16)});
  for (uint32_t i = 0; i < needed.size(); ++i) { // the list grows while it is read
    const Part part = needed[i];
    for (uint32_t at = part.first; at < part.end; at += words_[at] >> 16) {
      const uint32_t opcode = opcode_of(words_[at]);
      const bool calls = spirv::opcode_info(opcode).placement == spirv::Placement::outlined;
      for (uint32_t word = 1; word < words_[at] >> 16; ++word)
        take(words_[at + word], calls || (opcode == spv::OpEntryPoint && word == 2));
    }
  }

  std::ranges::sort(needed, {}, &Part::first);
  Vec<uint32_t> words(context);
  words.append(words_.first(spirv::header_words));
  for (const Part &part : needed)
    words.append(words_.subspan(part.first, part.end - part.first));
  return words;
}

Result<ModuleIndex> ModuleIndex::build(Context &context, std::span<const uint32_t> words) {
  return attempt([&] {
    ModuleIndex index(context, words);
    index.scan();
    return index;
  });
}

Result<Shader> ModuleIndex::read(Context &context, const ReadOptions &options) const {
  const auto named = std::ranges::equal_range(entries_, options.entry, {}, &Entry::name);
  if (!named.empty()) {
    Result<Shader> shader = attempt([&] {
      return read_spirv(context, extract(context, {named.begin(), named.end()}), options).value();
    });
    if (shader)
      return shader;
  }
  // An error has to give its place in the whole module.
  return read_spirv(context, words_, options);
}

} // namespace weft
