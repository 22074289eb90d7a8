// Reads variables. One outside a function is made only once the entry point lists or uses it.
#include "spirv/read/reader.h"

namespace weft::spirv {

namespace {

// Words of OpVariable, and of OpUntypedVariableKHR with its data type before the initializer.
constexpr uint32_t data_type_word = 4;
constexpr uint32_t initializer_word(uint32_t opcode) { return opcode == spv::OpVariable ? 4 : 5; }

// A NonWritable variable is written after all when its initializer becomes a store.
void allow_stores(Variable &variable) {
  variable.decorations.qualifiers = variable.decorations.qualifiers.without(Qualifier::readonly);
}

} // namespace

void Reader::read_variable() {
  const uint32_t storage = word(0);
  if ((storage == spv::StorageClassFunction) != (function_ != nullptr))
    malformed("variables of the Function storage class, and no others, stand in functions");
  Id &id = define(IdKind::global);
  id.region = function_region_;
  if (function_ == nullptr) {
    if (storage == spv::StorageClassRayPayloadKHR || storage == spv::StorageClassCallableDataKHR ||
        storage == spv::StorageClassIncomingRayPayloadKHR ||
        storage == spv::StorageClassIncomingCallableDataKHR)
      located_globals_.push_back(words_[at_ + 2]);
    return;
  }
  const Value variable = make_variable(id);
  if (const uint32_t index = initializer_word(opcode_) - 3; index < operand_count_) {
    allow_stores(shader_.variable(variable));
    store(variable, operand(index));
  }
}

Value Reader::make_variable(Id &id) {
  const uint32_t user_at = std::exchange(at_, id.at);
  const uint32_t opcode = opcode_at(id.at);
  const uint32_t length = word_of(id, 0) >> 16;
  const Type pointer = type(word_of(id, 1));
  if (!pointer.is_pointer() || (pointer.storage() == Storage::function) != (id.region != 0))
    malformed("a variable's type must be a pointer to its storage class");
  Storage storage = pointer.storage();
  Type pointee = shader_.pointee(pointer);
  const bool untyped = !pointee && length > data_type_word && opcode != spv::OpVariable;
  if (untyped) {
    pointee = type(word_of(id, data_type_word));
    if (storage == Storage::uniform && ids_[word_of(id, data_type_word)].buffer_block)
      storage = Storage::storage;
  }

  const Value v = shader_.add_variable(pointee, storage);
  Variable &variable = shader_.variable(v);
  for_notes(id, [&](const Note &note) { apply(note, variable.name, variable.decorations); });
  id.kind = untyped && pointee ? IdKind::deref : IdKind::value;
  id.data = v.id;

  if (storage != Storage::function && length > initializer_word(opcode)) {
    const uint32_t initializer_id = word_of(id, initializer_word(opcode));
    const Id &given = ids_[initializer_id];
    const Value initializer{given.kind == IdKind::value ? given.data : 0};
    if (given.kind != IdKind::deferred && given.kind != IdKind::global && given.region != 0)
      refuse_id(initializer_id, "a constant");
    if (initializer && shader_.type(initializer) != pointee)
      refuse_type("the initializer", shader_.type(initializer), pointee);
    if (shader_.is_constant(initializer))
      variable.initializer = initializer;
    else if (shader_.op(initializer) != Op::undef)
      deferred_initializers_.push_back(word_of(id, 2));
  }
  at_ = user_at;
  return v;
}

void Reader::read_interface(const EntryDeclaration &entry) {
  decode(entry.at);
  const auto name_words = static_cast<uint32_t>(entry.entry.name.size() / 4 + 1);
  for (const uint32_t id : words_from(2 + name_words)) {
    Id &listed = ids_[id];
    if (listed.kind == IdKind::global)
      make_variable(listed);
    else if (listed.kind == IdKind::undefined)
      refuse_id(id, "an interface variable");
  }
}

// An initializer that the IR has no constant for, a cooperative matrix or a pointer to another
// variable, is stored when the entry point starts.
void Reader::store_deferred_initializers(Value entry_point) {
  builder_.after(entry_point);
  result_ = &no_result_;
  while (!deferred_initializers_.empty()) {
    const Id &id = ids_[deferred_initializers_.pop_back()];
    at_ = id.at;
    const uint32_t initializer = word_of(id, initializer_word(opcode_at(id.at)));
    if (ids_[initializer].region != 0)
      refuse_id(initializer, "a constant");
    allow_stores(shader_.variable({id.data}));
    emit(Op::store, types::none, {Value{id.data}, value(initializer)});
  }
}

} // namespace weft::spirv
