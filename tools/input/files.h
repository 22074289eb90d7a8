// Reads files, and writes them so that a failure leaves an earlier file whole. The path "-" is
// standard input or standard output.
#pragma once

#include "tools/input/paths.h"
#include "tools/system/system.h"

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace weft::tools {

// A file is missing or cannot be read, so nothing is known of the shader in it.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads a file piece by piece. Throws Unreadable, without the path.
class ByteStream {
public:
  explicit ByteStream(const std::string &path);
  ByteStream(ByteStream &&other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ByteStream &operator=(ByteStream &&) = delete;
  ~ByteStream();

  // Appends `most` bytes, or fewer at the end. Returns whether there were any.
  bool read(std::string &bytes, size_t most);

private:
  friend class SeekableFile;

  int descriptor_;
};

// Reads any part of a file, from any thread. Throws Unreadable, without the path.
class SeekableFile {
public:
  explicit SeekableFile(std::string bytes) : bytes_(std::move(bytes)), size_(bytes_.size()) {}
  // `head` is what has been read of `stream`. A pipe is first copied to a temporary file.
  SeekableFile(std::string head, ByteStream stream);

  uint64_t size() const { return size_; }
  // Gives `count` bytes, or fewer at the end.
  std::string read(uint64_t offset, size_t count) const;

private:
  void copy_to_temporary_file(std::string piece);

  std::optional<ByteStream> stream_; // none if `bytes_` is the whole file
  std::string bytes_;
  uint64_t start_ = 0; // standard input may start in the middle of a file
  uint64_t size_ = 0;
};

// Why a file with a zero byte in its text is refused.
inline constexpr const char *not_text =
    "has zero bytes, so it is not text; save it as UTF-8, or as UTF-16 with a byte-order mark";

// Both throw std::runtime_error, naming the path. The second decodes as TextDecoder does.
std::string read_file(const std::string &path);
std::string read_text_file(const std::string &path);

bool is_folder(const std::string &path);
bool is_link(const std::string &path);
// The regular file that a path or a descriptor leads to, if there is one.
std::optional<FileId> regular_file(const std::string &path);
std::optional<FileId> regular_file(int descriptor);
// Whatever has this name; a link is not followed.
std::optional<FileId> folder_entry(const std::string &path);

// A file that takes its place only in commit(). Devices and pipes are written directly. All calls
// throw std::runtime_error, naming the path.
class OutputFile {
public:
  // With `grows_in_place`, a file that does not exist yet can be read while it is written.
  explicit OutputFile(std::string path, bool grows_in_place = false);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  // Whether it is written directly, so that what is written cannot be taken back.
  bool is_stream() const { return destination_.empty(); }
  bool grows_in_place() const { return !is_stream() && unfinished_ == destination_; }

  void write(std::string_view bytes);
  void commit();

private:
  [[noreturn]] void fail() const; // with the cause in errno

  std::string path_;
  std::string destination_; // where links lead
  std::string unfinished_;  // what to remove unless it is committed
  int descriptor_ = -1;
};

void write_file(const std::string &path, std::string_view bytes);

} // namespace weft::tools
