// Makes each fuzzer's first corpus from the tests' own inputs.
//
// Usage: fuzz-seeds FOLDER, which gets a folder for each target.
#include "support/fail.h"
#include "tests/common/cases.h"
#include "tests/common/matrix.h"
#include "tests/fuzz/archive_listing.h"
#include "tests/generators/families.h"
#include "tests/generators/program.h"
#include "tools/batch/json_lines.h"
#include "tools/input/detect.h"

#include <weft/cache.h>
#include <weft/layout.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>
#include <weft/target.h>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace {

using namespace weft;
namespace fs = std::filesystem;

constexpr size_t largest_seed = 8192;

template <class Range> std::string_view bytes_of(const Range &range) {
  return {reinterpret_cast<const char *>(range.data()), range.size() * sizeof(range[0])};
}

std::string layout_file(std::span<const LayoutBinding> bindings) {
  std::string text = R"({"version": 1, "push_constant_bytes": 128, "bindings": [)";
  for (const LayoutBinding &b : bindings) {
    text += join({&b == bindings.data() ? "\n" : ",\n", R"({"set": )", b.set, R"(, "binding": )",
                  b.binding, R"(, "count": )", b.count, R"(, "type": ")", name_of(b.type),
                  R"(", "stages": ["fragment", "compute"], "immutable_samplers": false})"});
  }
  return text + "]}";
}

class Seeds {
public:
  explicit Seeds(fs::path folder) : folder_(std::move(folder)) {
    for (const BuiltinTarget &builtin : builtin_targets())
      target_files_.push_back(target_to_json(builtin_target(builtin.name).value()));
  }

  void add_case(const test::Case &test) {
    for (const auto &[name, text] : test.sections)
      add_by_content(text);
    if (test.has("spirv"))
      return add_module(test.words());
    add("ir_text", test::with_header(test.section("prelude") + test.section("ir")));
    const Result<Shader> shader = test.input(context_);
    if (!shader)
      return;
    add_shader(*shader);
    if (test.has("inputs"))
      add("run_file", test.section("inputs") + '\0' + print(*shader));
    if (const Result<Vec<uint32_t>> words = write_spirv(*shader))
      add("spirv", bytes_of(*words));
  }

  void add_module(std::span<const uint32_t> words) {
    add("spirv", bytes_of(words));
    if (const Result<Shader> shader = read_spirv(context_, words)) {
      add("ir_text", print(*shader));
      add_shader(*shader);
    }
  }

  // `records` names the modules 1, 2 and 3 for these stages.
  void add_archives(const std::string &records) {
    std::string listing;
    char hash = '1';
    for (const char *const stage : {"compute", "vertex", "fragment"}) {
      const std::string text = join({"weft 1\nstage ", stage, "\nfunction @main {\n  return\n}\n"});
      listing += fuzz::module_listing(hash++, *write_spirv(*parse(context_, text)));
    }
    listing += records;
    add("archive", listing);
    for (const bool compress : {false, true})
      add("archive", fuzz::archive_from_listing(listing, compress));
  }

  void add_by_content(const std::string &text) {
    const tools::FileKind kind = tools::detect(text).kind;
    if (kind == tools::FileKind::amber_script || kind == tools::FileKind::vk_script)
      add("amber_script", text);
    else if (kind == tools::FileKind::words)
      add("word_list", text);
    else if (kind == tools::FileKind::log)
      add("log", text);
    else if (kind == tools::FileKind::ir_text)
      add("ir_text", text);
    else if (text.starts_with('{') && text.find("\"status\"") != std::string::npos)
      add("report", text);
    else if (text.starts_with('{'))
      add("target_file", text);
  }

private:
  void add_shader(const Shader &shader) {
    add("ir_binary", bytes_of(turn_ == 0 ? *encode_cache_entry(shader, {}) : *encode(shader)));
    const std::string text = print(shader);
    if (text.find("image<") != std::string::npos)
      add("target_file", target_files_[turn_ % target_files_.size()] + '\0' + text);
    if (const auto layout = derive_layout(shader); layout && !layout->empty())
      add("layout_file", layout_file(*layout) + '\0' + text);
    ++turn_;
  }

  void add(const char *target, std::string_view bytes) {
    if (bytes.empty() || bytes.size() > largest_seed)
      return;
    fs::create_directories(folder_ / target);
    const std::string name = std::to_string(std::hash<std::string_view>()(bytes));
    std::ofstream(folder_ / target / name, std::ios::binary) << bytes;
  }

  fs::path folder_;
  Context context_;
  std::vector<std::string> target_files_;
  size_t turn_ = 0;
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: fuzz-seeds FOLDER\n";
    return 2;
  }
  Seeds seeds(argv[1]);
  for (const test::Case &test : test::read_cases(".")) {
    try {
      seeds.add_case(test);
    } catch (const std::runtime_error &) {
      continue; // the case's area has its own way to make a module of it
    }
  }
  for (const std::string &path : test::data_files(".", ""))
    seeds.add_by_content(test::read_file(path));
  seeds.add_by_content(tools::json_line({.file = "a.amber", .shader = "fill", .message = "\t\""}));
  for (const std::string &path : test::data_files("fuzz", ".listing"))
    seeds.add_archives(test::read_file(path));
  for (const generators::Family &family : generators::families())
    seeds.add_module(family.make(3));
  for (uint32_t seed = 0; seed < 60; ++seed)
    seeds.add_module(to_spirv(generators::random_program(seed), 1));
  const std::vector<test::MatrixShader> matrix = test::texture_matrix();
  for (const test::MatrixShader &shader : std::span(matrix).first(200))
    seeds.add_module(shader.words());
}
