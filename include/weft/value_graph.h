// A directed graph over a shader's values, for analyses that spread a fact until nothing changes.
#pragma once

#include <weft/shader.h>

namespace weft {

class ValueGraph {
  struct Edge {
    Value to;
    uint32_t previous; // from the same value
  };

public:
  // Where the edges from one value lead, the latest edge first.
  class Successors {
  public:
    Successors(const Vec<Edge> &edges, uint32_t at) : edges_(&edges), at_(at) {}
    Successors begin() const { return *this; }
    Successors end() const { return {*edges_, 0}; }
    Value operator*() const { return (*edges_)[at_ - 1].to; }
    void operator++() { at_ = (*edges_)[at_ - 1].previous; }
    bool operator==(const Successors &other) const { return at_ == other.at_; }

  private:
    const Vec<Edge> *edges_;
    uint32_t at_;
  };

  explicit ValueGraph(const Shader &shader)
      : shader_(shader), last_edges_(shader.context()), edges_(shader.context()) {}

  void add_edge(Value from, Value to) {
    if (from.id >= last_edges_.size()) [[unlikely]] // a graph without edges takes no storage
      last_edges_.resize_zeroed(shader_.value_bound());
    edges_.push_back({to, std::exchange(last_edges_[from.id], edges_.size() + 1)});
  }

  bool has_edges(Value from) const { return last_edge(from) != 0; }
  Successors successors(Value from) const { return {edges_, last_edge(from)}; }

  // Calls `update(from, to)` for each edge that leaves a value of the work list. Where that returns
  // true, because `to` has changed, `to` joins the list. The list is empty afterwards.
  template <class Update> void propagate(Vec<Value> &work_list, Update update) const {
    while (!work_list.empty()) {
      const Value from = work_list.pop_back();
      for (const Value to : successors(from)) {
        if (update(from, to))
          work_list.push_back(to);
      }
    }
  }

private:
  // Edges are numbered from 1, and 0 is none.
  uint32_t last_edge(Value from) const {
    return from.id < last_edges_.size() ? last_edges_[from.id] : 0;
  }

  const Shader &shader_;
  Vec<uint32_t> last_edges_; // by value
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
