// The options that several commands share, and what they select.
#include "tools/commands/options.h"

#include "support/limit_names.h"
#include "support/suggest.h"
#include "tools/input/files.h"
#include "tools/input/source.h"
#include "tools/input/text.h"

#include <weft/ir.h>
#include <weft/spirv_inspect.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace weft::tools {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string &text) {
  const size_t at = text.find('=');
  if (at == std::string::npos || at + 1 == text.size())
    throw CLI::ValidationError(fmt::format("expected a value after '=' in '{}'", text));
  return {text.substr(0, at), text.substr(at + 1)};
}

// What starts like a number is an id.
TypedValue parse_spec(const std::string &text) {
  const auto [key, value] = split_assignment(text);
  if (key.empty() || is_digit(key[0]) || key[0] == '-' || key[0] == '+')
    return {static_cast<uint32_t>(parse_number(key)), value};
  return {.text = value, .name = key};
}

std::string parse_definition(const std::string &text) {
  if (text.empty() || !is_letter(text[0]) || text.find_first_of("\r\n") != std::string::npos)
    throw CLI::ValidationError(fmt::format("expected NAME or NAME=VALUE, not '{}'", text));
  return contains(text, "=") ? text : text + "=1";
}

void set_limit(Limits &limits, const std::string &text) {
  const auto [name, value] = split_assignment(text);
  const std::optional<uint32_t> index = limit_names.find(name);
  if (!index)
    throw CLI::ValidationError(unknown_name("limit", name, limit_names));
  limits.*limit_fields[*index] = static_cast<uint32_t>(parse_number(value));
}

