// SPIR-V wants a graph's inputs first, then its operations, and then its outputs.
#include "spirv/write/graph.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/pointers.h>

namespace weft::spirv::write {

namespace {

class GraphWriter {
public:
  GraphWriter(const Shader &shader, Module &module, Types &types, Code &code, Values &values)
      : shader_(shader), module_(module), types_(types), code_(code), values_(values),
        tensors_(shader), numbers_(shader), sets_(shader) {}

  void run(Value &at) {
    begin_graph();
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::graph_operation || shader_.op(v) == Op::graph_output)
        write_inputs(shader_.operands(at = v).from(1));
    }
    for (const Value v : shader_.walk())
      write_operation(at = v);
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) != Op::graph_output)
        continue;
      Vec<Id> list(shader_.context(), 1, tensor(shader_.operand(at = v, 1)));
      append_place(shader_.operand(v, 0), list);
      code_.emit_void(spv::OpGraphSetOutputARM, list);
    }
    code_.emit_void(spv::OpGraphEndARM, {});
  }

private:
  // A variable is an output if the graph writes to it, and otherwise an input.
  void begin_graph() {
    ValueMap<bool> is_output(shader_);
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::graph_output)
        is_output[find_variable(shader_, shader_.operand(v, 0))] = true;
    }
    Vec<Id> signature(shader_.context(), 1);
    Vec<Id> variables(shader_.context());
    for (const bool outputs : {false, true}) {
      signature[0] = variables.size();
      for (const Variable &variable : shader_.variables()) {
        if (is_output[variable.value] != outputs)
          continue;
        numbers_[variable.value] = variables.size() - signature[0];
        variables.push_back(values_.id(variable.value));
        signature.push_back(type_of(shader_.type(variable.value)));
      }
    }
    const Id type = module_.intern(spv::OpTypeGraphARM, 0, signature).id;
    const Id graph = module_.new_id();
    module_.add_text(Section::code, spv::OpGraphEntryPointARM, {graph}, shader_.entry_name(),
                     variables);
    module_.add(Section::code, spv::OpGraphARM, {type, graph});
  }

  // A pointer stands for its tensor.
  Id type_of(Type type) {
    if (type.is_pointer())
      return types_.type(shader_.pointee(type));
    Vec<Id> members(shader_.context());
    for (const Member &member : shader_.members(type))
      members.push_back(type_of(member.type));
    return module_.intern(spv::OpTypeStruct, 0, members).id;
  }

  // The number of an input or an output, and the index if it is an array.
  void append_place(Value pointer, Vec<Id> &list) {
    const bool is_element = shader_.op(pointer) == Op::deref_element;
    const Value variable = is_element ? shader_.operand(pointer, 0) : pointer;
    if (shader_.op(variable) != Op::variable ||
        (is_element && !shader_.is_constant(shader_.operand(pointer, 1))))
      unsupported("a graph reaches a variable, or a constant element of one");
    list.push_back(types_.u32(numbers_[variable]));
    if (is_element)
      list.push_back(values_.as_unsigned(shader_.operand(pointer, 1)));
  }

  void write_inputs(Operands operands) {
    for (const Value operand : operands) {
      if (!find_variable(shader_, operand) || tensors_[operand] != 0)
        continue;
      Vec<Id> list(shader_.context());
      append_place(operand, list);
      tensors_[operand] = code_.emit(spv::OpGraphInputARM, type_of(shader_.type(operand)), list);
    }
  }

  // Limits::type_depth bounds the recursion over a constant.
  Id tensor(Value v) {
    const Type type = shader_.type(v);
    if (tensors_[v] != 0 || !shader_.is_constant(v))
      return tensors_[v];
    if (!type.is(Kind::array))
      return values_.id(v);
    Vec<Id> parts(shader_.context());
    for (const Value part : shader_.operands(v))
      parts.push_back(tensor(part));
    const Id tensor_type =
        types_.tensor_type({.element = type, .length = shader_.info(type).depth});
    return tensors_[v] = module_
                             .intern(parts.empty() ? spv::OpConstantNull : spv::OpConstantComposite,
                                     tensor_type, parts)
                             .id;
  }

  void write_operation(Value v) {
    const Op op = shader_.op(v);
    const Operands operands = shader_.operands(v);
    if (op == Op::graph_constant) {
      tensors_[v] = module_
                        .intern(spv::OpGraphConstantARM, type_of(shader_.type(v)),
                                {shader_.get(v, attr::index)})
                        .id;
    } else if (op == Op::graph_operation) {
      if (sets_[operands[0]] == 0)
        module_.add_text(Section::imports, spv::OpExtInstImport,
                         {sets_[operands[0]] = module_.new_id()}, shader_.string_text(operands[0]));
      Vec<Id> list(shader_.context());
      list.append(WordList{sets_[operands[0]], shader_.get(v, attr::index)});
      for (const Value operand : operands.from(1))
        list.push_back(tensor(operand));
      tensors_[v] = code_.emit(spv::OpExtInst, type_of(shader_.type(v)), list);
    } else if (op == Op::extract && shader_.type(v).is_pointer()) {
      tensors_[v] = code_.emit(spv::OpCompositeExtract, type_of(shader_.type(v)),
                               {tensor(operands[0]), shader_.get(v, attr::index)});
    } else if (op != Op::graph_output && op != Op::deref_element && v != shader_.entry_point() &&
               op != Op::return_ && op != Op::end) {
      unsupported("it cannot stand in a data graph");
    }
  }

  const Shader &shader_;
  Module &module_;
  Types &types_;
  Code &code_;
  Values &values_;
  ValueMap<Id> tensors_;
  ValueMap<uint32_t> numbers_; // of a variable, among the inputs or among the outputs
  ValueMap<Id> sets_;          // by the string that names an instruction set
};

} // namespace

void write_graph(const Shader &shader, Requirements &requirements, Module &module, Types &types,
                 Code &code, Values &values) {
  if (shader.has(Mode::vulkan_memory_model))
    requirements.require(spv::CapabilityVulkanMemoryModel);
  with_error_location(shader,
                      [&](Value &at) { GraphWriter(shader, module, types, code, values).run(at); });
}

} // namespace weft::spirv::write
