// Hands the sources of a run to its threads. Each thread opens files by itself, and all share a
// file that holds several shaders.
#pragma once

#include "tools/batch/batch.h"
#include "tools/input/container.h"

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace weft::tools {

// Where a source stands in the report.
struct Place {
  size_t file = 0;
  size_t source = 0;
  auto operator<=>(const Place &) const = default;
};

// One source to judge. A file's items are numbered from 0, and only the last may lack a source.
struct Work {
  Place place;
  std::optional<Source> source;
  bool is_last;
};

class WorkQueue {
public:
  WorkQueue(const std::vector<Input> &inputs, const ReadSettings &settings)
      : inputs_(inputs), settings_(settings) {}

  // None at the end. May be called from any thread.
  std::optional<Work> take();

private:
  struct OpenFile {
    OpenFile(size_t file, const Input &input, const ReadSettings &settings)
        : container(input.path, input.named, settings.limits, settings.shader), place{file} {}
    std::optional<Work> take();

    std::mutex mutex;
    Container container;
    Place place;
    bool finished = false;
  };

  Work open(size_t file);
  void count_opened();
  std::optional<Work> take_shared();

  const std::vector<Input> &inputs_;
  const ReadSettings &settings_;
  std::atomic<size_t> next_file_ = 0;
  std::atomic<size_t> files_opened_ = 0;
  std::atomic<bool> any_shared_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, std::shared_ptr<OpenFile>> shared_; // by file
};

} // namespace weft::tools
