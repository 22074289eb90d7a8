// What each fuzzer does with an input.
#include "tests/fuzz/targets.h"

#include "ir/binary/format.h"
#include "support/checksum.h"
#include "tests/fuzz/archive_listing.h"
#include "tests/fuzz/exercise.h"
#include "tools/batch/json_lines.h"
#include "tools/driver/choice.h"
#include "tools/input/amber.h"
#include "tools/input/archive_sources.h"
#include "tools/input/detect.h"
#include "tools/input/encoding.h"
#include "tools/input/log.h"
#include "tools/input/text.h"
#include "tools/input/word_list.h"
#include "tools/load/module.h"
#include "tools/reflect/reflection_json.h"
#include "tools/run/run_file.h"

#include <weft/cache.h>
#include <weft/ir.h>
#include <weft/spirv.h>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace weft::fuzz {

namespace {

void exercise_if_accepted(const Result<Shader> &shader) {
  if (shader)
    exercise(*shader);
}

void spirv(std::string_view input) {
  std::vector<uint32_t> words(input.size() / 4);
  std::copy_n(input.begin(), words.size() * 4, reinterpret_cast<char *>(words.data()));
  SmallContext context;
  std::ignore = list_specialization_constants(context, words);
  if (const Result<Reflection> found = reflect(context, words))
    std::ignore = attempt([&] { return tools::reflection_to_json(*found, found->entry_points); });

  // The header's generator word means nothing, so it may as well choose.
  const uint32_t choice = words.size() > 2 ? words[2] : 0;
  const Specialization values[] = {{choice >> 4 & 3, choice >> 8 & 0xff}};
  ReadOptions options = {.specializations = values};
  const Result<Vec<EntryPoint>> entries = list_entry_points(context, words);
  if (entries && !entries->empty()) {
    const EntryPoint &entry = (*entries)[choice % entries->size()];
    options.entry = entry.name;
    options.stage = entry.stage;
  }
  exercise_if_accepted(read_spirv(context, words, options));
}

void ir_text(std::string_view input) {
  SmallContext context;
  exercise_if_accepted(parse(context, input));
}

// The size and the checksum are put right first, as someone who meant harm would do.
void ir_binary(std::string_view input) {
  SmallContext context;
  std::vector<uint8_t> bytes(input.begin(), input.end());
  std::ignore = decode_cache_entry(context, bytes, {}); // a short header, and then the same

  const auto put = [&](size_t at, uint64_t number, size_t count) {
    for (size_t i = 0; i < count; ++i)
      bytes[at + i] = static_cast<uint8_t>(number >> 8 * i);
  };
  if (bytes.size() >= binary::header_bytes + binary::checksum_bytes) {
    const size_t checked = bytes.size() - binary::checksum_bytes;
    put(binary::size_offset, bytes.size(), 4);
    put(checked, checksum(bytes.data(), checked), binary::checksum_bytes);
  }
  exercise_if_accepted(decode(context, bytes));
}

// As the command goes on, except that GLSL is left alone, since another program compiles it.
void exercise_sources(const std::vector<tools::Source> &sources) {
  for (const tools::Source &source :
       std::span(sources).first(std::min<size_t>(sources.size(), 3))) {
    if (source.error || source.form == tools::Form::glsl)
      continue;
    SmallContext context;
    const tools::ReadSettings settings;
    std::ignore = attempt([&] {
      const tools::Module module(context, source, settings);
      for (const tools::Use &entry : module.entries())
        exercise(module.read(entry));
    });
  }
}

void word_list(std::string_view input) {
  tools::detect(input);
  std::ignore =
      attempt([&] { exercise_sources(tools::parse_word_lists(tools::decode_text(input))); });
}

void amber_script(std::string_view input) {
  const auto parse = tools::detect(input).kind == tools::FileKind::vk_script
                         ? tools::parse_vk_script
                         : tools::parse_amber_script;
  std::ignore = attempt([&] { exercise_sources(parse(tools::decode_text(input))); });
}

// Where the pieces of a log end must not matter.
void log(std::string_view input) {
  const auto read = [&](size_t piece_size) {
    tools::TextDecoder decoder;
    tools::LogParser parser;
    std::vector<tools::Source> sources;
    for (size_t at = 0; at < input.size(); at += piece_size)
      std::ranges::move(parser.feed(decoder.decode(input.substr(at, piece_size))),
                        std::back_inserter(sources));
    std::ranges::move(parser.finish(), std::back_inserter(sources));
    return sources;
  };
  tools::detect(input);
  const std::vector<tools::Source> sources = read(input.size());
  if (!std::ranges::equal(sources, read(16 + input.size() % 13), {}, &tools::Source::content,
                          &tools::Source::content))
    throw std::logic_error("the log gives other sources when it is read in pieces");
  exercise_sources(sources);
}

// As `weft check --backend` goes on.
void lower_recorded_stage(const tools::Source &source) {
  SmallContext context;
  tools::ReadSettings settings;
  settings.linking.emplace();
  const tools::Module module(context, source, settings);
  for (const tools::Use &entry : module.entries()) {
    tools::DriverChoice choice;
    choice.backend = true;
    choice.use_recorded_layout(source.layout.get(), *entry.stage);
    const tools::DriverSetup driver(choice, Target(), *entry.stage);
    lower(module.read(entry), {.driver = driver.options()});
  }
}

// An input is an archive, or a listing that is made into one. A listing has no damage to its
// container, so its last byte must be missed when it is cut off.
void archive(std::string_view input) {
  const auto sources_in = [](std::string bytes) {
    constexpr size_t largest = size_t{1} << 16;
    tools::ArchiveSources reader(tools::SeekableFile(std::move(bytes)), largest);
    std::vector<tools::Source> all;
    for (std::vector<tools::Source> some; !(some = reader.next()).empty();)
      std::ranges::move(some, std::back_inserter(all));
    return all;
  };
  const bool is_listing = input.starts_with('@');
  std::string bytes = is_listing ? archive_from_listing(input, false) : std::string(input);
  const bool is_cut = is_listing && input.size() % 8 == 0;
  bytes.resize(bytes.size() - (is_cut ? 1 : 0));
  const Result<std::vector<tools::Source>> sources = attempt([&] { return sources_in(bytes); });
  if (!sources)
    return;
  if (is_cut && std::ranges::none_of(*sources, &tools::Source::is_damage))
    throw std::logic_error("a cut archive looks whole");
  for (const tools::Source &source :
       std::span(*sources).first(std::min<size_t>(sources->size(), 8)))
    std::ignore = attempt([&] { lower_recorded_stage(source); });
}

// For the parsers that take a path.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view bytes) : file_(memfd_create("input", 0)) {
    if (write(file_, bytes.data(), bytes.size()) != std::ssize(bytes))
      throw std::logic_error("cannot make a file in memory");
  }
  MemoryFile(const MemoryFile &) = delete;
  ~MemoryFile() { close(file_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_); }

