// Shows how soon, and in how much memory, each hostile module gets its answer.
#include "bench/cost.h"
#include "tests/generators/hostile.h"

#include <fmt/format.h>

#include <algorithm>

int main() {
  using namespace weft;
  constexpr bench::Cost allowed = {.seconds = 1, .peak_bytes = 512e6};
  bool held = true;
  fmt::print("| {:<30} | Answer      |     ms |     MB | --backend   |     ms |     MB |\n"
             "| --- | --- | ---: | ---: | --- | ---: | ---: |\n",
             "Module");
  for (const generators::Hostile &hostile : generators::hostile_modules()) {
    const generators::Words module = hostile.make();
    fmt::print("| {:<30} |", hostile.name);
    for (const auto answer_to : {generators::answer_to, generators::back_end_answer_to}) {
      std::vector<bench::Cost> runs(5);
      std::ranges::generate(runs, [&] { return bench::measure(module, answer_to); });
      const bench::Cost cost = bench::median(runs);
      Context context;
      const std::string answer = answer_to(context, module);
      fmt::print(" {:<11} | {:>6.1f} | {:>6.1f} |", answer.substr(0, answer.find(':')),
                 cost.seconds * 1e3, cost.peak_bytes / 1e6);
      held = held && cost.seconds <= allowed.seconds && cost.peak_bytes <= allowed.peak_bytes;
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
  return held ? 0 : 1;
}
