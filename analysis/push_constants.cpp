// Follows the pointers into the push constants, and gathers the bytes that they reach.

#include <weft/type_layout.h>

namespace weft {

namespace {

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
  reach.start = capped_size(reach.start);
  reach.size = sizes.stated_size(shader.pointee(shader.type(deref)), reach.matrix);
  return reach;
}

} // namespace

ByteRange push_constants_read(const Shader &shader) {
  const Sizes sizes(shader);
  ValueMap<Reach> reaches(shader);
  Hull declared;
  Vec<bool> seen(shader.context(), shader.type_table().size());
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    if (pointer.storage() != Storage::push_constant)
      continue;
    const Type block = shader.pointee(pointer);
    const uint32_t start = variable.decorations.get(Decoration::bank_offset);
    reaches[variable.value] = {start, sizes.stated_size(block), {}, true, true};
    if (!block.is(Kind::struct_)) {
      declared.add(0, sizes.stated_size(block));
    } else if (!std::exchange(seen[block.payload()], true)) {
      for (const Member &member : shader.members(block))
        declared.add(member.decorations.get(Decoration::offset),
                     sizes.stated_size(member.type, MatrixLayout::of(member)));
    }
  }
  Hull read;
  for (const Value v : shader.walk()) {
    if (shader.op(v) == Op::load_at && shader.get(v, attr::storage) == Storage::push_constant) {
      // An offset that is not known, or out of bounds, counts as one to all that is declared.
      const std::optional<uint64_t> offset = shader.constant_bits(shader.operand(v, 0));
      const uint64_t size = sizes.natural_size(shader.type(v));
      const bool is_declared = declared.start < declared.end;
      if (offset && (!is_declared || (*offset >= declared.start && *offset + size <= declared.end)))
        read.add(*offset, size);
      else if (is_declared)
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
