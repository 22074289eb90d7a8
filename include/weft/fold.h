// Computes an instruction whose operands are all constants.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

namespace weft {

// What to do where the specification leaves the result undefined, as for a division by zero.
enum class WhenUndefined : uint8_t { keep_instruction, any_value };

// The constant that the ALU instruction `v` gives, or none where it cannot be computed now.
// An undef operand counts as zero. The result follows the shader's float controls.
WEFT_API Value fold_constants(Shader &shader, Value v, WhenUndefined when_undefined);

// Folds for a pass, which must change no result. It keeps an instruction whose result is undefined.
// It also keeps float arithmetic in a shader that rounds to zero or flushes denormals, because
// folding applies those controls to a result but not to the steps of a function.
class WEFT_API Folder {
public:
  explicit Folder(Shader &shader)
      : shader_(shader),
        folds_floats_(!shader.has(Mode::rounding_rtz) && !shader.has(Mode::denorm_flush_to_zero)) {}

  // False if an instruction with these operands cannot fold. It looks at the two ends only, which
  // rules out nearly every instruction in one test.
  bool may_fold(std::span<const Value> operands) const {
    const auto is_known = [&](Value v) { return is_constant_or_undef(shader_.op(v)) ? 1 : 0; };
    return !operands.empty() && is_known(operands.front()) + is_known(operands.back()) == 2;
  }

  // The constant that the instruction `v` gives, or none.
  Value fold(Value v) const {
    for (const Value operand : shader_.operands(v)) {
      if (!is_constant_or_undef(shader_.op(operand)))
        return {};
    }
    return fold_constant_operands(v);
  }

  // Folds while building: `folder.folded(b.alu(Op::iadd, {x, y}))`. Returns `v`, which nothing uses
  // yet, or removes it and returns its constant. `v` may be a constant already.
  Value folded(Value v) const {
    const Value constant = shader_.is(v, Trait::alu) ? fold(v) : Value{};
    if (constant)
      shader_.remove(v);
    return constant ? constant : v;
  }

private:
  Value fold_constant_operands(Value v) const;

  Shader &shader_;
  bool folds_floats_;
};

} // namespace weft
