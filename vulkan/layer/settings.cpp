// Reads and checks the layer's environment variables.
#include "vulkan/layer/settings.h"

#include "support/fail.h"
#include "support/suggest.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace weft::layer {

namespace {

size_t choose(const std::string &value, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, value);
  if (found == choices.end())
    malformed(unknown_name("value", value, choices));
  return static_cast<size_t>(found - choices.begin());
}

void set_target(Settings &settings, const std::string &value) {
  if (!value.ends_with(".json")) {
    settings.target = *builtin_target(value);
    // The hardware's own level of detail is conformant on a normalized cube direction, and another
    // driver's need not be. A bias that makes up for that is part of modelling the hardware.
    if (settings.target.rules.has(Lowering::normalize_cube))
      settings.target.rules.set(Lowering::cube_level);
    return;
  }
  const std::ifstream file(value);
  std::ostringstream text;
  if (!(text << file.rdbuf()))
    malformed("cannot read ", value);
  settings.target = *target_from_json(text.str());
}

void set_packing(Settings &settings, const std::string &value) {
  constexpr std::string_view in_order_of_packing[] = {"none", "16", "8"};
  settings.target.packing_override = static_cast<Packing>(choose(value, in_order_of_packing));
}

void set_strict(Settings &settings, const std::string &value) {
  constexpr std::string_view off_and_on[] = {"0", "1"};
  settings.strict = choose(value, off_and_on) == 1;
}

// The two paths are made absolute, because the program may change its working folder.
void set_log(Settings &settings, const std::string &value) {
  std::error_code error;
  settings.log = std::filesystem::absolute(value, error);
  if (!std::ofstream(settings.log, std::ios::app))
    malformed("cannot write to ", value);
}

void set_dump(Settings &settings, const std::string &value) {
  std::error_code error;
  settings.dump = std::filesystem::absolute(value, error);
  std::filesystem::create_directories(settings.dump, error);
  if (error)
    malformed("cannot make the folder ", value, ": ", error.message());
}

constexpr struct {
  const char *name;
  void (*set)(Settings &settings, const std::string &value);
} variables[] = {{"WEFT_TARGET", set_target},
                 {"WEFT_PACKING", set_packing},
                 {"WEFT_STRICT", set_strict},
                 {"WEFT_LOG", set_log},
                 {"WEFT_DUMP", set_dump}};

} // namespace

Settings read_settings() {
  Settings settings;
  for (const auto &variable : variables) {
    const char *const value = std::getenv(variable.name);
    if (value == nullptr || *value == '\0')
      continue;
    if (const Result<> set = attempt([&] { variable.set(settings, value); }); !set)
      malformed(variable.name, ": ", set.error().message());
  }
  settings.target.keep_descriptors();
  return settings;
}

} // namespace weft::layer
