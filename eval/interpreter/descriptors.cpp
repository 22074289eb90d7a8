// What texture instructions and image intrinsics share: descriptors, operands and results.
#include "eval/interpreter/descriptors.h"

#include <weft/numbers.h>
#include <weft/texture.h>

#include <cmath>

namespace weft::eval {

namespace {

// Vulkan leaves the values of residency codes to the implementation.
constexpr uint64_t resident_code = 0;
constexpr uint64_t missing_code = 1;

double packed(Packing packing, double channel) {
  if (packing == Packing::_16)
    return float_value(types::f16, float_bits(types::f16, channel));
  const double scale = packing == Packing::_8 ? 255 : 0xffffff;
  return std::nearbyint(std::clamp(channel, 0.0, 1.0) * scale) / scale;
}

// Ranks the packings, from the most precise to the least.
int coarseness(Packing packing) {
  return packing == Packing::depth24 ? 1 : 2 * static_cast<int>(packing);
}

} // namespace

NamedDescriptor find_descriptor(Machine &m, Lane &lane, Resource resource, bool is_handle,
                                Value name, Value offset) {
  const std::span<const BoundedValue> values = m.value(lane, name);
  NamedDescriptor named{.error = worst_error(values)};
  const Resource kind = resource == Resource::image ? Resource::texture : resource;
  const bool is_marked =
      m.attrs().get(kind == Resource::sampler ? attr::sampler_non_uniform : attr::non_uniform);
  if (m.shader.type(name).is_pointer()) {
    const Pointer pointer = Pointer::from(values);
    if (m.observer != nullptr)
      observe_descriptor(m, lane, pointer, kind, is_marked);
    const Root &root = m.program.roots[pointer.root];
    if (!pointer.outside && pointer.offset <= UINT32_MAX &&
        (root.space == Space::descriptor || root.space == Space::heap))
      named.binding = {root.binding.set, root.binding.binding,
                       static_cast<uint32_t>(pointer.offset)};
  } else {
    uint64_t number = values[0].bits | (values.size() > 1 ? values[1].bits << 32 : 0);
    if (offset) {
      number += m.value(lane, offset)[0].bits;
      named.error = std::max(named.error, m.value(lane, offset)[0].error);
    }
    const bool is_sampler = kind == Resource::sampler;
    if (m.attrs().get(is_sampler ? attr::sampler_in_heap : attr::in_heap))
      named.binding = {is_sampler ? Binding::sampler_heap : Binding::resource_heap, 0,
                       static_cast<uint32_t>(number)};
    else
      named.binding = locate(m, {resource, is_handle, number});
    if (m.observer != nullptr && named.binding)
      m.observer->on_descriptor(
          m, lane, {*named.binding, kind, is_marked, is_marked || is_handle, named.error});
  }
  if (named.error == undefined)
    named.binding.reset();
  else if (!named.binding)
    m.report(lane, Hazard::out_of_bounds, "the index is outside its array of descriptors");
  if (!named.binding && m.shader.is(m.current, Trait::writes)) {
    m.taint(lane); // hardware may well write another image
    m.note_stray_store(lane);
  }
  return named;
}

const Image *find_image(Machine &m, Lane &lane, const NamedDescriptor &named, const ImageUse &use) {
  if (!named.binding)
    return nullptr;
  if (const auto written = m.recording.images.find(*named.binding);
      written != m.recording.images.end())
    return &written->second.image;
  const Image *const image = m.environment.image(*named.binding, use);
  if (image == nullptr)
    m.report(lane, Hazard::unbound, "no image is bound at " + named.binding->name());
  return image;
}

// A rule that checks the bounds marks the access, and one that names the image by a number comes
// later than that rule.
bool becomes_robust(Machine &m, const sampling::Outcome &outcome, bool is_lowered) {
  const bool is_buffer = m.attrs().get(attr::dim) == Dim::buffer;
  const bool applies = outcome.out_of_bounds && !is_lowered && !is_attachment(m.attrs()) &&
                       (m.robustness.images || (is_buffer && m.robustness.texel_buffers));
  m.recording.was_robust |= applies;
  return applies;
}

bool is_unchecked_null(Machine &m, const Image &image, bool is_checked) {
  m.recording.was_robust |= image.null && !is_checked && m.robustness.null_images;
  return image.null && (is_checked || !m.robustness.null_images);
}

void loosen_texel(Machine &m, Lane &lane, bool is_outside) {
  if (!m.tolerance.special_floats)
    return;
  const std::span<BoundedValue> result = m.result(lane);
  for (BoundedValue &value : result) {
    if (m.type().is_float() && float_value(m.type(), value.bits) == 0)
      value.error = std::max(value.error, any_encoding);
    else if (is_outside && value.bits != 0)
      value.error = std::max(value.error, unbounded);
  }
}

bool is_out_of_range(const Machine &m, Type type, std::span<const BoundedValue> values) {
  return m.tolerance.special_floats && type.is_float() &&
         std::ranges::any_of(values, [&](const BoundedValue &value) {
           const double size = std::fabs(float_value(type, value.bits));
           const bool is_half = type.width() == 16;
           return size != 0 &&
                  !(size > (is_half ? 0x1p-12 : 0x1p-100) && size < (is_half ? 0x1p12 : 0x1p22));
         });
}

sampling::Operand operand_of(const Machine &m, const Lane &lane, Value v) {
  sampling::Operand operand;
  if (v) {
    operand.type = m.shader.type(v);
    std::ranges::transform(m.value(lane, v), operand.bits.begin(), &BoundedValue::bits);
  }
  return operand;
}

void set_result(Machine &m, Lane &lane, const sampling::Outcome &outcome, float error) {
  if (outcome.undefined != nullptr && error != undefined) {
    m.report(lane, outcome.out_of_bounds ? Hazard::out_of_bounds : Hazard::undefined_result,
             outcome.undefined);
    error = undefined;
  }
  const std::span<BoundedValue> result = m.result(lane);
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = {outcome.bits[i], error};
  if (const Value code = m.shader.residency_of(m.current))
    m.writable_value(lane, code)[0] = {outcome.resident ? resident_code : missing_code,
                                       outcome.has_residency ? error : undefined};
}

void run_residency(Machine &m, Lane &lane) {
  if (m.op() == Op::residency) // set_result() has set it
    return;
  const BoundedValue code = m.operand(lane, 0)[0];
  m.result(lane)[0] = m.op() == Op::is_resident
                          ? compute(m, Op::ieq, types::u32, code, exact(resident_code))
                          : compute(m, Op::ior, types::u32, code, m.operand(lane, 1)[0]);
}

void record_texel_return(Machine &m, const Binding &binding, bool converted, bool compared) {
  TexelReturn &returned = m.recording.returned[binding];
  const Packing packing = m.attrs().get(attr::packing);
  if (packing != Packing::none) {
    returned.converted |=
        converted || (returned.packing != Packing::none && returned.packing != packing);
    if (coarseness(packing) > coarseness(returned.packing))
      returned.packing = packing;
  }
  returned.compared |= compared;
}

double packing_error(const Machine &m, const Binding &binding, double channel, double noise) {
  const TexelReturn returned = m.tolerance.returned(binding);
  if (returned.packing == Packing::none || m.attrs().get(attr::packing) == returned.packing)
    return 0;
  const Packing packing = returned.packing;
  // Decoding sRGB or Y'CbCr can multiply a rounding error by four.
  if (returned.converted)
    return packing == Packing::_8 ? 2.0 / 255 : 0x1p-9 * std::max(std::fabs(channel), 1.0);
  noise += std::fabs(channel) * 0x1p-23;
  // The distance is doubled, to allow for the second-order effects of errors.
  return 2 * std::max(std::fabs(packed(packing, channel - noise) - channel),
                      std::fabs(packed(packing, channel + noise) - channel)) +
         std::fabs(channel) * 0x1p-22;
}

} // namespace weft::eval
