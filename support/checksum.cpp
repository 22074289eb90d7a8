// XXH3, compiled in, so that the library needs nothing more at run time.
#include "support/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft {

uint64_t checksum(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

std::array<uint8_t, 16> wide_checksum(const void *bytes, size_t size) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
  return std::to_array(canonical.digest);
}

} // namespace weft
