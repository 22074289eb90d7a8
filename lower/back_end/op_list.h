// The closed list of ops that a target's back end meets, and why an op is not on it.
#pragma once

#include <weft/target.h>

namespace weft {

// Whether the back end lists this limit, or others that imply it.
bool lacks(const Target &target, BackEndLimit limit);

// The limit under which a back end does without an op or a system value, if there is one.
std::optional<BackEndLimit> limit_for(Op op);
std::optional<BackEndLimit> limit_for(BuiltIn builtin);

// For an op that is not listable: whether it can remain after DriverOptions::back_end().
bool may_remain(const Target &target, Op op);

// Of a subgroup operation: whether it takes a value of any type, and gives one of that type.
inline bool gives_type_of_operand(Op op) { return op_info(op).signature.starts_with('V'); }

} // namespace weft
