// Names and writes the files of --out-dir.
#include "tools/batch/output_folder.h"

#include "support/checksum.h"
#include "tools/input/text.h"

#include <fmt/format.h>

#include <cstdio>

namespace weft::tools {
namespace {

// Makes a safe file name, whatever bytes the names hold. The checksum keeps similar names apart.
std::string file_name_for(const Record &record) {
  constexpr size_t longest = 160;
  std::string name;
  for (const std::string &part :
       {file_name_of(record.file), record.shader, record.variant, record.entry, record.stage}) {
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
  make_folders(path_);
  for (const std::string &input : inputs)
    for (const std::optional<FileId> &file : {regular_file(input), folder_entry(input)})
      if (file)
        inputs_.emplace(*file, input);
}

// A run over a folder that holds its own --out-dir finds the files of the run before as inputs.
void OutputFolder::write(const Shader &shader, Record &record) const {
  const std::string bytes = form_.write(shader);
  record.output = path_in(path_, file_name_for(record).append(form_.extension));
  const std::optional<FileId> earlier = folder_entry(record.output);
  if (const auto input = earlier ? inputs_.find(*earlier) : inputs_.end(); input != inputs_.end()) {
    if (regular_file(record.output) && read_file(record.output) == bytes)
      return;
    if (form_.content != Content::spirv || !holds_spirv(record.output))
      refuse_overwrite({"--out-dir", path_}, input->second);
  }
  if (is_link(record.output) && std::remove(record.output.c_str()) != 0) // it may lead elsewhere
    throw std::system_error(errno, std::generic_category(), "cannot replace " + record.output);
  write_file(record.output, bytes);
}

} // namespace weft::tools
