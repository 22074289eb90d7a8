// Takes the steps of opt/link/stage_link.h along a pipeline, with the plain pipeline between them.
//
// What is unread goes from the last stage towards the first, and what is constant from the first
// towards the last. That leaves more unread, so the first sweep runs again.
#include "opt/link/stage_link.h"
#include "support/fail.h"

#include <weft/link.h>
#include <weft/locations.h>
#include <weft/passes.h>

#include <algorithm>

namespace weft {

namespace {

// In their order in a pipeline.
constexpr Stage graphics_stages[] = {Stage::vertex,   Stage::tess_control, Stage::tess_eval,
                                     Stage::geometry, Stage::task,         Stage::mesh,
                                     Stage::fragment};

bool may_follow(Stage first, Stage second) {
  using enum Stage;
  if (first == tess_control || second == tess_eval)
    return first == tess_control && second == tess_eval;
  if (first == task || second == task || second == mesh)
    return first == task && second == mesh;
  return true;
}

Vec<Shader *> in_pipeline_order(std::span<Shader *const> shaders) {
  Vec<Shader *> ordered(shaders[0]->context());
  for (Shader *const shader : shaders) {
    if (std::ranges::count(graphics_stages, shader->stage()) == 0)
      malformed("a ", stage_name(shader->stage()), " shader cannot be linked with another");
  }
  for (const Stage stage : graphics_stages) {
    for (Shader *const shader : shaders) {
      if (shader->stage() != stage)
        continue;
      if (!ordered.empty() &&
          (ordered.back()->stage() == stage || !may_follow(ordered.back()->stage(), stage)))
        malformed("a ", stage_name(stage), " shader cannot follow a ",
                  stage_name(ordered.back()->stage()), " shader");
      ordered.push_back(shader);
    }
  }
  return ordered;
}

// Linking goes by variables, and would take lowered accesses for absent.
void check_not_lowered(const Shader &shader) {
  for (const Value v : shader.walk()) {
    if (family_of(shader.op(v)) == OpFamily::io)
      unsupported("linking comes before lower_interface");
  }
}

// Whether the hardware copies or repeats some of its varyings, which no instruction shows.
bool has_implicit_varyings(const Shader *shader) {
  return std::ranges::any_of(shader->variables(), [&](const Variable &variable) {
    return has_qualifier(*shader, variable, Qualifier::passthrough) ||
           has_qualifier(*shader, variable, Qualifier::per_view);
  });
}

} // namespace

Result<bool> link_stages(std::span<Shader *const> shaders, const LinkOptions &options) {
  return attempt([&] {
    if (shaders.size() < 2)
      return false;
    const Vec<Shader *> stages = in_pipeline_order(shaders);
    for (Shader *const shader : stages) {
      check_not_lowered(*shader);
      optimize(*shader).value();
    }
    if (std::ranges::any_of(stages, has_implicit_varyings))
      return false;
    std::optional<opt::StageLink> storage[std::size(graphics_stages)];
    const std::span links(storage, stages.size() - 1);
    for (size_t i = 0; i < links.size(); ++i)
      links[i].emplace(*stages[i], *stages[i + 1]);
    const auto remove_unread_outputs = [&] {
      for (size_t i = links.size(); i-- > 0;) {
        if (links[i]->remove_unread_outputs())
          optimize(links[i]->producer()).value();
      }
    };
    if (options.keep_locations) {
      remove_unread_outputs();
      return false;
    }
    bool has_split = false;
    for (std::optional<opt::StageLink> &link : links)
      has_split |= link->split();
    for (Shader *const shader : stages)
      optimize(*shader).value();
    remove_unread_outputs();
    for (std::optional<opt::StageLink> &link : links) {
      if (link->propagate_outputs())
        optimize(link->consumer()).value();
    }
    remove_unread_outputs();
    for (std::optional<opt::StageLink> &link : links)
      link->pack();
    return has_split;
  });
}

Result<Shader> make_binning_shader(const Shader &shader) {
  return attempt([&] {
    if (!Set<Stage>(Stage::vertex, Stage::tess_eval, Stage::geometry).has(shader.stage()))
      malformed("a ", stage_name(shader.stage()), " shader has no copy for binning");
    check_not_lowered(shader);
    Shader copy = shader.clone();
    optimize(copy).value();
    opt::keep_only_binning_outputs(copy);
    copy.set_mode(Mode::binning);
    optimize(copy).value();
    return copy;
  });
}

} // namespace weft
