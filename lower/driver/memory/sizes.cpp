// Measures every type of a shader once, and finds the push constants that it reads.
#include "lower/driver/memory/sizes.h"

#include "ir/fail.h"

#include <algorithm>

namespace weft {

namespace {

uint64_t capped(uint64_t bytes) { return std::min(bytes, uint64_t{1} << 32); }

// The smallest range that holds all those added.
struct Hull {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;

  void add(uint64_t first, uint64_t size) {
    start = std::min(start, first);
    end = std::max(end, std::min<uint64_t>(first + size, UINT32_MAX));
  }
};

// Where a pointer into the push constants may reach.
struct Reach {
  uint64_t start;
  uint64_t size;
  MatrixLayout matrix;
  bool known;
  bool exact; // it reaches just its pointee
};

Reach narrow(const Shader &shader, const Sizes &sizes, Value deref, Reach reach) {
  const Type parent = shader.pointee(shader.type(shader.operand(deref, 0)));
  if (!reach.exact)
    return reach;
  if (shader.op(deref) == Op::deref_member) {
    const Member &member = shader.members(parent)[shader.get(deref, attr::index)];
    reach.start += member.decorations.get(Decoration::offset);
    reach.matrix = MatrixLayout::of(member);
  } else {
    const bool is_element = shader.op(deref) == Op::deref_element && parent.is(Kind::array);
    const std::optional<uint64_t> index =
        is_element ? shader.constant_bits(shader.operand(deref, 1)) : std::nullopt;
    reach.exact = index && *index < shader.child_count(parent);
    if (!reach.exact)
      return reach;
    reach.start += index.value_or(0) * shader.info(parent).stride;
  }
  reach.start = capped(reach.start);
  reach.size = sizes.stated_size(shader.pointee(shader.type(deref)), reach.matrix);
  return reach;
}

} // namespace

// A type's parts come before it in the table.
Sizes::Sizes(const Shader &shader)
    : shader_(shader), rows_(shader.context()), offsets_(shader.context()) {
  for (const TypeInfo &info : shader.type_table()) {
    if (info.kind == Kind::struct_) {
      rows_.push_back(measure_structure(Type::make(Kind::struct_, rows_.size())));
    } else {
      const Extent element = natural(info.element);
      rows_.push_back({{capped(element.size * info.length), element.alignment}, 0});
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
    row.natural = {capped(offset + extent.size), std::max(row.natural.alignment, extent.alignment)};
    row.stated = std::max(row.stated, capped(member.decorations.get(Decoration::offset) +
                                             stated_size(member.type, MatrixLayout::of(member))));
  }
  row.natural.size = round_up(row.natural.size, row.natural.alignment);
  return row;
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
    before_last = capped(before_last + uint64_t{array.stride} * (std::max(array.length, 1U) - 1));
  }
  if (!type.is(Kind::matrix))
    return capped(before_last +
                  (type.is_in_table() ? rows_[type.payload()].stated : natural_size(type)));
  const uint32_t rows = type.column().components();
  const uint32_t lines = matrix.row_major ? rows : type.columns();
  const uint32_t line_bytes = (matrix.row_major ? type.columns() : rows) * (type.width() / 8);
  return capped(before_last + uint64_t{matrix.stride} * (lines - 1) + line_bytes);
}

bool Sizes::has_stated_layout(Value variable) const {
  const Type pointer = shader_.type(variable);
  const Type type = shader_.pointee(pointer);
  return pointer.storage() == Storage::workgroup && type.is(Kind::struct_) &&
         shader_.info(type).block;
}

uint32_t Sizes::checked(uint64_t bytes) {
  if (bytes > INT32_MAX)
    fail(ErrorKind::limit, {"more than ", INT32_MAX, " bytes of shared or scratch memory"});
  return static_cast<uint32_t>(bytes);
}

ByteRange push_constants_read(const Shader &shader) {
  const Sizes sizes(shader);
  ValueMap<Reach> reaches(shader);
  Hull declared;
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    if (pointer.storage() != Storage::push_constant)
      continue;
    const Type block = shader.pointee(pointer);
    reaches[variable.value] = {0, sizes.stated_size(block), {}, true, true};
    if (!block.is(Kind::struct_))
      declared.add(0, sizes.stated_size(block));
    for (const Member &member :
         block.is(Kind::struct_) ? shader.members(block) : std::span<const Member>())
      declared.add(member.decorations.get(Decoration::offset),
                   sizes.stated_size(member.type, MatrixLayout::of(member)));
  }
  Hull read;
  for (const Value v : shader.walk()) {
    if (shader.op(v) == Op::load_at && shader.get(v, attr::storage) == Storage::push_constant) {
      if (const std::optional<uint64_t> offset = shader.constant_bits(shader.operand(v, 0)))
        read.add(*offset, sizes.natural_size(shader.type(v)));
      else if (declared.start < declared.end)
        read.add(declared.start, declared.end - declared.start);
    }
    for (const Value operand : shader.operands(v)) {
      const Reach reach = reaches[operand];
      if (reach.known && shader.is(v, Trait::deref))
        reaches[v] = narrow(shader, sizes, v, reach);
      else if (reach.known)
        read.add(reach.start, reach.size);
    }
  }
  if (read.start >= read.end)
    return {};
  return {static_cast<uint32_t>(read.start), static_cast<uint32_t>(read.end)};
}

} // namespace weft
