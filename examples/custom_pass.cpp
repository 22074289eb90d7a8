// A driver's own pass and intrinsic, checked by running the shader before and after.
//
//   c++ -std=c++20 custom_pass.cpp $(pkg-config --cflags --libs weft) -o custom_pass
//   ./custom_pass shadow.frag.spv
//
// The hardware has `lerp(a, x, y)`, which is GLSL's mix(x, y, a) with the weight first. A second
// version of the pass forgets that, and the verify call catches it.
#include <weft/eval.h>
#include <weft/ir.h>
#include <weft/passes.h>
#include <weft/spirv.h>

#include <fstream>
#include <iostream>

using namespace weft;

namespace {

Result<> use_lerp(Shader &shader, Op lerp, bool weight_first) {
  return attempt([&] {
    Builder b(shader);
    for (const Value v : shader.walk()) {
      if (shader.op(v) != Op::mix)
        continue;
      const Value x = shader.operand(v, 0);
      const Value y = shader.operand(v, 1);
      const Value a = shader.operand(v, 2);
      b.before(v);
      shader.replace(v, weight_first ? b.alu(lerp, {a, x, y}) : b.alu(lerp, {x, y, a}));
    }
  });
}

// What the hardware does. The operands' components come one after another.
void run_lerp(Op, Attrs, std::span<const eval::Scalar> operands, std::span<eval::Scalar> result) {
  for (size_t i = 0; i < result.size(); ++i) {
    const auto operand = [&](size_t k) { return operands[k * result.size() + i].number(); };
    result[i] =
        eval::Scalar::of(result[i].type, operand(1) + operand(0) * (operand(2) - operand(1)));
  }
}

std::vector<uint32_t> read_words(const char *path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word = 0; file.read(reinterpret_cast<char *>(&word), sizeof word);)
    words.push_back(word);
  return words;
}

void check_both_versions(const char *path) {
  Context context;
  const Op lerp = *context.define_intrinsic(
      {.number = 0, .name = "lerp", .signature = "F (F, F, F)", .reads = false, .writes = false});
  Shader shader = *read_spirv(context, read_words(path));
  optimize(shader).value();

  eval::VerifyOptions options;
  options.tolerance.arithmetic = true; // the hardware rounds differently
  options.run.intrinsic = run_lerp;
  for (const bool weight_first : {true, false}) {
    const eval::Transformation passes[] = {
        {weight_first ? "use_lerp" : "use_lerp_wrongly",
         [&](Shader &copy) { return use_lerp(copy, lerp, weight_first); }}};
    const eval::Verdict verdict = *eval::verify_passes(shader, passes, options);
    std::cout << passes[0].name << (verdict.status == eval::Status::ok ? " is right: " : " fails: ")
              << verdict.message() << '\n';
  }
  use_lerp(shader, lerp, true).value();
  std::cout << print(shader);
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: custom_pass SHADER.spv\n";
    return 2;
  }
  const Result<> result = attempt([&] { check_both_versions(argv[1]); });
  if (!result)
    std::cerr << "custom_pass: " << result.error().message() << '\n';
  return result ? 0 : 1;
}
