// Types with and without their layouts, and the capabilities of each.
#include "spirv/write/types.h"

#include "support/fail.h"

#include <weft/numbers.h>
#include <weft/pointers.h>

namespace weft::spirv::write {

namespace {

constexpr Set<Storage> buffers(Storage::uniform, Storage::storage, Storage::push_constant,
                               Storage::physical, Storage::shader_record);

constexpr Pair<spv::Capability, Holds> arithmetic[] = {
    {spv::CapabilityInt8, Holds::int8},
    {spv::CapabilityInt16, Holds::int16},
    {spv::CapabilityFloat16, Holds::float16},
};

// Where narrow types have a capability other than that of their arithmetic.
constexpr struct {
  Set<Storage> storages;
  Holds width;
  spv::Capability capability;
} narrow_storage[] = {
    {{Storage::storage, Storage::physical}, Holds::any8, spv::CapabilityStorageBuffer8BitAccess},
    {{Storage::storage, Storage::physical}, Holds::any16, spv::CapabilityStorageBuffer16BitAccess},
    {Storage::uniform, Holds::any8, spv::CapabilityUniformAndStorageBuffer8BitAccess},
    {Storage::uniform, Holds::any16, spv::CapabilityUniformAndStorageBuffer16BitAccess},
    {Storage::push_constant, Holds::any8, spv::CapabilityStoragePushConstant8},
    {Storage::push_constant, Holds::any16, spv::CapabilityStoragePushConstant16},
    {{Storage::input, Storage::output}, Holds::any16, spv::CapabilityStorageInputOutput16},
    {Storage::workgroup, Holds::any8, spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR},
    {Storage::workgroup, Holds::any16, spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR},
};

Set<Holds> held_by_number(Type type) {
  if (type.width() == 8)
    return type.is_integer() ? Set<Holds>(Holds::any8, Holds::int8) : Holds::any8;
  if (type.width() != 16)
    return {};
  if (type.is(Kind::bfloat))
    return Holds::any16;
  return {Holds::any16, type.is_integer() ? Holds::int16 : Holds::float16};
}

// Where Vulkan has untyped pointers, apart from the descriptor heaps.
constexpr Set<Storage> castable(Storage::uniform, Storage::storage, Storage::push_constant,
                                Storage::workgroup, Storage::shader_record);

// What the storage capabilities allow for an 8- or 16-bit type without its arithmetic.
bool only_moves(Op op) {
  return op == Op::load || op == Op::store || op == Op::f2f || op == Op::s2s || op == Op::u2u;
}

} // namespace

uint64_t literal_bits(Type type, uint64_t bits) {
  return type.is(Kind::sint) ? static_cast<uint64_t>(sign_extend(bits, type.width())) : bits;
}

Types::Types(const Shader &shader, Requirements &requirements, Module &module, Decorator &decorator,
             bool buffer_blocks)
    : shader_(shader), requirements_(requirements), module_(module), decorator_(decorator),
      rows_(shader.context()), tracked_payloads_(shader.context()), buffer_blocks_(buffer_blocks) {
  for (const TypeInfo &info : shader.type_table())
    rows_.push_back({held_by_row(info, rows_.size()), {}});
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    const Type pointee = shader.pointee(pointer);
    workgroup_blocks_ |= pointer.storage() == Storage::workgroup && pointee.is(Kind::struct_) &&
                         shader.info(pointee).block;
  }
  if (workgroup_blocks_)
    requirements.require(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR);
  scan_uses();
}

