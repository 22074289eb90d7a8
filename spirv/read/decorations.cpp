// Records decorations and names, and converts them for the IR.
#include "spirv/read/decorations.h"

#include "spirv/grammar.h"
#include "spirv/mappings.h"

namespace weft::spirv {

namespace {

// How the reader treats each decoration, by its number.
struct Meaning {
  enum : uint8_t { unsupported, ignored, number, qualifier, special } role;
  uint8_t key;
};

constexpr uint32_t meaning_count = spv::DecorationUserTypeGOOGLE + 1;

constexpr auto meanings = [] {
  using namespace spv;
  struct {
    Meaning rows[meaning_count];
  } table = {};
  for (const auto &row : decorations)
    table.rows[row.theirs] = {Meaning::number, static_cast<uint8_t>(row.ours)};
  for (const auto &row : qualifiers)
    table.rows[row.theirs] = {Meaning::qualifier, static_cast<uint8_t>(row.ours)};
  // The part of the reader that needs one of these looks it up.
  for (const spv::Decoration special : {DecorationSpecId,
                                        DecorationBlock,
                                        DecorationBufferBlock,
                                        DecorationArrayStride,
                                        DecorationArrayStrideIdEXT,
                                        DecorationOffsetIdEXT,
                                        DecorationNoContraction,
                                        DecorationFPRoundingMode,
                                        DecorationFPFastMathMode,
                                        DecorationNoSignedWrap,
                                        DecorationNoUnsignedWrap,
                                        DecorationNonUniform,
                                        DecorationSaturatedToLargestFloat8NormalConversionEXT,
                                        DecorationNodeMaxPayloadsAMDX,
                                        DecorationNodeSharesPayloadLimitsWithAMDX,
                                        DecorationPayloadNodeNameAMDX,
                                        DecorationPayloadNodeBaseIndexAMDX,
                                        DecorationPayloadNodeSparseArrayAMDX,
                                        DecorationPayloadNodeArraySizeAMDX,
                                        DecorationTrackFinishWritingAMDX})
    table.rows[special].role = Meaning::special;
  // Defaults, hints and reflection. Weft takes any two physical pointers as possibly aliased.
  for (const spv::Decoration ignored :
       {DecorationColMajor, DecorationGLSLShared, DecorationGLSLPacked, DecorationUniform,
        DecorationUniformId, DecorationRestrictPointer, DecorationAliasedPointer,
        DecorationCounterBuffer, DecorationUserSemantic, DecorationUserTypeGOOGLE,
        DecorationUTFEncodedKHR, DecorationAlignment, DecorationAlignmentId,
        DecorationMaxByteOffset, DecorationMaxByteOffsetId,
        DecorationHitObjectShaderRecordBufferEXT, DecorationHitObjectShaderRecordBufferNV})
    table.rows[ignored].role = Meaning::ignored;
  return table;
}();

// `words` are the decoration and its operands. An ignored decoration gets no entry.
[[gnu::always_inline]] inline std::optional<DecorationEntry>
entry_for(std::span<const uint32_t> words, uint32_t member) {
  const uint32_t decoration = words[0];
  const auto role =
      decoration < meaning_count ? meanings.rows[decoration].role : Meaning::unsupported;
  if (role == Meaning::unsupported)
    unsupported("decoration ", enumerant_name(Group::decoration, decoration), " is not supported");
  if (role == Meaning::ignored)
    return std::nullopt;
  if (role == Meaning::number && words.size() < 2)
    malformed("the decoration has no operand");
  return DecorationEntry{decoration, member, words.size() > 1 ? words[1] : 0, 0};
}

bool has_attribute(const OpInfo &op, std::string_view name) {
  const std::span<const AttributeInfo> all = all_attributes();
  for (const uint8_t number : op.attributes()) {
    if (all[number].name == name)
      return true;
  }
  return false;
}

} // namespace

Set<FastMath> fast_math_flags(uint32_t mask) {
  Set<FastMath> flags = FastMath::given;
  for (const auto &row : fast_math_bits) {
    if ((mask >> row.theirs & 1) != 0 || (mask & spv::FPFastMathModeFastMask) != 0)
      flags |= row.ours;
  }
  return flags;
}

DecorationTable::DecorationTable(Shader &shader, const ReadOptions &options,
                                 const InstructionStream &stream, IdTable &ids)
    : shader_(shader), inst_(stream.current()), words_(stream.words()), ids_(ids),
      entries_(shader.context()),
      view_index_(options.view_index_from_device_index ? BuiltIn::device_index
                                                       : BuiltIn::view_index) {
  entries_.reserve(128);
  entries_.push_back({});
}

void DecorationTable::add(uint32_t target, DecorationEntry entry) {
  Id &id = ids_[target];
  if (id.kind != IdKind::undefined && entry.decoration != DecorationEntry::debug_name)
      [[unlikely]] {
    if (id.kind == IdKind::type || id.kind == IdKind::value)
      malformed("id ", target, " is decorated after its definition");
  }
  id.non_uniform |= entry.decoration == spv::DecorationNonUniform;
  has_pointer_annotations_ |= entry.decoration == spv::DecorationNonUniform ||
                              entry.decoration == spv::DecorationCoherent ||
                              entry.decoration == spv::DecorationVolatile;
  shares_payload_limits_ |= entry.decoration == spv::DecorationNodeSharesPayloadLimitsWithAMDX;
  entry.next = std::exchange(id.decorations, entries_.size());
  entries_.push_back(entry);
}

void DecorationTable::read_name() {
  add(inst_.operands[0], {DecorationEntry::debug_name, DecorationEntry::no_member, inst_.at, 0});
}

void DecorationTable::read_member_name() {
  add(inst_.operands[0], {DecorationEntry::debug_name, inst_.operands[1], inst_.at, 0});
}

void DecorationTable::read_decoration() {
  if (const std::optional<DecorationEntry> entry =
          entry_for(inst_.words_from(1), DecorationEntry::no_member))
    add(inst_.operands[0], *entry);
}

void DecorationTable::read_member_decoration() {
  if (const std::optional<DecorationEntry> entry =
          entry_for(inst_.words_from(2), inst_.operands[1]))
    add(inst_.operands[0], *entry);
}

void DecorationTable::read_group() { inst_.define(IdKind::ignored); }

void DecorationTable::read_group_decoration() {
  const Id group = ids_.expect(inst_.word(0), IdKind::ignored, "a decoration group");
  const bool of_members = inst_.opcode == spv::OpGroupMemberDecorate;
  for (uint32_t i = 1; i < inst_.operand_count; i += of_members ? 2 : 1) {
    if (entries_.size() > shader_.context().limits.steps)
      over_limit(shader_.context().limits.steps, "decorations", "steps");
    for_each(group, [&](const DecorationEntry &entry) {
      if (entry.decoration != DecorationEntry::debug_name)
        add(inst_.word(i),
            {entry.decoration, of_members ? inst_.word(i + 1) : DecorationEntry::no_member,
             entry.argument, 0});
    });
  }
}

std::optional<uint32_t> DecorationTable::find(const Id &id, uint32_t decoration) const {
  std::optional<uint32_t> found;
  for_each(id, [&](const DecorationEntry &entry) {
    if (entry.decoration == decoration && entry.member == DecorationEntry::no_member)
      found = entry.argument;
  });
  return found;
}

uint32_t DecorationTable::array_stride(const Id &type) const {
  uint32_t stride = 0;
  for_each(type, [&](const DecorationEntry &entry) {
    if (entry.decoration == spv::DecorationArrayStride)
      stride = entry.argument;
    else if (entry.decoration == spv::DecorationArrayStrideIdEXT)
      stride = ids_.constant32(entry.argument);
  });
  return stride;
}

// A name without a terminator is cut at the end of its instruction, since names affect no result.
Name DecorationTable::name(const DecorationEntry &entry) const {
  const uint32_t *const instruction = words_.data() + entry.argument;
  const uint32_t skipped = opcode_of(*instruction) == spv::OpName ? 2 : 3;
  return shader_.add_text({reinterpret_cast<const char *>(instruction + skipped),
                           ((*instruction >> 16) - skipped) * sizeof(uint32_t)});
}

void DecorationTable::apply(const DecorationEntry &entry, Name &debug_name,
                            Decorations &target) const {
  if (entry.decoration == DecorationEntry::debug_name) {
    debug_name = name(entry);
    return;
  }
  const Meaning meaning = meanings.rows[entry.decoration];
  if (entry.decoration == spv::DecorationBuiltIn) {
    const std::optional<BuiltIn> builtin = to_ir(builtins, entry.argument);
    if (!builtin)
      unsupported("built-in ", enumerant_name(Group::builtin, entry.argument), " is not supported");
    if (builtin == BuiltIn::vertex_id ||
        (builtin == BuiltIn::instance_id && shader_.stage() == Stage::vertex))
      shader_.set_mode(Mode::opengl);
    target.set(Decoration::builtin,
               static_cast<uint32_t>(builtin == BuiltIn::view_index ? view_index_ : *builtin));
  } else if (meaning.role == Meaning::number) {
    target.set(static_cast<Decoration>(meaning.key), entry.argument);
  } else if (meaning.role == Meaning::qualifier) {
    target.qualifiers |= static_cast<Qualifier>(meaning.key);
  } else if (entry.decoration == spv::DecorationOffsetIdEXT) {
    target.set(Decoration::offset, ids_.constant32(entry.argument));
  }
}

void DecorationTable::name_value(const Id &id, Value v) const {
  if (shader_.is(v, Trait::global))
    return;
  for_each(id, [&](const DecorationEntry &entry) {
    if (entry.decoration == DecorationEntry::debug_name && !shader_.name(v))
      shader_.set_name(v, name(entry));
  });
}

Attrs DecorationTable::attributes(const Id &result, Op op) const {
  const OpInfo &info = op_info(op);
  Attrs attrs;
  const auto offer = [&](std::string_view attribute, Attrs field) {
    if (has_attribute(info, attribute))
      attrs |= field;
  };
  for_each(result, [&](const DecorationEntry &entry) {
    switch (entry.decoration) {
    case spv::DecorationRelaxedPrecision:
      return offer("relaxed", attr::relaxed(true));
    case spv::DecorationNoContraction:
      return offer("exact", attr::exact(true));
    case spv::DecorationFPFastMathMode:
      return offer("fast_math", attr::fast_math(fast_math_flags(entry.argument)));
    case spv::DecorationFPRoundingMode:
      if (entry.argument > spv::FPRoundingModeRTN)
        malformed("the rounding mode is unknown");
      return offer("rounding", attr::rounding(static_cast<Rounding>(entry.argument + 1)));
    case spv::DecorationSaturatedToLargestFloat8NormalConversionEXT:
      return offer("saturate", attr::saturate(true));
    case spv::DecorationNoSignedWrap:
      return offer("no_signed_wrap", attr::no_signed_wrap(true));
    case spv::DecorationNoUnsignedWrap:
      return offer("no_unsigned_wrap", attr::no_unsigned_wrap(true));
    default:
      return;
    }
  });
  return attrs;
}

} // namespace weft::spirv
