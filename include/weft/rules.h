// Weft's own tables of rewrite rules, to check them or to apply them along with other tables.
#pragma once

#include <weft/rule_table.h>

namespace weft {

// The identities that need no new instruction. simplify() and simplify_algebra() apply them.
WEFT_API const pattern::RuleTable &identity_rules();
// The other rules of simplify_algebra().
WEFT_API const pattern::RuleTable &algebra_rules();
// The further rules of combine_instructions, for scalars.
WEFT_API const pattern::RuleTable &integer_combining_rules();
WEFT_API const pattern::RuleTable &float_combining_rules();
WEFT_API const pattern::RuleTable &boolean_combining_rules();
// The rules of expand_functions().
WEFT_API const pattern::RuleTable &expansion_rules();

} // namespace weft
