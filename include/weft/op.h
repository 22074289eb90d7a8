// Ops and their attributes, as weft/ops.def and weft/attributes.def define them.
#pragma once

#include <weft/enums.h>

#include <array>
#include <span>

namespace weft {

enum class Op : uint16_t {
  none = 0, // also what a removed or replaced instruction becomes
#define WEFT_OP(number, name, ...) name = (number),
#include <weft/ops.def>
#undef WEFT_OP
  first_driver_op = 768,
};
inline constexpr uint32_t op_number_limit = 1024;

inline constexpr uint32_t driver_op_count =
    op_number_limit - static_cast<uint32_t>(Op::first_driver_op);

// A driver's intrinsics follow Weft's own ops, and are numbered from 0.
constexpr bool is_driver_op(Op op) { return op >= Op::first_driver_op; }
constexpr Op driver_op(uint32_t number) {
  return static_cast<Op>(static_cast<uint32_t>(Op::first_driver_op) + number);
}
constexpr uint32_t driver_op_number(Op op) {
  return static_cast<uint32_t>(op) - static_cast<uint32_t>(Op::first_driver_op);
}

// Each op is in one family. weft/op_properties.h has names for the usual unions of them.
enum class OpFamily : uint8_t {
  other, // also a driver's intrinsics
  // Values that stand in no function.
  constant,
  undef,
  string,
  variable,
  // Structure.
  construct, // block, if, switch and loop
  label,
  jump,
  flow, // function, param, call, and the terminators that name no construct
  // ALU ops. Those of the first three families work on each component by itself.
  arithmetic,
  division, // of integers, where a zero divisor is undefined behaviour
  logic,    // of booleans
  move,     // chooses, gathers or reinterprets its operands' bits, and computes nothing
  any_all,
  geometry,
  pack,
  unpack,
  dot, // of integers
  // Texture instructions.
  sample,
  fetch,
  texture, // the gather, the queries and the fetch of a fragment mask
  // Intrinsics.
  pointer,
  memory,    // accesses through a pointer, and the barrier
  addressed, // accesses at an explicit address
  io,        // inputs and outputs without variables
  image,
  derivative,
  interpolation,
  subgroup,
  reduction, // or scan, over a subgroup
  ray,
  ray_query,
  hit_object,
  cmat, // cooperative matrices and vectors
  mask,
  // Accesses of cooperative matrices and vectors to memory, other than `cmat_load` and `cmat_store`
  cooperative_memory,
  filter, // image processing
  tensor, // tensors and data graphs
  work_graph,
};

// How an op reaches memory. weft/effects.h turns this into what one instruction reads and writes.
enum class OpMemory : uint8_t {
  none,
  pointer,  // what its first operand points at
  address,  // the memory that its `storage` attribute names
  constant, // descriptors and sampled images
  image,
  input,
  output,
  state, // of the invocation or its subgroup, and no memory that a shader can name
  any,
};

// A shuffle's choice for each of up to four components.
struct ShuffleMask {
  uint32_t bits = 0;

  constexpr ShuffleMask() = default;
  constexpr explicit ShuffleMask(uint64_t packed) : bits(static_cast<uint32_t>(packed)) {}
  constexpr explicit operator uint64_t() const { return bits; }
  constexpr uint32_t operator[](uint32_t index) const { return bits >> 3 * index & 7; }
  constexpr void set(uint32_t index, uint32_t component) {
    bits = (bits & ~(7U << 3 * index)) | component << 3 * index;
  }
};

// The attribute fields of one instruction: `attr::dim(Dim::cube) | attr::dref(true)`.
struct Attrs {
  uint64_t bits = 0;

  constexpr Attrs operator|(Attrs other) const { return {bits | other.bits}; }
  constexpr Attrs &operator|=(Attrs other) { return *this = *this | other; }
  constexpr bool operator==(const Attrs &) const = default;

