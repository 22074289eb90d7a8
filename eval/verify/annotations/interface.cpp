// Compares how the two shaders meet the rest of the pipeline: their execution modes, sample
// shading, transform feedback, the built-in outputs, and the qualifiers of each input and output
// that both access.
#include "eval/verify/annotations/annotations.h"

#include "support/fail.h"

#include <weft/info.h>
#include <weft/locations.h>

namespace weft::eval {

namespace {

bool declares_sample_shading(const Shader &shader) {
  return std::ranges::any_of(shader.variables(), [&](const Variable &variable) {
    return turns_on_sample_shading(shader, variable);
  });
}

// An input that is declared and never read may go.
std::optional<Weakening> compare_sample_shading(const Shader &first, const Shader &second) {
  const bool was_on = declares_sample_shading(first);
  if (was_on == declares_sample_shading(second))
    return std::nullopt;
  const auto is_per_sample = [](const VaryingInfo &it) {
    return it.qualifiers.has(Qualifier::sample);
  };
  const Result<ShaderInfo> info = gather_info(was_on ? first : second);
  if (!info || (std::ranges::count(info->system_values, BuiltIn::sample_id) == 0 &&
                std::ranges::count(info->system_values, BuiltIn::sample_position) == 0 &&
                std::ranges::none_of(info->inputs, is_per_sample)))
    return std::nullopt;
  return Weakening{was_on ? "sample shading is lost" : "sample shading is turned on"};
}

// An output that `from` writes and `to` captures otherwise, or sends to another stream.
std::optional<Weakening> find_other_feedback(const ShaderInfo &from, const ShaderInfo &to) {
  const auto place = [](const FeedbackInfo &it) {
    return std::tuple(it.builtin, it.location, it.component);
  };
  const auto destination = [](const FeedbackInfo &it) {
    return it.captured ? std::tuple(it.stream, true, it.buffer, it.offset)
                       : std::tuple(it.stream, false, 0U, 0U);
  };
  for (const FeedbackInfo &output : from.feedback) {
    const bool is_written = output.builtin
                                ? std::ranges::count(from.builtin_outputs, *output.builtin) != 0
                                : std::ranges::any_of(from.outputs, [&](const VaryingInfo &it) {
                                    return it.location == output.location &&
                                           (it.components >> output.component & 1) != 0;
                                  });
    const auto *const other = std::ranges::find(to.feedback, place(output), place);
    // A buffer's stride need only be on one of its outputs.
    const bool is_kept = other != to.feedback.end() && destination(*other) == destination(output) &&
                         (!output.captured || other->stride == output.stride ||
                          std::min(other->stride, output.stride) == 0);
    if (is_written && !is_kept)
      return Weakening{
          join({"the transform feedback or the stream of ",
                IoSlot{output.builtin, output.location, output.component}.name(), " has changed"})};
  }
  return std::nullopt;
}

std::optional<Weakening> compare_feedback(const Shader &first, const Shader &second) {
  if (!first.has(Mode::xfb) && first.stage() != Stage::geometry)
    return std::nullopt;
  const Result<ShaderInfo> before = gather_info(first);
  const Result<ShaderInfo> after = gather_info(second);
  if (!before || !after)
    return std::nullopt;
  const std::optional<Weakening> lost = find_other_feedback(*before, *after);
  return lost ? lost : find_other_feedback(*after, *before);
}

// Whether the pipeline does something else if the shader has no such output at all.
bool has_default(BuiltIn builtin) {
  using enum BuiltIn;
  constexpr BuiltIn outputs[] = {frag_depth,     sample_mask,    frag_stencil_ref,
                                 clip_distance,  cull_distance,  layer,
                                 viewport_index, cull_primitive, primitive_shading_rate};
  return std::ranges::count(outputs, builtin) != 0;
}

class InterfaceCheck final : public AnnotationCheck {
public:
  InterfaceCheck(const Shader &first, const Shader &second)
      : first_(first), stage_(first.stage()),
        changed_declaration_(stage_ == Stage::fragment ? compare_sample_shading(first, second)
                                                       : compare_feedback(first, second)) {
    declare(first, declared_[first_side]);
    declare(second, declared_[second_side]);
  }

