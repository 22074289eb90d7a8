// Rewrite rules as constant data, and the calls that apply them. weft/pattern.h writes the tables.
#pragma once

#include <weft/shader.h>

#include <limits>

namespace weft::pattern {

// What is known of every component of a value. The default says nothing.
struct Range {
  // Of an integer, read as signed, or of a boolean as 0 or 1.
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
  uint64_t zero_bits = 0; // the bits that are known to be 0
  // Of a float.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  bool may_be_nan = true;
  // Of an integer, read as unsigned.
  uint64_t unsigned_min = 0;
  uint64_t unsigned_max = UINT64_MAX;
};

struct RewriteOptions {
  bool allow_inexact = false;
  void *user = nullptr; // for the callbacks
  // Whether the target has `op` for this result type. Without the callback no op is native.
  bool (*is_native)(void *user, Op op, Type type) = nullptr;
  // The range of a value that is not a constant. Without the callback it is unknown.
  Range (*range_of)(void *user, const Shader &shader, Value v) = nullptr;
  // Whether a later pass would take `op` apart again. No rule makes such an op out of another one.
  bool (*is_avoided)(void *user, Op op) = nullptr;
  // Has the last word on a rule, once its right side stands before `root`. If it refuses, it
  // removes those instructions, and the next rule is tried.
  bool (*accept)(void *user, Value root, Value result) = nullptr;
};

// What a condition or a computed constant sees. `arguments` are the values of the terms that the
// rule passes to it, and the methods take an index into them.
struct WEFT_API Match {
  static constexpr uint32_t most_arguments = 4;

  const Shader &shader;
  const RewriteOptions &options;
  Value root; // the instruction that the left side matched
  Value arguments[most_arguments] = {};

  Type type(uint32_t argument = 0) const { return shader.type(arguments[argument]); }
  // The bits of a constant that has the same bits in every component.
  std::optional<uint64_t> constant(uint32_t argument = 0) const;
  Range range(uint32_t argument = 0) const;
  bool is_native(Op op, Type type) const {
    return options.is_native != nullptr && options.is_native(options.user, op, type);
  }
};

using Predicate = bool (*)(const Match &match);
using Computation = uint64_t (*)(const Match &match); // gives a constant's bits

// What is known of a term's type when the table is compiled. It picks the op for an operator.
enum class TypeClass : uint8_t { any, boolean, integer, real };

// How a node's type follows from the types that were matched.
struct TypeRule {
  static constexpr uint16_t no_node = UINT16_MAX;
  static constexpr uint8_t as_operands = 0;
  static constexpr uint8_t as_model = UINT8_MAX;

  TypeClass type_class = TypeClass::any;
  // The node of the left side that gives whatever the fields below leave open. A variable is its
  // own model, and so is an instruction whose operands do not decide its type.
  uint16_t model = no_node;
  Kind kind = Kind::void_;
  uint8_t width = 0;
  uint8_t components = as_operands; // a count, or one of the two constants above
};

// The values that a variable matches. A zero accepts all.
struct Accepts {
  uint8_t widths = 0; // or-ed together, as 16 | 32
  uint8_t components = 0;
  bool only_constants = false;
};

enum class Role : uint8_t { variable, literal, computed, instruction };

// A term of a rule. Its operands are earlier nodes of the same rule.
struct Node {
  static constexpr uint32_t most_operands = Match::most_arguments;

  Role role = Role::instruction;
  Op op = Op::none;
  uint8_t operand_count = 0;
  uint8_t componentwise = 0; // a bit for each operand in which a scalar serves every component
  uint16_t operands[most_operands] = {};
  TypeRule type = {};
  bool type_is_stated = false; // by a cast, so the left side checks it
  Accepts accepts = {};
  Attrs attrs = {};
  uint64_t literal = 0; // an integer, or for a float the bits of a double
  Computation compute = nullptr;
};

struct Condition {
  Predicate predicate = nullptr;
  bool expected = true;
  uint8_t argument_count = 0;
  uint16_t arguments[Match::most_arguments] = {};
};

enum class Precision : uint8_t {
  exact,       // no bit of a defined result changes, apart from which NaN it is
  approximate, // another way to compute the op, as precise as Vulkan requires of that op
  inexact,     // needs the freedom to reassociate, contract and so on, which a shader can withhold
};

// Features are the facts about an instruction's operands that rule out most rules in one test.
// There is a bit for each of these, and the later bits are for the operands' ops. The rarer a
// feature is, the higher is its bit.
enum class Feature : uint8_t {
  any, // every instruction has it
  has_result_type,
  constant,
  first_op,
  // An operand is the same as the one before it.
  repeated = 60,
  unit_constant, // 1, -1 or true
  zero_constant,
  boolean_constant,
};

constexpr uint64_t bit_of(Feature feature) { return uint64_t{1} << static_cast<uint8_t>(feature); }

// The feature of an operand that has this op. The commonest ops have one each, and the rest share.
inline constexpr std::array<Feature, op_number_limit> op_features = [] {
  using enum Op;
  constexpr Op commonest[] = {extract, param, fmul, fadd,    fsub, iadd, iand, shl,  ushr, ior,
                              select,  imul,  isub, bitcast, ieq,  ine,  flt,  band, bor,  u2f,
                              nmax,    nmin,  frcp, rsqrt,   fneg, bnot, ult,  slt};
  constexpr auto first = static_cast<uint32_t>(Feature::first_op);
  constexpr uint32_t first_shared = first + std::size(commonest);
  constexpr uint32_t shared = static_cast<uint32_t>(Feature::repeated) - first_shared;
  std::array<Feature, op_number_limit> features = {};
  for (uint32_t number = 0; number < op_number_limit; ++number) {
    const OpFamily family = family_of(static_cast<Op>(number));
    if (family == OpFamily::constant)
      features[number] = Feature::constant;
    else if (family >= OpFamily::arithmetic && family <= OpFamily::dot)
      features[number] = static_cast<Feature>(first_shared + number % shared);
  }
  for (uint32_t i = 0; i < std::size(commonest); ++i)
    features[static_cast<size_t>(commonest[i])] = static_cast<Feature>(first + i);
  return features;
}();

// The nodes of the left side come first, and its root is the last of them.
struct Rule {
  static constexpr uint32_t most_left_nodes = 64;

