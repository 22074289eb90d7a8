// Reads the binary form. A checksum only finds accidents, so all that follows it is checked too:
// here, that every number points at something; in the verifier, what it means.
#include "ir/binary/input.h"
#include "ir/internals.h"
#include "ir/verify/unverified.h"
#include "support/checksum.h"

#include <weft/ir.h>

#include <algorithm>

namespace weft {

namespace {

using binary::inconsistent;

[[noreturn, gnu::cold]] void too_new(const char *what, uint32_t number) {
  unsupported("the binary IR has ", what, " ", number, ", which this Weft does not know");
}

template <class Enum> Enum known(uint32_t number, const char *what) {
  if (number >= count_of<Enum>)
    too_new(what, number);
  return static_cast<Enum>(number);
}

class Decoder {
public:
  Decoder(binary::Input in, Shader &shader, uint32_t value_count)
      : in_(in), shader_(shader), value_bound_(value_count + 1) {}

  void run() {
    read_text();
    types_ = in_.pool<sizeof(Type)>();
    attrs_ = in_.pool<sizeof(Attrs)>();
    for (uint32_t left = in_.count(); left != 0; --left) {
      const auto mode = known<Mode>(in_.number(), "mode");
      shader_.set_mode(mode, in_.number());
    }
    ShaderInternals::entry_name(shader_) = name();
    read_types();
    for (uint32_t place = 0; place < types_.size; ++place)
      has_aggregates_ |= valid_type_at(place).is_aggregate();
    read_constants();
    read_variables();
    read_code();
    read_names();
    read_lines();
    if (in_.left() != 0)
      inconsistent("bytes are left over");
  }

private:
  void read_text() {
    const uint32_t size = in_.number();
    const auto *const text = reinterpret_cast<const char *>(in_.take(size));
    if (size != 0 && (text[0] != '\0' || text[size - 1] != '\0'))
      inconsistent("its text is not closed");
    ShaderInternals::text(shader_).append({text, size});
    text_ = size != 0 ? std::span(text, size) : std::span("", 1);
  }

  Name name() {
    const Name name{in_.below(text_.size(), "a name lies outside the text")};
    if (name && text_[name.offset - 1] != '\0')
      malformed("a name starts inside another");
    return text_[name.offset] != '\0' ? name : Name{};
  }

  Value earlier_value() { return {in_.below(shader_.value_bound(), "a value is used too early")}; }

  Type type_at(uint32_t place) const { return {static_cast<uint32_t>(types_[place])}; }
  Type valid_type() { return valid_type_at(in_.number()); }

  Type valid_type_at(uint32_t place) const {
    const Type type = type_at(place);
    if (!is_valid(shader_, type))
      inconsistent("a type is not valid");
    return type;
  }

  void read(Decorations &decorations) {
    decorations.qualifiers.bits = in_.number();
    const uint32_t present = in_.number();
    if (present >> count_of<Decoration> != 0)
      too_new("decoration", static_cast<uint32_t>(std::bit_width(present)) - 1);
    for (uint32_t left = present; left != 0; left &= left - 1)
      decorations.set(static_cast<Decoration>(std::countr_zero(left)), in_.number());
  }

  Type read_struct(Vec<Member> &members) {
    const bool block = in_.below(2, "a flag is not 0 or 1") != 0;
    const Name own_name = name();
    members.clear();
    for (uint32_t left = in_.below(UINT16_MAX + 1, "too many members"); left != 0; --left) {
      Member &member = *new (members.extend(1)) Member{valid_type(), name()};
      read(member.decorations);
    }
    return shader_.add_struct(members, block, own_name);
  }

  Type read_interned(Kind kind) {
    const Type element = valid_type();
    const uint32_t length = in_.number();
    const uint32_t stride = in_.number();
    if (kind == Kind::array)
      return shader_.array_of(element, length, stride);
    if (kind == Kind::cooperative_matrix)
      return shader_.cooperative_matrix({element, length, stride,
                                         known<Scope>(in_.number(), "scope"),
                                         known<MatrixUse>(in_.number(), "matrix use")});
    if (kind == Kind::tensor && stride == 0)
      return shader_.tensor(element, length);
    if (kind != Kind::pointer || !element.is_pointer())
      inconsistent("the type table has a row of the wrong kind");
    return shader_.pointer_to(element, Storage::function);
  }

  void read_types() {
    Vec<Member> members(shader_.context());
    const uint32_t count = in_.count();
    for (uint32_t row = 0; row < count; ++row) {
      const auto kind = known<Kind>(in_.number(), "the kind of type");
      if ((kind == Kind::struct_ ? read_struct(members) : read_interned(kind)).payload() != row)
        inconsistent("a type is listed twice");
    }
  }

