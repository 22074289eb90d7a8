// weft compare: what changed between two reports.
#include "tools/batch/json_lines.h"
#include "tools/commands/commands.h"
#include "tools/input/files.h"
#include "tools/input/printable.h"
#include "tools/input/text.h"

#include <fmt/core.h>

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

class Comparison {
public:
  void both(const Record &before, const Record &after) {
    const bool both_ok = before.status == Status::ok && after.status == Status::ok;
    if (both_ok) {
      instructions_[0] += before.instructions;
      instructions_[1] += after.instructions;
      textures_[0] += before.textures;
      textures_[1] += after.textures;
    }
    if (before.status != after.status) {
      regressed |= before.status == Status::ok || (after.failed() && !before.failed());
      add(after, outcome(before) + " -> " + outcome(after), new_status_);
    } else if (both_ok &&
               (before.instructions != after.instructions || before.textures != after.textures)) {
      add(after,
          change("instructions", before.instructions, after.instructions) + ", " +
              change("textures", before.textures, after.textures),
          new_counts_);
    } else {
      ++same_;
    }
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
    return fmt::format(
        "{}{} the same, {} with another status, {} with other counts, {} added, {} removed\n"
        "Where both are ok: {}, {}\n",
        lines_, same_, new_status_, new_counts_, added_, removed_,
        change("instructions", instructions_[0], instructions_[1]),
        change("textures", textures_[0], textures_[1]));
  }

  bool regressed = false;

private:
  void add(const Record &record, const std::string &what, uint64_t &count) {
    lines_ += printable_line(record.title() + ": " + what) + '\n';
    ++count;
  }

  std::string lines_;
  uint64_t same_ = 0, new_status_ = 0, new_counts_ = 0, added_ = 0, removed_ = 0;
  uint64_t instructions_[2] = {};
  uint64_t textures_[2] = {};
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
