// What the command needs of the operating system, where POSIX and Windows differ. posix.cpp and
// windows.cpp each define all of it. Paths and arguments are UTF-8 on Windows.
#pragma once

#include <compare>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft::tools {

// Makes the standard streams carry bytes unchanged, and a write that fails return an error.
void prepare_process();
// The first request to stop, such as Ctrl-C, calls `handler` with its signal. A second one ends the
// program. A signal that the program was started to ignore stays ignored.
void catch_interruptions(void (*handler)(int));
// Whether the stream goes to a terminal that takes ANSI escape sequences.
bool goes_to_terminal(std::FILE *stream);

// These three return a descriptor, or -1 with the cause in errno. A child process does not inherit
// it. `flags` are those of open().
int open_file(const std::string &path, int flags);
int duplicate(int descriptor);
int open_temporary_file(); // for reading and writing; it is gone once it is closed

// As pread(), so several threads may call it at once.
int64_t read_at(int descriptor, std::span<char> bytes, uint64_t offset);

// Equal for all names of one file.
struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;
  auto operator<=>(const FileId &) const = default;
};

enum class FileType : uint8_t { regular, folder, link, other };

struct FileStatus {
  std::optional<FileId> id; // none for a device or a pipe on Windows
  FileType type = FileType::other;
};

enum class Links : uint8_t { followed, not_followed };

// Both give nothing if there is no such file.
std::optional<FileStatus> file_status(const std::string &path, Links links = Links::followed);
std::optional<FileStatus> file_status(int descriptor);

// Returns the path of a new, empty folder of the user's own. Throws std::system_error.
std::string make_temporary_folder();

// Runs `program` from PATH, with no input and with all its output going to the file `log`. Returns
// its exit status, or nothing if there is no such program. Fails as unsupported if it cannot be
// started, crashes, or works for more than `seconds`.
std::optional<int> run_program(const std::string &program, std::vector<std::string> arguments,
                               const std::string &log, uint32_t seconds);

} // namespace weft::tools
