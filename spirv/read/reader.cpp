// The SPIR-V reader: turns one entry point of a module into IR.
//
// Reader::read() goes through the declarations once, outlines the functions, and then reads those
// that the entry point calls, callees first. Each IR instruction is type-checked as it is made, and
// the regions are correct by construction, so the result needs no separate verification.
//
// The Reader owns the parts below, and sends each instruction to one of them by handlers.def. A
// part uses only parts that are listed before it, and its constructor names them. The one call in
// the other direction is DeferredConstantSource, in values.h.
//
//   The module's words
//     module_header.h       the header, the entry points and the capabilities
//     opcode_table.h        each opcode's shape, placement and handler
//     ids.h                 what each id stands for
//     instruction_stream.h  decodes the current instruction
//
//   Declarations
//     decorations.h         the decorations and names of each id
//     annotations.h         moves NonUniform, Coherent and Volatile to the accesses
//     modes.h               the memory model and the execution modes
//     types.h               types
//     opengl.h              OpenGL's loose uniforms, atomic counters and bindings
//     variables.h           variables and the entry point's interface
//
//   Values
//     emitter.h             makes decorated, type-checked IR instructions
//     regions.h             which regions are open, and so which values are in scope
//     values.h              resolves operands and defines results
//
//   Instruction handlers, by subject
//     arithmetic.h, composites.h, constants.h (with specialization), matrices.h, pointers.h,
//     memory.h, images.h, atomics.h, subgroups.h, stages.h, debug_info.h, extended.h,
//     tensor_layouts.h, matrix_rows.h, cooperative_vectors.h, tensors.h, nodes.h, graphs.h
//
//   Functions and control flow
//     outline.h             where the functions, blocks, calls and phis are
//     flow_graph.h          one function's edges, reachable blocks and joins
//     structurizer.h        turns that graph into nested regions
//     phis.h                turns phis into locals
//     functions.h           the order of functions, parameters, calls and returns
//     element_loops.h       calls for each element of a cooperative matrix
#include "spirv/grammar.h"
#include "spirv/read/arithmetic.h"
#include "spirv/read/atomics.h"
#include "spirv/read/composites.h"
#include "spirv/read/constants.h"
#include "spirv/read/cooperative_vectors.h"
#include "spirv/read/debug_info.h"
#include "spirv/read/decorations.h"
#include "spirv/read/element_loops.h"
#include "spirv/read/extended.h"
#include "spirv/read/functions.h"
#include "spirv/read/graphs.h"
#include "spirv/read/images.h"
#include "spirv/read/matrices.h"
#include "spirv/read/matrix_rows.h"
#include "spirv/read/memory.h"
#include "spirv/read/modes.h"
#include "spirv/read/nodes.h"
#include "spirv/read/phis.h"
#include "spirv/read/pointers.h"
#include "spirv/read/stages.h"
#include "spirv/read/structurizer.h"
#include "spirv/read/subgroups.h"
#include "spirv/read/tensors.h"
#include "spirv/read/types.h"

namespace weft::spirv {

namespace {

class Reader final : DeferredConstantSource {
public:
  // `entry_function` is the id of the entry point's function.
  Reader(Shader &shader, std::span<const uint32_t> words, const ReadOptions &options,
         uint32_t entry_function);

  void read(const EntryDeclaration &entry);
  Vec<SpecializationConstant> list_specialization_constants();

private:
  const Instruction &inst() const { return stream_.current(); }
  // Runs the handler of the current instruction.
  void dispatch() { handlers[inst().info->handler](*this); }

  uint32_t read_declarations();
  void read_functions(const EntryDeclaration &entry, uint32_t at);
  void outline_functions(uint32_t at);
  void read_function(const Function &function);
  void read_block_body(const Block &block);
  void read_range(uint32_t at, uint32_t end);

  void read_constant_operation();
  Value emit_deferred_constant(const Id &constant) override;

