// Reads files, and writes them so that a failure leaves an earlier file whole. The path "-" is
// standard input or standard output.
#pragma once

#include "tools/input/encoding.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::tools {

// Bytes from a file or from memory. Throws Error when the file cannot be read.
class ByteStream {
public:
  static ByteStream from_file(const std::string &path);
  static ByteStream from_memory(std::string bytes);
  ByteStream(ByteStream &&other) noexcept;
  ByteStream &operator=(ByteStream &&) = delete;
  ~ByteStream();

  // Appends `most` bytes, or fewer at the end. Returns whether there were any.
  bool read(std::string &bytes, size_t most);

private:
  ByteStream() = default;

  int descriptor_ = -1;
  std::string memory_;
  size_t offset_ = 0;
};

// Both throw std::runtime_error, naming the path. The second decodes as TextDecoder does.
std::string read_file(const std::string &path);
std::string read_text_file(const std::string &path);

// Without "./", doubled slashes and the like.
std::string normal_path(const std::string &path);

// A file that takes its place only in commit(). Devices and pipes are written directly. All calls
// throw std::runtime_error, naming the path.
class OutputFile {
public:
  // With `grows_in_place`, a file that does not exist yet can be read while it is written.
  explicit OutputFile(std::string path, bool grows_in_place = false);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string destination_; // where links lead
  std::string unfinished_;  // what to remove unless it is committed
  int descriptor_ = -1;
};

void write_file(const std::string &path, std::string_view bytes);

} // namespace weft::tools
