// Writes a shader as a SPIR-V module.
//
// First the passes of lowered/ and prepare/, and legalize_exits(), rewrite a copy of the shader
// into IR that SPIR-V can express. Then one walk hands each instruction to the part that writes it.
// Each part owns its state, and is given only the parts that it uses, which are always above it in
// this list.
//
//   requirements    the version, capabilities and extensions
//   module          sections, ids and interning
//   opcodes         the SPIR-V instruction for each op that has one
//   decorator       decorations and names
//   types           types in each layout, and the capabilities that their uses need
//   code            the current block; emits instructions and conversions
//   values          the id of each IR value; constants
//   pointers        what is known of each pointer; access chains
//   descriptors     the images and samplers loaded in the current block
//   variables       global and local variables; the entry point's interface
//   entry_point     the entry point, execution modes and the memory model
//   functions       signatures and calls
//   control_flow    blocks, branches and phis
//   graph           a data graph, in place of the last three
//   instructions/   one file for each family of instructions
//
// To write ops that SPIR-V lacks, add a pass to lowered/ or prepare/ if other IR can express them.
// Otherwise add a family to instructions/, and a line to Writer::write_instruction().
#include "lower/control_flow/legalize_exits.h"
#include "spirv/write/control_flow.h"
#include "spirv/write/entry_point.h"
#include "spirv/write/functions.h"
#include "spirv/write/graph.h"
#include "spirv/write/instructions/families.h"
#include "spirv/write/instructions/images.h"
#include "spirv/write/lowered/lowered.h"
#include "spirv/write/prepare/prepare.h"
#include "spirv/write/variables.h"
#include "support/fail.h"

#include <weft/spirv_writer.h>

namespace weft::spirv::write {

namespace {

constexpr uint32_t default_version = version_1(5);

// Connects the parts, and walks the shader once.
class Writer {
public:
  Writer(Shader &shader, uint32_t version, bool buffer_blocks, bool has_float16)
      : shader_(shader), requirements_(shader, version), module_(shader.context(), requirements_),
        decorator_(shader, requirements_, module_),
        types_(shader, requirements_, module_, decorator_, buffer_blocks),
        code_(shader, requirements_, module_, types_),
        values_(shader, module_, decorator_, types_, code_, has_float16),
        pointers_(shader, requirements_, decorator_, types_, code_, values_),
        descriptors_(shader, types_, code_, values_, pointers_),
        variables_(shader, requirements_, module_, decorator_, types_, values_, pointers_),
        control_flow_(shader, types_, code_, values_, pointers_),
        memory_(shader, requirements_, types_, code_, values_, pointers_),
        images_(shader, requirements_, types_, code_, values_, pointers_, descriptors_, memory_) {}

  void run(std::span<const Type> push_constants) {
    for (const Type type : push_constants)
      types_.require_storage(type, Storage::push_constant);
    variables_.declare_globals();
    if (shader_.has(Mode::data_graph)) {
      write_graph(shader_, requirements_, module_, types_, code_, values_);
    } else {
      write_functions();
      write_entry_point(shader_, requirements_, module_, types_, values_.id(shader_.entry_point()),
                        variables_.interface());
    }
    types_.finish();
    requirements_.resolve_choices();
    write_memory_model(shader_, requirements_, module_);
  }

  const Requirements &requirements() const { return requirements_; }
  const Module &module() const { return module_; }

private:
  // The entry point goes first, as in glslang's modules. Lavapipe 26.2 relies on that when it
  // splits cooperative matrices.
  void write_functions() {
    Vec<Value> functions(shader_.context(), 1, shader_.entry_point());
    for (Value v = shader_.first(); v; v = shader_.next(shader_.end_of(v))) {
      values_.bind(v, module_.new_id());
      if (v != shader_.entry_point())
        functions.push_back(v);
    }
    for (const Value function : functions)
      write_function(function);
  }

