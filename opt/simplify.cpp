// Constant and branch folding, copy propagation and common subexpressions, in one forward walk.
//
// Uses follow definitions, so by the time that the walk reaches an instruction its operands are as
// simple as they will get, and by the time that it reaches a label it has seen every jump to it.
#include "ir/internals.h"
#include "ir/verify/typing.h"
#include "opt/identities.h"
#include "opt/operands.h"
#include "opt/steps.h"
#include "opt/twins.h"

#include <weft/fold.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>
#include <weft/texture.h>

#include <algorithm>

namespace weft::opt {

namespace {

class Simplifier {
public:
  explicit Simplifier(Shader &shader)
      : shader_(shader), facts_(shader), twins_(shader), is_open_(shader.context()),
        regions_(shader.context()), frames_(shader.context()),
        // Folding applies these controls to results, but not to the steps of a function.
        folds_floats_(!shader.has(Mode::rounding_rtz) && !shader.has(Mode::denorm_flush_to_zero)) {
    is_open_.push_back(true);
  }

  void run() {
    for (Value v = shader_.first(); v;) {
      look_ahead(shader_, v, 64);
      const Set<Trait> traits = shader_.info(shader_.op(v)).traits;
      if (traits.has(Trait::structure)) {
        v = visit_structure(v);
        continue;
      }
      const Value next = shader_.next(v);
      if (const Value same = visit(v, traits))
        shader_.replace(v, same);
      else
        facts_[v].region = region_;
      v = next;
    }
  }

private:
  struct Fact {
    uint32_t region; // of a value; 0 is always open
    // Of a label or a loop, the jumps to it. Of a param, the id of its only argument so far, or
    // `several`.
    uint32_t incoming;
  };
  static constexpr uint32_t several = UINT32_MAX;

  struct Frame {
    Value construct;
    uint32_t outer_region;
    uint32_t first_region; // in regions_
    Value chosen;          // of a switch on a constant, the case that it enters
    Value last_case;       // that was kept
  };

  // Values.

  Value visit(Value v, Set<Trait> traits) {
    const bool all_constant = settle(v);
    const Op op = shader_.op(v);
    if (op <= Op::store) { // a call, a pointer, a load or a store
      if (op == Op::store || (op == Op::load ? !loads_constant(v) : traits.has(Trait::reads)))
        return {};
    } else if (!traits.has(Trait::alu)) {
      if (traits.has_any({Trait::texture, Trait::image}))
        look_through_descriptors(v, traits);
      // A residency code stays beside its instruction.
      if (traits.has_any({Trait::reads, Trait::writes}) ||
          (traits.has(Trait::texture) && shader_.get(v, attr::sparse)))
        return {};
    } else if (all_constant && may_fold(v)) {
      if (const Value constant = fold_constants(shader_, v, WhenUndefined::keep_instruction))
        return constant;
    }
    if (may_have_identity(shader_, v)) {
      if (const Value same = apply_identities(shader_, v); same && same != v)
        return same;
    }
    return find_or_add(v, traits);
  }

  // Whether all the operands are constants or undefined.
  bool settle(Value v) {
    bool all_constant = true;
    visit_each(raw_operands(shader_, v), [&](Value &operand) {
      // One replacement is too common, and too irregular, for a branch.
      const Instruction &first = shader_[operand];
      const uint32_t is_replaced = first.op == Op::none ? ~0U : 0;
      operand = shader_.resolve({(first.link.id & is_replaced) | (operand.id & ~is_replaced)});
      all_constant &= is_constant_or_undef(shader_.op(operand));
    });
    return all_constant;
  }

  bool may_fold(Value v) const {
    return folds_floats_ || is_move(shader_.op(v)) ||
           !(shader_.type(v).is_float() || shader_.type(shader_.operand(v, 0)).is_float());
  }

  bool loads_constant(Value load) const {
    const Value pointer = shader_.operand(load, 0);
    const Storage storage = shader_.type(pointer).storage();
    if (!is_read_only(storage) || shader_.get(load, attr::access).has(Access::volatile_))
      return false;
    if (storage != Storage::input)
      return true;
    const Value variable = deref_root(shader_, pointer);
    if (shader_.op(variable) != Op::variable)
      return false;
    // These change while the shader runs, and older modules do not say so.
    const Decorations &decorations = shader_.variable(variable).decorations;
    const std::optional<BuiltIn> builtin = decorations.builtin();
    return !decorations.has(Qualifier::volatile_) && builtin != BuiltIn::helper_invocation &&
           builtin != BuiltIn::ray_tmax && builtin != BuiltIn::hit_t;
  }

