// The allocator of a context that was given none.
#pragma once

#include <cstddef>

namespace weft::heap {

void *allocate(void *unused, size_t bytes);
void release(void *unused, void *block);

// Lengthens a block without copying it, though its address may change. Gives null, and leaves the
// block as it was, where that cannot be done.
void *stretch(void *block, size_t bytes);

} // namespace weft::heap
