// Describes types and their members, with the sizes that an explicit layout gives them.
#include "spirv/mappings.h"
#include "spirv/reflect/steps.h"

#include <vulkan/vulkan_core.h>

namespace weft::spirv::reflection {

namespace {

// Void for a width or an encoding that the IR has no name for.
Type scalar_declared_by(const RawInstruction &inst) {
  if (inst.opcode() == spv::OpTypeBool)
    return types::boolean;
  const uint32_t width = inst[2];
  if (width < 8 || width > 64 || !std::has_single_bit(width))
    return {};
  if (inst.opcode() == spv::OpTypeInt)
    return Type::scalar(inst[3] != 0 ? Kind::sint : Kind::uint, width);
  const Type type = inst.size() == 3                          ? Type::scalar(Kind::float_, width)
                    : inst[3] == spv::FPEncodingBFloat16KHR   ? types::bf16
                    : inst[3] == spv::FPEncodingFloat8E4M3EXT ? types::e4m3
                    : inst[3] == spv::FPEncodingFloat8E5M2EXT ? types::e5m2
                                                              : types::none;
  return type.width() == width && type != Type::scalar(Kind::float_, 8) ? type : types::none;
}

// The formats of one width count up by components, each in the order UINT, SINT, SFLOAT.
uint32_t vertex_format_of(Type scalar, uint64_t components) {
  if (!(scalar.is_integer() || scalar.is(Kind::float_)) || components < 1 || components > 4)
    return VK_FORMAT_UNDEFINED;
  constexpr VkFormat unsigned_formats[][4] = {
      {VK_FORMAT_R8_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8B8_UINT, VK_FORMAT_R8G8B8A8_UINT},
      {VK_FORMAT_R16_UINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16B16_UINT,
       VK_FORMAT_R16G16B16A16_UINT},
      {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32_UINT,
       VK_FORMAT_R32G32B32A32_UINT},
      {VK_FORMAT_R64_UINT, VK_FORMAT_R64G64_UINT, VK_FORMAT_R64G64B64_UINT,
       VK_FORMAT_R64G64B64A64_UINT}};
  const uint32_t format = unsigned_formats[std::countr_zero(scalar.width() / 8)][components - 1];
  return format + (scalar.is(Kind::uint) ? 0 : scalar.is(Kind::sint) ? 1 : 2);
}

// The operand of a decoration that gives its number as a literal or as a constant.
std::optional<uint32_t> number_in(const ReflectedDecoration &decoration,
                                  const ConstantTable &constants) {
  if (decoration.form != ReflectedDecoration::Form::ids)
    return operand_of(decoration);
  const std::optional<uint64_t> value = constants.value(operand_of(decoration)).value;
  return value && *value <= UINT32_MAX ? std::optional(static_cast<uint32_t>(*value))
                                       : std::nullopt;
}

// Only arrays and structures count towards the depth, so no other type may nest freely.
void set_element(ReflectedType &type, TypeClass kind, const ReflectedType &element) {
  type.kind = kind;
  type.element = &element;
  const bool is_leaf = element.kind == TypeClass::pointer ||
                       (element.element == nullptr && element.kind != TypeClass::struct_);
  if (type.is_array()) {
    type.depth = element.depth + 1;
    type.nested_members = element.nested_members;
  } else if (kind == TypeClass::matrix ? element.kind != TypeClass::vector : !is_leaf) {
    malformed("it cannot be made of type ", element.id);
  }
}

void describe_vector(ReflectedType &type, const ReflectedType &component, ReflectedValue length) {
  set_element(type, TypeClass::vector, component);
  type.scalar = component.scalar;
  type.length = length;
  type.size = product(length.value, component.size);
  type.vertex_format = vertex_format_of(type.scalar, length.value.value_or(0));
}

// A pointer may have an array stride too.
void apply_array_stride(ReflectedType &type, const ConstantTable &constants) {
  for (const ReflectedDecoration &decoration : type.decorations) {
    if (decoration.decoration == spv::DecorationArrayStride ||
        decoration.decoration == spv::DecorationArrayStrideIdEXT)
      type.array_stride = number_in(decoration, constants);
  }
  if (type.is_array())
    type.size = product(type.kind == TypeClass::array ? type.length.value : 0, type.array_stride);
}

// A structure ends where its member of the highest offset does. HLSL's layout may put that member
// into the padding at the end of an array or a matrix, so an earlier one can seem to end later.
std::optional<uint64_t> struct_size(std::span<const ReflectedItem> members) {
  std::pair<uint64_t, uint64_t> last = {0, 0};
  for (const ReflectedItem &member : members) {
    if (!member.offset || !member.size || *member.size > UINT64_MAX - *member.offset)
      return std::nullopt;
    last = std::max(last, {*member.offset, *member.size});
  }
  return last.first + last.second;
}

void describe_struct(ModuleScan &scan, const ConstantTable &constants, RawInstruction inst,
                     ReflectedType &type) {
  Vec<ReflectedItem> &members = scan.result().members;
  const uint32_t first = members.size();
  for (uint32_t skipped = 2;; skipped = 1) {
    for (const uint32_t id : inst.from(skipped))
      members.push_back(
          describe_item(scan, constants, scan.type(id, inst), type.id, members.size() - first));
    if (scan.opcode_after(inst) != spv::OpTypeStructContinuedINTEL)
      break;
    inst = scan.instruction_at(inst.at + inst.size());
  }
  type.kind = TypeClass::struct_;
  type.members = members.from(first);
  type.size = struct_size(type.members);
  type.depth = 1;
  if (!type.members.empty()) {
    type.first_offset = UINT32_MAX;
    type.member_qualifiers = every<Qualifier>;
  }
  uint64_t nested = 0;
  for (const ReflectedItem &member : type.members) {
    type.first_offset = std::min(type.first_offset, member.offset.value_or(0));
    type.member_qualifiers = type.member_qualifiers & member.qualifiers;
    type.depth = std::max(type.depth, member.type->depth + 1);
    nested += uint64_t{1} + member.type->nested_members;
  }
  type.nested_members = static_cast<uint32_t>(std::min<uint64_t>(nested, UINT32_MAX));
}

} // namespace

std::optional<uint64_t> product(std::optional<uint64_t> a, std::optional<uint64_t> b) {
  uint64_t result = 0;
  return a && b && !__builtin_mul_overflow(*a, *b, &result) ? std::optional(result) : std::nullopt;
}

ReflectedItem describe_item(ModuleScan &scan, const ConstantTable &constants,
                            const ReflectedType &type, uint32_t id, uint32_t member) {
  const std::span<ReflectedDecoration> all = scan.decorations(id, member);
  ReflectedItem item{
      .name = scan.name(id, member), .type = &type, .size = type.size, .decorations = all};
  for (ReflectedDecoration &it : all) {
    it.has_field = true;
    // clang-format off
    switch (it.decoration) {
    case spv::DecorationOffset:
    case spv::DecorationOffsetIdEXT:    item.offset = number_in(it, constants); break;
    case spv::DecorationMatrixStride:   item.matrix_stride = operand_of(it); break;
    case spv::DecorationLocation:       item.location = operand_of(it); break;
    case spv::DecorationComponent:      item.component = operand_of(it); break;
    case spv::DecorationBuiltIn:        item.builtin = operand_of(it); break;
    case spv::DecorationUserSemantic:   item.semantic = it.text; break;
    case spv::DecorationUserTypeGOOGLE: item.user_type = it.text; break;
    case spv::DecorationColMajor:       break; // which is the absence of `row_major`
    // clang-format on
    default:
      if (const std::optional<Qualifier> qualifier = to_ir(qualifiers, it.decoration))
        item.qualifiers |= *qualifier;
      else
        it.has_field = false;
    }
  }
  if (type.kind == TypeClass::matrix) {
    const ReflectedType &strided = item.qualifiers.has(Qualifier::row_major) ? *type.element : type;
    item.size = product(strided.length.value, item.matrix_stride);
  }
  return item;
}

void describe_type(ModuleScan &scan, const ConstantTable &constants, const RawInstruction &inst) {
  ReflectedType &type = scan.result().types[scan.definition(inst[1]).index];
  type.name = scan.name(type.id);
  type.decorations = scan.decorations(type.id);
  const auto operand = [&]() -> const ReflectedType & { return scan.type(inst[2], inst); };
  switch (inst.opcode()) {
  case spv::OpTypeBool:
  case spv::OpTypeInt:
  case spv::OpTypeFloat:
    type.scalar = scalar_declared_by(inst);
    type.kind = type.scalar ? TypeClass::scalar : TypeClass::other;
    type.vertex_format = vertex_format_of(type.scalar, 1);
    if (type.scalar && !type.scalar.is_bool())
      type.size = type.scalar.width() / 8;
    break;
  case spv::OpTypeVector:
    describe_vector(type, operand(), {inst[3]});
    break;
  case spv::OpTypeVectorIdEXT:
    describe_vector(type, operand(), constants.value(inst[3]));
    break;
  case spv::OpTypeMatrix:
    set_element(type, TypeClass::matrix, operand());
    type.scalar = operand().scalar;
    type.length = {inst[3]};
    break;
  case spv::OpTypeArray:
    set_element(type, TypeClass::array, operand());
    type.length = constants.value(inst[3]);
    break;
  case spv::OpTypeRuntimeArray:
  case spv::OpTypeNodePayloadArrayAMDX:
    set_element(type, TypeClass::runtime_array, operand());
    break;
  case spv::OpTypeStruct:
    describe_struct(scan, constants, inst, type);
    break;
  case spv::OpTypePointer:
    type.element = &scan.type(inst[3], inst);
    break;
  case spv::OpTypeImage:
    set_element(type, TypeClass::image, operand());
    type.image = {inst[3], inst[4], inst[5] != 0, inst[6] != 0, inst[7], inst[8]};
    break;
  case spv::OpTypeSampledImage:
    if (operand().kind != TypeClass::image)
      malformed("its operand must be an image type");
    set_element(type, TypeClass::sampled_image, *operand().element);
    type.image = operand().image;
    break;
  case spv::OpTypeSampler:
    type.kind = TypeClass::sampler;
    break;
  case spv::OpTypeAccelerationStructureKHR:
    type.kind = TypeClass::acceleration_structure;
    break;
  case spv::OpTypeTensorARM:
  case spv::OpTypeCooperativeMatrixKHR:
  case spv::OpTypeCooperativeMatrixNV:
    set_element(type, TypeClass::other, operand());
    break;
  default:
    break;
  }
  apply_array_stride(type, constants);
  if (type.depth > scan.context().limits.type_depth)
    over_limit(scan.context().limits.type_depth, "nested types", "type_depth");
}

} // namespace weft::spirv::reflection
