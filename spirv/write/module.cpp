// Encodes instructions, interns types and constants, and works out capabilities and extensions.
#include "spirv/write/module.h"

#include "support/fail.h"

#include <weft/hash_table.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

constexpr std::string_view instruction_set_names[] = {
    "GLSL.std.450",
    "SPV_AMD_gcn_shader",
    "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_explicit_vertex_parameter",
    "SPV_AMD_shader_trinary_minmax",
    "NonSemantic.DebugPrintf",
};

// The grammar does not say which version an extension itself needs.
constexpr struct {
  std::string_view name;
  uint32_t minor;
} extension_versions[] = {
    {"SPV_EXT_mesh_shader", 4},
    {"SPV_EXT_shader_invocation_reorder", 4},
    {"SPV_KHR_workgroup_memory_explicit_layout", 4},
    {"SPV_KHR_vulkan_memory_model", 3},
};

void encode(Vec<uint32_t> &out, spv::Op opcode, WordList head, std::optional<std::string_view> text,
            WordList tail) {
  const size_t text_words = text ? text->size() / 4 + 1 : 0;
  const size_t count = 1 + head.size() + text_words + tail.size();
  if (count > UINT16_MAX)
    fail(ErrorKind::limit,
         {"more than ", UINT16_MAX, " words in one ", enumerant_name(Group::opcode, opcode)});
  out.push_back(static_cast<uint32_t>(count) << 16 | word(opcode));
  out.append(head);
  if (text) {
    const uint32_t start = out.size();
    out.resize_zeroed(start + text_words);
    for (size_t i = 0; i < text->size(); ++i)
      out[start + i / 4] |= uint32_t{static_cast<uint8_t>((*text)[i])} << i % 4 * 8;
  }
  out.append(tail);
}

uint64_t hash_of(const Context &context, WordList key) {
  uint64_t state = hash_seed(context);
  for (const uint32_t part : key)
    state = hash_combine(state, part);
  return hash_combine(state, 0);
}

std::string_view take_name(std::string_view &names) {
  const std::string_view name = names.substr(0, names.find(' '));
  names.remove_prefix(std::min(names.size(), name.size() + 1));
  return name;
}

bool implies(uint32_t declared, uint32_t wanted) {
  const Enumerant *const row = find_enumerant(Group::capability, declared);
  return declared == wanted ||
         std::ranges::any_of(row->capabilities(), [&](uint32_t c) { return implies(c, wanted); });
}

} // namespace

Module::Module(Context &context, uint32_t version)
    : version_(version), least_version_(version),
      sections_{Vec<uint32_t>(context), Vec<uint32_t>(context), Vec<uint32_t>(context),
                Vec<uint32_t>(context), Vec<uint32_t>(context), Vec<uint32_t>(context),
                Vec<uint32_t>(context)},
      keys_(context), index_(context), capabilities_(context), extensions_(context),
      choices_(context) {
  need(spv::CapabilityShader);
}

Id Module::new_id() {
  if (bound_ + 1 >= context().limits.id_bound)
    over_limit(context().limits.id_bound, "ids", "id_bound");
  return bound_++;
}

void Module::add(Section section, spv::Op opcode, WordList head, WordList tail) {
  need(Group::opcode, opcode);
  encode(words(section), opcode, head, std::nullopt, tail);
  check_size();
}

void Module::add_text(Section section, spv::Op opcode, WordList head, std::string_view text,
                      WordList tail) {
  encode(words(section), opcode, head, text, tail);
  check_size();
}

void Module::check_size() const {
  size_t size = 0;
  for (const Vec<uint32_t> &section : sections_)
    size += section.size();
  if (size > context().limits.module_bytes / 4)
    over_limit(context().limits.module_bytes, "bytes of SPIR-V", "module_bytes");
}

Module::Interned Module::intern(spv::Op opcode, Id type, WordList operands, uint32_t variant) {
  const uint32_t start = keys_.size();
  keys_.append(
      WordList{static_cast<uint32_t>(operands.size() + 3), 0, word(opcode), type, variant});
  keys_.append(operands);
  const WordList key{&keys_[start + 2], keys_[start]};
  const auto [known, is_new] = index_.find_or_insert(hash_of(context(), key), [&](uint32_t at) {
    return std::ranges::equal(key, WordList{&keys_[at + 2], keys_[at]});
  });
  if (!is_new) {
    keys_.truncate(start);
    return {keys_[known + 1], false};
  }
  known = start;
  const Id id = keys_[start + 1] = new_id();
  if (type != 0)
    add(Section::globals, opcode, {type, id}, operands);
  else
    add(Section::globals, opcode, {id}, operands);
  return {id, true};
}

