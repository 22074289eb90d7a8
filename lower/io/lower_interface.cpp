// Replaces input and output variables by intrinsics that name a location or a built-in.
//
//   load(&colors[i].y)        ->    load_input(i) location=3 locations=4 first_component=1
//   store(&out.position, p)   ->    store_builtin_output(p, 0) builtin=position
//
// One forward walk follows each chain of derefs from its variable to a place, and replaces the
// accesses at its end. The derefs are dead afterwards. The variables stay, as the interface.
#include "lower/index_sum.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/locations.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>

namespace weft {

namespace {

// Where a pointer into an input or an output leads.
struct Place {
  Storage storage = Storage::none;
  Value vertex = {};
  bool wants_vertex = false; // the next index chooses it
  Set<Qualifier> qualifiers = {};
  std::optional<BuiltIn> builtin = {};
  std::optional<uint32_t> base = {}; // the location of the variable or member, without the arrays
  Sum offset = {};                   // locations that arrays add, or a built-in's element
  uint64_t end = 0;                  // of the locations that a dynamic index may reach
  uint32_t component = 0;
  bool second_source = false;
  Type vector = {}; // of which `dynamic_component` picks one at run time
  Value dynamic_component = {};

  void adopt(const Decorations &decorations) {
    qualifiers |= decorations.qualifiers;
    if (decorations.builtin())
      builtin = decorations.builtin();
    if (decorations.has(Decoration::component))
      component = decorations.get(Decoration::component);
    second_source |= decorations.get(Decoration::index) != 0;
  }
  uint64_t location() const { return base.value_or(0) + offset.constant; }
  // A 64-bit number takes two of a location's components.
  uint32_t components_of(Type scalar) const { return !builtin && scalar.width() == 64 ? 2 : 1; }
};

struct InterfaceOps {
  Op load_input, interpolate, load_output, store;
};
constexpr InterfaceOps location_ops = {Op::load_input, Op::interpolate_input, Op::load_output,
                                       Op::store_output};
constexpr InterfaceOps builtin_ops = {Op::load_system_value, Op::interpolate_system_value,
                                      Op::load_builtin_output, Op::store_builtin_output};

std::optional<Interpolation> interpolation_of(Op op) {
  switch (op) {
  case Op::interpolate_at_centroid:
    return Interpolation::centroid;
  case Op::interpolate_at_sample:
    return Interpolation::sample;
  case Op::interpolate_at_offset:
    return Interpolation::offset;
  case Op::interpolate_at_vertex:
    return Interpolation::vertex;
  default:
    return std::nullopt;
  }
}

class InterfaceLowerer {
public:
  InterfaceLowerer(Shader &shader, const InterfaceOptions &options)
      : shader_(shader), options_(options), b_(shader), locations_(shader), rows_(shader),
        places_(shader.context(), 1), input_clips_(count_distances(shader, Storage::input).clip),
        output_clips_(count_distances(shader, Storage::output).clip) {}

  bool run(Value &at) {
    const uint32_t old_bound = shader_.value_bound();
    declare_variables();
    for (const Value v : shader_.walk()) {
      if (!may_take_pointers(shader_.op(v)))
        continue;
      at = v;
      for (const Value operand : shader_.operands(v)) {
        if (rows_[operand] != 0) {
          b_.before(v);
          visit(v, places_[rows_[operand]]);
          break;
        }
      }
    }
    // A dynamic index makes instructions even where no access follows.
    return changed_ || shader_.value_bound() != old_bound;
  }

private:
  void define(Value pointer, const Place &place) {
    rows_[pointer] = places_.size();
    places_.push_back(place);
  }

  void declare_variables() {
    b_.before(shader_.next(shader_.entry_point()));
    bool initialized = false;
    for (const Variable &variable : shader_.variables()) {
      const Storage storage = shader_.type(variable.value).storage();
      if (storage != Storage::input && storage != Storage::output)
        continue;
      Place place{.storage = storage, .wants_vertex = is_arrayed(shader_, variable)};
      place.adopt(variable.decorations);
      if (variable.decorations.has(Decoration::location))
        place.base = variable.decorations.get(Decoration::location);
      define(variable.value, place);
      if (storage == Storage::output)
        initialized |= store_initializer(b_, variable.value);
    }
    changed_ = initialized;
    // These stages share their outputs, so no invocation may start before all have initialized
    // them.
    if (initialized && shares_outputs(shader_.stage()))
      b_.emit(Op::barrier, {}, {},
              attr::execution(Scope::workgroup) | attr::scope(Scope::workgroup) |
                  attr::semantics({Semantics::acquire, Semantics::release, Semantics::output}));
  }

