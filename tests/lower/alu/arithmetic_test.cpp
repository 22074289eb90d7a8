// Checks the arithmetic lowerings against the host's arithmetic. A shader of one op goes through a
// target's whole pipeline, and both forms are then run on the host.
#include "tests/common/support.h"
#include "tests/lower/alu/operands.h"

#include <weft/driver.h>
#include <weft/ir.h>
#include <weft/text.h>

#include <set>

namespace weft::test {
namespace {

using enum Op;
using namespace types;

// Between them, these targets reach each lowering. A form that an earlier one gave is not run
// again.
void check(const Subject &subject) {
  static const Target targets[] = {
      must(target_from_json(read_file(data_path("lower/targets/minimal.json")))),
      must(builtin_target("vc4")), must(builtin_target("v3d")), must(builtin_target("nvk")),
      must(builtin_target("scalar"))};
  Context context;
  const Shader original = shader_for(context, subject);
  must(verify(original));
  const DriverOptions driver = DriverOptions::back_end();
  std::set<std::string> forms;
  for (Target target : targets) {
    target.limits = {}; // so that v3d's ops are tried on 64-bit integers too
    Shader lowered = original.clone();
    const Result<> done = run_standard_pipeline(lowered, {.target = &target, .driver = &driver});
    if (!done && target.back_end.lacks.has(BackEndLimit::doubles) &&
        done.error().cause.ends_with("(limit: doubles)"))
      continue;
    ASSERT_TRUE(done) << done.error().message() << "\n" << print(original);
    if (forms.insert(print(lowered)).second) {
      ASSERT_EQ(first_wrong_result(subject, original, lowered), "") << target.name << "\n"
                                                                    << print(original);
    }
  }
}

void check_each(std::initializer_list<Op> ops, Type result, const std::vector<Type> &operands) {
  for (const Op op : ops)
    check({op, result, operands});
}

constexpr Type integers[] = {u8, u16, u32, u64};
constexpr Type floats[] = {f16, f32, f64};

TEST(Arithmetic, IntegerBasics) {
  for (const Type t : integers) {
    check_each({ineg, inot, iabs, isign}, t, {t});
    check_each({iadd, isub, imul, iand, ior, ixor, smin, smax, umin, umax}, t, {t, t});
    check_each({ieq, ine, slt, sle, ult, ule}, boolean, {t, t});
    check_each({sclamp, uclamp, smid3, umid3}, t, {t, t, t});
    check_each({select}, t, {boolean, t, t});
    for (const Type count : integers)
      check_each({shl, sshr, ushr}, t, {t, count});
  }
  check_each({band, bor, beq, bne}, boolean, {boolean, boolean});
}

TEST(Arithmetic, IntegerDivision) {
  for (const Type t : integers)
    check_each({udiv, umod, sdiv, srem, smod}, t, {t, t});
}

TEST(Arithmetic, WideAndSaturating) {
  for (const Type t : integers)
    check_each({umul_high, smul_high, uadd_carry, usub_borrow, sadd_sat, ssub_sat, uadd_sat,
                usub_sat, sabs_diff, uabs_diff, saverage, uaverage, saverage_rounded,
                uaverage_rounded},
               t, {t, t});
  check_each({smul_32x16, umul_32x16}, u32, {u32, u32});
}

TEST(Arithmetic, Bits) {
  for (const Type t : integers) {
    check_each({bit_reverse, count_leading_zeros, count_trailing_zeros, bit_count}, t, {t});
    check_each({bit_count, find_lsb, find_smsb, find_umsb}, i32, {t});
    for (const Type count : {u8, u32, u64}) {
      check_each({bitfield_sextract, bitfield_uextract}, t, {t, count, count});
      check_each({bitfield_insert}, t, {t, t, count, count});
    }
  }
}

TEST(Arithmetic, DotProducts) {
  for (const Type factor : {u32, u8.vector(4), u8.vector(3), u16.vector(2), u32.vector(2)}) {
    for (const Type t : integers) {
      if (factor.is_vector() && t.width() < factor.width())
        continue;
      check_each({sdot, udot, sudot}, t, {factor, factor});
      check_each({sdot, udot, sudot}, t, {factor, factor, t});
    }
  }
}

TEST(Arithmetic, IntegerConversions) {
  for (const Type from : integers) {
    for (const Type to : integers) {
      if (from != to)
        check_each({u2u, s2s}, to, {from});
      if (const uint32_t parts = from.width() / to.width(); parts == 2 || parts == 4) {
        check_each({bitcast}, to.vector(parts), {from});
        check_each({bitcast}, from, {to.vector(parts)});
      }
    }
    for (const Type real : floats) {
      check_each({s2f, u2f}, real, {from});
      check_each({f2s, f2u}, from, {real});
    }
  }
}

TEST(Arithmetic, FloatConversions) {
  for (const Type from : {e4m3, e5m2, bf16, f16, f32, f64}) {
    for (const Type to : {e4m3, e5m2, bf16, f16, f32, f64}) {
      if (from != to)
        check({f2f, to, {from}});
      if (from.width() > 8 && to.width() == 8)
        check({f2f, to, {from}, attr::saturate(true)});
    }
  }
  for (const Type from : {f32, f64}) {
    for (const Rounding rounding : {Rounding::rte, Rounding::rtz, Rounding::rtp, Rounding::rtn})
      check({f2f, f16, {from}, attr::rounding(rounding)});
    check({f2f, f16, {from}, {}, 16});
  }
  check({quantize_f16, f32, {f32}});
  check({pack_half2x16, u32, {f32.vector(2)}});
  check({unpack_half2x16, f32.vector(2), {u32}});
}

TEST(Arithmetic, ExactFloatOps) {
  for (const Type t : floats) {
    check_each(
        {fneg, fabs, fsign, floor, ceil, ftrunc, fround_even, fract, fsat, frexp_significand}, t,
        {t});
    check_each({fadd, fsub, fmul, fmin, fmax, nmin, nmax}, t, {t, t});
    check_each({feq, fneu, flt, fle, fne, fequ, fltu, fleu}, boolean, {t, t});
    check_each({is_nan, is_inf}, boolean, {t});
    check({nclamp, t, {t, t, t}});
    check({select, t, {boolean, t, t}});
    check({frexp_exponent, i32, {t}});
    check({ldexp, t, {t, i32}});
  }
  for (const Op op : {fadd, fsub, fmul})
    check({op, f16, {f16, f16}, {}, 16});
}

TEST(Arithmetic, FusedMultiplyAdd) {
#ifdef __MINGW32__
  GTEST_SKIP() << "the reference would be MinGW's fma(), which rounds more than once";
#endif
  for (const Type t : floats) {
    check({fma_fused, t, {t, t, t}});
    check({fma_fused, t, {t, t, t}, {}, t.width()});
  }
}

// Vulkan allows 2.5 units for a division and 2 for a reciprocal root, of which a root is the
// reciprocal. It asks no more of doubles than of singles, so these bounds are stricter for them.
TEST(Arithmetic, DivisionAndRoots) {
  for (const Type t : floats) {
    check({.op = fdiv, .result = t, .operands = {t, t}, .ulps = 2});
    for (const Op op : {frcp, rsqrt, sqrt})
      check({.op = op, .result = t, .operands = {t}, .ulps = 2});
  }
}

} // namespace
} // namespace weft::test
