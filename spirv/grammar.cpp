// The table of enumerants, generated from the grammar at build time.
#include "spirv/grammar.h"

#include <algorithm>

namespace weft::spirv {

namespace {

constexpr Enumerant table[] = {
#define WEFT_ENUMERANT(group, value, name, version, extensions, count, ...)                        \
  {Group::group, value, name, version, extensions, count, {__VA_ARGS__}},
#include "spirv/grammar.inc"
#undef WEFT_ENUMERANT
};

} // namespace

std::span<const Enumerant> enumerants(Group group) {
  const auto found = std::ranges::equal_range(table, group, {}, &Enumerant::group);
  return {found.begin(), found.end()};
}

const Enumerant *find_enumerant(Group group, uint32_t value) {
  const auto key = [](const Enumerant &row) { return std::pair(row.group, row.value); };
  const std::pair wanted(group, value);
  const Enumerant *const found = std::ranges::lower_bound(table, wanted, {}, key);
  return found != std::end(table) && key(*found) == wanted ? found : nullptr;
}

std::string enumerant_name(Group group, uint32_t value) {
  const Enumerant *const found = find_enumerant(group, value);
  return found != nullptr ? found->name : std::to_string(value);
}

} // namespace weft::spirv
