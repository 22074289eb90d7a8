// The weft command: its list of commands, and how each failure becomes an exit status.
#include "support/suggest.h"
#include "tools/cli/terminal.h"
#include "tools/commands/commands.h"
#include "tools/input/files.h"
#include "tools/system/system.h"

#include <weft/error.h>

namespace weft::tools {
namespace {

// Wraps an option's help at the width of a plain terminal.
class HelpFormatter : public CLI::Formatter {
public:
  static constexpr size_t help_column = 28;
  static constexpr size_t line_width = 80;

  HelpFormatter() {
    column_width(help_column);
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option *option) const override {
    const std::string value = OptionText(*option).value;
    return value.empty() || option->get_positional() ? "" : " " + value;
  }

  std::string make_option_desc(const CLI::Option *option) const override {
    std::istringstream words(OptionText(*option).help);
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

constexpr std::pair<std::string_view, void (*)(CLI::App &)> commands[] = {
    {"translate", declare_translate}, {"check", declare_check},
    {"reflect", declare_reflect},     {"run", declare_run},
    {"verify", declare_verify},       {"compare", declare_compare},
    {"passes", declare_passes},       {"targets", declare_targets},
    {"manual", declare_manual},       {"completion", declare_completion},
};

int run_command_line(int argc, const char *const *argv) {
  CLI::App app("Reads SPIR-V into an SSA IR, lowers it for a GPU, and checks the result", "weft");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false); // "/shaders/a.spv" is a path there too
  app.option_defaults()->take_last();
  app.footer("Run 'weft COMMAND --help' for its options and examples.");
  std::vector<std::string_view> names;
  for (const auto &[name, declare] : commands) {
    declare(*app.add_subcommand(std::string(name))->group("Commands"));
    names.push_back(name);
  }
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (!first.empty() && !first.starts_with('-') && std::ranges::count(names, first) == 0)
    throw UsageError(unknown_name("command", first, names));

  try {
    app.parse(argc, argv); // which runs the command
  } catch (const CLI::Success &request) {
    std::ostringstream text;
    app.exit(request, text, text);
    write_file("-", text.str());
    return exit_ok;
  } catch (const CLI::RuntimeError &) {
    return exit_failed; // the command has said why
  } catch (const CLI::ParseError &error) {
    throw UsageError(error.what());
  }
  if (!app.get_subcommands().empty())
    return exit_ok;
  std::cerr << app.help();
  return exit_usage;
}

} // namespace
} // namespace weft::tools

int main(int argc, char **argv) {
  using namespace weft::tools;
  prepare_process();
  try {
    return run_command_line(argc, argv);
  } catch (const UsageError &error) {
    print_error(error.what());
    std::fputs("Run with --help for more information.\n", stderr);
    return exit_usage;
  } catch (const weft::Error &error) {
    print_error(error.message());
  } catch (const std::bad_alloc &) {
    print_error("out of memory");
  } catch (const std::exception &error) {
    print_error(error.what());
  }
  return exit_failed;
}
