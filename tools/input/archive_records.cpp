// Reads modules, layouts and pipelines from the JSON records of a Fossilize archive.
#include "tools/input/archive_records.h"

#include "support/json_node.h"
#include "tools/input/text.h"

#include <weft/vulkan_enums.h>

#include <fmt/format.h>

#include <set>

namespace weft::tools {
namespace {

constexpr size_t most_record_bytes = size_t{4} << 20; // a module's record is bounded as a module is
constexpr size_t most_record_values = size_t{1} << 18;
constexpr size_t most_sets = 64;
constexpr size_t most_bindings = size_t{1} << 16;
constexpr size_t most_libraries = 16;

// A record is {"version": 6, SECTION: {HASH: CREATE_INFO}}.
struct RecordKind {
  ArchiveTag tag;
  const char *section;
  const char *name;
};

constexpr RecordKind record_kinds[] = {
    {ArchiveTag::set_layout, "setLayouts", "set layout"},
    {ArchiveTag::pipeline_layout, "pipelineLayouts", "pipeline layout"},
    {ArchiveTag::module, "shaderModules", "shader module"},
    {ArchiveTag::render_pass, "renderPasses", "render pass"},
    {ArchiveTag::render_pass, "renderPasses2", "render pass"},
    {ArchiveTag::graphics_pipeline, "graphicsPipelines", "graphics pipeline"},
    {ArchiveTag::compute_pipeline, "computePipelines", "compute pipeline"},
    {ArchiveTag::ray_tracing_pipeline, "raytracingPipelines", "ray tracing pipeline"},
};

// Null for a tag that Weft does not read.
const char *kind_name(ArchiveTag tag) {
  const auto *const kind = std::ranges::find(record_kinds, tag, &RecordKind::tag);
  return kind != std::end(record_kinds) ? kind->name : nullptr;
}

std::string entry_title(ArchiveTag tag, uint64_t hash) {
  return join({kind_name(tag) != nullptr ? kind_name(tag) : "entry", " ", hash_name(hash)});
}

Error missing_entry(ArchiveTag tag, uint64_t hash) {
  return {.cause = join({"the archive lacks this ", kind_name(tag)}),
          .source = entry_title(tag, hash)};
}

// Throws the error of `result`, with this entry's name unless it already has that of another.
template <class T> T in_entry(const ArchiveEntry &entry, Result<T> result) {
  if (result)
    return std::move(result).value();
  Error error = result.error();
  if (error.source.empty())
    error.source = entry_title(entry.tag, entry.hash);
  throw error;
}

Node field(const Node &object, const char *key) {
  const std::optional<Node> found = object.find(key);
  if (!found)
    object.refuse(join({"expected the key \"", key, "\""}));
  return *found;
}

uint32_t word_of(const Node &node) { return static_cast<uint32_t>(node.integer(0, UINT32_MAX)); }
uint32_t word_at(const Node &object, const char *key) { return word_of(field(object, key)); }

uint64_t hash_of(const Node &node) {
  const std::optional<uint64_t> hash = to_number(node.text(), 16);
  node.expect(hash && node.json.is_string(), "a hash");
  return *hash;
}

uint64_t hash_at(const Node &object, const char *key) {
  const std::optional<Node> found = object.find(key);
  return found ? hash_of(*found) : 0;
}

// Fossilize leaves out some empty lists.
std::vector<Node> list_at(const std::optional<Node> &object, const char *key) {
  const std::optional<Node> list = object ? object->find(key) : std::nullopt;
  return list ? list->items() : std::vector<Node>();
}

// The structure of this type in the object's pNext chain.
std::optional<Node> chained(const Node &object, VkStructureType type) {
  for (const Node &link : list_at(object, "pNext")) {
    if (word_at(link, "sType") == static_cast<uint32_t>(type))
      return link;
  }
  return std::nullopt;
}

std::string decode_base64(const Node &node) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  node.expect(node.json.is_string(), "base64");
  const std::string_view text = node.json.get_ref<const std::string &>();
  std::string bytes;
  uint32_t bits = 0, count = 0;
  for (const char c : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t digit = digits.find(c);
    node.expect(digit != std::string_view::npos, "base64");
    bits = bits << 6 | static_cast<uint32_t>(digit);
    if (count += 6; count >= 8)
      bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

// Each word is stored seven bits at a time, the lowest first. A set top bit means that more follow.
std::string decode_varints(std::string_view stored, size_t size) {
  std::string bytes;
  bytes.reserve(std::min(size, 4 * stored.size()));
  uint64_t word = 0;
  uint32_t shift = 0;
  for (const uint8_t byte : as_bytes(stored)) {
    word |= uint64_t{byte & 0x7fU} << shift;
    shift += 7;
    if (word > UINT32_MAX || shift > 35 || bytes.size() >= size)
      malformed("the module's varints are not codeSize bytes of 32-bit words");
    if (byte >= 0x80)
      continue;
    for (uint32_t i = 0; i < 4; ++i)
      bytes += static_cast<char>(word >> 8 * i);
    word = shift = 0;
  }
  return bytes;
}

// Hands `read` the entry's create-info, and the bytes that follow its JSON and a NUL.
template <class Read>
auto read_record(const Archive &archive, const ArchiveEntry &entry, Read read) {
  const auto read_root = [&](const Node &root, std::string_view rest) {
    check_archive_version(word_at(root, "version"));
    for (const RecordKind &kind : record_kinds) {
      const std::optional<Node> section =
          kind.tag == entry.tag ? root.find(kind.section) : std::nullopt;
      if (const auto info = section ? section->find(hash_name(entry.hash).c_str()) : std::nullopt) {
        info->expect(info->json.is_object(), "an object");
        return read(Node{info->json, ""}, rest);
      }
    }
    malformed("the entry is damaged: its record does not fit its tag and hash");
  };
  const auto unpack = [&] {
    if (entry.tag != ArchiveTag::module && entry.size > most_record_bytes)
      fail(ErrorKind::limit, {"the record has more than ", most_record_bytes, " bytes"});
    const std::string payload = archive.payload(entry);
    const std::string_view text = payload.c_str();
    const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
    if (static_cast<size_t>(std::ranges::count_if(text, starts_value)) > most_record_values)
      fail(ErrorKind::limit, {"the record has more than ", most_record_values, " values"});
    const auto rest = std::string_view(payload).substr(std::min(text.size() + 1, payload.size()));
    return read_json(text, "record", [&](const Node &root) { return read_root(root, rest); })
        .value();
  };
  return in_entry(entry, attempt(unpack));
}

// As read_record, for the first copy that can be read.
template <class Read>
auto find_record(const Archive &archive, ArchiveTag tag, uint64_t hash, Read read) {
  Error error = missing_entry(tag, hash);
  for (const ArchiveEntry &entry : archive.copies(tag, hash)) {
    auto result = attempt([&] { return read_record(archive, entry, read); });
    if (result)
      return *std::move(result);
    error = result.error();
  }
  throw error;
}

std::vector<LayoutBinding> read_set_bindings(const Node &info, std::string_view /*rest*/) {
  const std::vector<Node> flags =
      list_at(chained(info, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO),
              "bindingFlags");
  const std::vector<Node> mutable_types =
      list_at(chained(info, VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT),
              "mutableDescriptorTypeLists");
  const std::vector<Node> given = list_at(info, "bindings");
  std::vector<LayoutBinding> bindings;
  std::set<uint32_t> seen;
  for (size_t i = 0; i < given.size(); ++i) {
    LayoutBinding binding{.binding = word_at(given[i], "binding"),
                          .count = word_at(given[i], "descriptorCount"),
                          .stages = vulkan::stages_of(word_at(given[i], "stageFlags"))};
    if (binding.count == 0) // Vulkan reserves such a binding, and ignores its other members
      continue;
    if (!seen.insert(binding.binding).second)
      given[i].refuse("an earlier binding has the same number");
    if (binding.stages.empty()) // that would mean every stage, so it gets a bit that is no stage's
      binding.stages = Set<Stage>(1U << 31);
    binding.type = vulkan::descriptor_type_of(word_at(given[i], "descriptorType"));
    binding.immutable_samplers = binding.type <= DescriptorType::combined_image_sampler &&
                                 given[i].find("immutableSamplers");
    binding.has_variable_count =
        i < flags.size() &&
        (word_of(flags[i]) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
    if (binding.type == DescriptorType::mutable_ && i < mutable_types.size()) {
      for (const Node &type : mutable_types[i].items())
        binding.mutable_types |= vulkan::descriptor_type_of(word_of(type));
    }
    // The target says which samplers have a YCbCr conversion, so each that may has room for one.
    const bool may_convert =
        binding.immutable_samplers && binding.type == DescriptorType::combined_image_sampler;
    for (; binding.plane < (may_convert ? 3 : 1); ++binding.plane)
      bindings.push_back(binding);
  }
  return bindings;
}

void read_constants(const Node &info, Use &use) {
  use.constant_data = std::make_shared<std::string>(decode_base64(field(info, "data")));
  const std::span<const uint8_t> data = as_bytes(*use.constant_data);
  for (const Node &entry : list_at(info, "mapEntries")) {
    const uint64_t offset = word_at(entry, "offset"), size = word_at(entry, "size");
    if (offset + size > data.size())
      entry.refuse("the constant lies outside the data");
    Specialization value{word_at(entry, "constantID"), 0, data.subspan(offset, size)};
    for (size_t i = 0; i < std::min<size_t>(size, sizeof value.bits); ++i)
      value.bits |= uint64_t{value.data[i]} << 8 * i;
    use.specializations.push_back(value);
  }
}

// `stage` comes with what its pipeline says.
RecordedStage read_stage_info(const Node &info, RecordedStage stage) {
  stage.use.stage = vulkan::stage_of(word_at(info, "stage"));
  stage.module = hash_of(field(info, "module"));
  stage.use.entry = field(info, "name").text();
  if (const std::optional<Node> constants = info.find("specializationInfo"))
    read_constants(*constants, stage.use);
  if (const std::optional<Node> required =
          chained(info, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO))
    stage.use.subgroup_size = word_at(*required, "requiredSubgroupSize");
  return stage;
}

uint32_t view_mask_of(const Archive &archive, const Node &pipeline) {
  const uint64_t render_pass = hash_at(pipeline, "renderPass");
  if (render_pass == 0) {
    const auto rendering = chained(pipeline, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    return rendering ? word_at(*rendering, "viewMask") : 0;
  }
  const uint32_t subpass = word_at(pipeline, "subpass");
  const auto read = [&](const Node &info, std::string_view) {
    const std::vector<Node> masks =
        list_at(chained(info, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO), "viewMasks");
    if (subpass < masks.size())
      return word_of(masks[subpass]);
    const std::vector<Node> subpasses = list_at(info, "subpasses");
    return subpass < subpasses.size() ? subpasses[subpass].number_at("viewMask").value_or(0) : 0;
  };
  return find_record(archive, ArchiveTag::render_pass, render_pass, read);
}

// What one record says, without its libraries.
struct PipelinePart {
  RecordedPipeline pipeline;
  uint64_t layout = 0;
  std::vector<uint64_t> libraries;
};

PipelinePart read_pipeline_part(const Archive &archive, ArchiveTag tag, const Node &info) {
  const bool is_graphics = tag == ArchiveTag::graphics_pipeline;
  uint64_t flags = info.number_at("flags").value_or(0);
  if (const auto wide = chained(info, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO))
    flags = static_cast<uint64_t>(field(*wide, "flags").integer(0, INT64_MAX));
  PipelinePart part;
  part.pipeline.is_library = (flags & VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR) != 0;
  part.layout = hash_at(info, "layout");

  const std::vector<Node> stages = tag == ArchiveTag::compute_pipeline
                                       ? std::vector{field(info, "stage")}
                                       : list_at(info, "stages");
  RecordedStage common{.use = {}, .layout = part.layout};
  common.use.indexing_64bit = (flags & VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT) != 0;
  common.use.view_index_from_device_index =
      (flags & VK_PIPELINE_CREATE_2_VIEW_INDEX_FROM_DEVICE_INDEX_BIT) != 0;
  if (is_graphics && !stages.empty())
    common.use.view_mask = view_mask_of(archive, info);
  for (const Node &stage : stages)
    part.pipeline.stages.push_back(read_stage_info(stage, common));

  const std::optional<Node> libraries =
      is_graphics ? chained(info, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR)
                  : info.find("libraryInfo");
  for (const Node &library : list_at(libraries, "libraries"))
    part.libraries.push_back(hash_of(library));
  return part;
}

// The stages of a library take the layout of the pipeline that they end up in, if it has one.
void add_library_stages(const Archive &archive, PipelinePart &whole) {
  constexpr ArchiveTag tag = ArchiveTag::graphics_pipeline;
  for (size_t i = 0; i < whole.libraries.size(); ++i) {
    if (whole.libraries.size() > most_libraries)
      fail(ErrorKind::limit, {"the pipeline is made of more than ", most_libraries, " libraries"});
    PipelinePart part =
        find_record(archive, tag, whole.libraries[i], [&](const Node &info, std::string_view) {
          return read_pipeline_part(archive, tag, info);
        });
    for (RecordedStage &stage : part.pipeline.stages) {
      stage.layout = whole.layout != 0 ? whole.layout : stage.layout;
      whole.pipeline.stages.push_back(std::move(stage));
    }
    whole.libraries.insert(whole.libraries.end(), part.libraries.begin(), part.libraries.end());
  }
}

void check_graphics_stages(const RecordedPipeline &pipeline) {
  if (pipeline.stages.empty() && !pipeline.is_library)
    malformed("the pipeline has no stage");
  Set<Stage> seen;
  for (const RecordedStage &stage : pipeline.stages) {
    if (seen.has(*stage.use.stage))
      malformed("the pipeline has two ", stage_name(*stage.use.stage), " stages");
    seen |= *stage.use.stage;
  }
}

} // namespace

std::string hash_name(uint64_t hash) { return fmt::format("{:016x}", hash); }

bool is_pipeline(ArchiveTag tag) {
  return tag == ArchiveTag::graphics_pipeline || tag == ArchiveTag::compute_pipeline ||
         tag == ArchiveTag::ray_tracing_pipeline;
}

RecordedPipeline read_recorded_pipeline(const Archive &archive, const ArchiveEntry &entry) {
  return read_record(archive, entry, [&](const Node &info, std::string_view) {
    PipelinePart whole = read_pipeline_part(archive, entry.tag, info);
    if (entry.tag == ArchiveTag::graphics_pipeline) {
      add_library_stages(archive, whole);
      check_graphics_stages(whole.pipeline);
      return std::move(whole.pipeline);
    }
    // Ray tracing stages are compiled with their library, so that only has to be there.
    for (const uint64_t library : whole.libraries) {
      if (!archive.index_of(entry.tag, library))
        throw missing_entry(entry.tag, library);
    }
    return std::move(whole.pipeline);
  });
}

RecordedLayout read_recorded_layout(const Archive &archive, uint64_t hash) {
  const auto read = [&](const Node &info, std::string_view) {
    RecordedLayout layout;
    for (const Node &range : list_at(info, "pushConstantRanges")) {
      const uint32_t offset = word_at(range, "offset");
      const auto size = static_cast<uint32_t>(field(range, "size").integer(0, UINT32_MAX - offset));
      const Set<Stage> stages = vulkan::stages_of(word_at(range, "stageFlags"));
      for (uint32_t i = 0; i < count_of<Stage>; ++i) {
        if (stages.has(static_cast<Stage>(i)))
          layout.push_constant_bytes[i] = std::max(layout.push_constant_bytes[i], offset + size);
      }
    }
    const std::vector<Node> sets = list_at(info, "setLayouts");
    if (sets.size() > most_sets)
      fail(ErrorKind::limit, {"the layout has more than ", most_sets, " sets"});
    for (uint32_t set = 0; set < sets.size(); ++set) {
      const uint64_t set_hash = hash_of(sets[set]);
      if (set_hash == 0) // a library leaves out the sets that it does not use
        continue;
      for (const LayoutBinding &binding :
           find_record(archive, ArchiveTag::set_layout, set_hash, read_set_bindings))
        layout.bindings.emplace_back(binding).set = set;
      if (layout.bindings.size() > most_bindings)
        fail(ErrorKind::limit, {"the layout has more than ", most_bindings, " bindings"});
    }
    return layout;
  };
  return find_record(archive, ArchiveTag::pipeline_layout, hash, read);
}

std::string read_recorded_module(const Archive &archive, uint64_t hash) {
  const auto read = [&](const Node &info, std::string_view rest) {
    const uint32_t size = word_at(info, "codeSize");
    if (size > archive.largest())
      over_limit(archive.largest(), "bytes in the module", "module_bytes");
    std::string code;
    if (const std::optional<uint32_t> offset = info.number_at("varintOffset")) {
      const uint64_t stored = word_at(info, "varintSize");
      if (*offset + stored > rest.size())
        malformed("the module's varints lie outside the entry");
      code = decode_varints(rest.substr(*offset, stored), size);
    } else {
      code = decode_base64(field(info, "code"));
    }
    if (code.size() != size)
      malformed("the module has ", code.size(), " bytes, but its codeSize is ", size);
    return code;
  };
  return find_record(archive, ArchiveTag::module, hash, read);
}

void check_archive_entry(const Archive &archive, const ArchiveEntry &entry) {
  if (kind_name(entry.tag) != nullptr)
    return read_record(archive, entry, [](const Node &, std::string_view) {});
  const auto check = [&] {
    if (entry.size > most_record_bytes)
      return archive.check_in_pieces(entry);
    // No checksum covers the tag, and damage to it must not hide a pipeline.
    const std::string payload = archive.payload(entry);
    for (const RecordKind &kind : record_kinds) {
      if (contains(payload, join({"\"", kind.section, "\":"})))
        malformed("the entry is damaged: its record does not fit its tag and hash");
    }
  };
  in_entry(entry, attempt(check));
}

} // namespace weft::tools
