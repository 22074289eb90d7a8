// Turns WeftOptions and a stage's create-info into what the C++ calls take. All of it throws Error.
#pragma once

#include "vulkan/api/callbacks.h"
#include "vulkan/api/texture_state.h"
#include "vulkan/stage.h"

#include <weft/cache.h>
#include <weft/driver.h>

namespace weft::vulkan {

// How to read one stage.
class Reading {
public:
  Reading(Context &context, const VkPipelineShaderStageCreateInfo &stage,
          const VkShaderModuleCreateInfo *module, const WeftOptions *options);

  Shader read() const { return read_spirv(context_, words_, selection_.options).value(); }
  std::span<const uint32_t> words() const { return words_; }
  const ReadOptions &options() const { return selection_.options; }

private:
  Context &context_;
  std::span<const uint32_t> words_;
  StageSelection selection_;
};

// Which passes to run on one stage, and their settings.
class Lowerer {
public:
  // With `any_pass`, the settings also hold for the passes that the options do not turn on.
  enum class Scope : uint8_t { chosen_passes, any_pass };

  // `stage_next` is the chain of the stage's create-info, if there is one.
  Lowerer(WeftContext &context, Stage stage, const void *stage_next, const WeftOptions *options,
          Scope scope = Scope::chosen_passes);
  Lowerer(const Lowerer &) = delete;
  Lowerer &operator=(const Lowerer &) = delete;

  // It points into this object.
  PipelineOptions pipeline() const;
  // With the own passes that come after "read".
  Shader read(const Reading &reading) const;
  void lower(Shader &shader) const { run_standard_pipeline(shader, pipeline()).value(); }
  CacheKey key(const Reading &reading) const;

private:
  bool has(WeftPassBits pass) const { return (given_.passes & pass) != 0; }
  bool runs(std::string_view pass) const;
  void choose_target();
  void choose_descriptors(Stage stage);
  void choose_passes();
  void choose_own_passes();
  void choose_checks(const void *stage_next);

  WeftContext &context_;
  const WeftOptions given_;
  Scope scope_;
  Vec<Op> native_;
  std::span<const WeftTextureState> entries_;
  TextureStates states_;
  Target target_;
  DriverOptions driver_;
  Vec<OwnPass> own_passes_;
  Vec<const Pass *> after_reading_;
  Vec<Insertion> insertions_;
};

// Gives a shader that has been read what weft_shader_read() would have taken from these arguments.
void apply_pipeline_state(Shader &shader, const void *stage_next, const WeftOptions *options);

CacheKey key_of_stage(WeftContext &context, const VkPipelineShaderStageCreateInfo &stage,
                      const VkShaderModuleCreateInfo *module, const WeftOptions *options);

// A caller that was built against an earlier header gives fewer members, and the rest are zero.
WeftOptions complete_options(const WeftOptions *options);

} // namespace weft::vulkan
