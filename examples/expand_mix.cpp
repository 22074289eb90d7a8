// A small pass, its place in the standard pipeline, and its check.
// docs/guides/writing-a-pass.md explains each step.
#include <weft/builder.h>
#include <weft/effects.h>
#include <weft/eval.h>
#include <weft/ir.h>
#include <weft/pipeline.h>
#include <weft/spirv.h>

#include <fstream>
#include <iostream>

using namespace weft;

namespace {

//   mix(x, y, a)    ->    x + (y - x) * a
Result<bool> run_expand_mix(Shader &shader, const PipelineOptions &) {
  if (!shader.may_have(Op::mix))
    return false;
  bool changed = false;
  for (const Value v : shader.walk()) {
    if (shader.op(v) != Op::mix || !allows_fast_math(shader, v, FastMath::transform))
      continue;
    Builder b(shader, v);
    const Attrs attrs = shader.attrs(v);
    const Value x = shader.operand(v, 0);
    const Value distance = b.alu(Op::fsub, {shader.operand(v, 1), x}, attrs);
    const Value step = b.alu(Op::fmul, {distance, shader.operand(v, 2)}, attrs);
    shader.replace(v, b.alu(Op::fadd, {x, step}, attrs));
    changed = true;
  }
  return changed;
}

constexpr Pass expand_mix = {.name = "expand_mix",
                             .summary = "Writes mix() with one product",
                             .run = run_expand_mix,
                             .clean_up = "simplify,remove_dead_code"};

Result<> compile(Shader &shader) {
  const Insertion insertions[] = {{&expand_mix, Insertion::after, "propagate_invariance"}};
  return run_standard_pipeline(shader, {.insertions = insertions});
}

eval::Verdict check(const Shader &shader) {
  const eval::Transformation passes[] = {{"expand_mix", compile}};
  return eval::verify_passes(shader, passes, {.tolerance = {.arithmetic = true}}).value();
}

std::vector<uint32_t> read_words(const char *path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word = 0; file.read(reinterpret_cast<char *>(&word), sizeof word);)
    words.push_back(word);
  return words;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: expand_mix SHADER.spv\n";
    return 2;
  }
  const Result<eval::Status> status = attempt([&] {
    Context context;
    Shader shader = read_spirv(context, read_words(argv[1])).value();
    const eval::Verdict verdict = check(shader);
    compile(shader).value();
    std::cout << print(shader) << verdict.message() << '\n';
    return verdict.status;
  });
  if (!status)
    std::cerr << "expand_mix: " << status.error().message() << '\n';
  return status && *status == eval::Status::ok ? 0 : 1;
}
