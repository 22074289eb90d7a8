// Describes the interface of a SPIR-V module without translating it. docs/reference/reflection.md
// is the manual.
//
// A number that SPIR-V defines, such as a built-in or a storage class, is given as SPIR-V numbers
// it, so that every vendor's can be described. spirv_name() gives its name.
#pragma once

#include <weft/spirv.h>

#include <array>

namespace weft {

// The value of an integer constant, or a literal.
struct ReflectedValue {
  std::optional<uint64_t> value = {};   // none where it is undefined, or depends on the device
  std::optional<uint32_t> spec_id = {}; // where it is a specialization constant itself
  bool is_specialized = false;          // it is one, or is computed from some
};

struct ReflectedDecoration {
  static constexpr uint32_t no_member = UINT32_MAX;
  enum class Form : uint8_t { literals, ids, string };

  uint32_t target = 0;
  uint32_t member = no_member;
  uint32_t decoration = 0;
  Form form = Form::literals;
  bool has_field = false; // a field of its ReflectedItem says the same
  // These are the module's own words, so their address says which word to patch to move a binding.
  std::span<const uint32_t> operands = {};
  std::string_view text = {}; // for Form::string
};

struct ReflectedType;

// A member of a structure, or what a variable has in common with one.
struct ReflectedItem {
  std::string_view name = {};
  const ReflectedType *type = nullptr; // never null
  // The bytes that it takes in an explicit layout. A runtime array counts as empty.
  std::optional<uint64_t> size = {};
  std::optional<uint32_t> offset = {}; // in its structure, or in a counter or feedback buffer
  std::optional<uint32_t> matrix_stride = {};
  std::optional<uint32_t> location = {};
  std::optional<uint32_t> component = {};
  std::optional<uint32_t> builtin = {};
  Set<Qualifier> qualifiers = {};  // a buffer also has the access flags that all its members have
  std::string_view semantic = {};  // of HLSL, such as "TEXCOORD0"
  std::string_view user_type = {}; // such as "rwstructuredbuffer:<uint>"
  std::span<const ReflectedDecoration> decorations = {}; // all, including those of its groups
};

// The operands of OpTypeImage.
struct ReflectedImage {
  uint32_t dim = 0;
  uint32_t depth = 0; // 2 means that the module does not say
  bool arrayed = false;
  bool multisampled = false;
  uint32_t sampled = 0; // 1 with a sampler, 2 without one, and 0 if the module does not say
  uint32_t format = 0;
};

WEFT_NAMED_ENUM(TypeClass, other, scalar, vector, matrix, array, runtime_array, struct_, pointer,
                image, sampled_image, sampler, acceleration_structure);

// Types nest no deeper than Limits::type_depth, except through pointers, which can form cycles.
struct ReflectedType {
  TypeClass kind = TypeClass::other;
  uint32_t id = 0;
  uint32_t opcode = 0; // of its declaration, which identifies a type of TypeClass::other
  std::string_view name = {};
  Type scalar = {}; // of a scalar, a vector or a matrix
  // A vector's component, a matrix's column, an array's element, an image's texel or a pointer's
  // pointee. It is null for an untyped pointer, and for a type that is not made from another.
  const ReflectedType *element = nullptr;
  ReflectedValue length = {}; // in components, columns or elements
  std::optional<uint32_t> array_stride = {};
  std::optional<uint64_t> size = {}; // as for an item; only an item knows the size of a matrix
  std::span<const ReflectedItem> members = {};
  uint32_t first_offset = 0;             // the lowest offset of a member
  Set<Qualifier> member_qualifiers = {}; // those that all members have
  // The members that a walk into all nested structures would visit, at most 2^32 - 1. It can be
  // exponential in the size of the module, so test it before such a walk.
  uint32_t nested_members = 0;
  uint32_t depth = 0;         // of the types that are nested in it
  uint32_t storage_class = 0; // of a pointer
  uint32_t vertex_format = 0; // the VkFormat of a scalar or a vector, or 0 if none fits
  ReflectedImage image = {};
  std::span<const ReflectedDecoration> decorations = {};