std::vector<uint32_t> parse_capabilities(std::string_view list) {
  const std::vector<SpirvCapability> known = spirv_capabilities();
  std::vector<std::string_view> names;
  for (const SpirvCapability &capability : known)
    names.emplace_back(capability.name);
  std::vector<uint32_t> numbers;
  for (const std::string_view name : split(list, ", \t\n")) {
    const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size() && !to_number(name))
      throw CLI::ValidationError(unknown_name("capability", name, names));
    numbers.push_back(index < names.size() ? known[index].number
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

void set_shard(BatchOptions &options, std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<uint64_t> index = to_number(text.substr(0, slash));
  const std::optional<uint64_t> count = to_number(text.substr(slash + 1));
  if (slash == std::string_view::npos || !index || !count || *count == 0 || *count > UINT32_MAX ||
      *index > *count)
    throw CLI::ValidationError(fmt::format("expected I/N with I from 1 to N, not '{}'", text));
  // Part 0 is part N, so counting from 0 to N - 1 covers the run too.
  options.shard_count = static_cast<uint32_t>(*count);
  options.shard = static_cast<uint32_t>((*index + *count - 1) % *count);
}

void set_passes(PassOptions &options, const std::string &list) {
  const std::vector<std::string_view> names = split(list, ", ");
  for (const std::string_view name : names)
    if (const Result<const Pass *> pass = find_pass(name); !pass && list != "none")
      throw CLI::ValidationError(pass.error().message());
  options.passes = names.empty() ? "none" : fmt::to_string(fmt::join(names, ","));
}

void add_optional_passes(std::string &chosen, const std::string &list) {
  for (const std::string_view name : split(list, ", ")) {
    if (const Result<bool> enabled = is_enabled({}, name); !enabled)
      throw CLI::ValidationError(enabled.error().message());
    chosen += fmt::format("{}{}", chosen.empty() ? "" : ",", name);
  }
}

void set_layout(DriverChoice &driver, const std::string &path) {
  Result<LayoutFile> layout = layout_from_json(read_text_file(path));
  if (!layout)
    refuse(path, layout.error());
  driver.layout = *std::move(layout);
  driver.layout_path = path;
}

void add_read_options(CLI::App &command, ReadSettings &settings) {
  command.add_option("--entry", settings.entry, "Only the entry point of this name")
      ->type_name("NAME");
  command.add_option("--stage", "Only this stage")
      ->type_name("STAGE")
      ->check(CLI::IsMember(stage_names()))
      ->each([&](const std::string &name) { settings.stage = stage_from_name(name); });
  command
      .add_option("--shader", settings.shader,
                  "Only this shader of a script, test case of a log, or pipeline of an archive")
      ->type_name("NAME");
  command
      .add_option("--variant", settings.variant,
                  "Only this pipeline of a script, or program of a test case")
      ->type_name("NAME");
  command
      .add_option("--spec", "Set a specialization constant, by its id or its name: 3, -1.5, true, "
                            "or its bits as 0x3f800000")
      ->type_name("ID=VALUE")
      ->take_all()
      ->each(
          [&](const std::string &text) { settings.specializations.push_back(parse_spec(text)); });
  command.add_option("-D", "Define a macro for GLSL, as 1 unless a value is given")
      ->type_name("NAME[=VALUE]")
      ->take_all()
      ->each([&](const std::string &text) {
        settings.glsl.definitions.push_back(parse_definition(text));
      });
  command.add_option("-I", "Look for GLSL's included files in this folder too")
      ->type_name("DIR")
      ->take_all()
      ->each([&](const std::string &path) {
        settings.glsl.include_folders.push_back(path.empty() ? "." : path);
      });
  command.add_flag("--opengl", settings.opengl,
                   "Compile GLSL for OpenGL, and take SPIR-V as OpenGL's");
  command.add_flag("--validate", settings.validate, "Refuse what SPIRV-Tools' validator refuses");
  command
      .add_option("--spirv-version",
                  "Assemble and compile at this version, unless a script gives one: 1.3, vulkan1.2")
      ->type_name("VERSION")
      ->check(suggest({"1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"}))
      ->each([&](const std::string &text) {
        settings.spirv_version = parse_spirv_version(text);
        if (!settings.spirv_version)
          throw CLI::ValidationError(fmt::format("'{}' is not a version from 1.0 to 1.6", text));
      });
  command.add_option("--capabilities", "Refuse a module that needs any capability but these")
      ->type_name("A,B,...")
      ->each([&](const std::string &list) { settings.capabilities = parse_capabilities(list); });
  command.add_option("--limit")
      ->description(fmt::format("Change a limit: {}", limit_names.text))
      ->type_name("NAME=N")
      ->take_all()
      ->each([&](const std::string &text) { set_limit(settings.limits, text); });
}

} // namespace

uint64_t parse_number(std::string_view text, uint64_t largest) {
  const std::optional<uint64_t> number = to_number(text);
  if (!number || *number > largest)
    throw CLI::ValidationError(
        fmt::format("'{}' is not a whole number from 0 to {}", text, largest));
  return *number;
}

CLI::Validator suggest(const std::vector<std::string> &words) {
  return CLI::Validator(fmt::format("({})", fmt::join(words, ",")));
}

// CLI11 appends a validator's description to the type name: "STYLE:{flat,memory}".
OptionText::OptionText(const CLI::Option &option)
    : help(option.get_description()),
      repeats(option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll) {
  if (option.get_expected_max() == 0)
    return;
  const std::string type = option.get_type_name();
  value = type.substr(0, type.find(':'));
  const auto listed = split(std::string_view(type).substr(value.size()), ":{}(),");
  words = fmt::to_string(fmt::join(listed, " "));
  if (type.ends_with('}'))
    help += fmt::format(": {}", fmt::join(listed, ", "));
}

void add_input_options(CLI::App &command, InputOptions &options) {
  command
      .add_option("FILE", options.file,
                  "SPIR-V, GLSL, an Amber script, a dEQP log or Weft IR; - is standard input")
      ->type_name("FILE")
      ->required();
  add_read_options(command, options.reading);
}

void add_batch_options(CLI::App &command, BatchOptions &options) {
  constexpr uint32_t most_jobs = 1024;
  options.command = command.get_name();
  command
      .add_option("PATH", options.paths,
                  "Files of any kind that translate takes, and folders to search")
      ->type_name("FILE|DIR")
      ->take_all();
  command
      .add_option("--list", options.lists,
                  "More paths: one to a line, or a table with the columns path, tier and spirv")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->take_all();
  command.add_option("--tier", "Only the table's rows of these tiers")
      ->type_name("A,B,...")
      ->allow_extra_args(false)
      ->take_all()
      ->each([&](const std::string &list) {
        for (const std::string_view tier : split(list, ","))
          options.tiers.emplace_back(tier);
      });
  command.add_option("--report", options.report, "Write a JSON object for each entry point")
      ->type_name("FILE");
  command.add_option("--junit", options.junit, "Write a JUnit report")->type_name("FILE");
  command
      .add_option("--expect", options.expectations,
                  "Known refusals, as rows of a report; only a change fails the run")
      ->type_name("FILE");
  command.add_option("-j,--jobs", "Threads; one for each core unless given")
      ->type_name("N")
      ->each([&](const std::string &text) {
        options.jobs = static_cast<uint32_t>(parse_number(text, most_jobs));
      });
  command.add_option("--shard", "Do only part I of N")
      ->type_name("I/N")
      ->each([&](const std::string &text) { set_shard(options, text); });
  command.add_flag("-q,--quiet", options.quiet, "Print only the summary");
  add_read_options(command, options.reading);
}

void add_emit_option(CLI::App &command, const OutputForm *&form) {
  form = output_forms().data();
  std::vector<std::string> names;
  for (const OutputForm &known : output_forms())
    names.emplace_back(known.name);
  command.add_option("--emit", "What to write, ir unless given")
      ->type_name("FORM")
      ->check(CLI::IsMember(names))
      ->each([&](const std::string &name) {
        form = &*std::ranges::find(output_forms(), name, &OutputForm::name);
      });
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const BuiltinTarget &target : builtin_targets())
    names.emplace_back(target.name);
  return names;
}

