// The writer's state. Its functions are spread over this folder by subject.
#pragma once

#include "spirv/write/types.h"

#include <weft/texture.h>

namespace weft::spirv::write {

// Replaces the marks of docs/conventions.md with the code that models them, and takes apart the few
// texture instructions that SPIR-V has no form for.
void model_conventions(Shader &shader);

// Without the Vulkan memory model, SPIR-V says that an access is coherent, or that an image access
// or an atomic is volatile, only by a decoration on the memory. This adds those that are missing.
void declare_coherence(Shader &shader);

// How an op that is one SPIR-V instruction is written; spirv/opcodes.def names the forms.
enum class Form : uint8_t { none, direct, legacy, swapped, subgroup, intersection, columns, stop };
struct Opcode {
  spv::Op opcode = spv::OpNop;
  Form form = Form::none;
};
Opcode opcode_of(Op op);

class Writer {
public:
  // The shader's exits are legal and its conventions modelled. Only constants are added to it.
  Writer(Shader &shader, uint32_t version, bool buffer_blocks);

  void run();
  Module &module() { return module_; }
  // Whether the module uses something that Uniform storage with BufferBlock does not allow.
  bool needs_storage_buffer_class() const;

private:
  // A jump that has been written, and its arguments in `arguments_`.
  struct Edge {
    Id from;
    uint32_t first_argument;
    uint32_t previous; // to the same target, from 1
  };
  struct Target {
    Id label;
    uint32_t last_edge; // from 1
  };
  struct Frame {
    Value construct;
    bool flat = false;        // an `if` that is written as a conditional jump, with no merge block
    Id header = 0;            // the rest are of a loop
    uint32_t first_phi = 0;   // where in the code its phis start
    uint32_t continue_at = 0; // where its OpLoopMerge names the continue target; 0 until written
  };
  // What a pointer is in SPIR-V. Only those that something other than a deref uses are written.
  struct PointerFacts {
    bool used;
    bool non_uniform;
    bool untyped;
    bool merged;
    Value buffer; // stands for the buffer that it points into, unless it does so itself
    Id loaded;    // the descriptor behind it, and the block that loaded it
    Id loaded_in;
  };
  // An optional mask of an instruction, and the operands that go with its bits.
  struct Masked {
    uint32_t mask = 0;
    uint32_t count = 0;
    Id operands[12] = {};

    void add(uint32_t bit, WordList more = {});
    void append_to(Vec<Id> &list) const;
  };

  // writer.cpp
  void survey();
  Id zero_initializer(const Variable &variable);
  void write_variable(const Variable &variable, Section section);
  void write_entry_point();
  void write_modes(Id entry);
  void write_mode(Id entry, spv::ExecutionMode mode, WordList operands);
  void begin_function(Value function);
  void write_call(Value v);
  void write_instruction(Value v);
  Id id(Value v);
  Vec<Id> ids(Operands values);
  Id type_of(Value v) { return types_.type(shader_.type(v)); }
  Id emit(spv::Op opcode, Id type, WordList operands);
  Id emit(spv::Op opcode, Type type, WordList operands) {
    return emit(opcode, types_.type(type), operands);
  }
  void emit_void(spv::Op opcode, WordList operands) {
    module_.add(Section::code, opcode, operands);
  }
  // Writes `v` as one instruction, with or without a result.
  void define(Value v, spv::Op opcode, WordList operands);
  // `result` is a new id, which gets the name and the decorations of `v`.
  Id finish_value(Value v, Id result);
  void decorate_arithmetic(Value v, Id result);

  // flow.cpp. Those that return a Value give the last instruction that they have dealt with.
  Value write_structure(Value v);
  Value write_if(Value v);
  void write_selection(Value v);
  void write_switch(Value v);
  void write_block(Value v);
  void write_loop(Value v);
  void write_continuing(Value v);
  void write_end(Value v);
  void write_jump(Value v);
  void write_stop(Value v);
  bool can_continue_in_place(Value jump) const;
  bool leaves_at_once(Value arm) const;
  Id label_of(Value target);
  void note_arguments(Value target, Operands arguments);
  Id add_edge(Value target, Operands arguments);
  Id add_edge(Value jump);
  void add_back_edge(const Frame &loop, const Vec<Id> &arguments);
  void begin_block(Id label);
  void enter(Value target);
  void write_phis(Value target);
  void check_mergeable(Type type);
  void branch(spv::Op opcode, WordList operands);
  void write_loop_merge();
  void leave_loop_header();

