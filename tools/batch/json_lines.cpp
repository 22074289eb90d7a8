// Reports as JSON Lines: one object to a line, one line to a record.
#include "tools/batch/json_lines.h"

#include "support/fail.h"
#include "support/json_node.h"
#include "support/suggest.h"
#include "tools/input/files.h"
#include "tools/input/printable.h"
#include "tools/input/text.h"

namespace weft::tools {
namespace {

constexpr uint32_t report_version = 1;

struct TextField {
  const char *key;
  std::string Record::*member;
  bool always;
};
constexpr TextField text_fields[] = {
    {"file", &Record::file, true},        {"shader", &Record::shader, true},
    {"variant", &Record::variant, false}, {"entry", &Record::entry, true},
    {"stage", &Record::stage, true},      {"message", &Record::message, true},
    {"output", &Record::output, false},
};

Record parse_record(std::string_view line) try {
  const Json object = Json::parse(line);
  if (!object.is_object() || !object.contains("file") || !object.contains("status"))
    malformed(R"(expected an object with "file" and "status")");
  const Node root{object, ""};
  if (const uint32_t version = root.number_at("version").value_or(report_version);
      version != report_version)
    malformed("the report has version ", version, ", and this Weft reads ", report_version);
  if (object.value("partial", false))
    malformed("the report is partial: its run was interrupted, or has not ended yet");
  Record record;
  for (const TextField &field : text_fields)
    if (object.contains(field.key) && !object[field.key].is_null())
      record.*field.member = object[field.key].get<std::string>();
  const auto status = object["status"].get<std::string>();
  if (!from_name<Status>(status))
    malformed(unknown_name("status", status, names_of<Status>));
  record.status = *from_name<Status>(status);
  record.instructions = root.number_at("instructions").value_or(0);
  record.textures = root.number_at("textures").value_or(0);
  if (object.contains(name_of(Count::alu))) {
    CodeCounts &counts = record.counts.emplace();
    for (uint32_t i = 0; i < count_of<Count>; ++i)
      counts.values[i] = root.number_at(std::string(names_of<Count>[i]).c_str()).value_or(0);
  }
  return record;
} catch (const Json::exception &error) {
  const std::string_view text = error.what(); // "[id] parse error at line 1, column 9: cause"
  const size_t cause = text.find(contains(text, "parse error") ? ": " : "] ");
  malformed("expected one JSON object on each line: ", text.substr(cause + 2));
}

} // namespace

std::string json_line(const Record &record, bool is_partial) {
  OrderedJson row = OrderedJson::object();
  // Growing would copy the members.
  row.get_ref<OrderedJson::object_t &>().reserve(13 + count_of<Count>);
  for (const TextField &field : text_fields) {
    if (field.member == &Record::message)
      row["status"] = name_of(record.status);
    if (field.always || !(record.*field.member).empty())
      row[field.key] = printable(record.*field.member);
  }
  row["instructions"] = record.instructions;
  row["textures"] = record.textures;
  for (uint32_t i = 0; record.counts && i < count_of<Count>; ++i)
    row[names_of<Count>[i]] = record.counts->values[i];
  if (record.coverage)
    row["coverage"] = *record.coverage / 10.0;
  row["version"] = report_version;
  if (is_partial)
    row["partial"] = true;
  return row.dump() + '\n';
}

void read_json_lines(const std::string &path, const std::function<void(const Record &)> &take) {
  const std::string text = read_text_file(path);
  std::string_view rest = text;
  for (uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.empty() || line.starts_with('#'))
      continue;
    const Result<Record> record = attempt([&] { return parse_record(line); });
    if (!record)
      throw std::runtime_error(path + ": " + at_line(record.error(), line, 0, number).message());
    take(*record);
  }
}

} // namespace weft::tools
