/* Weft for drivers written in C: from a pipeline's stages to IR that a back end can walk and edit.
 * docs/guides/driver.md is the guide, and examples/back_end.c a whole back end.
 *
 * A context, its shaders and its pipelines belong to one thread at a time, and the context must
 * outlive them. Targets and layouts never change, so any thread and any context may use them at
 * once. A call that fails sets its result pointer to null and leaves everything else as it was.
 * The destroy calls take null. A structure gains members only if its comment says so. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/c/analysis.h>
#include <weft/c/builder.h>
#include <weft/c/compile.h>
#include <weft/c/context.h>
#include <weft/c/layout.h>
#include <weft/c/options.h>
#include <weft/c/passes.h>
#include <weft/c/shader.h>
#include <weft/c/verify.h>

#endif
