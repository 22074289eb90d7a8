// Shows how the time and the memory of a translation grow with each family of generated shaders.
//
// Usage: weft-growth [FAMILY]...
#include "tests/generators/families.h"

#include <weft/pipeline.h>
#include <weft/spirv.h>

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace {

using namespace weft;
using generators::Family;
using generators::Words;

constexpr size_t repetitions = 9;
constexpr double allowed_growth = 12;

struct Cost {
  double seconds = 0;
  double peak_bytes = 0;
};

// With a cold context, and a target that has texture rules.
Shader translate(Context &context, const Words &module) {
  static const Target target = builtin_target("nvk").value();
  Shader shader = read_spirv(context, module, {.entry = "main"}).value();
  run_standard_pipeline(shader, {.target = &target}).value();
  return shader;
}

// The instructions of the input and of the output.
double size_of(const Words &module) {
  double count = 0;
  for (size_t at = 5; at < module.size(); at += module[at] >> spv::WordCountShift)
    ++count;
  Context context;
  const Shader shader = translate(context, module);
  for ([[maybe_unused]] const Value v : shader.walk())
    ++count;
  return count;
}

// A figure that Linux keeps of this process.
double status_bytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != key;) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

// In a process of its own, so that no run inherits the warm memory of another.
Cost measure(const Words &module) {
  static Cost *const shared = static_cast<Cost *>(
      mmap(nullptr, sizeof(Cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0));
  malloc_trim(0);
  if (fork() == 0) {
    // The first pass reads in the code, whose pages would count as memory.
    size_of(generators::straight_line(1));
    std::ofstream("/proc/self/clear_refs") << 5; // resets the peak
    const double before = status_bytes("VmRSS:");
    const std::clock_t start = std::clock();
    {
      Context context;
      translate(context, module);
    }
    shared->seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    shared->peak_bytes = status_bytes("VmHWM:") - before;
    _exit(0);
  }
  int status = 1;
  wait(&status);
  if (status != 0)
    throw Error{.cause = "the measuring process failed"};
  return *shared;
}

Cost median(std::array<Cost, repetitions> costs) {
  std::ranges::sort(costs, {}, &Cost::seconds);
  return costs[repetitions / 2];
}

bool report(const Family &family) {
  const Words small_module = family.make(family.largest / 10);
  const Words large_module = family.make(family.largest);
  // By turns, so that a busy moment falls on both.
  std::array<Cost, repetitions> small_runs, large_runs;
  for (size_t i = 0; i < repetitions; ++i) {
    small_runs[i] = measure(small_module);
    large_runs[i] = measure(large_module);
  }
  const Cost small = median(small_runs), large = median(large_runs);
  const double size = size_of(large_module);
  const double per_tenfold = 10 * size_of(small_module) / size;
  const double time_growth = large.seconds / small.seconds * per_tenfold;
  const double memory_growth = large.peak_bytes / small.peak_bytes * per_tenfold;
  fmt::print("| {:<20} | {:>12.0f} | {:>6.1f} | {:>6.1f} | {:>11.1f} | {:>13.1f} | {:>14.1f} |\n",
             family.name, size, large.seconds * 1e3, large.peak_bytes / 1e6, time_growth,
             memory_growth, large.peak_bytes / (4.0 * large_module.size()));
  std::fflush(stdout);
  return time_growth <= allowed_growth && memory_growth <= allowed_growth;
}

} // namespace

int main(int argc, char **argv) {
  std::vector<Family> chosen;
  const std::span<const Family> families = generators::families();
  for (const std::string_view name : std::span(argv + 1, argv + argc)) {
    const auto family = std::ranges::find(families, name, &Family::name);
    if (family == families.end()) {
      fmt::print(stderr, "usage: weft-growth [FAMILY]...\nThe families are:\n");
      for (const Family &known : families)
        fmt::print(stderr, "  {}\n", known.name);
      return 2;
    }
    chosen.push_back(*family);
  }
  if (chosen.empty())
    chosen.assign(families.begin(), families.end());

  fmt::print("| Family               | Instructions |     ms |     MB | Time growth "
             "| Memory growth | Memory / input |\n"
             "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  size_t in_step = 0;
  for (const Family &family : chosen) {
    if (const Result<bool> held = attempt([&] { return report(family); }))
      in_step += *held ? 1 : 0;
    else
      fmt::print(stderr, "{}: {}\n", family.name, held.error().message());
  }
  fmt::print("\n{} of {} families grow at most {} times for ten times the size.\n", in_step,
             chosen.size(), allowed_growth);
  return in_step == chosen.size() ? 0 : 1;
}
