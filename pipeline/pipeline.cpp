// The table of passes, and the standard pipeline.
#include "lower/targets/limits.h"
#include "support/fail.h"
#include "support/suggest.h"

#include <weft/driver.h>
#include <weft/passes.h>
#include <weft/pipeline.h>

#include <algorithm>

namespace weft {

namespace {

Result<bool> as_change(const Result<> &result) {
  return result ? Result<bool>(true) : result.error();
}

Result<bool> as_change(const Result<bool> &result) { return result; }

template <auto pass> Result<bool> plain(Shader &shader, const PipelineOptions &) {
  return as_change(pass(shader));
}

Result<bool> run_limits(Shader &shader, const PipelineOptions &options) {
  const Result<> result =
      options.target != nullptr ? check_limits(shader, *options.target) : Result<>();
  return result ? Result<bool>(false) : result.error();
}

Result<bool> run_textures(Shader &shader, const PipelineOptions &options) {
  return options.target != nullptr ? lower_textures(shader, *options.target) : false;
}

// A driver's layout takes the place of the target's own numbering.
Result<bool> run_descriptors(Shader &shader, const PipelineOptions &options) {
  if (options.target == nullptr || (options.driver != nullptr && options.driver->descriptors))
    return false;
  return lower_descriptors(shader, options.target->rules, options.descriptors);
}

// Hardware that chooses a return size also wants to know the words that are read, at either size.
bool counts_words(const PipelineOptions &options) {
  return options.target != nullptr && options.target->packing != PackingPolicy::none;
}

Result<bool> run_trim(Shader &shader, const PipelineOptions &options) {
  return trim_textures(shader, counts_words(options));
}

// A driver's pass that is run by name takes its defaults where no options are given.
DriverOptions driver_of(const PipelineOptions &options) {
  return options.driver != nullptr ? *options.driver : DriverOptions{};
}

Result<bool> run_selects(Shader &shader, const PipelineOptions &options) {
  const uint32_t most = driver_of(options).select_elements;
  return as_change(
      lower_indexing_to_selects(shader, most != 0 ? most : DriverOptions::usual_select_elements));
}

Result<bool> run_layout(Shader &shader, const PipelineOptions &options) {
  DescriptorOptions descriptors = driver_of(options).descriptors.value_or(DescriptorOptions{});
  descriptors.index_in_offset |=
      options.target != nullptr && options.target->rules.has(Lowering::index_in_offset);
  Result<> applied = apply_layout(shader, descriptors);
  if (applied && options.target != nullptr && descriptors.style == DescriptorStyle::flat)
    applied = attempt([&] { check_plane_slots(shader, *options.target); });
  return as_change(applied);
}

Result<bool> run_memory(Shader &shader, const PipelineOptions &options) {
  return as_change(lower_memory(shader, driver_of(options).memory.value_or(MemoryOptions{})));
}

Result<bool> run_interface(Shader &shader, const PipelineOptions &options) {
  return as_change(lower_interface(shader, driver_of(options).io.value_or(InterfaceOptions{})));
}

Result<bool> run_functions(Shader &shader, const PipelineOptions &options) {
  return expand_functions(shader, driver_of(options).native_functions);
}

constexpr Pass passes[] = {
    {"inline_calls", "Leaves the entry point as the only function", plain<inline_calls>},
    {"split_aggregates", "Takes matrix, array and structure values apart", plain<split_aggregates>},
    {"promote_locals", "Turns locals and private variables into SSA values", plain<promote_locals>},
    {"simplify", "Folds constants and branches, and merges equal instructions", plain<simplify>},
    {"remove_dead_code", "Removes what has no effect", plain<remove_dead_code>},
    {"propagate_invariance", "Makes exact the arithmetic that an invariant output depends on",
     [](Shader &shader, const PipelineOptions &) { return propagate_invariance(shader); }},
    {"check_limits", "Refuses what the target's hardware cannot do", run_limits},
    {"lower_textures", "Applies the target's texture and image rules", run_textures},
    {"lower_descriptors", "Names textures, samplers and images by slot or handle", run_descriptors},
    {"trim_textures", "Drops the unpacking and the gathers that nothing reads", run_trim},
    {"remove_unused_variables", "Removes variables of any storage that nothing uses",
     plain<remove_unused_variables>},
    {"lower_indexing_to_selects", "Makes values of small, dynamically indexed locals", run_selects},
    {"apply_layout", "Finds each descriptor through the pipeline layout", run_layout},
    {"zero_shared_memory", "Gives shared variables a zero initializer", plain<zero_shared_memory>},
    {"lower_memory", "Gives buffers, shared and scratch memory explicit addresses", run_memory},
    {"lower_interface", "Reaches inputs and outputs by location and built-in", run_interface},
    {"expand_functions", "Writes out GLSL's functions in simpler ops", run_functions},
    {"scalarize", "Takes vector instructions apart", plain<scalarize>},
    {"simplify_algebra", "Applies exact algebraic identities", plain<simplify_algebra>},
    {"reduce_control_flow", "Leaves only if and loop", plain<reduce_control_flow>},
    {"lower_booleans_to_masks", "Makes booleans 32-bit masks", plain<lower_booleans_to_masks>},
    {"leave_ssa", "Turns params into registers", plain<leave_ssa>},
};

consteval const Pass *named(std::string_view name) {
  const Pass *pass = passes;
  while (pass->name != name) // an unknown name runs off the end, failing the build
    ++pass;
  return pass;
}

constexpr const Pass *optimizing[] = {named("inline_calls"),     named("split_aggregates"),
                                      named("promote_locals"),   named("simplify"),
                                      named("remove_dead_code"), named("propagate_invariance")};
constexpr const Pass *lowering[] = {named("check_limits"), named("lower_textures")};

// Whether any of them changed the shader.
Result<bool> run_each(Shader &shader, std::span<const Pass *const> list,
                      const PipelineOptions &options) {
  bool changed = false;
  for (const Pass *const pass : list) {
    Result<bool> result = run_pass(shader, *pass, options);
    if (!result)
      return result;
    changed |= *result;
  }
  return changed;
}

Result<> outcome(const Result<bool> &result) { return result ? Result<>() : result.error(); }

struct Step {
  bool wanted;
  const Pass *pass;
};

Result<> run_wanted(Shader &shader, std::span<const Step> steps, const PipelineOptions &options) {
  for (const auto &[wanted, pass] : steps) {
    if (const Result<bool> result = wanted ? run_pass(shader, *pass, options) : false; !result)
      return result.error();
  }
  return {};
}

// The last three come after the clean-up, which would undo them.
Result<> run_driver_passes(Shader &shader, const PipelineOptions &options) {
  const DriverOptions &on = *options.driver;
  const bool adds_arithmetic =
      on.descriptors || on.memory || on.io || on.expand_functions || on.scalarize;
  const Step steps[] = {
      {on.remove_unused_variables, named("remove_unused_variables")},
      {on.select_elements != 0, named("lower_indexing_to_selects")},
      {on.descriptors.has_value(), named("apply_layout")},
      {on.zero_shared_memory, named("zero_shared_memory")},
      {on.memory.has_value(), named("lower_memory")},
      {on.io.has_value(), named("lower_interface")},
      {on.expand_functions, named("expand_functions")},
      {on.scalarize, named("scalarize")},
      {adds_arithmetic, named("simplify")},
      {on.simplify_algebra, named("simplify_algebra")},
      {on.simplify_algebra, named("simplify")},
      {on.scalarize, named("scalarize")}, // simplify gathers components into shuffles
      {adds_arithmetic || on.simplify_algebra, named("remove_dead_code")},
      {on.reduce_control_flow, named("reduce_control_flow")},
      {on.boolean_masks, named("lower_booleans_to_masks")},
      {on.boolean_masks, named("remove_dead_code")},
      {on.leave_ssa, named("leave_ssa")}};
  return run_wanted(shader, steps, options);
}

Result<> run_target_passes(Shader &shader, const PipelineOptions &options) {
  if (options.target->packs_workgroups && shader.stage() == Stage::compute) {
    if (Result<> set = attempt([&] { shader.set_mode(Mode::packed_workgroups); }); !set)
      return set;
  }
  if (!shader.may_have(Trait::texture) && !shader.may_have(Trait::image) &&
      options.observer.after_pass == nullptr)
    return check_limits(shader, *options.target);
  const Result<bool> lowered = run_each(shader, lowering, options);
  if (!lowered)
    return lowered.error();
  const Result<bool> numbered = run_pass(shader, *named("lower_descriptors"), options);
  if (!numbered)
    return numbered.error();
  const bool trims = *lowered || counts_words(options);
  const Step clean_up[] = {{*lowered, named("simplify")},
                           {trims, named("trim_textures")},
                           {trims || *numbered, named("remove_dead_code")},
                           {*lowered, named("propagate_invariance")}};
  return run_wanted(shader, clean_up, options);
}

} // namespace

std::span<const Pass> all_passes() { return passes; }

Result<const Pass *> find_pass(std::string_view name) {
  return attempt([&] {
    const Pass *const found = std::ranges::find(passes, name, &Pass::name);
    if (found != std::end(passes))
      return found;
    std::string_view names[std::size(passes)];
    std::ranges::transform(passes, names, &Pass::name);
    malformed(unknown_name("pass", name, names));
  });
}

Result<bool> run_pass(Shader &shader, const Pass &pass, const PipelineOptions &options) {
  Result<bool> result = pass.run(shader, options);
  const Observer &observer = options.observer;
  if (result && observer.after_pass != nullptr) {
    if (const Result<> seen = observer.after_pass(observer.user, pass, shader); !seen)
      return seen.error();
  }
  return result;
}

Result<> run_passes(Shader &shader, std::string_view names, const PipelineOptions &options) {
  return attempt([&] {
    Vec<const Pass *> list(shader.context());
    for (size_t start = 0; names != "none" && start <= names.size();) {
      const size_t end = std::min(names.find(',', start), names.size());
      list.push_back(*find_pass(names.substr(start, end - start)));
      start = end + 1;
    }
    run_each(shader, list, options).value();
  });
}

Result<> run_standard_pipeline(Shader &shader, const PipelineOptions &options) {
  // optimize() may skip or fuse its passes, which an observer has to see one by one.
  Result<> result = options.observer.after_pass == nullptr
                        ? optimize(shader)
                        : outcome(run_each(shader, optimizing, options));
  if (result && options.target != nullptr)
    result = run_target_passes(shader, options);
  if (result && options.driver != nullptr)
    result = run_driver_passes(shader, options);
  return result;
}

} // namespace weft
