// Turns a non-uniform descriptor into a loop over uniform ones.
#include "lower/loop_until.h"
#include "lower/texture/rule.h"

#include <algorithm>

namespace weft::lowering {

namespace {

// One turn of the loop, which serves the lanes that have the same descriptors as a chosen lane.
class Turn {
public:
  // Without `lane`, the first active one is chosen.
  Turn(Builder &b, Value lane) : b_(b), lane_(lane) {}

  // The chosen lane's deref, index or handle.
  Value uniform(Value descriptor) {
    if (descriptor != last_[0])
      last_ = {descriptor, b_.shader().type(descriptor).is_pointer() ? rebuilt(descriptor)
                                                                     : shared(descriptor)};
    return last_[1];
  }
  Value matches() { return matches_ ? matches_ : b_.boolean(true); }

private:
  Value shared(Value own) {
    if (b_.shader().is_constant(own))
      return own;
    const Value chosen =
        lane_ ? b_.alu(Op::subgroup_shuffle, {own, lane_}) : b_.alu(Op::broadcast_first, {own});
    Value same = b_.alu(Op::ieq, {own, chosen});
    if (b_.shader().type(same).is_vector())
      same = b_.alu(Op::all, {same});
    matches_ = matches_ ? b_.alu(Op::band, {matches_, same}) : same;
    return chosen;
  }

  Value rebuilt(Value pointer) {
    Shader &shader = b_.shader();
    Vec<Value> chain(shader.context());
    for (; shader.is(pointer, Trait::deref); pointer = shader.operand(pointer, 0))
      chain.push_back(pointer);
    while (!chain.empty()) {
      const Value step = chain.pop_back();
      const bool indexes = shader.operands(step).size() == 2;
      const Value index = indexes ? shared(shader.operand(step, 1)) : Value{};
      const Value copy = b_.copy(step);
      shader.set_operand(copy, 0, pointer);
      if (indexes) {
        shader.set_operand(copy, 1, index);
        shader.set(copy, attr::non_uniform, false);
      }
      pointer = copy;
    }
    return pointer;
  }

  Builder &b_;
  Value lane_;
  Value matches_;
  std::array<Value, 2> last_ = {}; // a combined image and sampler is asked for twice
};

Components listed(Results results) {
  Components list;
  for (const Value v : {results.value, results.residency}) {
    if (v)
      list.add(v);
  }
  return list;
}

ValueList arguments(const Components &list) { return std::span(list.items, list.count); }

Results params_like(Builder &b, Results model) {
  const auto param = [&](Value v) { return v ? b.param(b.shader().type(v)) : Value{}; };
  return {param(model.value), param(model.residency)};
}

// loop { i = broadcast_first(index);  if (i == index) exit op(i) }
template <class Instruction, class Choose>
Results lane_by_lane(Site &site, Instruction instruction, Choose choose, Next<Instruction> next) {
  Builder &b = site.b;
  Results results = {};
  const auto is_served = [&] {
    Turn turn(b, {});
    choose(turn, instruction);
    return turn.matches();
  };
  loop_until(b, is_served, [&](Value loop) {
    results = next(instruction);
    b.exit(loop, arguments(listed(results)));
  });
  return params_like(b, results);
}

void choose_descriptors(Turn &turn, Texture &t) {
  for (const DescriptorSources *sources : {&texture_sources, &sampler_sources}) {
    for (const Source kind : {sources->deref, sources->offset, sources->handle}) {
      if (t.has(kind))
        t.set(kind, turn.uniform(t.find(kind)));
    }
    t.attrs.set(sources->non_uniform, false);
  }
}

// Derivatives need the whole quad, so here every lane takes every turn and keeps its own result:
// loop { i = index of the first lane not yet served;  r = i == index ? op(i) : r }
Results all_lanes_together(Site &site, Texture t, NextTexture next) {
  Builder &b = site.b;
  const bool has_code = site.residency && t.attrs.get(attr::sparse);
  const Results zeros = {site.shader.zero(t.type),
                         has_code ? site.shader.zero(site.residency) : Value{}};
  Components carried = listed(zeros);
  carried.add(b.boolean(true));
  const Value loop = b.begin_loop(arguments(carried));
  const Results before = params_like(b, zeros);
  const Value waited = b.param(types::boolean);
  Turn turn(b, b.emit(Op::ballot_lsb, types::u32, {b.alu(Op::ballot, {waited})}));
  choose_descriptors(turn, t);
  const Results now = next(t);
  const Value mine = turn.matches();
  const Results kept = {b.select(mine, now.value, before.value),
                        has_code ? b.select(mine, now.residency, before.residency) : Value{}};
  const Value waits = b.alu(Op::band, {waited, b.alu(Op::bnot, {mine})});
  const Value branch = b.begin_if(b.alu(Op::vote_any, {waits}));
  b.exit(branch);
  b.begin_else(branch);
  b.exit(loop, arguments(listed(kept)));
  b.end(branch);
  carried = listed(kept);
  carried.add(waits);
  b.jump(Op::continue_, loop, arguments(carried));
  b.begin_continuing(loop);
  carried = listed(params_like(b, zeros));
  carried.add(b.param(types::boolean));
  b.jump(Op::repeat, loop, arguments(carried));
  b.end(loop);
  return params_like(b, zeros);
}

bool varies(const Shader &shader, Value descriptor, bool flagged) {
  if (!descriptor)
    return false;
  if (!shader.type(descriptor).is_pointer())
    return flagged && !shader.is_constant(descriptor);
  size_t steps = 0;
  for (Value v = descriptor; shader.is(v, Trait::deref); v = shader.operand(v, 0), ++steps) {
    if (shader.operands(v).size() == 2 && !shader.is_constant(shader.operand(v, 1)) &&
        (flagged || shader.get(v, attr::non_uniform)))
      return true;
  }
  shader.charge_budget(steps);
  return false;
}

bool has_non_uniform(const Site &site, const Texture &t) {
  return std::ranges::any_of(std::array{&texture_sources, &sampler_sources}, [&](auto *sources) {
    const bool flagged = t.attrs.get(sources->non_uniform);
    return varies(site.shader, t.find(sources->deref), flagged) ||
           varies(site.shader, t.find(sources->offset), flagged) ||
           varies(site.shader, t.find(sources->handle), flagged);
  });
}

} // namespace

const TextureRule non_uniform_texture_rule = {
    {Lowering::non_uniform}, has_non_uniform, [](Site &site, Texture t, NextTexture next) {
      return uses_derivatives(t) && site.shader.has_derivatives()
                 ? all_lanes_together(site, t, next)
                 : lane_by_lane(site, t, choose_descriptors, next);
    }};

const ImageRule non_uniform_image_rule = {
    {Lowering::non_uniform},
    [](const Site &site, const ImageAccess &access) {
      return varies(site.shader, access.image, access.attrs.get(attr::non_uniform));
    },
    [](Site &site, ImageAccess access, NextImage next) {
      const auto choose = [](Turn &turn, ImageAccess &chosen) {
        chosen.image = turn.uniform(chosen.image);
        chosen.attrs.set(attr::non_uniform, false);
      };
      return lane_by_lane(site, access, choose, next);
    }};

} // namespace weft::lowering
