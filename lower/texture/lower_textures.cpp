// Applies a target's texture and image rules, all in one walk.
//
//   tex(coord=p, projector=q)    ->    r = 1 / q;  tex(coord=p * r)
//
// Each instruction goes to the first rule that applies, in the order of weft/lowerings.def, and
// that rule hands its result on to the later ones. rule.h says what a rule is.
#include "lower/targets/limits.h"
#include "lower/texture/packing.h"
#include "support/fail.h"

#include <weft/passes.h>
#include <weft/pipeline.h>

namespace weft {

namespace lowering {

namespace {

template <class Instruction> struct Order {
  const RuleFor<Instruction> *rules[count_of<Lowering>] = {};
  uint32_t steps[count_of<Lowering>] = {};
  uint32_t count = 0;

  constexpr void add(const void *, uint32_t) {} // a rule for something else
  constexpr void add(const RuleFor<Instruction> *rule, uint32_t step) {
    uint32_t place = count++;
    for (; place > 0 && steps[place - 1] > step; --place) {
      rules[place] = rules[place - 1];
      steps[place] = steps[place - 1];
    }
    rules[place] = rule;
    steps[place] = step;
  }
};

template <class Instruction>
constexpr Order<Instruction> order = [] {
  Order<Instruction> sorted;
#define WEFT_LOWERING(name, kind, step, ...) sorted.add(&name##_rule, step);
#include <weft/lowerings.def>
#undef WEFT_LOWERING
  sorted.add(&null_texture_rule, 3);
  sorted.add(&robust_fetch_rule, 6);
  sorted.add(&unpack_rule, 900);
  sorted.add(&non_uniform_texture_rule, 1000);
  sorted.add(&non_uniform_image_rule, 1000);
  return sorted;
}();

// The number of the first rule from `first` on that applies, if any does.
template <class Instruction>
std::optional<uint32_t> find_rule(const Site &site, const Instruction &instruction,
                                  uint32_t first) {
  for (uint32_t i = first; i < order<Instruction>.count; ++i) {
    const RuleFor<Instruction> &rule = *order<Instruction>.rules[i];
    if ((rule.triggers == always || site.target.rules.has_any(rule.triggers)) &&
        rule.applies(site, instruction))
      return i;
  }
  return std::nullopt;
}

Value emit(Builder &b, const Texture &t) { return t.emit(b); }

Value emit(Builder &b, const ImageAccess &access) {
  Value operands[6];
  size_t count = 0;
  for (const Value v :
       {access.image, access.coord, access.sample, access.lod, access.data[0], access.data[1]}) {
    if (v)
      operands[count++] = v;
  }
  return b.emit(access.op, access.type, std::span<const Value>(operands, count), access.attrs);
}

template <class Instruction>
Results run_rules(Site &site, const Instruction &instruction, uint32_t first) {
  if (const std::optional<uint32_t> rule = find_rule(site, instruction, first))
    return order<Instruction>.rules[*rule]->apply(site, instruction, {site, *rule + 1});
  const Value v = emit(site.b, instruction);
  const bool has_code = site.residency && instruction.attrs.get(attr::sparse);
  return {instruction.type ? v : Value{},
          has_code ? site.b.emit(Op::residency, site.residency, {v}) : Value{}};
}

ImageAccess take_apart(const Shader &shader, Value v) {
  ImageAccess access{shader.op(v), shader.type(v), shader.attrs(v)};
  access.attrs.set(attr::format, image_format(shader, v));
  Value *const places[] = {&access.image, &access.coord,   &access.sample,
                           &access.lod,   &access.data[0], &access.data[1]};
  uint32_t place = 0;
  for (const Value operand : shader.operands(v)) {
    if (place == 3 && access.action() == ImageAction::atomic)
      ++place;
    *places[place++] = operand;
  }
  return access;
}

class Lowerer {
public:
  Lowerer(Shader &shader, const Target &target)
      : shader_(shader), target_(target), has_state_(target.has_state()), packings_(shader, target),
        planes_(shader.context()) {}

