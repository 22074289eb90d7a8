// How many bytes types take, in memory with a stated layout and in memory without one.
#pragma once

#include <weft/shader.h>

#include <algorithm>

namespace weft {

// A boolean takes a word.
inline uint32_t component_bytes(Type plain) { return plain.is_bool() ? 4 : plain.width() / 8; }

// Set by the structure member that holds a matrix, or arrays of them.
struct MatrixLayout {
  uint32_t stride = 0;
  bool row_major = false;

  static MatrixLayout of(const Member &member) {
    return {member.decorations.get(Decoration::matrix_stride),
            member.decorations.has(Qualifier::row_major)};
  }
  bool operator==(const MatrixLayout &) const = default;
};

// Sizes stop growing at 2^32, so that sums and products of them cannot overflow.
constexpr uint64_t capped_size(uint64_t bytes) { return std::min(bytes, uint64_t{1} << 32); }

// Whether the variable is a block in shared memory, whose members have offsets.
WEFT_API bool has_stated_layout(const Shader &shader, Value variable);

struct ByteRange {
  uint32_t start = 0;
  uint32_t end = 0;
};
// The bytes of the push constants that a shader reads, before or after lower_memory(). Behind a
// dynamic index, it takes in all that the index may reach.
WEFT_API ByteRange push_constants_read(const Shader &shader);

// Holds until the shader gains a type.
class WEFT_API Sizes {
public:
  explicit Sizes(const Shader &shader);

  // Without a stated layout, each scalar is aligned to its own size and there is no other padding.
  uint64_t natural_size(Type type) const { return natural(type).size; }
  uint32_t natural_alignment(Type type) const { return natural(type).alignment; }
  uint64_t natural_offset(Type whole, uint32_t part) const {
    return whole.is(Kind::struct_) ? offsets_[shader_.info(whole).first_member + part]
                                   : part * natural_size(shader_.child_type(whole, 0));
  }
  // Writes a constant in that layout, from byte `offset` of `words`, which must be zero there.
  void write_constant(Value constant, uint64_t offset, std::span<uint32_t> words) const;
  // From the start to the last byte that a stated layout uses.
  uint64_t stated_size(Type type, MatrixLayout matrix = {}) const;

  // Lays out the variables that `wanted` picks from byte `start` on, tells `placed`
  // each one's offset, and returns the end. Blocks in shared memory all lie over one another.
  template <class Wanted, class Placed>
  uint32_t lay_out(uint32_t start, Wanted wanted, Placed placed) const;

private:
  struct Extent {
    uint64_t size;
    uint32_t alignment;
  };
  struct Row {
    Extent natural;
    uint64_t stated;
  };

  Extent natural(Type type) const;
  Row measure_structure(Type structure);
  static uint32_t checked(uint64_t bytes);

  const Shader &shader_;
  Vec<Row> rows_;
  Vec<uint64_t> offsets_; // by member
};

constexpr uint64_t round_up(uint64_t bytes, uint32_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

template <class Wanted, class Placed>
uint32_t Sizes::lay_out(uint32_t start, Wanted wanted, Placed placed) const {
  uint64_t end = start;
  for (const bool blocks : {true, false}) {
    for (const Variable &variable : shader_.variables()) {
      if (!wanted(variable.value) || has_stated_layout(shader_, variable.value) != blocks)
        continue;
      const Type type = shader_.pointee(shader_.type(variable.value));
      const uint32_t offset = checked(round_up(blocks ? start : end, natural_alignment(type)));
      const uint64_t past = offset + (blocks ? stated_size(type) : natural_size(type));
      end = past > end ? past : end;
      placed(variable.value, offset);
    }
  }
  return checked(round_up(end, 4));
}

} // namespace weft
