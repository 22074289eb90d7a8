/* The C API's handles and results, contexts and targets. */
#ifndef WEFT_C_CONTEXT_H
#define WEFT_C_CONTEXT_H

#include <weft/weft_enums.h>

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

/* What stands between these two has C's linkage, and is exported. */
#if defined(__cplusplus) && defined(__GNUC__)
#define WEFT_BEGIN_C                                                                               \
  extern "C" {                                                                                     \
  _Pragma("GCC visibility push(default)")
#define WEFT_END_C                                                                                 \
  _Pragma("GCC visibility pop")                                                                    \
  }
#elif defined(__cplusplus)
#define WEFT_BEGIN_C extern "C" {
#define WEFT_END_C }
#elif defined(__GNUC__)
#define WEFT_BEGIN_C _Pragma("GCC visibility push(default)")
#define WEFT_END_C _Pragma("GCC visibility pop")
#else
#define WEFT_BEGIN_C
#define WEFT_END_C
#endif

WEFT_BEGIN_C

typedef struct WeftContext WeftContext;
typedef struct WeftTarget WeftTarget;
typedef struct WeftSetLayout WeftSetLayout;
typedef struct WeftLayout WeftLayout;
typedef struct WeftShader WeftShader;
typedef struct WeftPipeline WeftPipeline;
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

/* ---- Targets: they take the context's allocator, and may outlive it ---- */

/* `description` is a built-in target's name, such as "v3d", or the text of a target file. */
WeftResult weft_target_create(WeftContext *context, const char *description, WeftTarget **target);
void weft_target_destroy(WeftTarget *target);

WEFT_END_C

#endif
