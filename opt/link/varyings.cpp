// Finds the accesses to inputs or outputs, and takes their variables apart.
//
//   var %color: output f32x2 location=1          var %color: output f32 location=1
//   store %color, %v                       ->    var %color.1: output f32 location=1 component=1
//                                                store %color, %v.x;  store %color.1, %v.y
#include "opt/link/varyings.h"

#include <weft/builder.h>
#include <weft/op_properties.h>

namespace weft::opt {

namespace {

bool is_captured(const Shader &shader, const Variable &variable) {
  const auto has_offset = [](const Decorations &it) { return it.has(Decoration::offset); };
  const Type type = shader.without_arrays(shader.pointee(shader.type(variable.value)));
  return shader.has(Mode::xfb) && shader.type(variable.value).storage() == Storage::output &&
         (has_offset(variable.decorations) ||
          (type.is(Kind::struct_) &&
           std::ranges::any_of(shader.members(type), has_offset, &Member::decorations)));
}

// Whether the variable, or any of its members, is a built-in or belongs to another stream.
bool has_fixed_part(const Shader &shader, const Variable &variable) {
  const auto is_fixed = [](const Decorations &it) {
    return it.builtin() || it.get(Decoration::stream) != 0;
  };
  const Type type = shader.without_arrays(shader.pointee(shader.type(variable.value)));
  return is_fixed(variable.decorations) ||
         (type.is(Kind::struct_) &&
          std::ranges::any_of(shader.members(type), is_fixed, &Member::decorations));
}

// An input that is declared per sample turns on sample shading, even if nothing reads it.
bool can_move(const TakenLocation &taken) {
  using enum Qualifier;
  return taken.declared.type.width() == 32 &&
         !taken.declared.qualifiers.has_any(
             {sample, per_primitive, per_vertex, explicit_interpolation, volatile_});
}

bool chooses_vertex(const Shader &shader, Value deref) {
  const Value whole = shader.operand(deref, 0);
  return shader.op(whole) == Op::variable && is_arrayed(shader, shader.variable(whole));
}

class Splitter {
public:
  Splitter(Shader &shader, const Varyings &varyings)
      : shader_(shader), varyings_(varyings), b_(shader), scalars_(shader.context()),
        by_slot_(shader.context()) {}

  void split(Value access) {
    b_.before(access);
    const Place place = place_of(shader_.operand(access, 0));
    const bool stores = shader_.op(access) == Op::store;
    const Type type = shader_.type(stores ? shader_.operand(access, 1) : access);
    Value components[4];
    for (uint32_t i = 0; i < type.components(); ++i) {
      Value pointer =
          variable_at(place, i, type.component(), varyings_.accessed_by(access).variable);
      if (place.vertex)
        pointer = b_.element(pointer, place.vertex);
      const Type scalar = shader_.pointee(shader_.type(pointer));
      const Value data =
          stores ? b_.bitcast(b_.extract(shader_.operand(access, 1), i), scalar) : Value{};
      const Value piece = b_.copy(access);
      shader_.set_operand(piece, 0, pointer);
      if (stores) {
        shader_.set_operand(piece, 1, data);
      } else {
        shader_.set_type(piece, scalar);
        components[i] = b_.bitcast(piece, type.component());
      }
    }
    shader_.replace(access, stores ? Value{} : b_.vector(std::span(components, type.components())));
  }

  Vec<ScalarVarying> take_scalars() { return std::move(scalars_); }

private:
  struct Place {
    uint32_t location;
    uint32_t component;
    Set<Qualifier> qualifiers;
    Value vertex;
  };

  // The depth of types bounds the recursion.
  Place place_of(Value pointer) const {
    if (shader_.op(pointer) == Op::variable) {
      const Decorations &decorations = shader_.variable(pointer).decorations;
      return {decorations.get(Decoration::location),
              decorations.get(Decoration::component),
              decorations.qualifiers,
              {}};
    }
    Place place = place_of(shader_.operand(pointer, 0));
    const Type whole = shader_.pointee(shader_.type(shader_.operand(pointer, 0)));
    if (shader_.op(pointer) == Op::deref_member) {
      const uint32_t index = shader_.get(pointer, attr::index);
      const Locations::MemberPlace member = varyings_.locations().place(whole, index);
      const Decorations &decorations = shader_.members(whole)[index].decorations;
      place.location = member.location + (member.absolute ? 0 : place.location);
      place.component = decorations.get(Decoration::component);
      place.qualifiers |= decorations.qualifiers;
    } else if (chooses_vertex(shader_, pointer)) {
      place.vertex = shader_.operand(pointer, 1);
    } else {
      const auto index = static_cast<uint32_t>(*shader_.constant_bits(shader_.operand(pointer, 1)));
      if (whole.is_vector())
        place.component += index;
      else
        place.location += index * varyings_.locations().count(shader_.child_type(whole, 0));
    }
    return place;
  }