  void visit(Value v, Place place) {
    const Op op = shader_.op(v);
    const bool accesses = op == Op::load || op == Op::store || interpolation_of(op);
    if (!accesses && !selects_part(op))
      unsupported("a pointer to an input or an output can only be followed, loaded and stored");
    const Type pointee = shader_.pointee(shader_.type(shader_.operand(v, 0)));
    if (accesses) {
      if (!pointee.is_plain() || pointee.components() > 4)
        unsupported("an input or an output must be reached as scalars and short vectors");
      changed_ = true;
      return shader_.replace(v, place.dynamic_component ? access_component(v, place)
                                                        : access(v, place, pointee));
    }
    if (op == Op::deref_member)
      enter_member(place, pointee, shader_.get(v, attr::index));
    else
      enter_element(place, pointee, shader_.operand(v, 1));
    define(v, place);
  }

  void enter_member(Place &place, Type structure, uint32_t index) const {
    if (place.builtin)
      malformed("a built-in cannot be a structure");
    const Locations::MemberPlace member = locations_.place(structure, index);
    if (member.absolute)
      place.base = member.location;
    else
      place.offset.constant += member.location;
    const Decorations &decorations = shader_.members(structure)[index].decorations;
    if (decorations.builtin()) {
      if (place.offset.dynamic)
        malformed("a block of built-ins cannot be in an array");
      place.offset = {};
    }
    place.adopt(decorations);
  }

  void enter_element(Place &place, Type parent, Value index) {
    if (std::exchange(place.wants_vertex, false)) {
      place.vertex = b_.convert(index, shader_.type(index).with_width(32));
      return;
    }
    // An index past the end must not turn into another variable's location.
    const std::optional<uint64_t> bits = shader_.constant_bits(index);
    const bool is_known = bits && *bits < shader_.child_count(parent);
    const auto known = static_cast<uint32_t>(bits.value_or(0));
    if (parent.is_vector()) {
      if (is_known) {
        place.component += known * place.components_of(parent);
      } else {
        place.vector = parent;
        place.dynamic_component = index;
      }
      return;
    }
    if (!place.builtin && place.qualifiers.has(Qualifier::per_view))
      unsupported("the views of a per-view output have no locations");
    const Type child = shader_.child_type(parent, 0);
    const uint32_t scale = place.builtin ? shader_.leaf_count(child) : locations_.count(child);
    if (is_known) {
      place.offset.constant += uint64_t{known} * scale;
      return;
    }
    if (!place.offset.dynamic)
      place.end = place.location() + locations_.count(parent);
    const Value scaled =
        b_.emit(Op::imul, types::u32, {b_.convert(index, types::u32), b_.u32(scale)});
    place.offset.add(b_, types::u32, scaled, 1);
  }

  // Other invocations may share an output, so only the chosen component is stored.
  Value access_component(Value v, Place place) {
    const Type vector = place.vector;
    if (vector.components() > 4)
      unsupported("an input or an output must be reached as scalars and short vectors");
    if (shader_.op(v) != Op::store)
      return b_.emit(Op::extract_dynamic, vector.component(),
                     {access(v, place, vector), place.dynamic_component});
    for (uint32_t i = 0; i < vector.components(); ++i) {
      const Value chosen =
          b_.alu(Op::ieq, {place.dynamic_component,
                           shader_.constant(shader_.type(place.dynamic_component), i)});
      emit_if(b_, chosen, {}, [&] { return access(v, place, vector.component()); });
      place.component += place.components_of(vector);
    }
    return {};
  }

