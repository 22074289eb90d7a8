// Rebuilds a shader's arrays with only the values that it uses, in the inventory's order.
#include "ir/binary/inventory.h"
#include "ir/internals.h"

#include <weft/edit.h>

namespace weft {

namespace {

class Compactor {
public:
  explicit Compactor(Shader &shader)
      : shader_(shader), inventory_(shader), instructions_(shader.context(), 1),
        operands_(shader.context()), names_(shader.context()), lines_(shader.context()) {}

  void run() {
    for (const Value constant : inventory_.constants())
      copy(constant);
    for (const Variable &variable : shader_.variables())
      copy(variable.value);
    for (const Value v : shader_.walk())
      copy_code(v);
    instructions_[0].previous = renumbered(shader_.last());
    instructions_[0].next = renumbered(shader_.first());

    for (const Variable &old : shader_.variables()) {
      Variable &variable = shader_.variable(old.value);
      variable.value = renumbered(variable.value);
      variable.initializer = renumbered(variable.initializer);
    }
    ShaderInternals::instructions(shader_) = std::move(instructions_);
    ShaderInternals::operands(shader_) = std::move(operands_);
    ShaderInternals::names(shader_) = std::move(names_);
    ShaderInternals::lines(shader_) = std::move(lines_);
    ShaderInternals::forget_op_counts(shader_);
    ShaderInternals::forget_constants(shader_);
  }

private:
  Value renumbered(Value v) const { return {inventory_.number(v)}; }

  // The link of a global is an index into one of the shader's tables, and stays as it is.
  Instruction &copy(Value v) {
    Instruction instruction = shader_[v];
    instruction.first_operand = operands_.size();
    for (const Value operand : shader_.operands(v))
      operands_.push_back(renumbered(operand));
    instructions_.push_back(instruction);
    return instructions_.back();
  }

  void copy_code(Value v) {
    Instruction &instruction = copy(v);
    instruction.link = renumbered(instruction.link);
    instruction.previous = renumbered(instruction.previous);
    instruction.next = renumbered(instruction.next);
    if (const Name name = shader_.name(v)) {
      names_.resize_zeroed(instructions_.size());
      names_.back() = name;
    }
    if (const SourceLine line = shader_.line(v); line.line != 0) {
      lines_.resize_zeroed(instructions_.size());
      lines_.back() = line;
    }
  }

  Shader &shader_;
  const Inventory inventory_;
  Vec<Instruction> instructions_;
  Vec<Value> operands_;
  Vec<Name> names_;
  Vec<SourceLine> lines_;
};

} // namespace

void compact(Shader &shader) { Compactor(shader).run(); }

} // namespace weft
