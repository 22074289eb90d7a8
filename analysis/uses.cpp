// Use lists and dense numbering.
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

} // namespace weft
