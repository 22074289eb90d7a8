// The reader's state. Its member functions are grouped by subject over this folder's files.
//
// It walks the declarations once, outlines the functions, and then reads those that the entry point
// calls, callees first. Every instruction that it makes is checked as it is made, and regions are
// right by construction, so the result needs no separate verification.
#pragma once

#include "ir/internals.h"
#include "ir/verify/typing.h"
#include "spirv/grammar.h"
#include "spirv/mappings.h"
#include "spirv/read/annotations.h"
#include "spirv/read/flow_graph.h"
#include "spirv/read/ids.h"
#include "spirv/read/module_header.h"
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/texture.h>

namespace weft::spirv {

// Where an instruction may stand. An `ending` one is last in its block, and an `outline` one is
// taken by the walk over functions and blocks.
enum class Place : uint8_t { nowhere, module, anywhere, body, ending, outline };

struct OpcodeInfo {
  uint8_t handler;
  Place place;
  uint8_t least_words;
  uint8_t most_words; // 0 for any number
  bool has_type;
  bool has_result;
  Op op; // for a row of spirv/opcodes.def
};

struct OpcodeTable {
  static constexpr uint32_t size = 6144;
  OpcodeInfo rows[size];
};
extern const OpcodeTable opcode_table;

// The last row is no instruction, and stands for all past the table.
inline const OpcodeInfo &opcode_info(uint32_t opcode) {
  return opcode_table.rows[opcode < OpcodeTable::size ? opcode : OpcodeTable::size - 1];
}

enum class InstructionSet : uint8_t {
  glsl,
  amd_gcn,
  amd_ballot,
  amd_trinary,
  amd_vertex,
  debug_printf,
  debug_lines,
  skipped,
};

// A name or a decoration of an id, left in the module until something asks for it.
struct Note {
  static constexpr uint32_t name = UINT32_MAX;  // as `decoration`
  static constexpr uint32_t whole = UINT32_MAX; // as `member`

  uint32_t decoration;
  uint32_t member;
  uint32_t argument; // a decoration's first operand; a name's word offset
  uint32_t next;
};

Set<FastMath> fast_math_flags(uint32_t mask);

struct ImageOperands;

class Reader {
public:
  Reader(Shader &shader, std::span<const uint32_t> words, const ReadOptions &options);

  void read(const EntryDeclaration &entry);
  Vec<SpecializationConstant> list_specialization_constants();

  // The handlers, each called with the current instruction decoded.
#define WEFT_HANDLER(place, name, ...) void name();
#include "spirv/read/handlers.def"
#undef WEFT_HANDLER
  void read_direct();
  void read_swapped();
  void read_subgroup();
  void read_intersection();
  void read_columns();
  void read_stop();
  void read_unsupported();

private:
  friend class Structurizer;
  friend class MatrixMath;

  // The current instruction (reader.cpp).
  const OpcodeInfo &decode(uint32_t at);
  void dispatch(const OpcodeInfo &info);
  void read_declarations();
  void read_range(uint32_t at, uint32_t end);
  uint32_t word(uint32_t index) const {
    if (index >= operand_count_) [[unlikely]]
      malformed("it has too few operands");
    return operands_[index];
  }
  std::span<const uint32_t> words_from(uint32_t index) const {
    return index < operand_count_ ? std::span(operands_ + index, operand_count_ - index)
                                  : std::span<const uint32_t>();
  }
  // Operand `index` of the instruction that defined an id, counted from its first word.
  uint32_t word_of(const Id &id, uint32_t index) const { return words_[id.at + index]; }
  uint32_t opcode_at(uint32_t at) const { return opcode_of(words_[at]); }