// Finds the narrow types that need arithmetic, and the storages whose pointers are untyped. SPIR-V
// cannot turn an untyped pointer into a typed one, so one cast makes its whole storage untyped.
void Types::scan_uses() {
  for (const Variable &variable : shader_.variables()) {
    const Type type = shader_.type(variable.value);
    if (!shader_.pointee(type))
      untyped_ |= castable & type.storage();
    if (variable.initializer) // the storage capabilities alone allow no narrow constant
      require_arithmetic(shader_.pointee(type));
  }
  for (const Value v : shader_.walk()) {
    const Op op = shader_.op(v);
    const Type type = shader_.type(v);
    if (op == Op::deref_cast || (type.is_pointer() && !shader_.pointee(type)))
      untyped_ |= castable & type.storage();
    const bool computes = !only_moves(op) && !shader_.is(v, Trait::structure);
    if (computes)
      require_arithmetic(type);
    for (const Value operand : shader_.operands(v)) {
      if (computes || (shader_.is(operand, Trait::global) && shader_.type(operand).is_aggregate()))
        require_arithmetic(shader_.type(operand));
    }
  }
}

// The elements and members of a type come before it in the table, so their rows are filled in.
Set<Holds> Types::held_by_row(const TypeInfo &info, uint32_t row) const {
  if (info.kind == Kind::array)
    return holds(info.element) | (info.stride != 0 ? Holds::layout : Holds::missing_layout);
  if (info.kind != Kind::struct_)
    return holds(info.element);
  Set<Holds> all = info.block ? Set<Holds>(Holds::layout) : Set<Holds>();
  for (const Member &member : shader_.members(Type::make(Kind::struct_, row))) {
    const Decorations &decorations = member.decorations;
    const bool has_stride = decorations.has(Decoration::matrix_stride);
    all |= holds(member.type);
    if (decorations.has(Decoration::offset) || has_stride || decorations.has(Qualifier::row_major))
      all |= Holds::layout;
    if (!decorations.has(Decoration::offset) ||
        (!has_stride && shader_.without_arrays(member.type).is(Kind::matrix)))
      all |= Holds::missing_layout;
  }
  return all;
}

Set<Holds> Types::holds(Type type) const {
  if (type.is_in_table())
    return rows_[type.payload()].holds;
  return type.is_plain() || type.is(Kind::matrix) ? held_by_number(type) : Set<Holds>();
}

void Types::require_arithmetic(Type type) {
  const Set<Holds> held = holds(type);
  for (const auto &[capability, number] : arithmetic) {
    if (held.has(number))
      requirements_.require(capability);
  }
}

bool Types::has_arithmetic(Type type) const {
  for (const auto &[capability, number] : arithmetic) {
    if (holds(type).has(number) && !requirements_.has(capability))
      return false;
  }
  return true;
}

void Types::require_selectable(Type type) {
  require_arithmetic(type);
  if (type.is(Kind::acceleration_structure))
    unsupported("SPIR-V cannot choose between acceleration structures");
  if (type.is_pointer() && type.storage() != Storage::physical)
    require_variable_pointers(type);
}

void Types::require_variable_pointers(Type pointer) {
  if (pointer.storage() == Storage::storage)
    requirements_.require(spv::CapabilityVariablePointersStorageBuffer);
  else if (pointer.storage() == Storage::workgroup)
    requirements_.require(spv::CapabilityVariablePointers);
  else
    unsupported("SPIR-V cannot choose, store or pass on this pointer into ",
                name_of(pointer.storage()), " memory");
}

void Types::finish() {
  for (const auto &[capability, number] : arithmetic) {
    if (declared_.has(number) && !stored_.has(number == Holds::int8 ? Holds::any8 : Holds::any16))
      requirements_.require(capability);
  }
}

void Types::require_storage(Type pointee, Storage storage) {
  const Set<Holds> held = holds(pointee);
  Set<Holds> left = held & Set<Holds>(Holds::any8, Holds::any16);
  for (const auto &row : narrow_storage) {
    if (left.has(row.width) && row.storages.has(storage) &&
        (storage != Storage::workgroup || workgroup_blocks_)) {
      requirements_.require(row.capability);
      stored_ |= row.width;
      left = left.without(row.width);
    }
  }
  if (!left.empty())
    require_arithmetic(pointee);
}

