// The language of rewrite rules. Both sides of a rule are C++ expressions over terms, and the
// compiler turns them into the constant data of weft/rule_table.h. See docs/reference/patterns.md.
//
//   constexpr void write_rules(RuleWriter &rules) {
//     const Term x = rules.real();
//     rules.add(x / 2, x * 0.5).when(keeps_denormals);
//   }
//   bool changed = rewrite(shader, {&compiled<write_rules>, 1});
//
// A term that has a name and is used twice is one instruction. New instructions are made operands
// first, from left to right, whichever order the C++ compiler evaluates the expression in.
#pragma once

#include <weft/rule_table.h>

#include <array>
#include <bit>
#include <initializer_list>

namespace weft::pattern {

class RuleWriter;

// A value, or a number that takes the type of the term beside it.
class Term {
public:
  constexpr Term(bool truth) : class_(TypeClass::boolean), number_(truth), bits_(truth) {}
  constexpr Term(double number) : class_(TypeClass::real), number_(number) {}
  template <std::integral Integer>
  constexpr Term(Integer number)
      : class_(TypeClass::integer), number_(static_cast<double>(number)),
        bits_(static_cast<uint64_t>(number)) {}

  constexpr TypeClass type_class() const { return class_; }
  constexpr bool is_number() const { return writer_ == nullptr; }
  constexpr RuleWriter *writer() const { return writer_; }
  constexpr Term operator[](uint32_t component) const;

private:
  friend class RuleWriter;
  constexpr Term(RuleWriter *writer, uint16_t node, TypeClass type_class)
      : writer_(writer), node_(node), class_(type_class) {}

