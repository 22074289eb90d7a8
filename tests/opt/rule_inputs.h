// Values for the inputs of a rule's example, which is a vertex shader.
#pragma once

#include <weft/eval.h>
#include <weft/numbers.h>

#include <cmath>
#include <random>
#include <vector>

namespace weft::test {

using Random = std::mt19937_64;
using Bits = std::vector<uint64_t>;

inline int fraction_bits(Type type) {
  return type.width() == 16 ? 10 : type.width() == 32 ? 23 : 52;
}

inline Bits edge_values(Type type) {
  if (type.is_bool())
    return {0, 1};
  const uint64_t sign = uint64_t{1} << (type.width() - 1);
  if (type.is_integer()) {
    const uint64_t ones = width_mask(type.width());
    return {0, 1, 2, 3, 7, 8, 31, 32, 127, sign / 2, sign - 1, sign, sign + 1, ones - 1, ones};
  }
  const uint64_t least_normal = uint64_t{1} << fraction_bits(type);
  const uint64_t infinity = float_bits(type, INFINITY);
  Bits edges = {float_bits(type, NAN)};
  for (const uint64_t magnitude :
       {uint64_t{0}, uint64_t{1}, least_normal, float_bits(type, 0.5), float_bits(type, 1) - 1,
        float_bits(type, 1), float_bits(type, 2.5), infinity - 1, infinity})
    edges.insert(edges.end(), {magnitude, magnitude | sign});
  return edges;
}

// Equal shares of edge values, small numbers, moderate numbers and any bits.
inline uint64_t draw(Random &random, Type type) {
  const uint64_t bits = random();
  const double unit = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
  switch (random() % 4) {
  case 0: {
    const Bits edges = edge_values(type);
    return edges[bits % edges.size()];
  }
  case 1:
    return type.is_float() ? float_bits(type, unit) : bits % 17 & width_mask(type.width());
  case 2:
    return type.is_float() ? float_bits(type, unit * 20)
                           : (bits % 601 - 300) & width_mask(type.width());
  default:
    return bits & width_mask(type.width());
  }
}

struct Input {
  Value variable;
  Type type;
  uint32_t location;
};

inline std::vector<Input> inputs_of(const Shader &shader) {
  std::vector<Input> inputs;
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    if (pointer.storage() == Storage::input)
      inputs.push_back({variable.value, shader.pointee(pointer),
                        variable.decorations.get(Decoration::location)});
  }
  return inputs;
}

// For each invocation and each input, the bits of its components.
using Samples = std::vector<std::vector<Bits>>;

inline eval::Inputs as_run_inputs(const std::vector<Input> &inputs, const Samples &samples) {
  eval::Inputs run;
  run.size[0] = static_cast<uint32_t>(samples.size());
  for (const std::vector<Bits> &sample : samples) {
    eval::IoValues &values = run.invocations.emplace_back();
    for (size_t i = 0; i < inputs.size(); ++i) {
      eval::IoSlot slot{.location = inputs[i].location};
      for (const uint64_t bits : sample[i]) {
        values[slot] = {inputs[i].type.component(), bits};
        slot = slot.after(inputs[i].type.component());
      }
    }
  }
  return run;
}

} // namespace weft::test
