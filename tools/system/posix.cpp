// The operating system's services on Linux and other POSIX systems.
#include "tools/system/system.h"

#include "support/fail.h"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace weft::tools {
namespace {

FileStatus status_from(const struct stat &file) {
  return {FileId{file.st_dev, file.st_ino}, S_ISREG(file.st_mode)   ? FileType::regular
                                            : S_ISDIR(file.st_mode) ? FileType::folder
                                            : S_ISLNK(file.st_mode) ? FileType::link
                                                                    : FileType::other};
}

// A name in the folder for temporary files, for mkostemp() or mkdtemp() to complete.
std::string temporary_pattern() {
  const char *const folder = std::getenv("TMPDIR");
  return std::filesystem::path(folder != nullptr && *folder != 0 ? folder : "/tmp") / "weft-XXXXXX";
}

} // namespace

void prepare_process() {
  // A closed pipe and a file size limit would otherwise end the program without a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void catch_interruptions(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (struct sigaction before = {};
        sigaction(signal, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
}

bool goes_to_terminal(std::FILE *stream) { return isatty(fileno(stream)) != 0; }

int open_file(const std::string &path, int flags) {
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}

int duplicate(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 3); }

int open_temporary_file() {
  std::string path = temporary_pattern();
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0)
    unlink(path.c_str());
  return descriptor;
}

int64_t read_at(int descriptor, std::span<char> bytes, uint64_t offset) {
  return pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
}

std::optional<FileStatus> file_status(const std::string &path, Links links) {
  struct stat file = {};
  const int failed =
      links == Links::followed ? stat(path.c_str(), &file) : lstat(path.c_str(), &file);
  return failed == 0 ? std::optional(status_from(file)) : std::nullopt;
}

std::optional<FileStatus> file_status(int descriptor) {
  struct stat file = {};
  return fstat(descriptor, &file) == 0 ? std::optional(status_from(file)) : std::nullopt;
}

std::string make_temporary_folder() {
  std::string path = temporary_pattern();
  if (mkdtemp(path.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make the folder " + path);
  return path;
}

std::optional<int> run_program(const std::string &program, std::vector<std::string> arguments,
                               const std::string &log, [[maybe_unused]] uint32_t seconds) {
  arguments.insert(arguments.begin(), program);
  std::vector<char *> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string &argument : arguments)
    argv.push_back(argument.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == ENOENT || failure == EACCES) // also what a locked folder on PATH gives
    return std::nullopt;
  if (failure != 0)
    unsupported("cannot run ", program, ": ", std::generic_category().message(failure));
#ifdef __linux__
  const rlimit limit = {seconds, seconds};
  prlimit(child, RLIMIT_CPU, &limit, nullptr);
#endif
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status))
    unsupported(program, " was ended by signal ", WTERMSIG(status));
  return WEXITSTATUS(status);
}

} // namespace weft::tools