  RuleWriter *writer_ = nullptr;
  uint16_t node_ = 0;
  TypeClass class_;
  double number_ = 0;
  uint64_t bits_ = 0;
};

using Terms = std::initializer_list<Term>;

namespace detail {

// A mistake in a rule stops the compiler here, and its message shows the text.
constexpr void require(bool holds, const char *mistake) {
  if (!holds)
    throw Error{ErrorKind::malformed, mistake};
}

// A growing array that costs the compiler far fewer steps to evaluate than std::vector does.
template <class T> class List {
public:
  constexpr List() = default;
  List(const List &) = delete;
  List &operator=(const List &) = delete;
  constexpr ~List() { delete[] items_; }

  constexpr uint32_t size() const { return size_; }
  constexpr T &operator[](uint32_t index) const { return items_[index]; }
  constexpr uint32_t add(const T &item) {
    if (size_ == capacity_) {
      capacity_ = 2 * capacity_ + 64;
      T *const larger = new T[capacity_];
      for (uint32_t i = 0; i < size_; ++i)
        larger[i] = items_[i];
      delete[] items_;
      items_ = larger;
    }
    items_[size_] = item;
    return size_++;
  }

private:
  T *items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

// What an op's signature in weft/ops.def says about its result and operands.
struct Shape {
  TypeClass result_class = TypeClass::any;
  bool like_operands = false; // the result has the scalar type of the operands
  uint8_t width = 0;
  uint8_t components = TypeRule::as_operands;
  uint8_t componentwise = 0;
};

constexpr Shape shape_of(const char *signature) {
  // F, I, V and B are short for types that end in xN.
  const auto ends_in_n = [](char last) { return last >= 'A' && last <= 'Z' && last != 'W'; };
  const char letter = signature[0];
  Shape shape;
  shape.result_class = letter == 'f' || letter == 'F'   ? TypeClass::real
                       : letter == 'i' || letter == 'I' ? TypeClass::integer
                       : letter == 'b' || letter == 'B' ? TypeClass::boolean
                                                        : TypeClass::any;
  shape.like_operands = letter == 'F' || letter == 'I' || letter == 'V' || signature[1] == 'W';
  const char *at = signature + 1;
  for (; *at >= '0' && *at <= '9'; ++at)
    shape.width = static_cast<uint8_t>(shape.width * 10 + *at - '0');
  while (*at != ' ')
    ++at;
  if (at[-1] == '*' || letter == 'a')
    shape.components = TypeRule::as_model;
  else if (!ends_in_n(at[-1]))
    shape.components = static_cast<uint8_t>(at[-2] == 'x' ? at[-1] - '0' : 1);
  for (uint32_t operand = 0; *at != '\0' && operand < Node::most_operands; ++at) {
    if (*at == ',' || *at == ')')
      shape.componentwise |= static_cast<uint8_t>(ends_in_n(at[-1]) << operand++);
  }
  return shape;
}

// Some signatures hold macros that are private to the library, so each is quoted as it is written.
inline constexpr std::array<const char *, op_number_limit> quoted_signatures = [] {
  std::array<const char *, op_number_limit> all = {};
#define WEFT_OP(number, name, signature, ...) all[number] = #signature;
#include <weft/ops.def>
#undef WEFT_OP
  return all;
}();

constexpr Shape shape_of(Op op) { return shape_of(quoted_signatures[static_cast<size_t>(op)] + 1); }

constexpr TypeRule fixed_type(Type type, uint8_t components) {
  const TypeClass type_class = type.is_bool()      ? TypeClass::boolean
                               : type.is_integer() ? TypeClass::integer
                               : type.is_float()   ? TypeClass::real
                                                   : TypeClass::any;
  return {type_class, TypeRule::no_node, type.kind(), static_cast<uint8_t>(type.width()),
          components};
}

constexpr Term first_value(Terms terms) {
  for (const Term &term : terms) {
    if (!term.is_number())
      return term;
  }
  require(false, "an op needs an operand that is not a plain number");
  return *terms.begin();
}

template <size_t rule_count, size_t node_count, size_t condition_count> struct Storage {
  std::array<Rule, rule_count> rules = {};
  std::array<Node, node_count> nodes = {};
  std::array<Condition, condition_count> conditions = {};
  std::array<OpEntry, op_number_limit> ops = {};
};

} // namespace detail

// Collects the rules of one table. It exists only while the table is compiled.
class RuleWriter {
public:
  // Each call makes a new variable, which any number of rules may use.
  constexpr Term real(Accepts accepts = {}) { return variable(TypeClass::real, accepts); }
  constexpr Term integer(Accepts accepts = {}) { return variable(TypeClass::integer, accepts); }
  constexpr Term boolean(Accepts accepts = {}) { return variable(TypeClass::boolean, accepts); }
  constexpr Term any(Accepts accepts = {}) { return variable(TypeClass::any, accepts); }

  // `left` becomes `right`, converted to the type of `left`. A commutative op on the left matches
  // its operands in either order.
  constexpr RuleWriter &add(Term left, Term right);

  // The calls below qualify the rule that was added last.

  // `arguments` are terms of the left side.
  template <class... More> constexpr RuleWriter &when(Predicate predicate, More... arguments) {
    return add_condition(predicate, true, {arguments...});
  }
  template <class... More> constexpr RuleWriter &unless(Predicate predicate, More... arguments) {
    return add_condition(predicate, false, {arguments...});
  }
  constexpr RuleWriter &approximate() {
    last_rule().precision = Precision::approximate;
    return *this;
  }
  // `freedoms` are the fast-math flags that the rule relies on.
  constexpr RuleWriter &inexact(Set<FastMath> freedoms = every_freedom) {
    last_rule().precision = Precision::inexact;
    last_rule().freedoms = freedoms;
    return *this;
  }
  // The right side depends on every bit of each step, so its instructions are `exact`, and inherit
  // neither RelaxedPrecision nor fast-math flags.
  constexpr RuleWriter &exact_steps() {
    last_rule().has_exact_steps = true;
    return *this;
  }

  // The rest serves the functions that follow this class.

