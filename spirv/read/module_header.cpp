// Checks a module's header, and lists and chooses its entry points.
#include "spirv/read/module_header.h"

#include "spirv/grammar.h"
#include "spirv/mappings.h"
#include "spirv/read/opcode_table.h"
#include "support/fail.h"

#include <algorithm>

namespace weft::spirv {

namespace {

void check_header(const Limits &limits, std::span<const uint32_t> words) {
  if (words.size_bytes() > limits.module_bytes)
    over_limit(limits.module_bytes, "bytes in the module", "module_bytes");
  if (!words.empty() && words[0] != spv::MagicNumber)
    malformed(words[0] == 0x03022307 ? "the words are in the other byte order"
                                     : "it does not start with SPIR-V's magic number");
  if (words.size() < header_words)
    malformed("the module ends within its header");
  const uint32_t major = words[1] >> 16 & 0xff;
  const uint32_t minor = words[1] >> 8 & 0xff;
  if (major != 1 || minor > 6)
    unsupported("SPIR-V ", major, ".", minor, "; versions 1.0 to 1.6 are supported");
  if (id_bound(words) > limits.id_bound)
    over_limit(limits.id_bound, "as the id bound", "id_bound");
}

// The module's extensions that enable nothing in the grammar, and so are newer than it.
std::string unknown_extensions(std::span<const uint32_t> words) {
  constexpr uint32_t most_examined = 64;
  std::string text;
  uint32_t seen = 0;
  for (uint32_t at = header_words; at < words.size() && seen < most_examined;
       at += length_at(words, at)) {
    const uint32_t opcode = opcode_of(words[at]);
    if (opcode == spv::OpCapability)
      continue;
    if (opcode != spv::OpExtension)
      break;
    const std::string_view name = string_in(words.subspan(at + 1, length_at(words, at) - 1));
    const auto comes_with_it = [&](const Enumerant &row) {
      return join({" ", row.extensions, " "}).find(join({" ", name, " "})) != std::string::npos;
    };
    ++seen;
    if (std::ranges::none_of(enumerants(Group::capability), comes_with_it) &&
        std::ranges::none_of(enumerants(Group::storage_class), comes_with_it))
      text += join({text.empty() ? "" : ", ", name});
  }
  return text;
}

EntryPoint entry_point_in(std::span<const uint32_t> instruction) {
  if (instruction.size() < 4)
    malformed("it has too few operands");
  const std::optional<Stage> stage = to_ir(stages, instruction[1]);
  if (!stage)
    unsupported("execution model ", enumerant_name(Group::execution_model, instruction[1]),
                " is not supported");
  return {string_in(instruction.subspan(3)), *stage};
}

std::string describe(std::span<const EntryDeclaration> entries) {
  constexpr size_t most_shown = 8;
  std::string text;
  for (size_t i = 0; i < entries.size() && i < most_shown; ++i)
    text += join(
        {i == 0 ? "" : ", ", entries[i].entry.name, " (", stage_name(entries[i].entry.stage), ")"});
  return entries.size() > most_shown ? text + ", ..." : text;
}

Error truncated(const std::string &how) { return {.cause = "the module is truncated: " + how}; }

// For a module whose functions are whole: finds a call or an entry point whose function is missing.
// A lost function leaves two ids unused, its own and its first label's. If the header's bound has
// no room for both, a wrong id is as likely a cause.
std::optional<Error> find_lost_function(Context &context, std::span<const uint32_t> words) {
  Vec<uint32_t> defined(context);
  Vec<uint32_t> functions(context);
  for (uint32_t at = header_words; at < words.size(); at += words[at] >> 16) {
    const std::span<const uint32_t> instruction = words.subspan(at, words[at] >> 16);
    const uint32_t opcode = opcode_of(instruction[0]);
    const OpcodeInfo &info = opcode_info(opcode);
    if (info.has_result() && instruction.size() >= info.first_operand)
      defined.push_back(instruction[info.first_operand - 1]);
    if ((opcode == spv::OpEntryPoint || opcode == spv::OpFunctionCall) && instruction.size() > 3)
      functions.push_back(instruction[opcode == spv::OpEntryPoint ? 2 : 3]);
  }
  std::ranges::sort(defined);
  const bool has_room = defined.size() + 2 < id_bound(words);
  for (const uint32_t id : functions)
    if (id != 0 && id < id_bound(words) && !std::ranges::binary_search(defined, id))
      return has_room ? truncated(join({"it ends before function ", id, " is defined"}))
                      : Error{.cause = join({"function ", id,
                                             " is never defined; is the module cut short?"})};
  return std::nullopt;
}

std::optional<Error> find_truncation(Context &context, std::span<const uint32_t> words) {
  if (words.size() < header_words)
    return truncated("it ends within its header");
  bool has_entry_point = false;
  uint32_t last_opcode = spv::OpCapability;
  std::optional<uint32_t> last_boundary; // OpFunction or OpFunctionEnd
  for (uint32_t at = header_words; at < words.size(); at += words[at] >> 16) {
    const uint32_t length = words[at] >> 16;
    const bool overruns = length > words.size() - at;
    // If the last word is still OpFunctionEnd, it is the word count that is damaged.
    if (length == 0 || (overruns && words.back() == (1U << 16 | spv::OpFunctionEnd)))
      return std::nullopt;
    if (overruns) {
      Error error = truncated("this instruction runs past the end");
      attach_location(error, words, at);
      return error;
    }
    last_opcode = opcode_of(words[at]);
    if (last_opcode == spv::OpGraphARM) // the tests below are for functions
      return std::nullopt;
    has_entry_point |= last_opcode == spv::OpEntryPoint;
    if (last_opcode == spv::OpFunction || last_opcode == spv::OpFunctionEnd)
      last_boundary = last_opcode;
  }
  if (last_boundary == spv::OpFunction)
    return truncated("it ends inside a function");
  if (last_boundary)
    return find_lost_function(context, words);
  if (has_entry_point)
    return truncated("it ends before its first function");
  if (last_opcode == spv::OpCapability || last_opcode == spv::OpExtension ||
      last_opcode == spv::OpExtInstImport || last_opcode == spv::OpMemoryModel)
    return truncated("it ends before its first entry point");
  return std::nullopt;
}

} // namespace

void diagnose_truncation(Context &context, Error &error, std::span<const uint32_t> words) {
  if (error.kind != ErrorKind::malformed || (!words.empty() && words[0] != spv::MagicNumber))
    return;
  if (std::optional<Error> truncation = find_truncation(context, words))
    error = *std::move(truncation);
}

void check_capability(std::span<const uint32_t> words, uint32_t capability) {
  if (is_supported_capability(capability)) [[likely]]
    return;
  const std::string name = enumerant_name(Group::capability, capability);
  if (capability == spv::CapabilityKernel || capability == spv::CapabilityAddresses)
    unsupported("capability ", name, ": this is an OpenCL kernel, not a Vulkan shader");
  if (find_enumerant(Group::capability, capability) != nullptr)
    unsupported("capability ", name, " is not supported");
  const std::string extensions = unknown_extensions(words);
  unsupported("capability ", name, " is newer than the SPIR-V headers that Weft was built with",
              extensions.empty() ? "" : "; the module declares ", extensions);
}

void refuse_length(uint32_t length) {
  malformed(length == 0 ? "its word count is 0" : "it runs past the end of the module");
}

std::string_view string_in(std::span<const uint32_t> words) {
  static_assert(std::endian::native == std::endian::little,
                "a literal string's first byte is the lowest of its word");
  const auto *const text = reinterpret_cast<const char *>(words.data());
  const void *const end = words.empty() ? nullptr : std::memchr(text, 0, words.size_bytes());
  if (end == nullptr)
    malformed("a string has no terminator");
  return {text, static_cast<const char *>(end)};
}

std::string_view leading_string(std::span<const uint32_t> words) {
  const std::string_view all(reinterpret_cast<const char *>(words.data()), words.size_bytes());
  return all.substr(0, all.find('\0'));
}

void attach_location(Error &error, std::span<const uint32_t> words, uint32_t at) {
  if (error.word || at >= words.size())
    return;
  error.word = at;
  if (at < header_words)
    return;
  const Enumerant *const opcode = find_enumerant(Group::opcode, opcode_of(words[at]));
  error.instruction = opcode != nullptr ? opcode->name : join({"opcode ", opcode_of(words[at])});
}

Vec<EntryDeclaration> read_entry_points(Context &context, std::span<const uint32_t> words) {
  Vec<EntryDeclaration> entries(context);
  uint32_t at = 0;
  try {
    check_header(context.limits, words);
    bool has_graphs = false; // whose entry points stand at the end
    for (at = header_words; at < words.size();) {
      const std::span<const uint32_t> instruction = words.subspan(at, length_at(words, at));
      const uint32_t opcode = opcode_of(instruction[0]);
      if (opcode == spv::OpEntryPoint) {
        entries.push_back({entry_point_in(instruction), instruction[2], at});
      } else if (opcode == spv::OpGraphEntryPointARM && instruction.size() > 2) {
        entries.push_back(
            {{string_in(instruction.subspan(2)), Stage::compute}, instruction[1], at});
      } else if (opcode == spv::OpCapability && instruction.size() > 1) {
        check_capability(words, instruction[1]);
        has_graphs |= instruction[1] == spv::CapabilityGraphARM;
      } else if (!entries.empty() && !has_graphs && opcode != spv::OpExecutionMode &&
                 opcode != spv::OpExecutionModeId) {
        break;
      }
      at += static_cast<uint32_t>(instruction.size());
    }
    if (entries.empty())
      malformed("the module has no entry point");
  } catch (Error &error) {
    attach_location(error, words, at);
    diagnose_truncation(context, error, words);
    throw;
  }
  return entries;
}

EntryDeclaration choose_entry_point(std::span<const EntryDeclaration> entries,
                                    const ReadOptions &options) {
  const EntryDeclaration *chosen = nullptr;
  for (const EntryDeclaration &candidate : entries) {
    if ((!options.entry.empty() && candidate.entry.name != options.entry) ||
        (options.stage && candidate.entry.stage != *options.stage))
      continue;
    if (chosen != nullptr)
      malformed("more than one entry point fits; choose by name and stage among ",
                describe(entries));
    chosen = &candidate;
  }
  if (chosen == nullptr)
    malformed("there is no such entry point; the module has ", describe(entries));
  return *chosen;
}

} // namespace weft::spirv

namespace weft {

Result<Vec<EntryPoint>> list_entry_points(Context &context, std::span<const uint32_t> words) {
  return attempt([&] {
    Vec<EntryPoint> entries(context);
    for (const spirv::EntryDeclaration &declaration : spirv::read_entry_points(context, words))
      entries.push_back(declaration.entry);
    return entries;
  });
}

} // namespace weft
