// Marks the symbols that the shared library exports.
#pragma once

// MinGW has no visibility. There, packaging/exports.map alone chooses the symbols.
#if defined(__GNUC__) && !defined(_WIN32)
#define WEFT_API __attribute__((visibility("default")))
#else
#define WEFT_API
#endif
