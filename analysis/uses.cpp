// Use lists, dense numbering, and the components that are read.
#include <weft/analysis.h>

namespace weft {

// A counting sort. Each start is first the end of its list, and the walk back moves it into place.
UseLists::UseLists(const Shader &shader) : starts_(shader.context()), users_(shader.context()) {
  starts_.resize_zeroed(size_t{shader.value_bound()} + 1);
  for (const Value v : shader.walk()) {
    for (const Value operand : shader.operands(v))
      ++starts_[operand.id];
  }
  uint32_t total = 0;
  for (uint32_t &start : starts_)
    start = total += start;
  users_.extend(total);
  for (Value v = shader.last(); v; v = shader.previous(v)) {
    for (uint32_t i = shader.operands(v).size(); i-- > 0;)
      users_[--starts_[shader.operand(v, i).id]] = {v, i};
  }
}

Numbering::Numbering(const Shader &shader) : numbers_(shader) {
  for (const Value v : shader.walk()) {
    if (shader.type(v) && shader.op(v) != Op::function)
      numbers_[v] = ++size_;
  }
}

// Uses follow definitions, so a backward walk knows what is read of a shuffle when it gets there.
ComponentUses::ComponentUses(const Shader &shader) : masks_(shader) {
  constexpr uint32_t most_components = 32;
  const auto count = [&](Value v) {
    return shader.type(v).is_plain() ? shader.type(v).components() : most_components + 1;
  };
  for (Value v = shader.last(); v; v = shader.previous(v)) {
    const Op op = shader.op(v);
    const Operands operands = shader.operands(v);
    if (op == Op::extract && count(operands[0]) <= most_components) {
      masks_[operands[0]] |= masks_[v] != 0 ? 1U << shader.get(v, attr::index) : 0;
    } else if (op == Op::shuffle && count(operands[0]) <= most_components &&
               count(operands[operands.size() - 1]) <= most_components) {
      for (uint32_t i = 0; i < count(v); ++i) {
        const uint32_t chosen = shader.get(v, attr::lanes)[i];
        const uint32_t side = chosen < count(operands[0]) ? 0 : 1;
        masks_[operands[side]] |= (masks_[v] >> i & 1) << (chosen - side * count(operands[0]));
      }
    } else {
      for (const Value operand : operands)
        masks_[operand] = ~0U >> (most_components - std::min(count(operand), most_components));
    }
  }
}

} // namespace weft
