/* What a driver asks of a compile. */
#ifndef WEFT_C_OPTIONS_H
#define WEFT_C_OPTIONS_H

#include <weft/c/layout.h>

WEFT_BEGIN_C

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
  WEFT_DESCRIPTORS_KEEP = 0, /* as the passes have it: without `backend`, buffers stay variables */
  WEFT_DESCRIPTORS_FLAT,
  WEFT_DESCRIPTORS_MEMORY,
  WEFT_DESCRIPTORS_CALLBACK,
  WEFT_DESCRIPTORS_MAX_ENUM = 0x7fffffff
} WeftDescriptors;

/* A descriptor that one instruction names. New members go at the end. */
typedef struct WeftDescriptorRequest {
  WeftDescriptorKind kind;
  uint32_t set, binding;
  WeftValue element; /* a u32 */
  bool non_uniform;
  uint32_t plane;   /* each plane of a YCbCr image has descriptors of its own */
  bool is_constant; /* whether the index is, and so whether the next one applies */
  uint32_t constant_element;
  WeftValue variable;
  uint32_t length;       /* descriptors in the variable; 0 for a runtime array */
  bool is_storage_image; /* an image intrinsic names it, and no texture instruction */
} WeftDescriptorRequest;

/* What is bound, for targets whose rules depend on it. Null leaves the target's own state. */
typedef struct WeftTextureState {
  uint32_t set, binding, element;
  const VkImageViewCreateInfo *view;  /* its format and components */
  const VkSamplerCreateInfo *sampler; /* its comparison and LOD bias */
  const VkSamplerYcbcrConversionCreateInfo *ycbcr;
} WeftTextureState;

/* A pass of the driver's own. */
typedef struct WeftPass {
  const char *name;
  /* Reads `shader`, and edits it through `builder`. Neither outlives the call. Weft notices whether
   * it changed anything, and verifies the result. */
  void (*run)(void *user, WeftShader *shader, WeftBuilder *builder);
  void *user;
  /* Weft's passes that run after it whenever it changes the shader, as "a,b,c" or null. */
  const char *clean_up;
  /* In WeftOptions::own_passes, one of these two names a pass of Weft's. This one then runs once,
   * beside the first turn of that one, whether or not that one runs. `after` may also be "read",
   * which is before the stages are linked. */
  const char *before, *after;
} WeftPass;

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

  /* For WEFT_DESCRIPTORS_CALLBACK. It returns weft_build_slot(), or integers that it has built, as
   * weft::DescriptorAnswer describes them. 0 refuses. */
  WeftValue (*find_descriptor)(void *user, WeftBuilder *builder,
                               const WeftDescriptorRequest *request);
  void *user;
  /* Goes into the cache key: whatever `find_descriptor` and `own_passes` depend on. */
  size_t key_data_size;
  const void *key_data;

  /* What OpConstantSizeOfEXT gives, from VkPhysicalDeviceDescriptorHeapPropertiesEXT. */
  uint32_t sampler_descriptor_size, image_descriptor_size, buffer_descriptor_size;

  /* Optional passes by name, as "a,b,c" or null: to run beside those above, and to leave out. */
  const char *with_passes;
  const char *skip_passes;

  /* The target's whole pipeline, to the form that its back end takes. `descriptors` may choose
   * another style than flat slots, and `passes` adds the checks. */
  bool backend;
  /* weft_pipeline_compile() also makes a shader for a tiler's binning pass. */
  bool binning;

  /* Those at one place run in the order in which they are given. */
  uint32_t own_pass_count;
  const WeftPass *own_passes;

  /* The `flags` and the `pNext` of the pipeline's create-info. Weft takes a
   * VkPipelineCreateFlags2CreateInfo and a VkPipelineRobustnessCreateInfo from the chain, and
   * follows the flags DISABLE_OPTIMIZATION, VIEW_INDEX_FROM_DEVICE_INDEX and 64_BIT_INDEXING. */
  uint64_t pipeline_flags;
  const void *pipeline_next;
  /* The view mask of the subpass or of the rendering, if it is known. It is 0 without multiview. */
  bool has_view_mask;
  uint32_t view_mask;

  /* The module is for OpenGL, whose kinds of binding are numbered apart. */
  bool opengl;
} WeftOptions;

WEFT_END_C

#endif
