// The command's exit statuses.
#pragma once

#include <stdexcept>

namespace weft::tools {

inline constexpr int exit_ok = 0;
inline constexpr int exit_failed = 1; // an input was refused or a check failed
inline constexpr int exit_usage = 2;

// Ends the command with exit_usage. Any other exception, and an Error, ends it with exit_failed.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace weft::tools
