// Checks that a loop which waits for another invocation is kept. No such loop ends in a test, so
// its results show nothing.
#pragma once

#include "eval/verify/annotations/annotations.h"

namespace weft::eval {

// Whether `v` reads memory anew each time: it is atomic, volatile, or coherent outside shared
// memory.
bool polls(const Shader &shader, Value v);

// Ends a run, with an Error, once the shader is seen to wait.
class WaitWatcher final : public RunObserver {
public:
  // With `enough_polls`, it waits as soon as it has polled so often. Otherwise it waits when a lane
  // keeps polling, and keeps coming to a branch on what it read with all its values unchanged.
  explicit WaitWatcher(uint64_t enough_polls = UINT64_MAX) : enough_polls_(enough_polls) {}

  void on_instruction(Machine &m, Value v) override;

  Value waits_at;           // the last instruction that polled, if the shader waits
  bool is_doubtful = false; // the other shader need not wait there
  uint64_t poll_count = 0;  // each instruction counts once for its subgroup
  uint64_t fuel_used = 0;

private:
  struct Visits {
    uint64_t state = 0; // a hash of the lane's values
    uint64_t poll_count = 0;
    uint32_t repeats = 0;
  };
  bool repeats_itself(const Lane &lane, Value branch);

  uint64_t enough_polls_;
  Value last_poll_;
  std::map<std::pair<uint32_t, uint32_t>, Visits> visits_; // by branch and invocation
};

} // namespace weft::eval
