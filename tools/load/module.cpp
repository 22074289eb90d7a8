// A source made ready to read: assembled or compiled, with the entry points that are asked for.
#include "tools/load/module.h"

#include "support/fail.h"
#include "tools/input/detect.h"
#include "tools/input/files.h"
#include "tools/input/text.h"
#include "tools/input/word_list.h"
#include "tools/load/assembly.h"
#include "tools/load/glslang.h"
#include "tools/load/typed_values.h"

#include <weft/ir.h>
#include <weft/spirv_inspect.h>
#include <weft/text.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>
#include <tuple>

namespace weft::tools {
namespace {

Words words_of(std::string_view bytes) {
  if (const Detected detected = detect(bytes); detected.kind != FileKind::spirv)
    malformed("the shader ", *detected.cause != 0 ? detected.cause : "is not a SPIR-V binary");
  if (bytes.size() % 4 != 0)
    malformed(
        "the binary's length, ", bytes.size(),
        " bytes, is not a multiple of four; it is truncated, or was changed as if it were text");
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != 0x07230203)
    for (uint32_t &word : words)
      word = __builtin_bswap32(word);
  return words;
}

// Edited assembly often needs a later version than its header comment says, so those are tried too.
void require_valid(Context &context, Words &words, bool may_raise_version, bool is_for_opengl) {
  const Result<> verdict = validate(words, is_for_opengl);
  while (!verdict && may_raise_version && words[1] < spirv_1(newest_minor_version)) {
    words[1] += spirv_1(1) - spirv_1(0);
    if (validate(words, is_for_opengl))
      return;
  }
  if (!verdict)
    throw explain_spirv_truncation(context, verdict.error(), words);
}

// Two hexadecimal digits to a byte.
std::optional<std::vector<uint8_t>> data_of(std::string_view text) {
  std::vector<uint8_t> data;
  for (; !text.empty(); text.remove_prefix(2)) {
    const std::optional<uint64_t> byte = to_number(text.substr(0, 2), 16);
    if (!byte || text.size() < 2)
      return std::nullopt;
    data.push_back(static_cast<uint8_t>(*byte));
  }
  return data;
}

// Two uses with equal keys give the same shader.
auto key_of(const Use &use) {
  std::vector<std::pair<uint32_t, uint64_t>> values;
  for (const Specialization &value : use.specializations)
    values.emplace_back(value.id, value.bits);
  std::ranges::sort(values);
  return std::tuple(use.entry, use.stage, values);
}

bool allows(const std::string &wanted, const std::string &name) {
  return wanted.empty() || wanted == name;
}

// The first source of a name has no "#1" suffix, but can be selected with one.
bool allows_variant(const std::string &wanted, const std::string &variant) {
  return allows(wanted, variant) || wanted == variant + "#1";
}

} // namespace

bool may_select(const ReadSettings &settings, const Source &source) {
  const bool is_whole_file = source.error && source.name.empty();
  const bool has_own_variant = source.uses.empty() || source.is_recorded_stage();
  return is_whole_file ||
         (allows(settings.shader, source.name) &&
          (!settings.stage || !source.stage || settings.stage == source.stage) &&
          (!has_own_variant || allows_variant(settings.variant, source.variant)) &&
          (!source.is_recorded_stage() || allows(settings.entry, source.uses[0].entry)));
}

Module::Module(Context &context, const Source &source, const ReadSettings &settings)
    : context_(context), source_(source), settings_(settings) {
  if (source.unreadable)
    throw Unreadable(source.error->message());
  if (source.error)
    throw Error(*source.error);
  const std::optional<uint32_t> version = source.version ? source.version : settings.spirv_version;
  switch (source.form) {
  case Form::spirv:
    words_ = source.read_content ? words_of(source.read_content()) : words_of(source.content);
    break;
  case Form::hex:
    words_ = words_of(parse_hex_list(source.content, source.first_line));
    break;
  case Form::assembly:
    words_ = assemble(context, source, version, settings.validate ? Ids::kept : Ids::renumbered);
    break;
  case Form::glsl:
    words_ = words_of(compile_glsl(source, version, settings));
    break;
  case Form::ir_text:
    stored_ = *parse(context, source.content);
    break;
  case Form::ir_binary:
    stored_ = *decode(context, as_bytes(source.content));
    break;
  }
  typed_values_ =
      stored_ ? settings.specializations : resolve_names(context, words_, settings.specializations);
  if (settings.validate && !stored_)
    require_valid(context, words_, source.form == Form::assembly && !version, settings.opengl);
  if (settings.linking && source.linked_stages)
    read_neighbours();
}

// A neighbour that cannot be read is refused under its own name, and this stage is still whole.
void Module::read_neighbours() {
  for (const Source &other : *source_.linked_stages) {
    if (other.stage == source_.stage)
      continue;
    Result<Shader> shader =
        attempt([&] { return Module(context_, other, settings_).read_alone(other.uses[0]); });
    if (!shader) {
      note_ = join({"not linked, since the ", stage_name(*other.stage), " stage was refused"});
      return neighbours_.clear();
    }
    neighbours_.push_back(*std::move(shader));
  }
}