  constexpr Node &node_of(Term term) const { return terms_[term.node_].node; }
  constexpr Term make_literal(Term number, TypeRule type);
  // Plain numbers among the operands get the type of `sibling`.
  constexpr Term make(Node node, Terms operands, Term sibling);
  constexpr Term make_own_model(Term term) {
    node_of(term).type.model = term.node_;
    return term;
  }
  constexpr TypeRule scalar_type(Term term) const {
    TypeRule type = term.is_number() ? TypeRule{term.class_} : node_of(term).type;
    type.components = TypeRule::as_operands;
    return type.type_class == TypeClass::boolean ? detail::fixed_type(types::boolean, 0) : type;
  }
  constexpr TypeRule whole_type(Term term) const {
    return {.type_class = term.class_, .model = term.node_, .components = TypeRule::as_model};
  }
  constexpr std::array<size_t, 3> sizes() const {
    return {rules_.size(), nodes_.size(), conditions_.size()};
  }
  template <class Storage> constexpr void store(Storage &storage) const;

private:
  static constexpr Set<FastMath> every_freedom = {
      FastMath::not_nan,  FastMath::not_inf,     FastMath::no_signed_zero, FastMath::reciprocal,
      FastMath::contract, FastMath::reassociate, FastMath::transform};

  // A term's operands and model are other terms. add() copies it into a rule and renumbers them.
  struct Recorded {
    Node node;
    uint32_t rule = UINT32_MAX; // the last that it was copied into
    uint16_t place = 0;         // in that rule
  };

  constexpr Term record(const Node &node) {
    detail::require(terms_.size() < TypeRule::no_node, "the table has too many terms");
    return {this, static_cast<uint16_t>(terms_.add({node})), node.type.type_class};
  }
  constexpr Term variable(TypeClass type_class, Accepts accepts) {
    return make_own_model(
        record({.role = Role::variable, .type = {type_class}, .accepts = accepts}));
  }
  constexpr Rule &last_rule() const { return rules_[rules_.size() - 1]; }
  constexpr bool is_on_left(uint16_t term) const {
    return terms_[term].rule == rules_.size() - 1 && terms_[term].place < last_rule().left_size;
  }
  constexpr uint16_t copy_into_rule(uint16_t term);
  constexpr void finish_node(Node &node, bool is_left) const;
  constexpr RuleWriter &add_condition(Predicate predicate, bool expected, Terms arguments);