  // Three or four 64-bit numbers spill into the next location.
  Value access(Value v, Place place, Type type) {
    const Value stored = shader_.op(v) == Op::store ? shader_.operand(v, 1) : Value{};
    const bool is_wide = place.components_of(type) == 2;
    if (is_wide && place.component >= 4 && place.component < 8) {
      place.component -= 4;
      ++place.offset.constant;
    }
    if (!is_wide || type.components() <= 2)
      return emit(v, place, type, stored);
    const Type rest = type.vector(type.components() - 2);
    const Value low = emit(v, place, type.vector(2), stored ? b_.leading(stored, 2) : Value{});
    ++place.offset.constant;
    if (stored)
      return emit(v, place, rest,
                  rest.is_scalar() ? b_.extract(stored, 2) : b_.swizzle(stored, {2, 3}));
    const Value high = emit(v, place, rest, {});
    Value components[4];
    for (uint32_t i = 0; i < type.components(); ++i)
      components[i] = b_.extract(i < 2 ? low : high, i % 2);
    return b_.vector(std::span(components, type.components()));
  }

  Value emit(Value v, Place place, Type type, Value stored) {
    if (place.component + uint64_t{type.components()} * place.components_of(type) > 4)
      malformed("an input or an output runs past its location's four components");
    const bool is_volatile =
        !is_interpolation(shader_.op(v)) && shader_.get(v, attr::access).has(Access::volatile_);
    Attrs attrs =
        attr::first_component(place.component) |
        attr::relaxed(shader_.get(v, attr::relaxed) || place.qualifiers.has(Qualifier::relaxed)) |
        attr::qualifiers(place.qualifiers.without(
                             {Qualifier::relaxed, Qualifier::readonly, Qualifier::writeonly}) |
                         (is_volatile ? Qualifier::volatile_ : Set<Qualifier>()));
    attrs |= place.builtin ? name_builtin(place, *place.builtin) : name_location(place);

    Value operands[3];
    size_t count = 0;
    if (stored)
      operands[count++] = stored;
    operands[count++] = place.offset.value(b_, types::u32);
    const InterfaceOps &ops = place.builtin ? builtin_ops : location_ops;
    Op op = stored                             ? ops.store
            : place.storage == Storage::output ? ops.load_output
                                               : ops.load_input;
    if (const std::optional<Interpolation> where = interpolation_of(shader_.op(v))) {
      if (place.vertex)
        malformed("an input that is given for each vertex cannot be interpolated");
      op = ops.interpolate;
      attrs |= attr::at(*where);
      if (*where != Interpolation::centroid)
        operands[count++] = shader_.operand(v, 1);
    } else if (place.vertex) {
      operands[count++] = place.vertex;
    }
    const Value result =
        b_.emit(op, stored ? types::none : type, std::span(operands, count), attrs);
    return stored ? Value{} : result;
  }

  Attrs name_builtin(Place &place, BuiltIn builtin) const {
    if (!options_.merge_clip_and_cull ||
        (builtin != BuiltIn::clip_distance && builtin != BuiltIn::cull_distance))
      return attr::builtin(builtin);
    if (builtin == BuiltIn::cull_distance)
      place.offset.constant += place.storage == Storage::input ? input_clips_ : output_clips_;
    const bool is_dynamic = static_cast<bool>(place.offset.dynamic);
    return attr::builtin(BuiltIn::clip_distance) | attr::with_cull(true) |
           attr::only_clip(is_dynamic && builtin == BuiltIn::clip_distance) |
           attr::only_cull(is_dynamic && builtin == BuiltIn::cull_distance);
  }

  // Moves the constant part of the offset into the attributes.
  static Attrs name_location(Place &place) {
    if (!place.base)
      malformed("an input or an output has neither a location nor a built-in");
    const uint64_t location = place.location();
    const uint64_t end = place.offset.dynamic && place.end > location ? place.end : location + 1;
    if (end > Locations::limit)
      fail(ErrorKind::limit, {"more than ", Locations::limit, " locations"});
    place.offset.constant = 0;
    return attr::location(static_cast<uint32_t>(location)) |
           attr::locations(static_cast<uint32_t>(end - location)) |
           attr::second_source(place.second_source);
  }

  Shader &shader_;
  InterfaceOptions options_;
  Builder b_;
  const Locations locations_;
  ValueMap<uint32_t> rows_; // in places_, whose row 0 is unused
  Vec<Place> places_;
  uint32_t input_clips_;
  uint32_t output_clips_;
  bool changed_ = false;
};

} // namespace

Result<bool> pass::lower_interface(Shader &shader, const PipelineOptions &options) {
  InterfaceLowerer lowerer(shader, driver_options(options).io.value_or(InterfaceOptions{}));
  return with_error_location(shader, [&](Value &at) { return lowerer.run(at); });
}

} // namespace weft
