// Tracks what is known of each pointer, and writes the instructions that compute on pointers.
#pragma once

#include "spirv/write/values.h"

namespace weft::spirv::write {

class Pointers {
public:
  Pointers(const Shader &shader, Requirements &requirements, Decorator &decorator, Types &types,
           Code &code, Values &values);

  // Writes a deref, `address_of`, `array_length` or a comparison. Returns false for any other op.
  bool write(Value v);

  // False for a variable that nothing uses, and for a deref that only leads to other derefs.
  bool is_used(Value pointer) const { return info_[pointer].used; }
  bool is_non_uniform(Value pointer) const { return info_[pointer].non_uniform; }
  bool is_untyped(Value pointer) const;
  Id pointer_type(Value pointer, uint32_t stride = 0);
  Id pointee_type(Value pointer);
  // The id to write for the first operand of a load, a store or an atomic.
  Id accessed_pointer(Value access);

  // These follow pointers through selects, params and locals, to see whether one can point into
  // two different buffers. That needs a wider capability. `receiver` may take the value `source`.
  void record_source(Value receiver, Value source);
  void record_load(Value load);

private:
  struct Info {
    bool used;
    bool non_uniform;
    bool untyped;
    bool variable_pointer; // of a deref; see is_variable_pointer()
    Value buffer; // a pointer to the buffer that it points into; none if it is that pointer itself
  };

  Value buffer_of(Value pointer) const;
  bool is_variable_pointer(Value pointer) const;
  void require_indexing(Value element);
  Id index_id(Value index);
  Id access_chain(Value pointer, uint32_t stride = 0);
  Id accessed_pointer(Value access, Value pointer, Id written);
  void inherit_info(Value deref);
  Id write_deref(Value v);
  Id write_step(Value v);
  Id write_raw_chain(Value v);
  Id write_buffer_pointer(Value v);
  Id write_cast(Value v);
  void write_address(Value v);
  void write_array_length(Value v);
  void write_comparison(Value v);

  const Shader &shader_;
  Requirements &requirements_;
  Decorator &decorator_;
  Types &types_;
  Code &code_;
  Values &values_;
  ValueMap<Info> info_;
  uint32_t buffer_count_ = 0; // of storage buffers; an array counts as two
};

} // namespace weft::spirv::write
