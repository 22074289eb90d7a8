// What the tests of every area share.
#include "tests/common/support.h"

#include "tests/common/lines.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace weft::test {

namespace {

testing::AssertionResult comes_back(const char *route, const Result<Shader> &copy,
                                    const Shader &shader, const std::string &text) {
  if (!copy)
    return testing::AssertionFailure() << route << ": " << copy.error().message() << "\n" << text;
  if (!equal(*copy, shader) || hash(*copy) != hash(shader) || print(*copy) != text)
    return testing::AssertionFailure() << route << " changed\n" << text << "into\n" << print(*copy);
  return testing::AssertionSuccess();
}

// Returns where the match ends. In `pattern`, "..." stands for any text.
size_t match(std::string_view line, std::string_view pattern) {
  size_t at = 0;
  while (true) {
    const size_t gap = pattern.find("...");
    const std::string_view piece = pattern.substr(0, gap);
    at = line.find(piece, at);
    if (at == std::string_view::npos)
      return at;
    at += piece.size();
    if (gap == std::string_view::npos)
      return at;
    pattern.remove_prefix(gap + 3);
  }
}

} // namespace

std::string with_header(std::string_view text) {
  if (is_ir_text(text))
    return std::string(text);
  const std::vector<std::string_view> lines = lines_of(text);
  const bool has_stage = std::ranges::any_of(
      lines, [](std::string_view line) { return trimmed(line).starts_with("stage "); });
  return (has_stage ? "weft 1\n" : "weft 1\nstage fragment\n") + std::string(text);
}

Shader parse_or_fail(Context &context, std::string_view text) {
  return must(parse(context, with_header(text)));
}

std::string data_path(const std::string &path) {
  return (std::filesystem::path(WEFT_TESTS_DIR) / path).generic_string();
}

std::string read_file(const std::string &path) {
  const std::ifstream file(data_path(path), std::ios::binary);
  if (!file)
    throw std::runtime_error("cannot read " + data_path(path));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::vector<uint8_t> read_hex_file(const std::string &path) {
  std::istringstream text(read_file(path));
  std::vector<uint8_t> bytes;
  for (unsigned byte = 0; text >> std::hex >> byte;)
    bytes.push_back(static_cast<uint8_t>(byte));
  return bytes;
}

void expect_file(const std::string &path, const std::string &text) {
  if (std::getenv("WEFT_UPDATE") != nullptr)
    std::ofstream(data_path(path), std::ios::binary) << text;
  EXPECT_TRUE(read_file(path) == text) << path << " is stale: run this test with WEFT_UPDATE=1";
}

std::vector<std::string> data_files(const std::string &folder, std::string_view suffix) {
  std::vector<std::string> paths;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(data_path(folder))) {
    if (entry.is_regular_file() && entry.path().string().ends_with(suffix))
      paths.push_back(entry.path().generic_string());
  }
  if (paths.empty())
    throw std::runtime_error("no " + std::string(suffix) + " files in " + data_path(folder));
  std::ranges::sort(paths);
  return paths;
}

testing::AssertionResult is_sound(const Shader &shader) {
  const std::string text = print(shader);
  if (const Result<> verdict = verify(shader); !verdict)
    return testing::AssertionFailure() << "verify: " << verdict.error().message() << "\n" << text;
  testing::AssertionResult result = comes_back("clone", shader.clone(), shader, text);
  if (result)
    result = comes_back("the text form", parse(shader.context(), text), shader, text);
  if (result)
    result =
        comes_back("the binary form", decode(shader.context(), must(encode(shader))), shader, text);
  return result;
}

testing::AssertionResult is_same(const Shader &actual, const Shader &expected) {
  if (equal(actual, expected))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got\n"
                                     << print(actual) << "\nbut expected\n"
                                     << print(expected);
}

testing::AssertionResult passes_checks(std::string_view text, std::string_view checks) {
  const std::vector<std::string_view> lines = lines_of(text);
  auto next = lines.begin();
  for (const std::string_view line : lines_of(checks)) {
    const std::string_view check = trimmed(line);
    if (check.empty() || check.starts_with("//"))
      continue;
    const bool is_counted = check.starts_with("not: ") || check.starts_with("count ");
    const std::string_view pattern = is_counted ? check.substr(check.find(": ") + 2) : check;
    const auto matches = [&](std::string_view candidate) {
      return match(std::string(candidate) + "$", pattern) != std::string_view::npos;
    };
    bool holds = false;
    if (is_counted) {
      const int wanted = check[0] == 'n' ? 0 : std::stoi(std::string(check.substr(6)));
      holds = std::ranges::count_if(lines, matches) == wanted;
    } else {
      next = std::find_if(next, lines.end(), matches);
      holds = next != lines.end();
      next += holds ? 1 : 0;
    }
    if (!holds)
      return testing::AssertionFailure() << "the check\n  " << check << "\nfails on\n" << text;
  }
  return testing::AssertionSuccess();
}

} // namespace weft::test
