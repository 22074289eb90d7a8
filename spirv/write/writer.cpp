// The writer's walk, and what stands outside the functions' bodies: variables, modes, entry point.
#include "spirv/write/writer.h"

#include "ir/verify/typing.h"
#include "lower/control_flow/legalize_exits.h"
#include "support/fail.h"

#include <weft/pointers.h>
#include <weft/spirv_writer.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

constexpr uint32_t default_version = version_1(5);

// Where Vulkan has untyped pointers, apart from the descriptor heaps.
constexpr Set<Storage> castable(Storage::uniform, Storage::storage, Storage::push_constant,
                                Storage::workgroup, Storage::shader_record);

constexpr Pair<Type, Mode> fast_math_modes[] = {
    {types::f16, Mode::fast_math_16},
    {types::f32, Mode::fast_math_32},
    {types::f64, Mode::fast_math_64},
};

uint32_t fast_math_mask(Set<FastMath> flags) {
  uint32_t mask = 0;
  for (const auto &[bit, flag] : fast_math_bits)
    mask |= flags.has(flag) ? 1U << bit : 0;
  return mask;
}

// What the storage capabilities allow for an 8- or 16-bit type without its arithmetic.
bool only_moves(Op op) {
  return op == Op::load || op == Op::store || op == Op::f2f || op == Op::s2s || op == Op::u2u;
}

bool is_heap(const Variable &variable) {
  const std::optional<BuiltIn> builtin = variable.decorations.builtin();
  return builtin == BuiltIn::sampler_heap || builtin == BuiltIn::resource_heap;
}

} // namespace

Writer::Writer(Shader &shader, uint32_t version, bool buffer_blocks)
    : shader_(shader), context_(shader.context()), module_(context_, version),
      types_(shader, module_, buffer_blocks), ids_(shader), pointers_(shader), owners_(shader),
      targets_(shader), edges_(context_), arguments_(context_), frames_(context_),
      expansion_budget_(context_.limits.instructions) {}

void Writer::run() {
  if (shader_.stage() >= Stage::raygen)
    module_.need(shader_.has(Mode::nv_ray_tracing) ? spv::CapabilityRayTracingNV
                                                   : spv::CapabilityRayTracingKHR);
  survey();
  for (const Variable &variable : shader_.variables()) {
    if (shader_.type(variable.value).storage() != Storage::function)
      write_variable(variable, Section::globals);
  }
  Value v = shader_.first();
  try {
    for (; v; v = shader_.next(v)) {
      if (shader_.is(v, Trait::structure))
        v = write_structure(v);
      else if (block_ != 0)
        write_instruction(v);
    }
  } catch (Error &error) {
    shader_.attach_location(error, v);
    throw;
  }
  write_entry_point();
}

bool Writer::needs_storage_buffer_class() const {
  return module_.has(spv::CapabilityStorageBuffer8BitAccess) ||
         module_.has(spv::CapabilityVariablePointersStorageBuffer) ||
         module_.has(spv::CapabilityUntypedPointersKHR) ||
         module_.has(spv::CapabilityCooperativeMatrixKHR);
}

void Writer::survey() {
  const auto note_cast = [&](Type pointer) {
    if (castable.has(pointer.storage()))
      types_.make_untyped(pointer.storage());
  };
  for (const Variable &variable : shader_.variables()) {
    const Type type = shader_.type(variable.value);
    const bool is_void = !shader_.pointee(type);
    pointers_[variable.value].untyped =
        (is_void && type.storage() == Storage::descriptor) || is_heap(variable);
    if (is_void)
      note_cast(type);
    if (variable.initializer) // the storage capabilities alone allow no narrow constant
      types_.compute_with(shader_.pointee(type));
    if (type.storage() == Storage::storage)
      buffer_count_ += shader_.pointee(type).is(Kind::array) ? 2 : 1;
  }
  for (const Value v : shader_.walk()) {
    const Op op = shader_.op(v);
    const Type type = shader_.type(v);
    if (op == Op::deref_cast || (type.is_pointer() && !shader_.pointee(type)))
      note_cast(type);
    const bool computes = !only_moves(op) && !shader_.is(v, Trait::structure);
    if (computes)
      types_.compute_with(type);
    // These write the chain that leads to their operand themselves.
    const bool extends = selects_part(op) || op == Op::deref_step || op == Op::array_length;
    for (const Value operand : shader_.operands(v)) {
      if (computes || (shader_.is(operand, Trait::global) && shader_.type(operand).is_aggregate()))
        types_.compute_with(shader_.type(operand));
      if (shader_.type(operand).is_pointer() && (!extends || shader_.op(operand) == Op::variable))
        pointers_[operand].used = true;
    }
  }
}

