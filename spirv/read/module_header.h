// The part of a module that can be read without an entry point: its header, its capabilities and
// its list of entry points.
#pragma once

#include <weft/spirv.h>

namespace weft::spirv {

inline constexpr uint32_t header_words = 5;

constexpr uint32_t id_bound(std::span<const uint32_t> words) { return words[3]; }
constexpr uint32_t opcode_of(uint32_t first_word) { return first_word & 0xffff; }

// The length of the instruction at `at`, checked against the module's end.
[[noreturn, gnu::cold]] void refuse_length(uint32_t length);
inline uint32_t length_at(std::span<const uint32_t> words, uint32_t at) {
  const uint32_t length = words[at] >> 16;
  if (length - 1 >= words.size() - at) [[unlikely]]
    refuse_length(length);
  return length;
}

// The literal string that starts these words.
std::string_view string_in(std::span<const uint32_t> words);
// The same, but without a terminator it is cut at the end of the words.
std::string_view leading_string(std::span<const uint32_t> words);

// Adds the word offset and the opcode to an error that has none.
void attach_location(Error &error, std::span<const uint32_t> words, uint32_t at);

// If the module is truncated, makes that the cause of a `malformed` error.
[[gnu::cold]] void diagnose_truncation(Context &context, Error &error,
                                       std::span<const uint32_t> words);

struct EntryDeclaration {
  EntryPoint entry;
  uint32_t function_id;
  uint32_t at; // the word offset of its OpEntryPoint or OpGraphEntryPointARM
};

// Also checks the header and the declared capabilities.
Vec<EntryDeclaration> read_entry_points(Context &context, std::span<const uint32_t> words);
EntryDeclaration choose_entry_point(std::span<const EntryDeclaration> entries,
                                    const ReadOptions &options);

bool is_supported_capability(uint32_t capability);
// Refuses one that is not. If the grammar lacks it too, the error names the module's new
// extensions.
void check_capability(std::span<const uint32_t> words, uint32_t capability);
// Refuses a module that declares, or plainly uses, a capability that `device` does not imply.
void check_device_capabilities(Context &context, std::span<const uint32_t> words,
                               std::span<const uint32_t> device);

} // namespace weft::spirv
