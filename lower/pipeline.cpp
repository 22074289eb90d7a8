// The table of passes, and the standard pipeline.
#include "ir/fail.h"
#include "ir/suggest.h"

#include <weft/passes.h>
#include <weft/pipeline.h>

#include <algorithm>

namespace weft {

namespace {

template <Result<> (*pass)(Shader &)> Result<bool> plain(Shader &shader, const PipelineOptions &) {
  const Result<> result = pass(shader);
  return result ? Result<bool>(true) : result.error();
}

Result<bool> run_limits(Shader &shader, const PipelineOptions &options) {
  const Result<> result = options.target != nullptr ? check_limits(shader, *options.target) : Result<>();
  return result ? Result<bool>(false) : result.error();
}

Result<bool> run_textures(Shader &shader, const PipelineOptions &options) {
  return options.target != nullptr ? lower_textures(shader, *options.target) : false;
}

Result<bool> run_descriptors(Shader &shader, const PipelineOptions &options) {
  return options.target != nullptr
             ? lower_descriptors(shader, options.target->rules, options.descriptors)
             : false;
}

Result<bool> run_trim(Shader &shader, const PipelineOptions &) { return trim_textures(shader); }

constexpr Pass passes[] = {
    {"inline_calls", "Leaves the entry point as the only function", plain<inline_calls>},
    {"split_aggregates", "Takes matrix, array and structure values apart", plain<split_aggregates>},
    {"promote_locals", "Turns locals and private variables into SSA values", plain<promote_locals>},
    {"simplify", "Folds constants and branches, and merges equal instructions", plain<simplify>},
    {"remove_dead_code", "Removes what has no effect", plain<remove_dead_code>},
    {"check_limits", "Refuses what the target's hardware cannot do", run_limits},
    {"lower_textures", "Applies the target's texture and image rules", run_textures},
    {"lower_descriptors", "Names textures, samplers and images by slot or handle", run_descriptors},
    {"trim_textures", "Drops the unpacking and the gathers that nothing reads", run_trim},
};

consteval const Pass *named(std::string_view name) {
  const Pass *pass = passes;
  while (pass->name != name) // an unknown name runs off the end, failing the build
    ++pass;
  return pass;
}

constexpr const Pass *optimizing[] = {named("inline_calls"), named("split_aggregates"),
                                      named("promote_locals"), named("simplify"),
                                      named("remove_dead_code")};
constexpr const Pass *lowering[] = {named("check_limits"), named("lower_textures"),
                                    named("lower_descriptors")};
constexpr const Pass *cleaning[] = {named("simplify"), named("trim_textures"),
                                    named("remove_dead_code")};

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
  Result<> optimized = options.observer.after_pass == nullptr
                           ? optimize(shader)
                           : outcome(run_each(shader, optimizing, options));
  if (!optimized || options.target == nullptr)
    return optimized;
  const Result<bool> changed = run_each(shader, lowering, options);
  return outcome(changed && *changed ? run_each(shader, cleaning, options) : changed);
}

} // namespace weft
