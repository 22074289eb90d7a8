// Encodes instructions into their sections, and interns types and constants.
#include "spirv/write/module.h"

#include "support/fail.h"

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

} // namespace

Module::Module(Context &context, Requirements &requirements)
    : requirements_(requirements),
      sections_{Vec<uint32_t>(context), Vec<uint32_t>(context), Vec<uint32_t>(context),
                Vec<uint32_t>(context), Vec<uint32_t>(context), Vec<uint32_t>(context),
                Vec<uint32_t>(context), Vec<uint32_t>(context)},
      keys_(context), index_(context) {}

Id Module::new_id() {
  if (bound_ + 1 >= context().limits.id_bound)
    over_limit(context().limits.id_bound, "ids", "id_bound");
  return bound_++;
}

void Module::add(Section section, spv::Op opcode, WordList head, WordList tail) {
  requirements_.require(Group::opcode, opcode);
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
    requirements_.require_extension(name);
  if (name.starts_with("NonSemantic.") && requirements_.version() < version_1(6))
    requirements_.require_extension("SPV_KHR_non_semantic_info");
  return id;
}

Id Module::constant_string(std::string_view text) {
  Vec<uint32_t> instruction(context());
  encode(instruction, spv::OpConstantStringAMDX, {}, text, {});
  return intern(spv::OpConstantStringAMDX, 0, {instruction.begin() + 1, instruction.end()}).id;
}

void Module::name(Id id, std::string_view text) {
  if (!text.empty())
    add_text(Section::names, spv::OpName, {id}, text);
}

void Module::decorate(Id id, spv::Decoration decoration, WordList operands) {
  requirements_.require(Group::decoration, decoration);
  add(Section::decorations, spv::OpDecorate, {id, word(decoration)}, operands);
}

void Module::decorate_id(Id id, spv::Decoration decoration, Id operand) {
  requirements_.require(Group::decoration, decoration);
  add(Section::decorations, spv::OpDecorateId, {id, word(decoration), operand});
}

void Module::decorate_member(Id id, uint32_t member, spv::Decoration decoration,
                             WordList operands) {
  requirements_.require(Group::decoration, decoration);
  add(Section::decorations, spv::OpMemberDecorate, {id, member, word(decoration)}, operands);
}

Vec<uint32_t> Module::assemble() const {
  Vec<uint32_t> out(context());
  constexpr uint32_t unregistered_generator = 0;
  out.append(
      WordList{spv::MagicNumber, requirements_.version(), unregistered_generator, bound_, 0});
  for (const uint32_t capability : requirements_.capabilities())
    encode(out, spv::OpCapability, {capability}, std::nullopt, {});
  for (const std::string_view name : requirements_.extensions())
    encode(out, spv::OpExtension, {}, name, {});
  for (const Vec<uint32_t> &section : sections_)
    out.append(section);
  return out;
}

} // namespace weft::spirv::write
