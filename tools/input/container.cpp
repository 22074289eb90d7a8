// Gives the shaders of one file of any kind, one at a time.
#include "tools/input/container.h"

#include "support/fail.h"
#include "tools/input/amber.h"
#include "tools/input/detect.h"
#include "tools/input/encoding.h"
#include "tools/input/files.h"
#include "tools/input/word_list.h"

namespace weft::tools {
namespace {

constexpr size_t piece_size = size_t{1} << 18;

std::vector<Source> alone(Form form, std::string content) {
  std::vector<Source> sources;
  sources.push_back({form, std::move(content)});
  return sources;
}

std::vector<Source> sources_in(FileKind kind, std::string bytes) {
  if (kind == FileKind::spirv || kind == FileKind::ir_binary)
    return alone(kind == FileKind::spirv ? Form::spirv : Form::ir_binary, std::move(bytes));
  bytes = decode_text(bytes);
  switch (kind) {
  case FileKind::amber_script:
    return parse_amber_script(bytes);
  case FileKind::vk_script:
    return parse_vk_script(bytes);
  case FileKind::words:
    return parse_word_lists(bytes);
  case FileKind::assembly:
    return alone(Form::assembly, std::move(bytes));
  case FileKind::glsl:
    return alone(Form::glsl, std::move(bytes));
  default:
    return alone(Form::ir_text, std::move(bytes));
  }
}

// Runs `step`. If it fails, the error is stored in `source`.
template <class Step> void catch_failure(Source &source, const Step &step) try {
  if (const Result<> result = attempt(step); !result)
    source.error = result.error();
} catch (const Unreadable &failure) {
  source.error = Error{.cause = failure.what()};
  source.unreadable = true;
}

} // namespace

Container::Container(std::string path, bool must_hold_shader, const Limits &limits,
                     std::string wanted)
    : path_(std::move(path)), must_hold_shader_(must_hold_shader), largest_(limits.module_bytes),
      wanted_(std::move(wanted)) {
  guard(&Container::open);
}

std::optional<Source> Container::next() {
  while (next_ == ready_.size() && (log_ || archive_)) {
    ready_.clear();
    next_ = 0;
    guard(log_ ? &Container::read_log : &Container::read_archive);
  }
  if (next_ == ready_.size())
    return std::nullopt;
  Source source = std::move(ready_[next_++]);
  source.path = path_;
  if (!source.linked_file.empty() && !source.error)
    follow_link(source);
  return source;
}

void Container::guard(void (Container::*step)()) {
  Source whole;
  catch_failure(whole, [&] { (this->*step)(); });
  if (whole.error) {
    ready_.push_back(std::move(whole));
    log_.reset();
    archive_.reset();
  }
}

void Container::open() {
  ByteStream stream(path_);
  std::string bytes;
  stream.read(bytes, head_size);
  const Detected detected = detect(bytes, path_);
  if (detected.kind == FileKind::other_shader)
    unsupported("the file ", detected.cause);
  if (detected.kind > FileKind::other_shader) {
    if (must_hold_shader_ || has_shader_extension(path_))
      malformed("the file ", detected.cause);
  } else if (detected.kind == FileKind::log) {
    log_.emplace(std::move(stream), largest_);
    feed_log(bytes);
  } else if (detected.kind == FileKind::archive) {
    archive_.emplace(SeekableFile(std::move(bytes), std::move(stream)), largest_, wanted_);
    read_archive();
    if (ready_.empty() && (must_hold_shader_ || has_shader_extension(path_)))
      malformed("the archive holds no shader");
  } else {
    read_rest(stream, bytes);
    ready_ = sources_in(detected.kind, std::move(bytes));
    if (ready_.empty() && must_hold_shader_)
      malformed("the script holds no shader with a source");
  }
}

void Container::read_rest(ByteStream &stream, std::string &bytes) const {
  stream.read(bytes, largest_ + 1 - std::min(bytes.size(), largest_));
  if (bytes.size() > largest_)
    over_limit(largest_, "bytes in the file", "module_bytes");
}

// No bytes means the end of the log.
void Container::feed_log(std::string_view bytes) {
  ready_ = bytes.empty() ? log_->parser.finish() : log_->parser.feed(log_->decoder.decode(bytes));
  log_->had_shader |= !ready_.empty();
}

void Container::read_log() {
  std::string bytes;
  const bool has_more = log_->stream.read(bytes, piece_size);
  feed_log(bytes);
  if (has_more)
    return;
  if (!log_->had_shader && must_hold_shader_)
    malformed("the log holds no whole SpirVAssemblySource; run dEQP with "
              "--deqp-log-shader-sources=enable and --deqp-log-decompiled-spirv=enable");
  log_.reset();
}

void Container::read_archive() {
  ready_ = archive_->next();
  if (ready_.empty())
    archive_.reset();
}

// Amber looks in the working folder. The script's own folder is tried first, in case it has moved.
void Container::follow_link(Source &source) const {
  const std::string beside = path_in(folder_of(path_), source.linked_file);
  source.path = file_status(beside) ? beside : source.linked_file;
  catch_failure(source, [&] {
    if (!regular_file(source.path))
      throw Unreadable("there is no such file beside the script or in the working folder");
    ByteStream stream(source.path);
    read_rest(stream, source.content);
    if (source.form == Form::spirv)
      return;
    source.content = decode_text(source.content);
    if (source.content.find('\0') != std::string::npos)
      malformed("the file ", not_text);
  });
  if (source.error)
    source.error->source = source.linked_file;
}

} // namespace weft::tools
