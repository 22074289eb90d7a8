// Access chains, casts and comparisons of pointers.
//
// A chain of members and elements becomes one OpAccessChain, at the deref that is finally used.
#include "spirv/write/pointers.h"

#include "support/fail.h"

#include <weft/numbers.h>
#include <weft/pointers.h>
#include <weft/resources.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

// The capabilities for indexing an array of descriptors at run time, and without uniformity.
struct Indexing {
  spv::Capability dynamic;
  spv::Capability non_uniform;
};

std::optional<Indexing> indexing_of(const Shader &shader, Type element, Storage storage) {
  using namespace spv;
  if (element.is(Kind::struct_) && shader.info(element).block) {
    if (storage == Storage::uniform)
      return {{CapabilityUniformBufferArrayDynamicIndexing,
               CapabilityUniformBufferArrayNonUniformIndexing}};
    if (storage == Storage::storage)
      return {{CapabilityStorageBufferArrayDynamicIndexing,
               CapabilityStorageBufferArrayNonUniformIndexing}};
  }
  if (element.is(Kind::tensor))
    return {{CapabilityStorageTensorArrayDynamicIndexingARM,
             CapabilityStorageTensorArrayNonUniformIndexingARM}};
  if (!element.is_image() && !element.is(Kind::sampler))
    return std::nullopt;
  const ImageType image = element.is_image() ? element.image() : ImageType{};
  if (image.dim == weft::Dim::subpass)
    return {{CapabilityInputAttachmentArrayDynamicIndexing,
             CapabilityInputAttachmentArrayNonUniformIndexing}};
  if (image.dim == weft::Dim::buffer && image.storage)
    return {{CapabilityStorageTexelBufferArrayDynamicIndexing,
             CapabilityStorageTexelBufferArrayNonUniformIndexing}};
  if (image.dim == weft::Dim::buffer)
    return {{CapabilityUniformTexelBufferArrayDynamicIndexing,
             CapabilityUniformTexelBufferArrayNonUniformIndexing}};
  if (image.storage)
    return {{CapabilityStorageImageArrayDynamicIndexing,
             CapabilityStorageImageArrayNonUniformIndexing}};
  return {
      {CapabilitySampledImageArrayDynamicIndexing, CapabilitySampledImageArrayNonUniformIndexing}};
}

} // namespace

Pointers::Pointers(const Shader &shader, Requirements &requirements, Decorator &decorator,
                   Types &types, Code &code, Values &values)
    : shader_(shader), requirements_(requirements), decorator_(decorator), types_(types),
      code_(code), values_(values), info_(shader) {
  for (const Variable &variable : shader.variables()) {
    const Type type = shader.type(variable.value);
    info_[variable.value].untyped =
        (!shader.pointee(type) && type.storage() == Storage::descriptor) || is_heap(variable);
    if (type.storage() == Storage::storage)
      buffer_count_ += shader.pointee(type).is(Kind::array) ? 2 : 1;
  }
  for (const Value v : shader.walk()) {
    // These ops write the access chain that leads to their operand themselves.
    const Op op = shader.op(v);
    const bool writes_chain = selects_part(op) || op == Op::deref_step || op == Op::array_length;
    for (const Value operand : shader.operands(v)) {
      if (shader.type(operand).is_pointer() &&
          (!writes_chain || shader.op(operand) == Op::variable))
        info_[operand].used = true;
    }
  }
}

bool Pointers::is_untyped(Value pointer) const {
  return info_[pointer].untyped || types_.is_untyped(shader_.type(pointer).storage());
}

// Whether the pointer comes from a select, a param, a call or a local, and not from a variable.
bool Pointers::is_variable_pointer(Value pointer) const {
  return shader_.is(pointer, Trait::deref) ? info_[pointer].variable_pointer
                                           : shader_.op(pointer) != Op::variable;
}

Id Pointers::pointer_type(Value pointer, uint32_t stride) {
  return types_.pointer(shader_.type(pointer), is_untyped(pointer), stride);
}

// The contents of a heap keep their layout, unlike other descriptors.
Id Pointers::pointee_type(Value pointer) {
  const Type type = shader_.type(pointer);
  return types_.type(shader_.pointee(type),
                     is_untyped(pointer) ? Layout::kept : types_.layout_in(type.storage()));
}

Value Pointers::buffer_of(Value pointer) const {
  return info_[pointer].buffer ? info_[pointer].buffer : pointer;
}

void Pointers::record_source(Value receiver, Value source) {
  if (shader_.type(source).storage() != Storage::storage || shader_.is_constant(source) ||
      shader_.op(source) == Op::undef)
    return;
  const Value buffer = buffer_of(source);
  if (!info_[receiver].buffer)
    info_[receiver].buffer = buffer;
  else if (info_[receiver].buffer != buffer && buffer_count_ > 1)
    requirements_.require(spv::CapabilityVariablePointers);
}

void Pointers::record_load(Value load) {
  const Value variable = find_variable(shader_, shader_.operand(load, 0));
  info_[load].buffer = info_[variable].buffer;
}

