// Lets a program under QEMU or Wine run one of the build machine's programs.
#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace weft::test {

// Returns whether it succeeded.
inline bool run_on_build_machine(char *const *argv) {
#ifdef _WIN32
  // CreateProcess() under Wine can start a Linux program, but only this call can wait for one.
  const FARPROC found = GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
  const auto spawn =
      reinterpret_cast<LONG(WINAPI *)(char *const *, int)>(reinterpret_cast<void (*)()>(found));
  return spawn != nullptr && spawn(argv, TRUE) == 0;
#else
  pid_t child = 0;
  int status = 1;
  return posix_spawn(&child, argv[0], nullptr, nullptr, argv, environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
#endif
}

} // namespace weft::test
