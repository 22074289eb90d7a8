// The options that several commands share, and what they select.
#include "tools/commands/options.h"

#include "spirv/grammar.h"
#include "support/limit_names.h"
#include "support/suggest.h"
#include "tools/input/files.h"
#include "tools/input/source.h"
#include "tools/input/text.h"

#include <weft/ir.h>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace weft::tools {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string &text) {
  const size_t at = text.find('=');
  if (at == std::string::npos || at + 1 == text.size())
    throw UsageError(fmt::format("expected a value after '=' in '{}'", text));
  return {text.substr(0, at), text.substr(at + 1)};
}

void set_limit(Limits &limits, const std::string &text) {
  const auto [name, value] = split_assignment(text);
  const std::optional<uint32_t> index = limit_names.find(name);
  if (!index)
    throw UsageError(unknown_name("limit", name, limit_names));
  limits.*limit_fields[*index] = static_cast<uint32_t>(parse_number(value));
}

std::vector<uint32_t> parse_capabilities(std::string_view list) {
  const std::span<const spirv::Enumerant> known = spirv::enumerants(spirv::Group::capability);
  std::vector<std::string_view> names;
  for (const spirv::Enumerant &capability : known)
    names.emplace_back(capability.name);
  std::vector<uint32_t> numbers;
  for (const std::string_view name : split(list, ", \t\n")) {
    const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size() && !to_number(name))
      throw UsageError(unknown_name("capability", name, names));
    numbers.push_back(index < names.size() ? known[index].value
                                           : static_cast<uint32_t>(parse_number(name)));
  }
  return numbers;
}

std::vector<std::string> stage_names() {
  std::vector<std::string> names;
  for (uint32_t stage = 0; stage < count_of<Stage>; ++stage)
    names.emplace_back(stage_name(static_cast<Stage>(stage)));
  return names;
}

} // namespace

void add_read_options(Command &command, ReadSettings &settings) {
  command.add({"--entry", "NAME", "Only the entry point of this name", store(settings.entry)});
  command.add(choice("--stage", "STAGE", "Only this stage", stage_names(),
                     [&](const std::string &name) { settings.stage = stage_from_name(name); }));
  command.add({"--shader", "NAME", "Only this shader of a script, or test case of a log",
               store(settings.shader)});
  command.add({"--variant", "NAME", "Only this pipeline of a script, or program of a test case",
               store(settings.variant)});
  command.add({.names = "--spec",
               .value = "ID=VALUE",
               .help = "Set a specialization constant: 3, -1.5, true, or its bits as 0x3f800000",
               .set =
                   [&](const std::string &text) {
                     const auto [id, value] = split_assignment(text);
                     settings.specializations.push_back(
                         {static_cast<uint32_t>(parse_number(id)), value});
                   },
               .repeats = true});
  command.add(
      {"--validate", "", "Refuse what SPIRV-Tools' validator refuses", store(settings.validate)});
  command.add({"--spirv-version",
               "VERSION",
               "Assemble and compile at this version, unless a script gives one: 1.3, vulkan1.2",
               [&](const std::string &text) {
                 settings.spirv_version = parse_spirv_version(text);
                 if (!settings.spirv_version)
                   throw UsageError(fmt::format("'{}' is not a version from 1.0 to 1.6", text));
               },
               {"1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"}});
  command.add({"--capabilities", "A,B,...", "Refuse a module that needs any capability but these",
               [&](const std::string &list) { settings.capabilities = parse_capabilities(list); }});
  command.add({.names = "--limit",
               .value = "NAME=N",
               .help = fmt::format("Change a limit: {}", limit_names.text),
               .set = [&](const std::string &text) { set_limit(settings.limits, text); },
               .repeats = true});
}

void add_input_options(Command &command, InputOptions &options) {
  command.add({.names = "FILE",
               .value = "FILE",
               .help = "SPIR-V, GLSL, an Amber script, a dEQP log or Weft IR; - is standard input",
               .set = store(options.file),
               .required = true});
  add_read_options(command, options.reading);
}

void add_target_options(Command &command, TargetOptions &options) {
  std::vector<std::string> names;
  for (const BuiltinTarget &target : builtin_targets())
    names.emplace_back(target.name);
  command.add({"--target", "NAME|FILE",
               fmt::format("The GPU to lower for: {}, or a JSON file", fmt::join(names, ", ")),
               store(options.target), names});
  command.add(choice("--packing", "PACKING", "Override the target's packing of samples",
                     {"none", "16", "8"},
                     [&](const std::string &name) { options.packing = from_name<Packing>(name); }));
}

Target load_target(const TargetOptions &options) {
  Result<Target> target = builtin_target(options.target);
  std::error_code ignored;
  if (!target && options.target.find_first_of("./") == std::string::npos && options.target != "-" &&
      !std::filesystem::exists(options.target, ignored))
    throw UsageError("--target: " + target.error().message());
  if (!target) {
    const std::string text = read_text_file(options.target);
    target = target_from_json(text);
    if (!target)
      refuse(options.target, target.error());
  }
  if (options.packing)
    target->packing_override = options.packing;
  return *std::move(target);
}

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const Pass &pass : all_passes())
    names.emplace_back(pass.name);
  return names;
}

void add_pass_options(Command &command, PassOptions &options) {
  const auto set = [&](const std::string &list) {
    const std::vector<std::string_view> names = split(list, ", ");
    for (const std::string_view name : names)
      if (const Result<const Pass *> pass = find_pass(name); !pass && list != "none")
        throw UsageError(pass.error().message());
    options.passes = names.empty() ? "none" : fmt::to_string(fmt::join(names, ","));
  };
  std::vector<std::string> names = pass_names();
  names.emplace_back("none");
  command.add({"--passes", "A,B,...|none",
               "Run these in place of the standard pipeline; 'weft passes' lists them", set,
               names});
  command.add({"--verify-each", "", "Verify the IR after each pass", store(options.verify_each)});
  add_driver_options(command, options.driver);
}

std::vector<std::string> settings_files(const TargetOptions &target, const PassOptions &passes) {
  std::vector<std::string> files;
  if (!target.target.empty() && !builtin_target(target.target))
    files.push_back(target.target);
  if (passes.driver.layout)
    files.push_back(passes.driver.layout_path);
  return files;
}

void run_selected_passes(Shader &shader, const PassOptions &options, const Target &target,
                         const std::function<void(const Pass &)> &after_pass) {
  const auto check = [&](std::string_view after) {
    if (const Result<> verified = verify(shader); !verified) {
      Error error = verified.error();
      error.cause += fmt::format(" (a fault in Weft, after {})", after);
      throw error;
    }
  };
  auto observe = [&](const Pass &pass) {
    if (after_pass)
      after_pass(pass);
    if (options.verify_each)
      check(pass.name);
  };
  const DriverSetup driver(options.driver, target, shader.stage());
  PipelineOptions pipeline{.target = &target, .driver = driver.options()};
  if (after_pass || options.verify_each)
    pipeline.observer = {&observe, [](void *user, const Pass &pass, const Shader &) {
                           return attempt([&] { (*static_cast<decltype(observe) *>(user))(pass); });
                         }};
  (options.passes ? run_passes(shader, *options.passes, pipeline)
                  : run_standard_pipeline(shader, pipeline))
      .value();
  check(options.passes == "none" ? "reading" : "the passes");
}

void refuse(const std::string &file, const Error &error) {
  throw std::runtime_error(
      fmt::format("{}: {}: {}", input_name(file), name_of(error.kind), error.message()));
}

} // namespace weft::tools
