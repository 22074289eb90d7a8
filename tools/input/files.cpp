// Reads and writes files through descriptors, which give the cause of each failure.
#include "tools/input/files.h"

#include "support/fail.h"
#include "tools/input/encoding.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <system_error>
#include <unistd.h>

namespace weft::tools {
namespace {

std::string last_failure() { return std::generic_category().message(errno); }

// On failure, errno has the cause.
bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t most = std::min<size_t>(bytes.size(), INT32_MAX); // the limit on Windows
    const ssize_t count = write(descriptor, bytes.data(), most);
    if (count >= 0)
      bytes.remove_prefix(static_cast<size_t>(count));
    else if (errno != EINTR)
      return false;
  }
  return true;
}

// The standard stream that is open on this file, as with /dev/stdout after a redirect, or -1.
int standard_stream_on(const FileStatus &file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    const std::optional<FileStatus> stream = file_status(descriptor);
    if (stream && stream->id && stream->id == file.id)
      return descriptor;
  }
  return -1;
}

std::optional<FileId> id_if_regular(const std::optional<FileStatus> &file) {
  return file && file->type == FileType::regular ? file->id : std::nullopt;
}

} // namespace

ByteStream::ByteStream(const std::string &path)
    : descriptor_(path == "-" ? duplicate(STDIN_FILENO) : open_file(path, O_RDONLY)) {
  if (descriptor_ < 0)
    throw Unreadable("cannot be read: " + last_failure());
}

ByteStream::~ByteStream() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

bool ByteStream::read(std::string &bytes, size_t most) {
  const size_t before = bytes.size();
  char piece[1 << 15];
  while (descriptor_ >= 0 && most > 0) {
    const ssize_t count = ::read(descriptor_, piece, std::min(most, sizeof piece));
    if (count > 0) {
      bytes.append(piece, static_cast<size_t>(count));
      most -= static_cast<size_t>(count);
    } else if (count == 0) {
      close(std::exchange(descriptor_, -1));
    } else if (errno != EINTR) {
      throw Unreadable("cannot be read: " + last_failure());
    }
  }
  return bytes.size() > before;
}

SeekableFile::SeekableFile(std::string head, ByteStream stream) {
  if (stream.descriptor_ < 0) {
    size_ = head.size();
    bytes_ = std::move(head);
    return;
  }
  const int descriptor = stream_.emplace(std::move(stream)).descriptor_;
  if (regular_file(descriptor)) {
    start_ = static_cast<uint64_t>(lseek(descriptor, 0, SEEK_CUR)) - head.size();
    size_ = static_cast<uint64_t>(lseek(descriptor, 0, SEEK_END)) - start_;
  } else {
    copy_to_temporary_file(std::move(head));
  }
}

void SeekableFile::copy_to_temporary_file(std::string piece) {
  const auto check = [](bool worked) {
    if (!worked)
      throw Unreadable("cannot be copied to a temporary file: " + last_failure());
  };
  ByteStream pipe = std::move(*stream_);
  stream_->descriptor_ = open_temporary_file();
  check(stream_->descriptor_ >= 0);
  do {
    check(write_all(stream_->descriptor_, piece));
    size_ += piece.size();
    piece.clear();
  } while (pipe.read(piece, size_t{1} << 18));
}

std::string SeekableFile::read(uint64_t offset, size_t count) const {
  if (offset >= size_)
    return {};
  if (!stream_)
    return bytes_.substr(offset, count);
  std::string bytes(std::min<uint64_t>(count, size_ - offset), '\0');
  for (size_t done = 0; done < bytes.size();) {
    const int64_t got =
        read_at(stream_->descriptor_, std::span(bytes).subspan(done), start_ + offset + done);
    if (got > 0)
      done += static_cast<size_t>(got);
    else if (got == 0)
      throw Unreadable("became shorter while it was read");
    else if (errno != EINTR)
      throw Unreadable("cannot be read: " + last_failure());
  }
  return bytes;
}

std::string read_file(const std::string &path) try {
  constexpr size_t largest = size_t{1} << 30;
  std::string bytes;
  ByteStream(path).read(bytes, largest + 1);
  if (bytes.size() > largest)
    throw std::runtime_error(path + ": is larger than 1 GiB");
  return bytes;
} catch (const Unreadable &error) {
  throw std::runtime_error(path + ": " + error.what());
}

std::string read_text_file(const std::string &path) {
  std::string text = decode_text(read_file(path));
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error(join({path, ": ", not_text}));
  return text;
}

bool is_folder(const std::string &path) {
  return file_status(path).value_or(FileStatus{}).type == FileType::folder;
}

bool is_link(const std::string &path) {
  return file_status(path, Links::not_followed).value_or(FileStatus{}).type == FileType::link;
}

std::optional<FileId> regular_file(const std::string &path) {
  return id_if_regular(file_status(path));
}

std::optional<FileId> regular_file(int descriptor) {
  return id_if_regular(file_status(descriptor));
}

std::optional<FileId> folder_entry(const std::string &path) {
  const std::optional<FileStatus> entry = file_status(path, Links::not_followed);
  return entry ? entry->id : std::nullopt;
}

OutputFile::OutputFile(std::string path, bool grows_in_place) : path_(std::move(path)) {
  static std::atomic<uint64_t> serial = 0;
  const std::optional<FileStatus> earlier = path_ != "-" ? file_status(path_) : std::nullopt;
  const int stream = path_ == "-" ? STDOUT_FILENO : earlier ? standard_stream_on(*earlier) : -1;
  if (stream >= 0) {
    descriptor_ = duplicate(stream);
  } else if (earlier && earlier->type != FileType::regular) {
    descriptor_ = open_file(path_, O_WRONLY);
  } else if (!earlier && grows_in_place) {
    unfinished_ = destination_ = resolve_links(path_);
    descriptor_ = open_file(unfinished_, O_WRONLY | O_CREAT | O_TRUNC);
  } else if (!earlier || access(path_.c_str(), W_OK) == 0) {
    destination_ = resolve_links(path_);
    unfinished_ = path_in(folder_of(destination_), join({".weft-", getpid(), "-", ++serial}));
    descriptor_ = open_file(unfinished_, O_WRONLY | O_CREAT | O_EXCL);
    if (earlier && descriptor_ >= 0)
      copy_permissions(path_, unfinished_);
  }
  if (descriptor_ < 0)
    fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0)
    close(descriptor_);
  if (!unfinished_.empty())
    unlink(unfinished_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes))
    fail();
}

void OutputFile::commit() {
  if (close(std::exchange(descriptor_, -1)) != 0)
    fail();
  const std::error_code error =
      unfinished_ != destination_ ? replace_file(unfinished_, destination_) : std::error_code();
  if (error) {
    errno = error.default_error_condition().value();
    fail();
  }
  unfinished_.clear();
}

void OutputFile::fail() const {
  const std::string cause = last_failure();
  throw std::runtime_error(
      join({"cannot write ", path_ == "-" ? "to standard output" : path_.c_str(), ": ", cause}));
}

void write_file(const std::string &path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

} // namespace weft::tools
