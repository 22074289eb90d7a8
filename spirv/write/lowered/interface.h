// What the models of inputs, outputs and built-ins share.
#pragma once

#include "spirv/write/lowered/lowered.h"

namespace weft::spirv::write {

// A lowered load, interpolation or store of an input or an output, taken apart.
struct InterfaceAccess {
  InterfaceAccess(const Shader &shader, Value access);

  Op op;
  Attrs attrs;
  Storage storage;
  Type type;         // that it moves
  Value stored = {}; // of a store
  Value offset;      // in locations, or a built-in's element
  Value vertex = {}; // or primitive
  Value where = {};  // the sample, the offset or the vertex of an interpolation

  bool interpolates() const {
    return op == Op::interpolate_input || op == Op::interpolate_system_value;
  }
  // Makes the access through `pointer`, with `value` if it is a store. Returns what was loaded.
  Value through(Builder &b, Value pointer, Value value = {}) const;
};

// The length of the array over vertices or primitives that such a variable has.
uint32_t vertex_array_length(const Shader &shader, Storage storage, Set<Qualifier> qualifiers);

// Adds the qualifiers that SPIR-V allows on an input or an output.
void add_qualifiers(Shader &shader, Value variable, Set<Qualifier> qualifiers);

// Decorates an output with its stream, and with its place in a transform-feedback buffer.
void add_feedback(Shader &shader, Value variable, const FeedbackInfo &feedback);

} // namespace weft::spirv::write
