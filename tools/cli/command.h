// A command described as data. The parser, --help, the manual page and the shell completions all
// come from this one description.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace weft::tools {

inline constexpr int exit_ok = 0;
inline constexpr int exit_failed = 1; // an input was refused or a check failed
inline constexpr int exit_usage = 2;

// Ends the command with exit_usage. Any other exception, and an Error, ends it with exit_failed.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Takes an option's value, or throws UsageError.
using Setter = std::function<void(const std::string &)>;

struct Option {
  std::string names; // "--target" or "-o,--output"; a word in capitals for a positional argument
  std::string value; // its placeholder, empty for a flag; one with FILE or DIR completes as a path
  std::string help;
  Setter set;
  std::vector<std::string> words = {}; // what a shell offers
  bool repeats = false;
  bool required = false;

  bool is_positional() const { return !names.starts_with('-'); }
};

struct Example {
  std::string purpose;
  std::string line;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Example> examples = {};
  std::vector<Option> options = {};
  std::function<int()> run = {}; // called once the options are set; gives the exit status

  void add(Option option) { options.push_back(std::move(option)); }
};

Setter store(bool &flag);
Setter store(std::string &text);
Setter store(std::vector<std::string> &list);
Setter store(uint32_t &number);
Setter store(uint64_t &number);

// An option whose value is one of `words`.
Option choice(std::string names, std::string value, std::string help,
              std::vector<std::string> words, Setter set);

// Decimal, or hexadecimal after 0x. Throws UsageError.
uint64_t parse_number(std::string_view text, uint64_t largest = UINT32_MAX);

// Parses the command line and runs the command that it names.
int run_command_line(std::span<const Command> commands, int argc, const char *const *argv);

inline constexpr const char *program_summary =
    "Reads SPIR-V into an SSA IR, lowers it for a GPU, and checks the result";

} // namespace weft::tools
