// Image intrinsics. A run writes to its own copy of an image, and keeps each written texel's error.
#include "eval/interpreter/descriptors.h"
#include "eval/interpreter/error_bounds.h"
#include "eval/sampler/access.h"

#include <weft/texture.h>

namespace weft::eval {

namespace {

// How far apart a channel can end up in memory, if it is written at either end of its error.
float stored_error(TexelFormat format, uint32_t channel, double value, double error) {
  Image probe{.format = format};
  probe.bytes.resize(probe.byte_count());
  const auto stored = [&](double x) {
    probe.write({}, {x, x, x, x});
    return static_cast<float>(probe.read({})[channel]);
  };
  const float middle = stored(value);
  if (!std::isfinite(middle))
    return unbounded;
  return error_of(std::max(stored(value + error) - middle, middle - stored(value - error)));
}

class ImageAccess {
public:
  ImageAccess(Machine &machine, Lane &own) : m(machine), lane(own) {}

  void run() {
    const ImageAction action = image_action(m.op());
    const bool writes = action == ImageAction::store || action == ImageAction::atomic;
    if (writes && lane.helper)
      return set_result(m, lane, {}, undefined);
    const NamedDescriptor named =
        find_descriptor(m, lane, Resource::image, image_form(m.op()) == ImageForm::bindless,
                        m.shader.operand(m.current, 0));
    error_ = named.error;
    call_.attrs.set(attr::format, image_format(m.shader, m.current));
    if (writes && m.operand_count() > 3)
      call_.type = m.operand_type(m.operand_count() - 1);
    image_ = find_image(m, lane, named, {m.op(), call_.attrs, call_.type});
    if (action <= ImageAction::atomic)
      read_address(action);
    if ((writes && !m.check_use(lane, error_, "it stores to an undefined texel")) ||
        image_ == nullptr)
      return set_result(m, lane, {}, undefined);
    if (action != ImageAction::size &&
        is_unchecked_null(m, *image_, call_.attrs.get(attr::null_checked))) {
      if (writes)
        m.note_stray_store(lane);
      return set_result(m, lane, {}, undefined);
    }
    binding_ = *named.binding;
    m.charge_budget(4);
    switch (action) {
    case ImageAction::load:
      return load();
    case ImageAction::store:
      return store();
    case ImageAction::atomic:
      return atomic();
    case ImageAction::size:
      return set_result(m, lane, sampling::image_size(call_, *image_), error_);
    case ImageAction::samples:
      return set_result(m, lane, sampling::image_samples(call_, *image_), error_);
    }
  }

private:
  sampling::Operand read(uint32_t index) {
    error_ = std::max(error_, worst_error(m.operand(lane, index)));
    return operand_of(m, lane, m.shader.operand(m.current, index));
  }

  void read_address(ImageAction action) {
    call_.coord = read(1);
    call_.sample = read(2);
    if (action != ImageAction::atomic)
      call_.lod = read(3);
    if (call_.attrs.get(attr::dim) != Dim::subpass)
      return;
    // The coordinate is relative to the fragment's pixel, which FragCoord gives.
    for (uint32_t axis = 0; axis < 2; ++axis) {
      const IoSlot slot{.builtin = BuiltIn::frag_coord, .component = axis};
      const Scalar at = read_io(m, lane, Storage::input, slot, types::f32).scalar(types::f32);
      call_.coord.bits[axis] += Scalar::of(types::i32, at.number()).bits;
      call_.coord.bits[axis] &= width_mask(call_.coord.type.width());
    }
  }

  std::optional<TexelAddress> address() const {
    if (image_->null)
      return std::nullopt;
    return sampling::locate(call_.attrs, *image_, call_.coord, {}, call_.sample, call_.lod);
  }

  // The error bounds of the channels that the texel has in memory.
  std::array<float, 4> texel_errors() const {
    if (m.recording.tainted && m.program.has_shared_writes)
      return {unbounded, unbounded, unbounded, unbounded};
    const auto written = m.recording.images.find(binding_);
    const std::optional<TexelAddress> at = address();
    if (written == m.recording.images.end() || !at)
      return {};
    const auto texel = written->second.texels.find(image_->texel_index(*at));
    return texel == written->second.texels.end() ? std::array<float, 4>{} : texel->second.errors;
  }

  Image &writable() {
    auto written = m.recording.images.find(binding_);
    if (written == m.recording.images.end())
      written = m.recording.images.emplace(binding_, WrittenImage{*image_}).first;
    return written->second.image;
  }