  bool run() {
    Value v = shader_.first();
    try {
      // A replaced instruction keeps its next(), from which its residency code has already gone.
      for (; v; v = shader_.next(v)) {
        if (is_texture_op(shader_.op(v)))
          lower_texture(v);
        else if (is_image_op(shader_.op(v)))
          lower_image(v);
      }
    } catch (Error &error) {
      shader_.attach_location(error, v);
      throw;
    }
    if (uses_plain_codes_)
      make_residency_plain(shader_);
    // Planes take textures of their own, and so do the images that are now fetched from.
    if (changed_ && (has_state_ || shader_.may_have(Trait::image)))
      check_descriptor_counts(shader_, target_);
    return changed_;
  }

private:
  void set_state(Site &site, const Texture &t) const {
    // Nothing but a conversion changes the answer to a query of the size.
    if (has_state_ && (t.has(Source::coord) || site.on(Lowering::ycbcr)))
      site.state = find_state(shader_, t, target_);
    site.packing = packings_.choose(t, site.state);
  }

  void lower_texture(Value v) {
    const Texture t(shader_, v);
    Site site{shader_, target_, v, Builder(shader_), planes_};
    set_state(site, t);
    replace(site, t);
  }

  // An image load needs the state of its binding if it may become a fetch, or if its bounds are
  // checked and it names no format of its own.
  bool needs_state(const ImageAccess &access) const {
    if (image_form(access.op) != ImageForm::deref || access.action() != ImageAction::load)
      return false;
    if (is_attachment(access.attrs))
      return target_.rules.has(Lowering::input_attachment);
    return target_.rules.has(Lowering::read_only_image) ||
           (access.attrs.get(attr::format) == Format::none && checks_bounds(target_, access.attrs));
  }

  void lower_image(Value v) {
    const ImageAccess access = take_apart(shader_, v);
    Site site{shader_, target_, v, Builder(shader_), planes_};
    if (needs_state(access)) {
      Texture fetch;
      fetch.op = Op::txf;
      fetch.attrs = attr::dim(access.attrs.get(attr::dim));
      fetch.set(Source::texture_deref, access.image);
      fetch.set(Source::coord, access.coord);
      set_state(site, fetch);
    }
    replace(site, access);
  }

  template <class Instruction> void replace(Site &site, const Instruction &instruction) {
    const std::optional<uint32_t> first = find_rule(site, instruction, 0);
    if (!first)
      return;
    const Value v = site.original;
    const Value code = shader_.residency_of(v);
    site.residency = code ? shader_.type(code) : Type{};
    site.b.before(v);
    const uint32_t first_new = shader_.value_bound();
    const Results results = run_rules(site, instruction, *first);
    if (code)
      shader_.replace(code, results.residency);
    if (const Name name = shader_.name(v);
        name && results.value.id >= first_new && !shader_.is(results.value, Trait::global))
      shader_.set_name(results.value, name);
    shader_.replace(v, results.value);
    changed_ = true;
    uses_plain_codes_ |= site.uses_plain_codes;
  }

  Shader &shader_;
  const Target &target_;
  bool has_state_;
  bool changed_ = false;
  bool uses_plain_codes_ = false;
  PackingChooser packings_;
  PlaneVariables planes_;
};

} // namespace

template <> Results Next<Texture>::operator()(const Texture &instruction) const {
  return run_rules(site, instruction, first);
}

template <> Results Next<ImageAccess>::operator()(const ImageAccess &instruction) const {
  return run_rules(site, instruction, first);
}

} // namespace lowering

Result<bool> lower_textures(Shader &shader, const Target &target) {
  if (!shader.may_have(Trait::texture) && !shader.may_have(Trait::image))
    return false;
  Lowerings rules = target.rules;
  rules.remove(descriptor_lowerings);
  if (rules == Lowerings{} && target.packing == PackingPolicy::none && !target.packing_override &&
      !target.limits.lacks.has(Feature::offsets) && !target.has_state())
    return false;
  return attempt([&] { return lowering::Lowerer(shader, target).run(); });
}

Result<bool> pass::lower_textures(Shader &shader, const PipelineOptions &options) {
  return options.target != nullptr ? weft::lower_textures(shader, *options.target) : false;
}

} // namespace weft