  // Ids (ids.cpp).
  Id &define(IdKind kind, uint32_t data = 0) {
    Id &id = *result_;
    if (id.kind != IdKind::undefined) [[unlikely]]
      malformed("its result id is defined twice");
    id.kind = kind;
    id.data = data;
    id.region = region_;
    id.at = at_;
    return id;
  }
  void define_value(Value v) {
    define(IdKind::value, v.id);
    if (result_->notes != 0) [[unlikely]]
      decorate_value(v);
  }
  // For a value of any type that the instruction may declare, which is checked.
  void define_declared(Value v);
  Id &expect(uint32_t id, IdKind kind, const char *what) {
    Id &entry = ids_[id];
    if (entry.kind != kind) [[unlikely]]
      refuse_id(id, what);
    return entry;
  }
  [[noreturn, gnu::cold]] void refuse_id(uint32_t id, const char *what);
  Type type(uint32_t id) {
    const Id &entry = ids_[id];
    if (entry.kind != IdKind::type && entry.kind != IdKind::forward_pointer) [[unlikely]]
      refuse_id(id, "a type");
    return {entry.data};
  }
  Type result_type() { return type(result_type_id_); }
  // The type that a value of this SPIR-V type has in the IR: an image, a sampler or an array of
  // descriptors becomes a pointer.
  Type value_type(Type declared);
  bool is_descriptor(Type type) const;
  Value value(uint32_t id) {
    const Id &entry = ids_[id];
    if (entry.kind == IdKind::value && region_open_[entry.region]) [[likely]]
      return {entry.data};
    return indirect_value(id);
  }
  Value operand(uint32_t index) { return value(word(index)); }
  Value value_as(uint32_t id, Type wanted);
  Value as(Value v, Type wanted, const char *what) {
    return shader_.type(v) == wanted ? v : retype(v, wanted, what);
  }
  [[gnu::cold]] Value retype(Value v, Type wanted, const char *what);
  Value indirect_value(uint32_t id);
  Value held_value(const Id &entry);
  Value bring_into_scope(Value v);
  Value reload(Value v);
  uint64_t constant(uint32_t id);
  uint32_t constant32(uint32_t id);
  [[noreturn, gnu::cold]] void refuse_type(const char *what, Type found, Type wanted) const;

  // Making instructions (ids.cpp).
  Value emit(Op op, Type type, ValueList operands = {}, Attrs attrs = {}) {
    const Value v = emit_unchecked(op, type, operands, attrs);
    check_types(shader_, v);
    return v;
  }
  Value emit_unchecked(Op op, Type type, ValueList operands, Attrs attrs = {}) {
    if (result_->notes != 0) [[unlikely]]
      attrs |= decorated_attrs(op);
    return builder_.emit(op, type, operands, attrs);
  }
  // Emits `op` on the instruction's operands from `first` on, and defines the result.
  void emit_result(Op op, uint32_t first, Attrs attrs = {});
  std::span<Value> gather(uint32_t first);

  // Names and decorations (decorations.cpp).
  void add_note(uint32_t target, Note note);
  template <class Visit> void for_notes(const Id &id, Visit visit) {
    size_t steps = 0;
    for (uint32_t i = id.notes; i != 0; i = notes_[i].next, ++steps)
      visit(Note(notes_[i])); // a copy, since `visit` may add notes
    shader_.charge_budget(steps);
  }
  std::optional<uint32_t> find_decoration(const Id &id, uint32_t decoration);
  Name name_in(const Note &note);
  void apply(const Note &note, Name &name, Decorations &decorations);
  void name_value(Value v);
  void decorate_value(Value v);
  Attrs decorated_attrs(Op op);
  uint32_t array_stride(const Id &type);

  // Declarations (types.cpp, constants.cpp, variables.cpp, modes.cpp).
  Id &define_type(Type type) { return define(IdKind::type, type.bits); }
  Storage storage_class(uint32_t number) const;
  // As a local or a composite value holds it: each image and sampler becomes a pointer.
  Type held_type(Type declared);
  void define_constant(Value v);
  uint64_t specialized(Type type, uint64_t bits);
  const Specialization *find_specialization(Type type);
  Value make_deferred(uint32_t id);
  const OpcodeInfo &decode_constant_op();
  void define_deferred(uint32_t depth);
  Value make_deferred_op(const Id &entry);
  Value make_variable(Id &id);
  void read_interface(const EntryDeclaration &entry);
  void store_deferred_initializers(Value entry_point);
  void read_modes();
  void read_mode(uint32_t mode);
  void read_float_control(Mode mode);

  // Memory (memory.cpp).
  // A deref for a pointer id. An untyped pointer takes `pointee`, where one is given.
  Value pointer(uint32_t id, Type pointee = {}) {
    const Value v = ids_[id].kind == IdKind::value ? value(id) : Value{};
    if (v && shader_.type(v).is_pointer() && shader_.pointee(shader_.type(v))) [[likely]]
      return v;
    return indirect_pointer(id, pointee);
  }
  Value indirect_pointer(uint32_t id, Type pointee);
  const Id &declared_type(uint32_t id);
  Value cast(Value pointer, Type pointee, Storage storage);
  void follow_indices(Value base, uint32_t first);
  void mark_non_uniform(Value deref);
  Attrs memory_operands(uint32_t &index);
  std::pair<Attrs, Attrs> copy_operands(uint32_t index);
  const Id &declared_pointer(uint32_t id);
  Scope scope(uint32_t id);
  Set<Semantics> semantics(uint32_t id);
  void load_descriptor(Value source, Type type);
  void store(Value target, Value v, Attrs attrs = {});

