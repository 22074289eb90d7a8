// Declares the shader's variables, and lists those that form the entry point's interface.
#pragma once

#include "spirv/write/pointers.h"

namespace weft::spirv::write {

class Variables {
public:
  // May add a constant to the shader, and changes nothing else in it.
  Variables(Shader &shader, Requirements &requirements, Module &module, Decorator &decorator,
            Types &types, Values &values, Pointers &pointers)
      : shader_(shader), requirements_(requirements), module_(module), decorator_(decorator),
        types_(types), values_(values), pointers_(pointers), declared_in_(shader) {}

  void declare_globals();
  // Declares the locals that `function` uses. Call it at the start of the function's first block.
  void declare_locals(Value function);
  // The variables that OpEntryPoint lists.
  Vec<Id> interface();

private:
  void declare(const Variable &variable, Section section);
  Id null_initializer(const Variable &variable);
  Id node_input_type(const Variable &variable);

  Shader &shader_;
  Requirements &requirements_;
  Module &module_;
  Decorator &decorator_;
  Types &types_;
  Values &values_;
  Pointers &pointers_;
  ValueMap<Value> declared_in_; // by local, the last function that declared it
};

} // namespace weft::spirv::write
