// Gives OpenGL's variables the forms that Vulkan has, so that no pass needs to know of them.
//
//   uniform vec4 tint;         ->    a block of push constants with one member, `loose_uniform`
//   uniform atomic_uint n;     ->    a storage buffer with one member, `atomic_counter`
//
// spirv/write/prepare/storage_classes.cpp turns them back.
#pragma once

#include <weft/shader.h>

namespace weft::spirv {

class OpenGlVariables {
public:
  explicit OpenGlVariables(Shader &shader)
      : shader_(shader), layouts_(shader.context()), constants_(shader.context()) {}

  // Makes a loose uniform or an atomic counter the one member of a block.
  void wrap(Value variable);
  // OpenGL numbers each kind of binding by itself. If two kinds have a number in common, this gives
  // each kind a set of its own.
  void separate_bindings();
  // OpenGL gives any vector one location as a vertex input, where the IR gives a dvec3 or a dvec4
  // two. This refuses such an input.
  void check_vertex_inputs() const;

private:
  // A type with offsets and strides. Each scalar is aligned to its own size.
  struct Layout {
    Type type;
    uint32_t size;
    uint32_t alignment;
  };
  Layout lay_out(Type type);
  Member place(Member member, uint32_t &end);
  Value with_layout(Value constant);

  Shader &shader_;
  HashMap<uint32_t, Layout> layouts_;  // by a type's bits
  HashMap<uint32_t, Value> constants_; // by a constant's id
  uint32_t end_ = 0;                   // of the loose uniforms so far
};

} // namespace weft::spirv