  static void skip() {}
  static void refuse_misplaced() { malformed("it cannot stand here"); }
  void refuse_unsupported() const;

  using Handler = void (*)(Reader &);
  static const Handler handlers[];

  Shader &shader_;

  IdTable ids_;
  InstructionStream stream_;
  DecorationTable decorations_;
  PointerAnnotations annotations_;
  ModeReader modes_;
  TypeReader types_;
  OpenGlVariables opengl_;
  VariableTable variables_;
  Emitter emitter_;
  ValueTable values_;

  ArithmeticReader arithmetic_;
  CompositeReader composites_;
  ConstantReader constants_;
  MatrixReader matrices_;
  PointerReader pointers_;
  MemoryReader memory_;
  ImageReader images_;
  AtomicReader atomics_;
  SubgroupReader subgroups_;
  StageReader stages_;
  DebugInfoReader debug_info_;
  ExtendedReader extended_;
  TensorLayoutReader tensor_layouts_;
  MatrixRowReader rows_;
  CooperativeVectorReader vectors_;
  TensorReader tensors_;
  NodeReader nodes_;
  GraphReader graphs_;

  ModuleOutline outline_;
  FlowGraph graph_;
  Structurizer structurizer_;
  PhiReader phis_;
  FunctionBuilder functions_;
  ElementLoopReader element_loops_;
};

// By OpcodeInfo::handler: first in the order of OpcodeForm, and then in that of handlers.def.
#define WEFT_CALL(handler) [](Reader &reader) { reader.handler(); }
constinit const Reader::Handler Reader::handlers[] = {
    WEFT_CALL(refuse_unsupported),         WEFT_CALL(arithmetic_.read_direct),
    WEFT_CALL(arithmetic_.read_swapped),   WEFT_CALL(subgroups_.read_subgroup),
    WEFT_CALL(stages_.read_intersection),  WEFT_CALL(stages_.read_columns),
    WEFT_CALL(functions_.read_terminator),
#define WEFT_HANDLER(placement, handler, ...) WEFT_CALL(handler),
#include "spirv/read/handlers.def"
#undef WEFT_HANDLER
};
#undef WEFT_CALL

// clang-format off
Reader::Reader(Shader &shader, std::span<const uint32_t> words, const ReadOptions &options,
               uint32_t entry_function)
    : shader_(shader),
      ids_(shader, words),
      stream_(words, ids_),
      decorations_(shader, options, stream_, ids_),
      annotations_(shader),
      modes_(shader, stream_, ids_, entry_function),
      types_(shader, inst(), ids_, decorations_, modes_),
      opengl_(shader),
      variables_(shader, stream_, ids_, decorations_, opengl_),
      emitter_(shader, inst(), decorations_),
      values_(shader, inst(), ids_, decorations_, annotations_, variables_, emitter_, *this),
      arithmetic_(shader, inst(), types_, emitter_, values_),
      composites_(shader, inst(), ids_, annotations_, types_, variables_, emitter_, values_),
      constants_(shader, options, inst(), ids_, decorations_, emitter_, values_, composites_),
      matrices_(shader, inst(), ids_, emitter_, values_, composites_),
      pointers_(shader, inst(), ids_, decorations_, annotations_, modes_, types_, emitter_, values_),
      memory_(shader, inst(), ids_, annotations_, variables_, emitter_, values_),
      images_(shader, inst(), ids_, annotations_, emitter_, values_, composites_),
      atomics_(shader, inst(), ids_, emitter_, values_, images_),
      subgroups_(inst(), ids_, emitter_, values_),
      stages_(shader, inst(), ids_, variables_, emitter_, values_),
      debug_info_(shader, inst(), ids_, emitter_.builder()),
      extended_(shader, inst(), ids_, emitter_, values_, matrices_, debug_info_),
      tensor_layouts_(shader, inst(), ids_, emitter_, values_),
      rows_(shader, emitter_, values_),
      vectors_(inst(), ids_, emitter_, values_, memory_),
      tensors_(shader, inst(), ids_, emitter_, values_),
      nodes_(shader, inst(), ids_, decorations_, emitter_, values_),
      graphs_(shader, stream_, ids_, variables_, emitter_, values_),
      outline_(shader.context(), stream_),
      graph_(shader.context(), stream_, ids_, types_, outline_),
      structurizer_(shader, stream_, emitter_, values_, graph_),
      phis_(shader, stream_, decorations_, emitter_.builder(), values_, graph_),
      functions_(shader, stream_, ids_, decorations_, variables_, emitter_, values_, outline_),
      element_loops_(shader, inst(), ids_, emitter_, values_, memory_, tensor_layouts_, functions_) {}
// clang-format on

void Reader::read(const EntryDeclaration &entry) {
  SourceLine &line = emitter_.builder().line;
  try {
    const uint32_t functions_at = read_declarations();
    line = {};
    if (stream_.opcode_at(entry.at) == spv::OpGraphEntryPointARM)
      graphs_.read_graph(entry);
    else
      read_functions(entry, functions_at);

    if (decorations_.has_pointer_annotations() || modes_.has_descriptor_heaps())
      annotations_.propagate();
    if (constants_.frozen_defaults() != 0)
      shader_.set_mode(Mode::frozen_defaults, constants_.frozen_defaults());
  } catch (Error &error) {
    attach_location(error, stream_.words(), inst().at);
    if (line.line != 0)
      error.source = join({shader_.text(line.file), ":", line.line});
    throw;
  }
}

Vec<SpecializationConstant> Reader::list_specialization_constants() {
  Vec<SpecializationConstant> list(shader_.context());
  constants_.list_into(list);
  try {
    read_declarations();
  } catch (Error &error) {
    // A declaration that fails with the default values may succeed once it is specialized.
    if (list.empty()) {
      attach_location(error, stream_.words(), inst().at);
      diagnose_truncation(shader_.context(), error, stream_.words());
      throw;
    }
  }
  return list;
}

void Reader::read_functions(const EntryDeclaration &entry, uint32_t at) {
  outline_functions(at);
  modes_.read_postponed_modes(entry, constants_.workgroup_size());
  variables_.read_interface(entry);
  functions_.start(entry.function_id);
  while (const Function *const function = functions_.next_function())
    read_function(*function);
  functions_.finish_entry_point();
  if (!modes_.shared_input().empty())
    nodes_.share_input(modes_.shared_input());
  if (shader_.has(Mode::opengl)) {
    opengl_.check_vertex_inputs();
    opengl_.separate_bindings();
  }
}

// Reads everything before the first function, and returns that function's offset.
uint32_t Reader::read_declarations() {
  uint32_t at = header_words;
  while (at < stream_.words().size()) {
    const uint32_t next = stream_.offset_after(at);
    if (stream_.decode(at).placement > Placement::anywhere) [[unlikely]] {
      if (inst().opcode == spv::OpFunction || inst().info->placement == Placement::graph)
        break;
      malformed("it cannot stand outside a function");
    }
    dispatch();
    at = next;
  }
  return at;
}

void Reader::outline_functions(uint32_t at) {
  while (at < stream_.words().size()) {
    const Placement placement = stream_.decode(at).placement;
    if (inst().opcode == spv::OpFunction) {
      at = outline_.add_function();
      continue;
    }
    if (placement == Placement::graph)
      return;
    if (placement != Placement::anywhere && placement != Placement::unsupported)
      malformed("it cannot stand between functions");
    dispatch();
    at = stream_.offset_after(at);
  }
}

void Reader::read_function(const Function &function) {
  functions_.begin_function();
  const std::span<const Block> blocks = outline_.blocks(function);
  const std::span<const uint32_t> phis = outline_.phis(function);
  if (blocks.size() == 1 && phis.empty() && blocks[0].merge_at == 0 &&
      stream_.opcode_at(blocks[0].terminator_at) == spv::OpReturn) {
    // Straight-line code needs no graph.
    read_block_body(blocks[0]);
    stream_.decode(blocks[0].terminator_at);
    dispatch();
  } else {
    graph_.analyze(function);
    phis_.prepare(phis);
    structurizer_.start();
    for (uint32_t index; (index = structurizer_.next_block()) != no_block;) {
      read_block_body(blocks[index]);
      if (!phis.empty())
        phis_.store_inputs(index);
      if (!structurizer_.read_branch(index))
        dispatch();
    }
  }
  functions_.end_function();
}

// Reads all but the block's label, merge instruction and terminator.
void Reader::read_block_body(const Block &block) {
  emitter_.builder().line = {};
  uint32_t at = block.label_at + 2;
  if (block.merge_at != 0) {
    read_range(at, block.merge_at);
    at = stream_.offset_after(block.merge_at);
  }
  read_range(at, block.terminator_at);
}

void Reader::read_range(uint32_t at, uint32_t end) {
  while (at < end) {
    const uint32_t next = stream_.offset_after(at);
    if (stream_.decode(at).placement == Placement::module) [[unlikely]]
      malformed("it cannot stand inside a function");
    dispatch();
    at = next;
  }
}

// OpSpecConstantOp is read as the instruction that it names, and the result is folded.
void Reader::read_constant_operation() {
  stream_.unwrap_constant_operation();
  constants_.check_operation();
  if (constants_.defer_operation())
    return;
  dispatch();
  constants_.fold_operation();
}

// This runs in the middle of the instruction that uses the constant.
Value Reader::emit_deferred_constant(const Id &constant) {
  if (ids_.defining_opcode(constant) != spv::OpSpecConstantOp)
    return constants_.emit_deferred_composite(constant);
  const Instruction user = inst();
  Id result = {}; // the constant's own entry stays deferred, for its other uses
  stream_.decode(constant.at);
  stream_.unwrap_constant_operation();
  stream_.set_result(result);
  dispatch();
  stream_.restore(user);
  return {result.data};
}

void Reader::refuse_unsupported() const {
  const Enumerant *const known = find_enumerant(Group::opcode, inst().opcode);
  if (known == nullptr)
    unsupported("the opcode is unknown");
  if (known->capability_count == 0)
    unsupported("the instruction is not supported");
  unsupported("the instruction is not supported; it belongs to capability ",
              enumerant_name(Group::capability, known->capabilities()[0]));
}

} // namespace

} // namespace weft::spirv

namespace weft {

Result<Shader> read_spirv(Context &context, std::span<const uint32_t> words,
                          const ReadOptions &options) {
  return attempt([&] {
    try {
      const spirv::EntryDeclaration entry =
          spirv::choose_entry_point(spirv::read_entry_points(context, words), options);
      if (options.capabilities)
        spirv::check_device_capabilities(context, words, *options.capabilities);
      Shader shader(context, entry.entry.stage, static_cast<uint32_t>(words.size() / 4));
      shader.set_entry_name(entry.entry.name);
      shader.set_mode(Mode::spirv_version, words[1] & 0xffff00);
      spirv::set_pipeline_modes(shader, options);
      spirv::Reader(shader, words, options, entry.function_id).read(entry);
      return shader;
    } catch (Error &error) {
      spirv::diagnose_truncation(context, error, words);
      throw;
    }
  });
}

Result<Vec<SpecializationConstant>> list_specialization_constants(Context &context,
                                                                  std::span<const uint32_t> words) {
  return attempt([&] {
    Shader shader(context, spirv::read_entry_points(context, words)[0].entry.stage);
    const ReadOptions options;
    return spirv::Reader(shader, words, options, 0).list_specialization_constants();
  });
}

} // namespace weft
