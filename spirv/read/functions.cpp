// Orders the functions by a depth-first search over calls, and reads their signatures and calls.
#include "spirv/read/functions.h"

namespace weft::spirv {

void FunctionBuilder::start(uint32_t entry_function_id) {
  call_stack_.push_back(
      ids_.expect(entry_function_id, IdKind::function, "the entry point's function").data);
  progress_.resize_zeroed(outline_.functions().size());
}

const Function *FunctionBuilder::next_function() {
  while (!call_stack_.empty()) {
    const Function &function = outline_.functions()[call_stack_.back()];
    const std::span<const Call> calls = outline_.calls(function);
    Progress &progress = progress_[call_stack_.back()];
    progress.visited = true;
    if (progress.calls_followed == calls.size()) {
      current_ = call_stack_.pop_back();
      return &function;
    }
    const Call call = calls[progress.calls_followed++];
    stream_.set_position(call.at);
    const uint32_t callee = ids_.expect(call.function_id, IdKind::function, "a function").data;
    if (!progress_[callee].visited)
      call_stack_.push_back(callee);
    else if (!progress_[callee].value)
      malformed("the call is recursive");
  }
  return nullptr;
}

void FunctionBuilder::begin_function() {
  const Function &function = outline_.functions()[current_];
  builder_.line = {};
  stream_.decode(function.at);
  if (outline_.blocks(function).empty())
    malformed("the function has no body");
  values_.regions().begin_function();
  const Type result = values_.result_type();
  progress_[current_].value =
      builder_.begin_function(result ? value_type(shader_, result) : types::none);
  decorations_.name_value(*inst_.result, progress_[current_].value);

  const uint32_t body_at = outline_.blocks(function).front().label_at;
  for (uint32_t at = stream_.offset_after(function.at); at < body_at;
       at = stream_.offset_after(at)) {
    if (stream_.opcode_at(at) != spv::OpFunctionParameter)
      continue;
    stream_.decode(at);
    values_.define_stored(emitter_.emit_unchecked(
        Op::param, value_type(shader_, stored_type(shader_, values_.result_type())), {}));
  }
}

void FunctionBuilder::end_function() {
  builder_.line = {};
  builder_.end(progress_[current_].value);
  values_.regions().end_function();
}

Value FunctionBuilder::function(uint32_t id) const {
  const uint32_t index = ids_.expect(id, IdKind::function, "a function").data;
  if (!progress_[index].value || index == current_)
    malformed("the call is recursive, or has operands after its function");
  return progress_[index].value;
}

void FunctionBuilder::read_call() {
  const Value callee = progress_[ids_[inst_.word(0)].data].value;
  Vec<Value> operands(shader_.context());
  operands.push_back(callee);
  for (const Value param : shader_.params(callee)) {
    const Type type = shader_.type(param);
    const uint32_t id = inst_.word(operands.size());
    operands.push_back(type.is(Kind::array)
                           ? values_.coerce(values_.stored_value(id), type, "a value")
                           : values_.value_as(id, type));
  }
  if (operands.size() != inst_.operand_count)
    malformed("it has more arguments than the function has parameters");
  // RelaxedPrecision on a function applies to its result.
  const bool relaxed =
      decorations_.find(ids_[inst_.word(0)], spv::DecorationRelaxedPrecision).has_value();
  const Value call =
      emitter_.emit_unchecked(Op::call, shader_.type(callee), operands, attr::relaxed(relaxed));
  if (shader_.type(callee))
    values_.define_declared(call);
  else
    values_.define(IdKind::ignored);
}

void FunctionBuilder::read_terminator() {
  if (inst_.op() != Op::return_)
    return values_.emit_result(inst_.op(), inst_.words_from(0));
  const Type wanted = shader_.type(progress_[current_].value);
  if (static_cast<bool>(wanted) != (inst_.opcode == spv::OpReturnValue))
    malformed(wanted ? "the function must return a value" : "the function returns no value");
  if (wanted)
    builder_.emit(Op::return_, types::none, {values_.value_as(inst_.word(0), wanted)});
  else
    builder_.emit(Op::return_, types::none);
}

void FunctionBuilder::finish_entry_point() {
  const Value entry = shader_.entry_point();
  stream_.set_position(outline_.functions()[current_].at);
  if (shader_.type(entry) || shader_.op(shader_.next(entry)) == Op::param)
    malformed("an entry point has no parameters and no result");

  stream_.clear_result();
  auto deferred = variables_.take_deferred_initializer();
  if (deferred)
    builder_.after(entry);
  for (; deferred; deferred = variables_.take_deferred_initializer()) {
    stream_.set_position(deferred->at);
    if (ids_[deferred->initializer_id].region != 0)
      ids_.refuse(deferred->initializer_id, "a constant");
    allow_stores(shader_.variable(deferred->variable));
    emitter_.emit(Op::store, types::none,
                  {deferred->variable, values_.value(deferred->initializer_id)});
  }
}

} // namespace weft::spirv
