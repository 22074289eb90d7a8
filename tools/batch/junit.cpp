// The JUnit report: one suite, with a test case for each record.
#include "tools/batch/junit.h"

#include "tools/input/printable.h"
#include "tools/input/text.h"

#include <fmt/core.h>

#include <system_error>

namespace weft::tools {
namespace {

std::string xml(std::string_view bytes) {
  std::string text;
  for (const char c : printable(bytes)) {
    if (contains("<>&\"\n\t", {&c, 1}))
      text += fmt::format("&#{};", static_cast<int>(c));
    else
      text += c;
  }
  return text;
}

void require(bool worked) {
  if (!worked)
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep the JUnit report's cases in a temporary file");
}

} // namespace

JunitReport::JunitReport(const std::string &path, std::string suite)
    : file_(path), suite_(std::move(suite)), cases_(std::tmpfile()) {
  require(cases_ != nullptr);
}

void JunitReport::add(const Record &record, Verdict verdict, double seconds) {
  std::string inside;
  if (verdict == Verdict::failed)
    inside = fmt::format(R"(<failure type="{0}" message="{1}">{1}</failure>)",
                         name_of(record.status), xml(record.message));
  else if (verdict == Verdict::fixed)
    inside = R"(<failure type="fixed" message="no longer refused; update the expectations"/>)";
  else if (verdict != Verdict::passed)
    inside = fmt::format(R"(<skipped message="{}{}"/>)",
                         verdict == Verdict::known ? "known refusal: " : "", xml(record.message));
  ++tests_;
  if (!inside.empty())
    ++(fails_run(verdict) ? failures_ : skipped_);
  seconds_ += seconds;
  const std::string name = record.name();
  const std::string line =
      fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.6f}\"{}\n",
                  xml(record.file), xml(name.empty() ? record.file : name), seconds,
                  inside.empty() ? "/>" : ">" + inside + "</testcase>");
  require(std::fputs(line.c_str(), cases_.get()) >= 0);
}

void JunitReport::commit(std::string_view error) {
  const uint64_t errors = error.empty() ? 0 : 1;
  require(std::fflush(cases_.get()) == 0);
  std::rewind(cases_.get());
  file_.write(
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} "
                  "skipped=\"{1}\">\n",
                  fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                              suite_, tests_ + errors, failures_, errors, seconds_),
                  skipped_));
  char piece[1 << 16];
  while (const size_t count = std::fread(piece, 1, sizeof piece, cases_.get()))
    file_.write({piece, count});
  require(std::ferror(cases_.get()) == 0);
  if (errors != 0)
    file_.write(fmt::format("    <testcase classname=\"{}\" name=\"the whole run\"><error "
                            "message=\"{}\"/></testcase>\n",
                            suite_, xml(error)));
  file_.write("  </testsuite>\n</testsuites>\n");
  file_.commit();
}

} // namespace weft::tools
