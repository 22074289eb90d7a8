// The interface between one stage and the next.
#pragma once

#include "opt/link/varyings.h"

namespace weft::opt {

// Each step returns whether it changed a shader. That shader then needs optimize(), before a step
// can see what the change has left unused or constant.
class StageLink {
public:
  StageLink(Shader &producer, Shader &consumer)
      : producer_(producer), consumer_(consumer), slots_(producer.context()) {}

  // Both sides take apart the varyings that both can. The steps that change inputs work on those.
  bool split();
  // Changes only the producer.
  bool remove_unread_outputs();
  // Gives the consumer the outputs that are constant, and one input for outputs that are equal.
  bool propagate_outputs();
  // Removes the inputs that are left without a use or an output, and packs the split varyings.
  void pack();

  Shader &producer() const { return producer_; }
  Shader &consumer() const { return consumer_; }

private:
  // One component of a location. Either side may have no variable for it.
  struct Slot {
    Value output;
    Value input;
  };

  ValueMap<Value> replacements_for_inputs();
  void remove_unused_inputs();

  Shader &producer_;
  Shader &consumer_;
  Vec<Slot> slots_; // by 4 * location + component, as they were at first
};

// Removes the stores to all outputs but the position, the point size and what is captured.
void keep_only_binning_outputs(Shader &shader);

} // namespace weft::opt
