// A pointer as numbers, and the instructions that reach memory through one.
#pragma once

#include "lower/index_sum.h"

#include <weft/edit.h>
#include <weft/type_layout.h>

namespace weft {

enum class AddressForm : uint8_t {
  none,    // the pointer stays a pointer
  offset,  // 32 bits into shared, scratch or push-constant memory
  slot,    // a buffer's slot and a 32-bit offset
  bounded, // a buffer's four descriptor words and a 32-bit offset
  global,  // a 64-bit address
};

// How the pointee lies in memory, where its type does not say.
struct PointeeLayout {
  bool natural = false; // decorations play no part
  MatrixLayout matrix = {};
  uint32_t component_stride = 0; // in a column of a row-major matrix; else 0

  bool operator==(const PointeeLayout &) const = default;
};

struct Address {
  AddressForm form = AddressForm::none;
  Storage storage = Storage::none; // `function` for all scratch memory
  Value buffer = {};               // the slot or the descriptor
  Sum offset = {};
  uint32_t alignment = 1; // of all but offset.constant
  PointeeLayout layout = {};
  uint64_t element_stride = 0; // of the array that the pointee is an element of, where known
  Set<Access> access = {};
  bool non_uniform = false;
  bool in_heap = false; // the slot is an offset into the resource heap
  bool relaxed = false;

  Type offset_type() const { return form == AddressForm::global ? types::u64 : types::u32; }
  void advance(Builder &b, Value index, uint64_t stride);
};

// A whole address as one value, for selects and params: u32, u32x2, u32x4 or u64.
Type packed_type(AddressForm form);
Value pack(Builder &b, const Address &address);
// Keeps the form and what is known of the pointee, and takes the numbers from `packed`.
void unpack(Builder &b, Value packed, Address &address);

struct BoundsChecks {
  bool are_on = false;
  uint32_t readable_bytes =
      0; // at the start of any slot, so that a load this large needs no branch
};

// Emits the load, store or atomic that `access` makes through a pointer, and returns its result.
Value emit_access(Builder &b, Value access, const Address &address, BoundsChecks checks);
// The bytes from the address to the end of its buffer.
Value bytes_left(Builder &b, const Address &address);

} // namespace weft
