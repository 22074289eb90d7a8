// Hands the description of the commands to CLI11. No other file includes CLI11, which is slow to
// compile.
#include "support/suggest.h"
#include "tools/cli/command.h"
#include "tools/input/files.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace weft::tools {
namespace {

// Wraps an option's help at the width of a plain terminal.
class Formatter : public CLI::Formatter {
public:
  static constexpr size_t help_column = 28;
  static constexpr size_t line_width = 80;

  Formatter() {
    column_width(help_column);
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option *option) const override {
    if (option->get_type_name().empty() || option->get_positional())
      return {};
    return " " + option->get_type_name();
  }

  std::string make_option_desc(const CLI::Option *option) const override {
    std::istringstream words(option->get_description());
    std::string text;
    size_t column = help_column;
    for (std::string word; words >> word; column += word.size() + 1) {
      const bool wraps = column + word.size() > line_width;
      if (!text.empty())
        text += wraps ? '\n' : ' ';
      if (wraps)
        column = help_column;
      text += word;
    }
    return text;
  }
};

void set(const Option &option, const std::string &value) {
  try {
    option.set(value);
  } catch (const UsageError &error) {
    throw UsageError(option.names + ": " + error.what());
  }
}

void declare(CLI::App &app, const Option &option) {
  if (option.value.empty()) {
    app.add_flag_callback(option.names, [&option] { set(option, {}); }, option.help);
    return;
  }
  const auto set_each = [&option](const CLI::results_t &values) {
    for (const std::string &value : values)
      set(option, value);
    return true;
  };
  CLI::Option *declared = app.add_option(option.names, set_each, option.help);
  declared->type_name(option.value)->required(option.required);
  if (option.repeats && option.is_positional())
    declared->expected(1, -1)->allow_extra_args();
  else if (option.repeats)
    declared->take_all();
  else if (!option.is_positional())
    declared->take_last();
}

void check_command_name(std::span<const Command> commands, std::string_view word) {
  std::vector<std::string_view> names;
  for (const Command &command : commands)
    names.emplace_back(command.name);
  if (!word.empty() && !word.starts_with('-') && std::ranges::count(names, word) == 0)
    throw UsageError(unknown_name("command", word, names));
}

std::string examples_of(const Command &command) {
  std::string text = "Examples:";
  for (const Example &example : command.examples)
    text += "\n  # " + example.purpose + "\n  " + example.line;
  return text;
}

} // namespace

int run_command_line(std::span<const Command> commands, int argc, const char *const *argv) {
  CLI::App app(program_summary, "weft");
  app.formatter(std::make_shared<Formatter>());
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Run 'weft COMMAND --help' for its options and examples.");
  for (const Command &command : commands) {
    CLI::App *sub = app.add_subcommand(command.name, command.summary);
    sub->group("Commands")->footer(examples_of(command));
    for (const Option &option : command.options)
      declare(*sub, option);
  }

  check_command_name(commands, argc > 1 ? argv[1] : "");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    std::ostringstream text;
    app.exit(request, text, text);
    write_file("-", text.str());
    return exit_ok;
  } catch (const CLI::ParseError &error) {
    throw UsageError(error.what());
  }

  for (const Command &command : commands)
    if (app.got_subcommand(command.name))
      return command.run();
  std::cerr << app.help();
  return exit_usage;
}

} // namespace weft::tools
