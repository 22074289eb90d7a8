// Marks the symbols that the shared library exports.
#pragma once

#if defined(__GNUC__)
#define WEFT_API __attribute__((visibility("default")))
#else
#define WEFT_API
#endif