  Value variable_at(const Place &place, uint32_t index, Type scalar, Value original) {
    const uint32_t slot = 4 * place.location + place.component + index;
    Value &variable = by_slot_[pair_key(slot, place.vertex ? 1 : 0)];
    if (variable)
      return variable;
    const Type pointer = shader_.type(original);
    const Type type = place.vertex
                          ? shader_.array_of(scalar, shader_.child_count(shader_.pointee(pointer)))
                          : scalar;
    variable = shader_.add_variable(type, pointer.storage(), shader_.name(original));
    Decorations &decorations = shader_.variable(variable).decorations;
    decorations.qualifiers = place.qualifiers;
    decorations.set(Decoration::location, slot / 4);
    if (slot % 4 != 0)
      decorations.set(Decoration::component, slot % 4);
    scalars_.push_back({slot, variable});
    return variable;
  }

  Shader &shader_;
  const Varyings &varyings_;
  Builder b_;
  Vec<ScalarVarying> scalars_;
  HashMap<uint64_t, Value> by_slot_;
};

} // namespace

Varyings::Varyings(const Shader &shader, Storage storage)
    : shader_(shader), locations_(shader), varyings_(shader.context()), taken_(shader.context()),
      accesses_(shader.context()), rows_(shader) {
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() == storage)
      add(variable);
  }
  for (const Value v : shader.walk())
    visit(v);
}

void Varyings::add(const Variable &variable) {
  Varying varying = {};
  varying.variable = variable.value;
  varying.first_location = taken_.size();
  list_locations(shader_, locations_, variable, taken_);
  varying.location_count = taken_.size() - varying.first_location;
  shader_.charge_budget(varying.location_count);
  varying.is_captured = is_captured(shader_, variable);
  varying.can_split = !varying.is_captured && !variable.initializer &&
                      !has_fixed_part(shader_, variable) && shader_.stage() != Stage::mesh &&
                      std::ranges::all_of(locations_of(varying), can_move);
  varyings_.push_back(varying);
  rows_[variable.value] = varyings_.size();
}

void Varyings::visit(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  for (uint32_t i = 0; i < operands.size(); ++i) {
    const uint32_t row = rows_[operands[i]];
    if (row == 0)
      continue;
    Varying &varying = varyings_[row - 1];
    const Type pointee = shader_.pointee(shader_.type(operands[i]));
    if (selects_part(op)) {
      rows_[v] = row;
      varying.can_split &=
          op == Op::deref_member || chooses_vertex(shader_, v) ||
          shader_.constant_bits(operands[1]).value_or(UINT64_MAX) < shader_.child_count(pointee);
      continue;
    }
    const bool is_access = i == 0 && (op == Op::load || op == Op::store || is_interpolation(op));
    varying.is_used = true;
    varying.is_read |= !is_access || op != Op::store;
    varying.can_split &= is_access && pointee.is_plain() && pointee.components() <= 4;
    if (is_access)
      accesses_.push_back(v);
  }
}

Vec<ScalarVarying> split_varyings(Shader &shader, const Varyings &varyings,
                                  const ValueMap<bool> &is_split) {
  Splitter splitter(shader, varyings);
  for (const Value access : varyings.accesses()) {
    if (is_split[varyings.accessed_by(access).variable])
      splitter.split(access);
  }
  return splitter.take_scalars();
}

void remove_varyings(Shader &shader, const ValueMap<bool> &is_removed) {
  ValueMap<bool> is_gone(shader);
  for (const Value v : shader.walk()) {
    if (!selects_part(shader.op(v)))
      continue;
    const Value whole = shader.operand(v, 0);
    if (is_removed[whole] || is_gone[whole]) {
      is_gone[v] = true;
      shader.remove(v);
    }
  }
  shader.remove_variables([&](const Variable &variable) { return is_removed[variable.value]; });
}

} // namespace weft::opt
