// Models the inputs and outputs that have a location.
//
//   x = load_input 0 location=2 first_component=1    ->    var v: input f32 location=2 component=1
//                                                          x = load v
//
// Between two stages each scalar is a variable, and each integer is unsigned, so that their types
// match whatever each stage uses. A vertex attribute or a colour attachment is one vector. A
// dynamic offset is compared with each location that it may reach.
#include "spirv/write/lowered/interface.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/locations.h>
#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

uint32_t components_taken(Type type) { return type.width() == 64 ? 2 : 1; }

// The variables of the inputs, or those of the outputs.
class Varyings {
public:
  Varyings(Shader &shader, Storage storage, std::span<const VaryingInfo> used)
      : shader_(shader), storage_(storage), scalars_(shader.context()) {
    const bool are_vectors =
        shader.stage() == (storage == Storage::input ? Stage::vertex : Stage::fragment);
    // An upper half declares the vector for the location before it too, so it comes first.
    for (size_t i = used.size(); are_vectors && i-- > 0;)
      declare_vector(used[i]);
    for (size_t i = 0; !are_vectors && i < used.size(); ++i)
      declare_scalars(used[i]);
  }

  // The declaration decides the layout of a buffer, even of an output that is never written.
  void declare_feedback(const FeedbackInfo &output) {
    if (output.location >= Locations::limit || output.component >= 4)
      malformed("an output lies past the last location or component");
    if (output.captured && !scalar_at(output.location, false, output.component).variable)
      declare_scalars({output.location, 1U << output.component, output.type, {}});
    if (const Value variable = scalar_at(output.location, false, output.component).variable)
      add_feedback(shader_, variable, output);
  }

  // Whether there are variables of the access's width for all of it at this location.
  bool serves(const InterfaceAccess &access, uint32_t location) {
    for (uint32_t i = 0; i < access.type.components(); ++i) {
      const Scalar scalar = scalar_for(access, location, i);
      if (!scalar.variable || scalar.width != access.type.width())
        return false;
    }
    return true;
  }

  Value model(Builder &b, const InterfaceAccess &access, uint32_t location) {
    Value components[4];
    for (uint32_t i = 0; i < access.type.components(); ++i) {
      const Scalar scalar = scalar_for(access, location, i);
      Value pointer = scalar.variable;
      if (shader_.pointee(shader_.type(pointer)).is(Kind::array) !=
          static_cast<bool>(access.vertex))
        malformed("location ", location, " is reached both with and without a vertex");
      if (access.vertex)
        pointer = b.element(pointer, access.vertex);
      if (shader_.pointee(shader_.type(pointer)).is_vector())
        pointer = b.child(pointer, scalar.index);
      components[i] =
          access.through(b, pointer, access.stored ? b.extract(access.stored, i) : Value{});
    }
    return access.stored ? Value{} : b.vector(std::span(components, access.type.components()));
  }

private:
  struct Scalar {
    Value variable;
    uint32_t index; // in a vector
    uint32_t width;
  };

  Scalar &scalar_at(uint32_t location, bool second_source, uint32_t component) {
    const uint32_t row = 8 * location + (second_source ? 4 : 0) + component;
    scalars_.resize(std::max(scalars_.size(), row + 1));
    return scalars_[row];
  }

  Scalar scalar_for(const InterfaceAccess &access, uint32_t location, uint32_t i) {
    const uint32_t component =
        access.attrs.get(attr::first_component) + i * components_taken(access.type);
    return component < 4 ? scalar_at(location, access.attrs.get(attr::second_source), component)
                         : Scalar{};
  }

  bool has_vertex_array(Set<Qualifier> qualifiers) const {
    const bool is_input = storage_ == Storage::input;
    switch (shader_.stage()) {
    case Stage::tess_control:
      return !qualifiers.has(Qualifier::patch);
    case Stage::tess_eval:
    case Stage::geometry:
      return is_input && !qualifiers.has(Qualifier::patch);
    default:
      return shader_.stage() == Stage::mesh || qualifiers.has(Qualifier::per_vertex);
    }
  }

