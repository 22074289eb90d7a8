// Builds the IR's functions: their order, parameters, calls and returns. Only those that the entry
// point calls are read, and each callee comes before its callers.
#pragma once

#include "spirv/read/decorations.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/outline.h"
#include "spirv/read/values.h"
#include "spirv/read/variables.h"

namespace weft::spirv {

class FunctionBuilder {
public:
  FunctionBuilder(Shader &shader, InstructionStream &stream, IdTable &ids,
                  const DecorationTable &decorations, VariableTable &variables, Emitter &emitter,
                  ValueTable &values, const ModuleOutline &outline)
      : shader_(shader), stream_(stream), inst_(stream.current()), ids_(ids),
        decorations_(decorations), variables_(variables), emitter_(emitter),
        builder_(emitter.builder()), values_(values), outline_(outline),
        progress_(shader.context()), call_stack_(shader.context()) {}

  // next_function() then gives each function to read, the entry point last, and then null.
  void start(uint32_t entry_function_id);
  const Function *next_function();

  // These go around the body of the function that next_function() gave.
  void begin_function();
  void end_function();

  // A function that the current one names, and that has therefore been read.
  Value function(uint32_t id) const;

  void read_call();
  // A terminator that is not a branch: a return, OpKill, OpUnreachable and the like.
  void read_terminator();

  // Checks the entry point's signature, and stores the deferred initializers at its start.
  void finish_entry_point();

private:
  struct Progress {
    uint32_t calls_followed;
    bool visited;
    Value value; // once it has been begun
  };

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  VariableTable &variables_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
  const ModuleOutline &outline_;

  Vec<Progress> progress_;   // by index in the outline
  Vec<uint32_t> call_stack_; // of the depth-first search over calls
  uint32_t current_ = 0;
};

} // namespace weft::spirv
