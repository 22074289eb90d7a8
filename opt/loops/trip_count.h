// Finds how often a loop runs, by running it on what is constant.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

struct TripCount {
  uint32_t starts; // the most times that the body is entered
  uint64_t cost;   // of what does not fold away in all those trips, in about ALU ops
  uint32_t inner_loops = UINT32_MAX; // that those trips reach, each counted once for each trip
  // The end of a construct directly in the body, if the last trip does not get past it.
  Value last_stop = {};
};

class TripCounter {
public:
  explicit TripCounter(Shader &shader);

  // None if the loop may run longer, or cost more, than `most`.
  std::optional<TripCount> count(Value loop, TripCount most);

private:
  // A value is known, or a label is reached, only on the trip with this number.
  struct State {
    uint32_t trip;
    bool follows_params; // of the loop, so it may be another number on the next trip
    uint64_t bits;
  };

  std::optional<uint64_t> known(Value v) const;
  bool is_counter(Value v) const { return states_[v].trip == trip_ && states_[v].follows_params; }
  void set(Value v, std::optional<uint64_t> bits, bool follows_params = false);
  bool is_reached(Value label) const { return states_[label].trip == trip_; }
  bool run_trip(Value loop, uint64_t most_cost);
  Value run_structure(Value loop, Value v);
  bool can_end_loop(Value branch);
  void take_edge(Value jump, Value label);
  std::optional<uint64_t> decided_test(Value v);
  void evaluate(Value v);

  Shader &shader_;
  bool folds_floats_;
  ValueMap<State> states_;
  Vec<std::optional<uint64_t>> next_params_;
  uint32_t trip_ = 0;
  uint64_t steps_left_; // for all loops together
  // Of the loop at hand:
  uint64_t cost_ = 0;
  uint32_t inner_loops_ = 0;
  Value stop_;
  bool is_first_trip_ = false;
  bool repeats_ = false;
  bool may_be_counted_ = false; // on this trip, a counter has decided a test, or a part of one
};

} // namespace weft::opt
