// Reads and writes files through descriptors, which give the cause of each failure.
#include "tools/input/files.h"

#include "support/fail.h"
#include "tools/input/encoding.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace weft::tools {
namespace {

namespace fs = std::filesystem;

std::string last_failure() { return std::generic_category().message(errno); }

int open_to_write(const std::string &path, int flags) {
  return open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
}

int duplicate(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 3); }

// On failure, errno has the cause.
bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0)
      bytes.remove_prefix(static_cast<size_t>(count));
    else if (errno != EINTR)
      return false;
  }
  return true;
}

// The standard stream that is open on this file, as with /dev/stdout after a redirect, or -1.
int standard_stream_on(const struct stat &file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream = {};
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev &&
        stream.st_ino == file.st_ino)
      return descriptor;
  }
  return -1;
}

std::optional<FileId> id_if_regular(const struct stat &file) {
  return S_ISREG(file.st_mode) ? std::optional(FileId{file.st_dev, file.st_ino}) : std::nullopt;
}

} // namespace

ByteStream::ByteStream(const std::string &path)
    : descriptor_(path == "-" ? duplicate(STDIN_FILENO)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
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
  const char *const folder = std::getenv("TMPDIR");
  std::string path = fs::path(folder != nullptr && *folder != 0 ? folder : "/tmp") / "weft-XXXXXX";
  ByteStream pipe = std::move(*stream_);
  stream_->descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  check(stream_->descriptor_ >= 0);
  unlink(path.c_str());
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
    const ssize_t got = pread(stream_->descriptor_, bytes.data() + done, bytes.size() - done,
                              static_cast<off_t>(start_ + offset + done));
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

std::string normal_path(const std::string &path) { return fs::path(path).lexically_normal(); }

// weakly_canonical() alone stops at a link whose target is missing.
std::string resolve_links(const std::string &path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path end = fs::absolute(path, error);
  for (int i = 0; i < most_links && fs::is_symlink(end, error); ++i)
    end = end.parent_path() / fs::read_symlink(end, error);
  const fs::path resolved = fs::weakly_canonical(end, error);
  return error ? end : resolved;
}

std::optional<FileId> regular_file(const std::string &path) {
  struct stat file = {};
  return stat(path.c_str(), &file) == 0 ? id_if_regular(file) : std::nullopt;
}

std::optional<FileId> regular_file(int descriptor) {
  struct stat file = {};
  return fstat(descriptor, &file) == 0 ? id_if_regular(file) : std::nullopt;
}

std::optional<FileId> folder_entry(const std::string &path) {
  struct stat entry = {};
  if (lstat(path.c_str(), &entry) != 0)
    return std::nullopt;
  return FileId{entry.st_dev, entry.st_ino};
}

OutputFile::OutputFile(std::string path, bool grows_in_place) : path_(std::move(path)) {
  static std::atomic<uint64_t> serial = 0;
  struct stat earlier = {};
  const bool exists = path_ != "-" && stat(path_.c_str(), &earlier) == 0;
  const int stream = path_ == "-" ? STDOUT_FILENO : exists ? standard_stream_on(earlier) : -1;
  if (stream >= 0) {
    descriptor_ = duplicate(stream);
  } else if (exists && !S_ISREG(earlier.st_mode)) {
    descriptor_ = open_to_write(path_, 0);
  } else if (!exists && grows_in_place) {
    unfinished_ = destination_ = resolve_links(path_);
    descriptor_ = open_to_write(unfinished_, O_CREAT | O_TRUNC);
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    destination_ = resolve_links(path_);
    unfinished_ =
        fs::path(destination_).replace_filename(join({".weft-", getpid(), "-", ++serial}));
    descriptor_ = open_to_write(unfinished_, O_CREAT | O_EXCL);
    if (exists && descriptor_ >= 0)
      fchmod(descriptor_, earlier.st_mode & 0777);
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
  if (unfinished_ != destination_ && rename(unfinished_.c_str(), destination_.c_str()) != 0)
    fail();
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
