// Finds the types and constants that a shader uses, and numbers its values.
#include "ir/binary/inventory.h"

#include <weft/op_properties.h>

namespace weft {

Inventory::Inventory(const Shader &shader)
    : shader_(shader), types_(shader.context()), constants_(shader.context()),
      rows_(shader.context(), shader.type_table().size()),
      numbers_(shader.context(), shader.value_bound()), visits_(shader.context()) {
  for (const Variable &variable : shader.variables()) {
    add(shader.type(variable.value));
    add(variable.initializer);
  }
  for (const Value v : shader.walk()) {
    add(shader.type(v));
    for (const Value operand : shader.operands(v))
      add(operand);
  }
  for (const Variable &variable : shader.variables())
    numbers_[variable.value.id] = ++value_count_;
  for (const Value v : shader.walk())
    numbers_[v.id] = ++value_count_;
}

Type Inventory::renumbered(Type type) const {
  return names_row(type) && type.payload() < rows_.size()
             ? with_row(type, rows_[type.payload()] - 1)
             : type;
}

// Limits::type_depth bounds the recursion.
void Inventory::add(Type type) {
  if (!names_row(type) || type.payload() >= rows_.size() || rows_[type.payload()] != 0)
    return;
  const TypeInfo &info = shader_.info(type);
  if (info.kind == Kind::struct_) {
    for (const Member &member : shader_.members(type))
      add(member.type);
  } else {
    add(info.element);
  }
  types_.push_back(Type::make(info.kind, type.payload()));
  rows_[type.payload()] = types_.size();
}

void Inventory::add(Value operand) {
  const auto visit = [&](Value v) {
    if (is_literal(shader_.op(v)) && numbers_[v.id] == 0)
      visits_.push_back({v, 0});
  };
  visit(operand);
  while (!visits_.empty()) {
    const Value constant = visits_.back().constant;
    const uint32_t part = visits_.back().next_part++;
    if (part < shader_.operands(constant).size()) {
      visit(shader_.operand(constant, part));
      continue;
    }
    visits_.pop_back();
    add(shader_.type(constant));
    constants_.push_back(constant);
    numbers_[constant.id] = ++value_count_;
  }
}

} // namespace weft
