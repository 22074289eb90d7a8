// The handlers for the instructions that have memory semantics.
#include "spirv/read/atomics.h"

#include "spirv/mappings.h"

#include <algorithm>

namespace weft::spirv {

Set<Semantics> AtomicReader::semantics(uint32_t id) {
  const uint32_t mask = ids_.constant32(id);
  Set<Semantics> semantics;
  for (const auto &row : semantics_bits) {
    if ((mask >> row.theirs & 1) != 0)
      semantics |= row.ours;
  }
  if ((mask & (spv::MemorySemanticsAcquireReleaseMask |
               spv::MemorySemanticsSequentiallyConsistentMask)) != 0)
    semantics |= {Semantics::acquire, Semantics::release};
  if ((mask & spv::MemorySemanticsAtomicCounterMemoryMask) != 0 && shader_.has(Mode::opengl))
    semantics |= Semantics::buffer;
  return semantics;
}

void AtomicReader::read_barrier() {
  const std::optional<BarrierPhase> phase = to_ir(barrier_phases, inst_.opcode);
  const uint32_t first = phase ? 1 : 0;
  Scope execution = phase ? ids_.scope(inst_.word(0)) : Scope::none;
  Scope memory = ids_.scope(inst_.word(first));
  Set<Semantics> ordering = semantics(inst_.word(first + 1));
  // Old compilers wrote GLSL's barrier() with a scope that no barrier can wait for.
  if (execution > Scope::workgroup && execution != Scope::shader_call) {
    execution = Scope::workgroup;
    if (ordering.empty() && shader_.stage() != Stage::tess_control) {
      memory = Scope::workgroup;
      ordering = {Semantics::acquire, Semantics::release, Semantics::workgroup};
    }
  }
  // In this stage a control barrier also orders the patch's outputs, whatever its operands say.
  if (inst_.opcode == spv::OpControlBarrier && shader_.stage() == Stage::tess_control) {
    memory = std::max(memory, Scope::workgroup);
    ordering |= {Semantics::acquire, Semantics::release, Semantics::output};
  }
  emitter_.emit(Op::barrier, types::none, {},
                attr::execution(execution) | attr::scope(memory) | attr::semantics(ordering) |
                    attr::phase(phase.value_or(BarrierPhase::whole)));
}

void AtomicReader::read_atomic() {
  const Atomic atomic = to_ir(atomics, inst_.opcode).value_or(Atomic::load);
  Attrs attrs = attr::atomic(atomic) | attr::scope(ids_.scope(inst_.word(1))) |
                attr::semantics(semantics(inst_.word(2)));
  if (atomic == Atomic::compare_exchange)
    attrs |= attr::unequal_semantics(semantics(inst_.word(3)));
  const Type type = atomic == Atomic::store ? types::none : values_.result_type();
  Vec<Value> &given = values_.gather(inst_.words_from(atomic == Atomic::compare_exchange ? 4 : 3));
  if (inst_.opcode == spv::OpAtomicIIncrement || inst_.opcode == spv::OpAtomicIDecrement)
    given.push_back(builder_.integer(type.is_integer() ? type : types::u32, 1));

  Value operands[3] = {};
  const uint32_t count = given.size();
  for (uint32_t i = 0; i < count; ++i)
    operands[i + 1] = given[i];
  Value v;
  if (const Id &target = ids_[inst_.word(0)]; target.kind == IdKind::texel_pointer) {
    v = images_.emit_image_atomic(target, type, std::span(operands + 1, count), attrs);
  } else {
    operands[0] = values_.pointer(inst_.word(0), count == 0 ? type : shader_.type(operands[1]));
    const Type memory = shader_.pointee(shader_.type(operands[0]));
    for (Value &data : std::span(operands + 1, count))
      data = values_.coerce(data, memory, "an operand");
    v = emitter_.emit(Op::atomic, type ? memory : type, std::span(operands, count + 1), attrs);
  }
  if (atomic != Atomic::store)
    values_.define_declared(v);
}

} // namespace weft::spirv
