// Tells what a file holds from its first bytes.
#include "tools/input/detect.h"

#include "tools/input/amber.h"
#include "tools/input/archive.h"
#include "tools/input/encoding.h"
#include "tools/input/text.h"
#include "tools/input/word_list.h"

#include <weft/ir.h>

#include <algorithm>
#include <cctype>

namespace weft::tools {
namespace {

using namespace std::literals;

struct Signature {
  std::string_view start;
  Detected detected;
};

constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";
constexpr Detected compressed = {FileKind::no_shader, "is compressed; unpack it first"};
constexpr Detected own_report = {FileKind::report, "is a report, not a shader"};

constexpr Signature binary_signatures[] = {
    {spirv_magic, {FileKind::spirv}},
    {"\x07\x23\x02\x03", {FileKind::spirv}},
    {archive_magic, {FileKind::archive}},
    {"BC\xc0\xde", {FileKind::other_source, "is LLVM bitcode or bare DXIL, not SPIR-V"}},
    {"MTLB", {FileKind::other_shader, "is a Metal library, not SPIR-V"}},
    {"\x1f\x8b", compressed},
    {"PK\x03\x04", compressed},
    {"\x28\xb5\x2f\xfd", compressed},
    {"\xfd\x37zXZ", compressed},
};

constexpr Signature text_signatures[] = {
    {"version https://git-lfs",
     {FileKind::no_shader, "is a Git LFS pointer, not the file itself; run 'git lfs pull'"}},
    {spirv_magic,
     {FileKind::other_shader, "is a SPIR-V binary that was saved as text, which damages it; have "
                              "the compiler write the file with -o, not through a redirect"}},
    {"<!DOCTYPE html", {FileKind::no_shader, "is a web page, not a shader"}},
    // A report's messages quote shaders, so it could be mistaken for one.
    {R"({"file":)", own_report},
    {"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", own_report},
};

// In the order of Stage.
constexpr const char *glsl_extensions[] = {"vert",  "tesc",  "tese",  "geom", "frag",
                                           "comp",  "task",  "mesh",  "rgen", "rint",
                                           "rahit", "rchit", "rmiss", "rcall"};
static_assert(std::size(glsl_extensions) == count_of<Stage>);

// In lower case.
std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  std::string extension(dot != std::string_view::npos && path[dot] == '.' ? path.substr(dot + 1)
                                                                          : "");
  for (char &c : extension)
    c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return extension;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_assembly(std::string_view text) {
  std::string_view code = after_comments(text, ";");
  if (code.starts_with('%') && contains(code, "="))
    code = trim(code.substr(code.find('=') + 1));
  return starts_with_opcode(code) || text.starts_with("; SPIR-V");
}

bool is_log(std::string_view text) {
  return starts_with_any(text, {"#sessionInfo", "#beginSession", "#beginTestCaseResult"}) ||
         contains(text, "\n#beginTestCaseResult ") ||
         (text.starts_with('<') && contains(text, "<TestCaseResult"));
}

bool is_glsl(std::string_view text) {
  const std::string_view code = after_c_comments(text);
  return code.starts_with('#') && starts_with_any(trim(code.substr(1)), {"version ", "version\t"});
}

Detected detect_text(std::string_view text, std::string_view path) {
  if (text.empty())
    return {FileKind::no_shader, "is empty"};
  for (const Signature &signature : text_signatures)
    if (text.starts_with(signature.start))
      return signature.detected;
  if (is_ir_text(text))
    return {FileKind::ir_text};
  if (is_assembly(text))
    return {FileKind::assembly};
  if (is_log(text))
    return {FileKind::log};

  if (is_amber_script(text))
    return {FileKind::amber_script};
  if (is_vk_script(text))
    return {FileKind::vk_script};
  if (is_word_list(text))
    return {FileKind::words};
  if (contains(text, "\0"sv))
    return {FileKind::no_shader,
            "is not SPIR-V: it does not start with the magic number 0x07230203; if it is text, "
            "save it as UTF-8, or as UTF-16 with a byte-order mark"};
  const bool is_hlsl =
      !is_glsl(text) && (extension_of(path) == "hlsl" || extension_of(path) == "slang" ||
                         contains(text, ": SV_") || contains(text, "[numthreads("));
  if (is_hlsl)
    return {FileKind::other_source, "is HLSL or Slang; compile it to SPIR-V first"};
  if (is_glsl(text) && !contains(text, "main") && !contains(text, "#include") &&
      text.size() < head_size / 4)
    return {FileKind::other_source, "is GLSL with no main function"};
  if (is_glsl(text) || (stage_of_path(path) && contains(text, "main")))
    return {FileKind::glsl};
  if (contains(text, "\x1b["))
    return {FileKind::no_shader, "has a terminal's colour codes in it; save it without colour"};
  if (contains(text, "__kernel ") || contains(text, "kernel void "))
    return {FileKind::other_source, "is the source of an OpenCL kernel; Weft reads Vulkan shaders"};
  return {FileKind::no_shader,
          "is not a shader: expected SPIR-V (a binary, assembly or a list of "
          "words), GLSL, an Amber script, a dEQP log, a Fossilize archive or Weft IR"};
}

} // namespace

Detected detect(std::string_view head, std::string_view path) {
  for (const Signature &signature : binary_signatures)
    if (head.starts_with(signature.start))
      return signature.detected;
  if (head.size() > 1 && spirv_magic.starts_with(head))
    return {FileKind::spirv};
  if (head.size() > 1 && archive_magic.starts_with(head))
    return {FileKind::archive};
  if (head.starts_with("DXBC") || head.starts_with("DXIL"))
    return {FileKind::other_shader,
            contains(head, "DXIL")
                ? "is DXIL (a DXBC container), not SPIR-V; compile it with 'dxc -spirv'"
                : "is DXBC, not SPIR-V; compile its source with 'dxc -spirv'"};
  if (is_ir_binary(as_bytes(head)))
    return {FileKind::ir_binary};
  return detect_text(trim(decode_text(head)), path);
}

bool has_shader_extension(std::string_view path) {
  constexpr std::string_view extensions[] = {"spv",      "spirv", "spvasm", "amber", "qpa",
                                             "vkscript", "weft",  "weftb",  "foz"};
  return std::ranges::count(extensions, extension_of(path)) != 0;
}

bool has_source_extension(std::string_view path) {
  constexpr std::string_view extensions[] = {"glsl", "hlsl", "hlsli", "slang", "wgsl", "metal"};
  return stage_of_path(path) || std::ranges::count(extensions, extension_of(path)) != 0;
}

std::optional<Stage> stage_of_path(std::string_view path) {
  if (extension_of(path) == "glsl")
    path.remove_suffix(5);
  for (uint32_t stage = 0; stage < count_of<Stage>; ++stage)
    if (extension_of(path) == glsl_extensions[stage])
      return static_cast<Stage>(stage);
  return std::nullopt;
}

const char *glsl_extension(Stage stage) { return glsl_extensions[static_cast<size_t>(stage)]; }

} // namespace weft::tools
