/* Copies a shader through the C API's walking and building calls alone. */
#ifndef WEFT_TESTS_COPY_SHADER_H
#define WEFT_TESTS_COPY_SHADER_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The copy has the names and source lines too. */
WeftResult copy_shader(WeftContext *context, const WeftShader *original, WeftShader **copy);

#ifdef __cplusplus
}
#endif

#endif
