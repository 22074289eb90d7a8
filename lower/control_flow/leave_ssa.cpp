// Turns params into registers: locals that jumps store to, and that users load.
//
//   loop (i = 0) { ... repeat(i + 1) }    ->    r = 0;  loop { ... r = r + 1; repeat }
//
// A param that is passed on to another shares its register, and the copy goes. One forward walk
// keeps track of which param each register holds. A use loads the register if it still holds the
// param, and else takes a copy that was loaded where the param began. So any sharing is correct,
// and coalesce_params() only has to make it profitable. A jump loads all its arguments before it
// stores any, so values that swap places need nothing more.
#include "lower/control_flow/coalesce.h"

#include <weft/edit.h>
#include <weft/passes.h>

namespace weft {

namespace {

class RegisterMaker {
public:
  explicit RegisterMaker(Shader &shader)
      : shader_(shader), b_(shader), params_(shader.context()), states_(shader), held_(shader),
        changes_(shader.context()), open_(shader.context()), inner_ends_(shader) {}

  bool run(Value &at) {
    find_params();
    if (params_.empty())
      return false;
    const ValueMap<Value> leaders = coalesce_params(shader_);
    for (const Value param : params_) {
      Value &shared = states_[leaders[param]].home;
      if (!shared)
        shared = shader_.add_variable(shader_.type(param), Storage::function, shader_.name(param));
      states_[param].home = Value(shared);
    }
    for (const Value v : shader_.walk()) {
      at = v;
      visit(v);
    }
    at = {};
    for (const Value param : params_)
      shader_.remove(param);
    return true;
  }

private:
  struct ParamState {
    Value home;   // its register
    Value opener; // that it follows
    Value copy;   // loaded where it began
    Value spare;  // a register for the copy, which takes it into a continuing region
    Value load;   // the latest, and the stretch of straight code that it stands in
    uint32_t stretch;
  };
  struct Change {
    Value home;
    Value param;
    Value held_before;
  };
  struct Construct {
    uint32_t first_change;  // in changes_
    uint32_t region_change; // the first of the current region
  };

  void find_params() {
    Value opener;
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::param) {
        params_.push_back(v);
        states_[v].opener = opener;
        continue;
      }
      opener = v;
      if (shader_.op(v) == Op::end)
        inner_ends_[shader_.construct_of(v)] = params_.size();
    }
  }

  void visit(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::param) {
      ++params_seen_;
      return hold(states_[v].home, v);
    }
    if (op != Op::case_) // its switch has passed its arguments
      use_operands(v, v);
    if (op == Op::switch_) {
      for (Value label = shader_.next(v); label != shader_.end_of(v);
           label = shader_.next_label(label))
        use_operands(label, v);
    }
    if (shader_.is(v, Trait::label))
      close_region(v);
    else if (shader_.is(v, Trait::opens))
      open_construct(v);
  }

  void hold(Value home, Value param) {
    if (held_[home] != param)
      changes_.push_back({home, param, std::exchange(held_[home], param)});
  }

  // On a later trip, a register that the loop sets anywhere holds something else.
  void open_construct(Value construct) {
    ++stretch_;
    open_.push_back({changes_.size(), changes_.size()});
    if (shader_.op(construct) != Op::loop && shader_.op(construct) != Op::switch_)
      return;
    // A switch sets the params of all its cases, and one case may fall into another.
    shader_.charge_budget(inner_ends_[construct] - params_seen_);
    for (uint32_t i = params_seen_; i < inner_ends_[construct]; ++i)
      hold(states_[params_[i]].home, {});
    open_.back().region_change = changes_.size();
  }

  // The next arm starts from what held before this one. Where paths meet, a register that any of
  // them has set holds nothing known.
  void close_region(Value label) {
    ++stretch_;
    Construct &construct = open_.back();
    const Op op = shader_.op(label);
    if (op == Op::continuing)
      return close_loop_body(shader_.construct_of(label));
    const uint32_t first = op == Op::end ? construct.first_change : construct.region_change;
    shader_.charge_budget(changes_.size() - first);
    for (uint32_t i = changes_.size(); i-- > first;)
      held_[changes_[i].home] = op == Op::end ? Value{} : changes_[i].held_before;
    construct.region_change = changes_.size();
    if (op == Op::end)
      open_.pop_back();
  }

  // The loop's own params stay, unless the body has set their registers again.
  void close_loop_body(Value loop) {
    in_continuing_[loop] = true;
    const uint32_t first = open_.back().region_change;
    shader_.charge_budget(changes_.size() - first);
    for (uint32_t i = first; i < changes_.size(); ++i) {
      if (states_[changes_[i].param].opener != loop)
        held_[changes_[i].home] = {};
    }
  }

  // Code goes before `position`.
  void use_operands(Value v, Value position) {
    b_.before(position);
    const Value receiver = receiver_of(shader_, v);
    const uint32_t first = receiver ? shader_.first_argument(v) : shader_.operands(v).size();
    for (uint32_t i = 0; i < first; ++i)
      shader_.set_operand(v, i, read(shader_.operand(v, i)));
    if (!receiver)
      return;
    // read() may put code directly after the params, so they are counted off by the arguments.
    const auto for_each_argument = [&](auto visit) {
      Value param = receiver;
      for (uint32_t i = first; i < shader_.operands(v).size(); ++i) {
        param = shader_.next(param);
        visit(i, shader_.operand(v, i), param);
      }
    };
    for_each_argument([&](uint32_t i, Value argument, Value param) {
      const bool is_there = held_[states_[param].home] == argument;
      shader_.set_operand(v, i, is_there ? shader_.undef(shader_.type(param)) : read(argument));
    });
    for_each_argument([&](uint32_t, Value argument, Value param) {
      if (shader_.op(argument) != Op::undef)
        b_.store(states_[param].home, argument);
    });
    filter_arguments(shader_, v, [](uint32_t) { return false; });
  }

  Value read(Value v) {
    if (shader_.op(v) != Op::param)
      return v;
    ParamState &state = states_[v];
    if (state.load && state.stretch == stretch_)
      return state.load;
    Value home = state.home;
    if (held_[home] != v) {
      if (!in_continuing_[state.opener])
        return copy_of(v);
      home = spare_for(v);
    }
    state.stretch = stretch_;
    return state.load = b_.load(home, shader_.attrs(v));
  }

  Value copy_of(Value param) {
    ParamState &state = states_[param];
    if (!state.copy) {
      Builder start(shader_);
      start.after(state.opener);
      state.copy = start.load(state.home, shader_.attrs(param));
    }
    return state.copy;
  }

  Value spare_for(Value param) {
    ParamState &state = states_[param];
    if (!state.spare) {
      state.spare = shader_.add_variable(shader_.type(param), Storage::function);
      Builder start(shader_);
      start.after(copy_of(param));
      start.store(state.spare, state.copy);
    }
    return state.spare;
  }

  Shader &shader_;
  Builder b_;
  Vec<Value> params_; // in program order
  ValueMap<ParamState> states_;
  ValueMap<Value> held_; // by register: the param whose value it has here, or none
  Vec<Change> changes_;
  Vec<Construct> open_;
  ValueMap<uint32_t> inner_ends_;         // by construct: how many params come before its end
  ValueMap<bool> in_continuing_{shader_}; // by loop
  uint32_t params_seen_ = 0;
  uint32_t stretch_ = 0;
};

} // namespace

Result<bool> pass::leave_ssa(Shader &shader, const PipelineOptions &) {
  return with_error_location(shader, [&](Value &at) { return RegisterMaker(shader).run(at); });
}

} // namespace weft