  Value declare(const VaryingInfo &varying, Type type, uint32_t location, uint32_t component) {
    if (has_vertex_array(varying.qualifiers))
      type = shader_.array_of(type, vertex_array_length(shader_, storage_, varying.qualifiers));
    const Value variable = shader_.add_variable(type, storage_);
    Decorations &decorations = shader_.variable(variable).decorations;
    decorations.set(Decoration::location, location);
    if (component != 0)
      decorations.set(Decoration::component, component);
    if (varying.second_source)
      decorations.set(Decoration::index, 1);
    add_qualifiers(shader_, variable, varying.qualifiers);
    return variable;
  }

  void declare_scalars(const VaryingInfo &varying) {
    const Type type = varying.type.is_integer() ? varying.type.with_kind(Kind::uint) : varying.type;
    for (uint32_t component = 0; component < 4; component += components_taken(varying.type)) {
      if ((varying.components >> component & 1) != 0)
        scalar_at(varying.location, varying.second_source, component) = {
            declare(varying, type, varying.location, component), 0, varying.type.width()};
    }
  }

  void declare_vector(const VaryingInfo &varying) {
    const uint32_t first = varying.location - (varying.upper_half ? 1 : 0);
    if (scalar_at(first, varying.second_source, 0).variable)
      return;
    const uint32_t step = components_taken(varying.type);
    const auto used = static_cast<uint32_t>(std::bit_width(varying.components & 15));
    const uint32_t count = (4 * (varying.location - first) + used + step - 1) / step;
    const Value variable = declare(varying, varying.type.vector(count), first, 0);
    for (uint32_t i = 0; i < count; ++i)
      scalar_at(first + i * step / 4, varying.second_source, i * step % 4) = {variable, i,
                                                                              varying.type.width()};
  }

  Shader &shader_;
  Storage storage_;
  Vec<Scalar> scalars_; // by location, source of blending and component
};

Value model_varying_access(Builder &b, Varyings &varyings, const InterfaceAccess &access) {
  Shader &shader = b.shader();
  const std::optional<uint64_t> known = shader.constant_bits(access.offset);
  const uint32_t first = access.attrs.get(attr::location);
  const uint32_t count = access.attrs.get(attr::locations);
  shader.charge_budget(count);
  // What is read before it has been written is undefined, and so is what lies past an array.
  Value result = access.stored ? Value{} : shader.undef(access.type);
  for (uint32_t i = 0; i < count; ++i) {
    if (known.value_or(i) != i || !varyings.serves(access, first + i))
      continue;
    const auto model = [&] { return varyings.model(b, access, first + i); };
    if (known)
      return model();
    const Value chosen = with_u32(b, Op::ieq, access.offset, i);
    if (access.stored)
      emit_if(b, chosen, {}, model);
    else
      result = shader.op(result) == Op::undef ? model() : b.select(chosen, model(), result);
  }
  if (known == 0 && access.op != Op::load_output)
    malformed("location ", first, " is reached with types that cannot share it");
  return result;
}

} // namespace

void model_varyings(Shader &shader, const ShaderInfo &info) {
  Varyings inputs(shader, Storage::input, info.inputs);
  Varyings outputs(shader, Storage::output, info.outputs);
  for (const FeedbackInfo &output : info.feedback) {
    if (!output.builtin)
      outputs.declare_feedback(output);
  }
  Builder b(shader);
  with_error_location(shader, [&](Value &at) {
    for (const Value v : shader.walk()) {
      if (!has_location(shader.op(v)))
        continue;
      at = v;
      b.before(v);
      const InterfaceAccess access(shader, v);
      shader.replace(
          v, model_varying_access(b, access.storage == Storage::input ? inputs : outputs, access));
    }
  });
}

} // namespace weft::spirv::write
