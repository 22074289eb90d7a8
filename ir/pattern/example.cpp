// Builds a shader that computes the left side of a rule, so that the rule can be run and checked.
#include "ir/pattern/nodes.h"

#include <weft/ir.h>

namespace weft::pattern {

namespace {

bool has_open_type(std::span<const Node> left, uint32_t index) {
  return left[index].role == Role::instruction && left[index].type.model == index;
}

class ExampleBuilder {
public:
  ExampleBuilder(Shader &shader, std::span<const Node> left, std::span<const Type> types,
                 std::span<const uint64_t> constants)
      : shader_(shader), b_(shader), left_(left), types_(types), constants_(constants) {}

  // Returns the root, or none where the types do not suit the left side.
  Value build() {
    const Value function = b_.begin_function();
    for (uint32_t i = 0; i < left_.size(); ++i) {
      if (left_[i].role == Role::variable)
        values_[i] = variable(left_[i]);
    }
    for (uint32_t i = 0; i < left_.size(); ++i) {
      if (left_[i].role == Role::instruction)
        values_[i] = instruction(i);
    }
    const Value root = values_[left_.size() - 1];
    b_.store(interface_variable(shader_.type(root), Storage::output, 0), root);
    b_.emit(Op::return_, types::none);
    b_.end(function);
    return types_suit_ && uses_first_type_ && verify(shader_) ? root : Value{};
  }

private:
  // The first type, adapted to a class and to whatever else a variable insists on.
  Type first_type_as(TypeClass type_class, Accepts accepts = {}) {
    Type type = types_[0];
    if (type_class == TypeClass::boolean) {
      type = types::boolean.vector(type.components());
    } else {
      if (!is_in_class(type, type_class))
        type = type.with_kind(type_class == TypeClass::real ? Kind::float_ : Kind::uint);
      if (std::has_single_bit(accepts.widths))
        type = type.with_width(accepts.widths);
    }
    if (accepts.components != 0)
      type = type.vector(accepts.components);
    uses_first_type_ |= type == types_[0];
    const uint32_t least_width = type.is(Kind::float_) ? 16 : type.is_bool() ? 1 : 8;
    types_suit_ &= type.width() >= least_width;
    return types_suit_ ? type : types::f32;
  }

  Value interface_variable(Type type, Storage storage, uint32_t location) {
    const Value v = shader_.add_variable(type, storage);
    shader_.variable(v).decorations.set(Decoration::location, location);
    return v;
  }

  Value variable(const Node &node) {
    const Type type = first_type_as(node.type.type_class, node.accepts);
    types_suit_ &= accepts_type(node, type);
    if (!node.accepts.only_constants)
      return b_.load(interface_variable(type, Storage::input, 2 * inputs_++));
    Vec<Value> parts(shader_.context());
    for (uint32_t i = 0; i < type.components(); ++i)
      parts.push_back(
          shader_.constant(type.component(), constants_[constants_used_++ % constants_.size()]));
    return type.is_scalar() ? parts[0] : shader_.composite(type, parts);
  }

  Type type_of(const TypeRule &rule, uint32_t components) {
    if (rule.model != TypeRule::no_node && values_[rule.model])
      return resolve_type(rule, shader_.type(values_[rule.model]), components);
    const bool is_fixed = rule.kind != Kind::void_ && rule.width != 0;
    return resolve_type(rule, is_fixed ? Type{} : first_type_as(rule.type_class), components);
  }

  Value instruction(uint32_t index) {
    const Node &node = left_[index];
    const uint32_t components = operand_components(shader_, node, values_);
    Value operands[Node::most_operands];
    for (uint32_t i = 0; i < node.operand_count; ++i) {
      const Node &operand = left_[node.operands[i]];
      operands[i] = values_[node.operands[i]];
      if (is_number(operand)) {
        const Type type = type_of(operand.type, is_componentwise_operand(node, i) ? components : 1);
        operands[i] = shader_.splat(type, literal_bits(operand, type));
      }
    }
    const Type type = has_open_type(left_, index) ? types_[++open_types_ % types_.size()]
                                                  : type_of(node.type, components);
    return b_.emit(node.op, type, std::span(operands, node.operand_count), node.attrs);
  }

  Shader &shader_;
  Builder b_;
  std::span<const Node> left_;
  std::span<const Type> types_;
  std::span<const uint64_t> constants_;
  Value values_[Rule::most_left_nodes]; // by node
  uint32_t inputs_ = 0;
  uint32_t constants_used_ = 0;
  uint32_t open_types_ = 0;
  bool types_suit_ = true;
  bool uses_first_type_ = false; // otherwise another type gives the same example
};

} // namespace

uint32_t example_type_count(const RuleTable &table, const Rule &rule) {
  uint32_t count = 1;
  for (uint32_t i = 0; i < rule.left_size; ++i)
    count += has_open_type(table.nodes_of(rule), i) ? 1 : 0;
  return count;
}

std::optional<Example> make_example(Context &context, const RuleTable &table, const Rule &rule,
                                    std::span<const Type> types,
                                    std::span<const uint64_t> constants) {
  assert(!types.empty() && !constants.empty());
  Shader shader(context, Stage::vertex);
  const Value root =
      ExampleBuilder(shader, table.nodes_of(rule).first(rule.left_size), types, constants).build();
  if (!root)
    return std::nullopt;
  return Example{std::move(shader), root};
}

} // namespace weft::pattern
