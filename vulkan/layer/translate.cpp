// Reads, lowers and writes a stage, as a driver's front end would, and reports on it.
#include "vulkan/layer/translate.h"

#include "support/checksum.h"
#include "support/fail.h"
#include "vulkan/api/shader_object.h"
#include "vulkan/stage.h"

#include <weft/ir.h>
#include <weft/pipeline.h>
#include <weft/spirv_writer.h>

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <deque>

namespace weft::layer {

namespace {

constexpr int log_version = 1; // that of the reports whose fields it has

// One call of write(), so that the lines of threads and processes never mix.
void put(const std::string &path, int mode, const void *data, size_t bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
  if (file < 0 || write(file, data, bytes) != static_cast<ssize_t>(bytes))
    std::fprintf(stderr, "weft layer: cannot write to %s\n", path.c_str());
  if (file >= 0)
    close(file);
}

// One line on standard error. A shader's names may hold anything, and must not steer a terminal.
void say(std::string line) {
  std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
  std::fprintf(stderr, "weft layer: %s\n", line.c_str());
}

std::string hexadecimal(uint64_t number, int digits) {
  char text[17];
  std::snprintf(text, sizeof text, "%0*" PRIx64, digits, number);
  return text;
}

// The code runs on the device's own subgroups, and can demote only if the application allows that.
Target fit_to_device(Target target, const Features &features, uint32_t subgroup_size) {
  BackEnd &back_end = target.back_end;
  if (back_end.subgroups.size != 0)
    back_end.subgroups.size = subgroup_size;
  if (subgroup_size == 0 || subgroup_size > 32 * back_end.subgroups.ballot_words)
    back_end.subgroups.ballot_words = 4;
  if (!features.has_demote())
    back_end.ops.set({Op::kill, Op::terminate});
  return target;
}

class Translation {
public:
  Translation(const Translator &translator, std::span<const StageSource> linked, size_t index)
      : translator_(translator), settings_(translator.settings), linked_(linked), index_(index),
        source_(linked[index]), entry_(source_.entry != nullptr ? source_.entry : ""),
        specializations_(context_) {}

  // The stages of one pipeline share `compiled`, and the first of them fills it.
  std::vector<uint32_t> run(std::optional<CompiledPipeline> &compiled) {
    stage_ = vulkan::stage_of(source_.stage);
    if (source_.unreachable != nullptr)
      unsupported(source_.unreachable);
    specializations_ = vulkan::specializations_of(context_, source_.specialization);
    const std::span<const uint32_t> input = vulkan::words_of(source_.module);
    dump(".in.spv", input);

    const Vec<uint32_t> output =
        translator_.driver != nullptr ? run_driver(compiled) : run_pipeline(input);
    dump<uint32_t>(".out.spv", output);
    translator_.features.check(input, output);
    return {output.begin(), output.end()};
  }

  void report(const Error *error) const {
    if (error != nullptr)
      say(join({entry_, " (", stage_text(), "): ", name_of(error->kind), ": ", error->message(),
                settings_.strict ? "" : "; the stage goes to the driver untranslated"}));
    if (settings_.log.empty())
      return;
    nlohmann::ordered_json record = {{"file", path(".in.spv")},
                                     {"entry", entry_},
                                     {"stage", stage_text()},
                                     {"status", error != nullptr ? name_of(error->kind) : "ok"},
                                     {"message", error != nullptr ? error->message() : ""}};
    for (const Specialization &constant : specializations_)
      record["spec"].push_back(join({constant.id, "=0x", hexadecimal(constant.bits, 1)}));
    record["version"] = log_version;
    const std::string line =
        record.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
    put(settings_.log, O_APPEND, line.data(), line.size());
  }

private:
  Vec<uint32_t> run_pipeline(std::span<const uint32_t> input) {
    Shader shader = *read_spirv(context_, input,
                                {.entry = entry_,
                                 .stage = stage_,
                                 .specializations = specializations_,
                                 .descriptor_sizes = translator_.descriptor_sizes});
    run_standard_pipeline(shader, {.target = &settings_.target}).value();
    return write(shader, {});
  }

