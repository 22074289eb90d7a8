// glslang.exe for the tests under Wine. It runs the build machine's glslang in a folder that has a
// link for each drive, where a path such as Z:/tmp/a.frag leads to the same file as it does in
// Wine.
#include "tests/platforms/build_machine.h"

#include <string>
#include <vector>

int main(int argc, char **argv) {
  std::string shell[] = {"/bin/sh", "-c",
                         R"(cd "$WINEPREFIX/drives" && exec glslangValidator "$@" 2>&1)"};
  std::vector<char *> command = {shell[0].data(), shell[1].data(), shell[2].data()};
  command.insert(command.end(), argv, argv + argc + 1); // with the null pointer at the end
  return weft::test::run_on_build_machine(command.data()) ? 0 : 1;
}
