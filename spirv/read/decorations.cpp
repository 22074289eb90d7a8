// Notes names and decorations against their ids, and applies them to what those ids become.
#include "spirv/read/reader.h"

namespace weft::spirv {

namespace {

// What each decoration is to the reader, by its number.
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
  // Each of these is asked for by the part of the reader that it concerns.
  for (const spv::Decoration special :
       {DecorationSpecId, DecorationBlock, DecorationBufferBlock, DecorationArrayStride,
        DecorationArrayStrideIdEXT, DecorationOffsetIdEXT, DecorationNoContraction,
        DecorationFPRoundingMode, DecorationFPFastMathMode, DecorationNoSignedWrap,
        DecorationNoUnsignedWrap, DecorationNonUniform,
        DecorationSaturatedToLargestFloat8NormalConversionEXT})
    table.rows[special].role = Meaning::special;
  // Defaults, hints and reflection. Weft takes any two physical pointers as possibly aliased.
  for (const spv::Decoration ignored :
       {DecorationColMajor, DecorationGLSLShared, DecorationGLSLPacked, DecorationUniform,
        DecorationUniformId, DecorationRestrictPointer, DecorationAliasedPointer,
        DecorationCounterBuffer, DecorationUserSemantic, DecorationUserTypeGOOGLE,
        DecorationUTFEncodedKHR, DecorationAlignment, DecorationAlignmentId,
        DecorationMaxByteOffset, DecorationMaxByteOffsetId,
        DecorationHitObjectShaderRecordBufferEXT})
    table.rows[ignored].role = Meaning::ignored;
  return table;
}();

// `words` are the decoration and its operands. Nothing where it changes nothing.
std::optional<Note> note_for(std::span<const uint32_t> words, uint32_t member) {
  const uint32_t decoration = words[0];
  const auto role =
      decoration < meaning_count ? meanings.rows[decoration].role : Meaning::unsupported;
  if (role == Meaning::unsupported)
    unsupported("decoration ", enumerant_name(Group::decoration, decoration), " is not supported");
  if (role == Meaning::ignored)
    return std::nullopt;
  if (role == Meaning::number && words.size() < 2)
    malformed("the decoration has no operand");
  return Note{decoration, member, words.size() > 1 ? words[1] : 0, 0};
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

void Reader::add_note(uint32_t target, Note note) {
  Id &id = ids_[target];
  if (id.kind != IdKind::undefined && note.decoration != Note::name) [[unlikely]] {
    if (id.kind == IdKind::type || id.kind == IdKind::value)
      malformed("id ", target, " is decorated after its definition");
  }
  id.non_uniform |= note.decoration == spv::DecorationNonUniform;
  has_annotations_ |= note.decoration == spv::DecorationNonUniform ||
                      note.decoration == spv::DecorationCoherent ||
                      note.decoration == spv::DecorationVolatile;
  note.next = std::exchange(id.notes, notes_.size());
  notes_.push_back(note);
}

void Reader::note_name() { add_note(operands_[0], {Note::name, Note::whole, at_, 0}); }

void Reader::note_member_name() { add_note(operands_[0], {Note::name, operands_[1], at_, 0}); }

void Reader::note_decoration() {
  if (const std::optional<Note> note = note_for(words_from(1), Note::whole))
    add_note(operands_[0], *note);
}

void Reader::note_member() {
  if (const std::optional<Note> note = note_for(words_from(2), operands_[1]))
    add_note(operands_[0], *note);
}

void Reader::read_group() { define(IdKind::ignored); }

void Reader::note_group() {
  const Id group = expect(word(0), IdKind::ignored, "a decoration group");
  const bool of_members = opcode_ == spv::OpGroupMemberDecorate;
  for (uint32_t i = 1; i < operand_count_; i += of_members ? 2 : 1) {
    if (notes_.size() > context_.limits.steps)
      over_limit(context_.limits.steps, "decorations", "steps");
    for_notes(group, [&](const Note &note) {
      if (note.decoration != Note::name)
        add_note(word(i),
                 {note.decoration, of_members ? word(i + 1) : Note::whole, note.argument, 0});
    });
  }
}

std::optional<uint32_t> Reader::find_decoration(const Id &id, uint32_t decoration) {
  std::optional<uint32_t> found;
  for_notes(id, [&](const Note &note) {
    if (note.decoration == decoration && note.member == Note::whole)
      found = note.argument;
  });
  return found;
}

uint32_t Reader::array_stride(const Id &type) {
  uint32_t stride = 0;
  for_notes(type, [&](const Note &note) {
    if (note.decoration == spv::DecorationArrayStride)
      stride = note.argument;
    else if (note.decoration == spv::DecorationArrayStrideIdEXT)
      stride = constant32(note.argument);
  });
  return stride;
}

// A name without a terminator is cut at its instruction's end, since it changes no meaning.
Name Reader::name_in(const Note &note) {
  const uint32_t *const instruction = words_.data() + note.argument;
  const uint32_t skipped = opcode_of(*instruction) == spv::OpName ? 2 : 3;
  return shader_.add_text({reinterpret_cast<const char *>(instruction + skipped),
                           ((*instruction >> 16) - skipped) * sizeof(uint32_t)});
}

void Reader::apply(const Note &note, Name &name, Decorations &decorations) {
  if (note.decoration == Note::name) {
    name = name_in(note);
    return;
  }
  const Meaning meaning = meanings.rows[note.decoration];
  if (note.decoration == spv::DecorationBuiltIn) {
    const std::optional<BuiltIn> builtin = to_ir(builtins, note.argument);
    if (!builtin)
      unsupported("built-in ", enumerant_name(Group::builtin, note.argument), " is not supported");
    decorations.set(Decoration::builtin, static_cast<uint32_t>(*builtin));
  } else if (meaning.role == Meaning::number) {
    decorations.set(static_cast<Decoration>(meaning.key), note.argument);
  } else if (meaning.role == Meaning::qualifier) {
    decorations.qualifiers |= static_cast<Qualifier>(meaning.key);
  } else if (note.decoration == spv::DecorationOffsetIdEXT) {
    decorations.set(Decoration::offset, constant32(note.argument));
  }
}

void Reader::name_value(Value v) {
  if (shader_.is(v, Trait::global))
    return;
  for_notes(*result_, [&](const Note &note) {
    if (note.decoration == Note::name && !shader_.name(v))
      shader_.set_name(v, name_in(note));
  });
}

// Gives `v` the current result's name, and if it is a pointer, what is said of accesses through it.
void Reader::decorate_value(Value v) {
  name_value(v);
  const Type type = shader_.type(v);
  if (!has_annotations_ || (type.is_plain() && type != types::address))
    return;
  if (result_->non_uniform)
    mark_non_uniform(v);
  if (find_decoration(*result_, spv::DecorationCoherent))
    annotations_.push_back({.pointer = v, .access = Access::coherent});
  if (find_decoration(*result_, spv::DecorationVolatile))
    annotations_.push_back({.pointer = v, .access = Access::volatile_});
}

// What the current result's decorations mean for an instruction that helps to compute it.
Attrs Reader::decorated_attrs(Op op) {
  const OpInfo &info = op_info(op);
  Attrs attrs;
  const auto offer = [&](std::string_view name, Attrs field) {
    if (has_attribute(info, name))
      attrs |= field;
  };
  for_notes(*result_, [&](const Note &note) {
    switch (note.decoration) {
    case spv::DecorationRelaxedPrecision:
      return offer("relaxed", attr::relaxed(true));
    case spv::DecorationNoContraction:
      return offer("exact", attr::exact(true));
    case spv::DecorationFPFastMathMode:
      return offer("fast_math", attr::fast_math(fast_math_flags(note.argument)));
    case spv::DecorationFPRoundingMode:
      if (note.argument > spv::FPRoundingModeRTN)
        malformed("the rounding mode is unknown");
      return offer("rounding", attr::rounding(static_cast<Rounding>(note.argument + 1)));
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
