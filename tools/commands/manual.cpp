// weft manual: writes the manual page from the commands' CLI11 declarations.
#include "tools/commands/commands.h"
#include "tools/input/files.h"

#include <fmt/format.h>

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

std::string section(const CLI::App &command) {
  std::string page =
      fmt::format(".SS weft {}\n{}.\n", command.get_name(), roff(command.get_description()));
  for (const CLI::Option *option : command.get_options()) {
    const OptionText text(*option);
    page += fmt::format(".TP\n\\fB{}\\fR", roff(option->get_name(false, true)));
    if (!option->get_positional() && !text.value.empty())
      page += fmt::format(" \\fI{}\\fR", roff(text.value));
    page += fmt::format("{}\n{}.\n", text.repeats ? "..." : "", roff(text.help));
  }
  return page + fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.get_footer()));
}

} // namespace

void declare_manual(CLI::App &command) {
  command.description("Print the manual page");
  command.footer(R"(Examples:
  # Read it
  weft manual | man -l -)");
  command.callback([app = command.get_parent()] {
    std::string page = fmt::format(opening, WEFT_VERSION, roff(app->get_description()));
    for (const CLI::App *described : app->get_subcommands({}))
      page += section(*described);
    write_file("-", page + closing);
  });
}

} // namespace weft::tools
