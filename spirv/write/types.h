// Declares the IR's types and constants in a module.
#pragma once

#include "spirv/write/module.h"

#include <weft/shader.h>

namespace weft::spirv::write {

// One array or structure of the IR can be up to three in SPIR-V. Values have the first form.
enum class Layout : uint8_t {
  kept,
  stripped,     // for storage that may have no offsets, strides or Block
  buffer_block, // a storage buffer before SPIR-V 1.3
};

// What a type holds, at any depth.
enum class Holds : uint8_t {
  layout,
  missing_layout,
  int8,
  int16,
  float16,
  any8,
  any16,
};

// An `address` is written as two 32-bit words, and becomes a pointer only where it is followed.
// So it can be a constant, and needs neither Int64 nor forward pointers.
class Types {
public:
  Types(const Shader &shader, Module &module, bool buffer_blocks);

  Id type(Type type, Layout layout = Layout::kept);
  Id pointer(Type pointer, bool untyped, uint32_t stride = 0);
  Id pointer_to(Id pointee, spv::StorageClass storage, uint32_t stride = 0);
  Id pair(Type first, Type second);

  spv::StorageClass storage_class(Storage storage) const;
  Layout layout_in(Storage storage) const;
  // SPIR-V cannot make a typed pointer of an untyped one, so one cast makes all in a storage
  // untyped.
  void make_untyped(Storage storage) { untyped_ |= storage; }
  bool is_untyped(Storage storage) const { return untyped_.has(storage); }

  Id constant(Value v, Layout layout = Layout::kept);
  Id scalar(Type type, uint64_t bits);
  Id u32(uint32_t number) { return scalar(types::u32, number); }

  // On a variable, or with `member` on one of a structure.
  void decorate(Id id, std::optional<uint32_t> member, const Decorations &decorations);

  Set<Holds> holds(Type type) const;
  // Values of this type are more than loaded, stored and converted.
  void compute_with(Type type);
  bool can_compute_with(Type type) const;
  // Declares what the narrow types need if no use of them has.
  void finish();

private:
  struct Row {
    Set<Holds> holds;
    Id ids[3];
  };

  // A type of the table, in one of its layouts.
  struct Form {
    Type type;
    Layout layout;
  };

  Form form_of(Type type, Layout layout) const;
  Id &id_of(Form form) { return rows_[form.type.payload()].ids[static_cast<size_t>(form.layout)]; }
  void declare(Form wanted);
  Set<Holds> survey(const TypeInfo &info, uint32_t row) const;
  Id scalar_type(Type type);
  Id image_type(const ImageType &image);
  Id array_type(const TypeInfo &info, Layout layout);
  Id struct_type(Type type, Layout layout);
  Id cooperative_matrix_type(const TypeInfo &info);
  Id opaque_type(Type type);
  void need_storage(Type pointee, Storage storage);
  void need_builtin(BuiltIn builtin);

  const Shader &shader_;
  Module &module_;
  Vec<Row> rows_;
  ValueMap<Id> constants_[2]; // kept and stripped
  Set<Storage> untyped_;
  Set<Holds> declared_;
  Set<Holds> stored_;
  bool buffer_blocks_;
  bool workgroup_blocks_ = false;
};

// A signed literal that is narrower than its word is sign-extended.
uint64_t literal_bits(Type type, uint64_t bits);

} // namespace weft::spirv::write
