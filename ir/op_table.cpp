// Builds the tables of ops and attributes at compile time.
#include "ir/signature.h"

#include <type_traits>

namespace weft {

namespace {

template <class T> inline constexpr bool is_set = false;
template <class Enum> inline constexpr bool is_set<Set<Enum>> = true;

template <class T> constexpr AttributeInfo describe(std::string_view name, Field<T> field) {
  using Form = AttributeInfo::Form;
  const Form form = std::is_same_v<T, bool>          ? Form::flag
                    : std::is_same_v<T, ShuffleMask> ? Form::shuffle_mask
                    : std::is_same_v<T, Op>          ? Form::op
                    : is_set<T>                      ? Form::set
                    : std::is_enum_v<T>              ? Form::choice
                                                     : Form::number;
  return {name, {field.shift, field.width}, form, names_of<T>};
}

constexpr AttributeInfo attributes[] = {
#define WEFT_ATTRIBUTE(name, ...) describe(#name, attr::name),
#include <weft/attributes.def>
#undef WEFT_ATTRIBUTE
};

struct AttributeList {
  uint8_t numbers[24] = {};
  uint8_t count = 0;
  bool has_choices = false;
  bool valid = true;
  uint64_t mask = 0;

  constexpr void add(uint8_t number) {
    const AttributeInfo &info = attributes[number];
    valid = valid && (mask & info.field.mask()) == 0;
    numbers[count++] = number;
    const uint64_t room = uint64_t{1} << (info.field.width & 63);
    has_choices |= info.form == AttributeInfo::Form::choice && info.values.size < room;
    if (info.form == AttributeInfo::Form::set)
      mask |= info.field((uint64_t{1} << info.values.size) - 1).bits;
    else
      mask |= info.field.mask();
  }
};

constexpr AttributeList parse_attributes(std::string_view names) {
  AttributeList list;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(name.size());
    detail::take_prefix(names, " ");
    uint8_t number = 0;
    while (attributes[number].name != name) // an unknown name runs off the end, failing the build
      ++number;
    list.add(number);
  }
  return list;
}

using detail::Literal;
using detail::signature_for;
template <Literal text> constexpr AttributeList attributes_for = parse_attributes(text.view());

template <Literal signature, Literal attribute_names>
constexpr OpInfo describe(std::string_view name, Set<Trait> traits, OpMemory memory,
                          detail::Rule rule) {
  const AttributeList &list = attributes_for<attribute_names>;
  static_assert(signature_for<signature>.valid, "this signature cannot be read");
  static_assert(attributes_for<attribute_names>.valid, "two attributes of this op overlap");
  if (name.ends_with('_'))
    name.remove_suffix(1);
  return {traits,
          memory,
          rule,
          list.count,
          list.has_choices,
          list.count > 2 && attributes[list.numbers[2]].name == "fast_math",
          list.mask,
          &signature_for<signature>,
          list.numbers,
          name,
          signature.view()};
}

// The `traits` column.
namespace traits {
using Traits = Set<Trait>;
constexpr Traits global = Trait::global;
constexpr Traits structure = Trait::structure;
constexpr Traits opens = structure | Trait::opens;
constexpr Traits label = structure | Trait::label;
constexpr Traits stop = structure | Trait::terminator;
constexpr Traits jump = stop | Trait::jump;
constexpr Traits calls = {Trait::call, Trait::reads, Trait::writes, Trait::convergent};
constexpr Traits alu = Trait::alu;
constexpr Traits commutes = alu | Trait::commutative;
constexpr Traits compares = alu | Trait::comparison;
constexpr Traits equates = compares | Trait::commutative;
constexpr Traits signed_alu = alu | Trait::signed_operands;
constexpr Traits signed_commutes = commutes | Trait::signed_operands;
constexpr Traits signed_compares = compares | Trait::signed_operands;
constexpr Traits transcendental = alu | Trait::transcendental;
constexpr Traits samples = Trait::texture;
constexpr Traits derives = samples | Trait::convergent;
constexpr Traits pure = Trait::intrinsic;
constexpr Traits deref = pure | Trait::deref;
constexpr Traits differences = pure | Trait::convergent;
constexpr Traits reads = pure | Trait::reads;
constexpr Traits writes = reads | Trait::writes;
constexpr Traits lanes = reads | Trait::convergent;
constexpr Traits syncs = writes | Trait::convergent;
constexpr Traits loads = reads | Trait::load;
constexpr Traits stores = writes | Trait::store;
constexpr Traits lanes_load = loads | Trait::convergent;
constexpr Traits lanes_store = stores | Trait::convergent;
constexpr Traits queries_image = pure | Trait::image;
constexpr Traits loads_image = loads | Trait::image;
constexpr Traits stores_image = stores | Trait::image;
constexpr Traits updates = writes | Trait::atomic;
constexpr Traits updates_image = updates | Trait::image;
} // namespace traits

#define FLOAT "relaxed exact fast_math"
#define CONVERT FLOAT " rounding saturate"
#define WRAP "relaxed no_signed_wrap no_unsigned_wrap"
#define MEMORY "relaxed access scope align"
#define TENSOR_ACCESS MEMORY " non_uniform rank clamp view_rank view_has_dimensions"
#define ORDERING "atomic semantics unequal_semantics"
#define ATOMIC "relaxed access scope " ORDERING
#define RESOURCE "relaxed dim arrayed multisampled sparse texel packing retyped non_uniform in_heap"
#define TEXTURE                                                                                    \
  RESOURCE                                                                                         \
  " sampler_non_uniform dref component broadcom_order unread applied sources sampler_in_heap"
#define IMAGE RESOURCE " format access scope robust raw null_checked"
#define IMAGE_ATOMIC IMAGE " " ORDERING
#define VARYING "relaxed location locations first_component second_source qualifiers"
#define BUILT_IN                                                                                   \
  "relaxed builtin with_cull only_clip only_cull from_zero first_component qualifiers"

constexpr detail::OpTable make_op_table() {
  detail::OpTable table;
  const auto define = [&](size_t number, const OpInfo &info) {
    if (!table.ops[number].name.empty())
      __builtin_unreachable(); // two ops with one number fail the build
    table.ops[number] = info;
    table.traits[number] = info.traits;
  };
#define WEFT_OP(number, name, signature, trait_set, family, memory, rule, attribute_names)         \
  define(number, describe<signature, attribute_names>(#name, traits::trait_set, OpMemory::memory,  \
                                                      detail::Rule::rule));
#include <weft/ops.def>
#undef WEFT_OP
  return table;
}

constexpr Op ops[] = {
#define WEFT_OP(number, name, ...) Op::name,
#include <weft/ops.def>
#undef WEFT_OP
};

} // namespace

constinit const detail::OpTable detail::op_table = make_op_table();
constinit const OpInfo detail::driver_op_template =
    describe<"void ()", "index0 index1">("", traits::pure, OpMemory::any, detail::Rule::none);

std::span<const Op> all_ops() { return ops; }

std::optional<Op> op_from_name(std::string_view name) {
  for (const Op op : ops) {
    if (op_info(op).name == name)
      return op;
  }
  return std::nullopt;
}

std::span<const AttributeInfo> all_attributes() { return attributes; }

} // namespace weft
