// weft reflect: prints a module's interface as JSON.
#include "support/fail.h"
#include "tools/commands/options.h"
#include "tools/load/module.h"
#include "tools/load/typed_values.h"
#include "tools/reflect/reflection_json.h"

#include <weft/spirv_writer.h>

#include <fmt/format.h>

namespace weft::tools {
namespace {

struct ReflectArguments {
  InputOptions input;
  std::string output = "-";
};

// Those of the one pipeline that the settings leave. Among several, none is better than another.
std::vector<Specialization> recorded_values(const Source &source, const ReadSettings &settings) {
  std::vector<Use> uses = source.uses;
  if (!settings.variant.empty())
    std::erase_if(uses, [&](const Use &use) {
      return use.pipeline != settings.variant && use.pipeline + "#1" != settings.variant;
    });
  if (uses.empty() && !source.uses.empty())
    malformed("no pipeline named '", settings.variant, "' uses the shader");
  const auto same_values = [&](const Use &use) {
    return std::ranges::equal(use.specializations, uses[0].specializations,
                              [](auto a, auto b) { return a.id == b.id && a.bits == b.bits; });
  };
  return !uses.empty() && std::ranges::all_of(uses, same_values) ? uses[0].specializations
                                                                 : std::vector<Specialization>();
}

std::vector<ReflectedEntryPoint> chosen_entries(const Reflection &reflection,
                                                const ReadSettings &settings) {
  std::vector<ReflectedEntryPoint> entries;
  for (const ReflectedEntryPoint &entry : reflection.entry_points) {
    if ((settings.entry.empty() || settings.entry == entry.name) &&
        (!settings.stage || settings.stage == entry.stage))
      entries.push_back(entry);
  }
  if (entries.empty() && (!settings.entry.empty() || settings.stage))
    malformed("no entry point fits --entry and --stage; without them, all are listed");
  return entries;
}

std::string reflect_source(Context &context, const Source &source, const ReadSettings &settings) {
  const Module module(context, source, settings);
  // Weft IR is described by the module that it would be written as.
  const Vec<uint32_t> written =
      module.words().empty() ? *write_spirv(module.read({})) : Vec<uint32_t>(context);
  const auto reflect_with = [&](std::span<const Specialization> values) {
    Result<Reflection> result =
        reflect(context, written.empty() ? module.words() : written, {values});
    if (!result)
      throw module.locate(result.error());
    return *std::move(result);
  };
  Reflection reflection = reflect_with({});

  // The first value for an id counts, so the last --spec goes to the front.
  std::vector<Specialization> values = recorded_values(source, settings);
  for (const TypedValue &typed : module.typed_values()) {
    const auto found =
        std::ranges::find(reflection.constants, typed.id, &ReflectedConstant::spec_id);
    if (found != reflection.constants.end() && found->type->kind == TypeClass::scalar)
      values.insert(values.begin(), {typed.id, bits_of(context, typed, found->type->scalar)});
  }
  note_unused_values(reflection.constants, settings.specializations);
  if (!values.empty())
    reflection = reflect_with(values);
  return reflection_to_json(reflection, chosen_entries(reflection, settings));
}

void reflect_file(const ReflectArguments &options) try {
  const OverwriteGuard guard({{"-o", options.output}});
  guard.protect_input(options.input.file);
  Context context;
  context.limits = options.input.reading.limits;
  const Result<std::string> json = attempt([&] {
    const Source source = choose_source(options.input, guard);
    guard.protect_shaders();
    return reflect_source(context, source, options.input.reading);
  });
  if (!json)
    refuse(options.input.file, json.error());
  write_file(options.output, *json);
} catch (const Unreadable &failure) {
  throw std::runtime_error(fmt::format("{}: {}: {}", input_name(options.input.file),
                                       weft::name_of(Status::unreadable), failure.what()));
}

} // namespace

void declare_reflect(CLI::App &command) {
  command.description("Print a module's bindings, blocks, inputs, outputs and constants as JSON");
  command.footer(R"(Examples:
  # Describe every entry point
  weft reflect shader.spv
  # With the array lengths and the workgroup size that a specialization gives
  weft reflect blur.comp --spec radius=4 -o blur.json)");
  const auto options = std::make_shared<ReflectArguments>();
  add_input_options(command, options->input);
  command.remove_option(command.get_option("--capabilities"));
  command
      .add_option("-o,--output", options->output, "Where to write; standard output unless given")
      ->type_name("FILE");
  command.callback([options] { reflect_file(*options); });
}

} // namespace weft::tools