  // The writer stands where a back end would, and finds the slots in the driver's layout.
  Vec<uint32_t> run_driver(std::optional<CompiledPipeline> &compiled) {
    if (!compiled)
      compiled = translator_.driver->compile(linked_);
    const Shader &shader =
        weft_pipeline_shader(compiled->shaders.get(), static_cast<uint32_t>(index_))->ir;
    WriteOptions options = {.has_float16 = translator_.features.has_float16()};
    if (const auto &layout = source_.pipeline.layout; layout != nullptr)
      options.layout = layout->placed->of(shader.stage());
    return write(shader, options);
  }

  Vec<uint32_t> write(const Shader &shader, const WriteOptions &options) const {
    if (!settings_.dump.empty())
      dump<char>(".weft", print(shader));
    return *write_spirv(shader, options);
  }

  std::string_view stage_text() const { return stage_ ? stage_name(*stage_) : "unknown"; }

  // The name tells apart all stages that could translate differently for one target.
  std::string path(std::string_view suffix) const {
    std::string identity =
        join({checksum(source_.module.pCode, source_.module.codeSize), " ", entry_});
    for (const Specialization &constant : specializations_)
      identity +=
          join({" ", constant.id, " ", checksum(constant.data.data(), constant.data.size())});
    for (size_t i = 0; i < linked_.size(); ++i) {
      if (i != index_)
        identity += join({" ", checksum(linked_[i].module.pCode, linked_[i].module.codeSize)});
    }
    return join({settings_.dump, settings_.dump.empty() ? "" : "/",
                 hexadecimal(checksum(identity.data(), identity.size()), 16), ".", stage_text(),
                 suffix});
  }

  template <class T> void dump(std::string_view suffix, std::span<const T> contents) const {
    if (!settings_.dump.empty())
      put(path(suffix), O_TRUNC, contents.data(), contents.size_bytes());
  }

  const Translator &translator_;
  const Settings &settings_;
  std::span<const StageSource> linked_; // with this stage, at `index_`
  size_t index_;
  const StageSource &source_;
  std::string_view entry_;
  std::optional<Stage> stage_;
  Context context_;
  Vec<Specialization> specializations_;
};

} // namespace

Translator::Translator(Settings chosen, Features enabled, std::optional<DescriptorSizes> sizes,
                       uint32_t subgroup_size)
    : settings(std::move(chosen)), features(std::move(enabled)), descriptor_sizes(sizes) {
  if (settings.backend)
    driver = std::make_unique<Driver>(fit_to_device(settings.target, features, subgroup_size),
                                      features.robustness(), descriptor_sizes);
}

std::vector<uint32_t> Translator::translate(const StageSource &source) const {
  Translation translation(*this, {&source, 1}, 0);
  std::optional<CompiledPipeline> compiled;
  Result<std::vector<uint32_t>> words = attempt([&] { return translation.run(compiled); });
  translation.report(words ? nullptr : &words.error());
  return words ? *std::move(words) : std::vector<uint32_t>();
}

std::vector<std::vector<uint32_t>>
Translator::translate_together(std::span<const StageSource> sources) const {
  std::vector<std::vector<uint32_t>> modules;
  std::deque<Translation> linked;
  const auto translate_linked = [&] {
    std::optional<CompiledPipeline> compiled;
    for (size_t i = 0; i < sources.size(); ++i)
      modules.push_back(linked.emplace_back(*this, sources, i).run(compiled));
  };
  const auto is_reachable = [](const StageSource &it) { return it.unreachable == nullptr; };
  if (driver != nullptr && sources.size() > 1 && std::ranges::all_of(sources, is_reachable) &&
      attempt(translate_linked)) {
    for (const Translation &translation : linked)
      translation.report(nullptr);
    return modules;
  }
  modules.clear();
  for (const StageSource &source : sources)
    modules.push_back(translate(source));
  return modules;
}

} // namespace weft::layer