std::vector<Use> Module::all_entries() const {
  if (stored_)
    return {{{}, std::string(stored_->entry_name()), stored_->stage()}};
  const Result<Vec<EntryPoint>> declared = list_entry_points(context_, words_);
  if (!declared)
    throw locate(declared.error());
  if (declared->empty())
    malformed("the module has no entry point");
  std::vector<Use> entries = source_.uses;
  for (Use &use : entries) {
    const auto found = std::ranges::find(*declared, use.entry, &EntryPoint::name);
    if (!use.stage)
      use.stage = (found != declared->end() ? *found : (*declared)[0]).stage;
  }
  if (entries.empty())
    for (const EntryPoint &entry : *declared)
      entries.push_back({source_.variant, std::string(entry.name), entry.stage});
  return entries;
}

std::vector<Use> Module::entries() const {
  std::vector<Use> entries = all_entries();
  std::erase_if(entries, [&](const Use &use) {
    return !allows_variant(settings_.variant, use.pipeline) ||
           !allows(settings_.entry, use.entry) || (settings_.stage && settings_.stage != use.stage);
  });
  // With fewer, it costs less to scan the module for each than to build an index.
  constexpr size_t fewest_for_an_index = 16;
  if (entries.size() >= fewest_for_an_index && !stored_ && !index_) {
    if (Result<ModuleIndex> index = ModuleIndex::build(context_, words_))
      index_.emplace(*std::move(index));
  }
  if (source_.uses.empty())
    return entries;
  std::set<decltype(key_of({}))> seen;
  std::erase_if(entries, [&](const Use &use) { return !seen.insert(key_of(use)).second; });
  if (entries.size() == 1 && settings_.variant.empty())
    entries[0].pipeline = source_.variant;
  return entries;
}

Shader Module::read(const Use &entry) const {
  Shader shader = read_alone(entry);
  if (neighbours_.empty())
    return shader;
  std::deque<Shader> others;
  std::vector<Shader *> all = {&shader};
  for (const Shader &neighbour : neighbours_)
    all.push_back(&others.emplace_back(neighbour.clone()));
  link_stages(all, *settings_.linking).value();
  return shader;
}

Shader Module::read_alone(const Use &entry) const {
  if (stored_)
    return stored_->clone();
  std::vector<Specialization> values = entry.specializations;
  std::deque<std::vector<uint8_t>> data;
  for (const TypedValue &typed : typed_values_) {
    const Vec<SpecializationConstant> constants = *list_specialization_constants(context_, words_);
    const auto constant = std::ranges::find(constants, typed.id, &SpecializationConstant::id);
    if (constant == constants.end())
      continue;
    std::erase_if(values, [&](const Specialization &old) { return old.id == typed.id; });
    if (constant->type)
      values.push_back({typed.id, bits_of(context_, typed, constant->type)});
    else if (const auto bytes = data_of(typed.text))
      values.push_back({typed.id, 0, data.emplace_back(*bytes)});
    else
      malformed("--spec ", typed.id, ": '", typed.text, "' is not bytes in hexadecimal");
  }
  const ReadOptions options{.entry = entry.entry,
                            .stage = entry.stage,
                            .specializations = values,
                            .capabilities = settings_.capabilities,
                            .indexing_64bit = entry.indexing_64bit,
                            .subgroup_size = entry.subgroup_size,
                            .view_mask = entry.view_mask,
                            .view_index_from_device_index = entry.view_index_from_device_index,
                            .opengl = settings_.opengl};
  Result<Shader> shader =
      index_ ? index_->read(context_, options) : read_spirv(context_, words_, options);
  if (shader)
    return *std::move(shader);
  if (source_.form == Form::assembly) { // once more, so that the message has the text's ids
    if (with_kept_ids_.empty())
      with_kept_ids_ = assemble(context_, source_, spirv_1(newest_minor_version), Ids::kept);
    const Result<Shader> again = read_spirv(context_, with_kept_ids_, options);
    if (!again && again.error().word == shader.error().word)
      throw locate(again.error());
  }
  throw locate(shader.error());
}

std::vector<SpecializationConstant> Module::constants() const {
  if (stored_)
    return {};
  const Vec<SpecializationConstant> all = *list_specialization_constants(context_, words_);
  return {all.begin(), all.end()};
}

void Module::note_unused_values() const {
  if (stored_ || settings_.specializations.empty())
    return tools::note_unused_values({}, settings_.specializations);
  if (const Result<Reflection> reflection = reflect(context_, words_))
    tools::note_unused_values(reflection->constants, settings_.specializations);
}

Error Module::locate(Error error) const {
  if (source_.form != Form::assembly || !error.word)
    return error;
  const std::optional<uint64_t> line = line_of_word(source_.content, words_, *error.word);
  return line ? at_line(std::move(error), source_.content, *line, source_.first_line) : error;
}

} // namespace weft::tools
