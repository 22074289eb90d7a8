// Compiles GLSL by running glslang.
#include "tools/load/glslang.h"

#include "support/fail.h"
#include "tools/input/detect.h"
#include "tools/input/files.h"
#include "tools/input/text.h"
#include "tools/system/system.h"

namespace weft::tools {
namespace {

using Arguments = std::vector<std::string>;

// Text that shows a stage, in the order in which to look: several stages write gl_Position.
constexpr std::pair<std::string_view, Stage> stage_signs[] = {
    {"shader_stage(vertex)", Stage::vertex},
    {"shader_stage(fragment)", Stage::fragment},
    {"shader_stage(compute)", Stage::compute},
    {"shader_stage(geometry)", Stage::geometry},
    {"shader_stage(tesscontrol)", Stage::tess_control},
    {"shader_stage(tesseval)", Stage::tess_eval},
    {"EmitMeshTasksEXT", Stage::task},
    {"SetMeshOutputsEXT", Stage::mesh},
    {"EmitVertex", Stage::geometry},
    {"gl_TessCoord", Stage::tess_eval},
    {"gl_out[", Stage::tess_control},
    {"local_size_", Stage::compute},
    {"gl_Position", Stage::vertex},
    {"gl_Frag", Stage::fragment},
    {"discard;", Stage::fragment},
};

Stage choose_stage(const Source &source, std::optional<Stage> asked) {
  for (const std::optional<Stage> stage : {source.stage, stage_of_path(source.path), asked})
    if (stage)
      return *stage;
  for (const auto &[sign, stage] : stage_signs)
    if (contains(source.content, sign))
      return stage;
  malformed("the GLSL does not show its stage; give --stage, or a name such as shader.frag");
}

class TemporaryFolder {
public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder() { remove_folder(path); }

  std::string path = make_temporary_folder();
};

// Whether it succeeded. What it prints goes to the file `log`.
bool run_glslang(const Arguments &arguments, const std::string &log) {
  constexpr uint32_t seconds = 60;                         // macros can expand without end
  for (const char *name : {"glslang", "glslangValidator"}) // the second is its older name
    if (const std::optional<int> status = run_program(name, arguments, log, seconds))
      return *status == 0;
  unsupported("GLSL needs glslang on PATH; install conda-forge's glslang, or Debian's older "
              "glslang-tools");
}

// Where the first line ends. A backslash or a comment can continue it.
size_t end_of_directive(std::string_view code) {
  bool in_line_comment = false;
  for (size_t at = 0; at < code.size(); ++at) {
    const std::string_view pair = code.substr(at, 2);
    if (pair[0] == '\n')
      return at;
    if (pair == "\\\n")
      ++at;
    else if (pair == "/*" && !in_line_comment)
      at = std::min(code.find("*/", at + 2), code.size()) + 1;
    in_line_comment |= pair == "//";
  }
  return code.size();
}

// glslc allows #include unasked, and glslang does not. Older glslangs have no option for a
// preamble, so the extension goes into the source, where it has to follow #version.
std::string allowing_includes(std::string_view code) {
  constexpr std::string_view extension = "#extension GL_GOOGLE_include_directive : enable\n";
  if (!contains(code, "#include"))
    return std::string(code);
  const std::string_view first = code.substr(0, end_of_directive(code));
  const std::vector<std::string_view> words = split(first, "# \t/");
  if (words.size() < 2 || words[0] != "version")
    return join({extension, "#line 1\n", code});
  // Before GLSL 3.30, #line gives its own number and not that of the next line.
  const uint64_t line = count_newlines(first) + (words[1] == "140" || words[1] == "150" ? 1 : 2);
  return join({first, "\n", extension, "#line ", line, code.substr(first.size())});
}

class Compilation {
public:
  Compilation(const Source &source, Stage stage, const GlslOptions &options) : source_(source) {
    // GLSL ES allows nothing before #version, but scripts and editors put things there.
    const std::string_view code = after_c_comments(source.content);
    skipped_lines_ = count_newlines({source.content.data(), code.data()});
    input_ = path_in(folder_.path, "input");
    write_file(input_, allowing_includes(code));
    const std::string beside = folder_of(absolute_path(source.path));
    arguments_ = {"-S", glsl_extension(stage), "-o", output(), "-I" + beside, input_};
    for (const std::string &folder : options.include_folders)
      arguments_.push_back("-I" + absolute_path(folder));
    for (const std::string &definition : options.definitions)
      arguments_.push_back("-D" + definition);
  }

  Result<std::string> at(uint32_t version) const {
    constexpr uint32_t vulkan_for[newest_minor_version + 1] = {0, 0, 0, 1, 1, 2, 3};
    const uint32_t minor = version >> 8 & 0xff;
    return run({"--target-env", join({"vulkan1.", vulkan_for[minor]}), "--target-env",
                join({"spirv1.", minor})});
  }

  // OpenGL's GLSL may leave locations and bindings out, and its SPIR-V may not.
  Result<std::string> for_opengl(uint32_t version) const {
    return run({"-G", "--auto-map-locations", "--auto-map-bindings", "--target-env",
                join({"spirv1.", version >> 8 & 0xff})});
  }

private:
  Result<std::string> run(Arguments arguments) const {
    arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
    const std::string log = path_in(folder_.path, "log");
    if (run_glslang(arguments, log) && file_status(output()))
      return read_file(output());
    Error error = first_error(read_file(log));
    if (contains(error.cause, "Could not process include directive"))
      throw Unreadable(error.message());
    if (contains(error.cause, "for Vulkan") || contains(error.cause, "gl_VertexIndex?") ||
        contains(error.cause, "gl_InstanceIndex?"))
      error.cause += "; --opengl compiles it for OpenGL";
    return error;
  }

  std::string output() const { return path_in(folder_.path, "output"); }

  // From "ERROR: FILE:LINE: TEXT".
  Error first_error(std::string_view log) const {
    constexpr std::string_view mark = "ERROR: ";
    if (const size_t at = log.find(mark); at != std::string_view::npos)
      log.remove_prefix(at + mark.size());
    std::string_view text = trim(take_line(log));
    std::optional<uint64_t> line;
    if (text.starts_with(input_ + ":")) {
      text.remove_prefix(input_.size() + 1);
      line = to_number(text.substr(0, text.find(':')));
      text = trim(text.substr(text.find(':') + 1));
    }
    Error error{ErrorKind::malformed, join({"glslang says: ", text})};
    if (line.value_or(0) == 0)
      return error;
    return at_line(error, source_.content, skipped_lines_ + *line - 1, source_.first_line);
  }

  const Source &source_;
  TemporaryFolder folder_;
  std::string input_;
  Arguments arguments_;
  uint64_t skipped_lines_ = 0;
};

} // namespace

std::string compile_glsl(const Source &source, std::optional<uint32_t> version,
                         const ReadSettings &settings) try {
  const Compilation compilation(source, choose_stage(source, settings.stage), settings.glsl);
  if (settings.opengl)
    return *compilation.for_opengl(version.value_or(spirv_1(0)));
  if (version)
    return *compilation.at(*version);
  // GLSL has nothing that needs just 1.1 or 1.2.
  for (const uint32_t minor : {0, 3, 4, 5})
    if (Result<std::string> binary = compilation.at(spirv_1(minor)))
      return *std::move(binary);
  return *compilation.at(spirv_1(newest_minor_version));
} catch (const Unreadable &) {
  throw;
} catch (const std::runtime_error &error) {
  unsupported("cannot hand the source to glslang: ", error.what());
}

} // namespace weft::tools
