// The whole of a driver's work through the C API: when allocations fail, and on many threads.
#include "tests/vulkan/api/api_session.h"
#include "tests/vulkan/api/copy_shader.h"
#include "tests/vulkan/varying_stages.h"

#include <thread>

namespace weft::test {
namespace {

using Step = std::function<void(const std::function<WeftResult()> &)>;

// Puts the sample under a branch that is always taken, with most of the editing calls.
void guard_sample(void *, WeftShader *shader, WeftBuilder *b) {
  const WeftValue sample = find_op(shader, WEFT_OP_TEX);
  if (sample == 0)
    return;
  const WeftTypeId type = weft_type_of(shader, sample);
  const WeftValue one = weft_build_constant(b, 32, 1);
  weft_position_before(b, sample);
  weft_set_source_line(b, "guard.c", 1);
  const WeftValue test = build(b, WEFT_OP_IEQ, weft_plain_type(WEFT_KIND_BOOL, 1, 1), {one, one});
  const WeftValue branch = build(b, WEFT_OP_IF, 0, {weft_fold(b, test)});
  const WeftValue copy = weft_build_copy(b, sample);
  weft_set_attribute(b, copy, WEFT_ATTRIBUTE_SAMPLER_NON_UNIFORM, 1);
  build(b, WEFT_OP_EXIT, 0, {branch, copy});
  build(b, WEFT_OP_ELSE);
  build(b, WEFT_OP_EXIT, 0, {branch, weft_build_float(b, type, 0)});
  build(b, WEFT_OP_END);
  weft_replace(b, sample, build(b, WEFT_OP_PARAM, type));
}
constexpr WeftPass guard_pass = {"guard_sample", guard_sample,     nullptr,
                                 "simplify",     "lower_textures", nullptr};

// Each of these returns all that it made, as text.
std::string compile_one_stage(Session &s, const Step &step) {
  WeftCacheKey key;
  const void *bytes = nullptr;
  size_t size = 0;
  const WeftInfo *info = nullptr;
  const char *text = nullptr;
  step([&] { return weft_cache_key(s.context, &s.stage, nullptr, &s.options, &key); });
  step([&] { return s.compile(); });
  step([&] { return weft_shader_save(s.shader, &key, &bytes, &size); });
  weft_shader_destroy(s.loaded);
  step([&] { return weft_shader_load(s.context, &key, bytes, size, &s.loaded); });
  step([&] { return weft_shader_info(s.loaded, &info); });
  step([&] { return weft_shader_analyze(s.loaded, nullptr); });
  step([&] { return weft_shader_print(s.loaded, &text); });
  return std::string(static_cast<const char *>(bytes), size) + text +
         std::to_string(info->binding_count);
}

struct TwoStages {
  explicit TwoStages(const Session &s) : modules{s.module, s.module}, stages{s.stage, s.stage} {
    static const std::vector<uint32_t> vertex = written_module(constant_writer);
    modules[0].pCode = vertex.data();
    modules[0].codeSize = 4 * vertex.size();
    stages[0].stage = VK_SHADER_STAGE_VERTEX_BIT;
  }
  VkShaderModuleCreateInfo modules[2];
  VkPipelineShaderStageCreateInfo stages[2];
};

std::string compile_pipeline(Session &s, const Step &step) {
  const TwoStages two(s);
  WeftSetLayout *sets_of_layout[2] = {};
  WeftLayout *layout = nullptr;
  step([&] { return weft_set_layout_create(s.context, &set_layout, nullptr, &sets_of_layout[1]); });
  step([&] {
    return weft_layout_create_from_sets(s.context, 2, sets_of_layout, 0, nullptr, &layout);
  });
  WeftOptions options = s.options;
  options.layout = layout;
  options.backend = options.binning = true;
  options.own_pass_count = 1;
  options.own_passes = &guard_pass;

  WeftCacheKey key;
  WeftPipeline *made = nullptr, *loaded = nullptr;
  const void *bytes = nullptr;
  size_t size = 0;
  step([&] {
    return weft_pipeline_cache_key(s.context, 2, two.stages, two.modules, &options, &key);
  });
  step([&] {
    return weft_pipeline_compile(s.context, 2, two.stages, two.modules, &options, &made);
  });
  step([&] { return weft_pipeline_save(made, &key, &bytes, &size); });
  step([&] { return weft_pipeline_load(s.context, &key, bytes, size, &loaded); });
  step([&] { return weft_pipeline_save(loaded, &key, &bytes, &size); });
  const std::string entry(static_cast<const char *>(bytes), size);
  weft_pipeline_destroy(made);
  weft_pipeline_destroy(loaded);
  weft_layout_destroy(layout);
  weft_set_layout_destroy(sets_of_layout[1]);
  return entry;
}

std::string compile_in_steps(Session &s, const Step &step) {
  TwoStages two(s);
  WeftShader *shaders[5] = {};
  bool changed = false, equal = false;
  const char *text = nullptr;
  for (uint32_t i = 0; i < 2; ++i) {
    VkPipelineShaderStageCreateInfo &stage = two.stages[i];
    step([&] {
      return weft_module_entry_point(s.context, &two.modules[i], 0, &stage.stage, &stage.pName);
    });
    step([&] {
      return weft_shader_read(s.context, &stage, &two.modules[i], &s.options, &shaders[i]);
    });
  }
  step([&] { return weft_link_shaders(2, shaders); });
  step([&] { return weft_shader_run_pass(shaders[1], &guard_pass, &s.options, &changed); });
  step([&] { return weft_shader_run_passes(shaders[1], "scalarize", &s.options, nullptr); });
  step([&] { return weft_shader_lower(shaders[1], &two.stages[1], &s.options); });
  step([&] { return weft_shader_binning_copy(shaders[0], &shaders[4]); });
  step([&] { return weft_shader_clone(shaders[1], &shaders[2]); });
  step([&] { return copy_shader(s.context, shaders[2], &shaders[3]); });
  step([&] { return weft_shader_equal(shaders[1], shaders[3], &equal); });
  step([&] { return weft_shader_print(shaders[3], &text); });
  EXPECT_TRUE(changed && equal);
  const std::string result = text;
  for (WeftShader *const shader : shaders)
    weft_shader_destroy(shader);
  return result;
}

std::string verify_own_pass(Session &s, const Step &step) {
  WeftVerdict verdict;
  weft_shader_destroy(s.shader);
  step([&] { return weft_shader_read(s.context, &s.stage, nullptr, nullptr, &s.shader); });
  WeftVerifyOptions verify = {};
  verify.size = sizeof verify;
  verify.fuel = 3000;
  step([&] { return weft_verify_pass(s.shader, &guard_pass, nullptr, &verify, &verdict); });
  EXPECT_EQ(verdict.status, WEFT_STATUS_OK) << verdict.message;
  return verdict.message;
}

using Work = std::string (*)(Session &, const Step &);

// Fails each allocation in turn. A call that runs out of memory is made once more. The blocks that
// the context keeps are given back after each, so that as many as can be are new.
void survive_each_failed_allocation(Work work, WeftDescriptors style) {
  size_t failures = 0, allocations = 0;
  const auto attempt_all = [&](size_t fail_at) {
    Session s;
    const Step step = [&](const std::function<WeftResult()> &call) {
      if (const WeftResult result = call(); result != WEFT_SUCCESS) {
        ++failures;
        ASSERT_EQ(result, WEFT_ERROR_OUT_OF_MEMORY);
        ASSERT_EQ(call(), WEFT_SUCCESS) << weft_context_error(s.context);
      }
      weft_context_trim(s.context);
    };
    failures = 0;
    s.options.descriptors = style;
    s.allocations.fail_at = fail_at;
    s.set_up(step);
    const std::string result = work(s, step);
    allocations = s.allocations.made;
    return result;
  };
  const std::string expected = attempt_all(SIZE_MAX);
  const size_t total = allocations;
  ASSERT_GT(total, 30U);
  // Where the context keeps no blocks there are thousands, and a sample has to do.
  for (size_t number = 0; number < total; number += 1 + total / 600) {
    ASSERT_EQ(attempt_all(number), expected) << number;
    ASSERT_EQ(failures, 1U) << number;
  }
}

TEST(CApi, AStageSurvivesEachFailedAllocation) {
  survive_each_failed_allocation(compile_one_stage, WEFT_DESCRIPTORS_MEMORY);
  survive_each_failed_allocation(compile_one_stage, WEFT_DESCRIPTORS_CALLBACK);
}

TEST(CApi, APipelineSurvivesEachFailedAllocation) {
  survive_each_failed_allocation(compile_pipeline, WEFT_DESCRIPTORS_FLAT);
}

TEST(CApi, EditsAndSinglePassesSurviveEachFailedAllocation) {
  survive_each_failed_allocation(compile_in_steps, WEFT_DESCRIPTORS_CALLBACK);
}

TEST(CApi, VerifyingSurvivesEachFailedAllocation) {
  survive_each_failed_allocation(verify_own_pass, WEFT_DESCRIPTORS_FLAT);
}

// Each thread has a context of its own, and all share one target and one layout.
// scripts/check-threads runs this under ThreadSanitizer.
TEST(CApi, ThreadsGiveTheBytesOfOne) {
  const Step step = [](const std::function<WeftResult()> &call) {
    EXPECT_EQ(call(), WEFT_SUCCESS);
  };
  Ready shared;
  const auto do_everything = [&](Session &s) {
    s.options.target = shared.target;
    s.options.layout = shared.layout;
    std::string all;
    for (const Work work : {compile_one_stage, compile_pipeline, compile_in_steps, verify_own_pass})
      all += work(s, step);
    return all;
  };
  const std::string expected = do_everything(shared);
  std::vector<std::jthread> threads(8);
  for (std::jthread &thread : threads) {
    thread = std::jthread([&] {
      Ready own;
      for (int round = 0; round < 3; ++round)
        EXPECT_EQ(do_everything(own), expected);
    });
  }
}

} // namespace
} // namespace weft::test
