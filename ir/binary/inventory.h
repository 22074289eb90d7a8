// What a shader really uses, numbered in an order that does not depend on how it was built.
#pragma once

#include <weft/shader.h>

namespace weft {

// Types and constants are listed as they are first used, each after its parts. Values are numbered
// from 1: the constants, then the variables, then the instructions in program order.
class Inventory {
public:
  explicit Inventory(const Shader &shader);

  // The rows of the type table, as handles without a storage.
  std::span<const Type> types() const { return types_; }
  // With undefs and strings.
  std::span<const Value> constants() const { return constants_; }
  uint32_t number(Value v) const { return v.id < numbers_.size() ? numbers_[v.id] : 0; }
  uint32_t value_count() const { return value_count_; }
  // The handle that `type` would have if the table held just types().
  Type renumbered(Type type) const;

private:
  void add(Type type);
  void add(Value operand);

  const Shader &shader_;
  Vec<Type> types_;
  Vec<Value> constants_;
  Vec<uint32_t> rows_; // place in types_, plus one
  Vec<uint32_t> numbers_;
  struct Visit {
    Value constant;
    uint32_t next_part;
  };
  Vec<Visit> visits_;
  uint32_t value_count_ = 0;
};

// Whether the handle, or what it points at, is a row of the type table.
constexpr bool names_row(Type type) {
  constexpr Set<Kind> in_table(Kind::array, Kind::struct_, Kind::cooperative_matrix, Kind::pointer,
                               Kind::tensor);
  return in_table.has(static_cast<Kind>(type.bits & Type::kind_mask));
}

constexpr Type with_row(Type type, uint32_t row) {
  return {(type.bits & (Type::kind_mask | Type::storage_mask)) | row << Type::payload_shift};
}

} // namespace weft