  // The lanes of a subgroup mostly access the same slots, so one of them stands for all.
  void on_interface(const Machine &m, const Lane &lane, Storage storage,
                    const IoScalar &io) override {
    if (lane.index != m.subgroup->active.first() || io.slot.payload != Storage::none)
      return;
    const Key key = key_of(storage, io.slot);
    const auto [entry, is_new] =
        accessed_[side].try_emplace(key, Access{io.qualifiers, io.qualifiers, m.current});
    // A lowered access has qualifiers of its own, and its variable stays as the declaration.
    if (const auto found = is_new ? declared_[side].find(key) : declared_[side].end();
        found != declared_[side].end())
      entry->second.add(found->second);
    entry->second.add(io.qualifiers);
  }

  Needs needs() const override { return Needs::nothing; }

  std::optional<Weakening> compare() override {
    for (const auto &[key, before] : accessed_[first_side]) {
      const auto found = accessed_[second_side].find(key);
      if (found == accessed_[second_side].end())
        continue;
      const auto &[storage, slot] = key;
      const Set<Qualifier> checked = qualifiers_that_matter(storage, slot);
      const Set<Qualifier> lost = (before.always & checked).without(found->second.always);
      const Set<Qualifier> gained = (found->second.ever & checked).without(before.ever);
      const bool is_interpolated = stage_ == Stage::fragment && storage == Storage::input;
      if (!lost.empty() || (is_interpolated && !gained.empty()))
        return Weakening{join({"the ", name_of(storage), " at ", slot.name(),
                               lost.empty() ? " has become `" : " is no longer `",
                               first_name(lost.empty() ? gained : lost), "`"}),
                         before.instruction};
    }
    for (const auto &[key, after] : accessed_[second_side]) {
      const auto &[storage, slot] = key;
      if (storage == Storage::output && slot.builtin && has_default(*slot.builtin) &&
          !accessed_[first_side].contains(key) && !first_may_write(*slot.builtin))
        return Weakening{join({"the output `", name_of(*slot.builtin), "` is new"}),
                         after.instruction, second_side};
    }
    return changed_declaration_;
  }

private:
  using Key = std::pair<Storage, IoSlot>;
  struct Access {
    Set<Qualifier> always;
    Set<Qualifier> ever;
    Value instruction;

    void add(Set<Qualifier> qualifiers) {
      always = always & qualifiers;
      ever |= qualifiers;
    }
  };

  static Key key_of(Storage storage, IoSlot slot) {
    slot.vertex = 0;
    return {storage, slot};
  }

  // A variable that the interpreter cannot lay out is reported when the shader is run.
  static void declare(const Shader &shader, std::map<Key, Set<Qualifier>> &declared) {
    for (const Variable &variable : shader.variables()) {
      const Storage storage = shader.type(variable.value).storage();
      if (storage != Storage::input && storage != Storage::output)
        continue;
      if (const Result<std::vector<IoScalar>> scalars = io_scalars(shader, variable)) {
        for (const IoScalar &io : *scalars)
          declared[key_of(storage, io.slot)] |= io.qualifiers;
      }
    }
  }

  // Whether a built-in is flat, or belongs to a patch, follows from which built-in it is.
  static Set<Qualifier> qualifiers_that_matter(Storage storage, const IoSlot &slot) {
    const Set<Qualifier> interpolation =
        slot.builtin ? interpolation_qualifiers.without({Qualifier::flat, Qualifier::patch})
                     : interpolation_qualifiers;
    return storage == Storage::output ? interpolation | Qualifier::invariant : interpolation;
  }