private:
  int file_;
};

void report(std::string_view input) {
  std::string saved;
  try {
    tools::read_json_lines(MemoryFile(input).path(),
                           [&](const tools::Record &row) { saved += tools::json_line(row); });
  } catch (const std::runtime_error &) {
    return;
  }
  tools::read_json_lines(MemoryFile(saved).path(), [](const tools::Record &) {});
}

// An input for a file of settings is that file, a NUL, and the IR text of a shader to use it on.
struct SettingsAndShader {
  SmallContext context;
  std::string_view settings;
  Result<Shader> shader;

  explicit SettingsAndShader(std::string_view input)
      : settings(input.substr(0, input.find('\0'))),
        shader(parse(context, input.substr(std::min(settings.size() + 1, input.size())))) {}
};

void target_file(std::string_view input) {
  const SettingsAndShader parts(input);
  const Result<Target> target = target_from_json(parts.settings);
  if (!target)
    return;
  const std::string saved = target_to_json(*target);
  const Result<Target> loaded = target_from_json(saved);
  if (!loaded || loaded->digest() != target->digest())
    throw std::logic_error("this does not give the target back:\n" + saved);
  if (!parts.shader)
    return;
  lower(*parts.shader, {.target = &*target});
  const DriverOptions driver = DriverOptions::back_end(input.size() % 2 == 0);
  lower(*parts.shader, {.target = &*target, .driver = &driver});
}

void layout_file(std::string_view input) {
  const SettingsAndShader parts(input);
  Result<tools::LayoutFile> layout = tools::layout_from_json(parts.settings);
  if (!layout || !parts.shader || !place_bindings(layout->bindings, parts.shader->stage()))
    return;
  const Target scalar = builtin_target("scalar").value();
  for (const DescriptorStyle style : {DescriptorStyle::flat, DescriptorStyle::memory}) {
    const DescriptorOptions descriptors = {
        style, PipelineLayout{layout->bindings, layout->push_constant_bytes}};
    DriverOptions driver = {.descriptors = descriptors, .memory = MemoryOptions{}};
    lower(*parts.shader, {.driver = &driver});
    driver = DriverOptions::back_end(input.size() % 2 == 0);
    driver.descriptors = descriptors;
    lower(*parts.shader, {.target = &scalar, .driver = &driver});
  }
}

// Pictures are left out, since they would be read from the disk, and by libpng.
void run_file(std::string_view input) {
  const SettingsAndShader parts(input);
  if (!parts.shader || tools::contains(parts.settings, "png"))
    return;
  const Result<eval::Inputs> inputs = tools::parse_inputs(parts.settings, *parts.shader, "");
  if (!inputs)
    return;
  if (const Result<eval::Outputs> outputs = eval::run(*parts.shader, *inputs, {.fuel = 10'000}))
    tools::print_outputs(*outputs, *parts.shader, *parts.shader);
}

constexpr FuzzTarget targets[] = {
    {"spirv", Shape::spirv, spirv},
    {"ir_text", Shape::text, ir_text},
    {"ir_binary", Shape::bytes, ir_binary},
    {"word_list", Shape::text, word_list},
    {"amber_script", Shape::text, amber_script},
    {"log", Shape::text, log},
    {"archive", Shape::text, archive},
    {"report", Shape::text, report},
    {"target_file", Shape::text, target_file},
    {"layout_file", Shape::text, layout_file},
    {"run_file", Shape::text, run_file},
};

} // namespace

std::span<const FuzzTarget> fuzz_targets() { return targets; }

const FuzzTarget &find_target(std::string_view name) {
  std::string known;
  for (const FuzzTarget &target : targets) {
    if (target.name == name)
      return target;
    known += ' ' + std::string(target.name);
  }
  throw std::invalid_argument("pass --target=NAME with one of:" + known);
}

} // namespace weft::fuzz
