// Reads constants. Specialization constants take their values here and their operations are folded,
// so the IR has only ordinary constants.
//
// The exception is a constant that depends on a cooperative matrix, since only the back end knows
// how such a matrix is spread over the invocations. It is deferred: its instructions are emitted
// again at each use.
#pragma once

#include "spirv/read/composites.h"
#include "spirv/read/decorations.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

#include <weft/spirv.h>

namespace weft::spirv {

class ConstantReader {
public:
  ConstantReader(Shader &shader, const ReadOptions &options, const Instruction &inst, IdTable &ids,
                 const DecorationTable &decorations, Emitter &emitter, ValueTable &values,
                 CompositeReader &composites)
      : shader_(shader), options_(options), inst_(inst), ids_(ids), decorations_(decorations),
        emitter_(emitter), values_(values), composites_(composites) {}

  void read_undef();
  void read_null();
  void read_boolean();
  void read_number();
  void read_composite();
  void read_data();
  void read_size_of();
  void read_string();

  // OpSpecConstantOp, once it is unwrapped, is read by the handler of the instruction that it
  // names. check_operation() comes first. Unless defer_operation() then defines the result as
  // deferred, the handler runs, and fold_operation() turns what it emitted into a constant.
  void check_operation() const;
  bool defer_operation();
  void fold_operation();

  Value emit_deferred_composite(const Id &constant);

  // From now on, each specialization constant that is read is added to `list`.
  void list_into(Vec<SpecializationConstant> &list) { list_ = &list; }
  // The constant decorated WorkgroupSize, if there is one.
  Value workgroup_size() const { return workgroup_size_; }
  // How many constants kept their default, because the options give no value.
  uint32_t frozen_defaults() const { return frozen_defaults_; }

private:
  Type constant_type();
  void define_constant(Value v);
  void define_deferred(uint32_t depth);
  const Specialization *find_specialization(Type type);
  uint64_t specialized(Type type, uint64_t bits);

  Shader &shader_;
  const ReadOptions &options_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  Emitter &emitter_;
  ValueTable &values_;
  CompositeReader &composites_;

  Vec<SpecializationConstant> *list_ = nullptr;
  Value workgroup_size_;
  uint32_t frozen_defaults_ = 0;
};

} // namespace weft::spirv
