// Refuses what a target's hardware cannot do.
#include "lower/targets/limits.h"

#include "lower/descriptors/slots.h"
#include "lower/texture/rule.h"
#include "support/fail.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pipeline.h>
#include <weft/pointers.h>

#include <algorithm>
#include <tuple>

namespace weft {

namespace {

using enum Feature;

// In the order of Feature.
constexpr std::string_view feature_words[] = {
    "sparse residency",     "a minimum LOD (MinLod)",  "dynamic descriptor indices",
    "bindless descriptors", "formatless image stores", "multisample storage images",
    "float image atomics",  "64-bit arithmetic",       "tessellation",
    "texture gathers",      "explicit gradients",      "texel offsets",
    "texel fetches",        "texture queries",         "3D textures",
    "array textures",       "integer texture formats", "float texture formats",
    "storage images",
};
static_assert(std::size(feature_words) == count_of<Feature>);

class LimitChecker {
public:
  LimitChecker(const Shader &shader, const Target &target)
      : shader_(shader), target_(target), limits_(target.limits) {}

  void run() {
    try {
      refuse(tessellation,
             shader_.stage() == Stage::tess_control || shader_.stage() == Stage::tess_eval);
      const bool has_images = shader_.may_have(Trait::texture) || shader_.may_have(Trait::image);
      if (has_images || limits_.lacks.has(arithmetic_64))
        check_instructions();
    } catch (Error &error) {
      shader_.attach_location(error, at_ ? at_ : shader_.entry_point());
      throw;
    }
  }

private:
  void refuse(Feature feature, bool used = true) const {
    if (used)
      require(target_, feature);
  }

  void check_instructions() {
    const bool lacks_64 = limits_.lacks.has(arithmetic_64);
    for (at_ = shader_.first(); at_; at_ = shader_.next(at_)) {
      const Op op = shader_.op(at_);
      if (is_texture_op(op))
        check_texture(Texture(shader_, at_));
      else if (is_image_op(op))
        check_image(op, shader_.attrs(at_));
      if (lacks_64)
        refuse(arithmetic_64, computes_in_64_bits(op));
    }
  }

  // Moving or reinterpreting a 64-bit value is only moving two words.
  bool computes_in_64_bits(Op op) const {
    const bool is_atomic =
        op == Op::atomic || (is_image_op(op) && image_action(op) == ImageAction::atomic);
    if (!is_atomic && !is_reduction(op) && (is_move(op) || !shader_.is(at_, Trait::alu)))
      return false;
    const auto is_wide = [&](Value v) {
      const Type type = shader_.type(v);
      return (type.is_integer() || type.is_float()) && type.width() == 64;
    };
    for (const Value operand : shader_.operands(at_)) {
      if (is_wide(operand))
        return true;
    }
    return is_wide(at_);
  }

  void check_deref(Value pointer) const {
    if (!pointer || !limits_.lacks.has_any({bindless, dynamic_indexing}))
      return;
    const DescriptorPath path = trace_descriptor(shader_, pointer);
    const Value root = find_variable(shader_, pointer);
    refuse(bindless, root && (!path.variable ||
                              descriptor_count(shader_, shader_.pointee(shader_.type(root))) == 0));
    refuse(dynamic_indexing, path.dynamic || !root);
  }

  void check_texture(const Texture &t) const {
    const Op op = t.op;
    refuse(sparse, t.attrs.get(attr::sparse));
    refuse(gather, op == Op::tg4);
    refuse(fetch,
           op == Op::txf_ms ? !limits_.multisample_fetch : is_fetch(op) || op == Op::txf_mask);
    refuse(queries, !lowering::returns_texels(op));
    refuse(_3d, t.attrs.get(attr::dim) == Dim::_3d);
    refuse(arrays, t.attrs.get(attr::arrayed));
    refuse(integer_textures, t.attrs.get(attr::texel) != Texel::float_);
    // What one of the target's rules takes away never reaches the hardware.
    refuse(gradients, op == Op::txd && !lowering::picks_gradients(shader_, target_, t, at_));
    refuse(min_lod, t.has(Source::min_lod) &&
                        !(t.has(Source::bias) && target_.rules.has(Lowering::bias_min_lod)));
    if (!target_.rules.has(Lowering::fold_offset) && !lowering::has_zero_offset(shader_, t))
      check_offsets(t);
    for (const DescriptorSources *sources : {&texture_sources, &sampler_sources}) {
      check_deref(t.find(sources->deref));
      refuse(dynamic_indexing, t.has(sources->offset));
      refuse(bindless, t.has(sources->handle));
    }
    if (limits_.lacks.has(float_formats) && target_.has_state())
      refuse(float_formats, lowering::has_float_format(find_state(shader_, t, target_)));
  }

