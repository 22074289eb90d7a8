// What the reader knows of each id.
#pragma once

#include <weft/shader.h>

namespace weft::spirv {

enum class IdKind : uint8_t {
  undefined,
  value,         // `data` is its Value
  deref,         // a physical or untyped pointer, held as the typed deref that it came from
  descriptor,    // an image or sampler, held as a pointer to it
  sampled_image, // OpSampledImage and the texel pointers are read again where they are used
  texel_pointer,
  deferred, // a constant that takes instructions to make: it depends on a cooperative matrix
  global,   // a variable that nothing has used yet
  type,     // `data` is its Type; for a pointer, the type that it has as a value
  forward_pointer,
  function_type,
  function, // `data` is its index
  label,    // `data` is its block's index
  string,
  instruction_set, // `data` is its InstructionSet
  debug_source,    // `data` is the id of its file's name
  ignored,
};

struct Id {
  IdKind kind;
  bool non_uniform;       // a descriptor, or an index decorated for one
  bool buffer_block;      // a type that is, or is an array of, a BufferBlock structure
  bool holds_descriptors; // likewise, a structure with an image or a sampler at any depth
  uint32_t data;
  uint32_t region; // of a value; 0 is the whole module
  uint32_t at;     // the word offset of its instruction
  uint32_t notes;  // its names and decorations: the head of a list, or 0
};

// The header's bound does not size this table. Ids below the module's length are looked up
// directly, and any others in a hash table that the same length sizes. References stay valid.
class IdTable {
public:
  explicit IdTable(Context &context) : dense_(context), sparse_(context) {}

  void prepare(uint32_t bound, uint32_t module_words) {
    bound_ = bound;
    module_words_ = module_words;
    dense_.resize_zeroed(bound < module_words ? bound : module_words);
  }

  Id &operator[](uint32_t id) {
    if (id < dense_.size()) [[likely]]
      return dense_[id];
    return find_sparse(id);
  }

private:
  Id &find_sparse(uint32_t id);

  Vec<Id> dense_;
  HashMap<uint32_t, Id> sparse_;
  uint32_t bound_ = 0;
  uint32_t module_words_ = 0;
};

} // namespace weft::spirv
