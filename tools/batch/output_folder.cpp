// Names and writes the files of --out-dir.
#include "tools/batch/output_folder.h"

#include "support/checksum.h"
#include "tools/input/text.h"

#include <fmt/core.h>

#include <filesystem>

namespace weft::tools {
namespace {

namespace fs = std::filesystem;

// Makes a safe file name, whatever bytes the names hold. The checksum keeps similar names apart.
std::string file_name_for(const Record &record) {
  constexpr size_t longest = 160;
  std::string name;
  for (const std::string &part : {fs::path(record.file).filename().string(), record.shader,
                                  record.variant, record.entry, record.stage}) {
    for (const char c : part)
      name += is_letter(c) || is_digit(c) || (c == '.' && !name.empty() && name.back() != '.')
                  ? c
                  : '_';
    name += part.empty() ? "" : "-";
  }
  name.resize(std::min(name.size(), longest));
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", normal_path(record.file), record.shader,
                                      record.variant, record.entry, record.stage);
  return fmt::format("{}{:012x}", name, checksum(key.data(), key.size()) >> 16);
}

} // namespace

OutputFolder::OutputFolder(std::string path, const OutputForm &form,
                           const std::vector<std::string> &inputs)
    : path_(std::move(path)), form_(form) {
  if (std::error_code error; !fs::create_directories(path_, error) && error)
    throw std::system_error(error, "cannot make the folder " + path_);
  for (const std::string &input : inputs)
    for (const std::optional<FileId> &file : {regular_file(input), folder_entry(input)})
      if (file)
        inputs_.emplace(*file, input);
}

// A run over a folder that holds its own --out-dir finds the files of the run before as inputs.
void OutputFolder::write(const Shader &shader, Record &record) const {
  const std::string bytes = form_.write(shader);
  record.output = fs::path(path_) / file_name_for(record).append(form_.extension);
  const std::optional<FileId> earlier = folder_entry(record.output);
  if (const auto input = earlier ? inputs_.find(*earlier) : inputs_.end(); input != inputs_.end()) {
    if (regular_file(record.output) && read_file(record.output) == bytes)
      return;
    if (form_.content != Content::spirv || !holds_spirv(record.output))
      refuse_overwrite({"--out-dir", path_}, input->second);
  }
  if (fs::is_symlink(record.output)) // it may lead out of the folder
    fs::remove(record.output);
  write_file(record.output, bytes);
}

} // namespace weft::tools
