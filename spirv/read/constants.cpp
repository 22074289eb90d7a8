// Reads constants, and freezes specialization constants and their operations.
#include "spirv/read/reader.h"

#include <weft/fold.h>
#include <weft/op_properties.h>

#include <algorithm>
#include <tuple>

namespace weft::spirv {

namespace {

bool replicates(uint32_t opcode) {
  return opcode == spv::OpConstantCompositeReplicateEXT ||
         opcode == spv::OpSpecConstantCompositeReplicateEXT;
}

} // namespace

void Reader::define_constant(Value v) {
  define(IdKind::value, v.id);
  if (result_->notes != 0 &&
      find_decoration(*result_, spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize)
    workgroup_size_ = v;
}

const Specialization *Reader::find_specialization(Type type) {
  const std::optional<uint32_t> id = find_decoration(*result_, spv::DecorationSpecId);
  if (!id)
    return nullptr;
  if (listing_ != nullptr)
    listing_->push_back({*id, type});
  for (const Specialization &given : options_.specializations) {
    if (given.id == *id)
      return &given;
  }
  ++frozen_defaults_;
  return nullptr;
}

uint64_t Reader::specialized(Type type, uint64_t bits) {
  const Specialization *const given = find_specialization(type);
  return given == nullptr ? bits : type.is_bool() ? uint64_t{given->bits != 0} : given->bits;
}

// Optimizers leave unused ones behind, also of types that no value can have.
void Reader::read_undef() {
  const bool is_texel_pointer = ids_[result_type_id_].kind == IdKind::ignored;
  if (is_texel_pointer || !(shader_.is_value_type(result_type()) || is_descriptor(result_type())))
    define(IdKind::ignored);
  else
    define_declared(shader_.undef(value_type(result_type())));
}

void Reader::read_null() { define_declared(shader_.zero(value_type(result_type()))); }

void Reader::read_boolean() {
  if (result_type() != types::boolean)
    refuse_type("the constant", result_type(), types::boolean);
  uint64_t truth = opcode_ == spv::OpConstantTrue || opcode_ == spv::OpSpecConstantTrue ? 1 : 0;
  if (opcode_ >= spv::OpSpecConstantTrue)
    truth = specialized(types::boolean, truth);
  define_constant(shader_.constant(types::boolean, truth));
}

void Reader::read_number() {
  const Type type = result_type();
  if (!(type.is_integer() || type.is_float()) || !type.is_scalar())
    malformed("its type must be a number");
  uint64_t bits = type.width() == 64 ? word(0) | uint64_t{word(1)} << 32 : word(0);
  if (opcode_ == spv::OpSpecConstant)
    bits = specialized(type, bits);
  define_constant(shader_.constant(type, bits));
}

void Reader::read_composite() {
  const Type type = result_type();
  uint32_t depth = type.is(Kind::cooperative_matrix) ? 1 : 0;
  for (const uint32_t id : words_from(0)) {
    const Id &part = ids_[id];
    if (part.kind == IdKind::deferred)
      depth = std::max(depth, part.data + 1);
    if (part.kind != IdKind::deferred &&
        (part.kind != IdKind::value || !is_constant_or_undef(shader_.op({part.data}))))
      refuse_id(id, "a constant");
  }
  if (depth != 0)
    return define_deferred(depth);
  std::span<Value> parts = gather(0);
  if (type.is_scalar() && parts.size() == 1)
    return define_declared(parts[0]);
  if (replicates(opcode_)) {
    const uint32_t count = shader_.child_count(type);
    if (count > UINT16_MAX && parts[0] == shader_.zero(shader_.child_type(type, 0)))
      return read_null();
    if (count > UINT16_MAX)
      fail(ErrorKind::limit, {"more than ", UINT16_MAX, " parts in one constant"});
    gathered_.resize(count, parts[0]);
    parts = gathered_;
  }
  // Producers mix signed and unsigned components in a workgroup size.
  for (Value &part : parts) {
    if (type.is_integer() && shader_.op(part) == Op::constant && shader_.type(part).is_integer() &&
        shader_.type(part).width() == type.width())
      part = shader_.constant(type.component(), shader_.attrs(part).bits);
  }
  const Value v = shader_.composite(type, parts);
  check_types(shader_, v);
  define_constant(v);
}

// `depth` counts the deferred constants inside one another, and bounds make_deferred()'s recursion.
void Reader::define_deferred(uint32_t depth) {
  constexpr uint32_t deepest = 16;
  if (depth > deepest)
    fail(ErrorKind::limit,
         {"more than ", deepest, " constants in a row depend on a cooperative matrix"});
  define(IdKind::deferred, depth);
}

Value Reader::make_deferred(uint32_t id) {
  if (function_ == nullptr)
    unsupported(
        "a constant that depends on a cooperative matrix is supported only inside a function");
  const Id &entry = ids_[id];
  if (opcode_at(entry.at) == spv::OpSpecConstantOp)
    return make_deferred_op(entry);
  const Type whole = type(word_of(entry, 1));
  Vec<Value> parts(context_);
  for (uint32_t i = 3; i < word_of(entry, 0) >> 16; ++i)
    parts.push_back(value(word_of(entry, i)));
  if (replicates(opcode_at(entry.at)) && whole.is_aggregate() &&
      shader_.child_count(whole) <= UINT16_MAX)
    parts.resize(shader_.child_count(whole), parts[0]);
  return construct(whole, parts);
}

void Reader::read_data() {
  const Type type = result_type();
  const Type element = type.is(Kind::array) ? shader_.info(type).element : types::none;
  if (!element.is_integer() || !element.is_scalar() || shader_.child_count(type) == 0)
    malformed("its type must be an array of integers");
  const uint32_t count = shader_.child_count(type);
  if (count > UINT16_MAX)
    fail(ErrorKind::limit, {"more than ", UINT16_MAX, " parts in one constant"});
  std::span bytes(reinterpret_cast<const uint8_t *>(operands_), size_t{operand_count_} * 4);
  if (opcode_ == spv::OpSpecConstantDataKHR) {
    if (const Specialization *const given = find_specialization(types::none))
      bytes = given->data;
  }
  const size_t size = element.width() / 8;
  if (bytes.size() < count * size)
    malformed("the data is shorter than the array");
  gathered_.clear();
  for (size_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    gathered_.push_back(shader_.constant(element, bits));
  }
  define_constant(shader_.composite(type, gathered_));
}

void Reader::read_size_of() {
  const Type descriptor = type(word(0));
  if (!descriptor.is_opaque() || !result_type().is_integer() || !result_type().is_scalar())
    malformed("it gives the size of a descriptor type, as an integer");
  const DescriptorSizes sizes = options_.descriptor_sizes.value_or(DescriptorSizes{});
  frozen_defaults_ += options_.descriptor_sizes ? 0 : 1;
  define_constant(shader_.constant(result_type(), descriptor.is(Kind::sampler) ? sizes.sampler
                                                  : descriptor.is_image()      ? sizes.image
                                                                               : sizes.buffer));
}

// Makes the instruction that an OpSpecConstantOp names the current one.
const OpcodeInfo &Reader::decode_constant_op() {
  opcode_ = word(0);
  ++operands_;
  --operand_count_;
  const OpcodeInfo &info = opcode_info(opcode_);
  op_ = info.op;
  const bool computes = op_info(op_).traits.has(Trait::alu) || opcode_ == spv::OpVectorShuffle ||
                        opcode_ == spv::OpCompositeExtract || opcode_ == spv::OpCompositeInsert ||
                        opcode_ == spv::OpBitcast || opcode_ == spv::OpCooperativeMatrixLengthKHR;
  if (!computes)
    unsupported(enumerant_name(Group::opcode, opcode_),
                " is not supported as a constant operation");
  if (operand_count_ + 3 < info.least_words)
    malformed("it has too few operands");
  return info;
}

// Only the back end knows how a cooperative matrix is spread over the lanes, so what depends on one
// is read again at each use, in the middle of the instruction that uses it.
Value Reader::make_deferred_op(const Id &entry) {
  const auto user =
      std::tuple(at_, opcode_, operands_, operand_count_, result_type_id_, result_, op_);
  Vec<Value> user_operands = std::exchange(gathered_, Vec<Value>(context_));
  Id made = {};
  decode(entry.at);
  result_ = &made;
  dispatch(decode_constant_op());
  std::tie(at_, opcode_, operands_, operand_count_, result_type_id_, result_, op_) = user;
  gathered_ = std::move(user_operands);
  return {made.data};
}

// The operation is read as the instruction that it names, and what that made is folded away.
void Reader::read_constant_op() {
  const OpcodeInfo &info = decode_constant_op();
  uint32_t depth = opcode_ == spv::OpCooperativeMatrixLengthKHR ? 1 : 0;
  const uint32_t id_count = opcode_ == spv::OpCompositeExtract ? 1
                            : op_ == Op::none                  ? 2
                                                               : operand_count_;
  for (const uint32_t id : words_from(0).first(std::min(id_count, operand_count_))) {
    if (ids_[id].kind == IdKind::deferred)
      depth = std::max(depth, ids_[id].data + 1);
    else if (ids_[id].kind != IdKind::value && ids_[id].kind != IdKind::type)
      refuse_id(id, "a constant");
  }
  if (depth != 0)
    return define_deferred(depth);
  dispatch(info);
  for (const Value v : shader_.walk()) {
    const Value folded = fold_constants(shader_, v, WhenUndefined::any_value);
    if (!folded)
      malformed("its operands must be constants");
    shader_.replace(v, folded);
  }
  const Value v = shader_.resolve({result_->data});
  if (result_->kind != IdKind::value || !is_constant_or_undef(shader_.op(v)))
    malformed("its operands must be constants");
  result_->kind = IdKind::undefined;
  define_constant(v);
}

} // namespace weft::spirv