Id Module::import(InstructionSet set) {
  Id &id = imports_[static_cast<size_t>(set)];
  if (id != 0)
    return id;
  id = new_id();
  const std::string_view name = instruction_set_names[static_cast<size_t>(set)];
  add_text(Section::imports, spv::OpExtInstImport, {id}, name);
  if (name.starts_with("SPV_"))
    need_extension(name);
  if (name.starts_with("NonSemantic.") && version_ < version_1(6))
    need_extension("SPV_KHR_non_semantic_info");
  return id;
}

void Module::name(Id id, std::string_view text) {
  if (!text.empty())
    add_text(Section::names, spv::OpName, {id}, text);
}

void Module::decorate(Id id, spv::Decoration decoration, WordList operands) {
  need(Group::decoration, decoration);
  add(Section::decorations, spv::OpDecorate, {id, word(decoration)}, operands);
}

void Module::decorate_member(Id id, uint32_t member, spv::Decoration decoration,
                             WordList operands) {
  need(Group::decoration, decoration);
  add(Section::decorations, spv::OpMemberDecorate, {id, member, word(decoration)}, operands);
}

void Module::need(Group group, uint32_t value) {
  const Enumerant *const row = find_enumerant(group, value);
  assert(row != nullptr);
  if (row->capability_count == 0 && row->version <= version_)
    return;
  if (std::ranges::find(choices_, row) == choices_.end())
    choices_.push_back(row);
}

void Module::need(spv::Capability capability) {
  if (std::ranges::find(capabilities_, word(capability)) != capabilities_.end())
    return;
  capabilities_.push_back(capability);
  // What it implies may come from another extension.
  const Enumerant &row = *find_enumerant(Group::capability, capability);
  choose_extension(row);
  for (const uint32_t implied : row.capabilities())
    choose_extension(*find_enumerant(Group::capability, implied));
}

bool Module::has(uint32_t capability) const {
  return std::ranges::any_of(capabilities_, [&](uint32_t c) { return implies(c, capability); });
}

bool Module::has_extension(std::string_view name) const {
  return std::ranges::find(extensions_, name) != extensions_.end();
}

void Module::need_extension(std::string_view name) {
  if (has_extension(name))
    return;
  extensions_.push_back(name);
  for (const auto &row : extension_versions) {
    if (row.name == name)
      need_version(version_1(row.minor));
  }
}

void Module::need_version(uint32_t version) { least_version_ = std::max(least_version_, version); }

// The first that is in this version's core, or else the first from an extension that is no
// vendor's.
void Module::choose_capability(const Enumerant &row) {
  uint32_t best = 0;
  int best_rank = 0;
  for (const uint32_t capability : row.capabilities()) {
    if (has(capability))
      return;
    if (capability == spv::CapabilityKernel || capability == spv::CapabilityAddresses)
      continue;
    const Enumerant &candidate = *find_enumerant(Group::capability, capability);
    const bool extended = *candidate.extensions != '\0';
    const int rank = candidate.version <= version_                                   ? 3
                     : extended && !std::string_view(candidate.name).ends_with("NV") ? 2
                                                                                     : 1;
    if (rank > best_rank) {
      best = capability;
      best_rank = rank;
    }
  }
  if (best_rank != 0)
    need(static_cast<spv::Capability>(best));
}

void Module::choose_extension(const Enumerant &row) {
  if (row.version <= version_)
    return;
  const auto rank = [](std::string_view name) {
    return name.starts_with("SPV_KHR") ? 3 : name.starts_with("SPV_EXT") ? 2 : name.empty() ? 0 : 1;
  };
  std::string_view best;
  for (std::string_view names = row.extensions; !names.empty();) {
    const std::string_view name = take_name(names);
    if (has_extension(name))
      return;
    if (rank(name) > rank(best))
      best = name;
  }
  // An instruction that became core with its capability comes with that capability's extension.
  const auto brings_it = [&](uint32_t capability) {
    const Enumerant &own = *find_enumerant(Group::capability, capability);
    return row.group != Group::capability && own.version == row.version && *own.extensions != '\0';
  };
  if (!best.empty())
    need_extension(best);
  else if (row.version != Enumerant::never_core &&
           std::ranges::none_of(row.capabilities(), brings_it))
    need_version(row.version);
}

void Module::settle_choices() {
  for (const bool forced : {true, false}) {
    for (const Enumerant *const row : choices_) {
      if ((row->capability_count == 1) == forced)
        choose_capability(*row);
    }
  }
  for (const Enumerant *const row : choices_)
    choose_extension(*row);
}

Vec<uint32_t> Module::finish() {
  Vec<uint32_t> out(context());
  constexpr uint32_t unregistered_generator = 0;
  out.append(WordList{spv::MagicNumber, version_, unregistered_generator, bound_, 0});
  for (const uint32_t capability : capabilities_)
    encode(out, spv::OpCapability, {capability}, std::nullopt, {});
  for (const std::string_view name : extensions_)
    encode(out, spv::OpExtension, {}, name, {});
  for (const Vec<uint32_t> &section : sections_)
    out.append(section);
  return out;
}

} // namespace weft::spirv::write
