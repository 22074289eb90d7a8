// Weft's passes as a table, made from weft/passes.def.
#pragma once

#include <weft/passes.h>
#include <weft/pipeline.h>

#include <bitset>

namespace weft {

enum class PassId : uint8_t {
#define WEFT_PASS(name, ...) name,
#include <weft/passes.def>
};

inline constexpr Pass pass_table[] = {
#define WEFT_PASS(name, when, needs, clean_up, summary)                                            \
  {#name, summary, pass::name, needs, clean_up, false},
#define WEFT_OPTIONAL_PASS(name, when, needs, clean_up, summary, ...)                              \
  {#name, summary, pass::name, needs, clean_up, true, nullptr, {__VA_ARGS__}},
#include <weft/passes.def>
};
inline constexpr size_t pass_count = std::size(pass_table);

constexpr size_t index_of(PassId id) { return static_cast<size_t>(id); }
constexpr const Pass &pass_of(PassId id) { return pass_table[index_of(id)]; }

// These throw Error for a name that is not known.
PassId pass_named(std::string_view name);
// `names` is "a,b,c", or empty.
Vec<PassId> passes_named(Context &context, std::string_view names);

using PassSet = std::bitset<pass_count>;

// The optional passes that the standard pipeline runs under these options. Throws Error.
PassSet enabled_passes(const PipelineOptions &options);

} // namespace weft
