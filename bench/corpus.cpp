// Loads the modules that a manifest lists, assembling those that are text.
#include "bench/corpus.h"

#include <spirv-tools/libspirv.h>

#include <fstream>
#include <map>
#include <memory>
#include <sstream>

namespace weft::bench {

namespace {

std::string read_file(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> fields_of(std::string line) {
  if (line.ends_with('\r'))
    line.pop_back();
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, '\t');)
    fields.push_back(field);
  return fields;
}

std::vector<uint32_t> load_words(const std::string &path, const std::string &version) {
  const std::string bytes = read_file(path);
  if (bytes.starts_with("\x03\x02\x23\x07")) {
    std::vector<uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), words.size() * 4);
    return words;
  }
  spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;
  spvParseTargetEnv(("spv" + version).c_str(), &environment);
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(
      spvContextCreate(environment), spvContextDestroy);
  spv_binary binary = nullptr;
  if (spvTextToBinary(context.get(), bytes.data(), bytes.size(), &binary, nullptr) != SPV_SUCCESS)
    throw std::runtime_error("cannot assemble " + path);
  std::vector<uint32_t> words(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  return words;
}

} // namespace

std::vector<Module> load_manifest(const std::string &path, const std::string &tier) {
  const std::string folder = path.substr(0, path.find_last_of('/') + 1);
  std::istringstream lines(read_file(path));
  std::string line;
  std::getline(lines, line);
  const std::vector<std::string> columns = fields_of(line);

  std::vector<Module> modules;
  while (std::getline(lines, line)) {
    const std::vector<std::string> fields = fields_of(line);
    std::map<std::string, std::string> row;
    for (size_t i = 0; i < columns.size() && i < fields.size(); ++i)
      row[columns[i]] = fields[i];
    if (row["bench"] != "yes" || (!tier.empty() && row["tier"] != tier))
      continue;
    const std::optional<Stage> stage = stage_from_name(row["stage"]);
    if (!stage)
      throw std::runtime_error(row["path"] + " has the unknown stage " + row["stage"]);
    modules.push_back(
        {row["path"], load_words(folder + row["path"], row["spirv"]), row["entry"], *stage});
  }
  if (modules.empty())
    throw std::runtime_error(path + " marks no such module for the benchmark");
  return modules;
}

} // namespace weft::bench
