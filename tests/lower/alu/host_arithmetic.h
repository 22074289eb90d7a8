// Each scalar op in the host's own arithmetic, written from the specifications of SPIR-V and GLSL.
// It shares no code with the folder or the interpreter.
#pragma once

#include <weft/shader.h>

#include <optional>

namespace weft::test {

struct Number {
  Type type; // a scalar
  uint64_t bits;
};

struct HostOp {
  Op op;
  Type type;              // of the result's components
  uint32_t component = 0; // of the result
  Rounding rounding = Rounding::rte;
  bool saturates = false;
};

inline uint64_t all_ones(uint32_t width) { return UINT64_MAX >> (64 - width); }

// `in` is the components of all the operands. None where the result is undefined. Throws for an op
// that it does not know.
std::optional<uint64_t> host_result(const HostOp &op, std::span<const Number> in);

// Every float and every 64-bit integer is exact in a long double.
long double real_of(Number number);
uint64_t encode(Type type, long double real, Rounding rounding = Rounding::rte,
                bool saturates = false);
long double least_normal(Type type);

} // namespace weft::test
