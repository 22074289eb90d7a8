// The counts of a run, with its refusals grouped by cause, and its coverage.
#include "tools/batch/summary.h"

#include "tools/cli/terminal.h"
#include "tools/input/printable.h"
#include "tools/input/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace weft::tools {
namespace {

constexpr size_t most_groups = 1000;
constexpr size_t longest_cause = 300;

// Replaces each number and id with N, since they differ between shaders that share a cause.
std::string without_numbers(std::string_view text) {
  std::string plain;
  bool in_name = false; // such as Int64
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_number = is_digit(text[i]) && !in_name;
    while (is_number && i + 1 < text.size() && is_digit(text[i + 1]))
      ++i;
    in_name = !is_number && (is_letter(text[i]) || is_digit(text[i]));
    plain += is_number ? 'N' : text[i];
  }
  return plain;
}

} // namespace

void Summary::add(const Record &record, Verdict verdict) {
  ++records_;
  ++statuses_[static_cast<size_t>(record.status)];
  ++verdicts_[static_cast<size_t>(verdict)];
  if (record.coverage) {
    if (coverages_.empty() || *record.coverage < coverages_.begin()->first)
      least_covered_ = record.title();
    ++coverages_[*record.coverage];
  }
  if (record.status == Status::ok)
    return;
  std::string_view text = record.cause.empty() ? record.message : record.cause;
  std::string cause =
      fmt::format("{}: {}", name_of(record.status), take_line(text).substr(0, longest_cause));
  if (groups_.size() >= most_groups && !groups_.contains(without_numbers(cause)))
    cause = "other causes";
  const std::string key = without_numbers(cause);
  Group &group = groups_.try_emplace(key, Group{0, cause, record.title()}).first->second;
  ++group.count;
  if (group.cause != cause)
    group.cause = key;
}

std::string Summary::causes() const {
  std::vector<const Group *> sorted;
  for (const auto &[key, group] : groups_)
    sorted.push_back(&group);
  std::ranges::sort(sorted, [](const Group *a, const Group *b) {
    return a->count != b->count ? a->count > b->count : a->cause < b->cause;
  });
  std::string text = sorted.empty() ? "" : "\nBy cause:\n";
  for (const Group *group : sorted)
    text += fmt::format("{:7}  {}\n           {}{}\n", group->count, printable_line(group->cause),
                        group->count > 1 ? "first: " : "", printable_line(group->first));
  return sorted.empty() ? text : text + '\n';
}

// Of an even number of records, the median is the lower of the middle two.
std::string Summary::coverage() const {
  uint64_t total = 0;
  for (const auto &[tenths, count] : coverages_)
    total += count;
  if (total == 0)
    return "";
  const uint32_t lowest = coverages_.begin()->first / 10;
  if (total == 1)
    return fmt::format("Coverage: {}%\n", lowest);
  auto median = coverages_.begin();
  for (uint64_t below = median->second; 2 * below < total; below += median->second)
    ++median;
  return fmt::format("Coverage: median {}%, lowest {}%{}\n", median->first / 10, lowest,
                     lowest == 100 ? "" : " in " + printable_line(least_covered_));
}

std::string Summary::text(std::FILE *stream, bool did_its_work) const {
  std::string totals = fmt::format("{} checked: {} ok", records_, statuses_[0]);
  for (uint32_t status = 1; status < count_of<Status>; ++status)
    if (statuses_[status] != 0)
      totals += fmt::format(", {} {}", statuses_[status], names_of<Status>[status]);
  if (count(Verdict::known) + count(Verdict::fixed) != 0)
    totals += fmt::format("; {} refused as expected, {} not as expected", count(Verdict::known),
                          failures());
  if (passed_over_ != 0)
    totals += fmt::format("; {} without a shader passed over", counted(passed_over_, "file"));
  const Colour colour = failures() == 0 && did_its_work ? Colour::green : Colour::red;
  return causes() + coverage() + paint(stream, colour, totals) + '\n';
}

} // namespace weft::tools
