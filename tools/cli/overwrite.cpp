// Compares a command's outputs with its inputs, and looks at what they would replace.
#include "tools/cli/overwrite.h"

#include "tools/cli/exit_status.h"
#include "tools/input/detect.h"
#include "tools/input/includes.h"

#include <fmt/format.h>

#include <algorithm>
#include <unistd.h>

namespace weft::tools {
namespace {

// Call this only for a regular file, since reading a pipe would consume its data.
FileKind kind_of_file(const std::string &path) {
  std::string head;
  try {
    ByteStream(path).read(head, head_size);
  } catch (const Unreadable &) {
    return FileKind::no_shader;
  }
  return detect(head, path).kind;
}

bool loses_shader(const std::string &path, Content content) {
  switch (kind_of_file(path)) {
  case FileKind::report:
    return false;
  case FileKind::no_shader:
    return content == Content::report && (has_shader_extension(path) || has_source_extension(path));
  case FileKind::ir_text:
  case FileKind::ir_binary:
    return content == Content::report;
  default:
    return true;
  }
}

} // namespace

OverwriteGuard::OverwriteGuard(const std::vector<Output> &outputs) {
  for (const Output &output : outputs) {
    if (output.path.empty())
      continue;
    const bool is_stream = output.path == "-";
    const std::string resolved = resolve_links(is_stream ? "/dev/stdout" : output.path);
    Destination next{output, is_stream ? regular_file(STDOUT_FILENO) : regular_file(resolved),
                     resolved};
    for (const Destination &other : destinations_)
      if (next.resolved == other.resolved || (next.file && next.file == other.file))
        throw UsageError(fmt::format("{} {} and {} {} name the same file", other.output.option,
                                     other.output.path, output.option, output.path));
    if (next.file && !is_stream) {
      if (output.content == Content::spirv && holds_spirv(resolved))
        continue;
      next.loses_shader = loses_shader(resolved, output.content);
    }
    destinations_.push_back(std::move(next));
  }
}

void OverwriteGuard::protect_input(const std::string &path) const {
  if (destinations_.empty() || path.empty())
    return;
  const std::optional<FileId> file = path == "-" ? regular_file(STDIN_FILENO) : regular_file(path);
  // An input that is missing must not turn into the output while the command runs.
  const bool is_missing = !file && path != "-" && !file_status(path);
  for (const Destination &destination : destinations_)
    if (is_missing ? resolve_links(path) == destination.resolved : file && file == destination.file)
      refuse_overwrite(destination.output, path);
}

void OverwriteGuard::protect_found(const std::string &path) const {
  for (const Destination &destination : destinations_)
    if (destination.loses_shader && regular_file(path) == destination.file)
      refuse_overwrite(destination.output, path);
}

void OverwriteGuard::protect_source(const Source &source, const GlslOptions &glsl) const {
  if (std::ranges::none_of(destinations_, [](const auto &it) { return it.file.has_value(); }))
    return;
  if (!source.linked_file.empty())
    protect_input(source.path);
  for (const std::string &path : included_files(source, glsl))
    protect_input(path);
}

void OverwriteGuard::protect_shaders() const {
  for (const Destination &destination : destinations_)
    if (destination.loses_shader)
      throw UsageError(fmt::format("{} {} would write over a shader; name another file",
                                   destination.output.option, destination.output.path));
}

bool holds_spirv(const std::string &path) {
  return regular_file(path) && kind_of_file(path) == FileKind::spirv;
}

void refuse_overwrite(const Output &output, const std::string &input) {
  throw UsageError(fmt::format("{} {} would write over {}", output.option, output.path,
                               input == "-" ? "standard input" : "the input " + input));
}

} // namespace weft::tools
