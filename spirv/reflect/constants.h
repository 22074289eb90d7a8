// Evaluates constants as far as array lengths and workgroup sizes need: integers, booleans, and
// composites of them.
#pragma once

#include "spirv/reflect/module_scan.h"

namespace weft::spirv::reflection {

class ConstantTable {
public:
  ConstantTable(ModuleScan &scan, const ReflectOptions &options);

  // Takes any declaration, once the types before it are complete. A specialization constant is also
  // added to the result.
  void add(const RawInstruction &inst);

  // It has no value if the id is not that of a known integer, or if the integer is negative.
  ReflectedValue value(uint32_t id) const;
  // From the constant that is decorated as the built-in WorkgroupSize, if there is one.
  std::optional<std::array<ReflectedValue, 3>> workgroup_size() const;

private:
  // A scalar, or a composite whose last part stands for all later ones. A node without parts is
  // each of its own parts, which covers null and undefined composites. Node 0 is unknown.
  struct Node {
    ReflectedValue scalar = {};
    uint32_t first_part = 0;
    uint32_t part_count = 0;
  };
  struct Constant {
    uint32_t node;
    const ReflectedType *type;
  };

  uint32_t add_node(const Node &node);
  template <class Part> uint32_t add_composite(uint64_t count, Part part_at);
  uint32_t node_of(uint32_t id) const { return constants_.get(id).node; }
  uint32_t part(uint32_t node, uint32_t index) const;
  ReflectedValue unsigned_value(uint32_t node, Type scalar) const;

  uint32_t add_literal(const RawInstruction &inst, const ReflectedType &type);
  uint32_t add_operation(const RawInstruction &inst, const ReflectedType &type);
  uint32_t add_insertion(const RawInstruction &inst);
  uint32_t add_arithmetic(const RawInstruction &inst, Type type, uint32_t component);

  ModuleScan &scan_;
  HashMap<uint32_t, const Specialization *> specializations_;
  HashMap<uint32_t, Constant> constants_;
  Vec<Node> nodes_;
  Vec<uint32_t> parts_;
  std::optional<Constant> workgroup_size_;
};

} // namespace weft::spirv::reflection
