// Texture instructions: hands each lane's sources to the sampler, and works out the result's error.
#include "eval/interpreter/descriptors.h"
#include "eval/interpreter/error_bounds.h"
#include "eval/sampler/access.h"

#include <weft/op_properties.h>
#include <weft/texture.h>

namespace weft::eval {

namespace {

using enum Source;

constexpr Set<Source> level_sources(bias, lod, min_lod, ddx, ddy);

bool is_finite(const sampling::Operand &operand) {
  return !operand.type.is_float() || std::ranges::all_of(operand.bits, [&](uint64_t bits) {
    return std::isfinite(float_value(operand.type, bits));
  });
}

class Sampling {
public:
  Sampling(Machine &machine, Lane &own)
      : m(machine), lane(own), texture_(machine.shader, machine.current),
        call_{texture_.op, machine.attrs(), texture_.type} {}

  void run() {
    if (!bind() ||
        (call_.op != Op::txs &&
         is_unchecked_null(m, *image_, call_.attrs.get(attr::applied).has(Applied::null_check))))
      return set_result(m, lane, {}, undefined);
    record_texel_return(m, binding_,
                        call_.attrs.get(attr::applied).has(Applied::srgb) || texture_.has(plane),
                        texture_.has(comparator));
    read_sources();
    m.charge_budget(16);
    // Without derivatives a LOD query has no meaning, and Weft defines it as two zeros.
    if (call_.op == Op::lod && !m.shader.has_derivatives())
      return set_result(m, lane, {}, error_);
    outcome_ = sampling::run_texture(call_, *image_, sampler_);
    const bool is_lowered =
        !texture_.has(texture_deref) || call_.attrs.get(attr::applied).has(Applied::bounds_check);
    call_.robust = is_fetch(call_.op) && becomes_robust(m, outcome_, is_lowered);
    if (call_.robust)
      outcome_ = sampling::run_texture(call_, *image_, sampler_);
    if (m.observer != nullptr && is_fetch(call_.op))
      m.observer->on_access(m, lane, {{Storage::descriptor, binding_}, 0, {}, exact(0), false});
    if (outcome_.unstable && m.tolerance.sampling)
      error_ = std::max(error_, unbounded);
    set_result(m, lane, outcome_, error_);
    if (error_ == 0 && outcome_.undefined == nullptr)
      add_distances();
    loosen_texel(m, lane, call_.robust);
  }

private:
  NamedDescriptor name(Resource resource, Source deref, Source index, Source handle,
                       Source dynamic) {
    const Value v = texture_.find(texture_.has(deref)   ? deref
                                  : texture_.has(index) ? index
                                                        : handle);
    const NamedDescriptor named =
        find_descriptor(m, lane, resource, texture_.has(handle), v, texture_.find(dynamic));
    error_ = std::max(error_, named.error);
    return named;
  }

  bool bind() {
    const NamedDescriptor image =
        name(Resource::texture, texture_deref, texture_index, texture_handle, texture_offset);
    image_ = find_image(m, lane, image, {call_.op, call_.attrs, call_.type});
    if (image_ == nullptr)
      return false;
    binding_ = *image.binding;
    if (!needs_sampler(call_.op))
      return true;
    const NamedDescriptor sampler =
        name(Resource::sampler, sampler_deref, sampler_index, sampler_handle, sampler_offset);
    sampler_ = sampler.binding ? m.environment.sampler(*sampler.binding) : nullptr;
    if (sampler.binding && sampler_ == nullptr)
      m.report(lane, Hazard::unbound, "no sampler is bound at " + sampler.binding->name());
    return sampler_ != nullptr;
  }

  // With one level and one filter, every level of detail gives the same result.
  bool level_matters() const {
    return sampler_ == nullptr || call_.op == Op::lod || image_->levels > 1 ||
           sampler_->min_filter != sampler_->mag_filter;
  }

  double divisor() const {
    const sampling::Operand &q = call_[projector];
    return q.type ? std::fabs(float_value(q.type, q.bits[0])) : 1;
  }