  // Composites and arithmetic (composites.cpp, matrices.cpp, extended.cpp).
  Value held_operand(uint32_t id) {
    return ids_[id].kind == IdKind::descriptor ? spread(value(id)) : value(id);
  }
  Value spread(Value descriptors);
  // Like define_declared(), and also takes an array of descriptors in its held type.
  void define_held(Value v) {
    if (shader_.type(v).is(Kind::array) && shader_.type(v) == held_type(result_type()))
      define_value(v);
    else
      define_declared(v);
  }
  Value extract(Value composite, uint32_t index);
  Value construct(Type type, std::span<Value> parts);
  void define_pair(Value first, Value second);
  void read_glsl(uint32_t number);
  void read_glsl_split(uint32_t number);
  void read_glsl_matrix(uint32_t number);
  void read_debug_line(uint32_t number);
  void set_line(uint32_t file_id, uint32_t line);
  std::string_view string_of(uint32_t id);

  // Images (images.cpp).
  struct Descriptors {
    Value image;
    Value sampler;
    ImageType type;
    Attrs attrs; // all that the descriptors decide
  };
  Descriptors descriptors(uint32_t id);
  Descriptors describe_image(Value image);
  Attrs storage_image_attrs(const Descriptors &image);
  ImageOperands image_operands(uint32_t index);
  Value coordinate(Value given, uint32_t components);
  Type texel_type(bool sparse);
  Value emit_texture(Texture &texture);
  void define_texel(Value texel, bool sparse);
  Value image_atomic(const Id &texel_pointer, Type type, ValueList data, Attrs attrs);

  // Subgroups (subgroups.cpp).
  void check_subgroup_scope();
  Attrs cluster(uint32_t id);

  // Functions and blocks (functions.cpp, flow_graph.cpp, structurizer.cpp).
  void outline_functions(uint32_t at);
  uint32_t outline_function(uint32_t at);
  void read_called_functions();
  void read_function(Function &function);
  void prepare_phis(const Function &function);
  void read_block(const Block &block);
  uint32_t block_of(uint32_t label);
  void analyze_edges(const Function &function);
  void list_edges(uint32_t index);
  void find_joins(std::span<const uint32_t> postorder);
  uint32_t literal_words(uint32_t selector);
  void emit_regions(const Function &function);
  void open_region();

  Shader &shader_;
  Context &context_;
  const ReadOptions &options_;
  std::span<const uint32_t> words_;
  Builder builder_;
  IdTable ids_;

  uint32_t at_ = 0;
  uint32_t opcode_ = 0;
  const uint32_t *operands_ = nullptr; // after the result's type and id
  uint32_t operand_count_ = 0;
  uint32_t result_type_id_ = 0;
  Id *result_ = &no_result_;
  Id no_result_ = {};
  Op op_ = Op::none;

  uint32_t entry_id_ = 0;
  uint32_t functions_at_ = 0;
  uint32_t frozen_defaults_ = 0;
  Value workgroup_size_;
  bool has_64_bit_integers_ = false;
  bool has_single_vectors_ = false; // vectors of one component, which are scalars in the IR
  bool has_heaps_ = false;          // then any index may be non-uniform without saying so
  bool has_annotations_ = false;    // something is NonUniform, Coherent or Volatile
  Vec<Note> notes_;
  Vec<PointerAnnotation> annotations_;
  Vec<uint32_t> modes_;           // word offsets
  Vec<uint32_t> located_globals_; // ids of the payloads that NV instructions name by location
  Vec<uint32_t> deferred_initializers_;
  Vec<Member> members_;
  Vec<Value> gathered_;
  Vec<SpecializationConstant> *listing_ = nullptr;

  Vec<Function> functions_;
  Vec<Block> blocks_;
  Vec<uint32_t> calls_; // word offsets
  Vec<uint32_t> phis_;  // likewise
  Vec<uint32_t> edges_;
  Vec<PhiInput> phi_inputs_;
  Vec<Value> spills_; // by value: the local that carries it out of its region
  Vec<bool> region_open_;
  HashMap<uint64_t, Value> formats_; // of printf, by their string's id
  HashMap<uint64_t, bool> marked_;   // the derefs that mark_non_uniform() has passed
  uint32_t region_ = 0;
  uint32_t nesting_ = 0;
  uint32_t function_region_ = 0;
  const Function *function_ = nullptr;
  bool results_indexed_ = false;
};

} // namespace weft::spirv
