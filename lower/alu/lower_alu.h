// The parts of lower_alu(). Each function that takes an instruction builds before it, and returns
// what replaces it, or none where it does not apply.
#pragma once

#include <weft/back_end.h>
#include <weft/builder.h>
#include <weft/rule_table.h>

namespace weft::alu_lowering {

inline bool is_narrow(Type type) { return type.is_plain() && !type.is_bool() && type.width() < 32; }

// Options under which the rules' `is_native` asks `ops`, which has to outlive them.
inline pattern::RewriteOptions options_for(NativeOps &ops) {
  return {.user = &ops, .is_native = [](void *list, Op op, Type type) {
            return static_cast<const NativeOps *>(list)->has(op, type);
          }};
}

// The rules of these tables apply to scalars, and do not ask whether the target has their root.
const pattern::RuleTable &pair_rules();    // 64-bit integers as two words
const pattern::RuleTable &integer_rules(); // integer ops from simpler ones
const pattern::RuleTable &float_rules();   // float ops from simpler ones
// The ops on 8 and 16 bits that would give another result if they were only widened.
const pattern::RuleTable &narrow_integer_rules();
const pattern::RuleTable &narrow_float_rules();

// widen.cpp
// Shift counts, bit fields, exponents and the results of counting bits get 32 bits.
Value resize_counts(Builder &b, Value v);
// An op on 8- or 16-bit numbers becomes the same op on 32 bits.
Value widen(Builder &b, Value v);
// u2u and s2s, to or from 8 or 16 bits. It also looks for an extension of what was just truncated,
// which goes even if the target has it.
Value lower_narrow_conversion(Builder &b, Value v, bool is_native);
// A bitcast between a scalar and a vector of 8- or 16-bit numbers.
Value lower_packing_bitcast(Builder &b, Value v);

// small_floats.cpp: f2f, to or from a float of 8 or 16 bits.
Value lower_small_float_conversion(Builder &b, Value v);

// fused.cpp
Value lower_fused_multiply_add(Builder &b, Value v);

// dots.cpp
Value lower_integer_dot(Builder &b, Value v);

// params.cpp: gives params and the selectors of switches widths that the target has. Returns
// whether it changed the shader.
bool resize_control_flow(Shader &shader, const NativeOps &ops);

} // namespace weft::alu_lowering
