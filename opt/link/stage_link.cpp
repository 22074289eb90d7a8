// Optimizes the varyings between two stages.
//
// Outputs and inputs are matched by location and component. Those that both stages reach only at
// fixed places become scalars. Each scalar can then go, turn into a constant, merge with another or
// move, by itself. Any other varying keeps its place, and can only be removed whole.
#include "opt/link/stage_link.h"

#include <weft/edit.h>
#include <weft/op_properties.h>

#include <tuple>

namespace weft::opt {

namespace {

// A bit for each component of each location.
class LocationSet {
public:
  explicit LocationSet(Context &context) : components_(context) {}

  void add(std::span<const TakenLocation> locations) {
    for (const auto &[location, declared] : locations) {
      components_.resize(std::max(components_.size(), location + 1));
      components_[location] |= declared.components;
    }
  }
  uint32_t operator[](uint32_t location) const {
    return location < components_.size() ? components_[location] : 0;
  }
  bool overlaps(std::span<const TakenLocation> locations) const {
    return std::ranges::any_of(locations, [&](const TakenLocation &it) {
      return ((*this)[it.location] & it.declared.components) != 0;
    });
  }
  bool shares_location(std::span<const TakenLocation> locations) const {
    return std::ranges::any_of(locations,
                               [&](const TakenLocation &it) { return (*this)[it.location] != 0; });
  }

private:
  Vec<uint32_t> components_;
};

bool exists(const Shader &shader, Value variable) { return shader.op(variable) == Op::variable; }

Set<Qualifier> qualifiers_of(const Shader &shader, Value variable) {
  return shader.variable(variable).decorations.qualifiers;
}

// What two scalars must have in common to share a location.
uint64_t packing_class(const Shader &shader, Value variable) {
  const Type scalar = shader.without_arrays(shader.pointee(shader.type(variable)));
  return pair_key(scalar.bits, (qualifiers_of(shader, variable) & interpolation_qualifiers).bits);
}

void move_to(Shader &shader, Value variable, uint32_t slot) {
  if (!exists(shader, variable))
    return;
  Decorations &decorations = shader.variable(variable).decorations;
  decorations.set(Decoration::location, slot / 4);
  decorations.clear(Decoration::component);
  if (slot % 4 != 0)
    decorations.set(Decoration::component, slot % 4);
}

// Removes the outputs that `is_wanted` refuses, unless the shader reads them itself.
template <class IsWanted> bool remove_outputs(Shader &shader, IsWanted is_wanted) {
  const Varyings outputs(shader, Storage::output);
  ValueMap<bool> is_removed(shader);
  bool changed = false;
  for (const Varying &output : outputs.all()) {
    is_removed[output.variable] =
        !output.is_read && !output.is_captured && !is_wanted(output, outputs.locations_of(output));
    changed |= is_removed[output.variable];
  }
  for (const Value access : outputs.accesses()) {
    if (is_removed[outputs.accessed_by(access).variable])
      shader.remove(access);
  }
  remove_varyings(shader, is_removed);
  return changed;
}

// Of the variable, or of the member of a block that the pointer leads into.
std::optional<BuiltIn> builtin_behind(const Shader &shader, Value pointer) {
  for (; selects_part(shader.op(pointer)); pointer = shader.operand(pointer, 0)) {
    if (shader.op(pointer) != Op::deref_member)
      continue;
    const Type block = shader.pointee(shader.type(shader.operand(pointer, 0)));
    if (const auto builtin =
            shader.members(block)[shader.get(pointer, attr::index)].decorations.builtin())
      return builtin;
  }
  return shader.variable(pointer).decorations.builtin();
}

bool has_builtin(const Shader &shader, Value variable) {
  const Type type = shader.without_arrays(shader.pointee(shader.type(variable)));
  return shader.variable(variable).decorations.builtin() ||
         (type.is(Kind::struct_) && std::ranges::any_of(shader.members(type), [](const Member &it) {
            return it.decorations.builtin().has_value();
          }));
}

} // namespace

// A varying that stays whole keeps all others at its locations whole, on both sides.
bool StageLink::split() {
  const Varyings sides[] = {Varyings(producer_, Storage::output),
                            Varyings(consumer_, Storage::input)};
  ValueMap<bool> is_split[] = {ValueMap<bool>(producer_), ValueMap<bool>(consumer_)};
  LocationSet whole(producer_.context());
  for (uint32_t side = 0; side < 2; ++side) {
    for (const Varying &varying : sides[side].all()) {
      is_split[side][varying.variable] = varying.can_split;
      if (!varying.can_split)
        whole.add(sides[side].locations_of(varying));
    }
  }
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (uint32_t side = 0; side < 2; ++side) {
      for (const Varying &varying : sides[side].all()) {
        producer_.charge_budget(32 + varying.location_count);
        if (is_split[side][varying.variable] &&
            whole.shares_location(sides[side].locations_of(varying))) {
          is_split[side][varying.variable] = false;
          whole.add(sides[side].locations_of(varying));
          has_grown = true;
        }
      }
    }
  }
  for (uint32_t side = 0; side < 2; ++side) {
    Shader &shader = side == 0 ? producer_ : consumer_;
    for (const auto [slot, variable] : split_varyings(shader, sides[side], is_split[side])) {
      if (slot >= 4 * Locations::limit)
        throw Error{ErrorKind::limit, "a varying lies past the last location"};
      slots_.resize(std::max(slots_.size(), slot + 1));
      (side == 0 ? slots_[slot].output : slots_[slot].input) = variable;
    }
    remove_varyings(shader, is_split[side]);
  }
  return !slots_.empty();
}

