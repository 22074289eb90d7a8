/* Checking a pass by running the shader before and after it. docs/reference/verifying.md has the
 * method.
 *
 * This is for a driver's tests and debug builds: it is slow, and uses the C++ heap. */
#ifndef WEFT_C_VERIFY_H
#define WEFT_C_VERIFY_H

#include <weft/c/options.h>

WEFT_BEGIN_C

typedef struct WeftScalar {
  WeftKind kind;
  uint32_t width;
  uint64_t bits; /* zero above the width */
  bool defined;
} WeftScalar;

/* One invocation's use of a driver's intrinsic. New members go at the end. */
typedef struct WeftIntrinsicCall {
  WeftOp op;
  uint32_t index0, index1; /* its attributes */
  uint32_t operand_count;  /* the components of all its operands, one after another */
  const WeftScalar *operands;
  uint32_t result_count;
  WeftScalar *results; /* set their bits; they start as defined if all the operands are */
} WeftIntrinsicCall;

/* A slot or a handle that `find_descriptor` gave. New members go at the end. */
typedef struct WeftDescriptorQuery {
  WeftDescriptorKind kind;
  bool is_storage_image, is_handle;
  uint64_t number;
  uint32_t set, binding, element; /* the answer */
} WeftDescriptorQuery;

/* Zero is the default of each member. New ones go at the end. */
typedef struct WeftVerifyOptions {
  size_t size;   /* sizeof(WeftVerifyOptions) */
  uint64_t seed; /* of the inputs */
  uint64_t fuel; /* the most instructions in one run, summed over its invocations */
  /* What the pass may change, as weft::eval::Tolerance has it. By default no bit may differ. */
  bool inexact_arithmetic, inexact_sampling, reorders_races;
  /* What the hardware does. Without it, a shader that has such an intrinsic cannot be run. */
  void (*run_intrinsic)(void *user, const WeftIntrinsicCall *call);
  /* Where this is null or gives false, the slots that are recorded on the variables apply. */
  bool (*locate_descriptor)(void *user, WeftDescriptorQuery *query);
  void *user;
} WeftVerifyOptions;

typedef enum WeftStatus {
  WEFT_STATUS_OK = 0,
  WEFT_STATUS_MISMATCH,
  WEFT_STATUS_SKIPPED, /* no result could be compared, so nothing has been shown */
  WEFT_STATUS_MAX_ENUM = 0x7fffffff
} WeftStatus;

typedef struct WeftVerdict {
  WeftStatus status;
  uint64_t compared;  /* results that were defined, and agreed */
  double coverage;    /* the share of the instructions that ran */
  char message[1024]; /* for a person; of a mismatch, the instruction and both values */
} WeftVerdict;

/* Runs `pass` on a copy of `shader`, and compares the two on the same random inputs. `options` are
 * those that the shader was compiled with, and `verify` may be null. A mismatch is a verdict, and
 * no error. */
WeftResult weft_verify_pass(const WeftShader *shader, const WeftPass *pass,
                            const WeftOptions *options, const WeftVerifyOptions *verify,
                            WeftVerdict *verdict);
/* Likewise for any two shaders. What Weft's passes may change under `options` is allowed too. */
WeftResult weft_verify_shaders(const WeftShader *before, const WeftShader *after,
                               const WeftOptions *options, const WeftVerifyOptions *verify,
                               WeftVerdict *verdict);

WEFT_END_C

#endif
