// weft manual: writes the manual page from the description of the commands.
#include "tools/commands/commands.h"
#include "tools/input/files.h"

#include <fmt/core.h>

namespace weft::tools {
namespace {

constexpr const char *opening = R"(.TH WEFT 1 "" "weft {}" "User Commands"
.SH NAME
weft \- {}
.SH SYNOPSIS
.B weft
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
An input is SPIR-V (a binary, assembly or a list of words), GLSL, an Amber script, a dEQP log, or
Weft IR (text or binary). They are told apart by content. The path \- is standard input or output.
.SH COMMANDS
)";

constexpr const char *closing = R"(.SH EXIT STATUS
.TP
.B 0
Success.
.TP
.B 1
An input was refused, a check failed, or an output could not be written.
.TP
.B 2
Wrong usage.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off, also on a terminal.
.TP
.B PATH
Where glslang is looked for, to compile GLSL.
.SH SEE ALSO
.BR spirv\-val (1),
.BR glslang (1)
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&"; // so that no line starts with a request
  for (const char c : text)
    escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped;
}

std::string section(const Command &command) {
  std::string text = fmt::format(".SS weft {}\n{}.\n", command.name, roff(command.summary));
  for (const Option &option : command.options) {
    text += fmt::format(".TP\n\\fB{}\\fR", roff(option.names));
    if (!option.is_positional() && !option.value.empty())
      text += fmt::format(" \\fI{}\\fR", roff(option.value));
    text += fmt::format("{}\n{}.\n", option.repeats ? "..." : "", roff(option.help));
  }
  for (const Example &example : command.examples)
    text += fmt::format(".PP\n{}:\n.RS\n.EX\n{}\n.EE\n.RE\n", roff(example.purpose),
                        roff(example.line));
  return text;
}

} // namespace

Command manual_command(const std::vector<Command> &commands) {
  Command command{"manual", "Print the manual page", {{"Read it", "weft manual | man -l -"}}};
  command.run = [&commands] {
    std::string page = fmt::format(opening, WEFT_VERSION, roff(program_summary));
    for (const Command &described : commands)
      page += section(described);
    write_file("-", page + closing);
    return exit_ok;
  };
  return command;
}

} // namespace weft::tools
