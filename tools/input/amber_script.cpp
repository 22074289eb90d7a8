// Takes the shaders, and the pipelines that attach them, from AmberScript.
#include "ir/fail.h"
#include "ir/text/spelling.h"
#include "tools/input/amber.h"
#include "tools/input/files.h"
#include "tools/input/text.h"

#include <algorithm>
#include <bit>
#include <map>

namespace weft::tools {
namespace {

// In the order of Stage.
constexpr NameList shader_types{"vertex, tessellation_control, tessellation_evaluation, geometry, "
                                "fragment, compute, task, mesh, ray_generation, intersection, "
                                "any_hit, closest_hit, miss, callable"};

// Derived pipelines and shared files can multiply a script's size.
constexpr size_t most_copied_bytes = size_t{64} << 20;

std::optional<Stage> stage_of(std::string_view type) {
  if (type == "multi")
    return std::nullopt;
  const std::optional<uint32_t> stage = shader_types.find(type);
  if (!stage)
    malformed("unknown shader type '", type, "'");
  return static_cast<Stage>(*stage);
}

uint32_t value_bits(std::string_view type, std::string_view word) {
  if (type != "float" && type != "int32" && type != "uint32")
    malformed("a specialization is uint32, int32 or float, not '", type, "'");
  const bool negative = word.starts_with('-');
  const std::optional<uint64_t> whole = to_number(word.substr(negative ? 1 : 0));
  if (type != "float" && whole && *whole <= UINT32_MAX)
    return static_cast<uint32_t>(negative ? 0 - *whole : *whole);
  if (type == "float" && whole && !negative)
    return std::bit_cast<uint32_t>(static_cast<float>(*whole));
  const std::optional<uint64_t> bits =
      type == "float" ? scalar_bits(types::f32, word) : std::nullopt;
  if (!bits)
    malformed("'", word, "' is not a value of type ", type);
  return static_cast<uint32_t>(*bits);
}

class Parser {
public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  std::vector<Source> parse() {
    try {
      while (next_command())
        command(word("a command"));
    } catch (Error &error) {
      throw at_line(std::move(error), text_, command_line_);
    }
    return finish();
  }

private:
  struct Pipeline {
    std::string_view name;
    std::map<std::pair<size_t, std::optional<Stage>>, Use> uses = {}; // by shader and stage
  };
  struct Block {
    std::string_view text;
    uint64_t first_line;
  };

  // Splits the next line, and those that a backslash joins to it, into words.
  bool next_command() {
    words_.clear();
    next_word_ = 0;
    for (bool joined = false; !rest_.empty() && (joined || words_.empty()); ++line_) {
      if (!joined)
        command_line_ = line_;
      const std::string_view line = take_line(rest_);
      std::string_view code = trim(line.substr(0, line.find('#')));
      joined = code.ends_with('\\');
      code.remove_suffix(joined ? 1 : 0);
      std::ranges::copy(split(code), std::back_inserter(words_));
    }
    return !words_.empty();
  }

  bool has_word() const { return next_word_ < words_.size(); }
  std::string_view word(const char *what) {
    if (!has_word())
      malformed("expected ", what, " at the end of the line");
    return words_[next_word_++];
  }
  bool take(std::string_view keyword) {
    const bool found = has_word() && words_[next_word_] == keyword;
    next_word_ += found ? 1 : 0;
    return found;
  }
  void expect(const char *keyword) {
    if (!take(keyword))
      malformed("expected ", keyword);
  }
  std::string_view path() {
    const std::string_view first = word("a path");
    std::string_view all(first.begin(), words_.back().end());
    if (all.size() < 2 || !all.starts_with('"') || !all.ends_with('"'))
      return first;
    return all.substr(1, all.size() - 2);
  }

  // The lines up to END. Amber stops at those letters wherever they stand, so a script that it runs
  // has them nowhere else, but they may follow the last of the source on its line.
  Block block() {
    const Block all{rest_, line_ + 1};
    while (!rest_.empty()) {
      const std::string_view line = take_line(rest_);
      ++line_;
      const std::string_view code = trim(line.substr(0, line.find('#')));
      const bool after_source = !contains(code, "//") && !code.starts_with(';') &&
                                !contains(code, "*") && code.size() > 3 &&
                                contains(" \t}", code.substr(code.size() - 4, 1));
      if (code == "END" || (code.ends_with("END") && after_source))
        return {{all.text.begin(), code.end() - 3}, all.first_line};
    }
    malformed("no END closes this; is the script cut short?");
  }

  void command(std::string_view name) {
    if (name == "SHADER") {
      shader();
    } else if (name == "VIRTUAL_FILE") {
      const std::string file = virtual_path();
      files_[file] = block();
    } else if (name == "PIPELINE") {
      word("the pipeline's type");
      start_pipeline(word("the pipeline's name"));
    } else if (name == "DERIVE_PIPELINE") {
      derive_pipeline();
    } else if (name == "ATTACH") {
      attach();
    } else if (name == "SHADER_GROUP") {
      word("the group's name");
      while (has_word())
        shader_group_member();
    }
  }

  void shader() {
    Source source;
    source.stage = stage_of(word("the shader's type"));
    const std::string_view name = word("the shader's name");
    const std::string_view format = word("the shader's format");
    source.name = name;
    if (!shaders_.emplace(name, format == "PASSTHROUGH" ? no_source : sources_.size()).second)
      malformed("a second shader is named '", name, "'");
    if (format == "PASSTHROUGH")
      return;
    set_format(source, format);
    if (take("TARGET_ENV")) {
      const std::string_view environment = word("a target environment");
      source.version = parse_spirv_version(environment);
      if (!source.version)
        refuse(source, join({"the target environment '", environment, "' is not Vulkan's"}));
    }
    if (take("FILE")) {
      source.linked_file = path();
    } else {
      const Block content = take("VIRTUAL_FILE") ? virtual_file() : block();
      source.content = content.text;
      source.first_line = content.first_line;
    }
    sources_.push_back(std::move(source));
  }