void Pointers::require_indexing(Value element) {
  const Type pointer = shader_.type(element);
  const std::optional<Indexing> indexing =
      indexing_of(shader_, shader_.pointee(pointer), pointer.storage());
  const bool in_heap = pointer.storage() == Storage::descriptor && is_untyped(element);
  if (!indexing || in_heap || shader_.is_constant(shader_.operand(element, 1)))
    return;
  requirements_.require(info_[element].non_uniform ? indexing->non_uniform : indexing->dynamic);
}

// Folding can make an index a negative constant, which spirv-val refuses even where it is never
// reached. An index counts as signed whatever its type, so the same bits as unsigned will do.
Id Pointers::index_id(Value index) {
  const uint64_t bits = shader_.constant_bits(index).value_or(0);
  return sign_extend(bits, shader_.type(index).width()) < 0 ? values_.as_unsigned(index)
                                                            : values_.id(index);
}

// Writes one instruction for all the members and elements that lead to `pointer`. A stride becomes
// the ArrayStride of the result's type, which OpPtrAccessChain and OpPtrDiff need.
Id Pointers::access_chain(Value pointer, uint32_t stride) {
  Vec<Id> list(shader_.context());
  Value base = pointer;
  for (; selects_part(shader_.op(base)); base = shader_.operand(base, 0)) {
    list.push_back(shader_.op(base) == Op::deref_member
                       ? types_.scalar(types::i32, shader_.get(base, attr::index))
                       : index_id(shader_.operand(base, 1)));
  }
  if (list.empty() && stride == 0)
    return values_.id(base);
  list.push_back(values_.id(base));
  const bool untyped = is_untyped(pointer);
  if (untyped)
    list.push_back(pointee_type(base));
  std::reverse(list.begin(), list.end());
  return code_.mark_non_uniform(
      code_.emit(untyped ? spv::OpUntypedAccessChainKHR : spv::OpAccessChain,
                 pointer_type(pointer, stride), list),
      info_[pointer].non_uniform);
}

// Vulkan wants NonUniform on the pointer operand itself. A pointer that comes from a select, a phi
// or a parameter lacks it, so the access uses a decorated copy.
Id Pointers::accessed_pointer(Value access, Value pointer, Id written) {
  if (!shader_.get(access, attr::non_uniform) || info_[pointer].non_uniform ||
      shader_.type(pointer).storage() != Storage::storage || !is_variable_pointer(pointer))
    return written;
  requirements_.require(spv::CapabilityStorageBufferArrayNonUniformIndexing);
  return code_.mark_non_uniform(code_.emit(spv::OpCopyObject, pointer_type(pointer), {written}),
                                true);
}

Id Pointers::accessed_pointer(Value access) {
  const Value pointer = shader_.operand(access, 0);
  return accessed_pointer(access, pointer, values_.id(pointer));
}

void Pointers::inherit_info(Value deref) {
  const Op op = shader_.op(deref);
  const Value parent = shader_.operand(deref, 0);
  const Info inherited = info_[parent];
  const bool indexes = op == Op::deref_element || op == Op::deref_step || op == Op::deref_buffer;
  Info &info = info_[deref];
  info.non_uniform = inherited.non_uniform || (indexes && shader_.get(deref, attr::non_uniform));
  info.variable_pointer = is_variable_pointer(parent);
  info.untyped = inherited.untyped && op != Op::deref_buffer;
  const Type pointee = shader_.pointee(shader_.type(deref));
  const bool selects_buffer =
      op == Op::deref_element && pointee.is(Kind::struct_) && shader_.info(pointee).block;
  if (!selects_buffer)
    info.buffer = buffer_of(parent);
}

// Returns 0 for a deref that needs no instruction of its own.
Id Pointers::write_deref(Value v) {
  inherit_info(v);
  if (const Type pointee = shader_.pointee(shader_.type(v)); pointee.is_pointer())
    types_.require_selectable(pointee);
  switch (shader_.op(v)) {
  case Op::deref_element:
    require_indexing(v);
    break;
  case Op::deref_member: {
    const Type structure = shader_.pointee(shader_.type(shader_.operand(v, 0)));
    decorator_.require_used_builtin(
        shader_.members(structure)[shader_.get(v, attr::index)].decorations);
    break;
  }
  case Op::deref_step:
    return write_step(v);
  case Op::deref_raw:
    return write_raw_chain(v);
  case Op::deref_buffer:
    return write_buffer_pointer(v);
  case Op::deref_cast:
    return write_cast(v);
  default: // deref_image; its user takes the image from the combined descriptor
    return 0;
  }
  return is_used(v) ? values_.decorate(v, access_chain(v)) : 0;
}

Id Pointers::write_step(Value v) {
  const Storage storage = shader_.type(v).storage();
  const bool untyped = is_untyped(v);
  if (storage != Storage::physical &&
      (!untyped || storage == Storage::storage || storage == Storage::workgroup))
    types_.require_variable_pointers(shader_.type(v));
  const bool has_layout = untyped || types_.layout_in(storage) != Layout::stripped;
  const Id base =
      access_chain(shader_.operand(v, 0), has_layout ? shader_.get(v, attr::stride) : 0);
  const Id steps = values_.id(shader_.operand(v, 1));
  const Id result = untyped ? code_.emit(spv::OpUntypedPtrAccessChainKHR, pointer_type(v),
                                         {pointee_type(v), base, steps})
                            : code_.emit(spv::OpPtrAccessChain, pointer_type(v), {base, steps});
  return code_.mark_non_uniform(result, is_non_uniform(v));
}

