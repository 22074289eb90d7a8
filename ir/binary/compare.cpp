// Equality and hashing, both over one canonical list of words that holds all that has meaning.
#include "ir/binary/inventory.h"
#include "support/checksum.h"

#include <weft/ir.h>

#include <algorithm>

namespace weft {

namespace {

class Outline {
public:
  explicit Outline(const Shader &shader)
      : shader_(shader), inventory_(shader), words_(shader.context()) {
    add(shader.stage(), shader.entry_name(), shader.modes().size());
    for (const ModeValue &entry : shader.modes())
      add(entry.mode, entry.value);
    add(inventory_.types().size(), inventory_.constants().size(), shader.variables().size());
    for (const Type type : inventory_.types())
      add_row(type);
    for (const Value constant : inventory_.constants())
      add_instruction(constant);
    for (const Variable &variable : shader.variables())
      add(shader.type(variable.value), variable.initializer, variable.decorations);
    for (const Value v : shader.walk())
      add_instruction(v);
  }

  std::span<const uint32_t> words() const { return words_; }

private:
  template <class... Items> void add(const Items &...items) { (add_one(items), ...); }

  template <class Number> void add_one(Number number) {
    words_.push_back(static_cast<uint32_t>(number));
  }
  void add_one(Type type) { add(inventory_.renumbered(type).bits); }
  void add_one(Value v) { add(inventory_.number(v)); }
  void add_one(std::string_view text) {
    add(text.size());
    for (const char c : text)
      add(static_cast<uint8_t>(c));
  }
  void add_one(const Decorations &decorations) {
    add(decorations.qualifiers.bits, decorations.present().bits);
    for (uint32_t left = decorations.present().bits; left != 0; left &= left - 1)
      add(decorations.get(static_cast<Decoration>(std::countr_zero(left))));
  }

  void add_row(Type type) {
    const TypeInfo &info = shader_.info(type);
    add(info.kind, info.block, info.scope, info.use, info.element, info.length, info.stride);
    if (info.kind != Kind::struct_)
      return;
    for (const Member &member : shader_.members(type))
      add(member.type, member.decorations);
  }

  void add_instruction(Value v) {
    const uint64_t attrs = shader_.attrs(v).bits;
    add(shader_.op(v), shader_.type(v), attrs, attrs >> 32, shader_.operands(v).size());
    for (const Value operand : shader_.operands(v))
      add(operand);
    if (shader_.op(v) == Op::string)
      add(shader_.string_text(v));
  }

  const Shader &shader_;
  Inventory inventory_;
  Vec<uint32_t> words_;
};

} // namespace

bool equal(const Shader &a, const Shader &b) {
  return std::ranges::equal(Outline(a).words(), Outline(b).words());
}

uint64_t hash(const Shader &shader) {
  const Outline outline(shader);
  return checksum(outline.words().data(), outline.words().size_bytes());
}

} // namespace weft
