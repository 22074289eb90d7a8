// Whether two accesses may touch the same memory.
#pragma once

#include <weft/effects.h>

namespace weft {

enum class Alias : uint8_t {
  no,   // they have no byte in common
  may,  // nothing is known
  must, // they have just the same bytes
};

// Compares any two instructions, before or after memory and I/O are lowered. A value that both use
// is taken to be the same in both, so in a loop the answer is about one trip.
//
// Two storage buffers or storage images may be bound to the same memory, unless one of the
// variables is `restrict`. Lowering loses some of the proof: it then takes flat slots to tell two
// such variables apart, and constant offsets to tell apart two variables in shared or scratch
// memory.
WEFT_API Alias alias(const Shader &shader, Value a, Value b);

inline bool may_alias(const Shader &shader, Value a, Value b) {
  return alias(shader, a, b) != Alias::no;
}

// The bytes that an access with an explicit address reaches: `size` of them, at buffer + base +
// offset. The sum of the last two has `width` bits.
struct AccessedBytes {
  struct Term {
    Value value = {};
    uint64_t scale = 0;
    bool operator==(const Term &) const = default;
  };

  Value buffer = {};
  std::array<Term, 4> base = {}; // a sum of multiples of values, with the unused terms last
  uint64_t offset = 0;
  uint32_t width = 0;
  uint32_t size = 0;
  Storage storage = Storage::none;
  bool in_heap = false;

  // Whether the two lie a constant distance apart.
  bool has_base_of(const AccessedBytes &other) const {
    return buffer == other.buffer && base == other.base && width == other.width &&
           storage == other.storage && in_heap == other.in_heap;
  }
  // The same for all that have one base.
  WEFT_API uint64_t hash_of_base(const Context &context) const;
};

// For a load, a store or an atomic of the family `addressed`.
WEFT_API AccessedBytes accessed_bytes(const Shader &shader, Value access);
// Alias::may, unless the two have one base.
WEFT_API Alias compare_bytes(const AccessedBytes &a, const AccessedBytes &b);

// The type that such an access loads or stores.
inline Type accessed_type(const Shader &shader, Value access) {
  const Operands operands = shader.operands(access);
  return shader.type(shader.type(access) ? access : operands[operands.size() - 1]);
}

} // namespace weft