  // Inlining and promotion bring into sight the derefs that lay behind a param or a local, and with
  // them what an image's variable permits, such as `readonly`.
  void look_through_descriptors(Value v, Set<Trait> traits) {
    const Value pointer = shader_.operand(v, 0);
    if (traits.has(Trait::texture)) {
      if (shader_.op(pointer) == Op::deref_image)
        shader_.set_operand(v, 0, shader_.operand(pointer, 0));
    } else {
      shader_.set(v, attr::access, effective_access(shader_, v));
    }
  }

  // An entry whose region has closed is overwritten by its next twin.
  Value find_or_add(Value v, Set<Trait> traits) {
    Value &entry = twins_.place_of(v, traits.has(Trait::commutative));
    if (entry) {
      const uint32_t region = facts_[entry].region;
      if (traits.has(Trait::convergent) ? region == region_ : is_open_[region])
        return entry;
    }
    entry = v;
    return {};
  }

  // Structure. Each of these returns the instruction at which the walk goes on.

  Value visit_structure(Value v) {
    switch (const Op op = shader_.op(v); op) {
    case Op::function:
    case Op::block:
    case Op::if_:
    case Op::switch_:
    case Op::loop:
      return open(v, op);
    case Op::else_:
      start_next_region();
      return shader_.next(v);
    case Op::case_:
      return visit_case(v);
    case Op::continuing:
      return visit_continuing(v);
    case Op::end:
      return close(v);
    default:
      if (is_jump(op))
        note_arguments(v, shader_.target_of(v));
      return shader_.next(v);
    }
  }

  void open_region() {
    region_ = is_open_.size();
    is_open_.push_back(true);
    regions_.push_back(region_);
  }

  void close_regions(uint32_t first) {
    while (regions_.size() > first)
      is_open_[regions_.pop_back()] = false;
  }

  void start_next_region() {
    close_regions(frames_.back().first_region);
    open_region();
  }

  void note_arguments(Value v, Value target) {
    ++facts_[target].incoming;
    Value param = target;
    for (const Value argument : shader_.arguments(v)) {
      param = shader_.next(param);
      uint32_t &only = facts_[param].incoming;
      if (argument != param && shader_.op(argument) != Op::undef)
        only = only == 0 || only == argument.id ? argument.id : several;
    }
  }

  // A param that always gets one value, which is in scope here, is that value. An unused param
  // takes its place, so that the jumps stay as they are until dead code goes.
  Value forward_params(Value opener) {
    Value v = shader_.next(opener);
    for (Value next; shader_.op(v) == Op::param; v = next) {
      next = shader_.next(v);
      const uint32_t only = facts_[v].incoming;
      if (shader_.op(opener) != Op::loop) // whose params come here once it has ended
        facts_[v].region = region_;
      if (only == several)
        continue;
      const Value same = only != 0 ? shader_.resolve({only}) : shader_.undef(shader_.type(v));
      if (same != v && is_open_[facts_[same].region]) {
        shader_.insert_before(v, shader_.create(Op::param, shader_.type(v), {}));
        shader_.replace(v, same);
      }
    }
    return v;
  }

  // Gives the params of `opener` the arguments of `v` for good.
  void bind_params(Value opener, Value v) {
    for (const Value argument : shader_.arguments(v))
      shader_.replace(shader_.next(opener), argument);
  }

  void remove_range(Value first, Value stop) {
    for (const Value v : shader_.walk(first, stop))
      shader_.remove(v);
  }

  void make_block(Value construct, Value end) {
    shader_.set_op(construct, Op::block);
    shader_.set_attrs(construct, {});
    shader_.set_operands(construct, {});
    set_link(shader_, construct, end);
  }

  Value open(Value v, Op op) {
    frames_.push_back({v, region_, regions_.size(), {}, {}});
    open_region();
    if (op == Op::if_ && shader_.op(shader_.operand(v, 0)) == Op::constant) {
      const Value second = shader_.next_label(v);
      const Value end = shader_.end_of(v);
      if (shader_.attrs(shader_.operand(v, 0)).bits != 0)
        remove_range(second, end);
      else
        remove_range(shader_.next(v), shader_.next(second));
      make_block(v, end);
    } else if (op == Op::switch_) {
      frames_.back().chosen = chosen_case(v);
    } else if (op == Op::loop) {
      note_arguments(v, v);
    }
    Value first = shader_.next(v);
    for (; shader_.op(first) == Op::param; first = shader_.next(first))
      facts_[first].region = region_;
    if (op == Op::loop) { // its params stay in scope when its body ends
      ++frames_.back().first_region;
      open_region();
    }
    return first;
  }

