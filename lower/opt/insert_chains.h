// Finds what a run of inserts has put at an index, without stepping through the run.
#pragma once

#include "ir/internals.h"
#include "ir/number_table.h"

namespace weft::opt {

// An insert extends its operand's chain if it is the first to insert into it, and else starts one.
class InsertChains {
public:
  explicit InsertChains(Shader &shader)
      : shader_(shader), links_(shader.context()), latest_(shader.context()) {}

  // In program order.
  void add(Value insert) {
    if (insert.id >= links_.size())
      links_.resize_zeroed(shader_.value_bound());
    Link link{insert, 0, {}, false};
    const Value whole = shader_.operand(insert, 0);
    if (shader_.op(whole) == Op::insert && !std::exchange(links_[whole.id].extended, true))
      link = {links_[whole.id].first, links_[whole.id].place + 1, {}, false};
    link.earlier =
        std::exchange(latest_[key_of(link.first.id, shader_.get(insert, attr::index))], insert);
    links_[insert.id] = link;
  }

  // The insert that gave `whole` its part at `index`, or else what its inserts started from.
  Value source_of(Value whole, uint32_t index) {
    size_t steps = 0;
    Value found;
    for (; !found && shader_.op(whole) == Op::insert; ++steps) {
      const Link link = links_[whole.id];
      found = latest_.find(key_of(link.first.id, index));
      for (; found && links_[found.id].place > link.place; ++steps)
        found = links_[found.id].earlier;
      whole = shader_.operand(link.first, 0);
    }
    spend(shader_, steps);
    return found ? found : whole;
  }

private:
  struct Link {
    Value first; // of its chain
    uint32_t place;
    Value earlier; // in its chain, at the same index
    bool extended;
  };

  Shader &shader_;
  Vec<Link> links_;           // by value
  NumberTable<Value> latest_; // by a chain's first insert and an index
};

} // namespace weft::opt
