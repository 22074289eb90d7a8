// Finds the one entry point that the options choose, for the commands that work on one.
#include "tools/commands/one_input.h"

#include "tools/batch/record.h"
#include "tools/cli/terminal.h"
#include "tools/input/container.h"
#include "tools/load/module.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace weft::tools {
namespace {

constexpr size_t most_listed = 20;

[[noreturn]] void ask_to_choose(std::string_view question, const std::vector<std::string> &names) {
  const std::span listed(names.data(), std::min(names.size(), most_listed));
  throw Error{ErrorKind::malformed, fmt::format("{}:\n  {}{}", question, fmt::join(listed, "\n  "),
                                                names.size() > most_listed ? "\n  ..." : "")};
}

std::string name_of(const Source &source, const Use &use) {
  return Record{.shader = source.name,
                .variant = use.pipeline,
                .entry = use.entry,
                .stage = use.stage ? std::string(stage_name(*use.stage)) : ""}
      .name();
}

std::vector<std::string> names_in(const Source &source, const std::vector<Use> &entries) {
  std::vector<std::string> names;
  for (const Use &entry : entries)
    names.push_back(name_of(source, entry));
  return names;
}

} // namespace

Source choose_source(const InputOptions &options, const OverwriteGuard &guard) {
  Container container(options.file, true, options.reading.limits, options.reading.shader);
  std::optional<Source> chosen;
  std::optional<Source> damage; // the first
  std::vector<std::string> fitting;
  std::vector<std::string> others;
  while (std::optional<Source> source =
             fitting.size() > most_listed ? std::nullopt : container.next()) {
    guard.protect_source(*source, options.reading.glsl);
    if (source->is_damage) {
      if (!damage)
        damage = std::move(source);
      continue;
    }
    const bool fits = may_select(options.reading, *source);
    if (fits || others.size() <= most_listed)
      (fits ? fitting : others).push_back(name_of(*source, {source->variant, {}, source->stage}));
    if (fits)
      chosen = std::move(source);
  }
  if (damage && !chosen && others.empty())
    throw Error(*damage->error);
  if (damage)
    print_note(fmt::format("{}: {}: {}", input_name(options.file), damage->variant,
                           damage->error->message()));
  if (fitting.size() > 1)
    ask_to_choose("choose one shader with --shader, --variant or --stage", fitting);
  if (!chosen && others == std::vector<std::string>{""})
    throw Error{ErrorKind::malformed,
                "--shader and --variant do not apply to a file of one shader"};
  if (!chosen)
    ask_to_choose("no shader fits the options; the file has", others);
  return std::move(*chosen);
}

namespace {

ChosenShader read_chosen(Context &context, const InputOptions &options,
                         const OverwriteGuard &guard) {
  guard.protect_input(options.file);
  const Source source = choose_source(options, guard);
  guard.protect_shaders();
  const Module module(context, source, options.reading);
  const std::vector<Use> entries = module.entries();
  if (entries.size() > 1)
    ask_to_choose("choose one entry point with --entry, --stage or --variant",
                  names_in(source, entries));
  if (entries.empty()) {
    const std::string &name = options.reading.entry;
    ask_to_choose(fmt::format("no entry point {}fits the options; the module has",
                              name.empty() ? "" : "named '" + name + "' "),
                  names_in(source, module.all_entries()));
  }
  Shader shader = module.read(entries[0]);
  module.note_unused_values();
  if (!module.note().empty())
    print_note(module.note());
  return {std::move(shader), source.layout};
}

} // namespace

ChosenShader choose_input(Context &context, const InputOptions &options,
                          const OverwriteGuard &guard) try {
  context.limits = options.reading.limits;
  Result<ChosenShader> shader = attempt([&] { return read_chosen(context, options, guard); });
  if (!shader)
    refuse(options.file, shader.error());
  return *std::move(shader);
} catch (const Unreadable &failure) {
  throw std::runtime_error(fmt::format("{}: {}: {}", input_name(options.file),
                                       weft::name_of(Status::unreadable), failure.what()));
}

Shader read_input(Context &context, const InputOptions &options, const OverwriteGuard &guard) {
  return choose_input(context, options, guard).shader;
}

} // namespace weft::tools
