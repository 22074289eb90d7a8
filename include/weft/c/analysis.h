/* Shader information and analyses. weft/info.h and weft/analysis.h have the details. */
#ifndef WEFT_C_ANALYSIS_H
#define WEFT_C_ANALYSIS_H

#include <weft/c/shader.h>

WEFT_BEGIN_C

typedef struct WeftVarying {
  uint32_t location;
  uint32_t components; /* a bit for each 32-bit component */
  WeftType type;
  uint32_t qualifiers; /* bits 1 << WeftQualifier */
  bool second_source;
} WeftVarying;

/* There is one for each variable, so a binding that several variables alias is listed for each. */
typedef struct WeftBinding {
  uint32_t set, binding;
  VkDescriptorType type;
  uint32_t count; /* 0 for a runtime array */
  uint32_t uses;  /* bits 1 << WeftUse */
  WeftValue variable;
} WeftBinding;

/* A scalar of an output that is captured by transform feedback, or is in a stream other than 0. */
typedef struct WeftFeedback {
  bool is_builtin;
  WeftBuiltIn builtin;
  uint32_t location; /* of a built-in, the element of its array */
  uint32_t component;
  WeftType type;
  uint32_t stream;
  bool captured; /* whether the next three apply */
  uint32_t buffer, offset, stride;
} WeftFeedback;

/* New members go at the end. */
typedef struct WeftInfo {
  VkShaderStageFlagBits stage;
  uint32_t input_count, output_count, system_value_count, builtin_output_count, binding_count;
  const WeftVarying *inputs, *outputs;
  const WeftBuiltIn *system_values, *builtin_outputs;
  const WeftBinding *bindings;
  uint32_t push_constant_offset, push_constant_size;
  uint32_t workgroup_size[3];
  uint32_t shared_size, scratch_size;
  uint32_t clip_distances, cull_distances;
  bool discards, sample_shading, early_fragment_tests, uses_derivatives, writes_memory;
  uint32_t feedback_count;
  const WeftFeedback *feedback;
  /* The bytes that `load_at storage=constant` reads, for the driver to upload. */
  uint32_t constant_data_size;
  const uint32_t *constant_data;
  uint32_t input_clip_distances, input_cull_distances; /* as declared, in any stage */
  /* For each input: it is the second location of a 64-bit vertex attribute. */
  const bool *is_upper_half;
} WeftInfo;

/* It belongs to the shader, and is valid until that changes. */
WeftResult weft_shader_info(WeftShader *shader, const WeftInfo **info);

/* Computes what the next three answer from, and how many values have a number. Until then they say
 * that nothing has a number or a user, and that everything is divergent. While a pass edits, they
 * keep these answers, and say the same of new values, until this is called again. */
WeftResult weft_shader_analyze(WeftShader *shader, uint32_t *value_count);
#define WEFT_NO_NUMBER UINT32_MAX
uint32_t weft_number(const WeftShader *shader, WeftValue value);
bool weft_is_divergent(const WeftShader *shader, WeftValue value);
/* The users in program order, and then 0. `operand` may be null. */
WeftValue weft_user(const WeftShader *shader, WeftValue value, uint32_t index, uint32_t *operand);

WEFT_END_C

#endif
