// The commands, one to a file. Each function declares a subcommand's options, its examples (as the
// footer) and the callback that runs it. A callback throws CLI::RuntimeError to fail without a
// message.
//
// CLI11 is slow to compile, so only main.cpp and this folder include it, and they are one unit.
#pragma once

#include "tools/cli/exit_status.h"

#include <CLI/CLI.hpp>

namespace weft::tools {

void declare_translate(CLI::App &command);
void declare_check(CLI::App &command);
void declare_reflect(CLI::App &command);
void declare_run(CLI::App &command);
void declare_verify(CLI::App &command);
void declare_compare(CLI::App &command);
void declare_passes(CLI::App &command);
void declare_targets(CLI::App &command);
void declare_manual(CLI::App &command);
void declare_completion(CLI::App &command);

// Decimal, or hexadecimal after 0x. Throws CLI::ValidationError. CLI11's own conversion would take
// "010" for octal, and "-1" for the largest number.
uint64_t parse_number(std::string_view text, uint64_t largest = UINT32_MAX);
// Accepts any value, and gives `words` to the shell completions. CLI::IsMember's words go there
// too.
CLI::Validator suggest(const std::vector<std::string> &words);

// What --help, the manual page and the completions show of an option.
struct OptionText {
  explicit OptionText(const CLI::Option &option);

  std::string value; // its placeholder, empty for a flag; one with FILE or DIR completes as a path
  std::string words; // the values that a shell offers, separated by spaces
  std::string help;  // with the values, if it takes no others
  bool repeats;
};

} // namespace weft::tools