  void check_offsets(const Texture &t) const {
    const bool gathers = t.op == Op::tg4;
    const OffsetRange range = gathers ? limits_.gather_offsets : limits_.offsets;
    for (const Source kind :
         {Source::offset, Source::offset0, Source::offset1, Source::offset2, Source::offset3}) {
      if (!t.has(kind))
        continue;
      refuse(offsets);
      const Type type = shader_.type(t.find(kind));
      for (uint32_t i = 0; i < type.components() && range != OffsetRange{}; ++i) {
        const std::optional<uint64_t> bits = shader_.constant_bits(t.find(kind), i);
        const int64_t offset = sign_extend(bits.value_or(0), type.width());
        if (bits && (offset < range.min || offset > range.max))
          unsupported("the ", target_.name, " hardware cannot do offsets outside ", range.min, "..",
                      range.max, ", and this one is ", offset,
                      " (limit: ", gathers ? "gather_offsets" : "offsets", ")");
      }
    }
  }

  void check_image(Op op, Attrs attrs) const {
    const ImageAction action = image_action(op);
    const bool attachment = attrs.get(attr::dim) == Dim::subpass;
    refuse(attachment ? fetch : storage_images);
    refuse(sparse, attrs.get(attr::sparse));
    refuse(multisample_storage, attrs.get(attr::multisampled) && !attachment);
    refuse(formatless_stores,
           action == ImageAction::store && image_format(shader_, at_) == Format::none);
    refuse(float_image_atomics,
           action == ImageAction::atomic && attrs.get(attr::texel) == Texel::float_);
    const Value image = shader_.operand(at_, 0);
    if (image_form(op) == ImageForm::deref)
      return check_deref(image);
    refuse(bindless, image_form(op) == ImageForm::bindless);
    refuse(dynamic_indexing, !shader_.is_constant(image));
  }

  const Shader &shader_;
  const Target &target_;
  const HardwareLimits &limits_;
  Value at_;
};

} // namespace

void require(const Target &target, Feature feature) {
  if (target.limits.lacks.has(feature))
    unsupported("the ", target.name, " hardware cannot do ",
                feature_words[static_cast<size_t>(feature)], " (limit: ", name_of(feature), ")");
}

void check_plane_slots(const Shader &shader, const Target &target) {
  for (const Variable &variable : shader.variables()) {
    const Decorations &it = variable.decorations;
    if (!it.has(Decoration::plane))
      continue;
    const uint64_t count = descriptor_count(shader, shader.pointee(shader.type(variable.value)));
    for (const auto &[key, limit, what] :
         {std::tuple(Decoration::slot, target.limits.textures, "textures"),
          std::tuple(Decoration::sampler_slot, target.limits.samplers, "samplers")}) {
      if (it.has(key) && it.get(key) + count > limit)
        unsupported("the layout puts plane ", it.get(Decoration::plane), " of set ",
                    it.get(Decoration::set), " binding ", it.get(Decoration::binding), " past the ",
                    limit, " ", what, " of the ", target.name, " hardware (limit: ", what, ")");
    }
  }
}

void check_descriptor_counts(const Shader &shader, const Target &target) {
  const HardwareLimits &limits = target.limits;
  if (!shader.may_have(Trait::texture) || std::min(limits.textures, limits.samplers) == UINT32_MAX)
    return;
  Slots slots(shader.context());
  slots.assign(shader);
  for (const Slots::Range &range : slots.ranges()) {
    const uint32_t limit = range.kind == SlotKind::texture ? limits.textures : limits.samplers;
    if (range.kind == SlotKind::image || range.end() <= limit)
      continue;
    Error error{ErrorKind::unsupported,
                join({"the ", target.name, " hardware cannot do more than ", limit, " ",
                      name_of(range.kind), "s (limit: ", name_of(range.kind), "s)"})};
    shader.attach_location(error, range.user);
    throw std::move(error);
  }
}

Result<> check_limits(const Shader &shader, const Target &target) {
  if (target.limits == HardwareLimits{})
    return {};
  return attempt([&] {
    LimitChecker(shader, target).run();
    check_descriptor_counts(shader, target);
  });
}

Result<bool> pass::check_limits(Shader &shader, const PipelineOptions &options) {
  if (options.target == nullptr)
    return false;
  const Result<> checked = weft::check_limits(shader, *options.target);
  return checked ? Result<bool>(false) : checked.error();
}

} // namespace weft