  template <class Field> constexpr auto get(Field field) const {
    return static_cast<typename Field::Type>((bits & field.mask()) >> field.shift);
  }
  template <class Field> constexpr void set(Field field, typename Field::Type value) {
    bits = (bits & ~field.mask()) | field(value).bits;
  }
};

template <class T> struct Field {
  using Type = T;
  uint8_t shift;
  uint8_t width;

  constexpr uint64_t mask() const { return ~uint64_t{0} >> (64 - width) << shift; }
  constexpr Attrs operator()(T value) const {
    return {static_cast<uint64_t>(value) << shift & mask()};
  }
};

namespace attr {
#define WEFT_ATTRIBUTE(name, Type, shift, width) inline constexpr Field<Type> name{shift, width};
#include <weft/attributes.def>
#undef WEFT_ATTRIBUTE
} // namespace attr

// A field described as data, for code that handles every field alike.
struct AttributeInfo {
  enum class Form : uint8_t { flag, number, choice, set, shuffle_mask, op };

  std::string_view name;
  Field<uint64_t> field;
  Form form;
  NameList values; // of a choice or a set
};

// clang-format off
WEFT_NAMED_ENUM(Trait,
  // The three kinds that a back end sees.
  alu,
  texture,
  intrinsic,
  // Structure.
  global,     // a constant or a variable, which stands in no function
  structure,  // any of the next four, or a param
  opens,      // a function or a construct
  label,      // else, case, continuing or end
  terminator, // ends a region
  jump,       // a terminator that names a construct
  // Effects.
  reads,      // the result depends on more than the operands
  writes,     // it stays even when its result is unused
  convergent, // it depends on which lanes run it, so it never moves or merges across regions
  // Families.
  commutative,
  deref,
  image,
  call,
  comparison, // of numbers, giving a boolean for each component
  load,       // of memory or an image; it has the attributes `access` and `scope`
  store,      // it overwrites memory, an image or an output, and does not read it
  atomic,
  // Of ALU ops.
  signed_operands, // it reads integers as signed, so a narrow one is widened with its sign
  transcendental   // Vulkan bounds its error loosely, and does not have it for doubles
);
// clang-format on

// The traits that a driver's intrinsic may have.
inline constexpr Set<Trait> driver_traits(Trait::intrinsic, Trait::reads, Trait::writes,
                                          Trait::convergent);

namespace detail {
struct Signature;
enum class Rule : uint8_t;
} // namespace detail

struct OpInfo {
  Set<Trait> traits;
  OpMemory memory = OpMemory::none;
  detail::Rule rule = {};
  uint8_t attribute_count = 0;
  bool has_choices = false; // some attribute has room for values that mean nothing
  bool has_float_controls = false;
  uint64_t attribute_mask = 0; // the bits that its attributes cover
  const detail::Signature *patterns = nullptr;
  const uint8_t *attribute_numbers = nullptr; // into all_attributes()
  std::string_view name;                      // empty where no op has this number
  std::string_view signature;

  std::span<const uint8_t> attributes() const { return {attribute_numbers, attribute_count}; }
};

namespace detail {
struct OpTable {
  OpInfo ops[static_cast<size_t>(Op::first_driver_op)];
  Set<Trait> traits[op_number_limit]; // again, since every walk reads them
};
WEFT_API extern const OpTable op_table;

// Apart from the other columns, so that a family is known at compile time and costs one byte.
inline constexpr std::array<OpFamily, op_number_limit> op_families = [] {
  std::array<OpFamily, op_number_limit> families = {};
#define WEFT_OP(number, name, signature, traits, family, ...) families[number] = OpFamily::family;
#include <weft/ops.def>
#undef WEFT_OP
  return families;
}();
} // namespace detail

// These two are for Weft's own ops. Shader::info() and Shader::traits() know a driver's too.
inline const OpInfo &op_info(Op op) {
  return detail::op_table.ops[is_driver_op(op) ? 0 : static_cast<size_t>(op)];
}
inline Set<Trait> traits_of(Op op) {
  return detail::op_table.traits[static_cast<size_t>(op) % op_number_limit];
}
constexpr OpFamily family_of(Op op) {
  return detail::op_families[static_cast<size_t>(op) % op_number_limit];
}
// Weft's own ops, in the order of the table.
WEFT_API std::span<const Op> all_ops();
WEFT_API std::optional<Op> op_from_name(std::string_view name);
WEFT_API std::span<const AttributeInfo> all_attributes();

} // namespace weft
