// Takes the shaders, and the pipelines that attach them, from AmberScript.
#include "support/fail.h"
#include "tools/input/amber.h"
#include "tools/input/amber_scanner.h"
#include "tools/input/files.h"
#include "tools/input/text.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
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

// An integer keeps its low 32 bits, and a float is rounded from a double.
uint32_t value_bits(std::string_view type, const std::string &word) {
  if (type != "float" && type != "int32" && type != "uint32")
    malformed("a specialization is uint32, int32 or float, not '", type, "'");
  const bool negative = word.starts_with('-');
  if (const auto whole = to_number(std::string_view(word).substr(negative ? 1 : 0));
      whole && type != "float")
    return static_cast<uint32_t>(negative ? 0 - *whole : *whole);
  char *end = nullptr;
  const double number = std::strtod(word.c_str(), &end);
  if (type != "float" || word.empty() || *end != 0)
    malformed("'", word, "' is not a value of type ", type);
  return std::bit_cast<uint32_t>(static_cast<float>(number));
}

class Parser : AmberScanner {
public:
  explicit Parser(std::string_view text) : AmberScanner(text), text_(text) {}

  std::vector<Source> parse() {
    try {
      while (next_command())
        command(word("a command"));
    } catch (Error &error) {
      throw at_line(std::move(error), text_, command_line());
    }
    return finish();
  }

private:
  struct Declared {
    size_t source; // into sources_, or no_source
    std::optional<Stage> stage;
  };
  struct Attachment {
    size_t source;
    Use use;
  };
  struct Pipeline {
    std::string name;
    std::vector<Attachment> attachments = {};
  };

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
    source.name = word("the shader's name");
    const std::string format = word("the shader's format");
    const Declared declared{format == "PASSTHROUGH" ? no_source : sources_.size(), source.stage};
    if (!shaders_.emplace(source.name, declared).second)
      malformed("a second shader is named '", source.name, "'");
    if (format == "PASSTHROUGH")
      return;
    set_format(source, format);
    if (take("TARGET_ENV")) {
      const std::string environment = word("a target environment");
      source.version = parse_spirv_version(environment);
      if (!source.version && !environment.empty())
        refuse(source, join({"the target environment '", environment, "' is not Vulkan's"}));
    }
    if (take("FILE")) {
      source.linked_file = word("a path");
      if (source.linked_file.empty())
        malformed("the path is empty");
    } else {
      const bool is_inline = !take("VIRTUAL_FILE");
      const Block content = is_inline ? block() : virtual_file();
      if (is_inline) // Amber lets later shaders name it so
        files_.emplace(normal_path("embedded-shaders/" + source.name), content);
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
    source.error =
        at_line({ErrorKind::unsupported, std::move(cause)}, command_text(), 0, command_line() + 1);
  }

  std::string virtual_path() {
    std::string name = word("a path");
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

  void start_pipeline(const std::string &name) {
    pipeline_names_[name] = pipelines_.size();
    pipelines_.push_back({name});
  }

  void derive_pipeline() {
    const std::string name = word("the pipeline's name");
    expect("FROM");
    const std::string parent_name = word("a pipeline's name");
    const auto found = pipeline_names_.find(parent_name);
    if (found == pipeline_names_.end())
      malformed("no pipeline is named '", parent_name, "'");
    const size_t parent = found->second;
    start_pipeline(name);
    for (const auto &[source, use] : pipelines_[parent].attachments)
      charge(sizeof(Use) + use.entry.size() + use.specializations.size() * sizeof(Specialization));
    pipelines_.back().attachments = pipelines_[parent].attachments;
  }

  Declared named_shader() {
    const std::string name = word("a shader's name");
    const auto found = shaders_.find(name);
    if (found == shaders_.end())
      malformed("no shader is named '", name, "'");
    if (pipelines_.empty())
      malformed("a shader is attached outside any pipeline");
    return found->second;
  }

  void attach() {
    const Declared shader = named_shader();
    Use &use = place(shader.source, take("TYPE") ? stage_of(word("a shader type")) : shader.stage);
    if (take("ENTRY_POINT"))
      use.entry = word("the entry point's name");
    // Amber specializes the stage that was added last, even if this command replaced another.
    std::vector<Specialization> &values = pipelines_.back().attachments.back().use.specializations;
    while (has_word()) {
      expect("SPECIALIZE");
      const uint32_t id = value_bits("uint32", word("the constant's id"));
      expect("AS");
      const std::string type = word("the constant's type");
      const uint32_t bits = value_bits(type, word("the constant's value"));
      if (values.size() == most_specializations)
        fail(ErrorKind::limit, {"more than ", most_specializations, " specializations"});
      std::erase_if(values, [&](const Specialization &old) { return old.id == id; });
      values.push_back({id, bits});
    }
  }

  void shader_group_member() {
    const Declared shader = named_shader();
    if (std::ranges::count(pipelines_.back().attachments, shader.source, &Attachment::source) == 0)
      place(shader.source, shader.stage);
  }

  // A shader takes the place of the one in its stage, whose entry point and specializations stay.
  // Only a ray tracing pipeline has several shaders in a stage.
  Use &place(size_t source, std::optional<Stage> stage) {
    std::vector<Attachment> &attachments = pipelines_.back().attachments;
    if (stage && *stage <= Stage::mesh) {
      for (Attachment &attachment : attachments) {
        if (attachment.use.stage == stage) {
          attachment.source = source;
          return attachment.use;
        }
      }
    }
    if (attachments.size() == most_attachments)
      fail(ErrorKind::limit, {"more than ", most_attachments, " shaders in a pipeline"});
    attachments.push_back({source, {{}, "main", stage}});
    return attachments.back().use;
  }

  std::vector<Source> finish() {
    for (Pipeline &pipeline : pipelines_) {
      for (auto &[source, use] : pipeline.attachments) {
        if (source == no_source)
          continue;
        charge(pipeline.name.size());
        use.pipeline = pipeline.name;
        sources_[source].uses.push_back(std::move(use));
      }
    }
    return std::move(sources_);
  }

  static constexpr size_t no_source = SIZE_MAX;
  static constexpr size_t most_specializations = 4096;
  static constexpr size_t most_attachments = 4096;

  std::string_view text_;
  size_t copied_bytes_ = 0;

  std::vector<Source> sources_;
  std::vector<Pipeline> pipelines_;
  std::map<std::string, Declared> shaders_;
  std::map<std::string, size_t> pipeline_names_;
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
