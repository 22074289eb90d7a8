// Reads type declarations, and says which IR type a value of each SPIR-V type has.
#pragma once

#include "spirv/read/decorations.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/modes.h"

namespace weft::spirv {

class TypeReader {
public:
  TypeReader(Shader &shader, const Instruction &inst, IdTable &ids,
             const DecorationTable &decorations, const ModeReader &modes)
      : shader_(shader), inst_(inst), ids_(ids), decorations_(decorations), modes_(modes),
        members_(shader.context()) {}

  void read_simple_type();
  void read_number_type();
  void read_vector_type();
  void read_matrix_type();
  void read_image_type();
  void read_sampled_image_type();
  void read_array_type();
  void read_struct_type();
  void read_pointer_type();
  void read_forward_pointer();
  void read_function_type();
  void read_cooperative_matrix_type();
  void read_tensor_addressing_type();
  void read_tensor_type();

  bool has_64_bit_integers() const { return has_64_bit_integers_; }
  // Such a vector is a scalar in the IR, so a scalar may then be indexed.
  bool has_single_component_vectors() const { return has_single_component_vectors_; }

private:
  uint64_t length(uint32_t id);
  Id &define_type(Type type) { return inst_.define(IdKind::type, type.bits); }

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  const ModeReader &modes_;

  Vec<Member> members_; // scratch
  bool has_64_bit_integers_ = false;
  bool has_single_component_vectors_ = false;
};

Storage storage_class(uint32_t number);

// Whether this is an image, a sampler, a tensor or an acceleration structure, or an array of them.
bool is_descriptor(const Shader &shader, Type type);

// The IR type of a value whose SPIR-V type is `declared`. An image, a sampler or an array of
// descriptors is not a value in the IR, so it becomes a pointer to the descriptor or the array.
Type value_type(Shader &shader, Type declared);

// The IR type of `declared` when it is stored in a local or a composite. Each image and sampler
// becomes a pointer, so an array of images becomes an array of pointers.
Type stored_type(Shader &shader, Type declared);

// Shader::child_count(), for a type that is to be constructed from one operand for each child.
uint32_t checked_child_count(const Shader &shader, Type type);

[[noreturn, gnu::cold]] void refuse_type(const Shader &shader, const char *what, Type found,
                                         Type wanted);

} // namespace weft::spirv
