// Types with and without their layouts, constants, decorations, and the capabilities of each.
#include "spirv/write/types.h"

#include "ir/verify/typing.h"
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

} // namespace

uint64_t literal_bits(Type type, uint64_t bits) {
  return type.is(Kind::sint) ? static_cast<uint64_t>(sign_extend(bits, type.width())) : bits;
}

Types::Types(const Shader &shader, Module &module, bool buffer_blocks)
    : shader_(shader), module_(module), rows_(shader.context()),
      constants_{ValueMap<Id>(shader), ValueMap<Id>(shader)}, buffer_blocks_(buffer_blocks) {
  for (const TypeInfo &info : shader.type_table())
    rows_.push_back({survey(info, rows_.size()), {}});
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    const Type pointee = shader.pointee(pointer);
    workgroup_blocks_ |= pointer.storage() == Storage::workgroup && pointee.is(Kind::struct_) &&
                         shader.info(pointee).block;
  }
  if (workgroup_blocks_)
    module.need(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR);
}

// A row's parts stand before it in the table.
Set<Holds> Types::survey(const TypeInfo &info, uint32_t row) const {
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

void Types::compute_with(Type type) {
  const Set<Holds> held = holds(type);
  for (const auto &[capability, number] : arithmetic) {
    if (held.has(number))
      module_.need(capability);
  }
}

bool Types::can_compute_with(Type type) const {
  for (const auto &[capability, number] : arithmetic) {
    if (holds(type).has(number) && !module_.has(capability))
      return false;
  }
  return true;
}

void Types::finish() {
  for (const auto &[capability, number] : arithmetic) {
    if (declared_.has(number) && !stored_.has(number == Holds::int8 ? Holds::any8 : Holds::any16))
      module_.need(capability);
  }
}

void Types::need_storage(Type pointee, Storage storage) {
  const Set<Holds> held = holds(pointee);
  Set<Holds> left = held & Set<Holds>(Holds::any8, Holds::any16);
  for (const auto &row : narrow_storage) {
    if (left.has(row.width) && row.storages.has(storage) &&
        (storage != Storage::workgroup || workgroup_blocks_)) {
      module_.need(row.capability);
      stored_ |= row.width;
      left = left.without(row.width);
    }
  }
  if (!left.empty())
    compute_with(pointee);
}

spv::StorageClass Types::storage_class(Storage storage) const {
  const spv::StorageClass theirs =
      storage == Storage::storage && buffer_blocks_
          ? spv::StorageClassUniform
          : to_spirv(storage_classes, storage).value_or(spv::StorageClassMax);
  module_.need(Group::storage_class, theirs);
  return theirs;
}

// Before 1.4 there is no OpCopyLogical, and so functions and private variables may keep a layout.
Layout Types::layout_in(Storage storage) const {
  if (storage == Storage::storage && buffer_blocks_)
    return Layout::buffer_block;
  const bool stripped = (is_local(storage) && module_.version() >= version_1(4)) ||
                        storage == Storage::descriptor ||
                        (storage == Storage::workgroup && !workgroup_blocks_);
  return stripped ? Layout::stripped : Layout::kept;
}

Id Types::pointer(Type pointer, bool untyped, uint32_t stride) {
  const Storage storage = pointer.storage();
  const Type pointee = shader_.pointee(pointer);
  need_storage(pointee, storage);
  const Type block = shader_.without_arrays(pointee);
  if (buffers.has(storage) && block.is(Kind::struct_) && holds(block).has(Holds::missing_layout))
    unsupported("a structure in ", name_of(storage), " memory needs offsets and strides");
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

Id Types::pair(Type first, Type second) {
  return module_.intern(spv::OpTypeStruct, 0, {type(first), type(second)}).id;
}

Id Types::scalar_type(Type type) {
  if (type.is_bool())
    return module_.intern(spv::OpTypeBool, 0, {}).id;
  declared_ |= held_by_number(type);
  if (type.width() == 64)
    module_.need(type.is_integer() ? spv::CapabilityInt64 : spv::CapabilityFloat64);
  if (type.is_integer())
    return module_.intern(spv::OpTypeInt, 0, {type.width(), word(type.is(Kind::sint))}).id;
  if (type.is(Kind::float_))
    return module_.intern(spv::OpTypeFloat, 0, {type.width()}).id;
  module_.need(type.is(Kind::bfloat) ? spv::CapabilityBFloat16TypeKHR : spv::CapabilityFloat8EXT);
  const spv::FPEncoding encoding = type.is(Kind::bfloat) ? spv::FPEncodingBFloat16KHR
                                   : type.is(Kind::e4m3) ? spv::FPEncodingFloat8E4M3EXT
                                                         : spv::FPEncodingFloat8E5M2EXT;
  return module_.intern(spv::OpTypeFloat, 0, {type.width(), word(encoding)}).id;
}

Id Types::image_type(const ImageType &image) {
  const spv::Dim dim = to_spirv(dims, image.dim).value_or(spv::Dim2D);
  module_.need(Group::dim, dim);
  module_.need(Group::image_format, word(image.format));
  const auto need_if = [&](bool wanted, spv::Capability capability) {
    if (wanted)
      module_.need(capability);
  };
  const bool stores = image.storage && image.dim != Dim::subpass && image.dim != Dim::tile_image;
  need_if(stores && image.dim == Dim::_1d, spv::CapabilityImage1D);
  need_if(stores && image.dim == Dim::buffer, spv::CapabilityImageBuffer);
  need_if(stores && image.dim == Dim::rect, spv::CapabilityImageRect);
  need_if(image.dim == Dim::cube && image.arrayed,
          stores ? spv::CapabilityImageCubeArray : spv::CapabilitySampledCubeArray);
  need_if(stores && image.multisampled, spv::CapabilityStorageImageMultisample);
  need_if(stores && image.multisampled && image.arrayed, spv::CapabilityImageMSArray);
  need_if(image.texel.width() == 64, spv::CapabilityInt64ImageEXT);
  need_if(image.texel == types::f16, spv::CapabilityFloat16ImageAMD);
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
    module_.add(Section::decorations, spv::OpDecorateId,
                {id, spv::DecorationArrayStrideIdEXT, stride_id});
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
    decorate(id, i, decorations);
    if (decorations.has(Decoration::matrix_stride) && !decorations.has(Qualifier::row_major))
      module_.decorate_member(id, i, spv::DecorationColMajor);
  }
  return id;
}

Id Types::cooperative_matrix_type(const TypeInfo &info) {
  compute_with(info.element);
  if (info.element.is(Kind::bfloat))
    module_.need(spv::CapabilityBFloat16CooperativeMatrixKHR);
  else if (info.element.is_float() && info.element.width() == 8)
    module_.need(spv::CapabilityFloat8CooperativeMatrixEXT);
  const spv::Scope scope = to_spirv(scopes, info.scope).value_or(spv::ScopeSubgroup);
  return module_
      .intern(
          spv::OpTypeCooperativeMatrixKHR, 0,
          {type(info.element), u32(scope), u32(info.length), u32(info.stride), u32(word(info.use))})
      .id;
}

Id Types::opaque_type(Type type) {
  switch (type.kind()) {
  case Kind::image:
    return image_type(type.image());
  case Kind::sampled_image:
    // SPIR-V 1.6 has no combined form of a buffer, and none is needed to fetch from one.
    if (type.image().dim == Dim::buffer && module_.version() >= version_1(6))
      return image_type(type.image());
    return module_.intern(spv::OpTypeSampledImage, 0, {image_type(type.image())}).id;
  case Kind::sampler:
    return module_.intern(spv::OpTypeSampler, 0, {}).id;
  case Kind::acceleration_structure:
    if (shader_.stage() < Stage::raygen)
      module_.need(spv::CapabilityRayQueryKHR);
    return module_.intern(spv::OpTypeAccelerationStructureKHR, 0, {}).id;
  case Kind::ray_query:
    return module_.intern(spv::OpTypeRayQueryKHR, 0, {}).id;
  case Kind::hit_object:
    return module_.intern(spv::OpTypeHitObjectEXT, 0, {}).id;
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
    if (type.components() > 4)
      module_.need(spv::CapabilityLongVectorEXT);
    const Id component = scalar_type(type.component());
    return type.components() > 4
               ? module_.intern(spv::OpTypeVectorIdEXT, 0, {component, u32(type.components())}).id
               : module_.intern(spv::OpTypeVector, 0, {component, type.components()}).id;
  }
  if (type.is(Kind::matrix))
    return module_.intern(spv::OpTypeMatrix, 0, {this->type(type.column()), type.columns()}).id;
  if (!type.is_in_table())
    return opaque_type(type);
  const Form form = form_of(type, layout);
  if (id_of(form) == 0)
    declare(form);
  return id_of(form);
}

// A layout that would change nothing is not told apart from the first.
Types::Form Types::form_of(Type type, Layout layout) const {
  const Type inner = shader_.without_arrays(type);
  const bool is_block = inner.is(Kind::struct_) && shader_.info(inner).block;
  const bool differs =
      holds(type).has(Holds::layout) && (layout != Layout::buffer_block || is_block);
  return {type, differs ? layout : Layout::kept};
}

// The parts go first, from a stack, so that deep types need no deep calls.
void Types::declare(Form wanted) {
  Vec<Form> pending(shader_.context(), 1, wanted);
  const auto ask_for = [&](Type part, Layout layout) {
    if ((part.is(Kind::array) || part.is(Kind::struct_)) && id_of(form_of(part, layout)) == 0)
      pending.push_back(form_of(part, layout));
  };
  while (!pending.empty()) {
    const uint32_t count = pending.size();
    const auto [type, layout] = pending.back();
    Id &id = id_of(pending.back());
    if (id == 0 && type.is(Kind::array))
      ask_for(shader_.info(type).element, layout);
    if (id == 0 && type.is(Kind::struct_)) {
      for (const Member &member : shader_.members(type))
        ask_for(member.type, layout == Layout::stripped ? layout : Layout::kept);
    }
    if (pending.size() > count)
      continue;
    pending.pop_back();
    if (id == 0) {
      id = type.is(Kind::array)     ? array_type(shader_.info(type), layout)
           : type.is(Kind::struct_) ? struct_type(type, layout)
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

Id Types::constant(Value v, Layout layout) {
  ValueMap<Id> &known = constants_[layout == Layout::stripped ? 1 : 0];
  if (known[v] != 0)
    return known[v];
  const Op op = shader_.op(v);
  const Type own = shader_.type(v);
  compute_with(own);
  if (op == Op::constant)
    return known[v] = scalar(own, shader_.attrs(v).bits);
  Vec<Id> parts(shader_.context());
  for (const Value part : shader_.operands(v))
    parts.push_back(constant(part, layout));
  const spv::Op opcode = op == Op::composite ? spv::OpConstantComposite
                         : op == Op::null    ? spv::OpConstantNull
                                             : spv::OpUndef;
  return known[v] = module_.intern(opcode, type(own, layout), parts).id;
}

void Types::need_builtin(BuiltIn builtin) {
  // These are in every gl_PerVertex, and need their capabilities only if they are used.
  if (builtin == BuiltIn::clip_distance || builtin == BuiltIn::cull_distance)
    return;
  const bool is_routing = builtin == BuiltIn::layer || builtin == BuiltIn::viewport_index;
  if (is_routing && (shader_.stage() == Stage::vertex || shader_.stage() == Stage::tess_eval)) {
    module_.need(module_.version() < version_1(5) ? spv::CapabilityShaderViewportIndexLayerEXT
                 : builtin == BuiltIn::layer      ? spv::CapabilityShaderLayer
                                                  : spv::CapabilityShaderViewportIndex);
  }
  module_.need(Group::builtin, to_spirv(builtins, builtin).value_or(spv::BuiltInPosition));
}

void Types::decorate(Id id, std::optional<uint32_t> member, const Decorations &given) {
  const auto add = [&](spv::Decoration decoration, WordList operands) {
    if (member)
      module_.decorate_member(id, *member, decoration, operands);
    else
      module_.decorate(id, decoration, operands);
  };
  if (const std::optional<BuiltIn> builtin = given.builtin()) {
    need_builtin(*builtin);
    add(spv::DecorationBuiltIn,
        {word(to_spirv(builtins, *builtin).value_or(spv::BuiltInPosition))});
  }
  for (const auto &[theirs, ours] : decorations) {
    if (ours != Decoration::builtin && given.has(ours))
      add(theirs, {given.get(ours)});
  }
  for (const auto &[theirs, ours] : qualifiers) {
    if (given.has(ours))
      add(theirs, {});
  }
}

} // namespace weft::spirv::write
