// The commands, one to a file. main.cpp lists them.
#pragma once

#include "tools/cli/command.h"

namespace weft::tools {

Command translate_command();
Command check_command();
Command run_command();
Command verify_command();
Command compare_command();
Command passes_command();
Command targets_command();
// These two describe `commands`, themselves included.
Command manual_command(const std::vector<Command> &commands);
Command completion_command(const std::vector<Command> &commands);

} // namespace weft::tools
