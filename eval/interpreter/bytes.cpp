// Reads and writes scalars as little-endian bytes, each with its error.
#include "eval/interpreter/bytes.h"

namespace weft::eval {

void Bytes::write(uint64_t offset, Type scalar, BoundedValue value, Value writer) {
  Byte *page = nullptr;
  for (uint8_t i = 0; i < byte_size(scalar); ++i, ++offset) {
    if (page == nullptr || offset % page_size == 0)
      page = pages_[offset / page_size].data();
    page[offset % page_size] = {static_cast<uint8_t>(value.bits >> 8 * i),
                                true,
                                i,
                                value.is_flushed != 0,
                                value.error,
                                scalar,
                                writer,
                                value.expression};
  }
}

const Bytes::Byte *Bytes::find(uint64_t offset) const {
  const auto page = pages_.find(offset / page_size);
  if (page == pages_.end() || !page->second[offset % page_size].written)
    return nullptr;
  return &page->second[offset % page_size];
}

BoundedValue Bytes::read(uint64_t offset, Type scalar, BoundedValue initial) const {
  if (empty())
    return initial;
  BoundedValue value = {0, 0, initial.expression};
  auto page = pages_.end();
  for (uint32_t i = 0; i < byte_size(scalar); ++i, ++offset) {
    if (i == 0 || offset % page_size == 0)
      page = pages_.find(offset / page_size);
    const Byte *const byte = page != pages_.end() ? &page->second[offset % page_size] : nullptr;
    if (byte == nullptr || !byte->written) {
      value.bits |= initial.bits & uint64_t{0xff} << 8 * i;
      value.error = std::max(value.error, initial.error);
      continue;
    }
    value.bits |= uint64_t{byte->value} << 8 * i;
    value.expression = byte->expression;
    // An error bound holds only if the bytes are read back as the same float.
    const bool intact = byte->type == scalar && byte->index == i;
    value.error = std::max(value.error, intact ? byte->error : unbounded_unless_exact(byte->error));
    value.is_flushed = intact && byte->is_flushed ? 1 : 0;
  }
  if (scalar.is_bool())
    value.bits = value.bits != 0 ? 1 : 0;
  return value;
}

std::vector<uint64_t> Bytes::written_offsets() const {
  std::vector<uint64_t> offsets;
  for (const auto &[number, page] : pages_) {
    for (uint64_t i = 0; i < page_size; ++i) {
      if (page[i].written)
        offsets.push_back(number * page_size + i);
    }
  }
  std::ranges::sort(offsets);
  return offsets;
}

} // namespace weft::eval