spv::StorageClass Types::storage_class(Storage storage) const {
  spv::StorageClass result = to_spirv(storage_classes, storage).value_or(spv::StorageClassMax);
  if (storage == Storage::storage && buffer_blocks_)
    result = spv::StorageClassUniform;
  else if (storage == Storage::task_payload && shader_.has(Mode::nv_mesh_shading))
    result = shader_.stage() == Stage::task ? spv::StorageClassOutput : spv::StorageClassInput;
  else if (storage == Storage::hit_object_attribute && shader_.has(Mode::nv_hit_objects))
    result = spv::StorageClassHitObjectAttributeNV;
  else if (storage == counter_storage)
    result = spv::StorageClassAtomicCounter;
  else if (storage == tile_attachment_storage)
    result = spv::StorageClassTileAttachmentQCOM;
  requirements_.require(Group::storage_class, result);
  return result;
}

// Before 1.4 there is no OpCopyLogical, and so functions and private variables may keep a layout.
Layout Types::layout_in(Storage storage) const {
  if (storage == Storage::storage && buffer_blocks_)
    return Layout::buffer_block;
  const bool stripped = (is_local(storage) && requirements_.version() >= version_1(4)) ||
                        storage == Storage::descriptor || storage == counter_storage ||
                        (storage == Storage::workgroup && !workgroup_blocks_);
  return stripped ? Layout::stripped : Layout::kept;
}

Id Types::pointer(Type pointer, bool untyped, uint32_t stride) {
  const Storage storage = pointer.storage();
  const Type pointee = shader_.pointee(pointer);
  require_storage(pointee, storage);
  const Type block = shader_.without_arrays(pointee);
  if (buffers.has(storage) && block.is(Kind::struct_) && holds(block).has(Holds::missing_layout))
    unsupported("a structure in ", name_of(storage), " memory needs offsets and strides");
  if (storage == Storage::node_payload && pointee.is(Kind::array) &&
      shader_.info(pointee).length == 0)
    unsupported("SPIR-V cannot choose, store or pass on an array of payloads");
  if (untyped)
    return pointer_to(0, storage_class(storage), stride);
  // Nothing is read through a typed pointer to void, so any pointee will do.
  return pointer_to(type(pointee ? pointee : types::u32, layout_in(storage)),
                    storage_class(storage), stride);
}

Id Types::pointer_to(Id pointee, spv::StorageClass storage, uint32_t stride) {
  const auto [id, is_new] =
      pointee != 0 ? module_.intern(spv::OpTypePointer, 0, {word(storage), pointee}, stride)
                   : module_.intern(spv::OpTypeUntypedPointerKHR, 0, {word(storage)}, stride);
  if (is_new && stride != 0)
    module_.decorate(id, spv::DecorationArrayStride, {stride});
  return id;
}

Id Types::array_of(Id element, uint32_t length) {
  return module_.intern(spv::OpTypeArray, 0, {element, u32(length)}).id;
}

Id Types::pair(Type first, Type second) {
  return module_.intern(spv::OpTypeStruct, 0, {type(first), type(second)}).id;
}

Id Types::cooperative_vector(Type vector) {
  requirements_.require(spv::CapabilityCooperativeVectorNV);
  const Id component = scalar_type(vector.component());
  return module_.intern(spv::OpTypeVectorIdEXT, 0, {component, u32(vector.components())}).id;
}

Module::Interned Types::payload_array(Type pointer, bool tracks_writes, uint32_t variant) {
  const Type payload = shader_.child_type(shader_.pointee(pointer), 0);
  require_storage(payload, Storage::node_payload);
  const Id element = type(payload);
  shader_.charge_budget(tracked_payloads_.size());
  if (tracks_writes && std::ranges::count(tracked_payloads_, element) == 0) {
    tracked_payloads_.push_back(element);
    module_.decorate(element, spv::DecorationTrackFinishWritingAMDX);
  }
  return module_.intern(spv::OpTypeNodePayloadArrayAMDX, 0, {element}, variant);
}

