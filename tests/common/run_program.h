// Runs a generated program in the interpreter, in any form.
#pragma once

#include "tests/common/buffers.h"
#include "tests/common/support.h"
#include "tests/generators/program.h"

#include <weft/eval.h>

namespace weft::test {

// The passes see two bindings, and the run one. The interpreter finds a lowered descriptor by its
// variable.
inline generators::Outcome run_program(const Shader &compiled, const generators::Words &inputs) {
  using namespace generators;
  Shader shader = compiled.clone();
  for (const Variable &variable : shader.variables()) {
    if (variable.decorations.get(Decoration::binding) > first_aliasing_binding)
      shader.variable(variable.value).decorations.set(Decoration::binding, first_aliasing_binding);
  }
  Outcome outcome = {inputs, Words(inputs.size() * words_per_lane)};
  outcome.results.push_back(0);
  const eval::Binding aliasing = {0, first_aliasing_binding};
  const eval::Outputs outputs = must(
      eval::run(shader, {.descriptors = {{eval::Binding{}, {.buffer = buffer_of(outcome.results)}},
                                         {aliasing, {.buffer = buffer_of(outcome.memory)}}}}));
  for (const eval::Report &report : outputs.reports)
    ADD_FAILURE() << report.message;
  for (const auto &[binding, descriptor] : outputs.descriptors) {
    Words &words = binding == aliasing ? outcome.memory : outcome.results;
    std::memcpy(words.data(), descriptor.buffer->data(), descriptor.buffer->size());
  }
  return outcome;
}

} // namespace weft::test
