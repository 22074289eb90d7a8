// The hash of a string.
#include "support/checksum.h"

#include <weft/hash_table.h>

namespace weft {

uint64_t hash_key(const Context &context, std::string_view key) {
  return hash_combine(hash_seed(context), checksum(key.data(), key.size()));
}

} // namespace weft