// Vulkan takes nothing but OpConstantNull to initialize workgroup memory.
Id Writer::zero_initializer(const Variable &variable) {
  if (variable.initializer != shader_.zero(shader_.type(variable.initializer)))
    unsupported("Vulkan can initialize workgroup memory only to zero");
  return module_.intern(spv::OpConstantNull, pointee_type(variable.value), {}).id;
}

void Writer::write_variable(const Variable &variable, Section section) {
  const Value v = variable.value;
  const Storage storage = shader_.type(v).storage();
  const Type pointee = shader_.pointee(shader_.type(v));
  if (pointee.is_pointer())
    check_mergeable(pointee);
  if (storage != Storage::descriptor &&
      shader_.without_arrays(pointee).is(Kind::acceleration_structure))
    unsupported("SPIR-V cannot store an acceleration structure in a variable");
  if (pointee.is(Kind::array) && shader_.info(pointee).length == 0 && !is_heap(variable) &&
      shader_.info(pointee).stride == 0)
    module_.need(spv::CapabilityRuntimeDescriptorArray);

  const Id type = pointer_type(v);
  Vec<Id> operands(context_);
  operands.push_back(types_.storage_class(storage));
  if (is_untyped(v) && pointee && !is_heap(variable))
    operands.push_back(pointee_type(v));
  if (variable.initializer && storage == Storage::workgroup)
    operands.push_back(zero_initializer(variable));
  else if (variable.initializer)
    operands.push_back(types_.constant(variable.initializer, types_.layout_in(storage)));
  const Id result = ids_[v] = module_.new_id();
  module_.add(section, is_untyped(v) ? spv::OpUntypedVariableKHR : spv::OpVariable, {type, result},
              operands);
  module_.name(result, shader_.text(variable.name));
  types_.decorate(result, std::nullopt, variable.decorations);
  if (pointee.storage() == Storage::physical)
    module_.decorate(result, spv::DecorationAliasedPointer);
  if (pointers_[v].used)
    need_accessed_builtin(variable.decorations);
}

void Writer::write_mode(Id entry, spv::ExecutionMode mode, WordList operands) {
  module_.need(Group::execution_mode, mode);
  const bool takes_ids = mode == spv::ExecutionModeFPFastMathDefault;
  module_.add(Section::entry, takes_ids ? spv::OpExecutionModeId : spv::OpExecutionMode,
              {entry, word(mode)}, operands);
}

void Writer::write_modes(Id entry) {
  const Stage stage = shader_.stage();
  if (stage == Stage::compute || stage == Stage::task || stage == Stage::mesh) {
    const auto size = [&](Mode axis) { return shader_.mode(axis).value_or(1); };
    write_mode(
        entry, spv::ExecutionModeLocalSize,
        {size(Mode::workgroup_size_x), size(Mode::workgroup_size_y), size(Mode::workgroup_size_z)});
  }
  if (stage == Stage::fragment && !shader_.has(Mode::origin_upper_left) &&
      !shader_.has(Mode::origin_lower_left))
    write_mode(entry, spv::ExecutionModeOriginUpperLeft, {});
  for (const auto &[type, mode] : fast_math_modes) {
    if (const std::optional<uint32_t> flags = shader_.mode(mode))
      write_mode(entry, spv::ExecutionModeFPFastMathDefault,
                 {types_.type(type), types_.u32(fast_math_mask(Set<FastMath>(*flags)))});
  }
  for (const auto [mode, value] : shader_.modes()) {
    const std::optional<spv::ExecutionMode> theirs = to_spirv(modes, mode);
    if (!theirs)
      continue;
    if (mode >= Mode::denorm_preserve && mode <= Mode::rounding_rtz) {
      for (const uint32_t width : {16U, 32U, 64U}) {
        if ((value & width) != 0)
          write_mode(entry, *theirs, {width});
      }
    } else if (mode == Mode::invocations || mode == Mode::output_vertices ||
               mode == Mode::output_primitives) {
      write_mode(entry, *theirs, {value});
    } else {
      write_mode(entry, *theirs, {});
    }
  }
}

