// Follows the instructions of one graph, from its inputs to its outputs.
#include "spirv/read/graphs.h"

#include "spirv/read/types.h"

namespace weft::spirv {

// Its instruction is emitted at each use, since it stands outside the graph.
void GraphReader::read_constant() { inst_.define(IdKind::graph_constant, inst_.word(0)); }

Value GraphReader::operand(uint32_t id) {
  const Id &entry = ids_[id];
  if (entry.kind == IdKind::graph_constant)
    return emitter_.emit(Op::graph_constant, value_type(shader_, ids_.type(ids_.word_of(entry, 1))),
                         {}, attr::index(entry.data));
  const Value v = values_.value(id);
  if (shader_.type(v).is(Kind::array) && !ids_.type(ids_.word_of(entry, 1)).is(Kind::tensor))
    unsupported("a graph's operand is an array, and not a tensor");
  return v;
}

// The variable that the operand at `index` numbers, or the element that the next operand does.
Value GraphReader::interface_tensor(std::span<const uint32_t> variables, uint32_t index) {
  const uint32_t number = ids_.constant32(inst_.word(index));
  if (number >= variables.size())
    malformed("the entry point lists no variable for tensor ", number);
  Value pointer = values_.pointer(variables[number]);
  for (const uint32_t id : inst_.words_from(index + 1)) {
    const Type array = shader_.pointee(shader_.type(pointer));
    if (!array.is(Kind::array))
      malformed("only an array of tensors has elements");
    pointer = builder_.element(pointer, builder_.u32(ids_.constant32(id)));
  }
  return pointer;
}

void GraphReader::read_operation() {
  const Id &set = ids_.expect(inst_.word(0), IdKind::instruction_set, "an instruction set");
  const std::string_view name = string_in(ids_.definition(set).subspan(2));
  if (name.starts_with("NonSemantic."))
    return void(inst_.define(IdKind::ignored));
  Vec<Value> operands(shader_.context(), 1, shader_.string(name));
  for (const uint32_t id : inst_.words_from(first_extended_operand))
    operands.push_back(operand(id));
  values_.define_declared(emitter_.emit(Op::graph_operation,
                                        value_type(shader_, values_.result_type()), operands,
                                        attr::index(inst_.word(1))));
}

// Makes the graph's OpGraphARM the current instruction.
void GraphReader::find_graph(uint32_t id) {
  const std::span<const uint32_t> words = stream_.words();
  for (uint32_t at = header_words; at < words.size(); at += length_at(words, at)) {
    if (stream_.opcode_at(at) == spv::OpGraphARM && length_at(words, at) == 3 &&
        words[at + 2] == id)
      return void(stream_.decode(at));
  }
  malformed("id ", id, " is not a graph");
}

void GraphReader::read_graph(const EntryDeclaration &entry) {
  shader_.set_mode(Mode::data_graph);
  const std::span<const uint32_t> variables = variables_.read_interface(entry);
  find_graph(entry.function_id);
  const Id &type = ids_.expect(inst_.result_type_id, IdKind::function_type, "a graph type");
  const uint32_t input_count = ids_.word_of(type, 2);
  if (input_count > variables.size())
    malformed("the entry point lists too few variables");

  values_.regions().begin_function();
  const Value function = builder_.begin_function();
  do {
    const uint32_t at = stream_.offset_after(inst_.at);
    if (at >= stream_.words().size())
      malformed("the module ends inside a graph");
    stream_.decode(at);
    if (inst_.opcode == spv::OpGraphInputARM) {
      values_.define_declared(interface_tensor(variables.first(input_count), 0));
    } else if (inst_.opcode == spv::OpGraphSetOutputARM) {
      emitter_.emit(Op::graph_output, types::none,
                    {interface_tensor(variables.subspan(input_count), 1), operand(inst_.word(0))});
    } else if (inst_.opcode == spv::OpExtInst) {
      read_operation();
    } else if (inst_.opcode == spv::OpCompositeExtract && inst_.operand_count == 2) {
      const Value whole = operand(inst_.word(0));
      const Type part = value_type(shader_, values_.result_type());
      values_.define_declared(
          shader_.type(whole).is_pointer()
              ? emitter_.emit(Op::deref_element, part, {whole, builder_.u32(inst_.word(1))})
              : emitter_.emit(Op::extract, part, {whole}, attr::index(inst_.word(1))));
    } else if (inst_.opcode != spv::OpGraphEndARM) {
      malformed("it cannot stand inside a graph");
    }
  } while (inst_.opcode != spv::OpGraphEndARM);
  builder_.emit(Op::return_, types::none);
  builder_.end(function);
}

} // namespace weft::spirv