void add_target_options(CLI::App &command, TargetOptions &options) {
  command
      .add_option(
          "--target", options.target,
          fmt::format("The GPU to lower for: {}, or a JSON file", fmt::join(target_names(), ", ")))
      ->type_name("NAME|FILE")
      ->check(suggest(target_names()));
  command.add_option("--packing", "Override the target's packing of samples")
      ->type_name("PACKING")
      ->check(CLI::IsMember({"none", "16", "8"}))
      ->each([&](const std::string &name) { options.packing = from_name<Packing>(name); });
}

Target load_target(const TargetOptions &options) {
  Result<Target> target = builtin_target(options.target);
  if (!target && options.target.find_first_of("./") == std::string::npos && options.target != "-" &&
      !file_status(options.target))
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

Target load_target(const TargetOptions &options, const PassOptions &passes) {
  Target target = load_target(options);
  if (passes.driver.robust) {
    for (const Lowering check :
         {Lowering::robust_image, Lowering::robust_texel_buffer, Lowering::null_descriptor})
      target.rules.set(check);
  }
  return target;
}

std::vector<std::string> pass_names(const char *last) {
  std::vector<std::string> names;
  for (const Pass &pass : all_passes())
    names.emplace_back(pass.name);
  names.emplace_back(last);
  return names;
}

void add_pass_options(CLI::App &command, PassOptions &options) {
  command
      .add_option("--passes",
                  "Run these in place of the standard pipeline; 'weft passes' lists them")
      ->type_name("A,B,...|none")
      ->check(suggest(pass_names("none")))
      ->each([&](const std::string &list) { set_passes(options, list); });
  std::vector<std::string> optional;
  for (const Pass &pass : all_passes())
    if (pass.is_optional)
      optional.emplace_back(pass.name);
  for (const auto &[name, help, names] :
       {std::tuple("--with", "Add these optional passes to the standard pipeline", &options.with),
        std::tuple("--skip", "Leave these optional passes out of it", &options.skip)})
    command.add_option(name)
        ->description(help)
        ->type_name("A,B,...")
        ->check(suggest(optional))
        ->excludes("--passes")
        ->allow_extra_args(false)
        ->take_all()
        ->each([chosen = names](const std::string &list) { add_optional_passes(*chosen, list); });
  command.add_flag("--verify-each", options.verify_each, "Verify the IR after each pass");
  command
      .add_flag("--backend", options.driver.backend,
                "Run the target's whole pipeline, to the form that its back end takes")
      ->excludes("--passes");
  command
      .add_flag("--robust", options.driver.robust,
                "Check buffers, images, texel buffers and null descriptors")
      ->needs("--backend");
  command
      .add_option("--driver", "Add the driver passes to the standard pipeline, with descriptors in "
                              "flat slots or in memory")
      ->type_name("STYLE")
      ->check(CLI::IsMember({"flat", "memory"}))
      ->excludes("--backend")
      ->each([&](const std::string &name) {
        options.driver.all_passes = from_name<DescriptorStyle>(name);
      });
  command.add_option("--layout", "Find descriptors through this pipeline layout, a JSON file")
      ->type_name("FILE")
      ->each([&](const std::string &path) { set_layout(options.driver, path); });
}

std::vector<std::string> settings_files(const TargetOptions &target, const PassOptions &passes) {
  std::vector<std::string> files;
  if (!target.target.empty() && !builtin_target(target.target))
    files.push_back(target.target);
  if (passes.driver.layout)
    files.push_back(passes.driver.layout_path);
  return files;
}

PipelineOptions pipeline_options(const PassOptions &options, const Target &target,
                                 const DriverSetup &driver) {
  return {
      .target = &target, .driver = driver.options(), .with = options.with, .skip = options.skip};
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
  PipelineOptions pipeline = pipeline_options(options, target, driver);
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
