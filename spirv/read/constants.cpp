// The handlers for constants and specialization constants.
#include "spirv/read/constants.h"

#include "spirv/grammar.h"

#include <weft/fold.h>
#include <weft/op_properties.h>

#include <algorithm>

namespace weft::spirv {

namespace {

bool gives_matrix_length(uint32_t opcode) {
  return opcode == spv::OpCooperativeMatrixLengthKHR || opcode == spv::OpCooperativeMatrixLengthNV;
}

bool replicates(uint32_t opcode) {
  return opcode == spv::OpConstantCompositeReplicateEXT ||
         opcode == spv::OpSpecConstantCompositeReplicateEXT;
}

} // namespace

// A constant tensor is an array with its contents.
Type ConstantReader::constant_type() {
  const Type type = values_.result_type();
  return type.is(Kind::tensor) ? shader_.info(type).element : type;
}

void ConstantReader::define_constant(Value v) {
  inst_.define(IdKind::value, v.id);
  if (inst_.result->decorations != 0 &&
      decorations_.find(*inst_.result, spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize)
    workgroup_size_ = v;
}

const Specialization *ConstantReader::find_specialization(Type type) {
  const std::optional<uint32_t> id = decorations_.find(*inst_.result, spv::DecorationSpecId);
  if (!id)
    return nullptr;
  if (list_ != nullptr)
    list_->push_back({*id, type});
  for (const Specialization &given : options_.specializations) {
    if (given.id == *id)
      return &given;
  }
  ++frozen_defaults_;
  return nullptr;
}

uint64_t ConstantReader::specialized(Type type, uint64_t bits) {
  const Specialization *const given = find_specialization(type);
  return given == nullptr ? bits : type.is_bool() ? uint64_t{given->bits != 0} : given->bits;
}

// Optimizers leave unused OpUndefs behind, even of types that no value can have.
void ConstantReader::read_undef() {
  const bool is_texel_pointer = ids_[inst_.result_type_id].kind == IdKind::ignored;
  if (is_texel_pointer || !(shader_.is_value_type(values_.result_type()) ||
                            is_descriptor(shader_, values_.result_type())))
    inst_.define(IdKind::ignored);
  else
    values_.define_declared(shader_.undef(value_type(shader_, values_.result_type())));
}

void ConstantReader::read_null() {
  if (values_.result_type().is(Kind::tensor))
    return define_constant(shader_.zero(constant_type()));
  values_.define_declared(shader_.zero(value_type(shader_, values_.result_type())));
}

void ConstantReader::read_boolean() {
  if (values_.result_type() != types::boolean)
    refuse_type(shader_, "the constant", values_.result_type(), types::boolean);
  uint64_t truth =
      inst_.opcode == spv::OpConstantTrue || inst_.opcode == spv::OpSpecConstantTrue ? 1 : 0;
  if (inst_.opcode >= spv::OpSpecConstantTrue)
    truth = specialized(types::boolean, truth);
  define_constant(shader_.constant(types::boolean, truth));
}

void ConstantReader::read_number() {
  const Type type = values_.result_type();
  if (!(type.is_integer() || type.is_float()) || !type.is_scalar())
    malformed("its type must be a number");
  uint64_t bits =
      type.width() == 64 ? inst_.word(0) | uint64_t{inst_.word(1)} << 32 : inst_.word(0);
  if (inst_.opcode == spv::OpSpecConstant)
    bits = specialized(type, bits);
  define_constant(shader_.constant(type, bits));
}

void ConstantReader::read_composite() {
  const Type type = constant_type();
  uint32_t depth = type.is(Kind::cooperative_matrix) ? 1 : 0;
  for (const uint32_t id : inst_.words_from(0)) {
    const Id &part = ids_[id];
    if (part.kind == IdKind::deferred_constant)
      depth = std::max(depth, part.data + 1);
    if (part.kind != IdKind::deferred_constant &&
        (part.kind != IdKind::value || !is_constant_or_undef(shader_.op({part.data}))))
      ids_.refuse(id, "a constant");
  }
  if (depth != 0)
    return define_deferred(depth);
  Vec<Value> &parts = values_.gather(inst_.words_from(0));
  if (type.is_scalar() && parts.size() == 1)
    return values_.define_declared(parts[0]);
  if (replicates(inst_.opcode)) {
    const uint32_t count = shader_.child_count(type);
    if (count > UINT16_MAX && parts[0] == shader_.zero(shader_.child_type(type, 0)))
      return read_null();
    if (count > UINT16_MAX)
      fail(ErrorKind::limit, {"more than ", UINT16_MAX, " parts in one constant"});
    parts.resize(count, parts[0]);
  }
  // Producers mix signed and unsigned components in a workgroup size.
  for (Value &part : parts) {
    if (type.is_integer() && shader_.op(part) == Op::constant && shader_.type(part).is_integer() &&
        shader_.type(part).width() == type.width())
      part = shader_.constant(type.component(), shader_.attrs(part).bits);
  }
  define_constant(emitter_.check(shader_.composite(type, parts)));
}

// `depth` counts nested deferred constants, and bounds the recursion that emits them.
void ConstantReader::define_deferred(uint32_t depth) {
  constexpr uint32_t deepest = 16;
  if (depth > deepest)
    fail(ErrorKind::limit,
         {"more than ", deepest, " constants in a row depend on a cooperative matrix"});
  inst_.define(IdKind::deferred_constant, depth);
}

Value ConstantReader::emit_deferred_composite(const Id &constant) {
  const Type whole = ids_.type(ids_.word_of(constant, 1));
  Vec<Value> parts(shader_.context());
  for (const uint32_t id : ids_.definition(constant).subspan(3))
    parts.push_back(values_.value(id));
  if (replicates(ids_.defining_opcode(constant)) && whole.is_aggregate() &&
      shader_.child_count(whole) <= UINT16_MAX)
    parts.resize(shader_.child_count(whole), parts[0]);
  return composites_.construct(whole, parts);
}

void ConstantReader::read_data() {
  const Type type = values_.result_type();
  const Type element = type.is(Kind::array) ? shader_.info(type).element : types::none;
  if (!element.is_integer() || !element.is_scalar() || shader_.child_count(type) == 0)
    malformed("its type must be an array of integers");
  const uint32_t count = shader_.child_count(type);
  if (count > UINT16_MAX)
    fail(ErrorKind::limit, {"more than ", UINT16_MAX, " parts in one constant"});
  std::span bytes(reinterpret_cast<const uint8_t *>(inst_.operands),
                  size_t{inst_.operand_count} * 4);
  if (inst_.opcode == spv::OpSpecConstantDataKHR) {
    if (const Specialization *const given = find_specialization(types::none))
      bytes = given->data;
  }
  const size_t size = element.width() / 8;
  if (bytes.size() < count * size)
    malformed("the data is shorter than the array");
  Vec<Value> elements(shader_.context());
  for (size_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    elements.push_back(shader_.constant(element, bits));
  }
  define_constant(shader_.composite(type, elements));
}

void ConstantReader::read_size_of() {
  const Type descriptor = ids_.type(inst_.word(0));
  if (!descriptor.is_opaque() || !values_.result_type().is_integer() ||
      !values_.result_type().is_scalar())
    malformed("it gives the size of a descriptor type, as an integer");
  const DescriptorSizes sizes = options_.descriptor_sizes.value_or(DescriptorSizes{});
  frozen_defaults_ += options_.descriptor_sizes ? 0 : 1;
  const uint32_t size = descriptor.is(Kind::sampler) ? sizes.sampler
                        : descriptor.is_image()      ? sizes.image
                                                     : sizes.buffer;
  define_constant(shader_.constant(values_.result_type(), size));
}

void ConstantReader::read_string() {
  std::string_view text = string_in(inst_.words_from(0));
  if (inst_.opcode == spv::OpSpecConstantStringAMDX) {
    if (const Specialization *const given = find_specialization(types::none))
      text = {reinterpret_cast<const char *>(given->data.data()), given->data.size()};
  }
  inst_.define(IdKind::string_constant, shader_.string(text).id);
}

void ConstantReader::check_operation() const {
  const bool computes =
      traits_of(inst_.op()).has(Trait::alu) || inst_.opcode == spv::OpVectorShuffle ||
      inst_.opcode == spv::OpCompositeExtract || inst_.opcode == spv::OpCompositeInsert ||
      inst_.opcode == spv::OpBitcast || gives_matrix_length(inst_.opcode);
  if (!computes)
    unsupported(enumerant_name(Group::opcode, inst_.opcode),
                " is not supported as a constant operation");
  if (inst_.operand_count + 3 < inst_.info->min_words)
    malformed("it has too few operands");
}

bool ConstantReader::defer_operation() {
  uint32_t depth = gives_matrix_length(inst_.opcode) ? 1 : 0;
  const uint32_t id_count = inst_.opcode == spv::OpCompositeExtract ? 1
                            : inst_.op() == Op::none                ? 2
                                                                    : inst_.operand_count;
  for (const uint32_t id : inst_.words_from(0).first(std::min(id_count, inst_.operand_count))) {
    if (ids_[id].kind == IdKind::deferred_constant)
      depth = std::max(depth, ids_[id].data + 1);
    else if (ids_[id].kind != IdKind::value && ids_[id].kind != IdKind::type)
      ids_.refuse(id, "a constant");
  }
  if (depth != 0)
    define_deferred(depth);
  return depth != 0;
}

void ConstantReader::fold_operation() {
  for (const Value v : shader_.walk()) {
    const Value folded = fold_constants(shader_, v, WhenUndefined::any_value);
    if (!folded)
      malformed("its operands must be constants");
    shader_.replace(v, folded);
  }
  const Value v = shader_.resolve({inst_.result->data});
  if (inst_.result->kind != IdKind::value || !is_constant_or_undef(shader_.op(v)))
    malformed("its operands must be constants");
  inst_.result->kind = IdKind::undefined;
  define_constant(v);
}

} // namespace weft::spirv