void Writer::write_entry_point() {
  // Before 1.4 the interface is the inputs and outputs. It has room for one block of push
  // constants.
  Vec<Id> interface(context_);
  Value push_constants;
  for (const Variable &variable : shader_.variables()) {
    const Storage storage = shader_.type(variable.value).storage();
    const bool listed = module_.version() >= version_1(4)
                            ? storage != Storage::function
                            : storage == Storage::input || storage == Storage::output;
    if (listed && storage != Storage::push_constant)
      interface.push_back(ids_[variable.value]);
    else if (listed && (!push_constants || pointers_[variable.value].used))
      push_constants = variable.value;
  }
  if (push_constants)
    interface.push_back(ids_[push_constants]);

  const bool vulkan_model = shader_.has(Mode::vulkan_memory_model);
  if (vulkan_model)
    module_.need(spv::CapabilityVulkanMemoryModel);
  const spv::ExecutionModel model =
      to_spirv(stages, shader_.stage()).value_or(spv::ExecutionModelGLCompute);
  module_.need(Group::execution_model, model);
  const Id entry = ids_[shader_.entry_point()];
  const uint32_t addressing_at = 1;
  module_.add(Section::entry, spv::OpMemoryModel,
              {spv::AddressingModelLogical,
               word(vulkan_model ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450)});
  module_.add_text(Section::entry, spv::OpEntryPoint, {word(model), entry}, shader_.entry_name(),
                   interface);
  write_modes(entry);
  types_.finish();
  module_.settle_choices();
  if (module_.has(spv::CapabilityPhysicalStorageBufferAddresses)) {
    module_.words(Section::entry)[addressing_at] = spv::AddressingModelPhysicalStorageBuffer64;
  }
  if (!vulkan_model && module_.has(spv::CapabilityVulkanMemoryModel))
    unsupported("the shader uses the Vulkan memory model, but lacks its mode");
}

void Writer::begin_function(Value function) {
  const Type result = shader_.type(function);
  check_mergeable(result);
  types_.compute_with(result);
  Vec<Id> signature(context_);
  signature.push_back(types_.type(result));
  for (const Value param : shader_.params(function)) {
    const Type type = shader_.type(param);
    types_.compute_with(type);
    signature.push_back(types_.type(is_passed_by_value(type) ? shader_.pointee(type) : type));
  }
  const Id type = module_.intern(spv::OpTypeFunction, 0, signature).id;
  ids_[function] = emit(spv::OpFunction, signature[0], {spv::FunctionControlMaskNone, type});
  const bool unnamed_entry = function == shader_.entry_point() && !shader_.name(function);
  module_.name(ids_[function],
               unnamed_entry ? shader_.entry_name() : shader_.text(shader_.name(function)));
  uint32_t index = 1;
  for (const Value param : shader_.params(function)) {
    ids_[param] = finish_value(param, emit(spv::OpFunctionParameter, signature[index++], {}));
    if (shader_.type(param).storage() == Storage::physical)
      module_.decorate(ids_[param], spv::DecorationAliased);
  }

  begin_block(module_.new_id());
  for (const Value v : shader_.walk(function, shader_.end_of(function))) {
    for (const Value operand : shader_.operands(v)) {
      if (shader_.op(operand) == Op::variable &&
          shader_.type(operand).storage() == Storage::function && owners_[operand] != function) {
        owners_[operand] = function;
        write_variable(shader_.variable(operand), Section::code);
      }
    }
  }
}

void Writer::write_call(Value v) {
  Vec<Id> operands(context_);
  operands.push_back(ids_[shader_.operand(v, 0)]);
  for (const Value argument : shader_.arguments(v)) {
    const Type type = shader_.type(argument);
    const Storage storage = type.storage();
    if (is_passed_by_value(type)) {
      operands.push_back(image_of(argument, false));
      continue;
    }
    // Logical addressing passes only whole variables of the invocation or workgroup, and
    // descriptors.
    const bool is_whole =
        !shader_.is(argument, Trait::deref) &&
        Set<Storage>(Storage::function, Storage::private_, Storage::workgroup).has(storage);
    if (type.is_pointer() && !is_whole && (storage != Storage::descriptor || is_untyped(argument)))
      check_mergeable(type);
    operands.push_back(id(argument));
  }
  ids_[v] = finish_value(v, emit(spv::OpFunctionCall, type_of(v), operands));
}

void Writer::write_instruction(Value v) {
  if (shader_.op(v) == Op::call)
    write_call(v);
  else if (shader_.is(v, Trait::texture))
    write_texture(v);
  else if (shader_.is(v, Trait::image))
    write_image(v);
  else if (!write_memory(v) && !write_intrinsic(v))
    write_plain(v);
}

Id Writer::id(Value v) {
  const Op op = shader_.op(v);
  const Type type = shader_.type(v);
  if (op == Op::deref_image)
    unsupported("SPIR-V has no pointer to the image of a combined image and sampler");
  if (ids_[v] != 0)
    return ids_[v];
  if (op == Op::string) {
    ids_[v] = module_.new_id();
    module_.add_text(Section::strings, spv::OpString, {ids_[v]}, shader_.string_text(v));
    return ids_[v];
  }
  assert(shader_.is(v, Trait::global));
  if (type.storage() == Storage::physical) // OpConstantNull may not be of this type
    return emit(spv::OpBitcast, type, {types_.scalar(types::address, 0)});
  if (type.is_pointer())
    check_mergeable(type);
  return ids_[v] = types_.constant(v);
}

