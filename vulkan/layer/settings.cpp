// Reads and checks the layer's settings.
#include "vulkan/layer/settings.h"

#include "support/fail.h"
#include "support/suggest.h"
#include "vulkan/stage.h"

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

template <bool Settings::*flag> void set_flag(Settings &settings, const std::string &value) {
  constexpr std::string_view off_and_on[] = {"0", "1"};
  settings.*flag = choose(value, off_and_on) == 1;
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
  const char *variable;
  void (*set)(Settings &settings, const std::string &value);
} known_settings[] = {{"target", "WEFT_TARGET", set_target},
                      {"packing", "WEFT_PACKING", set_packing},
                      {"backend", "WEFT_BACKEND", set_flag<&Settings::backend>},
                      {"strict", "WEFT_STRICT", set_flag<&Settings::strict>},
                      {"log", "WEFT_LOG", set_log},
                      {"dump", "WEFT_DUMP", set_dump}};

template <class T> const T &value_of(const VkLayerSettingEXT &setting) {
  return *static_cast<const T *>(setting.pValues);
}

std::optional<std::string> text_of(const VkLayerSettingEXT &setting) {
  if (setting.valueCount != 1)
    return std::nullopt;
  switch (setting.type) {
  case VK_LAYER_SETTING_TYPE_STRING_EXT:
    return value_of<const char *>(setting);
  case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
  case VK_LAYER_SETTING_TYPE_INT32_EXT:
  case VK_LAYER_SETTING_TYPE_UINT32_EXT:
    return std::to_string(value_of<uint32_t>(setting));
  case VK_LAYER_SETTING_TYPE_INT64_EXT:
  case VK_LAYER_SETTING_TYPE_UINT64_EXT:
    return std::to_string(value_of<uint64_t>(setting));
  default:
    return std::nullopt;
  }
}

} // namespace

// Vulkan has the first of several values count.
GivenSettings given_settings(const VkInstanceCreateInfo &instance) {
  GivenSettings given;
  const void *chain = instance.pNext;
  while (const auto *const info = vulkan::find_in_chain<VkLayerSettingsCreateInfoEXT>(
             chain, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT)) {
    for (const VkLayerSettingEXT &setting : std::span(info->pSettings, info->settingCount)) {
      if (std::string_view(setting.pLayerName) == "VK_LAYER_WEFT_translate" &&
          setting.valueCount != 0)
        given.emplace(setting.pSettingName, text_of(setting));
    }
    chain = info->pNext;
  }
  return given;
}

Settings read_settings(const GivenSettings &given) {
  Settings settings;
  for (const auto &setting : known_settings) {
    const char *const variable = std::getenv(setting.variable);
    const bool is_in_environment = variable != nullptr && *variable != '\0';
    const auto found = given.find(setting.name);
    const std::optional<std::string> value = is_in_environment      ? variable
                                             : found != given.end() ? found->second
                                                                    : "";
    const Result<> set = attempt([&] {
      if (!value)
        malformed("expected one string, boolean or integer");
      if (!value->empty())
        setting.set(settings, *value);
    });
    if (!set)
      malformed(is_in_environment ? setting.variable : setting.name, ": ", set.error().message());
  }
  settings.target.keep_descriptors();
  return settings;
}

} // namespace weft::layer