  void record_write(const std::array<float, 4> &errors) {
    if (const std::optional<TexelAddress> at = address())
      m.recording.images.at(binding_).texels[image_->texel_index(*at)] = {*at, errors, m.current};
  }

  bool is_encoded() const {
    return call_.attrs.get(attr::raw) || call_.attrs.get(attr::packing) != Packing::none;
  }

  // Returns whether the access has to be repeated.
  bool make_robust(const sampling::Outcome &outcome) {
    const bool is_lowered = image_form(m.op()) != ImageForm::deref || call_.attrs.get(attr::robust);
    return call_.robust = becomes_robust(m, outcome, is_lowered);
  }

  void observe(bool is_write) {
    const std::optional<TexelAddress> at = m.observer != nullptr ? address() : std::nullopt;
    if (at)
      m.observer->on_access(
          m, lane,
          {{Storage::descriptor, binding_}, 0, {}, exact(image_->texel_index(*at)), is_write});
  }

  void load() {
    record_texel_return(m, binding_, false, false);
    sampling::Outcome outcome = sampling::image_load(call_, *image_);
    if (make_robust(outcome))
      outcome = sampling::image_load(call_, *image_);
    set_result(m, lane, outcome, error_);
    observe(false);
    const std::array<float, 4> errors = texel_errors();
    const std::span<BoundedValue> result = m.result(lane);
    for (size_t i = 0; i < result.size(); ++i) {
      BoundedValue &value = result[i];
      value.error = std::max(
          value.error, is_encoded() ? unbounded_unless_exact(std::ranges::max(errors)) : errors[i]);
      if (!m.type().is_float())
        continue;
      const double channel = float_value(m.type(), value.bits);
      if (m.tolerance.sampling)
        widen(value, 2 * std::fabs(channel) * epsilon(m.type()));
      widen(value, packing_error(m, binding_, channel, value.error));
    }
    loosen_texel(m, lane, call_.robust);
  }

  void store() {
    const Value texel = m.shader.operand(m.current, 4);
    const std::span<const BoundedValue> values = m.value(lane, texel);
    call_.texel = operand_of(m, lane, texel);
    const sampling::Outcome outcome = sampling::image_store(call_, writable());
    if (make_robust(outcome))
      return;
    set_result(m, lane, outcome, 0);
    if (outcome.out_of_bounds)
      return m.note_stray_store(lane);
    observe(true);
    std::array<float, 4> errors = {};
    for (uint32_t c = 0; c < channel_count(image_->format); ++c) {
      errors[c] = outcome.undefined != nullptr ? undefined
                  : is_encoded()               ? unbounded_unless_exact(worst_error(values))
                  : c < values.size()          ? values[c].error
                                               : undefined;
      if (errors[c] >= unbounded || !call_.texel.type.is_float())
        continue;
      const double value = float_value(call_.texel.type, values[c].bits);
      if (m.tolerance.special_floats && !std::isfinite(value)) {
        errors[c] = unbounded;
        continue;
      }
      const double rounding = m.tolerance.sampling ? std::fabs(value) * 0x1p-22 : 0;
      if (errors[c] + rounding != 0)
        errors[c] = stored_error(image_->format, c, value, errors[c] + rounding);
    }
    record_write(errors);
  }

  void atomic() {
    const auto [bytes, outcome] = sampling::image_atomic(call_, writable());
    if (make_robust(outcome))
      return set_result(m, lane, {}, error_);
    set_result(m, lane, outcome, error_);
    const Atomic kind = m.attrs().get(attr::atomic);
    if (outcome.out_of_bounds && kind != Atomic::load)
      m.note_stray_store(lane);
    if (bytes == nullptr)
      return;
    if (kind != Atomic::store)
      observe(false);
    BoundedValue old{0, std::max(error_, texel_errors()[0])};
    for (uint32_t i = 0; i < byte_size(call_.type); ++i)
      old.bits |= uint64_t{bytes[i]} << 8 * i;
    std::ranges::fill(m.result(lane), old);
    if (kind == Atomic::load)
      return;
    observe(true);
    const BoundedValue updated = atomic_update(m, lane, call_.type, old, 3);
    for (uint32_t i = 0; i < byte_size(call_.type); ++i)
      bytes[i] = static_cast<uint8_t>(updated.bits >> 8 * i);
    record_write({updated.error});
  }

  Machine &m;
  Lane &lane;
  sampling::ImageCall call_{m.attrs(), m.type()};
  Binding binding_;
  const Image *image_ = nullptr;
  float error_ = 0; // of the descriptor and the address
};

} // namespace

void run_image(Machine &m, Lane &lane) { ImageAccess(m, lane).run(); }

} // namespace weft::eval
