// Turns a dynamic index into an input into loads of all that it may reach, and selects.
//
//   x = load_input i location=2 locations=2    ->    a = load_input 0 location=2
//                                                    b = load_input 0 location=3
//                                                    x = i == 1 ? b : a
//
// The index of a vertex stays.
#include "lower/formula.h"
#include "lower/io/offsets.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/passes.h>

namespace weft {

namespace {

bool is_indexed_input(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (family_of(op) != OpFamily::io || op_info(op).memory != OpMemory::input)
    return false;
  return !shader.constant_bits(shader.operand(v, 0));
}

Value select_among_places(Builder &b, const Offsets &offsets, Value v) {
  Shader &shader = b.shader();
  const Formula f(b);
  Value result;
  for (const FixedPlace &place : offsets.places(v)) {
    const Value load = b.copy(v);
    shader.set_attrs(load, place.attrs);
    shader.set_operand(load, 0, b.u32(place.offset));
    result =
        result ? b.select(f(Op::ieq, {shader.operand(v, 0), place.chosen_by}), load, result) : load;
  }
  return result ? result : shader.undef(shader.type(v));
}

} // namespace

Result<bool> pass::lower_indexed_inputs(Shader &shader, const PipelineOptions &options) {
  if (back_end_of(options).io.indexed_inputs.has(shader.stage()))
    return false;
  return with_error_location(shader, [&](Value &at) {
    Builder b(shader);
    std::optional<Offsets> offsets;
    for (const Value v : shader.walk()) {
      if (!is_indexed_input(shader, v))
        continue;
      at = v;
      b.before(v);
      if (!offsets)
        offsets.emplace(shader, Storage::input);
      shader.replace(v, select_among_places(b, *offsets, v));
    }
    return offsets.has_value();
  });
}

} // namespace weft
