// The back ends of the built-in targets.
#pragma once

#include <weft/back_end.h>

namespace weft::back_ends {

BackEnd v3d();
BackEnd vc4();
BackEnd nvidia(); // of both nouveau and nvk
BackEnd scalar();

} // namespace weft::back_ends
