/* Weft for drivers written in C: from a pipeline stage to IR that a back end can walk.
 * docs/integration.md is the guide, and examples/front_end.c a whole front end.
 *
 * A context and its shaders belong to one thread at a time, and the context must outlive them.
 * Targets and layouts never change, so any thread and any context may use them at once.
 * A call that fails sets its result pointer to null and leaves everything else as it was.
 * The destroy calls take null. Only WeftOptions, WeftInfo and WeftDescriptorRequest ever gain
 * members. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/weft_enums.h>

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

typedef struct WeftContext WeftContext;
typedef struct WeftTarget WeftTarget;
typedef struct WeftLayout WeftLayout;
typedef struct WeftShader WeftShader;
typedef struct WeftBuilder WeftBuilder;

/* An instruction, a constant or a variable of one shader; 0 is none. */
typedef uint32_t WeftValue;

typedef enum WeftResult {
  WEFT_SUCCESS = 0,
  WEFT_ERROR_MALFORMED,
  WEFT_ERROR_UNSUPPORTED,
  WEFT_ERROR_LIMIT,
  WEFT_ERROR_OUT_OF_MEMORY,
  WEFT_RESULT_MAX_ENUM = 0x7fffffff
} WeftResult;

/* Such as "0.2.0". */
const char *weft_version(void);
/* 32 hexadecimal digits that change whenever the code that compiles shaders does. They are part of
 * each cache key, and belong in a driver's pipelineCacheUUID. */
const char *weft_code_digest(void);

/* ---- Contexts ---- */

/* With a null `allocator`, storage comes from malloc(), and large blocks from mmap(). */
WeftResult weft_context_create(const VkAllocationCallbacks *allocator, WeftContext **context);
void weft_context_destroy(WeftContext *context);
/* Why the latest call that failed did so. */
const char *weft_context_error(const WeftContext *context);
/* `name` is a member of weft::Limits, such as "nesting". */
WeftResult weft_context_set_limit(WeftContext *context, const char *name, uint32_t value);
/* Gives back the blocks that the context keeps for the next shader. */
void weft_context_trim(WeftContext *context);

/* One of the driver's own intrinsics, with a `number` below 256 and a signature as in weft/ops.def.
 * `traits` has the bits 1 << WEFT_TRAIT_READS, _WRITES and _CONVERGENT. The strings must outlive
 * the context. A context that loads a shader needs the intrinsics that it was made with. */
WeftResult weft_context_define_intrinsic(WeftContext *context, uint32_t number, const char *name,
                                         const char *signature, uint32_t traits, WeftOp *op);

/* ---- Targets and layouts: they take the context's allocator, and may outlive it ---- */

/* `description` is a built-in target's name, such as "v3d", or the text of a target file. */
WeftResult weft_target_create(WeftContext *context, const char *description, WeftTarget **target);
void weft_target_destroy(WeftTarget *target);

/* `sets` has a create-info, or null, for each set of the pipeline layout. */
WeftResult weft_layout_create(WeftContext *context, uint32_t set_count,
                              const VkDescriptorSetLayoutCreateInfo *const *sets,
                              uint32_t push_constant_range_count,
                              const VkPushConstantRange *push_constant_ranges, WeftLayout **layout);
/* That call keeps room for three planes at every combined image and sampler. This one keeps room
 * for those that are listed: the most planes of any YCbCr conversion on each binding. */
typedef struct WeftPlanes {
  uint32_t set, binding, count;
} WeftPlanes;
WeftResult weft_layout_create_with_planes(WeftContext *context, uint32_t set_count,
                                          const VkDescriptorSetLayoutCreateInfo *const *sets,
                                          uint32_t push_constant_range_count,
                                          const VkPushConstantRange *push_constant_ranges,
                                          uint32_t planes_count, const WeftPlanes *planes,
                                          WeftLayout **layout);
void weft_layout_destroy(WeftLayout *layout);

/* Where shaders expect a binding's first descriptor; weft::LayoutBinding has the details. */
typedef struct WeftPlace {
  uint32_t slot, sampler_slot;          /* WEFT_DESCRIPTORS_FLAT */
  uint32_t offset, stride, table_entry; /* WEFT_DESCRIPTORS_MEMORY: within the set */
} WeftPlace;
/* False if there is no such binding, or `stage` does not see it. */
bool weft_layout_find(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                      uint32_t binding, WeftPlace *place);
/* Likewise for one plane of the YCbCr images at a combined image and sampler. Plane 0 is the
 * binding itself. Planes 1 and 2 lie after all other slots, and after the rest of the set. */
bool weft_layout_find_plane(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                            uint32_t binding, uint32_t plane, WeftPlace *place);

/* ---- Compiling ---- */

