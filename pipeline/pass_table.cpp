// Finds passes by name, and works out which of the optional ones the options ask for.
#include "pipeline/pass_table.h"

#include "support/fail.h"
#include "support/suggest.h"

#include <weft/driver.h>

#include <algorithm>

namespace weft {

namespace {

template <class Visit> void for_each_name(std::string_view names, Visit visit) {
  for (size_t start = 0; !names.empty() && start <= names.size();) {
    const size_t end = std::min(names.find(',', start), names.size());
    visit(names.substr(start, end - start));
    start = end + 1;
  }
}

PassId optional_pass_named(std::string_view name) {
  const PassId id = pass_named(name);
  if (!pass_of(id).is_optional)
    malformed("the pass ", name, " is not optional");
  return id;
}

} // namespace

PassId pass_named(std::string_view name) {
  const Pass *const found = std::ranges::find(pass_table, name, &Pass::name);
  if (found != std::end(pass_table))
    return static_cast<PassId>(found - pass_table);
  std::string_view names[pass_count];
  std::ranges::transform(pass_table, names, &Pass::name);
  malformed(unknown_name("pass", name, names));
}

Vec<PassId> passes_named(Context &context, std::string_view names) {
  Vec<PassId> ids(context);
  for_each_name(names, [&](std::string_view name) { ids.push_back(pass_named(name)); });
  return ids;
}

PassSet enabled_passes(const PipelineOptions &options) {
  [[maybe_unused]] const Target *const target = options.target;
  const DriverOptions &driver = driver_options(options);
  const BackEnd &back_end = back_end_of(options);
  PassSet enabled;
#define WEFT_PASS(...)
#define WEFT_OPTIONAL_PASS(name, when, ...) enabled[index_of(PassId::name)] = bool(when);
#include <weft/passes.def>
  for_each_name(options.with, [&](auto name) { enabled.set(index_of(optional_pass_named(name))); });
  for_each_name(options.skip,
                [&](auto name) { enabled.reset(index_of(optional_pass_named(name))); });
  return enabled;
}

std::span<const Pass> all_passes() { return pass_table; }

Result<const Pass *> find_pass(std::string_view name) {
  return attempt([&] { return &pass_of(pass_named(name)); });
}

Result<bool> is_enabled(const PipelineOptions &options, std::string_view name) {
  return attempt([&] { return enabled_passes(options).test(index_of(optional_pass_named(name))); });
}

} // namespace weft
