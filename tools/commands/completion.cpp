// weft completion: writes a shell's completions from the commands' CLI11 declarations.
#include "tools/commands/commands.h"
#include "tools/input/files.h"
#include "tools/input/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weft::tools {
namespace {

using Commands = std::vector<CLI::App *>;

bool takes_path(const OptionText &text) {
  return contains(text.value, "FILE") || contains(text.value, "DIR");
}

std::vector<std::string> flags_of(const CLI::Option &option) {
  std::vector<std::string> flags;
  for (const std::string &name : option.get_snames())
    flags.push_back("-" + name);
  for (const std::string &name : option.get_lnames())
    flags.push_back("--" + name);
  return flags;
}

// `text` with a backslash before each of `special`.
std::string escape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos)
      escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string quote(std::string_view text) { return '"' + escape(text, "\"$\\") + '"'; }

std::string bash_case(const CLI::App &command) {
  std::string flags;
  std::string values;
  std::string positional;
  for (const CLI::Option *option : command.get_options()) {
    const OptionText text(*option);
    const std::string offer = fmt::format("words='{}' paths={:d}", text.words, takes_path(text));
    flags += fmt::format(" {}", fmt::join(flags_of(*option), " "));
    if (option->get_positional())
      positional = offer;
    else if (!text.value.empty())
      values += fmt::format("    {}) {} ;;\n", fmt::join(flags_of(*option), "|"), offer);
  }
  return fmt::format("  {})\n    flags='{}'\n    case $3 in\n{}    *) {} ;;\n    esac ;;\n",
                     command.get_name(), trim(flags), values, positional);
}

std::string bash(const Commands &commands) {
  std::string names;
  std::string cases;
  for (const CLI::App *command : commands) {
    names += command->get_name() + " ";
    cases += bash_case(*command);
  }
  return fmt::format(R"(_weft() {{
  local flags='--help --version' words= paths=0 command=
  if ((COMP_CWORD == 1)); then words='{}'; else command=${{COMP_WORDS[1]}}; fi
  case $command in
{}  esac
  if [[ $2 == -* ]]; then words=$flags paths=0; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2"; ((paths)) && compgen -f -- "$2")
}}
complete -o filenames -F _weft weft
)",
                     names, cases);
}

std::string zsh_arguments(const CLI::Option &option) {
  const OptionText text(option);
  std::string action = takes_path(text) ? "_files" : " ";
  if (!text.words.empty())
    action = takes_path(text) ? "{compadd " + text.words + "; _files}" : "(" + text.words + ")";
  const std::string value = text.value.empty() ? "" : ":" + text.value + ":" + action;
  const char *const repeats = text.repeats ? "*" : "";
  std::string lines = option.get_positional() ? " \\\n    " + quote(repeats + value) : "";
  for (const std::string &flag : flags_of(option))
    lines += " \\\n    " + quote(repeats + flag + "[" + escape(text.help, "[]") + "]" + value);
  return lines;
}

std::string zsh(const Commands &commands) {
  std::string names;
  std::string cases;
  for (const CLI::App *command : commands) {
    names += "    " + quote(command->get_name() + ":" + command->get_description()) + "\n";
    cases += "  " + command->get_name() + ") _arguments";
    for (const CLI::Option *option : command->get_options())
      cases += zsh_arguments(*option);
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef weft
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
else
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
fi
)",
                     names, cases);
}

std::string fish_arguments(const CLI::Option &option) {
  const OptionText text(option);
  std::string line;
  for (const std::string &name : option.get_snames())
    line += " -s " + name;
  for (const std::string &name : option.get_lnames())
    line += " -l " + name;
  if (!option.get_positional() && !text.value.empty())
    line += " -r";
  if (!text.words.empty())
    line += " -a " + quote(text.words);
  return line + (takes_path(text) ? " -F" : " -f") + " -d " + quote(text.help);
}

std::string fish(const Commands &commands) {
  std::string text;
  for (const CLI::App *command : commands) {
    text += fmt::format("complete -c weft -n __fish_use_subcommand -f -a {} -d {}\n",
                        command->get_name(), quote(command->get_description()));
    for (const CLI::Option *option : command->get_options())
      text += fmt::format("complete -c weft -n '__fish_seen_subcommand_from {}'{}\n",
                          command->get_name(), fish_arguments(*option));
  }
  return text;
}

} // namespace

void declare_completion(CLI::App &command) {
  command.description("Print completions for a shell");
  command.footer(R"text(Examples:
  # Complete in this bash session
  source <(weft completion bash))text");
  CLI::Option *const option = command.add_option("SHELL", "The shell")->type_name("SHELL");
  option->check(CLI::IsMember({"bash", "zsh", "fish"}))->required();
  command.callback([option, app = command.get_parent()] {
    const std::string &shell = option->results().back();
    write_file("-", (shell == "bash"  ? bash
                     : shell == "zsh" ? zsh
                                      : fish)(app->get_subcommands({})));
  });
}

} // namespace weft::tools
