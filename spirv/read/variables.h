// The module's variables and the entry point's interface. A variable outside a function is made in
// the IR only once the entry point lists or uses it.
#pragma once

#include "spirv/read/decorations.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/opengl.h"

namespace weft::spirv {

class VariableTable {
public:
  VariableTable(Shader &shader, InstructionStream &stream, IdTable &ids,
                const DecorationTable &decorations, OpenGlVariables &opengl)
      : shader_(shader), stream_(stream), inst_(stream.current()), ids_(ids),
        decorations_(decorations), opengl_(opengl), payloads_(shader.context()),
        deferred_initializers_(shader.context()) {}

  // Reads the current OpVariable. In a function, whose region is not 0, it makes and returns the
  // local.
  Value declare(uint32_t function_region);
  // Makes the IR variable for an `unused_variable`.
  Value make(Id &id);
  // Makes the variables that the entry point lists, and returns their ids.
  std::span<const uint32_t> read_interface(const EntryDeclaration &entry);

  // The id of the ray payload or callable data that has this Location and one of these storages.
  uint32_t find_payload(uint32_t location, Set<Storage> storages);

  // An initializer that the IR has no constant for: a cooperative matrix, or a pointer to another
  // variable. The entry point stores it when it starts.
  struct DeferredInitializer {
    Value variable;
    uint32_t initializer_id;
    uint32_t at; // the word offset of the variable
  };
  std::optional<DeferredInitializer> take_deferred_initializer() {
    return deferred_initializers_.empty() ? std::nullopt
                                          : std::optional(deferred_initializers_.pop_back());
  }

private:
  void apply_storage_class(Id &id, Value v);

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  OpenGlVariables &opengl_;

  Vec<uint32_t> payloads_; // ids
  Vec<DeferredInitializer> deferred_initializers_;
};

// Removes NonWritable from a variable whose initializer becomes a store.
void allow_stores(Variable &variable);

} // namespace weft::spirv
