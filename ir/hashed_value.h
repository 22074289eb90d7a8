// What the open-addressed tables of values share.
#pragma once

#include "ir/mix.h"

#include <weft/shader.h>

namespace weft {

using detail::HashedValue;

// `table` is all empty slots, a power of two of them.
inline void rehash(std::span<const HashedValue> entries, std::span<HashedValue> table) {
  const size_t mask = table.size() - 1;
  for (const HashedValue &entry : entries) {
    if (!entry.value)
      continue;
    uint32_t slot = entry.hash;
    while (table[slot & mask].value)
      slot += run_step;
    table[slot & mask] = entry;
  }
}

} // namespace weft