typedef enum WeftPassBits {
  WEFT_PASS_REMOVE_UNUSED_VARIABLES = 1 << 0,
  WEFT_PASS_ZERO_SHARED_MEMORY = 1 << 1,
  WEFT_PASS_LOWER_MEMORY = 1 << 2,
  WEFT_PASS_ROBUST_BUFFERS = 1 << 3, /* needs LOWER_MEMORY, and descriptors other than KEEP */
  WEFT_PASS_LOWER_INTERFACE = 1 << 4,
  WEFT_PASS_MERGE_CLIP_AND_CULL = 1 << 5, /* with LOWER_INTERFACE */
  WEFT_PASS_EXPAND_FUNCTIONS = 1 << 6,
  WEFT_PASS_SCALARIZE = 1 << 7,
  WEFT_PASS_SIMPLIFY_ALGEBRA = 1 << 8,
  WEFT_PASS_REDUCE_CONTROL_FLOW = 1 << 9,
  WEFT_PASS_BOOLEAN_MASKS = 1 << 10,
  WEFT_PASS_LEAVE_SSA = 1 << 11,
  WEFT_PASS_ROBUST_IMAGES = 1 << 12,
  WEFT_PASS_NULL_DESCRIPTORS = 1 << 13, /* needs what ROBUST_BUFFERS does */
  WEFT_PASS_MAX_ENUM = 0x7fffffff
} WeftPassBits;

typedef enum WeftDescriptors {
  WEFT_DESCRIPTORS_KEEP = 0, /* buffers stay variables, and images are as the target has them */
  WEFT_DESCRIPTORS_FLAT,
  WEFT_DESCRIPTORS_MEMORY,
  WEFT_DESCRIPTORS_CALLBACK,
  WEFT_DESCRIPTORS_MAX_ENUM = 0x7fffffff
} WeftDescriptors;

typedef struct WeftDescriptorRequest {
  WeftDescriptorKind kind;
  uint32_t set, binding;
  WeftValue element; /* a u32 */
  bool non_uniform;
  uint32_t plane; /* each plane of a YCbCr image has descriptors of its own */
} WeftDescriptorRequest;

#define WEFT_ALL_ELEMENTS UINT32_MAX

/* What is bound, for targets whose rules depend on it. Null leaves the target's own state. */
typedef struct WeftTextureState {
  uint32_t set, binding, element;
  const VkImageViewCreateInfo *view;  /* its format and components */
  const VkSamplerCreateInfo *sampler; /* its comparison and LOD bias */
  const VkSamplerYcbcrConversionCreateInfo *ycbcr;
} WeftTextureState;

/* Zero is the default of each member. New ones go at the end. */
typedef struct WeftOptions {
  size_t size;              /* sizeof(WeftOptions) */
  const WeftTarget *target; /* null is "generic" */
  const WeftLayout *layout; /* null derives one from the shader */
  WeftDescriptors descriptors;
  uint32_t passes;          /* WeftPassBits */
  uint32_t kept_storage;    /* bits 1 << WeftStorage: what LOWER_MEMORY leaves as derefs */
  uint32_t select_elements; /* dynamically indexed locals up to this size become selects */
  bool multiview;

  uint32_t native_function_count; /* what EXPAND_FUNCTIONS leaves */
  const WeftOp *native_functions;
  uint32_t capability_count; /* the device's SpvCapability values; null allows all */
  const uint32_t *capabilities;
  uint32_t texture_state_count;
  const WeftTextureState *texture_states;

  /* For WEFT_DESCRIPTORS_CALLBACK; weft::DescriptorCallback says what to return. 0 refuses. */
  WeftValue (*find_descriptor)(void *user, WeftBuilder *builder,
                               const WeftDescriptorRequest *request);
  void *user;
  /* Goes into the cache key: whatever `find_descriptor` depends on. */
  size_t key_data_size;
  const void *key_data;

  /* What OpConstantSizeOfEXT gives, from VkPhysicalDeviceDescriptorHeapPropertiesEXT. */
  uint32_t sampler_descriptor_size, image_descriptor_size, buffer_descriptor_size;
  /* The flags of the pipeline or of the shader object have 64_BIT_INDEXING_BIT_EXT. */
  bool indexing_64bit;

  /* Optional passes by name, as "a,b,c" or null: to run beside those above, and to leave out. */
  const char *with_passes;
  const char *skip_passes;

  /* The target's whole pipeline, to the form that its back end takes. `descriptors` may choose
   * another style than flat slots, and `passes` adds the checks. */
  bool backend;
} WeftOptions;

/* `module` is what `stage->module` was created from, or null if `stage->pNext` has it. A
 * VkPipelineRobustnessCreateInfo there overrides the two ROBUST bits. `options` may be null. */
WeftResult weft_compile(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                        const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                        WeftShader **shader);
/* Links the stages of a graphics pipeline, and compiles each. None may be missing between two of
 * them. `modules` is null or has one for each stage, and `shaders` gets one for each, or none. */
WeftResult weft_compile_pipeline(WeftContext *context, uint32_t stage_count,
                                 const VkPipelineShaderStageCreateInfo *stages,
                                 const VkShaderModuleCreateInfo *modules,
                                 const WeftOptions *options, WeftShader **shaders);
