// Shows how the time and the memory of a translation grow with each family of generated shaders.
//
// Usage: weft-growth [--backend] [FAMILY]...
#include "bench/cost.h"
#include "tests/generators/families.h"

#include <weft/driver.h>
#include <weft/link.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace {

using namespace weft;
using bench::Cost;
using generators::Family;
using generators::Words;

constexpr size_t repetitions = 15;
constexpr double allowed_growth = 12;

// What is done to the modules of one family.
struct Work {
  Target target;
  DriverOptions driver;

  std::vector<Shader> operator()(Context &context, const Words &module) const {
    std::vector<Shader> shaders;
    shaders.push_back(read_spirv(context, module, {.entry = "main"}).value());
    // A family's vertex shader comes with a fragment shader to link it with.
    if (shaders[0].stage() == Stage::vertex) {
      shaders.push_back(read_spirv(context, module, {.entry = "next"}).value());
      link_stages({{&shaders.front(), &shaders.back()}}).value();
    }
    for (Shader &shader : shaders)
      run_standard_pipeline(shader, {.target = &target, .driver = &driver}).value();
    return shaders;
  }
};

// The instructions of the input and of the output.
double size_of(const Words &module, const Work &work) {
  double count = 0;
  for (size_t at = 5; at < module.size(); at += module[at] >> spv::WordCountShift)
    ++count;
  Context context;
  for (const Shader &shader : work(context, module)) {
    for ([[maybe_unused]] const Value v : shader.walk())
      ++count;
  }
  return count;
}

// As SPIR-V, which cannot name descriptors as the target does.
double output_bytes(const Words &module, Work work) {
  Context context;
  work.target.keep_descriptors();
  double bytes = 0;
  for (const Shader &shader : work(context, module)) {
    const Result<Vec<uint32_t>> words = write_spirv(shader);
    bytes += words ? 4.0 * words->size() : NAN;
  }
  return bytes;
}

bool report(const Family &family, bool back_end) {
  // `nvk` has texture rules.
  const Work work = {builtin_target(back_end ? "scalar" : "nvk").value(),
                     back_end ? DriverOptions::back_end() : DriverOptions()};
  const Words small_module = family.make(family.largest / 10);
  const Words large_module = family.make(family.largest);
  const double size = size_of(large_module, work);
  // By turns, so that a busy moment falls on both.
  std::vector<Cost> small_runs(repetitions), large_runs(repetitions);
  std::vector<double> ratios(repetitions);
  for (size_t i = 0; i < repetitions; ++i) {
    small_runs[i] = bench::measure(small_module, work);
    large_runs[i] = bench::measure(large_module, work);
    ratios[i] = large_runs[i].seconds / small_runs[i].seconds;
  }
  const Cost small = median(small_runs), large = median(large_runs);
  std::ranges::sort(ratios);
  const double input_bytes = 4.0 * large_module.size();
  const double per_tenfold = 10 * size_of(small_module, work) / size;
  const double time_growth = ratios[repetitions / 2] * per_tenfold;
  const double memory_growth = large.peak_bytes / small.peak_bytes * per_tenfold;
  fmt::print("| {:<20} | {:>12.0f} | {:>6.1f} | {:>6.1f} | {:>11.1f} | {:>13.1f} | {:>14.1f} | "
             "{:>12.1f} |\n",
             family.name, size, large.seconds * 1e3, large.peak_bytes / 1e6, time_growth,
             memory_growth, large.peak_bytes / input_bytes,
             large.peak_bytes / (input_bytes + output_bytes(large_module, work)));
  std::fflush(stdout);
  return time_growth <= allowed_growth && memory_growth <= allowed_growth;
}

} // namespace

int main(int argc, char **argv) {
  std::vector<Family> chosen;
  bool back_end = false;
  const std::span<const Family> families = generators::families();
  for (const std::string_view name : std::span(argv + 1, argv + argc)) {
    const auto family = std::ranges::find(families, name, &Family::name);
    if (name == "--backend") {
      back_end = true;
    } else if (family != families.end()) {
      chosen.push_back(*family);
    } else {
      fmt::print(stderr, "usage: weft-growth [--backend] [FAMILY]...\nThe families are:\n");
      for (const Family &known : families)
        fmt::print(stderr, "  {}\n", known.name);
      return 2;
    }
  }
  if (chosen.empty())
    chosen.assign(families.begin(), families.end());

  fmt::print("| Family               | Instructions |     ms |     MB | Time growth "
             "| Memory growth | Memory / input | ... + output |\n"
             "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  size_t in_step = 0;
  for (const Family &family : chosen) {
    if (const Result<bool> held = attempt([&] { return report(family, back_end); }))
      in_step += *held ? 1 : 0;
    else
      fmt::print(stderr, "{}: {}\n", family.name, held.error().message());
  }
  fmt::print("\n{} of {} families grow at most {} times for ten times the size.\n", in_step,
             chosen.size(), allowed_growth);
  return in_step == chosen.size() ? 0 : 1;
}