Id Types::scalar_type(Type type) {
  if (type.is_bool())
    return module_.intern(spv::OpTypeBool, 0, {}).id;
  declared_ |= held_by_number(type);
  if (type.width() == 64)
    requirements_.require(type.is_integer() ? spv::CapabilityInt64 : spv::CapabilityFloat64);
  if (type.is_integer())
    return module_.intern(spv::OpTypeInt, 0, {type.width(), word(type.is(Kind::sint))}).id;
  if (type.is(Kind::float_))
    return module_.intern(spv::OpTypeFloat, 0, {type.width()}).id;
  requirements_.require(type.is(Kind::bfloat) ? spv::CapabilityBFloat16TypeKHR
                                              : spv::CapabilityFloat8EXT);
  const spv::FPEncoding encoding = type.is(Kind::bfloat) ? spv::FPEncodingBFloat16KHR
                                   : type.is(Kind::e4m3) ? spv::FPEncodingFloat8E4M3EXT
                                                         : spv::FPEncodingFloat8E5M2EXT;
  return module_.intern(spv::OpTypeFloat, 0, {type.width(), word(encoding)}).id;
}

Id Types::image_type(const ImageType &image) {
  const spv::Dim dim = to_spirv(dims, image.dim).value_or(spv::Dim2D);
  requirements_.require(Group::dim, dim);
  requirements_.require(Group::image_format, word(image.format));
  const auto require_if = [&](bool wanted, spv::Capability capability) {
    if (wanted)
      requirements_.require(capability);
  };
  const bool stores = image.storage && image.dim != Dim::subpass && image.dim != Dim::tile_image;
  require_if(stores && image.dim == Dim::_1d, spv::CapabilityImage1D);
  require_if(stores && image.dim == Dim::buffer, spv::CapabilityImageBuffer);
  require_if(stores && image.dim == Dim::rect, spv::CapabilityImageRect);
  require_if(image.dim == Dim::cube && image.arrayed,
             stores ? spv::CapabilityImageCubeArray : spv::CapabilitySampledCubeArray);
  require_if(stores && image.multisampled, spv::CapabilityStorageImageMultisample);
  require_if(stores && image.multisampled && image.arrayed, spv::CapabilityImageMSArray);
  require_if(image.texel.width() == 64, spv::CapabilityInt64ImageEXT);
  require_if(image.texel == types::f16, spv::CapabilityFloat16ImageAMD);
  return module_
      .intern(spv::OpTypeImage, 0,
              {type(image.texel), word(dim), image.depth, word(image.arrayed),
               word(image.multisampled), image.storage ? 2U : 1U, word(image.format)})
      .id;
}

Id Types::array_type(const TypeInfo &info, Layout layout) {
  const Id element = type(info.element, layout);
  const uint32_t stride = layout == Layout::stripped ? 0 : info.stride;
  const Id stride_id = stride != 0 && info.opaque ? u32(stride) : 0;
  const auto [id, is_new] =
      info.length == 0 ? module_.intern(spv::OpTypeRuntimeArray, 0, {element}, stride)
                       : module_.intern(spv::OpTypeArray, 0, {element, u32(info.length)}, stride);
  if (is_new && stride_id != 0)
    module_.decorate_id(id, spv::DecorationArrayStrideIdEXT, stride_id);
  else if (is_new && stride != 0)
    module_.decorate(id, spv::DecorationArrayStride, {stride});
  return id;
}

