// Turns switches, early returns and other forward jumps into nested ifs, so that they need no loop.
//
//   block @b {                          %r = if %p { exit(%x) }
//     if %p { exit @b(%x) }      ->          else { A; exit(%y) }
//     A
//     exit @b(%y)
//   }
//
// A jump escapes from an `if` when it names a construct further out, other than the innermost loop.
// The steps are:
//
// 1. Where something escapes from an `if` that has one exit of its own, the code after the `if`
//    moves to that exit. If that code is only a jump, it can stand in place of any number of exits.
// 2. Any other `if` that something escapes from becomes a block. route_jumps() makes the escaping
//    jumps leave it with a code, and tests that code after it. Step 1 then applies to those tests.
// 3. Every exit of a block is now the last thing on its path, and becomes the results of the ifs.
//
// Step 1 nests code only so deep. A block with more early exits than that stays, and
// reduce_control_flow() makes a loop of it.
#include "lower/control_flow/legalize_exits.h"
#include "lower/control_flow/single_return.h"

#include <weft/edit.h>
#include <weft/passes.h>
#include <weft/value_graph.h>

namespace weft {

namespace {

// How the jumps use each construct.
class Exits {
public:
  struct Construct {
    Value instruction;
    Value parent;
    Value loop;       // the innermost that it is or stands in
    Value region_end; // the label that ends the region around it
    uint32_t depth;
    uint32_t escapes_to; // the least depth that a jump from inside it names
    uint32_t exit_count;
    bool has_early_exit;
    bool has_exit_from_loop;

    bool has_escape() const { return escapes_to < depth; }
  };

  explicit Exits(const Shader &shader)
      : shader_(shader), constructs_(shader.context()), rows_(shader), exits_(shader) {
    Vec<Value> open(shader.context(), 1);    // the constructs around the walk
    Vec<Value> regions(shader.context(), 1); // the labels that end their current regions
    for (const Value v : shader.walk()) {
      if (shader.is(v, Trait::opens)) {
        const Value outer_loop = open.back() ? row(open.back()).loop : Value{};
        rows_[v] = constructs_.size();
        constructs_.push_back({v, open.back(), shader.op(v) == Op::loop ? v : outer_loop,
                               regions.back(), open.size(), open.size(), 0, false, false});
        open.push_back(v);
        regions.push_back(shader.next_label(v));
      } else if (shader.op(v) == Op::end) {
        const uint32_t escapes_to = row(open.pop_back()).escapes_to;
        regions.pop_back();
        if (open.back())
          row(open.back()).escapes_to = std::min(row(open.back()).escapes_to, escapes_to);
      } else if (shader.is(v, Trait::label)) {
        regions.back() = shader.next_label(v);
      } else if (shader.is(v, Trait::jump)) {
        add_jump(v, row(open.back()));
      }
    }
  }

  std::span<const Construct> constructs() const { return constructs_; } // in program order
  ValueGraph::Successors of(Value construct) const { return exits_.successors(construct); }

private:
  Construct &row(Value construct) { return constructs_[rows_[construct]]; }

  void add_jump(Value jump, Construct &around) {
    Construct &target = row(shader_.operand(jump, 0));
    if (target.instruction != around.loop)
      around.escapes_to = std::min(around.escapes_to, target.depth);
    if (shader_.op(jump) != Op::exit)
      return;
    exits_.add_edge(target.instruction, jump);
    ++target.exit_count;
    target.has_early_exit |= &target != &around;
    target.has_exit_from_loop |= target.loop != around.loop;
  }

  const Shader &shader_;
  Vec<Construct> constructs_;
  ValueMap<uint32_t> rows_;
  ValueGraph exits_;
};

// Step 1.
class ContinuationMover {
public:
  explicit ContinuationMover(Shader &shader)
      : shader_(shader), exits_(shader), heights_(shader), indices_(shader) {}

  // What follows a construct is dealt with before it moves, and a construct before those inside it.
  bool run() {
    bool changed = false;
    ValueMap<const Exits::Construct *> by_end(shader_);
    for (const Exits::Construct &construct : exits_.constructs())
      by_end[shader_.end_of(construct.instruction)] = &construct;
    Vec<const Exits::Construct *> order(shader_.context());
    for (Value v = shader_.last(); v; v = shader_.previous(v)) {
      if (by_end[v] != nullptr && by_end[v]->has_escape() && by_end[v]->exit_count != 0 &&
          shader_.op(by_end[v]->instruction) != Op::loop)
        order.push_back(by_end[v]);
    }
    for (const Exits::Construct *const construct : order)
      changed |= forward_exits(*construct) || move_continuation(*construct);
    return changed;
  }

private:
  static constexpr uint32_t most_height = 128;
  static constexpr uint32_t most_forwarded_arguments = 4096;