  Value chosen_case(Value construct) const {
    const Value selector = shader_.operand(construct, 0);
    if (shader_.op(selector) != Op::constant)
      return {};
    Value fallback;
    for (Value v = shader_.next(construct); shader_.op(v) != Op::end; v = shader_.next_label(v)) {
      for (const Value label : shader_.operands(v).from(1).first(shader_.get(v, attr::labels))) {
        if (label == selector)
          return v;
      }
      fallback = shader_.get(v, attr::is_default) ? v : fallback;
    }
    return fallback;
  }

  Value visit_case(Value v) {
    Frame &frame = frames_.back();
    const Value next_label = shader_.next_label(v);
    const bool fallen_into = facts_[v].incoming != 0;
    if (frame.chosen && frame.chosen != v && !fallen_into) {
      remove_range(v, next_label);
      if (frame.last_case)
        set_link(shader_, frame.last_case, next_label);
      return next_label;
    }
    frame.last_case = v;
    start_next_region();
    note_arguments(v, v);
    return forward_params(v);
  }

  Value visit_continuing(Value v) {
    const Value loop = frames_.back().construct;
    if (facts_[v].incoming != 0) {
      start_next_region();
      return forward_params(v);
    }
    const Value end = shader_.end_of(loop);
    remove_range(v, end);
    bind_params(loop, loop);
    make_block(loop, end);
    --frames_.back().first_region;
    return end;
  }

  // A switch with one case is a block. One that has lost its default needs another.
  void tidy_switch(const Frame &frame, Value end) {
    const Value first = shader_.next(frame.construct);
    if (first == frame.last_case) {
      bind_params(first, first);
      shader_.remove(first);
      return make_block(frame.construct, end);
    }
    for (Value v = first; v != end; v = shader_.next_label(v)) {
      if (shader_.get(v, attr::is_default))
        return;
    }
    shader_.set(first, attr::is_default, true);
  }

  Value close(Value end) {
    const Frame frame = frames_.pop_back();
    if (shader_.op(frame.construct) == Op::switch_)
      tidy_switch(frame, end);
    const Op op = shader_.op(frame.construct);
    const uint32_t exits = facts_[end].incoming;
    const Value last = shader_.previous(end);
    const bool ends_in_exit =
        shader_.op(last) == Op::exit && shader_.operand(last, 0) == frame.construct;
    region_ = frame.outer_region;
    if (op == Op::block && exits == (ends_in_exit ? 1 : 0))
      return dissolve(frame.construct, end, ends_in_exit);

    close_regions(op == Op::loop ? frame.first_region - 1 : frame.first_region);
    if (op == Op::loop)
      forward_params(frame.construct);
    if (exits == 0 && op != Op::function) {
      const Value label = remove_rest_of_region(end);
      shader_.insert_before(label, shader_.create(Op::unreachable, types::none, {}));
      return label;
    }
    return forward_params(end);
  }

  // A block that nothing leaves early becomes part of the region around it.
  Value dissolve(Value block, Value end, bool ends_in_exit) {
    if (ends_in_exit) {
      bind_params(end, shader_.previous(end));
      shader_.remove(shader_.previous(end));
    }
    const Value next = ends_in_exit ? shader_.next(end) : remove_rest_of_region(end);
    shader_.remove(block);
    shader_.remove(end);
    return next;
  }

  // Removes what follows `v`, and returns the label that ends its region.
  Value remove_rest_of_region(Value v) {
    Value label = shader_.next(v);
    while (!shader_.is(label, Trait::label))
      label = shader_.next(shader_.is(label, Trait::opens) ? shader_.end_of(label) : label);
    remove_range(shader_.next(v), label);
    return label;
  }

  Shader &shader_;
  ValueMap<Fact> facts_;
  TwinTable twins_;
  Vec<bool> is_open_;     // by region
  Vec<uint32_t> regions_; // the open ones
  Vec<Frame> frames_;
  uint32_t region_ = 0;
  bool folds_floats_;
};

} // namespace

void simplify(Shader &shader) { Simplifier(shader).run(); }

} // namespace weft::opt
