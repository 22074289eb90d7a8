// Times Weft and its peers over a manifest's modules. docs/contributing/performance.md gives the
// method.
#include "bench/corpus.h"
#include "bench/peers.h"

#include <weft/driver.h>
#include <weft/ir.h>
#include <weft/pipeline.h>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <map>

namespace weft::bench {

namespace {

using Entries = std::vector<std::vector<uint8_t>>;

Target timed_target() {
  Target target;
  target.rules = {Lowering::project, Lowering::split_gather, Lowering::gather_order,
                  Lowering::gradients, Lowering::no_derivatives};
  target.gradient_cases = GradientCase::cube;
  return target;
}

Shader read(Context &context, const Module &module) {
  return read_spirv(context, module.words, module.options()).value();
}

Shader translate(Context &context, const Module &module, const Target &target,
                 const DriverOptions *driver = nullptr) {
  Shader shader = read(context, module);
  run_standard_pipeline(shader, {.target = &target, .driver = driver}).value();
  return shader;
}

// As `--backend` does.
Shader compile(Context &context, const Module &module, const Target &target) {
  const DriverOptions driver = DriverOptions::back_end();
  return translate(context, module, target, &driver);
}

// Binary IR of what `make` gives for each module.
template <class Make> Entries encode_each(const std::vector<Module> &modules, Make make) {
  Entries entries;
  for (const Module &module : modules) {
    const Result<Vec<uint8_t>> entry = attempt([&] { return encode(make(module)).value(); });
    if (!entry)
      throw std::runtime_error(module.path + ": " + entry.error().message());
    entries.emplace_back(entry->begin(), entry->end());
  }
  return entries;
}

// One iteration does `work` on every item.
template <class Item, class Work>
void add(const char *name, const std::vector<Item> &items, Work work) {
  benchmark::RegisterBenchmark(name, [&items, work](benchmark::State &state) {
    for ([[maybe_unused]] auto iteration : state) {
      for (const Item &item : items)
        benchmark::DoNotOptimize(work(item));
    }
    state.counters["modules"] = static_cast<double>(items.size());
  })->Unit(benchmark::kMillisecond);
}

// Passes everything on, and keeps each benchmark's median time.
class Medians : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context &context) override { return shown_->ReportContext(context); }
  void Finalize() override { shown_->Finalize(); }
  void ReportRuns(const std::vector<Run> &runs) override {
    shown_->ReportRuns(runs);
    for (const Run &run : runs) {
      if (run.run_type == Run::RT_Iteration || run.aggregate_name == "median")
        times[run.run_name.function_name] = run.GetAdjustedCPUTime();
    }
  }

  std::map<std::string, double> times;

private:
  benchmark::BenchmarkReporter *shown_ = benchmark::CreateDefaultDisplayReporter();
};

void run(const std::vector<Module> &modules) {
  const Target target = timed_target();
  const Target scalar = builtin_target("scalar").value();
  Context warm;
  const Entries entries =
      encode_each(modules, [&](const Module &m) { return translate(warm, m, target); });
  const Entries compiled =
      encode_each(modules, [&](const Module &m) { return compile(warm, m, scalar); });
  size_t input_bytes = 0;
  size_t entry_bytes = 0;
  for (size_t i = 0; i < modules.size(); ++i) {
    input_bytes += modules[i].words.size() * 4;
    entry_bytes += entries[i].size();
  }
  const auto load = [&](const std::vector<uint8_t> &entry) {
    return decode(warm, entry)->value_bound();
  };

  add("parse", modules, [](const Module &m) { return khronos_parse(m.words); });
  add("read", modules, [&](const Module &m) { return read(warm, m).value_bound(); });
  add("pipeline", modules,
      [&](const Module &m) { return translate(warm, m, target).value_bound(); });
  add("backend", modules, [&](const Module &m) { return compile(warm, m, scalar).value_bound(); });
  add("load", entries, load);
  add("load_backend", compiled, load);
  add("read_cold", modules, [](const Module &m) {
    Context cold;
    return read(cold, m).value_bound();
  });
  add("pipeline_cold", modules, [&](const Module &m) {
    Context cold;
    return translate(cold, m, target).value_bound();
  });
  add("backend_cold", modules, [&](const Module &m) {
    Context cold;
    return compile(cold, m, scalar).value_bound();
  });
  add("load_cold", entries, [](const std::vector<uint8_t> &entry) {
    Context cold;
    return decode(cold, entry)->value_bound();
  });
#ifdef WEFT_HAS_SPIRV_CROSS
  add("spirv_cross", modules, [](const Module &m) { return cross_parse(m.words); });
#endif
  add("spirv_opt", modules, [](const Module &m) { return khronos_optimize(m.words); });

  Medians medians;
  benchmark::RunSpecifiedBenchmarks(&medians);

  // Standard output may be JSON or CSV.
  std::fprintf(stderr, "\nTimed %zu modules of %zu bytes. As binary IR they take %.1f%% of that.\n",
               modules.size(), input_bytes,
               100.0 * static_cast<double>(entry_bytes) / static_cast<double>(input_bytes));
  if (const auto parse = medians.times.find("parse"); parse != medians.times.end()) {
    for (const auto &[name, time] : medians.times)
      std::fprintf(stderr, "%-14s %7.3f x parse\n", name.c_str(), time / parse->second);
  }
}

} // namespace

} // namespace weft::bench

int main(int count, char **given) {
  // Defaults, which the caller's own flags follow and so override.
  std::string defaults[] = {"--benchmark_repetitions=25", "--benchmark_min_time=0.05",
                            "--benchmark_enable_random_interleaving=true",
                            "--benchmark_display_aggregates_only=true"};
  std::vector<char *> arguments(given, given + count);
  for (std::string &flag : defaults)
    arguments.insert(arguments.begin() + 1, flag.data());
  count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());

  const std::string_view tier_flag = "--tier=";
  std::string tier;
  std::vector<std::string> paths;
  for (const std::string_view argument : std::span(arguments).first(count).subspan(1)) {
    if (argument.starts_with(tier_flag))
      tier = argument.substr(tier_flag.size());
    else
      paths.emplace_back(argument);
  }
  if (paths.size() != 1) {
    std::fputs("usage: weft-bench MANIFEST [--tier=NAME] [--benchmark_...]\n", stderr);
    return 2;
  }
  try {
    weft::bench::run(weft::bench::load_manifest(paths[0], tier));
  } catch (const std::exception &error) {
    std::fprintf(stderr, "weft-bench: %s\n", error.what());
    return 1;
  }
}