  bool is_array() const { return kind == TypeClass::array || kind == TypeClass::runtime_array; }
  const ReflectedType &without_arrays() const {
    const ReflectedType *type = this;
    while (type->is_array())
      type = type->element;
    return *type;
  }
};

// `uniform` is an OpenGL uniform outside any block. `internal` is private or workgroup memory.
// `other` is the rest, such as a ray's payload, a shader record or a descriptor heap.
WEFT_NAMED_ENUM(VariableRole, binding, push_constant, input, output, uniform, internal, other);

// VkDescriptorType, as far as a module can tell, and OpenGL's atomic counters.
WEFT_NAMED_ENUM(BindingType, unknown, sampler, combined_image_sampler, sampled_image, storage_image,
                uniform_texel_buffer, storage_texel_buffer, uniform_buffer, storage_buffer,
                input_attachment, acceleration_structure, tensor, sample_weight_image,
                block_match_image, atomic_counter);

// A global variable. An untyped variable without a data type has the type of its pointer.
struct ReflectedVariable : ReflectedItem {
  uint32_t id = 0;
  uint32_t storage_class = 0;
  VariableRole role = VariableRole::other;
  std::optional<uint32_t> set = {};
  std::optional<uint32_t> binding = {};
  std::optional<uint32_t> input_attachment_index = {};

  // These describe a binding. Its `size` is that of one descriptor's block.
  BindingType binding_type = BindingType::unknown;
  std::optional<uint64_t> count = {};                // of descriptors; 0 for a runtime array
  char register_class = 0;                           // in HLSL: 'b', 's', 't' or 'u'
  const ReflectedVariable *counter_buffer = nullptr; // of an HLSL append or consume buffer

  bool is_accessed = false; // by the code of some entry point
  // For each member of its structure: whether any function may access it.
  std::span<const bool> accessed_members = {};
};

struct ReflectedUse {
  const ReflectedVariable *variable = nullptr;
  bool is_accessed = false; // else the entry point lists it, and its code does not refer to it
};

struct ReflectedMode {
  uint32_t function = 0; // the id of the entry point that it is for
  uint32_t mode = 0;
  std::span<const ReflectedValue> operands = {};
};

struct ReflectedEntryPoint {
  std::string_view name = {};
  uint32_t id = 0;
  std::optional<uint32_t> execution_model = {}; // none for a data graph
  std::optional<Stage> stage = {};              // none for that and for a kernel
  std::span<const ReflectedMode> modes = {};
  std::optional<std::array<ReflectedValue, 3>> workgroup_size = {};
  // The variables that it statically uses, as Vulkan defines that, in the order of the module.
  std::span<const ReflectedUse> uses = {};
};

// A specialization constant that has a SpecId. Several may have the same one.
struct ReflectedConstant {
  std::string_view name = {};
  uint32_t id = 0;
  uint32_t spec_id = 0;
  const ReflectedType *type = nullptr;
  uint64_t default_bits = 0;
  uint64_t bits = 0;                          // after specialization
  std::span<const uint8_t> default_data = {}; // of a data or a string constant
};

// Its names and decorations point into the module's words, which must outlive it. Moving it keeps
// all pointers and spans valid.
struct Reflection {
  explicit Reflection(Context &context)
      : capabilities(context), extensions(context), source_text(context), entry_points(context),
        variables(context), constants(context), types(context), members(context),
        decorations(context), modes(context), mode_operands(context), uses(context),
        accessed_members(context) {}

  uint32_t version = 0;   // as in the module's header
  uint32_t generator = 0; // likewise
  Vec<uint32_t> capabilities;
  Vec<std::string_view> extensions;
  // From the first OpSource. The text is in pieces, to be joined.
  std::optional<uint32_t> source_language = {};
  uint32_t source_version = 0;
  std::string_view source_file = {};
  Vec<std::string_view> source_text;

  // Each is in the order of the module.
  Vec<ReflectedEntryPoint> entry_points;
  Vec<ReflectedVariable> variables;
  Vec<ReflectedConstant> constants;
  Vec<ReflectedType> types;

  // The storage behind the spans above.
  Vec<ReflectedItem> members;
  Vec<ReflectedDecoration> decorations;
  Vec<ReflectedMode> modes;
  Vec<ReflectedValue> mode_operands;
  Vec<ReflectedUse> uses;
  Vec<bool> accessed_members;
};

struct ReflectOptions {
  // Array lengths, sizes and workgroup sizes follow these. Other constants keep their defaults.
  std::span<const Specialization> specializations = {};
};

// `words` are in the machine's byte order. Any input gives a description or an error. The module
// may use capabilities that read_spirv() refuses.
WEFT_API Result<Reflection> reflect(Context &context, std::span<const uint32_t> words,
                                    const ReflectOptions &options = {});

enum class SpirvEnum : uint8_t {
  builtin,
  capability,
  decoration,
  dim,
  execution_mode,
  execution_model,
  image_format,
  opcode,
  source_language,
  storage_class,
};

// As the specification spells it, such as "FragCoord", or the number where it has no name.
WEFT_API std::string spirv_name(SpirvEnum kind, uint32_t value);

} // namespace weft
