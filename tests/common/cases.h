// Runs the cases of data files, whose names end in ".test":
//
//   # A comment. Options and sections before the first case hold for all that lack their own.
//   passes: simplify, dead_code
//
//   === the name of a case
//   target: v3d
//   --- ir
//   IR text; "weft 1" and "stage fragment" may be left out. Or `--- spirv` and SPIR-V assembly:
//   a whole module, or without OpMemoryModel the shorthand of tests/common/shorthand.h, whose
//   outline is in the options `model`, `capabilities` and `undeclared`.
//   --- expect
//   The IR that results, compared with equal(). Or `--- same`, where it equals the input.
//   --- check
//   Text that a line of the printed result has, in this order; "..." is anything, "$" its end.
//   not: text that no line has
//   count 4: text that just so many lines have
//   --- error
//   unsupported: checks as above, on the error's kind and message
//
// A `--- rows` section makes a case of each of its lines. " | " separates a line's fields, which
// replace {1}, {2} and so on in the other sections and the options; " / " in a field breaks the
// line.
//
// With a `--- frame` section, the `expect` section stands in place of its "...".
//
// A `--- prelude` section is put before the `ir` and `expect` sections, or before shorthand. What
// other options and sections mean is up to the area. tests/common/case_names.h lists those of each
// area. Any other name fails the file, and so does a name that a case gives twice.
//
// WEFT_CASE=text runs only the cases whose "tests/file:name" has that text, and prints their
// results. It fails if no case of any area has the text.
#pragma once

#include "tests/common/support.h"

#include <functional>
#include <map>

namespace weft::test {

struct Case {
  std::string file;
  int line = 0;
  std::string name;
  std::map<std::string, std::string> options;
  std::map<std::string, std::string> sections;

  bool has(const std::string &key) const { return options.contains(key) || sections.contains(key); }
  std::string option(const std::string &key, const std::string &otherwise = "") const;
  // An option's items, which commas or spaces separate.
  std::vector<std::string> list(const std::string &key) const;
  std::string section(const std::string &key) const;

  std::string environment() const { return option("environment", "vulkan1.3"); }
  // The `spirv` section as a whole module, and that assembled for the environment.
  std::string assembly() const;
  std::vector<uint32_t> words() const;
  // The `ir` section parsed, or else the `spirv` section read.
  Result<Shader> input(Context &context) const;
};

// `path` is a file, or a folder of them, relative to tests/.
std::vector<Case> read_cases(const std::string &path);
// Those of them that WEFT_CASE picks.
std::vector<Case> selected_cases(const std::string &path);
// The cases of a file at `path` that holds `text`. A mistake throws, with the file and the line.
std::vector<Case> parse_cases(const std::string &path, const std::string &text);
// Whether `filter`, as WEFT_CASE, picks a case in any area.
testing::AssertionResult matches_some_case(std::string_view filter);

// Calls `body` for each selected case, so that failures and exceptions name the case.
void for_each_case(const std::string &path, const std::function<void(const Case &)> &body);

// Compares a result with the case's expectations, of which there must be one. A shader must also
// pass is_sound().
void expect_outcome(const Case &test, const Result<Shader> &result);

// All of the above, with `transform` between each input and its result:
//
//   TEST(Inline, Cases) {
//     run_cases("lower/inline", [](const Case &, Shader &shader) { return inline_calls(shader); });
//   }
void run_cases(const std::string &path,
               const std::function<Result<>(const Case &, Shader &)> &transform);

} // namespace weft::test