bool StageLink::remove_unread_outputs() {
  const Varyings inputs(consumer_, Storage::input);
  LocationSet read(producer_.context());
  for (const Varying &input : inputs.all()) {
    if (input.is_used || turns_on_sample_shading(consumer_, consumer_.variable(input.variable)))
      read.add(inputs.locations_of(input));
  }
  // A scalar that only the shader itself reads is a private variable, unless invocations share it.
  bool changed = false;
  for (uint32_t slot = 0; slot < slots_.size() && producer_.stage() != Stage::tess_control;
       ++slot) {
    Value &output = slots_[slot].output;
    if (!exists(producer_, output) || (read[slot / 4] >> slot % 4 & 1) != 0)
      continue;
    producer_.set_type(
        output, producer_.pointer_to(producer_.pointee(producer_.type(output)), Storage::private_));
    producer_.variable(output).decorations = {};
    output = {};
    changed = true;
  }
  return remove_outputs(producer_,
                        [&](const Varying &output, std::span<const TakenLocation> locations) {
                          return has_builtin(producer_, output.variable) ||
                                 read.overlaps(locations);
                        }) ||
         changed;
}

// By input: a constant, or the input that has the same value.
ValueMap<Value> StageLink::replacements_for_inputs() {
  // What every store to an output writes, or the output itself if they differ.
  ValueMap<Value> stored(producer_);
  ValueMap<bool> is_conditional(producer_);
  uint32_t depth = 0;
  for (const Value v : producer_.walk()) {
    depth += is_construct(producer_.op(v)) ? 1 : 0;
    depth -= producer_.op(v) == Op::end ? 1 : 0;
    if (producer_.op(v) != Op::store)
      continue;
    const Value output = deref_root(producer_, producer_.operand(v, 0));
    const Value value = producer_.operand(v, 1);
    stored[output] = !stored[output] || stored[output] == value ? value : output;
    is_conditional[output] |= depth != 0;
  }
  const bool has_one_vertex =
      producer_.stage() == Stage::vertex || producer_.stage() == Stage::tess_eval;
  ValueMap<Value> replacements(consumer_);
  HashTable<Slot> by_value(producer_.context());
  for (const Slot slot : slots_) {
    if (!exists(consumer_, slot.input))
      continue;
    const Type type = consumer_.without_arrays(consumer_.pointee(consumer_.type(slot.input)));
    const Value value = exists(producer_, slot.output) ? stored[slot.output] : Value{};
    // Vulkan leaves an input that is never written undefined.
    if (!value || is_constant_or_undef(producer_.op(value))) {
      replacements[slot.input] =
          consumer_.constant(type, producer_.constant_bits(value).value_or(0));
    } else if (has_one_vertex && value != slot.output && !is_conditional[slot.output]) {
      const auto [first, is_new] =
          by_value.find_or_insert(hash_key(producer_.context(), value.id), [&](const Slot &other) {
            return stored[other.output] == value &&
                   consumer_.type(other.input) == consumer_.type(slot.input) &&
                   qualifiers_of(consumer_, other.input) == qualifiers_of(consumer_, slot.input) &&
                   qualifiers_of(producer_, other.output) == qualifiers_of(producer_, slot.output);
          });
      if (is_new)
        first = slot;
      else
        replacements[slot.input] = first.input;
    }
  }
  return replacements;
}

