// Hands the sources of a run to its threads.
#include "tools/batch/work_queue.h"

namespace weft::tools {

std::optional<Work> WorkQueue::OpenFile::take() {
  const std::lock_guard lock(mutex);
  if (finished)
    return std::nullopt;
  std::optional<Source> source = container.next();
  finished = container.at_end();
  return Work{{place.file, place.source++}, std::move(source), finished};
}

Work WorkQueue::open(size_t file) try {
  const auto opened = std::make_shared<OpenFile>(file, inputs_[file], settings_);
  Work work = *opened->take();
  if (!work.is_last) {
    const std::lock_guard lock(mutex_);
    shared_[file] = opened;
    any_shared_ = true;
    changed_.notify_all();
  }
  count_opened();
  return work;
} catch (...) {
  count_opened();
  throw;
}

void WorkQueue::count_opened() {
  if (++files_opened_ == inputs_.size()) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }
}

// Takes from the earliest open file, so that few results wait to be reported in order.
std::optional<Work> WorkQueue::take_shared() {
  while (any_shared_) {
    std::unique_lock lock(mutex_);
    if (shared_.empty())
      break;
    const auto [file, opened] = *shared_.begin();
    lock.unlock();
    if (std::optional<Work> work = opened->take())
      return work;
    lock.lock();
    shared_.erase(file);
    any_shared_ = !shared_.empty();
  }
  return std::nullopt;
}

std::optional<Work> WorkQueue::take() {
  while (true) {
    if (std::optional<Work> work = take_shared())
      return work;
    if (const size_t file = next_file_++; file < inputs_.size())
      return open(file);
    // A file that another thread is opening may turn out to be a long log.
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !shared_.empty() || files_opened_ == inputs_.size(); });
    if (shared_.empty())
      return std::nullopt;
  }
}

} // namespace weft::tools
