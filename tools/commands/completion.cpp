// weft completion: writes a shell's completions from the description of the commands.
#include "tools/commands/commands.h"
#include "tools/input/files.h"
#include "tools/input/text.h"

#include <fmt/format.h>

#include <memory>

namespace weft::tools {
namespace {

using Commands = std::vector<Command>;

bool takes_path(const Option &option) {
  return contains(option.value, "FILE") || contains(option.value, "DIR");
}

std::string words_of(const Option &option) { return fmt::to_string(fmt::join(option.words, " ")); }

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

std::string bash_case(const Command &command) {
  std::string flags = "--help";
  std::string values;
  std::string positional;
  for (const Option &option : command.options) {
    const std::string offer =
        fmt::format("words='{}' paths={:d}", words_of(option), takes_path(option));
    if (option.is_positional()) {
      positional = offer;
      continue;
    }
    const std::vector<std::string_view> names = split(option.names, ",");
    flags += fmt::format(" {}", fmt::join(names, " "));
    if (!option.value.empty())
      values += fmt::format("    {}) {} ;;\n", fmt::join(names, "|"), offer);
  }
  return fmt::format("  {})\n    flags='{}'\n    case $3 in\n{}    *) {} ;;\n    esac ;;\n",
                     command.name, flags, values, positional);
}

std::string bash(const Commands &commands) {
  std::string names;
  std::string cases;
  for (const Command &command : commands) {
    names += command.name + " ";
    cases += bash_case(command);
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

std::string zsh_arguments(const Option &option) {
  std::string action = takes_path(option) ? "_files" : " ";
  if (!option.words.empty())
    action = takes_path(option) ? fmt::format("{{compadd {}; _files}}", words_of(option))
                                : fmt::format("({})", words_of(option));
  const std::string value = option.value.empty() ? "" : ":" + option.value + ":" + action;
  const char *const repeats = option.repeats ? "*" : "";
  if (option.is_positional())
    return " \\\n    " + quote(repeats + value);
  std::string text;
  for (const std::string_view name : split(option.names, ","))
    text += " \\\n    " +
            quote(fmt::format("{}{}[{}]{}", repeats, name, escape(option.help, "[]"), value));
  return text;
}

std::string zsh(const Commands &commands) {
  std::string names;
  std::string cases;
  for (const Command &command : commands) {
    names += "    " + quote(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments --help";
    for (const Option &option : command.options)
      cases += zsh_arguments(option);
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

std::string fish_arguments(const Option &option) {
  std::string text;
  if (!option.is_positional()) {
    for (const std::string_view name : split(option.names, ","))
      text += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2))
                                     : fmt::format(" -s {}", name.substr(1));
    text += option.value.empty() ? "" : " -r";
  }
  if (!option.words.empty())
    text += " -a " + quote(words_of(option));
  return text + (takes_path(option) ? " -F" : " -f") + " -d " + quote(option.help);
}

std::string fish(const Commands &commands) {
  std::string text;
  for (const Command &command : commands) {
    text += fmt::format("complete -c weft -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
                        quote(command.summary));
    for (const Option &option : command.options)
      text += fmt::format("complete -c weft -n '__fish_seen_subcommand_from {}'{}\n", command.name,
                          fish_arguments(option));
  }
  return text;
}

} // namespace

Command completion_command(const Commands &commands) {
  const auto shell = std::make_shared<std::string>();
  Command command{"completion",
                  "Print completions for a shell",
                  {{"Complete in this bash session", "source <(weft completion bash)"}}};
  command.add(choice("SHELL", "SHELL", "The shell", {"bash", "zsh", "fish"}, store(*shell)));
  command.options.back().required = true;
  command.run = [shell, &commands] {
    write_file("-", (*shell == "bash" ? bash : *shell == "zsh" ? zsh : fish)(commands));
    return exit_ok;
  };
  return command;
}

} // namespace weft::tools
