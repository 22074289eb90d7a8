// Describes global variables, and the descriptors that they need.
#include "spirv/reflect/steps.h"

namespace weft::spirv::reflection {

namespace {

constexpr Set<Qualifier> access_flags(Qualifier::coherent, Qualifier::volatile_,
                                      Qualifier::restrict_, Qualifier::readonly,
                                      Qualifier::writeonly, Qualifier::aliased);

BindingType image_binding_type(const ReflectedVariable &variable, const ReflectedType &type) {
  using enum BindingType;
  const bool is_storage = type.image.sampled == 2;
  if (type.image.dim == spv::DimSubpassData)
    return input_attachment;
  if (type.image.dim == spv::DimBuffer)
    return is_storage ? storage_texel_buffer : uniform_texel_buffer;
  if (type.kind == TypeClass::sampled_image)
    return combined_image_sampler;
  if (find_decoration(variable.decorations, spv::DecorationWeightTextureQCOM) != nullptr)
    return sample_weight_image;
  if (find_decoration(variable.decorations, spv::DecorationBlockMatchTextureQCOM) != nullptr)
    return block_match_image;
  return is_storage ? storage_image : type.image.sampled == 1 ? sampled_image : unknown;
}

// By the table "Shader Resource and Storage Class Correspondence" of the Vulkan specification.
BindingType binding_type_of(ModuleScan &scan, const ReflectedVariable &variable) {
  using enum BindingType;
  const ReflectedType &type = variable.type->without_arrays();
  scan.charge(type.decorations.size());
  if (variable.storage_class == spv::StorageClassAtomicCounter)
    return atomic_counter;
  if (variable.storage_class == spv::StorageClassStorageBuffer ||
      find_decoration(type.decorations, spv::DecorationBufferBlock) != nullptr)
    return storage_buffer;
  if (variable.storage_class == spv::StorageClassUniform)
    return uniform_buffer;
  if (type.kind == TypeClass::image || type.kind == TypeClass::sampled_image)
    return image_binding_type(variable, type);
  return type.kind == TypeClass::sampler                  ? sampler
         : type.kind == TypeClass::acceleration_structure ? acceleration_structure
         : type.opcode == spv::OpTypeTensorARM            ? tensor
                                                          : unknown;
}

char register_class_of(const ReflectedVariable &variable) {
  using enum BindingType;
  switch (variable.binding_type) {
  case unknown:
  case atomic_counter:
  case tensor:
    return 0;
  case sampler:
    return 's';
  case uniform_buffer:
    return 'b';
  case storage_buffer:
    return variable.qualifiers.has(Qualifier::readonly) ? 't' : 'u';
  case storage_image:
  case storage_texel_buffer:
    return 'u';
  default:
    return 't';
  }
}

VariableRole role_of(const ReflectedVariable &variable) {
  using enum VariableRole;
  const TypeClass kind = variable.type->without_arrays().kind;
  switch (variable.storage_class) {
  case spv::StorageClassInput:
    return input;
  case spv::StorageClassOutput:
    return output;
  case spv::StorageClassPushConstant:
    return push_constant;
  case spv::StorageClassPrivate:
  case spv::StorageClassWorkgroup:
    return internal;
  case spv::StorageClassUniform:
  case spv::StorageClassStorageBuffer:
  case spv::StorageClassAtomicCounter:
  case spv::StorageClassTileAttachmentQCOM:
    return binding;
  case spv::StorageClassUniformConstant:
    if (variable.builtin) // a descriptor heap
      return other;
    return kind == TypeClass::scalar || kind == TypeClass::vector || kind == TypeClass::matrix ||
                   kind == TypeClass::struct_
               ? uniform
               : binding;
  default:
    return other;
  }
}

void describe_binding(ModuleScan &scan, ReflectedVariable &variable) {
  const ReflectedType *type = variable.type;
  variable.count = 1;
  for (; type->is_array(); type = type->element)
    variable.count =
        product(variable.count, type->kind == TypeClass::array ? type->length.value : 0);
  variable.size = type->size;
  variable.qualifiers |= type->member_qualifiers & access_flags;
  variable.binding_type = binding_type_of(scan, variable);
  variable.register_class = register_class_of(variable);
}

// Before SPIR-V had the decoration, DXC and glslang marked a counter by its name.
std::string_view counted_buffer_name(std::string_view name) {
  constexpr std::string_view prefix = "counter.var.";
  constexpr std::string_view suffix = "@count";
  return name.starts_with(prefix) ? name.substr(prefix.size())
         : name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size())
                                  : std::string_view();
}

} // namespace

void describe_variable(ModuleScan &scan, const ConstantTable &constants,
                       const RawInstruction &inst) {
  const ReflectedType &pointer = scan.type(inst[1], inst);
  const bool is_typed = inst.opcode() == spv::OpVariable;
  if (pointer.kind != TypeClass::pointer || (is_typed && pointer.element == nullptr))
    malformed("its type must be a pointer that is defined before it");
  const ReflectedType &type = is_typed          ? *pointer.element
                              : inst.size() > 4 ? scan.type(inst[4], inst)
                                                : pointer;
  scan.charge(type.depth);
  ReflectedVariable variable{describe_item(scan, constants, type, inst[2]), inst[2], inst[3]};
  for (ReflectedDecoration &it : scan.decorations(variable.id)) {
    if (it.decoration == spv::DecorationDescriptorSet)
      variable.set = operand_of(it);
    else if (it.decoration == spv::DecorationBinding)
      variable.binding = operand_of(it);
    else if (it.decoration == spv::DecorationInputAttachmentIndex)
      variable.input_attachment_index = operand_of(it);
    else if (it.decoration != spv::DecorationCounterBuffer)
      continue;
    it.has_field = true;
  }
  variable.role = role_of(variable);
  if (variable.role == VariableRole::binding)
    describe_binding(scan, variable);
  scan.result().variables.push_back(variable);
}

void link_counter_buffers(ModuleScan &scan) {
  Vec<ReflectedVariable> &variables = scan.result().variables;
  HashMap<std::string_view, const ReflectedVariable *> named_counters(scan.context());
  for (const ReflectedVariable &variable : variables) {
    if (const std::string_view name = counted_buffer_name(variable.name); !name.empty())
      named_counters[name] = &variable;
  }
  for (ReflectedVariable &variable : variables) {
    if (variable.binding_type != BindingType::storage_buffer)
      continue;
    const ReflectedVariable *counter = named_counters.get(variable.name);
    if (const auto *const it =
            find_decoration(variable.decorations, spv::DecorationCounterBuffer)) {
      const Definition found = scan.definition(operand_of(*it));
      counter = found.kind == Definition::variable ? &variables[found.index] : nullptr;
    }
    if (counter != nullptr && counter->binding_type == BindingType::storage_buffer)
      variable.counter_buffer = counter;
  }
}

} // namespace weft::spirv::reflection
