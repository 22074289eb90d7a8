// The options and sections that each area's case files may use.
#pragma once

#include <string_view>

namespace weft::test {

// Commas separate the names. `name=a|b` is an option that takes only those values.
struct CaseNames {
  std::string_view path; // relative to tests/
  std::string_view options;
  std::string_view sections; // `rows` is allowed everywhere
};

// The first row whose path begins a file's path applies. A row has only what the area's test reads,
// so that an expectation which would be ignored is refused too.
inline constexpr CaseNames case_names[] = {
    {"analysis/",
     "passes, target, merge=yes|no, divergent, uniform, alias=no|may|must, "
     "lowered_alias=no|may|must",
     "prelude, ir, uses, dot, info, effects, counts, ranges"},
    {"eval/interpreter/", "as_read=only, targets", "prelude, ir, inputs, check, error"},
    {"eval/verify/faults.test", "target, packing, plant, in", "prelude, ir, target_file, check"},
    {"eval/verify/", "target, packing, arithmetic=true, races=true, robust=true, change, to",
     "prelude, ir, other, target_file, check"},
    {"ir/builder.test", "", "prelude, inputs, built"},
    {"ir/equality.test", "change, to, equal=yes", ""},
    {"ir/", "", "prelude, ir, body, expect, same, check, error"},
    {"lower/back_end/", "target, robust=yes|no, skip, skipped",
     "prelude, ir, back_end, expect, check, error"},
    {"lower/targets/", "", "target, error"},
    {"lower/texture/", "passes, target, rules, packing, skipped, model, capabilities",
     "prelude, ir, spirv, target, expect, same, check, error"},
    {"lower/",
     "passes, target, style, derive=yes, robust=yes|no, merge=yes|no, select_elements, native, "
     "numbers, skipped, model, capabilities",
     "prelude, ir, spirv, layout, expect, same, check, error"},
    {"opt/",
     "passes, target, robust=yes|no, skip, instructions, nesting, skipped, model, capabilities",
     "prelude, ir, spirv, expect, same, check, error"},
    {"spirv/read/",
     "model, capabilities, undeclared, environment, valid=yes|no|unchecked, entry, stage, spec, "
     "device, "
     "passes, written=other, back_end=yes|no",
     "prelude, spirv, frame, expect, check, error"},
    {"spirv/write/",
     "model, capabilities, environment, run=yes|no, lower=backend|robust|flat|memory, target, "
     "float16=no",
     "prelude, ir, spirv, check, error"},
    {"vulkan/",
     "environment, spec, targets, tolerance, lanes, stage=compute|fragment, mode, driver, wrong on",
     "bind, spirv, lines, values"},
};

} // namespace weft::test
