// Words for a name that is not among those known.
#pragma once

#include <weft/enums.h>

#include <span>
#include <string>

namespace weft {

// `unknown rule "projekt"; did you mean "project"?`, or with nothing near, a list of them all.
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known);
std::string unknown_name(std::string_view what, std::string_view name, NameList known);

} // namespace weft
