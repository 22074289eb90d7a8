// What a target's back end takes: its ops, memory accesses, inputs, outputs and subgroups.
//
// The passes of DriverOptions::back_end() follow from this description, and so does the closed list
// of ops that they leave. docs/reference/back-ends.md shows how to describe a GPU.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

#include <initializer_list>

namespace weft {

// The types that an op works on. `bool_` counts only where lanes exchange a value, and `fp8` is
// both 8-bit float formats.
WEFT_NAMED_ENUM(Width, bool_, _8, _16, _32, _64, bf16, fp8);

// Of a scalar or a vector.
constexpr Width width_of(Type plain) {
  if (plain.is_bool())
    return Width::bool_;
  if (plain.is_float() && !plain.is(Kind::float_))
    return plain.is(Kind::bfloat) ? Width::bf16 : Width::fp8;
  return static_cast<Width>(std::countr_zero(plain.width()) - 2);
}

// Whether a description says if the back end has this op. These are the ops that a pass can take
// away: arithmetic, derivatives, subgroup operations, the ends of a fragment and hints. Whether any
// other op can remain follows from the target's limits.
constexpr bool is_listable(Op op) {
  switch (op) {
  case Op::select:
  case Op::bitcast:
  case Op::kill:
  case Op::terminate:
  case Op::kill_if:
  case Op::terminate_if:
  case Op::demote_if:
  case Op::is_helper:
  case Op::expect:
  case Op::assume:
  case Op::prefetch:
    return true;
  case Op::fdot: // scalarize() takes it apart
    return false;
  default:
    return is_componentwise(op) || is_derivative(op) || is_subgroup_op(op) ||
           is_in(op, OpFamily::geometry, OpFamily::pack, OpFamily::unpack, OpFamily::dot);
  }
}

// The widths at which a back end has each listable op.
class WEFT_API NativeOps {
public:
  Set<Width> operator[](Op op) const {
    return Set<Width>(is_driver_op(op) ? 0 : widths_[static_cast<size_t>(op)]);
  }
  bool has(Op op) const { return !(*this)[op].empty(); }
  bool has(Op op, Type type) const { return (*this)[op].has(width_of(type)); }
  // Whether it has the op of `v` at the width of each number that `v` takes or gives.
  bool has(const Shader &shader, Value v) const {
    return covers(shader, shader.op(v)) || has_widths_of(shader, v);
  }
  // True only if that holds for every instruction of the shader with this op.
  bool covers(const Shader &shader, Op op) const {
    const Set<Width> listed = (*this)[op];
    return listed == every<Width> ||
           (listed.has(Width::_32) && !shader.may_have_width(8 | 16 | 64) &&
            traits_of(op).has(Trait::alu) && op != Op::expect);
  }

  // No widths take the ops off the list.
  constexpr void set(std::initializer_list<Op> ops, Set<Width> widths = every<Width>) {
    for (const Op op : ops)
      widths_[static_cast<size_t>(op)] = static_cast<uint8_t>(widths.bits);
  }
  bool operator==(const NativeOps &) const = default;

private:
  bool has_widths_of(const Shader &shader, Value v) const;

  std::array<uint8_t, static_cast<size_t>(Op::first_driver_op)> widths_ = {};
};

// Every listable op but GLSL's compound functions, `frcp`, `fsat` and the conditional discards, at
// every width.
WEFT_API extern const NativeOps generic_ops;

// What a back end may lack that no pass can stand in for. A shader that needs it is refused.
// `types_16` and `types_64` are values of those widths where they cannot be taken apart: in inputs,
// outputs, atomics and texels. `types_16` takes in 8 bits.
WEFT_NAMED_ENUM(BackEndLimit, compute_ids, geometry, mesh, ray_tracing, hit_objects,
                cooperative_matrices, subgroups, doubles, types_16, types_64, physical_addresses,
                descriptor_heaps, tile_images, fragment_masks, interlock, clocks, debugging,
                image_processing, tensors, work_graphs, push_constant_banks);

// One load or store of a buffer, or of shared, scratch or constant memory. Sizes are in bytes.
struct MemoryAccesses {
  uint32_t smallest = 1; // 1, or 4 where memory is reached only in words
  uint32_t largest = UINT32_MAX;
  uint32_t boundary = 0;          // no access crosses a multiple of this; 0 for none
  bool aligned_to_size = false;   // the size is a power of two, and the address a multiple of it
  bool narrow_vectors = true;     // 8- and 16-bit numbers can be moved several at a time
  uint32_t uniform_alignment = 4; // of a buffer's start
  uint32_t storage_alignment = 4;
  bool address_pairs = false; // a physical address is two words, and else one 64-bit number
  // A load of the first `readable_bytes` of a slot never faults, even if the buffer is smaller or
  // null. A checked load then needs no branch.
  bool readable_start = false;
  static constexpr uint32_t readable_bytes = 16;

  // Memory that is not a buffer starts at a multiple of 16.
  uint32_t start_alignment(Storage storage) const {
    return storage == Storage::uniform   ? uniform_alignment
           : storage == Storage::storage ? storage_alignment
                                         : 16;
  }
  bool operator==(const MemoryAccesses &) const = default;
};

// The system values that can be built from others. `subgroup_masks` is all five.
WEFT_NAMED_ENUM(SystemValue, local_invocation_id, local_invocation_index, global_invocation_id,
                helper_invocation, tess_coord_z, subgroup_masks);
// The system values that hardware may count from 0, whatever base the draw or dispatch has.
WEFT_NAMED_ENUM(Counter, workgroup_id, vertex_index, instance_index);

struct InterfaceAccesses {
  Set<Stage> indexed_inputs = every<Stage>; // the stages whose inputs take a dynamic index
  // Outputs are never read, and are written at the end or at each emitted vertex. That leaves out
  // the tessellation control and mesh stages, whose invocations share their outputs.
  bool write_once = false;
  bool scalars = false; // an access moves one component
  Set<SystemValue> system_values = every<SystemValue>;
  Set<Counter> from_zero = {};

  bool operator==(const InterfaceAccesses &) const = default;
};

struct Subgroups {
  uint32_t size = 0;         // 0 if it is known only at run time
  uint32_t ballot_words = 4; // 1, 2 or 4, and enough for the size

  bool operator==(const Subgroups &) const = default;
};

// The default describes `generic`, which takes whatever SPIR-V's own instructions do.
struct BackEnd {
  NativeOps ops = generic_ops;
  Set<BackEndLimit> lacks = {};
  bool contracts = false; // it wants a product and a sum made into `fma`
  bool masks = false;     // booleans are 32-bit masks
  bool params = true;     // without them, the shader leaves SSA
  MemoryAccesses memory = {.readable_start = true};
  InterfaceAccesses io = {};
  Subgroups subgroups = {};
  uint32_t unroll = 16; // the most trips of a loop that is unrolled only because it is small

  bool operator==(const BackEnd &) const = default;
};

} // namespace weft
