// One row of a report.
#include "tools/batch/record.h"

#include "tools/input/files.h"
#include "tools/input/printable.h"

namespace weft::tools {

void Record::refuse(const Error &error) {
  status = from_name<Status>(name_of(error.kind)).value_or(Status::malformed);
  message = error.message();
  cause = error.instruction.empty() ? error.cause : error.instruction + ": " + error.cause;
}

std::string Record::name() const {
  std::string text;
  for (const std::string &part : {shader, variant, entry, stage.empty() ? "" : "(" + stage + ")"})
    if (!part.empty())
      text += text.empty() ? part : " " + part;
  return text;
}

std::string Record::title() const {
  const std::string inside = name();
  return inside.empty() ? file : file + ": " + inside;
}

std::string Record::key() const {
  std::string text = printable_line(normal_path(file));
  for (const std::string *part : {&shader, &variant, &entry, &stage})
    text += '\n' + printable_line(*part);
  return text;
}

} // namespace weft::tools
