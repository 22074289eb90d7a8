// Joins a param with the one that it is passed to, if it is not used after that one begins.
//
// Uses are compared by their place in the program, and a use in a loop that the param is outside of
// counts as lasting to the end of that loop. The sets grow by union-find.
#include "lower/control_flow/coalesce.h"

#include <weft/edit.h>

#include <algorithm>

namespace weft {

namespace {

class Coalescer {
public:
  explicit Coalescer(const Shader &shader)
      : shader_(shader), nodes_(shader), labels_(shader.context()) {}

  ValueMap<Value> run() {
    number_instructions();
    find_last_uses();
    for (const Value v : shader_.walk()) {
      const Value receiver = shader_.op(v) == Op::case_ ? Value{} : receiver_of(shader_, v);
      if (receiver)
        join_arguments(v, receiver);
    }
    ValueMap<Value> leaders(shader_);
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::param)
        leaders[v] = nodes_[v].leader;
    }
    return leaders;
  }

private:
  struct Node {
    uint32_t position;
    uint32_t last_use;
    Value opener; // of a param
    Value leader;
    Value next_member; // the members of a set form a ring
    uint32_t size;     // of the set that it leads
  };

  void number_instructions() {
    uint32_t position = 0;
    Value opener;
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) != Op::param)
        opener = v;
      nodes_[v] = {++position, 0, opener, v, v, 1};
      if (v != opener)
        labels_[pair_key(v.id, opener.id)] = true;
    }
  }

  void find_last_uses() {
    Vec<Value> loops(shader_.context()); // the open ones, outermost first
    for (const Value v : shader_.walk()) {
      for (const Value operand : shader_.operands(v)) {
        if (shader_.op(operand) != Op::param)
          continue;
        Node &node = nodes_[operand];
        const Value *const outermost = std::ranges::partition_point(
            loops, [&](Value loop) { return nodes_[loop].position < node.position; });
        const Value last = outermost != loops.end() ? shader_.end_of(*outermost) : v;
        node.last_use = std::max(node.last_use, nodes_[last].position);
      }
      if (shader_.op(v) == Op::loop)
        loops.push_back(v);
      else if (!loops.empty() && v == shader_.end_of(loops.back()))
        loops.pop_back();
    }
  }

  // A switch stores the arguments of all its cases at once, so the params of a case stay alone.
  void join_arguments(Value v, Value receiver) {
    uint32_t index = shader_.first_argument(v);
    for (const Value param : shader_.params(receiver)) {
      const Value argument = shader_.operand(v, index++);
      if (shader_.op(argument) != Op::param || shader_.op(receiver) == Op::case_ ||
          shader_.op(nodes_[argument].opener) == Op::case_)
        continue;
      const uint32_t start = nodes_[receiver].position;
      const bool is_of_this_trip = shader_.op(v) == Op::repeat && nodes_[argument].position > start;
      if (is_of_this_trip || nodes_[argument].last_use <= start)
        join(nodes_[argument].leader, nodes_[param].leader);
    }
  }

  template <class Visit> void for_each_member(Value leader, Visit visit) {
    Value member = leader;
    do {
      visit(nodes_[member]);
      member = nodes_[member].next_member;
    } while (member != leader);
  }

  void join(Value small, Value large) {
    if (small == large)
      return;
    if (nodes_[small].size > nodes_[large].size)
      std::swap(small, large);
    bool shares_label = false;
    shader_.charge_budget(nodes_[small].size);
    for_each_member(small, [&](const Node &member) {
      shares_label |= labels_.get(pair_key(large.id, member.opener.id));
    });
    if (shares_label)
      return;
    for_each_member(small, [&](Node &member) {
      member.leader = large;
      labels_[pair_key(large.id, member.opener.id)] = true;
    });
    std::swap(nodes_[small].next_member, nodes_[large].next_member);
    nodes_[large].size += nodes_[small].size;
  }

  const Shader &shader_;
  ValueMap<Node> nodes_;
  HashMap<uint64_t, bool> labels_; // by leader and label: whether the set has a param there
};

} // namespace

ValueMap<Value> coalesce_params(const Shader &shader) { return Coalescer(shader).run(); }

} // namespace weft