bool StageLink::propagate_outputs() {
  const ValueMap<Value> replacements = replacements_for_inputs();
  const Varyings inputs(consumer_, Storage::input);
  bool changed = false;
  for (const Value access : inputs.accesses()) {
    const Value replacement = replacements[inputs.accessed_by(access).variable];
    if (!replacement)
      continue;
    changed = true;
    const Value pointer = consumer_.operand(access, 0);
    if (consumer_.is_constant(replacement))
      consumer_.replace(access, replacement);
    else if (consumer_.op(pointer) == Op::variable)
      consumer_.set_operand(access, 0, replacement);
    else
      consumer_.set_operand(
          access, 0,
          Builder(consumer_, access).element(replacement, consumer_.operand(pointer, 1)));
  }
  return changed;
}

void StageLink::remove_unused_inputs() {
  const Varyings inputs(consumer_, Storage::input);
  ValueMap<bool> is_removed(consumer_);
  for (const Varying &input : inputs.all())
    is_removed[input.variable] =
        !input.is_used && !has_builtin(consumer_, input.variable) &&
        !turns_on_sample_shading(consumer_, consumer_.variable(input.variable));
  remove_varyings(consumer_, is_removed);
}

// The scalars of each class fill locations of their own, in their old order, around the varyings
// that stayed whole.
void StageLink::pack() {
  remove_unused_inputs();
  struct Scalar {
    uint64_t output_class;
    uint64_t input_class;
    uint32_t slot;
  };
  Vec<Scalar> scalars(producer_.context());
  ValueMap<bool> is_split[] = {ValueMap<bool>(producer_), ValueMap<bool>(consumer_)};
  for (uint32_t slot = 0; slot < slots_.size(); ++slot) {
    const auto [output, input] = slots_[slot];
    is_split[0][output] = is_split[1][input] = true;
    if (exists(producer_, output))
      scalars.push_back({packing_class(producer_, output),
                         exists(consumer_, input) ? packing_class(consumer_, input) : 0, slot});
  }
  std::ranges::sort(scalars, {}, [](const Scalar &it) {
    return std::tuple(it.output_class, it.input_class, it.slot);
  });

  LocationSet whole(producer_.context());
  for (uint32_t side = 0; side < 2; ++side) {
    const Varyings varyings(side == 0 ? producer_ : consumer_,
                            side == 0 ? Storage::output : Storage::input);
    for (const Varying &varying : varyings.all()) {
      if (!is_split[side][varying.variable])
        whole.add(varyings.locations_of(varying));
    }
  }
  Vec<uint32_t> places(producer_.context());
  uint32_t next = 0;
  for (uint32_t i = 0; i < scalars.size(); ++i) {
    if (i != 0 && (scalars[i].output_class != scalars[i - 1].output_class ||
                   scalars[i].input_class != scalars[i - 1].input_class))
      next = (next + 3) / 4 * 4;
    while (whole[next / 4] != 0)
      next += 4;
    places.push_back(next++);
  }
  // A device has only so many locations, so the last one may not move up.
  if (places.empty() || places.back() / 4 > (slots_.size() - 1) / 4)
    return;
  for (uint32_t i = 0; i < scalars.size(); ++i) {
    move_to(producer_, slots_[scalars[i].slot].output, places[i]);
    move_to(consumer_, slots_[scalars[i].slot].input, places[i]);
  }
}

void keep_only_binning_outputs(Shader &shader) {
  const auto is_needed = [](std::optional<BuiltIn> builtin) {
    return builtin == BuiltIn::position || builtin == BuiltIn::point_size;
  };
  const Varyings outputs(shader, Storage::output);
  const PointerRoots roots(shader);
  Builder b(shader, shader.next(shader.entry_point()));
  // The shader may read its outputs back. So each gets a private copy, which takes every access.
  ValueMap<Value> copies(shader);
  for (const Varying &output : outputs.all()) {
    if (output.is_captured || roots.escapes(output.variable))
      continue;
    store_initializer(b, output.variable);
    copies[output.variable] =
        shader.add_variable(shader.pointee(shader.type(output.variable)), Storage::private_);
  }
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    const bool follows = selects_part(op) || op == Op::load || op == Op::store;
    const Value copy = follows ? copies[shader.operand(v, 0)] : Value{};
    if (!copy)
      continue;
    b.before(v);
    const Value private_access = b.copy(v);
    shader.set_operand(private_access, 0, copy);
    if (selects_part(op)) {
      shader.set_type(private_access,
                      shader.pointer_to(shader.pointee(shader.type(v)), Storage::private_));
      copies[v] = private_access;
    } else if (op == Op::load || !is_needed(builtin_behind(shader, shader.operand(v, 0)))) {
      shader.replace(v, op == Op::load ? private_access : Value{});
    }
  }
  remove_outputs(shader, [](const Varying &output, auto) { return output.is_used; });
}

} // namespace weft::opt
