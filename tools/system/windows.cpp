// The operating system's services on Windows. weft.manifest makes the narrow calls take UTF-8.
#include "tools/system/system.h"

#include "support/fail.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <io.h>
#include <memory>
#include <mutex>
#include <sys/stat.h>
#include <system_error>
#include <windows.h>

// The shell does not expand *.spv, so this asks MinGW's start-up code to.
int _dowildcard = -1;

namespace weft::tools {
namespace {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

Handle owned(HANDLE handle) {
  return {handle != INVALID_HANDLE_VALUE ? handle : nullptr, CloseHandle};
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

FileStatus status_of(HANDLE handle) {
  BY_HANDLE_FILE_INFORMATION file = {};
  if (GetFileType(handle) != FILE_TYPE_DISK || GetFileInformationByHandle(handle, &file) == 0)
    return {};
  return {
      FileId{file.dwVolumeSerialNumber, uint64_t{file.nFileIndexHigh} << 32 | file.nFileIndexLow},
      (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileType::folder
                                                              : FileType::regular};
}

// Whether it is a symbolic link or a junction. Other reparse points, such as the files of a folder
// that is kept in the cloud, stand for themselves.
bool names_another_file(const std::string &path) {
  if ((GetFileAttributesA(path.c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) == 0)
    return false;
  WIN32_FIND_DATAA entry = {};
  FindClose(FindFirstFileA(path.c_str(), &entry));
  const DWORD tag = entry.dwReserved0; // Wine leaves it zero
  return tag == 0 || IsReparseTagNameSurrogate(tag);
}

// Each call gives another name. A process that had the same id may have left a file of that name.
std::string temporary_name() {
  static std::atomic<uint64_t> serial = 0;
  const std::string name = join({"weft-", uint64_t{GetCurrentProcessId()}, "-", ++serial});
  return (std::filesystem::temp_directory_path() / name).string();
}

// A program splits its own command line. Backslashes are special there only before a quote.
std::string quote_argument(std::string_view argument) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"')
      text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

// CreateProcess() would also look in the working folder, which may hold anybody's files.
std::optional<std::string> find_on_path(const std::string &program) {
  const char *const folders = std::getenv("PATH");
  std::string path(32768, '\0');
  if (folders == nullptr || *folders == 0)
    return std::nullopt;
  path.resize(SearchPathA(folders, program.c_str(), ".exe", static_cast<DWORD>(path.size()),
                          path.data(), nullptr));
  return path.empty() ? std::nullopt : std::optional(path);
}

// Returns null on failure, with the cause in `failure`.
Handle start(const std::string &path, std::string command_line, const std::string &log,
             DWORD &failure) {
  // A child inherits every handle that allows it, so only one child's may be open at a time.
  static std::mutex starting;
  const std::lock_guard lock(starting);
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
  const Handle input =
      owned(CreateFileA("NUL", GENERIC_READ, share_all, &inherited, OPEN_EXISTING, 0, nullptr));
  const Handle output = owned(
      CreateFileA(log.c_str(), GENERIC_WRITE, share_all, &inherited, CREATE_ALWAYS, 0, nullptr));
  STARTUPINFOA streams = {};
  streams.cb = sizeof streams;
  streams.dwFlags = STARTF_USESTDHANDLES;
  streams.hStdInput = input.get();
  streams.hStdOutput = streams.hStdError = output.get();
  PROCESS_INFORMATION child = {};
  if (input && output &&
      CreateProcessA(path.c_str(), command_line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                     &streams, &child) != 0)
    CloseHandle(child.hThread);
  else
    failure = GetLastError();
  return owned(child.hProcess);
}

} // namespace

void prepare_process() {
  for (std::FILE *const stream : {stdin, stdout, stderr})
    _setmode(_fileno(stream), _O_BINARY);
  // The console outlives the program, so it gets its own code page back.
  static const UINT earlier = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8) != 0)
    std::atexit([] { SetConsoleOutputCP(earlier); });
}

// The C library resets a handler before it calls it.
void catch_interruptions(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGBREAK, SIGTERM})
    if (std::signal(signal, handler) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

bool goes_to_terminal(std::FILE *stream) {
  HANDLE console = handle_of(_fileno(stream));
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) != 0 &&
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

int open_file(const std::string &path, int flags) {
  const int descriptor =
      _open(path.c_str(), flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
  if (descriptor < 0 && errno == EACCES) { // which is also what a folder gives
    const bool is_folder = file_status(path).value_or(FileStatus{}).type == FileType::folder;
    errno = is_folder ? EISDIR : EACCES;
  }
  return descriptor;
}

int duplicate(int descriptor) {
  const int copy = _dup(descriptor);
  if (copy >= 0)
    SetHandleInformation(handle_of(copy), HANDLE_FLAG_INHERIT, 0);
  return copy;
}

int open_temporary_file() {
  for (;;) {
    const int descriptor = open_file(temporary_name(), _O_RDWR | _O_CREAT | _O_EXCL | _O_TEMPORARY);
    if (descriptor >= 0 || errno != EEXIST)
      return descriptor;
  }
}

int64_t read_at(int descriptor, std::span<char> bytes, uint64_t offset) {
  OVERLAPPED position = {};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  const auto most = static_cast<DWORD>(std::min<size_t>(bytes.size(), INT32_MAX));
  DWORD count = 0;
  if (ReadFile(handle_of(descriptor), bytes.data(), most, &count, &position) != 0 ||
      GetLastError() == ERROR_HANDLE_EOF)
    return count;
  errno = EIO;
  return -1;
}

std::optional<FileStatus> file_status(const std::string &path, Links links) {
  const DWORD flags = FILE_FLAG_BACKUP_SEMANTICS | // without it, a folder cannot be opened
                      (links == Links::followed ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
  const Handle file =
      owned(CreateFileA(path.c_str(), 0, share_all, nullptr, OPEN_EXISTING, flags, nullptr));
  if (!file)
    return std::nullopt;
  FileStatus status = status_of(file.get());
  if (links == Links::not_followed && status.id && names_another_file(path))
    status.type = FileType::link;
  return status;
}

std::optional<FileStatus> file_status(int descriptor) {
  HANDLE file = handle_of(descriptor);
  return file != INVALID_HANDLE_VALUE ? std::optional(status_of(file)) : std::nullopt;
}

std::string make_temporary_folder() {
  for (;;) {
    std::string path = temporary_name();
    if (CreateDirectoryA(path.c_str(), nullptr) != 0)
      return path;
    if (const DWORD failure = GetLastError(); failure != ERROR_ALREADY_EXISTS)
      throw std::system_error(static_cast<int>(failure), std::system_category(),
                              "cannot make the folder " + path);
  }
}

std::optional<int> run_program(const std::string &program, std::vector<std::string> arguments,
                               const std::string &log, uint32_t seconds) {
  const std::optional<std::string> path = find_on_path(program);
  if (!path)
    return std::nullopt;
  std::string command_line = quote_argument(*path);
  for (const std::string &argument : arguments)
    command_line += " " + quote_argument(argument);
  DWORD failure = 0;
  const Handle child = start(*path, std::move(command_line), log, failure);
  if (!child)
    unsupported("cannot run ", program, ": ",
                std::system_category().message(static_cast<int>(failure)));
  if (WaitForSingleObject(child.get(), 1000 * seconds) != WAIT_OBJECT_0) {
    TerminateProcess(child.get(), 1);
    WaitForSingleObject(child.get(), INFINITE);
    unsupported(program, " was ended after ", seconds, " seconds");
  }
  DWORD status = 0;
  GetExitCodeProcess(child.get(), &status);
  if (status >= 0xc0000000) // the codes of exceptions
    unsupported(program, " crashed");
  return static_cast<int>(status);
}

} // namespace weft::tools
