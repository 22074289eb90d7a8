// The steps of reflection, one to a file. Each adds to ModuleScan::result(), and throws Error.
#pragma once

#include "spirv/reflect/constants.h"

namespace weft::spirv::reflection {

// types.cpp
void describe_type(ModuleScan &scan, const ConstantTable &constants, const RawInstruction &inst);
// A variable, or a member of a structure, with the fields that its decorations give.
ReflectedItem describe_item(ModuleScan &scan, const ConstantTable &constants,
                            const ReflectedType &type, uint32_t id,
                            uint32_t member = ReflectedDecoration::no_member);
// None if either is, or if the product overflows.
std::optional<uint64_t> product(std::optional<uint64_t> a, std::optional<uint64_t> b);

// variables.cpp
void describe_variable(ModuleScan &scan, const ConstantTable &constants,
                       const RawInstruction &inst);
void link_counter_buffers(ModuleScan &scan);

// entry_points.cpp. It returns the ids that each entry point lists as its interface.
using Interfaces = Vec<std::span<const uint32_t>>;
Interfaces describe_entry_points(ModuleScan &scan, const ConstantTable &constants);

// static_use.cpp
void find_static_use(ModuleScan &scan, const ConstantTable &constants,
                     const Interfaces &interfaces);

} // namespace weft::spirv::reflection