  uint64_t features = 0;       // that the root must have
  uint64_t inner_features = 0; // that its operands must have between them
  // The rarest feature of this rule and of each later one for its op. Without any, the search ends.
  uint64_t keys = 0;
  uint32_t first_node = 0;
  uint16_t left_size = 0;
  uint16_t size = 0;
  uint16_t result = 0; // the root of the right side, which may be a node of the left
  uint16_t first_condition = 0;
  uint8_t condition_count = 0;
  Precision precision = Precision::exact;
  bool has_exact_steps = false;
  Set<FastMath> freedoms = {}; // that an inexact rule needs
};

struct OpEntry {
  uint16_t first_rule = 0; // of those that have the op at their root
  uint16_t rule_count = 0;
};

struct RuleTable {
  std::span<const Rule> rules; // those with the same root op are together, in the order written
  std::span<const Node> nodes;
  std::span<const Condition> conditions;
  std::span<const OpEntry, op_number_limit> ops;

  const OpEntry &entry(Op op) const { return ops[static_cast<size_t>(op)]; }
  std::span<const Node> nodes_of(const Rule &rule) const {
    return nodes.subspan(rule.first_node, rule.size);
  }
};

// The calls below throw Error past a limit, as Builder does.

// Rewrites the ALU instructions of all functions until no rule applies, and returns whether any
// did. The first rule that matches is taken. Instructions that lose their users are not removed.
// Rules that undo each other end at the limit on instructions.
WEFT_API bool rewrite(Shader &shader, std::span<const RuleTable> tables,
                      const RewriteOptions &options = {});

// Applies the first rule of `table` that matches `v`. Returns the value that has replaced `v`, or
// none.
WEFT_API Value apply_first_rule(Shader &shader, Value v, const RuleTable &table,
                                const RewriteOptions &options = {});

// Likewise for several tables, in their order.
WEFT_API Value apply_first_rule(Shader &shader, Value v, std::span<const RuleTable> tables,
                                const RewriteOptions &options = {});

// Tries one rule of `table` on `v`. Returns the value that has replaced `v`, or none.
WEFT_API Value apply_rule(Shader &shader, Value v, const RuleTable &table, const Rule &rule,
                          const RewriteOptions &options = {});

// Applies only the rules that need no new instruction: those whose right side is a matched value, a
// number, or one op on matched values, which `v` then becomes. Returns a value that equals `v`, or
// `v` if it has only changed, or none. The caller replaces `v`.
WEFT_API Value rewrite_in_place(Shader &shader, Value v, const RuleTable &table,
                                const RewriteOptions &options = {});

// A vertex shader that computes a rule's left side and stores it to the output at location 0.
// Each variable that is not a constant is an input, at locations 0, 2, 4 and so on.
struct Example {
  Shader shader;
  Value root;
};

// How many types make_example() can use: one for the variables, and one for each instruction of the
// left side whose result type is open, such as a conversion.
WEFT_API uint32_t example_type_count(const RuleTable &table, const Rule &rule);

// The variables get `types[0]`, or its width and component count where their class is another.
// The components of constant variables take `constants` in turn. Both lists repeat, and neither may
// be empty. There is no example where the left side does not exist for these types. The rule's
// conditions are not tested.
WEFT_API std::optional<Example> make_example(Context &context, const RuleTable &table,
                                             const Rule &rule, std::span<const Type> types,
                                             std::span<const uint64_t> constants);

} // namespace weft::pattern
