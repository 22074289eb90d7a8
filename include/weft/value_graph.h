// A directed graph over a shader's values, for analyses that spread a fact until nothing changes.
#pragma once

#include <weft/shader.h>

namespace weft {

class ValueGraph {
public:
  explicit ValueGraph(const Shader &shader) : last_edges_(shader), edges_(shader.context(), 1) {}

  void add_edge(Value from, Value to) {
    edges_.push_back({to, std::exchange(last_edges_[from], edges_.size())});
  }

  // Calls `update(from, to)` for each edge that leaves a value of the work list. Where that returns
  // true, because `to` has changed, `to` joins the list. The list is empty afterwards.
  template <class Update> void propagate(Vec<Value> &work_list, Update update) const {
    while (!work_list.empty()) {
      const Value from = work_list.pop_back();
      for (uint32_t i = last_edges_[from]; i != 0; i = edges_[i].previous) {
        if (update(from, edges_[i].to))
          work_list.push_back(edges_[i].to);
      }
    }
  }

private:
  struct Edge {
    Value to;
    uint32_t previous; // from the same value
  };

  ValueMap<uint32_t> last_edges_; // in edges_, where 0 is none
  Vec<Edge> edges_;
};

// Calls `visit(from, to)` for each value that `v` hands on unchanged: an argument to its param, a
// returned value to `function`, which `v` stands in, and a function to the call of it.
template <class Visit>
void for_each_transfer(const Shader &shader, Value function, Value v, Visit visit) {
  const Op op = shader.op(v);
  Value param;
  if (shader.is(v, Trait::jump)) {
    param = shader.target_of(v);
  } else if (op == Op::loop || op == Op::case_) {
    param = v;
  } else if (op == Op::call) {
    param = shader.operand(v, 0);
    visit(param, v);
  } else if (op == Op::return_ && !shader.operands(v).empty()) {
    visit(shader.operand(v, 0), function);
  }
  if (!param)
    return;
  for (const Value argument : shader.arguments(v)) {
    param = shader.next(param);
    visit(argument, param);
  }
}

} // namespace weft
