// Turns each dynamic index into a small local into selects over all its elements.
//
//   x = a[i]    ->    x = i == 2 ? a[2] : i == 1 ? a[1] : a[0]
//   a[i] = x    ->    a[0] = i == 0 ? x : a[0];  a[1] = i == 1 ? x : a[1];  ...
//
// Every index is then a constant, so the clean-up makes SSA values of the elements. What an access
// costs is the number of elements that it can reach. So the optimizer also takes a larger local,
// such as a short array of structures, if no access to it reaches too many.

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/passes.h>
#include <weft/pointers.h>

namespace weft {

namespace {

class Indexing {
public:
  Indexing(Shader &shader, uint32_t most_elements, uint32_t most_leaves)
      : shader_(shader), b_(shader), roots_(shader), reachable_(shader), chain_(shader.context()),
        most_elements_(most_elements), most_leaves_(most_leaves), reaches_too_many_(shader) {}

  bool run(Value &at) {
    count_reachable_elements();
    bool changed = false;
    for (const Value v : shader_.walk()) {
      at = v;
      const Op op = shader_.op(v);
      if ((op == Op::load || op == Op::store) && is_wanted(shader_.operand(v, 0))) {
        rewrite(v);
        changed = true;
      }
    }
    at = {};
    return changed;
  }

private:
  bool is_dynamic_step(Value deref) const {
    return shader_.op(deref) == Op::deref_element &&
           !shader_.constant_bits(shader_.operand(deref, 1)) &&
           shader_.child_count(shader_.pointee(shader_.type(shader_.operand(deref, 0)))) != 0;
  }

  void count_reachable_elements() {
    for (const Value v : shader_.walk()) {
      if (!selects_part(shader_.op(v)))
        continue;
      const Value whole = shader_.operand(v, 0);
      uint64_t count = reachable_[whole];
      if (is_dynamic_step(v))
        count = std::max<uint64_t>(count, 1) *
                shader_.child_count(shader_.pointee(shader_.type(whole)));
      reachable_[v] = static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX));
      reaches_too_many_[roots_.root(v)] |= count > most_elements_;
    }
  }

  bool is_wanted(Value pointer) {
    const Value root = roots_.root(pointer);
    if (reachable_[pointer] == 0 || !root || !is_local(shader_.type(root).storage()) ||
        roots_.escapes(root))
      return false;
    const uint32_t leaves = shader_.leaf_count(shader_.pointee(shader_.type(root)));
    return leaves <= most_elements_ || (leaves <= most_leaves_ && !reaches_too_many_[root]);
  }

  void rewrite(Value access) {
    chain_.clear();
    Value pointer = shader_.operand(access, 0);
    for (; reachable_[pointer] != 0; pointer = shader_.operand(pointer, 0))
      chain_.push_back(pointer);
    b_.before(access);
    access_ = access;
    result_ = {};
    visit(pointer, chain_.size(), {});
    shader_.replace(access, result_);
  }

  // Follows the last `steps` of the chain from `pointer`, in every way that they can go. The depth
  // is that of the variable's type.
  void visit(Value pointer, uint32_t steps, Value chosen) {
    if (steps == 0)
      return access_candidate(pointer, chosen);
    const Value step = chain_[steps - 1];
    if (!is_dynamic_step(step)) {
      const Value copy = b_.copy(step);
      shader_.set_operand(copy, 0, pointer);
      return visit(copy, steps - 1, chosen);
    }
    const Value index = shader_.operand(step, 1);
    const Type type = shader_.type(index);
    const uint64_t reachable = uint64_t{1} << (type.width() - 1);
    const uint32_t count = shader_.child_count(shader_.pointee(shader_.type(pointer)));
    for (uint32_t i = 0; i < count && i < reachable; ++i) {
      const Value hit = b_.alu(Op::ieq, {index, shader_.constant(type, i)});
      const Value both = chosen ? b_.alu(Op::band, {chosen, hit}) : hit;
      visit(b_.child(pointer, i), steps - 1, both);
    }
  }

  void access_candidate(Value pointer, Value chosen) {
    const Attrs attrs = shader_.attrs(access_);
    const Value held = b_.load(pointer, attrs);
    if (shader_.op(access_) == Op::store)
      b_.store(pointer, b_.select(chosen, shader_.operand(access_, 1), held), attrs);
    else
      result_ = result_ ? b_.select(chosen, held, result_) : held;
  }

  Shader &shader_;
  Builder b_;
  const PointerRoots roots_;
  ValueMap<uint32_t> reachable_; // of a pointer: the elements that it may name, or 0 if it is fixed
  Vec<Value> chain_;             // from the access's pointer back to the first dynamic step
  uint32_t most_elements_;
  uint32_t most_leaves_;
  ValueMap<bool> reaches_too_many_; // by variable
  Value access_;
  Value result_;
};

} // namespace

Result<bool> pass::lower_indexing_to_selects(Shader &shader, const PipelineOptions &options) {
  if (!has_locals(shader))
    return false;
  constexpr uint32_t most_leaves_when_optimizing = 64;
  const DriverOptions &driver = driver_options(options);
  const uint32_t asked = driver.select_elements;
  Indexing indexing(shader, asked != 0 ? asked : DriverOptions::usual_select_elements,
                    driver.optimize ? most_leaves_when_optimizing : 0);
  return with_error_location(shader, [&](Value &at) { return indexing.run(at); });
}

} // namespace weft
