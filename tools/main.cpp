// The weft command: its list of commands, and how each failure becomes an exit status.
#include "tools/cli/terminal.h"
#include "tools/commands/commands.h"

#include <weft/error.h>

#include <csignal>

using namespace weft::tools;

namespace {

int run(int argc, const char *const *argv) {
  std::vector<Command> commands = {
      translate_command(), check_command(),  run_command(),     verify_command(),
      compare_command(),   passes_command(), targets_command(),
  };
  commands.push_back(manual_command(commands));
  commands.push_back(completion_command(commands));
  return run_command_line(commands, argc, argv);
}

} // namespace

int main(int argc, char **argv) {
  // A closed pipe and a file size limit then fail the write, which gives a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run(argc, argv);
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
