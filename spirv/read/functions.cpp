// Outlines a module's functions, and reads those that the entry point needs, callees first.
#include "spirv/read/reader.h"

namespace weft::spirv {

void Reader::outline_functions(uint32_t at) {
  while (at < words_.size()) {
    const OpcodeInfo &info = decode(at);
    if (opcode_ == spv::OpFunction) {
      at = outline_function(at);
      continue;
    }
    if (info.place != Place::anywhere && info.place != Place::nowhere)
      malformed("it cannot stand between functions");
    dispatch(info);
    at += words_[at] >> 16;
  }
}

// Finds the blocks, calls and phis, and returns the offset after the function.
uint32_t Reader::outline_function(uint32_t at) {
  define(IdKind::function, functions_.size());
  Function function{.at = at,
                    .first_block = blocks_.size(),
                    .end_block = 0,
                    .first_call = calls_.size(),
                    .end_call = 0,
                    .first_phi = phis_.size(),
                    .end_phi = 0,
                    .entered = false,
                    .value = {}};
  bool in_block = false;
  const std::span<const uint32_t> words = words_;
  for (at += words[at] >> 16; at < words.size(); at += words[at] >> 16) {
    at_ = at;
    length_at(words, at);
    const uint32_t opcode = opcode_of(words[at]);
    const Place place = opcode_info(opcode).place;
    if (place < Place::ending && in_block && opcode != spv::OpFunctionCall && opcode != spv::OpPhi)
        [[likely]]
      continue;

    decode(at);
    const bool starts = opcode == spv::OpLabel || opcode == spv::OpFunctionEnd ||
                        opcode == spv::OpFunctionParameter;
    if (starts == in_block && place != Place::anywhere)
      malformed(in_block ? "the block before it has no terminator" : "it stands outside any block");
    if (opcode == spv::OpFunctionEnd) {
      function.end_block = blocks_.size();
      function.end_call = calls_.size();
      function.end_phi = phis_.size();
      functions_.push_back(function);
      return at + 1;
    }
    if (opcode == spv::OpLabel) {
      define(IdKind::label, blocks_.size());
      blocks_.resize_zeroed(size_t{blocks_.size()} + 1);
      blocks_.back().label_at = at;
      in_block = true;
    } else if (opcode == spv::OpFunctionCall) {
      calls_.push_back(at);
    } else if (opcode == spv::OpPhi) {
      phis_.push_back(at);
    } else if (opcode == spv::OpSelectionMerge || opcode == spv::OpLoopMerge) {
      blocks_.back().merge_at = at;
    } else if (place == Place::ending) {
      blocks_.back().terminator_at = at;
      in_block = false;
    }
  }
  malformed("the module ends inside a function");
}

void Reader::read_called_functions() {
  Vec<uint32_t> path(context_);
  path.push_back(expect(entry_id_, IdKind::function, "the entry point's function").data);
  while (!path.empty()) {
    Function &function = functions_[path.back()];
    function.entered = true;
    if (function.first_call == function.end_call) {
      read_function(function);
      path.pop_back();
      continue;
    }
    at_ = calls_[function.first_call++];
    const uint32_t index = expect(words_[at_ + 3], IdKind::function, "a function").data;
    if (!functions_[index].entered)
      path.push_back(index);
    else if (!functions_[index].value)
      malformed("the call is recursive");
  }
  const Value entry = shader_.entry_point();
  at_ = function_->at;
  if (shader_.type(entry) || shader_.op(shader_.next(entry)) == Op::param)
    malformed("an entry point has no parameters and no result");
  if (!deferred_initializers_.empty())
    store_deferred_initializers(entry);
}

void Reader::open_region() {
  region_ = region_open_.size();
  region_open_.push_back(true);
}

void Reader::read_function(Function &function) {
  builder_.line = {};
  decode(function.at);
  if (function.first_block == function.end_block)
    malformed("the function has no body");
  function_ = &function;
  results_indexed_ = false;
  open_region();
  function_region_ = region_;
  function.value = builder_.begin_function(result_type() ? value_type(result_type()) : types::none);
  name_value(function.value);

  const uint32_t body_at = blocks_[function.first_block].label_at;
  for (uint32_t at = at_ + (words_[at_] >> 16); at < body_at; at += words_[at] >> 16) {
    if (opcode_at(at) != spv::OpFunctionParameter)
      continue;
    decode(at);
    define_held(emit_unchecked(Op::param, value_type(held_type(result_type())), {}));
  }

  const Block &first = blocks_[function.first_block];
  if (function.end_block - function.first_block == 1 && function.first_phi == function.end_phi &&
      opcode_at(first.terminator_at) == spv::OpReturn && first.merge_at == 0) {
    read_block(first);
    dispatch(decode(first.terminator_at));
  } else {
    analyze_edges(function);
    prepare_phis(function);
    emit_regions(function);
  }
  builder_.line = {};
  builder_.end(function.value);
  region_open_[function_region_] = false;
}

// A phi becomes a local that each predecessor stores just before it branches, wherever to. Every
// way into the phi's block stores it, and its loads come first there, so phis that swap are right.
void Reader::prepare_phis(const Function &function) {
  phi_inputs_.resize_zeroed(1);
  for (uint32_t i = function.first_phi; i < function.end_phi; ++i) {
    decode(phis_[i]);
    if (result_->kind != IdKind::undefined)
      malformed("its result id is defined twice");
    const Value variable = shader_.add_variable(value_type(result_type()), Storage::function);
    for_notes(*result_, [&](const Note &note) {
      if (note.decoration == Note::name)
        shader_.variable(variable).name = name_in(note);
      else if (note.decoration == spv::DecorationRelaxedPrecision)
        shader_.variable(variable).decorations.qualifiers |= Qualifier::relaxed;
    });
    result_->data = variable.id;
    for (uint32_t pair = 0; pair < operand_count_; pair += 2) {
      Block &parent = blocks_[block_of(word(pair + 1))];
      phi_inputs_.push_back({at_, word(pair), variable, parent.phi_inputs});
      parent.phi_inputs = phi_inputs_.size() - 1;
    }
  }
}

void Reader::read_phi() {
  if (result_->kind != IdKind::undefined)
    malformed("its result id is defined twice");
  define_declared(builder_.load({result_->data}));
}

void Reader::read_block(const Block &block) {
  builder_.line = {};
  const uint32_t start = block.label_at + 2;
  if (block.merge_at == 0) {
    read_range(start, block.terminator_at);
  } else {
    read_range(start, block.merge_at);
    read_range(block.merge_at + (words_[block.merge_at] >> 16), block.terminator_at);
  }
  result_ = &no_result_;
  for (uint32_t i = block.phi_inputs; i != 0; i = phi_inputs_[i].next) {
    const PhiInput &input = phi_inputs_[i];
    at_ = input.phi_at;
    builder_.store(input.variable,
                   value_as(input.id, shader_.pointee(shader_.type(input.variable))));
  }
}

void Reader::read_call() {
  const Value callee = functions_[ids_[word(0)].data].value;
  Vec<Value> operands(context_);
  operands.push_back(callee);
  for (const Value param : shader_.params(callee)) {
    const Type type = shader_.type(param);
    const uint32_t id = word(operands.size());
    operands.push_back(type.is(Kind::array) ? as(held_operand(id), type, "a value")
                                            : value_as(id, type));
  }
  if (operands.size() != operand_count_)
    malformed("it has more arguments than the function has parameters");
  // RelaxedPrecision on a function is about its result.
  const bool relaxed = find_decoration(ids_[word(0)], spv::DecorationRelaxedPrecision).has_value();
  const Value call =
      emit_unchecked(Op::call, shader_.type(callee), operands, attr::relaxed(relaxed));
  if (shader_.type(callee))
    define_declared(call);
  else
    define(IdKind::ignored);
}

void Reader::read_stop() {
  if (op_ != Op::return_)
    return emit_result(op_, 0);
  const Type wanted = shader_.type(function_->value);
  if (static_cast<bool>(wanted) != (opcode_ == spv::OpReturnValue))
    malformed(wanted ? "the function must return a value" : "the function returns no value");
  if (wanted)
    builder_.emit(Op::return_, types::none, {value_as(word(0), wanted)});
  else
    builder_.emit(Op::return_, types::none);
}

} // namespace weft::spirv
