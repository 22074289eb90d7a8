// Compiles the signatures of weft/ops.def into masks over a Type's bits.
#pragma once

#include <weft/op.h>
#include <weft/type.h>

namespace weft::detail {

// What ir/verify/typing.cpp checks beyond the signature.
enum class Rule : uint8_t {
  none,
  same_type,
  same_operands,
  construct,
  extract,
  insert,
  shuffle,
  select,
  copy_logical,
  bitcast,
  integer_dot,
  deref_member,
  deref_element,
  deref_cast,
  deref_image,
  deref_buffer,
  address_of,
  array_length,
  load,
  store,
  atomic,
  texture,
  residency,
  image,
  interpolate,
  reduction,
  column,
  cmat,
  clock,
  addressed,
  compare_mask,
  deref_raw,
  cooperative,
  filter,
  tensor,
  graph,
  work_graph,
};

struct Pattern {
  uint32_t kinds = 0;      // a bit for each Kind that fits
  uint32_t fixed_mask = 0; // these bits of the type must equal `fixed`
  uint32_t fixed = 0;
  uint32_t shared = 0; // these must agree among all patterns that share them

  constexpr bool operator==(const Pattern &) const = default;
  constexpr bool admits(Type type) const {
    if (kinds == ~0U)
      return true;
    if (kinds == Set<Kind>(Kind::pointer).bits)
      return type.is_pointer() && (type.bits & fixed_mask) == fixed;
    return (kinds >> (type.bits & Type::kind_mask) & 1) != 0 &&
           (type.bits & (fixed_mask | Type::storage_mask)) == fixed;
  }
};

inline constexpr Pattern any_type = {~0U};

struct Signature {
  static constexpr uint32_t most_operands = 16;

  bool valid = false;
  uint8_t listed = 0; // a variadic op repeats the last of these
  uint8_t required = 0;
  uint16_t allowed = 0;
  Pattern result;
  Pattern operands[most_operands];
};

extern const OpInfo driver_op_template;

constexpr bool take_prefix(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

// A pattern with no kinds where the text means nothing.
constexpr Pattern parse_pattern(std::string_view text) {
  using Kinds = Set<Kind>;
  constexpr Kinds floats(Kind::float_, Kind::bfloat, Kind::e4m3, Kind::e5m2);
  constexpr Kinds integers(Kind::sint, Kind::uint);
  constexpr auto points_at = [](Kind kind) {
    return Pattern{Kinds(Kind::pointer).bits, Type::kind_mask, static_cast<uint32_t>(kind)};
  };
  constexpr struct {
    std::string_view name;
    Pattern pattern;
  } named[] = {
      {"any", any_type},
      {"void", {Kinds(Kind::void_).bits}},
      {"ptr", {Kinds(Kind::pointer).bits}},
      {"address", {Kinds(Kind::address).bits}},
      {"accel", {Kinds(Kind::acceleration_structure).bits}},
      {"cmat", {Kinds(Kind::cooperative_matrix).bits}},
      {"string", {Kinds(Kind::string).bits}},
      {"query", points_at(Kind::ray_query)},
      {"hit", points_at(Kind::hit_object)},
  };
  for (const auto &row : named) {
    if (text == row.name)
      return row.pattern;
  }
  for (const std::string_view short_form : {"FfWxN", "IiWxN", "VvWxN", "BbxN"}) {
    if (text == short_form.substr(0, 1))
      text = short_form.substr(1);
  }

  const Kinds kinds = take_prefix(text, "f")   ? floats
                      : take_prefix(text, "i") ? integers
                      : take_prefix(text, "b") ? Kinds(Kind::bool_)
                      : take_prefix(text, "n") ? floats | integers
                      : take_prefix(text, "v")
                          ? floats | integers | Kinds(Kind::bool_, Kind::address)
                          : Kinds();
  Pattern pattern{kinds.bits};
  const auto fix = [&](uint32_t mask, Type like) {
    pattern.fixed_mask |= mask;
    pattern.fixed |= like.bits & mask;
  };
  const uint32_t width = take_prefix(text, "8")    ? 8
                         : take_prefix(text, "16") ? 16
                         : take_prefix(text, "32") ? 32
                         : take_prefix(text, "64") ? 64
                                                   : 0;
  if (width != 0)
    fix(Type::width_mask, Type::scalar(Kind::uint, width));
  else if (take_prefix(text, "W"))
    pattern.shared |= Type::width_mask | (kinds == integers ? 0 : Type::kind_mask);

  if (text == "xN")
    pattern.shared |= Type::count_mask;
  else if (text.empty())
    fix(Type::count_mask, types::u32);
  else if (text == "x2" || text == "x3" || text == "x4")
    fix(Type::count_mask, types::u32.vector(static_cast<uint32_t>(text[1] - '0')));
  else if (text != "x*")
    return {};
  return pattern;
}

constexpr Signature parse_signature(std::string_view text) {
  const size_t open = text.find(" (");
  if (open == std::string_view::npos || !text.ends_with(')'))
    return {};
  Signature signature;
  signature.result = parse_pattern(text.substr(0, open));
  signature.valid = signature.result.kinds != 0;
  std::string_view rest = text.substr(open + 2, text.size() - open - 3);
  while (!rest.empty()) {
    if (signature.listed == Signature::most_operands || signature.allowed == UINT16_MAX)
      return {};
    std::string_view word = rest.substr(0, rest.find(','));
    rest.remove_prefix(word.size());
    if (!rest.empty() && !take_prefix(rest, ", "))
      return {};
    signature.allowed = ++signature.listed;
    if (word.ends_with("...")) {
      word.remove_suffix(3);
      signature.allowed = UINT16_MAX;
    } else if (word.ends_with('?')) {
      word.remove_suffix(1);
    } else {
      signature.required = signature.listed;
    }
    const Pattern pattern = parse_pattern(word);
    signature.operands[signature.listed - 1] = pattern;
    signature.valid = signature.valid && pattern.kinds != 0;
  }
  return signature;
}

template <size_t size> struct Literal {
  char text[size] = {};

  constexpr Literal(const char (&literal)[size]) {
    for (size_t i = 0; i < size; ++i)
      text[i] = literal[i];
  }
  constexpr std::string_view view() const { return {text, size - 1}; }
};

// Ops with the same text share one copy.
template <Literal text> inline constexpr Signature signature_for = parse_signature(text.view());

// What all traces take, for the signatures of weft/ops.def.
#define RAY "i32, i32, i32, i32, i32, f32x3, f32, f32x3, f32"

} // namespace weft::detail