  void write_function(Value v) {
    try {
      for (const Value stop = shader_.next(shader_.end_of(v)); v != stop; v = shader_.next(v)) {
        if (shader_.op(v) == Op::function)
          begin_function(v);
        else if (shader_.is(v, Trait::structure))
          v = control_flow_.write(v);
        else if (code_.block() != 0) // otherwise it is unreachable
          write_instruction(v);
      }
    } catch (Error &error) {
      shader_.attach_location(error, v);
      throw;
    }
  }

  void begin_function(Value function) {
    write_function_header(shader_, module_, types_, code_, values_, function);
    control_flow_.begin_function(function);
    variables_.declare_locals(function);
  }

  void write_instruction(Value v) {
    if (shader_.op(v) == Op::call)
      return write_call(shader_, types_, code_, values_, pointers_, descriptors_, v);
    const bool written =
        pointers_.write(v) || memory_.write(v) || images_.write(v) ||
        write_composite(shader_, types_, code_, values_, pointers_, v) ||
        write_arithmetic(shader_, requirements_, types_, code_, values_, v) ||
        write_subgroup_op(shader_, requirements_, types_, code_, values_, v) ||
        write_ray_op(shader_, requirements_, types_, code_, values_, v) ||
        write_cooperative_matrix_op(shader_, requirements_, types_, code_, values_, pointers_,
                                    memory_, v) ||
        write_tensor_addressing(shader_, requirements_, module_, types_, code_, values_, pointers_,
                                memory_, v) ||
        write_cooperative_vector_op(shader_, types_, code_, values_, pointers_, memory_, v) ||
        write_descriptor_op(shader_, requirements_, module_, types_, code_, values_, descriptors_,
                            memory_, v) ||
        write_node_op(shader_, module_, types_, code_, values_, v) ||
        write_other_intrinsic(shader_, types_, code_, values_, v);
    if (!written)
      write_from_table(shader_, types_, code_, values_, v, opcode_of(shader_.op(v)));
  }

  const Shader &shader_;
  Requirements requirements_;
  Module module_;
  Decorator decorator_;
  Types types_;
  Code code_;
  Values values_;
  Pointers pointers_;
  Descriptors descriptors_;
  Variables variables_;
  ControlFlow control_flow_;
  Memory memory_;
  Images images_;
};

// Whether the module uses something that Uniform storage with BufferBlock does not allow.
bool needs_storage_buffer_class(const Requirements &requirements) {
  return requirements.has(spv::CapabilityStorageBuffer8BitAccess) ||
         requirements.has(spv::CapabilityVariablePointersStorageBuffer) ||
         requirements.has(spv::CapabilityUntypedPointersKHR) ||
         requirements.has(spv::CapabilityCooperativeMatrixKHR) ||
         requirements.has(spv::CapabilityCooperativeMatrixNV);
}

} // namespace

} // namespace weft::spirv::write

namespace weft {

Result<Vec<uint32_t>> write_spirv(const Shader &shader, const WriteOptions &options) {
  using namespace spirv::write;
  return attempt([&] {
    uint32_t version = shader.mode(Mode::spirv_version).value_or(default_version);
    if (version < spirv::version_1(0) || version > spv::Version || version % 256 != 0)
      unsupported("SPIR-V has no version with the number ", version);
    Shader prepared = shader.clone();
    const Vec<Type> push_constants = model_lowered_forms(prepared, options);
    model_conventions(prepared);
    declare_coherence(prepared);
    outline_element_loops(prepared);
    legalize_exits(prepared, ExitPolicy::spirv);
    restore_storage_classes(prepared);

    // What a module needs is known once it is written. The rare one that needs a later version, or
    // the StorageBuffer class at an early one, is written again.
    bool buffer_blocks = true;
    for (;;) {
      buffer_blocks &= version < spirv::version_1(3);
      Writer writer(prepared, version, buffer_blocks, options.has_float16);
      writer.run(push_constants);
      if (writer.requirements().least_version() > version)
        version = writer.requirements().least_version();
      else if (buffer_blocks && needs_storage_buffer_class(writer.requirements()))
        buffer_blocks = false;
      else
        return writer.module().assemble();
    }
  });
}

} // namespace weft
