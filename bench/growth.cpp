// Shows how the time and the memory of a translation grow with each family of generated shaders.
//
// Usage: weft-growth [FAMILY]...
#include "bench/cost.h"
#include "tests/generators/families.h"

#include <weft/pipeline.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace {

using namespace weft;
using bench::Cost;
using bench::measure;
using generators::Family;
using generators::Words;

constexpr size_t repetitions = 15;
constexpr double allowed_growth = 12;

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

// As SPIR-V, which cannot name descriptors as the target does.
double output_bytes(const Words &module) {
  Context context;
  Target target = builtin_target("nvk").value();
  target.keep_descriptors();
  Shader shader = read_spirv(context, module, {.entry = "main"}).value();
  run_standard_pipeline(shader, {.target = &target}).value();
  const Result<Vec<uint32_t>> words = write_spirv(shader);
  return words ? 4.0 * words->size() : NAN;
}

bool report(const Family &family) {
  const Words small_module = family.make(family.largest / 10);
  const Words large_module = family.make(family.largest);
  // By turns, so that a busy moment falls on both.
  std::vector<Cost> small_runs(repetitions), large_runs(repetitions);
  std::vector<double> ratios(repetitions);
  for (size_t i = 0; i < repetitions; ++i) {
    small_runs[i] = measure(small_module, translate);
    large_runs[i] = measure(large_module, translate);
    ratios[i] = large_runs[i].seconds / small_runs[i].seconds;
  }
  const Cost small = median(small_runs), large = median(large_runs);
  std::ranges::sort(ratios);
  const double size = size_of(large_module);
  const double input_bytes = 4.0 * large_module.size();
  const double per_tenfold = 10 * size_of(small_module) / size;
  const double time_growth = ratios[repetitions / 2] * per_tenfold;
  const double memory_growth = large.peak_bytes / small.peak_bytes * per_tenfold;
  fmt::print("| {:<20} | {:>12.0f} | {:>6.1f} | {:>6.1f} | {:>11.1f} | {:>13.1f} | {:>14.1f} | "
             "{:>12.1f} |\n",
             family.name, size, large.seconds * 1e3, large.peak_bytes / 1e6, time_growth,
             memory_growth, large.peak_bytes / input_bytes,
             large.peak_bytes / (input_bytes + output_bytes(large_module)));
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
             "| Memory growth | Memory / input | ... + output |\n"
             "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n");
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
