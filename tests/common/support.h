// What the tests of every area share.
#pragma once

#include <weft/ir.h>

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace weft::test {

// Throws std::runtime_error, which fails the test, where `result` is an error.
template <class T> T must(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message());
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

// Puts "weft 1" and "stage fragment" before IR text, as far as it lacks them.
std::string with_header(std::string_view text);
// The header may be left out. Throws where the text is refused.
Shader parse_or_fail(Context &context, std::string_view text);

// `environment` is as for spirv-as --target-env. Throws where the text is refused.
std::vector<uint32_t> assemble(std::string_view text, const std::string &environment = "vulkan1.3");
std::string disassemble(std::span<const uint32_t> words);
// What spirv-val says is wrong, with scalar layouts allowed; empty for a valid module.
std::string validation_fault(std::span<const uint32_t> words,
                             const std::string &environment = "vulkan1.3");

// Paths are relative to tests/, unless they are absolute.
std::string data_path(const std::string &path);
std::string read_file(const std::string &path);
// Of pairs of hexadecimal digits, with white space between them.
std::vector<uint8_t> read_hex_file(const std::string &path);
// Expects the file to hold `text`. With WEFT_UPDATE set, the file is written instead.
void expect_file(const std::string &path, const std::string &text);
// All files under `folder` whose names end in `suffix`, sorted. Throws if there are none.
std::vector<std::string> data_files(const std::string &folder, std::string_view suffix);

// The shader verifies, and comes back equal from clone() and from both stored forms.
testing::AssertionResult is_sound(const Shader &shader);
// Structural equality; a failure shows both texts.
testing::AssertionResult is_same(const Shader &actual, const Shader &expected);
// `checks` are as in a `--- check` section (tests/common/cases.h).
testing::AssertionResult passes_checks(std::string_view text, std::string_view checks);

} // namespace weft::test
