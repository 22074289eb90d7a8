// Writes a SPIR-V module word by word.
#include "tests/generators/module.h"

#include <cstring>

namespace weft::generators {

namespace {

Words join(Words first, const Words &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void append(Words &section, spv::Op op, const Words &operands) {
  section.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
  section.insert(section.end(), operands.begin(), operands.end());
}

} // namespace

Words with_text(const Words &first, std::string_view text) {
  Words words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return join(first, words);
}

Module::Module() {
  declare(spv::OpCapability, {spv::CapabilityShader});
  declare(spv::OpMemoryModel, {spv::AddressingModelLogical, spv::MemoryModelGLSL450});
  void_type = type(spv::OpTypeVoid);
  bool_type = type(spv::OpTypeBool);
  uint_type = type(spv::OpTypeInt, {32, 0});

  const Id array = type(spv::OpTypeRuntimeArray, {uint_type});
  const Id block = type(spv::OpTypeStruct, {array});
  declare(spv::OpDecorate, {array, spv::DecorationArrayStride, 4});
  declare(spv::OpDecorate, {block, spv::DecorationBlock});
  declare(spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  buffer_ = variable(block, spv::StorageClassStorageBuffer);
  bind(buffer_, 0);
}

Words &Module::section_of(spv::Op op) {
  switch (op) {
  case spv::OpCapability:
  case spv::OpExtension:
  case spv::OpExtInstImport:
    return capabilities_;
  case spv::OpMemoryModel:
    return memory_model_;
  case spv::OpEntryPoint:
    return entry_points_;
  case spv::OpExecutionMode:
    return modes_;
  case spv::OpString:
  case spv::OpName:
  case spv::OpDecorationGroup:
  case spv::OpGroupDecorate:
  case spv::OpDecorate:
  case spv::OpMemberDecorate:
    return decorations_;
  default:
    return globals_;
  }
}

void Module::declare(spv::Op op, const Words &operands) { append(section_of(op), op, operands); }

Id Module::type(spv::Op op, const Words &operands) {
  Id &id = interned_[join({op}, operands)];
  if (id == 0) {
    id = new_id();
    declare(op, join({id}, operands));
  }
  return id;
}

Id Module::pointer_to(Id pointee, spv::StorageClass storage) {
  return type(spv::OpTypePointer, {storage, pointee});
}

Id Module::array_of(Id element, uint32_t length) {
  return type(spv::OpTypeArray, {element, constant(length)});
}

Id Module::constant(uint32_t number) {
  Id &id = interned_[{spv::OpConstant, number}];
  if (id == 0)
    id = global(spv::OpConstant, uint_type, {number});
  return id;
}

Id Module::global(spv::Op op, Id type, const Words &operands) {
  const Id id = new_id();
  declare(op, join({type, id}, operands));
  return id;
}

Id Module::variable(Id pointee, spv::StorageClass storage, Id initializer) {
  Words operands = {storage};
  if (initializer != 0)
    operands.push_back(initializer);
  const Id pointer = pointer_to(pointee, storage);
  return storage == spv::StorageClassFunction ? value(spv::OpVariable, pointer, operands)
                                              : global(spv::OpVariable, pointer, operands);
}

Id Module::local(Id pointee, Id initializer) {
  return variable(pointee, spv::StorageClassFunction, initializer);
}

void Module::bind(Id variable, uint32_t binding) {
  declare(spv::OpDecorate, {variable, spv::DecorationDescriptorSet, 0});
  declare(spv::OpDecorate, {variable, spv::DecorationBinding, binding});
}

void Module::entry_point(Id function, std::string_view name, uint32_t lanes,
                         const Words &interface) {
  const Words head = {spv::ExecutionModelGLCompute, function};
  declare(spv::OpEntryPoint, join(join(head, with_text({}, name)), interface));
  declare(spv::OpExecutionMode, {function, spv::ExecutionModeLocalSize, lanes, 1, 1});
}

void Module::emit(spv::Op op, const Words &operands) { append(code_, op, operands); }

Id Module::value(spv::Op op, Id type, const Words &operands) {
  const Id id = new_id();
  emit(op, join({type, id}, operands));
  return id;
}

Words Module::begin_function(Id function, Id result, const Words &parameter_types) {
  const Id signature = type(spv::OpTypeFunction, join({result}, parameter_types));
  emit(spv::OpFunction, {result, function, spv::FunctionControlMaskNone, signature});
  Words parameters;
  for (const Id parameter_type : parameter_types)
    parameters.push_back(value(spv::OpFunctionParameter, parameter_type));
  label(new_id());
  return parameters;
}

void Module::begin_main() {
  const Id function = new_id();
  entry_point(function);
  begin_function(function, void_type);
}

void Module::end_main() {
  emit(spv::OpReturn);
  emit(spv::OpFunctionEnd);
}

void Module::label(Id block) {
  emit(spv::OpLabel, {block});
  block_ = block;
}

Id Module::word_pointer(Id index) {
  const Id pointer = pointer_to(uint_type, spv::StorageClassStorageBuffer);
  return value(spv::OpAccessChain, pointer, {buffer_, constant(0), index});
}

Words Module::words() const {
  Words all = {spv::MagicNumber, 0x10300, 0, bound_, 0};
  for (const Words *section :
       {&capabilities_, &memory_model_, &entry_points_, &modes_, &decorations_, &globals_, &code_})
    all.insert(all.end(), section->begin(), section->end());
  return all;
}

} // namespace weft::generators