  Value read_constant(Vec<Value> &parts) {
    const uint32_t op = in_.number();
    const Type type = type_at(in_.number());
    if (op == static_cast<uint32_t>(Op::constant)) {
      const uint64_t low = in_.number();
      return shader_.constant(type, type.width() == 64 ? low | uint64_t{in_.number()} << 32 : low);
    }
    if (op == static_cast<uint32_t>(Op::composite)) {
      parts.clear();
      for (uint32_t left = in_.count(); left != 0; --left)
        parts.push_back(earlier_value());
      return shader_.composite(type, parts);
    }
    if (op == static_cast<uint32_t>(Op::string)) {
      const Value v = shader_.create(Op::string, type, {});
      set_link(shader_, v, {name().offset});
      return v;
    }
    if (op == static_cast<uint32_t>(Op::undef))
      return shader_.undef(type);
    if (op != static_cast<uint32_t>(Op::null) || type.is_plain())
      inconsistent("a constant has the wrong op");
    return shader_.zero(type);
  }

  void read_constants() {
    Vec<Value> parts(shader_.context());
    const uint32_t count = in_.count();
    for (uint32_t id = 1; id <= count; ++id) {
      if (read_constant(parts).id != id)
        inconsistent("a constant is listed twice");
    }
  }

  void read_variables() {
    for (uint32_t left = in_.count(); left != 0; --left) {
      const Type type = type_at(in_.number());
      if (!type.is_pointer())
        inconsistent("a variable is not a pointer");
      Variable &variable =
          shader_.variable(shader_.add_variable(shader_.pointee(type), type.storage(), name()));
      variable.initializer = earlier_value();
      read(variable.decorations);
    }
  }

  // Returns how many there are.
  uint32_t read_operands(Vec<uint32_t> &numbers) {
    const uint32_t count = in_.number();
    const uint32_t limit = shader_.context().limits.operands;
    if (count > limit)
      over_limit(limit, "operands", "operands");
    in_.column(count, 32, numbers);
    const uint32_t *const ids = numbers.end() - count;
    Value *const operands = ShaderInternals::operands(shader_).extend(count);
    const uint32_t bound = value_bound_;
    uint32_t beyond = 0;
    for (uint32_t i = 0; i < count; ++i) {
      operands[i] = {ids[i]};
      beyond |= ids[i] >= bound ? 1 : 0;
    }
    if (beyond != 0)
      inconsistent("an operand is not a value");
    return count;
  }

  // Branches here never depend on the op, so a processor predicts them all.
  void read_code() {
    first_ = shader_.value_bound();
    const uint32_t count = in_.number();
    if (count == 0 || uint64_t{first_} + count != value_bound_)
      inconsistent("the values do not add up");
    Vec<uint32_t> numbers(shader_.context());
    numbers.reserve(size_t{count} * 7);
    for (const uint32_t most_bits : {16U, 32U, 32U, 16U})
      in_.column(count, most_bits, numbers);
    uint64_t next_operand = ShaderInternals::operands(shader_).size();
    const uint64_t operand_end = next_operand + read_operands(numbers);
    const uint32_t *const ops = numbers.data();
    const uint32_t *const type_places = ops + count;
    const uint32_t *const attrs_places = type_places + count;
    const uint32_t *const operand_counts = attrs_places + count;

    Vec<Value> structure(shader_.context());
    Value *next_structure = structure.extend(count + 1);
    Instruction *const code = ShaderInternals::instructions(shader_).extend(count);
    const binary::Pool types = types_;
    const binary::Pool attrs = attrs_;
    Set<Trait> traits;
    for (uint32_t i = 0, id = first_; i < count; ++i, ++id) {
      const uint32_t op = ops[i];
      const uint32_t operand_count = operand_counts[i];
      const Type type{static_cast<uint32_t>(types[type_places[i]])};
      code[i] = {static_cast<Op>(op),
                 static_cast<uint16_t>(operand_count),
                 type,
                 {attrs[attrs_places[i]]},
                 static_cast<uint32_t>(next_operand),
                 {},
                 {id - 1},
                 {id + 1}};
      next_operand += operand_count;
      const OpInfo &info = shader_.info(static_cast<Op>(op));
      if (info.traits.empty())
        too_new(is_driver_op(static_cast<Op>(op)) ? "the driver's op" : "op", op);
      traits |= info.traits;
      *next_structure = {id};
      next_structure += info.traits.has_any({Trait::opens, Trait::label}) ? 1 : 0;
    }
    if (next_operand != operand_end)
      inconsistent("the operands do not add up");
    if (traits.has(Trait::global))
      inconsistent("an instruction cannot stand in a function");
    ShaderInternals::record_seen(shader_, traits, has_aggregates_);
    Instruction &head = ShaderInternals::instructions(shader_)[0];
    head.next = {first_};
    head.previous = {value_bound_ - 1};
    code[0].previous = code[count - 1].next = {};
    link({structure.data(), next_structure});
  }

