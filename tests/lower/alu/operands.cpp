// Chooses the operands, and judges each result.
#include "tests/lower/alu/operands.h"

#include "tests/lower/alu/host_program.h"

#include <weft/builder.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

namespace weft::test {

using enum Op;
using namespace types;

namespace {

// The operands from this one on count bits, or are an exponent.
size_t first_count(Op op) {
  if (op == bitfield_insert)
    return 2;
  const bool has_count = op == shl || op == sshr || op == ushr || op == bitfield_sextract ||
                         op == bitfield_uextract || op == ldexp;
  return has_count ? 1 : SIZE_MAX;
}

uint32_t width_of_bits(Type type) { return type.is_bool() ? 1 : type.width(); }

std::vector<uint64_t> edges_of(Type type) {
  const uint32_t width = width_of_bits(type);
  std::vector<uint64_t> edges;
  const auto add_around = [&](uint64_t bits) {
    for (const uint64_t near : {bits - 1, bits, bits + 1}) {
      edges.push_back(near & all_ones(width));
      edges.push_back((type.is_float() ? near ^ uint64_t{1} << (width - 1) : -near) &
                      all_ones(width));
    }
  };
  for (const uint32_t bit : {0, 7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    if (!type.is_float() && bit < width)
      add_around(uint64_t{1} << bit);
  }
  for (const double real : {0.0, 0.5, 1.0, 1.5, 2.5, 448.0, 464.0, 65504.0, 65520.0, 0x1p-14,
                            0x1p-25, 0x1p23, 0x1p31, 0x1p32, 0x1p52, 0x1p63, 0x1p64, HUGE_VAL}) {
    if (type.is_float())
      add_around(encode(type, real));
  }
  if (type.is_float())
    add_around(encode(type, least_normal(type)));
  return edges;
}

// Of any size, often with long runs of equal bits. A float is often near 1, so that sums cancel.
uint64_t random_bits(std::mt19937_64 &random, Type type) {
  const uint32_t width = width_of_bits(type);
  uint64_t bits = random();
  if (random() % 2 == 0)
    bits <<= random() % width;
  bits = (random() % 2 == 0 ? ~bits : bits) & all_ones(width);
  if (random() % 4 == 0)
    return bits;
  if (!type.is_float())
    return ((bits >> random() % width) ^ (random() % 2 == 0 ? 0 : UINT64_MAX)) & all_ones(width);
  const long double real = real_of({type, bits});
  const int spread = random() % 2 == 0 ? 4 : 70;
  const int exponent = static_cast<int>(random() % (2 * spread + 1)) - spread;
  return std::isnormal(real) ? encode(type, std::ldexp(real, exponent - std::ilogb(real))) : bits;
}

class Checker {
public:
  Checker(const Subject &subject, const Shader &original, const Shader &lowered)
      : subject_(subject), original_(original), lowered_(lowered) {
    for (size_t i = 0; i < subject.operands.size(); ++i) {
      const Type type = subject.operands[i];
      const bool is_count = i >= first_count(subject.op);
      const uint64_t most = !is_count             ? all_ones(width_of_bits(type))
                            : subject.op == ldexp ? 2200
                                                  : subject.operands[0].width();
      inputs_.insert(inputs_.end(), type.components(), {type.component(), most, is_count, 0});
    }
  }

  // The first operands that give a wrong result, or nothing.
  std::string run() {
    const char *const setting = std::getenv("WEFT_OPERAND_BITS");
    const uint64_t limit = uint64_t{1} << (setting != nullptr ? std::stoi(setting) : 16);
    double combinations = 1;
    for (const Input &input : inputs_)
      combinations *= static_cast<double>(input.most) + 1;
    if (combinations <= static_cast<double>(limit))
      try_all(static_cast<uint64_t>(combinations));
    else
      try_sample(std::min<uint64_t>(limit / 16, 1 << 18));
    return compared_ == 0 ? "no result was defined" : fault_;
  }

private:
  struct Input {
    Type type;
    uint64_t most;
    bool is_count;
    uint64_t bits;
  };

  void try_all(uint64_t combinations) {
    for (uint64_t n = 0; n < combinations && fault_.empty(); ++n) {
      uint64_t rest = n;
      for (Input &input : inputs_) {
        input.bits = rest % (input.most + 1);
        rest /= input.most + 1;
      }
      compare(0);
    }
  }

  // Edges and random numbers are mixed. Unless the sample is a small one, every pair of edges comes
  // first.
  void try_sample(uint64_t count) {
    std::vector<std::vector<uint64_t>> edges;
    for (const Input &input : inputs_)
      edges.push_back(edges_of(input.type));
    const uint64_t pairs =
        count < 4096 ? 0 : edges[0].size() * (edges.size() > 1 ? edges[1].size() : 1);
    for (uint64_t n = 0; n < pairs + count && fault_.empty(); ++n) {
      for (size_t i = 0; i < inputs_.size(); ++i) {
        Input &input = inputs_[i];
        const bool is_paired = n < pairs && i < 2;
        const uint64_t edge = !is_paired ? random_() : i == 0 ? n : n / edges[0].size();
        if (input.is_count && subject_.op == ldexp)
          input.bits = (random_() % input.most >> random_() % 8) * (random_() % 2 == 0 ? 1 : -1);
        else if (input.is_count)
          input.bits = random_() % (input.most + 1);
        else
          input.bits = is_paired || random_() % 8 == 0 ? edges[i][edge % edges[i].size()]
                                                       : random_bits(random_, input.type);
      }
      // What refines the hardware's estimates must allow for their errors.
      const bool refines = subject_.ulps == 0 || subject_.result == f64;
      compare(refines ? static_cast<int>(n % 5) - 2 : 0);
    }
  }

  void compare(int error) {
    std::array<uint32_t, 18> words = {};
    for (size_t i = 0; i < inputs_.size(); ++i) {
      Input &input = inputs_[i];
      const uint64_t used = all_ones(width_of_bits(input.type));
      input.bits &= used;
      const uint64_t bits = input.bits | (random_() & ~used);
      words[2 * i] = static_cast<uint32_t>(bits);
      words[2 * i + 1] = static_cast<uint32_t>(bits >> 32);
    }
    const HostProgram::Result wanted = original_.run(words);
    if (!wanted.is_defined || !is_specified(wanted.bits))
      return;
    ++compared_;
    const uint64_t got = lowered_.run(words, error).bits;
    if (is_close(wanted.bits, got))
      return;
    std::ostringstream text;
    text << std::hex << std::showbase << "wanted " << wanted.bits << " and got " << got << " for";
    for (const Input &input : inputs_)
      text << " " << input.bits;
    fault_ = text.str();
  }

  // Vulkan gives the precision of a division or a root only for normal numbers, and for a divisor
  // whose reciprocal is one.
  bool is_specified(uint64_t result) const {
    const auto is_ordinary = [&](uint64_t bits) {
      const long double size = std::fabs(real_of({subject_.result, bits}));
      return size >= least_normal(subject_.result) && 1 / size >= least_normal(subject_.result);
    };
    return subject_.ulps == 0 || (subject_.op == sqrt && inputs_[0].bits == 0) ||
           (is_ordinary(result) && std::ranges::all_of(inputs_, is_ordinary, &Input::bits));
  }

  // Any NaN is as good as another, and a minimum or a maximum may give either zero.
  bool is_close(uint64_t wanted, uint64_t got) const {
    const Op op = subject_.op;
    const Type type = op == pack_half2x16 ? f16.vector(2) : subject_.result;
    if (wanted == got || !type.is_float() || op == select || op == bitcast)
      return wanted == got;
    const bool has_either_zero = op == fmin || op == fmax || op == nmin || op == nmax ||
                                 op == nclamp || op == fsat || op == fsign;
    for (uint32_t i = 0; i < type.components(); ++i) {
      const Number x = {type.component(), wanted >> i * type.width() & all_ones(type.width())};
      const Number y = {type.component(), got >> i * type.width() & all_ones(type.width())};
      if (std::max(x.bits, y.bits) - std::min(x.bits, y.bits) > subject_.ulps &&
          !(std::isnan(real_of(x)) && std::isnan(real_of(y))) &&
          !(has_either_zero && real_of(x) == real_of(y)))
        return false;
    }
    return true;
  }

  const Subject &subject_;
  HostProgram original_, lowered_;
  std::vector<Input> inputs_;
  std::mt19937_64 random_{17}; // NOLINT(cert-msc32-c,cert-msc51-cpp)
  uint64_t compared_ = 0;
  std::string fault_;
};

} // namespace

// Each scalar comes from two words of its own. A narrow one is cut from a word full of other bits.
Shader shader_for(Context &context, const Subject &subject) {
  Shader shader(context, Stage::compute);
  shader.set_mode(Mode::signed_zero_inf_nan_preserve, 16 | 32 | 64);
  if (subject.truncating_widths != 0)
    shader.set_mode(Mode::rounding_rtz, subject.truncating_widths);
  Builder b(shader);
  const Value function = b.begin_function();
  uint32_t offset = 0;
  const auto load = [&](Type scalar) {
    const Value words =
        b.emit(load_at, u32.vector(scalar.width() == 64 ? 2 : 1),
               {b.u32(std::exchange(offset, offset + 8))}, attr::storage(Storage::push_constant));
    if (scalar.is_bool())
      return b.alu(ine, {b.alu(iand, {words, b.u32(1)}), b.u32(0)});
    return b.bitcast(scalar.width() < 32 ? b.convert(words, u32.with_width(scalar.width())) : words,
                     scalar);
  };
  std::vector<Value> operands;
  for (const Type type : subject.operands) {
    std::vector<Value> components(type.components());
    std::ranges::generate(components, [&] { return load(type.component()); });
    operands.push_back(b.vector(components));
  }
  Value result = b.emit(subject.op, subject.result, operands, subject.attrs);
  const uint32_t bits = width_of_bits(subject.result) * subject.result.components();
  if (bits == 1)
    result = b.select(result, b.u32(1), b.u32(0));
  else
    result = bits == 64 ? b.bitcast(result, u32.vector(2))
                        : b.convert(b.bitcast(result, u32.with_width(bits)), u32);
  b.emit(store_buffer, {}, {b.u32(0), b.u32(0), result}, attr::storage(Storage::storage));
  b.emit(return_, {});
  b.end(function);
  return shader;
}

std::string first_wrong_result(const Subject &subject, const Shader &original,
                               const Shader &lowered) {
  return Checker(subject, original, lowered).run();
}

} // namespace weft::test
