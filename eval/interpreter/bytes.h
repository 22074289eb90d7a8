// Memory with an explicit layout. It is sparse: it holds only the bytes that were written.
#pragma once

#include "eval/interpreter/bounded_value.h"

#include <weft/eval_interface.h>

#include <unordered_map>

namespace weft::eval {

class Bytes {
public:
  struct Byte {
    uint8_t value = 0;
    bool written = false;
    uint8_t index = 0; // in the scalar that it was written as part of
    bool is_flushed = false;
    float error = undefined;
    Type type = {}; // of that scalar
    Value writer = {};
    uint32_t expression = 0; // of that scalar
  };

  void write(uint64_t offset, Type scalar, BoundedValue value, Value writer = {});
  // Bytes that were never written come from `initial`.
  BoundedValue read(uint64_t offset, Type scalar, BoundedValue initial = {}) const;
  const Byte *find(uint64_t offset) const;       // null unless written
  std::vector<uint64_t> written_offsets() const; // in order
  bool empty() const { return pages_.empty(); }

private:
  static constexpr uint64_t page_size = 16;
  std::unordered_map<uint64_t, std::array<Byte, page_size>> pages_;
};

} // namespace weft::eval
