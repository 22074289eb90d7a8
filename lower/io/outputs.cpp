// Writes each output once, at the end of the shader or at each emitted vertex, and never reads one.
//
//   store_output p;  y = load_output;  store_output -y    ->    r = p;  r = -r;  store_output r
//
// Each component of an output becomes a local, which the clean-up promotes. A dynamic index selects
// among the locals that it may reach. The last stores take neighbouring components together.
#include "lower/control_flow/single_return.h"
#include "lower/formula.h"
#include "lower/io/offsets.h"

#include <weft/alias.h>
#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>

#include <algorithm>
#include <tuple>

namespace weft {

namespace {

bool accesses_output(Op op) {
  return family_of(op) == OpFamily::io && op_info(op).memory == OpMemory::output;
}

// One scalar of an output.
struct Component {
  Op store;
  Attrs place; // the attributes that name the output
  uint32_t offset;
  uint32_t index; // `first_component` of an access to it alone
  Type type;
  Value local;
  bool is_written;
  Attrs flags; // the qualifiers and the precision of its stores

  auto key() const { return std::tuple(store == Op::store_output, place.bits, offset, index); }
};

class OutputWriter {
public:
  explicit OutputWriter(Shader &shader)
      : shader_(shader), offsets_(shader, Storage::output), b_(shader), f_(b_),
        components_(shader.context()), rows_(shader.context()) {}

  void run(Value &at) {
    const bool emits = shader_.stage() == Stage::geometry;
    if (!emits)
      return_only_at_end(shader_);
    Vec<Value> ends(shader_.context());
    for (const Value v : shader_.walk()) {
      at = v;
      const Op op = shader_.op(v);
      if (accesses_output(op)) {
        b_.before(v);
        shader_.replace(v, shader_.is(v, Trait::store) ? redirect_store(v) : redirect_load(v));
      } else if (op == (emits ? Op::emit_vertex : Op::return_)) {
        ends.push_back(v);
      }
    }
    std::ranges::sort(components_, {}, &Component::key);
    for (const Value end : ends) {
      at = end;
      b_.before(end);
      store_all();
    }
  }

private:
  static constexpr uint64_t flag_bits = attr::relaxed.mask() | attr::qualifiers.mask();

  static uint32_t step_of(Op store, Type type) {
    return store == Op::store_output && type.width() == 64 ? 2 : 1;
  }

  Component &component(Value access, const FixedPlace &fixed, Type type, uint32_t i) {
    const Op store = has_location(shader_.op(access)) ? Op::store_output : Op::store_builtin_output;
    const Component wanted = {
        .store = store,
        .place = {fixed.attrs.bits & ~flag_bits & ~attr::first_component.mask()},
        .offset = fixed.offset,
        .index = fixed.attrs.get(attr::first_component) + i * step_of(store, type),
        .type = type.component(),
        .local = {},
        .is_written = false,
        .flags = attr::relaxed(true)};
    const uint64_t hash = hash_combine(hash_key(shader_.context(), wanted.place.bits),
                                       pair_key(wanted.offset, wanted.index));
    const auto [row, is_new] = rows_.find_or_insert(hash, [&](uint32_t other) {
      return components_[other].key() == wanted.key() &&
             components_[other].type.width() == type.width();
    });
    if (is_new) {
      row = components_.size();
      components_.push_back(wanted);
      components_.back().local = shader_.add_variable(wanted.type, Storage::function);
    }
    return components_[row];
  }

  // None for a constant offset.
  Value is_chosen(Value offset, const FixedPlace &place) {
    return shader_.is_constant(offset) ? Value{} : f_(Op::ieq, {offset, place.chosen_by});
  }

  Value redirect_store(Value v) {
    const Value stored = shader_.operand(v, 0);
    const Type type = shader_.type(stored);
    for (const FixedPlace &place : offsets_.places(v)) {
      const Value chosen = is_chosen(shader_.operand(v, 1), place);
      for (uint32_t i = 0; i < type.components(); ++i) {
        Component &to = component(v, place, type, i);
        to.is_written = true;
        to.flags =
            attr::relaxed(to.flags.get(attr::relaxed) && place.attrs.get(attr::relaxed)) |
            attr::qualifiers(to.flags.get(attr::qualifiers) | place.attrs.get(attr::qualifiers));
        const Value x = f_.as(to.type, b_.extract(stored, i));
        b_.store(to.local, chosen ? b_.select(chosen, x, b_.load(to.local)) : x);
      }
    }
    return {};
  }

  Value redirect_load(Value v) {
    const Type type = shader_.type(v);
    Value result;
    for (const FixedPlace &place : offsets_.places(v)) {
      Value parts[4];
      for (uint32_t i = 0; i < type.components(); ++i)
        parts[i] = f_.as(type.component(), b_.load(component(v, place, type, i).local));
      const Value whole = b_.vector(std::span(parts, type.components()));
      result = result ? b_.select(is_chosen(shader_.operand(v, 0), place), whole, result) : whole;
    }
    return result ? result : shader_.undef(type);
  }

  static bool follows(const Component &next, const Component &last) {
    return next.is_written && next.store == last.store && next.place == last.place &&
           next.offset == last.offset && next.type == last.type && next.flags == last.flags &&
           next.index == last.index + step_of(last.store, last.type);
  }

  void store_all() {
    for (uint32_t i = 0; i < components_.size();) {
      const Component &first = components_[i++];
      if (!first.is_written)
        continue;
      Value parts[4] = {b_.load(first.local)};
      size_t count = 1;
      for (; count < 4 && i < components_.size() && follows(components_[i], components_[i - 1]);
           ++i)
        parts[count++] = b_.load(components_[i].local);
      b_.emit(first.store, {}, {b_.vector(std::span(parts, count)), b_.u32(first.offset)},
              first.place | first.flags | attr::first_component(first.index));
    }
  }

  Shader &shader_;
  const Offsets offsets_;
  Builder b_;
  Formula f_;
  Vec<Component> components_;
  HashTable<uint32_t> rows_; // of components_, until those are sorted
};

// Whether every access is a store at a fixed place, among those that directly precede an end, and
// no two of them overlap.
bool writes_once(const Shader &shader) {
  const Op end = shader.stage() == Stage::geometry ? Op::emit_vertex : Op::return_;
  Vec<Value> stores(shader.context()); // since the last end
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op == end && (end != Op::return_ || shader.next(v) == shader.last())) {
      stores.clear();
    } else if (accesses_output(op)) {
      if (!shader.is(v, Trait::store) || !shader.is_constant(shader.operand(v, 1)))
        return false;
      shader.charge_budget(stores.size());
      if (std::ranges::any_of(stores,
                              [&](Value other) { return alias(shader, v, other) != Alias::no; }))
        return false;
      stores.push_back(v);
    } else if (!stores.empty() && !is_move(op)) {
      return false;
    }
  }
  return true;
}

} // namespace

Result<bool> pass::write_outputs_once(Shader &shader, const PipelineOptions &) {
  if (shares_outputs(shader.stage()) || writes_once(shader))
    return false;
  with_error_location(shader, [&](Value &at) { OutputWriter(shader).run(at); });
  return true;
}

} // namespace weft