  // values.cpp
  void write_plain(Value v);
  bool write_composite(Value v);
  bool write_arithmetic(Value v);
  void write_mapped(Value v, Opcode how);
  Type operands_with_signs(Value v, Vec<Id> &list);
  void write_part_of_pair(Value v);
  void write_integer_dot(Value v);
  Id write_select(Type type, Id condition, Type condition_type, Id a, Id b);
  Id extended(InstructionSet set, uint32_t number, Id type, WordList operands);
  Id as_type(Value v, Type type);
  Id as_unsigned(Value v);
  Id recast(Id value, Type from, Type to);
  Id relayout(Id value, Type from, Layout from_layout, Type to, Layout to_layout);

  // intrinsics.cpp
  bool write_intrinsic(Value v);
  bool write_subgroup(Value v);
  void write_reduction(Value v);
  bool write_ray_tracing(Value v);
  bool write_cooperative_matrix(Value v);
  Id payload_location(Value pointer);
  void need_ray_flags(Value flags);

  // memory.cpp
  bool write_memory(Value v);
  void write_deref(Value v);
  void need_indexing(Value element);
  void need_accessed_builtin(const Decorations &decorations);
  void need_variable_pointers(Type pointer);
  Value buffer_of(Value pointer);
  void note_choice(Value chosen, Value pointer);
  bool is_untyped(Value pointer);
  bool is_merged(Value pointer);
  Id pointer_type(Value pointer, uint32_t stride = 0);
  Id pointee_type(Value pointer);
  Id index_id(Value index);
  Id access_chain(Value pointer, uint32_t stride = 0);
  Id mark_non_uniform(Id result, bool non_uniform);
  Id accessed_pointer(Value access, Value pointer, Id written);
  Id accessed_pointer(Value access);
  void write_load(Value v);
  void write_store(Value v);
  Id stored_value(Value v);
  Masked memory_operands(Value v, Value pointer, bool stores);
  void write_array_length(Value v);
  void write_pointer_comparison(Value v);
  void write_atomic(Value v, Id pointer, Type type, Operands data, Set<Semantics> own_memory);
  void write_barrier(Value v);
  Id scope_id(Scope scope);
  Id semantics_id(Set<Semantics> semantics);

  // images.cpp
  bool is_passed_by_value(Type pointer) const;
  Id load_descriptor(Value pointer, bool non_uniform);
  Id image_of(Value pointer, bool non_uniform);
  Id sampled_image_of(const Texture &texture);
  ImageType image_type(Value pointer) const;
  void write_texture(Value v);
  void write_query(Value v, const Texture &texture);
  void write_sample(Value v, const Texture &texture);
  void write_fetch(Value v, const Texture &texture);
  Masked texture_operands(const Texture &texture);
  void write_image(Value v);
  void write_image_atomic(Value v);
  void write_image_store(Value v);
  void write_image_load(Value v, Value pointer, Value coordinate, Masked operands);
  Masked image_operands(Value v, bool stores);
  void finish_image_operands(Masked operands, Value v, const ImageType &image, Vec<Id> &list);
  void add_extension(Masked &operands, Value v, const ImageType &image);
  void write_size(Value v, Value pointer, Value level);
  void write_texel(Value v, spv::Op opcode, const ImageType &image, uint32_t count, WordList list);
  Id convert_texel(Id texel, Type from, Type to, Texel encoding);

  Shader &shader_;
  Context &context_;
  Module module_;
  Types types_;
  ValueMap<Id> ids_;
  ValueMap<PointerFacts> pointers_;
  ValueMap<Value> owners_; // of a local, the last function that declared it
  ValueMap<Target> targets_;
  Vec<Edge> edges_;
  Vec<Id> arguments_;
  Vec<Frame> frames_;
  Id block_ = 0; // being written; 0 in code that nothing reaches
  bool in_merge_block_ = false;
  uint32_t open_header_ = 0; // the frame, from 1, of a loop whose OpLoopMerge is still to come
  Id sparse_result_ = 0;
  uint32_t buffer_count_ = 0; // of storage buffers; an array counts as two
  uint32_t expansion_budget_;
};

} // namespace weft::spirv::write
