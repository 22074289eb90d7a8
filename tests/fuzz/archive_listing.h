// A text form of a Fossilize archive, in which a mutation does not have to keep sizes right.
//
// Each entry is a line that starts with '@', a digit for its tag and one for its hash. What
// follows, up to the next such line, is its payload.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace weft::fuzz {

// No entry gets a checksum, except that with `compress` those of an odd tag do.
std::string archive_from_listing(std::string_view listing, bool compress);
// The entry of a module, as varints.
std::string module_listing(char hash, std::span<const uint32_t> words);

} // namespace weft::fuzz
