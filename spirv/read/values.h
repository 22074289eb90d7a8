// The value table: resolves operand ids to IR values, and binds result ids to them.
#pragma once

#include "spirv/read/annotations.h"
#include "spirv/read/emitter.h"
#include "spirv/read/regions.h"
#include "spirv/read/types.h"
#include "spirv/read/variables.h"

namespace weft::spirv {

// Emits a deferred constant at its use. That takes the instruction handlers, which are built on the
// value table, so this is the one call from a lower part of the reader to a higher one.
class DeferredConstantSource {
public:
  virtual Value emit_deferred_constant(const Id &constant) = 0;

protected:
  ~DeferredConstantSource() = default;
};

class ValueTable {
public:
  ValueTable(Shader &shader, const Instruction &inst, IdTable &ids,
             const DecorationTable &decorations, PointerAnnotations &annotations,
             VariableTable &variables, Emitter &emitter, DeferredConstantSource &deferred)
      : shader_(shader), inst_(inst), ids_(ids), decorations_(decorations),
        annotations_(annotations), variables_(variables), emitter_(emitter),
        builder_(emitter.builder()), deferred_(deferred), regions_(shader.context()),
        spills_(shader.context()), gathered_(shader.context()) {}

  RegionTracker &regions() { return regions_; }

  // ---- Operands. Each of these may emit instructions, and its result is usable at this point.

  Value value(uint32_t id) {
    const Id &entry = ids_[id];
    if (entry.kind == IdKind::value && regions_.is_open(entry.region)) [[likely]]
      return {entry.data};
    return resolve_value(id);
  }
  Value operand(uint32_t index) { return value(inst_.word(index)); }
  // The result is scratch storage, which the caller may change until the next call.
  Vec<Value> &gather(std::span<const uint32_t> ids);
  Value value_as(uint32_t id, Type wanted);
  // A deref for a pointer id. An untyped pointer is cast to `pointee`, where one is given.
  Value pointer(uint32_t id, Type pointee = {}) {
    const Value v = ids_[id].kind == IdKind::value ? value(id) : Value{};
    if (v && shader_.type(v).is_pointer() && shader_.pointee(shader_.type(v))) [[likely]]
      return v;
    return resolve_pointer(id, pointee);
  }
  // The value in its stored_type(), as a composite or a parameter takes it.
  Value stored_value(uint32_t id) {
    return ids_[id].kind == IdKind::descriptor ? expand_descriptor_array(value(id)) : value(id);
  }
  // Turns a pointer to an array of descriptors into an array of pointers. Any other stays.
  Value expand_descriptor_array(Value descriptors);
  // The Value that an entry holds, without the conversion that value() makes for its kind.
  Value value_in_scope(const Id &entry);

  // Converts `v` where its type differs in a way that is tolerated, and refuses it otherwise.
  Value coerce(Value v, Type wanted, const char *what) {
    return shader_.type(v) == wanted ? v : convert_mismatch(v, wanted, what);
  }

  // ---- The current instruction's result.

  Type result_type() { return ids_.type(inst_.result_type_id); }
  Id &define(IdKind kind, uint32_t data = 0) {
    Id &id = inst_.define(kind, data);
    id.region = regions_.current();
    return id;
  }
  // For a value that is known to have the result type.
  void define_value(Value v) {
    if (define(IdKind::value, v.id).decorations != 0) [[unlikely]]
      decorate(v);
  }
  // Checks the value against the declared result type, which may be a descriptor's.
  void define_declared(Value v);
  // Like define_declared(), and also takes an array of descriptors in its stored_type().
  void define_stored(Value v) {
    if (shader_.type(v).is(Kind::array) && shader_.type(v) == stored_type(shader_, result_type()))
      define_value(v);
    else
      define_declared(v);
  }
  // For a result that is a structure of two members.
  void define_pair(Value first, Value second);
  // Emits `op` on these operands, and defines the result if the instruction has one.
  void emit_result(Op op, std::span<const uint32_t> operand_ids, Attrs attrs = {});

private:
  Value resolve_value(uint32_t id);
  Value resolve_pointer(uint32_t id, Type pointee);
  Value resolve_deferred_constant(const Id &entry);
  Value bring_into_scope(Value v);
  Value reload(Value v);
  [[gnu::cold]] Value convert_mismatch(Value v, Type wanted, const char *what);
  void decorate(Value v);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  PointerAnnotations &annotations_;
  VariableTable &variables_;
  Emitter &emitter_;
  Builder &builder_;
  DeferredConstantSource &deferred_;

  RegionTracker regions_;
  Vec<Value> spills_; // by value: the local that carries it out of its region
  Vec<Value> gathered_;
};

} // namespace weft::spirv
