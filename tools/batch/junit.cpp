// The JUnit report: one suite, with a test case for each record.
#include "tools/batch/junit.h"

#include "tools/input/printable.h"

#include <fmt/format.h>

#include <system_error>

namespace weft::tools {
namespace {

const xmlChar *xml_chars(const char *text) { return reinterpret_cast<const xmlChar *>(text); }

// The writer's output goes to memory, so it fails only when that runs out.
void check_xml(int result) {
  if (result < 0)
    throw std::bad_alloc();
}

void check_temporary_file(bool worked) {
  if (!worked)
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep the JUnit report's cases in a temporary file");
}

} // namespace

JunitReport::JunitReport(const std::string &path, std::string suite)
    : file_(path), suite_(std::move(suite)) {
  const int descriptor = open_temporary_file();
  check_temporary_file(descriptor >= 0);
  cases_.reset(fdopen(descriptor, "w+b"));
  check_temporary_file(cases_ != nullptr);
  check_xml(xmlTextWriterSetIndent(writer_.get(), 1));
}

void JunitReport::start(const char *element, Attributes attributes) {
  check_xml(xmlTextWriterStartElement(writer_.get(), xml_chars(element)));
  for (const auto &[name, value] : attributes)
    check_xml(xmlTextWriterWriteAttribute(writer_.get(), xml_chars(name),
                                          xml_chars(printable(value).c_str())));
}

void JunitReport::leaf(const char *element, Attributes attributes, std::string_view text) {
  start(element, attributes);
  if (!text.empty())
    check_xml(xmlTextWriterWriteString(writer_.get(), xml_chars(printable(text).c_str())));
  check_xml(xmlTextWriterEndElement(writer_.get()));
}

std::string JunitReport::take_xml() {
  check_xml(xmlTextWriterFlush(writer_.get()));
  std::string xml = reinterpret_cast<const char *>(xmlBufferContent(buffer_.get()));
  xmlBufferEmpty(buffer_.get());
  return xml;
}

void JunitReport::add(const Record &record, Verdict verdict, double seconds) {
  const std::string name = record.name();
  start("testcase", {{"classname", record.file},
                     {"name", name.empty() ? record.file : name},
                     {"time", fmt::format("{:.6f}", seconds)}});
  if (verdict == Verdict::failed)
    leaf("failure", {{"type", name_of(record.status)}, {"message", record.message}},
         record.message);
  else if (verdict == Verdict::fixed)
    leaf("failure", {{"type", "fixed"}, {"message", "no longer refused; update the expectations"}});
  else if (verdict != Verdict::passed)
    leaf("skipped",
         {{"message", (verdict == Verdict::known ? "known refusal: " : "") + record.message}});
  check_xml(xmlTextWriterEndElement(writer_.get()));
  check_temporary_file(std::fputs(take_xml().c_str(), cases_.get()) >= 0);
  ++tests_;
  if (verdict != Verdict::passed)
    ++(fails_run(verdict) ? failures_ : skipped_);
  seconds_ += seconds;
}

void JunitReport::commit(std::string_view error) {
  const uint64_t errors = error.empty() ? 0 : 1;
  check_xml(xmlTextWriterStartDocument(writer_.get(), "1.0", "UTF-8", nullptr));
  for (const char *element : {"testsuites", "testsuite"})
    start(element, {{"name", suite_},
                    {"tests", std::to_string(tests_ + errors)},
                    {"failures", std::to_string(failures_)},
                    {"errors", std::to_string(errors)},
                    {"time", fmt::format("{:.3f}", seconds_)}});
  check_xml(xmlTextWriterWriteAttribute(writer_.get(), xml_chars("skipped"),
                                        xml_chars(std::to_string(skipped_).c_str())));
  check_xml(xmlTextWriterWriteRaw(writer_.get(), xml_chars("\n"))); // closes the start tag
  file_.write(take_xml());

  check_temporary_file(std::fflush(cases_.get()) == 0);
  std::rewind(cases_.get());
  char piece[1 << 16];
  while (const size_t count = std::fread(piece, 1, sizeof piece, cases_.get()))
    file_.write({piece, count});
  check_temporary_file(std::ferror(cases_.get()) == 0);

  if (errors != 0) {
    start("testcase", {{"classname", suite_}, {"name", "the whole run"}});
    leaf("error", {{"message", error}});
  }
  check_xml(xmlTextWriterEndDocument(writer_.get()));
  file_.write(take_xml());
  file_.commit();
}

} // namespace weft::tools