  detail::List<Recorded> terms_;
  detail::List<Node> nodes_;
  detail::List<Rule> rules_;
  detail::List<Condition> conditions_;
};

// Terms.

// `number` with the scalar type of `model`, for where no term stands beside it.
constexpr Term like(Term model, Term number) {
  return model.writer()->make_literal(number, model.writer()->scalar_type(model));
}

// A constant with the scalar type of `first`, whose bits `compute` works out from the arguments.
template <class... More> constexpr Term computed(Computation compute, Term first, More... more) {
  RuleWriter &writer = *first.writer();
  return writer.make(
      {.role = Role::computed, .type = writer.scalar_type(first), .compute = compute},
      {first, more...}, first);
}

// An instruction whose type follows from the op's signature and its operands. Where it does not,
// as for a conversion, the left side matches any type, and the right side needs cast().
constexpr Term instruction(Op op, Terms operands, Attrs attrs = {}) {
  const Term first = detail::first_value(operands);
  RuleWriter &writer = *first.writer();
  const detail::Shape shape = detail::shape_of(op);
  Node node{.op = op, .componentwise = shape.componentwise, .attrs = attrs};
  const bool is_boolean = shape.result_class == TypeClass::boolean;
  const bool is_open = !is_boolean && shape.width == 0 && !shape.like_operands;
  if (is_boolean)
    node.type = detail::fixed_type(types::boolean, 0);
  else if (shape.width != 0)
    node.type = detail::fixed_type(
        Type::scalar(shape.result_class == TypeClass::real ? Kind::float_ : Kind::uint,
                     shape.width),
        0);
  else
    node.type = is_open ? TypeRule{shape.result_class} : writer.scalar_type(first);
  node.type.components = shape.components;
  const Term result = writer.make(node, operands, first);
  return is_open ? writer.make_own_model(result) : result;
}

template <class... Operands> constexpr Term call(Op op, Operands... operands) {
  return instruction(op, {Term(operands)...});
}

namespace detail {
constexpr Term stated(Op op, Term x, TypeRule type, Attrs attrs = {}) {
  const uint8_t componentwise = type.components == TypeRule::as_operands ? 1 : 0;
  return x.writer()->make({.op = op,
                           .componentwise = componentwise,
                           .type = type,
                           .type_is_stated = true,
                           .attrs = attrs},
                          {x}, x);
}
} // namespace detail

// `op` on each component of `x`, giving `scalar` or the scalar type of `model`. On the right side,
// a conversion or a bitcast to the type that `x` already has makes no instruction.
constexpr Term cast(Op op, Term x, Type scalar, Attrs attrs = {}) {
  return detail::stated(op, x, detail::fixed_type(scalar, TypeRule::as_operands), attrs);
}
constexpr Term cast(Op op, Term x, Term model, Attrs attrs = {}) {
  return detail::stated(op, x, x.writer()->scalar_type(model), attrs);
}
// Each component as an unsigned integer of the same width.
constexpr Term bits_of(Term x) {
  TypeRule type = x.writer()->scalar_type(x);
  type.type_class = TypeClass::integer;
  type.kind = Kind::uint;
  return detail::stated(Op::bitcast, x, type);
}
// A bitcast of the whole value, to `type` or to the type of a term of the left side.
constexpr Term reinterpret(Term x, Type type) {
  return detail::stated(Op::bitcast, x,
                        detail::fixed_type(type, static_cast<uint8_t>(type.components())));
}
constexpr Term reinterpret(Term x, Term model) {
  return detail::stated(Op::bitcast, x, x.writer()->whole_type(model));
}

// The condition may be one boolean for a whole vector.
constexpr Term select(Term condition, Term if_true, Term if_false) {
  RuleWriter &writer = *detail::first_value({condition, if_true, if_false}).writer();
  const Term choice = if_true.is_number() ? if_false : if_true;
  if (condition.is_number())
    condition = writer.make_literal(condition, writer.scalar_type(true));
  return writer.make({.op = Op::select, .componentwise = 0b110, .type = writer.scalar_type(choice)},
                     {condition, if_true, if_false}, choice);
}

namespace detail {
constexpr Term gather(Op op, Terms operands, size_t components, Attrs attrs = {}) {
  const Term first = first_value(operands);
  TypeRule type = first.writer()->scalar_type(first);
  type.components = static_cast<uint8_t>(components);
  return first.writer()->make({.op = op, .type = type, .attrs = attrs}, operands, first);
}
} // namespace detail

constexpr Term Term::operator[](uint32_t component) const {
  return detail::gather(Op::extract, {*this}, 1, attr::index(component));
}
// A vector of two to four scalars.
constexpr Term vector(Terms scalars) {
  return detail::gather(Op::construct, scalars, scalars.size());
}
constexpr Term swizzle(Term x, std::initializer_list<uint32_t> components) {
  ShuffleMask choices;
  for (uint32_t i = 0; i < components.size(); ++i)
    choices.set(i, components.begin()[i]);
  return detail::gather(Op::shuffle, {x}, components.size(), attr::lanes(choices));
}

// Operators pick the op by the class of their operands. Integers compare as signed and shift right
// as unsigned, as far as that matters; call() gives the other ops, and integer division.

namespace detail {
constexpr Term by_class(Op real, Op integer, Op boolean, Terms operands) {
  const TypeClass type_class = first_value(operands).type_class();
  const Op op = type_class == TypeClass::real      ? real
                : type_class == TypeClass::integer ? integer
                : type_class == TypeClass::boolean ? boolean
                                                   : Op::none;
  require(op != Op::none, "the operator does not apply to this class of term");
  return instruction(op, operands);
}
} // namespace detail

// clang-format off
constexpr Term operator+(Term x, Term y)  { return detail::by_class(Op::fadd, Op::iadd, Op::none, {x, y}); }
constexpr Term operator-(Term x, Term y)  { return detail::by_class(Op::fsub, Op::isub, Op::none, {x, y}); }
constexpr Term operator*(Term x, Term y)  { return detail::by_class(Op::fmul, Op::imul, Op::none, {x, y}); }
constexpr Term operator/(Term x, Term y)  { return detail::by_class(Op::fdiv, Op::none, Op::none, {x, y}); }
constexpr Term operator-(Term x)          { return detail::by_class(Op::fneg, Op::ineg, Op::none, {x}); }
constexpr Term operator==(Term x, Term y) { return detail::by_class(Op::feq,  Op::ieq,  Op::beq,  {x, y}); }
constexpr Term operator!=(Term x, Term y) { return detail::by_class(Op::fneu, Op::ine,  Op::bne,  {x, y}); }
constexpr Term operator<(Term x, Term y)  { return detail::by_class(Op::flt,  Op::slt,  Op::none, {x, y}); }
constexpr Term operator<=(Term x, Term y) { return detail::by_class(Op::fle,  Op::sle,  Op::none, {x, y}); }
constexpr Term operator>(Term x, Term y)  { return y < x; }
constexpr Term operator>=(Term x, Term y) { return y <= x; }
constexpr Term operator&(Term x, Term y)  { return detail::by_class(Op::none, Op::iand, Op::none, {x, y}); }
constexpr Term operator|(Term x, Term y)  { return detail::by_class(Op::none, Op::ior,  Op::none, {x, y}); }
constexpr Term operator^(Term x, Term y)  { return detail::by_class(Op::none, Op::ixor, Op::none, {x, y}); }
constexpr Term operator~(Term x)          { return detail::by_class(Op::none, Op::inot, Op::none, {x}); }
constexpr Term operator<<(Term x, Term y) { return detail::by_class(Op::none, Op::shl,  Op::none, {x, y}); }
constexpr Term operator>>(Term x, Term y) { return detail::by_class(Op::none, Op::ushr, Op::none, {x, y}); }
constexpr Term operator&&(Term x, Term y) { return detail::by_class(Op::none, Op::none, Op::band, {x, y}); }
constexpr Term operator||(Term x, Term y) { return detail::by_class(Op::none, Op::none, Op::bor,  {x, y}); }
constexpr Term operator!(Term x)          { return detail::by_class(Op::none, Op::none, Op::bnot, {x}); }
// clang-format on

// Conditions, for when() and unless(). Any other function of a Match serves as well.

// The argument is a constant with the same power of two in every component.
inline bool is_power_of_two(const Match &match) {
  return std::has_single_bit(match.constant().value_or(0));
}
// The argument is a number from `low` to `high`, both included.
template <int64_t low, int64_t high> bool is_within(const Match &match) {
  const Range range = match.range();
  if (!match.type().is_float())
    return range.min >= low && range.max <= high;
  return !range.may_be_nan && range.lowest >= static_cast<double>(low) &&
         range.highest <= static_cast<double>(high);
}
// These bits of the argument are 0.
template <uint64_t mask> bool has_zero_bits(const Match &match) {
  return (match.range().zero_bits & mask) == mask;
}
// Arithmetic that flushes denormals differs from its absence, so `x * 1` is `x` only with this.
inline bool keeps_denormals(const Match &match) {
  return !match.shader.has(Mode::denorm_flush_to_zero);
}
// The target has `op` for the type of the matched instruction.
template <Op op> bool is_native(const Match &match) {
  return match.is_native(op, match.shader.type(match.root));
}
// The target has the matched instruction.
inline bool root_is_native(const Match &match) {
  return match.is_native(match.shader.op(match.root), match.shader.type(match.root));
}

// Compiling a table.

constexpr Term RuleWriter::make_literal(Term number, TypeRule type) {
  const bool is_real = type.type_class == TypeClass::real;
  detail::require(number.is_number() && type.type_class != TypeClass::any &&
                      (is_real || number.class_ != TypeClass::real),
                  "the number does not fit the class of the term beside it");
  return record({.role = Role::literal,
                 .type = type,
                 .literal = is_real ? std::bit_cast<uint64_t>(number.number_) : number.bits_});
}

constexpr Term RuleWriter::make(Node node, Terms operands, Term sibling) {
  detail::require(operands.size() <= Node::most_operands, "the op has too many operands");
  for (const Term &operand : operands) {
    node.operands[node.operand_count++] =
        operand.is_number() ? make_literal(operand, scalar_type(sibling)).node_ : operand.node_;
  }
  return record(node);
}

// Copies the operands first, and each term once.
constexpr uint16_t RuleWriter::copy_into_rule(uint16_t term) {
  Recorded &recorded = terms_[term];
  if (recorded.rule != rules_.size() - 1) {
    Node node = recorded.node;
    for (uint32_t i = 0; i < node.operand_count; ++i)
      node.operands[i] = copy_into_rule(node.operands[i]);
    recorded.rule = rules_.size() - 1;
    recorded.place = static_cast<uint16_t>(nodes_.add(node) - last_rule().first_node);
  }
  return recorded.place;
}

// Renumbers the node's model, and checks that the node may stand on its side.
constexpr void RuleWriter::finish_node(Node &node, bool is_left) const {
  TypeRule &type = node.type;
  const bool has_model = type.model != TypeRule::no_node && is_on_left(type.model);
  type.model = has_model ? terms_[type.model].place : TypeRule::no_node;
  const bool is_typed = has_model || (type.kind != Kind::void_ && type.width != 0);
  if (is_left) {
    detail::require(node.role != Role::computed, "the left side cannot hold a computed constant");
    detail::require(is_typed || !node.type_is_stated, "a cast's model is not on the left side");
    return;
  }
  detail::require(node.role != Role::variable, "a variable is missing from the left side");
  detail::require(is_typed, "a term of the right side has no type: use cast() or like()");
  for (uint32_t i = 0; i < node.operand_count; ++i) {
    detail::require(node.operands[i] != last_rule().left_size - 1,
                    "the right side uses the instruction that it replaces");
  }
}

constexpr RuleWriter &RuleWriter::add(Term left, Term right) {
  detail::require(!left.is_number() && node_of(left).role == Role::instruction,
                  "the left side must be an instruction");
  if (right.is_number())
    right = make_literal(right, whole_type(left));
  detail::require(right.node_ != left.node_, "the two sides are the same term");
  rules_.add(
      {.first_node = nodes_.size(), .first_condition = static_cast<uint16_t>(conditions_.size())});
  Rule &rule = last_rule();
  rule.left_size = static_cast<uint16_t>(copy_into_rule(left.node_) + 1);
  detail::require(rule.left_size <= Rule::most_left_nodes, "the left side has too many terms");
  rule.result = copy_into_rule(right.node_);
  rule.size = static_cast<uint16_t>(nodes_.size() - rule.first_node);
  for (uint32_t i = 0; i < rule.size; ++i)
    finish_node(nodes_[rule.first_node + i], i < rule.left_size);
  return *this;
}

constexpr RuleWriter &RuleWriter::add_condition(Predicate predicate, bool expected,
                                                Terms arguments) {
  Condition condition{predicate, expected};
  for (const Term &argument : arguments) {
    detail::require(!argument.is_number() && is_on_left(argument.node_),
                    "a condition takes terms of the left side");
    condition.arguments[condition.argument_count++] = terms_[argument.node_].place;
  }
  conditions_.add(condition);
  ++last_rule().condition_count;
  return *this;
}

namespace detail {

constexpr uint64_t features_of_literal(const Node &literal) {
  const bool is_real = literal.type.type_class == TypeClass::real;
  const auto is = [&](int64_t number) {
    return is_real ? std::bit_cast<double>(literal.literal) == static_cast<double>(number)
                   : literal.literal == static_cast<uint64_t>(number);
  };
  return bit_of(Feature::constant) | (is(0) ? bit_of(Feature::zero_constant) : 0) |
         (is(1) || is(-1) ? bit_of(Feature::unit_constant) : 0) |
         (literal.type.type_class == TypeClass::boolean ? bit_of(Feature::boolean_constant) : 0);
}

// The features of any instruction that `node` matches.
constexpr uint64_t features_needed(const Node &node, const Node *nodes) {
  uint64_t features = bit_of(Feature::any);
  for (uint32_t i = 0; i < node.operand_count; ++i) {
    const Node &operand = nodes[node.operands[i]];
    if (operand.role == Role::instruction)
      features |= bit_of(op_features[static_cast<size_t>(operand.op)]);
    else if (operand.role == Role::literal)
      features |= features_of_literal(operand);
    else if (operand.accepts.only_constants)
      features |= bit_of(Feature::constant);
    if (i > 0 && node.operands[i] == node.operands[i - 1])
      features |= bit_of(Feature::repeated);
  }
  if (node.type_is_stated && node.type.components == TypeRule::as_model &&
      node.type.model == node.operands[0])
    features |= bit_of(Feature::has_result_type);
  return features;
}

} // namespace detail

// Groups the rules by their root op, with a counting sort.
template <class Storage> constexpr void RuleWriter::store(Storage &storage) const {
  Node *const nodes = storage.nodes.data();
  OpEntry *const ops = storage.ops.data();
  for (uint32_t i = 0; i < nodes_.size(); ++i)
    nodes[i] = nodes_[i];
  for (uint32_t i = 0; i < conditions_.size(); ++i)
    storage.conditions[i] = conditions_[i];

  const auto root_of = [&](const Rule &rule) -> const Node & {
    return nodes[rule.first_node + rule.left_size - 1];
  };
  for (uint32_t i = 0; i < rules_.size(); ++i)
    ++ops[static_cast<size_t>(root_of(rules_[i]).op)].rule_count;
  uint16_t end = 0;
  for (OpEntry &entry : storage.ops) {
    if (entry.rule_count != 0)
      entry.first_rule = end += entry.rule_count;
  }
  for (uint32_t i = rules_.size(); i-- > 0;) {
    Rule rule = rules_[i];
    const Node &root = root_of(rule);
    const Node *const own_nodes = nodes + rule.first_node;
    rule.features = detail::features_needed(root, own_nodes);
    for (uint32_t k = 0; k < root.operand_count; ++k)
      rule.inner_features |= detail::features_needed(own_nodes[root.operands[k]], own_nodes);
    rule.inner_features &= ~bit_of(Feature::any);
    storage.rules[--ops[static_cast<size_t>(root.op)].first_rule] = rule;
  }
  uint64_t keys = 0;
  for (uint32_t i = rules_.size(); i-- > 0;) {
    Rule &rule = storage.rules[i];
    const OpEntry &entry = ops[static_cast<size_t>(root_of(rule).op)];
    const bool is_last = i - entry.first_rule + 1 == entry.rule_count;
    rule.keys = keys = (is_last ? 0 : keys) | std::bit_floor(rule.features);
  }
}

namespace detail {

// The rules are written twice: once to size the arrays, and once to fill them.
template <void (*write)(RuleWriter &)>
inline constexpr std::array<size_t, 3> sizes_for = [] {
  RuleWriter writer;
  write(writer);
  return writer.sizes();
}();

template <void (*write)(RuleWriter &)>
inline constexpr auto storage_for = [] {
  RuleWriter writer;
  write(writer);
  Storage<sizes_for<write>[0], sizes_for<write>[1], sizes_for<write>[2]> storage;
  writer.store(storage);
  return storage;
}();

} // namespace detail

// The table of the rules that `write` adds.
template <void (*write)(RuleWriter &)>
inline constexpr RuleTable compiled = {
    detail::storage_for<write>.rules, detail::storage_for<write>.nodes,
    detail::storage_for<write>.conditions, detail::storage_for<write>.ops};

} // namespace weft::pattern
