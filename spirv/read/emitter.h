// Makes the IR for the current SPIR-V instruction: it adds the attributes that the result's
// decorations ask for, and checks the types. The check is the verifier's own, so the finished
// shader needs no separate verification.
#pragma once

#include "ir/verify/typing.h"
#include "spirv/read/decorations.h"
#include "spirv/read/instruction_stream.h"

#include <weft/builder.h>

namespace weft::spirv {

class Emitter {
public:
  Emitter(Shader &shader, const Instruction &inst, const DecorationTable &decorations)
      : builder_(shader), inst_(inst), decorations_(decorations) {}

  // Holds the insertion point and the source line. What it makes is neither decorated nor checked.
  Builder &builder() { return builder_; }

  Value emit(Op op, Type type, ValueList operands = {}, Attrs attrs = {}) {
    return check(emit_unchecked(op, type, operands, attrs));
  }
  // For a caller that has checked the types itself.
  Value emit_unchecked(Op op, Type type, ValueList operands, Attrs attrs = {}) {
    return builder_.emit(op, type, operands, attrs | result_attributes(op));
  }

  // The two steps that emit() adds to the builder.
  Attrs result_attributes(Op op) const {
    if (inst_.result->decorations == 0) [[likely]]
      return {};
    return decorations_.attributes(*inst_.result, op);
  }
  Value check(Value v) const {
    check_types(builder_.shader(), v);
    return v;
  }

  // Gives `pointer` itself where it already has this type.
  Value cast_pointer(Value pointer, Type pointee, Storage storage) {
    Shader &shader = builder_.shader();
    const Type wanted = shader.pointer_to(pointee, storage);
    if (shader.type(pointer) == wanted)
      return pointer;
    return check(builder_.emit(Op::deref_cast, wanted, {pointer}));
  }

private:
  Builder builder_;
  const Instruction &inst_;
  const DecorationTable &decorations_;
};

} // namespace weft::spirv
