// Image intrinsics. A run writes to its own copy of an image, and keeps each written texel's error.
#include "eval/interpreter/descriptors.h"
#include "eval/interpreter/errors.h"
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
    return uncertain;
  return error_of(std::max(stored(value + error) - middle, middle - stored(value - error)));
}

class ImageAccess {
public:
  ImageAccess(Machine &machine, Lane &own) : m(machine), lane(own) {}

  void run() {
    const ImageAction action = image_action(m.op());
    const bool writes = action == ImageAction::store || action == ImageAction::atomic;
    if (writes && lane.helper)
      return deliver(m, lane, {}, undefined);
    const Named named =
        find_descriptor(m, lane, Resource::image, image_form(m.op()) == ImageForm::bindless,
                        m.shader.operand(m.current, 0));
    error_ = named.error;
    call_.attrs.set(attr::format, image_format(m.shader, m.current));
    if (writes && m.operand_count() > 3)
      call_.type = m.operand_type(m.operand_count() - 1);
    image_ = find_image(m, lane, named, {m.op(), call_.attrs, call_.type});
    if (action <= ImageAction::atomic)
      read_address(action);
    if ((writes && !m.rely_on(lane, error_, "it stores to an undefined texel")) ||
        image_ == nullptr)
      return deliver(m, lane, {}, undefined);
    binding_ = *named.binding;
    m.burn(4);
    switch (action) {
    case ImageAction::load:
      return load();
    case ImageAction::store:
      return store();
    case ImageAction::atomic:
      return atomic();
    case ImageAction::size:
      return deliver(m, lane, sampling::image_size(call_, *image_), error_);
    case ImageAction::samples:
      return deliver(m, lane, sampling::image_samples(call_, *image_), error_);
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
    // The fragment's own pixel, wherever its inputs say that is.
    for (uint32_t axis = 0; axis < 2; ++axis) {
      const IoSlot port{.builtin = BuiltIn::frag_coord, .component = axis};
      const Scalar at = read_port(m, lane, Storage::input, port, types::f32).scalar(types::f32);
      call_.coord.bits[axis] += Scalar::of(types::i32, at.number()).bits;
      call_.coord.bits[axis] &= width_mask(call_.coord.type.width());
    }
  }

  std::optional<TexelAddress> address() const {
    if (image_->null)
      return std::nullopt;
    return sampling::locate(call_.attrs, *image_, call_.coord, {}, call_.sample, call_.lod);
  }

  // Of the texel as it lies in memory.
  std::array<float, 4> texel_errors() const {
    if (m.recording.doubtful && m.program.has_shared_writes)
      return {uncertain, uncertain, uncertain, uncertain};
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

  void note_write(const std::array<float, 4> &errors) {
    if (const std::optional<TexelAddress> at = address())
      m.recording.images.at(binding_).texels[image_->texel_index(*at)] = {*at, errors, m.current};
  }

  bool is_encoded() const {
    return call_.attrs.get(attr::raw) || call_.attrs.get(attr::packing) != Packing::none;
  }

  void load() {
    note_returned(m, binding_, false, false);
    deliver(m, lane, sampling::image_load(call_, *image_), error_);
    const std::array<float, 4> errors = texel_errors();
    const std::span<Cell> result = m.result(lane);
    for (size_t i = 0; i < result.size(); ++i) {
      Cell &cell = result[i];
      cell.error =
          std::max(cell.error, is_encoded() ? amplified(std::ranges::max(errors)) : errors[i]);
      if (!m.type().is_float())
        continue;
      const double channel = float_value(m.type(), cell.bits);
      if (m.leeway.tolerance.sampling)
        widen(cell, 2 * std::fabs(channel) * epsilon(m.type()));
      widen(cell, packing_error(m, binding_, channel, cell.error));
    }
  }

  void store() {
    const Value texel = m.shader.operand(m.current, 4);
    const std::span<const Cell> cells = m.value(lane, texel);
    call_.texel = operand_of(m, lane, texel);
    const sampling::Outcome outcome = sampling::image_store(call_, writable());
    deliver(m, lane, outcome, 0);
    if (outcome.out_of_bounds)
      return;
    std::array<float, 4> errors = {};
    for (uint32_t c = 0; c < channel_count(image_->format); ++c) {
      errors[c] = outcome.undefined != nullptr ? undefined
                  : is_encoded()               ? amplified(worst_error(cells))
                  : c < cells.size()           ? cells[c].error
                                               : undefined;
      if (errors[c] >= uncertain || !call_.texel.type.is_float())
        continue;
      const double value = float_value(call_.texel.type, cells[c].bits);
      const double rounding = m.leeway.tolerance.sampling ? std::fabs(value) * 0x1p-22 : 0;
      if (errors[c] + rounding != 0)
        errors[c] = stored_error(image_->format, c, value, errors[c] + rounding);
    }
    note_write(errors);
  }

  void atomic() {
    const auto [bytes, outcome] = sampling::image_atomic(call_, writable());
    deliver(m, lane, outcome, error_);
    if (bytes == nullptr)
      return;
    Cell old{0, std::max(error_, texel_errors()[0])};
    for (uint32_t i = 0; i < byte_size(call_.type); ++i)
      old.bits |= uint64_t{bytes[i]} << 8 * i;
    std::ranges::fill(m.result(lane), old);
    if (m.attrs().get(attr::atomic) == Atomic::load)
      return;
    const Cell updated = atomic_update(m, lane, call_.type, old, 3);
    for (uint32_t i = 0; i < byte_size(call_.type); ++i)
      bytes[i] = static_cast<uint8_t>(updated.bits >> 8 * i);
    note_write({updated.error});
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
