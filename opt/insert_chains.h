// Finds what a run of inserts has put at an index, without stepping through the run.
#pragma once

#include "support/forest.h"

#include <weft/hash_table.h>
#include <weft/shader.h>

namespace weft::opt {

// An insert extends its operand's chain if it is the first to insert into it, and else starts one.
class InsertChains {
public:
  explicit InsertChains(Shader &shader)
      : shader_(shader), links_(shader.context()), versions_(shader.context()),
        latest_(shader.context()), inherited_(shader.context()) {}

  // In program order.
  void add(Value insert) {
    if (insert.id >= links_.size())
      links_.resize_zeroed(shader_.value_bound());
    Link link{insert, 0, false};
    const Value whole = shader_.operand(insert, 0);
    if (shader_.op(whole) == Op::insert && !std::exchange(links_[whole.id].extended, true))
      link = {links_[whole.id].first, links_[whole.id].place + 1, false};
    links_[insert.id] = link;
    Version &latest = latest_[pair_key(link.first.id, shader_.get(insert, attr::index))];
    latest = versions_.add(latest, insert);
  }

  // The insert that gave `whole` its part at `index`, or else what its inserts started from.
  Value source_of(Value whole, uint32_t index) {
    size_t steps = 0;
    Value at = whole;
    for (; shader_.op(at) == Op::insert && shader_.get(at, attr::index) != index; ++steps)
      at = step_back(links_[at.id], index);
    shader_.charge_budget(steps);
    if (steps > long_search)
      inherited_[pair_key(links_[whole.id].first.id, index)] = at;
    return at;
  }

private:
  using Version = Forest<Value>::Node;
  static constexpr size_t long_search = 4; // chains

  struct Link {
    Value first; // of its chain
    uint32_t place;
    bool extended;
  };

  // The chain's last insert at `index` up to the link, or else something that the chain rests on.
  Value step_back(Link link, uint32_t index) {
    const uint64_t key = pair_key(link.first.id, index);
    const auto is_early = [&](Version v) { return links_[versions_[v].id].place <= link.place; };
    if (const Version found = versions_.nearest(latest_.get(key), is_early))
      return versions_[found];
    const Value known = inherited_.get(key);
    return known ? shader_.resolve(known) : shader_.operand(link.first, 0);
  }

  Shader &shader_;
  Vec<Link> links_;        // by value
  Forest<Value> versions_; // each under the one before it in its chain at the same index
  // By a chain's first insert and an index:
  HashMap<uint64_t, Version> latest_;
  HashMap<uint64_t, Value> inherited_; // where a long search from that chain ended
};

} // namespace weft::opt
