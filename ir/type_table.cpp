// A shader's table of arrays, structures, cooperative matrices and tensors, and which types can
// exist.
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/shader.h>

namespace weft {

namespace {

uint32_t saturated(uint64_t count) {
  return count > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(count);
}

uint64_t hash_of(const Context &context, const TypeInfo &info) {
  return hash_combine(
      hash_combine(hash_seed(context) ^ info.element.bits, uint64_t{info.length} << 32),
      info.stride);
}

bool same(const TypeInfo &a, const TypeInfo &b) {
  return a.kind == b.kind && a.element == b.element && a.length == b.length &&
         a.stride == b.stride && a.scope == b.scope && a.use == b.use;
}

bool is_valid_scalar(Type type) {
  // For each kind from bool on, a bit for each log2 of a width.
  constexpr uint8_t widths[] = {0, 0x01, 0x78, 0x78, 0x70, 0x10, 0x08, 0x08, 0x40};
  return (widths[type.bits & Type::kind_mask] >> (type.payload() & 7) & 1) != 0;
}

bool is_valid_image(Type type) {
  const ImageType image = type.image();
  return (image.texel.is_integer() || image.texel.is(Kind::float_)) &&
         is_valid_scalar(image.texel) && image.depth <= 2 &&
         static_cast<uint32_t>(image.format) < count_of<Format> &&
         Type::image(image).payload() == type.payload();
}

// Carries what a parent inherits from one child, and refuses a child that cannot be one.
void adopt(const Shader &shader, TypeInfo &parent, Type child) {
  if (!child || child.is(Kind::string))
    malformed("an array or a structure cannot hold void");
  parent.opaque |= child.is_opaque();
  if (!child.is_in_table())
    return;
  const TypeInfo &info = shader.info(child);
  parent.opaque |= info.opaque;
  parent.unsized |= info.unsized;
  if (info.depth >= parent.depth)
    parent.depth = static_cast<uint16_t>(info.depth + 1);
}

} // namespace

Type Shader::add_type(const TypeInfo &info) {
  const uint32_t depth_limit = context().limits.type_depth;
  if (info.depth > depth_limit || info.depth == UINT16_MAX)
    over_limit(depth_limit, "types inside one another", "type_depth");
  constexpr uint32_t most_types = 1U << (32 - Type::payload_shift);
  if (types_.size() == most_types)
    fail(ErrorKind::limit, {"more than ", most_types, " types"});
  types_.push_back(info);
  return Type::make(info.kind, types_.size() - 1);
}

// A clone has types, but no index yet.
void Shader::index_types() {
  for (uint32_t row = 0; row < types_.size(); ++row) {
    if (types_[row].kind != Kind::struct_)
      type_index_.find_or_insert(hash_of(context(), types_[row]), [](uint32_t) { return false; })
          .item = row;
  }
}

Type Shader::intern(const TypeInfo &wanted) {
  if (type_index_.empty())
    index_types();
  const auto [row, is_new] = type_index_.find_or_insert(
      hash_of(context(), wanted), [&](uint32_t known) { return same(types_[known], wanted); });
  if (is_new)
    row = add_type(wanted).payload();
  return Type::make(wanted.kind, row);
}

Type Shader::array_of(Type element, uint32_t length, uint32_t stride) {
  TypeInfo array{.kind = Kind::array,
                 .unsized = length == 0,
                 .depth = 1,
                 .element = element,
                 .length = length,
                 .stride = stride};
  adopt(*this, array, element);
  array.leaves = saturated(uint64_t{leaf_count(element)} * length);
  return intern(array);
}

Type Shader::add_struct(std::span<const Member> members, bool block, Name name) {
  TypeInfo structure{.kind = Kind::struct_,
                     .block = block,
                     .depth = 1,
                     .length = saturated(members.size()),
                     .first_member = members_.size(),
                     .name = name};
  if (members.size() > UINT16_MAX)
    fail(ErrorKind::limit, {"more than ", UINT16_MAX, " members in one structure"});
  uint64_t leaves = 0;
  for (const Member &member : members) {
    adopt(*this, structure, member.type);
    leaves += leaf_count(member.type);
  }
  structure.leaves = saturated(leaves);
  // The members may be another structure's, so the old block has to outlive the copy.
  Vec<Member> old(context());
  if (!members_.has_room(members.size())) {
    old = std::move(members_);
    members_.reserve(size_t{old.size()} * 2 + members.size() + 16);
    members_.append(old);
  }
  members_.append(members);
  return add_type(structure);
}

Type Shader::cooperative_matrix(const CooperativeMatrixType &matrix) {
  const Type element = matrix.element;
  if (!element.is_scalar() || !(element.is_integer() || element.is_float()) || matrix.rows == 0 ||
      matrix.columns == 0 ||
      (matrix.scope != Scope::subgroup && matrix.scope != Scope::workgroup) ||
      matrix.use > MatrixUse::any)
    malformed("a cooperative matrix needs numbers, a size, a use, and subgroup or workgroup scope");
  return intern({.kind = Kind::cooperative_matrix,
                 .scope = matrix.scope,
                 .use = matrix.use,
                 .element = element,
                 .length = matrix.rows,
                 .stride = matrix.columns,
                 .leaves = 1});
}

Type Shader::tensor(Type contents, uint32_t rank) {
  const Type element = without_arrays(contents);
  bool has_shape = contents != element && info(contents).depth == rank;
  for (Type array = contents; array != element; array = info(array).element)
    has_shape &= info(array).length != 0 && info(array).stride == 0;
  if (!element.is_scalar() || element == types::address || (contents != element && !has_shape))
    malformed("a tensor holds numbers or booleans, and its shape has a length for each dimension");
  TypeInfo row{
      .kind = Kind::tensor, .opaque = true, .element = contents, .length = rank, .leaves = 1};
  adopt(*this, row, contents);
  return intern(row);
}

Type Shader::boxed(Type pointer) {
  if (pointee(pointer).is_pointer())
    unsupported("a pointer to a pointer to a pointer");
  TypeInfo box{.kind = Kind::pointer, .element = pointer, .leaves = 1};
  const Type target = pointee(pointer);
  if (target.is_in_table())
    box.depth = static_cast<uint16_t>(info(target).depth + 1);
  return intern(box);
}

bool Shader::is_valid(Type type) const {
  if (static_cast<uint32_t>(type.storage()) >= count_of<Storage>)
    return false;
  const Type inner{type.bits & ~Type::storage_mask};
  const Kind kind = inner.kind();
  if (inner.is_plain()) {
    const uint32_t most = kind == Kind::address ? 1 : context().limits.vector_components;
    return is_valid_scalar(inner) && inner.components() - 1 < most;
  }
  if (kind == Kind::matrix)
    return is_valid_scalar(inner.column()) && inner.column().components() - 2 < 3 &&
           inner.columns() - 2 < 3;
  if (inner.is_image())
    return is_valid_image(inner);
  if (inner.is_in_table() || (kind == Kind::pointer && type.is_pointer()))
    return inner.payload() < types_.size() && info(inner).kind == kind;
  return kind != Kind::pointer && static_cast<uint32_t>(kind) < count_of<Kind> &&
         inner.payload() == 0;
}

} // namespace weft