  void read_sources() {
    for (auto number = static_cast<uint32_t>(coord); number <= static_cast<uint32_t>(offset3);
         ++number) {
      const auto kind = static_cast<Source>(number);
      const Value source = texture_.find(kind);
      if (!source)
        continue;
      call_[kind] = operand_of(m, lane, source);
      const float error =
          std::max(worst_error(m.value(lane, source)),
                   is_out_of_range(m, call_[kind].type, m.value(lane, source)) ? unbounded : 0);
      if (level_sources.has(kind) && !level_matters() && (error != 0 || !is_finite(call_[kind])))
        call_[kind].bits = {};
      else if (error >= unbounded)
        error_ = std::max(error_, error);
      else if (error > any_encoding)
        inexact_ |= kind;
    }
    const bool is_implicit = call_.op == Op::tex || call_.op == Op::txb || call_.op == Op::lod ||
                             (call_.op == Op::tg4 && texture_.has(bias));
    if (is_implicit && m.shader.has_derivatives() && level_matters())
      read_neighbours();
  }

  sampling::Position position(uint32_t other) {
    sampling::Operand operands[2];
    for (const Source kind : {coord, projector}) {
      const Value source = texture_.find(kind);
      sampling::Operand &operand = operands[kind == coord ? 0 : 1];
      operand.type = call_[kind].type;
      const uint32_t count = kind == coord ? axis_count(call_.attrs.get(attr::dim))
                             : source      ? 1
                                           : 0;
      for (uint32_t c = 0; c < count; ++c) {
        BoundedValue value = neighbour(m, other, source, c);
        if (is_out_of_range(m, operand.type, {&value, 1}))
          value.error = std::max(value.error, unbounded);
        else if (value.error == any_encoding)
          value.error = 0;
        operand.bits[c] = value.bits;
        neighbour_error_ = std::max(
            neighbour_error_, kind == coord ? value.error : unbounded_unless_exact(value.error));
      }
    }
    if (!m.subgroup->active.has(other))
      m.report(lane, Hazard::undefined_result, "not all of the quad is active");
    const Dim dim = call_.attrs.get(attr::dim);
    const sampling::Position at = sampling::position_of(dim, operands[0], operands[1]);
    // The other shader may normalize a zero direction, which makes the derivatives undefined.
    if (dim == Dim::cube && m.tolerance.sampling && at == sampling::Position{})
      neighbour_error_ = std::max(neighbour_error_, unbounded);
    return at;
  }

  void read_neighbours() {
    call_.neighbours = {position(lane.index & ~1U), position(lane.index | 1),
                        position(lane.index & ~2U), position(lane.index | 2)};
    if (neighbour_error_ >= unbounded)
      error_ = std::max(error_, neighbour_error_);
    else if (neighbour_error_ != 0)
      neighbour_error_ = error_of(neighbour_error_ / divisor());
  }

  // `move(call, sign)` perturbs the call in one direction or the other. The larger change of the
  // result is added to its error bound.
  template <class Move> void add_deviation(Move move) {
    const std::span<BoundedValue> result = m.result(lane);
    std::array<float, 4> deviation = {};
    for (const double sign : {-1.0, 1.0}) {
      sampling::TextureCall moved = call_;
      move(moved, sign);
      const sampling::Outcome outcome = sampling::run_texture(moved, *image_, sampler_);
      const bool breaks = outcome.undefined != nullptr || outcome.resident != outcome_.resident;
      if (breaks)
        set_result(m, lane, outcome_, unbounded);
      for (size_t i = 0; i < result.size(); ++i)
        deviation[i] =
            std::max(deviation[i], error_between(call_.type, outcome_.bits[i], outcome.bits[i]));
    }
    for (size_t i = 0; i < result.size(); ++i)
      widen(result[i], deviation[i]);
  }