void weft_shader_destroy(WeftShader *shader);

/* For `find_descriptor`. After a failure these give 0, and weft_compile() gives the error. */
WeftValue weft_build_constant(WeftBuilder *builder, uint32_t width, uint64_t bits);
/* The result is an unsigned integer, or a vector of them. */
WeftValue weft_build(WeftBuilder *builder, WeftOp op, uint32_t width, uint32_t components,
                     uint32_t operand_count, const WeftValue *operands, uint64_t attributes);
/* One attribute's bits, to be or-ed with the others. */
uint64_t weft_attribute_bits(WeftAttribute attribute, uint64_t value);

/* ---- The pipeline cache ---- */

typedef struct WeftCacheKey {
  uint8_t bytes[16];
} WeftCacheKey;

/* Of all that weft_compile() would depend on, and weft_code_digest(). It is not cryptographic. */
WeftResult weft_cache_key(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                          const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                          WeftCacheKey *key);
/* Likewise for weft_compile_pipeline(). `keys` gets one for each stage, which covers all stages. */
WeftResult weft_pipeline_cache_keys(WeftContext *context, uint32_t stage_count,
                                    const VkPipelineShaderStageCreateInfo *stages,
                                    const VkShaderModuleCreateInfo *modules,
                                    const WeftOptions *options, WeftCacheKey *keys);
/* The bytes belong to the shader, until it is saved again or destroyed. */
WeftResult weft_shader_save(WeftShader *shader, const WeftCacheKey *key, const void **bytes,
                            size_t *size);
/* An entry that is damaged, truncated or for another key is malformed; a newer one, unsupported. */
WeftResult weft_shader_load(WeftContext *context, const WeftCacheKey *key, const void *bytes,
                            size_t size, WeftShader **shader);

/* ---- Walking. docs/ir.md describes the form. Each value must be 0 or this shader's. ---- */

typedef struct WeftType {
  WeftKind kind;
  uint32_t width, components; /* of a scalar or a vector, or of one that a pointer points at */
  WeftStorage storage;        /* of a pointer */
} WeftType;

typedef struct WeftInstruction {
  WeftOp op;
  uint32_t traits; /* bits 1 << WeftTrait */
  WeftType type;
  uint32_t operand_count;
  uint32_t first_argument; /* of a jump, a loop or a case: later operands go to params */
} WeftInstruction;

/* The instruction after `value`: from 0, the first, and after the last, 0. */
WeftValue weft_next(const WeftShader *shader, WeftValue value);
WeftInstruction weft_instruction(const WeftShader *shader, WeftValue value);
/* 0 where there is none. */
WeftValue weft_operand(const WeftShader *shader, WeftValue value, uint32_t index);
WeftValue weft_texture_source(const WeftShader *shader, WeftValue value, WeftSource source);
/* 0 if the op has no such attribute. */
uint64_t weft_attribute(const WeftShader *shader, WeftValue value, WeftAttribute attribute);
/* False unless it is a scalar or vector constant with such a component. */
bool weft_constant(const WeftShader *shader, WeftValue value, uint32_t component, uint64_t *bits);
/* Of a jump, the label or loop that it goes to; of a construct or a label, the next label; of an
 * `end`, its construct. */
WeftValue weft_destination(const WeftShader *shader, WeftValue value);
/* False where the variable, or the shader, has none. */
bool weft_decoration(const WeftShader *shader, WeftValue variable, WeftDecoration decoration,
                     uint32_t *number);
bool weft_mode(const WeftShader *shader, WeftMode mode, uint32_t *number);

/* The IR's text, for debugging. It belongs to the shader, like saved bytes, and replaces them. */
WeftResult weft_shader_print(WeftShader *shader, const char **text);
/* Such as "fadd", and not ended by a NUL. */
const char *weft_op_name(const WeftContext *context, WeftOp op, int *length);

/* ---- Shader information and analyses; weft/info.h and weft/analysis.h have the details ---- */

typedef struct WeftVarying {
  uint32_t location;
  uint32_t components; /* a bit for each 32-bit component */
  WeftType type;
  uint32_t qualifiers; /* bits 1 << WeftQualifier */
  bool second_source;
} WeftVarying;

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
} WeftInfo;

/* It belongs to the shader. */
WeftResult weft_shader_info(WeftShader *shader, const WeftInfo **info);

/* Computes what the next three answer from, and how many values have a number. Until then they say
 * that nothing has a number or a user, and that everything is divergent. */
WeftResult weft_shader_analyze(WeftShader *shader, uint32_t *value_count);
#define WEFT_NO_NUMBER UINT32_MAX
uint32_t weft_number(const WeftShader *shader, WeftValue value);
bool weft_is_divergent(const WeftShader *shader, WeftValue value);
/* The users in program order, and then 0. `operand` may be null. */
WeftValue weft_user(const WeftShader *shader, WeftValue value, uint32_t index, uint32_t *operand);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
