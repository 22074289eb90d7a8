// Declares the IR's types in a module, and requires the capabilities that their uses need.
#pragma once

#include "spirv/write/decorator.h"

namespace weft::spirv::write {

// One array or structure of the IR can be up to three types in SPIR-V.
enum class Layout : uint8_t {
  kept,         // as in the IR; every SSA value has this layout
  stripped,     // for storage that may have no offsets, strides or Block
  buffer_block, // a storage buffer before SPIR-V 1.3
};

// Storage classes that SPIR-V has and the IR does not. Only the writer's own copy of a shader has
// pointers to them; see prepare/storage_classes.cpp.
inline constexpr auto counter_storage = static_cast<Storage>(30);
inline constexpr auto tile_attachment_storage = static_cast<Storage>(31);
static_assert(count_of<Storage> <= 30);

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

// An `address` is written as two 32-bit words, and becomes a pointer only where it is dereferenced.
// So it can be a constant, and needs neither Int64 nor forward pointers.
class Types {
public:
  // With `buffer_blocks`, storage buffers are written as Uniform with BufferBlock.
  Types(const Shader &shader, Requirements &requirements, Module &module, Decorator &decorator,
        bool buffer_blocks);

  Id type(Type type, Layout layout = Layout::kept);
  Id type_of(Value v) { return type(shader_.type(v)); }
  Id pointer(Type pointer, bool untyped, uint32_t stride = 0);

  // Types that only SPIR-V has. A pointee of 0 gives an untyped pointer.
  Id pointer_to(Id pointee, spv::StorageClass storage, uint32_t stride = 0);
  Id array_of(Id element, uint32_t length);
  Id pair(Type first, Type second);
  Id tensor_type(const TypeInfo &info);
  // The type that a cooperative vector instruction wants, even for four components or fewer.
  Id cooperative_vector(Type vector);
  // An array of a node's payloads. Each variant is a type of its own, to be decorated when it is
  // new.
  Module::Interned payload_array(Type pointer, bool tracks_writes, uint32_t variant);

  // Scalar constants. They are declared here because types have them as operands.
  Id scalar(Type type, uint64_t bits);
  Id u32(uint32_t number) { return scalar(types::u32, number); }

  spv::StorageClass storage_class(Storage storage) const;
  Layout layout_in(Storage storage) const;
  // Whether all pointers into this storage are untyped.
  bool is_untyped(Storage storage) const { return untyped_.has(storage); }

  // For a type whose values are not only loaded, stored and converted: requires Int8, Int16 or
  // Float16 if it holds such a number.
  void require_arithmetic(Type type);
  bool has_arithmetic(Type type) const;
  // For a type whose values are selected, merged by a phi, stored or returned. Throws if SPIR-V
  // cannot do that.
  void require_selectable(Type type);
  void require_variable_pointers(Type pointer);
  // Requires what it takes to have the type in that memory. A pointer type does so itself.
  void require_storage(Type pointee, Storage storage);
  // Call this once everything is written. A narrow type that was declared but lies in no memory
  // still needs a capability.
  void finish();

private:
  struct Row {
    Set<Holds> holds;
    Id ids[3]; // by layout
  };

  // A type of the table, in one of its layouts.
  struct Variant {
    Type type;
    Layout layout;
  };

  void scan_uses();
  Set<Holds> holds(Type type) const;
  Set<Holds> held_by_row(const TypeInfo &info, uint32_t row) const;
  Variant variant_of(Type type, Layout layout) const;
  Id &id_of(Variant variant) {
    return rows_[variant.type.payload()].ids[static_cast<size_t>(variant.layout)];
  }
  void declare(Variant wanted);
  Id scalar_type(Type type);
  Id image_type(const ImageType &image);
  Id array_type(const TypeInfo &info, Layout layout);
  Id struct_type(Type type, Layout layout);
  Id cooperative_matrix_type(const TypeInfo &info);
  Id opaque_type(Type type);

  const Shader &shader_;
  Requirements &requirements_;
  Module &module_;
  Decorator &decorator_;
  Vec<Row> rows_; // by row of the shader's type table
  Vec<Id> tracked_payloads_;
  Set<Storage> untyped_;
  Set<Holds> declared_; // the narrow types that the module declares
  Set<Holds> stored_;   // the narrow widths that it has a storage capability for
  bool buffer_blocks_;
  bool workgroup_blocks_ = false; // workgroup memory has an explicit layout
};

// A signed literal that is narrower than its word is sign-extended.
uint64_t literal_bits(Type type, uint64_t bits);

} // namespace weft::spirv::write
