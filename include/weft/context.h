// The context: where all storage comes from, and the limits on what an input may ask for.
#pragma once

#include <weft/error.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace weft {

struct OpInfo;
enum class Op : uint16_t;
namespace detail {
struct RawVec;
}

// A driver's allocator. Blocks are aligned as by malloc(); `allocate` returns null when it fails.
struct Allocator {
  void *user = nullptr;
  void *(*allocate)(void *user, size_t bytes) = nullptr;
  void (*release)(void *user, void *block) = nullptr;
};

// Past any of these the answer is ErrorKind::limit. docs/reference/limits.md gives the reasons.
struct Limits {
  uint32_t module_bytes = 128U << 20;
  uint32_t id_bound = 4'194'304;
  uint32_t nesting = 4096;          // constructs inside one another, also after inlining
  uint32_t type_depth = 256;        // arrays and structures inside one another
  uint32_t type_size = 1U << 20;    // scalars and vectors in a value that has to be taken apart
  uint32_t instructions = 4U << 20; // in one shader, also after inlining and splitting
  uint32_t operands = 16U << 20;    // of all those instructions together
  uint32_t vector_components = 4096;
  uint32_t steps = 8U << 20; // of long searches and folds, which make nothing else that is counted
};

// One of a driver's own intrinsics. The strings must outlive the context.
struct IntrinsicDefinition {
  uint16_t number = 0; // from 0 to 255; stored IR refers to the intrinsic by it
  const char *name = nullptr;
  const char *signature = nullptr; // as in weft/ops.def, such as "f32x4 (i32, f32)"
  bool reads = true;               // the result depends on more than the operands
  bool writes = true;              // it has an effect, so it stays when its result is unused
  bool convergent = false;
};

// Keeps the blocks that shaders and passes give back, so that a warm context allocates nothing.
// Of the blocks over 256 KiB it keeps at most 64 MiB.
// A context and its shaders belong to one thread at a time; separate contexts share no state.
// It must outlive everything made from it.
class WEFT_API Context {
public:
  explicit Context(Allocator allocator = {});
  ~Context();
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  Limits limits;

  // The op has the attributes `index0` and `index1`.
  Result<Op> define_intrinsic(const IntrinsicDefinition &definition);
  const OpInfo *find_intrinsic(Op op) const;

  // Returns the kept blocks to the allocator.
  void trim();

private:
  template <class T> friend class Vec;
  friend struct detail::RawVec;
  friend struct ContextInternals;

  struct FreeBlock {
    FreeBlock *next;
  };
  struct Intrinsics;

  // Every small block is kept, and large ones up to a total.
#if defined(WEFT_KEEP_NO_BLOCKS) // lets AddressSanitizer see every block's end and life
  static constexpr size_t largest_small = 0;
  static constexpr size_t largest_kept = 0;
#else
  static constexpr size_t largest_small = size_t{1} << 18;
  static constexpr size_t largest_kept = size_t{1} << 25;
#endif
  static constexpr size_t most_large_bytes = size_t{1} << 26;

  // The size of the block that serves a request for `bytes`.
  static size_t block_size(size_t bytes) {
    return bytes > largest_kept ? bytes : size_t{1} << size_class(bytes);
  }

  void *allocate(size_t bytes) {
    if (bytes <= largest_small) {
      FreeBlock *&head = kept_[size_class(bytes)];
      if (head != nullptr)
        return std::exchange(head, head->next);
    }
    return allocate_slowly(block_size(bytes));
  }

  // `bytes` is the size that was asked for, or any other with the same block_size().
  void release(void *block, size_t bytes) noexcept {
    if (bytes > largest_small)
      return release_large(block, block_size(bytes));
    FreeBlock *&head = kept_[size_class(bytes)];
    head = new (block) FreeBlock{head};
  }

  // Gives a larger block that starts with the `used` bytes of `block`, in its place.
  void *reallocate(void *block, size_t used, size_t old_bytes, size_t bytes);
  static size_t size_class(size_t bytes) { return std::bit_width((bytes - 1) | 255); }
  bool has_kept(size_t bytes) const {
    return bytes <= largest_kept && kept_[size_class(bytes)] != nullptr;
  }
  void *allocate_slowly(size_t bytes);
  void release_large(void *block, size_t bytes) noexcept;

  Allocator allocator_;
  FreeBlock *kept_[26] = {}; // by size class
  size_t large_bytes_ = 0;   // of those
  Intrinsics *intrinsics_ = nullptr;
};

} // namespace weft
