// The passes that rewrite what a back end gets into variables and pointers again.
//
// They declare each variable from the instructions and the shader information, as a back end would
// set up its hardware. The variables that the module once had are not reused, so a fact that a
// lowering loses is missing from the written module too.
#pragma once

#include <weft/alias.h>
#include <weft/builder.h>
#include <weft/info.h>
#include <weft/op_properties.h>
#include <weft/spirv_writer.h>

namespace weft::spirv::write {

class SlotMap;

// Runs those of the passes below that the shader needs. Returns the types that lowered loads take
// from the push constants: once those are words, a narrow one of these types lies in no memory, and
// needs its storage capability all the same.
Vec<Type> model_lowered_forms(Shader &shader, const WriteOptions &options);

void model_masks(Shader &shader);
// `frcp`, `fsat` and a ballot of fewer than four words. The model also takes saturating sums apart.
bool is_hardware_op(const Shader &shader, Value v);
void model_hardware_ops(Shader &shader);
// Textures, samplers, images and acceleration structures that are named by an offset into a heap.
void model_heaps(Shader &shader);
// Textures, samplers, images and acceleration structures that are named by slot.
void model_descriptor_slots(Shader &shader, SlotMap &slots);
// Buffers that are named by slot, and physical addresses.
void model_buffers(Shader &shader, SlotMap &slots);
// Shared, scratch, push-constant and constant memory, payloads and the shader record.
void model_offset_memory(Shader &shader, const ShaderInfo &info);
void model_varyings(Shader &shader, const ShaderInfo &info);
void model_builtins(Shader &shader, const ShaderInfo &info);

// These keep the module from needing a feature that the application's module did without. A
// lowering reaches the bits of a half through a 16-bit integer, and the first uses a word in its
// place.
void bitcast_halves_as_pairs(Shader &shader);
void widen_narrow_values(Shader &shader, bool has_float16);
void split_address_arithmetic(Shader &shader);

// `v op number` on a u32, folded where `v` is a constant or the number changes nothing.
Value with_u32(Builder &b, Op op, Value v, uint32_t number);

// A pointer to the descriptor of this type at a byte offset into its heap.
Value heap_descriptor(Builder &b, Type type, Value offset, bool non_uniform);
// Gives `image` the descriptor's own shape, where `retyped` says that an instruction with these
// attributes treats it as another.
void set_shape(ImageType &image, Attrs attrs);

// The attributes of a lowered access, for the same access through a pointer.
Attrs pointer_access_attrs(const Shader &shader, Value access);

// The data of a lowered store or atomic: its operands after the address.
Operands data_of(const Shader &shader, Value access);
// Whether it loads four words from a constant offset that is a multiple of 16. Such a load is
// written as one, because lavapipe's linear rasterizer misreads a colour that is loaded word by
// word.
bool loads_whole_row(const Shader &shader, Value access);

// Writes a lowered load or store as accesses of its scalars. `parts` is what each component is
// moved as: one scalar, or two words. `access_part(component, part, value)` stores that part, or
// loads it if there is no value. Returns what the whole load gives.
template <class AccessPart>
Value access_by_parts(Builder &b, Value access, Type parts, AccessPart access_part) {
  const Shader &shader = b.shader();
  const Type type = accessed_type(shader, access);
  const bool loads = is_load(shader.op(access));
  Vec<Value> components(shader.context());
  for (uint32_t i = 0; i < type.components(); ++i) {
    const Value stored =
        loads ? Value{} : b.bitcast(b.extract(data_of(shader, access)[0], i), parts);
    Value loaded[2];
    for (uint32_t part = 0; part < parts.components(); ++part)
      loaded[part] = access_part(i, part, loads ? Value{} : b.extract(stored, part));
    if (loads)
      components.push_back(
          b.bitcast(b.vector(std::span(loaded, parts.components())), type.component()));
  }
  return loads ? b.vector(components.from(0)) : Value{};
}

} // namespace weft::spirv::write