  // If an error spans more than half a texel or half a level, the samples at its two ends do not
  // bound those in between.
  bool is_small(Source kind, uint32_t component, double error) const {
    const double texels = std::max({image_->width, image_->height, image_->depth});
    if (kind != coord || component >= axis_count(call_.attrs.get(attr::dim)))
      return kind == comparator || error * (kind == ddx || kind == ddy ? texels : 1) < 0.5;
    double scale = divisor();
    if (image_->dim == Dim::cube) {
      const sampling::Position at = sampling::position_of(Dim::cube, call_[coord], {});
      scale = std::max({std::fabs(at[0]), std::fabs(at[1]), std::fabs(at[2])});
    }
    return error * texels < 0.5 * scale;
  }

  void add_source_distance(Source kind, uint32_t c, BoundedValue value) {
    if (!is_small(kind, c, value.error))
      set_result(m, lane, outcome_, unbounded);
    add_deviation([&](sampling::TextureCall &call, double sign) {
      call[kind].bits[c] = perturbed(call[kind].type, value, sign);
    });
  }

  void add_distances() {
    for (uint32_t left = inexact_.bits; left != 0; left &= left - 1) {
      const auto kind = static_cast<Source>(std::countr_zero(left));
      const std::span<const BoundedValue> values = m.value(lane, texture_.find(kind));
      for (uint32_t c = 0; c < values.size(); ++c) {
        if (values[c].error != 0)
          add_source_distance(kind, c, values[c]);
      }
    }
    for (uint32_t axis = 0; neighbour_error_ != 0 && axis < axis_count(call_.attrs.get(attr::dim));
         ++axis) {
      for (const auto end : {&sampling::Neighbours::right, &sampling::Neighbours::bottom})
        add_deviation([&](sampling::TextureCall &call, double sign) {
          (*call.neighbours.*end)[axis] += 2 * sign * neighbour_error_;
        });
    }
    add_comparison_distance();
    add_query_distance();
    if (!call_.type.is_float())
      return;
    for (BoundedValue &value : m.result(lane)) {
      const double channel = float_value(call_.type, value.bits);
      const double unit = std::fabs(channel) * epsilon(call_.type);
      if (m.tolerance.sampling)
        widen(value, outcome_.error_bound + 4 * unit);
      if (const double error = packing_error(m, binding_, channel, value.error); error != 0)
        widen(value, error + unit);
    }
  }

  // If the other shader applies the bias itself, it queries the LOD, and the packing rounds that
  // too.
  void add_query_distance() {
    const TexelReturn returned = m.tolerance.returned(binding_);
    if (!call_.neighbours || (!texture_.has(min_lod) && call_.op != Op::tg4) ||
        returned.packing != Packing::_16)
      return;
    const double amount = sampling::real_of(call_[bias]);
    add_deviation([&](sampling::TextureCall &call, double sign) {
      call[bias] = {types::f32, {Scalar::of(types::f32, amount + sign * 0x1p-8).bits}};
    });
  }

  // If the other shader does the depth comparison itself, it compares the packed depth.
  void add_comparison_distance() {
    const TexelReturn returned = m.tolerance.returned(binding_);
    if (!texture_.has(comparator) || returned.compared || returned.packing == Packing::none)
      return;
    const Packing packing = returned.packing;
    const float step = packing == Packing::_8    ? 0x1p-8F
                       : packing == Packing::_16 ? 0x1p-11F
                                                 : 0x1p-22F;
    add_source_distance(comparator, 0, {call_[comparator].bits[0], error_of(step * divisor())});
  }

  Machine &m;
  Lane &lane;
  const Texture texture_;
  sampling::TextureCall call_;
  sampling::Outcome outcome_;
  Binding binding_;
  const Image *image_ = nullptr;
  const Sampler *sampler_ = nullptr;
  float error_ = 0;           // 0, or else unbounded or undefined for the whole result
  float neighbour_error_ = 0; // the error of the neighbours' positions
  Set<Source> inexact_;
};

} // namespace

void run_texture(Machine &m, Lane &lane) { Sampling(m, lane).run(); }

} // namespace weft::eval
