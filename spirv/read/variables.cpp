// Makes IR variables from OpVariable and OpUntypedVariableKHR.
#include "spirv/read/variables.h"

#include "spirv/read/types.h"

#include <weft/locations.h>

namespace weft::spirv {

namespace {

// Words of OpVariable, and of OpUntypedVariableKHR, which has its data type before the initializer.
constexpr uint32_t storage_word = 3;
constexpr uint32_t data_type_word = 4;
constexpr uint32_t initializer_word(uint32_t opcode) { return opcode == spv::OpVariable ? 4 : 5; }

} // namespace

void allow_stores(Variable &variable) {
  variable.decorations.qualifiers = variable.decorations.qualifiers.without(Qualifier::readonly);
}

Value VariableTable::declare(uint32_t function_region) {
  const uint32_t storage = inst_.word(0);
  const bool is_local = function_region != 0;
  if ((storage == spv::StorageClassFunction) != is_local)
    malformed("variables of the Function storage class, and no others, stand in functions");
  Id &id = inst_.define(IdKind::unused_variable);
  id.region = function_region;
  if (is_local)
    return make(id);
  if (storage == spv::StorageClassRayPayloadKHR || storage == spv::StorageClassCallableDataKHR ||
      storage == spv::StorageClassIncomingRayPayloadKHR ||
      storage == spv::StorageClassIncomingCallableDataKHR)
    payloads_.push_back(ids_.word_of(id, 2));
  return {};
}

// Some storage classes differ from the IR's storage in more than a name.
void VariableTable::apply_storage_class(Id &id, Value v) {
  const Type type = shader_.pointee(shader_.type(v));
  Decorations &decorations = shader_.variable(v).decorations;
  switch (ids_.word_of(id, storage_word)) {
  case spv::StorageClassInput:
  case spv::StorageClassOutput:
    if (shader_.has(Mode::nv_mesh_shading) &&
        has_qualifier(shader_, shader_.variable(v), Qualifier::per_task))
      shader_.set_type(v, shader_.pointer_to(type, Storage::task_payload));
    break;
  case spv::StorageClassTileAttachmentQCOM:
    decorations.qualifiers |= Qualifier::tile_attachment;
    break;
  case spv::StorageClassUniformConstant:
  case spv::StorageClassAtomicCounter:
    if (shader_.type(v).storage() != Storage::descriptor && id.kind == IdKind::value) {
      opengl_.wrap(v);
      id.kind = IdKind::wrapped_variable;
    }
    break;
  case spv::StorageClassNodePayloadAMDX: {
    const Id &pointer = ids_[ids_.word_of(id, 1)];
    if (ids_.defining_opcode(pointer) != spv::OpTypePointer ||
        ids_.defining_opcode(ids_[ids_.word_of(pointer, 3)]) != spv::OpTypeNodePayloadArrayAMDX)
      malformed("a node's input is an array of payloads");
    const Id &array = ids_[ids_.word_of(pointer, 3)];
    if (const auto most = decorations_.find(array, spv::DecorationNodeMaxPayloadsAMDX))
      decorations.set(Decoration::max_payloads, ids_.constant32(*most));
    if (decorations_.find(ids_[ids_.word_of(array, 2)], spv::DecorationTrackFinishWritingAMDX))
      decorations.qualifiers |= Qualifier::tracks_writes;
    break;
  }
  default:
    break;
  }
}

Value VariableTable::make(Id &id) {
  const uint32_t user_at = inst_.at;
  stream_.set_position(id.at);
  const uint32_t opcode = ids_.defining_opcode(id);
  const uint32_t length = ids_.word_of(id, 0) >> 16;
  const Type pointer = ids_.type(ids_.word_of(id, 1));
  if (!pointer.is_pointer() || (pointer.storage() == Storage::function) != (id.region != 0))
    malformed("a variable's type must be a pointer to its storage class");
  Storage storage = pointer.storage();
  Type pointee = shader_.pointee(pointer);
  const bool untyped = !pointee && length > data_type_word && opcode != spv::OpVariable;
  if (untyped) {
    pointee = ids_.type(ids_.word_of(id, data_type_word));
    if (storage == Storage::uniform && ids_[ids_.word_of(id, data_type_word)].buffer_block)
      storage = Storage::storage;
  }

  const Value v = shader_.add_variable(pointee, storage);
  Variable &variable = shader_.variable(v);
  decorations_.for_each(id, [&](const DecorationEntry &entry) {
    decorations_.apply(entry, variable.name, variable.decorations);
  });
  id.kind = untyped && pointee ? IdKind::deref : IdKind::value;
  id.data = v.id;

  if (storage != Storage::function && length > initializer_word(opcode)) {
    const uint32_t initializer_id = ids_.word_of(id, initializer_word(opcode));
    const Id &given = ids_[initializer_id];
    const Value initializer{given.kind == IdKind::value ? given.data : 0};
    if (given.kind != IdKind::deferred_constant && given.kind != IdKind::unused_variable &&
        given.region != 0)
      ids_.refuse(initializer_id, "a constant");
    if (initializer && shader_.type(initializer) != pointee)
      refuse_type(shader_, "the initializer", shader_.type(initializer), pointee);
    if (shader_.is_constant(initializer))
      variable.initializer = initializer;
    else if (shader_.op(initializer) != Op::undef)
      deferred_initializers_.push_back({v, initializer_id, id.at});
  }
  if (storage != Storage::function)
    apply_storage_class(id, v);
  stream_.set_position(user_at);
  return v;
}

std::span<const uint32_t> VariableTable::read_interface(const EntryDeclaration &entry) {
  stream_.decode(entry.at);
  const auto name_words = static_cast<uint32_t>(entry.entry.name.size() / 4 + 1);
  const std::span<const uint32_t> listed_ids =
      inst_.words_from((inst_.opcode == spv::OpEntryPoint ? 2 : 1) + name_words);
  for (const uint32_t id : listed_ids) {
    Id &listed = ids_[id];
    if (listed.kind == IdKind::unused_variable)
      make(listed);
    else if (listed.kind == IdKind::undefined)
      ids_.refuse(id, "an interface variable");
  }
  return listed_ids;
}

uint32_t VariableTable::find_payload(uint32_t location, Set<Storage> storages) {
  shader_.charge_budget(payloads_.size());
  for (const uint32_t id : payloads_) {
    const Id &candidate = ids_[id];
    if (storages.has(storage_class(ids_.word_of(candidate, storage_word))) &&
        decorations_.find(candidate, spv::DecorationLocation) == location)
      return id;
  }
  malformed("no payload has location ", location);
}

} // namespace weft::spirv
