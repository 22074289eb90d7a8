/* Running passes on a shader, for a driver that orders them itself. `weft passes` lists Weft's.
 *
 * `changed` may be null. A pass cannot make these calls on the shader that it was given. */
#ifndef WEFT_C_PASSES_H
#define WEFT_C_PASSES_H

#include <weft/c/options.h>

WEFT_BEGIN_C

/* Weft's passes, as "a,b,c". They take their settings from `options` alone, so to give them a
 * stage's own robustness, make its chain the `pipeline_next`. */
WeftResult weft_shader_run_passes(WeftShader *shader, const char *names, const WeftOptions *options,
                                  bool *changed);
/* One of the driver's own, and then its clean-up. */
WeftResult weft_shader_run_pass(WeftShader *shader, const WeftPass *pass,
                                const WeftOptions *options, bool *changed);

/* The steps of weft_pipeline_compile() after weft_shader_read(). The first links graphics stages of
 * one context, and the second gives a copy with WEFT_MODE_BINNING. */
WeftResult weft_link_shaders(uint32_t shader_count, WeftShader *const *shaders);
WeftResult weft_shader_binning_copy(const WeftShader *shader, WeftShader **copy);
/* The last step: all the passes that `options` ask for. It looks at the chain of `stage`, as
 * weft_compile() does. That may be null for a shader that the driver has built. */
WeftResult weft_shader_lower(WeftShader *shader, const VkPipelineShaderStageCreateInfo *stage,
                             const WeftOptions *options);

/* Makes a shader from nothing: `pass` is given an empty one, and must build an entry point. */
WeftResult weft_shader_build(WeftContext *context, VkShaderStageFlagBits stage,
                             const char *entry_name, const WeftPass *pass, WeftShader **shader);

WEFT_END_C

#endif