  bool first_may_write(BuiltIn builtin) {
    if (!first_info_)
      first_info_.emplace(gather_info(first_));
    return !*first_info_ || std::ranges::count((*first_info_)->builtin_outputs, builtin) != 0;
  }

  void clear() override { accessed_[side].clear(); }

  const Shader &first_;
  std::optional<Result<ShaderInfo>> first_info_;
  Stage stage_;
  std::optional<Weakening> changed_declaration_;
  std::map<Key, Set<Qualifier>> declared_[2];
  std::map<Key, Access> accessed_[2];
};

// False for bookkeeping, for promises that a shader may drop, and for modes that results show.
bool must_be_kept(Mode mode) {
  using enum Mode;
  constexpr Mode free[] = {spirv_version,
                           vulkan_memory_model,
                           nv_ray_tracing,
                           frozen_defaults,
                           workgroup_size_x,
                           workgroup_size_y,
                           workgroup_size_z,
                           pixel_center_integer,
                           origin_upper_left,
                           origin_lower_left,
                           depth_greater,
                           depth_less,
                           depth_unchanged,
                           non_coherent_color_read,
                           non_coherent_depth_read,
                           non_coherent_stencil_read,
                           fast_math_16,
                           fast_math_32,
                           fast_math_64,
                           shared_size,
                           scratch_size,
                           packed_workgroups};
  return std::ranges::find(free, mode) == std::end(free);
}

// False for a mode that changes what the pipeline does, and for a promise that `first` did not
// make.
bool may_be_gained(Mode mode, const Shader &first) {
  using enum Mode;
  if (mode == depth_greater || mode == depth_less)
    return first.has(depth_unchanged);
  constexpr Mode binding[] = {early_fragment_tests,
                              early_and_late_fragment_tests,
                              post_depth_coverage,
                              point_mode,
                              xfb,
                              depth_unchanged,
                              stencil_unchanged_front,
                              stencil_greater_front,
                              stencil_less_front,
                              stencil_unchanged_back,
                              stencil_greater_back,
                              stencil_less_back,
                              non_coherent_color_read,
                              non_coherent_depth_read,
                              non_coherent_stencil_read};
  return std::ranges::count(binding, mode) == 0;
}

// Such a mode holds the widths that it applies to.
bool is_float_control(Mode mode) {
  return mode == Mode::denorm_preserve || mode == Mode::denorm_flush_to_zero ||
         mode == Mode::signed_zero_inf_nan_preserve || mode == Mode::rounding_rte ||
         mode == Mode::rounding_rtz;
}

uint32_t float_widths(const Shader &shader) {
  uint32_t widths = 0;
  for (const Value v : shader.walk())
    widths |= shader.type(v).is(Kind::float_) ? shader.type(v).width() : 0;
  return widths;
}

} // namespace

CheckPointer make_interface_check(const Shader &first, const Shader &second) {
  return first.stage() == Stage::compute ? nullptr
                                         : std::make_unique<InterfaceCheck>(first, second);
}

std::optional<Weakening> compare_modes(const Shader &first, const Shader &second) {
  if (first.stage() != second.stage())
    return Weakening{join({"a ", stage_name(first.stage()), " shader has become a ",
                           stage_name(second.stage()), " shader"})};
  for (const auto [mode, value] : first.modes()) {
    const std::optional<uint32_t> kept = second.mode(mode);
    const bool is_lost = is_float_control(mode)
                             ? (value & ~kept.value_or(0) & float_widths(second)) != 0
                             : kept != value;
    if (is_lost && must_be_kept(mode))
      return Weakening{join({"the mode `", name_of(mode), kept ? "` has changed" : "` is lost"})};
  }
  for (const auto [mode, value] : second.modes()) {
    if (!first.has(mode) && !may_be_gained(mode, first))
      return Weakening{join({"the mode `", name_of(mode), "` is new"})};
  }
  return std::nullopt;
}

} // namespace weft::eval
