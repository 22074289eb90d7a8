// Copies ranges of code through a map of values.
#include <weft/edit.h>

namespace weft {

Cloner::Cloner(Shader &shader)
    : shader_(shader), counterparts_(shader), operands_(shader.context()),
      structure_(shader.context()) {}

void Cloner::map_params(Value opener, Operands arguments) {
  Value param = opener;
  for (const Value argument : arguments) {
    param = shader_.next(param);
    map(param, argument);
  }
}

Value Cloner::counterpart(Value original) const {
  const Value mapped = counterparts_[original];
  return mapped ? shader_.resolve(mapped) : original;
}

Value Cloner::clone(Value original) {
  operands_.clear();
  for (const Value operand : shader_.operands(original))
    operands_.push_back(counterpart(operand));
  const Value copy = shader_.create(shader_.op(original), shader_.type(original), operands_,
                                    shader_.attrs(original));
  if (const Name name = shader_.name(original))
    shader_.set_name(copy, name);
  if (const SourceLine line = shader_.line(original); line.line != 0)
    shader_.set_line(copy, line);
  map(original, copy);
  return copy;
}

// The position may be `stop` itself, so the walk ends at the last original instruction.
void Cloner::clone_range(Value first, Value stop, Value position) {
  if (first == stop)
    return;
  structure_.clear();
  const Value last = shader_.previous(stop);
  for (Value original = first;; original = shader_.next(original)) {
    shader_.insert_before(position, clone(original));
    if (shader_[original].link)
      structure_.push_back(original);
    if (original == last)
      break;
  }
  // A construct is linked to labels that come after it, so it is linked once they exist.
  for (const Value original : structure_)
    shader_.set_next_label(counterpart(original), counterpart(shader_[original].link));
}

} // namespace weft
