// A pass of your own inside the standard pipeline: it peels the first trip off each small loop.
//
//   c++ -std=c++20 peel_loops.cpp $(pkg-config --cflags --libs weft) -o peel_loops
//   glslang -V average.frag -o average.spv && ./peel_loops average.spv
//
//   %r = loop @l (%i = %start) {       %r = block @whole {
//     BODY                               %next = block @trip {
//   } continuing (%n) {                    %n = block @body { BODY }   // %i is %start
//     STEP                       ->        STEP
//   }                                    }
//                                        %rest = loop @l (%i = %next) { ... as before ... }
//                                        exit @whole(%rest)
//                                      }
//
// In the copy, `continue` leaves @body, `repeat` leaves @trip, and the loop's `exit` leaves @whole.
// The copy knows its params, so the pipeline's clean-up folds tests such as `i == 0` in it.
#include <weft/edit.h>
#include <weft/eval.h>
#include <weft/ir.h>
#include <weft/pipeline.h>
#include <weft/regions.h>
#include <weft/spirv.h>

#include <fstream>
#include <iostream>

using namespace weft;

namespace {

// Convergent instructions never move across regions, so their loops are left alone.
bool is_worth_peeling(const Shader &shader, const Loop &loop) {
  constexpr uint32_t most_instructions = 200;
  return loop.is_innermost && loop.size <= most_instructions && !loop.has_convergent &&
         shader.get(loop.instruction, attr::hint) != Hint::never;
}

// Ends `block`, and gives it results like the params that follow `model`.
std::vector<Value> end_with_results(Builder &b, Value block, Value model) {
  const Shader &shader = b.shader();
  std::vector<Value> params;
  for (const Value param : shader.params(model))
    params.push_back(param);
  b.end(block);
  for (Value &param : params)
    param = b.param(shader.type(param), shader.attrs(param));
  return params;
}

// The cloner has made every jump to the loop name `whole`. That is right only for its exits.
void redirect_jumps(Shader &shader, Value whole, Value trip, Value body) {
  for (const Value v : shader.walk(trip, shader.end_of(trip))) {
    if (!is_jump(shader.op(v)) || shader.op(v) == Op::exit || shader.operand(v, 0) != whole)
      continue;
    shader.set_operand(v, 0, shader.op(v) == Op::continue_ ? body : trip);
    shader.set_op(v, Op::exit);
  }
}

void peel(Shader &shader, Cloner &cloner, Value loop) {
  const Value continuing = shader.next_label(loop);
  const Value end = shader.end_of(loop);

  Builder b(shader, loop);
  const Value whole = b.begin_block();
  const Value trip = b.begin_block();
  const Value body = b.begin_block();
  cloner.map(loop, whole);
  cloner.map_params(loop, shader.arguments(loop));
  cloner.clone_range(shader.after_params(loop), continuing, loop);

  Value param = continuing;
  for (const Value result : end_with_results(b, body, continuing)) {
    param = shader.next(param);
    cloner.map(param, result);
  }
  cloner.clone_range(shader.after_params(continuing), end, loop);
  shader.set_operands(loop, end_with_results(b, trip, loop));
  redirect_jumps(shader, whole, trip, body);

  // The code after the loop uses its results. Those now move to `whole`, and the loop gets new
  // ones.
  b.before(shader.next(end));
  std::vector<Value> rest;
  for (const Value result : shader.params(end))
    rest.push_back(b.param(shader.type(result), shader.attrs(result)));
  b.exit(whole, rest);
  b.end(whole);
}

Result<bool> run_peel_loops(Shader &shader, const PipelineOptions &) {
  const RegionTree tree(shader);
  const LoopInfo loops(shader, tree);
  Cloner cloner(shader);
  bool changed = false;
  // Innermost loops lie apart, so peeling one does not change what is known of another.
  for (const Loop &loop : loops.loops()) {
    if (is_worth_peeling(shader, loop)) {
      peel(shader, cloner, loop.instruction);
      changed = true;
    }
  }
  check_nesting(shader);
  return changed;
}

constexpr Pass peel_loops = {.name = "peel_loops",
                             .summary = "Peels the first trip off each small loop",
                             .run = run_peel_loops,
                             .clean_up = "simplify,remove_dead_code"};

Result<> compile(Shader &shader) {
  const Insertion insertions[] = {{&peel_loops, Insertion::after, "remove_dead_code"}};
  return run_standard_pipeline(shader, {.insertions = insertions});
}

std::vector<uint32_t> read_words(const char *path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word = 0; file.read(reinterpret_cast<char *>(&word), sizeof word);)
    words.push_back(word);
  return words;
}

// Prints the verdict and the code, and returns whether the pipeline kept the shader's results.
bool check_and_print(const char *path) {
  Context context;
  Shader shader = *read_spirv(context, read_words(path));
  const eval::Transformation passes[] = {{"the pipeline with peel_loops", compile}};
  const eval::Verdict verdict = *eval::verify_passes(shader, passes);
  compile(shader).value();
  std::cout << print(shader) << "// verify_passes: " << verdict.message() << '\n';
  return verdict.status != eval::Status::mismatch;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: peel_loops SHADER.spv\n";
    return 2;
  }
  const Result<bool> is_right = attempt([&] { return check_and_print(argv[1]); });
  if (!is_right)
    std::cerr << "peel_loops: " << is_right.error().message() << '\n';
  return is_right && *is_right ? 0 : 1;
}
