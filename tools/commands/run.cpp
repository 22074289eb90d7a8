// weft run: runs one shader on the CPU, and prints what it writes.
#include "tools/commands/options.h"
#include "tools/input/files.h"
#include "tools/input/text.h"
#include "tools/run/picture.h"
#include "tools/run/resources.h"
#include "tools/run/run_file.h"

#include <weft/eval_inputs.h>
#include <weft/eval_interface.h>

namespace weft::tools {
namespace {

struct RunArguments {
  InputOptions input;
  TargetOptions target = {"", {}}; // without one, the shader runs as read
  PassOptions passes;
  std::string inputs;
  std::string png;
  std::optional<std::array<uint32_t, 3>> size;
  std::optional<uint64_t> fuel;
  bool random_inputs = false;
  bool print_inputs = false;
  std::optional<uint64_t> seed;
};

std::array<uint32_t, 3> parse_size(const std::string &text) {
  const std::vector<std::string_view> sides = split(text, "x");
  std::array<uint32_t, 3> size = {1, 1, 1};
  for (size_t i = 0; i < sides.size() && i < 3; ++i)
    size[i] = static_cast<uint32_t>(parse_number(sides[i]));
  if (sides.empty() || sides.size() > 3 || size[0] == 0 || size[1] == 0 || size[2] == 0)
    throw CLI::ValidationError("expected a size such as 64x48");
  return size;
}

// Draws location 0 of each fragment. Components that are not written default to opaque black. A
// discarded fragment is transparent, and an undefined one is magenta.
Image draw(const eval::Outputs &outputs, const std::array<uint32_t, 3> &size,
           bool starts_at_bottom) {
  Image image{.width = size[0], .height = size[1]};
  image.bytes.resize(image.byte_count());
  for (uint32_t i = 0; i < size[0] * size[1]; ++i) {
    const eval::Invocation &fragment = outputs.invocations[i];
    std::array<double, 4> colour = {0, 0, 0, fragment.discarded ? 0.0 : 1.0};
    bool defined = !fragment.stopped;
    for (uint32_t c = 0; c < 4; ++c) {
      const auto found = fragment.outputs.find({.component = c});
      if (found == fragment.outputs.end() || (c == 3 && !found->second.defined))
        continue;
      defined &= found->second.defined;
      colour[c] = found->second.number() / (found->second.type.is_float() ? 1 : 255);
    }
    const uint32_t row = starts_at_bottom ? size[1] - 1 - i / size[0] : i / size[0];
    image.write({i % size[0], row}, defined ? colour : std::array<double, 4>{1, 0, 1, 1});
  }
  return image;
}

Image picture_of(const Shader &shader, const eval::Inputs &inputs, const eval::Outputs &outputs) {
  if (shader.stage() == Stage::fragment)
    return draw(outputs, inputs.size, shader.has(Mode::origin_lower_left));
  for (const auto &[binding, descriptor] : outputs.descriptors) {
    if (descriptor.image)
      return *descriptor.image;
  }
  throw std::runtime_error("--png: it is not a fragment shader, and it wrote to no image");
}

// Enough for real work, while a small run that never ends is stopped in seconds.
uint64_t usual_fuel(const Shader &shader, const eval::Inputs &inputs) {
  const double invocations = 1.0 * inputs.size[0] * inputs.size[1] * inputs.size[2] *
                             static_cast<double>(eval::workgroup_lanes(shader));
  return static_cast<uint64_t>(std::min(2e7 + 2e4 * invocations, 1e12));
}

void run(const RunArguments &options) {
  if (options.inputs == "-" && options.input.file == "-")
    throw UsageError("the shader and its inputs cannot both come from standard input");
  const std::string inputs_text = options.inputs.empty() ? "{}" : read_text_file(options.inputs);
  const std::string folder = folder_of(options.inputs);
  const OverwriteGuard guard({{"--png", options.png}});
  guard.protect_input(options.inputs);
  for (const std::string &file : settings_files(options.target, options.passes))
    guard.protect_input(file);
  if (!options.png.empty())
    for (const std::string &file : png_files(inputs_text, folder))
      guard.protect_input(file);

  const bool lowers = !options.target.target.empty() || options.target.packing ||
                      options.passes.passes || options.passes.driver.backend ||
                      options.passes.driver.all_passes || options.passes.driver.layout ||
                      !options.passes.with.empty();
  const Target target = load_target(
      {options.target.target.empty() ? "generic" : options.target.target, options.target.packing},
      options.passes);
  Context context;
  const Shader shader = read_input(context, options.input, guard);
  const auto parse = [&](std::string_view text) {
    Result<eval::Inputs> parsed = parse_inputs(text, shader, folder, options.size);
    if (!parsed)
      refuse(options.inputs.empty() ? options.input.file : options.inputs, parsed.error());
    return *std::move(parsed);
  };
  eval::Inputs inputs = parse(inputs_text);
  if (options.random_inputs || options.print_inputs || options.seed) {
    const Result<eval::Inputs> made_up =
        eval::make_up_inputs(shader, inputs, options.seed.value_or(1),
                             {.fuel = options.fuel.value_or(usual_fuel(shader, inputs))});
    if (!made_up)
      refuse(options.input.file, made_up.error());
    const std::string text = add_inputs(inputs_text, folder, shader, inputs, *made_up);
    if (options.print_inputs)
      return write_file("-", text);
    inputs = parse(text); // so the printed file cannot give other results
  }
  if (inputs.push_constants.empty()) {
    const Result<Bytes> initial = attempt([&] { return read_uniforms({}, shader); });
    if (!initial)
      refuse(options.input.file, initial.error());
    inputs.push_constants = *initial;
  }

  Shader ran = shader.clone();
  const Result<eval::Outputs> outputs = attempt([&] {
    if (lowers)
      run_selected_passes(ran, options.passes, target);
    return *eval::run(ran, inputs, {.fuel = options.fuel.value_or(usual_fuel(ran, inputs))});
  });
  if (!outputs)
    refuse(options.input.file, outputs.error());
  if (!options.png.empty())
    write_png(options.png, picture_of(shader, inputs, *outputs));
  if (options.png != "-")
    write_file("-", print_outputs(*outputs, shader, ran, !options.png.empty()));
}

} // namespace

void declare_run(CLI::App &command) {
  command.description("Run one shader on the CPU, and print what it writes");
  command.footer(R"(Examples:
  # Run a compute shader on some buffers
  weft run sum.comp.spv --inputs sum.json
  # Make up all its inputs, as a file to edit
  weft run sum.comp.spv --print-inputs > sum.json
  # Draw a fragment shader as a Raspberry Pi 3 would
  weft run blur.frag.spv --inputs blur.json --target vc4 --size 256x256 --png out.png)");
  const auto options = std::make_shared<RunArguments>();
  add_input_options(command, options->input);
  command
      .add_option("--inputs", options->inputs, "The inputs, buffers, images and samplers, in JSON")
      ->type_name("FILE");
  add_target_options(command, options->target);
  add_pass_options(command, options->passes);
  command.add_option("--size", "The pixels, workgroups or invocations to run")
      ->type_name("X[xY[xZ]]")
      ->each([options](const std::string &text) { options->size = parse_size(text); });
  command
      .add_option("--png", options->png,
                  "Write the fragments, or else the first image that is stored to")
      ->type_name("FILE");
  command.add_option("--fuel", "The most instructions to run, summed over the invocations")
      ->type_name("N")
      ->each(
          [options](const std::string &text) { options->fuel = parse_number(text, UINT64_MAX); });
  command.add_flag("--random-inputs", options->random_inputs,
                   "Make up the inputs that are not given");
  command.add_option("--seed", "Make up those inputs from this seed, which is otherwise 1")
      ->type_name("N")
      ->each(
          [options](const std::string &text) { options->seed = parse_number(text, UINT64_MAX); });
  command
      .add_flag("--print-inputs", options->print_inputs,
                "Print the given and the made-up inputs as a file, in place of the outputs")
      ->excludes("--png");
  command.callback([options] { run(*options); });
}

} // namespace weft::tools