  //   if @a { ... exit @a(%x) ... } (%p); exit @b(%p, %y)    ->    if { ... exit @b(%x, %y) ... }
  bool forward_exits(const Exits::Construct &construct) {
    const Value end = shader_.end_of(construct.instruction);
    const Value onward = shader_.after_params(end);
    if (shader_.op(onward) != Op::exit ||
        uint64_t{construct.exit_count} * shader_.operands(onward).size() > most_forwarded_arguments)
      return false;
    uint32_t count = 0;
    for (const Value param : shader_.params(end))
      indices_[param] = ++count;
    Vec<Value> operands(shader_.context());
    for (const Value exit : exits_.of(construct.instruction)) {
      operands.clear();
      for (const Value operand : shader_.operands(onward)) {
        const uint32_t index = indices_[operand];
        operands.push_back(index != 0 ? shader_.operand(exit, index) : operand);
      }
      shader_.set_operands(exit, operands);
    }
    close(end, construct.region_end);
    return true;
  }

  bool move_continuation(const Exits::Construct &construct) {
    const Value label = construct.region_end;
    const Value end = shader_.end_of(construct.instruction);
    if (construct.exit_count != 1 || construct.has_exit_from_loop || heights_[label] >= most_height)
      return false;
    const Value exit = *exits_.of(construct.instruction).begin();
    const uint32_t height = ++heights_[label];
    heights_[shader_.next(exit)] = height;
    bind_params(shader_, end, shader_.arguments(exit));
    shader_.move_before(exit, shader_.next(end), shader_.previous(label));
    shader_.remove(exit);
    close(end, label);
    return true;
  }

  void close(Value end, Value label) {
    remove_range(shader_, shader_.next(end), label);
    Builder(shader_, label).emit(Op::unreachable, {});
  }

  Shader &shader_;
  const Exits exits_;
  ValueMap<uint32_t> heights_; // by label: the nesting that has been added to the region before it
  ValueMap<uint32_t> indices_; // of a param: that of its argument among the operands of an exit
};

// Step 2. Within a loop, a jump that escapes from the loop too can simply become a `break`.
bool wrap_ifs(Shader &shader) {
  const Exits exits(shader);
  ValueMap<bool> is_in_block(shader); // of a construct: what stands directly in it is
  bool changed = false;
  for (const Exits::Construct &construct : exits.constructs()) {
    const Value v = construct.instruction;
    const bool is_wrapped =
        shader.op(v) == Op::if_ &&
        (construct.has_early_exit ||
         (construct.has_escape() && construct.exit_count != 0 && is_in_block[construct.parent]));
    is_in_block[v] = is_wrapped || shader.op(v) == Op::block ||
                     (shader.op(v) == Op::if_ && std::as_const(is_in_block)[construct.parent]);
    if (!is_wrapped)
      continue;
    const Value block = wrap_in_block(shader, v);
    for (const Value exit : exits.of(v))
      shader.set_operand(exit, 0, block);
    changed = true;
  }
  return changed;
}

//   if { A; exit @b(%x) } else { B; exit @b(%y) }; unreachable
//     ->    %r = if { A; exit(%x) } else { B; exit(%y) }; exit @b(%r)
bool gather_exits(Shader &shader, Value branch, ValueMap<uint32_t> &exit_counts) {
  if (exit_counts[branch] != 0)
    return false;
  Value block;
  for (const bool condition : {true, false}) {
    const Value last = arm_of(shader, branch, condition).last;
    if (!block && shader.op(last) == Op::exit && shader.op(shader.operand(last, 0)) == Op::block)
      block = shader.operand(last, 0);
    if (block && is_exit_of(shader, last, block)) {
      shader.set_operand(last, 0, branch);
      --exit_counts[block];
    }
  }
  if (!block)
    return false;
  const Value unreached = shader.next(shader.end_of(branch));
  const Value label = end_of_region(shader, unreached);
  remove_range(shader, unreached, label);
  Builder b(shader, label);
  b.exit(block, copy_params(b, shader.end_of(block)));
  return true;
}

// Step 3.
bool dissolve_blocks(Shader &shader) {
  ValueMap<uint32_t> exit_counts(shader);
  bool changed = false;
  for (Value v = shader.first(); v;) {
    const Value construct = shader.op(v) == Op::end ? shader.construct_of(v) : Value{};
    if (shader.op(v) == Op::exit) {
      ++exit_counts[shader.operand(v, 0)];
    } else if (shader.op(construct) == Op::if_) {
      changed |= gather_exits(shader, construct, exit_counts);
    } else if (shader.op(construct) == Op::block &&
               exit_counts[construct] ==
                   (is_exit_of(shader, shader.previous(v), construct) ? 1 : 0)) {
      v = dissolve_block(shader, construct);
      changed = true;
      continue;
    }
    v = shader.next(v);
  }
  return changed;
}

} // namespace

Result<bool> pass::remove_blocks(Shader &shader, const PipelineOptions &) {
  bool changed = return_only_at_end(shader);
  changed |= lower_switches(shader, ExitPolicy::if_loop_and_block);
  changed |= place_blocks(shader, ExitPolicy::if_loop_and_block);
  if (!shader.contains(Op::block))
    return changed;
  changed |= ContinuationMover(shader).run();
  changed |= wrap_ifs(shader);
  if (route_jumps(shader)) {
    ContinuationMover(shader).run();
    changed = true;
  }
  changed |= dissolve_blocks(shader);
  check_nesting(shader);
  return changed;
}

} // namespace weft