Id Types::struct_type(Type structure, Layout layout) {
  const TypeInfo &info = shader_.info(structure);
  const bool stripped = layout == Layout::stripped;
  Vec<Id> parts(shader_.context());
  Vec<Id> offsets(shader_.context()); // a structure of descriptors gives them as constants
  for (const Member &member : shader_.members(structure)) {
    parts.push_back(type(member.type, stripped ? layout : Layout::kept));
    if (info.opaque && !stripped)
      offsets.push_back(u32(member.decorations.get(Decoration::offset)));
  }
  const Id id = module_.new_id();
  module_.add(Section::globals, spv::OpTypeStruct, {id}, parts);
  module_.name(id, shader_.text(info.name));
  if (info.block && !stripped)
    module_.decorate(id,
                     layout == Layout::kept ? spv::DecorationBlock : spv::DecorationBufferBlock);

  for (uint32_t i = 0; i < info.length; ++i) {
    const Member &member = shader_.members(structure)[i];
    if (member.name)
      module_.add_text(Section::names, spv::OpMemberName, {id, i}, shader_.text(member.name));
    Decorations decorations = stripped ? Decorations{} : member.decorations;
    decorations.qualifiers |= member.decorations.qualifiers & Qualifier::relaxed;
    if (info.opaque && decorations.has(Decoration::offset)) {
      decorations.clear(Decoration::offset);
      module_.add(Section::decorations, spv::OpMemberDecorateIdEXT,
                  {id, i, spv::DecorationOffsetIdEXT, offsets[i]});
    }
    decorator_.decorate(id, i, decorations);
    if (decorations.has(Decoration::matrix_stride) && !decorations.has(Qualifier::row_major))
      module_.decorate_member(id, i, spv::DecorationColMajor);
  }
  return id;
}

Id Types::cooperative_matrix_type(const TypeInfo &info) {
  require_arithmetic(info.element);
  if (info.element.is(Kind::bfloat))
    requirements_.require(spv::CapabilityBFloat16CooperativeMatrixKHR);
  else if (info.element.is_float() && info.element.width() == 8)
    requirements_.require(spv::CapabilityFloat8CooperativeMatrixEXT);
  const spv::Scope scope = to_spirv(scopes, info.scope).value_or(spv::ScopeSubgroup);
  const Id operands[] = {type(info.element), u32(scope), u32(info.length), u32(info.stride),
                         u32(word(info.use))};
  return info.use == MatrixUse::any
             ? module_.intern(spv::OpTypeCooperativeMatrixNV, 0, {operands, operands + 4}).id
             : module_.intern(spv::OpTypeCooperativeMatrixKHR, 0, operands).id;
}

Id Types::tensor_type(const TypeInfo &info) {
  const Type element = shader_.without_arrays(info.element);
  require_arithmetic(element);
  Vec<Id> operands(shader_.context(), 1, type(element));
  if (info.length != 0)
    operands.push_back(u32(info.length));
  Vec<Id> shape(shader_.context());
  for (Type array = info.element; array != element; array = shader_.info(array).element)
    shape.push_back(u32(shader_.info(array).length));
  if (!shape.empty())
    operands.push_back(
        module_.intern(spv::OpConstantComposite, array_of(type(types::u32), info.length), shape)
            .id);
  return module_.intern(spv::OpTypeTensorARM, 0, operands).id;
}

Id Types::opaque_type(Type type) {
  switch (type.kind()) {
  case Kind::image:
    return image_type(type.image());
  case Kind::sampled_image:
    // SPIR-V 1.6 has no combined form of a buffer, and none is needed to fetch from one.
    if (type.image().dim == Dim::buffer && requirements_.version() >= version_1(6))
      return image_type(type.image());
    return module_.intern(spv::OpTypeSampledImage, 0, {image_type(type.image())}).id;
  case Kind::sampler:
    return module_.intern(spv::OpTypeSampler, 0, {}).id;
  case Kind::acceleration_structure:
    if (shader_.stage() < Stage::raygen)
      requirements_.require(spv::CapabilityRayQueryKHR);
    return module_.intern(spv::OpTypeAccelerationStructureKHR, 0, {}).id;
  case Kind::ray_query:
    return module_.intern(spv::OpTypeRayQueryKHR, 0, {}).id;
  case Kind::hit_object:
    return module_
        .intern(shader_.has(Mode::nv_hit_objects) ? spv::OpTypeHitObjectNV
                                                  : spv::OpTypeHitObjectEXT,
                0, {})
        .id;
  case Kind::uniform_descriptor:
    return module_.intern(spv::OpTypeBufferEXT, 0, {spv::StorageClassUniform}).id;
  case Kind::storage_descriptor:
    return module_.intern(spv::OpTypeBufferEXT, 0, {spv::StorageClassStorageBuffer}).id;
  default:
    unsupported("SPIR-V has no type for a ", name_of(type.kind()));
  }
}

