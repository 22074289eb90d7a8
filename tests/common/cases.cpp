// Reads data files, and compares results with what their cases expect.
#include "tests/common/cases.h"

#include "support/fail.h"
#include "support/suggest.h"
#include "tests/common/case_names.h"
#include "tests/common/lines.h"
#include "tests/common/shorthand.h"

#include <weft/spirv.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>
#include <sstream>

namespace weft::test {

namespace {

const char *case_filter() { return std::getenv("WEFT_CASE"); }

// A file's path from tests/.
std::string short_path(const std::string &file) {
  return std::filesystem::path(file)
      .lexically_normal()
      .lexically_relative(data_path(""))
      .generic_string();
}

// Reads the lines of one file, and refuses the names that its area does not know.
class CaseParser {
public:
  explicit CaseParser(const std::string &path) {
    defaults_.file = data_path(path);
    const std::string file = short_path(defaults_.file);
    names_ = std::ranges::find_if(case_names,
                                  [&](const CaseNames &row) { return file.starts_with(row.path); });
    if (names_ == std::end(case_names))
      throw std::runtime_error(defaults_.file + ": tests/common/case_names.h has no row for it");
  }

  std::vector<Case> parse(const std::string &text) && {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      ++line_number_;
      if (!line.starts_with('#'))
        add_line(line);
    }
    return std::move(cases_);
  }

private:
  Case &current() { return cases_.empty() ? defaults_ : cases_.back(); }

  [[noreturn]] void refuse(const std::string &reason) const {
    throw std::runtime_error(join({defaults_.file, ":", line_number_, ": ", reason}));
  }

  void add_line(std::string_view line) {
    const size_t colon = line.find(':');
    if (line.starts_with("=== "))
      begin_case(trimmed(line.substr(4)));
    else if (line.starts_with("--- "))
      begin_section(std::string(trimmed(line.substr(4))));
    else if (line.starts_with("==") || line.starts_with("--"))
      refuse("expected '=== name' or '--- section'");
    else if (section_ != nullptr)
      section_->append(line).append("\n");
    else if (colon != std::string_view::npos)
      add_option(std::string(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
    else if (!trimmed(line).empty())
      refuse("expected 'option: value'");
  }

  void begin_case(std::string_view name) {
    cases_.push_back(defaults_);
    current().line = line_number_;
    current().name = name;
    section_ = nullptr;
    given_.clear();
  }

  void begin_section(const std::string &name) {
    check_name("section", name, join({names_->sections, ", rows"}));
    section_ = &current().sections[name];
    section_->clear();
  }

  void add_option(const std::string &name, std::string_view value) {
    const std::string choices = check_name("option", name, names_->options);
    const std::vector<std::string_view> allowed = split(choices, "|");
    const bool comes_from_rows = value.starts_with('{');
    if (!allowed.empty() && !comes_from_rows && std::ranges::count(allowed, value) == 0)
      refuse(unknown_name(name + " value", value, allowed));
    current().options[name] = value;
  }

  // Returns what follows the name's "=" in `list`.
  std::string check_name(std::string_view kind, const std::string &name, std::string_view list) {
    if (!given_.emplace(kind, name).second)
      refuse(join({"the ", kind, " \"", name, "\" is given twice"}));
    std::vector<std::string_view> known;
    for (const std::string_view entry : split(list, ",")) {
      const std::vector<std::string_view> parts = split(trimmed(entry), "=");
      if (parts.empty())
        continue;
      if (parts[0] == name)
        return std::string(parts.size() > 1 ? parts[1] : "");
      known.push_back(parts[0]);
    }
    refuse(known.empty() ? join({"unknown ", kind, " \"", name, "\"; this file takes none"})
                         : unknown_name(kind, name, known));
  }

  const CaseNames *names_ = nullptr;
  Case defaults_;
  std::vector<Case> cases_;
  std::string *section_ = nullptr;
  std::set<std::pair<std::string, std::string>> given_; // the kinds and names in the current case
  int line_number_ = 0;
};

bool matches(const Case &test, std::string_view filter) {
  return join({"tests/", short_path(test.file), ":", test.name}).find(filter) != std::string::npos;
}

// One WEFT_CASE goes to every test program, and most of them have no case that it matches. So each
// program holds it against the cases of all areas, before its first test.
class FilterCheck : public testing::Environment {
  void SetUp() override {
    if (case_filter() == nullptr)
      return;
    // A failed assertion here would be buried under a line for each test that it skips.
    if (const testing::AssertionResult found = matches_some_case(case_filter()); !found) {
      std::cerr << found.message() << "\n";
      std::exit(EXIT_FAILURE);
    }
  }
};

[[maybe_unused]] const testing::Environment *const filter_check =
    testing::AddGlobalTestEnvironment(new FilterCheck);

std::string replaced(std::string text, const std::string &old, std::string_view with) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
  return text;
}

Case for_row(Case test, std::string_view row) {
  test.sections.erase("rows");
  test.name += ": " + std::string(row);
  const std::string text = replaced(" " + std::string(row), " |", " \t");
  std::vector<std::string_view> fields = split(text, "\t");
  fields.resize(9);
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string field = replaced(std::string(trimmed(fields[i])), " / ", "\n");
    for (auto *const parts : {&test.options, &test.sections}) {
      for (auto &[key, part] : *parts)
        part = replaced(part, "{" + std::to_string(i + 1) + "}", field);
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

std::vector<Case> parse_cases(const std::string &path, const std::string &text) {
  std::vector<Case> cases;
  for (Case &test : CaseParser(path).parse(text)) {
    const std::string rows = test.section("rows");
    for (const std::string_view row : lines_of(rows))
      cases.push_back(for_row(test, row));
    if (lines_of(rows).empty())
      cases.push_back(std::move(test));
  }
  if (cases.empty())
    throw std::runtime_error("no cases in " + path);
  return cases;
}

std::vector<Case> read_cases(const std::string &path) {
  std::vector<Case> cases;
  for (const std::string &file :
       path.ends_with(".test") ? std::vector{path} : data_files(path, ".test"))
    std::ranges::move(parse_cases(file, read_file(file)), std::back_inserter(cases));
  return cases;
}

std::vector<Case> selected_cases(const std::string &path) {
  std::vector<Case> cases = read_cases(path);
  if (const char *const filter = case_filter())
    std::erase_if(cases, [&](const Case &test) { return !matches(test, filter); });
  return cases;
}

testing::AssertionResult matches_some_case(std::string_view filter) {
  if (std::ranges::any_of(read_cases("."), [&](const Case &test) { return matches(test, filter); }))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "WEFT_CASE=" << filter << " matches no case in tests/";
}

void for_each_case(const std::string &path, const std::function<void(const Case &)> &body) {
  for (const Case &test : selected_cases(path)) {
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
