// The members of Limits by name, for the command and the C API.
#pragma once

#include <weft/context.h>
#include <weft/enums.h>

namespace weft {

inline constexpr NameList limit_names{"module_bytes, id_bound, nesting, type_depth, type_size, "
                                      "instructions, operands, vector_components, steps"};
inline constexpr uint32_t Limits::*limit_fields[limit_names.size] = {
    &Limits::module_bytes, &Limits::id_bound,          &Limits::nesting,
    &Limits::type_depth,   &Limits::type_size,         &Limits::instructions,
    &Limits::operands,     &Limits::vector_components, &Limits::steps};
static_assert(sizeof(Limits) == limit_names.size * sizeof(uint32_t), "a limit has no name here");

} // namespace weft