Id Types::type(Type type, Layout layout) {
  if (!type)
    return module_.intern(spv::OpTypeVoid, 0, {}).id;
  if (type == types::address)
    type = types::u32.vector(2);
  if (type.is_pointer())
    return pointer(type, is_untyped(type.storage()));
  if (type.is_scalar())
    return scalar_type(type);
  if (type.is_vector()) {
    if (type.components() > 4 && shader_.has(Mode::nv_cooperative_vectors))
      return cooperative_vector(type);
    if (type.components() > 4)
      requirements_.require(spv::CapabilityLongVectorEXT);
    const Id component = scalar_type(type.component());
    return type.components() > 4
               ? module_.intern(spv::OpTypeVectorIdEXT, 0, {component, u32(type.components())}).id
               : module_.intern(spv::OpTypeVector, 0, {component, type.components()}).id;
  }
  if (type.is(Kind::matrix))
    return module_.intern(spv::OpTypeMatrix, 0, {this->type(type.column()), type.columns()}).id;
  if (!type.is_in_table())
    return opaque_type(type);
  const Variant variant = variant_of(type, layout);
  if (id_of(variant) == 0)
    declare(variant);
  return id_of(variant);
}

// A layout that would change nothing about the type counts as Layout::kept.
Types::Variant Types::variant_of(Type type, Layout layout) const {
  const Type inner = shader_.without_arrays(type);
  const bool is_block = inner.is(Kind::struct_) && shader_.info(inner).block;
  const bool differs =
      holds(type).has(Holds::layout) && (layout != Layout::buffer_block || is_block);
  return {type, differs ? layout : Layout::kept};
}

// Declares the elements and members first. An explicit stack avoids recursion on deep types.
void Types::declare(Variant wanted) {
  Vec<Variant> pending(shader_.context(), 1, wanted);
  const auto push_if_undeclared = [&](Type part, Layout layout) {
    if ((part.is(Kind::array) || part.is(Kind::struct_)) && id_of(variant_of(part, layout)) == 0)
      pending.push_back(variant_of(part, layout));
  };
  while (!pending.empty()) {
    const uint32_t count = pending.size();
    const auto [type, layout] = pending.back();
    Id &id = id_of(pending.back());
    if (id == 0 && type.is(Kind::array))
      push_if_undeclared(shader_.info(type).element, layout);
    if (id == 0 && type.is(Kind::struct_)) {
      for (const Member &member : shader_.members(type))
        push_if_undeclared(member.type, layout == Layout::stripped ? layout : Layout::kept);
    }
    if (pending.size() > count)
      continue;
    pending.pop_back();
    if (id == 0) {
      id = type.is(Kind::array)     ? array_type(shader_.info(type), layout)
           : type.is(Kind::struct_) ? struct_type(type, layout)
           : type.is(Kind::tensor)  ? tensor_type(shader_.info(type))
                                    : cooperative_matrix_type(shader_.info(type));
    }
  }
}

Id Types::scalar(Type type, uint64_t bits) {
  const Id type_id = this->type(type);
  if (type.is_bool())
    return module_.intern(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type_id, {}).id;
  bits = literal_bits(type, bits);
  const uint32_t words[] = {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  if (type == types::address)
    return module_.intern(spv::OpConstantComposite, type_id, {u32(words[0]), u32(words[1])}).id;
  return module_.intern(spv::OpConstant, type_id, {words, words + (type.width() == 64 ? 2 : 1)}).id;
}

} // namespace weft::spirv::write