  // Links constructs and their labels by how they nest. The front of `structure` serves as the
  // stack, on which each open construct is followed by its labels so far.
  void link(std::span<Value> structure) {
    size_t depth = 0;
    for (const Value v : structure) {
      if (shader_.op(v) != Op::end) {
        structure[depth++] = v;
        continue;
      }
      Value opener;
      for (Value following = v; !shader_.is(opener, Trait::opens); following = opener) {
        if (depth == 0)
          inconsistent("an end has no construct");
        opener = structure[--depth];
        set_link(shader_, opener, shader_.op(opener) == Op::switch_ ? v : following);
      }
      set_link(shader_, v, opener);
    }
    if (depth != 0)
      inconsistent("a construct has no end");
  }

  void read_names() {
    const uint32_t count = in_.count();
    Vec<Name> &names = ShaderInternals::names(shader_);
    names.resize_zeroed(count == 0 ? 0 : value_bound_);
    for (uint32_t i = 0; i < count; ++i) {
      const Value v = earlier_value();
      names[v.id] = name();
    }
  }

  void read_lines() {
    const uint32_t runs = in_.count();
    Vec<SourceLine> &lines = ShaderInternals::lines(shader_);
    lines.reserve(runs == 0 ? 0 : value_bound_);
    lines.resize_zeroed(runs == 0 ? 0 : first_);
    for (uint32_t i = 0; i < runs; ++i) {
      const uint32_t length = in_.below(value_bound_ - lines.size() + 1, "lines are left over");
      lines.resize(lines.size() + length, {name(), in_.number()});
    }
  }

  binary::Input in_;
  Shader &shader_;
  uint32_t value_bound_;
  std::span<const char> text_;
  bool has_aggregates_ = false;
  uint32_t first_ = 0; // the first instruction
  binary::Pool<sizeof(Type)> types_;
  binary::Pool<sizeof(Attrs)> attrs_;
};

// Gives what lies between the header and the checksum.
std::span<const uint8_t> unwrap(const Context &context, std::span<const uint8_t> bytes) {
  if (!is_ir_binary(bytes))
    malformed("this is not Weft's binary IR");
  if (bytes.size() < binary::header_bytes + binary::checksum_bytes)
    malformed("the binary IR is truncated: it has only ", bytes.size(), " bytes");
  if (bytes.size() > context.limits.module_bytes)
    over_limit(context.limits.module_bytes, "bytes", "module_bytes");
  const uint32_t version = binary::load32(&bytes[binary::version_offset]);
  if (version > binary::version)
    unsupported("the binary IR has version ", version, ", and this Weft reads up to ",
                binary::version);
  const uint32_t size = binary::load32(&bytes[binary::size_offset]);
  if (size != bytes.size())
    malformed("the binary IR is ", size > bytes.size() ? "truncated" : "too long", ": it has ",
              bytes.size(), " bytes, not ", size);
  const size_t checked = size - binary::checksum_bytes;
  if (version == 0 || checksum(bytes.data(), checked) != binary::load64(&bytes[checked]))
    malformed("the binary IR is damaged: its checksum does not match");
  return bytes.first(checked).subspan(binary::header_bytes);
}

Shader read_entry(Context &context, std::span<const uint8_t> bytes) {
  binary::Input in(unwrap(context, bytes));
  const auto stage = known<Stage>(in.number(), "stage");
  // Each value takes at least a bit in each of four columns.
  const uint32_t value_count = in.below(uint64_t{in.left()} * 2, "it has no room for its values");
  if (value_count > context.limits.instructions)
    over_limit(context.limits.instructions, "instructions", "instructions");
  Shader shader(context, stage, value_count);
  Decoder(in, shader, value_count).run();
  return shader;
}

} // namespace

Result<Shader> decode_unverified(Context &context, std::span<const uint8_t> bytes) {
  return attempt([&] { return read_entry(context, bytes); });
}

Result<Shader> decode(Context &context, std::span<const uint8_t> bytes) {
  return attempt([&] {
    Shader shader = read_entry(context, bytes);
    verify_decoded(shader);
    return shader;
  });
}

bool is_ir_binary(std::span<const uint8_t> bytes) {
  return bytes.size() >= sizeof binary::magic &&
         std::memcmp(bytes.data(), binary::magic, sizeof binary::magic) == 0;
}

} // namespace weft
