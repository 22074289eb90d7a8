// Compares how the two shaders meet the rest of the pipeline: their execution modes, and the
// qualifiers of each input and output that both access.
#include "eval/verify/annotations/annotations.h"

#include "support/fail.h"

namespace weft::eval {

namespace {

constexpr Set<Qualifier> interpolation_qualifiers(Qualifier::flat, Qualifier::no_perspective,
                                                  Qualifier::centroid, Qualifier::sample,
                                                  Qualifier::patch, Qualifier::per_primitive,
                                                  Qualifier::per_vertex,
                                                  Qualifier::explicit_interpolation);

class InterfaceCheck final : public AnnotationCheck {
public:
  InterfaceCheck(const Shader &first, const Shader &second) : stage_(first.stage()) {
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
    return std::nullopt;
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

  void clear() override { accessed_[side].clear(); }

  Stage stage_;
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
  return std::nullopt;
}

} // namespace weft::eval