  void set_format(Source &source, std::string_view format) const {
    if (format == "GLSL")
      source.form = Form::glsl;
    else if (format == "SPIRV-ASM")
      source.form = Form::assembly;
    else if (format == "SPIRV-HEX")
      source.form = Form::hex;
    else if (format == "HLSL")
      refuse(source, "the shader is HLSL; compile it to SPIR-V first");
    else if (format == "OPENCL-C")
      refuse(source, "the shader is an OpenCL kernel; Weft reads Vulkan shaders");
    else if (format != "SPIRV-BIN")
      malformed("unknown shader format '", format, "'");
  }

  void refuse(Source &source, std::string cause) const {
    const std::string_view line(words_.front().begin(), words_.back().end());
    source.error = at_line({ErrorKind::unsupported, std::move(cause)}, line, 0, command_line_ + 1);
  }

  std::string virtual_path() {
    std::string name(path());
    std::ranges::replace(name, '\\', '/');
    return normal_path(name);
  }

  Block virtual_file() {
    const std::string name = virtual_path();
    const auto file = files_.find(name);
    if (file == files_.end())
      malformed("no VIRTUAL_FILE is named '", name, "'");
    charge(file->second.text.size());
    return file->second;
  }

  void charge(size_t bytes) {
    copied_bytes_ += bytes;
    if (copied_bytes_ > most_copied_bytes)
      fail(ErrorKind::limit, {"the script repeats more than 64 MiB of files and pipelines"});
  }

  void start_pipeline(std::string_view name) {
    pipeline_names_[name] = pipelines_.size();
    pipelines_.push_back({name});
  }

  void derive_pipeline() {
    const std::string_view name = word("the pipeline's name");
    expect("FROM");
    const std::string_view parent_name = word("a pipeline's name");
    const auto found = pipeline_names_.find(parent_name);
    if (found == pipeline_names_.end())
      malformed("no pipeline is named '", parent_name, "'");
    const size_t parent = found->second;
    start_pipeline(name);
    for (const auto &[key, use] : pipelines_[parent].uses)
      charge(sizeof(Use) + use.entry.size() + use.specializations.size() * sizeof(Specialization));
    pipelines_.back().uses = pipelines_[parent].uses;
  }

  size_t named_shader() {
    const std::string_view name = word("a shader's name");
    const auto found = shaders_.find(name);
    if (found == shaders_.end())
      malformed("no shader is named '", name, "'");
    if (pipelines_.empty())
      malformed("a shader is attached outside any pipeline");
    return found->second;
  }

  // A shader that a derived pipeline attaches again keeps the specializations that it had.
  void attach() {
    const size_t shader = named_shader();
    if (shader == no_source)
      return;
    const auto stage = take("TYPE") ? stage_of(word("a shader type")) : sources_[shader].stage;
    Use &use = use_of(shader, stage);
    if (take("ENTRY_POINT"))
      use.entry = word("the entry point's name");
    while (has_word()) {
      expect("SPECIALIZE");
      const uint32_t id = value_bits("uint32", word("the constant's id"));
      expect("AS");
      const std::string_view type = word("the constant's type");
      const uint32_t bits = value_bits(type, word("the constant's value"));
      if (use.specializations.size() == most_specializations)
        fail(ErrorKind::limit, {"more than ", most_specializations, " specializations"});
      std::erase_if(use.specializations, [&](const Specialization &old) { return old.id == id; });
      use.specializations.push_back({id, bits});
    }
  }

  void shader_group_member() {
    if (const size_t shader = named_shader(); shader != no_source)
      use_of(shader, sources_[shader].stage);
  }

  Use &use_of(size_t shader, std::optional<Stage> stage) {
    return pipelines_.back()
        .uses.try_emplace({shader, stage}, Use{{}, "main", stage})
        .first->second;
  }

  std::vector<Source> finish() {
    for (Pipeline &pipeline : pipelines_) {
      for (auto &[key, use] : pipeline.uses) {
        charge(pipeline.name.size());
        use.pipeline = pipeline.name;
        sources_[key.first].uses.push_back(std::move(use));
      }
    }
    return std::move(sources_);
  }

  static constexpr size_t no_source = SIZE_MAX;
  static constexpr size_t most_specializations = 4096;

  std::string_view text_;
  std::string_view rest_;
  uint64_t line_ = 0; // that `rest_` starts at, from 0
  uint64_t command_line_ = 0;
  std::vector<std::string_view> words_;
  size_t next_word_ = 0;
  size_t copied_bytes_ = 0;

  std::vector<Source> sources_;
  std::vector<Pipeline> pipelines_;
  std::map<std::string_view, size_t> shaders_; // into sources_
  std::map<std::string_view, size_t> pipeline_names_;
  std::map<std::string, Block> files_;
};

} // namespace

bool is_amber_script(std::string_view text) {
  constexpr NameList openings{
      "SHADER, VIRTUAL_FILE, DEVICE_FEATURE, DEVICE_EXTENSION, INSTANCE_EXTENSION"};
  const std::string_view code = after_comments(text, "#");
  return trim(text).starts_with("#!amber") ||
         openings.find(code.substr(0, code.find_first_of(" \t")));
}

std::vector<Source> parse_amber_script(std::string_view text) { return Parser(text).parse(); }

} // namespace weft::tools
