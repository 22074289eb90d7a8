/* Compiling a stage or a whole pipeline, and the pipeline cache. */
#ifndef WEFT_C_COMPILE_H
#define WEFT_C_COMPILE_H

#include <weft/c/options.h>

WEFT_BEGIN_C

/* The entry points of a module, by `index` from 0. Past the last, `name` is set to null. Otherwise
 * it points into the module's code. */
WeftResult weft_module_entry_point(WeftContext *context, const VkShaderModuleCreateInfo *module,
                                   uint32_t index, VkShaderStageFlagBits *stage, const char **name);

/* ---- One stage ---- */

/* `module` is what `stage->module` was created from, or null if `stage->pNext` has it. That chain
 * may also have a required subgroup size, and a VkPipelineRobustnessCreateInfo, which overrides the
 * pipeline's and the two ROBUST bits. `options` may be null, here and in every other call. */
WeftResult weft_compile(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                        const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                        WeftShader **shader);
/* Only reads the module, and runs the own passes that come after "read". weft/c/passes.h has the
 * other steps. */
WeftResult weft_shader_read(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                            const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                            WeftShader **shader);
void weft_shader_destroy(WeftShader *shader);

/* ---- All the stages of a pipeline ---- */

/* Links graphics stages, none of which may be missing between two others, and compiles each stage.
 * `modules` is null, or has one for each stage. */
WeftResult weft_pipeline_compile(WeftContext *context, uint32_t stage_count,
                                 const VkPipelineShaderStageCreateInfo *stages,
                                 const VkShaderModuleCreateInfo *modules,
                                 const WeftOptions *options, WeftPipeline **pipeline);
void weft_pipeline_destroy(WeftPipeline *pipeline);
/* The shaders belong to the pipeline. They are in the order of `stages`, and then comes null. */
WeftShader *weft_pipeline_shader(const WeftPipeline *pipeline, uint32_t index);
/* Under WeftOptions::binning, a copy of the last vertex, tessellation or geometry stage that writes
 * only the position, the point size and transform feedback. Null if there is none. The driver's
 * callbacks run on it last, and can tell it by WEFT_MODE_BINNING. */
WeftShader *weft_pipeline_binning_shader(const WeftPipeline *pipeline);

/* ---- The pipeline cache ---- */

typedef struct WeftCacheKey {
  uint8_t bytes[16];
} WeftCacheKey;

/* Of all that weft_compile() would depend on, and weft_code_digest(). It is not cryptographic. */
WeftResult weft_cache_key(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                          const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                          WeftCacheKey *key);
/* The bytes belong to the shader, until it is saved again or destroyed. */
WeftResult weft_shader_save(WeftShader *shader, const WeftCacheKey *key, const void **bytes,
                            size_t *size);
/* An entry that is damaged, truncated or for another key is malformed; a newer one, unsupported. */
WeftResult weft_shader_load(WeftContext *context, const WeftCacheKey *key, const void *bytes,
                            size_t size, WeftShader **shader);

/* The same three for a pipeline, which has one key and one entry. */
WeftResult weft_pipeline_cache_key(WeftContext *context, uint32_t stage_count,
                                   const VkPipelineShaderStageCreateInfo *stages,
                                   const VkShaderModuleCreateInfo *modules,
                                   const WeftOptions *options, WeftCacheKey *key);
WeftResult weft_pipeline_save(WeftPipeline *pipeline, const WeftCacheKey *key, const void **bytes,
                              size_t *size);
WeftResult weft_pipeline_load(WeftContext *context, const WeftCacheKey *key, const void *bytes,
                              size_t size, WeftPipeline **pipeline);

WEFT_END_C

#endif
