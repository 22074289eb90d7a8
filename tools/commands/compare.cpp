// weft compare: what changed between two reports.
#include "tools/batch/json_lines.h"
#include "tools/commands/commands.h"
#include "tools/input/files.h"
#include "tools/input/printable.h"
#include "tools/input/text.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace weft::tools {
namespace {

struct CompareArguments {
  std::string before;
  std::string after;
};

std::string outcome(const Record &record) {
  std::string_view message = record.message;
  return record.status == Status::ok
             ? "ok"
             : fmt::format("{} ({})", name_of(record.status), take_line(message));
}

std::string change(std::string_view what, uint64_t before, uint64_t after) {
  std::string text = fmt::format("{} {} -> {}", what, before, after);
  if (before != 0 && before != after)
    text += fmt::format(" ({:+.1f}%)",
                        100 * (static_cast<double>(after) / static_cast<double>(before) - 1));
  return text;
}

// One of the counts, over the shaders that are `ok` in both reports.
struct Total {
  std::string_view name;
  uint64_t before = 0;
  uint64_t after = 0;
  uint64_t helped = 0;
  uint64_t hurt = 0;
};

// The counts of a record, in a fixed order. Reports of an older Weft have only the first two.
std::vector<std::pair<std::string_view, uint32_t>> counts_of(const Record &record) {
  std::vector<std::pair<std::string_view, uint32_t>> counts = {
      {"instructions", record.instructions}, {"textures", record.textures}};
  for (uint32_t i = 0; record.counts && i < count_of<Count>; ++i)
    counts.emplace_back(names_of<Count>[i], record.counts->values[i]);
  return counts;
}

class Comparison {
public:
  void both(const Record &before, const Record &after) {
    if (before.status != after.status) {
      regressed |= before.status == Status::ok || (after.failed() && !before.failed());
      return add(after, outcome(before) + " -> " + outcome(after), new_status_);
    }
    const std::string changes = before.status == Status::ok ? add_counts(before, after) : "";
    if (changes.empty())
      ++same_;
    else
      add(after, changes, new_counts_);
  }
  void added(const Record &record) {
    regressed |= record.failed();
    add(record, "added, " + outcome(record), added_);
  }
  void removed(const Record &record, bool is_replaced) {
    regressed |= !is_replaced;
    add(record, "removed, was " + outcome(record), removed_);
  }

  std::string text() const {
    std::string text = fmt::format(
        "{}{} the same, {} with another status, {} with other counts, {} added, {} removed\n",
        lines_, same_, new_status_, new_counts_, added_, removed_);
    if (!totals_.empty())
      text += "Where both are ok:\n";
    for (const Total &total : totals_)
      text += fmt::format("  {}, {} helped, {} hurt\n",
                          change(total.name, total.before, total.after), total.helped, total.hurt);
    return text;
  }

  bool regressed = false;

private:
  // Returns the counts that differ, as text.
  std::string add_counts(const Record &before, const Record &after) {
    const auto old_counts = counts_of(before);
    const auto new_counts = counts_of(after);
    std::string changes;
    for (size_t i = 0; i < std::min(old_counts.size(), new_counts.size()); ++i) {
      const auto [name, was] = old_counts[i];
      const uint32_t now = new_counts[i].second;
      Total &total = i < totals_.size() ? totals_[i] : totals_.emplace_back(Total{name});
      total.before += was;
      total.after += now;
      total.helped += now < was ? 1 : 0;
      total.hurt += now > was ? 1 : 0;
      if (now != was)
        changes += (changes.empty() ? "" : ", ") + change(name, was, now);
    }
    return changes;
  }

  void add(const Record &record, const std::string &what, uint64_t &count) {
    lines_ += printable_line(record.title() + ": " + what) + '\n';
    ++count;
  }

  std::string lines_;
  uint64_t same_ = 0, new_status_ = 0, new_counts_ = 0, added_ = 0, removed_ = 0;
  std::vector<Total> totals_;
};

void read_report(const std::string &path, const std::function<void(const Record &)> &take) {
  bool has_rows = false;
  read_json_lines(path, [&](const Record &record) {
    has_rows = true;
    take(record);
  });
  if (!has_rows)
    throw std::runtime_error(path + ": the report is empty, so there is nothing to compare");
}

void compare(const CompareArguments &options) {
  std::multimap<std::string, Record> before;
  read_report(options.before, [&](const Record &record) { before.emplace(record.key(), record); });
  Comparison comparison;
  std::set<std::string> present_after; // the files and the shaders that have a row afterwards
  read_report(options.after, [&](const Record &record) {
    present_after.insert({Record{record.file}.key(), Record{record.file, record.shader}.key()});
    const std::string key = record.key();
    const auto found = before.lower_bound(key);
    if (found == before.end() || found->first != key)
      return comparison.added(record);
    comparison.both(found->second, record);
    before.erase(found);
  });
  // A file or a shader that could not be read had one row, which those of its entry points replace.
  for (const auto &[key, record] : before)
    comparison.removed(record,
                       record.failed() && record.entry.empty() &&
                           present_after.contains(Record{record.file, record.shader}.key()));
  write_file("-", comparison.text());
  if (comparison.regressed)
    throw CLI::RuntimeError();
}

} // namespace

void declare_compare(CLI::App &command) {
  command.description(
      "Show what changed between two reports; fail on a new failure, skip or missing row");
  command.footer(R"(Examples:
  # See what a target costs
  weft compare generic.jsonl v3d.jsonl)");
  const auto options = std::make_shared<CompareArguments>();
  command.add_option("BEFORE", options->before, "The earlier report")
      ->type_name("FILE")
      ->required();
  command.add_option("AFTER", options->after, "The later report")->type_name("FILE")->required();
  command.callback([options] { compare(*options); });
}

} // namespace weft::tools
