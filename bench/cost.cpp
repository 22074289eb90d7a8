// Measures processor time and resident memory, as Linux counts them.
#include "bench/cost.h"

#include "tests/generators/families.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace weft::bench {

namespace {

double status_bytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != key;) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

// Successive children otherwise take turns on the cores, whose speeds differ in a virtual machine.
void stay_on_this_core() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(std::max(sched_getcpu(), 0), &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

} // namespace

Cost measure(const generators::Words &module,
             const std::function<void(Context &, const generators::Words &)> &work) {
  static Cost *const shared = static_cast<Cost *>(
      mmap(nullptr, sizeof(Cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0));
  const auto run = [&](const generators::Words &words) {
    Context context;
    work(context, words);
  };
  stay_on_this_core();
  malloc_trim(0);
  if (fork() == 0) {
    // The first pass reads in the code, whose pages would count as memory.
    run(generators::straight_line(1));
    std::ofstream("/proc/self/clear_refs") << 5; // resets the peak
    const double before = status_bytes("VmRSS:");
    const std::clock_t start = std::clock();
    run(module);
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

Cost median(std::vector<Cost> costs) {
  std::ranges::sort(costs, {}, &Cost::seconds);
  return costs[costs.size() / 2];
}

} // namespace weft::bench
