// What the text of --spec means: which constant a name stands for, and which bits a value has.
#pragma once

#include "tools/input/read_settings.h"

#include <weft/reflect.h>

namespace weft::tools {

// The same values, each with an id. One whose name no constant has is left out. Throws Error for a
// name that constants with different ids share.
std::vector<TypedValue> resolve_names(Context &context, std::span<const uint32_t> words,
                                      std::span<const TypedValue> values);

// Throws Error if the text is not a value of the scalar type.
uint64_t bits_of(Context &context, const TypedValue &value, Type scalar);

// Prints a note for each value that none of the constants takes.
void note_unused_values(std::span<const ReflectedConstant> constants,
                        std::span<const TypedValue> values);

} // namespace weft::tools
