// Gives the shaders of one file of any kind, one at a time.
#pragma once

#include "tools/input/archive_sources.h"
#include "tools/input/encoding.h"
#include "tools/input/files.h"
#include "tools/input/log.h"
#include "tools/input/text.h"

#include <weft/context.h>

namespace weft::tools {

// A file that is unreadable or malformed gives one source, which holds the error. A file without a
// shader gives such an error if `must_hold_shader` is set, and otherwise no source.
class Container {
public:
  // If only the shader named `wanted` will be used, the others may come without their content.
  Container(std::string path, bool must_hold_shader, const Limits &limits, std::string wanted = {});

  std::optional<Source> next();
  // May be false even though next() finds no more.
  bool at_end() const { return next_ == ready_.size() && !log_ && !archive_; }

private:
  struct Log {
    Log(ByteStream opened, size_t largest) : stream(std::move(opened)), parser(largest) {}

    ByteStream stream;
    TextDecoder decoder;
    LogParser parser;
    bool had_shader = false;
  };

  void open();
  void feed_log(std::string_view bytes);
  void read_log();
  void read_archive();
  void guard(void (Container::*step)());
  void follow_link(Source &source) const;
  void read_rest(ByteStream &stream, std::string &bytes) const;

  std::string path_;
  bool must_hold_shader_;
  size_t largest_;
  std::string wanted_;
  std::vector<Source> ready_;
  size_t next_ = 0;
  std::optional<Log> log_;
  std::optional<ArchiveSources> archive_;
};

} // namespace weft::tools
