// Decorations of variables, members and results, and the capabilities of built-ins.
#include "spirv/write/decorator.h"

namespace weft::spirv::write {

uint32_t fast_math_mask(Set<FastMath> flags) {
  uint32_t mask = 0;
  for (const auto &[bit, flag] : fast_math_bits)
    mask |= flags.has(flag) ? 1U << bit : 0;
  return mask;
}

void Decorator::decorate(Id id, std::optional<uint32_t> member, const Decorations &given) {
  const auto add = [&](spv::Decoration decoration, WordList operands) {
    if (member)
      module_.decorate_member(id, *member, decoration, operands);
    else
      module_.decorate(id, decoration, operands);
  };
  if (const std::optional<BuiltIn> builtin = given.builtin()) {
    require_builtin(*builtin);
    add(spv::DecorationBuiltIn,
        {word(to_spirv(builtins, *builtin).value_or(spv::BuiltInPosition))});
  }
  for (const auto &[decoration, key] : decorations) {
    if (key != Decoration::builtin && given.has(key))
      add(decoration, {given.get(key)});
  }
  for (const auto &[decoration, qualifier] : qualifiers) {
    if (given.has(qualifier))
      add(decoration, {});
  }
}

void Decorator::require_builtin(BuiltIn builtin) {
  // These are in every gl_PerVertex, so they are left to require_used_builtin().
  if (builtin == BuiltIn::clip_distance || builtin == BuiltIn::cull_distance)
    return;
  const bool selects_layer_or_viewport =
      builtin == BuiltIn::layer || builtin == BuiltIn::viewport_index;
  if (selects_layer_or_viewport &&
      (shader_.stage() == Stage::vertex || shader_.stage() == Stage::tess_eval)) {
    requirements_.require(requirements_.version() < version_1(5)
                              ? spv::CapabilityShaderViewportIndexLayerEXT
                          : builtin == BuiltIn::layer ? spv::CapabilityShaderLayer
                                                      : spv::CapabilityShaderViewportIndex);
  }
  requirements_.require(Group::builtin, to_spirv(builtins, builtin).value_or(spv::BuiltInPosition));
}

void Decorator::require_used_builtin(const Decorations &decorations) {
  const std::optional<BuiltIn> builtin = decorations.builtin();
  const Stage stage = shader_.stage();
  if (builtin == BuiltIn::clip_distance)
    requirements_.require(spv::CapabilityClipDistance);
  else if (builtin == BuiltIn::cull_distance)
    requirements_.require(spv::CapabilityCullDistance);
  else if (builtin == BuiltIn::point_size && stage == Stage::geometry)
    requirements_.require(spv::CapabilityGeometryPointSize);
  else if (builtin == BuiltIn::point_size &&
           (stage == Stage::tess_control || stage == Stage::tess_eval))
    requirements_.require(spv::CapabilityTessellationPointSize);
}

void Decorator::decorate_result(Value v, Id result) {
  // spirv-val counts OpName as a use of an 8- or 16-bit value, which would need its arithmetic
  // capability. So those values get no name.
  if (const Type type = shader_.type(v); !type.is_plain() || type.is_bool() || type.width() >= 32)
    module_.name(result, shader_.text(shader_.name(v)));
  if (shader_.attrs(v).bits == 0)
    return;
  // Fields of different ops share bits, so each is read only where the op lists it.
  const std::span<const AttributeInfo> all = all_attributes();
  for (const uint8_t number : shader_.info(shader_.op(v)).attributes()) {
    const std::string_view name = all[number].name;
    const uint64_t value = shader_.attrs(v).get(all[number].field);
    if (name == "exact")
      decorate_float_controls(v, result);
    if (value == 0)
      continue;
    if (name == "relaxed")
      module_.decorate(result, spv::DecorationRelaxedPrecision);
    else if (name == "no_signed_wrap")
      module_.decorate(result, spv::DecorationNoSignedWrap);
    else if (name == "no_unsigned_wrap" && shader_.op(v) != Op::ineg)
      module_.decorate(result, spv::DecorationNoUnsignedWrap);
    else if (name == "rounding")
      module_.decorate(result, spv::DecorationFPRoundingMode, {static_cast<uint32_t>(value - 1)});
    else if (name == "saturate" && shader_.op(v) != Op::cmat_multiply_add)
      module_.decorate(result, spv::DecorationSaturatedToLargestFloat8NormalConversionEXT);
  }
}

// NoContraction is not allowed with FPFastMathMode, or in a shader with FPFastMathDefault. There an
// exact instruction gets an FPFastMathMode that forbids contraction and reassociation.
void Decorator::decorate_float_controls(Value v, Id result) {
  Set<FastMath> flags = shader_.get(v, attr::fast_math);
  const bool exact = shader_.get(v, attr::exact);
  if (exact && flags.empty()) {
    const Type type = shader_.type(shader_.operand(v, 0));
    for (const auto &[scalar, mode] : fast_math_modes) {
      if (const std::optional<uint32_t> defaults = shader_.mode(mode))
        flags |= type.is_float() && scalar == type.component()
                     ? Set<FastMath>(*defaults) | FastMath::given
                     : FastMath::given;
    }
  }
  if (exact && flags.empty())
    return module_.decorate(result, spv::DecorationNoContraction);
  if (flags.empty())
    return;
  if (exact)
    flags = flags.without({FastMath::contract, FastMath::reassociate, FastMath::transform});
  requirements_.require(spv::CapabilityFloatControls2);
  module_.decorate(result, spv::DecorationFPFastMathMode, {fast_math_mask(flags)});
}

} // namespace weft::spirv::write
