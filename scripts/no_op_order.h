// The linter includes this before every C++ file, so that ordering two ops does not compile.
#pragma once

#include <weft/op.h>

namespace weft {

bool operator<(Op, Op) = delete;
bool operator>(Op, Op) = delete;
bool operator<=(Op, Op) = delete;
bool operator>=(Op, Op) = delete;
void operator<=>(Op, Op) = delete;

} // namespace weft