Vec<Id> Writer::ids(Operands values) {
  Vec<Id> list(context_);
  for (const Value v : values)
    list.push_back(id(v));
  return list;
}

Id Writer::emit(spv::Op opcode, Id type, WordList operands) {
  const Id result = module_.new_id();
  module_.add(Section::code, opcode, {type, result}, operands);
  return result;
}

void Writer::define(Value v, spv::Op opcode, WordList operands) {
  if (shader_.type(v))
    ids_[v] = finish_value(v, emit(opcode, type_of(v), operands));
  else
    emit_void(opcode, operands);
}

Id Writer::finish_value(Value v, Id result) {
  // spirv-val takes a name for a use, which the storage capabilities alone do not allow.
  if (const Type type = shader_.type(v); !type.is_plain() || type.is_bool() || type.width() >= 32)
    module_.name(result, shader_.text(shader_.name(v)));
  if (shader_.attrs(v).bits == 0)
    return result;
  // Fields of different ops share bits, so each is read only where the op lists it.
  const std::span<const AttributeInfo> all = all_attributes();
  for (const uint8_t number : shader_.info(shader_.op(v)).attributes()) {
    const std::string_view name = all[number].name;
    const uint64_t value = shader_.attrs(v).get(all[number].field);
    if (name == "exact")
      decorate_arithmetic(v, result);
    if (value == 0)
      continue;
    if (name == "relaxed")
      module_.decorate(result, spv::DecorationRelaxedPrecision);
    else if (name == "no_signed_wrap")
      module_.decorate(result, spv::DecorationNoSignedWrap);
    else if (name == "no_unsigned_wrap" && shader_.op(v) != Op::ineg)
      module_.decorate(result, spv::DecorationNoUnsignedWrap);
    else if (name == "rounding")
      module_.decorate(result, spv::DecorationFPRoundingMode, {static_cast<uint32_t>(value - 1)});
    else if (name == "saturate" && shader_.op(v) != Op::cmat_multiply_add)
      module_.decorate(result, spv::DecorationSaturatedToLargestFloat8NormalConversionEXT);
  }
  return result;
}

// NoContraction may stand neither beside FPFastMathMode nor in a shader with FPFastMathDefault.
void Writer::decorate_arithmetic(Value v, Id result) {
  Set<FastMath> flags = shader_.get(v, attr::fast_math);
  const bool exact = shader_.get(v, attr::exact);
  if (exact && flags.empty()) {
    const Type type = shader_.type(shader_.operand(v, 0));
    for (const auto &[scalar, mode] : fast_math_modes) {
      if (const std::optional<uint32_t> defaults = shader_.mode(mode))
        flags |= type.is_float() && scalar == type.component()
                     ? Set<FastMath>(*defaults) | FastMath::given
                     : FastMath::given;
    }
  }
  if (exact && flags.empty())
    return module_.decorate(result, spv::DecorationNoContraction);
  if (flags.empty())
    return;
  if (exact)
    flags = flags.without({FastMath::contract, FastMath::reassociate, FastMath::transform});
  module_.need(spv::CapabilityFloatControls2);
  module_.decorate(result, spv::DecorationFPFastMathMode, {fast_math_mask(flags)});
}

} // namespace weft::spirv::write

namespace weft {

Result<Vec<uint32_t>> write_spirv(const Shader &shader) {
  using namespace spirv::write;
  return attempt([&] {
    uint32_t version = shader.mode(Mode::spirv_version).value_or(default_version);
    if (version < version_1(0) || version > spv::Version || version % 256 != 0)
      unsupported("SPIR-V has no version with the number ", version);
    Shader prepared = shader.clone();
    model_conventions(prepared);
    declare_coherence(prepared);
    legalize_exits(prepared, ExitPolicy::spirv);

    // What a module needs is known once it is written. The rare one that needs a later version, or
    // the StorageBuffer class at an early one, is written again.
    bool buffer_blocks = true;
    for (;;) {
      buffer_blocks &= version < version_1(3);
      Writer writer(prepared, version, buffer_blocks);
      writer.run();
      if (writer.module().least_version() > version)
        version = writer.module().least_version();
      else if (buffer_blocks && writer.needs_storage_buffer_class())
        buffer_blocks = false;
      else
        return writer.module().finish();
    }
  });
}

} // namespace weft