Id Pointers::write_raw_chain(Value v) {
  const Operands operands = shader_.operands(v);
  const Id list[] = {values_.id(operands[0]), types_.u32(shader_.get(v, attr::stride)),
                     values_.as_unsigned(operands[1]), values_.as_unsigned(operands[2]),
                     word(shader_.get(v, attr::bounds))};
  return code_.mark_non_uniform(code_.emit(spv::OpRawAccessChainNV, pointer_type(v), list),
                                is_non_uniform(v));
}

Id Pointers::write_buffer_pointer(Value v) {
  const Id result =
      code_.emit(spv::OpBufferPointerEXT, pointer_type(v), {values_.id(shader_.operand(v, 0))});
  code_.mark_non_uniform(result, is_non_uniform(v));
  Decorations decorations;
  decorations.qualifiers =
      Set<Qualifier>(shader_.get(v, attr::access).bits) &
      Set<Qualifier>(Qualifier::coherent, Qualifier::volatile_, Qualifier::restrict_,
                     Qualifier::readonly, Qualifier::writeonly);
  decorator_.decorate(result, std::nullopt, decorations);
  return result;
}

Id Pointers::write_cast(Value v) {
  const Value parent = shader_.operand(v, 0);
  if (shader_.type(v).storage() == Storage::physical)
    return code_.bitcast(values_.id(parent), shader_.type(parent), shader_.type(v));
  if (!is_untyped(v))
    unsupported("SPIR-V can cast pointers only into buffers, workgroup memory and heaps");
  return values_.id(parent);
}

void Pointers::write_address(Value v) {
  const Value pointer = shader_.operand(v, 0);
  types_.require_arithmetic(shader_.pointee(shader_.type(pointer))); // as Code::bitcast() does
  values_.define(v, spv::OpBitcast, {values_.id(pointer)});
}

void Pointers::write_array_length(Value v) {
  Value array = shader_.operand(v, 0);
  while (shader_.op(array) == Op::deref_cast &&
         shader_.type(shader_.operand(array, 0)).is_pointer())
    array = shader_.operand(array, 0);
  if (shader_.op(array) != Op::deref_member)
    unsupported("SPIR-V gives the length only of the array that ends a buffer");
  const Value block = shader_.operand(array, 0);
  const uint32_t member = shader_.get(array, attr::index);
  const Id base =
      accessed_pointer(v, block, values_.has_id(block) ? values_.id(block) : access_chain(block));
  const Type type = shader_.type(v).with_kind(Kind::uint);
  const Id length = is_untyped(block) ? code_.emit(spv::OpUntypedArrayLengthKHR, type,
                                                   {pointee_type(block), base, member})
                                      : code_.emit(spv::OpArrayLength, type, {base, member});
  values_.bind(v, code_.bitcast(values_.decorate(v, length), type, shader_.type(v)));
}

void Pointers::write_comparison(Value v) {
  const Value a = shader_.operand(v, 0);
  const Value b = shader_.operand(v, 1);
  const Type pointer = shader_.type(a);
  const bool subtracts = shader_.op(v) == Op::pointer_difference;
  const uint32_t stride = subtracts ? shader_.get(v, attr::stride) : 0;
  if (pointer.storage() != Storage::physical) {
    types_.require_variable_pointers(pointer);
    if (stride == 0 || types_.layout_in(pointer.storage()) == Layout::stripped)
      return values_.define(v, subtracts ? spv::OpPtrDiff : spv::OpPtrEqual,
                            {values_.id(a), values_.id(b)});
    return values_.define(v, spv::OpPtrDiff, {access_chain(a, stride), access_chain(b, stride)});
  }
  // Vulkan compares physical pointers only as numbers.
  const Type number = subtracts ? types::i64 : types::address;
  const Id numbers[] = {code_.bitcast(values_.id(a), pointer, number),
                        code_.bitcast(values_.id(b), pointer, number)};
  if (!subtracts)
    return values_.define(v, spv::OpAll,
                          {code_.emit(spv::OpIEqual, types::boolean.vector(2), numbers)});
  const Id bytes = code_.emit(spv::OpISub, number, numbers);
  const Id steps =
      code_.emit(spv::OpSDiv, number, {bytes, types_.scalar(number, std::max(stride, 1U))});
  values_.bind(v, code_.change_width(steps, number, shader_.type(v), true));
}

bool Pointers::write(Value v) {
  const Op op = shader_.op(v);
  if (shader_.is(v, Trait::deref))
    values_.bind(v, write_deref(v));
  else if (op == Op::address_of)
    write_address(v);
  else if (op == Op::array_length)
    write_array_length(v);
  else if (op == Op::pointer_equal || op == Op::pointer_difference)
    write_comparison(v);
  else
    return false;
  return true;
}

} // namespace weft::spirv::write
