// Checks the divergence analysis of both shaders: a value that it calls uniform must be the same in
// all the lanes that compute it together.
#include "eval/verify/annotations/annotations.h"

#include "support/fail.h"

#include <weft/analysis.h>

namespace weft::eval {

namespace {

class DivergenceCheck final : public AnnotationCheck {
public:
  DivergenceCheck(const Shader &first, const Shader &second)
      : analyses_{Divergence(first), Divergence(second)} {}

  void on_instruction(Machine &m, Value v) override {
    const Type type = m.shader.type(v);
    if (!type.is_plain() || analyses_[side].is_divergent(v) || found_[side])
      return;
    for (uint32_t c = 0; c < type.components(); ++c) {
      const Lane *model = nullptr;
      for (const uint32_t index : m.subgroup->active) {
        const Lane &lane = m.subgroup->lanes[index];
        const BoundedValue value = m.value(lane, v)[c];
        if (!value.defined())
          continue;
        if (model == nullptr)
          model = &lane;
        const BoundedValue expected = m.value(*model, v)[c];
        if (value.bits == expected.bits)
          continue;
        found_[side] = {
            join({"the divergence analysis calls it uniform, but it is ",
                  expected.scalar(type.component()).text(), " in lane ", model->index, " and ",
                  value.scalar(type.component()).text(), " in lane ", lane.index}),
            v, side, true};
        return;
      }
    }
  }

  Needs needs() const override { return Needs::nothing; }
  std::optional<Weakening> compare() override {
    return found_[first_side] ? found_[first_side] : found_[second_side];
  }

private:
  void clear() override { found_[side].reset(); }

  const Divergence analyses_[2];
  std::optional<Weakening> found_[2];
};

} // namespace

CheckPointer make_divergence_check(const Shader &first, const Shader &second) {
  return std::make_unique<DivergenceCheck>(first, second);
}

} // namespace weft::eval
