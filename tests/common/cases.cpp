// Reads data files, and compares results with what their cases expect.
#include "tests/common/cases.h"

#include "tests/common/lines.h"
#include "tests/common/shorthand.h"

#include <weft/spirv.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

namespace weft::test {

namespace {

const char *case_filter() { return std::getenv("WEFT_CASE"); }

void read_case_file(const std::string &path, std::vector<Case> &cases) {
  std::istringstream file(read_file(path));
  Case defaults;
  defaults.file = data_path(path);
  Case *current = &defaults;
  std::string *section = nullptr;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.starts_with('#'))
      continue;
    if (line.starts_with("=== ")) {
      current = &cases.emplace_back(defaults);
      current->line = number;
      current->name = trimmed(std::string_view(line).substr(4));
      section = nullptr;
    } else if (line.starts_with("--- ")) {
      section = &current->sections[std::string(trimmed(std::string_view(line).substr(4)))];
      section->clear();
    } else if (section != nullptr) {
      *section += line + "\n";
    } else if (const size_t colon = line.find(':'); colon != std::string::npos) {
      current->options[line.substr(0, colon)] = trimmed(std::string_view(line).substr(colon + 1));
    } else if (!trimmed(line).empty()) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": expected 'option: value'");
    }
  }
}

std::string replaced(std::string text, const std::string &old, std::string_view with) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
  return text;
}

Case for_row(Case test, std::string_view row) {
  test.sections.erase("rows");
  test.name += ": " + std::string(row);
  const std::string text = replaced(" " + std::string(row), " |", " \t");
  std::vector<std::string_view> cells = split(text, "\t");
  cells.resize(9);
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = replaced(std::string(trimmed(cells[i])), " / ", "\n");
    for (auto *const parts : {&test.options, &test.sections}) {
      for (auto &[key, part] : *parts)
        part = replaced(part, "{" + std::to_string(i + 1) + "}", cell);
    }
  }
  return test;
}

void expect_error(const Case &test, const Error &error) {
  const std::string message = std::string(name_of(error.kind)) + ": " + error.message();
  if (case_filter() != nullptr)
    std::cout << message << "\n";
  ASSERT_FALSE(trimmed(test.section("error")).empty()) << message;
  EXPECT_TRUE(passes_checks(message, test.section("error")));
}

void expect_shader(const Case &test, const Shader &shader) {
  if (case_filter() != nullptr)
    std::cout << print(shader);
  ASSERT_FALSE(test.has("error")) << "expected an error, but got\n" << print(shader);
  ASSERT_TRUE(is_sound(shader));
  ASSERT_TRUE(test.has("expect") || test.has("same") || !trimmed(test.section("check")).empty())
      << "the case expects nothing of\n"
      << print(shader);
  if (test.has("expect")) {
    const std::string expected =
        test.has("frame")
            ? replaced(test.section("frame"), "...", test.section("expect"))
            : (test.has("ir") ? test.section("prelude") : "") + test.section("expect");
    EXPECT_TRUE(is_same(shader, parse_or_fail(shader.context(), expected)));
  }
  if (test.has("same")) {
    EXPECT_TRUE(is_same(shader, must(test.input(shader.context()))));
  }
  EXPECT_TRUE(passes_checks(print(shader), test.section("check")));
}

} // namespace

std::string Case::option(const std::string &key, const std::string &otherwise) const {
  return options.contains(key) ? options.at(key) : otherwise;
}

std::vector<std::string> Case::list(const std::string &key) const {
  const std::string text = option(key);
  const std::vector<std::string_view> items = split(text, ", ");
  return {items.begin(), items.end()};
}

std::string Case::section(const std::string &key) const {
  return sections.contains(key) ? sections.at(key) : "";
}

std::string Case::assembly() const {
  if (section("spirv").find("OpMemoryModel") != std::string::npos)
    return section("spirv");
  return expand_shorthand(section("prelude") + section("spirv"),
                          {option("model", "Fragment"), list("capabilities"), list("undeclared"),
                           assemble("OpNop", environment())[1]});
}

std::vector<uint32_t> Case::words() const { return assemble(assembly(), environment()); }

Result<Shader> Case::input(Context &context) const {
  if (has("spirv") && !has("ir"))
    return read_spirv(context, words());
  return parse(context, with_header(section("prelude") + section("ir")));
}

std::vector<Case> read_cases(const std::string &path) {
  std::vector<Case> written;
  for (const std::string &file :
       path.ends_with(".test") ? std::vector{path} : data_files(path, ".test"))
    read_case_file(file, written);
  std::vector<Case> cases;
  for (Case &test : written) {
    const std::string rows = test.section("rows");
    for (const std::string_view row : lines_of(rows))
      cases.push_back(for_row(test, row));
    if (rows.empty())
      cases.push_back(std::move(test));
  }
  if (cases.empty())
    throw std::runtime_error("no cases in " + path);
  return cases;
}

void for_each_case(const std::string &path, const std::function<void(const Case &)> &body) {
  const char *const filter = case_filter();
  for (const Case &test : read_cases(path)) {
    if (filter != nullptr && (test.file + ":" + test.name).find(filter) == std::string::npos)
      continue;
    const testing::ScopedTrace trace(test.file.c_str(), test.line, test.name);
    try {
      body(test);
    } catch (const std::exception &failure) {
      ADD_FAILURE() << failure.what();
    } catch (const Error &error) {
      ADD_FAILURE() << error.message();
    }
  }
}

void expect_outcome(const Case &test, const Result<Shader> &result) {
  if (result)
    expect_shader(test, *result);
  else
    expect_error(test, result.error());
}

void run_cases(const std::string &path,
               const std::function<Result<>(const Case &, Shader &)> &transform) {
  for_each_case(path, [&](const Case &test) {
    Context context;
    Result<Shader> result = test.input(context);
    if (result) {
      if (const Result<> done = transform(test, *result); !done)
        result = done.error();
    }
    expect_outcome(test, result);
  });
}

} // namespace weft::test
