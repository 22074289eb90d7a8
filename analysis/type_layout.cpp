// Measures every type of a shader once.

#include "support/fail.h"

#include <weft/type_layout.h>

#include <algorithm>

namespace weft {

// A type's parts come before it in the table.
Sizes::Sizes(const Shader &shader)
    : shader_(shader), rows_(shader.context()), offsets_(shader.context()) {
  for (const TypeInfo &info : shader.type_table()) {
    if (info.kind == Kind::struct_) {
      rows_.push_back(measure_structure(Type::make(Kind::struct_, rows_.size())));
    } else {
      const Extent element = natural(info.element);
      rows_.push_back({{capped_size(element.size * info.length), element.alignment}, 0});
    }
  }
}

Sizes::Row Sizes::measure_structure(Type structure) {
  const TypeInfo &info = shader_.info(structure);
  offsets_.resize(std::max(offsets_.size(), info.first_member + info.length));
  Row row{{0, 1}, 0};
  uint32_t number = info.first_member;
  for (const Member &member : shader_.members(structure)) {
    const Extent extent = natural(member.type);
    const uint64_t offset = offsets_[number++] = round_up(row.natural.size, extent.alignment);
    row.natural = {capped_size(offset + extent.size),
                   std::max(row.natural.alignment, extent.alignment)};
    row.stated =
        std::max(row.stated, capped_size(member.decorations.get(Decoration::offset) +
                                         stated_size(member.type, MatrixLayout::of(member))));
  }
  row.natural.size = round_up(row.natural.size, row.natural.alignment);
  return row;
}

// What is null or undefined stays zero. The depth is that of the type.
void Sizes::write_constant(Value constant, uint64_t offset, std::span<uint32_t> words) const {
  const Type type = shader_.type(constant);
  if (shader_.op(constant) == Op::constant) {
    const uint64_t bits = shader_.attrs(constant).bits;
    words[offset / 4] |= static_cast<uint32_t>(bits << offset % 4 * 8);
    if (type.width() == 64)
      words[offset / 4 + 1] = static_cast<uint32_t>(bits >> 32);
    return;
  }
  shader_.charge_budget(shader_.operands(constant).size());
  uint32_t index = 0;
  for (const Value part : shader_.operands(constant)) {
    if (natural_size(shader_.type(part)) != 0)
      write_constant(part, offset + natural_offset(type, index), words);
    ++index;
  }
}

Sizes::Extent Sizes::natural(Type type) const {
  if (type.is_in_table())
    return rows_[type.payload()].natural;
  const bool is_matrix = type.is(Kind::matrix);
  const Type vector = is_matrix ? type.column() : type;
  if (!vector.is_plain())
    return {0, 1};
  const uint32_t bytes = component_bytes(vector);
  return {uint64_t{bytes} * vector.components() * (is_matrix ? type.columns() : 1), bytes};
}

uint64_t Sizes::stated_size(Type type, MatrixLayout matrix) const {
  uint64_t before_last = 0;
  for (; type.is(Kind::array); type = shader_.info(type).element) {
    const TypeInfo &array = shader_.info(type);
    before_last =
        capped_size(before_last + uint64_t{array.stride} * (std::max(array.length, 1U) - 1));
  }
  if (!type.is(Kind::matrix))
    return capped_size(before_last +
                       (type.is_in_table() ? rows_[type.payload()].stated : natural_size(type)));
  const uint32_t rows = type.column().components();
  const uint32_t lines = matrix.row_major ? rows : type.columns();
  const uint32_t line_bytes = (matrix.row_major ? type.columns() : rows) * (type.width() / 8);
  return capped_size(before_last + uint64_t{matrix.stride} * (lines - 1) + line_bytes);
}

bool has_stated_layout(const Shader &shader, Value variable) {
  const Type pointer = shader.type(variable);
  const Type type = shader.pointee(pointer);
  return pointer.storage() == Storage::workgroup && type.is(Kind::struct_) &&
         shader.info(type).block;
}

uint32_t Sizes::checked(uint64_t bytes) {
  if (bytes > INT32_MAX)
    fail(ErrorKind::limit, {"more than ", INT32_MAX, " bytes of shared or scratch memory"});
  return static_cast<uint32_t>(bytes);
}

} // namespace weft
